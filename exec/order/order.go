// Package order sorts rows. It is a part of the server, not an API.
//
// A sort has three steps. Workers collect the input into a table of words (collect.go, table.go).
// The table is scattered into buckets of ascending keys, each small enough for the cache
// (distribute.go). And whoever reads a bucket sorts it (load.go), so the last step runs in the
// consumer's pipeline and its result is never written to main memory. Narrow columns share a word
// on the way (bundle.go).
//
// A key that does not fit a word is replaced by its rank (rank.go) or, if it is text that seldom
// repeats, by a prefix (prefix.go). Where only the first rows are wanted, a filter drops most of the
// others before they are collected (topk.go). Input beyond the memory budget is written as sorted
// runs, and a bucket is then a range of keys cut out of every run (run.go, merge.go).
package order

import (
	"errors"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Key is one sort key.
type Key struct {
	Column int
	vector.Direction
}

// Spec describes a sort.
type Spec struct {
	// Columns are the types of the input. A batch may have nil for a column that is all NULL.
	Columns []*types.Type
	Keys    []Key
	// Rows that agree on the first GroupKeys keys form a group, which stays in one bucket if it fits.
	GroupKeys int
	Top       TopK
	// Stable keeps equal rows in their order of arrival, even if there are few (ties.go).
	Stable bool
}

// topRows is the largest limit for which filtering the input beats sorting all of it.
var topRows = tuning.Size("order.topRows", 1<<14, 8)

// Sort returns the rows of in, in the order of the keys; equal rows keep their order, unless
// there are few (ties.go). If limit is not negative, it returns that many at most.
// It consumes and closes in. stats may be nil.
func Sort(
	q *flow.Query, in *flow.Source, columns []*types.Type, keys []Key, limit int, stats *flow.Stats,
) (*flow.Source, error) {
	if limit == 0 {
		in.Close()
		return flow.OfBatches(), nil
	}
	spec := Spec{Columns: columns, Keys: keys}
	if limit > 0 && limit <= topRows {
		spec.Top = TopK{K: limit, Keys: len(keys), Ties: DropTies}
		spec.Stable = true
	}
	sorted, err := Arrange(q, in, spec, stats)
	if err != nil {
		return nil, err
	}
	out := sorted.Source()
	if limit > 0 && limit < out.Rows {
		return first(out, limit), nil
	}
	return out, nil
}

func (s *Sorted) newReader() flow.Reader {
	load := s.NewLoader(nil)
	return func(part int, emit flow.Emit) error {
		b, err := load(part)
		if err != nil {
			return err
		}
		return flow.Split(b, emit)
	}
}

// first returns the first n rows of s, which has more.
func first(s *flow.Source, n int) *flow.Source {
	out := flow.Generate(func(emit flow.Emit) error {
		enough, left := errors.New("enough rows"), n
		err := s.Each(func(b *vector.Batch) error {
			b = b.Slice(0, min(b.Rows, left))
			if err := emit(b); err != nil {
				return err
			}
			left -= b.Rows
			if left == 0 {
				return enough
			}
			return nil
		})
		if errors.Is(err, enough) {
			return nil
		}
		return err
	})
	out.Rows, out.Release = n, s.Release
	return out
}
