package invariants

import "testing"

func TestAssertPanicsOnlyWhenBroken(t *testing.T) {
	defer func() {
		if got := recover(); got != "invariant broken: 2 rows" {
			t.Errorf("got %v", got)
		}
	}()
	Assert(true, "%d rows", 1)
	Assert(false, "%d rows", 2)
}
