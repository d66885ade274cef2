package types

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"unicode/utf8"

	"github.com/orieldb/oriel/sql/charset"
	"github.com/orieldb/oriel/sql/collation"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// The string types. A value of character(n) is held with its padding.
var (
	Text    = define(&Type{OID: 25, Name: "text", Category: CategoryString, Preferred: true, Size: -1, Kind: vector.Bytes, Codec: textCodec{}}, 1009)
	Varchar = define(&Type{OID: 1043, Name: "varchar", SQLName: "character varying", Category: CategoryString, Size: -1, Kind: vector.Bytes, Codec: varying, Modifier: varying}, 1015)
	Bpchar  = define(&Type{OID: 1042, Name: "bpchar", SQLName: "character", Category: CategoryString, Size: -1, Kind: vector.Bytes, Codec: padded, Modifier: padded, SortKey: appendUnpadded}, 1014)
	Name    = define(&Type{OID: 19, Name: "name", Category: CategoryString, Size: 64, Kind: vector.Bytes,
		Codec: nameCodec{}, Collation: collation.C}, 1003)
	Char = define(&Type{OID: 18, Name: "char", SQLName: `"char"`, Category: CategoryInternal, Size: 1, Kind: vector.Bytes, Codec: charCodec{}}, 1002)

	varying = boundedText{name: "character varying", shortName: "varchar"}
	padded  = boundedText{name: "character", shortName: "char", pads: true}
)

const (
	// MaxValueBytes is the size of the largest string, array or JSON value.
	MaxValueBytes = 1<<30 - 5
	maxNameBytes  = 63
	maxTextMod    = 10 << 20
)

// ValidateText refuses bytes that are not UTF-8, or hold a NUL.
func ValidateText(text []byte) error {
	if IsPlainASCII(text) {
		return nil
	}
	return charset.Validate(text)
}

// IsPlainASCII reports whether every byte lies from 1 to 127.
func IsPlainASCII(text []byte) bool {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	var seen uint64
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		seen |= word | (word - ones) // Only a zero byte borrows, and that sets its high bit.
	}
	for _, b := range text {
		seen |= uint64(b | (b - 1))
	}
	return seen&highBits == 0
}

type textCodec struct{}

func (textCodec) Parse(_ *Env, text []byte, _ Mod, out *vector.Vector) error {
	if err := ValidateText(text); err != nil {
		return err
	}
	out.AppendBytes(text)
	return nil
}

func (textCodec) Format(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	return append(dst, v.Bytes(row)...)
}

func (c textCodec) Decode(env *Env, data []byte, mod Mod, out *vector.Vector) error {
	return c.Parse(env, data, mod, out)
}

func (textCodec) Encode(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	return append(dst, v.Bytes(row)...)
}

// boundedText is the codec and the modifier of the types that limit their length in characters.
type boundedText struct {
	textCodec
	name, shortName string
	pads            bool
}

func (b boundedText) Parse(_ *Env, text []byte, mod Mod, out *vector.Vector) error {
	if err := ValidateText(text); err != nil {
		return err
	}
	return b.fit(text, mod, false, out)
}

func (b boundedText) Decode(env *Env, data []byte, mod Mod, out *vector.Vector) error {
	return b.Parse(env, data, mod, out)
}

func (b boundedText) fit(text []byte, mod Mod, truncate bool, out *vector.Vector) error {
	missing := int(mod - modBias)
	if mod < modBias || !b.pads && len(text) <= missing || len(text) == missing && IsPlainASCII(text) {
		out.AppendBytes(text)
		return nil
	}
	end := 0
	for ; missing > 0 && end < len(text); missing-- {
		_, size := utf8.DecodeRune(text[end:])
		end += size
	}
	if !truncate && len(Unpadded(text)) > end {
		return pgerr.New(pgerr.StringDataRightTruncation, "value too long for type %s", b.Name(mod))
	}
	data := append(out.BeginBytes(), text[:end]...)
	for ; b.pads && missing > 0; missing-- {
		data = append(data, ' ')
	}
	out.EndBytes(data)
	return nil
}

func (b boundedText) Pack(args []int32) (Mod, error) {
	length, err := packLength(args, b.shortName, maxTextMod)
	if err != nil {
		return NoMod, err
	}
	return length + modBias, nil
}

func packLength(args []int32, typeName string, limit int32) (Mod, error) {
	switch {
	case len(args) != 1:
		return NoMod, pgerr.New(pgerr.InvalidParameterValue, "invalid type modifier")
	case args[0] < 1:
		return NoMod, pgerr.New(pgerr.InvalidParameterValue, "length for type %s must be at least 1", typeName)
	case args[0] > limit:
		return NoMod, pgerr.New(pgerr.InvalidParameterValue, "length for type %s cannot exceed %d", typeName, limit)
	default:
		return Mod(args[0]), nil
	}
}

func (b boundedText) Name(mod Mod) string { return fmt.Sprintf("%s(%d)", b.name, mod-modBias) }

func (b boundedText) Apply(in *vector.Vector, mod Mod, explicit bool, out *vector.Vector) error {
	for row := range in.Len() {
		if in.IsNull(row) {
			out.AppendNull()
		} else if err := b.fit(in.Bytes(row), mod, explicit, out); err != nil {
			return err
		}
	}
	return nil
}

// Unpadded returns a value of character(n) without the trailing spaces, which mean nothing.
func Unpadded(value []byte) []byte { return bytes.TrimRight(value, " ") }

func appendUnpadded(dst, value []byte) []byte { return append(dst, Unpadded(value)...) }

// ClipName cuts text to the whole characters that a name has room for.
func ClipName(text []byte) []byte {
	if len(text) <= maxNameBytes {
		return text
	}
	end := maxNameBytes
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

type nameCodec struct{ textCodec }

func (nameCodec) Parse(_ *Env, text []byte, _ Mod, out *vector.Vector) error {
	if err := ValidateText(text); err != nil {
		return err
	}
	out.AppendBytes(ClipName(text))
	return nil
}

func (c nameCodec) Decode(env *Env, data []byte, mod Mod, out *vector.Vector) error {
	if len(data) > maxNameBytes {
		return pgerr.New(pgerr.NameTooLong, "identifier too long").
			WithDetail("Identifier must be less than %d characters.", maxNameBytes+1)
	}
	return c.Parse(env, data, mod, out)
}

// charCodec serves "char", which is one byte. It is held as that byte, or as none if it is 0.
type charCodec struct{}

func (c charCodec) Parse(env *Env, text []byte, mod Mod, out *vector.Vector) error {
	value := byte(0)
	if octal, ok := parseOctalEscape(text); ok && len(text) == 4 {
		value = octal
	} else if len(text) > 0 {
		value = text[0]
	}
	return c.Decode(env, []byte{value}, mod, out)
}

func (charCodec) Format(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	value := v.Bytes(row)
	if len(value) > 0 && value[0] >= utf8.RuneSelf {
		return appendOctalEscape(dst, value[0])
	}
	return append(dst, value...)
}

func (charCodec) Decode(_ *Env, data []byte, _ Mod, out *vector.Vector) error {
	if err := checkBinaryLength(data, 1); err != nil {
		return err
	}
	out.AppendBytes(bytes.TrimRight(data, "\x00"))
	return nil
}

func (charCodec) Encode(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	if len(v.Bytes(row)) == 0 {
		return append(dst, 0)
	}
	return append(dst, v.Bytes(row)...)
}
