package radix

import (
	"bytes"
	"hash/maphash"

	"github.com/orieldb/oriel/sql/vector"
)

var seed = maphash.MakeSeed()

// EqualityKeyOf is KeyOf for a caller that needs equal rows together, in any order. For text it
// sorts hashes, which takes one round however long the strings are.
func (s *Sorter) EqualityKeyOf(v *vector.Vector) Key {
	if v.Kind != vector.Bytes || len(v.Codes) > 0 && len(v.Offsets) <= v.Len() {
		return s.KeyOf(v, vector.Direction{})
	}
	words := make([]int64, v.Len())
	for row := range words {
		words[row] = int64(maphash.Bytes(seed, v.Bytes(row)))
	}
	// Each row gets the number of the first with its hash.
	var first int32
	var hash int64
	for i, row := range s.Sort([]Key{{Words: words}}, len(words)) {
		if i == 0 || words[row] != hash {
			first, hash = row, words[row]
		} else if !bytes.Equal(v.Bytes(int(row)), v.Bytes(int(first))) {
			return s.KeyOf(v, vector.Direction{})
		}
		words[row] = int64(first)
	}
	return Key{Words: words, Nulls: v.Nulls}
}
