package format

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// spelled is a number that has been rounded for a template.
type spelled struct {
	negative bool
	// text has the digits and the point, or else a word such as NaN.
	text []byte
	// decimals is the number of digits that were asked for after the point.
	decimals int
}

func signed(text []byte, decimals int) spelled {
	digits, negative := bytes.CutPrefix(text, []byte("-"))
	return spelled{negative, digits, decimals}
}

func exactAt(v *vector.Vector, row int) numeric.Value {
	if v.Kind == vector.Int {
		return numeric.FromInt(v.Ints[row])
	}
	return v.Numeric(row)
}

func powerOfTen(exponent int) numeric.Value {
	if exponent < 0 {
		return numeric.FromScaled(1, int32(-exponent))
	}
	return numeric.FromBig(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil), 0)
}

// spell multiplies a value as V says, and rounds it. The text is valid until the next call.
func (t *numberTemplate) spell(v *vector.Vector, row int, typ *types.Type) (spelled, error) {
	if v.Kind == vector.Float {
		return t.spellFloat(v.Floats[row], typ == types.Float4), nil
	}
	value := exactAt(v, row)
	if t.shift > 0 {
		value = numeric.Mul(value, powerOfTen(t.shift))
		n, fits := value.Int64()
		if typ != types.Numeric && (!fits || typ == types.Int4 && n != int64(int32(n))) {
			return spelled{}, pgerr.New(pgerr.NumericValueOutOfRange, "%s out of range", typ)
		}
	}
	t.digits = value.Rescale(int32(t.decimals)).Append(t.digits[:0])
	return signed(t.digits, t.decimals), nil
}

// spellFloat gives no more decimals than the type can vouch for.
func (t *numberTemplate) spellFloat(value float64, single bool) spelled {
	reliable, factor := 15, math.Pow10(t.shift)
	if single {
		reliable, value = 6, float64(float32(value)*float32(factor))
	} else {
		value *= factor
	}
	t.digits = appendFixed(t.digits[:0], math.Abs(value), 0)
	decimals := min(t.decimals, max(reliable-len(t.digits), 0))
	t.digits = appendFixed(t.digits[:0], value, decimals)
	return signed(t.digits, decimals)
}

func appendFixed(dst []byte, value float64, decimals int) []byte {
	switch {
	case math.IsInf(value, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(value, -1):
		return append(dst, "-Infinity"...)
	}
	return strconv.AppendFloat(dst, value, 'f', decimals, 64)
}

// romanWidth is the length of the longest numeral, MMMDCCCLXXXVIII.
const romanWidth = 15

func spellRoman(v *vector.Vector, row int) string {
	var value float64
	if v.Kind == vector.Float {
		value = math.RoundToEven(v.Floats[row])
	} else {
		value = exactAt(v, row).Rescale(0).Float64()
	}
	if value >= 1 && value <= 3999 {
		return roman(int64(value))
	}
	return strings.Repeat("#", romanWidth)
}

// spellScientific returns nothing for a value that is not finite.
func spellScientific(v *vector.Vector, row int, typ *types.Type, decimals int) string {
	if v.Kind == vector.Float {
		if f := v.Floats[row]; !math.IsNaN(f) && !math.IsInf(f, 0) {
			return strconv.FormatFloat(f, 'e', decimals, 64)
		}
		return ""
	}
	value, exponent := exactAt(v, row), 0
	switch {
	case typ == types.Int4: // It rounds as a float does, to even.
		return strconv.FormatFloat(value.Float64(), 'e', decimals, 64)
	case !value.IsFinite():
		return ""
	case !value.IsZero():
		exponent = len(new(big.Int).Abs(value.Coefficient()).String()) - 1 - int(value.Scale())
	}
	significand, _ := numeric.DivTo(value, powerOfTen(exponent), int32(decimals)) // The divisor is not zero.
	return fmt.Sprintf("%se%+03d", significand, exponent)
}

// appendHashes appends what stands for a number that does not fit.
func appendHashes(dst []byte, whole, decimals int) []byte {
	return appendRepeated(append(appendRepeated(dst, '#', whole), '.'), '#', decimals)
}
