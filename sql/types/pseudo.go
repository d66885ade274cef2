package types

import "github.com/orieldb/oriel/sql/vector"

// The pseudo types.
var (
	Unknown            = define(&Type{OID: 705, Name: "unknown", Category: CategoryUnknown, Size: -2, Kind: vector.Bytes}, 0)
	Void               = define(&Type{OID: 2278, Name: "void", Category: CategoryPseudo, Size: 4, Kind: vector.Bytes}, 0)
	Record             = define(&Type{OID: 2249, Name: "record", Category: CategoryPseudo, Size: -1, Kind: vector.Bytes}, 2287)
	Any                = define(&Type{OID: 2276, Name: "any", SQLName: "\"any\"", Category: CategoryPseudo, Size: 4, Kind: vector.Bytes}, 0)
	AnyElement         = define(&Type{OID: 2283, Name: "anyelement", Category: CategoryPseudo, Size: 4, Kind: vector.Bytes}, 0)
	AnyArray           = define(&Type{OID: 2277, Name: "anyarray", Category: CategoryPseudo, Size: -1, Kind: vector.Bytes}, 0)
	AnyNonArray        = define(&Type{OID: 2776, Name: "anynonarray", Category: CategoryPseudo, Size: 4, Kind: vector.Bytes}, 0)
	AnyCompatible      = define(&Type{OID: 5077, Name: "anycompatible", Category: CategoryPseudo, Size: 4, Kind: vector.Bytes}, 0)
	AnyCompatibleArray = define(&Type{OID: 5078, Name: "anycompatiblearray", Category: CategoryPseudo, Size: -1, Kind: vector.Bytes}, 0)
)
