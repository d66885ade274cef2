package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/sql/pgerr"
)

// Files of other writers, and what Oriel writes, are tested through SQL in internal/dataset.

func TestHalfPrecision(t *testing.T) {
	for bits, want := range map[uint16]string{
		0x3E00: "1.5", 0xC000: "-2", 0x7BFF: "65504", 0x0001: "5.9604645e-08", 0x8000: "-0", 0xFC00: "-Inf",
		0x7E00: "NaN",
	} {
		if got := strconv.FormatFloat(halfToFloat(bits), 'g', -1, 32); got != want {
			t.Errorf("%#x: got %s, want %s", bits, got, want)
		}
	}
}

func TestLegacyLZ4(t *testing.T) {
	text := []byte(strings.Repeat("ordered data ", 20))
	block := func(data []byte) []byte {
		out := make([]byte, lz4.CompressBlockBound(len(data)))
		n, _ := lz4.CompressBlock(data, out, nil)
		return out[:n]
	}
	size := func(n int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(n)) }
	sized := func(data []byte) []byte { return slices.Concat(size(len(block(data))), block(data)) }
	var frame bytes.Buffer
	w := lz4.NewWriter(&frame)
	if _, err := w.Write(text); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	for name, data := range map[string][]byte{
		"bare": block(text), "frame": frame.Bytes(),
		"Hadoop": slices.Concat(size(200), sized(text[:100]), sized(text[100:200]), size(60), sized(text[200:])),
	} {
		got := make([]byte, len(text))
		if !decompress(format.Lz4, got, data) || !bytes.Equal(got, text) {
			t.Errorf("%s: got %q", name, got)
		}
		if decompress(format.Lz4, got, data[:len(data)/2]) {
			t.Errorf("%s: half of it was taken", name)
		}
	}
}

type inMemory []byte

func (m inMemory) ReadAt(_ context.Context, p []byte, offset int64) error {
	_, err := bytes.NewReader(m).ReadAt(p, offset)
	return err
}

func countRows(ctx context.Context, data inMemory) (rows int, err error) {
	r := Reader{Context: ctx, Memory: memory.NewBudget(32 << 20)}
	f, err := Open(ctx, data, "x.parquet", int64(len(data)), r.Memory)
	if err != nil {
		return 0, err
	}
	var columns []int
	for i := range f.Columns {
		columns = append(columns, i)
	}
	for group, size := range f.Groups {
		if size > 0 {
			err = r.Start(f, data, group, columns)
		}
		for height := size; height > 0 && err == nil; rows += height {
			height, err = r.Next(64)
			for i := 0; i < len(columns) && height > 0 && err == nil; i++ {
				f.Summary(group, i)
				_, err = r.Column(i)
			}
		}
		if err != nil {
			return 0, err
		}
	}
	return rows, nil
}

// A changed byte may go unnoticed in a file that has no checksums, but it never costs a row or the process.
func TestDamage(t *testing.T) {
	paths, _ := filepath.Glob("../dataset/testdata/peers/*.parquet")
	if len(paths) == 0 {
		t.Fatal("there are no files")
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		want, err := countRows(t.Context(), data)
		if err != nil {
			t.Fatal(err)
		}
		for at := 0; at < len(data); at += 61 {
			changed := slices.Clone(data)
			changed[at] ^= 1 << (at % 8)
			rows, err := countRows(t.Context(), changed)
			if err == nil && rows != want || pgerr.Is(err, pgerr.InternalError) {
				t.Errorf("%s, byte %d: %d of %d rows, %v", path, at, rows, want, err)
			}
		}
	}
	for name, footer := range map[string]string{
		"a huge list": "\x29\xFC\xFF\xFF\xFF\xFF\x07", "deep nesting": strings.Repeat("\xFC", 1<<20),
	} {
		data := slices.Concat([]byte(magic+footer), binary.LittleEndian.AppendUint32(nil, uint32(len(footer))),
			[]byte(magic))
		if _, err := countRows(t.Context(), data); !pgerr.Is(err, pgerr.DataCorrupted) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
