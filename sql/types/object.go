package types

import "github.com/orieldb/oriel/sql/vector"

// The object types.
var (
	Oid          = define(&Type{OID: 26, Name: "oid", Category: CategoryNumeric, Preferred: true, Size: 4, Kind: vector.Int}, 1028)
	Regclass     = define(&Type{OID: 2205, Name: "regclass", Category: CategoryNumeric, Size: 4, Kind: vector.Int}, 2210)
	Regtype      = define(&Type{OID: 2206, Name: "regtype", Category: CategoryNumeric, Size: 4, Kind: vector.Int}, 2211)
	Regproc      = define(&Type{OID: 24, Name: "regproc", Category: CategoryNumeric, Size: 4, Kind: vector.Int}, 1008)
	Regnamespace = define(&Type{OID: 4089, Name: "regnamespace", Category: CategoryNumeric, Size: 4, Kind: vector.Int}, 4090)
)
