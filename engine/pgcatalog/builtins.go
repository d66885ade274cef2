package pgcatalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// The OIDs of built-in objects. Those that clients know by heart are PostgreSQL's.
const (
	heapOID              types.OID = 2
	roleOID              types.OID = 10
	defaultCollationOID  types.OID = 100
	btreeOID             types.OID = 403
	defaultTablespaceOID types.OID = 1663

	// Routines, casts and operator classes are numbered on from these, and so may differ between releases.
	firstNamedOID   types.OID = 5200
	firstRoutineOID types.OID = 6500
	firstCastOID    types.OID = 10000
	firstOpclassOID types.OID = 11000
)

var accessMethods = map[string]types.OID{"btree": btreeOID, "hash": 405, "gist": 783, "gin": 2742, "brin": 3580, "spgist": 4000}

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
	switch t = t.Underlying(); {
	case t == types.Varchar || t == types.Citext || t == types.UnicodeCitext:
		t = types.Text
	case t.Elem != nil:
		t = types.AnyArray
	case t.IsEnum():
		t = types.AnyEnum
	case t.IsRange():
		t = types.AnyRange
	case t.IsMultirange():
		t = types.AnyMultirange
	case t.IsRow():
		t = types.Record
	}
	return firstOpclassOID + types.OID(slices.Index(types.All(), t))
}

func (*Snapshot) fillOperatorClasses(w *rowWriter) {
	for i, t := range types.All() {
		oid := firstOpclassOID + types.OID(i)
		generic := slices.Contains(function.Args(types.AnyArray, types.AnyEnum, types.AnyRange, types.AnyMultirange), t)
		if opclassOf(t) == oid && (generic || !t.Unordered && t.Array != nil) {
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

func (*Snapshot) fillTablespaces(w *rowWriter) {
	w.add(row{"oid": defaultTablespaceOID, "spcname": "pg_default", "spcowner": roleOID})
}
