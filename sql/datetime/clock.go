package datetime

import "slices"

// clock is a time as it was written.
type clock struct{ hour, minute, second, micro int64 }

func (c clock) micros() int64 { return ((c.hour*60+c.minute)*60+c.second)*MicrosPerSecond + c.micro }

func (c clock) overflows() bool {
	return c.hour > 24 || c.minute > 59 || c.second > 60 || c.micros() > MicrosPerDay
}

// cutFields reads up to three integers with colons between them. The first is read by readFirst.
func cutFields(text string, readFirst func(string) (int64, string, bool)) (fields []int64, rest string, ok bool) {
	fields = make([]int64, 1, 3)
	fields[0], rest, ok = readFirst(text)
	for ok && len(fields) < 3 && byteAt(rest, 0) == ':' {
		var field int64
		field, rest, ok = leadingInt32(rest[1:])
		fields = append(fields, field)
	}
	return fields, rest, ok
}

// parseClock reads h:m, h:m:s.f or m:s.f; or, if so told, m:s.
func parseClock(text string, minutesFirst bool) (c clock, _ fault) {
	fields, rest, ok := cutFields(text, leadingInt)
	switch {
	case !ok:
		return c, fieldOverflow
	case len(fields) == 1:
		return c, badFormat
	case len(fields) == 3:
		c = clock{hour: fields[0], minute: fields[1], second: fields[2]}
	case rest != "" || minutesFirst:
		c = clock{minute: fields[0], second: fields[1]}
	default:
		c = clock{hour: fields[0], minute: fields[1]}
	}
	if rest != "" {
		c.micro, ok = fractionalSecond(rest)
		if !ok || rest[0] != '.' {
			return c, badFormat
		}
	}
	if c.minute < 0 || c.minute > 59 || c.second < 0 || c.second > 60 {
		return c, fieldOverflow
	}
	return c, 0
}

// parseOffset reads ±h, ±hhmm or ±h:m[:s], and returns seconds east of Greenwich.
func parseOffset(text string) (int64, fault) {
	if skipSign(text, 0) == 0 {
		return 0, badFormat
	}
	written, rest, ok := cutFields(text[1:], leadingInt32)
	if !ok || slices.Min(written) < 0 {
		return 0, offsetOverflow
	}
	var fields [3]int64
	copy(fields[:], written)
	if len(written) == 1 && rest == "" && len(text) > len("+hh") {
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
