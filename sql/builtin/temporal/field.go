package temporal

import (
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/numeric"
)

// through returns the field for values that must first be converted.
func through[T fixed](f field[int64], convert func(T) int64) field[T] {
	result := field[T]{scale: f.scale, grows: f.grows}
	if f.scaled != nil {
		result.scaled = func(value T) int64 { return f.scaled(convert(value)) }
	}
	if f.approximate != nil {
		result.approximate = func(value T) float64 { return f.approximate(convert(value)) }
	}
	return result
}

func plain(get func(int64) int64) field[int64] { return field[int64]{scaled: get} }

func growing(get func(int64) int64) field[int64] { return field[int64]{scaled: get, grows: true} }

// clockField serves a count of microseconds.
func clockField(unit datetime.Unit) field[int64] {
	withinMinute := func(micros int64) int64 { return micros % datetime.MicrosPerMinute }
	fractional := func(scale int32, perSecond, divisor float64) field[int64] {
		return field[int64]{scaled: withinMinute, scale: scale, approximate: func(micros int64) float64 {
			_, _, second, micro := datetime.SplitTime(micros)
			return float64(float64(second)*perSecond) + float64(micro)/divisor
		}}
	}
	switch unit {
	case datetime.Microsecond:
		return plain(withinMinute)
	case datetime.Millisecond:
		return fractional(3, 1e3, 1e3)
	case datetime.Second:
		return fractional(6, 1, 1e6)
	case datetime.Minute:
		return plain(func(micros int64) int64 { return micros / datetime.MicrosPerMinute % 60 })
	case datetime.Hour:
		return plain(func(micros int64) int64 { return micros / datetime.MicrosPerHour })
	default:
		return field[int64]{}
	}
}

func offsetField(unit datetime.Unit) field[int64] {
	switch unit {
	case datetime.ZoneOffset:
		return plain(func(offset int64) int64 { return offset })
	case datetime.ZoneHour:
		return plain(func(offset int64) int64 { return offset / 3600 })
	case datetime.ZoneMinute:
		return plain(func(offset int64) int64 { return offset / 60 % 60 })
	default:
		return field[int64]{}
	}
}

func yearOf(date int64) int64 { year, _, _ := datetime.Civil(date); return year }

func monthOf(date int64) int64 { _, month, _ := datetime.Civil(date); return month }

// skipZero numbers years, centuries and millennia, of which none is the zeroth.
func skipZero(n int64) int64 {
	if n <= 0 {
		return n - 1
	}
	return n
}

var dateFields = map[datetime.Unit]field[int64]{
	datetime.Day:          plain(func(date int64) int64 { _, _, day := datetime.Civil(date); return day }),
	datetime.Week:         plain(func(date int64) int64 { _, week := datetime.ISOWeek(date); return week }),
	datetime.Month:        plain(monthOf),
	datetime.Quarter:      plain(func(date int64) int64 { return (monthOf(date) + 2) / 3 }),
	datetime.DayOfWeek:    plain(datetime.Weekday),
	datetime.ISODayOfWeek: plain(func(date int64) int64 { return datetime.Weekday(date-1) + 1 }),
	datetime.DayOfYear:    plain(func(date int64) int64 { return date - datetime.DateOf(yearOf(date), 1, 0) }),
	datetime.Year:         growing(func(date int64) int64 { return skipZero(yearOf(date)) }),
	datetime.ISOYear:      growing(func(date int64) int64 { year, _ := datetime.ISOWeek(date); return skipZero(year) }),
	datetime.Decade:       growing(func(date int64) int64 { return floorTo(yearOf(date), 10) / 10 }),
	datetime.Century:      growing(func(date int64) int64 { return skipZero(floorTo(yearOf(date)+99, 100) / 100) }),
	datetime.Millennium:   growing(func(date int64) int64 { return skipZero(floorTo(yearOf(date)+999, 1000) / 1000) }),
	datetime.Julian:       growing(func(date int64) int64 { return date + datetime.JulianEpoch }),
	datetime.Epoch:        growing(func(date int64) int64 { return (date - datetime.UnixEpoch) * datetime.SecondsPerDay }),
}

func dateField(_ *function.Call, unit datetime.Unit) field[int64] { return dateFields[unit] }

var microsAsSeconds = field[int64]{
	scaled:      func(micros int64) int64 { return micros },
	scale:       6,
	approximate: func(micros int64) float64 { return float64(micros) / 1e6 },
}

func timeField(_ *function.Call, unit datetime.Unit) field[int64] {
	if unit == datetime.Epoch {
		return microsAsSeconds
	}
	return clockField(unit)
}

func timeTZField(_ *function.Call, unit datetime.Unit) field[int64] {
	if unit == datetime.Epoch {
		f := through(microsAsSeconds, func(packed int64) int64 {
			micros, offset := datetime.UnpackTimeTZ(packed)
			return micros - offset*datetime.MicrosPerSecond
		})
		f.approximate = func(packed int64) float64 {
			micros, offset := datetime.UnpackTimeTZ(packed)
			return float64(micros)/1e6 - float64(offset)
		}
		return f
	} else if f := offsetField(unit); f.scaled != nil {
		return through(f, func(packed int64) int64 { _, offset := datetime.UnpackTimeTZ(packed); return offset })
	}
	return through(clockField(unit), func(packed int64) int64 { micros, _ := datetime.UnpackTimeTZ(packed); return micros })
}

