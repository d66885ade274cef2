package radix

import (
	"bytes"
	"encoding/binary"

	"github.com/orieldb/oriel/internal/alloc"
)

// Stride is how many bytes of a string one round sorts on. The word's last byte is the length.
const Stride = 7

// SortStrings orders ids by the strings that they name, stably, and sets differs[i] if the string at i
// differs from the one before it. Each round skips the prefix that a group of strings shares
// and sorts on the next bytes, so long keys are read about once.
func (s *Sorter) SortStrings(text func(id int) []byte, ids []int32, differs []bool) {
	if len(ids) <= fewRows {
		sortFewStrings(text, ids, differs, 0)
		return
	}
	// The strings of a group, ids[lo:hi], agree in their first depth bytes.
	type group struct{ lo, hi, depth int }
	var words []int64
	var moved []int32
	clear(differs)
	for pending := []group{{0, len(ids), 0}}; len(pending) > 0; {
		g := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		part := ids[g.lo:g.hi]
		if len(part) <= fewRows {
			sortFewStrings(text, part, differs[g.lo:g.hi], g.depth)
			continue
		}
		depth := g.depth + sharedLength(text, part, g.depth)
		words = alloc.Resize(words, len(part))
		for i, id := range part {
			words[i] = StringWord(text(int(id))[depth:])
		}
		order := s.inner().Sort([]Key{{Words: words}}, len(part))
		moved = Gather(moved, part, order)
		copy(part, moved)
		for hi := 0; hi < len(part); {
			lo, word := hi, words[order[hi]]
			for hi++; hi < len(part) && words[order[hi]] == word; {
				hi++
			}
			differs[g.lo+lo] = true
			if hi-lo > 1 && HasMore(word) {
				pending = append(pending, group{g.lo + lo, g.lo + hi, depth + Stride})
			}
		}
	}
}

// sortFewStrings is SortStrings as an insertion sort, for strings that agree before depth.
func sortFewStrings(text func(id int) []byte, ids []int32, differs []bool, depth int) {
	var rests [fewRows][]byte
	for i, id := range ids {
		rest, at := text(int(id))[depth:], i
		order := -1
		for ; at > 0; at-- {
			order = bytes.Compare(rests[at-1], rest)
			if order <= 0 {
				break
			}
			rests[at], ids[at] = rests[at-1], ids[at-1]
			differs[at] = differs[at-1]
		}
		rests[at], ids[at] = rest, id
		differs[at] = order != 0
	}
}

// sharedLength returns how many bytes from depth on are the same in all the strings.
func sharedLength(text func(int) []byte, ids []int32, depth int) int {
	prefix := text(int(ids[0]))[depth:]
	for i := 1; i < len(ids) && len(prefix) > 0; i++ {
		other := text(int(ids[i]))[depth:]
		prefix = SharedPrefix(prefix[:min(len(prefix), len(other))], other)
	}
	return len(prefix)
}

// SharedPrefix returns the start of prefix with which text starts too. It leaves out either if it is nil.
func SharedPrefix(prefix, text []byte) []byte {
	if prefix == nil {
		return text
	}
	if text == nil || bytes.HasPrefix(text, prefix) {
		return prefix
	}
	same := 0
	for same < len(text) && text[same] == prefix[same] {
		same++
	}
	return prefix[:same]
}

// HasMore reports whether the string behind a StringWord goes on after it.
func HasMore(word int64) bool { return word&0xFF > Stride }

// StringWord returns an integer that orders as the first Stride bytes of strings do.
func StringWord(text []byte) int64 {
	var word uint64
	if len(text) > Stride {
		word = binary.BigEndian.Uint64(text)&^0xFF | (Stride + 1)
	} else {
		var padded [8]byte
		copy(padded[:], text)
		word = binary.BigEndian.Uint64(padded[:]) | uint64(len(text))
	}
	return int64(word ^ 1<<63)
}

// rank returns the dense rank of each of n strings.
func (s *Sorter) rank(text func(id int) []byte, n int) []int64 {
	ids := make([]int32, n)
	differs := make([]bool, n)
	ranks := make([]int64, n)
	for i := range ids {
		ids[i] = int32(i)
	}
	s.SortStrings(text, ids, differs)
	rank := int64(-1)
	for i, id := range ids {
		rank -= mask(differs[i])
		ranks[id] = rank
	}
	return ranks
}
