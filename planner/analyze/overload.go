package analyze

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// This file is chapter 10 of PostgreSQL's manual, "Type Conversion", for functions and operators alike.

// candidate is an overload, fitted to the shape of a call.
type candidate struct {
	function *function.Function
	// declared is the type that it wants for each argument as written, and slots, if the call
	// names arguments, the position of each in the function's list.
	declared []*types.Type
	slots    []int
	// named is the number of arguments that have names.
	named int
}

// fit returns how f takes n arguments, the last of which have the given names.
func fit(f *function.Function, n int, names []string, spread bool) (candidate, bool) {
	c, width := candidate{function: f}, len(f.Args)
	switch {
	case len(names) > 0:
		return fitNamed(f, n, names)
	case f.Variadic && !spread && n >= width:
		c.declared = slices.Concat(f.Args, slices.Repeat(f.Args[width-1:], n-width))
	case n > width || n < width-len(f.Defaults):
		return c, false
	case f.Variadic && spread && n == width && f.Args[n-1] != types.Any:
		c.declared = append(slices.Clone(f.Args[:n-1]), spreadType(f.Args[n-1]))
	default:
		c.declared = f.Args[:n]
	}
	return c, true
}

func spreadType(elem *types.Type) *types.Type {
	if elem == types.AnyCompatible {
		return types.AnyCompatibleArray
	}
	if elem.Array == nil {
		return types.AnyArray
	}
	return elem.Array
}

func fitNamed(f *function.Function, n int, names []string) (candidate, bool) {
	c := candidate{function: f, named: len(names)}
	if n > len(f.Args) || f.Variadic {
		return c, false
	}
	for i := range n {
		slot := i
		if named := i - (n - len(names)); named >= 0 {
			slot = slices.Index(f.ArgNames, names[named])
		}
		if slot < 0 || slices.Contains(c.slots, slot) {
			return c, false
		}
		c.slots, c.declared = append(c.slots, slot), append(c.declared, f.Args[slot])
	}
	for slot := range len(f.Args) - len(f.Defaults) {
		if !slices.Contains(c.slots, slot) {
			return c, false
		}
	}
	return c, true
}

// candidates fits overloads to a call. They are in the order of the search path.
func (a *analyzer) candidates(overloads []*function.Function, n int, names []string, spread bool) (list []candidate) {
	mayHaveTwins := false
	for _, f := range overloads {
		c, ok := fit(f, n, names, spread)
		if !ok {
			continue
		}
		// Twins look the same to this call. Built-in functions that take just these arguments never are.
		mayHaveTwins = mayHaveTwins || !f.IsBuiltin() || f.Variadic || n != len(f.Args)
		twin := -1
		if mayHaveTwins {
			twin = slices.IndexFunc(list, func(other candidate) bool { return slices.Equal(other.declared, c.declared) })
		}
		if twin < 0 {
			list = append(list, c)
			continue
		}
		// The earlier schema wins, and in one schema the plain function over the variadic.
		switch earlier := list[twin].function; {
		case earlier.Schema != f.Schema || f.Variadic && !earlier.Variadic:
		case earlier.Variadic && !f.Variadic || f.IsBuiltin() && !f.Variadic && n == len(f.Args):
			list[twin] = c
		case !f.IsBuiltin():
			list = append(list, c) // The call is ambiguous, unless a third function suits it better.
		}
	}
	return list
}

func exactly(list []candidate, actual []*types.Type) (matches []candidate) {
	for _, c := range list {
		if slices.Equal(c.declared, actual) {
			matches = append(matches, c)
		}
	}
	return matches
}

// best narrows list to the candidates that suit the argument types best: one, unless the call is
// wrong or ambiguous.
func (a *analyzer) best(list []candidate, actual []*types.Type) []candidate {
	list = slices.DeleteFunc(list, func(c candidate) bool { return !a.accepts(c.declared, actual) })
	actual = underlying(actual)
	list = keepHighest(list, actual, func(declared, actual *types.Type) bool { return declared == actual })
	list = keepHighest(list, actual, func(declared, actual *types.Type) bool {
		return declared == actual || declared.Preferred && declared.Category == actual.Category
	})
	if len(list) <= 1 || !slices.Contains(actual, types.Unknown) {
		return list
	}
	if narrowed := byCategoryOfUnknowns(list, actual); len(narrowed) > 0 {
		list = narrowed
	}
	// As a last resort, take the unknown arguments to be like the known ones, if those are alike.
	known := slices.Compact(slices.DeleteFunc(slices.Clone(actual), func(t *types.Type) bool { return t == types.Unknown }))
	if len(list) > 1 && len(known) == 1 {
		assumed := slices.Repeat(known, len(actual))
		if narrowed := slices.DeleteFunc(slices.Clone(list), func(c candidate) bool { return !a.accepts(c.declared, assumed) }); len(narrowed) == 1 {
			return narrowed
		}
	}
	return list
}

