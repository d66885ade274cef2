package kv

import (
	"encoding/binary"
	"encoding/json"
	"maps"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// A commit goes through three stages, and only the first excludes other commits:
//
//  1. Order, under commitMu. The change is applied to head, the newest state, which may not be durable
//     yet, and its batch is handed to Pebble's log without waiting. So the order of the states is that
//     of the log, and a state is durable once its own batch, or else the state before it, is.
//  2. Sync. Commits that wait at the same time share one sync of the log.
//  3. Publish. The state becomes visible, unless a later one, which includes it, already is.
//
// commitMu comes before the mutexes of the versions and the cache. No table's mutex is held with it.

// edit is a commit in the making.
type edit struct {
	next  *state
	batch *pebble.Batch
	// added and removed are the segments that enter and leave tables.
	added, removed []*segment
	// mustSync asks for a sync even if the batch is empty.
	mustSync bool
	// reclaims says that the added segments replace larger ones.
	reclaims bool
	// err is the first failure to add to the batch.
	err error
}

// commit applies change to the newest state, and returns once the result is durable and visible.
// Only the change is serialised: commits that wait for the disk together share one sync.
// It returns the segments that entered tables, and retires those that left.
func (s *Store) commit(change func(e *edit) error) (added []*segment, err error) {
	e := &edit{batch: s.disk.NewBatch()}
	defer func() { _ = e.batch.Close() }() // It only returns the batch to a pool.
	previous, err := s.order(e, change)
	if err != nil {
		return nil, err
	}
	if e.next.stored != e.next.commit {
		// Nothing was logged, as for a temporary table. But the state includes the commits before it.
		<-previous.synced
	} else if err := e.batch.SyncWait(); err != nil {
		s.options.halt(err)
	}
	close(e.next.synced)
	s.publish(e.next)
	s.versions.retire(e.removed)
	return e.added, nil
}

func (s *Store) order(e *edit, change func(e *edit) error) (previous *state, err error) {
	s.commitMu.Lock()
	defer s.commitMu.Unlock()
	previous = s.head
	next := *previous
	next.commit++
	next.synced = make(chan struct{})
	e.next = &next
	if err := change(e); err != nil {
		return nil, err
	}
	if e.err != nil {
		return nil, e.err
	}
	if !e.batch.Empty() || e.mustSync {
		if err := s.checkSpaceFor(e); err != nil {
			return nil, err
		}
		next.stored = next.commit
		clock := binary.AppendUvarint(nil, next.commit)
		e.set(clockKey, binary.AppendUvarint(clock, s.versions.lastSegmentID()))
		if err := s.disk.ApplyNoSyncWait(e.batch, pebble.Sync); err != nil {
			s.options.halt(err)
		}
	}
	if next.updates != previous.updates {
		previous.updates.next.Store(next.updates)
	}
	for _, seg := range e.added {
		seg.addedBy = next.commit
	}
	for _, seg := range e.removed {
		seg.removedBy = next.commit
	}
	s.head = &next
	return previous, nil
}

// checkSpaceFor lets a commit that adds no rows dig into the reserve: it is the way out of a full disk.
func (s *Store) checkSpaceFor(e *edit) error {
	// The batch is written twice: to the log, and later to a file.
	size := 2 * uint64(e.batch.Len())
	if len(e.added) == 0 || e.reclaims {
		return s.disk.checkSpaceToReclaim(size)
	}
	return s.disk.checkSpace(diskReserve + size)
}

// set writes a key, or deletes it if value is nil.
func (e *edit) set(key, value []byte) {
	switch {
	case e.err != nil:
	case value == nil:
		e.err = e.batch.Delete(key, nil)
	default:
		e.err = e.batch.Set(key, value, nil)
	}
}

func (e *edit) setMeta(changes entries) {
	for name, entry := range changes.All() {
		if entry.durable() {
			e.set(metaKey(name), entry.Value)
		} else if e.next.meta.Entries.Get(name).durable() {
			e.set(metaKey(name), nil)
		}
	}
	e.next.meta = e.next.meta.with(changes)
}

// setTable replaces a table, or drops it if t is nil, and writes only what differs.
func (e *edit) setTable(id TableID, t *table) {
	old := e.next.tables.Get(id)
	added, removed := t.notIn(old), old.notIn(t)
	e.added = append(e.added, added...)
	e.removed = append(e.removed, removed...)
	if t == nil {
		e.next.tables = e.next.tables.Without(id)
		if old != nil && !old.schema.Temporary && e.err == nil {
			from, to := numberedKey(tablePrefix, uint64(id)), numberedKey(tablePrefix, uint64(id)+1)
			e.err = e.batch.DeleteRange(from, to, nil)
		}
		return
	}
	e.next.tables = e.next.tables.With(id, t)
	if t.schema.Temporary {
		return
	}
	if old == nil {
		old = new(table)
	}
	if t.schema != old.schema && e.err == nil {
		var schema []byte
		schema, e.err = json.Marshal(t.schema)
		e.set(tableKey(id, schemaPart), schema)
	}
	if len(added)+len(removed) > 0 || t.schema != old.schema {
		e.set(tableKey(id, headerPart), t.header())
	}
	for _, seg := range added {
		e.set(tableKey(id, segmentPart, seg.id), seg.marshal())
	}
	for _, seg := range removed {
		e.set(tableKey(id, segmentPart, seg.id), nil)
	}
	for number, page := range t.deleted.Changes(old.deleted) {
		var words []byte
		if page != nil {
			words = make([]byte, 0, 8*len(page))
			for _, word := range page {
				words = binary.LittleEndian.AppendUint64(words, word)
			}
		}
		e.set(tableKey(id, deletedPart, uint64(number)), words)
	}
}

func (t *table) header() []byte {
	data := appendSegmentList(binary.AppendUvarint(nil, uint64(t.shared.nextRow.Load())), t.segments)
	for _, id := range slices.Sorted(maps.Keys(t.indexes)) {
		data = appendSegmentList(binary.AppendUvarint(data, uint64(id)), t.indexes[id])
	}
	return data
}

func appendSegmentList(dst []byte, segments []*segment) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(segments)))
	var previous uint64
	for _, seg := range segments {
		dst = binary.AppendVarint(dst, int64(seg.id-previous))
		previous = seg.id
	}
	return dst
}
