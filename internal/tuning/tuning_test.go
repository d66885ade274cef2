package tuning

import (
	"fmt"
	"maps"
	"slices"
	"testing"
)

func TestSizesAreNormalUnlessNamedOrSeeded(t *testing.T) {
	if got := mustParse("").size("a", 4096, 2); got != 4096 {
		t.Errorf("without settings: got %d", got)
	}
	named := mustParse("a=5")
	if a, b := named.size("a", 4096, 2), named.size("b", 4096, 2); a != 5 || b != 4096 {
		t.Errorf("with a=5: got %d and %d", a, b)
	}
	if _, err := parse("7,a=many"); err == nil {
		t.Error("a size that is no number was accepted")
	}
}

func TestSeedsReachEverySmallSize(t *testing.T) {
	seen := map[int]bool{}
	for seed := 1; seed <= 100; seed++ {
		s := mustParse(fmt.Sprint(seed))
		size := s.size("a", 4096, 2)
		if again := s.size("a", 4096, 2); again != size {
			t.Fatalf("seed %d gives %d and then %d", seed, size, again)
		}
		seen[size] = true
	}
	if got, want := slices.Sorted(maps.Keys(seen)), []int{2, 4, 8, 16, 32, 4096}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
