package order

import (
	"slices"

	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/vector"
)

// collector copies the batches of one worker into chunks.
type collector struct {
	*job
	chunks []*chunk
	// rows counts all that were added, of which the screen has dropped some.
	rows, dropped int
	screen        *screen
	// closedBytes is the size of all chunks but the last.
	closedBytes int
	encoded     []encoder
	view        vector.Vector
}

// encoder turns the values of one column into words.
type encoder struct {
	dictionary
	// scale is that of the numbers seen so far, if scaled is set.
	scale   int32
	scaled  bool
	scratch []byte

	// bounds is the range of as many rows of a key as bounded says.
	isKey   bool
	bounds  radix.Range
	bounded int
}

func (j *job) newCollector() *collector {
	c := &collector{job: j, encoded: make([]encoder, len(j.columns)), screen: j.newScreen()}
	for i := range c.encoded {
		c.encoded[i].trial = j.chunkRows / 4
	}
	for _, key := range j.keys { // A repeat that goes unnoticed in a key must also be sorted.
		c.encoded[key.Column].trial, c.encoded[key.Column].isKey = 4*j.chunkRows, true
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

// footprint returns the bytes held, and those that sealing will need for the dictionaries.
func (c *collector) footprint() int {
	total := c.chunkBytes()
	for i := range c.encoded {
		total += 2*c.encoded[i].footprint() + c.encoded[i].arenaBytes
	}
	for _, key := range c.keys {
		const rankBytes = 56
		if e := &c.encoded[key.Column]; e.loose {
			total += rankBytes * (c.rows - c.dropped)
		} else {
			total += rankBytes * e.len()
		}
	}
	return total
}

// add copies rows [lo, hi) of b. A nil column stands for NULLs.
func (c *collector) add(b *vector.Batch, lo, hi int) {
	for lo < hi {
		needed := 1
		if c.screen != nil { // It frees most of what a batch takes, so a nearly full chunk would stay, and cut up every batch.
			needed = min(hi-lo, c.chunkRows/2)
		}
		if len(c.chunks) == 0 || c.chunkRows-c.chunks[len(c.chunks)-1].rows < needed {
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
		fresh := piece{last, last.rows, last.rows + n}
		last.rows, c.rows, lo = fresh.hi, c.rows+n, lo+n
		if c.screen != nil && c.rows > smallRows { // A small sort needs all rows to order its ties.
			if !c.screen.sift(c, fresh) {
				c.screen = nil
			}
			c.dropped += fresh.hi - last.rows
		}
	}
}

func (c *collector) addColumn(i int, last *chunk, v *vector.Vector) {
	col, start, end := &last.columns[i], last.rows, last.rows+v.Len()
	if v.Kind == vector.Numeric {
		c.agreeOnScale(i, v)
	}
	if col.words == nil && len(c.chunks) > 1 {
		col.words = wordBlocks.get(c.chunkRows)[:0]
	}
	col.padWithNulls(start, c.chunkRows)
	if v.MayHaveNulls() || len(col.nulls) > 0 {
		col.mask(c.chunkRows)
		col.nulls = nullBlocks.extend(col.nulls, end, c.chunkRows)
		clear(col.nulls[start+copy(col.nulls[start:], v.Nulls):])
	}
	col.words = wordBlocks.extend(col.words, end, c.chunkRows)
	c.encoded[i].encodeValues(col.words[start:], v)
	if e := &c.encoded[i]; e.isKey && e.len() == 0 && !e.loose { // The words are in the cache now.
		key := radix.Key{Words: col.words[start:], Nulls: v.Nulls, Float: v.Kind == vector.Float}
		e.bounds, e.bounded = e.bounds.Union(key.Range()), e.bounded+v.Len()
	}
	if c.encoded[i].varied {
		c.loosen(i)
	}
}

// loosen moves a column's strings from its dictionary to its arena.
func (c *collector) loosen(i int) {
	d := &c.encoded[i].dictionary
	if d.loose {
		return
	}
	moved := make([]int64, d.len()+1)
	*d = dictionary{entries: d.entries, loose: true}
	d.arena.add(nil) // The word 0 pads NULLs.
	for id := range d.len() {
		moved[id] = d.arena.add(d.at(id))
		d.arenaBytes += len(d.at(id))
	}
	for _, chunk := range c.chunks {
		for row, id := range chunk.columns[i].words {
			chunk.columns[i].words[row] = moved[id]
		}
	}
	d.entries = entries{}
}

// mask gives the column a mask, if it has none.
func (c *column) mask(limit int) {
	if len(c.nulls) == 0 {
		c.nulls = nullBlocks.extend(c.nulls, len(c.words), limit)
		clear(c.nulls)
	}
}

// padWithNulls lengthens the column to n rows.
func (c *column) padWithNulls(n, limit int) {
	had := len(c.words)
	if had == n {
		return
	}
	c.mask(limit)
	c.words, c.nulls = wordBlocks.extend(c.words, n, limit), nullBlocks.extend(c.nulls, n, limit)
	for row := had; row < n; row++ {
		c.words[row], c.nulls[row] = 0, true
	}
}

func (e *encoder) encodeValues(words []int64, v *vector.Vector) {
	switch {
	case v.Kind == vector.Bool:
		clear(words)
		for row, value := range v.Bools {
			if value {
				words[row] = 1
			}
		}
	case v.Kind == vector.Float:
		copy(words, radix.FloatWords(v.Floats))
	case v.Kind == vector.Interval:
		e.addAll(words, func(row int) []byte {
			e.scratch = appendInterval(e.scratch[:0], v.Intervals[row])
			return e.scratch
		})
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
	stored := entries{}
	for _, coefficient := range coefficients {
		stored.end(numeric.FromScaled(coefficient, scale).AppendStored(stored.data))
	}
	e.addAll(words, stored.at)
}

// agreeOnScale prepares a Numeric column for v. Its words stay coefficients while all share a scale.
func (c *collector) agreeOnScale(i int, v *vector.Vector) {
	e := &c.encoded[i]
	if v.MayHaveNulls() && !slices.Contains(v.Nulls, false) {
		return
	}
	if v.Scale == vector.MixedScale || e.scaled && e.scale != v.Scale {
		c.mixScales(i)
	} else {
		e.scale, e.scaled = v.Scale, true
	}
}

func (c *collector) mixScales(i int) {
	e := &c.encoded[i]
	if e.scale == vector.MixedScale {
		return
	}
	for _, chunk := range c.chunks {
		e.encodeScaled(chunk.columns[i].words, chunk.columns[i].words, e.scale)
	}
	e.scale, e.scaled = vector.MixedScale, true
}
