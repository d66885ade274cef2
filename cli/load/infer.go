package load

import (
	"bytes"
	"fmt"
	"math/bits"
	"regexp"
	"strings"
)

// reading is a set of ways to understand a cell. Text is what remains when there is none.
type reading uint8

const (
	asPointNumber reading = 1 << iota
	asCommaNumber
	asDayFirst
	asMonthFirst
	asTime
	asBoolean
	asUUID

	asNumber   = asPointNumber | asCommaNumber
	asMoment   = asDayFirst | asMonthFirst
	anyReading = asUUID<<1 - 1
)

// traits are what the values of a column need from its type.
type traits struct {
	inexact   bool // in an integer column
	precision precision
}

var uuidPattern = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// appendValue appends a cell as SQL spells it, under one reading.
func (r reading) appendValue(dst []byte, text string) (_ []byte, t traits, ok bool) {
	const safeDigits, largest = 18, "9223372036854775807"
	switch start := len(dst); r {
	case asPointNumber, asCommaNumber:
		var whole bool
		if dst, whole, ok = appendNumber(dst, text, ".,"[r>>1]); !ok && isNonFinite(text) {
			return append(dst[:start], text...), traits{inexact: true}, true
		}
		digits := bytes.TrimPrefix(dst[start:], []byte("-"))
		t.inexact = !whole || len(digits) > safeDigits && (len(digits) > len(largest) || string(digits) > largest)
		return dst, t, ok
	case asDayFirst, asMonthFirst:
		dst, t.precision, ok = appendMoment(dst, text, r == asDayFirst)
		return dst, t, ok
	case asTime:
		dst, rest, ok := appendClock(dst, text)
		return dst, t, ok && rest == ""
	case asBoolean:
		return append(dst, text...), t, strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
	default:
		return append(dst, text...), t, len(text) == 36 && uuidPattern.MatchString(text)
	}
}

// looksTyped reports whether a cell is something other than a word.
func looksTyped(text string) bool {
	var e evidence
	e.observe(cell{text: text})
	return e.values > 0 && e.fits()&^asBoolean != 0 && !isNonFinite(text)
}

// isPlaceholder knows what stands for a missing value among numbers or dates. Among text it is text.
func isPlaceholder(text string) bool {
	switch text {
	case "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", `\N`, "-":
		return true
	default:
		return false
	}
}

// cell is a value that a message can point to.
type cell struct {
	line int
	text string
}

func (c cell) String() string { return fmt.Sprintf("%.60q on line %d", c.text, c.line) }

// evidence is what the cells of a column have shown so far.
type evidence struct {
	ruledOut reading
	// traits has an entry for each reading.
	traits               [8]traits
	values, placeholders int
	// The first cells that were a value, a placeholder, different under two readings, and fit for none.
	first, placeholder, ambiguous, misfit cell
	decimalComma                          bool

	spelled, other []byte
}

func (e *evidence) fits() reading { return anyReading &^ e.ruledOut }

func (e *evidence) traitsOf(r reading) *traits { return &e.traits[bits.TrailingZeros8(uint8(r))] }

func (e *evidence) observe(c cell) {
	if c.text == "" || e.fits() == 0 {
		return
	}
	text := plainSpelling(c.text)
	if text == "" || isPlaceholder(text) {
		if e.placeholders++; e.placeholders == 1 {
			e.placeholder = c
		}
		return
	}
	if e.values++; e.values == 1 {
		e.first = c
	}
	accepted := false
	for rest := e.fits(); rest != 0; rest &= rest - 1 {
		r := rest & -rest
		spelled, t, ok := r.appendValue(e.other[:0], text)
		if e.other = spelled; !ok {
			e.ruledOut |= r
			continue
		}
		if accepted && e.ambiguous.line == 0 && !bytes.Equal(spelled, e.spelled) {
			e.ambiguous = c
		}
		sum := e.traitsOf(r)
		sum.inexact, sum.precision = sum.inexact || t.inexact, sum.precision|t.precision
		if sum.precision > withZone { // No type holds moments both with and without a zone.
			e.ruledOut |= r
		}
		e.decimalComma = e.decimalComma || r == asCommaNumber && strings.Contains(text, ",")
		accepted, e.spelled, e.other = true, spelled, e.spelled
	}
	if e.fits() == 0 {
		e.misfit = c
	}
}

func (e *evidence) sqlType(r reading) string {
	switch {
	case r == 0:
		return "text"
	case r&asNumber != 0 && e.traitsOf(r).inexact:
		return "numeric"
	case r&asNumber != 0:
		return "bigint"
	case r&asMoment != 0:
		return [...]string{"date", "timestamp", "timestamptz"}[bits.Len8(uint8(e.traitsOf(r).precision))-1]
	default:
		return map[reading]string{asTime: "time", asBoolean: "boolean", asUUID: "uuid"}[r]
	}
}
