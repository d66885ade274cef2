package order

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/flow/flowtest"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/sql/vector/vectortest"
)

// trial is random rows, whose first columns are the keys and whose last is the row's number.
type trial struct {
	Spec
	rows, want *vector.Batch
	q          *flow.Query
	height     int
}

func newTrial(t *testing.T, r *rand.Rand) trial {
	return newTrialOf(t, r, vectortest.Pick(r, 0, 1, 30, 700, 6000, smallRows+1, 20000))
}

func newTrialOf(t *testing.T, r *rand.Rand, n int) trial {
	tr := trial{rows: &vector.Batch{Rows: n}, height: vectortest.Pick(r, 7+n/100, 1000, 5000)}
	var directions []vector.Direction
	for c, keys := 0, r.IntN(4); c <= keys; c++ {
		typ := vectortest.Pick(r, types.Int4, types.Int8, types.Int8, types.Float8, types.Numeric, types.Text, types.Bpchar, types.Bool, types.Interval)
		tr.Columns, tr.rows.Columns = append(tr.Columns, typ), append(tr.rows.Columns, vectortest.Column(r, typ, n))
		if c < keys {
			directions = append(directions, vector.Direction{Descending: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0})
			tr.Keys = append(tr.Keys, Key{c, directions[c]})
		}
	}
	if r.IntN(5) == 0 {
		tr.rows = vectortest.Sorted(tr.rows, tr.Columns, directions[:r.IntN(len(directions)+1)])
	}
	numbers := vector.New(vector.Int)
	for row := range n {
		numbers.AppendInt(int64(row))
	}
	tr.Columns, tr.rows.Columns = append(tr.Columns, types.Int8), append(tr.rows.Columns, numbers)
	if n <= smallRows { // Leave no ties, whose order the regression cases check.
		tr.Columns = slices.Insert(tr.Columns, len(tr.Keys), types.Int8)
		tr.rows.Columns = slices.Insert(tr.rows.Columns, len(tr.Keys), numbers)
		tr.Keys, directions = append(tr.Keys, Key{Column: len(tr.Keys)}), append(directions, vector.Direction{})
	}
	tr.want = vectortest.Sorted(tr.rows, tr.Columns, directions)
	tr.GroupKeys = r.IntN(len(tr.Keys) + 1)
	tr.q = flowtest.NewQuery(t, 1+r.IntN(3), vectortest.Pick[int64](r, 1<<10, 200<<10, 2<<20, 1<<30))
	return tr
}

func forSeeds(t *testing.T, seeds int, test func(t *testing.T, r *rand.Rand)) {
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, rand.New(rand.NewPCG(uint64(seed), 1))) })
	}
}

func TestSortAgreesWithPlainSort(t *testing.T) {
	spills := 0
	forSeeds(t, 70, func(t *testing.T, r *rand.Rand) {
		tr, limit := newTrial(t, r), vectortest.Pick(r, -1, -1, -1, 0, 1, 50, topRows+1)
		var stats flow.Stats
		sorted, err := Sort(tr.q, flowtest.Source(tr.rows, tr.height), tr.Columns, tr.Keys, limit, &stats)
		if err != nil {
			t.Fatal(err)
		}
		got, err := flowtest.Collect(tr.q, sorted)
		if limit >= 0 {
			tr.want = tr.want.Slice(0, min(limit, tr.want.Rows))
		}
		if difference := vectortest.Difference(got, tr.want); err != nil || difference != "" {
			t.Fatal(tr.Columns, tr.Keys, err, difference)
		}
		spills += min(int(stats.SpilledBytes.Load()), 1)
	})
	if spills == 0 {
		t.Error("no trial spilled")
	}
}

// Strings that are too varied for a dictionary are moved when their rows are, as a payload and as a key that ties.
func TestStringsFollowTheirRows(t *testing.T) {
	defer func(normal int) { regroupedBytes = normal }(regroupedBytes)
	regroupedBytes = 1
	const n = 280_000
	r := rand.New(rand.NewPCG(1, 1))
	key, payload := vector.New(vector.Bytes), vector.New(vector.Bytes)
	for row := range n {
		key.AppendString(fmt.Sprintf("%08x%d", uint32(r.IntN(n/2))*2654435761, row))
		switch {
		case row%100 == 0:
			payload.AppendNull()
		case row == n/2+1:
			payload.AppendString(strings.Repeat("long", blockRows))
		default:
			payload.AppendString(fmt.Sprint(row))
		}
	}
	rows := &vector.Batch{Columns: []*vector.Vector{key, payload}, Rows: n}
	columns, q := []*types.Type{types.Text, types.Text}, flowtest.NewQuery(t, 1, 1<<30)
	sorted, err := Sort(q, flowtest.Source(rows, 4096), columns, []Key{{Column: 0}}, -1, nil)
	if err != nil {
		t.Fatal(err)
	}
	got, err := flowtest.Collect(q, sorted)
	want := vectortest.Sorted(rows, columns, []vector.Direction{{}})
	if difference := vectortest.Difference(got, want); err != nil || difference != "" {
		t.Fatal(err, difference)
	}
}

