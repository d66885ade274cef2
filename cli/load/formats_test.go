package load

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/xuri/excelize/v2"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func zipped(t testing.TB, files map[string]string) string {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		member, err := w.Create(name)
		must(t, err)
		_, err = io.WriteString(member, files[name])
		must(t, err)
	}
	must(t, w.Close())
	return data.String()
}

func withZstd(t testing.TB, content string) string {
	encoder, err := zstd.NewWriter(nil)
	must(t, err)
	return string(encoder.EncodeAll([]byte(content), nil))
}

func TestContainers(t *testing.T) {
	const rows = "n bigint,\n1\n$"
	archive := zipped(t, map[string]string{"a.csv": "n\n1\n", "README.txt": "Hello", "__MACOSX/._a.csv": "\x00"})
	long := withZstd(t, "n\n"+strings.Repeat("12345\n", 100_000))
	check(t, []guess{
		{Command{}, withZstd(t, "n\n1\n"), rows}, {Command{}, long[:len(long)-2], "unexpected EOF"},
		{Command{}, archive, rows + ` & "README.txt" was left out`}, {Command{}, withZstd(t, archive), rows},
		{Command{}, archive[:len(archive)-9], "zip archive is damaged"},
		{Command{}, zipped(t, nil), "no file of data"},
		{Command{}, zipped(t, map[string]string{"META-INF/manifest.xml": ""}), "OpenDocument"},
		{Command{}, "ARROW1\x00\x00", "Arrow"}, {Command{}, "%PDF-1.7\n", "PDF"},
		{Command{}, "ORC,ELF\n1,2\n", "orc bigint,"},
		{Command{}, "\uFEFF\r\n<TABLE><tr><td>1,2", "HTML"}, {Command{}, "<rows>\n<row/>", "XML"},
		{Command{}, "<DATE>,<OPEN>\n2024-03-25,1\n", "<date> date,"}, {Command{}, "[a],[b]\n1,2\n", "[a] bigint,"},
		{Command{}, "-- dump\nINSERT INTO t VALUES (1,2);\n", "SQL"},
	})
}

func TestSeveralFiles(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"a bigint,b numeric,year bigint,c text,\n1\t2\t2023\t\\N\n3\t4.5\t2024\tx\n$ & 2 files & NULL for 1 file without it": {
			"year=2023/a.csv": "a,b\n1,2\n", "year=2024/a.csv": "B;A;c\n4.5;3;x\n", "_SUCCESS": "", ".hidden": "x",
		},
		"b.csv\": its columns are not those": {"a.csv": "a,b\n1,2\n", "b.csv": "a,c\n1,2\n"},
		`"x" on line 3 of & b.csv`:           {"a.csv": "a\n1\n", "b.csv": "a\n1\nx\n"},
		"it is not Parquet":                  {"a.csv": "a\n1\n", "b.parquet": parquetOf(t, struct{ A int32 }{1})},
		"a bigint,k text,\n1\tx\n2\ty\n$2 Parquet files": {
			"k=x/0": parquetOf(t, struct{ A int32 }{1}), "k=y/0": parquetOf(t, struct{ A int64 }{2}),
		},
	} {
		dir := t.TempDir()
		for name, content := range files {
			path := filepath.Join(dir, name)
			must(t, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
		}
		read(t, Command{}, []string{dir}).want(t, "a folder", want)
		read(t, Command{}, []string{saved(t, zipped(t, files))}).want(t, "an archive", want)
	}
	path := saved(t, "n\n1\n")
	read(t, Command{}, []string{path, path}).want(t, "one file twice", "named twice")
	if name, err := tableName("", []string{"a/Sales 2023.csv.gz", "sales-2024.csv"}); err != nil || name[0] != "sales" {
		t.Errorf("the table is named %v, %v", name, err)
	}
}

func TestFileThatChanges(t *testing.T) {
	path := saved(t, "n\n1\n")
	inputs := newInputs(t.Context(), nil, io.Discard)
	must(t, inputs.add([]string{path}))
	src, err := new(Command).examine(inputs, new(table))
	must(t, err, os.WriteFile(path, []byte("n\n1.5\n"), 0o600))
	if err := src.copyTo(io.Discard); err == nil || !strings.Contains(err.Error(), "changed") {
		t.Errorf("got %v", err)
	}
}

