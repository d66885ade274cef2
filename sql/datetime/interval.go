package datetime

import (
	"cmp"
	"math"

	"github.com/orieldb/oriel/sql/pgerr"
)

// Interval keeps months, days and time apart, as none is a fixed multiple of another.
type Interval struct {
	Micros int64
	Days   int32
	Months int32
}

// The infinite intervals, which order beyond all others.
var (
	IntervalInfinity      = Interval{math.MaxInt64, math.MaxInt32, math.MaxInt32}
	IntervalMinusInfinity = Interval{math.MinInt64, math.MinInt32, math.MinInt32}
)

// MakeInterval returns a finite interval, or fails if the parts do not fit one.
func MakeInterval(months, days, micros int64) (Interval, error) {
	iv := Interval{micros, int32(days), int32(months)}
	if !fits32(months) || !fits32(days) || !iv.IsFinite() {
		return Interval{}, ErrIntervalRange
	}
	return iv, nil
}

// IsFinite reports whether iv is neither infinity.
func (iv Interval) IsFinite() bool {
	return IsFinite(iv.Micros) || iv != IntervalInfinity && iv != IntervalMinusInfinity
}

// Span is the length by which intervals order, counting a month as 30 days:
// whole days, and a remainder in [0, MicrosPerDay).
func (iv Interval) Span() (days, micros int64) {
	days, micros = Split(iv.Micros)
	return days + int64(iv.Months)*30 + int64(iv.Days), micros
}

// Length is Span in microseconds, for an interval whose days and whose time are each within 90,000 years.
func (iv Interval) Length() (micros int64, ok bool) {
	const mostDays, mostMicros = 1 << 25, 1 << 62
	days := int64(iv.Months)*30 + int64(iv.Days)
	ok = uint64(days+mostDays) < 2*mostDays && uint64(iv.Micros+mostMicros) < 2*mostMicros
	return days*MicrosPerDay + iv.Micros, ok
}

// Compare orders intervals by Span, so that 1 month equals 30 days.
func (iv Interval) Compare(other Interval) int {
	// The time of most intervals is under a day, and then needs no division.
	if uint64(iv.Micros) < MicrosPerDay && uint64(other.Micros) < MicrosPerDay && iv.Months == other.Months {
		if iv.Days != other.Days {
			return cmp.Compare(iv.Days, other.Days)
		}
		return cmp.Compare(iv.Micros, other.Micros)
	}
	days, micros := iv.Span()
	otherDays, otherMicros := other.Span()
	if days != otherDays {
		return cmp.Compare(days, otherDays)
	}
	return cmp.Compare(micros, otherMicros)
}

// Sign compares iv with zero.
func (iv Interval) Sign() int { return iv.Compare(Interval{}) }

func infiniteInterval(positive bool) Interval {
	if positive {
		return IntervalInfinity
	}
	return IntervalMinusInfinity
}

// Negate returns -iv.
func (iv Interval) Negate() (Interval, error) { return Interval{}.Sub(iv) }

// Add returns iv + other.
func (iv Interval) Add(other Interval) (Interval, error) {
	if !iv.IsFinite() || !other.IsFinite() {
		return addInfinite(iv, other)
	}
	micros, ok := add64(iv.Micros, other.Micros)
	if !ok {
		return Interval{}, ErrIntervalRange
	}
	return MakeInterval(int64(iv.Months)+int64(other.Months), int64(iv.Days)+int64(other.Days), micros)
}

// Sub returns iv - other.
func (iv Interval) Sub(other Interval) (Interval, error) {
	switch {
	case !other.IsFinite():
		return addInfinite(iv, infiniteInterval(other.Micros < 0))
	case !iv.IsFinite():
		return iv, nil
	}
	micros, ok := sub64(iv.Micros, other.Micros)
	if !ok {
		return Interval{}, ErrIntervalRange
	}
	return MakeInterval(int64(iv.Months)-int64(other.Months), int64(iv.Days)-int64(other.Days), micros)
}

func addInfinite(a, b Interval) (Interval, error) {
	switch {
	case a.IsFinite():
		return b, nil
	case b.IsFinite() || a == b:
		return a, nil
	default:
		return Interval{}, ErrIntervalRange
	}
}

// Mul returns iv * factor.
func (iv Interval) Mul(factor float64) (Interval, error) {
	if !iv.IsFinite() || math.IsInf(factor, 0) {
		sign := float64(iv.Sign()) * factor
		if sign == 0 || math.IsNaN(sign) {
			return Interval{}, ErrIntervalRange
		}
		return infiniteInterval(sign > 0), nil
	}
	return cascade(float64(float64(iv.Months)*factor), float64(float64(iv.Days)*factor), float64(float64(iv.Micros)*factor))
}

