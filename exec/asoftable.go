package exec

import (
	"math"
	"math/bits"
	"slices"

	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/sql/vector"
)

// asOfTable is the sorted right rows of an as-of join, with what finds a key and then a time. It is only read.
//
// Where times are integers or floats, the span of each key's times is divided into equal cells, at most as many
// as it has rows, and a directory has the first row of each cell. So a lookup reads the directory once and the
// times once, in whatever order the left rows come. Only in a cell that a burst has filled does it search.
type asOfTable struct {
	*timedRows
	// index is nil if the join has no keys, and there is then one series.
	index *hash.Index
	// series has an empty one first, so that the index's hash.Missing, plus one, needs no test.
	series []timeSeries
	// ticks has the times as integers. directory is nil if there are none, or they are of another kind.
	ticks     []int64
	directory []int32
}

// timeSeries is the rows [lo, hi) of one key that have a time.
type timeSeries struct {
	lo, hi int32
	// A time is in the cell firstCell + (time-earliest)>>shift. The entry after lastCell is hi.
	firstCell, lastCell uint32
	earliest            int64
	shift               uint8
}

const (
	seriesBytes = 32
	// asOfBytesPerRow covers the ticks and the directory, and asOfBytesPerKey a series and its key's index.
	asOfBytesPerRow = 8 + 4
	asOfBytesPerKey = seriesBytes + 2*4 + hash.BytesPerRow
)

// asOfStripe is the number of rows that make a task while the table is built.
var asOfStripe = tuning.Size("exec.asOfStripe", 1<<17, 2)

// newAsOfTable returns nil if held cannot pay for so many keys.
func (j *asOfJoin) newAsOfTable(rows *vector.Batch, held *account) (*asOfTable, error) {
	t := &asOfTable{timedRows: newTimedRows(&j.right, j.order[0])}
	t.set(rows)
	firsts, err := t.firstsOfKeys(j.Query)
	if err != nil || !held.try(held.held+(asOfBytesPerKey+8*len(t.keys))*len(firsts)) {
		return nil, err
	}
	t.series = make([]timeSeries, 1+len(firsts))
	for i, lo := range firsts {
		end := rows.Rows
		if i+1 < len(firsts) {
			end = int(firsts[i+1])
		}
		t.series[1+i] = timeSeries{lo: lo, hi: int32(t.endOfTimes(int(lo), end))}
	}
	t.ticks = ticksOf(t.times, new([]int64))
	if len(t.ticks) > 0 {
		if err := t.buildDirectory(j.Query); err != nil {
			return nil, err
		}
	}
	if len(t.keys) == 0 || rows.Rows == 0 {
		return t, nil
	}
	var distinct vector.Batch
	distinct.Gather(&vector.Batch{Columns: pick(nil, rows, j.right.key.positions)}, firsts)
	t.index, err = hash.NewIndex(j.Query, keyColumns(j.node.Keys), distinct.Columns, len(firsts))
	return t, err
}

// ticksOf returns integers that are in the order of some times, or nil if their kind has none.
func ticksOf(times *vector.Vector, scratch *[]int64) []int64 {
	switch times.Kind {
	case vector.Int:
		return times.Ints
	case vector.Float:
		*scratch = alloc.Resize(*scratch, times.Len())
		for row, time := range times.Floats {
			(*scratch)[row] = vector.FloatKey(time)
		}
		return *scratch
	}
	return nil
}

// firstsOfKeys returns the first row of each key.
func (t *asOfTable) firstsOfKeys(q *flow.Query) ([]int32, error) {
	stripes := make([][]int32, (t.Rows+asOfStripe-1)/asOfStripe)
	err := q.ForEach(len(stripes), func(_, stripe int) error {
		row := stripe * asOfStripe
		end := min(row+asOfStripe, t.Rows)
		if row > 0 {
			row = t.endOfKey(row, t.timedRows, row-1)
		}
		for ; row < end; row = t.endOfKey(row+1, t.timedRows, row) {
			stripes[stripe] = append(stripes[stripe], int32(row))
		}
		return nil
	})
	return slices.Concat(stripes...), err
}

func (t *asOfTable) buildDirectory(q *flow.Query) error {
	// A task takes the series from one of starts up to the next.
	starts := []int{0}
	var cells uint32
	for i := range t.series {
		s := &t.series[i]
		s.firstCell, s.lastCell = cells, cells
		if s.lo < s.hi {
			s.earliest = t.ticks[s.lo]
			span := uint64(t.ticks[s.hi-1] - s.earliest)
			s.shift = uint8(min(bits.Len64(span/uint64(s.hi-s.lo)), 63))
			s.lastCell += uint32(span >> s.shift)
		}
		cells = s.lastCell + 2
		if int(s.hi-t.series[starts[len(starts)-1]].lo) >= asOfStripe || i == len(t.series)-1 {
			starts = append(starts, i+1)
		}
	}
	t.directory = alloc.Make[int32](int(cells))
	return q.ForEach(len(starts)-1, func(_, task int) error {
		for _, s := range t.series[starts[task]:starts[task+1]] {
			t.fillCells(s)
		}
		return nil
	})
}

// fillCells notes where each cell that has rows ends, and lets the empty ones end where the one before does.
func (t *asOfTable) fillCells(s timeSeries) {
	entries := t.directory[s.firstCell : s.lastCell+2]
	for i, tick := range t.ticks[s.lo:s.hi] {
		entries[uint64(tick-s.earliest)>>(s.shift&63)+1] = s.lo + int32(i) + 1
	}
	first := s.lo
	for cell, entry := range entries {
		first = max(first, entry)
		entries[cell] = first
	}
}

