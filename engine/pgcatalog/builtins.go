package pgcatalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// The OIDs of built-in objects. Those that clients know by heart are PostgreSQL's.
const (
	heapOID              types.OID = 2
	roleOID              types.OID = 10
	defaultCollationOID  types.OID = 100
	btreeOID             types.OID = 403
	cCollationOID        types.OID = 950
	posixCollationOID    types.OID = 951
	defaultTablespaceOID types.OID = 1663
	databaseOwnerOID     types.OID = 6171

	// Routines, casts and operator classes are numbered on from these, and so may differ between releases.
	firstRoutineOID types.OID = 6500
	firstCastOID    types.OID = 10000
	firstOpclassOID types.OID = 11000
)

var collations = map[types.OID]string{defaultCollationOID: "default", cCollationOID: "C", posixCollationOID: "POSIX"}

var accessMethods = map[string]types.OID{"btree": btreeOID, "hash": 405, "gist": 783, "gin": 2742, "brin": 3580, "spgist": 4000}

func collationNamed(name string) (types.OID, bool) {
	for oid, known := range collations {
		if known == name {
			return oid, true
		}
	}
	return 0, false
}

func collationOf(t *types.Type) types.OID {
	if t.Elem != nil {
		t = t.Elem
	}
	switch {
	case t == types.Name:
		return cCollationOID
	case t.Category == types.CategoryString || t == types.NodeTree:
		return defaultCollationOID
	}
	return 0
}

// layout returns how PostgreSQL would store a type: pg_type's typbyval, typalign and typstorage.
func layout(t *types.Type) (byValue bool, align, storage string) {
	switch {
	case t.Elem != nil:
		_, align, _ = layout(t.Elem)
		return false, either(align == "d", "d", "i"), "x"
	case t.Size == -1:
		return false, "i", either(t == types.Numeric, "m", "x")
	case t.Size == 1 || t.Size > 8 && t.Kind == vector.Bytes || t.Size < 0:
		align = "c"
	case t.Size == 2:
		align = "s"
	default:
		align = either(t.Size == 4, "i", "d")
	}
	return t.Size > 0 && t.Size <= 8, align, "p"
}

func (*Snapshot) fillTypes(w *rowWriter) {
	for _, t := range types.All() {
		byValue, align, storage := layout(t)
		pseudo := t.Category == types.CategoryPseudo || t == types.Unknown || t.Elem == types.Record
		w.add(row{
			"oid": t.OID, "typname": t.Name, "typnamespace": catalog.CatalogSchema, "typowner": roleOID, "typlen": int(t.Size),
			"typbyval": byValue, "typtype": either(pseudo, "p", "b"), "typcategory": letter(t.Category), "typispreferred": t.Preferred,
			"typisdefined": true, "typdelim": ",", "typelem": t.Elem, "typarray": t.Array, "typalign": align, "typstorage": storage,
			"typtypmod": -1, "typcollation": collationOf(t),
			"typinput": when(t.Elem != nil, arrayInOID), "typsubscript": when(t.Elem != nil, arraySubscriptOID),
		})
	}
}

// Drivers tell an array type by these two routines, which exist only as names.
const (
	arrayInOID        types.OID = 750
	arraySubscriptOID types.OID = 6179
)

var namedRoutines = map[types.OID]string{arrayInOID: "array_in", arraySubscriptOID: "array_subscript_handler"}

// routines lists the functions and operators; the first has firstRoutineOID.
func routines() []*function.Function {
	Functions()
	return functions.list
}

func routineByOID(oid types.OID) *function.Function {
	if i := int(oid) - int(firstRoutineOID); i >= 0 && i < len(routines()) {
		return routines()[i]
	}
	return nil
}

func isOperator(f *function.Function) bool {
	return strings.ContainsAny(f.Name[:1], "+-*/<>=~!@#%^&|`?")
}

func (*Snapshot) fillOperators(w *rowWriter) {
	for i, f := range routines() {
		if isOperator(f) {
			binary := len(f.Args) == 2
			w.add(row{
				"oid": firstRoutineOID + types.OID(i), "oprname": f.Name, "oprnamespace": catalog.CatalogSchema, "oprowner": roleOID,
				"oprkind": either(binary, "b", "l"), "oprleft": when(binary, f.Args[0]), "oprright": f.Args[len(f.Args)-1], "oprresult": f.Result,
			})
		}
	}
}

func (*Snapshot) fillCasts(w *rowWriter) {
	all := types.All()
	for _, from := range all {
		for _, to := range all {
			if cast := Functions().Cast(from, to); cast != nil {
				w.add(row{
					"oid": firstCastOID + types.OID(w.batch.Rows), "castsource": from, "casttarget": to,
					"castcontext": letter("iae"[cast.Context]), "castmethod": either(cast.Kernel == nil, "b", "f"),
				})
			}
		}
	}
}

// opclassOf returns the operator class by which an index orders a type.
func opclassOf(t *types.Type) types.OID {
	switch {
	case t == types.Varchar:
		t = types.Text
	case t.Elem != nil:
		t = types.AnyArray
	}
	return firstOpclassOID + types.OID(slices.Index(types.All(), t))
}

func (*Snapshot) fillOperatorClasses(w *rowWriter) {
	for i, t := range types.All() {
		oid := firstOpclassOID + types.OID(i)
		if opclassOf(t) == oid && !t.Unordered && (t.Array != nil || t == types.AnyArray) {
			w.add(row{
				"oid": oid, "opcmethod": btreeOID, "opcname": strings.TrimPrefix(t.Name, "any") + "_ops",
				"opcnamespace": catalog.CatalogSchema, "opcowner": roleOID, "opcintype": t, "opcdefault": true,
			})
		}
	}
}

func (*Snapshot) fillAccessMethods(w *rowWriter) {
	w.add(row{"oid": heapOID, "amname": "heap", "amtype": "t"})
	for _, name := range slices.Sorted(maps.Keys(accessMethods)) {
		w.add(row{"oid": accessMethods[name], "amname": name, "amtype": "i"})
	}
}

func (*Snapshot) fillCollations(w *rowWriter) {
	for _, oid := range []types.OID{defaultCollationOID, cCollationOID, posixCollationOID} {
		name, named := collations[oid], oid != defaultCollationOID
		w.add(row{
			"oid": oid, "collname": name, "collnamespace": catalog.CatalogSchema, "collowner": roleOID, "collprovider": either(named, "c", "d"),
			"collisdeterministic": true, "collencoding": -1, "collcollate": when(named, name), "collctype": when(named, name),
		})
	}
}

func (*Snapshot) fillTablespaces(w *rowWriter) {
	w.add(row{"oid": defaultTablespaceOID, "spcname": "pg_default", "spcowner": roleOID})
}
