package load

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func saved(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), "Sales 2024.csv")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// outcome is what became of some files: their columns, the rows that COPY would get, and the report's notes.
type outcome struct {
	columns     []column
	rows, notes string
	plain       bool
	// refusal is an error before any row was sent, and failure one after.
	refusal, failure error
}

func read(t testing.TB, c Command, paths []string, existing ...column) (o outcome) {
	inputs := newInputs(t.Context(), nil, io.Discard)
	defer inputs.close()
	o.refusal = inputs.add(paths)
	if o.refusal != nil {
		return o
	}
	src, err := c.examine(inputs, &table{name: []string{"t"}, exists: existing != nil, existing: existing})
	o.refusal = err
	if err != nil {
		return o
	}
	var rows, lines strings.Builder
	if v, ok := src.(*surveyed); ok && v.plain {
		must(t, v.copyTo(&lines))
		v.plain, o.plain = false, true
		defer func() { checkPlain(t, lines.String(), v.sheets[0].delimiter, o.rows) }()
	}
	o.columns, o.failure = src.columns(), src.copyTo(&rows)
	o.rows, o.notes = rows.String(), src.describe()+"\n"+strings.Join(inputs.notes, "\n")
	for _, c := range o.columns {
		o.notes += "\n" + c.name + ": " + c.note
	}
	return o
}

// checkPlain compares the lines that are sent as they are with the rows that would be sent otherwise.
func checkPlain(t testing.TB, lines, delimiter, want string) {
	r := csv.NewReader(strings.NewReader(lines))
	r.Comma = rune(delimiter[0])
	records, err := r.ReadAll()
	var got []byte
	for _, fields := range records {
		for _, field := range fields {
			if field == "" {
				got = append(got, null...)
			}
			got = append(appendEscaped(got, field), '\t')
		}
		got[len(got)-1] = '\n'
	}
	// A timestamp may keep its T.
	if space := strings.NewReplacer("T", " ").Replace; err != nil || space(string(got)) != space(want) {
		t.Errorf("the lines %.200q are not the rows %.200q (%v)", lines, want, err)
	}
}

// String returns the columns and the rows, or else the error.
func (o outcome) String() string {
	if err := errors.Join(o.refusal, o.failure); err != nil {
		return err.Error()
	}
	var out strings.Builder
	for _, c := range o.columns {
		out.WriteString(c.name + " " + c.sqlType + ",")
	}
	return out.String() + "\n" + o.rows
}

// want checks that each of some pieces, which are separated by " & ", is in the outcome or its notes.
func (o outcome) want(t *testing.T, what, pieces string) {
	t.Helper()
	for piece := range strings.SplitSeq(pieces, " & ") {
		if got := o.String() + "$" + o.notes; !strings.Contains(got, piece) {
			t.Errorf("%.80q: got %.400q, want %q in it", what, got, piece)
		}
	}
}

func understood(t testing.TB, c Command, content string, existing ...column) string {
	return read(t, c, []string{saved(t, content)}, existing...).String()
}

