package exec

import (
	"slices"
	"sort"

	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/exec/order"
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// asOfJoin is a sorted join that wants one end of each range of matches. Its right rows are sorted by
// their keys and their time. If they fit into memory, all workers look up left rows in them, in any order
// (asoftable.go). If they do not, or if the left rows come sorted too, the sides are merged (asofmerge.go).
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
	if err != nil {
		return nil, err
	}
	if n.LeftSorted {
		left, err := j.openSide(&j.left)
		return closingAlso(j.merged(left, right), err, right.Close)
	}
	spec := order.Spec{Columns: plan.TypesOf(j.right.exprs)}
	if !n.RightSorted {
		spec.Keys = keysAndTime(&j.right, j.order[0])
	}
	sorted, err := order.Arrange(j.Query, right, spec, j.stats)
	if err != nil {
		return nil, err
	}
	held := j.newAccount(j.stats)
	table, err := j.tableOf(sorted, &held)
	if err == nil && table == nil {
		held.release()
		source, err := j.sortLeftAndMerge(sorted.Source())
		return closingAlso(source, err, sorted.Close)
	}
	sorted.Close()
	var left *flow.Source
	if err == nil {
		left, err = j.openSide(&j.left)
	}
	if err == nil {
		left = left.Through(func() flow.Stage { return j.newAsOfProber(table).probe })
	}
	return closingAlso(left, err, held.release)
}

func keysAndTime(side *joinSide, time int) (keys []order.Key) {
	for _, position := range side.key.positions {
		keys = append(keys, order.Key{Column: position})
	}
	return append(keys, order.Key{Column: time})
}

// tableOf returns nil if the right rows do not fit into memory.
func (j *asOfJoin) tableOf(sorted *order.Sorted, held *account) (*asOfTable, error) {
	size, ok := sorted.WholeBytes()
	if !ok || sorted.Rows() >= maxTableRows || !held.try(size+asOfBytesPerRow*sorted.Rows()) {
		return nil, nil
	}
	rows, err := sorted.Whole()
	if err != nil {
		return nil, err
	}
	return j.newAsOfTable(rows, held)
}

func (j *asOfJoin) sortLeftAndMerge(right *flow.Source) (*flow.Source, error) {
	left, err := j.openSide(&j.left)
	if err != nil {
		return nil, err
	}
	left, err = order.Sort(j.Query, left, plan.TypesOf(j.left.exprs), keysAndTime(&j.left, j.leftTime), -1, j.stats)
	return j.merged(left, right), err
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

// cut returns where a left row's time cuts the right rows [lo, hi).
func (j *asOfJoin) cut(right *vector.Vector, lo, hi int, left *vector.Vector, row int) int {
	return lo + sort.Search(hi-lo, func(i int) bool { return j.isAfterCut(right, lo+i, left, row) })
}

func (j *asOfJoin) isAfterCut(right *vector.Vector, rightRow int, left *vector.Vector, row int) bool {
	order := vector.Compare(right, rightRow, left, row)
	return order > 0 || order == 0 && !j.equalIsBefore
}

// asOfOutput pairs left rows with their matches.
type asOfOutput struct {
	*asOfJoin
	pairs                 *pairing
	lefts, rights, padded []int32
	// nulls is a right row of NULLs.
	nulls *vector.Batch
	// inOrder counts from 0, and view is the left rows, for when all of them have a match.
	inOrder []int32
	view    vector.Batch
}

func (j *asOfJoin) newAsOfOutput() *asOfOutput {
	o := &asOfOutput{asOfJoin: j, pairs: j.newOutput(),
		nulls: vector.NewBatch(types.Kinds(plan.TypesOf(j.right.exprs))...)}
	padWithNulls(o.nulls, 1)
	return o
}

// emit yields the left rows from first on, each of which has in matches a row of right, or hash.Missing.
func (o *asOfOutput) emit(left *vector.Batch, first int, right *vector.Batch, matches []int32, emit flow.Emit) error {
	if len(matches) > 0 && !slices.Contains(matches, hash.Missing) {
		for len(o.inOrder) < len(matches) {
			o.inOrder = append(o.inOrder, int32(len(o.inOrder)))
		}
		o.view.View(left, first, first+len(matches))
		return flow.Split(o.pairs.assemble(&o.view, o.inOrder[:len(matches)], right, matches), emit)
	}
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
