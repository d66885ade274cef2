package windowexec

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/sql/vector/vectortest"
)

func counting(n int) *vector.Batch {
	b := vector.NewBatch(vector.Int)
	for ; b.Rows < n; b.Rows++ {
		b.Columns[0].AppendInt(int64(b.Rows))
	}
	return b
}

func integer(n int64) Operand { return Constant(vector.OfInts(n), types.Int4) }

func rowsBetween(start, end Bound) *Frame { return &Frame{Mode: Rows, Start: start, End: end} }

func TestCompileRefusesBadCalls(t *testing.T) {
	number, text := Column(0, types.Int4), Column(1, types.Text)
	for _, c := range []struct {
		call Call
		code pgerr.Code
	}{
		{Call{Function: "nonesuch"}, pgerr.UndefinedFunction},
		{Call{Function: "sum", Args: []Operand{text}}, pgerr.UndefinedFunction},
		{Call{Function: "lag", Args: []Operand{number, text}}, pgerr.UndefinedFunction},
		{Call{Function: "mode", Args: []Operand{number}}, pgerr.WrongObjectType},
		{Call{Function: "count", IgnoreNulls: true}, pgerr.WrongObjectType},
		{Call{Function: "count", Filter: number}, pgerr.DatatypeMismatch},
		{Call{Function: "count", IgnoredKeys: 2}, pgerr.WindowingError},
		{Call{Function: "count", Frame: &Frame{}}, pgerr.WindowingError},
		{Call{Function: "count", Frame: rowsBetween(Bound{Kind: Preceding}, Bound{Kind: CurrentRow})}, pgerr.WindowingError},
		{Call{Function: "count", Frame: rowsBetween(Bound{Preceding, integer(-1)}, Bound{Kind: CurrentRow})}, pgerr.InvalidPrecedingOrFollowingSize},
		{Call{Function: "count", Frame: &Frame{Start: Bound{Preceding, text}, End: Bound{Kind: CurrentRow}}}, pgerr.FeatureNotSupported},
	} {
		if _, err := Compile(Window{Order: []Key{{Operand: number}}, Calls: []Call{c.call}}); !pgerr.Is(err, c.code) {
			t.Errorf("%+v: got %v, want %s", c.call, err, c.code)
		}
	}
}

func TestFaultIsRaisedOnlyIfItsRowIsUsed(t *testing.T) {
	const n = 50
	rows := counting(n)
	codes := vector.OfNulls(vector.Int, n)
	codes.Ints[n-1], codes.Nulls[n-1] = 7, false
	rows.Columns = append(rows.Columns, codes)
	key, lastFails := Column(0, types.Int4), []Operand{Column(0, types.Int4).Failing(1)}
	before := rowsBetween(Bound{Kind: UnboundedPreceding}, Bound{Preceding, integer(1)})
	for _, shift := range []int{3, 14} {
		setBlockShift(t, shift)
		for _, c := range []struct {
			call   Call
			top    *Top
			raises bool
		}{
			{Call{Function: "sum", Args: lastFails}, nil, true},
			{Call{Function: "sum", Args: lastFails}, &Top{K: n - 1}, false},
			{Call{Function: "sum", Args: lastFails, Frame: before}, nil, false},
			{Call{Function: "count", Args: lastFails, Distinct: true}, nil, true},
			{Call{Function: "sum", Args: lastFails, Filter: Constant(vector.OfBools(false), types.Bool)}, nil, false},
			{Call{Function: "lag", Args: lastFails}, nil, false},
			{Call{Function: "lead", Args: []Operand{lastFails[0], integer(40)}}, nil, true},
			{Call{Function: "lag", Args: []Operand{key, integer(1), lastFails[0]}}, nil, false},
			{Call{Function: "lead", Args: []Operand{key, integer(1), lastFails[0]}}, nil, true},
		} {
			_, err := Evaluate(t.Context(), Window{
				Order: []Key{{Operand: key}}, Calls: []Call{{Function: "rank"}, c.call}, Top: c.top,
				Fault: func(code int64) error { return fmt.Errorf("fault %d", code) },
			}, rows)
			if raised := err != nil && err.Error() == "fault 7"; raised != c.raises || !raised && err != nil {
				t.Errorf("%+v in blocks of %d: got %v", c.call, 1<<shift, err)
			}
		}
	}
}

func TestCancelStopsBetweenBlocks(t *testing.T) {
	setBlockShift(t, 3)
	plan, err := Compile(Window{Calls: []Call{{Function: "row_number"}}})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancelCause(t.Context())
	worker, cause := plan.NewWorker(ctx, nil), errors.New("stop")
	blocks, err := worker.Prepare(BatchInput(counting(20)))
	if cancel(cause); err == nil {
		err = worker.Evaluate(blocks[1], func(int, int, []*vector.Vector) error { return nil })
	}
	if !errors.Is(err, cause) {
		t.Errorf("got %v, want the cause of the cancel", err)
	}
}

// meteredInput counts the rows that are read.
type meteredInput struct {
	Input
	read, largest int
}

func (m *meteredInput) Read(column, lo, hi int, out *vector.Vector) error {
	m.read, m.largest = m.read+hi-lo, max(m.largest, hi-lo)
	return m.Input.Read(column, lo, hi, out)
}

type noMemory struct{}

func (noMemory) TryReserve(int) bool { return false }
func (noMemory) Reserve(int) error   { return errors.New("no memory") }

func TestLargePartitionIsReadAFewTimesInBlocks(t *testing.T) {
	const n, shift = 2000, 4
	setBlockShift(t, shift)
	rows, key := counting(n), Column(0, types.Int4)
	far := Bound{Preceding, integer(n / 2)}
	for i, call := range []Call{
		{Function: "lead", Args: []Operand{key, integer(n / 2)}, IgnoreNulls: true},
		{Function: "max", Args: []Operand{key}, Frame: rowsBetween(Bound{Kind: CurrentRow}, Bound{Kind: UnboundedFollowing})},
		{Function: "sum", Args: []Operand{key}, Frame: &Frame{Mode: Groups, Start: far, End: Bound{Following, integer(400)}, Exclusion: ExcludeTies}},
		{Function: "bit_xor", Args: []Operand{key}, Frame: &Frame{Start: far, End: Bound{Kind: CurrentRow}}},
	} {
		w := Window{Order: []Key{{Operand: key}}, Calls: []Call{call}, Strategy: Strategy(i % 2)}
		plan, err := Compile(w)
		if err != nil {
			t.Fatal(err)
		}
		in, worker, got := &meteredInput{Input: BatchInput(rows)}, plan.NewWorker(t.Context(), noMemory{}), new(vector.Batch)
		blocks, err := worker.Prepare(in)
		for ; len(blocks) > 0 && err == nil; blocks = blocks[1:] {
			err = worker.Evaluate(blocks[0], func(lo, hi int, results []*vector.Vector) error {
				got.Append(&vector.Batch{Columns: results}, 0, hi-lo)
				return nil
			})
		}
		w.Strategy = Naive
		want, naiveErr := Evaluate(t.Context(), w, rows)
		if err = errors.Join(err, naiveErr); err != nil {
			t.Fatal(err)
		}
		if difference := vectortest.Difference(got, want); difference != "" || in.largest > 1<<shift || in.read > 6*n {
			t.Errorf("%s: read %d rows, up to %d at once. %s", call.Function, in.read, in.largest, difference)
		}
	}
}
