package ddl

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/sql/parser"
)

const longestName = 63

func clip(name string, size int) string {
	if len(name) <= size {
		return name
	}
	for size > 0 && !utf8.RuneStart(name[size]) {
		size--
	}
	return name[:size]
}

// defaultName makes table_columns_label, with the number of the attempt after the first.
// It shortens the longer of the table and the columns until the name fits.
func defaultName(table string, columns []string, label string, attempt int) string {
	if attempt > 0 {
		label += strconv.Itoa(attempt)
	}
	joined := strings.Join(columns, "_")
	room := longestName - len(label) - 1 - min(len(columns), 1)
	tableSize, joinedSize := len(table), len(joined)
	for tableSize+joinedSize > room {
		if tableSize > joinedSize {
			tableSize--
		} else {
			joinedSize--
		}
	}
	if len(columns) == 0 {
		return clip(table, tableSize) + "_" + label
	}
	return clip(table, tableSize) + "_" + clip(joined, joinedSize) + "_" + label
}

// constraintNameUsed reports whether any table in the schema of r has a constraint with a name.
func constraintNameUsed(s *Command, r *catalog.Relation, name string) bool {
	holders := catalog.Named[*catalog.Relation](s.Catalog, catalog.Name{Space: catalog.ConstraintNames, Schema: r.Schema, Text: name})
	isOther := func(holder *catalog.Relation) bool { return holder.OID != r.OID }
	return r.ConstraintNamed(name) != nil || slices.ContainsFunc(holders, isOther)
}

func chooseConstraintName(s *Command, r *catalog.Relation, columns []string, label string) string {
	for attempt := 0; ; attempt++ {
		if name := defaultName(r.Name, columns, label, attempt); !constraintNameUsed(s, r, name) {
			return name
		}
	}
}

// chooseRelationName claims a name for an index or a sequence of r.
func chooseRelationName(s *Command, r *catalog.Relation, columns []string, label string, constraint bool) (string, error) {
	for attempt := 0; ; attempt++ {
		name := defaultName(r.Name, columns, label, attempt)
		if name == r.Name || constraint && constraintNameUsed(s, r, name) {
			continue
		}
		if free, err := s.claimName(r.Schema, name); free || err != nil {
			return name, err
		}
	}
}

func columnNames(r *catalog.Relation, ids []int) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = r.Column(id).Name
	}
	return names
}

func lastName(parts []*pg.Node) string {
	names := parser.Names(parts)
	return names[len(names)-1]
}

// expressionName is the name that an expression gives to the key of an index, or "".
func expressionName(node *pg.Node) string {
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		return lastName(n.ColumnRef.Fields)
	case *pg.Node_FuncCall:
		return lastName(n.FuncCall.Funcname)
	case *pg.Node_CollateClause:
		return expressionName(n.CollateClause.Arg)
	case *pg.Node_AIndirection:
		return expressionName(n.AIndirection.Arg)
	case *pg.Node_CoalesceExpr:
		return "coalesce"
	case *pg.Node_CaseExpr:
		return "case"
	case *pg.Node_MinMaxExpr:
		return strings.ToLower(strings.TrimPrefix(n.MinMaxExpr.Op.String(), "IS_"))
	case *pg.Node_TypeCast:
		if name := expressionName(n.TypeCast.Arg); name != "" {
			return name
		}
		return lastName(n.TypeCast.TypeName.Names)
	}
	return ""
}

// distinctName numbers a name if it is among others.
func distinctName(name string, others []string) string {
	candidate := name
	for n := 1; slices.Contains(others, candidate); n++ {
		candidate = clip(name, longestName-len(strconv.Itoa(n))) + strconv.Itoa(n)
	}
	return candidate
}

// qualifiedName spells the name of r, or of its index, as messages do: with the schema if it needs one.
func qualifiedName(s *Command, r *catalog.Relation, name string) string {
	if s.Catalog.Visible(r, name) {
		return parser.QuoteIdent(name)
	}
	return parser.QuoteIdent(s.Catalog.Schema(r.Schema).Name) + "." + parser.QuoteIdent(name)
}
