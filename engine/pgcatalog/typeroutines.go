package pgcatalog

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// PostgreSQL has routines that read and write each type, by whose names drivers tell the kinds of
// type apart. Here they exist only as names: pg_proc lists them, and no query can call them.

const (
	arrayInOID        types.OID = 750
	arraySubscriptOID types.OID = 6179
)

var codecSuffixes = []string{"in", "out", "recv", "send"}

// codecPrefix returns how the names of a type's routines start.
func codecPrefix(t *types.Type) string {
	joined := []string{
		"bool", "bytea", "char", "name", "int2", "int4", "int8", "int2vector", "oidvector", "text", "oid", "tid", "xid",
		"xid8", "cid", "float4", "float8", "unknown", "bpchar", "varchar", "aclitem", "tsvector", "citext",
	}
	switch {
	case t.Base != nil:
		return "domain_"
	case t.IsBuiltin() && (slices.Contains(joined, t.Name) || strings.HasPrefix(t.Name, "reg")):
		return t.Name
	case t.Elem != nil:
		return "array_"
	case t.IsEnum():
		return "enum_"
	case t.IsRange():
		return "range_"
	case t.IsMultirange():
		return "multirange_"
	case t.IsRow():
		return "record_"
	case t == types.Money:
		return "cash_"
	case t.Name == "refcursor":
		return "text"
	}
	return t.Name + "_"
}

var namedRoutineOIDs = sync.OnceValue(func() map[string]types.OID {
	prefixes := []string{"domain_", "enum_", "citext"}
	for _, t := range types.All() {
		prefixes = append(prefixes, codecPrefix(t))
	}
	names := slices.Clone(catalog.SubtypeDiffs)
	for _, prefix := range prefixes {
		for _, suffix := range codecSuffixes {
			names = append(names, prefix+suffix)
		}
	}
	slices.Sort(names)
	oids := map[string]types.OID{}
	for i, name := range slices.Compact(names) {
		oids[name] = firstNamedOID + types.OID(i)
	}
	oids["array_in"], oids["array_subscript_handler"] = arrayInOID, arraySubscriptOID
	return oids
})

func namedRoutine(oid types.OID) (string, bool) {
	for name, known := range namedRoutineOIDs() {
		if known == oid {
			return name, true
		}
	}
	return "", false
}

// codecRoutines gives the columns of pg_type that name routines.
func codecRoutines(t *types.Type) row {
	oids := namedRoutineOIDs()
	reads, writes := codecPrefix(t), codecPrefix(t.Underlying())
	return row{
		"typinput": oids[reads+"in"], "typoutput": oids[writes+"out"], "typreceive": oids[reads+"recv"],
		"typsend": oids[writes+"send"], "typsubscript": when(t.Elem != nil && t.Base == nil, arraySubscriptOID),
	}
}

func fillNamedRoutines(w *rowWriter) {
	oids := namedRoutineOIDs()
	for _, name := range slices.Sorted(maps.Keys(oids)) {
		if len(Functions().Overloads(name)) > 0 {
			continue
		}
		w.add(row{
			"oid": oids[name], "proname": name, "pronamespace": catalog.CatalogSchema, "proowner": roleOID,
			"prolang": languageOIDs[plan.Internal], "procost": 1.0, "prosrc": name, "prokind": "f", "proisstrict": true,
			"provolatile": "s", "proparallel": "s", "pronargs": 1, "prorettype": types.Internal,
			"proargtypes": function.Args(types.Internal),
		})
	}
}
