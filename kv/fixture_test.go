package kv

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// row is a row of the test table, where key and name are each unique.
type row struct {
	key   int64
	name  string
	group int64
}

const (
	testTable     TableID = 7
	byKey, byName IndexID = 1, 2
	keyColumn             = 1
	groupColumn           = 3
	testDirectory         = "/data"
)

var (
	patient     = lock.Wait{Context: context.Background()}
	forUpdate   = LockRequest{Strength: ForUpdate, Newer: ForUpdate, WaitForFirst: true}
	testColumns = []ColumnID{1, 2, 3, RowID}
	byGroup     = []OrderKey{{Column: groupColumn}, {Column: 2, Descending: true}}
)

func testSchema(order []OrderKey) Schema {
	return Schema{
		Columns: []Column{{ID: 1, Type: types.Int8.OID}, {ID: 2, Type: types.Text.OID}, {ID: 3, Type: types.Int4.OID}},
		Indexes: []Index{{ID: byKey, Columns: []ColumnID{1}}, {ID: byName, Columns: []ColumnID{2}}},
		Order:   order,
	}
}

// tiny makes a few rows fill a segment, so that small tests meet every kind of merge.
func tiny(fs vfs.FS) Options {
	return Options{
		fs: fs, segment: size{32, maxSegmentBytes}, tail: size{12, maxSegmentBytes}, manualCompaction: true,
		Log: slog.New(slog.DiscardHandler), halt: func(err error) { panic(err) },
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// newStore returns a store that has the test table, and is closed with the test.
func newStore(t testing.TB, options Options) *Store {
	s := must(Open(testDirectory, options))
	t.Cleanup(func() { check(s.Close()) })
	createTable(s, testTable)
	return s
}

func createTable(s *Store, id TableID) {
	txn := s.Begin()
	check(txn.ResetTable(patient, id, testSchema(nil)))
	check(txn.Commit())
}

func numbered(from, to int64) (rows []row) {
	for key := from; key < to; key++ {
		rows = append(rows, row{key, fmt.Sprint("name ", key), key * 7 % 10})
	}
	return rows
}

func batchOf(rows []row) *vector.Batch {
	b := vector.NewBatch(vector.Int, vector.Bytes, vector.Int)
	for _, r := range rows {
		b.Columns[0].AppendInt(r.key)
		b.Columns[1].AppendString(r.name)
		b.Columns[2].AppendInt(r.group)
		b.Rows++
	}
	return b
}

// write runs one statement.
func write(txn *Txn, id TableID, statement func(w *Writer) error) error {
	view := txn.View()
	defer view.Release()
	w, err := txn.Writer(patient, view, id)
	if err != nil {
		return err
	}
	return statement(w)
}

func insert(txn *Txn, id TableID, rows []row) error {
	return write(txn, id, func(w *Writer) error {
		_, err := w.Insert(batchOf(rows), nil)
		return err
	})
}

func commitRows(s *Store, rows []row) error {
	txn := s.Begin()
	defer txn.Rollback()
	if err := insert(txn, testTable, rows); err != nil {
		return err
	}
	return txn.Commit()
}

func scan(v *View, s Scan) (rows []row, ids []int64, err error) {
	s.Columns = testColumns
	source, err := v.Scan(s)
	if err != nil {
		return nil, nil, err
	}
	defer source.Close()
	err = source.Each(func(b *vector.Batch) error {
		for i := range b.Rows {
			rows = append(rows, row{b.Columns[0].Ints[i], b.Columns[1].Text(i), b.Columns[2].Ints[i]})
		}
		ids = append(ids, b.Columns[3].Ints...)
		return nil
	})
	if err == nil && source.Rows >= 0 && source.Rows != len(rows) {
		err = fmt.Errorf("the scan promised %d rows, and gave %d", source.Rows, len(rows))
	}
	return rows, ids, err
}

func keyIs(key int64) []Keys { return []Keys{{keyColumn, vector.OfInts(key)}} }

func committedRows(s *Store, id TableID) ([]row, error) {
	view := s.Begin().View()
	defer view.Release()
	rows, _, err := scan(view, Scan{Table: id})
	return rows, err
}

func statsOf(s *Store) Stats {
	view := s.Begin().View()
	defer view.Release()
	return view.Stats(testTable)
}

func sortedByKey(rows []row) []row {
	return slices.SortedFunc(slices.Values(rows), func(a, b row) int { return cmp.Compare(a.key, b.key) })
}

func compareGroups(a, b row) int {
	return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(b.name, a.name))
}

func compactFully(s *Store) {
	check(s.compactAll(context.Background()))
	check(s.collectGarbage())
}
