package explain

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
)

// index names the index that a scan's filter gives most keys of. The store still reads the whole table
// if the values turn out to be common.
func (d *describer) index(e *entry, n *plan.Scan) {
	var best *plan.TableIndex
	var conditions []plan.Expr
	for i, index := range n.Table.Indexes {
		var matched []plan.Expr
		for _, ordinal := range index.Ordinals {
			at := slices.IndexFunc(n.Keys, func(key plan.ScanKey) bool { return key.Ordinal == ordinal })
			if at < 0 {
				break
			}
			matched = append(matched, n.Keys[at].Condition)
		}
		whole := index.Unique && len(matched) == len(index.Ordinals)
		if whole || len(matched) > len(conditions) {
			best, conditions = &n.Table.Indexes[i], matched
		}
		if whole {
			break
		}
	}
	if best != nil {
		e.kind = "Index Scan"
		e.index = parser.QuoteIdent(best.Name)
		e.add("Index Cond", d.sql.Expr(plan.Conjunction(conditions)))
	}
}
