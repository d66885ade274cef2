package lock

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

var (
	patient = Wait{Context: context.Background()}
	a, b    = Object{ID: 1}, Object{ID: 2}
)

func hold(t *testing.T, m *Manager, object Object, mode Mode) *Owner {
	t.Helper()
	o := m.NewOwner()
	if _, err := o.Acquire(Wait{Never: true}, object, mode); err != nil {
		t.Fatal(err)
	}
	return o
}

// start returns once the request is granted or waits.
func start(request func() error) chan error {
	done := make(chan error, 1)
	go func() { done <- request() }()
	synctest.Wait()
	return done
}

func acquire(o *Owner, wait Wait, object Object, mode Mode) chan error {
	return start(func() error {
		_, err := o.Acquire(wait, object, mode)
		return err
	})
}

func TestConflictsAreSymmetric(t *testing.T) {
	for x := AccessShare; x <= AccessExclusive; x++ {
		for y := AccessShare; y <= AccessExclusive; y++ {
			if x.excludes(y) != y.excludes(x) {
				t.Errorf("modes %d and %d disagree", x, y)
			}
		}
	}
}

func TestDeadlockThroughAnObjectAndARow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Manager
		first, second := hold(t, &m, a, RowExclusive), hold(t, &m, b, RowExclusive)
		waiting := start(func() error { return first.Await(patient, second.NextRelease()) })
		if err := <-acquire(second, patient, a, Share); !errors.Is(err, errDeadlock) {
			t.Fatalf("got %v, want a deadlock", err)
		}
		second.ReleaseTo(0)
		if err := <-waiting; err != nil {
			t.Fatal(err)
		}
	})
}

func TestTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Manager
		holder := hold(t, &m, a, Exclusive)
		if err := <-acquire(m.NewOwner(), Wait{Context: t.Context(), Timeout: time.Minute}, a, RowShare); !errors.Is(err, errTimeout) {
			t.Fatalf("got %v, want a timeout", err)
		}
		if holder.ReleaseTo(0); len(m.objects) != 0 {
			t.Errorf("%d objects are left", len(m.objects))
		}
	})
}

func TestWritersDoNotStarveDDL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Manager
		writer, ddl := hold(t, &m, a, RowExclusive), m.NewOwner()
		altering := acquire(ddl, patient, a, AccessExclusive)
		later := acquire(m.NewOwner(), patient, a, RowExclusive)
		writer.ReleaseTo(0)
		if err := <-altering; err != nil || len(later) > 0 {
			t.Fatalf("the later writer went first, or DDL failed: %v", err)
		}
		ddl.ReleaseTo(0)
		if err := <-later; err != nil {
			t.Fatal(err)
		}
	})
}
