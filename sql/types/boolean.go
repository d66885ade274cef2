package types

import "github.com/orieldb/oriel/sql/vector"

// The boolean types.
var (
	Bool = define(&Type{OID: 16, Name: "bool", SQLName: "boolean", Category: CategoryBoolean, Preferred: true, Size: 1, Kind: vector.Bool}, 1000)
)
