package types

import (
	"math/bits"
	"strconv"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

type integerCodec struct {
	name string
	size int
}

func (c integerCodec) Parse(_ *Env, text []byte, _ Mod, out *vector.Vector) error {
	n, ok := parsePlainInteger(text)
	if spare := uint(64-8*c.size) & 63; !ok || n<<spare>>spare != n {
		var err error
		if n, err = c.parseAnyForm(text); err != nil {
			return err
		}
	}
	out.AppendInt(n)
	return nil
}

// parsePlainInteger reads an optional minus and too few digits to overflow.
func parsePlainInteger(text []byte) (n int64, ok bool) {
	sign := int64(1)
	if len(text) > 0 && text[0] == '-' {
		sign, text = -1, text[1:]
	}
	if len(text) == 0 || len(text) > 18 {
		return 0, false
	}
	for _, c := range text {
		if c-'0' > 9 {
			return 0, false
		}
		n = n*10 + int64(c-'0')
	}
	return sign * n, true
}

// parseAnyForm also reads blanks, a plus, the prefixes 0x, 0o and 0b, and underscores.
func (c integerCodec) parseAnyForm(text []byte) (int64, error) {
	digits, sign, limit := trimBlanks(text), int64(1), uint64(1)<<(8*c.size-1)
	if len(digits) > 0 && (digits[0] == '-' || digits[0] == '+') {
		if digits[0] == '-' {
			sign = -1
		}
		digits = digits[1:]
	}
	base := byte(10)
	if len(digits) > 2 && digits[0] == '0' {
		switch digits[1] | 0x20 {
		case 'x':
			base, digits = 16, digits[2:]
		case 'o':
			base, digits = 8, digits[2:]
		case 'b':
			base, digits = 2, digits[2:]
		}
	}
	if len(digits) == 0 || base == 10 && digits[0] == '_' {
		return 0, errInputSyntax(c.name, text)
	}
	var magnitude uint64
	for i, digit := range digits {
		if digit == '_' && i+1 < len(digits) && digitValue(digits[i+1]) < base {
			continue
		}
		if digitValue(digit) >= base {
			return 0, errInputSyntax(c.name, text)
		}
		overflow, shifted := bits.Mul64(magnitude, uint64(base))
		if overflow != 0 || shifted > limit {
			return 0, c.errRange(text)
		}
		magnitude = shifted + uint64(digitValue(digit))
	}
	if magnitude > limit || magnitude == limit && sign > 0 {
		return 0, c.errRange(text)
	}
	return sign * int64(magnitude), nil
}

func (c integerCodec) errRange(text []byte) error {
	return pgerr.New(pgerr.NumericValueOutOfRange, `value "%s" is out of range for type %s`, string(text), c.name)
}

func (integerCodec) Format(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	return strconv.AppendInt(dst, v.Ints[row], 10)
}

func (c integerCodec) Decode(_ *Env, data []byte, _ Mod, out *vector.Vector) error {
	if err := checkBinaryLength(data, c.size); err != nil {
		return err
	}
	n := int64(int8(data[0]))
	for _, b := range data[1:] {
		n = n<<8 | int64(b)
	}
	out.AppendInt(n)
	return nil
}

func (c integerCodec) Encode(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	n := v.Ints[row]
	for shift := 8 * (c.size - 1); shift >= 0; shift -= 8 {
		dst = append(dst, byte(n>>shift))
	}
	return dst
}
