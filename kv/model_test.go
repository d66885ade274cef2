package kv

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/orieldb/oriel/sql/vector"
)

var models = flag.Int("models", 3, "how many seeds to play against the model")

// model is what a table should hold, in the order of insertion unless it was ever clustered.
type model struct {
	rows                []row
	clustered, shuffled bool
}

// player does random things to one table, and the same to a model.
type player struct {
	*rand.Rand
	table TableID
	txn   *Txn
	model
}

func (p *player) randomRow() row {
	key := p.Int64N(500)
	return row{key, fmt.Sprint("name ", key+p.Int64N(2)), p.Int64N(20)}
}

func clashes(rows []row, r row) bool {
	return slices.ContainsFunc(rows, func(other row) bool { return other.key == r.key || other.name == r.name })
}

func (p *player) insert() error {
	rows, careless := slices.Clone(p.rows), p.IntN(5) == 0
	firstClash := -1
	for range 1 + p.IntN([]int{1, 1, 1, 4, 90}[p.IntN(5)]) {
		r := p.randomRow()
		if clash := clashes(rows, r); clash && !careless {
			continue
		} else if clash && firstClash < 0 {
			firstClash = len(rows) - len(p.rows)
		}
		rows = append(rows, r)
	}
	before := p.txn.Savepoint()
	err := insert(p.txn, p.table, rows[len(p.rows):])
	if duplicate, ok := errors.AsType[*DuplicateError](err); ok && duplicate.Row == firstClash {
		p.txn.RollbackTo(before)
		return nil
	}
	if p.rows = rows; err == nil && firstClash >= 0 {
		return fmt.Errorf("row %d was not refused", firstClash)
	}
	return err
}

// change deletes the rows of one group, or moves them to another.
func (p *player) change(update bool) error {
	return write(p.txn, p.table, func(w *Writer) error {
		rows, ids, err := scan(w.view, Scan{Table: p.table})
		if err != nil {
			return err
		}
		var moved []row
		var chosen []int64
		group := p.Int64N(20)
		for i, r := range rows {
			if r.group == group {
				moved, chosen = append(moved, row{r.key, r.name, p.Int64N(20)}), append(chosen, ids[i])
			}
		}
		if locked, err := w.LockRows(chosen, forUpdate); err != nil || !slices.Equal(locked, chosen) {
			return errors.Join(errors.New("the rows were not locked"), err)
		}
		if p.rows = slices.DeleteFunc(slices.Clone(p.rows), func(r row) bool { return r.group == group }); !update {
			w.Delete(chosen)
			return nil
		}
		p.rows = append(p.rows, moved...)
		_, err = w.Insert(batchOf(moved), chosen)
		return err
	})
}

func (p *player) alter() error {
	if p.IntN(6) == 0 {
		p.model = model{}
		return p.txn.ResetTable(patient, p.table, testSchema(nil))
	}
	schema := testSchema(nil)
	if p.clustered = p.IntN(2) == 0; p.clustered {
		schema, p.shuffled = testSchema(byGroup), true
	}
	return p.txn.AlterTable(patient, p.table, schema)
}

func (p *player) reindex() error {
	schema := testSchema(nil)
	if p.clustered {
		schema.Order = byGroup
	}
	bare := schema
	bare.Indexes = nil
	if err := p.txn.AlterTable(patient, p.table, bare); err != nil {
		return err
	}
	return p.txn.AlterTable(patient, p.table, schema)
}

// step does one statement, or several that it takes back.
func (p *player) step() error {
	switch n := p.IntN(100); {
	case n < 70:
		return p.insert()
	case n < 90:
		return p.change(n < 82)
	case n < 92:
		return p.alter()
	case n < 93:
		return p.reindex()
	default:
		savepoint, before := p.txn.Savepoint(), p.model
		err := errors.Join(p.step(), p.step())
		p.txn.RollbackTo(savepoint)
		p.model = before
		return err
	}
}

func (m model) matches(rows []row) bool {
	if m.shuffled {
		return slices.Equal(sortedByKey(rows), sortedByKey(m.rows))
	}
	return slices.Equal(rows, m.rows)
}

