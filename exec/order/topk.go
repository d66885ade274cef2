package order

import (
	"math"
	"slices"

	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// TopK allows a sort to drop the rows that are not among the first K of their group, by the first
// Keys keys after the group's. It may keep more. The zero TopK keeps all.
type TopK struct {
	K, Keys int
	Ties    Ties
}

// Ties says how rows that agree on the keys of a TopK count.
type Ties uint8

// The ways to count ties.
const (
	KeepTies      Ties = iota // as rank does: all that tie with the K-th row are wanted
	CountTiesOnce             // as dense_rank does
	DropTies                  // as LIMIT does: the first to arrive win
)

// topFilter drops, as they arrive, the rows of one share that K others of their group come before.
//
// Each group has a threshold. A row that is not beyond it becomes a candidate, and once candidates
// have piled up, a compaction tightens the thresholds and filters the candidates again. Thresholds
// are digits: 64 bits that ascend with the first order key, but may tie where rows do not. Only if
// such ties leave too many candidates does a compaction sort them, and note each group's K-th row.
//
// A threshold is always backed by K rows that were seen, so it stays valid however stale it is.
type topFilter struct {
	*job
	TopK
	orderKeys []Key
	// keepsSmall says that no row may be dropped before it is known that the sort is not small.
	keepsSmall bool

	// groups numbers the groups, and is nil if there is only one.
	groups    *hash.Table
	cursor    *hash.Cursor
	maxGroups int
	// thresholds has, for each group, the K-th lowest of the digits in its list, as of its last trim.
	// The list of group g is the first lengths[g] of the 2·K places from lowest[2·K·g].
	thresholds []uint64
	lowest     []uint64
	lengths    []int32
	// kthRow is each group's row in kthKeys, plus one. It is empty until candidates were sorted.
	kthRow  []int32
	kthKeys []*vector.Vector

	// candidates are in their order of arrival. The first listed of them are known to the lists.
	candidates vector.Batch
	digitOf    []uint64
	groupOf    []int32
	listed     int
	// slack is how many candidates may join the listed ones, beyond as many again, before a compaction.
	slack       int
	listedBytes int

	offered, held int

	digits     []uint64
	zeros      []int32
	rows       []int32
	nulls      []vector.Vector
	filled     vector.Batch
	picked     vector.Batch
	comparable vector.Vector
	sorter     radix.Sorter
}

const (
	// maxTopGroups and maxTopPlaces keep a filter's tables near the cache.
	maxTopGroups = 1 << 17
	maxTopPlaces = 1 << 21
	// topWorthwhile is how many times K rows the average group must have for a filter to pay.
	topWorthwhile = 4
	// topTrial is the number of rows from which a filter must have dropped half.
	topTrial = 1 << 17
	// maxSlack makes compactions rare where every row is a candidate, as when keys only improve.
	maxSlack    = 1 << 16
	noThreshold = math.MaxUint64
)

var firstSlack = tuning.Size("order.firstSlack", 256, 1)

// newTopFilter returns nil if all rows must be kept. expectedRows is not positive if it is unknown.
func (j *job) newTopFilter(spec Spec, expectedRows int) *topFilter {
	top := spec.Top
	if top.K == 0 || top.K > maxTopPlaces || top.Keys == 0 && top.Ties != DropTies {
		return nil
	}
	f := &topFilter{
		job: j, TopK: top, orderKeys: j.keys[j.groupKeys:][:top.Keys], keepsSmall: !spec.Stable,
		maxGroups: min(maxTopGroups, maxTopPlaces/(2*top.K)), slack: firstSlack,
	}
	if expectedRows > 0 && expectedRows <= top.K {
		return nil
	}
	if j.groupKeys > 0 {
		keyTypes := make([]*types.Type, j.groupKeys)
		for i, key := range j.keys[:j.groupKeys] {
			keyTypes[i] = j.columns[key.Column]
		}
		f.groups = hash.NewTable(keyTypes)
		f.cursor = f.groups.Cursor()
		if expectedRows > 0 {
			f.maxGroups = min(f.maxGroups, expectedRows/topWorthwhile/top.K)
		}
	}
	return f
}

// offer takes in a batch, and reports whether the filter is worth going on with.
func (f *topFilter) offer(b *vector.Batch) bool {
	b = f.withoutNils(b)
	f.offered += b.Rows
	groups, digits := f.groupsOf(b), f.digitsOf(b)
	f.rows = within(f.rows, digits, groups, f.thresholds)
	if len(f.kthRow) > 0 {
		f.dropBeyondKth(b, groups, digits)
	}
	if len(f.rows) == 0 {
		return true
	}
	if len(f.rows) < b.Rows {
		f.picked.Gather(b, f.rows)
		b = &f.picked
	}
	f.candidates.Append(b, 0, b.Rows)
	for _, row := range f.rows {
		f.digitOf = append(f.digitOf, digits[row])
		f.groupOf = append(f.groupOf, groups[row])
	}
	if f.mayDrop() {
		if f.hasTooManyGroups() {
			return false
		}
		if f.isDue() {
			f.compact()
			if f.offered > topTrial && 2*f.listed > f.offered && f.listed > topWorthwhile*f.wanted() {
				return false
			}
		}
	}
	return f.reserve()
}

// finish drops what it can of the last candidates.
func (f *topFilter) finish() {
	if f.mayDrop() && f.candidates.Rows > f.wanted() {
		f.compact()
	}
}

func (f *topFilter) mayDrop() bool { return !f.keepsSmall || f.offered > smallRows }

// wanted is how many candidates there would be with exact thresholds, and no ties.
func (f *topFilter) wanted() int { return f.K * len(f.thresholds) }

func (f *topFilter) hasTooManyGroups() bool {
	groups := len(f.thresholds)
	// If so many rows were nearly all of different groups, there will be too many.
	return groups > f.maxGroups || groups > 1<<13 && groups > f.offered-f.offered/64
}

func (f *topFilter) isDue() bool {
	if f.candidates.Rows <= f.wanted() {
		return false
	}
	return f.candidates.Rows >= 2*f.listed+f.slack ||
		f.candidates.VariableBytes(0, f.candidates.Rows) >= 2*f.listedBytes+f.bucketBytes
}

// reserve pays for what the filter holds, and for the copy that a compaction makes.
func (f *topFilter) reserve() bool {
	size := 2*f.candidates.Footprint() + 12*cap(f.digitOf) + 8*cap(f.lowest) + 16*len(f.thresholds)
	if f.groups != nil {
		size += f.groups.Footprint()
	}
	// Like a collector, it may have a chunk's worth for nothing.
	if size <= max(f.held, 32*f.chunkRows) {
		return true
	}
	if !f.tryHold(size - f.held) {
		return false
	}
	f.held = size
	return true
}

func (f *topFilter) release() { f.memory.Release(f.held) }

// withoutNils returns b with NULLs in place of the columns that it lacks.
func (f *topFilter) withoutNils(b *vector.Batch) *vector.Batch {
	if !slices.Contains(b.Columns, nil) {
		return b
	}
	if f.filled.Columns == nil {
		f.nulls = make([]vector.Vector, len(b.Columns))
	}
	f.filled.Columns, f.filled.Rows = append(f.filled.Columns[:0], b.Columns...), b.Rows
	for i, v := range b.Columns {
		if v != nil {
			continue
		}
		if f.nulls[i].Len() != b.Rows {
			f.nulls[i].Repeat(vector.OfNulls(f.columns[i].Kind, 1), 0, b.Rows)
		}
		f.filled.Columns[i] = &f.nulls[i]
	}
	return &f.filled
}

// groupsOf returns the number of each row's group, and gives the new ones no threshold.
func (f *topFilter) groupsOf(b *vector.Batch) []int32 {
	var numbers []int32
	count := 1
	if f.groups == nil {
		if len(f.zeros) < b.Rows {
			f.zeros = make([]int32, b.Rows)
		}
		numbers = f.zeros[:b.Rows]
	} else {
		keys := make([]*vector.Vector, f.groupKeys)
		for i, key := range f.keys[:f.groupKeys] {
			keys[i] = b.Columns[key.Column]
		}
		numbers, _ = f.cursor.Add(keys, b.Rows)
		count = f.groups.Len()
	}
	for len(f.thresholds) < count {
		f.thresholds = append(f.thresholds, noThreshold)
		f.lengths = append(f.lengths, 0)
	}
	return numbers
}

func (f *topFilter) digitsOf(b *vector.Batch) []uint64 {
	f.digits = alloc.Resize(f.digits, b.Rows)
	if len(f.orderKeys) == 0 {
		clear(f.digits)
	} else {
		key := f.orderKeys[0]
		radix.Digits(f.digits, f.columns[key.Column].Comparable(b.Columns[key.Column], &f.comparable), key.Direction)
	}
	return f.digits
}

// within returns, in the memory of dst, the rows whose digits are not beyond their group's threshold.
func within(dst []int32, digits []uint64, groups []int32, thresholds []uint64) []int32 {
	dst = alloc.Resize(dst, len(digits))
	count := 0
	for row, group := range groups[:len(digits)] {
		dst[count] = int32(row)
		count += bit(digits[row] <= thresholds[group])
	}
	return dst[:count]
}

// orderKeysOf returns the order keys of b, in the form in which they compare.
func (f *topFilter) orderKeysOf(b *vector.Batch) []*vector.Vector {
	keys := make([]*vector.Vector, len(f.orderKeys))
	for i, key := range f.orderKeys {
		keys[i] = f.columns[key.Column].Comparable(b.Columns[key.Column], new(vector.Vector))
	}
	return keys
}

// dropBeyondKth narrows f.rows by the whole keys, where the digits cannot tell.
func (f *topFilter) dropBeyondKth(b *vector.Batch, groups []int32, digits []uint64) {
	keys := f.orderKeysOf(b)
	f.rows = slices.DeleteFunc(f.rows, func(row int32) bool {
		group := groups[row]
		if int(group) >= len(f.kthRow) || f.kthRow[group] == 0 || digits[row] < f.thresholds[group] {
			return false
		}
		for i, key := range f.orderKeys {
			if order := key.Compare(keys[i], int(row), f.kthKeys[i], int(f.kthRow[group]-1)); order != 0 {
				return order > 0
			}
		}
		return f.Ties == DropTies
	})
}

func (f *topFilter) compact() {
	f.tightenThresholds()
	f.keepOnly(within(f.rows, f.digitOf, f.groupOf, f.thresholds))
	if f.candidates.Rows > 2*f.wanted() {
		f.keepOnly(f.selectBySorting())
	}
	f.listed = f.candidates.Rows
	f.listedBytes = f.candidates.VariableBytes(0, f.listed)
	f.slack = min(2*f.slack, maxSlack, f.chunkRows)
}

// tightenThresholds enters the new candidates in the lists of their groups.
func (f *topFilter) tightenThresholds() {
	places := 2 * f.K * len(f.thresholds)
	f.lowest = alloc.Grow(f.lowest, places-len(f.lowest))[:places]
	digits, groups := f.digitOf[f.listed:], f.groupOf[f.listed:]
	// Keys often improve as rows arrive. Starting from the better end then spares most entries.
	row, step := 0, 1
	if len(digits) > 0 && digits[len(digits)-1] < digits[0] {
		row, step = len(digits)-1, -1
	}
	for ; uint(row) < uint(len(digits)); row += step {
		group := int(groups[row])
		if digits[row] >= f.thresholds[group] {
			continue
		}
		f.lowest[2*f.K*group+int(f.lengths[group])] = digits[row]
		f.lengths[group]++
		if int(f.lengths[group]) == 2*f.K {
			f.trim(group)
		}
	}
	for group, length := range f.lengths {
		if int(length) > f.K || int(length) == f.K && f.thresholds[group] == noThreshold {
			f.trim(group)
		}
	}
}

// trim cuts a group's list down to the K lowest digits, and makes the last of them its threshold.
func (f *topFilter) trim(group int) {
	list := f.lowest[2*f.K*group:][:f.lengths[group]]
	slices.Sort(list)
	if f.Ties == CountTiesOnce {
		list = slices.Compact(list)
	}
	if len(list) >= f.K {
		list = list[:f.K]
		f.thresholds[group] = list[f.K-1]
	}
	f.lengths[group] = int32(len(list))
}

// selectBySorting returns exactly the candidates that are wanted, and notes each group's K-th row.
func (f *topFilter) selectBySorting() []int32 {
	groups := make([]int64, len(f.groupOf))
	for row, group := range f.groupOf {
		groups[row] = int64(group)
	}
	keys, values := []radix.Key{{Words: groups}}, f.orderKeysOf(&f.candidates)
	for i, v := range values {
		keys = append(keys, f.sorter.KeyOf(v, f.orderKeys[i].Direction))
	}
	order := f.sorter.Sort(keys, len(groups))
	f.kthRow = make([]int32, len(f.thresholds))
	var selected, kths []int32
	// counted is how many rows of the current group count so far, and wanted tells of the last one.
	counted, wanted := 0, false
	for i, row := range order {
		group, tied := groups[row], false
		if i == 0 || group != groups[order[i-1]] {
			counted = 0
		} else if f.Ties != DropTies {
			tied = radix.Compare(keys, int(order[i-1]), keys, int(row)) == 0
		}
		if !tied {
			wanted = counted < f.K
		}
		if !tied || f.Ties == KeepTies {
			counted++
		}
		if wanted {
			selected = append(selected, row)
		}
		if counted == f.K && f.kthRow[group] == 0 {
			kths = append(kths, row)
			f.kthRow[group] = int32(len(kths))
		}
	}
	for i, v := range values {
		var picked vector.Vector
		picked.Gather(v, kths)
		values[i] = picked.Clone()
	}
	f.kthKeys = values
	slices.Sort(selected)
	return selected
}

// keepOnly narrows the candidates to some rows, which ascend.
func (f *topFilter) keepOnly(rows []int32) {
	f.rows = rows
	if len(rows) == f.candidates.Rows {
		return
	}
	f.digitOf = radix.Gather(f.digitOf, f.digitOf, rows)
	f.groupOf = radix.Gather(f.groupOf, f.groupOf, rows)
	f.picked.Gather(&f.candidates, rows)
	kept := f.picked.Clone()
	f.candidates.Reset()
	f.candidates.Append(kept, 0, kept.Rows)
}
