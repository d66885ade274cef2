package numeric

import (
	"bytes"
	"encoding/binary"
	"math/big"
	"math/bits"

	"github.com/orieldb/oriel/sql/pgerr"
)

// The stored form is a part of the disk format. It relies on its container for its length:
//
//	finite   uvarint 4×scale, plus 1 if negative; the coefficient's magnitude, big-endian,
//	         with no leading zero byte (so 0 has none)
//	special  one byte: 02 for -Infinity, 0A for Infinity, 0E for NaN
const (
	storedNegative = 1
	storedSpecial  = 2
	storedFlagBits = 2
)

// AppendStored appends the form in which vectors and storage hold v.
func (v Value) AppendStored(dst []byte) []byte {
	if v.class != finite {
		return append(dst, byte(v.class-minusInfinity)<<storedFlagBits|storedSpecial)
	}
	header := uint64(v.scale) << storedFlagBits
	if v.large != nil && v.large.Sign() < 0 || v.small.negative() {
		header |= storedNegative
	}
	dst = binary.AppendUvarint(dst, header)
	if v.large != nil {
		return append(dst, v.large.Bytes()...)
	}
	// Writing whole words and then cutting the excess is quicker than copying a varying length.
	magnitude := v.small.abs()
	if magnitude.hi == 0 {
		return appendTrimmed(dst, magnitude.lo)
	}
	return binary.BigEndian.AppendUint64(appendTrimmed(dst, magnitude.hi), magnitude.lo)
}

// appendTrimmed appends a big-endian word without its leading zero bytes.
func appendTrimmed(dst []byte, word uint64) []byte {
	zeros := bits.LeadingZeros64(word) / 8
	dst = binary.BigEndian.AppendUint64(dst, word<<(8*zeros&63))
	return dst[:len(dst)-zeros]
}

// FromStored reads what AppendStored wrote. Empty input, as under a NULL, is 0.
func FromStored(data []byte) Value {
	header, n := binary.Uvarint(data)
	if header&storedSpecial != 0 {
		return Value{class: class(header>>storedFlagBits) + minusInfinity}
	}
	v, magnitude := Value{scale: int32(header >> storedFlagBits)}, data[n:]
	if len(magnitude) > 16 || len(magnitude) == 16 && magnitude[0] >= 0x80 {
		v.large = new(big.Int).SetBytes(magnitude)
		if header&storedNegative != 0 {
			v.large.Neg(v.large)
		}
		return v
	}
	var small int128
	switch size := uint(len(magnitude)); {
	case size >= 8:
		small = int128{binary.BigEndian.Uint64(magnitude) >> (128 - 8*size), binary.BigEndian.Uint64(magnitude[size-8:])}
	case size >= 4: // The two halves overlap, and agree where they do.
		small.lo = uint64(binary.BigEndian.Uint32(magnitude))<<(8*size-32) | uint64(binary.BigEndian.Uint32(magnitude[size-4:]))
	default:
		for _, b := range magnitude {
			small.lo = small.lo<<8 | uint64(b)
		}
	}
	v.small = small.negIf(header&storedNegative != 0)
	return v
}

// A key is stored too, in indexes. It starts with one of these bytes. A finite value other than 0
// goes on with the exponent of its first digit plus 2^23, in three bytes, big-endian; its
// significant digits in pairs, each pair plus 1; and 00. If it is negative, those are inverted.
const (
	keyMinusInfinity byte = iota
	keyNegative
	keyZero
	keyPositive
	keyPlusInfinity
	keyNaN
)

// AppendKey appends self-delimiting bytes that order, and are equal, as the values do.
func (v Value) AppendKey(dst []byte) []byte {
	switch {
	case v.class == minusInfinity:
		return append(dst, keyMinusInfinity)
	case v.class == plusInfinity:
		return append(dst, keyPlusInfinity)
	case v.class == notANumber:
		return append(dst, keyNaN)
	case v.IsZero():
		return append(dst, keyZero)
	}
	tag, invert := keyPositive, byte(0)
	if v.Sign() < 0 {
		tag, invert = keyNegative, 0xFF
	}
	var buffer [40]byte
	digits := v.appendDigits(buffer[:0])
	exponent := len(digits) - 1 - int(v.scale) + 1<<23
	dst = append(dst, tag, byte(exponent>>16)^invert, byte(exponent>>8)^invert, byte(exponent)^invert)
	digits = append(bytes.TrimRight(digits, "0"), '0')
	for ; len(digits) >= 2; digits = digits[2:] {
		dst = append(dst, ((digits[0]-'0')*10+digits[1]-'0'+1)^invert)
	}
	return append(dst, invert)
}

