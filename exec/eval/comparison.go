package eval

import (
	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func (c *compiler) comparison(e *plan.Comparison) node {
	left, right := e.Args[0].Type(), e.Args[1].Type()
	if e.Kind == plan.AnyElement || e.Kind == plan.AllElements {
		right = right.Elem
	}
	site := newSite(c.ctx, []*types.Type{left, right}, types.Bool)
	compare := invoke(site, e.Operator.Scalar, e.Operator.CalledOnNull)
	switch e.Kind {
	case plan.IsDistinct:
		return c.eager(e, isDistinct(compare))
	case plan.NullIf:
		return c.eager(e, nullIf(compare))
	}
	q := &quantified{query: c.ctx.Query, compare: compare, all: e.Kind == plan.AllElements}
	q.array.elem = right
	if operator := e.Operator.Comparison; plan.Hashable(left, right) {
		q.hashable = operator == function.Equal && !q.all || operator == function.NotEqual && q.all
	}
	q.out.Kind = vector.Bool
	return c.eager(e, q.eval)
}

func isDistinct(equal operation) operation {
	out := vector.New(vector.Bool)
	return func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		same, err := equal(args, rows)
		if err != nil {
			return nil, err
		}
		out.Resize(rows)
		for row := range out.Bools {
			left, right := args[0].IsNull(row), args[1].IsNull(row)
			out.Bools[row] = left != right || !left && !same.Bools[row]
		}
		return out, nil
	}
}

func nullIf(equal operation) operation {
	var out vector.Vector
	var nulls []bool
	return func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		same, err := equal(args, rows)
		if err != nil {
			return nil, err
		}
		nulls = alloc.Resize(nulls, rows)
		simd.AndNot(nulls, same.Bools, same.Nulls)
		simd.Or(nulls, nulls, args[0].Nulls)
		out.View(args[0], 0, rows)
		out.Nulls, out.Constant = nulls, false
		return &out, nil
	}
}

// quantified is x op ANY (array) and x op ALL (array).
type quantified struct {
	query         *flow.Query
	compare       operation
	all, hashable bool

	array unpackedArray
	// members has the elements of array, once it has been searched often enough.
	members *hash.Cursor

	out, repeated, some vector.Vector
}

const (
	// hashedElements is the length from which an array is searched by hashing, and hashedRows the
	// number of rows that must have had it.
	hashedElements = 3
	hashedRows     = 8
)

// eval takes together each run of rows that have the same array.
func (q *quantified) eval(args []*vector.Vector, rows int) (*vector.Vector, error) {
	values, arrays := args[0], args[1]
	q.out.Resize(rows)
	for row := range rows {
		q.out.Bools[row] = q.all
	}
	q.array.beginBatch(arrays)
	for lo := 0; lo < rows; {
		hi := endOfRun(arrays, lo)
		if arrays.IsNull(lo) {
			for row := lo; row < hi; row++ {
				q.out.SetNull(row)
			}
		} else {
			q.array.load(arrays, lo)
			if q.array.repeats == 0 {
				q.members = nil
			}
			q.some.View(values, lo, hi)
			if err := q.evalRun(&q.some, lo); err != nil {
				return nil, err
			}
		}
		lo = hi
	}
	return &q.out, nil
}

// endOfRun returns the first row after lo that is not known to repeat it.
func endOfRun(v *vector.Vector, lo int) int {
	if v.Constant {
		return v.Len()
	}
	hi := lo + 1
	for hi < len(v.Codes) && v.Codes[hi] == v.Codes[lo] && v.IsNull(hi) == v.IsNull(lo) {
		hi++
	}
	return hi
}

// evalRun compares some values, which are the rows from first on, with the loaded array. The operator
// is given whichever are more, all values or all elements, at once.
func (q *quantified) evalRun(values *vector.Vector, first int) error {
	elems, rows := &q.array.Elems, values.Len()
	if q.hashable && elems.Len() >= hashedElements && q.array.repeats+rows >= hashedRows {
		q.search(values, first)
		return nil
	}
	byElement := elems.Len() < rows
	for i := range min(elems.Len(), rows) {
		args := []*vector.Vector{&q.repeated, elems}
		if byElement {
			q.repeated.Repeat(elems, i, rows)
			args[0], args[1] = values, &q.repeated
		} else {
			q.repeated.Repeat(values, i, elems.Len())
		}
		results, err := q.compare(args, q.repeated.Len())
		if err != nil {
			return err
		}
		for n := range q.repeated.Len() {
			if byElement {
				q.fold(first+n, results, n)
			} else {
				q.fold(first+i, results, n)
			}
		}
		if err := q.query.Err(); err != nil {
			return err
		}
	}
	return nil
}

// fold takes one comparison into a row's result, by three-valued logic.
func (q *quantified) fold(row int, results *vector.Vector, i int) {
	switch {
	case q.out.Bools[row] != q.all:
	case results.IsNull(i):
		q.out.SetNull(row)
	case results.Bools[i] != q.all:
		q.out.Bools[row] = !q.all
		if q.out.MayHaveNulls() {
			q.out.Nulls[row] = false
		}
	}
}

func (q *quantified) search(values *vector.Vector, first int) {
	elems := &q.array.Elems
	if q.members == nil {
		q.members = hash.NewTable([]*types.Type{q.array.elem}).Cursor()
		q.members.Add([]*vector.Vector{elems}, elems.Len())
	}
	for i, id := range q.members.Find([]*vector.Vector{values}, values.Len()) {
		found := id != hash.Missing
		q.out.Bools[first+i] = found != q.all
		if values.IsNull(i) || elems.MayHaveNulls() && !found {
			q.out.SetNull(first + i)
		}
	}
}
