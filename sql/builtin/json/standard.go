package json

import (
	"slices"
	"strings"

	"github.com/orieldb/oriel/sql/datetime"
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
	// emptyItemArg and errorItemArg may be left out. One that is not NULL is an item of JSON that
	// takes the place of the result in that case, and is converted as one that the path has found.
	emptyItemArg
	errorItemArg
)

func registerStandardQueries(r *function.Registry) {
	add := func(name string, list []*types.Type, result *types.Type, kernel function.Kernel) *function.Function {
		f := r.Scalar(name, list, result, kernel)
		f.Volatility = function.Stable
		f.CalledOnNull, f.Private = true, true
		return f
	}
	list := args(jsonb, types.JSONPath, jsonb, text, types.AnyElement, types.AnyElement, types.Int4, text)
	for name, answer := range map[string]func(*standardQuery) error{
		"exists": (*standardQuery).exists, "value": (*standardQuery).value, "query": (*standardQuery).query,
	} {
		add("sql_json_"+name, list, types.AnyElement, answering(answer))
		add("sql_json_"+name, slices.Concat(list, args(jsonb, jsonb)), types.AnyElement, answering(answer))
	}
	add("jsonpath_variables", nil, jsonb, function.Appending(variables))
	add("jsonpath_variables", args(types.Any), jsonb, function.Appending(variables)).Variadic = true
}

// variables makes the object for PASSING of names and values in turn. It is jsonb, but for its
// dates and times, which only a path can read.
func variables(c *function.Call, row int, dst []byte) ([]byte, error) {
	s := scratchFor(c)
	s.builder.Reset(dst)
	s.builder.Begin(jsondoc.Object)
	for i := 0; i+1 < len(c.Args); i += 2 {
		s.builder.Key(function.Operand{Type: c.ArgTypes[i], Vector: c.Args[i], Row: row}.AppendText(c.Env, nil))
		value := function.Operand{Type: plain(c.ArgTypes[i+1]), Vector: c.Args[i+1], Row: row}
		if value.Type.Category == types.CategoryDateTime && !value.IsNull() {
			s.builder.Value(moment(&s.writer, value).Item())
		} else if err := s.writer.build(&s.builder, value); err != nil {
			return nil, err
		}
	}
	s.builder.End()
	return s.builder.Finish()
}

func moment(w *writer, value function.Operand) jsonpath.Moment {
	chars, _ := w.scalar(value)
	m := jsonpath.Moment{
		Type: value.Type.SQLName, JSON: string(chars), SQL: string(value.AppendText(w.env, nil)),
		Order: value.Vector.Ints[value.Row], Scale: types.TimestampTZ.Name,
	}
	// An infinity, or a time that has no instant, keeps its sign.
	switch zone := w.env.Time.TimeZone(); value.Type {
	case types.Date:
		if instant, err := zone.Midnight(m.Order); err == nil {
			m.Order = instant
		}
	case types.Timestamp:
		if instant, err := zone.Instant(datetime.Split(m.Order)); err == nil && datetime.IsFinite(m.Order) {
			m.Order = instant
		}
	case types.Time, types.TimeTZ:
		m.Scale = value.Type.Name
	}
	return m
}

// standardQuery is one row of a call.
type standardQuery struct {
	search
	row int
	// isTest is set for JSON_EXISTS, whose truth values can be integers.
	isTest bool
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
			return q.fallBack(onErrorArg, errorItemArg, "ON ERROR")
		case q.result.Len() > 0:
			c.Out.AppendRow(q.result, 0)
		case !q.has("ERROR ON EMPTY"):
			return q.fallBack(onEmptyArg, emptyItemArg, "ON EMPTY")
		case q.column() != "":
			return pgerr.New(pgerr.NoSQLJSONItem, `no SQL/JSON item found for specified path of column "%s"`, q.column())
		default:
			return pgerr.New(pgerr.NoSQLJSONItem, "no SQL/JSON item found for specified path")
		}
		return nil
	})
}

// fallBack adds the result for an event.
func (q *standardQuery) fallBack(valueArg, itemArg int, event string) error {
	c := q.call
	if itemArg >= len(c.Args) || c.Args[itemArg].IsNull(q.row) {
		c.Out.AppendRow(c.Args[valueArg], q.row)
		return nil
	}
	item := jsondoc.Binary(c.Args[itemArg].Bytes(q.row))
	q.result.Reset()
	if err := q.convert(item); err != nil {
		behavior := map[jsondoc.Kind]string{
			jsondoc.True: "TRUE", jsondoc.False: "FALSE", jsondoc.Array: "EMPTY ARRAY", jsondoc.Object: "EMPTY OBJECT",
		}[item.Kind()]
		if q.has("DEFAULT " + event) {
			behavior = "DEFAULT"
		}
		return pgerr.New(pgerr.DatatypeMismatch, "could not coerce %s expression (%s) to the RETURNING type", event,
			behavior).
			WithDetail("%s", err.Error())
	}
	c.Out.AppendRow(q.result, 0)
	return nil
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
	q.isTest = true
	found, err := q.path.Exists(q.document, q.variables)
	switch {
	case err != nil:
		return err
	case found:
		return q.convert(jsondoc.Binary{byte(jsondoc.True)})
	}
	return q.convert(jsondoc.Binary{byte(jsondoc.False)})
}

func (q *standardQuery) value() error {
	items, err := q.itemsWithMoments()
	switch {
	case err != nil || len(items) == 0:
		return err
	case len(items) > 1:
		return q.errNotSingle(pgerr.MoreThanOneSQLJSONItem, "JSON_VALUE", "scalar item")
	}
	switch item, t := items[0], q.call.Result; {
	case item.Kind() == jsondoc.Moment && t != jsonb && t != types.JSON:
		return q.parse([]byte(jsonpath.MomentOf(item).SQL))
	case item.Kind() == jsondoc.Moment:
		return q.parse(jsonpath.AsJSON(item).AppendText(nil))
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
	return q.convert(item)
}

// convert makes the result of an item.
func (q *standardQuery) convert(item jsondoc.Binary) error {
	switch t, isTrue := q.call.Result, item.Kind() == jsondoc.True; {
	case q.isTest && t == types.Int4 && isTrue:
		return q.parse([]byte("1"))
	case q.isTest && t == types.Int4:
		return q.parse([]byte("0"))
	case q.has("OMIT QUOTES"):
		return q.parse(item.AppendPlain(nil))
	case t == jsonb:
		q.result.AppendBytes(item)
		return nil
	case t.IsRow():
		return reader[jsondoc.Binary]{t: jsonb}.convert(q.call, q.returning(), item, q.result)
	case t.Elem != nil:
		return reader[jsondoc.Binary]{t: jsonb}.convertArray(q.call, q.returning(), item, q.result)
	}
	return q.parse(item.AppendText(nil))
}
