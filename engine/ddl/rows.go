package ddl

import (
	"errors"
	"slices"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/engine/dml"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// compute returns the values of expressions over row, which stands for the columns of r.
func compute(s *Command, view *kv.View, r *catalog.Relation, row []*plan.Column, exprs ...plan.Expr) (*flow.Source, error) {
	used, scan := plan.ColumnSet{}, kv.Scan{Table: r.Storage()}
	used.AddUses(exprs...)
	for i, column := range row {
		if used[column] {
			scan.Columns = append(scan.Columns, kv.ColumnID(r.Columns[i].ID))
		}
	}
	source, err := view.Scan(scan)
	if err != nil {
		return nil, err
	}
	return source.Through(func() flow.Stage {
		program := eval.Compile(s.Context, used.Only(row), exprs...)
		return func(in *vector.Batch, emit flow.Emit) error {
			values, err := program.Eval(in)
			if err = errors.Join(err, s.Context.Err()); err != nil {
				return err
			}
			return emit(&vector.Batch{Columns: values, Rows: in.Rows})
		}
	}), nil
}

// validate checks the rows of a table against a constraint that has no index.
func validate(s *Command, r *catalog.Relation, c *catalog.Constraint) error {
	if s.View.Rows(r.Storage()) == 0 || c.Kind == catalog.PrimaryKey || c.Kind == catalog.Unique {
		return nil
	}
	if c.Kind == catalog.ForeignKey {
		return s.Tables.ValidateForeignKey(s.Context, r, c)
	}
	table := s.Catalog.Describe(r)
	row := plan.RowOf(table)
	var tested plan.Expr
	var violation *pgerr.Error
	if c.Kind == catalog.NotNull {
		column := row[r.Ordinal(c.Columns[0])]
		tested, violation = column, pgerr.New(pgerr.NotNullViolation, "column \"%s\" of relation \"%s\" contains null values", column.Name, r.Name)
		violation.Column = column.Name
	} else {
		var err error
		if tested, err = s.Planner.BindStored(c.Condition, table, row); err != nil {
			return err
		}
		violation = pgerr.New(pgerr.CheckViolation, "check constraint \"%s\" of relation \"%s\" is violated by some row", c.Name, r.Name)
		violation.Constraint = c.Name
	}
	violation.Schema, violation.Table = table.Schema, r.Name
	return testRows(s, r, row, tested, c.Kind, violation)
}

// testRows returns violation if tested is NULL in some row or, for a check, false.
func testRows(s *Command, r *catalog.Relation, row []*plan.Column, tested plan.Expr, kind catalog.ConstraintKind,
	violation error,
) error {
	results, err := compute(s, s.View, r, row, tested)
	if err != nil {
		return err
	}
	defer results.Close()
	return results.Each(func(b *vector.Batch) error {
		v := b.Columns[0]
		if kind == catalog.NotNull && slices.Contains(v.Nulls, true) ||
			kind == catalog.Check && dml.FirstFalse(v) >= 0 {
			return violation
		}
		return nil
	})
}

// storeTable puts a table, and brings its storage into line: columns, unique indexes and order.
func storeTable(s *Command, r *catalog.Relation) error {
	if !r.Stored() {
		s.put(r)
		return nil
	}
	err := s.Txn.AlterTable(s.wait(), r.Storage(), r.StorageSchema())
	if duplicate, ok := errors.AsType[*kv.DuplicateError](err); ok {
		index := r.Index(types.OID(duplicate.Index))
		violation := pgerr.New(pgerr.UniqueViolation, "could not create unique index \"%s\"", index.Name).
			WithDetail("Key %s is duplicated.", s.Tables.IndexKeyText(s.Context.Env, r, index, duplicate.Rows.Columns, duplicate.Row))
		violation.Schema, violation.Table, violation.Constraint = s.Catalog.Schema(r.Schema).Name, r.Name, index.Name
		return violation
	}
	if err == nil {
		s.put(r)
	}
	return err
}

// fillTable replaces the rows of a table, puts it, and closes rows.
func fillTable(s *Command, r *catalog.Relation, rows *flow.Source) (int, error) {
	for i := range r.Columns {
		r.Columns[i].Missing = nil
	}
	count, err := s.Tables.Fill(s.Context, r, rows)
	rows.Close()
	if err == nil {
		err = storeTable(s, r)
	}
	return count, err
}

// rewrite stores the rows of old, for whose columns row stands, as those of r. A column has the
// value that values gives for its ID, or else the one that it had.
func rewrite(s *Command, old, r *catalog.Relation, row []*plan.Column, values map[int]plan.Expr) error {
	if !r.Stored() {
		s.put(r)
		return nil
	}
	exprs := make([]plan.Expr, len(r.Columns))
	for i, column := range r.Columns {
		if exprs[i] = values[column.ID]; column.Generated != nil {
			exprs[i] = plan.Null(s.Catalog.TypeByOID(column.TypeOID))
		} else if exprs[i] == nil {
			exprs[i] = row[old.Ordinal(column.ID)]
		}
	}
	rows, err := compute(s, s.View, old, row, exprs...)
	if err == nil {
		_, err = fillTable(s, r, rows)
	}
	return err
}
