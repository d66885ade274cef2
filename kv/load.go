package kv

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"

	"github.com/cockroachdb/pebble/v2"

	"github.com/orieldb/oriel/kv/chunk"
	"github.com/orieldb/oriel/kv/idset"
	"github.com/orieldb/oriel/sql/types"
)

// loader rebuilds the last state from all keys but the chunks.
type loader struct {
	store *Store
	state *state
	meta  entries
	// The parts of the current table. Its keys end with the schema.
	deleted  idset.Builder
	segments map[uint64]*segment
	header   []byte
}

func (s *Store) load() error {
	s.versions.pins, s.versions.onDisk = map[*pin]struct{}{}, map[uint64]struct{}{}
	s.sequences.byID = map[uint64]*counter{}
	loaded := &state{updates: new(updateLink), synced: make(chan struct{})}
	l := &loader{store: s, state: loaded, segments: map[uint64]*segment{}}
	keys, err := s.disk.NewIter(&pebble.IterOptions{LowerBound: []byte{chunkPrefix + 1}})
	if err != nil {
		return err
	}
	for keys.First(); keys.Valid() && err == nil; keys.Next() {
		var value []byte
		if value, err = keys.ValueAndErr(); err == nil {
			err = l.add(keys.Key(), bytes.Clone(value))
		}
	}
	if err := errors.Join(err, keys.Close()); err != nil {
		return err
	}
	loaded.meta = new(Metadata).with(l.meta)
	close(loaded.synced)
	s.head = loaded
	s.visible.Store(loaded)
	// Loads that never committed, temporary tables and uncollected garbage are in no manifest.
	return s.removeGaps(append(s.versions.gaps(), [2]uint64{s.versions.lastSegment + 1, math.MaxUint64}))
}

func (l *loader) add(key, value []byte) error {
	in := chunk.NewReader(value)
	switch {
	case key[0] == metaPrefix:
		l.meta = l.meta.With(string(key[1:]), &Entry{Value: value})
	case key[0] == clockPrefix:
		l.state.commit, l.store.versions.lastSegment = in.Uvarint(), in.Uvarint()
		l.state.stored = l.state.commit
	case key[0] == sequencePrefix && len(key) == 9:
		position := Position{Last: in.Varint(), Called: in.Byte() != 0}
		l.store.sequences.byID[binary.BigEndian.Uint64(key[1:])] = &counter{Position: position}
	case key[0] == tablePrefix && len(key) >= 10:
		return l.addTablePart(TableID(binary.BigEndian.Uint64(key[1:])), key[9], key[10:], value)
	default:
		return damaged("unknown key %x", key)
	}
	return in.Err()
}

func (l *loader) addTablePart(id TableID, part byte, number, value []byte) error {
	switch {
	case part == deletedPart && len(number) == 8 && len(value) == 8*idset.PageWords:
		page := l.deleted.Page(int(binary.BigEndian.Uint64(number)))
		for i := range page {
			page[i] = binary.LittleEndian.Uint64(value[8*i:])
		}
	case part == segmentPart && len(number) == 8:
		seg, err := unmarshalSegment(binary.BigEndian.Uint64(number), value)
		if err != nil {
			return err
		}
		l.segments[seg.id] = seg
		if !seg.resident {
			l.store.versions.onDisk[seg.id] = struct{}{}
		}
	case part == headerPart:
		l.header = value
	case part == schemaPart:
		return l.finishTable(id, value)
	default:
		return damaged("unknown part %q of table %d", part, id)
	}
	return nil
}

func (l *loader) finishTable(id TableID, schema []byte) error {
	t := &table{schema: new(Schema), shared: new(sharedTable), deleted: l.deleted.Set()}
	if err := json.Unmarshal(schema, t.schema); err != nil {
		return damaged("the schema of table %d is damaged: %v", id, err)
	}
	for _, column := range t.schema.Columns {
		if types.ByOID(column.Type) == nil {
			return damaged("table %d has a column of the unknown type %d", id, column.Type)
		}
	}
	in := chunk.NewReader(l.header)
	t.shared.nextRow.Store(int64(in.Uvarint()))
	t.segments = l.segmentList(in)
	for in.More() {
		t.setIndex(IndexID(in.Uvarint()), l.segmentList(in))
	}
	for seg := range t.all() {
		if seg == nil {
			return damaged("a segment of table %d is missing", id)
		}
	}
	l.state.tables = l.state.tables.With(id, t)
	l.deleted, l.header = idset.Builder{}, nil
	clear(l.segments)
	return in.Err()
}

func (l *loader) segmentList(in *chunk.Reader) (list []*segment) {
	var id uint64
	for n := in.Count(); n > 0 && in.Err() == nil; n-- {
		id += uint64(in.Varint())
		list = append(list, l.segments[id])
	}
	return list
}