// Lengths stand for intervals until a row breaks the last shape, which may be in any worker's range.
func TestIntervalsKeepTheirFields(t *testing.T) {
	const day = datetime.MicrosPerDay
	shapes := []func(r *rand.Rand) datetime.Interval{
		func(r *rand.Rand) datetime.Interval { return datetime.Interval{Micros: r.Int64N(7)*day/2 - day} },
		func(r *rand.Rand) datetime.Interval { return datetime.Interval{Micros: r.Int64N(day)} },
		func(r *rand.Rand) datetime.Interval {
			return datetime.Interval{Micros: -r.Int64N(2), Days: -r.Int32N(3)}
		},
		func(r *rand.Rand) datetime.Interval { return datetime.Interval{Micros: r.Int64N(3) - 1, Days: 1} },
		func(r *rand.Rand) datetime.Interval { return datetime.Interval{Days: r.Int32()} },
		func(r *rand.Rand) datetime.Interval {
			return datetime.Interval{Months: r.Int32N(2), Days: 30 * r.Int32N(2)}
		},
	}
	forSeeds(t, len(shapes)*len(shapes), func(t *testing.T, r *rand.Rand) {
		n := 2 * smallRows
		intervals := vector.New(vector.Interval)
		for _, shape := range []int{r.IntN(3), r.IntN(len(shapes))} {
			for range n / 2 {
				intervals.AppendInterval(shapes[shape](r))
			}
		}
		intervals.SetNull(r.IntN(n))
		rows := &vector.Batch{Columns: []*vector.Vector{intervals, intervals}, Rows: n}
		columns := []*types.Type{types.Interval, types.Interval}
		q := flowtest.NewQuery(t, 1+r.IntN(2), vectortest.Pick[int64](r, 400<<10, 4<<20))
		sorted, err := Sort(q, flowtest.Source(rows, 1000), columns, []Key{{Column: 0}}, -1, nil)
		if err != nil {
			t.Fatal(err)
		}
		got, err := flowtest.Collect(q, sorted)
		if err != nil {
			t.Fatal(err)
		}
		want := vectortest.Sorted(rows, columns, []vector.Direction{{}})
		for c, v := range got.Columns {
			if !slices.Equal(v.Intervals[:n-1], want.Columns[c].Intervals[:n-1]) || !v.IsNull(n-1) {
				t.Errorf("column %d has other intervals", c)
			}
		}
	})
}

// One key is so frequent that its bucket is scattered again, by a key that is in a bundle by then.
func TestBundledColumnsComeApart(t *testing.T) {
	forSeeds(t, 12, func(t *testing.T, r *rand.Rand) {
		const n = 30_000
		rows := vector.NewBatch(vector.Int, vector.Int, vector.Int, vector.Bytes, vector.Bool)
		width := vectortest.Pick(r, 0, 1, 9, 40, 62)
		for row := range n {
			rows.Columns[0].AppendInt(max(r.Int64N(3000), 2700) - 2800)
			rows.Columns[1].AppendInt(r.Int64N(1<<width) - 5)
			rows.Columns[2].AppendInt(int64(row))
			rows.Columns[3].AppendString(fmt.Sprint(r.IntN(9)))
			rows.Columns[4].AppendBool(r.IntN(2) == 0)
			rows.Rows++
		}
		for range 3 {
			rows.Columns[r.IntN(len(rows.Columns))].SetNull(r.IntN(n))
		}
		columns := []*types.Type{types.Int4, types.Int8, types.Int8, types.Text, types.Bool}
		directions := []vector.Direction{{Descending: r.IntN(2) == 0}, {NullsFirst: r.IntN(2) == 0}}
		spec := Spec{Columns: columns, Keys: []Key{{0, directions[0]}, {1, directions[1]}}, GroupKeys: 1}
		q := flowtest.NewQuery(t, 2, 1<<30)
		defer func(normal int) { maxBucketRows = normal }(maxBucketRows)
		maxBucketRows = 8
		sorted, err := Arrange(q, flowtest.Source(rows, 1000), spec, nil)
		if err != nil {
			t.Fatal(err)
		}
		if !sorted.table.isBundled {
			t.Error("no column is in a bundle")
		}
		got, err := flowtest.Collect(q, sorted.Source())
		want := vectortest.Sorted(rows, columns, directions)
		if difference := vectortest.Difference(got, want); err != nil || difference != "" {
			t.Fatal(err, difference)
		}
	})
}

