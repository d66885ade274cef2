package dataset

import (
	"math"
	"slices"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/parquet"
	"github.com/orieldb/oriel/internal/tablescan"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Table is the tablescan.Source of a dataset, under a list of columns. A file that lacks one of them has
// NULLs in it. One that has it with another type has it converted, or is refused if a value would change.
type Table struct {
	// Rounds lets a number be rounded to its column's type, as an assignment does.
	Rounds bool

	*Dataset
	columns []Column
	// origins has an entry for each file and column.
	origins [][]origin
	// only is set for a share of a larger table, and has its row groups.
	only map[groupOf]bool
}

// Table returns the dataset under some columns.
func (d *Dataset) Table(columns []Column) *Table {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return &Table{Dataset: d, columns: columns, origins: d.origins(names)}
}

// Has reports whether any file has a column.
func (t *Table) Has(ordinal int) bool {
	return slices.ContainsFunc(t.origins, func(o []origin) bool {
		return o[ordinal].position >= 0 || o[ordinal].folder != nil
	})
}

// part is some rows of one row group.
type part struct {
	*member
	group       int
	first, rows int
}

// member is a file in one scan.
type member struct {
	*file
	// For each column of the request, positions has its place in the file, or -1 and constants its one value.
	positions []int
	constants []*vector.Vector
}

// Open implements tablescan.Source.
func (t *Table) Open(q *flow.Query, request tablescan.Request) (*flow.Source, error) {
	parts, err := t.groups(q, request)
	if err != nil {
		return nil, err
	}
	rows := 0
	for _, p := range parts {
		rows += p.rows
	}
	if len(request.Filters) > 0 {
		rows = flow.UnknownRows
	}
	s := &scan{Table: t, query: q, request: request, parts: divide(parts)}
	return &flow.Source{Parts: len(s.parts), Rows: rows, NewReader: s.newReader}, nil
}

// groups returns a part for each row group that may have a row for the request.
func (t *Table) groups(q *flow.Query, request tablescan.Request) ([]part, error) {
	for _, ordinal := range request.Ordinals {
		if t.only == nil && !t.Has(ordinal) {
			return nil, pgerr.New(pgerr.UndefinedColumn, `file "%s" has no column "%s"`,
				t.files[0].Path, t.columns[ordinal].Name)
		}
	}
	var parts []part
	tests := make([]tablescan.Test, len(request.Filters))
	for i := range t.files {
		m, err := t.admit(q, i, request, tests)
		if err != nil {
			return nil, err
		}
		if m == nil {
			continue
		}
		for group, n := range m.footer.Groups {
			own := t.only == nil || t.only[groupOf{m.Path, group}]
			if own && n > 0 && t.mayMatch(i, group, request.Bounds) {
				parts = append(parts, part{member: m, group: group, rows: n})
			}
		}
	}
	return parts, nil
}

// admit returns nil for a file whose folders fail a filter. It fills tests as it needs them.
func (t *Table) admit(q *flow.Query, index int, request tablescan.Request, tests []tablescan.Test) (*member, error) {
	m := &member{file: t.files[index], constants: make([]*vector.Vector, len(request.Ordinals))}
	for i, ordinal := range request.Ordinals {
		o := t.origins[index][ordinal]
		m.positions = append(m.positions, o.position)
		if o.position >= 0 || o.folder == nil && m.footer == nil {
			continue
		}
		var err error
		m.constants[i], err = constantOf(q.Env, t.columns[ordinal], o.folder)
		if err != nil {
			return nil, m.locate(err, t.columns[ordinal])
		}
	}
	for i, filter := range request.Filters {
		row := &vector.Batch{Rows: 1}
		for _, position := range filter.Columns {
			row.Columns = append(row.Columns, m.constants[position])
		}
		if slices.Contains(row.Columns, nil) {
			continue
		}
		if tests[i] == nil {
			tests[i] = filter.NewTest()
		}
		if passed, err := tests[i](row); len(passed) == 0 {
			return nil, err
		}
	}
	for i, position := range m.positions {
		if position >= 0 {
			if err := checkConversion(&m.footer.Columns[position], t.columns[request.Ordinals[i]], m.Path); err != nil {
				return nil, err
			}
		}
	}
	return m, m.err
}

func (f *file) locate(err error, c Column) error {
	return pgerr.From(err).WithContext(`column "%s" of file "%s"`, c.Name, f.Path)
}

// constantOf returns the value of a folder, which may be nil.
func constantOf(env *types.Env, c Column, f *Folder) (*vector.Vector, error) {
	v := vector.New(c.Type.Kind)
	if f == nil || f.Null {
		return v, c.Type.AppendNull(env, v)
	}
	if err := types.ValidateText([]byte(f.Value)); err != nil {
		return nil, err
	}
	err := c.Type.Codec.Parse(env, []byte(f.Value), c.Mod, v)
	v.Freeze()
	return v, err
}

// summary describes a column in a row group, unless it would have to be converted.
func (t *Table) summary(index, group, ordinal int) (parquet.Summary, bool) {
	footer, position := t.files[index].footer, t.origins[index][ordinal].position
	if position < 0 || !isSame(&footer.Columns[position], t.columns[ordinal]) {
		return parquet.Summary{}, false
	}
	return footer.Summary(group, position), true
}

// mayMatch reports whether the statistics of a row group leave room for a row within all bounds.
func (t *Table) mayMatch(index, group int, bounds []tablescan.Bound) bool {
	for _, bound := range bounds {
		s, _ := t.summary(index, group, bound.Ordinal)
		if s.Nulls == int64(t.files[index].footer.Groups[group]) {
			return false
		}
		is, value := bound.Is, bound.Value
		// NaN, which is greater than all else, is left out of the statistics.
		if value.Kind == vector.Float && (is != function.Equal || math.IsNaN(value.Floats[0])) {
			s.High = nil
		}
		if s.Low != nil && is != function.Greater && is != function.GreaterOrEqual {
			if order := vector.Compare(s.Low, 0, value, 0); order > 0 || order == 0 && is == function.Less {
				return false
			}
		}
		if s.High != nil && is != function.Less && is != function.LessOrEqual {
			if order := vector.Compare(s.High, 0, value, 0); order < 0 || order == 0 && is == function.Greater {
				return false
			}
		}
	}
	return true
}

// leastPart is the fewest rows that are worth a part of their own, which repeats the dictionaries and a page.
var leastPart = tuning.Size("dataset.leastPart", 1<<18, 2)

// divide cuts large row groups, if there are too few to keep many workers busy.
func divide(groups []part) (parts []part) {
	const enough = 8
	for _, g := range groups {
		pieces := max(min(g.rows/leastPart, enough/len(groups)), 1)
		for i := range pieces {
			p := g
			p.first = g.rows * i / pieces
			p.rows = g.rows*(i+1)/pieces - p.first
			parts = append(parts, p)
		}
	}
	return parts
}
