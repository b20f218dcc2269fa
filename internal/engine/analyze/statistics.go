package analyze

import (
	"strconv"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// This file holds describe, summary and df.stat.

func stringLiteral(text string) *expr.Expr { return expr.Literal(text, types.String) }

func doubleLiteral(x float64) *expr.Expr { return expr.Literal(x, types.Double) }

func (a *Analyzer) describe(describe *pb.StatDescribe) *Frame {
	input := a.Relation(describe.GetInput())
	return a.summarize(input, a.chosen(input, describe.GetCols()), []string{"count", "mean", "stddev", "min", "max"})
}

func (a *Analyzer) summary(summary *pb.StatSummary) *Frame {
	input, statistics := a.Relation(summary.GetInput()), summary.GetStatistics()
	if len(statistics) == 0 {
		statistics = []string{"count", "mean", "stddev", "min", "25%", "50%", "75%", "max"}
	}
	return a.summarize(input, input.Node.Columns, statistics)
}

// summarize aggregates every statistic in one row, and then makes a row of each.
func (a *Analyzer) summarize(input *Frame, columns []*expr.Expr, statistics []string) *Frame {
	columns, _ = plan.Split(columns, func(c *expr.Expr) bool { return c.Type.IsNumeric() || c.Type == types.String })
	names := append([]string{"summary"}, namesOf(columns)...)
	odd := fault.Try(func() { checkDistinctNames(names); checkDistinctNames(statistics) }) != nil
	if odd || len(columns) == 0 || strings.ContainsAny(strings.Join(names, ""), ".`*") {
		panic(fault.Declined("a summary with no columns of numbers or text, or with odd names"))
	}
	g := &grouping{input: input}
	var projections []*expr.Expr
	for _, statistic := range statistics {
		projections = append(projections, stringLiteral(statistic))
		for _, column := range columns {
			cell := renamed(functions.Coerce(a.settings, a.statistic(strings.ToLower(statistic), column), types.String), "")
			g.items, projections = append(g.items, cell), append(projections, cell.columns[0])
		}
	}
	output := plan.Map(names, func(name string) *expr.Expr {
		return plan.NewColumn(types.Field{Name: name, Type: types.String, Nullable: true})
	})
	return newFrame(plan.New(plan.Expand{}, projections, output, a.aggregate(g)))
}

func (a *Analyzer) statistic(name string, column *expr.Expr) *expr.Expr {
	number := column
	if column.Type == types.String {
		number = functions.Cast(a.settings, column, types.Double, functions.TryCast)
	}
	switch name {
	case "count", "approx_count_distinct", "min", "max":
		return a.call(name, column)
	case "count_distinct":
		return functions.Bind(&expr.Expr{Name: "count", Settings: a.settings, Args: []*expr.Expr{column}, Distinct: true})
	case "mean", "stddev":
		return a.call(name, number)
	}
	digits, isPercent := strings.CutSuffix(name, "%")
	percent, err := strconv.ParseFloat(digits, 64)
	if !isPercent || err != nil || strings.Trim(digits, "0123456789.") != "" || percent > 100 {
		panic(fault.Declined("the statistic %s", name))
	}
	return a.call("percentile_approx", number, doubleLiteral(percent/100))
}

// association is corr or cov of two columns, in which a NULL counts as zero.
func (a *Analyzer) association(relation *pb.Relation, names []string, function, result string, undefined float64) *Frame {
	input := a.Relation(relation)
	args := plan.Map(a.chosen(input, names), func(column *expr.Expr) *expr.Expr {
		if !column.Type.IsNumeric() {
			panic(fault.Declined("%s of what is not a number", result))
		}
		return a.call("coalesce", functions.Coerce(a.settings, column, types.Double), doubleLiteral(0))
	})
	value := a.call(function, args...)
	value = a.call("when", a.call("isnull", value), doubleLiteral(undefined), value)
	return a.over(input).selecting([]item{renamed(value, result)})
}

func (a *Analyzer) correlation(corr *pb.StatCorr) *Frame {
	if corr.Method != nil && corr.GetMethod() != "pearson" {
		panic(fault.Declined("a correlation that is not Pearson's"))
	}
	return a.association(corr.GetInput(), []string{corr.GetCol1(), corr.GetCol2()}, "corr", "corr", types.NaN)
}

func (a *Analyzer) covariance(cov *pb.StatCov) *Frame {
	return a.association(cov.GetInput(), []string{cov.GetCol1(), cov.GetCol2()}, "covar_samp", "cov", 0)
}

func (a *Analyzer) crosstab(crosstab *pb.StatCrosstab) *Frame {
	s := a.over(a.Relation(crosstab.GetInput()))
	labels := plan.Map(a.chosen(s.frame, []string{crosstab.GetCol1(), crosstab.GetCol2()}), func(column *expr.Expr) *expr.Expr {
		return a.call("when", a.call("isnull", column), stringLiteral("null"), functions.Coerce(a.settings, column, types.String))
	})
	key := renamed(labels[0], crosstab.GetCol1()+"_"+crosstab.GetCol2())
	across := a.call("replace", labels[1], stringLiteral("`"), stringLiteral(""))
	count := a.call("count", expr.Literal(int64(1), types.Integer))
	counts := s.pivoting([]item{key}, across, s.distinctValues(across), []*expr.Expr{count}, []string{""})
	return a.rewriteColumns(counts, nil, func(column *expr.Expr, i int) *expr.Expr {
		if i == 0 {
			return nil
		}
		return a.call("coalesce", column, expr.Literal(int64(0), types.Long))
	})
}
