package types

import (
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// The pseudo types.
var (
	Unknown            = define(&Type{OID: 705, Name: "unknown", Category: CategoryUnknown, Size: -2, Kind: vector.Bytes, Codec: textCodec{}}, 0)
	Void               = define(&Type{OID: 2278, Name: "void", Category: CategoryPseudo, Size: 4, Kind: vector.Bytes, Codec: voidCodec{}}, 0)
	Record             = define(&Type{OID: 2249, Name: "record", Category: CategoryPseudo, Size: -1, Kind: vector.Bytes, Codec: recordCodec{}, SortKey: appendRecordKey}, 2287)
	Any                = define(&Type{OID: 2276, Name: "any", SQLName: `"any"`, Category: CategoryPseudo, Size: 4, Kind: vector.Bytes, Codec: valuelessCodec{name: "any"}}, 0)
	AnyElement         = definePolymorphic(2283, "anyelement", 4)
	AnyArray           = definePolymorphic(2277, "anyarray", -1)
	AnyNonArray        = definePolymorphic(2776, "anynonarray", 4)
	AnyCompatible      = definePolymorphic(5077, "anycompatible", 4)
	AnyCompatibleArray = definePolymorphic(5078, "anycompatiblearray", -1)
)

func definePolymorphic(oid OID, name string, size int16) *Type {
	return define(&Type{OID: oid, Name: name, Category: CategoryPseudo, Size: size, Kind: vector.Bytes, Codec: valuelessCodec{name: name}}, 0)
}

// voidCodec reads anything as the one value of void, which is empty.
type voidCodec struct{ textCodec }

func (voidCodec) Parse(_ *Env, _ []byte, _ Mod, out *vector.Vector) error {
	out.AppendBytes(nil)
	return nil
}

func (c voidCodec) Decode(env *Env, data []byte, mod Mod, out *vector.Vector) error {
	return c.Parse(env, data, mod, out)
}

// valuelessCodec serves the types that stand only in signatures.
type valuelessCodec struct {
	textCodec
	name string
}

func (c valuelessCodec) Parse(*Env, []byte, Mod, *vector.Vector) error {
	return pgerr.New(pgerr.FeatureNotSupported, "cannot accept a value of type %s", c.name)
}

func (c valuelessCodec) Decode(env *Env, data []byte, mod Mod, out *vector.Vector) error {
	return c.Parse(env, data, mod, out)
}
