package order

import (
	"slices"
	"sort"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/sql/vector"
)

// Store is the sorted rows of consecutive buckets, of which any range can be read.
// It serves a group that is too large for one bucket.
type Store struct {
	// starts[i] is the first row of piece or page i, and the last element the number of rows.
	starts []int
	memory *memory.Budget

	// Either the rows are in memory, as pieces of the sort's table or of chunks of the store's own,
	encodings []encoding
	pieces    []piece
	own       table
	// or in runs.
	pages []page
	runs  []flow.Run
}

// page is some rows in a run, as one batch for each wanted column.
type page struct {
	run flow.Run
	// batches[c] is the index in the run of column c.
	batches []int
}

// Store sorts the wanted columns of buckets [from, to). It lives until s is closed.
func (s *Sorted) Store(from, to int, wanted []bool) (*Store, error) {
	store := &Store{starts: []int{0}, memory: s.job.memory}
	s.stores = append(s.stores, store)
	if s.merge != nil {
		return store, store.spill(s, from, to, wanted)
	}
	store.encodings = s.table.encodings
	buckets := s.buckets[from:to]
	rows, width := 0, 0
	for _, b := range buckets {
		rows += b.rows
	}
	for _, want := range wanted {
		if want {
			width += 8 + 1 // a word, and perhaps a byte of the mask
		}
	}
	switch {
	case !s.table.isBundled && !slices.ContainsFunc(buckets, func(b bucket) bool { return len(b.keys) > 0 }):
		for _, b := range buckets {
			store.pieces = append(store.pieces, b.pieces...)
		}
	case s.job.memory.TryReserve(rows * width):
		s.job.stats.PeakMemory.Add(int64(rows * width))
		if err := store.fill(s, buckets, rows, wanted); err != nil {
			return nil, err
		}
	default:
		return store, store.spill(s, from, to, wanted)
	}
	store.starts = startsOf(store.pieces)
	return store, nil
}

// fill sorts buckets into chunks of the store's own.
func (st *Store) fill(s *Sorted, buckets []bucket, rows int, wanted []bool) error {
	j := s.job
	var columns []int
	for c, want := range wanted {
		if want && !st.encodings[c].absent {
			columns = append(columns, c)
		}
	}
	st.own.chunks = make([]*chunk, j.stripes(rows))
	err := j.forStripes(rows, j.workersFor(rows), func(stripe, lo, hi int) {
		empty := &chunk{columns: make([]column, len(wanted)), rows: hi - lo}
		for _, c := range columns {
			empty.columns[c].words = wordBlocks.get(empty.rows)
			if st.encodings[c].hasNulls {
				empty.columns[c].nulls = nullBlocks.get(empty.rows)
			}
		}
		st.own.chunks[stripe] = empty
	})
	if err != nil {
		return err
	}
	st.pieces = st.own.pieces()
	loaders := make([]*loader, j.workersFor(rows))
	for i := range loaders {
		loaders[i] = newLoader(len(wanted), wanted)
	}
	return j.forEach(len(buckets), len(loaders), func(worker, i int) error {
		l, b := loaders[worker], buckets[i]
		start, order := b.start-buckets[0].start, l.order(s.table, b)
		for _, c := range columns {
			src, rows := l.source(s.table, b, c, order)
			for done := 0; done < b.rows; {
				into := st.own.chunks[(start+done)/j.chunkRows]
				lo := (start + done) % j.chunkRows
				n := min(into.rows-lo, b.rows-done)
				dst := into.columns[c].slice(lo, lo+n)
				if rows != nil {
					dst.gather(src, rows[done:done+n])
				} else {
					rest := src.slice(done, done+n)
					copy(dst.nulls, rest.nulls)
					copy(dst.words, rest.words)
				}
				done += n
			}
		}
		return nil
	})
}

