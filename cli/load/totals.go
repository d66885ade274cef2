package load

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file looks for totals and footers among the last rows of a sheet.

const totalWords = `totals?|sum|summe|gesamt(summe)?|insgesamt|totaal|totale|totaux|suma|soma|summa|razem|celkem|toplam|итого|всего|合計|合计|总计`

var (
	// totalLabel is a total by itself, and totalPhrase only if the numbers add up.
	totalLabel  = regexp.MustCompile(`^(?i)[*= ]*(grand[ -]|sub[ -]?|zwischen)?(` + totalWords + `)( g[ée]n[ée]ral)?[*= ]*:?$`)
	totalPhrase = regexp.MustCompile(`(?i)(^|[^\pL]|sub)(` + totalWords + `|all|overall|balance|net|result)($|[^\pL])`)
	footnote    = regexp.MustCompile(`(?i)^(sources?|notes?|quelle|generated|exported|printed|created|copyright|end of|page \d)\b|` +
		`^[*©†]|^\(?\d+ (rows?|records?)\b|^(\S+ ){5}`)
)

// mayBeTotalLabel spares most words the pattern.
func mayBeTotalLabel(text string) bool {
	if len(text) < 3 || len(text) > 14 {
		return false
	}
	switch [2]byte{text[0] | 0x20, text[1] | 0x20} {
	case [2]byte{'t', 'o'}, [2]byte{'s', 'u'}, [2]byte{'g', 'r'}, [2]byte{'g', 'e'}, [2]byte{'z', 'w'}:
		return strings.Contains(text, "ota") || strings.Contains(text, "OTA") || strings.Contains(text, "um") ||
			strings.Contains(text, "samt")
	}
	return false
}

// sums has, for each column, its sum with a decimal point and with a decimal comma.
type sums [][2]float64

func sumsOf(bindings []binding) (all sums) {
	for _, b := range bindings {
		all = append(all, [2]float64{b.evidence.traitsOf(asPointNumber).sum, b.evidence.traitsOf(asCommaNumber).sum})
	}
	return all
}

// tally is how a row compares with the sums of those above it.
type tally struct {
	// numbers counts the row's numbers other than 0, and equal those that are such sums.
	numbers, equal int
	// lacks says that a column which is not of numbers is empty in it.
	lacks bool
	label string
}

// subtract takes a row out of the sums, which then are those of the rows above it.
func (above sums) subtract(rec *record, bindings []binding) (t tally) {
	for i, b := range bindings {
		text, k := b.in(rec)
		e := &b.evidence
		if b.position < 0 || e.isEmpty() {
			continue
		}
		t.lacks = t.lacks || text == "" && e.fits()&asNumber == 0
		if t.label == "" && k != typedNumber && !looksTyped(text) {
			t.label = text
		}
		isNumber, isSum := false, false
		for j, r := range []reading{asPointNumber, asCommaNumber} {
			spelled, _, ok := e.appendValue(nil, r, plainSpelling(text), k)
			value, _ := strconv.ParseFloat(string(spelled), 64) // It is 0 for what is no number.
			if ok && e.fits()&r != 0 && value != 0 {
				above[i][j] -= value
				isNumber, isSum = true, isSum || math.Abs(above[i][j]-value) <= 0.006+1e-9*math.Abs(value)
			}
		}
		t.numbers, t.equal = t.numbers+one(isNumber), t.equal+one(isSum)
	}
	return t
}

// isTotal needs the more signs, the likelier it is that the numbers add up by chance, as 1, 2 and 3 do.
func (t tally) isTotal(rec *record, rowsAbove int) bool {
	allEqual := t.equal > 0 && t.equal == t.numbers
	switch {
	case totalLabel.MatchString(t.label):
		return holdsData(rec)
	case totalPhrase.MatchString(t.label):
		return t.equal > 0 && rowsAbove > 1 || t.numbers > 0 && (rec.gap > 0 || t.lacks)
	case t.lacks || rec.gap > 0:
		return allEqual && rowsAbove > 1
	}
	return allEqual && (t.equal > 1 && rowsAbove > 2 || rowsAbove > 4)
}

// isFooter knows a line of words that a spreadsheet has padded to the table's width.
func isFooter(rec *record, bindings []binding) bool {
	if rec.filled() != 1 || rec.fields[0] == "" || len(bindings) < 2 || holdsData(rec) {
		return false
	}
	// It stands apart, or reads like a note, or is the one word in a column of numbers or dates.
	e := &bindings[0].evidence
	return rec.gap > 0 || footnote.MatchString(rec.fields[0]) || e.misfit.line == rec.line && e.fitted > 0
}

// checkTail is given the last of a sheet's rows, their number, and the sums before the sheet was read.
func checkTail(tail []*record, rows int, bindings []binding, before sums) error {
	above := sumsOf(bindings)
	for i := range above {
		above[i][0] -= before[i][0]
		above[i][1] -= before[i][1]
	}
	var err error
	// Below a total there may be notes, or other figures such as a mean. Rows of data put an end to the search.
	inFooter := true
	for i, rec := range slices.Backward(tail) {
		last, t := len(tail)-i, above.subtract(rec, bindings)
		what := ""
		switch {
		case t.isTotal(rec, rows-last) && (inFooter || t.equal > 0 && totalPhrase.MatchString(t.label)):
			what = "hold totals"
		case inFooter && last < rows && isFooter(rec, bindings):
			what = "be a footer"
		default:
			inFooter = inFooter && !holdsData(rec) && rec.filled() == 1
			continue
		}
		err = fmt.Errorf("line %d seems to %s; use --skip-last %d to leave out the rows from there on, or --skip-last 0 to keep them",
			rec.line, what, last)
	}
	return err
}
