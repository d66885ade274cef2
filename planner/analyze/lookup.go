package analyze

import (
	"fmt"
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/builtin/ranges"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// This file finds the functions that a name can mean. The built-in ones are the same in every
// database, and come from the registry. All others come from the catalog, and stored SQL binds them.

// callKey identifies a call in plan.BoundFunction.
func callKey(schema, name string, actual []*types.Type, names []string) string {
	key := fmt.Sprintf("%q.%q", schema, name)
	for _, t := range actual {
		key += fmt.Sprintf(" %d", t.OID)
	}
	for _, argument := range names {
		key += fmt.Sprintf(" %q", argument)
	}
	return key
}

// usersFunctions returns the functions of a name that are not built in: in stored SQL, only the one
// that the call with this key was bound to.
func (a *analyzer) usersFunctions(schema, name, key string) []*function.Function {
	if a.frozen == nil {
		return a.Catalog.Functions(schema, name)
	}
	for _, bound := range a.frozen.Functions {
		if bound.Call != key {
			continue
		}
		if f := a.Catalog.FunctionByOID(bound.OID); f != nil {
			return []*function.Function{f}
		}
	}
	return nil
}

// overloads returns all functions that a call can mean, in the order of the search path.
func (a *analyzer) overloads(schema, name, key string) []*function.Function {
	builtins := a.Functions.Overloads(name)
	if name == pathVariables || name == plan.NextIdentity {
		builtins = nil
	}
	if schema == function.CatalogSchema || schema == "information_schema" {
		return builtins
	}
	users := a.usersFunctions(schema, name, key)
	switch {
	case len(users) > 0 && a.frozen != nil:
		return users
	case schema != "":
		return slices.Concat(users, a.ofExtension(schema, builtins))
	case len(users) == 0:
		return builtins
	}
	early := 0
	for early < len(users) && a.Catalog.PrecedesBuiltins(users[early].Schema) {
		early++
	}
	return slices.Concat(users[:early], builtins, users[early:])
}

// ofExtension returns those of some built-in functions or operators that the extension citext puts
// into its schema, if this is that schema.
func (a *analyzer) ofExtension(schema string, builtins []*function.Function) (list []*function.Function) {
	for _, f := range builtins {
		if len(f.Args) == 0 || !f.Args[0].IsCitext() {
			continue
		}
		if a.frozen != nil || a.Catalog.Type(schema, f.Args[0].Name) == f.Args[0] {
			list = append(list, f)
		}
	}
	return list
}

// bindFunction notes, for SQL that is being stored, what a call means.
func (a *analyzer) bindFunction(key string, f *function.Function) {
	bound := plan.BoundFunction{Call: key, OID: f.OID}
	if a.recording != nil && !f.IsBuiltin() && !slices.Contains(a.recording.Functions, bound) {
		a.recording.Functions = append(a.recording.Functions, bound)
	}
}

// typeFunctions returns the constructors of a user's range or multirange type, which have its name.
func typeFunctions(t *types.Type) []*function.Function {
	if t == nil || t.Ranges == nil || t.IsBuiltin() {
		return nil
	}
	return ranges.Constructors(t)
}
