package exec

import (
	"hash/maphash"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// fanOut is the number of pieces into which rows that do not fit are divided.
const fanOut = 16

// maxDivisions bounds how often a piece is divided again; beyond that its keys must be all alike.
const maxDivisions = 5

// divider spills rows into pieces by the hash of their keys, so that equal keys meet again.
type divider struct {
	seed    maphash.Seed
	types   []*types.Type
	pieces  [fanOut]*spool
	rows    [fanOut][]int32
	key     []byte
	scratch vector.Batch
}

func (x *scope) newDivider(seed maphash.Seed, keyTypes []*types.Type, stats *flow.Stats) *divider {
	d := &divider{seed: seed, types: keyTypes}
	for i := range d.pieces {
		d.pieces[i] = x.newSpool(stats)
		d.pieces[i].onDisk, d.pieces[i].fullRows = true, max(vector.BatchRows/4, 1)
	}
	return d
}

// add spills a batch whose first columns are the keys.
func (d *divider) add(b *vector.Batch) error {
	keys := make([]*vector.Vector, len(d.types))
	for i, t := range d.types {
		keys[i] = t.Comparable(b.Columns[i], new(vector.Vector))
	}
	for row := range b.Rows {
		d.key = d.key[:0]
		for _, key := range keys {
			d.key = key.AppendKey(d.key, row, vector.Direction{})
		}
		piece := maphash.Bytes(d.seed, d.key) % fanOut
		d.rows[piece] = append(d.rows[piece], int32(row))
	}
	for piece, rows := range d.rows {
		d.rows[piece] = rows[:0]
		if err := emitRows(b, rows, &d.scratch, d.pieces[piece].add); err != nil {
			return err
		}
	}
	return nil
}

func (d *divider) close() {
	for _, piece := range d.pieces {
		piece.close()
	}
}
