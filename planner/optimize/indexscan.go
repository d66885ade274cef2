package optimize

import (
	"slices"

	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
)

// No rule chooses an index. A scan is told which values of its indexed columns are wanted, by its filter
// here and by the runtime filters of the joins above it. The store then counts the entries that match,
// and uses the index if they are few. So the choice is right for each value of a parameter, and a join
// from a few rows needs no operator of its own.

// addScanKeys tells a Scan the values that the filter above it wants of the keys of its indexes and
// its partitions.
func (o *optimizer) addScanKeys(node plan.Node) plan.Node {
	if filter, ok := node.(*plan.Filter); ok {
		if scan, ok := filter.Input.(*plan.Scan); ok {
			scan.Keys = o.scanKeys(scan, filter.Condition)
		}
	}
	return node
}

func (o *optimizer) scanKeys(scan *plan.Scan, filter plan.Expr) (keys []plan.ScanKey) {
	table := scan.Table
	if len(table.Indexes) == 0 && !table.Partitioned {
		return nil
	}
	own := plan.SetOf(scan.Columns)
	for _, condition := range plan.Conjuncts(filter) {
		subject, key := asKey(condition, own)
		if subject == nil {
			continue
		}
		key.Condition = condition
		if column, ok := subject.(*plan.Column); ok {
			key.Ordinal = scan.Ordinals[slices.Index(scan.Columns, column)]
			if table.InIndex(key.Ordinal) || slices.Contains(table.PartitionColumns, key.Ordinal) {
				keys = append(keys, key)
			}
		}
		for i, computed := range table.Computed {
			if o.computes(scan, computed, subject, filter) {
				key.Ordinal = len(table.Columns) + i
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// asKey reads a condition as "subject is one of some values", where only the subject reads own columns.
// It returns a nil subject if the condition is not of that form.
func asKey(condition plan.Expr, own plan.ColumnSet) (subject plan.Expr, key plan.ScanKey) {
	isValue := func(e plan.Expr) bool {
		// A subquery that reads no outer row runs once, however often it is asked for.
		return !own.ReadBy(e) && !plan.IsVolatile(e) && !plan.Contains(e, func(part plan.Expr) bool {
			query, ok := part.(*plan.Subquery)
			return ok && (len(query.Outer) > 0 || query.Varies)
		})
	}
	switch e := condition.(type) {
	case *plan.Call:
		if e.Function.Comparison != function.Equal || !plan.Hashable(e.Args[0].Type(), e.Args[1].Type()) {
			break
		}
		for side, arg := range e.Args {
			if value := e.Args[1-side]; own.ReadBy(arg) && isValue(value) {
				return plan.Unwrap(arg), plan.ScanKey{Values: []plan.Expr{value}}
			}
		}
	case *plan.Comparison:
		if e.Kind != plan.AnyElement || e.Operator.Comparison != function.Equal || !own.ReadBy(e.Args[0]) {
			break
		}
		element := e.Args[1].Type().Underlying().Elem
		if element != nil && plan.Hashable(e.Args[0].Type(), element) && isValue(e.Args[1]) {
			return plan.Unwrap(e.Args[0]), plan.ScanKey{Values: []plan.Expr{e.Args[1]}, Array: true}
		}
	case *plan.Form:
		if e.Kind == plan.Or {
			return asAlternatives(e.Args, own)
		}
	}
	return nil, key
}

// asAlternatives is asKey for "a = 1 OR a = 2".
func asAlternatives(conditions []plan.Expr, own plan.ColumnSet) (subject plan.Expr, key plan.ScanKey) {
	for _, condition := range conditions {
		compared, one := asKey(condition, own)
		if compared == nil || one.Array || subject != nil && !plan.Equal(subject, compared) {
			return nil, key
		}
		subject, key.Values = compared, append(key.Values, one.Values...)
	}
	return subject, key
}

// computes reports whether a stored key has the value of subject for all rows that pass a filter.
func (o *optimizer) computes(scan *plan.Scan, key plan.ComputedKey, subject, filter plan.Expr) bool {
	row := plan.RowOf(scan.Table)
	for i, ordinal := range scan.Ordinals {
		if ordinal != plan.RowID {
			row[ordinal] = scan.Columns[i]
		}
	}
	// What cannot be bound or folded here matches nothing, and is no fault of the query.
	bind := func(stored *plan.StoredSQL) plan.Expr {
		e, err := o.BindStored(stored, scan.Table, row)
		if err != nil {
			return nil
		}
		scratch := optimizer{Environment: o.Environment}
		return scratch.fold(e)
	}
	if key.Predicate != nil {
		if predicate := bind(key.Predicate); predicate == nil || !plan.Implies(filter, predicate) {
			return false
		}
	}
	if key.Expr == nil {
		return subject == row[scan.Table.Ordinal(key.ID)]
	}
	value := bind(key.Expr)
	return value != nil && plan.Equal(plan.Unwrap(value), subject)
}

// Looking a key up costs about as much as hashing a few dozen rows, so small tables are hashed.
var minProbedRows = float64(tuning.Size("optimize.minProbedRows", 10_000, 1))

// maxRowsPerProbe keeps a plan that stops at its first rows, as EXISTS does, from finding many more.
const maxRowsPerProbe = 100

// probesIndex reports whether a filter that runs for each outer row had better look its rows up each
// time than hash the whole table once.
func (o *optimizer) probesIndex(filter *plan.Filter) bool {
	scan, ok := filter.Input.(*plan.Scan)
	if !ok || float64(scan.Table.Rows) < minProbedRows {
		return false
	}
	keys := o.scanKeys(scan, filter.Condition)
	given := func(ordinal int) bool {
		return slices.ContainsFunc(keys, func(key plan.ScanKey) bool { return key.Ordinal == ordinal })
	}
	for _, index := range scan.Table.Indexes {
		if index.Unique && !slices.ContainsFunc(index.Ordinals, func(ordinal int) bool { return !given(ordinal) }) {
			return true
		}
		if at := slices.Index(scan.Ordinals, index.Ordinals[0]); at >= 0 && given(index.Ordinals[0]) {
			if float64(scan.Table.Rows) <= maxRowsPerProbe*o.model.Values(scan, scan.Columns[at]).Distinct {
				return true
			}
		}
	}
	return false
}
