package match

import (
	"math/bits"
	"slices"

	"github.com/orieldb/oriel/exec/window"
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// noRow is the position of a row that does not exist.
const noRow = -1

// pageRows are read, or evaluated, at a time, and pageShift is the logarithm of that.
var (
	pageShift = bits.TrailingZeros(uint(tuning.Size("match.pageRows", 1<<12, 2)))
	pageRows  = int32(1) << pageShift
)

// table is the partitions at hand, and the account of the memory that matching them takes.
type table struct {
	window.Partitions
	columns []*plan.Column
	rows    int32
	// borders has the first row of each partition, and then the number of rows.
	borders []int32
	// epoch changes with the partitions.
	epoch int

	query      *flow.Query
	stats      *flow.Stats
	held, peak int
}

func (t *table) load(in window.Partitions, keys []plan.SortKey) {
	t.Partitions, t.rows = in, int32(in.Len())
	t.epoch++
	t.borders = append(t.borders[:0], 0)
	var values, comparable vector.Vector
	for lo := int32(0); lo < t.rows-1 && len(keys) > 0; lo += pageRows {
		pgerr.Check(t.query.Err())
		known := len(t.borders)
		for _, key := range keys {
			column := slices.Index(t.columns, key.Expr.(*plan.Column))
			pgerr.Check(t.Read(column, int(lo), int(min(lo+pageRows+1, t.rows)), &values))
			v := key.Expr.Type().Comparable(&values, &comparable)
			t.addChanges(v, lo)
		}
		slices.Sort(t.borders[known:])
		t.borders = t.borders[:known+len(slices.Compact(t.borders[known:]))]
	}
	t.borders = append(t.borders, t.rows)
}

// addChanges adds a border before each row of a key that differs from the row before. v starts at first.
func (t *table) addChanges(v *vector.Vector, first int32) {
	plain := !v.MayHaveNulls()
	for row := 1; row < v.Len(); row++ {
		switch {
		case plain && len(v.Ints) > 0 && v.Ints[row] == v.Ints[row-1]:
		case plain && len(v.Codes) > 0 && v.Codes[row] == v.Codes[row-1]:
		case vector.Direction{}.Compare(v, row-1, v, row) != 0:
			t.borders = append(t.borders, first+int32(row))
		}
	}
}

// holding is what has been paid for one buffer, for as long as the partitions at hand last.
type holding struct{ bytes, epoch int }

// freeBytes is the size up to which a buffer counts as one of a worker's usual ones.
var freeBytes = tuning.Size("match.freeBytes", 1<<20, 64)

// hold pays for a buffer that has grown to a size. If it is optional, it may report that it cannot.
func (t *table) hold(h *holding, size int, optional bool) bool {
	if h.epoch != t.epoch {
		*h = holding{bytes: freeBytes, epoch: t.epoch}
	}
	more := size - h.bytes
	if more <= 0 {
		return true
	}
	if budget := t.query.Memory; !optional {
		pgerr.Check(budget.Reserve(more))
	} else if int64(size) > budget.Available()/2 || !budget.TryReserve(more) {
		return false
	}
	h.bytes, t.held = size, t.held+more
	return true
}

// release gives back all that was paid for, and reports whether there was anything.
func (t *table) release() bool {
	held := t.held
	t.query.Memory.Release(held)
	t.held = 0
	if held > t.peak {
		t.stats.PeakMemory.Add(int64(held - t.peak))
		t.peak = held
	}
	return held > 0
}

// reader reads one column at any rows. It keeps the two pages that it has used last.
type reader struct {
	table  *table
	column int
	pages  [2]page

	rows      []int32
	gathered  vector.Vector
	collected vector.Vector
}

type page struct {
	values *vector.Vector
	span
	epoch int
}

func (t *table) newReader(column *plan.Column) *reader {
	r := &reader{table: t, column: slices.Index(t.columns, column)}
	r.collected.Kind = column.Of.Kind
	return r
}

func (r *reader) pageOf(row int32) *page {
	t := r.table
	has := func(p *page) bool { return p.epoch == t.epoch && p.lo <= row && row < p.hi }
	if has(&r.pages[0]) {
		return &r.pages[0]
	}
	r.pages[0], r.pages[1] = r.pages[1], r.pages[0]
	p := &r.pages[0]
	if !has(p) {
		*p = page{values: new(vector.Vector), span: span{0, t.rows}, epoch: t.epoch}
		if !t.InMemory {
			p.lo = row >> pageShift << pageShift
			p.hi = min(p.lo+pageRows, t.rows)
		}
		pgerr.Check(t.Read(r.column, int(p.lo), int(p.hi), p.values))
	}
	return p
}

// fetch returns the values of some rows, with NULL for noRow. They are valid until the next call.
func (r *reader) fetch(rows []int32) *vector.Vector {
	p := r.pageOf(max(rows[len(rows)-1], rows[0], 0))
	if first := rows[0]; first >= p.lo && rows[len(rows)-1] == first+int32(len(rows))-1 && simd.Consecutive(rows) {
		r.collected.View(p.values, int(first-p.lo), int(first-p.lo)+len(rows))
		return &r.collected
	}
	r.rows = alloc.Resize(r.rows, len(rows))
	for i, row := range rows {
		r.rows[i] = max(row-p.lo, 0)
		if row != noRow && (row < p.lo || row >= p.hi) {
			return r.collect(rows)
		}
	}
	r.gathered.Gather(p.values, r.rows)
	return withNulls(&r.gathered, rows)
}

// collect is fetch for rows of several pages.
func (r *reader) collect(rows []int32) *vector.Vector {
	r.collected.Reset()
	for i := 0; i < len(rows); {
		first := rows[i]
		i++
		if first == noRow {
			r.collected.AppendNull()
			continue
		}
		p, end := r.pageOf(first), first+1
		for ; i < len(rows) && rows[i] == end && end < p.hi; i++ {
			end++
		}
		r.collected.Append(p.values, int(first-p.lo), int(end-p.lo))
	}
	return &r.collected
}

// withNulls makes NULL the gathered values that stand for noRow.
func withNulls(v *vector.Vector, rows []int32) *vector.Vector {
	for i, row := range rows {
		if row == noRow {
			v.SetNull(i)
			v.Constant = false
		}
	}
	return v
}

// source yields the values of a navigation: those of a column at some rows or, for the classifier,
// the names of some variables.
type source struct {
	plan.Navigation
	// reader is nil for the classifier.
	reader *reader
	// at has the rows, or the variables, or noRow.
	at []int32

	names *vector.Vector
	known []int32
	out   vector.Vector
}

func (m *matcher) newSource(n plan.Navigation) *source {
	s := &source{Navigation: n, names: m.names}
	if n.Source != m.Classifier {
		s.reader = m.table.newReader(n.Source.(*plan.Column))
	}
	return s
}

func (s *source) values() *vector.Vector {
	if s.reader != nil {
		return s.reader.fetch(s.at)
	}
	s.known = alloc.Resize(s.known, len(s.at))
	for i, variable := range s.at {
		s.known[i] = max(variable, 0)
	}
	s.out.Gather(s.names, s.known)
	return withNulls(&s.out, s.at)
}
