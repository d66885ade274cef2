package copyformat

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

var (
	env       = &types.Env{ExtraFloatDigits: 1}
	testTable = Table{Name: "t", Columns: []Column{{Name: "id", Type: types.Int4, Mod: types.NoMod}, {Name: "note", Type: types.Text, Mod: types.NoMod}}}
	dialects  = []string{
		"FORMAT text", "FORMAT csv", "FORMAT binary", "FORMAT csv, HEADER, ESCAPE '\\', DELIMITER ';', NULL 'x'",
		"FORMAT text, DELIMITER ',', NULL 'nil', ENCODING 'WIN1252'",
	}
)

func options(t testing.TB, list string) *Options {
	tree, err := pg.Parse("COPY t FROM STDIN (" + list + ")")
	if err != nil {
		t.Fatal(err)
	}
	o, err := ParseOptions(tree.Stmts[0].Stmt.GetCopyStmt().Options, true, nil)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func spell(batch *vector.Batch) (text string) {
	for row := range batch.Rows {
		for i, v := range batch.Columns {
			if v.IsNull(row) {
				text += "NULL "
			} else {
				text += fmt.Sprintf("%q ", testTable.Columns[i].Type.Codec.Format(env, nil, v, row))
			}
		}
	}
	return text
}

// read returns the rows, and then any error with its context and hint.
func read(t testing.TB, o *Options, data string, size int, budget *memory.Budget) (outcome string) {
	r, err := NewReader(strings.NewReader(data), o, testTable, env, budget)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	for r.splitter.blockSize = size; ; {
		batch, err := r.Next()
		if err != nil {
			e := pgerr.From(err)
			return outcome + fmt.Sprintf("%s %s (%s) %s", e.Code, e.Message, e.Where, e.Hint)
		} else if batch == nil {
			return outcome
		}
		outcome += spell(batch)
	}
}

func TestRowsSurviveEveryDialectAndBlockSize(t *testing.T) {
	pieces := []string{"a", "é", "x", `"`, `\`, ",", ";", "\t", "\n", "\r", `\.`, `\N`, " "}
	for _, dialect := range dialects {
		o := options(t, dialect)
		batch := (&layout{Options: o, table: testTable}).newBatch()
		w, _ := NewWriter(o, testTable, env)
		data, _ := w.AppendHeader(nil)
		for ; batch.Rows < 300; batch.Rows++ {
			note := ""
			for range rand.IntN(5) {
				note += pieces[rand.IntN(len(pieces))]
			}
			batch.Columns[0].AppendInt(int64(batch.Rows))
			if batch.Columns[1].AppendString(note); rand.IntN(9) == 0 {
				batch.Columns[1].SetNull(batch.Rows)
			}
			data, _ = w.AppendRow(data, batch, batch.Rows)
		}
		for _, size := range []int{2, 7, 64, blockSize} {
			if got := read(t, o, string(w.AppendTrailer(data)), size, nil); got != spell(batch) {
				t.Errorf("%s, blocks of %d:\n got %s\nwant %s", dialect, size, got, spell(batch))
			}
		}
	}
}

// TestBeyondPostgreSQL covers what the regression cases cannot, as PostgreSQL does otherwise.
func TestBeyondPostgreSQL(t *testing.T) {
	for _, c := range []struct{ options, data, want string }{
		{"FORMAT csv", "\uFEFF1,a\n", `"1" "a" `},
		{"FORMAT csv", "1,a\r\n\\.\r\n", `"1" "a" `},
		{"FORMAT csv", "\\.\n1,a\n", `22P02 invalid input syntax for type integer: "\." (COPY t, line 1, column id: "\.") `},
		{"FORMAT csv", "ID,note\n", "Add the option HEADER to skip it."},
		{"FORMAT csv", "1;a\n", "Try DELIMITER ';'."},
		{"FORMAT csv", "1\ta\n", `Try DELIMITER E'\t'.`},
		{"FORMAT text", "1,a\n", "Try FORMAT csv, DELIMITER ','."},
		{"FORMAT csv", "1,a\n2,caf\xE9\n", "(COPY t, line 2) If the data is in another encoding, name it, as in ENCODING 'WIN1252'."},
		{"FORMAT csv", "\xFF\xFE1\x00", "The data seems to be UTF-16. Convert it to UTF-8, or use oriel load."},
	} {
		if got := read(t, options(t, c.options), c.data, 8, nil); !strings.HasSuffix(got, c.want) {
			t.Errorf("%q:\n got %s\nwant %s", c.data, got, c.want)
		}
	}
}

func TestEndlessQuoteIsBoundedByTheBudget(t *testing.T) {
	budget := memory.NewBudget(1 << 10)
	got := read(t, options(t, "FORMAT csv"), "1,a\n2,\"b\n"+strings.Repeat("3,c\n", 1000), 16, budget)
	if want := `"1" "a" 53200 out of memory (COPY t, line 2) The row may have a quoted field that never ends.`; got != want || budget.Used() != 0 {
		t.Errorf("got %s, with %d bytes still in use", got, budget.Used())
	}
}

func TestRowsHaveALimit(t *testing.T) {
	defer func(limit int) { maxRecord = limit }(maxRecord)
	maxRecord = 1000
	got := read(t, options(t, "FORMAT text"), "1\t"+strings.Repeat("a", 2000)+"\n", 16, memory.NewBudget(1<<20))
	if !strings.HasPrefix(got, "54000 ") {
		t.Errorf("got %.100s", got)
	}
}

// FuzzRead checks that no input crashes the reader, and that where blocks end makes no difference.
func FuzzRead(f *testing.F) {
	var all []*Options
	for i, dialect := range append(dialects, "FORMAT csv, ON_ERROR ignore, HEADER match") {
		all = append(all, options(f, dialect))
		f.Add("id,note\r\n1,\"a\r\n\"\"b\"\r\nx,y\r\n2,\n", uint8(i))
		f.Add("1\ta\\\nb\\x41\\101\n2\t\\N\n\\.\n3", uint8(i))
		f.Add(signature+"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\xFF\xFF\xFF\xFF\x00\x00\x00\x01a\xFF\xFF", uint8(i))
	}
	f.Fuzz(func(t *testing.T, data string, dialect uint8) {
		o := all[int(dialect)%len(all)]
		whole, _, _ := strings.Cut(read(t, o, data, blockSize, nil), string(pgerr.CharacterNotInRepertoire))
		cut, _, _ := strings.Cut(read(t, o, data, 4, nil), string(pgerr.CharacterNotInRepertoire)) // It quotes bytes beyond the line.
		if whole != cut || strings.Contains(whole, "internal error") {
			t.Errorf("in one block: %s\nin several: %s", whole, cut)
		}
	})
}

func BenchmarkReadCSV(b *testing.B) {
	table := Table{Name: "t"}
	for _, t := range []*types.Type{types.Int8, types.Text, types.TimestampTZ, types.Numeric, types.Float8} {
		table.Columns = append(table.Columns, Column{Name: t.Name, Type: t, Mod: types.NoMod})
	}
	var data []byte
	for i := range 200_000 {
		data = fmt.Appendf(data, "%d,SYM%d,2024-03-25 10:%02d:%02d+00,%d.%02d,%.4f\n", i, i%500, i/60%60, i%60, i%9000, i%100, rand.Float64())
	}
	b.Run("typed vectors", func(b *testing.B) {
		b.SetBytes(int64(len(data)))
		for o := options(b, "FORMAT csv"); b.Loop(); {
			r, err := NewReader(bytes.NewReader(data), o, table, env, nil)
			for batch := new(vector.Batch); batch != nil && err == nil; {
				batch, err = r.Next()
			}
			if err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("strings from encoding/csv", func(b *testing.B) {
		b.SetBytes(int64(len(data)))
		for b.Loop() {
			r := csv.NewReader(bytes.NewReader(data))
			r.ReuseRecord = true
			for _, err := r.Read(); !errors.Is(err, io.EOF); _, err = r.Read() {
				if err != nil {
					b.Fatal(err)
				}
			}
		}
	})
}
