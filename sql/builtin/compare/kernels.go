package compare

import (
	"bytes"
	"math"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// kernel picks the loop for a type. A loop fills out from operands that are already swapped.
func (op operator) kernel(t *types.Type) function.Kernel {
	loop := op.anyKind
	switch {
	case t == types.Record:
		loop = op.records
	case t == types.AnyEnum:
		loop = op.integers
	case t.IsPolymorphic() || t.SortKey != nil:
		loop = op.sortKeys
	case t.Kind == vector.Int:
		loop = op.integers
	case t.Kind == vector.Float:
		loop = op.floats
	case t.Kind == vector.Numeric:
		loop = op.numerics
	case t.Kind == vector.Bytes:
		loop = op.strings
	case t.Kind == vector.Interval:
		loop = op.intervals
	}
	kernel := func(c *function.Call) error {
		a, b := c.Args[0], c.Args[1]
		if op.swapped {
			a, b = b, a
		}
		if t.Category == types.CategoryString && c.ArgTypes[0].SortKey != nil { // It has a collation.
			return op.sortKeys(c, c.InPlace().Bools, a, b)
		}
		return loop(c, c.InPlace().Bools, a, b)
	}
	if t.Kind == vector.Bytes && t != types.AnyEnum {
		return function.PerEntry(kernel)
	}
	return kernel
}

func (op operator) integers(_ *function.Call, out []bool, left, right *vector.Vector) error {
	a, b, negated := left.Ints[:len(out)], right.Ints[:len(out)], op.negated
	if op.equality {
		for i := range out {
			out[i] = (a[i] == b[i]) != negated
		}
		return nil
	}
	for i := range out {
		out[i] = (a[i] < b[i]) != negated
	}
	return nil
}

func (op operator) floats(_ *function.Call, out []bool, left, right *vector.Vector) error {
	a, b := left.Floats[:len(out)], right.Floats[:len(out)]
	for i := range out {
		x, y := a[i], b[i]
		switch {
		case math.IsNaN(x - y): // Either may be NaN, which sorts last.
			out[i] = op.holds(vector.Compare(left, i, right, i))
		case op.equality:
			out[i] = (x == y) != op.negated
		default:
			out[i] = (x < y) != op.negated
		}
	}
	return nil
}

func (op operator) numerics(c *function.Call, out []bool, a, b *vector.Vector) error {
	if a, b, ok := types.AlignNumerics(a, b, function.Scratch[vector.Vector](c)); ok {
		return op.integers(c, out, a, b)
	}
	for i := range out {
		out[i] = op.holds(numeric.Compare(a.Numeric(i), b.Numeric(i)))
	}
	return nil
}

// intervals compares lengths in microseconds, except where one would not fit a word.
func (op operator) intervals(_ *function.Call, out []bool, left, right *vector.Vector) error {
	a, b := left.Intervals[:len(out)], right.Intervals[:len(out)]
	for i := range out {
		x, xFits := a[i].Length()
		y, yFits := b[i].Length()
		switch {
		case !xFits || !yFits:
			out[i] = op.holds(a[i].Compare(b[i]))
		case op.equality:
			out[i] = (x == y) != op.negated
		default:
			out[i] = (x < y) != op.negated
		}
	}
	return nil
}

func (op operator) strings(_ *function.Call, out []bool, a, b *vector.Vector) error {
	if op.equality {
		for i := range out {
			out[i] = bytes.Equal(a.Bytes(i), b.Bytes(i)) != op.negated
		}
		return nil
	}
	for i := range out {
		out[i] = (bytes.Compare(a.Bytes(i), b.Bytes(i)) < 0) != op.negated
	}
	return nil
}

func (op operator) anyKind(_ *function.Call, out []bool, a, b *vector.Vector) error {
	for i := range out {
		out[i] = op.holds(vector.Compare(a, i, b, i))
	}
	return nil
}

func (op operator) sortKeys(c *function.Call, out []bool, a, b *vector.Vector) error {
	t, keys := c.ArgTypes[0], function.Scratch[[2][]byte](c)
	var keyed [2]bool
	for i := range out {
		if c.IsNull(i) {
			continue
		}
		if t.Unordered {
			return types.ErrNotComparable(t.Elem, op.equality)
		}
		for side, v := range [...]*vector.Vector{a, b} {
			if !keyed[side] {
				keys[side], keyed[side] = t.SortKey(keys[side][:0], v.Bytes(i)), v.Constant
			}
		}
		out[i] = op.holds(bytes.Compare(keys[0], keys[1]))
	}
	return nil
}

func (op operator) records(c *function.Call, out []bool, _, _ *vector.Vector) error {
	s := function.Scratch[recordPair](c)
	for i := range out {
		if c.IsNull(i) {
			continue
		}
		s.left.Unpack(types.Record, c.Args[0].Bytes(i))
		s.right.Unpack(types.Record, c.Args[1].Bytes(i))
		order, err := s.compare(op.equality)
		if err != nil {
			return err
		}
		if op.swapped {
			order = -order
		}
		out[i] = op.holds(order)
	}
	return nil
}

type recordPair struct {
	left, right       types.Row
	leftKey, rightKey vector.Vector
}

// compare checks the types of the fields only as far as it has to look, as PostgreSQL does.
func (p *recordPair) compare(equality bool) (int, error) {
	for i := range min(len(p.left.Fields), len(p.right.Fields)) {
		t := p.left.Fields[i].Ordered()
		if other := p.right.Fields[i].Type; other.OID != t.OID {
			return 0, pgerr.New(pgerr.DatatypeMismatch,
				"cannot compare dissimilar column types %s and %s at record column %d", t, other, i+1)
		}
		if t.Unordered {
			return 0, types.ErrNotComparable(t, equality)
		}
		a, b := t.Comparable(&p.left.Values[i], &p.leftKey), t.Comparable(&p.right.Values[i], &p.rightKey)
		if order := (vector.Direction{}).Compare(a, 0, b, 0); order != 0 {
			return order, nil
		}
	}
	if len(p.left.Fields) != len(p.right.Fields) {
		return 0, pgerr.New(pgerr.DatatypeMismatch, "cannot compare record types with different numbers of columns")
	}
	return 0, nil
}
