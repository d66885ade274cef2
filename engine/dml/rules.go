package dml

import (
	"slices"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// rowRules are plan.RowRules, compiled.
type rowRules struct {
	// generated yields the whole row. It is nil if no column is generated.
	generated *eval.Program
	checks    []*eval.Program
	uniques   []uniqueRule
}

type uniqueRule struct {
	index *catalog.Index
	types []*types.Type
	// at says where the key is in a stored row.
	at []int
	// keys and predicate compute the hidden columns, for an index that has them.
	keys, predicate *eval.Program
}

func compileRules(ctx *eval.Context, r *catalog.Relation, rules *plan.RowRules) *rowRules {
	compiled := new(rowRules)
	if slices.ContainsFunc(rules.Generated, func(e plan.Expr) bool { return e != nil }) {
		row := slices.Clone(rules.Generated)
		for i := range row {
			if row[i] == nil {
				row[i] = rules.Row[i]
			}
		}
		compiled.generated = eval.Compile(ctx, rules.Row, row...)
	}
	for _, check := range rules.Checks {
		compiled.checks = append(compiled.checks, eval.Compile(ctx, rules.Row, check))
	}
	nextHidden := len(r.Columns)
	for i := range r.Indexes {
		index := &r.Indexes[i]
		if !index.Unique {
			continue
		}
		unique, rule := uniqueRule{index: index}, rules.Uniques[len(compiled.uniques)]
		for _, key := range index.Keys {
			at := r.Ordinal(key.Column)
			if index.Hidden != 0 {
				at = nextHidden
				nextHidden++
			}
			unique.at = append(unique.at, at)
			unique.types = append(unique.types, rule.Keys[len(unique.types)].Type())
		}
		if index.Hidden != 0 {
			unique.keys = eval.Compile(ctx, rules.Row, rule.Keys...)
		}
		if rule.Predicate != nil {
			unique.predicate = eval.CompileFilter(ctx, rules.Row, rule.Predicate)
		}
		compiled.uniques = append(compiled.uniques, unique)
	}
	return compiled
}

func (r *rowRules) generate(values *vector.Batch) (*vector.Batch, error) {
	if r.generated == nil {
		return values, nil
	}
	return evaluate(r.generated, values)
}

// hasHidden reports whether some unique key is computed from the row.
func (r *rowRules) hasHidden() bool {
	return slices.ContainsFunc(r.uniques, func(u uniqueRule) bool { return u.keys != nil })
}

// isKey reports whether a column is in a unique index that a foreign key could refer to.
func (r *rowRules) isKey(ordinal int) bool {
	return slices.ContainsFunc(r.uniques, func(u uniqueRule) bool { return slices.Contains(u.at, ordinal) })
}

// addHidden returns rows with the keys that are stored only for an index.
func (r *rowRules) addHidden(rows *vector.Batch) (*vector.Batch, error) {
	stored := &vector.Batch{Columns: slices.Clip(rows.Columns), Rows: rows.Rows}
	for _, unique := range r.uniques {
		if unique.keys != nil {
			keys, err := unique.compute(rows)
			if err != nil {
				return nil, err
			}
			stored.Columns = append(stored.Columns, keys...)
		}
	}
	return stored, nil
}

// compute gives the rows outside a partial index a key of NULLs, which leaves them out of it.
func (u *uniqueRule) compute(rows *vector.Batch) ([]*vector.Vector, error) {
	keys := vector.NewBatch(types.Kinds(u.types)...).Columns
	if rows.Rows == 0 {
		return keys, nil
	}
	if u.predicate == nil {
		return u.keys.Eval(rows)
	}
	selected, err := u.predicate.Select(rows)
	var computed []*vector.Vector
	if err == nil && len(selected) > 0 {
		computed, err = u.keys.Eval(only(rows, selected))
	}
	if err != nil {
		return nil, err
	}
	for i, key := range keys {
		next := 0
		for row := range rows.Rows {
			if next < len(selected) && int(selected[next]) == row {
				key.AppendRow(computed[i], next)
				next++
			} else {
				key.AppendNull()
			}
		}
	}
	return keys, nil
}

func (u *uniqueRule) keyOf(stored *vector.Batch) []*vector.Vector {
	key := make([]*vector.Vector, len(u.at))
	for i, at := range u.at {
		key[i] = stored.Columns[at]
	}
	return key
}

// firstViolation returns how many rows pass NOT NULL and CHECK, and what is wrong with the next.
func (t *target) firstViolation(rows *vector.Batch) (good int, violation, err error) {
	good = rows.Rows
	var fault *pgerr.Error
	for i, column := range t.table.Columns {
		if !column.NotNull {
			continue
		}
		if row := slices.Index(rows.Columns[i].Nulls, true); row >= 0 && row < good {
			good = row
			fault = pgerr.New(pgerr.NotNullViolation,
				"null value in column \"%s\" of relation \"%s\" violates not-null constraint", column.Name, t.table.Name)
			fault.Column = column.Name
		}
	}
	for i := 0; i < len(t.rules.checks) && good > 0; i++ {
		results, err := t.rules.checks[i].Eval(rows.Slice(0, good))
		if err != nil {
			return 0, nil, err
		}
		if row := FirstFalse(results[0]); row >= 0 {
			name := t.table.Checks[i].Name
			good = row
			fault = pgerr.New(pgerr.CheckViolation,
				"new row for relation \"%s\" violates check constraint \"%s\"", t.table.Name, name)
			fault.Constraint = name
		}
	}
	if fault == nil {
		return good, nil, nil
	}
	fault.Schema, fault.Table = t.table.Schema, t.table.Name
	return good, fault.WithDetail("Failing row contains (%s).", t.describeRow(rows, good)), nil
}

// FirstFalse returns the first row that fails a check, or -1. NULL passes.
func FirstFalse(results *vector.Vector) int {
	for row, holds := range results.Bools {
		if !holds && !results.IsNull(row) {
			return row
		}
	}
	return -1
}
