package exec

import (
	"sync/atomic"

	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// joinTable is the right rows of a join, with what finds them. It is only read.
type joinTable struct {
	// rows holds count rows, and after them, for a join that pads left rows, one of NULLs.
	rows  *vector.Batch
	count int
	// index is nil if the join has no Keys.
	index        *hash.Index
	alternatives []*hash.Index
	// ends has, in a sorted table with keys, the end of the rows of each key, at the first of them.
	ends []int32
	// sorted is the first key of Join.Range, in its comparable form.
	sorted *vector.Vector
	// widest is the most bytes of text in a row.
	widest int
}

func keyColumns(keys []plan.EquiKey) []hash.KeyColumn {
	columns := make([]hash.KeyColumn, len(keys))
	for i, key := range keys {
		columns[i] = hash.KeyColumn{Type: key.Right.Type(), NullsMatch: key.NullsMatch}
	}
	return columns
}

func (j *join) newTable(rows *vector.Batch) (t *joinTable, err error) {
	n := j.node
	t = &joinTable{rows: rows, count: rows.Rows}
	if len(n.Keys) > 0 {
		t.index, err = hash.NewIndex(j.Query, keyColumns(n.Keys), pick(nil, rows, j.right.key.positions), t.count)
		if err != nil {
			return nil, err
		}
	}
	for i, keys := range n.Alternatives {
		index, err := hash.NewIndex(j.Query, keyColumns(keys), pick(nil, rows, j.right.alternatives[i]), t.count)
		if err != nil {
			return nil, err
		}
		t.alternatives = append(t.alternatives, index)
	}
	if len(j.order) > 0 {
		t.sorted = n.Range.Order[0].Expr.Type().Comparable(rows.Columns[j.order[0]], new(vector.Vector))
		if t.index != nil {
			t.findEnds()
		}
	}
	for _, column := range rows.Columns {
		column.TrimNulls()
		widest := 0
		for i := 1; i < len(column.Offsets); i++ {
			widest = max(widest, column.Offsets[i]-column.Offsets[i-1])
		}
		t.widest += widest
	}
	if n.Kind.YieldsPairs() && n.Kind.KeepsLeft() {
		t.pad(j.right.columns, plan.SetOf(n.Columns))
	}
	return t, nil
}

func (t *joinTable) findEnds() {
	t.ends = make([]int32, t.count)
	for row := t.count - 1; row >= 0; row-- {
		t.ends[row] = int32(row) + 1
		if t.index.Next != nil && t.index.Next[row] != hash.Missing {
			t.ends[row] = t.ends[row+1]
		}
	}
}

// pad adds a NULL to the columns that are passed on.
func (t *joinTable) pad(columns []*plan.Column, output plan.ColumnSet) {
	padded := &vector.Batch{Rows: t.count + 1}
	for i, v := range t.rows.Columns {
		if output[columns[i]] {
			v = vector.Concat([]*vector.Vector{v, vector.OfNulls(v.Kind, 1)})
		}
		padded.Columns = append(padded.Columns, v)
	}
	t.rows = padded
}

func (t *joinTable) footprint() int {
	total := t.rows.Footprint() + 4*len(t.ends)
	for _, index := range t.alternatives {
		total += index.Footprint()
	}
	if t.index != nil {
		total += t.index.Footprint()
	}
	return total
}

// rowSet is a set of rows, to which workers can add at once.
type rowSet []atomic.Uint32

func newRowSet(rows int) rowSet { return make(rowSet, rows/32+1) }

func (s rowSet) has(row int32) bool { return s[row>>5].Load()>>(row&31)&1 != 0 }

func (s rowSet) add(row int32) {
	if !s.has(row) { // Reading leaves the cache line shared among the cores.
		s[row>>5].Or(1 << (row & 31))
	}
}