const clean = "zip,name,day,amount\n01067,Müller,2024-03-25,1234.50\n90210,\"a, \"\"b\"\"\",2024-04-01,-0.75\n"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const want = "zip text,name text,day date,amount numeric,\n01067\tMüller\t2024-03-25\t1234.50\n90210\ta, \"b\"\t2024-04-01\t-0.75\n"
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	in := func(e encoding.Encoding) string { text, _ := e.NewEncoder().String(clean); return text }
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	if _, err := w.Write([]byte(clean)); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"clean": clean, "gzip": zipped.String(), "byte-order mark": "\uFEFF" + clean,
		"Windows-1252":      in(charmap.Windows1252),
		"UTF-16":            in(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16, unmarked":  in(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)),
		"decomposed accent": with("ü", "u\u0308"),
		"CRLF":              with("\n", "\r\n"), "CR": with("\n", "\r"), "blank rows": with("\n", "\n\n , ,,\n"),
		"tabs": with("a, ", "a, ", ",", "\t"),
		"German": with("a, ", "a, ", ",", ";", "1234.50", "1.234,50", "0.75", "0,75", "2024-03-25",
			"25.03.2024", "2024-04-01", "01.04.2024"),
		"American": with("1234.50", `"1,234.50"`, "-0.75", "(0.75)", "2024-03-25", "3/25/2024", "2024-04-01",
			"4/1/24"),
		"month names":        with("2024-03-25", "25 Mar 2024", "2024-04-01", `"April 1, 2024"`),
		"padded header":      with("zip,name", " ZIP , Name"),
		"title":              "Sales, by day\n\n" + clean,
		"padded title":       "Sales,,,\nExported,2024-05-01,,\n" + clean,
		"Excel's separator":  "sep=,\n" + clean,
		"comments":           "# Sales, by day, of all\n# shops\n" + clean,
		"backslashes":        with(`""`, `\"`),
		"currency":           with("1234.50", `"$1,234.50"`, "-0.75", "($0.75)"),
		"guarded code":       with("01067", `="01067"`),
		"DOS end":            clean + "\x1A",
		"trailing separator": with("\n", ",\n"),
	} {
		if got := understood(t, Command{}, content); got != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestDecisions(t *testing.T) {
	one := 1
	for _, c := range []struct {
		flags         Command
		content, want string
	}{
		{Command{}, "n\n" + strings.Repeat("1\n", 5000) + "2.5\n", "n numeric,"},
		{Command{}, "n\n" + strings.Repeat("1\n", 5000) + "many\n", "n text,"},
		{Command{}, "n\n9223372036854775808\n", "n numeric,"},
		{Command{}, "n\n1,5\n2,25\n", "n numeric,\n1.5\n2.25\n"},
		{Command{}, "a,b,c,d\n+4915112345678,1.2.10,192.168.100.200,12E3\n1,1.2.11,1,1\n",
			"a text,b text,c text,d text,"},
		{Command{}, "n,s\n1,NA\nNA,x\n", "n bigint,s text,\n1\tNA\n\\N\tx\n"},
		{Command{}, "a,b,c\n2024-03-25,2024-03-25T10:00:00Z,9:05 PM\n3/25/2024 1:02,,\n",
			"a timestamp,b timestamptz,c time,\n2024-03-25\t2024-03-25 10:00:00+00\t21:05\n"},
		{Command{}, "Title\n\nn\n1\n2\n", "n bigint,\n1\n2\n"},
		{Command{}, "a,b\n1,2\na,b\n", "line 3 repeats the header"},
		{Command{}, "a,A,\n1,2,3\n", "a bigint,a_2 bigint,column_3 bigint,"},
		{Command{}, "d\n01/02/2024\n", "--date-order"},
		{Command{DateOrder: "dmy"}, "d\n01/02/2024\n", "2024-02-01"},
		{Command{}, "d,e\n01/02/2024,1/25/2024\n", "2024-01-02"},
		{Command{}, "a;b\nx;1.234\n", "--decimal"},
		{Command{}, "a,b\nx,\"1,234\"\n", "--decimal"},
		{Command{Decimal: "comma"}, "a;b\nx;1.234\n", "x\t1234\n"},
		{Command{}, "a;b\n0,5;1.234\n", "0.5\t1234\n"},
		{Command{}, "1,2\n3,4\n", "--no-header"},
		{Command{NoHeader: true}, "1,2\n3,4\n", "column_1 bigint,column_2 bigint,\n1\t2\n"},
		{Command{}, "a,b\nkg,m\n1,2\n", "--data-line 3"},
		{Command{DataLine: 3}, "a,b\nkg,m\n1,2\n", "b bigint,\n1\t2\n"},
		{Command{}, "a,b\nx,1\nTotal,1\n", "--skip-last 1"},
		{Command{SkipLast: &one}, "a,b\nx,1\n1 row\n", "b bigint,\nx\t1\n"},
		{Command{}, "a,b\n1,2\n3,4\n5,6,7\n", "line 4 has 3 fields"},
		{Command{}, "a,b\n1,2\n3,4\n5,\"6\n7,8\n", "line 4 opens a quoted field"},
		{Command{}, "a,b\n1,\xCF\xF0\xE8\xE2\xE5\xF2\n", "--encoding"},
		{Command{Encoding: "windows-1251"}, "a,b\n1,\xCF\xF0\xE8\xE2\xE5\xF2\n", "Привет"},
		{Command{Text: []string{"A"}, Null: []string{"?"}}, "a,b\n1,?\n2,3\n", "a text,b bigint,\n1\t\\N\n"},
	} {
		if got := understood(t, c.flags, c.content); !strings.Contains(got, c.want) {
			t.Errorf("%.60q: got %.200q, want %q in it", c.content, got, c.want)
		}
	}
}

func TestAppending(t *testing.T) {
	existing := []column{{name: "order_id", sqlType: "int4"}, {name: "Day", sqlType: "date"},
		{name: "code", sqlType: "text"}}
	for content, want := range map[string]string{
		"CODE,Order ID\n01/02/2024,12.0\n": "code text,order_id int4,\n01/02/2024\t12\n",
		"day,order_id\n25.03.2024,NA\n":    "Day date,order_id int4,\n2024-03-25\t\\N\n",
		"day\n2024-03-25 10:00\n":          "would lose a part",
		"order_id\n1\nsoon\n":              `"soon" on line 3 does not fit column "order_id"`,
		"other\n1\n":                       `has no column "other"`,
	} {
		if got := understood(t, Command{}, content, existing...); !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q in it", content, got, want)
		}
	}
}
