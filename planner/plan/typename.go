package plan

import (
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/types"
)

// TypeName spells a type with its modifier so that it means that type on the catalog's search path.
// catalog may be nil, for text that is only shown.
func TypeName(catalog Catalog, t *types.Type, mod types.Mod) string {
	t = t.Uncollated()
	switch {
	case mod != types.NoMod && t.Modifier != nil:
		return t.NameWith(mod)
	case t.IsArray():
		return TypeName(catalog, t.Elem, mod) + "[]"
	case t == types.Bpchar || t == types.Bit: // The SQL name alone would mean a length of 1.
		return parser.QuoteIdent(t.Name)
	case catalog == nil || t == types.ByName(t.Name):
		return t.SQLName
	}
	schema, visible := catalog.TypeSchema(t)
	if visible {
		return parser.QuoteIdent(t.Name)
	}
	return parser.QuoteIdent(schema) + "." + parser.QuoteIdent(t.Name)
}
