// Package flow is how batches move between operators. It is a part of the server, not an API.
//
// A Source is a sequence of parts that can be read independently. Streaming operators wrap the
// readers of their input, so a whole pipeline runs in one worker on one part at a time, and only
// an operator that needs all of its input decides how many workers to use.
package flow

import (
	"sync/atomic"

	"github.com/orieldb/oriel/sql/vector"
)

// Emit receives a batch of at least one row, which is read-only and valid until Emit returns.
// An error stops the reader, which returns it unchanged.
type Emit func(*vector.Batch) error

// Reader pushes the rows of one part, in order. It belongs to one worker and owns its buffers.
type Reader func(part int, emit Emit) error

// UnknownRows is the Rows of a source that cannot tell.
const UnknownRows = -1

// Source is a relation: the rows of part 0, then those of part 1, and so on.
// Each part is read at most once, and a reader is given parts in ascending order.
type Source struct {
	Parts int
	// Rows is the exact number of rows, or UnknownRows.
	Rows int
	// Serial sources must be read by a single reader, as they call volatile functions.
	Serial    bool
	NewReader func() Reader
	// Release, if set, gives back memory and spilled runs.
	Release func()
}

// Close releases s, whether or not it was read to the end. Whoever opened or was handed a source
// closes it, once.
func (s *Source) Close() {
	if s.Release != nil {
		s.Release()
	}
}

// Each reads all of s in order on the calling goroutine.
func (s *Source) Each(emit Emit) error {
	read := s.NewReader()
	for part := range s.Parts {
		if err := read(part, emit); err != nil {
			return err
		}
	}
	return nil
}

// Generate returns a source of one part, whose rows produce pushes.
func Generate(produce func(emit Emit) error) *Source {
	read := func(_ int, emit Emit) error { return produce(emit) }
	return &Source{Parts: 1, Rows: UnknownRows, NewReader: func() Reader { return read }}
}

// OfBatches returns a source with a part for each batch.
func OfBatches(batches ...*vector.Batch) *Source {
	rows := 0
	for _, b := range batches {
		rows += b.Rows
	}
	read := func(part int, emit Emit) error { return Split(batches[part], emit) }
	return &Source{Parts: len(batches), Rows: rows, NewReader: func() Reader { return read }}
}

// Split emits b in pieces of at most vector.BatchRows rows and about vector.BatchBytes bytes. An
// operator that can multiply wide values, as a join does, passes its output through it.
func Split(b *vector.Batch, emit Emit) error {
	var piece *vector.Batch
	for lo := 0; lo < b.Rows; {
		hi := b.Fit(lo, min(lo+vector.BatchRows, b.Rows), vector.BatchBytes)
		if hi-lo == b.Rows {
			return emit(b)
		}
		if piece == nil {
			piece, b = new(vector.Batch), withOrigin(b)
		}
		piece.View(b, lo, hi)
		if err := emit(piece); err != nil {
			return err
		}
		lo = hi
	}
	return nil
}

var lastOrigin atomic.Uint64

// withOrigin returns a view of b whose pieces can be told to share their entries. A long array that
// a join repeats is then unpacked once, although each piece has only a few rows.
func withOrigin(b *vector.Batch) *vector.Batch {
	view := b.Slice(0, b.Rows)
	for _, v := range view.Columns {
		if v != nil && len(v.Codes) > 0 && v.Origin == 0 {
			v.Origin = lastOrigin.Add(1)
		}
	}
	return view
}

// Stage is one worker's instance of a streaming operator.
type Stage func(in *vector.Batch, emit Emit) error

// Through returns s with a streaming operator applied. Closing the result closes s.
func (s *Source) Through(newStage func() Stage) *Source {
	return &Source{
		Parts: s.Parts, Rows: UnknownRows, Serial: s.Serial, Release: s.Release,
		NewReader: func() Reader {
			read, stage := s.NewReader(), newStage()
			return func(part int, emit Emit) error {
				return read(part, func(b *vector.Batch) error { return stage(b, emit) })
			}
		},
	}
}

// Map is Through for a stage that all workers can share, and that emits as many rows as it is given.
func (s *Source) Map(stage Stage) *Source {
	mapped := s.Through(func() Stage { return stage })
	mapped.Rows = s.Rows
	return mapped
}
