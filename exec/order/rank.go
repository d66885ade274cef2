package order

import (
	"slices"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/sql/vector"
)

// texts is a numbered list of byte strings. One that is nil may be put anywhere in their order.
type texts struct {
	count int
	at    func(id int) []byte
}

// rankColumn returns a column whose words are the ranks of the values of column i. A dictionary
// of plain text is put in order, and the column renumbered. Otherwise the ranks are a new column.
func (j *job) rankColumn(t *table, i, workers int) (int, error) {
	f := t.forms[i]
	inPlace := f.kind == vector.Bytes && j.columns[i].SortKey == nil && !f.loose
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
		t.forms[i].entries = sorted.distinct(values)
	} else {
		target, t.forms = len(t.forms), append(t.forms, form{kind: vector.Int, hasNulls: f.hasNulls})
	}
	t.forms[target].ranks = count
	starts := startsOf(t.pieces())
	return target, j.forEach(len(t.chunks), workers, func(_, n int) error {
		c := t.chunks[n]
		if !inPlace {
			c.columns = append(c.columns, column{words: wordBlocks.get(c.rows), nulls: slices.Clone(c.columns[i].nulls)})
		}
		words := c.columns[target].words
		if f.loose {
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
func (j *job) ranksOf(s sequence, workers int) (ranks []int32, count int, err error) {
	before := make([]int32, 0, len(s.ids)/j.chunkRows+1)
	for at, fresh := range s.fresh {
		if at&(j.chunkRows-1) == 0 {
			before = append(before, int32(count))
		}
		count += bit(fresh)
	}
	ranks = alloc.Make[int32](len(s.ids))
	return ranks, count, j.forStripes(len(s.ids), workers, func(stripe, lo, hi int) {
		rank := before[stripe] - 1
		for at := lo; at < hi; at++ {
			rank += int32(bit(s.fresh[at]))
			ranks[s.ids[at]] = rank
		}
	})
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}

// distinct returns each of the values once, in order.
func (s sequence) distinct(values texts) (list entries) {
	for at, id := range s.ids {
		if s.fresh[at] {
			list.add(values.at(int(id)))
		}
	}
	return list
}

// valuesOf lists the entries of a column's dictionary or, if it has none, its rows. With
// skipNulls, what only NULLs name is nil: it may be no value of the type.
func (t *table) valuesOf(i int, skipNulls bool) texts {
	f := &t.forms[i]
	if f.loose {
		all := concat(column{words: alloc.Make[int64](t.rows)}, t.pieces(), i, t.rows)
		return texts{t.rows, func(row int) []byte {
			if f.hasNulls && all.nulls[row] {
				return nil
			}
			return f.arena.at(all.words[row])
		}}
	}
	if !skipNulls {
		return texts{f.len(), f.at}
	}
	used := make([]bool, f.len())
	for _, c := range t.chunks {
		for row, id := range c.columns[i].words {
			used[id] = used[id] || !f.hasNulls || !c.columns[i].nulls[row]
		}
	}
	return texts{f.len(), func(id int) []byte {
		if !used[id] {
			return nil
		}
		if value := f.at(id); value != nil {
			return value
		}
		return []byte{}
	}}
}
