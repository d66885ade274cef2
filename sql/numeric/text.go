package numeric

import (
	"bytes"
	"math"
	"math/big"
	"strconv"

	"github.com/orieldb/oriel/sql/pgerr"
)

// appendDigits appends the magnitude of the coefficient.
func (v Value) appendDigits(dst []byte) []byte {
	if v.large != nil {
		return new(big.Int).Abs(v.large).Append(dst, 10)
	}
	magnitude := v.small.abs()
	if magnitude.hi == 0 {
		return strconv.AppendUint(dst, magnitude.lo, 10)
	}
	const lowDigits = 19
	high, low := magnitude.divMod(powers[lowDigits])
	dst = strconv.AppendUint(dst, high.lo, 10)
	dst = append(dst, "0000000000000000000"[max(low.digits(), 1):]...)
	return strconv.AppendUint(dst, low.lo, 10)
}

// Append appends the text form of v.
func (v Value) Append(dst []byte) []byte {
	if v.Sign() < 0 {
		dst = append(dst, '-')
	}
	switch {
	case v.IsNaN():
		return append(dst, "NaN"...)
	case v.IsInf():
		return append(dst, "Infinity"...)
	case v.scale == 0:
		return v.appendDigits(dst)
	}
	for zeros := int(v.scale) + 1 - max(v.digits(), 1); zeros > 0; zeros-- {
		dst = append(dst, '0')
	}
	dst = append(v.appendDigits(dst), 0)
	point := len(dst) - 1 - int(v.scale)
	copy(dst[point+1:], dst[point:])
	dst[point] = '.'
	return dst
}

func (v Value) String() string { return string(v.Append(nil)) }

// Parse reads the text form: a decimal with an optional exponent, an integer after 0x, 0o or 0b,
// NaN or an infinity. Single underscores may separate digits.
func Parse(text []byte) (Value, error) {
	if v, ok := parsePlain(text); ok {
		return v, nil
	}
	body := bytes.Trim(text, " \t\n\r\v\f")
	if bytes.EqualFold(body, []byte("nan")) {
		return NaN(), nil
	}
	body, negative := cutSign(body)
	v, ok, err := parseMagnitude(body)
	if !ok {
		return Value{}, pgerr.New(pgerr.InvalidTextRepresentation, `invalid input syntax for type numeric: "%s"`, string(text))
	}
	if negative {
		v = v.Neg()
	}
	return v, err
}

func cutSign(text []byte) (rest []byte, negative bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

// parsePlain reads a short number that has only a sign, digits and a point.
func parsePlain(text []byte) (Value, bool) {
	text, negative := cutSign(text)
	if len(text) == 0 || len(text) > 18 {
		return Value{}, false
	}
	coefficient, scale, pointed := int64(0), 0, false
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			coefficient = coefficient*10 + int64(c-'0')
		case c == '.' && !pointed && len(text) > 1:
			scale, pointed = len(text)-1-i, true
		default:
			return Value{}, false
		}
	}
	if negative {
		coefficient = -coefficient
	}
	return FromScaled(coefficient, int32(scale)), true
}

func parseMagnitude(text []byte) (v Value, wellFormed bool, err error) {
	if bytes.EqualFold(text, []byte("infinity")) || bytes.EqualFold(text, []byte("inf")) {
		return Inf(1), true, nil
	}
	if len(text) > 2 && text[0] == '0' && bytes.IndexByte([]byte("xob"), text[1]|0x20) >= 0 {
		n, ok := new(big.Int).SetString(string(text), 0) // Go's prefixes and underscores are SQL's.
		if !ok {
			return Value{}, false, nil
		}
		v, err = FromBig(n, 0).Checked()
		return v, true, err
	}
	var buffer [48]byte
	digits, text := cutDigits(buffer[:0], text)
	integerDigits := len(digits)
	if len(text) > 0 && text[0] == '.' {
		digits, text = cutDigits(digits, text[1:])
	}
	exponent, ok := parseExponent(text)
	if !ok || len(digits) == 0 {
		return Value{}, false, nil
	}
	v, err = fromDigits(digits, len(digits)-integerDigits-exponent)
	return v, true, err
}

// cutDigits moves the digits at the start of text to dst, without the underscores between them.
func cutDigits(dst, text []byte) (digits, rest []byte) {
	for i, c := range text {
		if c-'0' <= 9 {
			dst = append(dst, c)
		} else if c != '_' || i == 0 || i+1 == len(text) || text[i+1]-'0' > 9 {
			return dst, text[i:]
		}
	}
	return dst, nil
}

func parseExponent(text []byte) (exponent int, ok bool) {
	if len(text) == 0 || text[0]|0x20 != 'e' {
		return 0, len(text) == 0
	}
	var buffer [16]byte
	text, negative := cutSign(text[1:])
	digits, text := cutDigits(buffer[:0], text)
	for _, c := range digits {
		exponent = min(exponent*10+int(c-'0'), math.MaxInt32)
	}
	if negative {
		exponent = -exponent
	}
	return exponent, len(digits) > 0 && len(text) == 0
}

// fromDigits returns digits / 10^scale, where the scale may be negative.
func fromDigits(digits []byte, scale int) (Value, error) {
	digits = bytes.TrimLeft(digits, "0")
	if scale > MaxScale || scale < -math.MaxInt32/2 || len(digits) > 0 && len(digits)-scale > MaxIntegerDigits {
		return Value{}, ErrOverflow
	}
	v := Value{scale: int32(scale)}
	if len(digits) > maxSmallDigits {
		n, _ := new(big.Int).SetString(string(digits), 10)
		v = FromBig(n, v.scale)
	} else {
		for _, c := range digits {
			v.small, _ = v.small.mul(powers[1])
			v.small, _ = v.small.add(int128{lo: uint64(c - '0')})
		}
	}
	return v.pad(max(v.scale, 0)), nil
}

// FromFloat converts a float of 32 or 64 bits as a cast does: through its 6 or 15 reliable digits.
func FromFloat(f float64, bitSize int) Value {
	digits := 15
	if bitSize == 32 {
		digits = 6
	}
	var buffer [32]byte
	v, _ := Parse(strconv.AppendFloat(buffer[:0], f, 'g', digits, 64)) // Every float is in range.
	return v
}

// Float64 returns the nearest float, which is 0 or infinite for a value out of its range.
func (v Value) Float64() float64 {
	// Where both operands are exact, so is the rounding of their quotient.
	if coefficient, scale, ok := v.Scaled(); ok && scale <= 22 && -1<<53 <= coefficient && coefficient <= 1<<53 {
		return float64(coefficient) / math.Pow10(int(scale))
	}
	if v.isSmall() && !v.IsZero() && v.scale <= maxFives {
		return math.Copysign(v.small.abs().floatOver(v.scale), float64(int64(v.small.hi)))
	}
	var buffer [48]byte
	f, _ := strconv.ParseFloat(string(v.Append(buffer[:0])), 64)
	return f
}
