package engine

import (
	"errors"
	"iter"
	"sort"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/internal/overflow"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// rowReader is a position in a result: 0 before the first row, then on each row, then past the last.
type rowReader interface {
	// read emits up to limit more rows. If there are fewer, it ends up past the last.
	read(limit int64, emit flow.Emit) (count int64, err error)
	// seek moves to a position, or as near to it as there is one.
	seek(position int64) error
	tell() int64
	close()
}

var (
	errAbandoned   = errors.New("the reader of these rows has gone")
	errForwardOnly = pgerr.New(pgerr.ObjectNotInPrerequisiteState, "cursor can only scan forward").
			WithHint("Declare it with SCROLL option to enable backward scan.")
)

func discard(*vector.Batch) error { return nil }

// stream computes rows as they are asked for. To stop in the middle it turns the source, which
// pushes, into a coroutine.
type stream struct {
	// source is nil once it has ended.
	source   *flow.Source
	position int64

	next func() (*vector.Batch, bool)
	stop func()
	err  error
	// The rows of batch from offset on have been computed and not yet read.
	batch  *vector.Batch
	offset int
}

func (s *stream) read(limit int64, emit flow.Emit) (count int64, err error) {
	if s.source == nil {
		return 0, nil
	}
	if s.readsAll(limit) {
		err = s.source.Each(func(b *vector.Batch) error {
			count += int64(b.Rows)
			return emit(b)
		})
	} else {
		count, err = s.pull(limit, emit)
	}
	s.advance(count, limit)
	return count, err
}

// readsAll reports whether a read would take the source from its start to its end.
func (s *stream) readsAll(limit int64) bool {
	return limit == allRows && s.next == nil && s.source != nil
}

// advance notes that count rows were read, where limit were asked for.
func (s *stream) advance(count, limit int64) {
	s.position += count
	if count < limit {
		s.position++
		s.close()
	}
}

func (s *stream) pull(limit int64, emit flow.Emit) (count int64, err error) {
	if s.next == nil {
		s.next, s.stop = iter.Pull(func(yield func(*vector.Batch) bool) {
			s.err = s.source.Each(func(b *vector.Batch) error {
				if !yield(b) {
					return errAbandoned
				}
				return nil
			})
		})
	}
	for count < limit {
		if s.batch == nil || s.offset == s.batch.Rows {
			var more bool
			if s.batch, more = s.next(); !more {
				return count, s.err
			}
			s.offset = 0
		}
		n := int(min(int64(s.batch.Rows-s.offset), limit-count))
		if err := emit(s.batch.Slice(s.offset, s.offset+n)); err != nil {
			return count, err
		}
		s.offset, count = s.offset+n, count+int64(n)
	}
	return count, nil
}

func (s *stream) seek(position int64) error {
	if position < s.position {
		return errForwardOnly
	}
	_, err := s.read(position-s.position, discard)
	return err
}

func (s *stream) tell() int64 { return s.position }

func (s *stream) close() {
	if s.stop != nil {
		s.stop()
	}
	if s.source != nil {
		s.source.Close()
	}
	s.source, s.batch = nil, nil
}

// storedRows holds a whole result, for a write or for a cursor that scrolls or outlives its
// transaction: the first batches in memory, and the rest on disk.
type storedRows struct {
	memory  *memory.Budget
	spill   *kv.Spill
	kept    []*vector.Batch
	spilled flow.Run
	// ends counts the rows up to and including each batch.
	ends     []int64
	position int64

	// loaded is the spilled batch that was read last, and loadedIndex its place in ends.
	loaded      *vector.Batch
	loadedIndex int
}

func (e *Engine) newStoredRows() *storedRows {
	return &storedRows{memory: e.memory.Child(), spill: e.store.NewSpill()}
}

// keptShare is the part of the memory budget that one cursor may hold while it idles.
const keptShare = 32

func (s *storedRows) add(b *vector.Batch) (err error) {
	if err := overflow.AffordCopy(b.Columns...); err != nil {
		return err
	}
	s.ends = append(s.ends, s.len()+int64(b.Rows))
	if s.spilled == nil {
		if clone := b.Clone(); s.memory.Used() < s.memory.Limit()/keptShare && s.memory.TryReserve(clone.Footprint()) {
			s.kept = append(s.kept, clone)
			return nil
		}
		if s.spilled, err = s.spill.NewRun(); err != nil {
			return err
		}
	}
	return s.spilled.Append(b)
}

func (s *storedRows) len() int64 {
	if len(s.ends) == 0 {
		return 0
	}
	return s.ends[len(s.ends)-1]
}

// locate returns the batch that holds a row, which counts from 0, and the row's place in it.
func (s *storedRows) locate(row int64) (b *vector.Batch, offset int, err error) {
	index := sort.Search(len(s.ends), func(i int) bool { return s.ends[i] > row })
	if index < len(s.kept) {
		b = s.kept[index]
	} else {
		if s.loaded == nil || s.loadedIndex != index {
			if s.loaded, err = s.spilled.Read(index - len(s.kept)); err != nil {
				return nil, 0, err
			}
		}
		b, s.loadedIndex = s.loaded, index
	}
	return b, b.Rows - int(s.ends[index]-row), nil
}

func (s *storedRows) read(limit int64, emit flow.Emit) (count int64, err error) {
	for count < limit && s.position < s.len() {
		b, offset, err := s.locate(s.position)
		if err != nil {
			return count, err
		}
		n := min(int64(b.Rows-offset), limit-count)
		if err := emit(b.Slice(offset, offset+int(n))); err != nil {
			return count, err
		}
		s.position, count = s.position+n, count+n
	}
	if count < limit {
		s.position = s.len() + 1
	}
	return count, nil
}

// readBackward emits up to limit rows before the position, the nearest first.
func (s *storedRows) readBackward(limit int64, emit flow.Emit) error {
	for ; limit > 0 && s.position > 0; limit-- {
		if s.position--; s.position == 0 {
			break
		}
		b, offset, err := s.locate(s.position - 1)
		if err == nil {
			err = emit(b.Slice(offset, offset+1))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *storedRows) seek(position int64) error {
	s.position = min(max(position, 0), s.len()+1)
	return nil
}

func (s *storedRows) tell() int64 { return s.position }

func (s *storedRows) close() {
	s.memory.Close()
	s.spill.Close()
}
