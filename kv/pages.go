package kv

import (
	"encoding/binary"
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/kv/chunk"
	"github.com/orieldb/oriel/sql/vector"
)

// A chunk of more than two pages is stored as its directory and its pages, each under a key of its own.
// Pebble compresses and reads each value whole, so a lookup then costs a page and not a chunk.
// The directory is followed by the size of a page, as 4 bytes, big-endian; the last may be shorter.
//
// At this size a page is read in about the time that a statement takes to start, and Snappy, which
// looks back at most 64 kB, loses little.
var pageBytes = tuning.Size("kv.pageBytes", 32<<10, 64)

// pagedChunk is what leads to the pages of a chunk.
type pagedChunk struct {
	*chunk.Directory
	pageBytes int
}

func chunkKey(id chunkID) []byte {
	if id.part >= 0 {
		return numberedKey(chunkPrefix, id.segment, uint64(id.column), uint64(id.part))
	}
	return numberedKey(chunkPrefix, id.segment, uint64(id.column))
}

func writeChunk(file *stagedFile, seg *segment, column ColumnID, c *chunk.Chunk) error {
	data := c.Bytes()
	key := chunkKey(chunkID{seg.id, column, wholeChunk})
	if len(data) <= 2*pageBytes {
		return file.Set(key, data)
	}
	value := c.AppendDirectory(nil)
	if err := file.Set(key, binary.BigEndian.AppendUint32(value, uint32(pageBytes))); err != nil {
		return err
	}
	for page := 0; page*pageBytes < len(data); page++ {
		part := data[page*pageBytes : min((page+1)*pageBytes, len(data))]
		if err := file.Set(chunkKey(chunkID{seg.id, column, page}), part); err != nil {
			return err
		}
	}
	return nil
}

// chunkOf returns a column of a segment, or nil if the column is younger.
func (s *Store) chunkOf(seg *segment, id ColumnID) (*chunk.Chunk, error) {
	whole, paged, err := s.openChunk(seg, id)
	if paged == nil {
		return whole, err
	}
	data, err := s.readPages(seg, id, paged.Size)
	if err != nil {
		return nil, err
	}
	return s.cacheChunk(seg, id, data)
}

// openChunk returns a column of a segment if that is in memory or small, and otherwise its directory.
// It returns neither if the column is younger than the segment.
func (s *Store) openChunk(seg *segment, id ColumnID) (*chunk.Chunk, *pagedChunk, error) {
	column := seg.column(id)
	if column == nil {
		return nil, nil, nil
	}
	if seg.resident {
		return column.chunk, nil, nil
	}
	if whole, ok := s.cache.get(chunkID{seg.id, id, wholeChunk}).(*chunk.Chunk); ok {
		return whole, nil, nil
	}
	directoryID := chunkID{seg.id, id, chunkDirectory}
	if paged, ok := s.cache.get(directoryID).(*pagedChunk); ok {
		return nil, paged, nil
	}
	data, err := s.disk.read(chunkKey(directoryID))
	if err != nil {
		return nil, nil, err
	}
	const pageSizeBytes = 4
	if !chunk.IsDirectory(data) || len(data) < pageSizeBytes {
		whole, err := s.cacheChunk(seg, id, data)
		return whole, nil, err
	}
	end := len(data) - pageSizeBytes
	directory, err := chunk.ParseDirectory(data[:end])
	if err != nil {
		return nil, nil, err
	}
	if directory.Rows != seg.rows || directory.Kind != column.kind {
		return nil, nil, mismatch(seg, id)
	}
	paged := &pagedChunk{directory, int(binary.BigEndian.Uint32(data[end:]))}
	s.cache.put(directoryID, paged, directory.Footprint())
	return nil, paged, nil
}

func mismatch(seg *segment, id ColumnID) error {
	return damaged("column %d of segment %d does not match its description", id, seg.id)
}

func (s *Store) cacheChunk(seg *segment, id ColumnID, data []byte) (*chunk.Chunk, error) {
	c, err := chunk.Parse(data)
	if err != nil {
		return nil, err
	}
	if c.Rows != seg.rows || c.Kind != seg.column(id).kind {
		return nil, mismatch(seg, id)
	}
	s.cache.put(chunkID{seg.id, id, wholeChunk}, c, c.Footprint())
	return c, nil
}

