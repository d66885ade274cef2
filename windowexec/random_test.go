package windowexec

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/sql/vector/vectortest"
	"github.com/orieldb/oriel/windowexec/internal/block"
)

var seeds = flag.Int("seeds", 400, "how many random windows to try")

// trial is a random window over random sorted rows.
type trial struct {
	*rand.Rand
	Window
	rows *vector.Batch
}

func newTrial(seed int) *trial {
	r := rand.New(rand.NewPCG(uint64(seed), 2))
	n := vectortest.Pick(r, 1, 9, 70, 150, 220)
	columns := []*types.Type{
		vectortest.Pick(r, types.Int4, types.Text),
		vectortest.Pick(r, types.Int4, types.Int8, types.Float8, types.Numeric, types.Timestamp, types.Interval),
		types.Text,
	}
	unsorted := &vector.Batch{Rows: n}
	var directions []vector.Direction
	for _, t := range columns {
		unsorted.Columns = append(unsorted.Columns, vectortest.Column(r, t, n))
		directions = append(directions, vector.Direction{Descending: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0})
	}
	tr := &trial{Rand: r}
	if r.IntN(3) > 0 {
		tr.Partition = []Operand{Column(0, columns[0])}
	} else {
		unsorted.Columns[0] = vector.OfNulls(columns[0].Kind, n)
	}
	tr.rows = vectortest.Sorted(unsorted, columns, directions)
	tr.Order = []Key{{Column(1, columns[1]), directions[1]}, {Column(2, columns[2]), directions[2]}}
	return tr
}

func (tr *trial) add(v *vector.Vector, t *types.Type) Operand {
	tr.rows.Columns = append(tr.rows.Columns, v)
	return Column(len(tr.rows.Columns)-1, t)
}

func (tr *trial) column(choices ...*types.Type) Operand {
	t := vectortest.Pick(tr.Rand, choices...)
	return tr.add(vectortest.Column(tr.Rand, t, tr.rows.Rows), t)
}

// oneOrMany returns a constant or, less often, a column of such values.
func (tr *trial) oneOrMany(t *types.Type, appendValue func(v *vector.Vector)) Operand {
	v := vector.New(t.Kind)
	if appendValue(v); tr.IntN(4) > 0 {
		return Constant(v, t)
	}
	for v.Len() < tr.rows.Rows {
		appendValue(v)
	}
	return tr.add(v, t)
}

func (tr *trial) counts(choices ...int64) Operand {
	return tr.oneOrMany(types.Int4, func(v *vector.Vector) {
		if v.AppendInt(vectortest.Pick(tr.Rand, choices...)); tr.IntN(12) == 0 {
			v.SetNull(v.Len() - 1)
		}
	})
}

func (tr *trial) offset(mode Mode) Operand {
	t := tr.Order[0].op.Type
	if mode != Range || t == types.Int4 {
		t = types.Int8
	} else if t == types.Timestamp {
		t = types.Interval
	}
	return tr.oneOrMany(t, func(v *vector.Vector) {
		x, unusual := vectortest.Pick[int64](tr.Rand, 0, 1, 2, 5, 17, 40, 100), tr.IntN(8) == 0
		switch {
		case t == types.Int8 && unusual:
			v.AppendInt(math.MaxInt64)
		case t == types.Int8:
			v.AppendInt(x)
		case t == types.Float8 && unusual:
			v.AppendFloat(math.Inf(1))
		case t == types.Float8:
			v.AppendFloat(float64(x) / 2)
		case t == types.Numeric:
			v.AppendNumeric(numeric.FromScaled(x*5, int32(tr.IntN(4))))
		default:
			v.AppendInterval(datetime.Interval{Days: int32(x), Months: int32(tr.IntN(2))})
		}
	})
}

func (tr *trial) frame(mode Mode) *Frame {
	start := BoundKind(tr.IntN(4))
	f := &Frame{Mode: mode, Start: Bound{Kind: start}, End: Bound{Kind: max(start, BoundKind(1+tr.IntN(4)))}}
	for _, b := range []*Bound{&f.Start, &f.End} {
		if b.Kind == Preceding || b.Kind == Following {
			b.Offset = tr.offset(mode)
		}
	}
	if tr.IntN(2) == 0 {
		f.Exclusion = Exclusion(tr.IntN(4))
	}
	return f
}

