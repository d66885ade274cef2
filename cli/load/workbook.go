package load

import (
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// workbook reads the values that an xlsx file stores, and not what its number formats would show of them.
type workbook struct {
	file      *excelize.File
	sheet     string
	since1904 bool
	styles    map[int]cellStyle
}

// cellStyle is what a number format says of a number.
type cellStyle struct {
	date, clock, elapsed bool
	// digits is the length to which a code such as 00123 is padded.
	digits int
}

// readWorkbook keeps the sheet's records in memory, where the library has the sheet already.
func (s *sheet) readWorkbook(name string) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("the workbook is damaged: %v", value)
		}
	}()
	w := &workbook{styles: map[int]cellStyle{}}
	w.file, err = excelize.OpenFile(s.in.path, excelize.Options{RawCellValue: true})
	if err != nil {
		return fmt.Errorf("the workbook is damaged: %w", err)
	}
	defer closeRead(w.file)
	properties, err := w.file.GetWorkbookProps()
	if err != nil {
		return err
	}
	w.since1904 = properties.Date1904 != nil && *properties.Date1904
	rows, err := w.chooseSheet(s, name)
	if err != nil {
		return err
	}
	merged, err := w.file.GetMergeCells(w.sheet) // Unlike GetRows, this reports a sheet that is cut short.
	if err != nil {
		return fmt.Errorf("the workbook is damaged: %w", err)
	}
	if len(merged) > 0 {
		s.note("merged cells, such as those from %s on, have their value in the first cell only",
			merged[0].GetStartAxis())
	}
	records, err := w.records(s, rows)
	s.form = fmt.Sprintf("the sheet %q", w.sheet)
	s.open = func(string) (recordReader, error) { return &storedRecords{records}, nil }
	return err
}

// chooseSheet takes the sheet of a name or, with none, the only one that shows a table.
func (w *workbook) chooseSheet(s *sheet, name string) ([][]string, error) {
	names := w.file.GetSheetList()
	var filled, tables []string
	rows := map[string][][]string{}
	for _, each := range names {
		visible, _ := w.file.GetSheetVisible(each) // It fails only for a name that is not there.
		if name == "" && !visible || name != "" && !strings.EqualFold(each, name) {
			continue
		}
		own, err := w.file.GetRows(each)
		if err != nil {
			return nil, fmt.Errorf("the workbook is damaged: %w", err)
		}
		if len(own) > 0 || name != "" {
			rows[each], filled = own, append(filled, each)
		}
		if slices.ContainsFunc(own, isTableRow) {
			tables = append(tables, each)
		}
	}
	if len(filled) > 1 && len(tables) == 1 {
		s.note("of the sheets %q, the others hold only lines of text (see --sheet)", filled)
		filled = tables
	}
	if len(filled) != 1 {
		return nil, fmt.Errorf("choose one of its sheets %q with --sheet", names)
	}
	w.sheet = filled[0]
	return rows[w.sheet], nil
}

func isTableRow(values []string) bool {
	return (&record{fields: values}).filled() > 1 || slices.ContainsFunc(values, looksTyped)
}

// records gives every row the same width, without the empty columns to the left of the table.
func (w *workbook) records(s *sheet, rows [][]string) (records []*record, err error) {
	left, right := math.MaxInt, 0
	for _, row := range rows {
		if first := slices.IndexFunc(row, func(value string) bool { return value != "" }); first >= 0 {
			left, right = min(left, first), max(right, len(row))
		}
	}
	gap, hidden := 0, 0
	for i, row := range rows {
		if err := s.in.all.ctx.Err(); err != nil {
			return nil, err
		}
		rec := &record{line: i + 1, gap: gap}
		for column := left; column < right; column++ {
			text, k := "", bare
			if column < len(row) {
				text, k, err = w.cell(column+1, i+1, row[column])
				if err != nil {
					return nil, err
				}
			}
			rec.add(text, k)
		}
		gap++
		if rec.filled() > 0 {
			visible, _ := w.file.GetRowVisible(w.sheet, i+1) // The row is there.
			records, hidden = append(records, rec), hidden+one(!visible)
			gap = 0
		}
	}
	if hidden > 0 {
		s.note("this includes %s", count(hidden, "hidden row"))
	}
	return records, nil
}

