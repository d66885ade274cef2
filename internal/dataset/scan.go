package dataset

import (
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/parquet"
	"github.com/orieldb/oriel/internal/tablescan"
	"github.com/orieldb/oriel/sql/vector"
)

// scan is what the workers of one scan share, and only read.
type scan struct {
	*Table
	query   *flow.Query
	request tablescan.Request
	parts   []part
}

// worker reads parts. It decodes first the columns that filters test, and the others only for a block in
// which some row has passed.
type worker struct {
	*scan
	part     part
	reader   parquet.Reader
	selector *tablescan.Selector
	height   int
	columns  []workerColumn
	out      vector.Batch
}

type workerColumn struct {
	conversion         conversion
	constant, gathered vector.Vector
}

func (s *scan) newReader() flow.Reader {
	n := len(s.request.Ordinals)
	w := &worker{scan: s, selector: s.request.Filters.NewSelector(), columns: make([]workerColumn, n)}
	w.reader.Context, w.reader.Memory = s.query.Context, s.query.Memory
	w.out.Columns = make([]*vector.Vector, n)
	return w.read
}

// readAhead is the size of a read. All workers' columns together take a sixteenth of the memory at most.
func (s *scan) readAhead(remote bool) int {
	const (
		least     = 16 << 10
		fromDisk  = 64 << 10
		fromStore = 8 << 20
	)
	if !remote {
		return fromDisk
	}
	share := int(s.query.Memory.Limit()/16) / max(s.query.Workers*len(s.request.Ordinals), 1)
	return min(max(share, least), fromStore)
}

func (w *worker) read(index int, emit flow.Emit) error {
	w.part = w.parts[index]
	in, err := w.open(w.part.Entry)
	if err != nil {
		return err
	}
	defer in.Close()
	w.reader.ReadAhead, w.reader.Prefetch = w.readAhead(in.Remote()), in.Remote()
	if err := w.reader.Start(w.part.footer, in, w.part.group, w.part.positions); err != nil {
		return err
	}
	for row, end := 0, w.part.first+w.part.rows; ; row += w.height {
		limit := end - row
		if row < w.part.first {
			limit = w.part.first - row
		}
		// The last call, for no rows, checks that the group's columns end together.
		w.height, err = w.reader.Next(min(limit, vector.BatchRows))
		if err != nil || w.height == 0 {
			return err
		}
		if err := w.query.Err(); err != nil {
			return err
		}
		if row >= w.part.first {
			if err := w.emitBlock(emit); err != nil {
				return err
			}
		}
	}
}

func (w *worker) emitBlock(emit flow.Emit) error {
	rows, err := w.selector.Select(w, w.height, nil)
	if err != nil || len(rows) == 0 {
		return err
	}
	for position := range w.columns {
		w.out.Columns[position], err = w.Column(position, rows)
		if err != nil {
			return err
		}
	}
	w.out.Rows = len(rows)
	return flow.Split(&w.out, emit)
}

// Column implements tablescan.Block.
func (w *worker) Column(position int, rows []int32) (*vector.Vector, error) {
	c := &w.columns[position]
	if value := w.part.constants[position]; value != nil {
		c.constant.Repeat(value, 0, len(rows))
		return &c.constant, nil
	}
	v, err := w.reader.Column(position)
	if err != nil {
		return nil, err
	}
	if len(rows) < w.height {
		if c.gathered.Kind != v.Kind {
			c.gathered = vector.Vector{}
		}
		c.gathered.Gather(v, rows)
		v = &c.gathered
	}
	from, to := &w.part.footer.Columns[w.part.positions[position]], w.Table.columns[w.request.Ordinals[position]]
	if isSame(from, to) {
		return v, nil
	}
	c.conversion.from, c.conversion.to = from.Type, to
	c.conversion.env, c.conversion.rounds = w.query.Env, w.Rounds
	v, err = c.conversion.apply(v)
	if err != nil {
		return nil, w.part.locate(err, to)
	}
	return v, nil
}