// Div returns iv / divisor.
func (iv Interval) Div(divisor float64) (Interval, error) {
	switch {
	case divisor == 0:
		return Interval{}, pgerr.New(pgerr.DivisionByZero, "division by zero")
	case iv.IsFinite():
		return cascade(float64(iv.Months)/divisor, float64(iv.Days)/divisor, float64(iv.Micros)/divisor)
	case math.IsInf(divisor, 0):
		return Interval{}, ErrIntervalRange
	default:
		return iv.Mul(divisor)
	}
}

// cascade passes the fraction of a month down to days, and that of a day down to the time.
// The conversions around products keep the compiler from fusing them with sums.
func cascade(months, days, micros float64) (Interval, error) {
	if !floatFits(months, 1<<31) || !floatFits(days, 1<<31) {
		return Interval{}, ErrIntervalRange
	}
	wholeMonths, wholeDays := int64(months), int64(days)
	if months != float64(wholeMonths) || days != float64(wholeDays) {
		round := func(f float64) float64 { return math.RoundToEven(f*1e6) / 1e6 }
		spareDays := round((months - float64(wholeMonths)) * 30)
		seconds := round((days - float64(wholeDays) + spareDays - math.Trunc(spareDays)) * SecondsPerDay)
		carried := int64(seconds / SecondsPerDay)
		wholeDays += carried + int64(spareDays)
		micros += float64((seconds - float64(carried*SecondsPerDay)) * MicrosPerSecond)
	}
	if micros = math.RoundToEven(micros); !floatFits(micros, 1<<63) {
		return Interval{}, ErrIntervalRange
	}
	return MakeInterval(wholeMonths, wholeDays, int64(micros))
}

func floatFits(f, limit float64) bool { return f >= -limit && f < limit }

// JustifyHours turns whole 24 hours into days, and gives days and time one sign.
func (iv Interval) JustifyHours() (Interval, error) {
	if !iv.IsFinite() {
		return iv, nil
	}
	days := int64(iv.Days) + iv.Micros/MicrosPerDay
	if !fits32(days) {
		return Interval{}, ErrIntervalRange
	}
	days, micros := agree(days, iv.Micros%MicrosPerDay, MicrosPerDay)
	return Interval{micros, int32(days), iv.Months}, nil
}

// JustifyDays turns whole 30 days into months, and gives months and days one sign.
func (iv Interval) JustifyDays() (Interval, error) {
	if !iv.IsFinite() {
		return iv, nil
	}
	months := int64(iv.Months) + int64(iv.Days/30)
	if !fits32(months) {
		return Interval{}, ErrIntervalRange
	}
	months, days := agree(months, int64(iv.Days%30), 30)
	return Interval{iv.Micros, int32(days), int32(months)}, nil
}

// Justify carries time into days and days into months, and gives all three one sign.
func (iv Interval) Justify() (Interval, error) {
	if !iv.IsFinite() {
		return iv, nil
	}
	days, micros := iv.Span()
	days, micros = agree(days, micros, MicrosPerDay)
	return MakeInterval(days/30, days%30, micros)
}

// agree borrows one of the larger unit if the two parts differ in sign.
func agree(large, small, ratio int64) (int64, int64) {
	switch {
	case large > 0 && small < 0:
		return large - 1, small + ratio
	case large < 0 && small > 0:
		return large + 1, small - ratio
	default:
		return large, small
	}
}

// IntervalFields is the set of fields in a qualifier such as DAY TO SECOND.
// The bits are those that the grammar puts in a type modifier.
type IntervalFields int32

// The fields.
const (
	MonthField  IntervalFields = 1 << 1
	YearField   IntervalFields = 1 << 2
	DayField    IntervalFields = 1 << 3
	HourField   IntervalFields = 1 << 10
	MinuteField IntervalFields = 1 << 11
	SecondField IntervalFields = 1 << 12
	AllFields   IntervalFields = 0x7FFF
)

// Fit drops what is finer than the last of the fields, and rounds to decimals of a second.
func (iv Interval) Fit(fields IntervalFields, decimals int) (Interval, error) {
	switch {
	case !iv.IsFinite():
	case fields&SecondField != 0:
		rounded := RoundMicros(iv.Micros, decimals)
		if rounded != 0 && (rounded < 0) != (iv.Micros < 0) {
			return iv, ErrIntervalRange
		}
		iv.Micros = rounded
	case fields&MinuteField != 0:
		iv.Micros -= iv.Micros % MicrosPerMinute
	case fields&HourField != 0:
		iv.Micros -= iv.Micros % MicrosPerHour
	case fields&DayField != 0:
		iv.Micros = 0
	case fields&MonthField != 0:
		iv = Interval{Months: iv.Months}
	default:
		iv = Interval{Months: iv.Months / 12 * 12}
	}
	return iv, nil
}

// RoundMicros rounds to decimals of a second, halves away from zero.
func RoundMicros(micros int64, decimals int) int64 {
	if decimals >= 6 {
		return micros
	}
	unit := [...]int64{1e6, 1e5, 1e4, 1e3, 100, 10}[decimals]
	if micros < 0 {
		return (micros - unit/2) / unit * unit
	}
	return (micros + unit/2) / unit * unit
}
