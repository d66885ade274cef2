package datetime

import "strings"

// parts is a set of the things that a text can state, each at most once.
type parts uint16

const (
	yearPart parts = 1 << iota
	monthPart
	dayPart
	dayOfYearPart
	weekdayPart
	timePart
	zonePart
	daylightZonePart
	daylightSavingPart
	meridiemPart
	eraPart

	dateParts = yearPart | monthPart | dayPart
)

// reading gathers a date and time from tokens, by PostgreSQL's liberal rules. The meaning of a
// number depends on its length, on the parts seen so far and on the session's order of fields.
type reading struct {
	settings *Settings
	// timeOnly is set for the types time and timetz, where numbers are times before they are dates.
	timeOnly bool
	seen     parts
	fault    fault

	year, month, day, dayOfYear int64
	clock
	zone     NamedZone
	zoneName string

	label, meridiem int64
	constant        int64

	isConstant, bc, exactYear, shortYear, namedMonth bool
}

// clock is a time as it was written.
type clock struct{ hour, minute, second, micro int64 }

func (c clock) micros() int64 { return ((c.hour*60+c.minute)*60+c.second)*MicrosPerSecond + c.micro }

func (c clock) overflows() bool {
	return c.hour > 24 || c.minute > 59 || c.second > 60 || c.micros() > MicrosPerDay
}

// require records the first fault. Reading goes on harmlessly to the end of the token.
func (r *reading) require(condition bool, otherwise fault) bool {
	if !condition && r.fault == 0 {
		r.fault = otherwise
	}
	return condition
}

func (r *reading) mark(p parts) {
	r.require(r.seen&p == 0, badFormat)
	r.seen |= p
}

func (r *reading) has(p parts) bool { return r.seen&p == p }

func (r *reading) read(text, typeName string, room int) error {
	var buffer [maxTokens]token
	tokens, fault := tokenize(buffer[:0], text, room)
	r.fault = fault
	for i := 0; i < len(tokens) && r.fault == 0; i++ {
		// A time can follow a date only if the tokens around it make that plain.
		dateFirst := i == 0 && len(tokens) > 1 &&
			(tokens[len(tokens)-1].shape == dateShape || tokens[0].shape == dateShape && tokens[1].shape == timeShape)
		switch text := tokens[i].text; tokens[i].shape {
		case dateShape:
			r.compound(text, dateFirst)
		case timeShape:
			r.time(text)
		case signedShape:
			r.offset(text)
		case numberShape:
			r.bareNumber(text, dateFirst)
		case wordShape:
			r.word(text)
		}
	}
	r.require(r.label == noLabel, badFormat)
	if !r.isConstant {
		r.finish()
	}
	switch r.fault {
	case 0:
		return nil
	case badZone:
		return unknownZone(r.zoneName)
	default:
		return r.fault.explain(text, typeName)
	}
}

// compound reads a token with separators: a date, a zone's name, or a number with an offset.
func (r *reading) compound(text string, dateFirst bool) {
	switch {
	case r.timeOnly && dateFirst, !r.timeOnly && r.label == noLabel && !r.has(monthPart|dayPart):
		r.date(text)
	case !r.timeOnly && r.label == julianLabel:
		r.offset(r.julian(text))
		r.mark(timePart)
	case isDigit(text[0]) || !r.timeOnly && r.label != noLabel:
		if !r.timeOnly {
			r.dropTimeLabel()
		}
		if dash := strings.IndexByte(text, '-'); r.require(dash >= 0 && !r.has(timePart), badFormat) {
			r.offset(text[dash:])
			r.runTogether(text[:dash], r.timeOnly)
		}
	default:
		r.namedZone(text, badZone)
	}
}

func (r *reading) dropTimeLabel() {
	r.require(r.label == noLabel || r.label == timeLabel, badFormat)
	r.label = noLabel
}

func (r *reading) namedZone(name string, otherwise fault) {
	r.zone, r.zoneName = NamedZone{zone: LookupZone(name)}, name
	r.require(r.zone.zone != nil, otherwise)
	r.mark(zonePart)
}

func (r *reading) setDate(date int64) {
	r.year, r.month, r.day = Civil(date)
	r.mark(dateParts)
}

func (r *reading) setTime(micros int64) {
	r.hour, r.minute, r.second, r.micro = SplitTime(micros)
	r.mark(timePart)
}

func (r *reading) julian(text string) (rest string) {
	day, rest, ok := leadingInt32(text)
	r.require(ok, fieldOverflow)
	r.setDate(day - JulianEpoch)
	r.label, r.exactYear = noLabel, true
	return rest
}

// date reads a whole date from one token: the month's name first, as it settles the others.
func (r *reading) date(text string) {
	numbers, namedMonth := make([]string, 0, 4), false
	for i := 0; i < len(text); i++ {
		start := skip(text, i, func(c byte) bool { return !isAlphanumeric(c) })
		if i = skip(text, start, isDigit); i > start {
			numbers = append(numbers, text[start:i])
			continue
		}
		i = skip(text, start, isLetter)
		word := keywords[text[start:i]]
		r.require(word.role == monthName, badFormat)
		r.month, namedMonth = word.value, true
		r.mark(monthPart)
	}
	for _, number := range numbers {
		r.number(number, namedMonth)
	}
	r.require(r.seen&^(dayOfYearPart|zonePart) == dateParts, badFormat)
}

