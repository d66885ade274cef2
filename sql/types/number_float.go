package types

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

type floatCodec struct {
	name string
	bits int
}

func (c floatCodec) Parse(_ *Env, text []byte, _ Mod, out *vector.Vector) error {
	f, err := strconv.ParseFloat(viewString(text), c.bits)
	if err != nil || f == 0 && len(text) > 3 || bytes.IndexByte(text, '_') >= 0 {
		if f, err = c.parseAnyForm(text); err != nil {
			return err
		}
	}
	out.AppendFloat(f)
	return nil
}

// parseAnyForm covers the places where Go's syntax and range checks are not C's.
func (c floatCodec) parseAnyForm(text []byte) (float64, error) {
	number := strings.ToLower(viewString(trimBlanks(text)))
	if number == "-nan" || number == "+nan" {
		return math.NaN(), nil
	}
	mantissa, _, _ := strings.Cut(number, "e")
	if strings.Contains(number, "x") {
		var hasExponent bool
		if mantissa, _, hasExponent = strings.Cut(number, "p"); !hasExponent {
			number += "p0"
		}
	}
	f, err := strconv.ParseFloat(number, c.bits)
	if errors.Is(err, strconv.ErrSyntax) || strings.Contains(number, "_") {
		return 0, errInputSyntax(c.name, text)
	}
	if err != nil || f == 0 && strings.ContainsAny(mantissa, "123456789abcdef") {
		return 0, pgerr.New(pgerr.NumericValueOutOfRange, `"%s" is out of range for type %s`, string(trimBlanks(text)), c.name)
	}
	return f, nil
}

func (c floatCodec) Format(env *Env, dst []byte, v *vector.Vector, row int) []byte {
	f := v.Floats[row]
	reliableDigits, smallest, exactIntegers := 15, 1e-4, 53
	if c.bits == 32 {
		reliableDigits, smallest, exactIntegers = 6, float64(float32(1e-4)), 24
	}
	switch magnitude := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case env.ExtraFloatDigits <= 0:
		return strconv.AppendFloat(dst, f, 'g', max(reliableDigits+env.ExtraFloatDigits, 1), 64)
	case f == 0 || smallest <= magnitude && magnitude < math.Pow10(reliableDigits):
		return strconv.AppendFloat(dst, f, 'f', -1, c.bits)
	}
	// Go may print a decimal that lies halfway to the next float, counting on the reader to round
	// to even. PostgreSQL takes more digits.
	text := strconv.AppendFloat(dst, f, 'e', -1, c.bits)
	for decimals := 1; isHalfway(text[len(dst):], exactIntegers) || !c.readsBack(text[len(dst):], f); decimals++ {
		text = strconv.AppendFloat(dst, f, 'e', decimals, c.bits)
	}
	return text
}

func (c floatCodec) readsBack(text []byte, f float64) bool {
	read, err := strconv.ParseFloat(viewString(text), c.bits)
	return err == nil && read == f
}

// isHalfway reports whether a number in exponent form is an integer that needs one more bit
// than a float has.
func isHalfway(text []byte, mantissaBits int) bool {
	mantissa, power, _ := bytes.Cut(text, []byte("e"))
	exponent, _ := strconv.Atoi(viewString(power))
	var odd uint64
	for _, c := range mantissa {
		if c-'0' <= 9 {
			odd = odd*10 + uint64(c-'0')
			exponent--
		}
	}
	odd >>= bits.TrailingZeros64(odd)
	for exponent++; exponent > 0 && bits.Len64(odd) <= mantissaBits; exponent-- {
		odd *= 5
	}
	return exponent == 0 && bits.Len64(odd) == mantissaBits+1
}

func (c floatCodec) Decode(_ *Env, data []byte, _ Mod, out *vector.Vector) error {
	if err := checkBinaryLength(data, c.bits/8); err != nil {
		return err
	}
	if c.bits == 32 {
		out.AppendFloat(float64(math.Float32frombits(binary.BigEndian.Uint32(data))))
	} else {
		out.AppendFloat(math.Float64frombits(binary.BigEndian.Uint64(data)))
	}
	return nil
}

func (c floatCodec) Encode(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	f := v.Floats[row]
	if math.IsNaN(f) {
		f = math.Float64frombits(0x7FF8 << 48) // C's NaN; Go's has a payload.
	}
	if c.bits == 32 {
		return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(f)))
	}
	return binary.BigEndian.AppendUint64(dst, math.Float64bits(f))
}
