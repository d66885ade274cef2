package order

import (
	"slices"

	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/radix"
	"github.com/orieldb/oriel/sql/simd"
	"github.com/orieldb/oriel/sql/types"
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
	plain := f.kind == vector.Bytes && j.columns[i].SortKey == nil
	inPlace := plain && !f.loose
	values := t.valuesOf(i, !inPlace)
	if !plain {
		values = sortKeys(values, &f, j.columns[i])
	}
	ids, fresh, err := j.sortStrings(values, workers)
	if err != nil {
		return 0, err
	}
	ranks, rank := radix.Make[int32](len(ids)), int32(-1)
	var distinct entries
	for at, id := range ids {
		simd.Prefetch(ranks[ids[min(at+32, len(ids)-1)]:][:1])
		if fresh[at] {
			if rank++; inPlace {
				distinct.add(values.at(int(id)))
			}
		}
		ranks[id] = rank
	}
	target := i
	if inPlace {
		t.forms[i].entries = distinct
	} else {
		target, t.forms = len(t.forms), append(t.forms, form{kind: vector.Int, hasNulls: f.hasNulls})
	}
	t.forms[target].ranks = int(rank + 1)
	starts := startsOf(t.pieces())
	return target, j.forEach(len(t.chunks), workers, func(_, n int) error {
		c := t.chunks[n]
		if !inPlace {
			c.columns = append(c.columns, column{words: wordBlocks.get(c.rows), nulls: slices.Clone(c.columns[i].nulls)})
		}
		words := c.columns[target].words
		for row, id := range c.columns[i].words {
			if f.loose {
				id = int64(starts[n] + row)
			}
			words[row] = int64(ranks[id])
		}
		return nil
	})
}

// valuesOf lists the entries of a column's dictionary or, if it has none, its rows. With
// skipNulls, what only NULLs name is nil: it may be no value of the type.
func (t *table) valuesOf(i int, skipNulls bool) texts {
	f := &t.forms[i]
	if f.loose {
		all := concat(column{words: radix.Make[int64](t.rows)}, t.pieces(), i, t.rows)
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
		return append([]byte{}, f.at(id)...)
	}}
}

// sortKeys returns, for each value, bytes that order as it does.
func sortKeys(values texts, f *form, typ *types.Type) texts {
	var keys entries
	one := vector.New(f.kind)
	for id := range values.count {
		value, key := values.at(id), doubled(keys.data, 64)
		switch one.Reset(); {
		case value == nil:
		case typ.SortKey != nil:
			key = typ.SortKey(key, value)
		case f.kind == vector.Interval:
			one.AppendInterval(intervalOf(value))
			key = one.AppendKey(key, 0, vector.Direction{})
		default:
			key = numeric.FromStored(value).AppendKey(key)
		}
		keys.end(key)
	}
	return texts{values.count, keys.at}
}

// sortStrings returns the numbers of the strings in order, and which differ from the one before.
//
// Reading strings in any order but their own misses the cache. So many strings are first sorted
// as a table of their leading words, and only those that tie there are read again.
func (j *job) sortStrings(s texts, workers int) (ids []int32, fresh []bool, err error) {
	ids, fresh = radix.Make[int32](s.count), make([]bool, s.count)
	sorters := make([]radix.Sorter, workers)
	if s.count < j.bucketRows {
		for id := range ids {
			ids[id] = int32(id)
		}
		sorters[0].SortStrings(s.at, ids, fresh)
		return ids, fresh, nil
	}
	tied := make([]bool, s.count+1)
	if err := j.sortByLeadingWords(s, ids, fresh, tied, workers); err != nil {
		return nil, nil, err
	}
	return ids, fresh, j.forEach((s.count-1)/j.bucketRows+1, workers, func(worker, stripe int) error {
		for lo := stripe * j.bucketRows; lo < min((stripe+1)*j.bucketRows, s.count); lo++ {
			if !tied[lo] && tied[lo+1] {
				hi := lo + 1 + slices.Index(tied[lo+1:], false)
				sorters[worker].SortStrings(s.at, ids[lo:hi], fresh[lo:hi])
			}
		}
		return nil
	})
}

// sortByLeadingWords sets tied[i] if those words do not tell whether string i equals the one before.
func (j *job) sortByLeadingWords(s texts, ids []int32, fresh, tied []bool, workers int) error {
	t, err := j.leadingWords(s, workers)
	if err != nil {
		return err
	}
	defer t.release()
	byWords := *j
	byWords.groupKeys = len(t.keys)
	buckets, err := byWords.distribute(t, bucket{pieces: t.pieces(), rows: t.rows, keys: t.keys}, workers)
	if err != nil {
		return err
	}
	starts, loaders := bucketStarts(buckets), make([]*loader, workers)
	for i := range loaders {
		loaders[i] = newLoader(len(t.forms), nil)
	}
	return j.forEach(len(buckets), workers, func(worker, n int) error {
		sorted := loaders[worker].load(t, buckets[n]).Columns
		first, second := sorted[0].Ints, sorted[1].Ints
		for row, id := range sorted[2].Ints {
			same := buckets[n].continues
			if row > 0 {
				same = first[row] == first[row-1] && second[row] == second[row-1]
			}
			at := starts[n] + row
			ids[at], fresh[at], tied[at] = int32(id), !same, same && radix.HasMore(second[row])
		}
		return nil
	})
}

// leadingWords returns a table of each string's first two words after the prefix that all share,
// and its number.
func (j *job) leadingWords(s texts, workers int) (*table, error) {
	t := &table{forms: slices.Repeat([]form{{kind: vector.Int}}, 3), rows: s.count, keys: []Key{{Column: 0}, {Column: 1}}}
	t.chunks = make([]*chunk, (s.count-1)/j.chunkRows+1)
	prefixes := make([][]byte, len(t.chunks))
	err := j.forEach(len(t.chunks), workers, func(_, n int) error {
		for id := n * j.chunkRows; id < min((n+1)*j.chunkRows, s.count); id++ {
			prefixes[n] = radix.SharedPrefix(prefixes[n], s.at(id))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var prefix []byte
	for _, own := range prefixes {
		prefix = radix.SharedPrefix(prefix, own)
	}
	return t, j.forEach(len(t.chunks), workers, func(_, n int) error {
		rows := min(j.chunkRows, s.count-n*j.chunkRows)
		first, second, ids := wordBlocks.get(rows), wordBlocks.get(rows), wordBlocks.get(rows)
		for row := range rows {
			text := s.at(n*j.chunkRows + row)
			text = text[min(len(prefix), len(text)):]
			first[row], second[row] = radix.StringWord(text), radix.StringWord(text[min(radix.Stride, len(text)):])
			ids[row] = int64(n*j.chunkRows + row)
		}
		t.chunks[n] = &chunk{columns: []column{{words: first}, {words: second}, {words: ids}}, rows: rows}
		return nil
	})
}
