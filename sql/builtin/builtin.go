// Package builtin assembles the families of built-in functions. It is a part of the server, not an API.
package builtin

import (
	"github.com/orieldb/oriel/sql/builtin/network"
	"github.com/orieldb/oriel/sql/builtin/ranges"
	"github.com/orieldb/oriel/sql/builtin/timeseries"
	"sync"

	"github.com/orieldb/oriel/sql/builtin/aggregate"
	"github.com/orieldb/oriel/sql/builtin/array"
	"github.com/orieldb/oriel/sql/builtin/compare"
	"github.com/orieldb/oriel/sql/builtin/format"
	"github.com/orieldb/oriel/sql/builtin/json"
	"github.com/orieldb/oriel/sql/builtin/number"
	"github.com/orieldb/oriel/sql/builtin/temporal"
	"github.com/orieldb/oriel/sql/builtin/text"
	"github.com/orieldb/oriel/sql/function"
)

// Registry returns the functions, operators and casts that need no session.
// It is shared: to add entries, Extend it.
var Registry = sync.OnceValue(func() *function.Registry {
	r := function.NewRegistry()
	compare.Register(r)
	number.Register(r)
	text.Register(r)
	array.Register(r)
	json.Register(r)
	temporal.Register(r)
	timeseries.Register(r)
	format.Register(r)
	aggregate.Register(r)
	registerWindowFunctions(r)
	registerTypeOf(r)
	registerEnums(r)
	ranges.Register(r)
	network.Register(r)
	registerSupport(r)
	registerOperatorNames(r)
	return r
})
