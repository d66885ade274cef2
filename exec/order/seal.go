package order

import (
	"bytes"
	"slices"
	"sort"

	"github.com/orieldb/oriel/sql/radix"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// seal joins the rows of collectors, in order, into a table whose keys compare as words.
func (j *job) seal(collectors []*collector, workers int) (*table, error) {
	t := &table{forms: make([]form, len(j.columns))}
	for _, c := range collectors {
		t.chunks, t.rows = append(t.chunks, c.chunks...), t.rows+c.rows
	}
	ranked := make([]int, len(j.columns))
	for i, typ := range j.columns {
		isKey := slices.ContainsFunc(j.keys, func(key Key) bool { return key.Column == i })
		t.forms[i] = form{kind: typ.Kind}
		t.alignNulls(i, isKey)
		if typ.Kind == vector.Numeric {
			t.forms[i].scale = commonScale(collectors, i)
		}
		ranked[i] = i
		if typ.Kind != vector.Bytes && typ.Kind != vector.Interval && t.forms[i].scale != vector.MixedScale {
			continue
		}
		t.forms[i].entries = joinDictionaries(collectors, i)
		if isKey && t.rows > 0 {
			var err error
			if ranked[i], err = j.rankColumn(t, i, workers); err != nil {
				return nil, err
			}
		}
	}
	for _, key := range j.keys {
		t.keys = append(t.keys, Key{Column: ranked[key.Column], Direction: key.Direction})
	}
	return t, nil
}

// alignNulls gives a column the same shape in every chunk.
func (t *table) alignNulls(i int, isKey bool) {
	f := &t.forms[i]
	f.absent = !isKey && !slices.ContainsFunc(t.chunks, func(c *chunk) bool { return c.columns[i].words != nil })
	if f.absent {
		return
	}
	for _, c := range t.chunks {
		c.columns[i].padWithNulls(c.rows, c.rows)
		f.hasNulls = f.hasNulls || slices.Contains(c.columns[i].nulls, true)
	}
	for _, c := range t.chunks {
		if f.hasNulls {
			c.columns[i].mask(c.rows)
		} else {
			c.columns[i].nulls = c.columns[i].nulls[:0]
		}
	}
}

func commonScale(collectors []*collector, i int) int32 {
	scale, scaled := int32(0), false
	for _, c := range collectors {
		if e := &c.encoded[i]; e.scaled && scaled && e.scale != scale {
			scale = vector.MixedScale
		} else if e.scaled {
			scale, scaled = e.scale, true
		}
	}
	if scale == vector.MixedScale {
		for _, c := range collectors {
			c.mixScales(i)
		}
	}
	return scale
}

// joinDictionaries concatenates the workers' dictionaries of a column, and renumbers its words.
func joinDictionaries(collectors []*collector, i int) entries {
	joined := collectors[0].encoded[i].entries
	for _, c := range collectors[1:] {
		own, first, size := &c.encoded[i], int64(joined.len()), len(joined.data)
		if own.len() == 0 {
			continue
		}
		if first == 0 {
			joined = own.entries
			continue
		}
		joined.data = append(slices.Grow(joined.data, len(own.data)), own.data...)
		joined.offsets = slices.Grow(joined.offsets, own.len())
		for _, end := range own.offsets[1:] {
			joined.offsets = append(joined.offsets, size+end)
		}
		for _, chunk := range c.chunks {
			for row := range chunk.columns[i].words {
				chunk.columns[i].words[row] += first
			}
		}
	}
	if joined.len() == 0 { // Even a NULL names an entry.
		joined.add(make([]byte, 16))
	}
	return joined
}

// rankColumn returns a column whose words are the ranks of the values of column i. Plain text is
// renumbered in place. Where equal values can be spelled differently, the ranks are a new column.
func (j *job) rankColumn(t *table, i, workers int) (int, error) {
	f := &t.forms[i]
	plain := f.kind == vector.Bytes && j.columns[i].SortKey == nil
	keys := &f.entries
	if !plain {
		keys = t.sortKeys(i, j.columns[i])
	}
	ids, fresh, err := j.sortEntries(keys, workers)
	if err != nil {
		return 0, err
	}
	ranks, rank := make([]int32, len(ids)), int32(-1)
	var distinct entries
	for at, id := range ids {
		if fresh[at] {
			rank++
			if plain {
				distinct.add(keys.at(int(id)))
			}
		}
		ranks[id] = rank
	}
	target := i
	if plain {
		f.entries = distinct
	} else {
		target = len(t.forms)
		t.forms = append(t.forms, form{kind: vector.Int, hasNulls: f.hasNulls})
	}
	return target, j.forEach(len(t.chunks), workers, func(_, n int) error {
		c := t.chunks[n]
		if !plain {
			c.columns = append(c.columns, column{words: wordBlocks.get(c.rows), nulls: slices.Clone(c.columns[i].nulls)})
		}
		words := c.columns[target].words
		for row, id := range c.columns[i].words {
			words[row] = int64(ranks[id])
		}
		return nil
	})
}

// sortKeys returns, for each entry of a column, bytes that order as its value does.
// An entry that only NULLs name may be no value of the type, and gets none.
func (t *table) sortKeys(i int, typ *types.Type) *entries {
	f := &t.forms[i]
	used := make([]bool, f.len())
	for _, c := range t.chunks {
		for row, id := range c.columns[i].words {
			used[id] = used[id] || !f.hasNulls || !c.columns[i].nulls[row]
		}
	}
	var keys entries
	var value vector.Vector
	for id := range used {
		switch {
		case !used[id]:
			keys.add(nil)
		case typ.SortKey != nil:
			keys.end(typ.SortKey(keys.data, f.at(id)))
		default:
			f.decode(&value, column{words: []int64{int64(id)}}, 1)
			keys.end(value.AppendKey(keys.data, 0, vector.Direction{}))
		}
	}
	return &keys
}

// sortEntries returns the numbers of the entries in order, and which differ from the one before.
// Many entries are first dealt into ranges, which the workers sort within their caches.
func (j *job) sortEntries(e *entries, workers int) (ids []int32, fresh []bool, err error) {
	const rangeEntries, oversampling = 1 << 15, 8
	n := e.len()
	ranges := min(n/rangeEntries+1, 256)
	sample := make([][]byte, (ranges-1)*oversampling)
	for i := range sample {
		sample[i] = e.at(samplePosition(i, len(sample), n))
	}
	slices.SortFunc(sample, bytes.Compare)
	rangeOf := make([]uint8, n)
	err = j.forEach(ranges, workers, func(_, r int) error {
		for id := n * r / ranges; id < n*(r+1)/ranges; id++ {
			rangeOf[id] = uint8(sort.Search(ranges-1, func(s int) bool {
				return bytes.Compare(e.at(id), sample[s*oversampling+oversampling/2]) < 0
			}))
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	starts := make([]int, ranges+1)
	for _, r := range rangeOf {
		starts[int(r)+1]++
	}
	for r := range ranges {
		starts[r+1] += starts[r]
	}
	ids, fresh = make([]int32, n), make([]bool, n)
	next := slices.Clone(starts)
	for id, r := range rangeOf {
		ids[next[r]] = int32(id)
		next[r]++
	}
	sorters := make([]radix.Sorter, workers)
	return ids, fresh, j.forEach(ranges, workers, func(worker, r int) error {
		sorters[worker].SortStrings(e.at, ids[starts[r]:starts[r+1]], fresh[starts[r]:starts[r+1]])
		return nil
	})
}

// samplePosition returns the i-th of count ascending positions below n. They are evenly spread
// but for a fixed jitter, so that periodic data does not fool the sample.
func samplePosition(i, count, n int) int {
	jitter := int(uint64(i+1) * 0x9E3779B97F4A7C15 >> 33)
	return i*n/count + jitter%max(n/count, 1)
}
