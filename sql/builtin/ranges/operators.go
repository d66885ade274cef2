package ranges

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

type cuts = []types.Cut

func first(a cuts) types.Cut { return a[0] }
func last(a cuts) types.Cut  { return a[len(a)-1] }

// positions are the operators that ask where one operand lies beside the other. None holds for an empty one.
var positions = map[string]func(a, b cuts) bool{
	"<<":  func(a, b cuts) bool { return last(a).Compare(first(b)) <= 0 },
	">>":  func(a, b cuts) bool { return first(a).Compare(last(b)) >= 0 },
	"&<":  func(a, b cuts) bool { return last(a).Compare(last(b)) <= 0 },
	"&>":  func(a, b cuts) bool { return first(a).Compare(first(b)) >= 0 },
	"-|-": func(a, b cuts) bool { return last(a).Compare(first(b)) == 0 || last(b).Compare(first(a)) == 0 },
}

func registerTests(r *function.Registry) {
	add := func(name string, left, right *types.Type, test func(s *scratch, a, b cuts) bool) {
		r.Scalar(name, args(left, right), types.Bool, function.Lift(func(c *function.Call, row int) (bool, error) {
			s := begin(c)
			a, b := s.operands(c, row)
			return test(s, a, b), nil
		})).Total = true
	}
	contains := func(s *scratch, a, b cuts) bool { return len(s.combine(b, a, types.Difference)) == 0 }
	within := func(s *scratch, a, b cuts) bool { return contains(s, b, a) }
	for _, left := range args(anyRange, anyMultirange) {
		add("@>", left, types.AnyElement, contains)
		add("<@", types.AnyElement, left, within)
		for _, right := range args(anyRange, anyMultirange) {
			add("@>", left, right, contains)
			add("<@", left, right, within)
			add("&&", left, right, func(s *scratch, a, b cuts) bool {
				return len(s.combine(a, b, types.Intersection)) > 0
			})
			for name, holds := range positions {
				add(name, left, right, func(_ *scratch, a, b cuts) bool {
					return len(a) > 0 && len(b) > 0 && holds(a, b)
				})
			}
		}
	}
}

func (s *scratch) combine(a, b cuts, operation types.SetOperation) cuts {
	s.result = operation.Append(s.result[:0], a, b)
	return s.result
}

func registerSetOperations(r *function.Registry) {
	add := func(symbol, noun string, operation types.SetOperation) {
		kernel := function.PerRow(func(c *function.Call, row int) error {
			s := begin(c)
			a, b := s.operands(c, row)
			result := s.combine(a, b, operation)
			if len(result) > 2 && c.Result.IsRange() {
				return pgerr.New(pgerr.DataException, "result of range %s would not be contiguous", noun)
			}
			return put(c, result...)
		})
		for _, t := range args(anyRange, anyMultirange) {
			r.Scalar(symbol, args(t, t), t, kernel)
		}
	}
	add("+", "union", types.Union)
	add("*", "intersection", types.Intersection)
	add("-", "difference", types.Difference)
	r.Scalar("range_merge", args(anyRange, anyRange), anyRange, function.PerRow(span))
	r.Scalar("range_merge", args(anyMultirange), anyRange, function.PerRow(span))
}

// span gives the least range that holds all of its arguments.
func span(c *function.Call, row int) error {
	s := begin(c)
	var all cuts
	for _, arg := range c.Args {
		all = append(all, s.Unpack(arg.Bytes(row))...)
	}
	if len(all) == 0 {
		return put(c)
	}
	all = types.MergeRanges(all)
	return put(c, first(all), last(all))
}

func registerBounds(r *function.Registry) {
	for _, t := range args(anyRange, anyMultirange) {
		test := func(name string, holds func(cuts) bool) {
			r.Scalar(name, args(t), types.Bool, function.Lift(func(c *function.Call, row int) (bool, error) {
				return holds(begin(c).Unpack(c.Args[0].Bytes(row))), nil
			})).Total = true
		}
		test("isempty", func(a cuts) bool { return len(a) == 0 })
		for name, end := range map[string]func(cuts) types.Cut{"lower": first, "upper": last} {
			test(name+"_inc", func(a cuts) bool {
				return len(a) > 0 && end(a).Side == types.SideOf(name == "lower", true)
			})
			test(name+"_inf", func(a cuts) bool { return len(a) > 0 && !end(a).Bounded() })
			r.Scalar(name, args(t), types.AnyElement, function.PerRow(func(c *function.Call, row int) error {
				if a := begin(c).Unpack(c.Args[0].Bytes(row)); len(a) > 0 && end(a).Bounded() {
					c.Out.Unpack(end(a).Value)
				} else {
					c.Out.AppendNull()
				}
				return nil
			})).Total = true
		}
	}
}
