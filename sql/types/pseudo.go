package types

import (
	"strings"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// The pseudo types.
var (
	Unknown = define(&Type{OID: 705, Name: "unknown", Category: CategoryUnknown, Size: -2, Kind: vector.Bytes, Codec: textCodec{}}, 0)
	Void    = define(&Type{OID: 2278, Name: "void", Category: CategoryPseudo, Size: 4, Kind: vector.Bytes, Codec: voidCodec{}}, 0)
	Record  = define(&Type{OID: 2249, Name: "record", Category: CategoryPseudo, Size: -1,
		Kind: vector.Bytes}, 2287)
	Any                = define(&Type{OID: 2276, Name: "any", SQLName: `"any"`, Category: CategoryPseudo, Size: 4, Kind: vector.Bytes, Codec: valuelessCodec{name: "any"}}, 0)
	AnyElement         = defineValueless(2283, "anyelement", 4)
	AnyArray           = defineValueless(2277, "anyarray", -1)
	AnyNonArray        = defineValueless(2776, "anynonarray", 4)
	AnyCompatible      = defineValueless(5077, "anycompatible", 4)
	AnyCompatibleArray = defineValueless(5078, "anycompatiblearray", -1)

	AnyEnum                 = defineValueless(3500, "anyenum", 4)
	AnyRange                = defineValueless(3831, "anyrange", -1)
	AnyMultirange           = defineValueless(4537, "anymultirange", -1)
	AnyCompatibleNonArray   = defineValueless(5079, "anycompatiblenonarray", 4)
	AnyCompatibleRange      = defineValueless(5080, "anycompatiblerange", -1)
	AnyCompatibleMultirange = defineValueless(4538, "anycompatiblemultirange", -1)
)

// The pseudo types that stand in the signatures of the functions behind types and other objects.
var (
	Cstring = define(&Type{
		OID: 2275, Name: "cstring", Category: CategoryPseudo, Size: -2, Kind: vector.Bytes, Codec: textCodec{},
	}, 1263)
	Internal        = defineValueless(2281, "internal", 8)
	Trigger         = defineValueless(2279, "trigger", 4)
	EventTrigger    = defineValueless(3838, "event_trigger", 4)
	LanguageHandler = defineValueless(2280, "language_handler", 4)

	_ = defineValueless(32, "pg_ddl_command", 8)
	_ = defineValueless(269, "table_am_handler", 4)
	_ = defineValueless(325, "index_am_handler", 4)
	_ = defineValueless(3115, "fdw_handler", 4)
	_ = defineValueless(3310, "tsm_handler", 4)
)

// IsPolymorphic reports whether t stands, in a signature, for a type that each call decides.
func (t *Type) IsPolymorphic() bool {
	return t.Category == CategoryPseudo && t != Any && strings.HasPrefix(t.Name, "any")
}

func defineValueless(oid OID, name string, size int16) *Type {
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
