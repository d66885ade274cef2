package lower

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/builtin"
	"github.com/orieldb/oriel/sql/types"
)

// splitByDirectArguments serves an ordered-set aggregate whose direct arguments read keys that some
// grouping sets leave out. An aggregate reads its arguments on the input rows, where no key is NULL yet.
// So the call is made once for each way in which those keys can be missing, and the returned items pick
// among the results by GROUPING.
func splitByDirectArguments(node *plan.Aggregate) (results []plan.Item) {
	if node.Sets == nil {
		return nil
	}
	calls := node.Calls
	node.Calls = nil
	for _, call := range calls {
		keys := keysInDirectArguments(node, call)
		if len(keys) == 0 {
			node.Calls = append(node.Calls, call)
			continue
		}
		mask := &plan.Column{Name: "grouping", Of: types.Int4, Mod: types.NoMod}
		node.Groupings = append(slices.Clip(node.Groupings), plan.Grouping{Output: mask, Keys: keys})
		var masks []int64
		var variants []plan.Expr
		for _, set := range node.Sets {
			variant, bits := withoutKeys(node, call, keys, set)
			if !slices.Contains(masks, bits) {
				node.Calls = append(node.Calls, variant)
				masks, variants = append(masks, bits), append(variants, variant.Output)
			}
		}
		choice := &plan.Case{Operation: plan.Op(call.Output.Of)}
		equals := builtin.Registry().Exact("=", types.Int4, types.Int4)
		for i, variant := range variants {
			test := &plan.Call{Operation: plan.Op(types.Bool, mask, plan.Int(types.Int4, masks[i])), Function: equals,
				Written: 2}
			choice.Args = append(choice.Args, test, variant)
		}
		choice.Args = append(choice.Args, plan.Null(choice.Result))
		results = append(results, plan.Item{Column: call.Output, Expr: choice})
	}
	return results
}

func directArguments(call *plan.Invocation) []plan.Expr {
	if !call.Function.Aggregate.WithinGroup {
		return nil
	}
	return call.Args[:len(call.Args)-len(call.OrderBy)]
}

// replaceKeys returns e with each outermost key in it replaced by what with returns for the key's index.
func replaceKeys(node *plan.Aggregate, e plan.Expr, with func(key int) plan.Expr) plan.Expr {
	return plan.Replace(e, func(e plan.Expr) plan.Expr {
		if key := slices.IndexFunc(node.Keys, func(item plan.Item) bool { return plan.Equal(item.Expr, e) }); key >= 0 {
			return with(key)
		}
		return nil
	})
}

func keysInDirectArguments(node *plan.Aggregate, call *plan.Invocation) (keys []int) {
	for _, arg := range directArguments(call) {
		replaceKeys(node, arg, func(key int) plan.Expr {
			if !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
			return node.Keys[key].Expr
		})
	}
	return keys
}

// withoutKeys returns the call as a grouping set sees it, and the value that GROUPING(keys) has there.
func withoutKeys(node *plan.Aggregate, call *plan.Invocation, keys, set []int) (variant *plan.Invocation, bits int64) {
	variant = new(*call)
	variant.Output = plan.NewColumn(call.Output.Name, call.Output)
	variant.Args, variant.OrderBy = slices.Clone(call.Args), slices.Clone(call.OrderBy)
	for i, arg := range directArguments(call) {
		variant.Args[i] = replaceKeys(node, arg, func(key int) plan.Expr {
			if slices.Contains(set, key) {
				return node.Keys[key].Expr
			}
			return plan.Null(node.Keys[key].Expr.Type())
		})
	}
	for _, key := range keys {
		bits <<= 1
		if !slices.Contains(set, key) {
			bits |= 1
		}
	}
	return variant, bits
}
