package replica

import (
	"encoding/binary"

	"github.com/jackc/pglogrepl"

	"github.com/orieldb/oriel/engine/dml"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// cellOverhead is about what a cell takes in memory besides its text.
const cellOverhead = 48

// batch folds the changes to one table into their net effect, so that a row which changes a thousand times is
// written once.
//
// Keys are compared as text. That is exact, since an old key is printed from the very row that it identifies.
type batch struct {
	table   types.OID
	columns []string
	// key has the places of the columns of the replica identity: all of them under FULL, where rows can be equal.
	key []int

	removed [][]dml.Cell
	rows    []pendingRow
	// byKey has the places in rows of those that are still there.
	byKey   map[string][]int
	scratch []byte
}

// pendingRow is a row that the store does not have yet.
type pendingRow struct {
	// cells is nil once the row has been deleted.
	cells []dml.Cell
	// old is the place in removed of the stored row that it comes from, or -1.
	old int
}

func newBatch(table types.OID, relation *pglogrepl.RelationMessage) *batch {
	b := &batch{table: table, byKey: map[string][]int{}}
	for i, column := range relation.Columns {
		b.columns = append(b.columns, column.Name)
		if column.Flags&1 != 0 {
			b.key = append(b.key, i)
		}
	}
	return b
}

// cellsOf returns a tuple's cells, and their size.
func (b *batch) cellsOf(tuple *pglogrepl.TupleData) (cells []dml.Cell, size int, err error) {
	if tuple == nil || len(tuple.Columns) != len(b.columns) {
		return nil, 0, pgerr.New(pgerr.ProtocolViolation, "the source sent a row that does not fit its table")
	}
	cells, size = make([]dml.Cell, len(tuple.Columns)), cellOverhead
	for i, column := range tuple.Columns {
		cells[i] = dml.Cell{
			Text:      column.Data,
			Null:      column.DataType == pglogrepl.TupleDataTypeNull,
			Unchanged: column.DataType == pglogrepl.TupleDataTypeToast,
		}
		size += cellOverhead + len(column.Data)
	}
	return cells, size, nil
}

func (b *batch) keyOf(cells []dml.Cell) []byte {
	b.scratch = b.scratch[:0]
	for _, at := range b.key {
		if cell := cells[at]; cell.Null {
			b.scratch = append(b.scratch, 0)
		} else {
			b.scratch = append(binary.AppendUvarint(b.scratch, uint64(len(cell.Text))+1), cell.Text...)
		}
	}
	return b.scratch
}

func (b *batch) put(row pendingRow) {
	if b.key != nil {
		key := string(b.keyOf(row.cells))
		b.byKey[key] = append(b.byKey[key], len(b.rows))
	}
	b.rows = append(b.rows, row)
}

// take removes a row with the key of the given cells: a pending one if there is one, or else a stored one,
// which it returns with no cells.
func (b *batch) take(cells []dml.Cell) pendingRow {
	key := b.keyOf(cells)
	if places := b.byKey[string(key)]; len(places) > 0 {
		b.byKey[string(key)] = places[1:]
		row := b.rows[places[0]]
		b.rows[places[0]].cells = nil
		return row
	}
	keyCells := make([]dml.Cell, len(b.key))
	for i, at := range b.key {
		keyCells[i] = cells[at]
	}
	b.removed = append(b.removed, keyCells)
	return pendingRow{old: len(b.removed) - 1}
}

// insert, update and delete return the size of what they were given.

func (b *batch) insert(m *pglogrepl.InsertMessage) (int, error) {
	cells, size, err := b.cellsOf(m.Tuple)
	if err == nil {
		b.put(pendingRow{cells: cells, old: -1})
	}
	return size, err
}

func (b *batch) update(m *pglogrepl.UpdateMessage) (int, error) {
	cells, size, err := b.cellsOf(m.NewTuple)
	if err != nil {
		return 0, err
	}
	// The old key is sent only if it has changed, or has a long value, which the new row may then lack.
	old := cells
	if m.OldTuple != nil {
		var oldSize int
		old, oldSize, err = b.cellsOf(m.OldTuple)
		if err != nil {
			return 0, err
		}
		size += oldSize
		for _, at := range b.key {
			if cells[at].Unchanged {
				cells[at] = old[at]
			}
		}
	}
	row := b.take(old)
	for i := range row.cells {
		if cells[i].Unchanged {
			cells[i] = row.cells[i]
		}
	}
	b.put(pendingRow{cells: cells, old: row.old})
	return size, nil
}

func (b *batch) delete(m *pglogrepl.DeleteMessage) (int, error) {
	cells, size, err := b.cellsOf(m.OldTuple)
	if err == nil {
		b.take(cells)
	}
	return size, err
}

// drain empties the batch. It returns nil if there is nothing to apply.
func (b *batch) drain() *dml.Changes {
	if b.removed == nil && b.rows == nil {
		return nil
	}
	changes := &dml.Changes{Columns: b.columns, Key: b.key, Removed: b.removed}
	for _, row := range b.rows {
		switch {
		case row.cells == nil:
		case row.old < 0:
			changes.Inserted = append(changes.Inserted, row.cells)
		default:
			changes.Updated = append(changes.Updated, dml.Update{Old: row.old, Cells: row.cells})
		}
	}
	b.removed, b.rows = nil, nil
	b.byKey = map[string][]int{}
	return changes
}
