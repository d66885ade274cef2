package datetime

import "strconv"

// AppendInterval appends the text of an interval.
func (s *Settings) AppendInterval(dst []byte, iv Interval) []byte {
	if !iv.IsFinite() {
		return appendInfinity(dst, iv.Micros > 0)
	}
	switch s.IntervalStyle {
	case IntervalVerbose:
		return iv.appendVerbose(dst)
	case IntervalSQL:
		return iv.appendStandard(dst)
	case IntervalISO:
		return iv.appendISO(dst)
	default:
		return iv.appendPostgres(dst)
	}
}

// counts returns years, months, days, hours and minutes, and what is left in microseconds.
func (iv Interval) counts() ([5]int64, int64) {
	hour, minute, _, _ := SplitTime(iv.Micros)
	return [5]int64{int64(iv.Months / 12), int64(iv.Months % 12), int64(iv.Days), hour, minute}, iv.Micros % MicrosPerMinute
}

var countNames = [5]string{" year", " mon", " day", " hour", " min"}

func appendCount(dst []byte, count int64, name string) []byte {
	dst = append(strconv.AppendInt(dst, count, 10), name...)
	if count != 1 {
		dst = append(dst, 's')
	}
	return dst
}

func appendSeconds(dst []byte, micros int64) []byte {
	if micros < 0 {
		dst, micros = append(dst, '-'), -micros
	}
	return appendFraction(strconv.AppendInt(dst, micros/MicrosPerSecond, 10), micros%MicrosPerSecond)
}

// appendPostgres appends -1 years -2 mons +3 days 04:05:06.
func (iv Interval) appendPostgres(dst []byte) []byte {
	counts, _ := iv.counts()
	var previous int64
	separate := func(next int64) {
		if previous != 0 {
			dst = append(dst, ' ')
		}
		if previous < 0 && next > 0 {
			dst = append(dst, '+')
		}
		previous = next
	}
	for i, count := range counts[:3] {
		if count != 0 {
			separate(count)
			dst = appendCount(dst, count, countNames[i])
		}
	}
	if previous != 0 && iv.Micros == 0 {
		return dst
	}
	if separate(iv.Micros); iv.Micros < 0 {
		dst = append(dst, '-')
	}
	return appendClock(dst, iv.Micros, 2)
}

// appendVerbose appends @ 1 year 2 mons -3 days ago.
func (iv Interval) appendVerbose(dst []byte) []byte {
	if iv == (Interval{}) {
		return append(dst, "@ 0"...)
	}
	sign := int64(1)
	if iv.Months < 0 || iv.Months == 0 && (iv.Days < 0 || iv.Days == 0 && iv.Micros < 0) {
		sign = -1
	}
	dst = append(dst, '@')
	counts, micros := iv.counts()
	for i, count := range counts {
		if count != 0 {
			dst = appendCount(append(dst, ' '), sign*count, countNames[i])
		}
	}
	if micros != 0 {
		if dst = append(appendSeconds(append(dst, ' '), sign*micros), " sec"...); abs(micros) != MicrosPerSecond {
			dst = append(dst, 's')
		}
	}
	if sign < 0 {
		dst = append(dst, " ago"...)
	}
	return dst
}

// appendStandard appends 1-2 or 3 4:05:06; or, for what the standard cannot say, +1-2 -3 +4:05:06.
func (iv Interval) appendStandard(dst []byte) []byte {
	months, days := int64(iv.Months), int64(iv.Days)
	negative, positive := min(months, days, iv.Micros) < 0, max(months, days, iv.Micros) > 0
	yearMonth := func(dst []byte) []byte {
		return strconv.AppendInt(append(strconv.AppendInt(dst, abs(months/12), 10), '-'), abs(months%12), 10)
	}
	sign := func(n int64) byte { return "+-"[uint64(n)>>63] }
	switch {
	case !negative && !positive:
		return append(dst, '0')
	case negative && positive, months != 0 && (days != 0 || iv.Micros != 0):
		dst = yearMonth(append(dst, sign(months)))
		dst = strconv.AppendInt(append(dst, ' ', sign(days)), abs(days), 10)
		return appendClock(append(dst, ' ', sign(iv.Micros)), iv.Micros, 1)
	case negative:
		dst = append(dst, '-')
	}
	if months != 0 {
		return yearMonth(dst)
	}
	if days != 0 {
		dst = append(strconv.AppendInt(dst, abs(days), 10), ' ')
	}
	return appendClock(dst, iv.Micros, 1)
}

// appendISO appends P1Y2M3DT4H5M6S.
func (iv Interval) appendISO(dst []byte) []byte {
	if iv == (Interval{}) {
		return append(dst, "PT0S"...)
	}
	dst = append(dst, 'P')
	counts, micros := iv.counts()
	for i, count := range counts {
		if i == 3 && iv.Micros != 0 {
			dst = append(dst, 'T')
		}
		if count != 0 {
			dst = append(strconv.AppendInt(dst, count, 10), "YMDHM"[i])
		}
	}
	if micros != 0 {
		dst = append(appendSeconds(dst, micros), 'S')
	}
	return dst
}
