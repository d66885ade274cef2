package dml

import (
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/sql/vector"
)

// spool holds the result of a write until the write is complete: in memory, and past that in a run.
// If no batch is added, it stands for rows that have no columns.
type spool struct {
	query    *flow.Query
	rows     int
	batches  []*vector.Batch
	reserved int
	run      flow.Run
	open     *vector.Batch
}

func (s *spool) add(b *vector.Batch) (err error) {
	if s.open == nil {
		s.open = new(vector.Batch)
	}
	s.open.Append(b, 0, b.Rows)
	s.rows += b.Rows
	if s.open.Rows < vector.BatchRows && s.open.VariableBytes(0, s.open.Rows) < vector.BatchBytes {
		return nil
	}
	full := s.open
	s.open = new(vector.Batch)
	budget := s.query.Memory
	if s.run == nil && budget.Available() > budget.Limit()/2 && budget.TryReserve(full.Footprint()) {
		s.batches, s.reserved = append(s.batches, full), s.reserved+full.Footprint()
		return nil
	}
	if s.run == nil {
		if s.run, err = s.query.NewRun(); err != nil {
			return err
		}
	}
	return s.run.Append(full)
}

func (s *spool) release() {
	s.query.Memory.Release(s.reserved)
	if s.run != nil {
		s.run.Close()
	}
}

func (s *spool) source() *flow.Source {
	source := flow.Generate(s.replay)
	source.Rows, source.Release = s.rows, s.release
	return source
}

func (s *spool) replay(emit flow.Emit) error {
	if s.open == nil {
		return flow.Split(&vector.Batch{Rows: s.rows}, emit)
	}
	if err := flow.OfBatches(s.batches...).Each(emit); err != nil {
		return err
	}
	for i := 0; s.run != nil && i < s.run.Len(); i++ {
		b, err := s.run.Read(i)
		if err == nil {
			err = flow.Split(b, emit)
		}
		if err != nil {
			return err
		}
	}
	return flow.Split(s.open, emit)
}