func (w *workbook) cell(column, row int, raw string) (string, kind, error) {
	number, err := strconv.ParseFloat(raw, 64)
	if raw != "" && err != nil {
		return strings.TrimSpace(strings.ReplaceAll(raw, "\r\n", "\n")), quoted, nil
	}
	name, err := excelize.CoordinatesToCellName(column, row)
	if err != nil {
		return "", bare, err
	}
	stored, err := w.file.GetCellType(w.sheet, name)
	isNumber := stored == excelize.CellTypeUnset || stored == excelize.CellTypeNumber
	switch {
	case err != nil:
		return "", bare, err
	case raw == "":
		formula, err := w.file.GetCellFormula(w.sheet, name)
		if formula != "" && isNumber && w.isOwn(name) {
			err = fmt.Errorf("cell %s has a formula that was never computed; "+
				"open the workbook in a spreadsheet, and save it", name)
		}
		return "", bare, err
	case stored == excelize.CellTypeBool:
		return strconv.FormatBool(number != 0), bare, nil
	case !isNumber || math.IsInf(number, 0) || math.IsNaN(number):
		return raw, quoted, nil
	}
	style, err := w.style(name)
	text, k := w.spell(number, raw, style)
	return text, k, err
}

// isOwn reports whether a cell is empty itself. The library answers for a merged cell with the first of its range.
func (w *workbook) isOwn(name string) bool {
	value, _ := w.file.GetCellValue(w.sheet, name) // The cell has just been read.
	return value == ""
}

func (w *workbook) spell(number float64, raw string, style cellStyle) (string, kind) {
	const millisPerDay, lastDay = 86_400_000, 2_958_466
	millis := int64(math.Round(number * millisPerDay))
	switch {
	case style.elapsed || style.clock && !style.date && number >= 0 && number < 1:
		sign, span := "", time.Duration(max(millis, -millis))*time.Millisecond
		if millis < 0 {
			sign = "-"
		}
		return fmt.Sprintf("%s%02d%s", sign, span/time.Hour, time.Time{}.Add(span).Format(":04:05.999")), typedString
	case (style.date || style.clock) && number >= 0 && number < lastDay:
		epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
		if w.since1904 {
			epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
		} else if number < 60 { // Spreadsheets count a 29 February 1900.
			epoch = epoch.AddDate(0, 0, 1)
		}
		moment := time.UnixMilli(epoch.UnixMilli() + millis).UTC()
		if !style.clock && millis%millisPerDay == 0 {
			return moment.Format(time.DateOnly), typedString
		}
		return moment.Format(time.DateTime + ".999"), typedString
	case !strings.ContainsAny(raw, ".eE") && style.digits > 0 && number >= 0:
		return strings.Repeat("0", max(style.digits-len(raw), 0)) + raw, typedString
	case !strings.ContainsAny(raw, ".eE"):
		return raw, typedNumber
	}
	// A spreadsheet has 15 digits. It stores 17, so that 0.3 may be 0.30000000000000004.
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'e', 14, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64), typedNumber
}

var (
	// formatLiterals are the parts of a number format that show no part of the value.
	formatLiterals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^]]*]|general|am/pm|a/p`)
	elapsedFormat  = regexp.MustCompile(`\[(h+|m+|s+)]`)
)

func (w *workbook) style(cell string) (cellStyle, error) {
	id, err := w.file.GetCellStyle(w.sheet, cell)
	if known, ok := w.styles[id]; ok || err != nil || id == 0 {
		return known, err
	}
	style, err := w.file.GetStyle(id)
	if err != nil {
		return cellStyle{}, err
	}
	// The built-in formats have the numbers of ECMA-376, part 1, 18.8.30.
	var s cellStyle
	switch n := style.NumFmt; {
	case style.CustomNumFmt != nil:
		code := strings.ToLower(*style.CustomNumFmt)
		shown := formatLiterals.ReplaceAllString(code, "")
		s.elapsed, s.clock = elapsedFormat.MatchString(code), strings.ContainsAny(shown, "hs")
		s.date = strings.ContainsAny(shown, "dy") || !s.clock && strings.Contains(shown, "m")
		if len(code) > 1 && strings.Trim(code, "0") == "" {
			s.digits = len(code)
		}
	case n >= 18 && n <= 21, n == 32, n == 33, n >= 45 && n <= 47:
		s.clock, s.elapsed = true, n == 46
	case n >= 14 && n <= 22, n >= 27 && n <= 36, n >= 50 && n <= 58:
		s.date, s.clock = true, n == 22
	}
	w.styles[id] = s
	return s, nil
}

type storedRecords struct{ rest []*record }

func (r *storedRecords) next(rec *record) error {
	if len(r.rest) == 0 {
		return io.EOF
	}
	*rec, r.rest = *r.rest[0].clone(), r.rest[1:]
	return nil
}

func (*storedRecords) Close() error { return nil }
