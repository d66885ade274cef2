package copyformat

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Table describes the rows of a COPY.
type Table struct {
	// Name is empty for the result of a query.
	Name    string
	Columns []Column
	// Omitted names the table's columns that the COPY leaves out.
	Omitted []string
}

// Column is one field of each row.
type Column struct {
	Name       string
	Type       *types.Type
	Mod        types.Mod
	HasDefault bool
}

func (l *layout) newBatch() *vector.Batch {
	batch := new(vector.Batch)
	for _, column := range l.table.Columns {
		batch.Columns = append(batch.Columns, vector.New(column.Type.Kind))
	}
	for i := 0; l.MarksDefaults && i < len(l.table.Columns); i++ {
		batch.Columns = append(batch.Columns, vector.New(vector.Bool))
	}
	return batch
}

// columnSet is the argument of a FORCE option.
type columnSet struct {
	option string
	all    bool
	names  []string
}

func (s *columnSet) set(option *pg.DefElem) *pgerr.Error {
	*s = columnSet{strings.ToUpper(option.Defname), option.Arg.GetAStar() != nil, parser.Names(option.Arg.GetList().GetItems())}
	if !s.all && len(s.names) == 0 {
		return invalid(`argument to option "%s" must be a list of column names`, option.Defname).At(option.Location)
	}
	return nil
}

// mask says for each column of a table whether the set holds it.
func (s *columnSet) mask(table *Table) ([]bool, error) {
	mask := slices.Repeat([]bool{s.all}, len(table.Columns))
	for _, name := range s.names {
		i := slices.IndexFunc(table.Columns, func(c Column) bool { return c.Name == name })
		switch {
		case i >= 0 && mask[i]:
			return nil, pgerr.New(pgerr.DuplicateColumn, `column "%s" specified more than once`, name)
		case i >= 0:
			mask[i] = true
		case slices.Contains(table.Omitted, name):
			return nil, pgerr.New(pgerr.InvalidColumnReference, `%s column "%s" not referenced by COPY`, s.option, name)
		case table.Name == "":
			return nil, pgerr.New(pgerr.UndefinedColumn, `column "%s" does not exist`, name)
		default:
			return nil, pgerr.New(pgerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name, table.Name)
		}
	}
	return mask, nil
}
