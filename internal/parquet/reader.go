package parquet

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/sql/vector"
)

// Reader reads row groups for one worker, a block of rows at a time, and keeps its buffers from one
// group to the next. A column of a block is decoded only if it is asked for.
type Reader struct {
	Context context.Context
	// Memory refuses pages that are too large for it.
	Memory *memory.Budget
	// ReadAhead is the least that is read of a column at once.
	ReadAhead int
	// Prefetch makes the first reads of all columns at once, for an input that takes long to answer.
	Prefetch bool

	file    *File
	input   Input
	group   int
	columns []*columnReader
	// left counts the group's rows after the block, and height those in it.
	left, height int
}

// columnReader has a flat cursor, or else an assembler.
type columnReader struct {
	active, isNested bool
	flat             cursor
	nested           assembler
	assembled        vector.Vector
	// block is the column of the current block, once that is decoded.
	block *vector.Vector
}

// Start turns to a row group, which must have rows. columns are positions in f.Columns, or -1 for one
// that will not be asked for.
func (r *Reader) Start(f *File, in Input, group int, columns []int) (err error) {
	defer f.catch(&err)
	r.file, r.input = f, in
	r.group = group
	r.left, r.height = f.Groups[group], 0
	for len(r.columns) < len(columns) {
		r.columns = append(r.columns, new(columnReader))
	}
	r.columns = r.columns[:len(columns)]
	for i, column := range columns {
		c := r.columns[i]
		c.active = column >= 0
		if c.active {
			c.start(r, &f.Columns[column])
		}
	}
	if r.Prefetch {
		return r.prefetch()
	}
	return nil
}

func (r *Reader) prefetch() error {
	var all []*pages
	for _, c := range r.columns {
		if c.active && !c.isNested {
			all = append(all, &c.flat.pages)
		}
		for i := 0; c.active && c.isNested && i < len(c.nested.leaves); i++ {
			all = append(all, &c.nested.leaves[i].pages)
		}
	}
	const atOnce = 8
	for some := range slices.Chunk(all, atOnce) {
		var running sync.WaitGroup
		var errs [atOnce]error
		for i, p := range some {
			running.Go(func() {
				defer r.file.catch(&errs[i])
				p.fetch(p.next, 1)
			})
		}
		running.Wait()
		if err := cmp.Or(errs[:]...); err != nil {
			return err
		}
	}
	return nil
}

func (c *columnReader) start(r *Reader, column *Column) {
	root := column.root
	c.isNested = root.leaf == nil
	if !c.isNested {
		c.flat.start(r, root.leaf, column.Name)
		return
	}
	c.nested.root, c.nested.reader = root, r
	c.assembled.Kind = vector.Bytes
	if len(c.nested.leaves) != root.end-root.first {
		c.nested.leaves = make([]entries, root.end-root.first)
	}
	for i := range c.nested.leaves {
		e := &c.nested.leaves[i]
		e.at, e.count = 0, 0
		e.start(r, r.file.leaves[root.first+i], column.Name)
	}
}

// Next moves to the next block, of at most limit rows, and returns its height. That is 0 at the end of
// the group. A block ends where any of its pages does, so that a column of it has one dictionary or none.
func (r *Reader) Next(limit int) (height int, err error) {
	defer r.file.catch(&err)
	height = min(limit, r.left)
	for _, c := range r.columns {
		if !c.active {
			continue
		}
		c.leaveBlock(r.height)
		switch {
		case !c.isNested && height > 0:
			height = min(height, c.flat.available())
			require(height > 0, "a column has fewer rows than its row group")
		case c.isNested && r.left == 0:
			for i := range c.nested.leaves {
				require(!c.nested.leaves[i].more(), "a column has more rows than its row group")
			}
		}
	}
	r.left, r.height = r.left-height, height
	return height, nil
}

func (c *columnReader) leaveBlock(height int) {
	switch {
	case c.block != nil || height == 0:
	case c.isNested:
		c.assemble(height)
	default:
		c.flat.skip(height)
	}
	c.block = nil
}

func (c *columnReader) assemble(rows int) *vector.Vector {
	c.assembled.Reset()
	for range rows {
		c.nested.appendRow(&c.assembled)
		check(c.nested.reader.Memory.Afford(len(c.assembled.Data)))
	}
	return &c.assembled
}

// Column returns a column of the block, by its position in the list given to Start. It is valid until Next.
func (r *Reader) Column(position int) (_ *vector.Vector, err error) {
	defer r.file.catch(&err)
	switch c := r.columns[position]; {
	case c.block != nil:
	case c.isNested:
		c.block = c.assemble(r.height)
	default:
		c.block = c.flat.read(r.height)
	}
	return r.columns[position].block, nil
}
