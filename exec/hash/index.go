package hash

import (
	"bytes"
	"math"
	"math/bits"
	"slices"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/rowhash"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// KeyColumn describes one column of an Index's key.
type KeyColumn struct {
	Type *types.Type
	// NullsMatch makes NULL a value like any other. Otherwise a row that has it is never found.
	NullsMatch bool
}

// Index finds, among rows that are all known in advance, those that have a key. Once built it is only read.
//
// A key is reduced to one word. Integers whose ranges fit into 63 bits together are packed into it, and
// the word then is the key; any other key is hashed, and compared when the words agree. If the words lie
// close together, as identifiers and dates do, they index an array. Otherwise they are spread over
// partitions, each a hash table that one task builds in its cache.
type Index struct {
	columns []KeyColumn
	// keys holds the rows' keys in their comparable form, unless they are packed.
	keys   []*vector.Vector
	fields []field

	// direct has, for each word, its first row plus one.
	direct     []int32
	partitions [][]indexSlot
	// scratch has a table for each worker, if the partitions are not to be kept.
	scratch [][]indexSlot

	// Next has, for each row, the following one with the same key, or Missing. It is nil if there are none.
	Next []int32
}

// field is where an integer lies in a packed word: its distance from low, which is at most span, shifted left.
type field struct {
	low   int64
	span  uint64
	shift uint8
}

type indexSlot struct {
	word uint64
	// first is the first row plus one, so that zeroed memory is empty.
	first int32
}

// noWord stands for a key that cannot be found. No packed word has the top bit, and hashes are stripped of it.
const noWord = math.MaxUint64

// BytesPerRow bounds the memory of an index, also while it is being built.
const BytesPerRow = 44

// partitionRows is about the most rows of a partition, whose slots then fit the second-level cache.
var partitionRows = tuning.Size("hash.partitionRows", 1<<14, 2)

// NewIndex indexes rows by their keys, which must not change afterwards.
func NewIndex(q *flow.Query, columns []KeyColumn, keys []*vector.Vector, rows int) (*Index, error) {
	x := &Index{columns: columns}
	return x, x.build(q, keys, rows)
}

// Chains returns the Next of such an index. It needs much less memory, as each worker builds all its
// partitions in one table.
func Chains(q *flow.Query, columns []KeyColumn, keys []*vector.Vector, rows int) ([]int32, error) {
	x := &Index{columns: columns, scratch: make([][]indexSlot, max(q.Workers, 1))}
	err := x.build(q, keys, rows)
	return x.Next, err
}

func (x *Index) build(q *flow.Query, keys []*vector.Vector, rows int) error {
	largest, packed := x.choosePacking(keys)
	if !packed {
		for i, key := range keys {
			x.keys = append(x.keys, x.columns[i].Type.Comparable(key, new(vector.Vector)))
		}
	}
	words := alloc.Make[uint64](rows)
	finders := make([]*Finder, max(q.Workers, 1))
	stripes := (rows + partitionRows - 1) / partitionRows
	err := q.ForEach(stripes, func(worker, stripe int) error {
		if finders[worker] == nil {
			finders[worker] = x.NewFinder()
		}
		lo, hi := stripe*partitionRows, min((stripe+1)*partitionRows, rows)
		finders[worker].reduce((&vector.Batch{Columns: keys}).Slice(lo, hi).Columns, words[lo:hi])
		return nil
	})
	if err != nil {
		return err
	}
	// A sparse array still wins while it fits the cache, if there are rows enough to pay for clearing it.
	const cached = 1 << 18
	if packed && largest < uint64(max(8*rows, min(256*rows, cached))) {
		x.buildDirect(words, int(largest)+1)
		return nil
	}
	return x.buildPartitions(q, words, stripes)
}

// choosePacking lays out the fields, if the keys are integers that fit. It returns the largest word.
func (x *Index) choosePacking(keys []*vector.Vector) (largest uint64, ok bool) {
	var fields []field
	width := 0
	for i, key := range keys {
		if key.Kind != vector.Int || x.columns[i].NullsMatch && slices.Contains(key.Nulls, true) {
			return 0, false
		}
		low, high := Range(key)
		f := field{low: low, span: uint64(high - low), shift: uint8(width)}
		width += bits.Len64(f.span)
		if width > 63 {
			return 0, false
		}
		fields = append(fields, f)
		largest |= f.span << f.shift
	}
	x.fields = fields
	return largest, true
}

// Range returns the least and the greatest value of an Int vector, or zeros if it has none.
func Range(v *vector.Vector) (low, high int64) {
	column := simd.Column{Words: v.Ints, Nulls: v.Nulls}
	low, high, _ = column.Range()
	if low > high {
		return 0, 0
	}
	return low, high
}

func (x *Index) buildDirect(words []uint64, size int) {
	// The last element stays empty, for the words that are out of range.
	x.direct = alloc.Make[int32](size + 1)
	for row := len(words) - 1; row >= 0; row-- {
		word := words[row]
		if word == noWord {
			continue
		}
		if later := x.direct[word]; later != 0 {
			if x.Next == nil {
				x.Next = newChains(len(words))
			}
			x.Next[row] = later - 1
		}
		x.direct[word] = int32(row) + 1
	}
}

func newChains(rows int) []int32 {
	next := alloc.Make[int32](rows)
	for row := range next {
		next[row] = Missing
	}
	return next
}

// place returns the partition of a word, and a fraction of 2^32 that says where in that it belongs.
func (x *Index) place(word uint64) (partition int, position uint64) {
	hash := (word ^ word>>32) * 0x9E3779B97F4A7C15
	return int(hash >> 48 * uint64(len(x.partitions)) >> 16), hash >> 16 & math.MaxUint32
}

func (x *Index) buildPartitions(q *flow.Query, words []uint64, stripes int) error {
	const mostPartitions = 256
	x.partitions = make([][]indexSlot, min(max(stripes, 1), mostPartitions))
	// Each stripe sorts its own rows, and their words, by partition: those of p lie from starts[p] to starts[p+1].
	sorted := alloc.Make[int32](len(words))
	starts := make([][]int32, stripes)
	unsorted := make([][]uint64, max(q.Workers, 1))
	err := q.ForEach(stripes, func(worker, stripe int) error {
		first := stripe * partitionRows
		unsorted[worker] = append(unsorted[worker][:0], words[first:min(first+partitionRows, len(words))]...)
		starts[stripe] = x.sortStripe(unsorted[worker], first, words, sorted)
		return nil
	})
	if err != nil {
		return err
	}
	next := newChains(len(words))
	repeats := make([]bool, len(x.partitions))
	err = q.ForEach(len(x.partitions), func(worker, p int) error {
		rows := 0
		for _, own := range starts {
			rows += int(own[p+1] - own[p])
		}
		x.partitions[p] = x.emptySlots(worker, 2*rows+1)
		// Rows go in from the last, so that each chain ascends.
		for _, own := range slices.Backward(starts) {
			for at := own[p+1] - 1; at >= own[p]; at-- {
				row := sorted[at]
				slot := x.slotOf(words[at], x.keys, int(row))
				if slot.first != 0 {
					next[row], repeats[p] = slot.first-1, true
				}
				slot.word, slot.first = words[at], row+1
			}
		}
		return nil
	})
	if slices.Contains(repeats, true) {
		x.Next = next
	}
	return err
}

func (x *Index) emptySlots(worker, n int) []indexSlot {
	if x.scratch == nil {
		return make([]indexSlot, n)
	}
	x.scratch[worker] = alloc.Resize(x.scratch[worker], n)
	clear(x.scratch[worker])
	return x.scratch[worker]
}

// sortStripe is a counting sort by partition of the rows from first on, whose words are given.
func (x *Index) sortStripe(stripe []uint64, first int, words []uint64, rows []int32) []int32 {
	starts := make([]int32, len(x.partitions)+2)
	for _, word := range stripe {
		if word != noWord {
			partition, _ := x.place(word)
			starts[partition+2]++
		}
	}
	starts[0], starts[1] = int32(first), int32(first)
	for p := 2; p < len(starts); p++ {
		starts[p] += starts[p-1]
	}
	for i, word := range stripe {
		if word != noWord {
			partition, _ := x.place(word)
			at := starts[partition+1]
			words[at], rows[at] = word, int32(first+i)
			starts[partition+1]++
		}
	}
	return starts
}

// slotOf returns the slot of a row's key, or else the empty one where it belongs.
func (x *Index) slotOf(word uint64, keys []*vector.Vector, row int) *indexSlot {
	partition, position := x.place(word)
	slots := x.partitions[partition]
	for i := int(position * uint64(len(slots)) >> 32); ; i++ {
		if i == len(slots) {
			i = 0
		}
		slot := &slots[i]
		if slot.first == 0 || slot.word == word && (x.keys == nil || x.hasKey(int(slot.first-1), keys, row)) {
			return slot
		}
	}
}

func (x *Index) hasKey(own int, keys []*vector.Vector, row int) bool {
	for i, key := range x.keys {
		if !isEqual(key, own, keys[i], row) {
			return false
		}
	}
	return true
}

// isEqual compares two values, or NULLs. It has the commonest kinds inline.
func isEqual(a *vector.Vector, i int, b *vector.Vector, j int) bool {
	switch {
	case a.IsNull(i) || b.IsNull(j):
		return a.IsNull(i) == b.IsNull(j)
	case a.Kind == vector.Int:
		return a.Ints[i] == b.Ints[j]
	case a.Kind == vector.Bytes:
		return bytes.Equal(a.Bytes(i), b.Bytes(j))
	}
	return vector.Compare(a, i, b, j) == 0
}

// Footprint returns the bytes held, apart from the keys.
func (x *Index) Footprint() int {
	total := 4 * (len(x.direct) + len(x.Next))
	for _, slots := range x.partitions {
		total += 16 * len(slots)
	}
	return total
}

// Finder is one worker's buffers for searching an Index.
type Finder struct {
	index      *Index
	hasher     *rowhash.Hasher
	words      []uint64
	first      []int32
	comparable []*vector.Vector
	scratch    []vector.Vector
}

// NewFinder returns a new finder.
func (x *Index) NewFinder() *Finder {
	f := &Finder{index: x}
	if x.keys != nil {
		keyTypes := make([]*types.Type, len(x.columns))
		for i, column := range x.columns {
			keyTypes[i] = column.Type
		}
		f.hasher = rowhash.New(keyTypes)
		f.comparable, f.scratch = make([]*vector.Vector, len(keyTypes)), make([]vector.Vector, len(keyTypes))
	}
	return f
}

// reduce fills words with those of keys.
func (f *Finder) reduce(keys []*vector.Vector, words []uint64) {
	x := f.index
	if x.keys != nil {
		for row, hash := range f.hasher.Hash(keys, len(words)) {
			words[row] = hash >> 1
		}
	} else {
		clear(words)
		for i, field := range x.fields {
			field.pack(keys[i].Ints, words)
		}
	}
	for i, key := range keys {
		if x.keys != nil && x.columns[i].NullsMatch {
			continue
		}
		for row, null := range key.Nulls {
			if null {
				words[row] = noWord
			}
		}
	}
}

func (f field) pack(values []int64, words []uint64) {
	for row, value := range values[:len(words)] {
		distance := uint64(value - f.low)
		word := distance << (f.shift & 63)
		if distance > f.span {
			word = noWord
		}
		words[row] |= word
	}
}

// First returns, for each key, the first row that has it, or Missing. They are valid until the next call.
func (f *Finder) First(keys []*vector.Vector, rows int) []int32 {
	x := f.index
	f.first = alloc.Resize(f.first, rows)
	first := f.first
	if x.direct != nil && len(keys) == 1 {
		f.firstOfIntegers(keys[0])
		return first
	}
	f.words = alloc.Resize(f.words, rows)
	f.reduce(keys, f.words)
	if x.direct != nil {
		for row, word := range f.words {
			first[row] = x.direct[min(word, uint64(len(x.direct)-1))] - 1
		}
		return first
	}
	for i := range f.comparable {
		f.comparable[i] = x.columns[i].Type.Comparable(keys[i], &f.scratch[i])
	}
	const group = 256
	for row, word := range f.words {
		if row%group == 0 && len(x.partitions) > 2 {
			f.touch(row, min(row+group, rows))
		}
		first[row] = Missing
		if word != noWord {
			first[row] = x.slotOf(word, f.comparable, row).first - 1
		}
	}
	return first
}

// firstOfIntegers is First for the commonest join, in one pass.
//
//go:noinline
func (f *Finder) firstOfIntegers(key *vector.Vector) {
	direct, first := f.index.direct, f.first
	low, outside := f.index.fields[0].low, uint64(len(direct)-1)
	for row, value := range key.Ints[:len(first)] {
		first[row] = direct[min(uint64(value-low), outside)] - 1
	}
	for row, null := range key.Nulls {
		if null {
			first[row] = Missing
		}
	}
}

// touch loads the slots of some rows. With no branch between the loads, their cache misses overlap.
func (f *Finder) touch(lo, hi int) {
	for row := lo; row < hi; row++ {
		partition, position := f.index.place(f.words[row])
		slots := f.index.partitions[partition]
		f.first[row] = slots[position*uint64(len(slots))>>32].first
	}
}
