package cluster

import (
	"bytes"
	"slices"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/distribute"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// The borders between ranges come from a job of their own, which samples the keys. They decide only how
// evenly the tasks are loaded, and never an answer.

// sampleRows is the least number of keys that a task sends, if it has so many. Each range then rests on as many.
const sampleRows = 256

// positionBits is how many of the low bits of a position count a task's rows.
const positionBits = 40

// keyColumns returns rows with their positions added if the borders need those, and where the keys are in them.
func (t *task) keyColumns(rows *flow.Source, borders *distribute.Borders) (*flow.Source, []int) {
	columns := t.Root.Output()
	if borders.Positioned {
		columns = append(slices.Clip(columns), borders.Keys[len(borders.Keys)-1].Expr.(*plan.Column))
		rows = t.withPositions(rows)
	}
	var positions []int
	for _, key := range borders.Keys {
		positions = append(positions, slices.Index(columns, key.Expr.(*plan.Column)))
	}
	return rows, positions
}

func (t *task) withPositions(rows *flow.Source) *flow.Source {
	next, positions := int64(t.number)<<positionBits, vector.New(vector.Int)
	numbered := flow.Generate(func(emit flow.Emit) error {
		return rows.Each(func(b *vector.Batch) error {
			positions.Resize(b.Rows)
			for row := range positions.Ints {
				positions.Ints[row] = next
				next++
			}
			return emit(&vector.Batch{Columns: append(slices.Clip(b.Columns), positions), Rows: b.Rows})
		})
	})
	numbered.Rows, numbered.Release = rows.Rows, rows.Release
	return numbered
}

func pick(b *vector.Batch, positions []int) *vector.Batch {
	picked := &vector.Batch{Rows: b.Rows}
	for _, position := range positions {
		picked.Columns = append(picked.Columns, b.Columns[position])
	}
	return picked
}

// sendSample sends the splitting keys of every so many rows, and then that number.
func (t *task) sendSample(rows *flow.Source, borders *distribute.Borders) error {
	rows, positions := t.keyColumns(rows, borders)
	sample := new(vector.Batch)
	stride, next := 1, 0
	err := t.each(rows, func(b *vector.Batch) error {
		keys := pick(b, positions[:borders.Splitting])
		for ; next < b.Rows; next += stride {
			sample.Append(keys, next, next+1)
			if sample.Rows < 2*sampleRows {
				continue
			}
			thinned := new(vector.Batch)
			for row := 1; row < sample.Rows; row += 2 {
				thinned.Append(sample, row, row+1)
			}
			sample, stride = thinned, 2*stride
		}
		next -= b.Rows
		return nil
	})
	if err != nil {
		return err
	}
	sample.Columns = append(sample.Columns, vector.OfInts(slices.Repeat([]int64{int64(stride)}, sample.Rows)...))
	return t.out.add(0, sample)
}

// chooseSplitters returns the keys at which all ranges but the first begin: different ones, in order, and fewer
// than tasks. It has a vector for each of the splitting keys.
func chooseSplitters(samples *flow.Source, borders *distribute.Borders, tasks int) []*vector.Vector {
	all := new(vector.Batch)
	// A sample that an error has cut short will do: the rows will fail again where that counts.
	_ = samples.Each(func(b *vector.Batch) error {
		all.Append(b, 0, b.Rows)
		return nil
	})
	keys := borders.Keys[:borders.Splitting]
	splitters := make([]*vector.Vector, len(keys))
	for i, key := range keys {
		splitters[i] = vector.New(key.Expr.Type().Kind)
	}
	if all.Rows == 0 {
		return splitters
	}
	encoded, rows := make([][]byte, all.Rows), make([]int, all.Rows)
	for i, key := range keys {
		values := key.Expr.Type().Comparable(all.Columns[i], new(vector.Vector))
		for row := range encoded {
			encoded[row] = values.AppendKey(encoded[row], row, key.Direction)
		}
	}
	weights := all.Columns[len(keys)].Ints
	var total, before int64
	for row := range rows {
		rows[row] = row
		total += weights[row]
	}
	slices.SortStableFunc(rows, func(a, b int) int { return bytes.Compare(encoded[a], encoded[b]) })
	for i, row := range rows {
		isDue := before*int64(tasks) >= total*int64(splitters[0].Len()+1)
		if isDue && !bytes.Equal(encoded[row], encoded[rows[i-1]]) {
			for k, splitter := range splitters {
				splitter.AppendRow(all.Columns[k], row)
			}
		}
		before += weights[row]
	}
	return splitters
}
