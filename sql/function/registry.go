package function

import (
	"fmt"
	"maps"
	"slices"

	"github.com/orieldb/oriel/sql/types"
)

// Registry holds functions and casts by name. It is filled first and then only read;
// entries that come later go into a registry made by Extend.
type Registry struct {
	functions, supplements map[string][]*Function
	casts                  map[[2]*types.Type]*Cast
}

// NewRegistry returns an empty registry.
func NewRegistry() *Registry {
	return &Registry{
		functions: map[string][]*Function{}, supplements: map[string][]*Function{}, casts: map[[2]*types.Type]*Cast{},
	}
}

// Extend returns a registry that starts with the entries of r, and leaves r as it is.
func (r *Registry) Extend() *Registry {
	return &Registry{functions: maps.Clone(r.functions), supplements: maps.Clone(r.supplements), casts: maps.Clone(r.casts)}
}

// Add registers an overload of a built-in function. Registering a signature twice is a programming error.
func (r *Registry) Add(f *Function) {
	if r.Exact(f.Name, f.Args...) != nil {
		panic(fmt.Sprintf("function %s%v is registered twice", f.Name, f.Args))
	}
	f.Schema = CatalogSchema
	byName := r.functions
	if f.Supplemental {
		byName = r.supplements
	}
	byName[f.Name] = append(slices.Clip(byName[f.Name]), f)
}

// Scalar registers an immutable, strict function, and returns it for further description.
func (r *Registry) Scalar(name string, args []*types.Type, result *types.Type, kernel Kernel) *Function {
	f := &Function{Name: name, Args: args, Result: result, Scalar: kernel}
	r.Add(f)
	return f
}

// Args abbreviates a list of argument types.
func Args(list ...*types.Type) []*types.Type { return list }

// AddCast registers a cast.
func (r *Registry) AddCast(c *Cast) { r.casts[[2]*types.Type{c.From, c.To}] = c }

// Overloads returns the functions, or operators, of one name.
func (r *Registry) Overloads(name string) []*Function { return r.functions[name] }

// Supplements returns the supplemental functions of a name, which no other method does.
func (r *Registry) Supplements(name string) []*Function { return r.supplements[name] }

// Exact returns the overload declared with these argument types, or nil.
func (r *Registry) Exact(name string, args ...*types.Type) *Function {
	for _, f := range r.functions[name] {
		if slices.Equal(f.Args, args) {
			return f
		}
	}
	return nil
}

// Cast returns the registered cast between two types, or nil.
func (r *Registry) Cast(from, to *types.Type) *Cast { return r.casts[[2]*types.Type{from, to}] }

// Names returns the names of all functions and operators that are not private, sorted.
func (r *Registry) Names() []string {
	names := slices.Sorted(maps.Keys(r.functions))
	return slices.DeleteFunc(names, func(name string) bool { return len(r.Public(name)) == 0 })
}

// Public returns the overloads of a name that are not private.
func (r *Registry) Public(name string) []*Function {
	return slices.DeleteFunc(slices.Clone(r.functions[name]), func(f *Function) bool { return f.Private })
}
