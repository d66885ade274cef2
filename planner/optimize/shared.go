package optimize

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
)

// narrowShared makes each WITH result that is read several times hold only the columns that some scan
// reads, and only the rows that the filter on some scan keeps.
func (o *optimizer) narrowShared(root plan.Node) {
	var withs []*plan.With
	seen := map[*plan.With]bool{}
	plan.EachNode(root, func(node plan.Node) {
		if with, ok := node.(*plan.With); ok && !seen[with] {
			seen[with] = true
			withs = append(withs, with)
		}
	})
	// A later definition can read an earlier result, so it has to be narrowed first.
	for _, with := range slices.Backward(withs) {
		if with.Always || plan.CallsVolatile(with.Definition) {
			continue
		}
		scans, filters := readersOf(with)
		o.filterShared(with, scans, filters)
		pruneShared(with, scans)
	}
}

// readersOf returns the scans of a result, and the condition on each that has one.
func readersOf(with *plan.With) (scans []*plan.SharedScan, filters map[*plan.SharedScan]plan.Expr) {
	filters = map[*plan.SharedScan]plan.Expr{}
	plan.EachNode(with.Input, func(node plan.Node) {
		switch n := node.(type) {
		case *plan.Filter:
			if scan, ok := n.Input.(*plan.SharedScan); ok {
				filters[scan] = n.Condition
			}
		case *plan.SharedScan:
			if n.Result == with.Result && !slices.Contains(scans, n) {
				scans = append(scans, n)
			}
		}
	})
	return scans, filters
}

// filterShared filters a definition by the OR of what its scans want, unless one wants every row.
// Each scan keeps its own filter.
func (o *optimizer) filterShared(with *plan.With, scans []*plan.SharedScan, filters map[*plan.SharedScan]plan.Expr) {
	columns := with.Definition.Output()
	var wanted []plan.Expr
	for _, scan := range scans {
		if filters[scan] == nil {
			return
		}
		own := implied(filters[scan], plan.SetOf(scan.Columns))
		if own == nil {
			return
		}
		defined := make([]*plan.Column, len(scan.Ordinals))
		for i, ordinal := range scan.Ordinals {
			defined[i] = columns[ordinal]
		}
		wanted = append(wanted, renamed([]plan.Expr{own}, scan.Columns, defined)...)
	}
	if wanted == nil {
		return
	}
	// What the OR says of single columns can move further down than the whole of it.
	conditions := factor(disjunction(wanted))
	for _, column := range columns {
		conditions = append(conditions, impliedFor(conditions, plan.ColumnSet{column: true})...)
	}
	with.Definition = o.pushWithin(with.Definition, conditions)
}

// pruneShared drops the columns of a definition that no scan reads, and renumbers those of the scans.
func pruneShared(with *plan.With, scans []*plan.SharedScan) {
	var read []int
	for _, scan := range scans {
		read = append(read, scan.Ordinals...)
	}
	slices.Sort(read)
	read = slices.Compact(read)
	all := with.Definition.Output()
	columns := make([]*plan.Column, len(read))
	for i, ordinal := range read {
		columns[i] = all[ordinal]
	}
	with.Definition = plan.PruneTo(with.Definition, columns)
	for _, scan := range scans {
		for i, ordinal := range scan.Ordinals {
			scan.Ordinals[i] = slices.Index(read, ordinal)
		}
	}
}
