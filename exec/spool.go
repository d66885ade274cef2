package exec

import (
	"hash/maphash"

	"github.com/orieldb/oriel/exec/flow"
	"github.com/orieldb/oriel/sql/memory"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// account follows the memory of one growing structure.
type account struct {
	budget *memory.Budget
	stats  *flow.Stats
	held   int
}

// Below smallHolding an operator never spills: that would cost more memory than it frees.
const smallHolding = 64 << 10

// try raises the holding to size, unless that would leave too little for the statement's other operators.
func (a *account) try(size int) bool {
	if size > a.held && size > smallHolding && a.budget.Available()-int64(size-a.held) < a.budget.Limit()/4 {
		return false
	}
	return a.must(size) == nil
}

// must raises the holding to size for memory that is needed whatever happens.
func (a *account) must(size int) error {
	if size <= a.held {
		return nil
	}
	if err := a.budget.Reserve(size - a.held); err != nil {
		return err
	}
	a.stats.PeakMemory.Add(int64(size - a.held))
	a.held = size
	return nil
}

func (a *account) release() {
	a.budget.Release(a.held)
	a.held = 0
}

func (x *scope) newAccount(stats *flow.Stats) account {
	return account{budget: x.Query.Memory, stats: stats}
}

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
	if s.rows += b.Rows; s.filling.Rows < s.fullRows {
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

// fanOut is the number of pieces into which rows that do not fit are divided.
const fanOut = 16

// maxDivisions bounds how often a piece is divided again; beyond that its keys must be all alike.
const maxDivisions = 5

// divider spills rows into pieces by the hash of their keys, so that equal keys meet again.
type divider struct {
	seed    maphash.Seed
	types   []*types.Type
	pieces  [fanOut]*spool
	rows    [fanOut][]int32
	key     []byte
	scratch vector.Batch
}

func (x *scope) newDivider(seed maphash.Seed, keyTypes []*types.Type, stats *flow.Stats) *divider {
	d := &divider{seed: seed, types: keyTypes}
	for i := range d.pieces {
		d.pieces[i] = x.newSpool(stats)
		d.pieces[i].onDisk, d.pieces[i].fullRows = true, vector.BatchRows/4
	}
	return d
}

// add spills a batch whose first columns are the keys.
func (d *divider) add(b *vector.Batch) error {
	keys := make([]*vector.Vector, len(d.types))
	for i, t := range d.types {
		keys[i] = t.Comparable(b.Columns[i], new(vector.Vector))
	}
	for row := range b.Rows {
		d.key = d.key[:0]
		for _, key := range keys {
			d.key = key.AppendKey(d.key, row, vector.Direction{})
		}
		piece := maphash.Bytes(d.seed, d.key) % fanOut
		d.rows[piece] = append(d.rows[piece], int32(row))
	}
	for piece, rows := range d.rows {
		d.rows[piece] = rows[:0]
		if err := emitRows(b, rows, &d.scratch, d.pieces[piece].add); err != nil {
			return err
		}
	}
	return nil
}

func (d *divider) close() {
	for _, piece := range d.pieces {
		piece.close()
	}
}
