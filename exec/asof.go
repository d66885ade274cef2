package exec

import (
	"math"
	"slices"
	"sort"

	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/exec/order"
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// asOfJoin is a sorted join that wants one end of each range of matches. Its right rows are sorted by
// their keys and their time. If they fit into memory, all workers look up left rows in them, in any order.
// If they do not, or if the left rows come sorted too, the sides are merged (asofmerge.go).
type asOfJoin struct {
	*join
	// leftTime is the position of the bound's value in the left side.
	leftTime int
	// A left row's time cuts the rows of its key in two. backward says that its match is the last
	// row before the cut, and not the first after; equalIsBefore on which side equal times lie.
	backward, equalIsBefore bool
}

func (x *scope) asOfJoin(n *plan.AsOfJoin) (*flow.Source, error) {
	bound := n.Range.Bounds[0]
	j := &asOfJoin{
		join:          x.newJoin(&n.Join),
		backward:      bound.Operator == function.Less || bound.Operator == function.LessOrEqual,
		equalIsBefore: bound.Operator == function.LessOrEqual || bound.Operator == function.Greater,
	}
	j.stats, j.leftTime = x.stats(n), j.left.add(bound.Value)[0]
	right, err := j.openSide(&j.right)
	if err == nil && !n.RightSorted {
		right, err = j.sortRight(right)
	}
	if err != nil {
		return nil, err
	}
	if n.LeftSorted {
		left, err := j.openSide(&j.left)
		return closingAlso(j.merged(left, right), err, right.Close)
	}
	rows, err := j.collect(right, plan.TypesOf(j.right.exprs), min(len(n.Keys), 1), spillKey{}, 0, j.stats)
	if err != nil {
		return nil, err
	}
	source, err := j.joinCollected(rows)
	return closingAlso(source, err, rows.close)
}

func (j *asOfJoin) joinCollected(right *collection) (*flow.Source, error) {
	var table *asOfTable
	if right.spilled == nil {
		var err error
		table, err = j.newAsOfTable(right.rows)
		if err != nil {
			return nil, err
		}
		right.account.shrink(table.footprint())
	}
	left, err := j.openSide(&j.left)
	if err != nil {
		return nil, err
	}
	if table != nil {
		return left.Through(func() flow.Stage { return j.newAsOfProber(table).probe }), nil
	}
	var keys []order.Key
	for _, position := range append(slices.Clip(j.left.key.positions), j.leftTime) {
		keys = append(keys, order.Key{Column: position})
	}
	left, err = order.Sort(j.Query, left, plan.TypesOf(j.left.exprs), keys, -1, j.stats)
	return j.merged(left, right.spilled.source(0)), err
}

// timedRows is rows of one side, with their keys and their time in comparable form.
type timedRows struct {
	*vector.Batch
	keys  []*vector.Vector
	times *vector.Vector
	// positions are those of the keys and then the time.
	positions []int
	types     []*types.Type
	scratch   []vector.Vector
}

func newTimedRows(side *joinSide, time int) *timedRows {
	positions := append(slices.Clip(side.key.positions), time)
	return &timedRows{
		Batch: new(vector.Batch), positions: positions, types: plan.TypesOf(side.exprs),
		keys: make([]*vector.Vector, len(positions)-1), scratch: make([]vector.Vector, len(positions)),
	}
}

func (t *timedRows) comparable(i int) *vector.Vector {
	return t.types[t.positions[i]].Comparable(t.Columns[t.positions[i]], &t.scratch[i])
}

func (t *timedRows) set(b *vector.Batch) {
	t.Batch = b
	for i := range t.keys {
		t.keys[i] = t.comparable(i)
	}
	t.times = t.comparable(len(t.keys))
}

func (t *timedRows) compareKeys(row int, other *timedRows, otherRow int) int {
	for i, key := range t.keys {
		if order := (vector.Direction{}).Compare(key, row, other.keys[i], otherRow); order != 0 {
			return order
		}
	}
	return 0
}

// endOfKey returns the first row from lo on whose key is greater than that of another row.
func (t *timedRows) endOfKey(lo int, other *timedRows, otherRow int) int {
	return gallop(lo, t.Rows, func(row int) bool { return t.compareKeys(row, other, otherRow) > 0 })
}

// endOfTimes returns the first of the rows [lo, hi) of a key whose time is NULL.
func (t *timedRows) endOfTimes(lo, hi int) int {
	if lo == hi || !t.times.IsNull(hi-1) {
		return hi
	}
	return lo + sort.Search(hi-lo, func(i int) bool { return t.times.Nulls[lo+i] })
}

// gallop is sort.Search over [lo, hi), in time logarithmic in the distance of the answer from lo.
func gallop(lo, hi int, isAfter func(int) bool) int {
	step := 1
	for lo+step <= hi && !isAfter(lo+step-1) {
		lo += step
		step *= 2
	}
	return lo + sort.Search(min(step-1, hi-lo), func(i int) bool { return isAfter(lo + i) })
}

// cut returns where a left row's time cuts the right rows [lo, hi), searching from a guess in [lo, hi].
func (j *asOfJoin) cut(right *vector.Vector, lo, hi, guess int, left *vector.Vector, row int) int {
	if right.Kind != vector.Int {
		isAfter := func(i int) bool {
			order := vector.Compare(right, i, left, row)
			return order > 0 || order == 0 && !j.equalIsBefore
		}
		if guess > lo && isAfter(guess-1) {
			return gallop(lo, guess, isAfter)
		}
		return gallop(guess, hi, isAfter)
	}
	time := left.Ints[row]
	if !j.equalIsBefore {
		if time == math.MinInt64 {
			return lo
		}
		time--
	}
	return lo + countUpTo(right.Ints[lo:hi], guess-lo, time)
}

// countUpTo returns how many of some ascending times are at most limit, searching from a guess.
func countUpTo(times []int64, guess int, limit int64) int {
	lo, hi := guess, guess
	for step := 1; hi < len(times) && times[hi] <= limit; step *= 2 {
		lo, hi = hi+1, min(hi+step, len(times))
	}
	for step := 1; lo > 0 && times[lo-1] > limit; step *= 2 {
		lo, hi = max(lo-step, 0), lo-1
	}
	for lo < hi {
		if middle := int(uint(lo+hi) >> 1); times[middle] <= limit {
			lo = middle + 1
		} else {
			hi = middle
		}
	}
	return lo
}

// asOfTable is the sorted right rows, with an index of their distinct keys. It is only read.
type asOfTable struct {
	*timedRows
	// index is nil if the join has no keys, and there is then one series.
	index  *hash.Index
	series []timeSeries
}

// timeSeries is the rows [lo, hi) of one key that have a time.
type timeSeries struct {
	lo, hi int32
	// density is the rows for each unit of time, if times are integers.
	density float32
}

func (j *asOfJoin) newAsOfTable(rows *vector.Batch) (t *asOfTable, err error) {
	t = &asOfTable{timedRows: newTimedRows(&j.right, j.order[0])}
	t.set(rows)
	var firsts []int32
	for lo := 0; lo < rows.Rows; {
		end := t.endOfKey(lo+1, t.timedRows, lo)
		hi := t.endOfTimes(lo, end)
		series := timeSeries{lo: int32(lo), hi: int32(hi)}
		if t.times.Kind == vector.Int && lo < hi {
			series.density = float32(float64(hi-lo) / (float64(t.times.Ints[hi-1]) - float64(t.times.Ints[lo]) + 1))
		}
		t.series, firsts = append(t.series, series), append(firsts, int32(lo))
		lo = end
	}
	if len(t.keys) == 0 || rows.Rows == 0 {
		return t, nil
	}
	var distinct vector.Batch
	distinct.Gather(&vector.Batch{Columns: pick(nil, rows, j.right.key.positions)}, firsts)
	t.index, err = hash.NewIndex(j.Query, keyColumns(j.node.Keys), distinct.Columns, len(firsts))
	return t, err
}

func (t *asOfTable) footprint() int {
	const seriesBytes = 12
	total := t.Footprint() + (seriesBytes+8*len(t.keys))*len(t.series)
	for i := range t.scratch {
		total += t.scratch[i].Footprint()
	}
	if t.index != nil {
		total += t.index.Footprint()
	}
	return total
}

// asOfProber is one worker's half of a join with a table.
type asOfProber struct {
	*asOfJoin
	table  *asOfTable
	finder *hash.Finder
	keys   []*vector.Vector
	times  vector.Vector
	// fingers has the last cut in each series, unless those are short. Left rows tend to come in the
	// order of their times, so the next cut is near.
	fingers []finger
	matches []int32
	output  *asOfOutput
}

// finger is a time and its cut, counted from the start of the series.
type finger struct {
	time int64
	cut  int32
}

// fingerRows is the average length of the series from which each has a finger.
var fingerRows = tuning.Size("exec.fingerRows", 64, 1)

func (j *asOfJoin) newAsOfProber(table *asOfTable) *asOfProber {
	p := &asOfProber{asOfJoin: j, table: table, output: j.newAsOfOutput()}
	if table.index != nil {
		p.finder = table.index.NewFinder()
	}
	if len(table.series)*fingerRows <= table.Rows {
		p.fingers = make([]finger, len(table.series))
		for i := 0; i < len(p.fingers) && table.times.Kind == vector.Int; i++ {
			p.fingers[i].time = table.times.Ints[table.series[i].lo]
		}
	}
	return p
}

func (p *asOfProber) probe(left *vector.Batch, emit flow.Emit) error {
	p.matches = alloc.Resize(p.matches, left.Rows)
	switch {
	case p.finder != nil:
		p.keys = pick(p.keys, left, p.left.key.positions)
		copy(p.matches, p.finder.First(p.keys, left.Rows))
	case p.table.Rows > 0:
		clear(p.matches)
	default:
		for row := range p.matches {
			p.matches[row] = hash.Missing
		}
	}
	times := p.left.exprs[p.leftTime].Type().Comparable(left.Columns[p.leftTime], &p.times)
	for row, series := range p.matches {
		p.matches[row] = hash.Missing
		if series != hash.Missing && !times.IsNull(row) {
			p.matches[row] = p.nearest(series, times, row)
		}
	}
	return p.output.emit(left, 0, p.table.Batch, p.matches, emit)
}

func (p *asOfProber) nearest(number int32, times *vector.Vector, row int) int32 {
	series := p.table.series[number]
	lo, hi := int(series.lo), int(series.hi)
	var cut int
	if p.fingers == nil {
		cut = p.cut(p.table.times, lo, hi, lo, times, row)
	} else {
		last := &p.fingers[number]
		guess := int(last.cut)
		if times.Kind == vector.Int { // Times are spread about evenly. If they are not, the search is merely longer.
			guess += int(float32(times.Ints[row]-last.time) * series.density)
			last.time = times.Ints[row]
		}
		cut = p.cut(p.table.times, lo, hi, lo+min(max(guess, 0), hi-lo), times, row)
		last.cut = int32(cut - lo)
	}
	if p.backward {
		cut--
	}
	if cut < lo || cut >= hi {
		return hash.Missing
	}
	return int32(cut)
}

// asOfOutput pairs left rows with their matches.
type asOfOutput struct {
	*asOfJoin
	pairs                 *pairing
	lefts, rights, padded []int32
	// nulls is a right row of NULLs.
	nulls *vector.Batch
}

func (j *asOfJoin) newAsOfOutput() *asOfOutput {
	o := &asOfOutput{asOfJoin: j, pairs: j.newOutput(), nulls: vector.NewBatch(types.Kinds(plan.TypesOf(j.right.exprs))...)}
	padWithNulls(o.nulls, 1)
	return o
}

// emit yields the left rows from first on, each of which has in matches a row of right, or hash.Missing.
func (o *asOfOutput) emit(left *vector.Batch, first int, right *vector.Batch, matches []int32, emit flow.Emit) error {
	o.lefts, o.rights = alloc.Resize(o.lefts, len(matches)), alloc.Resize(o.rights, len(matches))
	o.padded = o.padded[:0]
	pads, n := o.node.Kind.KeepsLeft(), 0
	for i, match := range matches {
		o.lefts[n], o.rights[n] = int32(first+i), max(match, 0)
		if match != hash.Missing {
			n++
		} else if pads {
			o.padded = append(o.padded, int32(n))
			n++
		}
	}
	if n == 0 {
		return o.Query.Err()
	}
	if len(o.padded) == n {
		right = o.nulls
	}
	out := o.pairs.assemble(left, o.lefts[:n], right, o.rights[:n])
	for i, source := range o.pairs.sources {
		if source >= len(left.Columns) && len(o.padded) > 0 {
			out.Columns[i].Constant = false
			nulls := out.Columns[i].NullMask()
			for _, row := range o.padded {
				nulls[row] = true
			}
		}
	}
	return flow.Split(out, emit)
}