// keepHighest keeps the candidates for which matches holds at the most known arguments.
func keepHighest(list []candidate, actual []*types.Type, matches func(declared, actual *types.Type) bool) []candidate {
	kept, highest := list[:0], 0
	for _, c := range list {
		score := 0
		for i, t := range actual {
			if t != types.Unknown && matches(c.declared[i], t) {
				score++
			}
		}
		if score > highest {
			kept, highest = kept[:0], score
		}
		if score == highest {
			kept = append(kept, c)
		}
	}
	return kept
}

// byCategoryOfUnknowns reads each unknown argument as a string if any candidate takes one there,
// or else as the only category on offer, and prefers that category's preferred type.
func byCategoryOfUnknowns(list []candidate, actual []*types.Type) []candidate {
	kept := slices.Clone(list)
	for i, t := range actual {
		if t != types.Unknown {
			continue
		}
		category := list[0].declared[i].Category
		if slices.ContainsFunc(list, func(c candidate) bool { return c.declared[i].Category == types.CategoryString }) {
			category = types.CategoryString
		} else if slices.ContainsFunc(list, func(c candidate) bool { return c.declared[i].Category != category }) {
			return nil
		}
		preferred := slices.ContainsFunc(list, func(c candidate) bool { return c.declared[i].Category == category && c.declared[i].Preferred })
		kept = slices.DeleteFunc(kept, func(c candidate) bool {
			return c.declared[i].Category != category || preferred && !c.declared[i].Preferred
		})
	}
	return kept
}

func (a *analyzer) accepts(declared, actual []*types.Type) bool {
	for i, t := range declared {
		if t != types.Any && !t.IsPolymorphic() && !a.coercesImplicitly(actual[i], t) {
			return false
		}
	}
	_, ok := a.instantiate(declared, actual)
	return ok
}

// apply converts the arguments for the chosen candidate, puts them in its order and adds defaults.
func (a *analyzer) apply(c candidate, args []plan.Expr, at int32) *plan.Call {
	f := c.function
	if f.Volatility == function.Volatile {
		a.volatiles++
	}
	in, _ := a.instantiate(c.declared, plan.TypesOf(args))
	call := &plan.Call{Function: f, Fields: f.Columns, Written: len(args)}
	call.Result, call.Args = in.concrete(f.Result, at), make([]plan.Expr, max(len(args), len(f.Args)))
	for i, arg := range args {
		if c.declared[i] != types.Any {
			arg = a.implicit(arg, in.concrete(c.declared[i], at))
		}
		if c.slots != nil {
			i = c.slots[i]
		}
		call.Args[i] = arg
		// A function such as unnest or json_populate_record passes the shape of its argument's records on.
		if call.Fields == nil && f.Result.IsPolymorphic() {
			call.Fields = plan.FieldsOf(arg)
		}
	}
	for i, arg := range call.Args {
		if arg == nil && f.OID == 0 {
			text := f.Defaults[i-(len(f.Args)-len(f.Defaults))]
			if text == function.NullDefault {
				call.Args[i] = plan.Null(in.concrete(f.Args[i], at))
				continue
			}
			call.Args[i] = plan.NewConst(f.Args[i], a.parseValue([]byte(text), f.Args[i], types.NoMod, at))
		}
	}
	if c.slots != nil {
		call.Written, call.Named = len(args)-c.named, c.slots[len(args)-c.named:]
	}
	if call.Result.IsRow() && call.Result != types.Record {
		call.Fields = call.Result.Fields
	}
	if f.OID != 0 {
		a.completeRoutineCall(c, in, call, at)
	}
	a.collateArguments(f, call.Args)
	return call
}
