package dml

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/planner/deparse"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func valueText(env *types.Env, t *types.Type, v *vector.Vector, row int) string {
	if v.IsNull(row) {
		return "null"
	}
	return string(t.Codec.Format(env, nil, v, row))
}

func (t *target) describeRow(rows *vector.Batch, row int) string {
	const longest = 64
	texts := make([]string, len(t.table.Columns))
	for i, column := range t.table.Columns {
		texts[i] = valueText(t.ctx.Env, column.Type, rows.Columns[i], row)
		if end := longest; len(texts[i]) > end {
			for !utf8.RuneStart(texts[i][end]) {
				end--
			}
			texts[i] = texts[i][:end] + "..."
		}
	}
	if t.shownOrder != nil {
		texts = permuted(texts, t.shownOrder)
	}
	return strings.Join(texts, ", ")
}

func keyText(env *types.Env, names []string, keyTypes []*types.Type, values []*vector.Vector, row int) string {
	texts := make([]string, len(names))
	for i, t := range keyTypes {
		texts[i] = valueText(env, t, values[i], row)
	}
	return "(" + strings.Join(names, ", ") + ")=(" + strings.Join(texts, ", ") + ")"
}

// IndexKeyText returns a key as messages show it: (a, b)=(1, 2).
func (s *Access) IndexKeyText(
	env *types.Env, r *catalog.Relation, index *catalog.Index, values []*vector.Vector, row int,
) string {
	names, texts := s.keyParts(env, r, index.Keys, values, row)
	return names + "=" + texts
}

// keyParts returns the names of some keys and their values in one row, each list in parentheses.
func (s *Access) keyParts(
	env *types.Env, r *catalog.Relation, keys []catalog.IndexKey, values []*vector.Vector, row int,
) (names, texts string) {
	var nameList, textList []string
	for i, key := range keys {
		textList = append(textList, valueText(env, s.Catalog.TypeByOID(key.TypeOID), values[i], row))
		if key.Expr != nil {
			nameList = append(nameList, s.expressionText(r, key.Expr))
		} else {
			nameList = append(nameList, parser.QuoteIdent(r.Column(key.Column).Name))
		}
	}
	return "(" + strings.Join(nameList, ", ") + ")", "(" + strings.Join(textList, ", ") + ")"
}

// expressionText prints a key of an index: in parentheses, unless it is a call.
func (s *Access) expressionText(r *catalog.Relation, key *plan.StoredSQL) string {
	text, err := deparse.Expr(s.Planner, key, s.Catalog.Describe(r), true)
	if err != nil {
		text = key.Text
	}
	if parsed, err := parser.Parse("SELECT " + text); err == nil {
		value := parsed[0].Node.GetSelectStmt().TargetList[0].GetResTarget().Val
		if value.GetFuncCall() != nil || value.GetCoalesceExpr() != nil || value.GetMinMaxExpr() != nil {
			return text
		}
	}
	return "(" + text + ")"
}

func (t *target) uniqueOf(index kv.IndexID) int {
	return slices.IndexFunc(t.rules.uniques, func(u uniqueRule) bool { return kv.IndexID(u.index.OID) == index })
}

func (t *target) uniqueViolation(duplicate *kv.DuplicateError) error {
	unique := &t.rules.uniques[t.uniqueOf(duplicate.Index)]
	err := pgerr.New(pgerr.UniqueViolation, "duplicate key value violates unique constraint \"%s\"", unique.index.Name)
	err.Schema, err.Table, err.Constraint = t.table.Schema, t.table.Name, unique.index.Name
	return err.WithDetail("Key %s already exists.",
		t.IndexKeyText(t.ctx.Env, t.relation, unique.index, unique.keyOf(duplicate.Rows), duplicate.Row))
}

func (k *foreignKey) text(env *types.Env, r *catalog.Relation, columns []int, keys *vector.Batch, row int) string {
	names := make([]string, len(columns))
	for i, id := range columns {
		names[i] = r.Column(id).Name
	}
	return keyText(env, names, k.types, keys.Columns, row)
}

func (k *foreignKey) violation(code pgerr.Code, format string, args ...any) *pgerr.Error {
	err := pgerr.New(code, format, args...)
	err.Schema, err.Table, err.Constraint = k.childSchema, k.child.Name, k.Name
	return err
}

func (k *foreignKey) badChild() *pgerr.Error {
	return k.violation(pgerr.ForeignKeyViolation,
		"insert or update on table \"%s\" violates foreign key constraint \"%s\"", k.child.Name, k.Name)
}

func (k *foreignKey) notPresent(env *types.Env, keys *vector.Batch, row int) error {
	return k.badChild().WithDetail("Key %s is not present in table \"%s\".",
		k.text(env, k.child, k.Columns, keys, row), k.parent.Name)
}

func (k *foreignKey) stillReferenced(env *types.Env, keys *vector.Batch, row int, restrict bool) error {
	key := k.text(env, k.parent, k.References.Columns, keys, row)
	if restrict {
		return k.violation(pgerr.RestrictViolation,
			"update or delete on table \"%s\" violates RESTRICT setting of foreign key constraint \"%s\" on table \"%s\"",
			k.parent.Name, k.Name, k.child.Name).WithDetail("Key %s is referenced from table \"%s\".",
			key, k.child.Name)
	}
	return k.violation(pgerr.ForeignKeyViolation,
		"update or delete on table \"%s\" violates foreign key constraint \"%s\" on table \"%s\"",
		k.parent.Name, k.Name, k.child.Name).WithDetail("Key %s is still referenced from table \"%s\".",
		key, k.child.Name)
}
