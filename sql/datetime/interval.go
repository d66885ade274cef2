// Package datetime implements PostgreSQL's dates, times, timestamps and intervals.
//
// Dates count days, and timestamps microseconds, from 2000-01-01, as the protocol does.
package datetime

import "cmp"

// MicrosPerDay is the length of a day without a clock change.
const MicrosPerDay = 86_400_000_000

// Interval keeps months, days and time apart, as none is a fixed multiple of another.
type Interval struct {
	Micros int64
	Days   int32
	Months int32
}

// Span is the length by which intervals order, counting a month as 30 days:
// whole days, and a remainder in [0, MicrosPerDay).
func (iv Interval) Span() (days, micros int64) {
	days = int64(iv.Months)*30 + int64(iv.Days) + iv.Micros/MicrosPerDay
	micros = iv.Micros % MicrosPerDay
	if micros < 0 {
		return days - 1, micros + MicrosPerDay
	}
	return days, micros
}

// Compare orders intervals by Span, so that 1 month equals 30 days.
func (iv Interval) Compare(other Interval) int {
	days, micros := iv.Span()
	otherDays, otherMicros := other.Span()
	return cmp.Or(cmp.Compare(days, otherDays), cmp.Compare(micros, otherMicros))
}
