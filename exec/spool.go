package exec

import (
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/overflow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// spool holds rows in order, in memory while the budget allows and then in a run.
type spool struct {
	query   *flow.Query
	account account
	batches []*vector.Batch
	run     flow.Run
	// filling collects small batches into a full one.
	filling *vector.Builder
	rows    int
	parking overflow.Parking
	// fullRows is the height at which filling is put away, and onDisk says to keep none in memory.
	fullRows int
	onDisk   bool
}

func (x *scope) newSpool(stats *flow.Stats) *spool {
	return &spool{query: x.Query, account: x.newAccount(stats), fullRows: vector.BatchRows}
}

func (s *spool) add(b *vector.Batch) error {
	// Batches that are a little short of full are not put together, only to be cut apart when read.
	if s.filling != nil && s.filling.Len()+b.Rows > vector.BatchRows {
		if err := s.flush(); err != nil {
			return err
		}
	}
	if s.filling == nil {
		kinds := make([]vector.Kind, len(b.Columns))
		for i, column := range b.Columns {
			kinds[i] = column.Kind
		}
		s.filling = vector.NewBuilder(kinds...)
	}
	s.filling.Append(s.parking.Park(b))
	s.rows += b.Rows
	if s.filling.Len() < s.fullRows && s.filling.Footprint() < s.fullRows*vector.BatchBytes/vector.BatchRows {
		return nil
	}
	return s.flush()
}

// flush puts away the last rows. It must be called before source.
func (s *spool) flush() (err error) {
	if s.filling == nil {
		return nil
	}
	b, size := s.filling.Batch(), s.filling.Footprint()
	s.filling = nil
	s.onDisk = s.onDisk || !s.account.try(s.account.held+size)
	if !s.onDisk {
		s.batches = append(s.batches, b)
		return nil
	}
	if s.run == nil {
		s.run, err = s.query.NewRun()
		if err != nil {
			return err
		}
	}
	before := s.run.Size()
	err = flow.Split(b, s.run.Append)
	s.account.stats.SpilledBytes.Add(s.run.Size() - before)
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
	return restored(&flow.Source{Parts: parts, Rows: s.rows, NewReader: func() flow.Reader { return read }}, &s.parking)
}

// handOver flushes the spool and returns a source that closes it. It closes the spool if err is not nil.
func (s *spool) handOver(err error) (*flow.Source, error) {
	if err == nil {
		err = s.flush()
	}
	return closingAlso(s.source(), err, s.close)
}

func (s *spool) close() {
	if s.run != nil {
		s.run.Close()
	}
	s.account.release()
	s.batches, s.run = nil, nil
	s.filling = nil
}

// spools is rows in order, of which each worker has put away a range.
type spools []*spool

// spoolAll reads a source with all workers, and closes it.
func (x *scope) spoolAll(in *flow.Source, stats *flow.Stats) (spools, error) {
	defer in.Close()
	all := make(spools, x.Query.WorkersFor(in))
	for i := range all {
		all[i] = x.newSpool(stats)
	}
	err := x.Query.Drain(in, len(all), func(i int) flow.Emit { return all[i].add })
	for i := 0; i < len(all) && err == nil; i++ {
		err = all[i].flush()
	}
	if err != nil {
		all.close()
		return nil, err
	}
	return all, nil
}

// materialize runs a plan into spools, from which its rows can be copied.
func (x *scope) materialize(node plan.Node, stats *flow.Stats) (spools, error) {
	source, err := x.open(node)
	if err != nil {
		return nil, err
	}
	return x.spoolAll(source, stats)
}

// source reads the rows, and leaves them open.
func (s spools) source() *flow.Source {
	sources := make([]*flow.Source, len(s))
	for i, part := range s {
		sources[i] = part.source()
	}
	return concatenate(sources)
}

func (s spools) close() {
	for _, part := range s {
		part.close()
	}
}
