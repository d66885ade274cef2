package eval

import (
	"slices"

	"github.com/orieldb/oriel/exec/hash"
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
	q := &quantified{compare: compare, elem: right, all: e.Kind == plan.AllElements}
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
		nulls = nulls[:0]
		for row := range rows {
			nulls = append(nulls, args[0].IsNull(row) || !same.IsNull(row) && same.Bools[row])
		}
		out.View(args[0], 0, rows)
		out.Nulls, out.Constant = nulls, false
		return &out, nil
	}
}

// quantified is x op ANY (array) and x op ALL (array).
type quantified struct {
	compare       operation
	elem          *types.Type
	all, hashable bool

	// array is the unpacked form of packed, and members the keys of its elements, if it is long.
	packed  []byte
	array   types.Array
	members *hash.Cursor

	out, repeated vector.Vector
}

// hashedElements is the length from which a constant array is searched by hashing.
const hashedElements = 3

func (q *quantified) eval(args []*vector.Vector, rows int) (*vector.Vector, error) {
	values, arrays := args[0], args[1]
	q.out.Resize(rows)
	for row := range rows {
		q.out.Bools[row] = q.all
	}
	if rows > 0 && arrays.Constant && !arrays.IsNull(0) {
		q.load(arrays.Bytes(0))
		if q.hashable && q.array.Elems.Len() >= hashedElements {
			q.search(values)
			return &q.out, nil
		}
		for i := range q.array.Elems.Len() {
			q.repeated.Repeat(&q.array.Elems, i, rows)
			results, err := q.compare([]*vector.Vector{values, &q.repeated}, rows)
			if err != nil {
				return nil, err
			}
			for row := range rows {
				q.fold(row, results, row)
			}
		}
		return &q.out, nil
	}
	for row := range rows {
		if arrays.IsNull(row) {
			q.out.SetNull(row)
			continue
		}
		q.load(arrays.Bytes(row))
		length := q.array.Elems.Len()
		q.repeated.Repeat(values, row, length)
		if length == 0 {
			continue
		}
		results, err := q.compare([]*vector.Vector{&q.repeated, &q.array.Elems}, length)
		if err != nil {
			return nil, err
		}
		for i := range length {
			q.fold(row, results, i)
		}
	}
	return &q.out, nil
}

func (q *quantified) load(packed []byte) {
	if !slices.Equal(packed, q.packed) {
		q.packed, q.members = append(q.packed[:0], packed...), nil
		q.array.Unpack(q.elem, packed)
	}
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

func (q *quantified) search(values *vector.Vector) {
	elems := &q.array.Elems
	if q.members == nil {
		q.members = hash.NewTable([]*types.Type{q.elem}).Cursor()
		q.members.Add([]*vector.Vector{elems}, elems.Len())
	}
	for row, id := range q.members.Find([]*vector.Vector{values}, values.Len()) {
		found := id != hash.Missing
		q.out.Bools[row] = found != q.all
		if values.IsNull(row) || elems.MayHaveNulls() && !found {
			q.out.SetNull(row)
		}
	}
}
