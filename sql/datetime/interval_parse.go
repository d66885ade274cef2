package datetime

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/orieldb/oriel/sql/pgerr"
)

// ParseInterval reads an interval. The last of fields is the unit of a final bare number.
func (s *Settings) ParseInterval(text string, fields IntervalFields) (Interval, error) {
	var buffer [maxTokens]token
	var sum intervalSum
	tokens, fault := tokenize(buffer[:0], text, intervalRoom)
	if fault == 0 {
		if infinite, ok := infinityIn(tokens); ok {
			return infinite, nil
		}
		fault = sum.readTokens(tokens, fields, s.IntervalStyle == IntervalSQL)
	}
	if fault == badFormat {
		sum = intervalSum{}
		fault = sum.readISO(text)
	}
	switch months := sum.years*12 + sum.months; {
	case fault == fieldOverflow:
		return Interval{}, pgerr.New(pgerr.IntervalFieldOverflow, `interval field value out of range: "%s"`, text)
	case fault != 0:
		return Interval{}, fault.explain(text, "interval")
	case !fits32(months):
		return Interval{}, ErrIntervalRange
	default:
		return Interval{sum.micros, int32(sum.days), int32(months)}, nil
	}
}

func infinityIn(tokens []token) (Interval, bool) {
	if len(tokens) != 1 || tokens[0].shape != wordShape {
		return Interval{}, false
	}
	word := keywords[tokens[0].text]
	return infiniteInterval(word.value > 0), !IsFinite(word.value)
}

// intervalSum adds up the quantities of an interval, and remembers if any step overflowed.
type intervalSum struct {
	years, months, days, micros int64
	overflowed                  bool
}

func (s *intervalSum) fault() fault {
	if s.overflowed {
		return fieldOverflow
	}
	return 0
}

func (s *intervalSum) addMicros(count, scale int64) {
	product, multiplied := mul64(count, scale)
	sum, added := add64(s.micros, product)
	s.micros, s.overflowed = sum, s.overflowed || !multiplied || !added
}

func (s *intervalSum) add32(field *int64, count, scale int64) {
	*field += count * scale
	s.overflowed = s.overflowed || !fits32(count) || !fits32(count*scale) || !fits32(*field)
}

func (s *intervalSum) addPartMicros(part float64, scale int64) {
	whole, rest := math.Modf(float64(part * float64(scale)))
	if math.Abs(rest) > 0.5 {
		whole += math.Copysign(1, rest)
	}
	s.addMicros(int64(whole), 1)
}

func (s *intervalSum) addPartDays(part, scale float64) {
	whole, rest := math.Modf(float64(part * scale))
	s.add32(&s.days, int64(whole), 1)
	s.addPartMicros(rest, MicrosPerDay)
}

// add adds count and part, a fraction, of a unit. It reports whether intervals have the unit.
func (s *intervalSum) add(count int64, part float64, unit Unit) bool {
	switch unit {
	case Microsecond, Millisecond, Second, Minute, Hour:
		s.addMicros(count, unit.Micros())
		s.addPartMicros(part, unit.Micros())
	case Day:
		s.add32(&s.days, count, 1)
		s.addPartMicros(part, MicrosPerDay)
	case Week:
		s.add32(&s.days, count, 7)
		s.addPartDays(part, 7)
	case Month:
		s.add32(&s.months, count, 1)
		s.addPartDays(part, 30)
	case Year, Decade, Century, Millennium:
		s.add32(&s.years, count, unit.Months()/12)
		s.add32(&s.months, int64(math.RoundToEven(part*float64(unit.Months()/12)*12)), 1)
	default:
		return false
	}
	return true
}

func (fields IntervalFields) last() Unit {
	switch {
	case fields&SecondField != 0:
		return Second
	case fields&MinuteField != 0:
		return Minute
	case fields&HourField != 0:
		return Hour
	case fields&DayField != 0:
		return Day
	case fields&MonthField != 0:
		return Month
	default:
		return Year
	}
}

// readTokens goes from right to left, so that it meets each unit before its number.
func (s *intervalSum) readTokens(tokens []token, fields IntervalFields, standard bool) fault {
	const allSeconds = 1<<Microsecond | 1<<Millisecond | 1<<Second
	// In the SQL standard, a sole sign in front applies to every field.
	allNegative := standard && len(tokens) > 0 && tokens[0].text[0] == '-' &&
		!slices.ContainsFunc(tokens[1:], func(t token) bool { return skipSign(t.text, 0) == 1 })
	unit, seen, awaitsNumber, ago := fields.last(), 0, false, false
	for i, t := range slices.Backward(tokens) {
		if t.shape == wordShape {
			next := LookupUnit(t.text)
			switch {
			case awaitsNumber:
				return badFormat
			case t.text == "at" || t.text == "on":
			case t.text == "ago" && i == len(tokens)-1:
				unit, ago = NoUnit, true
			case next != NoUnit:
				unit, awaitsNumber = next, true
			default:
				return badFormat
			}
			continue
		}
		stated := allSeconds | 1<<Minute | 1<<Hour
		negative := allNegative || t.text[0] == '-'
		if t.shape == timeShape || t.shape == signedShape && strings.Contains(t.text, ":") {
			if fault := s.readClock(t.text[skipSign(t.text, 0):], fields, negative); fault != 0 && t.shape == timeShape {
				return fault
			} else if fault != 0 {
				return badFormat
			}
			unit = Day
		} else {
			count, part, isMonths, fault := parseQuantity(t.text)
			if fault != 0 {
				return fault
			}
			if isMonths {
				unit = Month
			}
			if negative {
				count, part = min(count, -count), -part
			}
			if !s.add(count, part, unit) {
				return badFormat
			}
			if stated = 1 << unit; unit == Second && part != 0 {
				stated = allSeconds
			} else if unit == Hour {
				unit = Day
			}
		}
		if s.overflowed {
			return fieldOverflow
		} else if seen&stated != 0 {
			return badFormat
		}
		seen, awaitsNumber = seen|stated, false
	}
	if seen == 0 || awaitsNumber {
		return badFormat
	}
	if ago {
		s.negate()
	}
	return s.fault()
}

