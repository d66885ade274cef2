package datetime

// AddInterval returns ts + iv, counting months and days on the zone's clocks.
// For a timestamp without time zone, the zone is UTC.
func (z *Zone) AddInterval(ts int64, iv Interval) (int64, error) {
	if !iv.IsFinite() {
		// The time of an infinite interval is the infinite timestamp of the same sign.
		if !IsFinite(ts) && ts != iv.Micros {
			return 0, ErrTimestampRange
		}
		return iv.Micros, nil
	}
	if !IsFinite(ts) {
		return ts, nil
	}
	var err error
	if iv.Months != 0 {
		date, micros := Split(z.Local(ts))
		if ts, err = z.Instant(addMonths(date, int64(iv.Months)), micros); err != nil {
			return 0, err
		}
	}
	if iv.Days != 0 {
		date, micros := Split(z.Local(ts))
		if ts, err = z.Instant(date+int64(iv.Days), micros); err != nil {
			return 0, err
		}
	}
	ts, ok := add64(ts, iv.Micros)
	if !ok {
		return 0, ErrTimestampRange
	}
	return checkTimestamp(ts)
}

// SubInterval returns ts - iv, as AddInterval counts.
func (z *Zone) SubInterval(ts int64, iv Interval) (int64, error) {
	negated, err := iv.Negate()
	if err != nil {
		return 0, err
	}
	return z.AddInterval(ts, negated)
}

// Instant returns the timestamptz at which the zone's clocks show a finite date and a time.
func (z *Zone) Instant(date, micros int64) (int64, error) {
	local, ok := Join(date, micros)
	if !ok {
		return 0, ErrTimestampRange
	}
	return z.FromLocal(local)
}

// addMonths stops at the end of a month that is too short.
func addMonths(date, months int64) int64 {
	year, month, day := Civil(date)
	year, month = FloorDiv(year*12+month-1+months, 12)
	return DateOf(year, month+1, min(day, DaysInMonth(year, month+1)))
}

// ErrDateAsTimestamp reports a date that no timestamp can hold.
var ErrDateAsTimestamp = overflow("date out of range for timestamp")

// Midnight converts a date to a timestamptz, or with UTC to a timestamp.
func (z *Zone) Midnight(date int64) (int64, error) {
	switch date {
	case DateInfinity:
		return Infinity, nil
	case DateMinusInfinity:
		return MinusInfinity, nil
	}
	ts, err := z.Instant(date, 0)
	if err != nil || date >= endTimestampDate {
		return 0, ErrDateAsTimestamp
	}
	return ts, nil
}

// Date converts a timestamptz, or with UTC a timestamp, to a date.
func (z *Zone) Date(ts int64) int64 {
	if !IsFinite(ts) {
		return ts >> 32
	}
	date, _ := Split(z.Local(ts))
	return date
}

// Between returns a - b in days and time.
func Between(a, b int64) (Interval, error) {
	if !IsFinite(a) || !IsFinite(b) {
		if a == b {
			return Interval{}, ErrIntervalRange
		}
		return infiniteInterval(a > b), nil
	}
	micros, ok := sub64(a, b)
	if !ok {
		return Interval{}, ErrIntervalRange
	}
	return Interval{Micros: micros % MicrosPerDay, Days: int32(micros / MicrosPerDay)}, nil
}

// Age returns a - b in years, months, days and time, as the zone's clocks and calendar show them.
func (z *Zone) Age(a, b int64) (Interval, error) {
	if !IsFinite(a) || !IsFinite(b) {
		return Between(a, b)
	}
	sign := int64(1)
	if a < b {
		a, b, sign = b, a, -1
	}
	laterDate, laterTime := Split(z.Local(a))
	earlierDate, earlierTime := Split(z.Local(b))
	laterYear, laterMonth, laterDay := Civil(laterDate)
	year, month, day := Civil(earlierDate)
	borrowed, micros := Split(laterTime - earlierTime)
	months, days := (laterYear-year)*12+laterMonth-month, laterDay-day+borrowed
	for ; days < 0; months-- {
		days += DaysInMonth(year, month)
	}
	return MakeInterval(sign*months, sign*days, sign*micros)
}

// WrapTime brings microseconds into one day.
func WrapTime(micros int64) int64 {
	_, micros = Split(micros)
	return micros
}

const (
	offsetBits = 21
	// MaxOffset bounds the offsets that a timetz can hold.
	MaxOffset = 1<<(offsetBits-1) - 1
	// OffsetLimit bounds the offsets that can be written in a value.
	OffsetLimit = 16 * 3600
)

// PackTimeTZ returns a timetz. They order by their time in UTC, and then from east to west.
func PackTimeTZ(micros, offset int64) int64 {
	return (micros-offset*MicrosPerSecond)<<offsetBits | (MaxOffset + 1 - offset)
}

// UnpackTimeTZ is the inverse of PackTimeTZ.
func UnpackTimeTZ(packed int64) (micros, offset int64) {
	offset = MaxOffset + 1 - packed&(1<<offsetBits-1)
	return packed>>offsetBits + offset*MicrosPerSecond, offset
}

// ShiftTimeTZ moves a timetz without wrapping at midnight, as the bound of a RANGE frame does.
// The result is only good for comparing.
func ShiftTimeTZ(packed, micros int64) int64 {
	const beyondAll = 30 * MicrosPerDay
	if micros > beyondAll {
		return Infinity
	} else if micros < -beyondAll {
		return MinusInfinity
	}
	return packed + micros<<offsetBits
}
