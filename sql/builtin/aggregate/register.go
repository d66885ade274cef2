// Package aggregate is the family of built-in aggregates. It is a part of the server, not an API.
package aggregate

import (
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
}

type constructor = func(*function.AggregateCall) function.States

// define registers an aggregate, and returns it for further description.
func define(r *function.Registry, name string, result *types.Type, newStates constructor, args ...*types.Type) *function.Aggregate {
	aggregate := &function.Aggregate{NewStates: newStates}
	r.Add(&function.Function{Name: name, Args: args, Result: result, Aggregate: aggregate})
	return aggregate
}
