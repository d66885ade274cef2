package vector_test

import (
	"math/rand/v2"
	"testing"

	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/sql/vector/vectortest"
)

func TestConcatenationAgreesWithAppend(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		typ := vectortest.Pick(r, types.Int8, types.Float8, types.Numeric, types.Text, types.Bool, types.Interval)
		want := vector.New(typ.Kind)
		parts := make([]*vector.Vector, 1+r.IntN(4))
		for i := range parts {
			all := vectortest.Column(r, typ, 20)
			parts[i] = all.Slice(r.IntN(11), 10+r.IntN(2)*10)
			if r.IntN(3) == 0 { // Text gets codes.
				parts[i] = new(vector.Vector)
				parts[i].Gather(all, []int32{7, 3, 3, 19})
			}
			want.Append(parts[i], 0, parts[i].Len())
		}
		c := vector.NewConcatenation(parts)
		for _, i := range r.Perm(len(parts)) {
			c.Copy(i)
		}
		batchOf := func(v *vector.Vector) *vector.Batch {
			return &vector.Batch{Columns: []*vector.Vector{v}, Rows: v.Len()}
		}
		if difference := vectortest.Difference(batchOf(c.Whole), batchOf(want)); difference != "" {
			t.Fatal(typ.Name, difference)
		}
	}
}
