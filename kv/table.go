package kv

import (
	"bytes"
	"iter"
	"maps"
	"slices"

	"github.com/orieldb/oriel/kv/idset"
)

// table is one version of a table, or what a transaction adds to one. It is immutable.
type table struct {
	schema   *Schema
	shared   *sharedTable
	segments []*segment
	// indexes holds, for each index, the entries for the segments that are not resident.
	indexes map[IndexID][]*segment
	// deleted holds only rows that are still in segments.
	deleted idset.Set
}

func (t *table) liveRows() int { return sizeOf(t.segments).rows - t.deleted.Len() }

// plus returns t with a transaction's additions.
func (t *table) plus(added *table) *table {
	sum := *t
	sum.segments = slices.Concat(t.segments, added.segments)
	sum.deleted = t.deleted.Union(added.deleted)
	for id, entries := range added.indexes {
		sum.setIndex(id, slices.Concat(sum.indexes[id], entries))
	}
	return &sum
}

// setIndex is for a copy that has not been shared yet.
func (t *table) setIndex(id IndexID, entries []*segment) {
	indexes := map[IndexID][]*segment{}
	maps.Copy(indexes, t.indexes)
	indexes[id] = entries
	t.indexes = indexes
}

// all yields the segments of t and of its indexes. t may be nil.
func (t *table) all() iter.Seq[*segment] {
	return func(yield func(*segment) bool) {
		if t == nil {
			return
		}
		for _, list := range append(slices.Collect(maps.Values(t.indexes)), t.segments) {
			for _, seg := range list {
				if !yield(seg) {
					return
				}
			}
		}
	}
}

// notIn returns the segments of t that other lacks. Either may be nil.
func (t *table) notIn(other *table) (missing []*segment) {
	if t == nil || other == nil {
		return slices.Collect(t.all())
	}
	missing = difference(t.segments, other.segments)
	for id, entries := range t.indexes {
		missing = append(missing, difference(entries, other.indexes[id])...)
	}
	return missing
}

// difference is quick for lists that differ only near their ends, as after most commits.
func difference(a, b []*segment) []*segment {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	inB := make(map[*segment]bool, len(b))
	for _, seg := range b {
		inB[seg] = true
	}
	return slices.DeleteFunc(slices.Clone(a), func(seg *segment) bool { return inB[seg] })
}

// splice returns list with old replaced, unless those are no longer in it side by side.
func splice(list, old, replacement []*segment) ([]*segment, bool) {
	at := slices.Index(list, old[0])
	if at < 0 || at+len(old) > len(list) || !slices.Equal(list[at:at+len(old)], old) {
		return nil, false
	}
	return slices.Concat(list[:at], replacement, list[at+len(old):]), true
}

// runsOf cuts the segments of an ordered table where the order breaks.
func runsOf(segments []*segment) (runs [][]*segment) {
	start := 0
	for i := range segments {
		if i+1 == len(segments) || bytes.Compare(segments[i].last, segments[i+1].first) > 0 {
			runs, start = append(runs, segments[start:i+1]), i+1
		}
	}
	return runs
}

func singly(segments []*segment) [][]*segment { return slices.Collect(slices.Chunk(segments, 1)) }
