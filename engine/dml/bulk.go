package dml

import "github.com/orieldb/oriel/sql/vector"

// backlog is full segments of new rows that wait to be encoded together, one by each worker.
// It serves tables without keys, where no row can fail once it has been buffered.
type backlog struct {
	segments []*vector.Batch
	bytes    int
	// spare has batches that were stored, for their memory.
	spare []*vector.Batch
}

// postpone moves the full buffer to the backlog, if its rows can wait there and the budget allows.
func (t *target) postpone() bool {
	hasKeys := t.writer.ChecksKeys() || len(t.outgoing) > 0 || len(t.incoming) > 0
	if hasKeys || t.replaces != nil || !t.reserve() {
		return false
	}
	b := &t.backlog
	var next *vector.Batch
	if n := len(b.spare); n > 0 {
		next, b.spare = b.spare[n-1], b.spare[:n-1]
	} else {
		next = withRoomFor(&t.buffer)
	}
	*next, t.buffer = t.buffer, *next
	b.segments = append(b.segments, next)
	b.bytes += t.bufferBytes
	t.flushed += next.Rows
	t.discard()
	return true
}

// withRoomFor returns an empty batch that takes rows like those of another without growing by steps.
func withRoomFor(like *vector.Batch) *vector.Batch {
	empty := new(vector.Batch)
	for _, v := range like.Columns {
		column := vector.New(v.Kind)
		column.Ints, column.Floats = make([]int64, 0, len(v.Ints)), make([]float64, 0, len(v.Floats))
		column.Data, column.Offsets = make([]byte, 0, len(v.Data)), make([]int, 0, len(v.Offsets))
		empty.Columns = append(empty.Columns, column)
	}
	return empty
}

// worthSyncing is a size of backlog that takes longer to compute than the disk takes to sync it.
const worthSyncing = 8 << 20

// isBacklogFull reports whether the backlog keeps all workers busy and is worth a sync, or has its share of memory.
func (t *target) isBacklogFull() bool {
	b := &t.backlog
	return len(b.segments) >= 2*t.ctx.Workers && b.bytes >= worthSyncing || int64(b.bytes) > t.ctx.Memory.Limit()/32
}

func (t *target) storeBacklog() error {
	b := &t.backlog
	if len(b.segments) == 0 {
		return nil
	}
	first, err := t.writer.InsertSegments(b.segments, t.ctx.Workers)
	if err != nil {
		return err
	}
	t.noteWritten(first)
	*b = backlog{spare: append(b.spare, b.segments...)}
	return nil
}
