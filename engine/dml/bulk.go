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
	if t.ctx.Workers < 2 || hasKeys || t.replaces != nil || !t.reserve() {
		return false
	}
	b := &t.backlog
	next := new(vector.Batch)
	if n := len(b.spare); n > 0 {
		next, b.spare = b.spare[n-1], b.spare[:n-1]
	}
	*next, t.buffer = t.buffer, *next
	b.segments = append(b.segments, next)
	b.bytes += t.bufferBytes
	t.flushed += next.Rows
	t.discard()
	return true
}

// isBacklogFull reports whether each worker has two segments, so that one can wait for the disk.
func (t *target) isBacklogFull() bool {
	return len(t.backlog.segments) >= 2*t.ctx.Workers || int64(t.backlog.bytes) > t.ctx.Memory.Limit()/32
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