func (r *reading) time(text string) {
	r.dropTimeLabel()
	c, fault := parseClock(text, false)
	r.require(fault == 0, fault)
	r.require(fits32(c.hour) && (r.timeOnly || !c.overflows()), fieldOverflow)
	r.clock = c
	r.mark(timePart)
}

// parseClock reads h:m, h:m:s.f or m:s.f; or, if so told, m:s.
func parseClock(text string, minutesFirst bool) (c clock, _ fault) {
	var ok bool
	if c.hour, text, ok = leadingInt(text); !ok {
		return c, fieldOverflow
	}
	if byteAt(text, 0) != ':' {
		return c, badFormat
	}
	if c.minute, text, ok = leadingInt32(text[1:]); !ok {
		return c, fieldOverflow
	}
	if byteAt(text, 0) == ':' {
		if c.second, text, ok = leadingInt32(text[1:]); !ok {
			return c, fieldOverflow
		}
	} else if text != "" || minutesFirst {
		c = clock{minute: c.hour, second: c.minute}
	}
	if text != "" {
		if c.micro, ok = fractionalSecond(text); !ok || text[0] != '.' {
			return c, badFormat
		}
	}
	if c.minute < 0 || c.minute > 59 || c.second < 0 || c.second > 60 {
		return c, fieldOverflow
	}
	return c, 0
}

func (r *reading) offset(text string) {
	offset, fault := parseOffset(text)
	r.require(fault == 0, fault)
	r.zone = NamedZone{offset: offset}
	r.mark(zonePart)
}

// parseOffset reads ±h, ±hhmm or ±h:m[:s].
func parseOffset(text string) (int64, fault) {
	if skipSign(text, 0) == 0 {
		return 0, badFormat
	}
	var fields [3]int64
	rest, count := text, 0
	for ; count == 0 || count < 3 && byteAt(rest, 0) == ':'; count++ {
		var ok bool
		if fields[count], rest, ok = leadingInt32(rest[1:]); !ok || fields[count] < 0 {
			return 0, offsetOverflow
		}
	}
	if count == 1 && rest == "" && len(text) > 3 {
		fields[0], fields[1] = fields[0]/100, fields[0]%100
	}
	offset := fields[0]*3600 + fields[1]*60 + fields[2]
	switch {
	case offset >= OffsetLimit || fields[1] > 59 || fields[2] > 59:
		return 0, offsetOverflow
	case rest != "":
		return 0, badFormat
	case text[0] == '-':
		return -offset, 0
	default:
		return offset, 0
	}
}

func (r *reading) bareNumber(text string, dateFirst bool) {
	point := strings.IndexByte(text, '.')
	switch {
	case r.label != noLabel:
		r.labelled(text)
	case point >= 0 && (r.timeOnly && dateFirst || !r.timeOnly && r.seen&dateParts == 0):
		r.date(text)
	case r.timeOnly:
		_, _, ok := leadingInt32(text)
		r.require(ok || len(text) > 4, fieldOverflow)
		r.runTogether(text, true)
	case point > 2, len(text) >= 6 && (r.seen&dateParts == 0 || !r.has(timePart)):
		r.runTogether(text, false)
	default:
		r.number(text, r.namedMonth)
	}
}

func (r *reading) labelled(text string) {
	_, _, ok := leadingInt32(text)
	r.require(ok, fieldOverflow)
	if r.label != julianLabel {
		r.dropTimeLabel()
		r.runTogether(text, true)
	} else if rest := r.julian(text); rest != "" {
		part, _ := fraction(rest)
		r.setTime(int64(part * MicrosPerDay))
	}
}

// runTogether reads yymmdd, yyyymmdd, hhmm or hhmmss.f.
func (r *reading) runTogether(text string, isTime bool) {
	r.require(skipAmong(text, 0, isDigit, ".") == len(text), badFormat)
	field := func(digits string) int64 {
		n, _, ok := leadingInt32(digits)
		r.require(ok, fieldOverflow)
		return n
	}
	if point := strings.IndexByte(text, '.'); point >= 0 {
		var ok bool
		r.micro, ok = fractionalSecond(text[point:])
		r.require(ok, badFormat)
		text = text[:point]
	} else if n := len(text); n >= 6 && !isTime && !r.has(dateParts) {
		r.year, r.month, r.day = field(text[:n-4]), field(text[n-4:n-2]), field(text[n-2:])
		r.shortYear = r.shortYear || n == 6
		r.mark(dateParts)
		return
	}
	if r.require(len(text) == 4 || len(text) == 6, badFormat) {
		r.hour, r.minute, r.second = field(text[:2]), field(text[2:4]), field(text[4:])
		r.mark(timePart)
	}
}

