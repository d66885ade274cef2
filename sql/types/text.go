package types

import "github.com/orieldb/oriel/sql/vector"

// The text types.
var (
	Text    = define(&Type{OID: 25, Name: "text", Category: CategoryString, Preferred: true, Size: -1, Kind: vector.Bytes}, 1009)
	Varchar = define(&Type{OID: 1043, Name: "varchar", SQLName: "character varying", Category: CategoryString, Size: -1, Kind: vector.Bytes}, 1015)
	Bpchar  = define(&Type{OID: 1042, Name: "bpchar", SQLName: "character", Category: CategoryString, Size: -1, Kind: vector.Bytes}, 1014)
	Name    = define(&Type{OID: 19, Name: "name", Category: CategoryString, Size: 64, Kind: vector.Bytes}, 1003)
	Char    = define(&Type{OID: 18, Name: "char", SQLName: "\"char\"", Category: CategoryInternal, Size: 1, Kind: vector.Bytes}, 1002)
	Bytea   = define(&Type{OID: 17, Name: "bytea", Category: CategoryUser, Size: -1, Kind: vector.Bytes}, 1001)
	UUID    = define(&Type{OID: 2950, Name: "uuid", Category: CategoryUser, Size: 16, Kind: vector.Bytes}, 2951)
)
