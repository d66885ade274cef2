package load

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/internal/parquet"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

var inferredTypes = map[string]*types.Type{
	"bigint": types.Int8, "boolean": types.Bool, "date": types.Date, "time": types.Time, "uuid": types.UUID,
	"text":      types.Text,
	"timestamp": types.Timestamp, "timestamptz": types.TimestampTZ,
}

// checkRows reads a file, which may be refused. Its rows must be as wide as its header, and its values
// must be of their columns' types. Only Parquet may fail once rows are being sent.
func checkRows(t *testing.T, flags Command, content string) {
	o := read(t, flags, []string{saved(t, content)})
	if o.failure != nil && !strings.Contains(o.notes, "Parquet") {
		t.Fatalf("rows were refused only while loading: %v", o.failure)
	}
	for line := range strings.Lines(o.rows) {
		values := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(values) != len(o.columns) {
			t.Fatalf("%q is no row of %d columns", line, len(o.columns))
		}
		for i, value := range values {
			if of := inferredTypes[o.columns[i].sqlType]; of != nil && value != null {
				must(t, of.Codec.Parse(&parquet.Canonical, []byte(value), types.NoMod, vector.New(of.Kind)))
			}
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add(clean)
	f.Add("Title\n\na;b\n1.234,5;25.03.24 1:02:03,5 pm +01:00\n(1);\"x\ny\"\n")
	f.Add("# note\n\"a\"\t\"b\"\n\"r\"\t$1,200\t\"x\\\"y\"\nTotal\t12%\t\\N\n")
	f.Add(`{"a": 1.5, "b": "2024-03-25", "c": [null]}` + "\n" + `{"c": true}`)
	f.Fuzz(func(t *testing.T, content string) { checkRows(t, Command{}, content) })
}

// FuzzWrappedText goes through the decompressors and the decoders, which FuzzText seldom gets past.
func FuzzWrappedText(f *testing.F) {
	encodings := []string{"", "utf-16le", "utf-16be", "windows-1252", "shift_jis"}
	f.Add(clean, uint8(0), uint8(1))
	f.Add("a\x00,\x00b\x00\n\x001\x00,\x002\x00", uint8(1), uint8(0))
	f.Add("a,b\n1,K\xF6ln\n", uint8(0), uint8(2))
	f.Fuzz(func(t *testing.T, content string, encoding, wrapper uint8) {
		switch wrapper % 3 {
		case 1:
			var data bytes.Buffer
			w := gzip.NewWriter(&data)
			_, err := io.WriteString(w, content)
			must(t, err, w.Close())
			content = data.String()
		case 2:
			content = zipped(t, map[string]string{"a.csv": content})
		}
		checkRows(t, Command{Encoding: encodings[int(encoding)%len(encodings)]}, content)
	})
}

func FuzzParquet(f *testing.F) {
	memoryLimit = func() int64 { return 32 << 20 }
	f.Cleanup(func() { memoryLimit = memory.DefaultLimit })
	type row struct {
		Count int32
		Note  *string   `parquet:",dict"`
		Price int64     `parquet:",decimal(2:12),snappy"`
		At    time.Time `parquet:",timestamp(millisecond),delta"`
		Parts map[string][]int32
	}
	f.Add(parquetOf(f, row{1, new("a\tb"), -12345, time.UnixMilli(1500), map[string][]int32{"a": {1}}},
		row{At: time.UnixMilli(0)}))
	f.Add(parquetOf(f, struct{ Yes bool }{true}))
	peers, _ := filepath.Glob("../../internal/dataset/testdata/peers/*.parquet")
	for _, path := range peers {
		data, err := os.ReadFile(path)
		must(f, err)
		f.Add(string(data))
	}
	f.Fuzz(func(t *testing.T, content string) { checkRows(t, Command{}, content) })
}

// FuzzWorkbook changes the sheet inside a workbook, as changes to the archive would only break its checksums.
func FuzzWorkbook(f *testing.F) {
	parts := workbookParts(f)
	f.Add(parts[sheetPart])
	f.Fuzz(func(t *testing.T, sheet string) {
		parts[sheetPart] = sheet
		checkRows(t, Command{}, zipped(t, parts))
	})
}
