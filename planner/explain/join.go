package explain

import (
	"fmt"
	"strings"

	"github.com/orieldb/oriel/planner/plan"
)

func (d *describer) join(e *entry, n *plan.Join) {
	kind := " " + n.Kind.String() + " Join"
	if n.Kind == plan.InnerJoin {
		kind = " Join"
	}
	switch {
	case n.Range != nil && len(n.Range.Order) > 0:
		e.kind = "Sorted" + kind
	case len(n.Keys)+len(n.Alternatives) > 0:
		e.kind = "Hash" + kind
	case n.Kind == plan.InnerJoin:
		e.kind = "Nested Loop"
	default:
		e.kind = "Nested Loop" + kind
	}
	if len(n.Keys) > 0 {
		e.add("Hash Cond", d.equalities(n.Keys))
	}
	if n.Alternatives != nil {
		var arms []string
		for _, keys := range n.Alternatives {
			arms = append(arms, d.equalities(keys))
		}
		e.add("Hash Cond", strings.Join(arms, " OR "))
	}
	if n.Range != nil {
		d.joinRange(e, n.Range)
	}
	if n.Condition != nil {
		e.add("Join Filter", d.sql.Expr(n.Condition))
	}
}

func (d *describer) joinRange(e *entry, search *plan.JoinRange) {
	if len(search.Order) > 0 {
		e.add("Sort Key", d.sql.Keys(search.Order))
	}
	var bounds []string
	for _, bound := range search.Bounds {
		key := d.sql.Expr(search.Order[0].Expr)
		bounds = append(bounds, fmt.Sprintf("(%s %s %s)", key, bound.Operator, d.sql.Expr(bound.Value)))
	}
	if bounds != nil {
		e.add("Range Cond", strings.Join(bounds, " AND "))
	}
	if search.Limit > 0 {
		e.add("Matches Per Row", search.Limit)
	}
}

func (d *describer) equalities(keys []plan.EquiKey) string {
	texts := make([]string, len(keys))
	for i, key := range keys {
		operator := " = "
		if key.NullsMatch {
			operator = " IS NOT DISTINCT FROM "
		}
		texts[i] = "(" + d.sql.Expr(key.Left) + operator + d.sql.Expr(key.Right) + ")"
	}
	return strings.Join(texts, " AND ")
}

func (d *describer) runtimeFilters(e *entry, list []plan.FilteredColumn) {
	var texts []string
	for _, filtered := range list {
		texts = append(texts, d.sql.Expr(filtered.Column)+" IN "+d.sql.Expr(d.filterKeys[filtered.Filter]))
	}
	if texts != nil {
		e.add("Runtime Filters", texts)
	}
}
