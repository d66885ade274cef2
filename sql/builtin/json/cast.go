package json

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func registerCasts(r *function.Registry) {
	r.AddCast(&function.Cast{From: types.JSON, To: jsonb, Context: function.Assignment, Kernel: function.Appending(toJSON)})
	r.AddCast(&function.Cast{From: jsonb, To: types.JSON, Context: function.Assignment, Kernel: function.Appending(toJSON)})
	for _, t := range args(types.Bool, types.Numeric, types.Int2, types.Int4, types.Int8, types.Float4, types.Float8) {
		kernel := unwrapScalars
		if t != types.Bool && t != types.Numeric {
			kernel = throughNumeric(r.Cast(types.Numeric, t).Kernel)
		}
		r.AddCast(&function.Cast{From: jsonb, To: t, Context: function.Explicit, Kernel: kernel})
	}
}

// unwrapScalars fills c.Out with booleans or numerics, whichever it is a vector of.
var unwrapScalars = function.PerRow(func(c *function.Call, row int) error {
	value := jsondoc.Binary(c.Args[0].Bytes(row))
	switch kind := value.Kind(); {
	case kind == jsondoc.Null:
		c.Out.AppendNull()
	case kind == jsondoc.Number && c.Out.Kind == vector.Numeric:
		c.Out.AppendNumeric(value.Number())
	case kind == jsondoc.Number:
		return errInvalid("cannot cast jsonb numeric to type %s", c.Result)
	case (kind == jsondoc.True || kind == jsondoc.False) && c.Out.Kind == vector.Bool:
		c.Out.AppendBool(kind == jsondoc.True)
	default:
		return errInvalid("cannot cast jsonb %s to type %s", kind, c.Result)
	}
	return nil
})

func throughNumeric(fromNumeric function.Kernel) function.Kernel {
	return func(c *function.Call) error {
		numbers := &function.Scratch[scratch](c).value
		numbers.Kind = vector.Numeric
		numbers.Reset()
		step := *c
		step.Out, step.Scratch = numbers, nil
		if err := unwrapScalars(&step); err != nil {
			return err
		}
		step.ArgTypes, step.Args, step.Nulls, step.Out = args(types.Numeric), []*vector.Vector{numbers}, numbers.Nulls, c.Out
		return fromNumeric(&step)
	}
}
