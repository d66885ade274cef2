package replica

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/sql/pgerr"
)

// Tables are cut into pieces, which several connections read ahead, while one local session stores them in order.
// So a copy is one transaction, and its rows keep the source's order, which the store makes use of.

// piecePages is the size of a piece, in the source's pages of 8 kB.
var piecePages = tuning.Size("replica.piecePages", 256, 1)

const (
	// A piece's data is handed over in chunks. Its reader waits once pieceChunks are ready, which is more than a
	// piece has unless its values are stored out of line.
	chunkBytes  = 64 << 10
	pieceChunks = 64
	// readers is how many connections read the source.
	readers = 4
)

// Copy is a table to copy, and where to.
type Copy struct {
	Table *Table
	// Into is the local table, as SQL spells it.
	Into string
	// Progress, if set, is told how many rows have been read so far.
	Progress func(rows int64)

	pages  int64
	binary bool
	pieces []*piece
}

// piece is one query's share of a table.
type piece struct {
	query  string
	binary bool
	// leaves are what it reads.
	leaves []Leaf
	// chunks is made when a reader takes the piece, which closes started. err is set before chunks is closed.
	started chan struct{}
	chunks  chan chunk
	err     error
}

// chunk is some whole rows of COPY's data.
type chunk struct {
	data []byte
	rows int64
}

var chunkBuffers = sync.Pool{New: func() any { return new([chunkBytes]byte) }}

// release recycles the buffer, unless a long row has outgrown it.
func (c chunk) release() {
	if cap(c.data) == chunkBytes {
		chunkBuffers.Put((*[chunkBytes]byte)(c.data[:chunkBytes]))
	}
}

// CopyTables copies tables from the snapshot of a frozen source into those of a local session. It calls store for
// each, with the statement that takes its rows, and those in the format that the statement names.
func (s *Source) CopyTables(ctx context.Context, local Local, copies []*Copy,
	store func(c *Copy, sql string, rows io.Reader) error,
) (err error) {
	for _, c := range copies {
		c.binary, err = s.canCopyBinary(ctx, local, c)
		if err == nil {
			err = s.cut(ctx, c)
		}
		if err != nil {
			return err
		}
	}
	// Small tables are the likeliest to be truncated before their turn, which would fail the copy.
	copies = slices.Clone(copies)
	slices.SortStableFunc(copies, func(a, b *Copy) int { return cmp.Compare(a.pages, b.pages) })
	var all []*piece
	for _, c := range copies {
		all = append(all, c.pieces...)
	}
	queue := make(chan *piece, len(all))
	for _, p := range all {
		queue <- p
	}
	close(queue)

	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// A reader needs a ticket to take a piece. It comes back when that has been stored.
	tickets := make(chan struct{}, readers+1)
	for range min(readers, len(all)) {
		running.Go(func() { s.readPieces(ctx, queue, tickets) })
	}
	for _, c := range copies {
		sql := "COPY " + c.Into
		if len(c.Table.Columns) > 0 {
			sql += " (" + quoteAll(c.Table.columnNames()) + ")"
		}
		rows := &pieceReader{ctx: ctx, pieces: c.pieces, tickets: tickets, progress: c.Progress}
		if c.binary {
			rows.unread = []byte(binaryHeader)
		}
		if err := store(c, sql+" FROM STDIN"+c.options(), rows); err != nil {
			return cmp.Or(rows.failure(), err)
		}
	}
	return nil
}

func (c *Copy) options() string {
	if c.binary {
		return " (FORMAT binary)"
	}
	return ""
}

func (s *Source) cut(ctx context.Context, c *Copy) error {
	t := c.Table
	add := func(from, within string, leaves []Leaf) {
		query := fmt.Sprintf("COPY (SELECT %s FROM %s WHERE (%s)%s) TO STDOUT%s",
			quoteAll(t.columnNames()), from, cmp.Or(t.Filter, "true"), within, c.options())
		c.pieces = append(c.pieces,
			&piece{query: query, binary: c.binary, leaves: leaves, started: make(chan struct{})})
	}
	if slices.ContainsFunc(t.Leaves, func(leaf Leaf) bool { return !leaf.readable }) && t.partitioned() {
		add(t.String(), "", t.Leaves)
		return nil
	}
	for _, leaf := range t.Leaves {
		var pages int64
		err := s.Each(ctx, "SELECT coalesce(pg_relation_size($1::oid), 0) / 8192", []any{leaf.OID}, []any{&pages}, nil)
		if err != nil {
			return err
		}
		c.pages += pages
		// The first and the last piece are open-ended, so that the size need not be right.
		size := int64(piecePages)
		for first := int64(0); first == 0 || first < pages; first += size {
			within := ""
			if first > 0 {
				within += fmt.Sprintf(" AND ctid >= '(%d,0)'", first)
			}
			if first+size < pages {
				within += fmt.Sprintf(" AND ctid < '(%d,0)'", first+size)
			}
			add("ONLY "+Qualify(leaf.Schema, leaf.Name), within, []Leaf{leaf})
		}
	}
	return nil
}