// number reads one field of a date.
func (r *reading) number(text string, namedMonth bool) {
	value, rest, ok := leadingInt32(text)
	r.require(ok, fieldOverflow)
	r.require(len(rest) < len(text), badFormat)
	if rest != "" {
		r.micro, _ = fractionalSecond(rest)
	}
	order, long := r.settings.DateStyle.Order, len(text) >= 3
	switch seen := r.seen & dateParts; {
	case seen == yearPart && len(text) == 3 && value >= 1 && value <= 366:
		r.dayOfYear = value
		r.mark(dayOfYearPart | monthPart | dayPart)
	case seen == dateParts:
		r.runTogether(text, true)
	case seen == monthPart|dayPart, (seen == 0 || seen == monthPart && namedMonth) && (long || order == YMD):
		r.year, r.shortYear = value, !long
		r.mark(yearPart)
	case seen == yearPart, seen == dayPart, seen == 0 && order != DMY:
		r.month = value
		r.mark(monthPart)
	case seen == yearPart|monthPart && namedMonth && long && r.shortYear: // The first number was the day.
		r.day, r.year, r.shortYear = r.year, value, false
		r.mark(dayPart)
	default:
		r.day = value
		r.mark(dayPart)
	}
}

func (r *reading) word(text string) {
	if zone, ok := r.settings.Abbreviation(text); ok {
		r.zone = zone
		r.mark(zonePart)
		if zone.daylight {
			r.mark(daylightZonePart)
		}
		return
	}
	word, ok := keywords[text]
	if !ok {
		r.namedZone(text, badFormat)
		return
	}
	switch word.role {
	case noise:
	case meridiem:
		r.meridiem = word.value
		r.mark(meridiemPart)
	case era:
		r.bc = word.value == 1
		r.mark(eraPart)
	case label:
		r.require(r.label == noLabel && (word.value != timeLabel || r.timeOnly || r.has(dateParts)), badFormat)
		r.label = word.value
	case daylightSaving:
		r.zone.offset += 3600
		r.mark(daylightSavingPart | daylightZonePart)
	case utcMidnight:
		r.setTime(0)
		r.offset("+0")
	case currentInstant:
		date, micros := r.settings.localNow()
		r.setTime(micros)
		if !r.timeOnly {
			r.setDate(date)
			r.zone = NamedZone{offset: r.settings.TimeZone().At(r.settings.Now).Offset}
			r.mark(zonePart)
		}
	default:
		r.require(!r.timeOnly, badFormat)
		r.dateWord(word)
	}
}

func (s *Settings) localNow() (date, micros int64) { return Split(s.TimeZone().Local(s.Now)) }

func (r *reading) dateWord(word keyword) {
	switch word.role {
	case monthName:
		if r.seen&(monthPart|dayPart) == monthPart && !r.namedMonth && r.month >= 1 && r.month <= 31 {
			r.day = r.month // The number that was taken for the month.
			r.mark(dayPart)
		} else {
			r.mark(monthPart)
		}
		r.month, r.namedMonth = word.value, true
	case dayName:
		r.mark(weekdayPart)
	case relativeDay:
		today, _ := r.settings.localNow()
		r.setDate(today + word.value)
	default:
		r.constant, r.isConstant = word.value, true
		r.mark(dateParts | timePart | zonePart)
	}
}

// finish checks the parts against each other, and supplies the zone if there was none.
func (r *reading) finish() {
	r.finishDate()
	if r.has(meridiemPart) {
		r.require(r.hour <= 12, fieldOverflow)
		r.hour = r.hour%12 + r.meridiem
	}
	if r.timeOnly {
		r.require(!r.overflows(), fieldOverflow)
		r.require(r.has(timePart), badFormat)
	} else {
		r.require(r.has(dateParts), badFormat)
	}
	if !r.has(zonePart) {
		r.zone = NamedZone{zone: r.settings.TimeZone()}
	}
	if r.zone.zone == nil {
		return
	}
	r.require(!r.has(daylightSavingPart), badFormat)
	if !r.has(dateParts) { // A time takes today's offset, but not from a zone that it names.
		_, fixed := r.zone.zone.Fixed()
		r.require(r.zoneName == "" && r.seen&dateParts == 0 || r.zoneName != "" && fixed, badFormat)
		today, _ := r.settings.localNow()
		r.year, r.month, r.day = Civil(today)
	}
}

func (r *reading) finishDate() {
	switch {
	case !r.has(yearPart) || r.exactYear:
	case r.shortYear && !r.bc:
		r.year = 1970 + (r.year+30)%100
	default:
		r.require(r.year > 0, fieldOverflow)
		if r.bc {
			r.year = 1 - r.year
		}
	}
	if r.has(dayOfYearPart) {
		r.year, r.month, r.day = Civil(DateOf(r.year, 1, r.dayOfYear))
	}
	r.require(!r.has(monthPart) || r.month >= 1 && r.month <= 12, monthOrDayOverflow)
	r.require(!r.has(dayPart) || r.day >= 1 && r.day <= 31, monthOrDayOverflow)
	r.require(!r.has(dateParts) || r.day <= DaysInMonth(r.year, r.month), fieldOverflow)
}
