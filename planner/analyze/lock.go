package analyze

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
)

// locking analyses FOR UPDATE and its relatives.
func (a *analyzer) locking(s *scope, node *pg.LockingClause) {
	q := s.query
	strength := plan.ForKeyShare + plan.LockStrength(node.Strength-pg.LockClauseStrength_LCS_FORKEYSHARE)
	name := strength.String()
	for reason, applies := range map[string]bool{
		"UNION/INTERSECT/EXCEPT": q.SetOp != nil, "VALUES": q.Values != nil, "DISTINCT clause": q.Distinct || q.DistinctOn != nil,
		"GROUP BY clause": q.GroupBy != nil, "aggregate functions": q.Grouped && q.GroupBy == nil,
		"window functions": q.WindowCalls != nil, "set-returning functions in the target list": slices.ContainsFunc(q.Targets, returnsSets),
	} {
		if applies {
			panic(failure(nowhere, pgerr.FeatureNotSupported, "%s is not allowed with %s", name, reason))
		}
	}
	relations := s.all
	if node.LockedRels != nil {
		relations = nil
		for _, locked := range node.LockedRels {
			wanted := locked.GetRangeVar()
			i := slices.IndexFunc(s.all, func(r *relation) bool { return r.name == wanted.Relname })
			if i < 0 {
				panic(failure(wanted.Location, pgerr.UndefinedTable, `relation "%s" in %s clause not found in FROM clause`, wanted.Relname, name))
			}
			if kind := unlockable(s.all[i].item); kind != "" && a.frozen == nil {
				panic(failure(wanted.Location, pgerr.FeatureNotSupported, "%s cannot be applied to a %s", name, kind))
			}
			relations = append(relations, s.all[i])
		}
	}
	for _, r := range relations {
		ref, _ := r.item.(*plan.TableRef)
		recheck := q.Where
		if inner, ok := r.item.(*plan.QueryRef); ok {
			if !selectsColumns(inner.Query) {
				panic(unsupported(nowhere, "%s through a view or a subquery (%s) that is not a selection from one table", name, cmp.Or(r.name, "unnamed")))
			}
			reduced := reduce(inner.Query)
			ref, recheck = reduced.base, conjoin(reduced.filter, recheck)
		}
		switch {
		case ref == nil:
			continue
		case r.nullable:
			panic(failure(nowhere, pgerr.FeatureNotSupported, "%s cannot be applied to the nullable side of an outer join", name))
		case ref.Table.Kind != plan.OrdinaryTable || ref.Table.System || len(ref.Columns) != len(ref.Table.Columns):
			panic(unsupported(nowhere, `%s on "%s"`, name, ref.Table.Name))
		}
		a.writes = true
		a.needToLock(r.item, a.rights)
		r.item.Naming().Locking = name + " OF %s" + [...]string{"", " SKIP LOCKED", " NOWAIT"}[node.WaitPolicy-pg.LockWaitPolicy_LockWaitBlock]
		q.Locks = append(q.Locks, &plan.Lock{
			Table: ref.Table, RowID: rowID(ref), Old: ref.Columns, Recheck: recheck,
			Strength: strength,
			Wait:     plan.Wait + plan.LockWait(node.WaitPolicy-pg.LockWaitPolicy_LockWaitBlock),
		})
	}
}

// unlockable says what an item of FROM is, if it has no rows that could be locked.
func unlockable(item plan.FromItem) string {
	switch item.(type) {
	case *plan.JoinRef:
		return "join"
	case *plan.FunctionRef:
		return "function"
	case *plan.CTERef:
		return "WITH query"
	}
	return ""
}

// selectsColumns reports whether q only picks rows and columns of a table. A computed column would be
// stale if the row changed while its lock was awaited.
func selectsColumns(q *plan.Query) bool {
	computed := func(target plan.Item) bool {
		_, plain := target.Expr.(*plan.Column)
		return !plain
	}
	if whyNotUpdatable(q) != "" || slices.ContainsFunc(q.Targets[:len(q.Targets)-q.Hidden], computed) {
		return false
	}
	inner, ok := q.From[0].(*plan.QueryRef)
	return !ok || selectsColumns(inner.Query)
}

func returnsSets(item plan.Item) bool { return plan.Contains(item.Expr, plan.ReturnsSet) }