// The protocol's binary form is four 16-bit fields (the number of groups, the weight of the first,
// a sign and the scale) and then the groups, which are digits in base 10000.
const (
	wirePositive      = 0x0000
	wireNegative      = 0x4000
	wireNaN           = 0xC000
	wirePlusInfinity  = 0xD000
	wireMinusInfinity = 0xF000
	// wireInfinityScale means nothing, but is what PostgreSQL sends.
	wireInfinityScale = 32
)

func appendWireHeader(dst []byte, groups, weight, sign, scale int) []byte {
	for _, field := range [...]int{groups, weight, sign, scale} {
		dst = binary.BigEndian.AppendUint16(dst, uint16(field))
	}
	return dst
}

// AppendWire appends the protocol's binary form.
func (v Value) AppendWire(dst []byte) []byte {
	sign := wirePositive
	switch {
	case v.class == notANumber:
		return appendWireHeader(dst, 0, 0, wireNaN, 0)
	case v.class == plusInfinity:
		return appendWireHeader(dst, 0, 0, wirePlusInfinity, wireInfinityScale)
	case v.class == minusInfinity:
		return appendWireHeader(dst, 0, 0, wireMinusInfinity, wireInfinityScale)
	case v.IsZero():
		return appendWireHeader(dst, 0, 0, sign, int(v.scale))
	case v.Sign() < 0:
		sign = wireNegative
	}
	var buffer [48]byte
	exponent := v.exponent()
	digits := v.appendDigits(append(buffer[:0], "000"[exponent&3:]...))
	digits = append(bytes.TrimRight(digits, "0"), "000"...)
	dst = appendWireHeader(dst, len(digits)/4, exponent>>2, sign, int(v.scale))
	for ; len(digits) >= 4; digits = digits[4:] {
		group := uint16(0)
		for _, c := range digits[:4] {
			group = group*10 + uint16(c-'0')
		}
		dst = binary.BigEndian.AppendUint16(dst, group)
	}
	return dst
}

// WireLength returns the length that the binary form at the start of data claims.
func WireLength(data []byte) int {
	if len(data) < 2 {
		return 8
	}
	return 8 + 2*int(binary.BigEndian.Uint16(data))
}

// FromWire reads the protocol's binary form, which must be WireLength long.
func FromWire(data []byte) (Value, error) {
	invalid := func(part string) (Value, error) {
		return Value{}, pgerr.New(pgerr.InvalidBinaryRepresentation, `invalid %s in external "numeric" value`, part)
	}
	weight, sign := int(int16(binary.BigEndian.Uint16(data[2:]))), binary.BigEndian.Uint16(data[4:])
	scale := int32(binary.BigEndian.Uint16(data[6:]))
	switch {
	case sign == wireNaN:
		return NaN(), nil
	case sign == wirePlusInfinity:
		return Inf(1), nil
	case sign == wireMinusInfinity:
		return Inf(-1), nil
	case sign != wirePositive && sign != wireNegative:
		return invalid("sign")
	case scale > MaxScale:
		return invalid("scale")
	}
	if coefficient, ok := smallFromWire(data[8:], weight, int(scale)); ok {
		if sign == wireNegative {
			coefficient = -coefficient
		}
		return FromScaled(coefficient, scale), nil
	}
	var buffer [48]byte
	digits := buffer[:0]
	for groups := data[8:]; len(groups) > 0; groups = groups[2:] {
		group := binary.BigEndian.Uint16(groups)
		if group > 9999 {
			return invalid("digit")
		}
		digits = append(digits, '0'+byte(group/1000), '0'+byte(group/100%10), '0'+byte(group/10%10), '0'+byte(group%10))
	}
	// Digits that the scale hides are dropped, not rounded.
	digits = digits[:max(min(len(digits), 4*(weight+1)+int(scale)), 0)]
	v, err := fromDigits(digits, min(len(digits)-4*(weight+1), int(scale)))
	if sign == wireNegative {
		v = v.Neg()
	}
	return v.pad(scale), err
}

// smallFromWire returns the coefficient at a scale, if the groups of four digits are valid and few.
func smallFromWire(groups []byte, weight, scale int) (coefficient int64, ok bool) {
	const mostGroups = 4
	fractional := (scale + 3) / 4
	count := weight + 1 + fractional
	if count > mostGroups || len(groups) > 2*count {
		return 0, false
	}
	for i := range count {
		var group int64
		if 2*i < len(groups) {
			group = int64(binary.BigEndian.Uint16(groups[2*i:]))
		}
		if group > 9999 {
			return 0, false
		}
		coefficient = coefficient*10000 + group
	}
	for range 4*fractional - scale {
		coefficient /= 10
	}
	return coefficient, true
}
