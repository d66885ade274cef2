// Package vectortest makes awkward columns for tests. It is a part of the server, not an API.
package vectortest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Pick returns one of the choices.
func Pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// Column returns n random values of a type. From call to call it varies how many are distinct,
// how skewed they are, and whether there are NULLs, extremes, and equal values spelled differently.
// Its floats are small multiples of a quarter, so that their sums are exact in any order.
func Column(r *rand.Rand, t *types.Type, n int) *vector.Vector {
	distinct, nulls := Pick(r, 1, 3, 20, n+1, 4*n+1), Pick(r, 0, 0, 0, 0.1, 0.9)
	skew, odd := Pick(r, 0, 0, 0.7), Pick(r, 0, 0, 0.02, 0.3)
	prefix := strings.Repeat("p", Pick(r, 0, 5, 30))
	v := vector.New(t.Kind)
	for range n {
		x := int64(r.IntN(distinct) - distinct/3)
		if r.Float64() < skew {
			x = 1
		}
		if r.Float64() < odd {
			appendOdd(r, v, t, x)
		} else {
			appendPlain(v, t, x, prefix)
		}
		if r.Float64() < nulls {
			v.SetNull(v.Len() - 1)
		}
	}
	return v
}

func appendPlain(v *vector.Vector, t *types.Type, x int64, prefix string) {
	switch {
	case t.Kind == vector.Bool:
		v.AppendBool(x&1 == 1)
	case t.Kind == vector.Float:
		v.AppendFloat(float64(x) / 4)
	case t.Kind == vector.Numeric:
		v.AppendNumeric(numeric.FromScaled(25*x, 2))
	case t.Kind == vector.Interval:
		v.AppendInterval(datetime.Interval{Days: int32(x)})
	case t.Kind == vector.Bytes:
		v.AppendString(fmt.Sprint(prefix, x%3, prefix, x))
	case t == types.Timestamp:
		v.AppendInt(x * 11 * 3600 * datetime.MicrosPerSecond)
	default:
		v.AppendInt(x)
	}
}

func appendOdd(r *rand.Rand, v *vector.Vector, t *types.Type, x int64) {
	switch {
	case t.Kind == vector.Float:
		v.AppendFloat(Pick(r, math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 0))
	case t.Kind == vector.Numeric:
		v.AppendNumeric(Pick(r, numeric.FromInt(x/4), numeric.FromScaled(250*x, 3), numeric.FromInt128(x, 7, 1), numeric.NaN()))
	case t.Kind == vector.Interval:
		v.AppendInterval(datetime.Interval{Months: 1, Days: int32(x - 30)})
	case t.Kind == vector.Bytes:
		v.AppendString(Pick(r, "", " ", "1", "1  ", "1\x00", "\xff\xff\xff\xff\xff\xff\xff\xff"))
	case t == types.Int8:
		v.AppendInt(Pick(r, math.MinInt64, math.MaxInt64, x<<40, r.Int64()))
	default:
		appendPlain(v, t, x, "")
	}
}

// Sorted returns the rows of b in the order of its first columns, by a plain stable sort.
func Sorted(b *vector.Batch, columns []*types.Type, directions []vector.Direction) *vector.Batch {
	rows := make([]int32, b.Rows)
	for i := range rows {
		rows[i] = int32(i)
	}
	keys := make([]*vector.Vector, len(directions))
	for c := range keys {
		keys[c] = columns[c].Comparable(b.Columns[c], new(vector.Vector))
	}
	slices.SortStableFunc(rows, func(i, j int32) (order int) {
		for c := 0; c < len(keys) && order == 0; c++ {
			order = directions[c].Compare(keys[c], int(i), keys[c], int(j))
		}
		return order
	})
	sorted := new(vector.Batch)
	sorted.Gather(b, rows)
	return sorted
}

// Show spells a value, so that two are spelled alike only if they would print alike.
func Show(v *vector.Vector, row int) string {
	switch {
	case v.IsNull(row):
		return "NULL"
	case v.Kind == vector.Float:
		return fmt.Sprint(v.Floats[row])
	case v.Kind == vector.Numeric:
		return v.Numeric(row).String()
	case v.Kind == vector.Int:
		return fmt.Sprint(v.Ints[row])
	}
	return fmt.Sprintf("%q", v.Pack(nil, row))
}

// Difference describes the first place where two batches differ, or returns "".
func Difference(got, want *vector.Batch) string {
	if got.Rows != want.Rows {
		return fmt.Sprintf("got %d rows, want %d", got.Rows, want.Rows)
	}
	var a, b []byte
	for row := range want.Rows {
		for c, column := range want.Columns {
			a, b = got.Columns[c].Pack(a[:0], row), column.Pack(b[:0], row)
			if !slices.Equal(a, b) && Show(got.Columns[c], row) != Show(column, row) {
				return fmt.Sprintf("row %d, column %d: got %s, want %s", row, c, Show(got.Columns[c], row), Show(column, row))
			}
		}
	}
	return ""
}
