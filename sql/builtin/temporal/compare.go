package temporal

import (
	"cmp"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// registerComparisons adds those between different types. Unlike a cast, they never overflow.
func registerComparisons(r *function.Registry) {
	for name, holds := range map[string][3]bool{
		"<": {true, false, false}, "<=": {true, true, false}, "=": {false, true, false},
		">": {false, false, true}, ">=": {false, true, true}, "<>": {true, false, true},
	} {
		add := func(narrow *types.Type, wide stampType, widen func(*datetime.Zone, int64) int64) {
			kernel := func(sign int) function.Kernel {
				return func(c *function.Call) error {
					zone := wide.zone(c)
					return mapPairs(c, func(a, b int64) (bool, error) { return holds[1+sign*cmp.Compare(widen(zone, a), b)], nil })
				}
			}
			for _, f := range []*function.Function{
				r.Scalar(name, args(narrow, wide.Type), types.Bool, kernel(1)),
				r.Scalar(name, args(wide.Type, narrow), types.Bool, swapped(kernel(-1))),
			} {
				f.Volatility, f.Total = wide.volatility(), true
			}
		}
		add(types.Date, local, widenDate)
		add(types.Date, zoned, widenDate)
		add(types.Timestamp, zoned, widenTimestamp)
	}
}

func widenDate(zone *datetime.Zone, date int64) int64 {
	if !datetime.IsFiniteDate(date) {
		infinite, _ := zone.Midnight(date)
		return infinite
	}
	if midnight, ok := datetime.Join(date, 0); ok {
		return widenTimestamp(zone, midnight)
	}
	return datetime.Infinity - 1
}

func widenTimestamp(zone *datetime.Zone, ts int64) int64 {
	if !datetime.IsFinite(ts) {
		return ts
	}
	return ts - zone.OffsetOfLocal(ts)*datetime.MicrosPerSecond
}
