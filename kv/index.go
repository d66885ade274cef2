package kv

import (
	"bytes"
	"cmp"
	"slices"
	"sort"

	"github.com/cespare/xxhash/v2"

	"github.com/orieldb/oriel/kv/chunk"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// An index is itself an ordered table, of entries: the hash of a key and, in the place of a row id,
// the row's address, which is its segment's id above its position. A key of one integer is its own
// hash, so ascending keys make one run that packs to almost nothing. Any other hash is the top 48 bits
// of XXH64 over the key's sort key, and a match is checked against the row.
//
// Entries are never updated or deleted. One counts only while its segment is in the table and its
// row is not deleted, so every snapshot can use the same entries, and merges drop the stale ones.
const (
	positionBits = 16
	hashBits     = 48
)

const hashColumn ColumnID = 1

var entrySchema = &Schema{Columns: []Column{{ID: hashColumn, Type: types.Int8.OID}}, Order: []OrderKey{{Column: hashColumn}}}

// keySet is the keys that some rows have in one index, ready to be looked up.
type keySet struct {
	index   *Index
	columns []*vector.Vector
	// exact says that equal hashes mean equal keys.
	exact bool
	// hashes ascend; rows are the rows that have them. Rows that the index leaves out are not there.
	hashes []int64
	rows   []int32
}

func (s *Schema) keySet(index *Index, values []*vector.Vector) *keySet {
	k := &keySet{index: index, columns: s.comparable(index.Columns, values)}
	k.exact = len(values) == 1 && values[0].Kind == vector.Int && !index.NullsEqual
	k.rows = identity(nil, values[0].Len())
	for _, column := range values {
		if column.MayHaveNulls() && !index.NullsEqual {
			k.rows = slices.DeleteFunc(k.rows, func(row int32) bool { return column.Nulls[row] })
		}
	}
	byRow := values[0].Ints
	if !k.exact {
		byRow = make([]int64, values[0].Len())
		var key []byte
		for _, row := range k.rows {
			key = appendKey(key[:0], k.columns, int(row))
			byRow[row] = int64(xxhash.Sum64(key) >> (64 - hashBits))
		}
	}
	k.rows = sortByInts(k.rows, byRow)
	k.hashes = make([]int64, len(k.rows))
	for i, row := range k.rows {
		k.hashes[i] = byRow[row]
	}
	return k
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

// entries returns the index entries of the segment whose keys these are.
func (k *keySet) entries(of *segment) *vector.Batch {
	addresses := make([]int64, len(k.rows))
	for i, row := range k.rows {
		addresses[i] = int64(of.id)<<positionBits | int64(row)
	}
	return &vector.Batch{Columns: []*vector.Vector{vector.OfInts(k.hashes...), vector.OfInts(addresses...)}, Rows: len(k.rows)}
}

// hashRun is ascending hashes, with the address that each belongs to.
type hashRun struct{ hashes, addresses *chunk.Chunk }

// residentEntries returns the entries of a piece of the tail, which are not stored.
func (s *Store) residentEntries(schema *Schema, index *Index, seg *segment) (hashRun, error) {
	if known, ok := seg.entries.Load(index.ID); ok {
		return known.(hashRun), nil
	}
	r := s.newReader(schema, index.Columns, noRows)
	if err := r.open(seg); err != nil {
		return hashRun{}, err
	}
	var run hashRun
	if entries := schema.keySet(index, r.read(0, seg.rows).Columns).entries(seg); entries.Rows > 0 {
		var encoder chunk.Encoder
		run = hashRun{encoder.Encode(entries.Columns[0]), encoder.Encode(entries.Columns[1])}
	}
	seg.entries.Store(index.ID, run)
	return run, nil
}

// within returns the range of k.hashes from least to greatest.
func (k *keySet) within(least, greatest int64) (lo, hi int) {
	lo, _ = slices.BinarySearch(k.hashes, least)
	return lo, lo + sort.Search(len(k.hashes)-lo, func(i int) bool { return k.hashes[lo+i] > greatest })
}

// candidate is a stored row with the hash of a row of a keySet.
type candidate struct {
	row     int32
	address int64
}

// match appends the candidates in a run. It gallops, so few keys cost little and many cost a merge.
func (k *keySet) match(found []candidate, run hashRun) []candidate {
	n, at := run.hashes.Rows, 0
	lo, hi := k.within(run.hashes.Int(0), run.hashes.Int(n-1))
	for i := lo; i < hi; i++ {
		hash, end := k.hashes[i], at
		for step := 1; run.hashes.Int(end) < hash; step *= 2 {
			at, end = end+1, min(end+step, n-1)
		}
		for at < end {
			if middle := (at + end) / 2; run.hashes.Int(middle) < hash {
				at = middle + 1
			} else {
				end = middle
			}
		}
		for next := at; next < n && run.hashes.Int(next) == hash; next++ {
			found = append(found, candidate{k.rows[i], run.addresses.Int(next)})
		}
	}
	return found
}

func (s *Store) candidates(t *table, keys *keySet) (found []candidate, err error) {
	for _, seg := range t.indexes[keys.index.ID] {
		extremes := seg.column(hashColumn).extremes.Ints
		if lo, hi := keys.within(extremes[0], extremes[1]); lo == hi {
			continue
		}
		var run hashRun
		if run.hashes, err = s.chunkOf(seg, hashColumn); err != nil {
			return nil, err
		}
		if run.addresses, err = s.chunkOf(seg, RowID); err != nil {
			return nil, err
		}
		found = keys.match(found, run)
	}
	for _, seg := range t.segments {
		if !seg.resident {
			continue
		}
		run, err := s.residentEntries(t.schema, keys.index, seg)
		if err != nil {
			return nil, err
		}
		if run.hashes != nil {
			found = keys.match(found, run)
		}
	}
	return found, nil
}

// probe visits the rows of t that have one of the keys, in the order of storage, but for those to ignore.
func (s *Store) probe(t *table, keys *keySet, ignore func(row int32, id int64) bool, visit func(row int32, id int64, at span)) error {
	found, err := s.candidates(t, keys)
	if len(found) == 0 {
		return err
	}
	slices.SortFunc(found, func(a, b candidate) int { return cmp.Compare(a.address, b.address) })
	stored := s.newReader(t.schema, keys.index.Columns, noRows)
	for _, seg := range t.segments {
		at := sort.Search(len(found), func(i int) bool { return uint64(found[i].address>>positionBits) >= seg.id })
		var ids *chunk.Chunk
		for ; at < len(found) && uint64(found[at].address>>positionBits) == seg.id; at++ {
			if ids == nil {
				if ids, err = s.chunkOf(seg, RowID); err != nil {
					return err
				}
			}
			row, position := found[at].row, int(found[at].address%SegmentRows)
			if ignore(row, ids.Int(position)) {
				continue
			}
			if !keys.exact {
				if err := stored.open(seg); err != nil {
					return err
				}
				if !keys.equals(row, t.schema.comparable(keys.index.Columns, stored.read(position, position+1).Columns), 0) {
					continue
				}
			}
			visit(row, ids.Int(position), span{seg, position, position + 1})
		}
	}
	return nil
}

// Found is the result of a lookup.
type Found struct {
	// Rows holds the stored rows, and Keys, for each, which of the keys it has.
	Rows *vector.Batch
	Keys []int32
}

// Lookup returns some columns of the rows that have the given keys in an index.
func (v *View) Lookup(id TableID, index IndexID, keys []*vector.Vector, columns []ColumnID) (Found, error) {
	t, err := v.table(id)
	if err != nil {
		return Found{}, err
	}
	return v.store.lookup(t, t.schema.index(index), keys, columns)
}

func (s *Store) lookup(t *table, index *Index, keys []*vector.Vector, columns []ColumnID) (found Found, err error) {
	var places []span
	err = s.probe(t, t.schema.keySet(index, keys),
		func(_ int32, id int64) bool { return t.deleted.Has(id) },
		func(row int32, _ int64, at span) { found.Keys, places = append(found.Keys, row), append(places, at) })
	if err == nil {
		found.Rows, err = s.collect(t.schema, places, columns)
	}
	return found, err
}

// staleEntries filters out the entries whose segments have left a table.
type staleEntries struct{ live []uint64 }

func staleIn(t *table) (stale staleEntries) {
	for _, seg := range t.segments {
		stale.live = append(stale.live, seg.id)
	}
	slices.Sort(stale.live)
	return stale
}

func (s staleEntries) Has(address int64) bool {
	_, live := slices.BinarySearch(s.live, uint64(address>>positionBits))
	return !live
}

func (staleEntries) Count(_, _ int64) int { return 1 }
