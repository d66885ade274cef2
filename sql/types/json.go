package types

import "github.com/orieldb/oriel/sql/vector"

// The json types.
var (
	JSON  = define(&Type{OID: 114, Name: "json", Category: CategoryUser, Size: -1, Kind: vector.Bytes, Unordered: true}, 199)
	JSONB = define(&Type{OID: 3802, Name: "jsonb", Category: CategoryUser, Size: -1, Kind: vector.Bytes}, 3807)
)
