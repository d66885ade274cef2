package kv

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sort"

	"github.com/orieldb/oriel/kv/chunk"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// An index is itself an ordered table, of entries: the hash of a key (see indexkey.go) and, in the place
// of a row id, the row's address, which is its segment's id above its position.
//
// Entries are never updated or deleted. One counts only while its segment is in the table and its
// row is not deleted, so every snapshot can use the same entries, and merges drop the stale ones.
const positionBits = 16

const hashColumn ColumnID = 1

var entrySchema = &Schema{
	Columns: []Column{{ID: hashColumn, Type: types.Int8.OID}},
	Order:   []OrderKey{{Column: hashColumn}},
}

// entries returns the index entries of the segment whose keys these are.
func (k *keySet) entries(of *segment) *vector.Batch {
	addresses := make([]int64, len(k.rows))
	for i, row := range k.rows {
		addresses[i] = int64(of.id)<<positionBits | int64(row)
	}
	columns := []*vector.Vector{vector.OfInts(k.hashes...), vector.OfInts(addresses...)}
	return &vector.Batch{Columns: columns, Rows: len(k.rows)}
}

// hashRun is entries in order of hash, from least to greatest.
type hashRun struct {
	hashes, addresses randomColumn
	rows              int
	least, greatest   int64
}

// residentEntries returns the entries of a piece of the tail, which are not stored.
func (s *Store) residentEntries(schema *Schema, index *Index, seg *segment) (*hashRun, error) {
	if known, ok := seg.entries.Load(index.ID); ok {
		return known.(*hashRun), nil
	}
	r := s.newReader(schema, index.Columns, noRows)
	if err := r.open(seg); err != nil {
		return nil, err
	}
	keys := schema.entryKeys(index, r.read(0, seg.rows).Columns)
	run := &hashRun{rows: len(keys.rows)}
	if run.rows > 0 {
		var encoder chunk.Encoder
		entries := keys.entries(seg)
		run.hashes.whole = encoder.Encode(entries.Columns[0])
		run.addresses.whole = encoder.Encode(entries.Columns[1])
		run.least, run.greatest = keys.hashes[0], keys.hashes[run.rows-1]
	}
	seg.entries.Store(index.ID, run)
	return run, nil
}

// seek returns the first entry from lo on whose hash is at least the given one. It gallops from a
// guess, so it costs the logarithm of how far off that is.
func (r *hashRun) seek(hash int64, lo, guess int) int {
	hi := r.rows
	if guess < hi && r.hashes.int(guess) < hash {
		for step := 1; guess < hi && r.hashes.int(guess) < hash; step *= 2 {
			lo = guess + 1
			guess += step
		}
		hi = min(guess, hi)
	} else {
		hi = min(guess, hi)
		for step := 1; hi-step >= lo; step *= 2 {
			if r.hashes.int(hi-step) < hash {
				lo = hi - step + 1
				break
			}
			hi -= step
		}
	}
	return lo + sort.Search(hi-lo, func(i int) bool { return r.hashes.int(lo+i) >= hash })
}

// interpolate returns where a hash would be if they were spread evenly, as they nearly are.
func (r *hashRun) interpolate(hash int64) int {
	share := (float64(hash) - float64(r.least)) / (float64(r.greatest) - float64(r.least) + 1)
	return int(min(max(share, 0), 1) * float64(r.rows-1))
}

// candidate is a stored row with the hash of a row of a keySet.
type candidate struct {
	row     int32
	address int64
}

func (c candidate) segment() uint64 { return uint64(c.address >> positionBits) }
func (c candidate) position() int32 { return int32(c.address % SegmentRows) }

// errTooMany says that more entries match than were wanted.
var errTooMany = errors.New("too many index entries match")

const noLimit = math.MaxInt

