package order

import (
	"slices"

	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/sql/vector"
)

// seal joins the rows of collectors, in order, into a table whose keys compare as words.
func (j *job) seal(collectors []*collector, workers int) (*table, error) {
	t := &table{encodings: make([]encoding, len(j.columns))}
	for _, c := range collectors {
		t.chunks = append(t.chunks, c.chunks...)
		t.rows += c.rows
	}
	copiedBytes := 0
	for i, typ := range j.columns {
		e := &t.encodings[i]
		e.kind = typ.Kind
		t.alignNulls(i, slices.ContainsFunc(j.keys, func(key Key) bool { return key.Column == i }))
		switch typ.Kind {
		case vector.Numeric:
			e.scale = commonScale(collectors, i)
		case vector.Interval:
			e.shapes = commonShapes(collectors, i)
		}
		if !e.holdsStrings() {
			continue
		}
		if err := j.joinStrings(e, collectors, i, workers); err != nil {
			return nil, err
		}
		copiedBytes += e.copiedBytes
	}
	// A loader copies what is in arenas, and only refers to what is in dictionaries.
	t.bucketRows = max(min(j.bucketRows, j.bucketBytes/(copiedBytes/max(t.rows, 1)+1)), 1)
	if err := j.encodeKeys(t, workers); err != nil {
		return nil, err
	}
	t.bounds = make([]radix.Range, len(t.encodings))
	for c := range t.bounds {
		t.bounds[c] = t.knownRange(collectors, c)
	}
	return t, nil
}

// encodeKeys sets t.keys, to ranks or prefixes where words do not order the values.
func (j *job) encodeKeys(t *table, workers int) (err error) {
	for k, key := range j.keys {
		earlier := slices.IndexFunc(j.keys[:k], func(other Key) bool { return other.Column == key.Column })
		switch {
		case earlier >= 0:
			key.Column = t.keys[earlier].Column
		case t.encodings[key.Column].holdsStrings() && t.rows > 0:
			if prefix := j.choosePrefix(t, k); prefix != nil {
				t.prefix = prefix
				key.Column, err = j.addPrefixColumn(t, workers)
			} else {
				key.Column, err = j.rankColumn(t, key.Column, workers)
			}
		case t.encodings[key.Column].kind == vector.Interval && t.rows > 0:
			key.Column, err = j.addLengthColumn(t, key.Column, workers)
		}
		if err != nil {
			return err
		}
		t.keys = append(t.keys, key)
	}
	return nil
}

// knownRange returns the range of a column's words if that is known without a look at them, or else none.
func (t *table) knownRange(collectors []*collector, c int) (r radix.Range) {
	e := &t.encodings[c]
	switch {
	case e.inArena:
	case e.ranks > 0 || e.holdsStrings():
		count := max(e.ranks, e.entries.Len())
		ends := radix.Key{Words: []int64{0, int64(count - 1), 0}, Nulls: []bool{false, false, e.hasNulls}}
		r = ends.Range()
	default:
		for _, own := range collectors {
			if c >= len(own.encoders) || own.encoders[c].boundedRows != own.rows {
				return radix.Range{}
			}
			r = r.Union(own.encoders[c].bounds)
		}
	}
	return r
}

// alignNulls gives a column the same shape in every chunk.
func (t *table) alignNulls(i int, isKey bool) {
	e := &t.encodings[i]
	e.absent = !isKey && !slices.ContainsFunc(t.chunks, func(c *chunk) bool { return c.columns[i].words != nil })
	if e.absent {
		return
	}
	for _, c := range t.chunks {
		c.columns[i].padWithNulls(c.rows, c.rows)
		e.hasNulls = e.hasNulls || slices.Contains(c.columns[i].nulls, true)
	}
	for _, c := range t.chunks {
		if e.hasNulls {
			c.columns[i].ensureMask(c.rows)
		} else {
			c.columns[i].nulls = c.columns[i].nulls[:0]
		}
	}
}

// commonScale returns the scale of a Numeric column, on which it first makes the collectors agree.
func commonScale(collectors []*collector, i int) int32 {
	scale, hasScale := int32(0), false
	for _, c := range collectors {
		if e := &c.encoders[i]; e.hasScale && hasScale && e.scale != scale {
			scale = vector.MixedScale
		} else if e.hasScale {
			scale, hasScale = e.scale, true
		}
	}
	if scale == vector.MixedScale {
		for _, c := range collectors {
			c.mixScales(i)
		}
	}
	return scale
}

// joinStrings concatenates the collectors' strings of column i into e, and renumbers their words.
// A string that several collectors have is then there several times.
func (j *job) joinStrings(e *encoding, collectors []*collector, i, workers int) error {
	e.inArena = slices.ContainsFunc(collectors, func(c *collector) bool { return c.encoders[i].inArena })
	// shifts is what the words of each collector gain.
	var shifts []int64
	if e.inArena {
		err := j.forEach(len(collectors), workers, func(_, n int) error {
			collectors[n].moveToArena(i)
			return nil
		})
		if err != nil {
			return err
		}
		arenas := make([]arena, len(collectors))
		for n, c := range collectors {
			arenas[n] = c.encoders[i].arena
			e.copiedBytes += c.encoders[i].copiedBytes
		}
		e.arena, shifts = joinArenas(arenas)
	} else {
		e.entries, shifts = joinDictionaries(collectors, i)
	}
	type shifted struct {
		words []int64
		shift int64
	}
	var pending []shifted
	for n, c := range collectors {
		for _, chunk := range c.chunks {
			if shifts[n] != 0 {
				pending = append(pending, shifted{chunk.columns[i].words, shifts[n]})
			}
		}
	}
	return j.forEach(len(pending), workers, func(_, n int) error {
		addToAll(pending[n].words, pending[n].shift)
		return nil
	})
}

func joinDictionaries(collectors []*collector, i int) (joined hash.List, shifts []int64) {
	shifts = make([]int64, len(collectors))
	for n, c := range collectors {
		own := &c.encoders[i].List
		if own.Len() == 0 {
			continue
		}
		if joined.Len() == 0 {
			joined = *own
			continue
		}
		shifts[n] = int64(joined.Len())
		size := len(joined.Data)
		joined.Data = append(alloc.Grow(joined.Data, len(own.Data)), own.Data...)
		joined.Offsets = alloc.Grow(joined.Offsets, own.Len())
		for _, end := range own.Offsets[1:] {
			joined.Offsets = append(joined.Offsets, size+end)
		}
	}
	if joined.Len() == 0 { // Even a NULL names an entry, which must be long enough for an interval.
		joined.Append(make([]byte, 16))
	}
	return joined, shifts
}

func joinArenas(arenas []arena) (joined arena, shifts []int64) {
	for _, own := range arenas {
		shifts = append(shifts, int64(len(joined.blocks))*nextBlock)
		joined.blocks = append(joined.blocks, own.blocks...)
		joined.bytes += own.bytes
	}
	return joined, shifts
}

func addToAll(words []int64, shift int64) {
	for row := range words {
		words[row] += shift
	}
}
