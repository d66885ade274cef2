package types

import (
	"fmt"

	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// modBias is added to the modifiers of numeric and the string types, as PostgreSQL adds it.
const modBias = 4

// NumericMod unpacks the modifier of a numeric, which is not NoMod.
func NumericMod(mod Mod) (precision, scale int32) {
	const scaleBits = 11 // signed
	packed := int32(mod - modBias)
	return packed >> 16, packed << (32 - scaleBits) >> (32 - scaleBits)
}

type numericCodec struct{}

func (numericCodec) Parse(_ *Env, text []byte, mod Mod, out *vector.Vector) error {
	value, err := numeric.Parse(text)
	if pgerr.Is(err, pgerr.InvalidTextRepresentation) {
		return errInputSyntax("numeric", text)
	} else if err != nil {
		return err
	}
	return appendFitted(out, value, mod)
}

func (numericCodec) Format(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	return v.Numeric(row).Append(dst)
}

func (numericCodec) Decode(_ *Env, data []byte, mod Mod, out *vector.Vector) error {
	if err := checkBinaryLength(data, numeric.WireLength(data)); err != nil {
		return err
	}
	value, err := numeric.FromWire(data)
	if err != nil {
		return err
	}
	return appendFitted(out, value, mod)
}

func (numericCodec) Encode(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	return v.Numeric(row).AppendWire(dst)
}

func appendFitted(out *vector.Vector, value numeric.Value, mod Mod) error {
	if mod >= modBias {
		precision, scale := NumericMod(mod)
		var fits bool
		if value, fits = value.Fit(precision, scale); !fits {
			return errFieldOverflow(value, precision, scale)
		}
	}
	out.AppendNumeric(value)
	return nil
}

func errFieldOverflow(value numeric.Value, precision, scale int32) error {
	limit := fmt.Sprintf("must round to an absolute value less than 10^%d", precision-scale)
	if value.IsInf() {
		limit = "cannot hold an infinite value"
	} else if precision == scale {
		limit = "must round to an absolute value less than 1"
	}
	return pgerr.New(pgerr.NumericValueOutOfRange, "numeric field overflow").
		WithDetail("A field with precision %d, scale %d %s.", precision, scale, limit)
}

type numericModifier struct{}

func (numericModifier) Pack(args []int32) (Mod, error) {
	if len(args) == 0 || len(args) > 2 {
		return NoMod, pgerr.New(pgerr.InvalidParameterValue, "invalid NUMERIC type modifier")
	}
	precision, scale := args[0], int32(0)
	if len(args) == 2 {
		scale = args[1]
	}
	if precision < 1 || precision > numeric.MaxPrecision {
		return NoMod, pgerr.New(pgerr.InvalidParameterValue,
			"NUMERIC precision %d must be between 1 and %d", precision, numeric.MaxPrecision)
	}
	if scale < -numeric.MaxPrecision || scale > numeric.MaxPrecision {
		return NoMod, pgerr.New(pgerr.InvalidParameterValue,
			"NUMERIC scale %d must be between %d and %d", scale, -numeric.MaxPrecision, numeric.MaxPrecision)
	}
	return Mod(precision<<16|scale&0x7FF) + modBias, nil
}

func (numericModifier) Name(mod Mod) string {
	precision, scale := NumericMod(mod)
	return fmt.Sprintf("numeric(%d,%d)", precision, scale)
}

func (numericModifier) Apply(in *vector.Vector, mod Mod, _ bool, out *vector.Vector) error {
	if precision, scale := NumericMod(mod); RoundNumerics(in, scale, out) && allBelow(out.Ints, precision) {
		return nil
	}
	out.Reset()
	for row := range in.Len() {
		if in.IsNull(row) {
			out.AppendNull()
		} else if err := appendFitted(out, in.Numeric(row), mod); err != nil {
			return err
		}
	}
	return nil
}

// allBelow reports whether no value has more than the given digits.
func allBelow(values []int64, digits int32) bool {
	limit, limited := numeric.Pow10(digits)
	for _, n := range values {
		if limited && (n >= limit || n <= -limit) {
			return false
		}
	}
	return true
}

// RoundNumerics resets out to the rows of in, rounded or padded to a scale, if both vectors can be
// held as scaled integers. Otherwise it reports false, and leaves out in any state.
func RoundNumerics(in *vector.Vector, scale int32, out *vector.Vector) bool {
	factor, ok := numeric.Pow10(max(scale-in.Scale, in.Scale-scale))
	if !ok || in.Scale == vector.MixedScale || scale < 0 {
		return false
	}
	out.Resize(in.Len())
	out.SetNulls(in.Nulls)
	out.Scale = scale
	results := out.Ints[:len(in.Ints)]
	if scale >= in.Scale {
		limit := (1<<63 - 1) / factor
		for i, n := range in.Ints {
			results[i] = n * factor
			ok = ok && -limit <= n && n <= limit
		}
		return ok
	}
	for i, n := range in.Ints {
		sign := n >> 63
		magnitude := (uint64((n^sign)-sign) + uint64(factor/2)) / uint64(factor)
		results[i] = (int64(magnitude) ^ sign) - sign
	}
	return true
}

// AlignNumerics returns a and b as scaled integers of one scale, if they can be held so.
// One of them may then be scratch.
func AlignNumerics(a, b, scratch *vector.Vector) (alignedA, alignedB *vector.Vector, ok bool) {
	scratch.Kind = vector.Numeric
	switch {
	case a.Scale < b.Scale:
		return scratch, b, RoundNumerics(a, b.Scale, scratch)
	case a.Scale > b.Scale:
		return a, scratch, RoundNumerics(b, a.Scale, scratch)
	default:
		return a, b, a.Scale != vector.MixedScale
	}
}
