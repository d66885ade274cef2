package json

import (
	"strconv"
	"strings"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/jsonpath"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// The arguments of the functions that JSON_EXISTS, JSON_VALUE and JSON_QUERY stand for, after the
// document, the path and the variables.
const (
	// clausesArg has the keywords of the clauses that differ from the defaults, such as "ERROR ON EMPTY".
	clausesArg = 3 + iota
	// onEmptyArg and onErrorArg are the results in those cases. They have the type of RETURNING,
	// and modArg is its modifier.
	onEmptyArg
	onErrorArg
	modArg
	// columnArg names the column of JSON_TABLE, if any.
	columnArg
)

func registerStandardQueries(r *function.Registry) {
	list := args(jsonb, types.JSONPath, jsonb, text, types.AnyElement, types.AnyElement, types.Int4, text)
	for name, answer := range map[string]func(*standardQuery) error{
		"exists": (*standardQuery).exists, "value": (*standardQuery).value, "query": (*standardQuery).query,
	} {
		f := r.Scalar("sql_json_"+name, list, types.AnyElement, answering(answer))
		f.Volatility, f.CalledOnNull = function.Stable, true
	}
}

// standardQuery is one row of a call.
type standardQuery struct {
	search
	row int
	// result takes the answer, or stays empty if the path finds nothing.
	result *vector.Vector
}

func (q *standardQuery) has(clause string) bool {
	return strings.Contains(function.BorrowString(q.call.Args[clausesArg], q.row), clause)
}

func (q *standardQuery) column() string { return q.call.Args[columnArg].Text(q.row) }

func answering(answer func(*standardQuery) error) function.Kernel {
	return function.PerRow(func(c *function.Call, row int) error {
		if c.NullIfAnyNull(row, 0, 1, clausesArg, modArg, columnArg) {
			return nil
		}
		s, err := newSearch(c, row)
		if err != nil {
			return err
		}
		q := &standardQuery{search: s, row: row, result: &function.Scratch[scratch](c).value}
		q.result.Kind = c.Result.Kind
		q.result.Reset()
		switch err := answer(q); {
		case err != nil && (q.has("ERROR ON ERROR") || !jsonpath.IsDataError(err)):
			return err
		case err != nil:
			c.Out.AppendRow(c.Args[onErrorArg], row)
		case q.result.Len() > 0:
			c.Out.AppendRow(q.result, 0)
		case !q.has("ERROR ON EMPTY"):
			c.Out.AppendRow(c.Args[onEmptyArg], row)
		case q.column() != "":
			return pgerr.New(pgerr.NoSQLJSONItem, `no SQL/JSON item found for specified path of column "%s"`, q.column())
		default:
			return pgerr.New(pgerr.NoSQLJSONItem, "no SQL/JSON item found for specified path")
		}
		return nil
	})
}

func (q *standardQuery) returning() types.Field {
	field := types.Field{Name: q.column(), Type: q.call.Result, Mod: types.NoMod}
	if field.Type.Modifier != nil {
		field.Mod = types.Mod(q.call.Args[modArg].Ints[q.row])
	}
	return field
}

func (q *standardQuery) parse(text []byte) error {
	field := q.returning()
	return field.Type.Codec.Parse(q.call.Env, text, field.Mod, q.result)
}

func (q *standardQuery) errNotSingle(code pgerr.Code, construct, wanted string) *pgerr.Error {
	place := "in " + construct
	if q.column() != "" {
		place = `for column "` + q.column() + `"`
	}
	return pgerr.New(code, "JSON path expression %s must return single %s", place, wanted)
}

func (q *standardQuery) exists() error {
	found, err := q.path.Exists(q.document, q.variables)
	switch {
	case err != nil:
		return err
	case q.call.Result != types.Int4:
		return q.parse(strconv.AppendBool(nil, found))
	case found:
		q.result.AppendInt(1)
	default:
		q.result.AppendInt(0)
	}
	return nil
}

func (q *standardQuery) value() error {
	items, err := q.items()
	switch {
	case err != nil || len(items) == 0:
		return err
	case len(items) > 1:
		return q.errNotSingle(pgerr.MoreThanOneSQLJSONItem, "JSON_VALUE", "scalar item")
	}
	switch item, t := items[0], q.call.Result; {
	case !item.Kind().IsScalar():
		return q.errNotSingle(pgerr.SQLJSONScalarRequired, "JSON_VALUE", "scalar item")
	case item.Kind() == jsondoc.Null:
		q.result.AppendNull()
		return nil
	case t == jsonb || t == types.JSON:
		return q.parse(item.AppendText(nil))
	case item.Kind() == jsondoc.True || item.Kind() == jsondoc.False:
		return q.parse(item.AppendText(nil)[:1]) // as SQL writes a boolean
	default:
		return q.parse(item.AppendPlain(nil))
	}
}

func (q *standardQuery) query() error {
	items, err := q.items()
	if err != nil || len(items) == 0 {
		return err
	}
	item := items[0]
	if q.has("UNCONDITIONAL WRAPPER") || len(items) > 1 && q.has("CONDITIONAL WRAPPER") {
		if item, err = q.wrapped(nil, items); err != nil {
			return err
		}
	} else if len(items) > 1 {
		return q.errNotSingle(pgerr.MoreThanOneSQLJSONItem, "JSON_QUERY", "item when no wrapper is requested").
			WithHint("Use the WITH WRAPPER clause to wrap SQL/JSON items into an array.")
	}
	switch t := q.call.Result; {
	case q.has("OMIT QUOTES"):
		return q.parse(item.AppendPlain(nil))
	case t == jsonb:
		q.result.AppendBytes(item)
		return nil
	case t.Elem != nil:
		return reader[jsondoc.Binary]{t: jsonb}.convertArray(q.call, q.returning(), item, q.result)
	}
	return q.parse(item.AppendText(nil))
}
