package catalog

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// A dump lists the rows of each partition by itself, so a row must hash to the partition that it has in
// PostgreSQL. The hash is therefore PostgreSQL's: Bob Jenkins's lookup3, which is in the public domain,
// with PostgreSQL's constants and its way of presenting each type.

var hashableTypes = []*types.Type{
	types.Bool, types.Int2, types.Int4, types.Int8, types.Date, types.Time, types.Timestamp, types.TimestampTZ,
	types.Text, types.Varchar, types.Bpchar, types.Name, types.Bytea, types.UUID,
}

// CanHashPartition reports whether a type can be in the key of a table that is partitioned by hash.
func CanHashPartition(t *types.Type) bool { return slices.Contains(hashableTypes, t.Underlying()) }

func partitionHash(keyTypes []*types.Type, keys []*vector.Vector, row int) (hash uint64) {
	for i, column := range keys {
		if column.IsNull(row) {
			continue
		}
		var data []byte
		var word [4]byte
		switch column.Kind {
		case vector.Bool:
			if column.Bools[row] {
				word[0] = 1
			}
			data = word[:]
		case vector.Int:
			// The high half counts only where it is more than the sign, so all widths hash alike.
			value := column.Ints[row]
			binary.LittleEndian.PutUint32(word[:], uint32(value)^uint32(value>>32)^uint32(value>>63))
			data = word[:]
		default:
			data = column.Bytes(row)
			if keyTypes[i] == types.Bpchar {
				data = bytes.TrimRight(data, " ")
			}
		}
		hash ^= lookup3(data) + 0x49a0f4dd15e5a8e3 + hash<<54 + hash>>7
	}
	return hash
}

// jenkinsState is the three words of lookup3. Each of its steps works on them in rotation.
type jenkinsState [3]uint32

func (s *jenkinsState) mix() {
	for step, shift := range [...]int{4, 6, 8, 16, 19, 4} {
		x, y, z := &s[step%3], &s[(step+1)%3], &s[(step+2)%3]
		*x = (*x - *z) ^ bits.RotateLeft32(*z, shift)
		*z += *y
	}
}

func (s *jenkinsState) finish() uint64 {
	for step, shift := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		x, previous := &s[(step+2)%3], s[(step+1)%3]
		*x = (*x ^ previous) - bits.RotateLeft32(previous, shift)
	}
	return uint64(s[1])<<32 | uint64(s[2])
}

func (s *jenkinsState) add(block []byte) {
	for i := range s {
		s[i] += binary.LittleEndian.Uint32(block[4*i:])
	}
}

func lookup3(data []byte) uint64 {
	const (
		seed      = 0x7A5B22367996DCFD
		blockSize = 12
	)
	start := 0x9e3779b9 + 3923095 + uint32(len(data))
	s := jenkinsState{start + seed>>32, start + seed&0xFFFFFFFF, start}
	s.mix()
	for ; len(data) >= blockSize; data = data[blockSize:] {
		s.add(data)
		s.mix()
	}
	// In the last block, the lowest byte of the third word stays empty.
	var last [blockSize]byte
	n := copy(last[:8], data)
	copy(last[9:], data[n:])
	s.add(last[:])
	return s.finish()
}
