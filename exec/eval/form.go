package eval

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func (c *compiler) form(e *plan.Form) node {
	switch e.Kind {
	case plan.And, plan.Or:
		return c.connective(e, e.Kind == plan.Or)
	case plan.Coalesce:
		return c.coalesce(e)
	case plan.Not:
		return c.eager(e, not())
	case plan.IsNull, plan.IsNotNull, plan.IsUnknown, plan.IsNotUnknown:
		wantNull := e.Kind == plan.IsNull || e.Kind == plan.IsUnknown
		if t := e.Args[0].Type().Underlying(); t.IsRow() {
			return c.eager(e, c.fieldsAreNull(t, wantNull))
		}
		return c.eager(e, isNull(wantNull))
	case plan.IsTrue, plan.IsNotTrue:
		return c.eager(e, truthTest(true, e.Kind == plan.IsTrue))
	case plan.IsFalse, plan.IsNotFalse:
		return c.eager(e, truthTest(false, e.Kind == plan.IsFalse))
	case plan.Greatest:
		return c.eager(e, extreme(e.Result, 1))
	case plan.Least:
		return c.eager(e, extreme(e.Result, -1))
	case plan.MakeArray:
		return c.eager(e, onceIfConstant(c.makeArray(e)))
	case plan.Subscript:
		return c.eager(e, c.subscript(e.Result))
	case plan.AssignSlice:
		return c.eager(e, c.assignSlice(e.Result.Elem))
	case plan.Slice:
		return c.eager(e, c.slice(e.Result.Elem))
	default:
		return c.eager(e, c.assignElement(e.Result.Elem))
	}
}

func not() operation {
	out := vector.New(vector.Bool)
	return func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		out.Resize(rows)
		for i, value := range args[0].Bools {
			out.Bools[i] = !value
		}
		out.SetNulls(args[0].Nulls)
		return out, nil
	}
}

func isNull(want bool) operation {
	out := vector.New(vector.Bool)
	return func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		out.Resize(rows)
		for row := range out.Bools {
			out.Bools[row] = args[0].IsNull(row) == want
		}
		return out, nil
	}
}

// fieldsAreNull is IS [NOT] NULL for records, which must hold for every field.
func (c *compiler) fieldsAreNull(t *types.Type, want bool) operation {
	var record types.Row
	return c.perRow(vector.Bool, func(args []*vector.Vector, row int, out *vector.Vector) error {
		if args[0].IsNull(row) {
			out.AppendBool(want)
			return nil
		}
		record.Unpack(t, args[0].Bytes(row))
		out.AppendBool(!slices.ContainsFunc(record.Values, func(v vector.Vector) bool { return v.IsNull(0) != want }))
		return nil
	})
}

func truthTest(value, want bool) operation {
	out := vector.New(vector.Bool)
	return func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		out.Resize(rows)
		for row, actual := range args[0].Bools {
			out.Bools[row] = (actual == value && !args[0].IsNull(row)) == want
		}
		return out, nil
	}
}

// extreme is GREATEST (sign 1) or LEAST (sign -1), which skip NULLs and keep the first of a tie.
func extreme(t *types.Type, sign int) operation {
	out := vector.New(t.Kind)
	var keys []*vector.Vector
	return func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		keys = keys[:0]
		for _, arg := range args {
			keys = append(keys, t.Comparable(arg, new(vector.Vector)))
		}
		out.Reset()
		for row := range rows {
			best := 0
			for i := 1; i < len(keys); i++ {
				if keys[i].IsNull(row) {
					continue
				}
				if keys[best].IsNull(row) || sign*vector.Compare(keys[i], row, keys[best], row) > 0 {
					best = i
				}
			}
			out.AppendRow(args[best], row)
		}
		return out, nil
	}
}

func (c *compiler) makeRow(e *plan.Row) operation {
	return c.perRow(vector.Bytes, func(args []*vector.Vector, row int, out *vector.Vector) error {
		AppendRow(out, e.Result, e.Fields, args, row)
		return nil
	})
}

// AppendRow appends to out one row of values as a value of t, which is record or a composite type.
func AppendRow(out *vector.Vector, t *types.Type, fields []types.Field, values []*vector.Vector, row int) {
	data := out.BeginBytes()
	for i, field := range fields {
		data = t.PackField(data, field, values[i], row)
	}
	out.EndBytes(data)
}

func (c *compiler) readField(e *plan.Field) operation {
	var record types.Row
	return c.perRow(e.Result.Kind, func(args []*vector.Vector, row int, out *vector.Vector) error {
		if args[0].IsNull(row) {
			out.AppendNull()
			return nil
		}
		record.Unpack(e.Args[0].Type(), args[0].Bytes(row))
		if e.Index >= len(record.Fields) || record.Fields[e.Index].Type.OID != e.Result.OID {
			return pgerr.New(pgerr.DatatypeMismatch, "attribute %d of type record has wrong type", e.Index+1)
		}
		out.AppendRow(&record.Values[e.Index], 0)
		return nil
	})
}