// match appends the candidates in a run, unless that would make them more than limit.
func (k *keySet) match(found []candidate, run *hashRun, limit int) ([]candidate, error) {
	// Keys that are dense in the run are each found a few entries after the last.
	const denseShare = 32
	lo, hi := k.within(run.least, run.greatest)
	dense := (hi-lo)*denseShare > run.rows
	first := 0
	for i := lo; i < hi; i++ {
		guess := first
		if !dense {
			guess = max(first, run.interpolate(k.hashes[i]))
		}
		first = run.seek(k.hashes[i], first, guess)
		end := run.rows
		if last := k.hashes[i] + k.span; last < run.greatest {
			end = run.seek(last+1, first, first)
		}
		if end-first > limit-len(found) {
			return nil, errTooMany
		}
		for at := first; at < end; at++ {
			found = append(found, candidate{k.rows[i], run.addresses.int(at)})
		}
	}
	return found, cmp.Or(run.hashes.err(), run.addresses.err())
}

// candidates returns the entries that have the hashes of some keys, in order of address.
func (s *Store) candidates(t *table, keys *keySet, limit int) (found []candidate, err error) {
	for _, seg := range t.indexes[keys.index.ID] {
		extremes := seg.column(hashColumn).extremes.Ints
		lo, hi := keys.within(extremes[0], extremes[1])
		if lo == hi {
			continue
		}
		run := hashRun{rows: seg.rows, least: extremes[0], greatest: extremes[1]}
		run.hashes, err = s.openRandom(seg, hashColumn, hi-lo)
		if err == nil {
			run.addresses, err = s.openRandom(seg, RowID, hi-lo)
		}
		if err == nil {
			found, err = keys.match(found, &run, limit)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, seg := range t.segments {
		if !seg.resident {
			continue
		}
		run, err := s.residentEntries(t.schema, keys.index, seg)
		if err == nil && run.rows > 0 {
			found, err = keys.match(found, run, limit)
		}
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(found, func(a, b candidate) int { return cmp.Compare(a.address, b.address) })
	return found, nil
}

// place is where a row is stored.
type place struct {
	segment  *segment
	position int32
}

// probe visits the rows of t that have one of the keys, in the order of storage, but for those to ignore.
func (s *Store) probe(
	t *table, keys *keySet, ignore func(row int32, id int64) bool, visit func(row int32, id int64, at place),
) error {
	found, err := s.candidates(t, keys, noLimit)
	if err != nil {
		return err
	}
	return s.confirm(t, keys, found, ignore, visit)
}

// confirm is the second half of probe: it looks at the rows of the candidates.
func (s *Store) confirm(
	t *table, keys *keySet, found []candidate,
	ignore func(row int32, id int64) bool, visit func(row int32, id int64, at place),
) error {
	for _, seg := range t.segments {
		if len(found) == 0 || seg.id < found[0].segment() || seg.id > found[len(found)-1].segment() {
			continue
		}
		lo := sort.Search(len(found), func(i int) bool { return found[i].segment() >= seg.id })
		hi := sort.Search(len(found), func(i int) bool { return found[i].segment() > seg.id })
		if lo == hi {
			continue
		}
		ids, err := s.openRandom(seg, RowID, hi-lo)
		if err != nil {
			return err
		}
		live := slices.DeleteFunc(slices.Clone(found[lo:hi]), func(c candidate) bool {
			return ignore(c.row, ids.int(int(c.position())))
		})
		if !keys.exact && len(live) > 0 {
			live, err = s.withEqualKeys(t.schema, seg, keys, live)
		}
		for _, c := range live {
			visit(c.row, ids.int(int(c.position())), place{seg, c.position()})
		}
		if err := cmp.Or(err, ids.err()); err != nil {
			return err
		}
	}
	return nil
}

// withEqualKeys keeps those of a segment's candidates that have the key, and not just its hash.
func (s *Store) withEqualKeys(schema *Schema, seg *segment, keys *keySet, found []candidate) ([]candidate, error) {
	positions := make([]int32, len(found))
	for i, c := range found {
		positions[i] = c.position()
	}
	positions = slices.Compact(positions)
	columns := keys.index.Columns[:len(keys.columns)]
	stored := make([]*vector.Vector, len(columns))
	for i, id := range columns {
		var err error
		stored[i], err = s.pickRows(schema, seg, id, positions)
		if err != nil {
			return nil, err
		}
	}
	stored = schema.comparable(columns, stored)
	at, kept := 0, found[:0]
	for _, c := range found {
		if positions[at] != c.position() {
			at++
		}
		if keys.equals(c.row, stored, at) {
			kept = append(kept, c)
		}
	}
	return kept, nil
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
