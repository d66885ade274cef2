package datetime

import (
	"math"
	"time"

	"github.com/orieldb/oriel/sql/pgerr"
)

// Lengths of time, without clock changes.
const (
	MicrosPerSecond = 1_000_000
	MicrosPerMinute = 60 * MicrosPerSecond
	MicrosPerHour   = 60 * MicrosPerMinute
	MicrosPerDay    = 24 * MicrosPerHour
	SecondsPerDay   = 86_400
)

// The infinities.
const (
	DateMinusInfinity = math.MinInt32
	DateInfinity      = math.MaxInt32
	MinusInfinity     = math.MinInt64
	Infinity          = math.MaxInt64
)

const (
	// JulianEpoch is the Julian day of 2000-01-01.
	JulianEpoch = 2_451_545
	// UnixEpoch is the date 1970-01-01.
	UnixEpoch = -10_957

	minDate          = -JulianEpoch  // 4714-11-24 BC
	endDate          = 2_145_031_949 // 5874898-01-01
	endTimestampDate = 106_751_983   // 294277-01-01
	minTimestamp     = minDate * MicrosPerDay
	endTimestamp     = endTimestampDate * MicrosPerDay

	daysPerCycle = 146_097 // The calendar repeats every 400 years, weekdays included.
)

// The errors of values that leave their type's range.
var (
	ErrDateRange      = overflow("date out of range")
	ErrTimestampRange = overflow("timestamp out of range")
	ErrIntervalRange  = overflow("interval out of range")
	ErrOffsetRange    = pgerr.New(pgerr.InvalidTimeZoneDisplacementValue, "time zone displacement out of range")
)

func overflow(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.DatetimeFieldOverflow, format, args...)
}

// MonthNames and DayNames are the English names, from January and from Sunday.
var (
	MonthNames = [...]string{
		"January", "February", "March", "April", "May", "June",
		"July", "August", "September", "October", "November", "December",
	}
	DayNames = [...]string{"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"}
)

// IsFinite reports whether a timestamp is neither infinity.
func IsFinite(ts int64) bool { return ts != Infinity && ts != MinusInfinity }

// IsFiniteDate reports whether a date is neither infinity.
func IsFiniteDate(date int64) bool { return date != DateInfinity && date != DateMinusInfinity }

// ValidTimestamp reports whether ts is finite and in the range of the type.
func ValidTimestamp(ts int64) bool { return minTimestamp <= ts && ts < endTimestamp }

// ValidDate reports whether date is finite and in the range of the type.
func ValidDate(date int64) bool { return minDate <= date && date < endDate }

// FloorDiv divides by a positive number, rounding down; the remainder is never negative.
func FloorDiv(a, b int64) (quotient, remainder int64) {
	quotient, remainder = a/b, a%b
	if remainder < 0 {
		return quotient - 1, remainder + b
	}
	return quotient, remainder
}

// Split returns the date and the time of day of a finite timestamp.
func Split(ts int64) (date, micros int64) { return FloorDiv(ts, MicrosPerDay) }

// Join is the inverse of Split. It admits a few days beyond the range of timestamps, so that the
// caller can apply an offset before it checks the result.
func Join(date, micros int64) (ts int64, ok bool) {
	if date < minDate-30 || date > endTimestampDate+1 {
		return 0, false
	}
	return add64(date*MicrosPerDay, micros)
}

// SplitTime returns the fields of a time of day, or of an interval's time, each with its sign.
func SplitTime(micros int64) (hour, minute, second, micro int64) {
	return micros / MicrosPerHour, micros / MicrosPerMinute % 60, micros / MicrosPerSecond % 60, micros % MicrosPerSecond
}

// DateOf returns the date of a day in a month from 1 to 12. Excess days run on into later months.
func DateOf(year, month, day int64) int64 {
	if month <= 2 { // Years start in March here, which puts the leap day last.
		year, month = year-1, month+12
	}
	cycle, y := FloorDiv(year-2000, 400)
	return cycle*daysPerCycle + y*365 + y/4 - y/100 + (153*(month-3)+2)/5 + day + 59
}

// Civil is the inverse of DateOf.
func Civil(date int64) (year, month, day int64) {
	cycle, rest := FloorDiv(date-60, daysPerCycle)
	// A century has a quarter of a cycle's days, and a year a quarter of 1,461. Counted in quarters of a day,
	// and from the last quarter of each, the leap days fall at their ends.
	quarters := 4*uint32(rest) + 3
	century := quarters / daysPerCycle
	quarters = quarters%daysPerCycle | 3
	y, d := 100*century+quarters/1461, quarters%1461/4
	// Years start in March here. January and February, months 10 and 11, are in the calendar's next.
	m := (5*d + 2) / 153
	next := (m + 6) / 16
	return 2000 + cycle*400 + int64(y+next), int64(m + 3 - 12*next), int64(d-(153*m+2)/5) + 1
}

// IsLeap reports whether a year has 366 days.
func IsLeap(year int64) bool { return year%4 == 0 && (year%100 != 0 || year%400 == 0) }

// DaysInMonth returns the length of a month from 1 to 12.
func DaysInMonth(year, month int64) int64 {
	switch {
	case month != 2:
		return 30 + (month+month/8)&1
	case IsLeap(year):
		return 29
	default:
		return 28
	}
}

// Weekday counts from Sunday, which is 0.
func Weekday(date int64) int64 {
	_, weekday := FloorDiv(date+6, 7)
	return weekday
}

// Monday returns the start of the ISO week that holds date.
func Monday(date int64) int64 { return date - Weekday(date-1) }

// ISOWeek returns the ISO 8601 year and week of a date.
func ISOWeek(date int64) (year, week int64) {
	thursday := Monday(date) + 3
	year, _, _ = Civil(thursday)
	return year, (thursday-DateOf(year, 1, 1))/7 + 1
}

// DateOfISOWeek returns the Monday of an ISO 8601 week.
func DateOfISOWeek(year, week int64) int64 { return Monday(DateOf(year, 1, 4)) + (week-1)*7 }

// FromTime returns an instant as a timestamptz.
func FromTime(t time.Time) int64 { return t.UnixMicro() + UnixEpoch*MicrosPerDay }

func add64(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (sum > a) == (b > 0)
}

func sub64(a, b int64) (int64, bool) {
	difference := a - b
	return difference, (difference < a) == (b > 0)
}

func mul64(a, b int64) (int64, bool) {
	product := a * b
	return product, a == 0 || product/a == b && (a != -1 || b != math.MinInt64)
}

func fits32(n int64) bool { return n == int64(int32(n)) }
