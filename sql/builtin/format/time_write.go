package format

import (
	"strings"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

var timePatterns = append([]string{"Day", "Dy", "Month", "Mon"}, spellings(
	"A.D. A.M. AD AM B.C. BC CC DAY DDD DD DY D FF1 FF2 FF3 FF4 FF5 FF6 FX HH24 HH12 HH IDDD ID IW IYYY IYY IY I J "+
		"MI MM MONTH MON MS OF P.M. PM Q RM SSSSS SSSS SS TZH TZM TZ US WW W Y,YYY YYYY YYY YY Y")...)

type timeTemplate struct{ nodes []node }

func compileTime(text string) (*timeTemplate, error) {
	cutAny := func(choices ...string) string {
		for _, choice := range choices {
			if rest, ok := strings.CutPrefix(text, choice); ok {
				text = rest
				return choice
			}
		}
		return ""
	}
	var nodes []node
	for text != "" {
		prefix, before := strings.ToUpper(cutAny("FM", "fm", "TM", "tm")), len(nodes)
		if text == "" {
			nodes = append(nodes, node{quoted: true})
			break
		}
		if nodes, text = nextNodes(nodes, text, timePatterns); len(nodes) == before {
			continue
		}
		if n := &nodes[before]; n.pattern != "" {
			n.fill, n.translated = prefix == "FM", prefix == "TM"
			n.ordinal = strings.TrimPrefix(cutAny("TH", "th", "SP"), "SP")
		}
	}
	return &timeTemplate{nodes}, nil
}

// moment is a timestamp or an interval, taken apart.
type moment struct {
	year, month, day            int64
	hour, minute, second, micro int64
	zone                        datetime.Period
	isInterval                  bool
}

func momentAt(c *function.Call, row int) (m moment, finite bool) {
	var micros int64
	if c.ArgTypes[0] == types.Interval {
		iv := c.Args[0].Intervals[row]
		m = moment{year: int64(iv.Months / 12), month: int64(iv.Months % 12), day: int64(iv.Days), isInterval: true}
		micros, finite = iv.Micros, iv.IsFinite()
	} else if ts := c.Args[0].Ints[row]; datetime.IsFinite(ts) {
		if c.ArgTypes[0] == types.TimestampTZ {
			m.zone = *c.Env.Time.TimeZone().At(ts)
		}
		var date int64
		date, micros = datetime.Split(ts + m.zone.Offset*datetime.MicrosPerSecond)
		m.year, m.month, m.day = datetime.Civil(date)
		finite = true
	}
	m.hour, m.minute, m.second, m.micro = datetime.SplitTime(micros)
	return m, finite
}

func writeTime(c *function.Call, row int, template *timeTemplate) error {
	m, finite := momentAt(c, row)
	if !finite || len(c.Args[1].Bytes(row)) == 0 {
		c.Out.AppendNull()
		return nil
	}
	dst := c.Out.BeginBytes()
	for i := range template.nodes {
		n := &template.nodes[i]
		if n.pattern == "" {
			dst = append(dst, n.text...)
		} else if m.isInterval && needsCalendar(n.pattern) {
			return pgerr.New(pgerr.InvalidDatetimeFormat, "invalid format specification for an interval value").
				WithHint("Intervals are not tied to specific calendar dates.")
		} else if value, width, ok := m.number(n); ok {
			start := len(dst)
			if dst = appendInt(dst, value, width); n.ordinal != "" {
				dst = appendOrdinal(dst, dst[start:], n.ordinal)
			}
		} else {
			dst = m.appendWord(dst, n)
		}
	}
	c.Out.EndBytes(dst)
	return nil
}

func needsCalendar(pattern string) bool {
	switch pattern {
	case "TZ", "TZH", "TZM", "OF", "A.D.", "B.C.", "AD", "BC", "MONTH", "MON", "DAY", "DY", "D", "ID":
		return true
	default:
		return false
	}
}

// appendInt pads with zeros to a width that counts the sign.
func appendInt(dst []byte, value int64, width int) []byte {
	if value < 0 {
		return datetime.AppendPadded(append(dst, '-'), -value, width-1)
	}
	return datetime.AppendPadded(dst, value, width)
}

func (m *moment) date() int64 { return datetime.DateOf(m.year, m.month, m.day) }

func (m *moment) dayOfYear() int64 {
	if m.isInterval {
		return (m.year*12+m.month)*30 + m.day
	}
	return m.date() - datetime.DateOf(m.year, 1, 0)
}

func (m *moment) written(year int64) int64 {
	if m.isInterval {
		return year
	}
	return datetime.EraYear(year)
}

var powersOfTen = [...]int64{1, 10, 100, 1e3, 1e4, 1e5, 1e6}

// decimalsOf returns the number of digits of MS, US, or FF1 to FF6.
func decimalsOf(pattern string) int {
	switch pattern {
	case "MS":
		return 3
	case "US":
		return 6
	default:
		return int(pattern[2] - '0')
	}
}

// number returns the value and width of a pattern that stands for a plain number.
func (m *moment) number(n *node) (value int64, width int, ok bool) {
	// signed is negative if the field needs room for a sign.
	var signed int64
	switch n.pattern {
	case "HH", "HH12":
		if value, width, signed = m.hour%12, 2, m.hour; value == 0 {
			value = 12
		}
	case "HH24":
		value, width, signed = m.hour, 2, m.hour
	case "MI":
		value, width, signed = m.minute, 2, m.minute
	case "SS":
		value, width, signed = m.second, 2, m.second
	case "MS", "US", "FF1", "FF2", "FF3", "FF4", "FF5", "FF6":
		width = decimalsOf(n.pattern)
		return m.micro / powersOfTen[6-width], width, true
	case "SSSS", "SSSSS":
		value = m.hour*3600 + m.minute*60 + m.second
	case "MM":
		value, width, signed = m.month, 2, m.month
	case "DD":
		value, width = m.day, 2
	case "DDD":
		value, width = m.dayOfYear(), 3
	case "IDDD":
		year, _ := datetime.ISOWeek(m.date())
		value, width = m.date()-datetime.DateOfISOWeek(year, 1)+1, 3
	case "D":
		value = datetime.Weekday(m.date()) + 1
	case "ID":
		value = datetime.Weekday(m.date()-1) + 1
	case "W":
		value = (m.day-1)/7 + 1
	case "WW":
		value, width = (m.dayOfYear()-1)/7+1, 2
	case "IW":
		_, value = datetime.ISOWeek(m.date())
		width = 2
	case "Q":
		return (m.month-1)/3 + 1, 0, m.month != 0
	case "J":
		value = m.date() + datetime.JulianEpoch
	case "CC":
		value = m.century()
		width, signed = 2, value
	case "YYYY", "YYY", "YY", "Y", "IYYY", "IYY", "IY", "I":
		if value = m.year; n.pattern[0] == 'I' {
			value, _ = datetime.ISOWeek(m.date())
		}
		if value, width = m.written(value), len(n.pattern); width < 4 {
			value %= powersOfTen[width]
		}
		if width > 1 {
			signed = m.written(m.year)
		}
	default:
		return 0, 0, false
	}
	if n.fill {
		return value, 0, true
	} else if signed < 0 {
		width++
	}
	return value, width, true
}

func (m *moment) century() int64 {
	switch {
	case m.isInterval:
		return m.year / 100
	case m.year > 0:
		return (m.year-1)/100 + 1
	default:
		return m.year/100 - 1
	}
}

// wordPairs gives the words of the patterns that choose between two.
var wordPairs = map[string][]string{
	"AM": {"AM", "PM"}, "PM": {"AM", "PM"}, "A.M.": {"A.M.", "P.M."}, "P.M.": {"A.M.", "P.M."},
	"AD": {"AD", "BC"}, "BC": {"AD", "BC"}, "A.D.": {"A.D.", "B.C."}, "B.C.": {"A.D.", "B.C."},
}

func (m *moment) appendWord(dst []byte, n *node) []byte {
	word, width := "", 0
	switch n.pattern {
	case "AM", "PM", "A.M.", "P.M.":
		word = wordPairs[n.pattern][max(m.hour, 0)%24/12]
	case "AD", "BC", "A.D.", "B.C.":
		if word = wordPairs[n.pattern][0]; m.year <= 0 {
			word = wordPairs[n.pattern][1]
		}
	case "MONTH":
		word, width = datetime.MonthNames[m.month-1], 9
	case "MON":
		word = datetime.MonthNames[m.month-1][:3]
	case "DAY":
		word, width = datetime.DayNames[datetime.Weekday(m.date())], 9
	case "DY":
		word = datetime.DayNames[datetime.Weekday(m.date())][:3]
	case "RM":
		if m.month > 0 {
			word, width = roman(m.month), 4
		} else if m.month < 0 {
			word, width = roman(13+m.month), 4
		} else if m.year > 0 {
			word, width = "XII", 4
		} else if m.year < 0 {
			word, width = "I", 4
		}
	case "TZ":
		word = m.zone.Abbreviation
	case "TZH", "TZM", "OF":
		return appendOffset(dst, m.zone.Offset, n)
	case "Y,YYY":
		year, start := m.written(m.year), len(dst)
		if dst = appendInt(append(appendInt(dst, year/1000, 0), ','), year%1000, 3); n.ordinal != "" {
			dst = appendOrdinal(dst, dst[start:], n.ordinal)
		}
	}
	if n.fill || n.translated && n.pattern != "RM" {
		width = 0
	}
	model := n.text
	if len(model) > 1 && model[1] == '.' {
		model = model[:1] + model[2:]
	}
	return appendRepeated(appendCased(dst, word, model), ' ', width-len(word))
}

func appendOffset(dst []byte, offset int64, n *node) []byte {
	sign, width := byte('+'), 2
	if offset < 0 {
		sign, offset = '-', -offset
	}
	if n.pattern == "TZM" {
		return appendInt(dst, offset/60%60, 2)
	} else if n.pattern == "OF" && n.fill {
		width = 0
	}
	if dst = appendInt(append(dst, sign), offset/3600, width); n.pattern == "OF" && offset%3600 != 0 {
		dst = appendInt(append(dst, ':'), offset/60%60, 2)
	}
	return dst
}