func (s *Store) readPages(seg *segment, id ColumnID, size int) ([]byte, error) {
	pages, err := s.disk.NewIter(&pebble.IterOptions{
		LowerBound: chunkKey(chunkID{seg.id, id, 0}),
		UpperBound: chunkKey(chunkID{seg.id, id + 1, wholeChunk}),
	})
	if err != nil {
		return nil, diskError(err)
	}
	data := make([]byte, 0, size)
	for pages.First(); pages.Valid() && err == nil; pages.Next() {
		var page []byte
		page, err = pages.ValueAndErr()
		data = append(data, page...)
	}
	if err := errors.Join(err, pages.Close()); err != nil {
		return nil, diskError(err)
	}
	if len(data) != size {
		return nil, mismatch(seg, id)
	}
	return data, nil
}

// pageReader is the chunk.Source of a paged chunk.
type pageReader struct {
	store *Store
	*pagedChunk
	// id is that of page, which is nil until one is read.
	id   chunkID
	page []byte
	err  error
}

// from returns the rest of the page that has an offset, or nil after a failure.
func (r *pageReader) from(offset int) []byte {
	if number := offset / r.pageBytes; r.err == nil && (r.page == nil || r.id.part != number) {
		r.id.part = number
		r.page, _ = r.store.cache.get(r.id).([]byte)
		if r.page == nil {
			r.page, r.err = r.store.disk.read(chunkKey(r.id))
			if r.err == nil {
				r.store.cache.put(r.id, r.page, cap(r.page))
			}
		}
	}
	if r.err == nil && offset%r.pageBytes >= len(r.page) {
		r.err = damaged("a page of column %d of segment %d is too short", r.id.column, r.id.segment)
	}
	if r.err != nil {
		return nil
	}
	return r.page[offset%r.pageBytes:]
}

func (r *pageReader) Append(dst []byte, from, to int) []byte {
	for from < to && r.err == nil {
		rest := r.from(from)
		rest = rest[:min(len(rest), to-from)]
		dst = append(dst, rest...)
		from += len(rest)
	}
	return dst
}

func (r *pageReader) Word(at int) uint64 {
	var word [8]byte
	if rest := r.from(at); len(rest) >= len(word) {
		return binary.LittleEndian.Uint64(rest)
	}
	copy(word[:], r.Append(nil, at, at+len(word)))
	return binary.LittleEndian.Uint64(word[:])
}

// randomColumn reads single rows of one column of one segment. At most one of its fields is set, and
// none if the column is younger than the segment.
type randomColumn struct {
	whole *chunk.Chunk
	pages *pageReader
}

// openRandom prepares to read some number of rows: by pages if they would touch at most half of those.
func (s *Store) openRandom(seg *segment, id ColumnID, rows int) (randomColumn, error) {
	whole, paged, err := s.openChunk(seg, id)
	if paged == nil {
		return randomColumn{whole: whole}, err
	}
	if 2*rows*paged.pageBytes <= paged.Size {
		return randomColumn{pages: &pageReader{store: s, pagedChunk: paged, id: chunkID{seg.id, id, 0}}}, nil
	}
	whole, err = s.chunkOf(seg, id)
	return randomColumn{whole: whole}, err
}

// int returns a row of a column of integers. What it gives counts only if err then returns nil.
func (c randomColumn) int(row int) int64 {
	if c.whole != nil {
		return c.whole.Int(row)
	}
	return c.pages.Int(c.pages, row)
}

func (c randomColumn) err() error {
	if c.pages == nil {
		return nil
	}
	return c.pages.err
}

// pickRows returns a column's values at some positions in a segment, which ascend and are not empty.
func (s *Store) pickRows(schema *Schema, seg *segment, id ColumnID, positions []int32) (*vector.Vector, error) {
	c, err := s.openRandom(seg, id, len(positions))
	switch {
	case err != nil:
		return nil, err
	case c.pages != nil:
		values := c.pages.Pick(c.pages, positions)
		return values, c.err()
	case c.whole == nil:
		return schema.missing(id, len(positions)), nil
	}
	lo, hi := int(positions[0]), int(positions[len(positions)-1])+1
	distances := make([]int32, len(positions))
	for i, position := range positions {
		distances[i] = position - int32(lo)
	}
	return new(chunk.Picker).Pick(c.whole, lo, hi, distances), nil
}
