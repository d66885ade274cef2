package persistent

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

// TestAgainstModel keeps every version beside a plain map, and compares pairs of versions.
func TestAgainstModel(t *testing.T) {
	const keys = 200
	random := rand.New(rand.NewPCG(1, 2))
	versions := []Map[int, int]{{}}
	models := []map[int]int{{}}
	for range 2000 {
		base := max(0, len(versions)-1-random.IntN(3))
		next, model := versions[base], maps.Clone(models[base])
		key := random.IntN(keys)
		if random.IntN(3) == 0 {
			next = next.Without(key)
			delete(model, key)
		} else {
			model[key] = 1 + random.IntN(3)
			next = next.With(key, model[key])
		}
		versions = append(versions, next)
		models = append(models, model)
	}
	for i, m := range versions {
		model := models[i]
		if !maps.Equal(maps.Collect(m.All()), model) || m.Empty() != (len(model) == 0) {
			t.Fatalf("version %d has other entries than its model", i)
		}
		start, other := random.IntN(keys), random.IntN(len(versions))
		var wantFrom, wantDiff, gotFrom []int
		for key := range keys {
			if m.Get(key) != model[key] {
				t.Fatalf("version %d: key %d is %d, want %d", i, key, m.Get(key), model[key])
			}
			if key >= start && model[key] != 0 {
				wantFrom = append(wantFrom, key)
			}
			if model[key] != models[other][key] {
				wantDiff = append(wantDiff, key)
			}
		}
		for key := range m.From(start) {
			gotFrom = append(gotFrom, key)
		}
		if !slices.Equal(gotFrom, wantFrom) {
			t.Fatalf("version %d from %d: got %v, want %v", i, start, gotFrom, wantFrom)
		}
		if got := slices.Collect(m.Diff(versions[other])); !slices.Equal(got, wantDiff) {
			t.Fatalf("versions %d and %d differ in %v, want %v", i, other, got, wantDiff)
		}
	}
}

func TestChangesCopyOnePath(t *testing.T) {
	var m Map[int, int]
	for key := range 100_000 {
		m = m.With(2*key, key)
	}
	key := 1
	allocations := testing.AllocsPerRun(100, func() {
		key += 1000
		for changed := range m.With(key, 0).Diff(m) {
			if changed != key {
				t.Errorf("key %d has not changed", changed)
			}
		}
	})
	if allocations > 100 {
		t.Errorf("a change and its Diff allocate %v times", allocations)
	}
	if m.With(2, 1) != m || m.Without(3) != m {
		t.Error("a change that changes nothing made a new map")
	}
}
