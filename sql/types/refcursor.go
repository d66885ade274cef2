package types

import "github.com/orieldb/oriel/sql/vector"

// Refcursor is the name of a cursor.
var Refcursor = define(&Type{
	OID: 1790, Name: "refcursor", Category: CategoryUser, Size: -1, Kind: vector.Bytes, Codec: textCodec{}, Unordered: true,
}, 2201)
