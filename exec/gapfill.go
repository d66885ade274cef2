package exec

import (
	"bytes"
	"math"
	"slices"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/builtin/timeseries"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// gapFiller streams a plan.GapFill. It holds one batch of output and the latest row, however wide the gaps.
type gapFiller struct {
	*scope
	node    *plan.GapFill
	buckets *timeseries.Buckets
	// Each series has the buckets from first on that start before finish.
	first, finish int64
	// bucket and keys are the positions of node.Bucket and of node.Series in the input.
	bucket int
	keys   []int
	fills  []*fill

	// series is the keys of the current series, and id those in comparable form. It is nil before the first.
	series *vector.Batch
	id     []byte
	// next is the first bucket that the series has not had yet.
	next int64
	out  *vector.Batch
	emit flow.Emit
}

// fill is the state of one call of locf or interpolate.
type fill struct {
	plan.Fill
	// value is the position of the first argument in the input.
	value int
	// program computes the other arguments, and options has their values once a series has needed them.
	program *eval.Program
	options []*vector.Vector
	// lastTime and lastValue hold the latest row of the series that counts, or no row.
	lastTime, lastValue vector.Vector
}

func (x *scope) gapFill(n *plan.GapFill, in *flow.Source) (*flow.Source, error) {
	input := n.Input.Output()
	g := &gapFiller{scope: x, node: n, bucket: slices.Index(input, n.Bucket), out: newBatch(n.Output())}
	if err := g.setRange(); err != nil {
		in.Close()
		return nil, err
	}
	var series []*plan.Column
	for _, key := range n.Series {
		series = append(series, key.(*plan.Column))
		g.keys = append(g.keys, slices.Index(input, key.(*plan.Column)))
	}
	for _, call := range n.Fills {
		f := &fill{Fill: call, value: slices.Index(input, call.Args[0].(*plan.Column))}
		f.program = eval.Compile(x.ctx, series, call.Args[1:]...)
		f.lastValue.Kind, f.lastTime.Kind = call.Output.Of.Kind, vector.Int
		g.fills = append(g.fills, f)
	}
	source := flow.Generate(func(emit flow.Emit) (err error) {
		defer pgerr.Catch(&err)
		g.emit = emit
		if len(g.keys) == 0 { // The one series is there even if it has no rows.
			g.beginSeries(new(vector.Batch), 0, nil)
		}
		pgerr.Check(x.Query.Drain(in, 1, func(int) flow.Emit { return g.add }))
		g.addGaps(math.MaxInt64, nil, 0)
		g.flush()
		return nil
	})
	source.Release = in.Release
	return source, nil
}

func (g *gapFiller) setRange() (err error) {
	defer pgerr.Catch(&err)
	n := g.node
	args, err := eval.Compile(g.ctx, nil, n.Args...).Eval(&vector.Batch{Rows: 1})
	pgerr.Check(err)
	g.buckets, err = timeseries.NewBuckets(g.ctx.Env, n.Function, args, 0)
	pgerr.Check(err)
	if g.buckets == nil {
		return pgerr.New(pgerr.InvalidParameterValue,
			"the width and the time zone of time_bucket_gapfill cannot be NULL")
	}
	pgerr.Check(g.buckets.CheckSteps())
	start := g.bound("start", args[len(args)-2], n.Starts, false)
	g.finish = g.bound("finish", args[len(args)-1], n.Finishes, true)
	g.first, err = g.buckets.Floor(start)
	if start >= g.finish {
		g.finish = g.first
	}
	return err
}

// bound returns the first time in the range or, for its finish, the first after it.
func (g *gapFiller) bound(name string, given *vector.Vector, implied []plan.GapBound, isFinish bool) int64 {
	if !given.IsNull(0) {
		implied = []plan.GapBound{{Value: plan.NewConst(g.node.Bucket.Of, given), Inclusive: !isFinish}}
	}
	var times []int64
	for _, bound := range implied {
		value, err := eval.Scalar(g.ctx, bound.Value)
		pgerr.Check(err)
		if value.IsNull(0) || !g.buckets.IsFinite(value.Ints[0]) {
			continue
		}
		time := value.Ints[0]
		if bound.Inclusive == isFinish && time < math.MaxInt64 {
			time++
		}
		times = append(times, time)
	}
	switch {
	case times == nil:
		pgerr.Abort(pgerr.New(pgerr.InvalidParameterValue, "the %s of time_bucket_gapfill cannot be NULL or infinite",
			name))
	case isFinish:
		return slices.Min(times)
	}
	return slices.Max(times)
}

func (g *gapFiller) add(b *vector.Batch) (err error) {
	defer pgerr.Catch(&err)
	keys := pick(nil, b, g.keys)
	for i, key := range g.node.Series {
		keys[i] = key.Type().Comparable(keys[i], new(vector.Vector))
	}
	var id []byte
	times := b.Columns[g.bucket]
	for row := range b.Rows {
		id = id[:0]
		for _, key := range keys {
			id = key.AppendKey(id, row, vector.Direction{})
		}
		if !bytes.Equal(id, g.id) {
			g.addGaps(math.MaxInt64, nil, 0)
			g.beginSeries(b, row, id)
		}
		time := timeseries.Value{Vector: times, Row: row}
		isKnown := time.IsKnown(g.node.Bucket.Of)
		if isKnown {
			g.addGaps(times.Ints[row], b, row)
			g.pass(times.Ints[row])
		} else if times.IsNull(row) || times.Ints[row] > 0 { // It sorts after all buckets.
			g.addGaps(math.MaxInt64, nil, 0)
		}
		g.addRow(b, row, isKnown)
	}
	return nil
}

func (g *gapFiller) beginSeries(b *vector.Batch, row int, id []byte) {
	g.series = (&vector.Batch{Columns: pick(nil, b, g.keys)}).Slice(row, row+1).Clone()
	g.id, g.next = append(g.id[:0], id...), g.first
	for _, f := range g.fills {
		f.options = nil
		f.lastTime.Reset()
		f.lastValue.Reset()
	}
}

// pass notes that the series has had a bucket.
func (g *gapFiller) pass(bucket int64) {
	if bucket < g.next {
		return
	}
	var ok bool
	g.next, ok = g.buckets.Next(bucket)
	if !ok {
		g.next = math.MaxInt64
	}
}

// addGaps adds the buckets before limit. The series goes on with a row of following, unless that is nil.
func (g *gapFiller) addGaps(limit int64, following *vector.Batch, row int) {
	width := len(g.out.Columns) - len(g.fills)
	for g.series != nil && g.next < min(limit, g.finish) {
		for i, column := range g.out.Columns[:width] {
			if key := slices.Index(g.keys, i); key >= 0 {
				column.AppendRow(g.series.Columns[key], 0)
			} else if i == g.bucket {
				column.AppendInt(g.next)
			} else {
				column.AppendNull()
			}
		}
		for i, f := range g.fills {
			if f.Function.GapFill == function.CarryForward {
				g.carry(f, g.out.Columns[width+i])
			} else {
				g.interpolate(f, g.out.Columns[width+i], following, row)
			}
		}
		g.pass(g.next)
		g.endRow()
	}
}

// addRow adds a row of the input. One whose bucket is NULL or infinite takes no part in filling.
func (g *gapFiller) addRow(b *vector.Batch, row int, hasBucket bool) {
	for i, column := range b.Columns {
		g.out.Columns[i].AppendRow(column, row)
	}
	for i, f := range g.fills {
		values, out := b.Columns[f.value], g.out.Columns[len(b.Columns)+i]
		if hasBucket && values.IsNull(row) && f.Function.GapFill == function.CarryForward {
			if nullIsMissing := g.option(f, 1); !nullIsMissing.IsNull(0) && nullIsMissing.Bools[0] {
				g.carry(f, out)
				continue
			}
		}
		out.AppendRow(values, row)
		if hasBucket {
			f.lastTime.Reset()
			f.lastValue.Reset()
			f.lastTime.AppendRow(b.Columns[g.bucket], row)
			f.lastValue.AppendRow(values, row)
		}
	}
	g.endRow()
}

func (g *gapFiller) option(f *fill, i int) *vector.Vector {
	if f.options == nil {
		var err error
		f.options, err = f.program.Eval(g.series)
		pgerr.Check(err)
	}
	return f.options[i]
}

func (g *gapFiller) carry(f *fill, out *vector.Vector) {
	if f.lastValue.Len() > 0 {
		out.AppendRow(&f.lastValue, 0)
	} else {
		out.AppendRow(g.option(f, 0), 0)
	}
}

// interpolate appends the value at the bucket that has just been added to the output.
func (g *gapFiller) interpolate(f *fill, out *vector.Vector, following *vector.Batch, row int) {
	line := timeseries.Line{Of: f.Output.Of}
	line.X0.Vector, line.Y0.Vector = &f.lastTime, &f.lastValue
	if f.lastValue.Len() == 0 {
		line.X0.Vector, line.Y0.Vector = g.option(f, 0), g.option(f, 1)
	}
	if following == nil {
		line.X1.Vector, line.Y1.Vector = g.option(f, 2), g.option(f, 3)
	} else {
		line.X1 = timeseries.Value{Vector: following.Columns[g.bucket], Row: row}
		line.Y1 = timeseries.Value{Vector: following.Columns[f.value], Row: row}
	}
	time := g.node.Bucket.Of
	if !line.X0.IsKnown(time) || !line.X1.IsKnown(time) || line.Y0.IsNull(0) || line.Y1.IsNull(line.Y1.Row) {
		out.AppendNull()
		return
	}
	line.AppendAt(out, timeseries.Value{Vector: g.out.Columns[g.bucket], Row: g.out.Rows})
}

func (g *gapFiller) endRow() {
	g.out.Rows++
	if g.out.Rows >= vector.BatchRows || g.out.VariableBytes(0, g.out.Rows) >= vector.BatchBytes {
		g.flush()
	}
}

func (g *gapFiller) flush() {
	pgerr.Check(g.Query.Err())
	if g.out.Rows > 0 {
		pgerr.Check(g.emit(g.out))
		g.out.Reset()
	}
}
