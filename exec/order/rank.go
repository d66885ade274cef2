package order

import (
	"slices"

	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/sql/vector"
)

// valueList is a numbered list of byte strings. One that is nil may be put anywhere in their order.
type valueList struct {
	count int
	at    func(id int) []byte
}

// rankColumn returns a column whose words are the ranks of the values of column i. A dictionary
// of plain text is put in order, and the column renumbered. Otherwise the ranks are a new column.
func (j *job) rankColumn(t *table, i, workers int) (int, error) {
	e := t.encodings[i]
	inPlace := e.kind == vector.Bytes && j.columns[i].SortKey == nil && !e.inArena
	values := t.valuesOf(i, !inPlace)
	sorted, err := j.sortValues(values, j.columns[i], workers)
	if err != nil {
		return 0, err
	}
	ranks, count, err := j.ranksOf(sorted, workers)
	if err != nil {
		return 0, err
	}
	target := i
	if inPlace {
		t.encodings[i].entries = sorted.distinct(values)
	} else {
		target = len(t.encodings)
		t.encodings = append(t.encodings, encoding{kind: vector.Int, hasNulls: e.hasNulls})
	}
	t.encodings[target].ranks = count
	starts := startsOf(t.pieces())
	return target, j.forEach(len(t.chunks), workers, func(_, n int) error {
		c := t.chunks[n]
		if !inPlace {
			nulls := slices.Clone(c.columns[i].nulls)
			c.columns = append(c.columns, column{words: wordBlocks.get(c.rows), nulls: nulls})
		}
		words := c.columns[target].words
		if e.inArena {
			for row, rank := range ranks[starts[n]:starts[n+1]] {
				words[row] = int64(rank)
			}
			return nil
		}
		for row, id := range c.columns[i].words {
			words[row] = int64(ranks[id])
		}
		return nil
	})
}

// ranksOf returns the dense rank of each value, and how many ranks there are.
func (j *job) ranksOf(s sortedValues, workers int) (ranks []int32, count int, err error) {
	// before has, for each stripe, the number of ranks that start before it.
	before := make([]int32, 0, len(s.ids)/j.chunkRows+1)
	for at, differs := range s.differs {
		if at&(j.chunkRows-1) == 0 {
			before = append(before, int32(count))
		}
		count += bit(differs)
	}
	ranks = alloc.Make[int32](len(s.ids))
	return ranks, count, j.forStripes(len(s.ids), workers, func(stripe, lo, hi int) {
		rank := before[stripe] - 1
		for at := lo; at < hi; at++ {
			rank += int32(bit(s.differs[at]))
			ranks[s.ids[at]] = rank
		}
	})
}

// distinct returns each of the values once, in order.
func (s sortedValues) distinct(values valueList) (list hash.List) {
	for at, id := range s.ids {
		if s.differs[at] {
			list.Append(values.at(int(id)))
		}
	}
	return list
}

// valuesOf lists the entries of a column's dictionary or, if it has none, its rows. With
// skipNulls, what only NULLs name is nil: it may be no value of the type.
func (t *table) valuesOf(i int, skipNulls bool) valueList {
	e := &t.encodings[i]
	if e.inArena {
		all := concat(column{words: alloc.Make[int64](t.rows)}, t.pieces(), i, t.rows)
		return valueList{t.rows, func(row int) []byte {
			if e.hasNulls && all.nulls[row] {
				return nil
			}
			return e.arena.at(all.words[row])
		}}
	}
	if !skipNulls {
		return valueList{e.entries.Len(), e.entries.At}
	}
	used := make([]bool, e.entries.Len())
	for _, c := range t.chunks {
		for row, id := range c.columns[i].words {
			used[id] = used[id] || !e.hasNulls || !c.columns[i].nulls[row]
		}
	}
	return valueList{e.entries.Len(), func(id int) []byte {
		if !used[id] {
			return nil
		}
		if value := e.entries.At(id); value != nil {
			return value
		}
		return []byte{}
	}}
}