// ties reports whether two rows agree on the first n keys.
func (tr trial) ties(n int, b *vector.Batch, i, k int) bool {
	j := &job{columns: tr.Columns, keys: tr.Keys}
	return j.compareKeys(n, j.keysOf(b, i), 0, j.keysOf(b, k), 0) == 0
}

func TestBucketsKeepGroupsTogetherAndStoresReadThem(t *testing.T) {
	forSeeds(t, 40, func(t *testing.T, r *rand.Rand) {
		tr := newTrial(t, r)
		sorted, err := Arrange(tr.q, flowtest.Source(tr.rows, tr.height), tr.Spec, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer sorted.Close()
		load, row := sorted.NewLoader(nil), 0
		for n := range sorted.Buckets() {
			if row > 0 && row < tr.want.Rows && !sorted.Continues(n) && tr.ties(tr.GroupKeys, tr.want, row-1, row) {
				t.Fatalf("bucket %d starts inside a group, and does not say so", n)
			}
			b, err := load(n)
			if err != nil {
				t.Fatal(err)
			}
			row += b.Rows
		}
		if row == 0 {
			return
		}
		store, err := sorted.Store(0, sorted.Buckets(), slices.Repeat([]bool{true}, len(tr.Columns)))
		if err != nil {
			t.Fatal(err)
		}
		lo := r.IntN(row)
		hi := lo + 1 + r.IntN(row-lo)
		got := &vector.Batch{Rows: hi - lo}
		for c := range tr.Columns {
			got.Columns = append(got.Columns, new(vector.Vector))
			if err := store.Read(c, lo, hi, got.Columns[c]); err != nil {
				t.Fatal(err)
			}
		}
		if difference := vectortest.Difference(got, tr.want.Slice(lo, hi)); difference != "" {
			t.Fatal(difference)
		}
	})
}

func TestTopKKeepsTheFirstOfEachGroup(t *testing.T) {
	dropped := 0
	forSeeds(t, 40, func(t *testing.T, r *rand.Rand) {
		tr := newTrialOf(t, r, vectortest.Pick(r, 30, 6000, 20000, 4*smallRows))
		if r.IntN(2) == 0 { // With little memory, the filter soon gives up.
			tr.q = flowtest.NewQuery(t, 1+r.IntN(2), 1<<30)
		}
		tr.Top = TopK{K: vectortest.Pick(r, 1, 2, 3, 300), Keys: r.IntN(len(tr.Keys) - tr.GroupKeys + 1), Ties: Ties(r.IntN(2))}
		sorted, err := Arrange(tr.q, flowtest.Source(tr.rows, tr.height), tr.Spec, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer sorted.Close()
		kept, load, last := map[int64]bool{}, sorted.NewLoader(nil), len(tr.Columns)-1
		for n := range sorted.Buckets() {
			b, err := load(n)
			if err != nil {
				t.Fatal(err)
			}
			for row := range b.Rows {
				kept[b.Columns[last].Ints[row]] = true
			}
		}
		dropped += tr.rows.Rows - len(kept)
		for row, start, before := 0, 0, 0; row < tr.want.Rows; row++ {
			switch {
			case !tr.ties(tr.GroupKeys, tr.want, start, row):
				start, before = row, 0
			case row == start || before >= tr.Top.K || tr.ties(tr.GroupKeys+tr.Top.Keys, tr.want, row-1, row):
			case tr.Top.Ties == CountTiesOnce:
				before++
			default:
				before = row - start
			}
			if before < tr.Top.K && !kept[tr.want.Columns[last].Ints[row]] {
				t.Fatalf("sorted row %d was dropped", row)
			}
		}
	})
	if dropped == 0 {
		t.Error("no trial dropped a row")
	}
}

func TestTopKOfFewGroupsNeedsLittleMemory(t *testing.T) {
	const n, groups = 600_000, 50
	all, r := vector.NewBatch(vector.Int, vector.Int), rand.New(rand.NewPCG(1, 1))
	for _, value := range r.Perm(n) {
		all.Columns[0].AppendInt(int64(value % groups))
		all.Columns[1].AppendInt(int64(value))
		all.Rows++
	}
	var stats flow.Stats
	spec := Spec{Columns: []*types.Type{types.Int8, types.Int8}, Keys: []Key{{Column: 0}, {Column: 1}}, GroupKeys: 1, Top: TopK{K: 1, Keys: 1}}
	sorted, err := Arrange(flowtest.NewQuery(t, 1, 4<<20), flowtest.Source(all, 4000), spec, &stats)
	if err != nil {
		t.Fatal(err)
	}
	defer sorted.Close()
	if spilled := stats.SpilledBytes.Load(); spilled > 0 || sorted.Rows() != groups {
		t.Errorf("kept %d rows and spilled %d bytes", sorted.Rows(), spilled)
	}
}

func TestCancelReleasesRuns(t *testing.T) {
	q := flowtest.NewQuery(t, 1, 1<<10)
	ctx, cancel := context.WithCancel(q.Context)
	defer cancel()
	q.Context = ctx
	b := &vector.Batch{Columns: []*vector.Vector{vector.OfInts(make([]int64, 1000)...)}, Rows: 1000}
	in := flow.Generate(func(emit flow.Emit) error {
		err := emit(b)
		cancel()
		return errors.Join(err, emit(b))
	})
	if _, err := Sort(q, in, []*types.Type{types.Int8}, []Key{{}}, -1, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancel", err)
	}
}

func TestMissingColumnIsNullAndLongStringsSurvive(t *testing.T) {
	const n, height = 30000, 1000
	columns := []*types.Type{types.Int8, types.Text}
	all, r := vector.NewBatch(vector.Int, vector.Bytes), rand.New(rand.NewPCG(1, 1))
	for ; all.Rows < n; all.Rows++ {
		all.Columns[0].AppendInt(r.Int64())
		switch {
		case all.Rows/height%3 != 1:
			all.Columns[1].AppendNull()
		case all.Rows%4001 == 0:
			all.Columns[1].AppendString(strings.Repeat("long", blockRows))
		default:
			all.Columns[1].AppendString(fmt.Sprint(r.Int64()))
		}
	}
	for _, limit := range []int64{100 << 10, 16 << 20} {
		q := flowtest.NewQuery(t, 2, limit)
		in := flowtest.Source(all, height).Through(func() flow.Stage {
			return func(b *vector.Batch, emit flow.Emit) error {
				if b.Columns[1].IsNull(0) {
					b = &vector.Batch{Columns: []*vector.Vector{b.Columns[0], nil}, Rows: b.Rows}
				}
				return emit(b)
			}
		})
		sorted, err := Sort(q, in, columns, []Key{{}}, -1, nil)
		if err != nil {
			t.Fatal(err)
		}
		got, err := flowtest.Collect(q, sorted)
		if difference := vectortest.Difference(got, vectortest.Sorted(all, columns, make([]vector.Direction, 1))); err != nil || difference != "" {
			t.Errorf("with %d bytes: %v %.200s", limit, err, difference)
		}
	}
}

func TestTextThatSeldomRepeatsIsSortedByItsPrefix(t *testing.T) {
	prefixed := 0
	forSeeds(t, 8, func(t *testing.T, r *rand.Rand) {
		columns := []*types.Type{types.Int8, types.Text, types.Int8, types.Int8}
		rows := vector.NewBatch(types.Kinds(columns)...)
		for ; rows.Rows < 40_000; rows.Rows++ {
			rows.Columns[0].AppendInt(r.Int64N(2))
			switch n := r.IntN(2000); n {
			case 0:
				rows.Columns[1].AppendNull()
			case 1: // The sample is likely to miss these, which lack the common start.
				rows.Columns[1].AppendString(vectortest.Pick(r, "", "a", "key", "z", "zz"))
			default:
				rows.Columns[1].AppendString(fmt.Sprintf("key-%08x%d", r.IntN(30_000), r.IntN(9)))
			}
			rows.Columns[2].AppendInt(r.Int64N(2))
			rows.Columns[3].AppendInt(int64(rows.Rows))
		}
		var keys []Key
		var directions []vector.Direction
		for c := range 3 {
			directions = append(directions, vector.Direction{Descending: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0})
			keys = append(keys, Key{c, directions[c]})
		}
		// Many workers make chunks low, and so the dictionary's trial short.
		q := flowtest.NewQuery(t, 64, 64<<20)
		sorted, err := Arrange(q, flow.OfBatches(rows), Spec{Columns: columns, Keys: keys, GroupKeys: 2}, nil)
		if err != nil {
			t.Fatal(err)
		}
		prefixed += bit(sorted.table.prefix != nil)
		got, err := flowtest.Collect(q, &flow.Source{Parts: sorted.Buckets(), NewReader: sorted.newReader, Release: sorted.Close})
		if difference := vectortest.Difference(got, vectortest.Sorted(rows, columns, directions)); err != nil || difference != "" {
			t.Fatal(err, difference)
		}
	})
	if prefixed == 0 {
		t.Error("no trial used a prefix")
	}
}
