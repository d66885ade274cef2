package exec

import (
	"cmp"
	"slices"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/sql/vector"
)

// rollUp serves grouping sets of which one has all keys. Only that one reads the input, which it closes.
// Each other set merges the states of the smallest finer one, of which there are mostly far fewer than rows.
func (a *aggregation) rollUp(in *flow.Source, all []int, workers int) (*flow.Source, error) {
	partial, err := a.groupRanges(in, [][]int{all}, workers, 0)
	if err != nil {
		partial[0].close()
		return nil, err
	}
	if partial[0].spilled() != nil || !a.fitsAllSets(partial[0]) {
		return a.rollUpSpilled(partial[0])
	}
	finest, err := a.merge(partial[0])
	levels := []*mergedGroups{finest}
	closeAll := func() {
		for _, level := range levels {
			level.close()
		}
	}
	finerFirst := slices.Clone(a.node.Sets)
	slices.SortStableFunc(finerFirst, func(a, b []int) int { return len(b) - len(a) })
	for _, set := range finerFirst {
		if err != nil {
			break
		}
		if from := smallestWith(levels, set); !isSubset(from.set, set) {
			var level *mergedGroups
			level, err = a.coarsen(from, set)
			levels = append(levels, level)
		}
	}
	if err != nil {
		closeAll()
		return nil, err
	}
	var sources []*flow.Source
	for _, set := range a.node.Sets {
		sources = append(sources, smallestWith(levels, set).source())
	}
	return alsoReleasing(concatenate(sources), closeAll), nil
}

// fitsAllSets reports whether there is memory for each set to be as large as the finest, and to be merged.
func (a *aggregation) fitsAllSets(finest partialGroups) bool {
	size := 0
	for _, part := range finest {
		size += part.footprint()
	}
	return a.hasRoomFor((len(a.node.Sets) + 1) * size)
}

func isSubset(set, of []int) bool {
	return !slices.ContainsFunc(set, func(key int) bool { return !slices.Contains(of, key) })
}

// smallestWith returns the level of set if there is one, or else the smallest that has all its keys.
func smallestWith(levels []*mergedGroups, set []int) *mergedGroups {
	best := levels[0]
	for _, level := range levels {
		switch {
		case !isSubset(set, level.set):
		case isSubset(level.set, set):
			return level
		case level.count < best.count:
			best = level
		}
	}
	return best
}

// coarsen groups the groups of a finer set.
func (a *aggregation) coarsen(from *mergedGroups, set []int) (*mergedGroups, error) {
	blocks := from.blocks()
	parts := make(partialGroups, a.Query.WorkersFor(&flow.Source{Parts: len(blocks), Rows: from.count}))
	for i := range parts {
		// These take states, which cannot be spilled as rows can, so they must fit into memory.
		parts[i] = a.newGroups(set, maxSpillDepth)
	}
	err := a.Query.ForEach(len(parts), func(_, index int) error {
		var slots []int32
		for _, block := range blocks[len(blocks)*index/len(parts) : len(blocks)*(index+1)/len(parts)] {
			slots = from.survivors(block, slots)
			if err := parts[index].absorb(from.parts[block.part], slots); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return &mergedGroups{parts: parts, account: a.newAccount(a.stats)}, err
	}
	return a.merge(parts)
}

// rollUpSpilled is rollUp where the sets do not fit together. It makes one at a time: each coarser one
// takes the states of the finest that are in memory, and then its spilled rows, if there are any.
func (a *aggregation) rollUpSpilled(finest partialGroups) (*flow.Source, error) {
	rest := finest.spilled()
	err := rest.flush()
	finest.dropTables()
	out := a.newSpool(a.stats)
	last := slices.IndexFunc(a.node.Sets, func(set []int) bool { return isSubset(finest[0].set, set) })
	for i, set := range a.node.Sets {
		if i == last || err != nil {
			continue
		}
		coarse := a.newGroups(set, 0)
		err = coarse.absorbSpilled(finest, rest)
		if err != nil {
			coarse.close()
			break
		}
		err = a.finishInto(partialGroups{coarse}, out.add)
	}
	if err != nil {
		finest.close()
		return out.handOver(err)
	}
	return out.handOver(a.finishInto(finest, out.add))
}

func (a *aggregation) finishInto(parts partialGroups, emit flow.Emit) error {
	rows, err := a.finish(parts, 0)
	if err != nil {
		return err
	}
	return a.consume(rows, emit)
}

func (g *groups) absorbSpilled(finer partialGroups, rest spilled) error {
	var slots []int32
	for _, part := range finer {
		for lo := 0; lo < part.keys.Len(); lo += vector.BatchRows {
			slots = slots[:0]
			for slot := lo; slot < min(lo+vector.BatchRows, part.keys.Len()); slot++ {
				slots = append(slots, int32(slot))
			}
			if err := g.absorb(part, slots); err != nil {
				return err
			}
		}
	}
	for i := range fanOut {
		if err := g.consume(rest.source(i), g.add); err != nil {
			return err
		}
	}
	return nil
}

// absorb merges some groups of a finer set into those of g.
func (g *groups) absorb(finer *groups, slots []int32) error {
	all := finer.keys.Batch()
	chosen := &vector.Batch{Rows: all.Rows}
	for _, key := range g.set {
		chosen.Columns = append(chosen.Columns, all.Columns[slices.Index(finer.set, key)])
	}
	g.known.Gather(chosen, slots)
	own := g.admit(&g.known)
	for i, states := range g.states {
		for row, slot := range slots {
			if err := states.Merge(int(own[row]), finer.states[i], int(slot)); err != nil {
				return err
			}
		}
	}
	g.known = vector.Batch{}
	return cmp.Or(g.Query.Err(), g.account.must(g.footprint()))
}
