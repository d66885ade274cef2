package builtin

import (
	_ "embed" // for the names behind operators
	"math"
	"strings"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// This file has the functions that PostgreSQL builds its operators and aggregates from, and users theirs.

//go:embed operators.txt
var operatorNames string

// registerOperatorNames comes after all operators.
func registerOperatorNames(r *function.Registry) {
	for _, line := range strings.Split(strings.TrimSpace(operatorNames), "\n")[1:] {
		words := strings.Fields(line)
		var args []*types.Type
		for _, name := range words[2:] {
			args = append(args, types.ByName(name))
		}
		operator := r.Exact(words[1], args...)
		if operator != nil && r.Exact(words[0], args...) == nil {
			named := *operator
			named.Name, named.StandsFor = words[0], operator.Name
			r.Add(&named)
		}
	}
}

func registerSupport(r *function.Registry) {
	for _, name := range strings.Fields("int2 int4 int8 float4 float8 oid numeric_ text_ date_ time_ timestamp_ timestamptz_ interval_") {
		t := types.ByName(strings.TrimSuffix(name, "_"))
		r.Scalar(name+"larger", function.Args(t, t), t, extreme(1)).StandsFor = "greatest"
		r.Scalar(name+"smaller", function.Args(t, t), t, extreme(-1)).StandsFor = "least"
	}
	for _, name := range strings.Fields("bool int2 int4 int8 float4 float8 text numeric_ date_ timestamp_ timestamptz_ uuid_") {
		t := types.ByName(strings.TrimSuffix(name, "_"))
		r.Scalar(name+"send", function.Args(t), types.Bytea, send)
	}
	for name, step := range map[string]int64{"int8inc": 1, "int8dec": -1} {
		add := function.Lift(func(c *function.Call, row int) (int64, error) { return addInt8(c.Args[0].Ints[row], step) })
		r.Scalar(name, function.Args(types.Int8), types.Int8, add)
		r.Scalar(name+"_any", function.Args(types.Int8, types.Any), types.Int8, add)
	}
	r.Scalar("int2_sum", function.Args(types.Int8, types.Int2), types.Int8, sumIntegers).CalledOnNull = true
	r.Scalar("int4_sum", function.Args(types.Int8, types.Int4), types.Int8, sumIntegers).CalledOnNull = true
	both := function.Args(types.Bool, types.Bool)
	r.Scalar("booland_statefunc", both, types.Bool, function.Lift2(func(a, b bool) (bool, error) { return a && b, nil }))
	r.Scalar("boolor_statefunc", both, types.Bool, function.Lift2(func(a, b bool) (bool, error) { return a || b, nil }))
	registerMoments(r)
}

// extreme returns the first argument if it lies further than the second in the direction of sign.
func extreme(sign int) function.Kernel {
	return function.PerRow(func(c *function.Call, row int) error {
		chosen := c.Args[1]
		if vector.Compare(c.Args[0], row, c.Args[1], row)*sign > 0 {
			chosen = c.Args[0]
		}
		c.Out.AppendRow(chosen, row)
		return nil
	})
}

var send = function.PerRow(func(c *function.Call, row int) error {
	c.Out.AppendBytes(c.ArgTypes[0].Codec.Encode(c.Env, nil, c.Args[0], row))
	return nil
})

func addInt8(a, b int64) (int64, error) {
	if sum := a + b; sum > a == (b > 0) {
		return sum, nil
	}
	return 0, pgerr.New(pgerr.NumericValueOutOfRange, "bigint out of range")
}

var sumIntegers = function.PerRow(func(c *function.Call, row int) error {
	switch sum, value := c.Args[0], c.Args[1]; {
	case sum.IsNull(row):
		c.Out.AppendRow(value, row)
	case value.IsNull(row):
		c.Out.AppendRow(sum, row)
	default:
		total, err := addInt8(sum.Ints[row], value.Ints[row])
		c.Out.AppendInt(total)
		return err
	}
	return nil
})

// moments is the state of float8_accum: a count, a sum, and the sum of squared distances from the mean.
type moments struct{ n, sum, squares float64 }

func momentsIn(v *vector.Vector, row int) (moments, error) {
	var array types.Array
	array.Unpack(types.Float8, v.Bytes(row))
	e := &array.Elems
	if len(array.Dims) != 1 || e.Len() != 3 || e.IsNull(0) || e.IsNull(1) || e.IsNull(2) {
		return moments{}, pgerr.New(pgerr.InvalidParameterValue, "expected 3-element float8 array")
	}
	return moments{e.Floats[0], e.Floats[1], e.Floats[2]}, nil
}

func (m moments) add(x float64) moments {
	next := moments{m.n + 1, m.sum + x, m.squares}
	switch distance := float64(x*next.n) - next.sum; {
	case math.IsNaN(x) || math.IsInf(x, 0):
		next.squares = math.NaN()
	case m.n > 0:
		next.squares += distance * distance / (next.n * m.n)
	}
	return next
}

func (m moments) combine(other moments) moments {
	switch {
	case m.n == 0:
		return other
	case other.n == 0:
		return m
	}
	n, distance := m.n+other.n, m.sum/m.n-other.sum/other.n
	return moments{n, m.sum + other.sum, m.squares + other.squares + m.n*other.n*distance*distance/n}
}

func registerMoments(r *function.Registry) {
	state := types.Float8.Array
	step := func(name string, with *types.Type, next func(m moments, v *vector.Vector, row int) (moments, error)) {
		r.Scalar(name, function.Args(state, with), state, function.PerRow(func(c *function.Call, row int) error {
			m, err := momentsIn(c.Args[0], row)
			if err == nil {
				m, err = next(m, c.Args[1], row)
			}
			elems := vector.New(vector.Float)
			for _, value := range []float64{m.n, m.sum, m.squares} {
				elems.AppendFloat(value)
			}
			c.Out.AppendBytes(types.PackArray(nil, elems))
			return err
		}))
	}
	accumulate := func(m moments, v *vector.Vector, row int) (moments, error) { return m.add(v.Floats[row]), nil }
	step("float4_accum", types.Float4, accumulate)
	step("float8_accum", types.Float8, accumulate)
	step("float8_combine", state, func(m moments, v *vector.Vector, row int) (moments, error) {
		other, err := momentsIn(v, row)
		return m.combine(other), err
	})
	final := func(name string, least float64, value func(moments) float64) {
		r.Scalar(name, function.Args(state), types.Float8, function.PerRow(func(c *function.Call, row int) error {
			m, err := momentsIn(c.Args[0], row)
			if m.n < least {
				c.Out.AppendNull()
			} else {
				c.Out.AppendFloat(value(m))
			}
			return err
		}))
	}
	final("float8_avg", 1, func(m moments) float64 { return m.sum / m.n })
	final("float8_var_pop", 1, func(m moments) float64 { return m.squares / m.n })
	final("float8_var_samp", 2, func(m moments) float64 { return m.squares / (m.n - 1) })
	final("float8_stddev_pop", 1, func(m moments) float64 { return math.Sqrt(m.squares / m.n) })
	final("float8_stddev_samp", 2, func(m moments) float64 { return math.Sqrt(m.squares / (m.n - 1)) })
}