// asOfProber is one worker's half of a join with a table.
type asOfProber struct {
	*asOfJoin
	table  *asOfTable
	finder *hash.Finder
	keys   []*vector.Vector
	times  vector.Vector
	ticks  []int64
	// For each left row, series is its place in the table's, and cuts is where its time cuts that.
	series, cuts []int32
	// cells has each row's place in the directory, and then the end of that cell.
	cells  []int32
	output *asOfOutput
}

func (j *asOfJoin) newAsOfProber(table *asOfTable) *asOfProber {
	p := &asOfProber{asOfJoin: j, table: table, output: j.newAsOfOutput()}
	if table.index != nil {
		p.finder = table.index.NewFinder()
	}
	return p
}

func (p *asOfProber) probe(left *vector.Batch, emit flow.Emit) error {
	times := p.left.exprs[p.leftTime].Type().Comparable(left.Columns[p.leftTime], &p.times)
	p.findSeries(left, times.Nulls)
	p.cuts = alloc.Resize(p.cuts, left.Rows)
	ticks := ticksOf(times, &p.ticks)
	if p.table.directory != nil && (p.equalIsBefore || !slices.Contains(ticks, math.MinInt64)) {
		p.lookUp(ticks)
	} else {
		for row, number := range p.series {
			s := &p.table.series[number]
			p.cuts[row] = int32(p.cut(p.table.times, int(s.lo), int(s.hi), times, row))
		}
	}
	matches, back := p.cuts, int32(bit(p.backward))
	for row, number := range p.series[:len(matches)] {
		s, match := &p.table.series[number], matches[row]-back
		if match < s.lo || match >= s.hi {
			match = hash.Missing
		}
		matches[row] = match
	}
	return p.output.emit(left, 0, p.table.Batch, matches, emit)
}

// findSeries gives a row whose time is NULL the empty series, as it does one whose key is missing.
func (p *asOfProber) findSeries(left *vector.Batch, nulls []bool) {
	p.series = alloc.Resize(p.series, left.Rows)
	if p.finder != nil {
		p.keys = pick(p.keys, left, p.left.key.positions)
		for row, number := range p.finder.First(p.keys, left.Rows) {
			p.series[row] = number + 1
		}
	} else {
		only := int32(len(p.table.series) - 1)
		for row := range p.series {
			p.series[row] = only
		}
	}
	for row, isNull := range nulls {
		if isNull {
			p.series[row] = 0
		}
	}
}

// lookUp sets cuts by the directory. Left rows that come in no order miss the cache twice, so while one group
// of them is compared, the times of the next and the cells of the one after are on their way.
func (p *asOfProber) lookUp(ticks []int64) {
	t, rows := p.table, len(ticks)
	p.cells = alloc.Resize(p.cells, rows)
	cells, series, cuts := p.cells[:rows], p.series[:rows], p.cuts[:rows]
	for row, tick := range ticks {
		s := &t.series[series[row]]
		offset := uint64(max(tick, s.earliest)-s.earliest) >> (s.shift & 63)
		cells[row] = int32(s.firstCell + uint32(min(offset, uint64(s.lastCell-s.firstCell))))
	}
	const group = 16
	for first := -2 * group; first < rows; first += group {
		bound := func(groups int) int { return min(max(first+groups*group, 0), rows) }
		now, next, later, end := bound(0), bound(1), bound(2), bound(3)
		simd.PrefetchEach(t.directory, cells[later:end])
		for row := next; row < later; row++ {
			cell := uint32(cells[row])
			cuts[row], cells[row] = t.directory[cell], t.directory[cell+1]
		}
		simd.PrefetchEach(t.ticks, cuts[next:later])
		simd.PrefetchEach(t.ticks[min(glance-1, len(t.ticks)):], cuts[next:later])
		p.cutCells(cuts[now:next], cells[now:next], ticks[now:next])
	}
}

// cutCells moves each of cuts from the start of its cell to where a tick cuts that.
func (p *asOfProber) cutCells(cuts, ends []int32, ticks []int64) {
	times, strict := p.table.ticks, int64(bit(!p.equalIsBefore))
	for row, tick := range ticks {
		at, end, limit := int(cuts[row]), int(ends[row]), tick-strict
		count := glance
		if at+glance <= len(times) {
			count = leadingUpTo((*[glance]int64)(times[at:]), limit)
		}
		if count == glance {
			count = countUpTo(times[at:end], limit)
		}
		cuts[row] = int32(min(at+count, end))
	}
}

// glance is how many times are compared at once, with no branch.
const glance = 4

// leadingUpTo returns how many times are at most limit before the first that is not.
func leadingUpTo(times *[glance]int64, limit int64) int {
	return bits.TrailingZeros(uint(
		bit(times[0] > limit) | bit(times[1] > limit)<<1 | bit(times[2] > limit)<<2 | bit(times[3] > limit)<<3 | 1<<4))
}

// countUpTo returns how many of some ascending times are at most limit.
func countUpTo(times []int64, limit int64) int {
	lo := 0
	for size := len(times); size > 0; size /= 2 {
		lo += (size - size/2) & -bit(times[lo+size/2] <= limit)
	}
	return lo
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}
