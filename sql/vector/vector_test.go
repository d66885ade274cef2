package vector_test

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/vector"
)

// samples has, for each kind, values in ascending order and then a NULL.
func samples() []*vector.Vector {
	numerics, intervals := vector.New(vector.Numeric), vector.New(vector.Interval)
	for _, value := range []numeric.Value{numeric.FromScaled(-15, 1), numeric.FromScaled(0, 1), numeric.FromScaled(1001, 3), numeric.FromScaled(2, 0)} {
		numerics.AppendNumeric(value)
	}
	for _, value := range []datetime.Interval{{Micros: -1}, {Days: 29}, {Months: 1}, {Months: 1, Micros: 1}} {
		intervals.AppendInterval(value)
	}
	list := []*vector.Vector{
		vector.OfBools(false, true), vector.OfInts(math.MinInt64, -1, 0, math.MaxInt64),
		vector.OfFloats(math.Inf(-1), -1, 0, math.SmallestNonzeroFloat64, math.Inf(1), math.NaN()),
		vector.OfStrings("", "\x00", "a", "a\x00", "a\x00b", "ab", "é"), numerics, intervals,
	}
	for _, v := range list {
		v.AppendNull()
	}
	return list
}

func packed(v *vector.Vector) (rows []string) {
	for row := range v.Len() {
		rows = append(rows, string(v.Pack(nil, row)))
	}
	return rows
}

func TestKeysOrderAsValuesDo(t *testing.T) {
	for _, v := range samples() {
		for _, d := range []vector.Direction{{}, {Descending: true}, {NullsFirst: true}, {Descending: true, NullsFirst: true}} {
			for i := range v.Len() {
				for j := range i {
					want := 1
					if v.IsNull(i) && d.NullsFirst || !v.IsNull(i) && d.Descending {
						want = -1
					}
					// What follows a key must not affect its order.
					keys := bytes.Compare(append(v.AppendKey(nil, i, d), 0), append(v.AppendKey(nil, j, d), 0xFF))
					if got := d.Compare(v, i, v, j); got != want || keys != want {
						t.Errorf("kind %d %+v rows %d and %d: Compare %d, keys %d, want %d", v.Kind, d, i, j, got, keys, want)
					}
				}
			}
		}
	}
}

func TestCopiesKeepValuesAndLeaveTheSourceAlone(t *testing.T) {
	for _, v := range samples() {
		want, last := packed(v), v.Len()-1
		check := func(what string, got *vector.Vector, want ...string) {
			if !slices.Equal(packed(got), want) {
				t.Errorf("kind %d, %s: got %q, want %q", v.Kind, what, packed(got), want)
			}
		}
		out := vector.New(v.Kind)
		for _, row := range want {
			out.Unpack([]byte(row))
		}
		check("Unpack", out, want...)
		out.Gather(v, []int32{int32(last), 1, 1})
		out.Append(v, 0, 1)
		check("Gather, then Append", out, want[last], want[1], want[1], want[0])
		out.Repeat(v, 1, 2)
		check("Repeat", out, want[1], want[1])
		out.View(v, 1, 2)
		out.AppendRow(v, 0)
		check("View, then AppendRow", out, want[1], want[0])
		out.View(v, 0, 2)
		out.Reset()
		out.AppendNull()
		out.AppendRow(v, 1)
		check("View, then Reset", out, want[last], want[1])
		check("the source", v, want...)
	}
}