// verify reads a view in every way.
func (m model) verify(r *rand.Rand, v *View, table TableID) error {
	rows, ids, err := scan(v, Scan{Table: table})
	if err != nil || !m.matches(rows) {
		return errors.Join(fmt.Errorf("the table holds %v, want %v", rows, m.rows), err)
	}
	group := r.Int64N(20)
	inRange := func(r row) bool { return r.group >= group && r.group < group+3 }
	bounds := []Bound{{groupColumn, Greater | Equal, vector.OfInts(group)}, {groupColumn, Less, vector.OfInts(group + 3)}}
	bounded, _, err := scan(v, Scan{Table: table, Bounds: bounds, Ordered: m.clustered})
	outside := func(r row) bool { return !inRange(r) }
	if err != nil || !slices.Equal(sortedByKey(slices.DeleteFunc(bounded, outside)), slices.DeleteFunc(sortedByKey(rows), outside)) {
		return errors.Join(errors.New("a bounded scan lost rows"), err)
	}
	if m.clustered {
		ordered, _, err := scan(v, Scan{Table: table, Ordered: true})
		if err != nil || !slices.Equal(ordered, slices.SortedFunc(slices.Values(rows), compareGroups)) {
			return errors.Join(fmt.Errorf("the ordered scan gave %v", ordered), err)
		}
	}
	if len(rows) == 0 {
		return nil
	}
	at := r.IntN(len(rows))
	if found, _, err := scan(v, Scan{Table: table, Keys: keyIs(rows[at].key)}); err != nil || !slices.Equal(found, rows[at:at+1]) {
		return errors.Join(fmt.Errorf("the lookup of %v gave %v", rows[at], found), err)
	}
	all, err := v.Lookup(table, byName, batchOf(rows).Columns[1:2], []ColumnID{RowID})
	if err != nil || !slices.Equal(all.Rows.Columns[0].Ints, ids) {
		return errors.Join(errors.New("the lookup of all names is wrong"), err)
	}
	if fetched, err := v.Fetch(table, ids[at:at+1], testColumns); err != nil || fetched.Columns[0].Ints[0] != rows[at].key {
		return errors.Join(errors.New("the wrong row was fetched"), err)
	}
	return nil
}

func TestAgainstModel(t *testing.T) {
	for seed := range uint64(*models) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { playAgainstModel(t, seed) })
	}
}

func playAgainstModel(t *testing.T, seed uint64) {
	options := tiny(vfs.NewMem())
	s := must(Open(testDirectory, options))
	createTable(s, testTable)
	p := &player{Rand: rand.New(rand.NewPCG(seed, 0)), table: testTable}
	verify := func(when string, m model, v *View) {
		t.Helper()
		defer v.Release()
		if err := m.verify(p.Rand, v, testTable); err != nil {
			t.Fatalf("%s: %v", when, err)
		}
	}
	old, oldModel := s.Begin().View(), p.model
	for range 60 {
		committed := p.model
		p.txn = s.Begin()
		for range 1 + p.IntN(3)*p.IntN(8) {
			check(p.step())
			if p.IntN(10) == 0 {
				compactFully(s)
			}
		}
		verify("inside a transaction", p.model, p.txn.View())
		verify("beside a transaction", committed, s.Begin().View())
		if p.IntN(8) == 0 {
			p.txn.Rollback()
			p.model = committed
		}
		check(p.txn.Commit())
		if n := p.IntN(40); n < 6 {
			check(s.Vacuum(t.Context(), testTable))
			verify("in an old snapshot", oldModel, old)
			if n == 0 {
				check(s.Close())
				s = must(Open(testDirectory, options))
			}
			old, oldModel = s.Begin().View(), p.model
		}
		verify("after a transaction", p.model, s.Begin().View())
	}
	old.Release()
	check(s.Vacuum(t.Context(), testTable))
	if stats := statsOf(s); stats.DeletedRows > 0 || len(runsOf(s.head.tables.Get(testTable).segments)) > 1 {
		t.Errorf("after a vacuum: %+v, and more than one run or some deleted rows", stats)
	}
	txn := s.Begin()
	check(txn.DropTable(patient, testTable))
	check(txn.Commit())
	compactFully(s)
	if used := must(s.disk.EstimateDiskUsage([]byte{chunkPrefix}, []byte{chunkPrefix + 1})); used > 0 || len(s.versions.onDisk) > 0 {
		t.Errorf("%d bytes and %d segments are left after the drop", used, len(s.versions.onDisk))
	}
	check(s.Close())
}
