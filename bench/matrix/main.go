// Command matrix shows, at the executor, that no frame is quadratic. It times every function in
// every mode and exclusion on one partition, as the partition grows and as the frame widens,
// and then the three strategies on a shrinking sum. It fails if a figure is out of bounds.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"regexp"
	"slices"
	"time"

	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
	w "github.com/orieldb/oriel/windowexec"
)

const (
	fewRows, manyRows = 200_000, 2_000_000
	narrow, wide      = 100, 100_000

	maxGrowth, maxWidening = 15, 3
	minOverNaive           = 1000
)

var (
	only = flag.String("only", "", "time only the functions whose names match this regular expression")
	runs = flag.Int("runs", 5, "runs of each case; the median counts")
)

// The columns. Four rows share each key.
var (
	key     = w.Column(0, types.Int8)
	integer = w.Column(1, types.Int4)
	float   = w.Column(2, types.Float8)
	decimal = w.Column(3, types.Numeric)
	flagged = w.Column(4, types.Bool)
)

func makeRows(n int) *vector.Batch {
	b, r := vector.NewBatch(vector.Int, vector.Int, vector.Float, vector.Numeric, vector.Bool), rand.New(rand.NewPCG(1, 1))
	for b.Rows = 0; b.Rows < n; b.Rows++ {
		b.Columns[0].AppendInt(int64(b.Rows / 4))
		b.Columns[1].AppendInt(r.Int64N(1000))
		b.Columns[2].AppendFloat(r.Float64())
		b.Columns[3].AppendNumeric(numeric.FromScaled(r.Int64N(100000), 2))
		b.Columns[4].AppendBool(r.IntN(2) == 0)
		if r.IntN(10) == 0 {
			b.Columns[1].SetNull(b.Rows)
		}
	}
	return b
}

func count(n int) w.Operand { return w.Constant(vector.OfInts(int64(n)), types.Int8) }

func args(list ...w.Operand) []w.Operand { return list }

var functions = []struct {
	name string
	call w.Call
}{
	{"count", w.Call{Function: "count", Args: args(integer)}},
	{"sum", w.Call{Function: "sum", Args: args(integer)}},
	{"sum of numeric", w.Call{Function: "sum", Args: args(decimal)}},
	{"avg with FILTER", w.Call{Function: "avg", Args: args(float), Filter: flagged}},
	{"max", w.Call{Function: "max", Args: args(float)}},
	{"stddev", w.Call{Function: "stddev", Args: args(float)}},
	{"bit_xor", w.Call{Function: "bit_xor", Args: args(integer)}},
	{"nth_value IGNORE NULLS", w.Call{Function: "nth_value", Args: args(integer, count(50)), IgnoreNulls: true}},
	{"count DISTINCT", w.Call{Function: "count", Args: args(integer), Distinct: true}},
	{"median", w.Call{Function: "percentile_cont", Args: args(w.Constant(vector.OfFloats(0.5), types.Float8), float), OrderBy: []w.Key{{Operand: float}}}},
	{"mode", w.Call{Function: "mode", Args: args(integer), OrderBy: []w.Key{{Operand: integer}}}},
}

// seconds returns the mean time for one of the partitions.
func seconds(call w.Call, frame w.Frame, strategy w.Strategy, partitions ...*vector.Batch) float64 {
	call.Frame = &frame
	plan, err := w.Compile(w.Window{Order: []w.Key{{Operand: key}}, Calls: []w.Call{call}, Strategy: strategy})
	start := time.Now()
	for i := 0; i < len(partitions) && err == nil; i++ {
		err = evaluate(plan, partitions[i])
	}
	if err != nil {
		log.Fatal(err)
	}
	return time.Since(start).Seconds() / float64(len(partitions))
}

// medians repeats a measurement of several figures, and returns the median of each. A ratio is
// taken within one run, as a shared machine changes its speed from one second to the next.
func medians(measure func() []float64) []float64 {
	samples := make([][]float64, *runs)
	for i := range samples {
		samples[i] = measure()
	}
	middle := make([]float64, len(samples[0]))
	for figure := range middle {
		slices.SortFunc(samples, func(a, b []float64) int { return cmp.Compare(a[figure], b[figure]) })
		middle[figure] = samples[len(samples)/2][figure]
	}
	return middle
}

