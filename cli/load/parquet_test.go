package load

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
)

func TestHalfPrecision(t *testing.T) {
	for bits, want := range map[uint16]string{
		0x3E00: "1.5", 0xC000: "-2", 0x7BFF: "65504", 0x0001: "5.9604645e-08", 0x8000: "-0", 0xFC00: "-Inf", 0x7E00: "NaN",
	} {
		value := parquet.FixedLenByteArrayValue([]byte{byte(bits), byte(bits >> 8)})
		if got := string(spellHalf(nil, value)); got != want {
			t.Errorf("%#x: got %s, want %s", bits, got, want)
		}
	}
}

func TestParquetOfNoRows(t *testing.T) {
	if got := understood(t, Command{}, parquetOf[struct{ N int64 }](t)); got != "n bigint,\n" {
		t.Errorf("got %q", got)
	}
}

// checkWidths reads a file, which may be refused at any point, and wants rows as wide as its header.
func checkWidths(t *testing.T, flags Command, content string) {
	in, err := openInput(t.Context(), saved(t, content), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	defer in.close()
	src, err := flags.examine(in, &table{name: []string{"t"}})
	var rows strings.Builder
	if err != nil || src.copyTo(&rows) != nil {
		return
	}
	for line := range strings.Lines(rows.String()) {
		if strings.Count(line, "\t")+1 != len(src.columns()) {
			t.Fatalf("%q is no row of %d columns", line, len(src.columns()))
		}
	}
}

func FuzzParquet(f *testing.F) {
	type row struct {
		Count int32
		Note  *string   `parquet:",dict"`
		Price int64     `parquet:",decimal(2:12),snappy"`
		At    time.Time `parquet:",timestamp(millisecond),delta"`
	}
	f.Add(parquetOf(f, row{1, new("a\tb"), -12345, time.UnixMilli(1500)}, row{At: time.UnixMilli(0)}))
	f.Add(parquetOf(f, struct{ Yes bool }{true}))
	f.Fuzz(func(t *testing.T, content string) { checkWidths(t, Command{}, content) })
}

// FuzzWrappedText goes through the decompressor and the decoders, which FuzzText seldom gets past.
func FuzzWrappedText(f *testing.F) {
	encodings := []string{"", "utf-16le", "utf-16be", "windows-1252", "shift_jis"}
	f.Add(clean, uint8(0), true)
	f.Add("a\x00,\x00b\x00\n\x001\x00,\x002\x00", uint8(1), false)
	f.Fuzz(func(t *testing.T, content string, encoding uint8, zipped bool) {
		if zipped {
			var data bytes.Buffer
			w := gzip.NewWriter(&data)
			if _, err := io.WriteString(w, content); err != nil || w.Close() != nil {
				t.Fatal(err)
			}
			content = data.String()
		}
		checkWidths(t, Command{Encoding: encodings[int(encoding)%len(encodings)]}, content)
	})
}
