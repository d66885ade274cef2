// Package dataset makes one table of some Parquet files: it matches their columns by name, takes further
// columns from key=value folders, and leaves out the files and row groups that a scan cannot need. It is
// given the files, and lists nothing itself. It is a part of the server, not an API.
package dataset

import (
	"context"
	"sync"

	"github.com/orieldb/oriel/internal/filestore"
	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/internal/parquet"
	"github.com/orieldb/oriel/sql/pgerr"
)

// Opener opens a file that was listed.
type Opener func(filestore.Entry) (filestore.Reader, error)

// Dataset is some files whose footers have been read.
type Dataset struct {
	open  Opener
	files []*file
}

type file struct {
	filestore.Entry
	folders []Folder
	// footer is nil if the file is damaged, and err says how. That counts only if a scan needs the file.
	footer *parquet.File
	err    error
}

// footersAtOnce hides the latency of an object store. The goroutines mostly wait, so they are not workers.
const footersAtOnce = 16

// Inspect reads the footers of some files, of which there must be one at least. cache may be nil.
func Inspect(
	ctx context.Context, open Opener, entries []filestore.Entry, cache *Cache, budget *memory.Budget,
) (*Dataset, error) {
	d := &Dataset{open: open}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var running sync.WaitGroup
	slots := make(chan struct{}, footersAtOnce)
	for _, entry := range entries {
		f := &file{Entry: entry, folders: Folders(entry.Name), footer: cache.get(entry)}
		d.files = append(d.files, f)
		if f.footer != nil || ctx.Err() != nil {
			continue
		}
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			f.footer, f.err = d.readFooter(ctx, entry, budget)
			if f.err == nil {
				cache.put(entry, f.footer)
			} else if !pgerr.Is(f.err, pgerr.DataCorrupted) || len(f.folders) == 0 {
				fail(f.err)
			}
		})
	}
	running.Wait()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	for _, f := range d.files {
		if f.footer != nil {
			return d, nil
		}
	}
	return nil, d.files[0].err
}

func (d *Dataset) readFooter(
	ctx context.Context, entry filestore.Entry, budget *memory.Budget,
) (_ *parquet.File, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = pgerr.Recovered(value)
		}
	}()
	in, err := d.open(entry)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return parquet.Open(ctx, in, entry.Path, entry.Size, budget)
}

// Rows returns the number of rows in all of the files.
func (d *Dataset) Rows() (rows int64) {
	for _, f := range d.files {
		if f.footer == nil {
			continue
		}
		for _, n := range f.footer.Groups {
			rows += int64(n)
		}
	}
	return rows
}

// Cache keeps footers from one statement to the next. A nil Cache keeps nothing.
type Cache struct {
	mu          sync.Mutex
	footers     map[filestore.Entry]*parquet.File
	used, limit int
}

// NewCache returns a cache of about so many bytes.
func NewCache(limit int) *Cache {
	return &Cache{footers: map[filestore.Entry]*parquet.File{}, limit: limit}
}

// footprint is a footer's size in memory, where a column chunk takes some eight times its bytes in the file.
func footprint(footer *parquet.File) int { return 8*footer.FooterBytes + 512*len(footer.Columns) }

func (c *Cache) get(entry filestore.Entry) *parquet.File {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.footers[entry]
}

// put makes room at random, which suits scans that go round more files than fit.
func (c *Cache) put(entry filestore.Entry, footer *parquet.File) {
	if c == nil || footprint(footer) > c.limit {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.footers[entry] != nil {
		return
	}
	c.used += footprint(footer)
	for old, evicted := range c.footers {
		if c.used <= c.limit {
			break
		}
		delete(c.footers, old)
		c.used -= footprint(evicted)
	}
	c.footers[entry] = footer
}