func (tr *trial) call() Call {
	c := Call{Frame: tr.frame(Mode(tr.IntN(3))), IgnoredKeys: 1}
	if c.Frame.Mode != Range {
		c.IgnoredKeys = tr.IntN(3)
	}
	pick := func(names string) string { return vectortest.Pick(tr.Rand, strings.Fields(names)...) }
	numbers := []*types.Type{types.Int4, types.Int8, types.Float8, types.Numeric}
	ordered := append(slices.Clone(numbers), types.Text, types.Interval)
	switch tr.IntN(16) {
	case 0:
		if c.Function = pick("row_number rank dense_rank percent_rank cume_dist ntile"); c.Function == "ntile" {
			c.Args = []Operand{tr.counts(1, 3, 7, 1000)}
		}
		return c
	case 1:
		value := tr.column(ordered...)
		c.Function, c.IgnoreNulls = pick("lead lag"), tr.IntN(2) == 0
		fallback := tr.oneOrMany(value.op.Type, func(v *vector.Vector) { v.Append(vectortest.Column(tr.Rand, value.op.Type, 1), 0, 1) })
		c.Args = []Operand{value, tr.counts(0, 1, 2, -3, 50), fallback}[:2+tr.IntN(2)]
		return c
	case 2:
		c.Function, c.Args, c.IgnoreNulls = pick("first_value last_value nth_value"), []Operand{tr.column(ordered...)}, tr.IntN(2) == 0
		if c.Function == "nth_value" {
			c.Args = append(c.Args, tr.counts(1, 2, 20))
		}
		return c
	case 3, 4, 5:
		c.Function, c.Args = pick("sum sum avg var_pop stddev_samp"), []Operand{tr.column(numbers...)}
	case 6, 7:
		c.Function, c.Args = pick("min max"), []Operand{tr.column(ordered...)}
	case 8:
		c.Function, c.Args = "count", []Operand{tr.column(ordered...)}[:min(tr.IntN(4), 1)]
	case 9:
		c.Function, c.Args = "array_agg", []Operand{tr.column(types.Int4, types.Text)}
		if tr.IntN(2) == 0 {
			c.OrderBy = []Key{{tr.column(ordered...), vector.Direction{Descending: true}}}
		}
	case 10:
		c.Function, c.Args = pick("bool_and bool_or"), []Operand{tr.column(types.Bool)}
	case 11:
		c.Function, c.Args = pick("regr_sxx regr_syy regr_avgx regr_avgy"), []Operand{tr.column(types.Float8), tr.column(types.Float8)}
	case 12, 13:
		c.Function, c.Args = "stepwise_sum", []Operand{tr.column(types.Int4)}
		c.Aggregate, c.Result = stepwiseSum(tr.IntN(2) == 0), types.Int8
	default:
		tr.orderedSet(&c, pick("percentile_cont percentile_disc mode"), ordered)
	}
	c.Distinct = len(c.Args) == 1 && len(c.OrderBy) == 0 && tr.IntN(4-2*block.Bit(c.Function == "count")) == 0
	if tr.IntN(4) == 0 {
		c.Filter = tr.column(types.Bool)
	}
	return c
}

func (tr *trial) orderedSet(c *Call, name string, ordered []*types.Type) {
	if name == "percentile_cont" {
		ordered = []*types.Type{types.Float8, types.Interval}
	}
	value := tr.column(ordered...)
	fraction := tr.oneOrMany(types.Float8, func(v *vector.Vector) { v.AppendFloat(vectortest.Pick(tr.Rand, 0, 0.3, 0.5, 1)) })
	if tr.IntN(6) == 0 {
		fractions := vector.New(vector.Bytes)
		fractions.AppendBytes(types.PackArray(nil, vector.OfFloats(0.9, 0.25)))
		fraction = Constant(fractions, types.Float8.Array)
	}
	c.Function, c.Args = name, []Operand{fraction, value}[block.Bit(name == "mode"):]
	c.OrderBy = []Key{{value, vector.Direction{Descending: tr.IntN(2) == 0}}}
}

func setBlockShift(t *testing.T, shift int) {
	old := block.Shift
	block.Shift = shift
	t.Cleanup(func() { block.Shift = old })
}

// evaluateShuffled is Evaluate by several workers, who take the blocks in any order.
func evaluateShuffled(t *testing.T, r *rand.Rand, w Window, rows *vector.Batch) (*vector.Batch, *Plan) {
	plan, err := Compile(w)
	if err != nil {
		t.Fatal(err)
	}
	workers := make([]*Worker, 1+r.IntN(3))
	for i := range workers {
		workers[i] = plan.NewWorker(t.Context(), nil)
	}
	blocks, err := workers[0].Prepare(BatchInput(rows), workers[1:]...)
	if err != nil {
		t.Fatal(err)
	}
	order, parts := r.Perm(len(blocks)), make([]vector.Batch, len(blocks))
	if r.IntN(2) == 0 {
		slices.Sort(order)
	}
	for _, i := range order {
		if err := vectortest.Pick(r, workers...).Evaluate(blocks[i], func(lo, hi int, results []*vector.Vector) error {
			parts[i].Append(&vector.Batch{Columns: results}, 0, hi-lo)
			return nil
		}); err != nil {
			t.Fatal(err)
		}
	}
	all := new(vector.Batch)
	for i := range parts {
		all.Append(&parts[i], 0, parts[i].Rows)
	}
	return all, plan
}

