package lock

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
)

func TestHoldsAreCounted(t *testing.T) {
	var m Manager
	s, other := m.NewSession(1), m.NewSession(2)
	never := Wait{Never: true}
	if err := errors.Join(s.Hold(never, a, Exclusive), s.Hold(never, a, Exclusive), s.Hold(never, b, Share)); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if err := other.Hold(never, a, Share); !errors.Is(err, ErrBusy) || !s.Unhold(a, Exclusive) {
			t.Fatalf("a lock went early: %v", err)
		}
	}
	if err := other.Hold(never, a, Share); err != nil || s.Unhold(a, Exclusive) {
		t.Fatalf("a lock stayed: %v", err)
	}
	s.UnholdAll()
	if got, want := m.List(), []Status{{Session: 2, Object: a, Mode: Share, Granted: true}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWaitsAreListed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Manager
		holder := m.NewSession(1).NewOwner()
		<-acquire(holder, patient, a, Exclusive)
		forObject := acquire(m.NewSession(2).NewOwner(), patient, a, RowShare)
		forRow := start(func() error { return m.NewSession(3).NewOwner().Await(patient, holder.NextRelease()) })
		want := []Status{
			{Session: 1, Object: a, Mode: Exclusive, Granted: true},
			{Session: 2, Object: a, Mode: RowShare},
			{Session: 3, Mode: Share, Behind: 1},
		}
		if got := m.List(); !slices.Equal(got, want) || got[1].Mode.String() != "RowShareLock" {
			t.Errorf("got %v, want %v", got, want)
		}
		if got := slices.Concat(m.Blockers(1), m.Blockers(2), m.Blockers(3)); !slices.Equal(got, []uint32{1, 1}) {
			t.Errorf("the blockers are %v", got)
		}
		holder.ReleaseTo(0)
		if err := errors.Join(<-forObject, <-forRow); err != nil {
			t.Fatal(err)
		}
	})
}

func TestCycleThroughAQueueIsNoDeadlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Manager
		first, second := hold(t, &m, a, RowExclusive), hold(t, &m, b, RowExclusive)
		altering := acquire(m.NewOwner(), patient, a, AccessExclusive)
		queued := acquire(second, patient, a, RowExclusive)
		waiting := start(func() error { return first.Await(patient, second.NextRelease()) })
		if err := <-queued; err != nil {
			t.Fatal(err)
		}
		second.ReleaseTo(0)
		err := <-waiting
		first.ReleaseTo(0)
		if err := errors.Join(err, <-altering); err != nil {
			t.Fatal(err)
		}
	})
}
