package exec

import (
	"slices"

	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/sql/vector"
)

// probedParts is the most parts whose groups are looked up in one another's tables. That needs no new
// index, but its work grows with the square of their number.
var probedParts = tuning.Size("exec.probedParts", 4, 1)

// findDuplicates links the groups that several parts have, and drops the parts' tables.
func (m *mergedGroups) findDuplicates() error {
	hasNoTable := func(part *groups) bool { return part.numbers == nil }
	switch {
	case len(m.parts) == 1:
		m.parts.dropTables()
		return nil
	case len(m.parts) <= probedParts && m.parts.spilled() == nil && !slices.ContainsFunc(m.parts, hasNoTable):
		defer m.parts.dropTables()
		return m.probeEarlierParts()
	}
	m.parts.dropTables()
	return m.indexAllParts()
}

// probeEarlierParts looks each group up in the parts before its own.
func (m *mergedGroups) probeEarlierParts() error {
	// This is less than the reserve for the growth of the tables, which is no longer needed.
	m.account.try(8 * m.count)
	holders := sequence(m.count, 0, 1)
	blocks := slices.DeleteFunc(m.blocks(), func(block groupBlock) bool { return block.part == 0 })
	cursors := make([][]*hash.Cursor, max(m.Query.Workers, 1))
	err := m.Query.ForEach(len(blocks), func(worker, task int) error {
		for _, part := range m.parts[len(cursors[worker]):] {
			cursors[worker] = append(cursors[worker], part.numbers.Cursor())
		}
		block := blocks[task]
		keys := m.parts[block.part].keys.Batch().Slice(block.lo, block.hi)
		own := holders[m.offsets[block.part]+block.lo:]
		for earlier := block.part - 1; earlier >= 0; earlier-- {
			for row, slot := range cursors[worker][earlier].Find(keys.Columns, keys.Rows) {
				if slot != hash.Missing {
					own[row] = int32(m.offsets[earlier]) + slot
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	next := sequence(len(holders), hash.Missing, 0)
	for number := len(holders) - 1; number >= m.offsets[1]; number-- {
		if holder := holders[number]; int(holder) != number {
			next[number], next[holder] = next[holder], int32(number)
			m.count--
		}
	}
	if m.count < len(holders) {
		m.holders, m.next = holders, next
	}
	return nil
}

// indexAllParts finds the duplicates with one index of all keys.
func (m *mergedGroups) indexAllParts() error {
	batches := make([]*vector.Batch, len(m.parts))
	size := hash.BytesPerRow * m.count
	for i, part := range m.parts {
		batches[i] = part.keys.Batch()
		size += part.keys.Footprint()
	}
	// This takes about the room that the parts' own tables, and the reserve for their growth, just left.
	m.account.try(size)
	keys, err := m.concat(batches)
	if err != nil {
		return err
	}
	columns := make([]hash.KeyColumn, len(m.set))
	for i, t := range m.parts[0].key.types {
		columns[i] = hash.KeyColumn{Type: t, NullsMatch: true}
	}
	if m.parts.spilled() == nil {
		m.next, err = hash.Chains(m.Query, columns, keys.Columns, keys.Rows)
	} else {
		var index *hash.Index
		index, err = hash.NewIndex(m.Query, columns, keys.Columns, keys.Rows)
		m.next, m.finder = index.Next, index.NewFinder()
	}
	if err != nil || m.next == nil {
		return err
	}
	m.holders = sequence(keys.Rows, 0, 1)
	for number, next := range m.next {
		if next != hash.Missing {
			m.holders[next] = m.holders[number]
			m.count--
		}
	}
	return nil
}

// sequence returns n numbers that rise from first by a step of 0 or 1.
func sequence(n int, first, step int32) []int32 {
	numbers := make([]int32, n)
	simd.Ramp(numbers, first, step, first, first+int32(n))
	return numbers
}
