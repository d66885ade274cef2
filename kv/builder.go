package kv

import (
	"cmp"
	"context"
	"slices"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/kv/chunk"
	"github.com/orieldb/oriel/kv/idset"
	"github.com/orieldb/oriel/sql/vector"
)

// builder makes segments. Those that it has written are its user's to commit or retire.
type builder struct {
	store   *Store
	encoder chunk.Encoder
	written []*segment
	// reclaims lets it write on a nearly full disk, as what it writes replaces something larger.
	reclaims bool
	// ingestion, if set, takes the files. Their segments cannot be read until it has finished.
	ingestion *ingestion
}

// build makes a segment of whole rows, which are in the schema's order if it has one.
func (b *builder) build(schema *Schema, rows *vector.Batch, resident bool) (*segment, error) {
	seg := &segment{
		id: b.store.versions.newSegmentID(resident), resident: resident,
		rows: rows.Rows, weight: DecodedSize(rows, 0, rows.Rows),
	}
	if len(schema.Order) > 0 {
		keys := schema.sortKeysOf(schema.pick(rows, schema.orderColumns()))
		seg.first, seg.last = keys.encode(nil, 0), keys.encode(nil, rows.Rows-1)
	}
	seg.columns = make([]segmentColumn, len(rows.Columns))
	for i, id := range schema.stored() {
		seg.columns[i] = describe(id, schema.typeOf(id), rows.Columns[i], b.encoder.Encode(rows.Columns[i]))
		seg.bytes += len(seg.columns[i].chunk.Bytes())
	}
	if resident {
		return seg, nil
	}
	b.written = append(b.written, seg)
	if err := b.checkSpace(seg); err != nil {
		return nil, err
	}
	return seg, b.write(seg)
}

func (b *builder) checkSpace(seg *segment) error {
	if b.reclaims {
		return b.store.disk.checkSpaceToReclaim(uint64(seg.bytes))
	}
	return b.store.disk.checkSpace(diskReserve)
}

// write moves a segment's chunks from memory to the disk.
func (b *builder) write(seg *segment) error {
	columns := slices.Clone(seg.columns)
	slices.SortFunc(columns, func(a, b segmentColumn) int { return cmp.Compare(a.id, b.id) })
	for i := range seg.columns {
		seg.columns[i].chunk = nil
	}
	file, err := b.store.disk.stage()
	if err != nil {
		return err
	}
	for _, c := range columns {
		if err := writeChunk(file, seg, c.id, c.chunk); err != nil {
			file.abandon()
			return diskError(err)
		}
	}
	if b.ingestion != nil {
		b.ingestion.add(file)
		return nil
	}
	return file.ingest()
}

