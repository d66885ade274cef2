package order

import (
	"cmp"
	"slices"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/sql/vector"
)

// Most of a sort's time goes to moving columns: into buckets, out of them, and into their final order.
// Most columns need far fewer than 64 bits, though. So the first scatter packs the narrow ones, with
// their NULLs, side by side into bundles, and from then on each bundle moves as one column. A loader
// takes them apart again in the cache.

// bundle is a column whose words hold several others.
type bundle struct {
	// column is its own place in the table, and members are those of the others.
	column  int
	members []Key
	ranges  []radix.Range
	packing radix.Packing
}

// member says where the words of a column are, once it is in a bundle.
type member struct {
	*bundle
	index int
}

// unpack returns the member's column of some words of its bundle, in the memory of dst.
func (m member) unpack(dst column, words []int64) column {
	dst.words, dst.nulls = alloc.Resize(dst.words, len(words)), dst.nulls[:0]
	if m.ranges[m.index].HasNulls() {
		dst.nulls = alloc.Resize(dst.nulls, len(words))
	}
	m.packing.Unpack(dst.words, dst.nulls, radix.Unsigned(words), m.index, m.ranges[m.index])
	return dst
}

// planBundles puts each column, from the widest on, into the first bundle that has room.
func (t *table) planBundles() (bundles []*bundle) {
	if t.prefix != nil { // Its ties are settled on the columns as they are.
		return nil
	}
	var narrow []int
	for c, r := range t.bounds {
		if e := &t.encodings[c]; r.HasValues() && r.Bits() < 64 && e.kind != vector.Float && !e.absent {
			narrow = append(narrow, c)
		}
	}
	slices.SortStableFunc(narrow, func(a, b int) int { return cmp.Compare(t.bounds[b].Bits(), t.bounds[a].Bits()) })
	for _, c := range narrow {
		i := slices.IndexFunc(bundles, func(b *bundle) bool { return b.packing.Bits+t.bounds[c].Bits() <= 64 })
		if i < 0 {
			i, bundles = len(bundles), append(bundles, new(bundle))
		}
		b := bundles[i]
		b.members, b.ranges = append(b.members, Key{Column: c}), append(b.ranges, t.bounds[c])
		b.packing.Plan(b.ranges, 64)
	}
	bundles = slices.DeleteFunc(bundles, func(b *bundle) bool { return len(b.members) == 1 })
	for i, b := range bundles {
		b.column = len(t.encodings) + i
	}
	return bundles
}

// adopt notes that all chunks now have the bundles in place of their members.
func (t *table) adopt(bundles []*bundle) {
	for _, b := range bundles {
		t.encodings = append(t.encodings, encoding{kind: vector.Int})
		for i, key := range b.members {
			t.encodings[key.Column].member = member{b, i}
		}
		t.isBundled = true
	}
}

// makeBundle returns the words of b for a whole chunk, each at its row's target, and drops the members.
func (s *scatterer) makeBundle(t *table, p piece, b *bundle) []int64 {
	words := wordBlocks.get(p.len())
	for lo := 0; lo < p.len(); lo += len(s.digits) {
		hi := min(lo+len(s.digits), p.len())
		digits := s.digits[:hi-lo]
		s.keys = t.radixKeys(s.keys, b.members, piece{p.chunk, lo, hi})
		b.packing.Pack(digits, s.keys)
		for row, target := range s.targets[lo:hi] {
			words[target] = int64(digits[row])
		}
	}
	for _, key := range b.members {
		wordBlocks.put(p.columns[key.Column].words)
		nullBlocks.put(p.columns[key.Column].nulls)
		p.columns[key.Column] = column{}
	}
	return words
}
