package aggregate

import (
	"bytes"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// standing says where a hypothetical row would stand among the rows of a group.
type standing struct {
	rows, before, peers, distinctBefore int64
	// first and last are the keys of the first and last rows before it.
	first, last []byte
}

func (s *standing) merge(from *standing) error {
	other := *from
	if other.before > 0 {
		s.distinctBefore += other.distinctBefore - oneIf(bytes.Equal(s.last, other.first))
		if s.before == 0 {
			s.first = bytes.Clone(other.first)
		}
		s.last = append(s.last[:0], other.last...)
	}
	s.rows, s.before, s.peers = s.rows+other.rows, s.before+other.before, s.peers+other.peers
	return nil
}

// keyMaker encodes a row of arguments so that the bytes order as WITHIN GROUP does.
type keyMaker struct {
	call          *function.AggregateCall
	view, scratch vector.Vector
}

func (m *keyMaker) append(dst []byte, args []*vector.Vector, first, row int) []byte {
	for i, direction := range m.call.Order {
		m.view.View(args[first+i], row, row+1)
		dst = m.call.ArgTypes[first+i].Comparable(&m.view, &m.scratch).AppendKey(dst, 0, direction)
	}
	return dst
}

func standings(result func(s *standing, out *vector.Vector) error) constructor {
	return func(call *function.AggregateCall) function.States {
		keys := keyMaker{call: call}
		var hypothetical, actual []byte
		return rules[standing]{
			seesNulls: true,
			add: func(s *standing, args []*vector.Vector, row int) error {
				hypothetical = keys.append(hypothetical[:0], args, 0, row)
				actual = keys.append(actual[:0], args, len(call.Order), row)
				order := bytes.Compare(actual, hypothetical)
				before := oneIf(order < 0)
				return s.merge(&standing{1, before, oneIf(order == 0), before, actual, actual})
			},
			merge:  (*standing).merge,
			result: result,
			held:   func(s *standing) int { return cap(s.first) + cap(s.last) },
		}.newStates(call)
	}
}

func registerHypotheticals(r *function.Registry) {
	add := func(name string, t *types.Type, result func(s *standing, out *vector.Vector) error) {
		r.Add(&function.Function{
			Name: name, Args: function.Args(types.Any), Variadic: true, Result: t,
			Aggregate: &function.Aggregate{NewStates: standings(result), WithinGroup: true, Hypothetical: true},
		})
	}
	add("rank", types.Int8, func(s *standing, out *vector.Vector) error { return intOrNull(out, s.before+1, true) })
	add("dense_rank", types.Int8, func(s *standing, out *vector.Vector) error {
		return intOrNull(out, s.distinctBefore+1, true)
	})
	add("percent_rank", types.Float8, func(s *standing, out *vector.Vector) error {
		return floatOrNull(out, float64(s.before)/float64(max(s.rows, 1)), true)
	})
	add("cume_dist", types.Float8, func(s *standing, out *vector.Vector) error {
		return floatOrNull(out, float64(s.before+s.peers+1)/float64(s.rows+1), true)
	})
}
