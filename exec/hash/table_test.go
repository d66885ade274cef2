package hash

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// appendValue appends the nth value of a type, spelled in one of the ways that are equal.
func appendValue(r *rand.Rand, t *types.Type, v *vector.Vector, n int) {
	switch {
	case n == 0:
		v.AppendNull()
	case t == types.Int8:
		v.AppendInt(int64(n-2) + int64(n/30)*math.MaxInt64) // mostly close together
	case t == types.Float8:
		v.AppendFloat(math.Copysign(float64(n-1), []float64{1, -1}[r.IntN(2)/n]))
	case t == types.Numeric:
		scale := r.IntN(3)
		v.AppendNumeric(numeric.FromScaled(int64(n)*int64(math.Pow10(scale)), int32(scale)))
	case t == types.Bpchar:
		v.AppendString(fmt.Sprintf("%-*d", r.IntN(5), n))
	default:
		v.AppendString(fmt.Sprint(n)[min(1/n, 1):])
	}
}

func TestNumbersAgreeWithAMap(t *testing.T) {
	const maxColumns = 14
	defer func(normal int32) { cachedValues = normal }(cachedValues)
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 0))
		cachedValues = 10 + r.Int32N(60)
		keyTypes := make([]*types.Type, r.IntN(maxColumns+1))
		for i := range keyTypes {
			keyTypes[i] = []*types.Type{types.Int8, types.Float8, types.Numeric, types.Bpchar, types.Text}[r.IntN(5)]
		}
		table, model, values := NewTable(keyTypes), map[[maxColumns]int]int32{}, 2+r.IntN(40)
		cursor := table.Cursor()
		for range 8 {
			batch, keys := vector.NewBatch(types.Kinds(keyTypes)...), make([][maxColumns]int, r.IntN(100))
			rows := make([]int32, len(keys))
			for row := range keys {
				for i, keyType := range keyTypes {
					keys[row][i] = r.IntN(min(values, 2+len(model)/8))
					appendValue(r, keyType, batch.Columns[i], keys[row][i])
				}
				rows[row] = int32(row)
			}
			if r.IntN(2) == 0 { // Gathering turns text into dictionary codes.
				plain := batch
				batch = new(vector.Batch)
				batch.Gather(plain, rows)
			}
			for row, got := range cursor.Find(batch.Columns, len(keys)) {
				if want, known := model[keys[row]]; known && got != want || !known && got != Missing {
					t.Fatalf("seed %d: Find gives %d for %v", seed, got, keys[row])
				}
			}
			ids, _ := cursor.Add(batch.Columns, len(keys))
			for row, key := range keys {
				if _, known := model[key]; !known {
					model[key] = int32(len(model))
				}
				if ids[row] != model[key] {
					t.Fatalf("seed %d: Add gives %d for %v, want %d", seed, ids[row], key, model[key])
				}
			}
		}
		if table.Len() != len(model) {
			t.Fatalf("seed %d: %d keys, want %d", seed, table.Len(), len(model))
		}
	}
}

func TestAnEntryThatWasMissingIsFoundOnceItIsAdded(t *testing.T) {
	plain, coded := vector.New(vector.Bytes), new(vector.Vector)
	plain.AppendString("a")
	plain.AppendString("b")
	plain.Freeze()
	coded.Gather(plain, []int32{0, 1, 1, 0})
	cursor := NewTable([]*types.Type{types.Text}).Cursor()
	for added, want := range []string{"[-1 -1 -1 -1]", "[0 -1 -1 0]", "[0 1 1 0]"} {
		cursor.Add([]*vector.Vector{plain.Slice(0, added)}, added)
		for range 2 {
			if got := fmt.Sprint(cursor.Find([]*vector.Vector{coded}, coded.Len())); got != want {
				t.Errorf("with %d keys: got %s, want %s", added, got, want)
			}
		}
	}
}
