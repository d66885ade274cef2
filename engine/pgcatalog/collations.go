package pgcatalog

import (
	"cmp"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/sql/charset"
	"github.com/orieldb/oriel/sql/collation"
	"github.com/orieldb/oriel/sql/types"
)

// collationOf returns the collation of a value of type t, for which a COLLATE clause may have named one.
func collationOf(t *types.Type, named string) types.OID {
	if !t.Collatable() {
		return 0
	}
	if c := cmp.Or(collation.Named(named), t.Collation); !c.IsDefault() {
		return types.OID(c.OID)
	}
	return defaultCollationOID
}

func collationName(oid types.OID) (string, bool) {
	for _, c := range collation.All() {
		if types.OID(c.OID) == oid {
			return c.Name, true
		}
	}
	return "default", oid == defaultCollationOID
}

func collationNamed(name string) (types.OID, bool) {
	if c := collation.Named(name); c != nil {
		return types.OID(c.OID), true
	}
	return defaultCollationOID, name == "default"
}

// keyCollation returns the collation of the key of an index.
func (s *Snapshot) keyCollation(r *catalog.Relation, key catalog.IndexKey) types.OID {
	named := key.Collation
	if c := r.Column(key.Column); c != nil {
		named = cmp.Or(named, c.Collation)
	}
	return collationOf(s.catalog.TypeByOID(key.TypeOID), named)
}

func (*Snapshot) fillCollations(w *rowWriter) {
	shared := row{"collnamespace": catalog.CatalogSchema, "collowner": roleOID, "collisdeterministic": true}
	w.add(shared, row{"oid": defaultCollationOID, "collname": "default", "collprovider": "d", "collencoding": -1})
	for _, c := range collation.All() {
		libc := c.Provider == collation.Libc
		anyEncoding := c.Provider == collation.ICU || libc && c.ActsAsC()
		w.add(shared, row{
			"oid": types.OID(c.OID), "collname": c.Name, "collprovider": letter(c.Provider),
			"collencoding": either(anyEncoding, -1, charset.UTF8.ID),
			"collversion":  when(c.Version() != "", c.Version()),
			"collcollate":  when(libc, c.Locale), "collctype": when(libc, c.Locale), "colllocale": when(!libc, c.Locale),
		})
	}
}

// databaseLocale gives the columns of pg_database that tell its collation.
func databaseLocale(d *catalog.Database) row {
	order := cmp.Or(collation.Named(d.Collation), collation.C)
	letters := cmp.Or(collation.Named(d.Ctype), collation.C)
	if order.Provider == collation.Libc {
		return row{"datlocprovider": "c", "datcollate": order.Locale, "datctype": letters.Locale}
	}
	return row{"datlocprovider": letter(order.Provider), "datcollate": "C", "datctype": "C", "datlocale": order.Locale}
}

func (s *Snapshot) standardCollations(w *rowWriter) {
	add := func(name string) { w.add(s.namedIn("collation", catalogSchema, name), row{"pad_attribute": "NO PAD"}) }
	add("default")
	for _, c := range collation.All() {
		add(c.Name)
	}
}

func (s *Snapshot) standardCharacterSets(w *rowWriter) {
	w.add(row{
		"character_set_name": "UTF8", "character_repertoire": "UCS", "form_of_use": "UTF8",
		"default_collate_catalog": s.catalog.Database(),
	})
}
