package datetime

import (
	"cmp"
	"strings"
)

// posixScanner reads a POSIX zone such as CET-1CEST,M3.5.0,M10.5.0/3.
type posixScanner struct {
	rest   string
	failed bool
}

func (p *posixScanner) accept(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *posixScanner) expect(prefix string) { p.failed = !p.accept(prefix) || p.failed }

func (p *posixScanner) name() (name string) {
	if p.accept("<") {
		var closed bool
		name, p.rest, closed = strings.Cut(p.rest, ">")
		p.failed = p.failed || !closed
		return name
	}
	end := strings.IndexAny(p.rest, "0123456789,+-")
	if end < 0 {
		end = len(p.rest)
	}
	name, p.rest = p.rest[:end], p.rest[end:]
	return name
}

func (p *posixScanner) number(least, most int64) int64 {
	n, rest, ok := leadingInt(p.rest)
	if !ok || p.rest == "" || !isDigit(p.rest[0]) || n < least || n > most {
		p.failed = true
		return least
	}
	p.rest = rest
	return n
}

func (p *posixScanner) seconds() int64 {
	sign := int64(1)
	if p.accept("-") {
		sign = -1
	} else {
		p.accept("+")
	}
	seconds := p.number(0, 7*24-1) * 3600
	if p.accept(":") {
		seconds += p.number(0, 59) * 60
		if p.accept(":") {
			seconds += p.number(0, 60)
		}
	}
	return sign * seconds
}

// rule returns a function that gives the local second of a change of the clocks in any year.
func (p *posixScanner) rule() func(year int64) int64 {
	var date func(year int64) int64
	p.expect(",")
	switch {
	case p.accept("J"):
		day := p.number(1, 365)
		date = func(year int64) int64 {
			if day >= 60 {
				return DateOf(year, 3, day-59)
			}
			return DateOf(year, 1, day)
		}
	case p.accept("M"):
		month := p.number(1, 12)
		p.expect(".")
		week := p.number(1, 5)
		p.expect(".")
		weekday := p.number(0, 6)
		date = func(year int64) int64 {
			day := 1 + (weekday-Weekday(DateOf(year, month, 1))+7)%7 + (week-1)*7
			if day > DaysInMonth(year, month) {
				day -= 7
			}
			return DateOf(year, month, day)
		}
	default:
		day := p.number(0, 365)
		date = func(year int64) int64 { return DateOf(year, 1, day+1) }
	}
	second := int64(2 * 3600)
	if p.accept("/") {
		second = p.seconds()
	}
	return func(year int64) int64 { return date(year)*SecondsPerDay + second }
}

// parsePOSIXZone returns nil for anything but a POSIX zone. Its offsets count westwards.
func parsePOSIXZone(description string) *Zone {
	p := posixScanner{rest: description}
	standard := Period{Abbreviation: p.name()}
	standard.Offset = -p.seconds()
	z := &Zone{name: description, periods: []Period{standard}, timeless: true}
	if p.failed {
		return nil
	}
	if p.rest == "" {
		return z
	}
	daylight := Period{Abbreviation: p.name(), Offset: standard.Offset + 3600, Daylight: true}
	if p.rest != "" && p.rest[0] != ',' {
		daylight.Offset = -p.seconds()
	}
	p.rest = cmp.Or(p.rest, ",M3.2.0,M11.1.0")
	spring, autumn := p.rule(), p.rule()
	if p.failed || p.rest != "" || daylight.Abbreviation == "" {
		return nil
	}
	for year := int64(foldYear - 1); year <= foldYear+401; year++ {
		start, end := spring(year)-standard.Offset, autumn(year)-daylight.Offset
		if start < end {
			z.starts, z.periods = append(z.starts, start, end), append(z.periods, daylight, standard)
		} else {
			z.starts, z.periods = append(z.starts, end, start), append(z.periods, standard, daylight)
		}
	}
	return z.indexed()
}
