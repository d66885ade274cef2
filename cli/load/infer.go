package load

import (
	"bytes"
	"fmt"
	"math"
	"math/bits"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// reading is a set of ways to understand a cell. Text is what remains when there is none.
type reading uint16

const (
	asPointNumber reading = 1 << iota
	asCommaNumber
	asDayFirst
	asMonthFirst
	asYearFirst
	asTime
	asBoolean
	asUUID

	asNumber   = asPointNumber | asCommaNumber
	asMoment   = asDayFirst | asMonthFirst | asYearFirst
	anyReading = asUUID<<1 - 1
)

// notation is what the flags and an existing table say of a column.
type notation struct {
	// centuryStart is 0 unless it was given.
	centuryStart int
	// What is sure to be a number may have leading zeros, and what is sure to be a date any separator.
	numbersAreSure, datesAreSure bool
}

// value is what a cell turned out to be under one reading.
type value struct {
	// inexact numbers do not fit a bigint. unit is a currency or a percent sign.
	inexact bool
	unit    string
	moment
}

var uuidPattern = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// appendValue appends a cell as SQL spells it, under one reading.
func (n notation) appendValue(dst []byte, r reading, text string, k kind) (_ []byte, v value, ok bool) {
	switch {
	case k == nested, k == typedNumber && r&asNumber == 0:
		return dst, v, false
	case k == typedString && r&(asNumber|asBoolean) != 0 && !n.numbersAreSure:
		return dst, v, false
	case r&asNumber != 0:
		return n.appendAmount(dst, text, ".,"[r>>1], k)
	case r&asMoment != 0:
		dst, v.moment, ok = n.appendMoment(dst, text, r)
		return dst, v, ok
	case r == asTime:
		dst, rest, ok := appendClock(dst, text)
		return dst, v, ok && rest == ""
	case r == asBoolean:
		return append(dst, text...), v, strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
	}
	return append(dst, text...), v, len(text) == 36 && uuidPattern.MatchString(text)
}

// looksTyped reports whether a cell is something other than a word.
func looksTyped(text string) bool {
	var e evidence
	e.observe(cell{text: text})
	return e.values > 0 && e.fits()&^asBoolean != 0 && !isNonFinite(text)
}

const longestPlaceholder = len("#DIV/0!")

// isPlaceholder knows what stands for a missing value among numbers or dates. Among text it is text.
func isPlaceholder(text string) bool {
	switch text {
	case "NA", "N/A", "n/a", "n.a.", "#N/A", "<NA>", "NaT", "NULL", "null", "(null)", "None", `\N`,
		"-", "--", ".", "..",
		"#DIV/0!", "#NULL!":
		return true
	}
	return false
}

// isNullWord knows what programs that quote all text write, without quotes, for a missing one.
func isNullWord(text string) bool { return text == "NA" || text == "NULL" || text == "null" }

// cell is a value that a message can point to. Its line is 0 if there is none.
type cell struct {
	// file is empty if there is only one.
	file string
	line int
	text string
	kind kind
}

func (c cell) String() string {
	if c.file != "" {
		return fmt.Sprintf("%.60q on line %d of %q", c.text, c.line, c.file)
	}
	return fmt.Sprintf("%.60q on line %d", c.text, c.line)
}

// keepFirst makes c the other cell, unless it is one already.
func (c *cell) keepFirst(other cell) {
	if c.line == 0 {
		*c = other
		c.text = strings.Clone(c.text) // Or else it would keep a whole block of the file.
	}
}

// traits sum up the values of a column under one reading.
type traits struct {
	inexact bool
	// decimals is the most that a number, or the seconds of a time, has before its trailing zeros.
	decimals  int
	sum       float64
	precision precision
	// respelled says that some value is not as SQL spells it.
	respelled bool
	// earliest and latest are the extremes among the dates with two-digit years, of which latestCell is one.
	earliest, latest int64
	latestCell       cell
}

// evidence is what the cells of a column have shown so far.
type evidence struct {
	notation
	ruledOut reading
	// traits has an entry for each reading.
	traits               [8]traits
	values, placeholders int
	// The first cells that were a value, a placeholder, different under two readings, and fit for none.
	first, placeholder, ambiguous, misfit cell
	// fitted counts the values before the misfit, and typedLater those like numbers or dates among a few after it.
	fitted, typedLater int

	// Of numbers: the first that had a unit, a second unit, no finite value, and one that may not be what it seems.
	withUnit, otherUnit, nonFinite, doubtful cell
	unit                                     string
	// unitless is set by a number other than 0 that has no unit, and whole by one that has no mark.
	unitless, whole bool
	// paddedThousand is set by such as 1.250, and decimalComma by any number with a comma.
	paddedThousand, decimalComma bool

	// Of text: the first that was \N, that was NA or NULL with no quotes, that had a backslash,
	// and that labelled a total.
	escapedNull, nullWord, backslash, total cell
	// bareText and quotedText say how values other than placeholders were written.
	bareText, quotedText, nested bool

	spelled, other []byte
}

func (e *evidence) fits() reading { return anyReading &^ e.ruledOut }

func (e *evidence) traitsOf(r reading) *traits { return &e.traits[bits.TrailingZeros16(uint16(r))] }

func (e *evidence) isEmpty() bool { return e.values+e.placeholders == 0 }

func (e *evidence) quotesAllText() bool { return e.quotedText && !e.bareText }

// sampleAfterMisfit is how many further values of a text column are still tried as numbers and dates.
const sampleAfterMisfit = 20

// observePlain is observe for the commonest cells, those that need no second look in a column whose kind
// is known. It reports whether the cell was one.
func (e *evidence) observePlain(text string, k kind) bool {
	switch fits := e.fits(); {
	case text == "":
		return true
	case k > quoted:
		return false
	case fits == 0:
		if e.values <= e.fitted+sampleAfterMisfit || len(text) <= longestPlaceholder && isPlaceholder(text) ||
			e.total.line == 0 && mayBeSubtotal(text) || e.backslash.line == 0 && strings.IndexByte(text, '\\') >= 0 {
			return false
		}
	case fits&^asNumber == 0:
		number, decimals, ok := plainNumber(text)
		if !ok || decimals > 0 && fits != asPointNumber || e.unit != "" || e.doubtful.line == 0 && isSentinel(text) {
			return false
		}
		point, comma := &e.traits[0], &e.traits[1]
		point.sum += number
		comma.sum += number
		point.inexact, point.decimals = point.inexact || decimals > 0, max(point.decimals, decimals)
		e.whole, e.unitless = e.whole || decimals == 0, e.unitless || number != 0
	case fits&^asMoment == 0:
		// If its precision is not new, it adds nothing.
		if t := e.traitsOf(fits); t.precision&plainMoment(text) == 0 ||
			decimalsOfSeconds(text[min(len(text), len(time.DateTime)):]) > t.decimals {
			return false
		}
	default:
		return false
	}
	e.values++
	e.bareText, e.quotedText = e.bareText || k == bare, e.quotedText || k == quoted
	return true
}

func (e *evidence) observe(c cell) {
	text := c.text
	if e.fits() != 0 {
		text = plainSpelling(text)
	}
	if c.text == "" {
		return
	}
	if text == "" || c.kind <= quoted && isPlaceholder(text) {
		e.placeholders++
		if c.text == null && c.kind == bare {
			e.escapedNull.keepFirst(c)
		} else {
			e.placeholder.keepFirst(c)
		}
		if c.kind == bare && isNullWord(c.text) {
			e.nullWord.keepFirst(c)
		}
		return
	}
	e.values++
	e.first.keepFirst(c)
	e.bareText, e.quotedText = e.bareText || c.kind == bare, e.quotedText || c.kind == quoted
	e.nested = e.nested || c.kind == nested
	if e.fits() != 0 {
		e.tryReadings(c, text)
	} else if e.misfit.line > 0 && e.values <= e.fitted+sampleAfterMisfit && c.kind != typedString && looksTyped(text) {
		e.typedLater++
	}
	if e.fits() == 0 && c.kind <= quoted {
		if strings.Contains(text, `\`) {
			e.backslash.keepFirst(c)
		}
		if e.total.line == 0 && isSubtotal(text) {
			e.total.keepFirst(c)
		}
	}
}

func (e *evidence) tryReadings(c cell, text string) {
	accepted := false
	for rest := e.fits(); rest != 0; rest &= rest - 1 {
		r := rest & -rest
		spelled, v, ok := e.appendValue(e.other[:0], r, text, c.kind)
		e.other = spelled
		if !ok || !e.add(r, c, spelled, v) {
			e.ruledOut |= r
			continue
		}
		// A year that comes first differs from any other reading, and is weighed by itself.
		if accepted && r != asYearFirst && !bytes.Equal(spelled, e.spelled) {
			e.ambiguous.keepFirst(c)
			e.paddedThousand = e.paddedThousand || strings.HasSuffix(text, "0")
		}
		accepted = true
		e.spelled, e.other = spelled, e.spelled
	}
	if e.fits() == 0 {
		e.misfit.keepFirst(c)
		e.fitted = e.values - 1
	}
}

// add counts a value towards a reading, and reports whether one type can still hold them all.
func (e *evidence) add(r reading, c cell, spelled []byte, v value) bool {
	t := e.traitsOf(r)
	t.respelled = t.respelled || string(spelled) != c.text
	t.inexact, t.precision = t.inexact || v.inexact, t.precision|v.precision
	if v.shortYear {
		if t.latestCell.line == 0 || v.date < t.earliest {
			t.earliest = v.date
		}
		if t.latestCell.line == 0 || v.date > t.latest {
			t.latest, t.latestCell = v.date, c
		}
	}
	if r&asNumber == 0 {
		t.decimals = max(t.decimals, decimalsOfSeconds(spelled))
		return t.precision <= withZone // No type holds moments both with and without a zone.
	}
	number, _ := strconv.ParseFloat(string(spelled), 64) // Beyond its range it is infinite.
	if isNonFinite(string(spelled)) {
		e.nonFinite.keepFirst(c)
		return true
	}
	if !math.IsInf(number, 0) {
		t.sum += number
	}
	if isSentinel(string(spelled)) || isShortened(spelled) {
		e.doubtful.keepFirst(c)
	}
	_, decimals, _ := bytes.Cut(spelled, []byte("."))
	t.decimals = max(t.decimals, len(bytes.TrimRight(decimals, "0")))
	e.whole = e.whole || !strings.ContainsAny(c.text, ".,")
	e.decimalComma = e.decimalComma || r == asCommaNumber && strings.Contains(c.text, ",")
	if e.unit == "" && v.unit != "" {
		e.unit = strings.Clone(v.unit)
		e.withUnit.keepFirst(c)
	}
	e.unitless = e.unitless || v.unit == "" && number != 0
	// Dollars and euros do not add up, and 0.5 beside 50% could be either.
	if v.unit != "" && v.unit != e.unit || e.unit == "%" && e.unitless {
		e.otherUnit.keepFirst(c)
		return false
	}
	return true
}

func (e *evidence) sqlType(r reading) string {
	switch {
	case e.nested:
		return "jsonb"
	case r == 0:
		return "text"
	case r&asNumber != 0 && e.traitsOf(r).inexact:
		return "numeric"
	case r&asNumber != 0:
		return "bigint"
	case r&asMoment != 0:
		return [...]string{"date", "timestamp", "timestamptz"}[bits.Len8(uint8(e.traitsOf(r).precision))-1]
	}
	return map[reading]string{asTime: "time", asBoolean: "boolean", asUUID: "uuid"}[r]
}
