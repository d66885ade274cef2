package datetime

// How many bytes of tokens PostgreSQL accepts for each type.
const (
	dateRoom      = 129
	timestampRoom = 153
	intervalRoom  = 256
)

// ParseDate reads a date.
func (s *Settings) ParseDate(text string) (int64, error) {
	if date, ok := isoDate(text); ok && len(text) == isoDateLength {
		return date, nil
	}
	r := reading{settings: s}
	if err := r.read(text, "date", dateRoom); err != nil {
		return 0, err
	}
	if r.isConstant {
		return UTC.Date(r.constant), nil
	}
	date := DateOf(r.year, r.month, r.day)
	if !ValidDate(date) {
		return 0, overflow(`date out of range: "%s"`, text)
	}
	return date, nil
}

// ParseTimestamp reads a timestamp without time zone. A zone in the text is ignored.
func (s *Settings) ParseTimestamp(text string) (int64, error) {
	if local, zone, ok := isoTimestamp(text); ok {
		if _, plain := isoOffset(zone); plain || zone == "" {
			return local, nil
		}
	}
	return s.readTimestamp(text, "timestamp", false)
}

// ParseTimestampTZ reads a timestamp with time zone.
func (s *Settings) ParseTimestampTZ(text string) (int64, error) {
	if local, zone, ok := isoTimestamp(text); ok {
		if zone == "" {
			return s.TimeZone().FromLocal(local)
		}
		if offset, ok := isoOffset(zone); ok {
			return local - offset*MicrosPerSecond, nil
		}
	}
	return s.readTimestamp(text, "timestamp with time zone", true)
}

func (s *Settings) readTimestamp(text, typeName string, zoned bool) (int64, error) {
	r := reading{settings: s}
	if err := r.read(text, typeName, timestampRoom); err != nil || r.isConstant {
		return r.constant, err
	}
	ts, ok := Join(DateOf(r.year, r.month, r.day), r.micros())
	if zoned {
		ts -= r.zone.OffsetOfLocal(ts) * MicrosPerSecond
	}
	if !ok || !ValidTimestamp(ts) {
		return 0, overflow(`timestamp out of range: "%s"`, text)
	}
	return ts, nil
}

// ParseTime reads a time without time zone.
func (s *Settings) ParseTime(text string) (int64, error) {
	if micros, rest, ok := isoTime(text); ok && rest == "" {
		return micros, nil
	}
	r := reading{settings: s, timeOnly: true}
	err := r.read(text, "time", dateRoom)
	return r.micros(), err
}

// ParseTimeTZ reads a time with time zone, which it returns unpacked.
func (s *Settings) ParseTimeTZ(text string) (micros, offset int64, err error) {
	r := reading{settings: s, timeOnly: true}
	if err := r.read(text, "time with time zone", dateRoom); err != nil {
		return 0, 0, err
	}
	local, _ := Join(DateOf(r.year, r.month, r.day), r.micros())
	return r.micros(), r.zone.OffsetOfLocal(local), nil
}

// ParseOffset reads a zone's offset such as +05:30. An offset that is too large is well formed.
func ParseOffset(text string) (offset int64, wellFormed, inRange bool) {
	offset, fault := parseOffset(text)
	return offset, fault != badFormat, fault == 0
}

// The functions below read the plain ISO 8601 forms that files are full of. They leave all else,
// errors included, to a reading.

const isoDateLength = len("2006-01-02")

// twoDigits returns a number beyond any field's range if there are not two digits.
func twoDigits(text string, i int) int64 {
	tens, ones := text[i]-'0', text[i+1]-'0'
	if tens > 9 || ones > 9 {
		return 10_000
	}
	return int64(tens*10 + ones)
}

func isoDate(text string) (int64, bool) {
	if len(text) < isoDateLength || text[4] != '-' || text[7] != '-' {
		return 0, false
	}
	year, month, day := twoDigits(text, 0)*100+twoDigits(text, 2), twoDigits(text, 5), twoDigits(text, 8)
	if year < 1 || year > 9999 || month < 1 || month > 12 || day < 1 || day > 28 && day > DaysInMonth(year, month) {
		return 0, false
	}
	return DateOf(year, month, day), true
}

func isoTime(text string) (micros int64, rest string, ok bool) {
	if len(text) < len("15:04:05") || text[2] != ':' || text[5] != ':' {
		return 0, "", false
	}
	hour, minute, second := twoDigits(text, 0), twoDigits(text, 3), twoDigits(text, 6)
	micros, end := ((hour*60+minute)*60+second)*MicrosPerSecond, 8
	if byteAt(text, end) == '.' {
		end++
		for unit := int64(100_000); unit > 0 && isDigit(byteAt(text, end)); unit, end = unit/10, end+1 {
			micros += int64(text[end]-'0') * unit
		}
	}
	return micros, text[end:], hour < 24 && minute < 60 && second < 60
}

func isoTimestamp(text string) (local int64, zone string, ok bool) {
	date, ok := isoDate(text)
	if !ok || len(text) == isoDateLength {
		return date * MicrosPerDay, "", ok
	}
	separator := text[isoDateLength]
	micros, zone, ok := isoTime(text[isoDateLength+1:])
	return date*MicrosPerDay + micros, zone, ok && (separator == ' ' || separator == 'T')
}

func isoOffset(text string) (int64, bool) {
	if skipSign(text, 0) == 0 {
		return 0, text == "Z"
	}
	var minutes int64
	if len(text) == len("+07:00") && text[3] == ':' {
		minutes = twoDigits(text, 4)
	} else if len(text) != len("+07") {
		return 0, false
	}
	offset := twoDigits(text, 1)*3600 + minutes*60
	if text[0] == '-' {
		return -offset, offset < OffsetLimit && minutes < 60
	}
	return offset, offset < OffsetLimit && minutes < 60
}
