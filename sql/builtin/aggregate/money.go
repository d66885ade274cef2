package aggregate

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// moneySum is wider than money, so that whether it overflows does not depend on the rows' order.
type moneySum struct {
	cents numeric.Value
	seen  bool
}

func (s *moneySum) merge(from *moneySum) error {
	s.cents, s.seen = numeric.Add(s.cents, from.cents), s.seen || from.seen
	return nil
}

func registerMoney(r *function.Registry) {
	define(r, "min", types.Money, extreme(-1).ofInts(), types.Money).OrderFree = true
	define(r, "max", types.Money, extreme(1).ofInts(), types.Money).OrderFree = true
	define(r, "sum", types.Money, rules[moneySum]{
		add: func(s *moneySum, args []*vector.Vector, row int) error {
			return s.merge(&moneySum{cents: numeric.FromInt(args[0].Ints[row]), seen: true})
		},
		merge: (*moneySum).merge,
		result: func(s *moneySum, out *vector.Vector) error {
			cents, fits := s.cents.Int64()
			if !fits {
				return pgerr.New(pgerr.NumericValueOutOfRange, "money out of range")
			}
			return intOrNull(out, cents, s.seen)
		},
	}.newStates, types.Money).OrderFree = true
}