func TestEveryStrategyAgreesWithTheModel(t *testing.T) {
	used := map[string]bool{}
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			tr := newTrial(seed)
			var want []*vector.Vector
			for range 4 {
				c := tr.call()
				column, err := evaluateByModel(tr.Window, c, tr.rows)
				if err != nil {
					t.Fatal(err)
				}
				tr.Calls, want = append(tr.Calls, c), append(want, column)
			}
			for _, tr.Strategy = range []Strategy{Auto, Auto, SegmentTree, Naive} {
				setBlockShift(t, vectortest.Pick(tr.Rand, 2, 4, 6, 14))
				got, plan := evaluateShuffled(t, tr.Rand, tr.Window, tr.rows)
				for i, c := range tr.Calls {
					used[plan.Algorithm(i)] = true
					rounds := tr.Strategy != Naive && slices.Contains([]string{"var_pop", "stddev_samp", "regr_sxx", "regr_syy"}, c.Function)
					if row := firstDifference(got.Columns[i], want[i], rounds); row >= 0 {
						t.Fatalf("%s by %s in blocks of %d, mode %d, bounds %d to %d, exclusion %d: row %d is %s, want %s", c.Function, plan.Algorithm(i),
							1<<block.Shift, c.Frame.Mode, c.Frame.Start.Kind, c.Frame.End.Kind, c.Frame.Exclusion, row, vectortest.Show(got.Columns[i], row), vectortest.Show(want[i], row))
					}
				}
			}
		})
	}
	for _, a := range algorithms {
		if !used[a.name] && !t.Failed() {
			t.Errorf("no trial used %s", a.name)
		}
	}
}

func firstDifference(got, want *vector.Vector, rounds bool) int {
	for row := range want.Len() {
		near := rounds && want.Kind == vector.Float && got.IsNull(row) == want.IsNull(row) &&
			math.Abs(got.Floats[row]-want.Floats[row]) <= 1e-9*math.Abs(want.Floats[row])
		if !near && vectortest.Show(got, row) != vectortest.Show(want, row) {
			return row
		}
	}
	return -1
}

func TestGroupsIsRangeOverDenseRank(t *testing.T) {
	for seed := range 100 {
		setBlockShift(t, 2+seed%5)
		tr := newTrial(seed)
		tr.Calls = []Call{{Function: "dense_rank"}, {Function: "sum", Args: []Operand{tr.column(types.Int4)}, Frame: tr.frame(Groups)}}
		want, _ := evaluateShuffled(t, tr.Rand, tr.Window, tr.rows)
		tr.Order, tr.Calls[1].Frame.Mode = []Key{{Operand: tr.add(want.Columns[0], types.Int8)}}, Range
		got, _ := evaluateShuffled(t, tr.Rand, tr.Window, tr.rows)
		if difference := vectortest.Difference(got, want); difference != "" {
			t.Fatalf("seed %d: %s", seed, difference)
		}
	}
}

// Floats that do round must come out the same whatever else is in the input, and where the rules
// promise it, as in row order.
func TestFloatsDependOnlyOnTheirPartition(t *testing.T) {
	setBlockShift(t, 7)
	for seed := range 300 {
		tr := newTrial(seed)
		values := vector.New(vector.Float)
		for range tr.rows.Rows {
			values.AppendFloat(tr.NormFloat64() * math.Pow10(tr.IntN(12)))
		}
		if seed%2 == 0 { // This sends its whole block to the general algebra.
			values.Floats[0] = math.NaN()
		}
		f := tr.frame(Mode(tr.IntN(3)))
		c := Call{Function: vectortest.Pick(tr.Rand, "sum", "avg", "var_pop"), Args: []Operand{tr.add(values, types.Float8)}, Frame: f, IgnoredKeys: 1}
		if seed%3 == 0 {
			c.Function, c.Args = vectortest.Pick(tr.Rand, "corr", "covar_samp", "regr_intercept"), append(c.Args, tr.column(types.Float8))
		}
		tr.Calls, tr.Strategy = []Call{c, {Function: "count", Frame: f, IgnoredKeys: 1}, {Function: "row_number"}}, Strategy(tr.IntN(2))
		all, plan := evaluateShuffled(t, tr.Rand, tr.Window, tr.rows)

		last := tr.rows.Rows - int(all.Columns[2].Ints[tr.rows.Rows-1])
		alone, _ := evaluateShuffled(t, tr.Rand, tr.Window, tr.rows.Slice(last, tr.rows.Rows))
		if difference := vectortest.Difference(alone, all.Slice(last, all.Rows)); difference != "" {
			t.Fatalf("seed %d, the last partition alone: %s", seed, difference)
		}
		inOrder, err := evaluateByModel(tr.Window, c, tr.rows)
		if err != nil {
			t.Fatal(err)
		}
		running := f.Start.Kind == UnboundedPreceding && f.Exclusion == ExcludeNothing && plan.Algorithm(0) == "two stacks"
		for row, size := range all.Columns[1].Ints {
			if got, want := vectortest.Show(all.Columns[0], row), vectortest.Show(inOrder, row); (running || size <= 32) && got != want {
				t.Fatalf("seed %d, row %d of a frame of %d: got %s, want %s", seed, row, size, got, want)
			}
		}
	}
}
