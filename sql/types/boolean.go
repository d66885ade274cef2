package types

import (
	"strings"

	"github.com/orieldb/oriel/sql/vector"
)

// Bool is the boolean type.
var Bool = define(&Type{OID: 16, Name: "bool", SQLName: "boolean", Category: CategoryBoolean, Preferred: true, Size: 1, Kind: vector.Bool, Codec: boolCodec{}}, 1000)

type boolCodec struct{}

var boolSpellings = [...]struct {
	word string
	// shortest is the length of the shortest prefix that is accepted.
	shortest int
	value    bool
}{
	{"true", 1, true}, {"false", 1, false}, {"1", 1, true}, {"0", 1, false},
	{"yes", 1, true}, {"no", 1, false}, {"on", 2, true}, {"off", 2, false},
}

func (boolCodec) Parse(_ *Env, text []byte, _ Mod, out *vector.Vector) error {
	word := viewString(trimBlanks(text))
	for _, s := range boolSpellings {
		if s.shortest <= len(word) && len(word) <= len(s.word) && strings.EqualFold(word, s.word[:len(word)]) {
			out.AppendBool(s.value)
			return nil
		}
	}
	return errInputSyntax("boolean", text)
}

func (boolCodec) Format(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	if v.Bools[row] {
		return append(dst, 't')
	}
	return append(dst, 'f')
}

func (boolCodec) Decode(_ *Env, data []byte, _ Mod, out *vector.Vector) error {
	if err := checkBinaryLength(data, 1); err != nil {
		return err
	}
	out.AppendBool(data[0] != 0)
	return nil
}

func (boolCodec) Encode(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	if v.Bools[row] {
		return append(dst, 1)
	}
	return append(dst, 0)
}