// add appends a segment of whole rows, with its index entries, to a table that is not shared yet.
func (b *builder) add(t *table, rows *vector.Batch, resident bool) error {
	seg, err := b.build(t.schema, rows, resident)
	if err != nil {
		return err
	}
	t.segments = append(t.segments, seg)
	for i := 0; i < len(t.schema.Indexes) && !resident; i++ {
		index := &t.schema.Indexes[i]
		if err := b.addEntries(t, seg, t.schema.entryKeys(index, t.schema.pick(rows, index.Columns))); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) addEntries(t *table, of *segment, keys *keySet) error {
	if len(keys.rows) == 0 {
		return nil
	}
	entries, err := b.build(entrySchema, keys.entries(of), false)
	if err == nil {
		t.setIndex(keys.index.ID, append(slices.Clip(t.indexes[keys.index.ID]), entries))
	}
	return err
}

// inOrder returns whole rows in the schema's order.
func (s *Schema) inOrder(rows *vector.Batch) *vector.Batch {
	if len(s.Order) == 0 || rows.Rows == 1 {
		return rows
	}
	sorted := new(vector.Batch)
	sorted.Gather(rows, s.sortKeysOf(s.pick(rows, s.orderColumns())).sorted())
	return sorted
}

// rewrite returns a table of the rows of some segments that are not skipped, in full segments and,
// if the schema has an order, in one run.
func (b *builder) rewrite(ctx context.Context, schema *Schema, segments []*segment, skip rowFilter) (*table, error) {
	limit := b.store.options.segment
	out := &table{schema: schema}
	resident := schema != entrySchema && !sizeOf(segments).reaches(b.store.options.tail)
	if !resident {
		defer b.store.reserveForMerge(segments).Close()
	}
	var buffer vector.Batch
	var held size
	flush := func() error {
		defer buffer.Reset()
		held = size{}
		return b.add(out, &buffer, resident)
	}
	err := b.store.readAll(schema, segments, skip, func(rows *vector.Batch) error {
		for lo := 0; lo < rows.Rows; {
			hi := lo + size{limit.rows - held.rows, limit.weight - held.weight}.fit(rows, lo)
			buffer.Append(rows, lo, hi)
			held = size{buffer.Rows, held.weight + DecodedSize(rows, lo, hi)}
			lo = hi
			if held.reaches(limit) {
				if err := flush(); err != nil {
					return err
				}
			}
		}
		return context.Cause(ctx)
	})
	if err == nil && buffer.Rows > 0 {
		err = flush()
	}
	return out, err
}

// WriteCopies is how many times its decoded size a segment takes while it is being written: as rows,
// as chunks, and in the file's buffers.
const WriteCopies = 3

// reserveForMerge counts a merge's buffers in the budget, so that statements spill sooner. A merge
// cannot do with less, so it takes what there is, and goes ahead.
func (s *Store) reserveForMerge(segments []*segment) *memory.Budget {
	need := WriteCopies * min(sizeOf(segments).weight, s.options.segment.weight)
	for _, run := range runsOf(segments) {
		need += slices.MaxFunc(run, func(a, b *segment) int { return a.bytes - b.bytes }).bytes
	}
	held := s.options.Memory.Child()
	held.TryReserve(min(need, int(held.Available()/2)))
	return held
}

// readAll emits whole rows, in the schema's order if it has one.
func (s *Store) readAll(schema *Schema, segments []*segment, skip rowFilter, emit flow.Emit) error {
	var runs [][]span
	for _, run := range runsOf(segments) {
		spans := make([]span, len(run))
		for i, seg := range run {
			spans[i] = fullSpan(seg)
		}
		runs = append(runs, spans)
	}
	if len(schema.Order) > 0 {
		return s.newRunMerger(schema, schema.stored(), skip).merge(runs, emit)
	}
	r := s.newReader(schema, schema.stored(), skip)
	for _, rows := range slices.Concat(runs...) {
		if err := r.emit(rows, emit); err != nil {
			return err
		}
	}
	return nil
}

// purge leaves out deleted rows, and notes which it has met.
type purge struct {
	idset.Set
	met idset.Builder
}

func (p *purge) Has(id int64) bool {
	if !p.Set.Has(id) {
		return false
	}
	p.met.Add(id)
	return true
}

// merge is segments rewritten, to be applied to any version of their table that still has them.
type merge struct {
	// index is set if the segments are its entries.
	index  *Index
	inputs []*segment
	output *table
	purged idset.Set
}

func (b *builder) mergeRows(ctx context.Context, t *table, inputs []*segment, dead idset.Set) (*merge, error) {
	skip := &purge{Set: dead}
	output, err := b.rewrite(ctx, t.schema, inputs, skip)
	return &merge{inputs: inputs, output: output, purged: skip.met.Set()}, err
}

func (b *builder) mergeEntries(ctx context.Context, t *table, index *Index, inputs []*segment) (*merge, error) {
	output, err := b.rewrite(ctx, entrySchema, inputs, staleIn(t))
	return &merge{index: index, inputs: inputs, output: output}, err
}

// applyTo returns nil if t no longer has the inputs.
func (m *merge) applyTo(t *table) *table {
	var applies bool
	if m.index != nil {
		var entries []*segment
		entries, applies = splice(t.indexes[m.index.ID], m.inputs, m.output.segments)
		t = t.plus(new(table))
		t.setIndex(m.index.ID, entries)
	} else {
		t = t.plus(&table{indexes: m.output.indexes})
		t.segments, applies = splice(t.segments, m.inputs, m.output.segments)
		t.deleted = t.deleted.Without(m.purged)
	}
	if !applies {
		return nil
	}
	return t
}
