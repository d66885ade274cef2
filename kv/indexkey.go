package kv

import (
	"bytes"
	"slices"
	"sort"

	"github.com/cespare/xxhash/v2"

	"github.com/orieldb/oriel/sql/vector"
)

// How a key is hashed is a part of the format.
//
//   - A key of one integer is its own hash, so ascending keys make one run that packs to almost nothing.
//   - In an index that is Prefixed, the hash is fields side by side: one for each of the first one or two
//     columns, and last one for the whole key. So the rows that have a prefix are a range of hashes.
//   - Any other hash is the top hashBits of XXH64 over the columns' sort keys.
//
// Except for the first kind, a match is checked against the row.
const hashBits = 48

// prefixFields returns the widths of the fields of a Prefixed index's hash, from the top. They add up
// to 63, and the last is wide enough to tell keys apart even if all have the same prefix.
func prefixFields(columns int) []uint {
	if columns == 2 {
		return []uint{28, 35}
	}
	return []uint{25, 10, 28}
}

// keySet is the keys that some rows have in one index, ready to be looked up.
type keySet struct {
	index *Index
	// columns are the first columns of the key, or all of them, in a form that compares as their types do.
	columns []*vector.Vector
	// exact says that equal hashes mean equal keys.
	exact bool
	// hashes ascend; rows are the rows that have them. Rows that match nothing are not there.
	hashes []int64
	rows   []int32
	// A key's entries have hashes from its own up to span more. It is zero for whole keys.
	span int64
}

// keySet returns keys to look up. Values may be a prefix if the index is Prefixed.
func (s *Schema) keySet(index *Index, values []*vector.Vector) *keySet {
	return s.hashKeys(index, values, values)
}

// entryKeys returns the keys that some rows have entries for. A key with a NULL equals no other,
// but a prefix of it may.
func (s *Schema) entryKeys(index *Index, values []*vector.Vector) *keySet {
	if index.Prefixed {
		return s.hashKeys(index, values, values[:1])
	}
	return s.hashKeys(index, values, values)
}

func (s *Schema) hashKeys(index *Index, values, required []*vector.Vector) *keySet {
	k := &keySet{index: index, columns: s.comparable(index.Columns[:len(values)], values)}
	k.exact = len(index.Columns) == 1 && values[0].Kind == vector.Int && !index.NullsEqual
	k.rows = identity(nil, values[0].Len())
	for _, column := range required {
		if column.MayHaveNulls() && !index.NullsEqual {
			k.rows = slices.DeleteFunc(k.rows, func(row int32) bool { return column.Nulls[row] })
		}
	}
	byRow := values[0].Ints
	if !k.exact {
		byRow = make([]int64, values[0].Len())
		if index.Prefixed {
			k.hashByFields(byRow)
		} else {
			k.appendField(byRow, k.columns, hashBits)
		}
	}
	k.rows = sortByInts(k.rows, byRow)
	k.hashes = make([]int64, len(k.rows))
	for i, row := range k.rows {
		k.hashes[i] = byRow[row]
	}
	return k
}

func (k *keySet) hashByFields(byRow []int64) {
	widths := prefixFields(len(k.index.Columns))
	var unknown uint
	for field, width := range widths {
		last := field == len(widths)-1
		switch {
		case last && len(k.columns) == len(k.index.Columns):
			k.appendField(byRow, k.columns, width)
		case last || field >= len(k.columns):
			unknown += width
		case field == 0 && k.columns[0].Kind == vector.Int:
			k.foldIntegers(byRow, width)
		default:
			k.appendField(byRow, k.columns[field:field+1], width)
		}
	}
	for _, row := range k.rows {
		byRow[row] <<= unknown
	}
	k.span = 1<<unknown - 1
}

// appendField shifts a hash of some columns into each row's hash.
func (k *keySet) appendField(byRow []int64, columns []*vector.Vector, width uint) {
	var key []byte
	for _, row := range k.rows {
		key = appendKey(key[:0], columns, int(row))
		byRow[row] = byRow[row]<<width | int64(xxhash.Sum64(key)>>(64-width))
	}
}

// foldIntegers makes the first field of the first column's low bits, offset by a hash of its high ones.
// That keeps neighbours in order, so rows that arrive by this column need few merges.
func (k *keySet) foldIntegers(byRow []int64, width uint) {
	const goldenRatio = 0x9E3779B97F4A7C15
	column := k.columns[0]
	for _, row := range k.rows {
		if !column.IsNull(int(row)) {
			value := uint64(column.Ints[row])
			byRow[row] = int64((value + value>>width*goldenRatio>>(64-width)) % (1 << width))
		}
	}
}

func appendKey(dst []byte, columns []*vector.Vector, row int) []byte {
	for _, column := range columns {
		dst = column.AppendKey(dst, row, vector.Direction{})
	}
	return dst
}

func (k *keySet) equals(row int32, others []*vector.Vector, otherRow int) bool {
	var ours, theirs [64]byte
	return bytes.Equal(appendKey(ours[:0], k.columns, int(row)), appendKey(theirs[:0], others, otherRow))
}

// eachRepeat visits the rows whose key an earlier row has.
func (k *keySet) eachRepeat(visit func(row int32)) {
	for i := 1; i < len(k.rows); i++ {
		for j := i - 1; j >= 0 && k.hashes[j] == k.hashes[i]; j-- {
			if k.exact || k.equals(k.rows[i], k.columns, int(k.rows[j])) {
				visit(k.rows[i])
				break
			}
		}
	}
}

// within returns the range of k.hashes whose entries may lie from least to greatest.
func (k *keySet) within(least, greatest int64) (lo, hi int) {
	lo, _ = slices.BinarySearch(k.hashes, least&^k.span)
	return lo, lo + sort.Search(len(k.hashes)-lo, func(i int) bool { return k.hashes[lo+i] > greatest })
}

func (k *keySet) without(unwanted func(row int32) bool) *keySet {
	kept := *k
	kept.rows, kept.hashes = nil, nil
	for i, row := range k.rows {
		if !unwanted(row) {
			kept.rows = append(kept.rows, row)
			kept.hashes = append(kept.hashes, k.hashes[i])
		}
	}
	return &kept
}
