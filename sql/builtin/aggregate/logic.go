package aggregate

import (
	"bytes"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// folded aggregates values with an associative operation.
func folded[T any](get func(*vector.Vector, int) T, operation func(a, b T) T, put func(*vector.Vector, T)) constructor {
	offer := func(s *best[T], value T) {
		if s.seen {
			value = operation(s.value, value)
		}
		*s = best[T]{value, true}
	}
	return rules[best[T]]{
		add: func(s *best[T], args []*vector.Vector, row int) error {
			offer(s, get(args[0], row))
			return nil
		},
		merge:  mergeBest(offer),
		result: bestResult(put),
	}.newStates
}

func registerLogic(r *function.Registry) {
	and, or := func(a, b bool) bool { return a && b }, func(a, b bool) bool { return a || b }
	for name, operation := range map[string]func(a, b bool) bool{"bool_and": and, "every": and, "bool_or": or} {
		get := func(v *vector.Vector, row int) bool { return v.Bools[row] }
		define(r, name, types.Bool, folded(get, operation, (*vector.Vector).AppendBool), types.Bool).OrderFree = true
	}
	for name, operator := range map[string]types.BitOperator{"bit_and": types.BitAnd, "bit_or": types.BitOr, "bit_xor": types.BitXor} {
		define(r, name, types.Bit, foldedBits(operator), types.Bit).OrderFree = true
	}
	for name, operation := range map[string]func(a, b int64) int64{
		"bit_and": func(a, b int64) int64 { return a & b },
		"bit_or":  func(a, b int64) int64 { return a | b },
		"bit_xor": func(a, b int64) int64 { return a ^ b },
	} {
		get := func(v *vector.Vector, row int) int64 { return v.Ints[row] }
		for _, t := range []*types.Type{types.Int2, types.Int4, types.Int8} {
			define(r, name, t, folded(get, operation, (*vector.Vector).AppendInt), t).OrderFree = true
		}
	}
}

func foldedBits(operator types.BitOperator) constructor {
	offer := func(s *best[[]byte], digits []byte) error {
		if !s.seen {
			*s = best[[]byte]{bytes.Clone(digits), true}
			return nil
		}
		_, err := operator.Append(s.value[:0], s.value, digits)
		return err
	}
	return rules[best[[]byte]]{
		add: func(s *best[[]byte], args []*vector.Vector, row int) error { return offer(s, args[0].Bytes(row)) },
		merge: func(s, from *best[[]byte]) error {
			if !from.seen {
				return nil
			}
			return offer(s, from.value)
		},
		result: bestResult((*vector.Vector).AppendBytes),
		held:   func(s *best[[]byte]) int { return cap(s.value) },
	}.newStates
}
