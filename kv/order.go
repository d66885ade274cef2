package kv

import (
	"cmp"
	"math/bits"
	"slices"
	"sort"

	"github.com/orieldb/oriel/sql/vector"
)

// sortKeys are the comparable keys of some rows, with the order that they are meant for.
type sortKeys struct {
	order   []OrderKey
	columns []*vector.Vector
}

// sortKeysOf takes the values of the schema's order columns.
func (s *Schema) sortKeysOf(values []*vector.Vector) sortKeys {
	return sortKeys{s.Order, s.comparable(s.orderColumns(), values)}
}

func (k sortKeys) encode(dst []byte, row int) []byte {
	for i, column := range k.columns {
		dst = column.AppendKey(dst, row, k.order[i].direction())
	}
	return dst
}

func (k sortKeys) compare(row int, other sortKeys, otherRow int) int {
	for i, column := range k.columns {
		if order := k.order[i].direction().Compare(column, row, other.columns[i], otherRow); order != 0 {
			return order
		}
	}
	return 0
}

// integers returns the keys as integers that ascend, or nil if they are not all that simple.
func (k sortKeys) integers() (columns [][]int64) {
	for i, column := range k.columns {
		if column.Layout() != vector.Int || k.order[i].Descending || slices.Contains(column.Nulls, true) {
			return nil
		}
		columns = append(columns, column.Ints)
	}
	return columns
}

func (k sortKeys) comparer() func(a, b int32) int {
	columns := k.integers()
	if columns == nil {
		return func(a, b int32) int { return k.compare(int(a), k, int(b)) }
	}
	return func(a, b int32) int {
		for _, values := range columns {
			if values[a] != values[b] {
				return cmp.Compare(values[a], values[b])
			}
		}
		return 0
	}
}

func identity(rows []int32, n int) []int32 {
	rows = slices.Grow(rows[:0], n)[:n]
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// sorted returns the rows in order. Equal ones stay as they were.
func (k sortKeys) sorted() []int32 {
	rows := identity(nil, k.columns[0].Len())
	if columns := k.integers(); columns != nil {
		for _, values := range slices.Backward(columns) {
			rows = sortByInts(rows, values)
		}
		return rows
	}
	compare := k.comparer()
	slices.SortFunc(rows, func(a, b int32) int { return cmp.Or(compare(a, b), cmp.Compare(a, b)) })
	return rows
}

// sortByInts is a stable radix sort over the bits that the values use.
func sortByInts(rows []int32, values []int64) []int32 {
	const digitBits, fewRows = 11, 128
	compare := func(a, b int32) int { return cmp.Compare(values[a], values[b]) }
	if len(rows) < fewRows {
		slices.SortStableFunc(rows, compare)
	}
	if slices.IsSortedFunc(rows, compare) {
		return rows
	}
	least, spare := slices.Min(values), make([]int32, len(rows))
	for shift := 0; shift < bits.Len64(uint64(slices.Max(values)-least)); shift += digitBits {
		var starts [1 << digitBits]int32
		for _, row := range rows {
			starts[uint64(values[row]-least)>>shift%(1<<digitBits)]++
		}
		var total int32
		for digit, count := range starts {
			starts[digit], total = total, total+count
		}
		for _, row := range rows {
			digit := uint64(values[row]-least) >> shift % (1 << digitBits)
			spare[starts[digit]] = row
			starts[digit]++
		}
		rows, spare = spare, rows
	}
	return rows
}

// mergeRanges sorts rows[starts[0]:starts[len-1]], which is sorted between any two neighbouring starts.
// It halves by rows, not by ranges, so one long range among short ones is merged only once or twice.
func mergeRanges(rows, spare []int32, starts []int, compare func(a, b int32) int) {
	if len(starts) <= 2 {
		return
	}
	lo, hi := starts[0], starts[len(starts)-1]
	cut := min(max(sort.SearchInts(starts, (lo+hi)/2), 1), len(starts)-2)
	mergeRanges(rows, spare, starts[:cut+1], compare)
	mergeRanges(rows, spare, starts[cut:], compare)
	copy(rows[lo:], mergeTwo(spare[:0], rows[lo:starts[cut]], rows[starts[cut]:hi], compare))
}

func mergeTwo(out, left, right []int32, compare func(a, b int32) int) []int32 {
	const lopsided = 4
	for len(left) > 0 && len(right) > 0 {
		switch {
		case len(left) > lopsided*len(right):
			n := gallop(len(left), len(left)/len(right), func(i int) bool { return compare(left[i], right[0]) > 0 })
			out, left, right = append(append(out, left[:n]...), right[0]), left[n:], right[1:]
		case len(right) > lopsided*len(left):
			n := gallop(len(right), len(right)/len(left), func(i int) bool { return compare(left[0], right[i]) <= 0 })
			out, left, right = append(append(out, right[:n]...), left[0]), left[1:], right[n:]
		case compare(left[0], right[0]) <= 0:
			out, left = append(out, left[0]), left[1:]
		default:
			out, right = append(out, right[0]), right[1:]
		}
	}
	return append(append(out, left...), right...)
}

// gallop is sort.Search for an answer that is expected near step.
func gallop(n, step int, reached func(int) bool) int {
	lo := 0
	for lo+step < n && !reached(lo+step-1) {
		lo += step
	}
	hi := min(lo+step, n)
	for lo < hi {
		if middle := (lo + hi) / 2; reached(middle) {
			hi = middle
		} else {
			lo = middle + 1
		}
	}
	return lo
}
