package kv

import (
	"bytes"
	"slices"
	"sort"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/sql/vector"
)

// runMerger reads the sorted runs of an ordered table as one.
type runMerger struct {
	store  *Store
	schema *Schema
	skip   rowFilter
	// columns starts with the wanted ones, and goes on with the keys that are not among them.
	columns []ColumnID
	wanted  int
	keyAt   []int

	cursors                      []*runCursor
	pool, shown, output, spliced vector.Batch
	rows, spare                  []int32
}

type runCursor struct {
	*reader
	spans []span
	batch *vector.Batch
	keys  sortKeys
	// Rows of batch before at are merged, and those before end are in this round.
	at, end int
}

func (s *Store) newRunMerger(schema *Schema, columns []ColumnID, skip rowFilter) *runMerger {
	m := &runMerger{store: s, schema: schema, skip: skip, columns: slices.Clone(columns), wanted: len(columns)}
	for _, key := range schema.Order {
		if !slices.Contains(m.columns, key.Column) {
			m.columns = append(m.columns, key.Column)
		}
		m.keyAt = append(m.keyAt, slices.Index(m.columns, key.Column))
	}
	return m
}

func (m *runMerger) keysOf(b *vector.Batch) sortKeys {
	values := make([]*vector.Vector, len(m.keyAt))
	for i, at := range m.keyAt {
		values[i] = b.Columns[at]
	}
	return m.schema.sortKeysOf(values)
}

// refill reports whether the cursor has rows left.
func (m *runMerger) refill(c *runCursor) (bool, error) {
	for c.batch == nil || c.at == c.batch.Rows {
		if len(c.spans) == 0 {
			return false, nil
		}
		next := &c.spans[0]
		if err := c.open(next.segment); err != nil {
			return false, err
		}
		hi := min(next.lo+vector.BatchRows, next.hi)
		c.batch, c.at = c.read(next.lo, hi), 0
		c.keys = m.keysOf(c.batch)
		next.lo = hi
		if hi == next.hi {
			c.spans = c.spans[1:]
		}
	}
	return true, nil
}

// merge works in rounds. Each takes, from the current batch of every run, the rows up to the least
// of their last keys: no row that is still unread can come before those.
func (m *runMerger) merge(runs [][]span, emit flow.Emit) error {
	for i, run := range runs {
		if i == len(m.cursors) {
			m.cursors = append(m.cursors, &runCursor{reader: m.store.newReader(m.schema, m.columns, m.skip)})
		}
		m.cursors[i].spans, m.cursors[i].batch = run, nil
	}
	var giving []*runCursor
	for active := slices.Clone(m.cursors[:len(runs)]); ; {
		var limit *runCursor
		unfinished := active[:0]
		for _, c := range active {
			if more, err := m.refill(c); err != nil {
				return err
			} else if !more {
				continue
			}
			unfinished = append(unfinished, c)
			if limit == nil || c.keys.compare(c.batch.Rows-1, limit.keys, limit.batch.Rows-1) < 0 {
				limit = c
			}
		}
		active, giving = unfinished, giving[:0]
		if limit == nil {
			return nil
		}
		// Rows that equal the limit wait if they are in a later run, which keeps the merge stable.
		beyond := 1
		for _, c := range active {
			c.end = c.at + sort.Search(c.batch.Rows-c.at, func(i int) bool {
				return c.keys.compare(c.at+i, limit.keys, limit.batch.Rows-1) >= beyond
			})
			if c.end > c.at {
				giving = append(giving, c)
			}
			if c == limit {
				beyond = 0
			}
		}
		if err := flow.Split(m.round(giving), emit); err != nil {
			return err
		}
	}
}

func (m *runMerger) round(giving []*runCursor) *vector.Batch {
	if c := giving[0]; len(giving) == 1 {
		m.shown.View(&vector.Batch{Columns: c.batch.Columns[:m.wanted]}, c.at, c.end)
		c.at = c.end
		return &m.shown
	}
	if len(giving) == 2 && m.insertFew(giving[0], giving[1]) {
		return &m.spliced
	}
	m.pool.Reset()
	starts := []int{0}
	for _, c := range giving {
		m.pool.Append(c.batch, c.at, c.end)
		c.at = c.end
		starts = append(starts, m.pool.Rows)
	}
	m.rows, m.spare = identity(m.rows, m.pool.Rows), slices.Grow(m.spare, m.pool.Rows)
	mergeRanges(m.rows, m.spare, starts, m.keysOf(&m.pool).comparer())
	m.output.Gather(&vector.Batch{Columns: m.pool.Columns[:m.wanted]}, m.rows)
	return &m.output
}

