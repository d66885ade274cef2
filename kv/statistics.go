package kv

import (
	"slices"
	"sync"

	"github.com/orieldb/oriel/internal/tablescan"
)

// Statistics are derived from a table's segments when the planner first asks for a column, and again
// once a tenth of the table has changed. So they need no schedule and no place in the format, they
// cost a load nothing, and a table of any age has them.

// staleShare is the share of a table that may change before it is summarized again.
const staleShare = 10

// summary is the statistics of one version of a table.
type summary struct {
	schema *Schema
	// rows and lastID measure how far the table has moved on: every write changes one of them.
	rows   int
	lastID int64
	// segments are the ids of the version's segments. While they are the table's, more columns can
	// be sampled at the same rows.
	segments []uint64
	// uncommitted is set if the version has rows that only one transaction may see.
	uncommitted bool
	// columns is never changed; a summary with more columns is a new one.
	columns map[ColumnID]*tablescan.Statistics
	bytes   int
}

func newSummary(t *table, uncommitted bool) *summary {
	s := &summary{schema: t.schema, rows: t.liveRows(), uncommitted: uncommitted}
	for _, seg := range t.segments {
		_, last := seg.idRange()
		s.lastID = max(s.lastID, last)
		s.segments = append(s.segments, seg.id)
	}
	return s
}

// describes reports whether s is close enough to the current version to stand for it.
func (s *summary) describes(current *summary) bool {
	if s == nil || s.schema != current.schema {
		return false
	}
	if s.uncommitted && len(s.segments) > 0 && !slices.Contains(current.segments, s.segments[len(s.segments)-1]) {
		return false
	}
	distance := func(a, b int64) int64 { return max(a-b, b-a) }
	changed := max(distance(int64(s.rows), int64(current.rows)), distance(s.lastID, current.lastID))
	return changed <= int64(s.rows/staleShare)
}

func (s *summary) hasAll(columns []ColumnID) bool {
	return !slices.ContainsFunc(columns, func(id ColumnID) bool { return s.columns[id] == nil })
}

// summaries holds the latest summary of each table, in at most a 32nd of the memory limit.
type summaries struct {
	mu      sync.Mutex
	byTable map[TableID]*summary
	bytes   int
}

const summariesShare = 32

func (c *summaries) get(id TableID) *summary {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byTable[id]
}

func (c *summaries) put(id TableID, s *summary, memoryLimit int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byTable == nil {
		c.byTable = map[TableID]*summary{}
	}
	c.evict(id)
	// Any victim will do, as a summary is cheap to make again.
	for victim := range c.byTable {
		if int64(c.bytes+s.bytes) <= memoryLimit/summariesShare {
			break
		}
		c.evict(victim)
	}
	c.byTable[id] = s
	c.bytes += s.bytes
}

func (c *summaries) evict(id TableID) {
	if old := c.byTable[id]; old != nil {
		c.bytes -= old.bytes
		delete(c.byTable, id)
	}
}

// Statistics describes columns of a table.
func (v *View) Statistics(id TableID, columns []ColumnID) ([]*tablescan.Statistics, error) {
	return v.statistics(id, columns, v.store.summaries.get(id))
}

// Analyze summarizes all columns of a table now.
func (v *View) Analyze(id TableID, columns []ColumnID) error {
	_, err := v.statistics(id, columns, nil)
	return err
}

func (v *View) statistics(id TableID, columns []ColumnID, known *summary) ([]*tablescan.Statistics, error) {
	t, err := v.table(id)
	if err != nil {
		return nil, err
	}
	current := newSummary(t, v.changes.tables.Get(id).table != nil)
	if !known.describes(current) || !known.hasAll(columns) {
		if err := v.store.summarize(t, current, known, columns); err != nil {
			return nil, err
		}
		v.store.summaries.put(id, current, v.store.options.Memory.Limit())
		known = current
	}
	list := make([]*tablescan.Statistics, len(columns))
	for i, column := range columns {
		list[i] = known.columns[column]
	}
	return list, nil
}

// summarize gives current the statistics of columns, and those of known if that is of the same rows.
func (s *Store) summarize(t *table, current, known *summary, columns []ColumnID) error {
	current.columns = map[ColumnID]*tablescan.Statistics{}
	if known.describes(current) && known.rows == current.rows && slices.Equal(known.segments, current.segments) {
		current.bytes = known.bytes
		for id, statistics := range known.columns {
			current.columns[id] = statistics
		}
	}
	sample, err := s.drawSample(t)
	if err != nil {
		return err
	}
	for _, id := range columns {
		if current.columns[id] != nil {
			continue
		}
		statistics, err := sample.describe(id)
		if err != nil {
			return err
		}
		current.columns[id] = statistics
		current.bytes += statistics.Sample.Footprint()
	}
	return nil
}
