// Package aggregate is the family of built-in aggregates. It is a part of the server, not an API.
package aggregate

import (
	"github.com/orieldb/oriel/internal/moments"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// Register adds the family to r.
func Register(r *function.Registry) {
	registerCounts(r)
	registerExactSums(r)
	registerFloatSums(r)
	registerIntervalSums(r)
	registerMoney(r)
	registerExtremes(r)
	registerLogic(r)
	registerSpreads(r)
	registerRegressions(r)
	registerCollections(r)
	registerPercentiles(r)
	registerHypotheticals(r)
	registerRanges(r)
	registerPicks(r)
	registerExponentials(r)
	registerDeviations(r)
}

type constructor = func(*function.AggregateCall) function.States

// traits has what all overloads of a name declare.
var traits = map[string]function.Aggregate{
	"count":           {Kind: function.Count},
	"sum":             {Kind: function.Sum},
	"avg":             {Kind: function.Avg},
	"min":             {Kind: function.Min, Idempotent: true},
	"max":             {Kind: function.Max, Idempotent: true},
	"bool_and":        {Kind: function.BoolAnd, Idempotent: true},
	"every":           {Kind: function.BoolAnd, Idempotent: true},
	"bool_or":         {Kind: function.BoolOr, Idempotent: true},
	"bit_and":         {Idempotent: true},
	"bit_or":          {Idempotent: true},
	"mode":            {Kind: function.Mode},
	"percentile_cont": {Kind: function.PercentileCont},
	"percentile_disc": {Kind: function.PercentileDisc},
}

// define registers an aggregate, and returns it for further description.
func define(r *function.Registry, name string, result *types.Type, newStates constructor, args ...*types.Type) *function.Aggregate {
	aggregate := new(traits[name])
	aggregate.NewStates = newStates
	aggregate.Regression = moments.Regressions[name]
	if spread, ok := moments.Spreads[name]; ok {
		aggregate.Spread = &spread
	}
	r.Add(&function.Function{
		Name: name, Args: args, Result: result, Aggregate: aggregate, Private: result.IsCitext(),
		Collates: aggregate.Kind == function.Min || aggregate.Kind == function.Max,
	})
	return aggregate
}

// supplement is define for an aggregate that PostgreSQL lacks.
func supplement(
	r *function.Registry, name string, kind function.AggregateKind, result *types.Type, newStates constructor,
	args ...*types.Type,
) *function.Aggregate {
	aggregate := &function.Aggregate{NewStates: newStates, Kind: kind}
	r.Add(&function.Function{Name: name, Args: args, Result: result, Aggregate: aggregate, Supplemental: true})
	return aggregate
}