func (t stampType) field(c *function.Call, unit datetime.Unit) field[int64] {
	zone := t.zone(c)
	switch {
	case unit == datetime.Epoch:
		return timestampEpoch
	case unit == datetime.Julian:
		return julianDay(zone)
	case unit <= datetime.Hour:
		return through(clockField(unit), func(ts int64) int64 { return datetime.WrapTime(zone.Local(ts)) })
	case t == zoned && offsetField(unit).scaled != nil:
		return through(offsetField(unit), func(ts int64) int64 { return zone.At(ts).Offset })
	default:
		return through(dateFields[unit], func(ts int64) int64 { date, _ := datetime.Split(zone.Local(ts)); return date })
	}
}

const (
	unixMicros = datetime.UnixEpoch * datetime.MicrosPerDay
	// From lateEpoch on, the microseconds since 1970 do not fit 64 bits.
	lateEpoch = datetime.Infinity + unixMicros
)

var timestampEpoch = field[int64]{
	scale: 6, grows: true,
	scaled: func(ts int64) int64 {
		if ts >= lateEpoch {
			return tooLarge
		}
		return ts - unixMicros
	},
	exact: func(ts int64) numeric.Value {
		if ts < lateEpoch {
			return numeric.FromScaled(ts-unixMicros, 6)
		}
		return quotient(numeric.Sub(numeric.FromInt(ts), numeric.FromInt(unixMicros)), 1e6).Rescale(6)
	},
	approximate: func(ts int64) float64 {
		if ts >= lateEpoch {
			return (float64(ts) - unixMicros) / 1e6
		}
		return float64(ts-unixMicros) / 1e6
	},
}

func quotient(dividend numeric.Value, divisor int64) numeric.Value {
	result, _ := numeric.Div(dividend, numeric.FromInt(divisor)) // No divisor here is zero.
	return result
}

func julianDay(zone *datetime.Zone) field[int64] {
	return field[int64]{
		grows: true,
		exact: func(ts int64) numeric.Value {
			date, micros := datetime.Split(zone.Local(ts))
			return numeric.Add(numeric.FromInt(date+datetime.JulianEpoch), quotient(numeric.FromInt(micros), datetime.MicrosPerDay))
		},
		approximate: func(ts int64) float64 {
			date, micros := datetime.Split(zone.Local(ts))
			return float64(date+datetime.JulianEpoch) + (float64(micros/1e6)+float64(micros%1e6)/1e6)/datetime.SecondsPerDay
		},
	}
}

func intervalField(_ *function.Call, unit datetime.Unit) field[interval] {
	switch unit {
	case datetime.Day:
		return field[interval]{scaled: func(iv interval) int64 { return int64(iv.Days) }, grows: true}
	case datetime.Week:
		return field[interval]{scaled: func(iv interval) int64 { return int64(iv.Days / 7) }}
	case datetime.Month:
		return field[interval]{scaled: func(iv interval) int64 { return int64(iv.Months % 12) }}
	case datetime.Quarter:
		return field[interval]{scaled: func(iv interval) int64 { return int64(iv.Months%12/3 + (iv.Months>>31 | 1)) }}
	case datetime.Year, datetime.Decade, datetime.Century, datetime.Millennium:
		return field[interval]{scaled: func(iv interval) int64 { return int64(iv.Months) / unit.Months() }, grows: true}
	case datetime.Epoch:
		return intervalEpoch
	default:
		f := through(clockField(unit), func(iv interval) int64 { return iv.Micros })
		f.grows = unit == datetime.Hour
		return f
	}
}

const (
	secondsPerYear  = 365.25 * datetime.SecondsPerDay
	secondsPerMonth = 30 * datetime.SecondsPerDay
)

func calendarSeconds(iv interval) int64 {
	return int64(iv.Months/12)*secondsPerYear + int64(iv.Months%12)*secondsPerMonth + int64(iv.Days)*datetime.SecondsPerDay
}

var intervalEpoch = field[interval]{
	scale: 6, grows: true,
	scaled: func(iv interval) int64 {
		seconds := calendarSeconds(iv)
		if uint64(seconds+1<<41) >= 1<<42 || uint64(iv.Micros+1<<61) >= 1<<62 {
			return tooLarge
		}
		return seconds*datetime.MicrosPerSecond + iv.Micros
	},
	exact: func(iv interval) numeric.Value {
		return numeric.Add(numeric.FromInt(calendarSeconds(iv)), numeric.FromScaled(iv.Micros, 6))
	},
	approximate: func(iv interval) float64 {
		return float64(iv.Micros)/1e6 + float64(int64(iv.Months/12)*secondsPerYear) +
			float64(int64(iv.Months%12)*secondsPerMonth) + float64(int64(iv.Days)*datetime.SecondsPerDay)
	},
}
