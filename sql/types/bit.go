package types

import (
	"encoding/binary"
	"fmt"
	"unicode/utf8"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// The bit strings. A value is held as its digits, '0' and '1', which order as the strings do.
var (
	Bit    = define(&Type{OID: 1560, Name: "bit", Category: CategoryBitString, Size: -1, Kind: vector.Bytes, Codec: fixedBits, Modifier: fixedBits}, 1561)
	Varbit = define(&Type{OID: 1562, Name: "varbit", SQLName: "bit varying", Category: CategoryBitString, Preferred: true, Size: -1, Kind: vector.Bytes, Codec: varyingBits, Modifier: varyingBits}, 1563)

	fixedBits   = boundedBits{name: "bit", shortName: "bit", fixed: true}
	varyingBits = boundedBits{name: "bit varying", shortName: "varbit"}
)

// maxBits is the largest length that a bit string type can declare.
const maxBits = 8 * maxTextMod

// boundedBits is the codec and the modifier of the bit strings. The modifier is the length itself.
type boundedBits struct {
	textCodec
	name, shortName string
	fixed           bool
}

// Parse reads binary digits, after an optional b, or hexadecimal ones after an x.
func (b boundedBits) Parse(_ *Env, text []byte, mod Mod, out *vector.Vector) error {
	width, base := 1, "binary"
	if len(text) > 0 && text[0]|0x20 == 'x' {
		text, width, base = text[1:], 4, "hexadecimal"
	} else if len(text) > 0 && text[0]|0x20 == 'b' {
		text = text[1:]
	}
	if err := b.checkLength(len(text)*width, mod); err != nil {
		return err
	}
	digits := out.BeginBytes()
	for i, c := range text {
		value := digitValue(c)
		if value>>width != 0 {
			bad, _ := utf8.DecodeRune(text[i:])
			return pgerr.New(pgerr.InvalidTextRepresentation, `"%c" is not a valid %s digit`, bad, base)
		}
		digits = AppendBits(digits, int64(value), width)
	}
	out.EndBytes(digits)
	return nil
}

// AppendBits appends the digits of the last width bits of n, whose sign extends to the left.
func AppendBits(dst []byte, n int64, width int) []byte {
	for shift := width - 1; shift >= 0; shift-- {
		dst = append(dst, '0'+byte(n>>shift&1))
	}
	return dst
}

func (b boundedBits) Decode(_ *Env, data []byte, mod Mod, out *vector.Vector) error {
	if len(data) < 4 {
		return errBinaryShort
	}
	length := int(binary.BigEndian.Uint32(data))
	if length > MaxValueBytes {
		return pgerr.New(pgerr.InvalidBinaryRepresentation, "invalid length in external bit string")
	}
	if err := b.checkLength(length, mod); err != nil {
		return err
	}
	if err := checkBinaryLength(data[4:], (length+7)/8); err != nil {
		return err
	}
	digits := out.BeginBytes()
	end := len(digits) + length
	for _, c := range data[4:] {
		digits = AppendBits(digits, int64(c), 8)
	}
	out.EndBytes(digits[:end])
	return nil
}

func (boundedBits) Encode(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	digits := v.Bytes(row)
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(digits)))
	for i, digit := range digits {
		if i%8 == 0 {
			dst = append(dst, 0)
		}
		dst[len(dst)-1] |= digit & 1 << (7 - i%8)
	}
	return dst
}

func (b boundedBits) checkLength(length int, mod Mod) error {
	switch {
	case mod == NoMod:
	case b.fixed && length != int(mod):
		return pgerr.New(pgerr.StringDataLengthMismatch, "bit string length %d does not match type %s", length, b.Name(mod))
	case length > int(mod):
		return pgerr.New(pgerr.StringDataRightTruncation, "bit string too long for type %s", b.Name(mod))
	}
	return nil
}

func (b boundedBits) Pack(args []int32) (Mod, error) { return packLength(args, b.shortName, maxBits) }

func (b boundedBits) Name(mod Mod) string { return fmt.Sprintf("%s(%d)", b.name, mod) }

func (b boundedBits) Apply(in *vector.Vector, mod Mod, explicit bool, out *vector.Vector) error {
	for row := range in.Len() {
		if in.IsNull(row) {
			out.AppendNull()
			continue
		}
		digits := in.Bytes(row)
		if !explicit {
			if err := b.checkLength(len(digits), mod); err != nil {
				return err
			}
		}
		fitted := append(out.BeginBytes(), digits[:min(len(digits), int(mod))]...)
		if b.fixed {
			fitted = AppendBits(fitted, 0, int(mod)-len(digits))
		}
		out.EndBytes(fitted)
	}
	return nil
}

// BitOperator is an operator on two bit strings of one length, by its name in messages.
type BitOperator string

// The operators.
const (
	BitAnd BitOperator = "AND"
	BitOr  BitOperator = "OR"
	BitXor BitOperator = "XOR"
)

// Append appends the result for a and b to dst, which may be a[:0].
func (op BitOperator) Append(dst, a, b []byte) ([]byte, error) {
	if len(a) != len(b) {
		return nil, pgerr.New(pgerr.StringDataLengthMismatch, "cannot %s bit strings of different sizes", op)
	}
	truth := "0110" // The results for 00, 01, 10 and 11.
	switch op {
	case BitAnd:
		truth = "0001"
	case BitOr:
		truth = "0111"
	}
	for i, digit := range a {
		dst = append(dst, truth[digit&1<<1|b[i]&1])
	}
	return dst, nil
}