func (s *Source) readPieces(ctx context.Context, queue <-chan *piece, tickets chan<- struct{}) {
	reader, err := connect(ctx, s.config)
	if err == nil {
		defer reader.Close()
	}
	for {
		select {
		case tickets <- struct{}{}:
		case <-ctx.Done():
			return
		}
		p, more := <-queue
		if !more {
			return
		}
		p.chunks = make(chan chunk, pieceChunks)
		close(p.started)
		if err == nil {
			err = reader.readPiece(ctx, s.snapshot, p)
		}
		p.err = err
		close(p.chunks)
	}
}

// readPiece uses a transaction of its own, so that DDL on the source waits for no more than a piece.
func (s *Source) readPiece(ctx context.Context, snapshot string, p *piece) error {
	if err := s.beginAt(ctx, snapshot); err != nil {
		return err
	}
	w := &chunkWriter{ctx: ctx, chunks: p.chunks, binary: p.binary}
	if _, err := s.conn.PgConn().CopyTo(ctx, w, p.query); err != nil {
		return fromSource(err)
	}
	// A table that was rewritten or truncated looks empty to an older snapshot, and a name may mean another by now.
	for _, leaf := range p.leaves {
		var file uint32
		err := s.Each(ctx, "SELECT coalesce(pg_relation_filenode(to_regclass($1)), 0)",
			[]any{Qualify(leaf.Schema, leaf.Name)}, []any{&file}, nil)
		if err != nil {
			return err
		}
		if file != leaf.file {
			return pgerr.New(pgerr.SerializationFailure, `the source's table "%s" was rewritten during the copy`,
				leaf.Name)
		}
	}
	return cmp.Or(s.Exec(ctx, "ROLLBACK"), w.flush())
}

// chunkWriter gathers rows into chunks.
type chunkWriter struct {
	ctx    context.Context
	chunks chan<- chunk
	binary bool
	chunk
}

// Write takes one message of the source.
func (w *chunkWriter) Write(message []byte) (int, error) {
	row := message
	if w.binary {
		row = bareRow(message)
	}
	if len(w.data)+len(row) > cap(w.data) {
		if err := w.flush(); err != nil {
			return 0, err
		}
		w.chunk = chunk{data: chunkBuffers.Get().(*[chunkBytes]byte)[:0]}
	}
	if len(row) > 0 {
		w.data = append(w.data, row...)
		w.rows++
	}
	return len(message), nil
}

func (w *chunkWriter) flush() error {
	if w.rows == 0 {
		return nil
	}
	select {
	case w.chunks <- w.chunk:
		return nil
	case <-w.ctx.Done():
		return w.ctx.Err()
	}
}

// pieceReader reads the pieces of one table in order.
type pieceReader struct {
	ctx     context.Context
	pieces  []*piece
	tickets <-chan struct{}
	// unread is the rest of last, and rows counts those up to its end.
	last     chunk
	unread   []byte
	rows     int64
	progress func(rows int64)

	// mu guards err, as whoever stores the rows may still be reading when it reports an error of its own.
	mu  sync.Mutex
	err error
}

func (r *pieceReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if len(r.pieces) == 0 {
			return 0, io.EOF
		}
		if err := r.next(); err != nil {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.err = err
			return 0, err
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *pieceReader) next() error {
	current := r.pieces[0]
	select {
	case <-current.started:
	case <-r.ctx.Done():
		return r.ctx.Err()
	}
	next, more := <-current.chunks
	if more {
		r.last.release()
		r.last = next
		r.unread, r.rows = next.data, r.rows+next.rows
		if r.progress != nil {
			r.progress(r.rows)
		}
		return nil
	}
	if current.err != nil {
		return current.err
	}
	<-r.tickets
	current.chunks, r.pieces = nil, r.pieces[1:]
	return nil
}

// failure returns the error that Read has given, if any.
func (r *pieceReader) failure() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}