func evaluate(plan *w.Plan, rows *vector.Batch) error {
	worker := plan.NewWorker(context.Background(), nil)
	blocks, err := worker.Prepare(w.BatchInput(rows))
	for ; len(blocks) > 0 && err == nil; blocks = blocks[1:] {
		err = worker.Evaluate(blocks[0], func(int, int, []*vector.Vector) error { return nil })
	}
	return err
}

// sliding returns a frame of about so many rows, around the current one.
func sliding(mode w.Mode, exclusion w.Exclusion, width int) w.Frame {
	if mode != w.Rows {
		width /= 4
	}
	return w.Frame{
		Mode: mode, Exclusion: exclusion,
		Start: w.Bound{Kind: w.Preceding, Offset: count(width / 2)}, End: w.Bound{Kind: w.Following, Offset: count(width / 2)},
	}
}

func shrinking(mode w.Mode, exclusion w.Exclusion) w.Frame {
	return w.Frame{Mode: mode, Exclusion: exclusion, Start: w.Bound{Kind: w.CurrentRow}, End: w.Bound{Kind: w.UnboundedFollowing}}
}

func main() {
	flag.Parse()
	filter, err := regexp.Compile(*only)
	if err != nil {
		log.Fatal(err)
	}
	many := makeRows(manyRows)
	if flat, fast := printMatrix(many, filter), printStrategies(many); !flat || !fast {
		log.Fatal("a figure is out of bounds")
	}
}

func printMatrix(many *vector.Batch, filter *regexp.Regexp) bool {
	fmt.Println("The worst of 3 modes and 4 exclusions, on one thread:")
	fmt.Println("\n| function | ns a row, sliding | 200K to 2M rows, sliding | 200K to 2M rows, shrinking | width 100 to 100,000 |\n|---|--:|--:|--:|--:|")
	// The small case is timed on each tenth of the rows in turn, so that both cases run equally long.
	var few []*vector.Batch
	for lo := 0; lo < manyRows; lo += fewRows {
		few = append(few, many.Slice(lo, lo+fewRows))
	}
	ok := true
	for _, f := range functions {
		if !filter.MatchString(f.name) {
			continue
		}
		var cost, slidingGrowth, shrinkingGrowth, widening float64
		for mode := w.Range; mode <= w.Groups; mode++ {
			for exclusion := w.ExcludeNothing; exclusion <= w.ExcludeTies; exclusion++ {
				timed := func(frame w.Frame, rows ...*vector.Batch) float64 { return seconds(f.call, frame, w.Auto, rows...) }
				figures := medians(func() []float64 {
					small, large := timed(sliding(mode, exclusion, narrow), few...), timed(sliding(mode, exclusion, narrow), many)
					widened := timed(sliding(mode, exclusion, wide), many)
					shrinks := timed(shrinking(mode, exclusion), many) / timed(shrinking(mode, exclusion), few...)
					return []float64{large * 1e9 / manyRows, large / small, shrinks, widened / large}
				})
				cost, slidingGrowth = max(cost, figures[0]), max(slidingGrowth, figures[1])
				shrinkingGrowth, widening = max(shrinkingGrowth, figures[2]), max(widening, figures[3])
			}
		}
		fmt.Printf("| %s | %.0f | %.1f | %.1f | %.1f |\n", f.name, cost, slidingGrowth, shrinkingGrowth, widening)
		ok = ok && max(slidingGrowth, shrinkingGrowth) <= maxGrowth && widening <= maxWidening
	}
	return ok
}

func printStrategies(many *vector.Batch) bool {
	const naiveRows = 50_000
	fmt.Println("\nA shrinking sum, in milliseconds:")
	fmt.Println("\n| rows | auto | segment_tree | naive | naive / auto |\n|--:|--:|--:|--:|--:|")
	ok := true
	for _, n := range []int{5_000, 10_000, 25_000, naiveRows, 100_000, 200_000} {
		timed := func(strategy w.Strategy) float64 {
			return medians(func() []float64 {
				return []float64{1000 * seconds(w.Call{Function: "sum", Args: args(integer)}, shrinking(w.Rows, w.ExcludeNothing), strategy, many.Slice(0, n))}
			})[0]
		}
		auto := timed(w.Auto)
		fmt.Printf("| %d | %.2f | %.2f |", n, auto, timed(w.SegmentTree))
		if n > naiveRows {
			fmt.Println(" | |")
			continue
		}
		naive := timed(w.Naive)
		fmt.Printf(" %.0f | %.0f |\n", naive, naive/auto)
		ok = ok && (n < naiveRows || naive/auto >= minOverNaive)
	}
	return ok
}
