package types

import (
	"cmp"
	"slices"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// Label is one value of an enum. A vector, and the store, hold its Code. Codes ascend in the order of
// the labels, with gaps for labels that come later, so an enum sorts, hashes and packs as an integer
// does, and adding or renaming a label rewrites no row.
type Label struct {
	Name string
	Code int64
}

// NewEnum returns a type whose values are labels, which are in order.
func NewEnum(id Identity, labels []Label) *Type {
	t := &Type{Category: CategoryEnum, Size: 4, Kind: vector.Int, Labels: labels}
	codes := make(map[string]int64, len(labels))
	for _, label := range labels {
		codes[label.Name] = label.Code
	}
	t.Codec = enumCodec{enum: t, codes: codes}
	return id.named(t)
}

// IsEnum reports whether t is an enum, and not a domain over one.
func (t *Type) IsEnum() bool { return t.Category == CategoryEnum && t.Base == nil }

type enumCodec struct {
	enum  *Type
	codes map[string]int64
}

func (c enumCodec) Parse(_ *Env, text []byte, _ Mod, out *vector.Vector) error {
	code, known := c.codes[string(text)]
	if known {
		out.AppendInt(code)
		return nil
	}
	if err := ValidateText(text); err != nil {
		return err
	}
	return pgerr.New(pgerr.InvalidTextRepresentation, `invalid input value for enum %s: "%s"`, c.enum, text)
}

func (c enumCodec) Format(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	i, known := slices.BinarySearchFunc(c.enum.Labels, v.Ints[row], func(label Label, code int64) int {
		return cmp.Compare(label.Code, code)
	})
	if !known {
		// A write that waited for a row can meet a label that is newer than its own catalog.
		// Format cannot return an error.
		panic(pgerr.New(pgerr.SerializationFailure,
			"could not serialize access due to a concurrent change of type %s", c.enum))
	}
	return append(dst, c.enum.Labels[i].Name...)
}

func (c enumCodec) Decode(env *Env, data []byte, mod Mod, out *vector.Vector) error {
	return c.Parse(env, data, mod, out)
}

func (c enumCodec) Encode(env *Env, dst []byte, v *vector.Vector, row int) []byte {
	return c.Format(env, dst, v, row)
}
