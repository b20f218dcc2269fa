package parse

import (
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

type boundary = pb.Expression_Window_WindowFrame_FrameBoundary

// over reads what follows OVER.
func (p *parser) over(function *pb.Expression) *pb.Expression {
	window := &pb.Expression_Window{}
	if name := p.windowName(); name != "" {
		p.windows = append(p.windows, namedWindow{name, window})
	} else {
		window = p.window()
	}
	window.WindowFunction = function
	return &pb.Expression{ExprType: &pb.Expression_Window_{Window: window}}
}

// namedWindow is a use of a window by its name.
type namedWindow struct {
	name   string
	window *pb.Expression_Window
}

// windowName reads a window's name, bare or in parentheses, if one comes next.
func (p *parser) windowName() string {
	switch {
	case !p.sees("("):
		return p.declaredName()
	case p.peek(1).isName() && p.peek(2).key == ")":
		return enclosed(p, p.declaredName)[0]
	}
	return ""
}

// windowClause reads WINDOW, if it comes next, and fills in the uses of its names from the given one on.
func (p *parser) windowClause(from int) {
	if !p.accept("WINDOW") {
		return
	}
	defined, sizes := map[string]*pb.Expression_Window{}, map[string]int{}
	for more := true; more; more = p.accept(",") {
		name, before, uses := p.declaredName(), p.nodes, len(p.windows)
		if p.expect("AS"); defined[name] != nil || p.windowName() != "" {
			panic(fault.Declined("a window that is defined twice, or by another"))
		}
		defined[name] = p.window()
		if sizes[name] = p.nodes - before; len(p.windows) > uses {
			panic(fault.Declined("a window that is defined with the use of one"))
		}
	}
	waiting := p.windows[:from]
	for _, use := range p.windows[from:] {
		if spec := defined[use.name]; spec != nil {
			p.count(sizes[use.name])
			use.window.PartitionSpec, use.window.OrderSpec, use.window.FrameSpec = spec.GetPartitionSpec(), spec.GetOrderSpec(), spec.GetFrameSpec()
		} else {
			waiting = append(waiting, use)
		}
	}
	p.windows = waiting
}

func (p *parser) window() *pb.Expression_Window {
	window := &pb.Expression_Window{}
	p.expect("(")
	if p.accept("PARTITION", "BY") || p.accept("DISTRIBUTE", "BY") {
		window.PartitionSpec = list(p, p.expression)
	}
	if p.accept("ORDER", "BY") || p.accept("SORT", "BY") {
		window.OrderSpec = list(p, p.sortKey)
	}
	if unit := p.acceptOne("ROWS", "RANGE"); unit != "" {
		frame := &pb.Expression_Window_WindowFrame{
			FrameType: choose(unit == "ROWS", pb.Expression_Window_WindowFrame_FRAME_TYPE_ROW, pb.Expression_Window_WindowFrame_FRAME_TYPE_RANGE),
			Upper:     currentRow(),
		}
		between := p.accept("BETWEEN")
		if frame.Lower = p.boundary("PRECEDING"); between {
			p.expect("AND")
			frame.Upper = p.boundary("FOLLOWING")
		}
		window.FrameSpec = frame
	}
	p.expect(")")
	return window
}

func currentRow() *boundary {
	return &boundary{Boundary: &pb.Expression_Window_WindowFrame_FrameBoundary_CurrentRow{CurrentRow: true}}
}

// boundary reads an end of a frame, which may be unbounded in one direction.
func (p *parser) boundary(outward string) *boundary {
	first := p.peek(0)
	switch {
	case p.accept("CURRENT", "ROW"):
		return currentRow()
	case p.accept("UNBOUNDED", outward):
		return &boundary{Boundary: &pb.Expression_Window_WindowFrame_FrameBoundary_Unbounded{Unbounded: true}}
	}
	offset := p.value()
	if offset.GetLiteral() == nil {
		panic(fault.Declined("a window frame whose bound is not a literal"))
	}
	if !p.accept("FOLLOWING") {
		p.expect("PRECEDING")
		offset = p.call(first, Negation, offset)
	}
	return &boundary{Boundary: &pb.Expression_Window_WindowFrame_FrameBoundary_Value{Value: offset}}
}

func (p *parser) sortKey() *pb.Expression_SortOrder {
	key := ascending(p.expression())
	if p.acceptOne("ASC", "DESC") == "DESC" {
		key.Direction, key.NullOrdering = pb.Expression_SortOrder_SORT_DIRECTION_DESCENDING, pb.Expression_SortOrder_SORT_NULLS_LAST
	}
	if p.accept("NULLS", "FIRST") {
		key.NullOrdering = pb.Expression_SortOrder_SORT_NULLS_FIRST
	} else if p.accept("NULLS", "LAST") {
		key.NullOrdering = pb.Expression_SortOrder_SORT_NULLS_LAST
	}
	return key
}

func ascending(e *pb.Expression) *pb.Expression_SortOrder {
	return &pb.Expression_SortOrder{
		Child: e, Direction: pb.Expression_SortOrder_SORT_DIRECTION_ASCENDING, NullOrdering: pb.Expression_SortOrder_SORT_NULLS_FIRST,
	}
}
