// Package temporal is the family of operators, casts and functions on dates, times and intervals.
// It is a part of the server, not an API.
package temporal

import (
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// Register adds the family to r.
func Register(r *function.Registry) {
	registerOperators(r)
	registerComparisons(r)
	registerCasts(r)
	registerExtract(r)
	registerTruncation(r)
	registerZones(r)
	registerConstructors(r)
	registerOverlaps(r)
	registerClock(r)
	registerSeries(r)
}

type interval = datetime.Interval

var args = function.Args

// stampType is timestamp or timestamptz, which share their code: the first is the second in UTC.
type stampType struct{ *types.Type }

var (
	local, zoned = stampType{types.Timestamp}, stampType{types.TimestampTZ}
	stampTypes   = []stampType{local, zoned}
)

// zone returns the zone on whose clocks the type's values are read.
func (t stampType) zone(c *function.Call) *datetime.Zone {
	if t == zoned {
		return c.Env.Time.TimeZone()
	}
	return datetime.UTC
}

// volatility is that of a function that calls zone.
func (t stampType) volatility() function.Volatility {
	if t == zoned {
		return function.Stable
	}
	return function.Immutable
}