// insertFew serves the usual round, in which a few recent rows fall among many old ones and the keys
// are integers. It copies the old rows in whole ranges, and reports false for any other round.
func (m *runMerger) insertFew(old, recent *runCursor) bool {
	const lopsided = 16
	oldKeys, recentKeys := old.keys.integers(), recent.keys.integers()
	if old.end-old.at < lopsided*(recent.end-recent.at) || oldKeys == nil || recentKeys == nil {
		return false
	}
	oldRows := &vector.Batch{Columns: old.batch.Columns[:m.wanted]}
	recentRows := &vector.Batch{Columns: recent.batch.Columns[:m.wanted]}
	if slices.ContainsFunc(oldRows.Columns, func(v *vector.Vector) bool { return v.Layout() == vector.Bytes }) {
		return false // A gather keeps a dictionary, where copying would spell it out.
	}
	m.spliced.Reset()
	for ; recent.at < recent.end; recent.at++ {
		left := old.end - old.at
		before := gallop(left, max(left/(recent.end-recent.at)/2, 1), func(i int) bool {
			for k, values := range oldKeys {
				if value := recentKeys[k][recent.at]; values[old.at+i] != value {
					return values[old.at+i] > value
				}
			}
			return false
		})
		m.spliced.Append(oldRows, old.at, old.at+before)
		m.spliced.Append(recentRows, recent.at, recent.at+1)
		old.at += before
	}
	m.spliced.Append(oldRows, old.at, old.end)
	old.at = old.end
	return true
}

// scanRuns merges runs in parts that can be read in parallel: the key ranges of the longest run's segments.
func (s *Store) scanRuns(t *table, runs [][]*segment, scan Scan) *flow.Source {
	longest := slices.MaxFunc(runs, func(a, b []*segment) int { return sizeOf(a).rows - sizeOf(b).rows })
	cuts := [][]byte{nil}
	for _, seg := range longest[1:] {
		if !seg.resident {
			cuts = append(cuts, seg.first)
		}
	}
	cuts = append(slices.CompactFunc(cuts, bytes.Equal), nil)
	return &flow.Source{Parts: len(cuts) - 1, NewReader: func() flow.Reader {
		m := s.newRunMerger(t.schema, scan.Columns, t.deleted)
		keys := s.newReader(t.schema, t.schema.orderColumns(), noRows)
		return func(part int, emit flow.Emit) error {
			spans := make([][]span, len(runs))
			for i, run := range runs {
				for _, seg := range run {
					rows, err := keys.between(seg, cuts[part], cuts[part+1])
					if err == nil && rows.lo < rows.hi {
						rows, err = s.narrow(rows, scan.Bounds)
					}
					if err != nil {
						return err
					}
					if rows.lo < rows.hi {
						spans[i] = append(spans[i], rows)
					}
				}
			}
			return m.merge(spans, emit)
		}
	}}
}

// between returns the rows with keys from one up to but without another; nil is no limit.
// r reads the order columns.
func (r *reader) between(seg *segment, from, to []byte) (rows span, err error) {
	rows = fullSpan(seg)
	if to != nil {
		rows.hi, err = r.seek(seg, to)
	}
	if from != nil && err == nil {
		rows.lo, err = r.seek(seg, from)
	}
	return rows, err
}

// seek returns the number of rows before a key.
func (r *reader) seek(seg *segment, key []byte) (int, error) {
	if bytes.Compare(seg.first, key) >= 0 {
		return 0, nil
	}
	if bytes.Compare(seg.last, key) < 0 {
		return seg.rows, nil
	}
	if err := r.open(seg); err != nil {
		return 0, err
	}
	var encoded []byte
	return sort.Search(seg.rows, func(row int) bool {
		encoded = r.schema.sortKeysOf(r.read(row, row+1).Columns).encode(encoded[:0], 0)
		return bytes.Compare(encoded, key) >= 0
	}), nil
}
