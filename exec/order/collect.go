package order

import (
	"slices"

	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/vector"
)

// collector copies batches into chunks, as one word for each value.
type collector struct {
	*job
	chunks []*chunk
	rows   int
	// closedBytes is the size of all chunks but the last.
	closedBytes int
	encoders    []encoder
	view        vector.Vector
}

// encoder turns the values of one column into words.
type encoder struct {
	dictionary
	// scale is that of the numbers seen so far, if hasScale is set.
	scale    int32
	hasScale bool
	// shapes is those that the intervals so far break.
	shapes  intervalShapes
	scratch []byte

	// bounds is the range of boundedRows of its rows. It is of no use for floats that are no key.
	isKey       bool
	bounds      radix.Range
	boundedRows int
}

func (j *job) newCollector() *collector {
	c := &collector{job: j, encoders: make([]encoder, len(j.columns))}
	for i := range c.encoders {
		c.encoders[i].trial = j.chunkRows / 4
	}
	// A key gets a longer trial, as a repeat that goes unnoticed in it must also be sorted.
	for _, key := range j.keys {
		c.encoders[key.Column].trial = 4 * j.chunkRows
		c.encoders[key.Column].isKey = true
	}
	return c
}

func (c *collector) chunkBytes() int {
	if len(c.chunks) == 0 {
		return 0
	}
	total := c.closedBytes
	for _, column := range c.chunks[len(c.chunks)-1].columns {
		total += 8*cap(column.words) + cap(column.nulls)
	}
	return total
}

// rankBytes is what ranking takes for each value: a table of three words, the value's place in the
// order, its rank, and a new word for its row, with room for the buffers that sort them.
const rankBytes = 56

// footprint returns the bytes held, and those that sealing will need to join and rank the dictionaries.
func (c *collector) footprint() int {
	total := c.chunkBytes()
	for i := range c.encoders {
		total += 2*c.encoders[i].Footprint() + c.encoders[i].arena.bytes
	}
	for _, key := range c.keys {
		if e := &c.encoders[key.Column]; e.inArena {
			total += rankBytes * c.rows
		} else {
			total += rankBytes * e.Len()
		}
	}
	return total
}

// add copies rows [lo, hi) of b. A nil column stands for NULLs.
func (c *collector) add(b *vector.Batch, lo, hi int) {
	for lo < hi {
		if len(c.chunks) == 0 || c.chunks[len(c.chunks)-1].rows == c.chunkRows {
			c.closedBytes = c.chunkBytes()
			c.chunks = append(c.chunks, &chunk{columns: make([]column, len(c.columns))})
		}
		last := c.chunks[len(c.chunks)-1]
		n := min(hi-lo, c.chunkRows-last.rows)
		for i, v := range b.Columns {
			if v != nil {
				c.view.View(v, lo, lo+n)
				c.addColumn(i, last, &c.view)
			}
		}
		last.rows += n
		c.rows += n
		lo += n
	}
}

func (c *collector) addColumn(i int, last *chunk, v *vector.Vector) {
	col, e := &last.columns[i], &c.encoders[i]
	start, end := last.rows, last.rows+v.Len()
	switch v.Kind {
	case vector.Numeric:
		c.agreeOnScale(i, v)
	case vector.Interval:
		c.agreeOnShape(i, v)
	}
	if col.words == nil && len(c.chunks) > 1 { // Only the first chunk grows by steps.
		col.words = wordBlocks.get(c.chunkRows)[:0]
	}
	col.padWithNulls(start, c.chunkRows)
	if v.MayHaveNulls() || len(col.nulls) > 0 {
		col.ensureMask(c.chunkRows)
		col.nulls = nullBlocks.extend(col.nulls, end, c.chunkRows)
		clear(col.nulls[start+copy(col.nulls[start:], v.Nulls):])
	}
	col.words = wordBlocks.extend(col.words, end, c.chunkRows)
	e.encodeValues(col.words[start:], v)
	// The words are in the cache now, so noting their range is cheap.
	if (e.isKey || v.Kind != vector.Float) && e.Len() == 0 && !e.inArena {
		key := radix.Key{Words: col.words[start:], Nulls: v.Nulls, Float: v.Kind == vector.Float}
		e.bounds = e.bounds.Union(key.Range())
		e.boundedRows += v.Len()
	}
	if e.inArena {
		e.copiedBytes += e.arena.lengthOf(col.words[start:])
	}
	if e.varied {
		c.moveToArena(i)
	}
}

// moveToArena gives up a column's dictionary.
func (c *collector) moveToArena(i int) {
	d := &c.encoders[i].dictionary
	if d.inArena {
		return
	}
	old := d.List
	*d = dictionary{inArena: true}
	d.arena.add(nil) // The word 0 pads NULLs.
	moved := make([]int64, old.Len()+1)
	for id := range old.Len() {
		moved[id] = d.arena.add(old.At(id))
	}
	for _, chunk := range c.chunks {
		words := chunk.columns[i].words
		for row, id := range words {
			words[row] = moved[id]
		}
		d.copiedBytes += d.arena.lengthOf(words)
	}
}

func (e *encoder) encodeValues(words []int64, v *vector.Vector) {
	switch {
	case v.Kind == vector.Bool:
		for row, value := range v.Bools {
			words[row] = int64(bit(value))
		}
	case v.Kind == vector.Float:
		copy(words, radix.FloatWords(v.Floats))
	case v.Kind == vector.Interval:
		e.encodeIntervals(words, v.Intervals)
	case v.Kind == vector.Numeric && e.scale != vector.MixedScale:
		clear(words[copy(words, v.Ints):]) // Stored forms come here only if all are NULL.
	case v.Layout() == vector.Bytes:
		e.encode(words, v)
	case v.Kind == vector.Numeric:
		e.encodeScaled(words, v.Ints, v.Scale)
	default:
		copy(words, v.Ints)
	}
}

// encodeScaled sets words, which may be the coefficients themselves, to entries for the numbers.
func (e *encoder) encodeScaled(words, coefficients []int64, scale int32) {
	var stored hash.List
	for _, coefficient := range coefficients {
		stored.End(numeric.FromScaled(coefficient, scale).AppendStored(stored.Data))
	}
	e.addAll(words, stored.At)
}

// agreeOnScale prepares a Numeric column for v. Its words stay coefficients while all share a scale.
func (c *collector) agreeOnScale(i int, v *vector.Vector) {
	e := &c.encoders[i]
	if v.MayHaveNulls() && !slices.Contains(v.Nulls, false) {
		return
	}
	if v.Scale == vector.MixedScale || e.hasScale && e.scale != v.Scale {
		c.mixScales(i)
	} else {
		e.scale, e.hasScale = v.Scale, true
	}
}

// mixScales turns a column's coefficients into entries for their stored forms.
func (c *collector) mixScales(i int) {
	e := &c.encoders[i]
	if e.scale == vector.MixedScale {
		return
	}
	for _, chunk := range c.chunks {
		e.encodeScaled(chunk.columns[i].words, chunk.columns[i].words, e.scale)
	}
	e.scale, e.hasScale = vector.MixedScale, true
}
