package types

import "github.com/orieldb/oriel/sql/vector"

// The number types.
var (
	Int2    = define(&Type{OID: 21, Name: "int2", SQLName: "smallint", Category: CategoryNumeric, Size: 2, Kind: vector.Int, Codec: integerCodec{"smallint", 2}}, 1005)
	Int4    = define(&Type{OID: 23, Name: "int4", SQLName: "integer", Category: CategoryNumeric, Size: 4, Kind: vector.Int, Codec: integerCodec{"integer", 4}}, 1007)
	Int8    = define(&Type{OID: 20, Name: "int8", SQLName: "bigint", Category: CategoryNumeric, Size: 8, Kind: vector.Int, Codec: integerCodec{"bigint", 8}}, 1016)
	Float4  = define(&Type{OID: 700, Name: "float4", SQLName: "real", Category: CategoryNumeric, Size: 4, Kind: vector.Float, Codec: floatCodec{"real", 32}}, 1021)
	Float8  = define(&Type{OID: 701, Name: "float8", SQLName: "double precision", Category: CategoryNumeric, Preferred: true, Size: 8, Kind: vector.Float, Codec: floatCodec{"double precision", 64}}, 1022)
	Numeric = define(&Type{OID: 1700, Name: "numeric", Category: CategoryNumeric, Size: -1, Kind: vector.Numeric, Codec: numericCodec{}, Modifier: numericModifier{}}, 1231)
)
