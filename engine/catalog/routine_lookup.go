package catalog

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// Functions implements plan.Catalog. The catalog holds no routines.
func (*Catalog) Functions(_, _ string) []*function.Function { return nil }

// FunctionByOID implements plan.Catalog.
func (*Catalog) FunctionByOID(types.OID) *function.Function { return nil }
