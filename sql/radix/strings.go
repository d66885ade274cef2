package radix

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// stride is how many bytes of a string one round sorts on. The word's last byte is the length.
const stride = 7

// SortStrings orders ids by the strings that they name, and sets fresh[i] if the string at i
// differs from the one before it. Each round skips the prefix that a group of strings shares
// and sorts on the next bytes, so long keys are read about once.
func (s *Sorter) SortStrings(text func(id int) []byte, ids []int32, fresh []bool) {
	type group struct{ lo, hi, depth int }
	var words []int64
	var moved []int32
	clear(fresh)
	for pending := []group{{0, len(ids), 0}}; len(pending) > 0 && len(ids) > 0; {
		g := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		part := ids[g.lo:g.hi]
		fresh[g.lo] = true
		if len(part) <= 8 {
			compare := func(a, b int32) int { return bytes.Compare(text(int(a))[g.depth:], text(int(b))[g.depth:]) }
			slices.SortFunc(part, compare)
			for i := 1; i < len(part); i++ {
				fresh[g.lo+i] = compare(part[i-1], part[i]) != 0
			}
			continue
		}
		depth := g.depth + sharedPrefix(text, part, g.depth)
		words = Resized(words, len(part))
		for i, id := range part {
			words[i] = stringWord(text(int(id))[depth:])
		}
		order := s.Sort([]Key{{Words: words}}, len(part))
		moved = Gather(moved, part, order)
		copy(part, moved)
		for lo, hi := 0, 0; lo < len(part); lo = hi {
			word := words[order[lo]]
			for hi = lo + 1; hi < len(part) && words[order[hi]] == word; {
				hi++
			}
			fresh[g.lo+lo] = true
			if hi-lo > 1 && word&0xFF > stride {
				pending = append(pending, group{g.lo + lo, g.lo + hi, depth + stride})
			}
		}
	}
}

// sharedPrefix returns how many bytes from depth on are the same in all the strings.
func sharedPrefix(text func(int) []byte, ids []int32, depth int) int {
	prefix := text(int(ids[0]))[depth:]
	for _, id := range ids[1:] {
		other := text(int(id))[depth:]
		if !bytes.HasPrefix(other, prefix) {
			same := 0
			for same < len(other) && other[same] == prefix[same] {
				same++
			}
			prefix = prefix[:same]
		}
		if len(prefix) == 0 {
			break
		}
	}
	return len(prefix)
}

func stringWord(text []byte) int64 {
	var word uint64
	if len(text) > stride {
		word = binary.BigEndian.Uint64(text)&^0xFF | (stride + 1)
	} else {
		var padded [8]byte
		copy(padded[:], text)
		word = binary.BigEndian.Uint64(padded[:]) | uint64(len(text))
	}
	return int64(word ^ 1<<63)
}

// rank returns the dense rank of each of n strings.
func (s *Sorter) rank(text func(id int) []byte, n int) []int64 {
	ids, fresh, ranks := make([]int32, n), make([]bool, n), make([]int64, n)
	for i := range ids {
		ids[i] = int32(i)
	}
	s.SortStrings(text, ids, fresh)
	rank := int64(-1)
	for i, id := range ids {
		rank -= mask(fresh[i])
		ranks[id] = rank
	}
	return ranks
}
