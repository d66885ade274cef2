package chunk

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/orieldb/oriel/sql/vector"
)

// inMemory is a Source that has a whole chunk.
type inMemory []byte

func (m inMemory) Append(dst []byte, from, to int) []byte { return append(dst, m[from:to]...) }

func (m inMemory) Word(at int) uint64 {
	var word [8]byte
	copy(word[:], m[at:])
	return binary.LittleEndian.Uint64(word[:])
}

func TestDirectoryFindsAnyRow(t *testing.T) {
	const rows = 5000
	r := rand.New(rand.NewPCG(9, 10))
	for _, s := range shapes {
		for _, nullShare := range []float64{0, 0.2, 1} {
			want := s.vector(r, rows, nullShare)
			c := new(Encoder).Encode(want)
			stored := c.AppendDirectory(nil)
			d, err := ParseDirectory(stored)
			if err != nil || !IsDirectory(stored) || IsDirectory(c.Bytes()) || d.Footprint() <= 0 {
				t.Fatalf("%s: %v", s.name, err)
			}
			picked := []int32{0, 1023, 1024, 1025 + r.Int32N(3000), rows - 1}
			got := d.Pick(inMemory(c.Bytes()), picked)
			for i, row := range picked {
				if !bytes.Equal(got.Pack(nil, i), want.Pack(nil, int(row))) {
					t.Fatalf("%s: row %d differs", s.name, row)
				}
			}
			if s.kind == vector.Int && nullShare == 0 && d.Int(inMemory(c.Bytes()), 7) != want.Ints[7] {
				t.Fatalf("%s: Int differs", s.name)
			}
		}
	}
}
