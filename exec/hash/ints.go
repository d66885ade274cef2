package hash

import (
	"iter"
	"math/bits"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/simd"
)

type intSlot struct {
	key int64
	id  int32
}

// intTable numbers integers. While they lie close together, as identifiers and dates do, it is an
// array indexed by the key, which takes an eighth of the memory and needs no probing.
type intTable struct {
	counter
	// low and high bound the keys so far, if bounded is set. rows counts those that were offered.
	low, high int64
	bounded   bool
	rows      int

	// direct[key-base] is a key's number plus one. Its last element stays 0, for the keys that are out
	// of range. If it is nil, slots are in use.
	direct []int32
	base   int64

	slots []intSlot
	shift uint8
}

func (t *intTable) footprint() int { return 4*len(t.direct) + 16*len(t.slots) }

// home is Fibonacci hashing, after folding in the high half.
func (t *intTable) home(key int64) int {
	return int((uint64(key) ^ uint64(key)>>32*0x2545F491) * 0x9E3779B97F4A7C15 >> t.shift)
}

func (t *intTable) number(keys []int64, nulls []bool, ids []int32, add bool) {
	keys = keys[:len(ids)]
	if add {
		t.rows += len(keys)
	}
	if len(nulls) == 0 && t.slots != nil && t.numberRuns(keys, ids, add) {
		return
	}
	// Most batches have no new key, and looking for those that are known needs no branch.
	searched := t.slots == nil
	if searched {
		missing := t.findDirect(keys, ids)
		if len(nulls) > 0 {
			setNulls(ids, nulls, t.null(false))
			missing = add && hasMissing(ids)
		}
		if !add || !missing {
			return
		}
	}
	if add && len(keys) > 0 {
		t.prepare(keys, nulls)
	}
	if t.slots != nil {
		t.probe(keys, nulls, ids, add)
		return
	}
	direct, base := t.direct, t.base
	for row, key := range keys {
		if searched && ids[row] != Missing {
			continue
		}
		if row < len(nulls) && nulls[row] {
			ids[row] = t.null(true)
			continue
		}
		id := &direct[key-base]
		if *id == 0 {
			t.count++
			*id = t.count
		}
		ids[row] = *id - 1
	}
}

// numberRuns serves keys that come in long runs, as the buckets of ascending times do, with a lookup for each run.
// It reports whether they were such.
func (t *intTable) numberRuns(keys []int64, ids []int32, add bool) bool {
	const mostRuns = 16
	var heads [mostRuns]int64
	var ends [mostRuns]int
	runs := 0
	for row := 0; row < len(keys); runs++ {
		if runs == mostRuns {
			return false
		}
		heads[runs] = keys[row]
		row += lengthOfRun(keys[row:])
		ends[runs] = row
	}
	var numbers [mostRuns]int32
	if add && runs > 0 {
		t.prepare(heads[:runs], nil)
	}
	if t.slots == nil {
		return false
	}
	t.probe(heads[:runs], nil, numbers[:runs], add)
	start := 0
	for run, end := range ends[:runs] {
		simd.Ramp(ids[start:end], numbers[run], 0, numbers[run], numbers[run])
		start = end
	}
	return true
}

// lengthOfRun returns how many of the first keys are equal.
func lengthOfRun(keys []int64) int {
	const stride = 8
	n, first := 1, keys[0]
	for ; n+stride <= len(keys); n += stride {
		k := keys[n : n+stride]
		if (k[0]^first)|(k[1]^first)|(k[2]^first)|(k[3]^first)|(k[4]^first)|(k[5]^first)|(k[6]^first)|(k[7]^first) != 0 {
			break
		}
	}
	for n < len(keys) && keys[n] == first {
		n++
	}
	return n
}

// findDirect reports whether some key is missing.
func (t *intTable) findDirect(keys []int64, ids []int32) (missing bool) {
	direct := t.direct
	if direct == nil {
		direct = []int32{0}
	}
	return simd.LookUp(ids, keys, direct, t.base)
}

// keys returns the key of each number. That of NULL is 0.
func (t *intTable) keys() []int64 {
	keys := make([]int64, t.count)
	for key, id := range t.entries() {
		keys[id-1] = key
	}
	return keys
}

func (t *intTable) probe(keys []int64, nulls []bool, ids []int32, add bool) {
	slots, mask := t.slots, len(t.slots)-1
	const cached, group = 1 << 15, 256
	for row, key := range keys {
		if row%group == 0 && len(slots) > cached { // With no branch between them, these misses overlap.
			for i, key := range keys[row:min(row+group, len(keys))] {
				ids[row+i] = slots[t.home(key)].id
			}
		}
		if row < len(nulls) && nulls[row] {
			ids[row] = t.null(add)
			continue
		}
		i := t.home(key)
		for slots[i].id != 0 && slots[i].key != key {
			i = (i + 1) & mask
		}
		if slots[i].id == 0 && add {
			t.count++
			slots[i] = intSlot{key, t.count}
		}
		ids[row] = slots[i].id - 1
	}
}

// prepare makes room for adding keys.
func (t *intTable) prepare(keys []int64, nulls []bool) {
	batch := simd.Column{Words: keys, Nulls: nulls}
	if low, high, _ := batch.Range(); low <= high {
		if !t.bounded {
			t.low, t.high = low, high
		}
		t.low, t.high = min(t.low, low), max(t.high, high)
		t.bounded = true
	}
	size := uint64(max(len(t.direct)-1, 0))
	covered := uint64(t.low-t.base) < size && uint64(t.high-t.base) < size && uint64(t.high-t.low) < size
	if !covered && 2*(int(t.count)+len(keys)) > len(t.slots) {
		t.rebuild(t.entries(), int(t.count)+len(keys))
	}
}

// entries yields each key with its number plus one, and is not disturbed by a rebuild.
func (t *intTable) entries() iter.Seq2[int64, int32] {
	direct, slots := t.direct, t.slots
	base := t.base
	return func(yield func(int64, int32) bool) {
		for i, id := range direct {
			if id != 0 && !yield(base+int64(i), id) {
				return
			}
		}
		for _, slot := range slots {
			if slot.id != 0 && !yield(slot.key, slot.id) {
				return
			}
		}
	}
}

// rebuild fills a new table, with room for capacity keys between low and high.
func (t *intTable) rebuild(entries iter.Seq2[int64, int32], capacity int) {
	// A sparse array still wins while it fits the cache, once there are rows enough to pay for clearing it.
	const cached = 1 << 18
	span := uint64(t.high - t.low)
	if span < uint64(max(6*capacity, min(64*t.rows, cached))) {
		// The slack on both sides makes keys that keep rising, or falling, cost amortised constant time.
		t.direct, t.slots = alloc.Make[int32](int(span+span/2+2)), nil
		t.base = t.low - int64(span/4)
		for key, id := range entries {
			t.direct[key-t.base] = id
		}
		return
	}
	width := bits.Len(uint(2 * capacity))
	t.slots, t.direct = alloc.Make[intSlot](1<<width), nil
	t.shift = uint8(64 - width)
	for key, id := range entries {
		i := t.home(key)
		for t.slots[i].id != 0 {
			i = (i + 1) & (len(t.slots) - 1)
		}
		t.slots[i] = intSlot{key, id}
	}
}
