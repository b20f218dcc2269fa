package expr

// Direction is how one sort key is ordered.
type Direction struct{ Descending, NullsFirst bool }

// Ascending is the usual direction.
var Ascending = Direction{NullsFirst: true}

// Window is the Option, by pointer, of a window expression.
type Window struct {
	Directions   []Direction // one for each sort key
	ByRange      bool        // the frame is of values, not of rows
	Lower, Upper Bound
}

// Bound is one end of a frame. Its zero value is the current row.
type Bound struct {
	Unbounded bool
	Rows      int   // after the current row
	Shift     *Expr // of a frame by range: the bound's key, computed from the column Key
	Key       ID
	Sign      int // of the offset that Shift adds
}

// Over returns the parts of a window expression.
func (e *Expr) Over() (call *Expr, partition, order []*Expr, window *Window) {
	window = e.Option.(*Window)
	split := len(e.Args) - len(window.Directions)
	return e.Args[0], e.Args[1:split], e.Args[split:], window
}
