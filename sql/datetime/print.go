package datetime

import "bytes"

func appendInfinity(dst []byte, positive bool) []byte {
	if !positive {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

// AppendDate appends the text of a date.
func (s *Settings) AppendDate(dst []byte, date int64) []byte {
	if !IsFiniteDate(date) {
		return appendInfinity(dst, date > 0)
	}
	return appendEra(s.DateStyle.appendDigits(dst, date), date)
}

// EraYear returns a year as it is written, next to AD or BC.
func EraYear(year int64) int64 {
	if year <= 0 {
		return 1 - year
	}
	return year
}

func appendEra(dst []byte, date int64) []byte {
	const firstDayAD = -730_119
	if date < firstDayAD {
		return append(dst, " BC"...)
	}
	return dst
}

func appendYear(dst []byte, year int64) []byte {
	year = EraYear(year)
	return appendTwo(AppendPadded(dst, year/100, 2), year%100)
}

func appendTwo(dst []byte, n int64) []byte { return append(dst, '0'+byte(n)/10, '0'+byte(n)%10) }

func (d DateStyle) appendDigits(dst []byte, date int64) []byte {
	year, first, second := Civil(date)
	if d.Output == ISO {
		dst = append(appendYear(dst, year), '-')
		return appendTwo(append(appendTwo(dst, first), '-'), second)
	}
	if d.Order == DMY || d.Output == German {
		first, second = second, first
	}
	separator := [...]byte{SQL: '/', Postgres: '-', German: '.'}[d.Output]
	dst = append(appendTwo(dst, first), separator)
	return appendYear(append(appendTwo(dst, second), separator), year)
}

// AppendTime appends the text of a time.
func AppendTime(dst []byte, micros int64) []byte { return appendClock(dst, micros, 2) }

// appendClock appends h:mm:ss.f, without a sign.
func appendClock(dst []byte, micros int64, hourWidth int) []byte {
	hour, minute, second, micro := SplitTime(micros)
	dst = append(AppendPadded(dst, abs(hour), hourWidth), ':')
	dst = appendTwo(append(appendTwo(dst, abs(minute)), ':'), abs(second))
	return appendFraction(dst, abs(micro))
}

func appendFraction(dst []byte, micro int64) []byte {
	if micro == 0 {
		return dst
	}
	dst = appendTwo(appendTwo(append(dst, '.'), micro/10000), micro/100%100)
	return bytes.TrimRight(appendTwo(dst, micro%100), "0")
}

func abs(n int64) int64 { return max(n, -n) }

// AppendTimeTZ appends the text of a timetz.
func AppendTimeTZ(dst []byte, packed int64) []byte {
	micros, offset := UnpackTimeTZ(packed)
	return AppendOffset(AppendTime(dst, micros), offset)
}

// AppendTimestamp appends the text of a timestamp without time zone.
func (s *Settings) AppendTimestamp(dst []byte, ts int64) []byte {
	if !IsFinite(ts) {
		return appendInfinity(dst, ts > 0)
	}
	return s.DateStyle.appendLocal(dst, ts, nil)
}

// AppendTimestampTZ appends the text of a timestamptz, in the session's zone.
func (s *Settings) AppendTimestampTZ(dst []byte, instant int64) []byte {
	if !IsFinite(instant) {
		return appendInfinity(dst, instant > 0)
	}
	period := s.TimeZone().At(instant)
	return s.DateStyle.appendLocal(dst, instant+period.Offset*MicrosPerSecond, period)
}

func (d DateStyle) appendLocal(dst []byte, local int64, period *Period) []byte {
	date, micros := Split(local)
	if d.Output == Postgres {
		dst = d.appendWords(dst, date, micros)
	} else {
		dst = AppendTime(append(d.appendDigits(dst, date), ' '), micros)
	}
	switch {
	case period == nil:
	case d.Output == ISO:
		dst = AppendOffset(dst, period.Offset)
	default:
		const maxLetters = 10
		dst = append(append(dst, ' '), period.Abbreviation[:min(len(period.Abbreviation), maxLetters)]...)
	}
	return appendEra(dst, date)
}

// appendWords appends Mon Jan 02 15:04:05 2006.
func (d DateStyle) appendWords(dst []byte, date, micros int64) []byte {
	year, month, day := Civil(date)
	dst = append(append(dst, DayNames[Weekday(date)][:3]...), ' ')
	if name := MonthNames[month-1][:3]; d.Order == DMY {
		dst = append(append(appendTwo(dst, day), ' '), name...)
	} else {
		dst = appendTwo(append(append(dst, name...), ' '), day)
	}
	return appendYear(append(AppendTime(append(dst, ' '), micros), ' '), year)
}

// AppendXSD appends a timestamp, or with a zone a timestamptz, as JSON has it: 2006-01-02T15:04:05+07:00.
func AppendXSD(dst []byte, ts int64, zone *Zone) []byte {
	if !IsFinite(ts) {
		return appendInfinity(dst, ts > 0)
	}
	var offset int64
	if zone != nil {
		offset = zone.At(ts).Offset
	}
	date, micros := Split(ts + offset*MicrosPerSecond)
	dst = AppendTime(append(DateStyle{}.appendDigits(dst, date), 'T'), micros)
	if zone != nil {
		if dst = AppendOffset(dst, offset); offset%3600 == 0 {
			dst = append(dst, ":00"...)
		}
	}
	return appendEra(dst, date)
}
