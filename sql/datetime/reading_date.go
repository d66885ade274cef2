package datetime

func (r *reading) setDate(date int64) {
	r.year, r.month, r.day = Civil(date)
	r.mark(dateParts)
}

// separatedDate reads a whole date from one token. A month's name settles what the numbers are, so it goes first.
func (r *reading) separatedDate(text string) {
	numbers, namedMonth := make([]string, 0, 4), false
	for end := 0; end < len(text); end++ {
		start := skip(text, end, func(c byte) bool { return !isAlphanumeric(c) })
		end = skip(text, start, isDigit)
		if end > start {
			numbers = append(numbers, text[start:end])
			continue
		}
		end = skip(text, start, isLetter)
		word := keywords[text[start:end]]
		r.require(word.role == monthName, badFormat)
		r.month, namedMonth = word.value, true
		r.mark(monthPart)
	}
	for _, number := range numbers {
		r.placeNumber(number, namedMonth)
	}
	r.require(r.seen&^(dayOfYearPart|zonePart) == dateParts, badFormat)
}

func (r *reading) dateNumber(text string) { r.placeNumber(text, r.namedMonth) }

// placeNumber gives a number to the next field of the date or, if that is complete, to the time.
func (r *reading) placeNumber(text string, namedMonth bool) {
	value, rest := r.integer(text)
	r.require(len(rest) < len(text), badFormat)
	if rest != "" {
		r.micro, _ = fractionalSecond(rest)
	}
	known, short := r.seen&dateParts, len(text) <= 2
	switch {
	case known == dateParts:
		r.compactTime(text)
	case known == yearPart && len(text) == 3 && value >= 1 && value <= 366: // 2024-060
		r.dayOfYear = value
		r.mark(dayOfYearPart | monthPart | dayPart)
	case known == yearPart|monthPart && namedMonth && r.shortYear && !short: // 29-feb-2024, where years come first
		r.day, r.year = r.year, value
		r.shortYear = false
		r.mark(dayPart)
	default:
		field := r.fieldFor(len(text), namedMonth)
		switch field {
		case yearPart:
			r.year, r.shortYear = value, short
		case monthPart:
			r.month = value
		default:
			r.day = value
		}
		r.mark(field)
	}
}

// compact reads digits without separators: a date, if one is missing and they can be one, or else a time.
func (r *reading) compact(text string) {
	n := len(text)
	if n < len("yymmdd") || r.has(dateParts) || skip(text, 0, isDigit) < n {
		r.compactTime(text)
		return
	}
	r.year, _ = r.integer(text[:n-4])
	r.month, _ = r.integer(text[n-4 : n-2])
	r.day, _ = r.integer(text[n-2:])
	r.shortYear = r.shortYear || n == len("yymmdd")
	r.mark(dateParts)
}

// cutJulianDay reads the number after a J.
func (r *reading) cutJulianDay(text string) (rest string) {
	day, rest := r.integer(text)
	r.setDate(day - JulianEpoch)
	r.label, r.exactYear = noLabel, true
	return rest
}

func (r *reading) julianDay(text string) {
	if rest := r.cutJulianDay(text); rest != "" {
		part, _ := fraction(rest)
		r.setTime(int64(part * MicrosPerDay))
	}
}

func (r *reading) julianDayWithOffset(text string) {
	r.offset(r.cutJulianDay(text))
	r.mark(timePart)
}

// completeDate applies what could not be known field by field: the century, the era and the month's length.
func (r *reading) completeDate() {
	switch {
	case !r.has(yearPart) || r.exactYear:
	case r.shortYear && !r.bc:
		r.year = 1970 + (r.year+30)%100 // 70 is 1970, and 69 is 2069.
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
