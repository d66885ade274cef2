package order

import (
	"encoding/binary"
	"slices"

	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/vector"
)

// An interval has three fields, but the intervals of a column nearly always have one of two shapes: only
// a time, or days and a time of under a day, as the difference of timestamps has. Within one shape,
// the length in microseconds tells an interval whole, and is its word. Other columns have a dictionary.

// intervalShapes says which shapes some intervals break.
type intervalShapes uint8

const (
	notOnlyTime intervalShapes = 1 << iota
	notDaysAndTime
	anyShape = notOnlyTime | notDaysAndTime
)

// mostDays keeps a length within a word.
const mostDays = 100_000_000

func shapesOf(iv datetime.Interval) (broken intervalShapes) {
	if iv.Months != 0 || iv.Days > mostDays || iv.Days < -mostDays {
		return anyShape
	}
	if iv.Days != 0 {
		broken |= notOnlyTime
	}
	signsDiffer := iv.Days > 0 && iv.Micros < 0 || iv.Days < 0 && iv.Micros > 0
	if signsDiffer || iv.Micros >= datetime.MicrosPerDay || iv.Micros <= -datetime.MicrosPerDay {
		broken |= notDaysAndTime
	}
	return broken
}

// interval returns the one that has a length, and a shape that is not broken.
func (s intervalShapes) interval(length int64) datetime.Interval {
	if s&notOnlyTime == 0 {
		return datetime.Interval{Micros: length}
	}
	return datetime.Interval{Micros: length % datetime.MicrosPerDay, Days: int32(length / datetime.MicrosPerDay)}
}

// agreeOnShape prepares an Interval column for v.
func (c *collector) agreeOnShape(i int, v *vector.Vector) {
	broken := c.encoders[i].shapes
	for row := 0; row < len(v.Intervals) && broken != anyShape; row++ {
		if !v.IsNull(row) {
			broken |= shapesOf(v.Intervals[row])
		}
	}
	c.breakShapes(i, broken)
}

// breakShapes notes that some shapes are broken. Once all are, it turns the column's lengths into entries.
func (c *collector) breakShapes(i int, broken intervalShapes) {
	e := &c.encoders[i]
	if broken == anyShape && e.shapes != anyShape {
		for _, chunk := range c.chunks {
			var entries hash.List
			for _, length := range chunk.columns[i].words {
				entries.End(appendInterval(entries.Data, e.shapes.interval(length)))
			}
			e.addAll(chunk.columns[i].words, entries.At)
		}
	}
	e.shapes = broken
}

// commonShapes returns the shapes that an Interval column breaks, on which it makes the collectors agree.
func commonShapes(collectors []*collector, i int) (broken intervalShapes) {
	for _, c := range collectors {
		broken |= c.encoders[i].shapes
	}
	for _, c := range collectors {
		c.breakShapes(i, broken)
	}
	return broken
}

func (e *encoder) encodeIntervals(words []int64, intervals []datetime.Interval) {
	if e.shapes != anyShape {
		for row, iv := range intervals {
			words[row] = int64(iv.Days)*datetime.MicrosPerDay + iv.Micros
		}
		return
	}
	e.addAll(words, func(row int) []byte {
		e.scratch = appendInterval(e.scratch[:0], intervals[row])
		return e.scratch
	})
}

func (e *encoding) decodeIntervals(intervals []datetime.Interval, c column) {
	for row, word := range c.words {
		if e.shapes != anyShape {
			intervals[row] = e.shapes.interval(word)
		} else if !e.hasNulls || !c.nulls[row] {
			intervals[row] = intervalOf(e.stringOf(word))
		}
	}
}

// addLengthColumn returns a new column with the lengths of column i as integers, which serve as its ranks.
func (j *job) addLengthColumn(t *table, i, workers int) (int, error) {
	t.encodings = append(t.encodings, encoding{kind: vector.Int, hasNulls: t.encodings[i].hasNulls})
	return len(t.encodings) - 1, j.forEach(len(t.chunks), workers, func(_, n int) error {
		c := t.chunks[n]
		lengths := column{words: wordBlocks.get(c.rows), nulls: slices.Clone(c.columns[i].nulls)}
		copy(lengths.words, c.columns[i].words)
		c.columns = append(c.columns, lengths)
		return nil
	})
}

func appendInterval(dst []byte, iv datetime.Interval) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, uint64(iv.Micros))
	dst = binary.LittleEndian.AppendUint32(dst, uint32(iv.Days))
	return binary.LittleEndian.AppendUint32(dst, uint32(iv.Months))
}

func intervalOf(entry []byte) datetime.Interval {
	return datetime.Interval{
		Micros: int64(binary.LittleEndian.Uint64(entry)),
		Days:   int32(binary.LittleEndian.Uint32(entry[8:])),
		Months: int32(binary.LittleEndian.Uint32(entry[12:])),
	}
}
