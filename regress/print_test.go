package regress

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"
	"golang.org/x/text/width"
)

// table is a result, to be printed in psql's aligned format.
type table struct {
	names      []string
	alignRight []bool
	rows       [][]string
}

const moneyOID = 790

var numberTypes = []uint32{
	pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID,
	pgtype.OIDOID, pgtype.XIDOID, pgtype.XID8OID, pgtype.CIDOID, moneyOID,
}

func newTable(fields []pgproto3.FieldDescription) *table {
	t := new(table)
	for _, field := range fields {
		t.names = append(t.names, string(field.Name))
		t.alignRight = append(t.alignRight, slices.Contains(numberTypes, field.DataTypeOID))
	}
	return t
}

func (t *table) print(out *strings.Builder) {
	widths := make([]int, len(t.names))
	for _, row := range append([][]string{t.names}, t.rows...) {
		for i, cell := range row {
			for _, line := range displayLines(cell) {
				widths[i] = max(widths[i], displayWidth(line))
			}
		}
	}
	rules := make([]string, len(widths))
	for i, w := range widths {
		rules[i] = strings.Repeat("-", w)
	}
	t.printRow(out, t.names, widths, true)
	fmt.Fprintf(out, "-%s-\n", strings.Join(rules, "-+-"))
	for _, row := range t.rows {
		t.printRow(out, row, widths, false)
	}
	if len(t.rows) == 1 {
		out.WriteString("(1 row)\n\n")
	} else {
		fmt.Fprintf(out, "(%d rows)\n\n", len(t.rows))
	}
}

func (t *table) printRow(out *strings.Builder, row []string, widths []int, header bool) {
	cells, height := make([][]string, len(row)), 0
	for i, cell := range row {
		cells[i] = displayLines(cell)
		height = max(height, len(cells[i]))
	}
	for n := range height {
		parts := make([]string, len(cells))
		for i, lines := range cells {
			text, mark := "", " "
			if n < len(lines) {
				text = lines[n]
			}
			if n+1 < len(lines) {
				mark = "+"
			}
			pad := strings.Repeat(" ", widths[i]-displayWidth(text))
			endsLine := i == len(cells)-1 && mark == " "
			switch {
			case header:
				parts[i] = pad[:len(pad)/2] + text + pad[len(pad)/2:] + mark
			case endsLine && t.alignRight[i] && n < len(lines):
				parts[i] = pad + text
			case endsLine:
				parts[i] = text
			case t.alignRight[i]:
				parts[i] = pad + text + mark
			default:
				parts[i] = text + pad + mark
			}
		}
		fmt.Fprintf(out, " %s\n", strings.Join(parts, "| "))
	}
}

// displayLines splits a value into lines, with tabs expanded and control characters spelled out.
func displayLines(value string) []string {
	lines := strings.Split(value, "\n")
	for i, line := range lines {
		var shown strings.Builder
		for _, r := range line {
			switch {
			case r == '\t':
				shown.WriteString(strings.Repeat(" ", 8-displayWidth(shown.String())%8))
			case r == '\r':
				shown.WriteString(`\r`)
			case r < ' ' || r == 0x7f:
				fmt.Fprintf(&shown, `\x%02X`, r)
			case unicode.IsControl(r):
				fmt.Fprintf(&shown, `\u%04X`, r)
			default:
				shown.WriteRune(r)
			}
		}
		lines[i] = shown.String()
	}
	return lines
}

func displayWidth(text string) int {
	total := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			total += 2
		default:
			total++
		}
	}
	return total
}

// printMessage prints an error or a notice as libpq does at the given verbosity.
func printMessage(out *strings.Builder, m *pgproto3.ErrorResponse, query, verbosity string) {
	switch {
	case verbosity == "sqlstate":
		fmt.Fprintf(out, "%s:  %s\n", m.Severity, m.Code)
		return
	case verbosity == "terse" && m.Position > 0:
		fmt.Fprintf(out, "%s:  %s at character %d\n", m.Severity, m.Message, m.Position)
		return
	}
	fmt.Fprintf(out, "%s:  %s\n", m.Severity, m.Message)
	if verbosity == "terse" {
		return
	}
	if m.Position > 0 {
		printPosition(out, query, int(m.Position)-1)
	}
	for _, field := range [][2]string{{"DETAIL", m.Detail}, {"HINT", m.Hint}, {"CONTEXT", m.Where}} {
		if field[1] != "" && (field[0] != "CONTEXT" || m.Severity == "ERROR") {
			fmt.Fprintf(out, "%s:  %s\n", field[0], field[1])
		}
	}
}

// printPosition prints the part of a query's line around a character, and a caret under it.
func printPosition(out *strings.Builder, query string, at int) {
	const shown, keptAfter = 60, 10
	text := []rune(strings.ReplaceAll(query, "\t", " "))
	if at > len(text) {
		return
	}
	start, end := at, at
	for start > 0 && text[start-1] != '\n' {
		start--
	}
	for end < len(text) && text[end] != '\n' {
		end++
	}
	span := func(from, to int) int { return displayWidth(string(text[from:to])) }
	prefix, suffix := fmt.Sprintf("LINE %d: ", 1+strings.Count(string(text[:at]), "\n")), ""
	fitsFromStart := span(start, at)+keptAfter <= shown
	for span(start, end) > shown && (fitsFromStart || span(at, end) > keptAfter) {
		end, suffix = end-1, "..."
	}
	if span(start, end) > shown {
		prefix += "..."
	}
	for span(start, end) > shown {
		start++
	}
	fmt.Fprintf(out, "%s%s%s\n%*s^\n", prefix, string(text[start:end]), suffix, len(prefix)+span(start, at), "")
}
