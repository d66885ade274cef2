package analyze

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// selection is a view or a subquery, with any views inside, reduced to the one table below.
type selection struct {
	// base scans every column of the table, in order.
	base *plan.TableRef
	// values has an expression for each column of the view, and filter selects its rows; both read base.
	values []plan.Expr
	filter plan.Expr
	// defaults has, by column of the table, the outermost view that gives it a default.
	defaults map[int]viewColumn
	// barrier is set if any of the views is a security barrier.
	barrier bool
}

// whyNotUpdatable says how a view's query departs from the form that can be written through, if it does.
func whyNotUpdatable(q *plan.Query) string {
	switch {
	case q.Distinct || q.DistinctOn != nil:
		return "containing DISTINCT"
	case q.GroupClause != nil:
		return "containing GROUP BY"
	case q.Having != nil:
		return "containing HAVING"
	case q.SetOp != nil:
		return "containing UNION, INTERSECT, or EXCEPT"
	case q.With != nil:
		return "containing WITH"
	case q.Limit != nil || q.Offset != nil:
		return "containing LIMIT or OFFSET"
	case q.Grouped:
		return "that return aggregate functions"
	case q.WindowCalls != nil || q.Qualify != nil || q.Match != nil:
		return "that return window functions"
	case slices.ContainsFunc(q.Targets, returnsSets):
		return "that return set-returning functions"
	case len(q.From) == 1:
		if ref, ok := q.From[0].(*plan.QueryRef); ok && ref.View != nil {
			return ""
		}
		if ref, ok := q.From[0].(*plan.TableRef); ok && ref.Table.Kind == plan.OrdinaryTable && !ref.Table.System && ref.Sample == nil {
			return ""
		}
	}
	return "that do not select from a single table or view"
}

// Updatable says, for each column of a view, whether a write can set it. It is nil if the view takes no writes.
func (env *Environment) Updatable(view *plan.Table) (columns []bool) {
	var refusal error
	defer catch(&refusal)
	q := env.newAnalyzer(nil).view(view, 0)
	checkWritable(view, q, "DELETE")
	return reduce(q).updatable()
}

func (v *selection) updatable() []bool {
	columns := make([]bool, len(v.values))
	for i := range columns {
		columns[i] = v.ordinal(i) >= 0
	}
	return columns
}

var writeVerbs = map[string]string{"INSERT": "insert into", "UPDATE": "update", "DELETE": "delete from", "MERGE": "merge into"}

func notUpdatable(view *plan.Table, command, reason string) bailout {
	return failure(nowhere, pgerr.ObjectNotInPrerequisiteState, `cannot %s view "%s"`, writeVerbs[command], view.Name).
		detail("Views %s are not automatically updatable.", reason)
}

func checkWritable(view *plan.Table, q *plan.Query, command string) {
	if reason := whyNotUpdatable(q); reason != "" {
		panic(notUpdatable(view, command, reason))
	}
	if below, ok := q.From[0].(*plan.QueryRef); ok {
		checkWritable(below.View, below.Query, command)
	}
}

// reduce takes a query that has the updatable form at every level.
func reduce(q *plan.Query) *selection {
	v := &selection{values: plan.ItemExprs(q.Targets[:len(q.Targets)-q.Hidden]), filter: q.Where}
	switch ref := q.From[0].(type) {
	case *plan.TableRef:
		row := plan.RowOf(ref.Table)
		for i, ordinal := range ref.Ordinals {
			row[ordinal] = ref.Columns[i]
		}
		v.base, ref.Columns, ref.Ordinals = ref, row, make([]int, len(row))
		for i := range row {
			ref.Ordinals[i] = i
		}
	case *plan.QueryRef:
		below := reduce(ref.Query)
		if ref.View != nil {
			below.addDefaults(ref.View)
		}
		v.defaults = below.defaults
		v.barrier = below.barrier || ref.View != nil && ref.View.SecurityBarrier
		values := make([]plan.Expr, len(ref.Ordinals))
		for i, ordinal := range ref.Ordinals {
			values[i] = below.values[ordinal]
		}
		for i, value := range v.values {
			v.values[i] = rebind(value, ref.Columns, values)
		}
		v.base, v.filter = below.base, guarded(below.filter, rebind(v.filter, ref.Columns, values), v.barrier)
	}
	return v
}

// conjoin is the conjunction of two conditions, which may be absent.
func conjoin(first, second plan.Expr) plan.Expr {
	return plan.Conjunction(slices.Concat(plan.Conjuncts(first), plan.Conjuncts(second)))
}

// guarded is conjoin. Behind a barrier, condition never sees a row that fails filter.
func guarded(filter, condition plan.Expr, barrier bool) plan.Expr {
	if !barrier || filter == nil || condition == nil {
		return conjoin(filter, condition)
	}
	return &plan.Case{Operation: plan.Op(types.Bool, filter, condition, plan.Bool(false))}
}

// rebind returns e with values in the place of columns. It cannot reach into a subquery.
func rebind(e plan.Expr, columns []*plan.Column, values []plan.Expr) plan.Expr {
	return plan.Replace(e, func(e plan.Expr) plan.Expr {
		switch e := e.(type) {
		case *plan.Subquery:
			panic(unsupported(nowhere, "writing or locking in this way through a view that has a subquery"))
		case *plan.Column:
			if i := slices.Index(columns, e); i >= 0 {
				return values[i]
			}
		}
		return nil
	})
}

// ordinal returns the column of the table that a column of the view is, or -1.
func (v *selection) ordinal(i int) int {
	column, _ := v.values[i].(*plan.Column)
	return slices.Index(v.base.Columns, column)
}

// viewColumns returns the columns of the target view as they follow from a row of its table.
func (w *write) viewColumns(row []*plan.Column) []*plan.Column {
	columns := plan.RowOf(w.view)
	for i, column := range columns {
		w.definitions[column] = definition{scope: w.scope, value: func() plan.Expr {
			if slices.Equal(row, w.through.base.Columns) {
				return w.through.values[i]
			}
			return rebind(w.through.values[i], w.through.base.Columns, plan.Exprs(row))
		}}
	}
	for _, column := range row {
		w.definitions[column] = definition{scope: w.scope}
	}
	return columns
}
