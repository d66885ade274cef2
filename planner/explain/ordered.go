package explain

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
)

func (d *describer) asOfJoin(e *entry, n *plan.AsOfJoin) {
	e.kind = "As-Of Join"
	if n.Kind == plan.LeftJoin {
		e.kind = "As-Of Left Join"
	}
	if n.LeftSorted {
		e.kind = "Merge " + e.kind
	} else {
		e.kind = "Sorted " + e.kind
	}
	if len(n.Keys) > 0 {
		e.add("Join Cond", d.equalities(n.Keys))
	}
	time, bound := d.sql.Expr(n.Range.Order[0].Expr), n.Range.Bounds[0]
	e.add("Nearest", "("+time+" "+bound.Operator.String()+" "+d.sql.Expr(bound.Value)+")")
	if !n.RightSorted {
		e.add("Sort Key", append(d.exprs(plan.RightKeys(n.Keys)), time))
	}
}

func (d *describer) gapFill(e *entry, n *plan.GapFill) {
	e.kind = "Gap Fill"
	if len(n.Series) > 0 {
		e.add("Series Key", d.exprs(n.Series))
	}
	e.add("Bucket", d.sql.Expr(n.Bucket))
	if len(n.Fills) > 0 {
		e.add("Fills", d.exprs(plan.Exprs(n.Defines())))
	}
}

func (d *describer) defineFills(n *plan.GapFill) {
	for _, fill := range n.Fills {
		d.definitions[fill.Output] = func() string { return fill.Function.Name + "(" + d.sql.Expr(fill.Args[0]) + ")" }
	}
}

// match shows the sorting that a Match does for itself as a node below it.
func (d *describer) match(e *entry, n *plan.Match) {
	e.kind = "Match Recognize"
	d.windowKeys(e, n.Partition, n.Order)
	var measures []string
	for _, measure := range n.Measures {
		measures = append(measures, d.sql.Expr(measure.Expr))
	}
	if measures != nil {
		e.add("Measures", measures)
	}
	e.add("Pattern", d.sql.Pattern(&n.RowPattern))
	if n.Frame != nil && n.Frame.Following != nil {
		e.add("Rows Following", d.sql.Expr(n.Frame.Following))
	}
	details := d.executorDetails(n)
	if i := slices.IndexFunc(details, func(detail Detail) bool { return detail.Name == Strategies }); i >= 0 {
		e.add("Strategy", details[i].Value)
	}
	d.ownSort(e, n.Keys(), n.Sorted)
}
