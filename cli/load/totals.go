package load

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
)

// This file looks for totals and footers among the first and last rows of a sheet.

const totalWords = `totals?|sum|summe|gesamt(summe)?|insgesamt|totaal|totale|totaux|` +
	`suma|soma|summa|razem|celkem|toplam|итого|всего|合計|合计|总计`

var (
	// totalLabel is a total by itself, and totalPhrase only if the numbers add up.
	totalLabel = regexp.MustCompile(`^(?i)[*= ]*(grand[ -]|sub[ -]?|zwischen)?(` + totalWords +
		`)( g[ée]n[ée]ral)?[*= ]*:?$`)
	totalPhrase = regexp.MustCompile(`(?i)(^|[^\pL]|sub)(` + totalWords + `|all|overall|balance|net|result)($|[^\pL])`)
	meanLabel   = regexp.MustCompile(`^(?i)(average|avg\.?|mean|median|mittelwert|durchschnitt|moyenne|promedio):?$`)
	groupTotal  = regexp.MustCompile(`(?i)^sub-?total |^total (for|of|-) |[ -](sub)?total$`)
	footnote    = regexp.MustCompile(`(?i)^(sources?|notes?|quelle|generated|exported|printed|` +
		`created|copyright|end of|page \d)\b|` +
		`^[*©†]|^\(?\d+ (rows?|records?)\b|^(\S+ ){5}`)
)

// mayBeSubtotal spares most words the pattern, as every text of a file is tried.
func mayBeSubtotal(text string) bool {
	const longest = 60
	if len(text) < len("total") || len(text) > longest {
		return false
	}
	const lower = 0x20
	last := len(text) - 1
	switch [3]byte{text[0] | lower, text[1] | lower, text[2] | lower} {
	case [3]byte{'t', 'o', 't'}, [3]byte{'s', 'u', 'b'}, [3]byte{'s', 'u', 'm'},
		[3]byte{'g', 'e', 's'}, [3]byte{'z', 'w', 'i'}:
		return true
	}
	return text[last]|lower == 'l' && text[last-1]|lower == 'a' && text[last-2]|lower == 't'
}

func isSubtotal(text string) bool {
	return mayBeSubtotal(text) && (totalLabel.MatchString(text) || groupTotal.MatchString(text))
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
func (s sums) subtract(rec *record, bindings []binding) (t tally) {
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
				s[i][j] -= value
				isNumber, isSum = true, isSum || math.Abs(s[i][j]-value) <= 0.006+1e-9*math.Abs(value)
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

// since returns what has been added to the sums of some columns.
func (s sums) since(bindings []binding) sums {
	added := sumsOf(bindings)
	for i := range added {
		added[i][0] -= s[i][0]
		added[i][1] -= s[i][1]
	}
	return added
}

// checkFirstRow refuses a total that heads the rows, as in tables of statistics. all has the sheet's sums.
func checkFirstRow(first *record, rows int, bindings []binding, all sums) error {
	if t := all.subtract(first, bindings); rows > 2 && t.equal > 0 && totalPhrase.MatchString(t.label) {
		return fmt.Errorf("line %[1]d seems to hold totals; "+
			"use --data-line %[2]d to leave it out, or --data-line %[1]d to keep it",
			first.line, first.line+1)
	}
	return nil
}

// checkTail is given the last of a sheet's rows, their number, and the sheet's sums.
func checkTail(tail []*record, rows int, bindings []binding, above sums) error {
	var err error
	// Below a total there may be notes, or other figures such as a mean. Rows of data put an end to the search.
	inFooter := true
	for i, rec := range slices.Backward(tail) {
		last, t := len(tail)-i, above.subtract(rec, bindings)
		var what string
		switch {
		case t.isTotal(rec, rows-last) && (inFooter || t.equal > 0 && totalPhrase.MatchString(t.label)):
			what = "hold totals"
		case inFooter && rows-last > 1 && t.numbers > 0 && meanLabel.MatchString(t.label):
			what = "hold averages"
		case inFooter && last < rows && isFooter(rec, bindings):
			what = "be a footer"
		default:
			inFooter = inFooter && !holdsData(rec) && rec.filled() == 1
			continue
		}
		err = fmt.Errorf("line %d seems to %s; "+
			"use --skip-last %d to leave out the rows from there on, or --skip-last 0 to keep them",
			rec.line, what, last)
	}
	return err
}
