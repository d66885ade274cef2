package types

import (
	"encoding/hex"

	"github.com/orieldb/oriel/sql/vector"
)

// UUID is the type of universally unique identifiers, held as their 16 bytes.
var UUID = define(&Type{OID: 2950, Name: "uuid", Category: CategoryUser, Size: 16, Kind: vector.Bytes, Codec: uuidCodec{}}, 2951)

type uuidCodec struct{ textCodec }

// Parse allows braces, and a hyphen after any group of four digits.
func (uuidCodec) Parse(_ *Env, text []byte, _ Mod, out *vector.Vector) error {
	rest := text
	if len(rest) >= 2 && rest[0] == '{' && rest[len(rest)-1] == '}' {
		rest = rest[1 : len(rest)-1]
	}
	var value [16]byte
	for i := range value {
		if i > 0 && i%2 == 0 && len(rest) > 0 && rest[0] == '-' {
			rest = rest[1:]
		}
		if len(rest) < 2 || digitValue(rest[0])|digitValue(rest[1]) > 15 {
			return errInputSyntax("uuid", text)
		}
		value[i], rest = digitValue(rest[0])<<4|digitValue(rest[1]), rest[2:]
	}
	if len(rest) > 0 {
		return errInputSyntax("uuid", text)
	}
	out.AppendBytes(value[:])
	return nil
}

func (uuidCodec) Format(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	value := v.Bytes(row)
	for _, group := range [...][]byte{value[:4], value[4:6], value[6:8], value[8:10]} {
		dst = append(hex.AppendEncode(dst, group), '-')
	}
	return hex.AppendEncode(dst, value[10:])
}

func (uuidCodec) Decode(_ *Env, data []byte, _ Mod, out *vector.Vector) error {
	if err := checkBinaryLength(data, 16); err != nil {
		return err
	}
	out.AppendBytes(data)
	return nil
}
