package text

import (
	"encoding/binary"
	"math/bits"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// Scripts assign rows to samples and test groups by these hashes, so they are PostgreSQL's:
// a variant of Bob Jenkins's lookup3.
func (f family) registerHashes() {
	f.add("hashtext", args(text), integer, measuring(func(s []byte) int { return int(int32(hashBytes(s, 0))) }))
	f.add("hashtextextended", args(text, types.Int8), types.Int8, function.Lift2(func(s []byte, seed int64) (int64, error) {
		return int64(hashBytes(s, uint64(seed))), nil
	}))
}

type hashState [3]uint32

func (h *hashState) add(block []byte) {
	for i := range h {
		h[i] += binary.LittleEndian.Uint32(block[4*i:])
	}
}

func (h *hashState) mix() {
	for i, turn := range [...]int{4, 6, 8, 16, 19, 4} {
		target, next, last := &h[i%3], &h[(i+1)%3], &h[(i+2)%3]
		*target = (*target - *last) ^ bits.RotateLeft32(*last, turn)
		*last += *next
	}
}

func hashBytes(s []byte, seed uint64) uint64 {
	start := 0x9E3779B9 + uint32(len(s)) + 3923095
	h := hashState{start + uint32(seed>>32), start + uint32(seed), start}
	if seed != 0 {
		h.mix()
	}
	var tail [12]byte
	for ; len(s) >= len(tail); s = s[len(tail):] {
		h.add(s)
		h.mix()
	}
	copy(tail[:8], s)
	copy(tail[9:], s[min(len(s), 8):])
	h.add(tail[:])
	for i, turn := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		target, previous := &h[(i+2)%3], h[(i+1)%3]
		*target = (*target ^ previous) - bits.RotateLeft32(previous, turn)
	}
	return uint64(h[1])<<32 | uint64(h[2])
}