func TestJSON(t *testing.T) {
	check(t, []guess{
		{Command{}, `{"n": 1.250, "zip": "123", "s": "", "at": "2024-03-25T10:00:00Z"}` + "\n" +
			`{"n": 980, "ok": true, "s": "NA\t", "zip": null, "x": [1, {"a": "\n"}]}` + "\n" + `{"x": "one"}`,
			"n numeric,zip text,s text,at timestamptz,ok boolean,x jsonb,\n1.250\t123\t\t2024-03-25 10:00:00+00\t\\N\t\\N\n" +
				"980\t\\N\tNA\\t\t\\N\ttrue\t[1, {\"a\": \"\\\\n\"}]\n\\N\t\\N\t\\N\t\\N\t\\N\t\"one\"\n$"},
		{Command{}, "\uFEFF[\r\n {\"a\": 1},\r\n {\"a\": \"x\"}\r\n]\r\n", "a text,\n1\nx\n$ & a JSON array & widened"},
		{Command{}, `[{"a": 1}, {"a": 2}`, "cut short"}, {Command{}, `[{"a": 1}] 2`, "more follows"},
		{Command{}, `{"a": 1}` + "\n" + `{"a": `, "JSON value 2"}, {Command{}, `[[1, 2]]`, "not an object"},
		{Command{}, `{"a": 1, "a": 2}`, "twice"}, {Command{}, `{"a": "\u0000"}`, "JSON value 1"},
		{Command{}, `{"rows": [{"a": 1}]}`, "one JSON document"}, {Command{}, `{}`, "no keys"},
		{Command{}, "// export\n" + `{"a":1,"b":2}`, "JSON below"},
	})
}

func workbookOf(t testing.TB, change func(*excelize.File)) string {
	f := excelize.NewFile()
	moment := time.Date(2024, 3, 25, 14, 5, 0, 0, time.UTC)
	must(t, f.SetCellValue("Sheet1", "B1", "Orders"),
		f.SetSheetRow("Sheet1", "B3", &[]any{"zip", "day", "at", "opens", "share", "paid", "note"}),
		f.SetSheetRow("Sheet1", "B4", &[]any{1067, 45376, moment, 0.375, 0.30000000000000004, true, "a"}),
		f.SetSheetRow("Sheet1", "B5", &[]any{90210, 45377, moment, 0.5, 1.234, false}))
	for column, style := range map[string]excelize.Style{
		"B": {CustomNumFmt: new("00000")}, "C": {CustomNumFmt: new(`[$-409]d\-mmm\-yy;@`)}, "E": {NumFmt: 20},
		"F": {CustomNumFmt: new(`0.0" days"`)},
	} {
		id, err := f.NewStyle(&style)
		must(t, err, f.SetCellStyle("Sheet1", column+"4", column+"5", id))
	}
	change(f)
	data, err := f.WriteToBuffer()
	must(t, err, f.Close())
	return data.String()
}

const sheetPart = "xl/worksheets/sheet1.xml"

// workbookParts returns the files in the archive of workbookOf.
func workbookParts(t testing.TB) map[string]string {
	book, err := excelize.OpenReader(strings.NewReader(workbookOf(t, func(*excelize.File) {})))
	must(t, err)
	parts := map[string]string{}
	book.Pkg.Range(func(name, data any) bool {
		parts[name.(string)] = string(data.([]byte))
		return true
	})
	must(t, book.Close())
	return parts
}

func TestWorkbooks(t *testing.T) {
	twoSheets := workbookOf(t, func(f *excelize.File) {
		_, err := f.NewSheet("More")
		must(t, err, f.SetSheetCol("More", "A1", &[]any{"n", 7}))
	})
	uncomputed := workbookParts(t)
	uncomputed[sheetPart] = strings.Replace(uncomputed[sheetPart], "<v>1.234</v>", "<f>1+1</f>", 1)
	with := func(change func(*excelize.File) error) string {
		return workbookOf(t, func(f *excelize.File) { must(t, change(f)) })
	}
	check(t, []guess{
		{Command{}, workbookOf(t, func(*excelize.File) {}),
			"zip text,day date,at timestamp,opens time,share numeric,paid boolean,note text,\n" +
				"01067\t2024-03-25\t2024-03-25 14:05:00\t09:00:00\t0.3\ttrue\ta\n" +
				"90210\t2024-03-26\t2024-03-25 14:05:00\t12:00:00\t1.234\tfalse\t\\N\n$ & header on line 3"},
		{Command{}, twoSheets, "--sheet"}, {Command{Sheet: "more"}, twoSheets, "n bigint,\n7\n$"},
		{Command{}, with(func(f *excelize.File) error {
			_, err := f.NewSheet("About")
			return errors.Join(err, f.SetCellValue("About", "A1", "Checked twice"))
		}), "01067 & only lines of text"},
		{Command{}, zipped(t, uncomputed), "F5 has a formula"},
		{Command{}, with(func(f *excelize.File) error { return f.MergeCell("Sheet1", "H4", "H5") }), "merged cells"},
		{Command{}, with(func(f *excelize.File) error { return f.SetRowVisible("Sheet1", 5, false) }), "1 hidden row"},
		{Command{}, with(func(f *excelize.File) error {
			return f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)})
		}), "01067\t2028-03-26"},
		{Command{}, zipped(t, map[string]string{"xl/workbook.xml": "<"}), "workbook is damaged"},
	})
}
