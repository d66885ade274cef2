package order

import (
	"slices"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/sql/vector"
)

// seal joins the rows of collectors, in order, into a table whose keys compare as words.
func (j *job) seal(collectors []*collector, workers int) (*table, error) {
	t := &table{forms: make([]form, len(j.columns))}
	for _, c := range collectors {
		t.chunks, t.rows = append(t.chunks, c.chunks...), t.rows+c.rows-c.dropped
	}
	t.chunks = slices.DeleteFunc(t.chunks, func(c *chunk) bool { return c.rows == 0 })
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
		shifts := make([]int64, len(collectors))
		if t.forms[i].loose = slices.ContainsFunc(collectors, func(c *collector) bool { return c.encoded[i].loose }); t.forms[i].loose {
			t.forms[i].arena = joinArenas(collectors, i, shifts)
		} else {
			t.forms[i].entries = joinDictionaries(collectors, i, shifts)
		}
		err := j.renumber(collectors, i, shifts, workers)
		if err == nil && isKey && t.rows > 0 {
			ranked[i], err = j.rankColumn(t, i, workers)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, key := range j.keys {
		t.keys = append(t.keys, Key{Column: ranked[key.Column], Direction: key.Direction})
	}
	t.ranges = t.knownRanges(collectors)
	return t, nil
}

// knownRanges returns the ranges of the keys, if they were all noted on the way, or else nil.
func (t *table) knownRanges(collectors []*collector) []radix.Range {
	ranges := make([]radix.Range, len(t.keys))
	for k, key := range t.keys {
		if f := &t.forms[key.Column]; f.ranks > 0 {
			ends := radix.Key{Words: []int64{0, int64(f.ranks - 1), 0}, Nulls: []bool{false, false, f.hasNulls}}
			ranges[k] = ends.Range()
			continue
		}
		for _, c := range collectors {
			e := &c.encoded[key.Column]
			if ranges[k] = ranges[k].Union(e.bounds); e.bounded != c.rows {
				return nil
			}
		}
	}
	return ranges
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

// joinDictionaries concatenates the workers' dictionaries of a column, and sets shifts to what
// each one's words gain by that.
func joinDictionaries(collectors []*collector, i int, shifts []int64) entries {
	var joined entries
	for worker, c := range collectors {
		own, first, size := &c.encoded[i], int64(joined.len()), len(joined.data)
		if own.len() == 0 {
			continue
		}
		if first == 0 {
			joined = own.entries
			continue
		}
		joined.data = append(alloc.Grow(joined.data, len(own.data)), own.data...)
		joined.offsets = slices.Grow(joined.offsets, own.len())
		for _, end := range own.offsets[1:] {
			joined.offsets = append(joined.offsets, size+end)
		}
		shifts[worker] = first
	}
	if joined.len() == 0 { // Even a NULL names an entry.
		joined.add(make([]byte, 16))
	}
	return joined
}

// joinArenas is joinDictionaries for a column that some worker has found too varied for one.
func joinArenas(collectors []*collector, i int, shifts []int64) (joined arena) {
	for worker, c := range collectors {
		c.loosen(i)
		shifts[worker] = int64(len(joined.blocks)) * nextBlock
		joined.blocks = append(joined.blocks, c.encoded[i].arena.blocks...)
	}
	return joined
}

func (j *job) renumber(collectors []*collector, i int, shifts []int64, workers int) error {
	for worker, c := range collectors {
		if shifts[worker] == 0 {
			continue
		}
		err := j.forEach(len(c.chunks), workers, func(_, n int) error {
			words, shift := c.chunks[n].columns[i].words, shifts[worker]
			for row := range words {
				words[row] += shift
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
