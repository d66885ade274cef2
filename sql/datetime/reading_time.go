package datetime

import "strings"

func (r *reading) setTime(micros int64) {
	r.hour, r.minute, r.second, r.micro = SplitTime(micros)
	r.mark(timePart)
}

// dropTimeLabel uses up a T, which may stand before any form of a time.
func (r *reading) dropTimeLabel() {
	r.require(r.label == noLabel || r.label == timeLabel, badFormat)
	r.label = noLabel
}

func (r *reading) colonTime(text string) {
	r.dropTimeLabel()
	c, fault := parseClock(text, false)
	r.require(fault == 0, fault)
	r.require(fits32(c.hour) && (r.timeOnly || !c.overflows()), fieldOverflow)
	r.clock = c
	r.mark(timePart)
}

// compactTime reads hhmm or hhmmss, either with a fraction of a second.
func (r *reading) compactTime(text string) {
	r.require(skipAmong(text, 0, isDigit, ".") == len(text), badFormat)
	digits, _, _ := strings.Cut(text, ".")
	if decimals := text[len(digits):]; decimals != "" {
		var ok bool
		r.micro, ok = fractionalSecond(decimals)
		r.require(ok, badFormat)
	}
	if r.require(len(digits) == len("hhmm") || len(digits) == len("hhmmss"), badFormat) {
		r.hour, _ = r.integer(digits[:2])
		r.minute, _ = r.integer(digits[2:4])
		r.second, _ = r.integer(digits[4:])
		r.mark(timePart)
	}
}

func (r *reading) labelledTime(text string) {
	r.integer(text) // Too many digits are an overflow here, and not a matter of format.
	r.dropTimeLabel()
	r.compactTime(text)
}

// cutOffset reads the offset at the end of compact digits, and returns those.
func (r *reading) cutOffset(text string) (digits string, ok bool) {
	digits, _, ok = strings.Cut(text, "-")
	if !r.require(ok && !r.has(timePart), badFormat) {
		return "", false
	}
	r.offset(text[len(digits):])
	return digits, true
}

func (r *reading) digitsWithOffset(text string) {
	r.dropTimeLabel()
	if digits, ok := r.cutOffset(text); ok {
		r.compact(digits)
	}
}

func (r *reading) timeWithOffset(text string) {
	if digits, ok := r.cutOffset(text); ok {
		r.compactTime(digits)
	}
}

func (r *reading) offset(text string) {
	offset, fault := parseOffset(text)
	r.require(fault == 0, fault)
	r.zone = NamedZone{offset: offset}
	r.mark(zonePart)
}

func (r *reading) zoneByName(name string) { r.lookUpZone(name, badZone) }

func (r *reading) lookUpZone(name string, otherwise fault) {
	r.zone, r.zoneName = NamedZone{zone: LookupZone(name)}, name
	r.require(r.zone.zone != nil, otherwise)
	r.mark(zonePart)
}

// completeTime applies AM or PM, and checks that the text has what the type needs.
func (r *reading) completeTime() {
	if r.has(meridiemPart) {
		r.require(r.hour <= 12, fieldOverflow)
		r.hour = r.hour%12 + r.meridiem
	}
	needed := dateParts
	if r.timeOnly {
		r.require(!r.overflows(), fieldOverflow)
		needed = timePart
	}
	r.require(r.has(needed), badFormat)
}

// completeZone supplies the session's zone if none was stated, and a day on which to find a zone's offset.
func (r *reading) completeZone() {
	if !r.has(zonePart) {
		r.zone = NamedZone{zone: r.settings.TimeZone()}
	}
	if r.zone.zone == nil {
		return
	}
	r.require(!r.has(daylightSavingPart), badFormat)
	if r.has(dateParts) {
		return
	}
	// A time takes today's offset, but not from a zone that it names.
	if r.zoneName == "" {
		r.require(r.seen&dateParts == 0, badFormat)
	} else {
		_, fixed := r.zone.zone.Fixed()
		r.require(fixed, badFormat)
	}
	today, _ := r.settings.localNow()
	r.year, r.month, r.day = Civil(today)
}
