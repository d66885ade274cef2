// Package rowhash hashes the keys of rows, a column at a time. It is a part of the server, not an API.
//
// Values that are equal in SQL hash alike, also 1.0 and 1.00, and 0 and -0. Hashes are the same in
// every process, so estimates and the order of spilled rows are too. They are never stored.
package rowhash

import (
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// nullHash stands for NULL. Any constant would do.
const nullHash = 0x6A09E667F3BCC909

// Mix spreads each bit of a word over all bits of the result.
func Mix(word uint64) uint64 {
	high, low := bits.Mul64(word^0xD6E8FEB86659FD93, 0x9E3779B97F4A7C15)
	return (high ^ low) * 0xD1342543DE82EF95
}

// Hasher hashes keys of fixed types. It belongs to one worker.
type Hasher struct {
	types        []*types.Type
	dictionaries []vector.EntryCache[uint64]
	hashes       []uint64
	words        []uint64
	comparable   vector.Vector
	key          []byte
}

// New returns a hasher for keys of the given types.
func New(keyTypes []*types.Type) *Hasher {
	return &Hasher{types: keyTypes, dictionaries: make([]vector.EntryCache[uint64], len(keyTypes))}
}

// Hash returns the hash of each row's key, valid until the next call.
func (h *Hasher) Hash(keys []*vector.Vector, rows int) []uint64 {
	h.hashes = alloc.Resize(h.hashes, rows)
	h.words = alloc.Resize(h.words, rows)
	hashes, words := h.hashes, h.words
	clear(hashes)
	for i, key := range keys {
		h.reduce(i, h.types[i].Comparable(key, &h.comparable), words)
		for row, null := range key.Nulls {
			if null {
				words[row] = nullHash
			}
		}
		for row, word := range words {
			hashes[row] = Mix(bits.RotateLeft64(hashes[row], 29) ^ word)
		}
	}
	return hashes
}

// reduce gives each row a word that is the same for equal values.
func (h *Hasher) reduce(column int, v *vector.Vector, words []uint64) {
	switch v.Kind {
	case vector.Int:
		for row, value := range v.Ints[:len(words)] {
			words[row] = uint64(value)
		}
	case vector.Float:
		for row, value := range v.Floats[:len(words)] {
			words[row] = uint64(vector.FloatKey(value))
		}
	case vector.Bytes:
		h.reduceBytes(&h.dictionaries[column], v, words)
	default:
		for row := range words {
			if v.Kind == vector.Numeric && !v.IsNull(row) {
				if word, ok := v.NumericKey(row); ok {
					words[row] = uint64(word)
					continue
				}
			}
			h.key = v.AppendKey(h.key[:0], row, vector.Direction{})
			words[row] = xxhash.Sum64(h.key)
		}
	}
}

func (h *Hasher) reduceBytes(cache *vector.EntryCache[uint64], v *vector.Vector, words []uint64) {
	// The lowest bit is set in all words, so that 0 can mean that an entry has not been hashed yet.
	entries := cache.For(v)
	if entries == nil {
		for row := range words {
			words[row] = xxhash.Sum64(v.Bytes(row)) | 1
		}
		return
	}
	for row, code := range v.Codes[:len(words)] {
		if entries[code] == 0 {
			entries[code] = xxhash.Sum64(v.Entry(int(code))) | 1
		}
		words[row] = entries[code]
	}
}