func (s *intervalSum) negate() {
	s.years, s.months, s.days, s.micros = -s.years, -s.months, -s.days, -s.micros
	s.overflowed = s.micros == math.MinInt64 || !fits32(max(s.years, s.months, s.days))
}

func (s *intervalSum) readClock(text string, fields IntervalFields, negative bool) fault {
	c, fault := parseClock(text, fields == MinuteField|SecondField)
	if fault != 0 {
		return fault
	}
	s.micros = clock{0, c.minute, c.second, c.micro}.micros()
	s.addMicros(c.hour, MicrosPerHour)
	if negative {
		s.micros = -s.micros
	}
	return s.fault()
}

// parseQuantity reads a number, with a fraction that has no sign; or years-months, as months.
func parseQuantity(text string) (count int64, part float64, isMonths bool, _ fault) {
	count, rest, ok := leadingInt(text)
	switch {
	case !ok:
		return 0, 0, false, fieldOverflow
	case byteAt(rest, 0) == '-':
		months, rest, ok := leadingInt(rest[1:])
		if !ok || months < 0 || months > 11 || rest == "" && !fits32(count) {
			return 0, 0, false, fieldOverflow
		}
		if text[0] == '-' {
			months = -months
		}
		if rest == "" {
			return count*12 + months, 0, true, 0
		}
	case rest == "":
		return count, 0, false, 0
	case rest[0] == '.':
		if part, ok = fraction(rest); ok {
			return count, part, false, 0
		}
	}
	return 0, 0, false, badFormat
}

// isoNumber is a number of an ISO 8601 duration.
type isoNumber struct {
	count  int64
	part   float64
	digits int
}

func leadingISONumber(text string) (n isoNumber, rest string, _ fault) {
	start := skipSign(text, 0)
	end := skip(text, start, isDigit)
	n.digits = end - start
	if byteAt(text, end) == '.' {
		end = skip(text, end+1, isDigit)
	}
	if exponent := skipSign(text, end+1); byteAt(text, end)|0x20 == 'e' && isDigit(byteAt(text, exponent)) {
		end = skip(text, exponent, isDigit)
	}
	f, err := strconv.ParseFloat(text[:end], 64)
	if err != nil || text[0] == '+' {
		return n, "", badFormat
	} else if math.Abs(f) > 1e15 {
		return n, "", fieldOverflow
	}
	n.count, n.part = int64(f), f-math.Trunc(f)
	return n, text[end:], 0
}

// readISO reads P1Y2M3DT4H5M6S, P0001-02-03T04:05:06 or P00010203T040506.
func (s *intervalSum) readISO(text string) fault {
	if len(text) < 2 || text[0] != 'P' {
		return badFormat
	}
	for i, section := range strings.Split(text[1:], "T") {
		var fault fault
		if i == 0 {
			fault = s.readISOSection(section, "YMDW", []Unit{Year, Month, Day, Week}, '-', len("yyyymmdd"))
		} else {
			fault = s.readISOSection(section, "HMS", []Unit{Hour, Minute, Second}, ':', len("hhmmss"))
		}
		if s.overflowed {
			return fieldOverflow
		} else if fault != 0 {
			return fault
		}
	}
	return 0
}

func (s *intervalSum) readISOSection(text, letters string, units []Unit, separator byte, basicDigits int) fault {
	lettered, position := false, 0
	for text != "" {
		n, rest, fault := leadingISONumber(text)
		if fault != 0 {
			return fault
		}
		letter := strings.IndexByte(letters, byteAt(rest, 0))
		switch {
		case letter >= 0 && position == 0:
			s.add(n.count, n.part, units[letter])
			lettered = true
		case lettered:
			return badFormat
		case rest == "" && position == 0 && n.digits == basicDigits:
			s.add(n.count/10000, 0, units[0])
			s.add(n.count/100%100, 0, units[1])
			s.add(n.count%100, 0, units[2])
			if units[2] == Day {
				s.add(0, n.part, Day)
			} else {
				s.add(0, n.part, Microsecond) // Not Second: PostgreSQL reads it so.
			}
		default:
			s.add(n.count, n.part, units[position])
			if position++; rest != "" && (rest[0] != separator || position == 3 || len(rest) == 1) {
				return badFormat
			}
		}
		text = rest[min(len(rest), 1):]
	}
	return 0
}