// spill sorts buckets into runs, one for each worker.
func (st *Store) spill(s *Sorted, from, to int, wanted []bool) error {
	j := s.job
	workers := max(min(j.q.Workers, to-from), 1)
	for range workers {
		run, err := j.q.NewRun()
		if err != nil {
			return err
		}
		st.runs = append(st.runs, run)
	}
	pages, heights := make([][]page, to-from), make([][]int, to-from)
	loaders := make([]func(int) (*vector.Batch, error), workers)
	for i := range loaders {
		loaders[i] = s.NewLoader(wanted)
	}
	err := j.forEach(to-from, workers, func(worker, i int) error {
		b, err := loaders[worker](from + i)
		for lo := 0; err == nil && lo < b.Rows; {
			hi := b.Fit(lo, min(lo+j.bucketRows, b.Rows), j.bucketBytes)
			var p page
			p, err = writePage(st.runs[worker], b, lo, hi)
			pages[i], heights[i] = append(pages[i], p), append(heights[i], hi-lo)
			lo = hi
		}
		return err
	})
	st.pages = slices.Concat(pages...)
	for i, height := range slices.Concat(heights...) {
		st.starts = append(st.starts, st.starts[i]+height)
	}
	for _, run := range st.runs {
		j.stats.SpilledBytes.Add(run.Size())
	}
	return err
}

func writePage(run flow.Run, b *vector.Batch, lo, hi int) (page, error) {
	p := page{run: run, batches: make([]int, len(b.Columns))}
	for c, v := range b.Columns {
		if v == nil {
			continue
		}
		p.batches[c] = run.Len()
		if err := run.Append(&vector.Batch{Columns: []*vector.Vector{v.Slice(lo, hi)}, Rows: hi - lo}); err != nil {
			return p, err
		}
	}
	return p, nil
}

// Len returns the number of rows.
func (st *Store) Len() int { return st.starts[len(st.starts)-1] }

// Read sets out to rows [lo, hi) of a wanted column. Workers may call it at once.
func (st *Store) Read(column, lo, hi int, out *vector.Vector) error {
	first := sort.SearchInts(st.starts, lo+1) - 1
	if hi <= st.starts[first+1] {
		return st.readPart(first, column, lo, hi, out)
	}
	var part vector.Vector
	for i := first; st.starts[i] < hi; i++ {
		if err := st.readPart(i, column, max(lo, st.starts[i]), min(hi, st.starts[i+1]), &part); err != nil {
			return err
		}
		if i == first {
			out.Kind = part.Kind
			out.Reset()
		}
		if st.pages == nil && part.Layout() == vector.Bytes {
			st.readCodes(column, lo, hi, out)
			break
		}
		if err := st.memory.Afford(len(out.Data) + part.VariableBytes(0, part.Len())); err != nil {
			return err
		}
		out.Append(&part, 0, part.Len())
	}
	return nil
}

// readCodes is Read for text in memory, which must not be copied more than it has to.
func (st *Store) readCodes(c, lo, hi int, out *vector.Vector) {
	var pieces []piece
	for i := sort.SearchInts(st.starts, lo+1) - 1; st.starts[i] < hi; i++ {
		pieces = append(pieces, st.clip(i, lo, hi))
	}
	joined := concat(column{words: wordBlocks.get(hi - lo)}, pieces, c, hi-lo)
	st.encodings[c].decode(out, joined, hi-lo)
	wordBlocks.put(joined.words)
}

// clip returns the part of piece i that lies in rows [lo, hi).
func (st *Store) clip(i, lo, hi int) piece {
	p, start := st.pieces[i], st.starts[i]
	return piece{p.chunk, p.lo + max(lo-start, 0), min(p.lo+hi-start, p.hi)}
}

func (st *Store) readPart(i, column, lo, hi int, out *vector.Vector) error {
	if st.pages == nil {
		st.encodings[column].decode(out, st.clip(i, lo, hi).column(column), hi-lo)
		return nil
	}
	b, err := st.pages[i].run.Read(st.pages[i].batches[column])
	if err == nil {
		out.View(b.Columns[0], lo-st.starts[i], hi-st.starts[i])
	}
	return err
}

func (st *Store) close() {
	st.own.release()
	for _, run := range st.runs {
		run.Close()
	}
}
