package datetime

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

// reading gathers what the tokens of a text state (grammar.go), and then checks that it is a date or a time.
type reading struct {
	settings *Settings
	// timeOnly is set for the types time and timetz.
	timeOnly bool
	seen     parts
	fault    fault

	year, month, day, dayOfYear int64
	// shortYear says that the year had two digits at most, and exactYear that it was computed.
	shortYear, exactYear, bc, namedMonth bool
	clock
	meridiem int64
	zone     NamedZone
	zoneName string
	// constant is the value of a word such as infinity, if isConstant is set.
	constant   int64
	isConstant bool

	// label is the word, J or T, that says what the next token is.
	label int64
	// dateMayLead is set while the first token is read, if the others leave room for it to be a date.
	dateMayLead bool
}

// require records the first fault. Reading goes on harmlessly to the end of the token.
func (r *reading) require(condition bool, otherwise fault) bool {
	if !condition && r.fault == 0 {
		r.fault = otherwise
	}
	return condition
}

// mark notes that some parts were stated, which must be for the first time.
func (r *reading) mark(p parts) {
	r.require(r.seen&p == 0, badFormat)
	r.seen |= p
}

func (r *reading) has(p parts) bool { return r.seen&p == p }

func (r *reading) read(text, typeName string, room int) error {
	var buffer [maxTokens]token
	var tokens []token
	tokens, r.fault = tokenize(buffer[:0], text, room)
	r.dateMayLead = len(tokens) > 1 &&
		(tokens[len(tokens)-1].shape == dateShape || tokens[0].shape == dateShape && tokens[1].shape == timeShape)
	for i := 0; i < len(tokens) && r.fault == 0; i++ {
		r.readToken(tokens[i])
		r.dateMayLead = false
	}
	r.require(r.label == noLabel, badFormat)
	if !r.isConstant {
		r.completeDate()
		r.completeTime()
		r.completeZone()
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

func (r *reading) readToken(t token) {
	forms := &instantGrammar
	if r.timeOnly {
		forms = &timeGrammar
	}
	switch t.shape {
	case dateShape:
		r.readAs(forms.separated, t.text)
	case numberShape:
		r.readAs(forms.number, t.text)
	case timeShape:
		r.colonTime(t.text)
	case signedShape:
		r.offset(t.text)
	case wordShape:
		r.word(t.text)
	}
}

// integer reads the digits at the start of text, which must fit 32 bits.
func (r *reading) integer(text string) (value int64, rest string) {
	value, rest, ok := leadingInt32(text)
	r.require(ok, fieldOverflow)
	return value, rest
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
		r.lookUpZone(text, badFormat)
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
