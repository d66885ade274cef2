// Package datetime implements PostgreSQL's dates, times, timestamps and intervals.
// It is a part of the server, not an API.
//
// All but intervals are int64s that order as their values do. The forms are stored, so they are fixed:
//
//	date         days from 2000-01-01; the extremes of int32 are the infinities
//	timestamp    microseconds from 2000-01-01; the extremes of int64 are the infinities
//	timestamptz  the same, in UTC
//	time         microseconds from midnight, up to and including 24:00
//	timetz       (time - offset, in microseconds) << 21 | (1<<20 - offset, in seconds)
//
// The offset of a zone is in seconds east of Greenwich. Years are astronomical: 0 is 1 BC.
package datetime
