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
	// hidden computes the columns that are stored after the table's own, for indexes.
	hidden []hiddenColumn
}

type uniqueRule struct {
	index *catalog.Index
	types []*types.Type
	// at says where the key is in a stored row.
	at []int
}

type hiddenColumn struct {
	kind vector.Kind
	// predicate is nil unless the index is partial.
	value, predicate *eval.Program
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
	for _, rule := range rules.Computed {
		column := hiddenColumn{kind: rule.Keys[0].Type().Kind, value: eval.Compile(ctx, rules.Row, rule.Keys[0])}
		if rule.Predicate != nil {
			column.predicate = eval.CompileFilter(ctx, rules.Row, rule.Predicate)
		}
		compiled.hidden = append(compiled.hidden, column)
	}
	nextHidden := len(r.Columns)
	for i := range r.Indexes {
		unique := uniqueRule{index: &r.Indexes[i]}
		for _, key := range unique.index.Keys {
			at := r.Ordinal(key.Column)
			if unique.index.Hidden != 0 {
				at = nextHidden
				nextHidden++
			}
			unique.at = append(unique.at, at)
		}
		if unique.index.Unique && !unique.index.Incomplete {
			for _, key := range rules.Uniques[len(compiled.uniques)].Keys {
				unique.types = append(unique.types, key.Type())
			}
			compiled.uniques = append(compiled.uniques, unique)
		}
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
	return slices.ContainsFunc(r.uniques, func(u uniqueRule) bool { return u.index.Hidden != 0 })
}

// isKey reports whether a column is in a unique index that a foreign key could refer to.
func (r *rowRules) isKey(ordinal int) bool {
	return slices.ContainsFunc(r.uniques, func(u uniqueRule) bool { return slices.Contains(u.at, ordinal) })
}

// addHidden returns rows with the keys that are stored only for an index.
func (r *rowRules) addHidden(rows *vector.Batch) (*vector.Batch, error) {
	stored := &vector.Batch{Columns: slices.Clip(rows.Columns), Rows: rows.Rows}
	for _, column := range r.hidden {
		values, err := column.compute(rows)
		if err != nil {
			return nil, err
		}
		stored.Columns = append(stored.Columns, values)
	}
	return stored, nil
}

// compute gives the rows outside a partial index a NULL, which leaves them out of it.
func (c hiddenColumn) compute(rows *vector.Batch) (*vector.Vector, error) {
	selected := allRows(rows.Rows)
	if c.predicate != nil && rows.Rows > 0 {
		var err error
		selected, err = c.predicate.Select(rows)
		if err != nil {
			return nil, err
		}
	}
	if len(selected) == 0 {
		return vector.OfNulls(c.kind, rows.Rows), nil
	}
	computed, err := c.value.Eval(only(rows, selected))
	if err != nil {
		return nil, err
	}
	if len(selected) == rows.Rows {
		return computed[0], nil
	}
	values := vector.New(c.kind)
	next := 0
	for row := range rows.Rows {
		if next < len(selected) && int(selected[next]) == row {
			values.AppendRow(computed[0], next)
			next++
		} else {
			values.AppendNull()
		}
	}
	return values, nil
}

func (u *uniqueRule) keyOf(stored *vector.Batch) []*vector.Vector {
	key := make([]*vector.Vector, len(u.at))
	for i, at := range u.at {
		key[i] = stored.Columns[at]
	}
	return key
}

// firstViolation returns how many rows pass NOT NULL, CHECK and the bounds of a partition,
// and what is wrong with the next.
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
				"null value in column \"%s\" of relation \"%s\" violates not-null constraint",
				column.Name, t.table.Name)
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
	stray, err := t.strays(rows.Slice(0, good))
	if err != nil {
		return 0, nil, err
	}
	if stray != nil {
		good = slices.Index(stray, true)
		return good, t.outOfBounds(rows, good), nil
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
