package alloc

import (
	"slices"
	"testing"
)

func TestResizeReusesMemory(t *testing.T) {
	first := Resize[int64](nil, 100)
	if smaller := Resize(first, 10); len(smaller) != 10 || &smaller[0] != &first[0] {
		t.Error("a smaller buffer is not in the same memory")
	}
	if larger := Resize(first, HugePage); len(larger) != HugePage {
		t.Errorf("got %d elements", len(larger))
	}
}

func TestGrowKeepsContentsAndSeldomCopies(t *testing.T) {
	var s []int
	copies := 0
	for i := range 1 << 16 {
		before := cap(s)
		s = append(Grow(s, 1), i)
		if cap(s) != before {
			copies++
		}
	}
	if !slices.IsSorted(s) || s[1000] != 1000 || copies > 17 {
		t.Errorf("element 1000 is %d, after %d copies", s[1000], copies)
	}
}
