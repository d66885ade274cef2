package text

import (
	"github.com/orieldb/oriel/sql/builtin/network"
	"math"
	"strconv"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func (f family) registerCasts() {
	cast := func(from, to *types.Type, context function.CastContext, kernel function.Kernel) {
		f.AddCast(&function.Cast{From: from, To: to, Context: context, Kernel: kernel, Total: context != function.Explicit})
	}
	unpad := function.PerEntry(rewriting(func(dst, s []byte) []byte { return append(dst, types.Unpadded(s)...) }))
	for _, t := range args(text, types.Varchar, types.Bpchar) {
		for _, other := range args(text, types.Varchar, types.Bpchar) {
			if t == types.Bpchar && other != t {
				cast(t, other, function.Implicit, unpad)
			} else if other != t {
				cast(t, other, function.Implicit, nil)
			}
		}
		context := function.Assignment
		if t == text {
			context = function.Implicit
		}
		cast(types.XML, t, function.Assignment, nil)
		cast(types.Name, t, context, nil)
		cast(types.Char, t, context, asText)
		cast(types.Bool, t, function.Assignment, asText)
		cast(t, types.Name, function.Implicit, function.Appending(toName))
		cast(t, types.Char, function.Assignment, function.PerRow(toChar))
	}
	cast(types.Char, integer, function.Explicit, measuring(charToInteger))
	cast(integer, types.Char, function.Explicit, function.PerRow(integerToChar))
	for _, t := range args(types.Int2, types.Int4, types.Int8) {
		cast(t, bytea, function.Explicit, function.Appending(sendBinary))
		cast(bytea, t, function.Explicit, function.Lift(byteaToInteger))
	}
}

// appendAsText appends what a cast to text gives, which is not always the type's text form.
func appendAsText(env *types.Env, dst []byte, t *types.Type, v *vector.Vector, row int) []byte {
	switch t.Underlying() {
	case types.Inet:
		return network.AppendWithMask(dst, types.UnpackNetwork(v.Bytes(row)))
	case types.Bool:
		return strconv.AppendBool(dst, v.Bools[row])
	case types.Bpchar:
		return append(dst, types.Unpadded(v.Bytes(row))...)
	default:
		return t.Codec.Format(env, dst, v, row)
	}
}

var asText = function.Appending(func(c *function.Call, row int, dst []byte) ([]byte, error) {
	return appendAsText(c.Env, dst, c.ArgTypes[0], c.Args[0], row), nil
})

func toName(c *function.Call, row int, dst []byte) ([]byte, error) {
	name := types.ClipName(c.Args[0].Bytes(row))
	if c.ArgTypes[0] == types.Bpchar {
		name = types.Unpadded(name)
	}
	return append(dst, name...), nil
}

func toChar(c *function.Call, row int) error {
	return types.Char.Codec.Parse(c.Env, c.Args[0].Bytes(row), types.NoMod, c.Out)
}

func charToInteger(s []byte) int {
	if len(s) == 0 {
		return 0
	}
	return int(int8(s[0]))
}

func integerToChar(c *function.Call, row int) error {
	n := c.Args[0].Ints[row]
	if n < math.MinInt8 || n > math.MaxInt8 {
		return pgerr.New(pgerr.NumericValueOutOfRange, `"char" out of range`)
	}
	return types.Char.Codec.Decode(c.Env, []byte{byte(n)}, types.NoMod, c.Out)
}

func sendBinary(c *function.Call, row int, dst []byte) ([]byte, error) {
	return c.ArgTypes[0].Codec.Encode(c.Env, dst, c.Args[0], row), nil
}

func byteaToInteger(c *function.Call, row int) (int64, error) {
	data, spare := c.Args[0].Bytes(row), 64-8*c.Result.Size
	if len(data) > int(c.Result.Size) {
		return 0, pgerr.New(pgerr.NumericValueOutOfRange, "%s out of range", c.Result)
	}
	n := int64(0)
	for _, b := range data {
		n = n<<8 | int64(b)
	}
	return n << spare >> spare, nil
}
