package overflow

import (
	"crypto/rand"
	"slices"
	"sync"

	"github.com/orieldb/oriel/sql/vector"
)

// Parking lets an operator that keeps rows, but does not look at some of their values, keep a short token in
// place of each that lies in a file. A token is random and never leaves the operator, so no other value equals it.
// The zero Parking is empty. Rows may be parked by several workers at once, and then restored by several.
type Parking struct {
	mu     sync.Mutex
	values map[string][]byte
}

// IsEmpty reports whether nothing was parked.
func (p *Parking) IsEmpty() bool { return len(p.values) == 0 }

// Park returns b with tokens for its large values that lie in files.
func (p *Parking) Park(b *vector.Batch) *vector.Batch {
	if !HoldsAny(b.Columns) {
		return b
	}
	parked := &vector.Batch{Columns: slices.Clone(b.Columns), Rows: b.Rows}
	for i, v := range b.Columns {
		if isInFile(v) {
			parked.Columns[i] = p.parkColumn(v)
		}
	}
	return parked
}

func (p *Parking) parkColumn(v *vector.Vector) *vector.Vector {
	p.mu.Lock()
	defer p.mu.Unlock()
	parked := vector.New(v.Kind)
	for row := range v.Len() {
		if v.IsNull(row) || len(v.Bytes(row)) <= largeBytes {
			parked.AppendRow(v, row)
			continue
		}
		if p.values == nil {
			p.values = map[string][]byte{}
		}
		token := rand.Text()
		p.values[token] = v.Bytes(row)
		parked.AppendString(token)
	}
	return parked
}

// Restore emits the rows of b with the values that their tokens stand for. A row that has one is a batch by itself.
func (p *Parking) Restore(b *vector.Batch, emit func(*vector.Batch) error) error {
	done := 0
	emitBefore := func(row int) error {
		if row == done {
			return nil
		}
		return emit(b.Slice(done, row))
	}
	for row := range b.Rows {
		restored := p.restoreRow(b, row)
		if restored == nil {
			continue
		}
		if err := emitBefore(row); err != nil {
			return err
		}
		if err := emit(restored); err != nil {
			return err
		}
		done = row + 1
	}
	return emitBefore(b.Rows)
}

// restoreRow returns nil for a row that has no token.
func (p *Parking) restoreRow(b *vector.Batch, row int) (restored *vector.Batch) {
	for i, v := range b.Columns {
		if v == nil || v.Kind != vector.Bytes || v.IsNull(row) {
			continue
		}
		if value, ok := p.values[string(v.Bytes(row))]; ok {
			if restored == nil {
				restored = b.Slice(row, row+1)
			}
			restored.Columns[i] = vectorOf(value)
		}
	}
	return restored
}
