package exec

import (
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/sql/vector"
)

// spool holds rows in order, in memory while the budget allows and then in a run.
type spool struct {
	query   *flow.Query
	account account
	batches []*vector.Batch
	run     flow.Run
	// filling collects small batches into a full one.
	filling *vector.Batch
	rows    int
	// fullRows is the height at which filling is put away, and onDisk says to keep none in memory.
	fullRows int
	onDisk   bool
}

func (x *scope) newSpool(stats *flow.Stats) *spool {
	return &spool{query: x.Query, account: x.newAccount(stats), fullRows: vector.BatchRows}
}

func (s *spool) add(b *vector.Batch) error {
	if s.filling == nil {
		s.filling = new(vector.Batch)
	}
	s.filling.Append(b, 0, b.Rows)
	s.rows += b.Rows
	if s.filling.Rows < s.fullRows && s.filling.VariableBytes(0, s.filling.Rows) < s.fullRows*vector.BatchBytes/vector.BatchRows {
		return nil
	}
	return s.flush()
}

// flush puts away the last rows. It must be called before source.
func (s *spool) flush() (err error) {
	b := s.filling
	if b == nil || b.Rows == 0 {
		return nil
	}
	if s.onDisk = s.onDisk || !s.account.try(s.account.held+b.Footprint()); !s.onDisk {
		s.batches, s.filling = append(s.batches, b), nil
		return nil
	}
	if s.run == nil {
		if s.run, err = s.query.NewRun(); err != nil {
			return err
		}
	}
	before := s.run.Size()
	err = s.run.Append(b)
	s.account.stats.SpilledBytes.Add(s.run.Size() - before)
	b.Reset()
	return err
}

// source reads the spool, and leaves it open.
func (s *spool) source() *flow.Source {
	parts := len(s.batches)
	if s.run != nil {
		parts += s.run.Len()
	}
	read := func(part int, emit flow.Emit) error {
		if part < len(s.batches) {
			return flow.Split(s.batches[part], emit)
		}
		b, err := s.run.Read(part - len(s.batches))
		if err != nil {
			return err
		}
		return flow.Split(b, emit)
	}
	return &flow.Source{Parts: parts, Rows: s.rows, NewReader: func() flow.Reader { return read }}
}

// handOver flushes the spool and returns a source that closes it. It closes the spool if err is not nil.
func (s *spool) handOver(err error) (*flow.Source, error) {
	if err == nil {
		err = s.flush()
	}
	if err != nil {
		s.close()
		return nil, err
	}
	source := s.source()
	source.Release = s.close
	return source, nil
}

func (s *spool) close() {
	if s.run != nil {
		s.run.Close()
	}
	s.account.release()
	s.batches, s.run, s.filling = nil, nil, nil
}
