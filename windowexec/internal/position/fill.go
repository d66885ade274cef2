package position

import (
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/sql/builtin/timeseries"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
)

type filler struct {
	cursor     *block.Cursor
	value, key block.Operand
	// points are the rows that have both a value and a finite key.
	points *block.Marks
	// near has, for each row, the two points before it and the two after, and then first the two that it uses.
	near     [4][]int32
	fetchers [4]block.Fetcher
	out      vector.Vector
}

// Fill evaluates fill. A NULL gets its value from the line through the points on either side of it or,
// at an end of the partition, through the nearest two.
func Fill(c *block.Cursor, value, key block.Operand) Evaluator {
	f := &filler{cursor: c, value: value, key: key}
	f.out.Kind = value.Type.Kind
	f.points = block.NewMarks(c, func(flags []bool, at int) {
		values, keys := c.Values(value, at), c.Values(key, at)
		for row := range flags {
			flags[row] = !values.IsNull(row) && f.isKnown(keys, row)
		}
	})
	return f.evaluate
}

func (f *filler) isKnown(keys *vector.Vector, row int) bool {
	return timeseries.Value{Vector: keys, Row: row}.IsKnown(f.key.Type)
}

func (f *filler) evaluate() *vector.Vector {
	c := f.cursor
	c.Use(f.value, nil)
	values, keys := c.Values(f.value, c.Block), c.Values(f.key, c.Block)
	if !values.MayHaveNulls() {
		return values
	}
	f.choosePoints(values, keys)
	fetch := func(n int, op block.Operand) timeseries.Value {
		return timeseries.Value{Vector: f.fetchers[n].Fetch(c, op, f.near[n/2], block.Operand{})}
	}
	line := timeseries.Line{
		X0: fetch(0, f.key), Y0: fetch(1, f.value), X1: fetch(2, f.key), Y1: fetch(3, f.value),
		Of: f.value.Type, Truncates: true,
	}
	f.out.Reset()
	for row, first := range f.near[0] {
		if first == block.Null {
			f.out.AppendRow(values, row)
			continue
		}
		line.X0.Row, line.Y0.Row = row, row
		line.X1.Row, line.Y1.Row = row, row
		line.AppendAt(&f.out, timeseries.Value{Vector: keys, Row: row})
	}
	return &f.out
}

// choosePoints leaves in near[0] and near[1] the points of each row, or block.Null if it stays as it is.
func (f *filler) choosePoints(values, keys *vector.Vector) {
	c := f.cursor
	marked, first := f.points.In(c.Block)
	for n := range f.near {
		f.near[n] = alloc.Resize(f.near[n], c.Len())
	}
	for row := range c.Len() {
		isGap := values.Nulls[row] && f.isKnown(keys, row)
		for n := range f.near {
			f.near[n][row] = block.Null
			if isGap {
				f.near[n][row] = max(first+marked.Before[row]+int32(n)-2, block.Null)
			}
		}
	}
	for _, numbers := range f.near {
		f.points.Locate(numbers)
	}
	for _, part := range c.Parts {
		for row := part.Lo - c.Lo; row < part.Hi-c.Lo; row++ {
			has := func(n int) bool { return part.Start <= f.near[n][row] && f.near[n][row] < part.End }
			from, to := 1, 2
			switch {
			case has(1) && has(2):
			case has(1):
				from, to = 1-block.Bit(has(0)), 1
			case has(2):
				from, to = 2, 2+block.Bit(has(3))
			default:
				f.near[1][row], f.near[2][row] = block.Null, block.Null
			}
			f.near[0][row], f.near[1][row] = f.near[from][row], f.near[to][row]
		}
	}
}
