package copyformat

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Reader turns the data of a COPY FROM into batches.
//
// It cuts the input into blocks of whole records, and, if there are several, parses them on as
// many goroutines while the caller stores earlier ones. Only the caller's goroutine reads the input.
type Reader struct {
	// Notify, if set, receives the notices of ON_ERROR ignore.
	Notify func(*pgerr.Error)
	// Workers is the most blocks that are parsed at once. Below 2, the caller parses them itself.
	Workers int

	layout
	splitter splitter
	// pending holds the blocks being parsed, oldest first, and current the one last returned.
	pending, spare []*block
	current        *block
	// line is the number of lines before current.
	line, skipped int64
	// inputErr ends the input. It is reported after the blocks before it.
	inputErr error
}

// layout is what parsers share, and only read.
type layout struct {
	*Options
	table                 Table
	env                   *types.Env
	neverNull, quotedNull []bool
}

// NewReader returns a reader of src, which must be closed.
// The budget, which may be nil, pays for records that are longer than a block.
func NewReader(src io.Reader, options *Options, table Table, env *types.Env, budget *memory.Budget) (*Reader, error) {
	notNull, notNullErr := options.forceNotNull.mask(&table)
	null, nullErr := options.forceNull.mask(&table)
	if err := cmp.Or(notNullErr, nullErr); err != nil {
		return nil, err
	}
	if budget == nil {
		budget = memory.NewBudget(math.MaxInt64)
	}
	if options.multibyte != nil && options.Format != Binary {
		src = options.multibyte.reader(src)
	}
	return &Reader{
		layout:   layout{options, table, env, notNull, null},
		splitter: splitter{Options: options, src: src, budget: budget.Child(), blockSize: blockSize},
	}, nil
}

// Next returns the next rows, which are valid until it is called again, or nil once it has read
// all of the input.
func (r *Reader) Next() (*vector.Batch, error) {
	for {
		if b := r.current; b != nil {
			if b.failure != nil {
				return nil, r.explain(b.failure)
			}
			r.line, r.current = r.line+int64(b.lines), nil
			r.recycle(b)
			if b.ended {
				r.Close()
				r.inputErr = r.splitter.discardRest()
			}
		}
		if r.readAhead(); len(r.pending) == 0 {
			return nil, r.finish()
		}
		b := r.pending[0]
		r.current, r.pending = b, r.pending[1:]
		b.parsed.Wait()
		if err := r.countSkipped(b); err != nil {
			return nil, err
		}
		if b.rows.Rows > 0 {
			return b.rows, nil
		}
	}
}

func (r *Reader) recycle(b *block) {
	if r.splitter.budget.Release(b.charged); b.charged == 0 {
		r.spare = append(r.spare, b)
	}
}

func (r *Reader) readAhead() {
	// Beyond this many, the caller cannot cut and store blocks as fast as they are parsed.
	const mostWorkers = 16
	for r.inputErr == nil && len(r.pending) <= min(r.Workers, mostWorkers) {
		if n := len(r.pending); n > 0 && r.pending[n-1].charged > 0 {
			return // One long record at a time.
		}
		var b *block
		if n := len(r.spare); n > 0 {
			b, r.spare = r.spare[n-1], r.spare[:n-1]
		} else {
			b = &block{layout: &r.layout, batch: r.newBatch()}
		}
		switch r.inputErr = r.splitter.fill(b); {
		case r.inputErr != nil && !b.last:
		case b.first && b.last, r.Workers < 2:
			b.parse()
			r.pending = append(r.pending, b)
		default:
			b.parsed.Go(b.parse)
			r.pending = append(r.pending, b)
		}
	}
}

func (r *Reader) finish() error {
	if !errors.Is(r.inputErr, io.EOF) {
		if known, ok := errors.AsType[*pgerr.Error](r.inputErr); ok && known.Where == "" {
			return known.WithContext("%s", r.context(r.line+1))
		}
		return r.inputErr
	}
	if r.skipped == 1 {
		r.notify(summarize, "1 row was skipped due to data type incompatibility")
	} else if r.skipped > 1 {
		r.notify(summarize, "%d rows were skipped due to data type incompatibility", r.skipped)
	}
	r.skipped = 0
	return nil
}

func (r *Reader) notify(level verbosity, format string, args ...any) {
	if r.Notify != nil && (r.verbosity == verbose || r.verbosity == level) {
		r.Notify(pgerr.New(pgerr.SuccessfulCompletion, format, args...))
	}
}

func (r *Reader) countSkipped(b *block) error {
	for _, skip := range b.skips {
		r.notify(verbose, `skipping row due to data type incompatibility at line %d for column "%s": "%s"`,
			r.line+int64(skip.line), skip.column.Name, skip.text)
		if r.skipped++; r.rejectLimit > 0 && r.skipped > r.rejectLimit {
			skip.err = pgerr.New(pgerr.InvalidTextRepresentation,
				"skipped more than REJECT_LIMIT (%d) rows due to data type incompatibility", r.rejectLimit)
			return r.explain(skip)
		}
	}
	return nil
}

// Locate adds to err the place in the input of a row of the last batch.
// PostgreSQL shows the row's text for NOT NULL and CHECK, but not for other constraints.
func (r *Reader) Locate(err error, row int) error {
	at := r.current.places[row]
	f := &failure{err: pgerr.From(err), line: at.line}
	if r.Format != Binary && (f.err.Code == pgerr.NotNullViolation || f.err.Code == pgerr.CheckViolation) {
		f.show(r.current.text[at.start:at.end])
	}
	return r.explain(f)
}

func (r *Reader) context(line int64) string {
	return fmt.Sprintf("COPY %s, line %d", r.table.Name, line)
}

func (r *Reader) explain(f *failure) error {
	where := r.context(r.line + int64(f.line))
	if f.column != nil {
		where += ", column " + f.column.Name
	}
	if f.shown {
		where += `: "` + f.text + `"`
	}
	if f.err.Where != "" {
		where = f.err.Where + "\n" + where
	}
	return f.err.WithContext("%s", where)
}

// Close waits for the reader's goroutines and gives back its memory.
func (r *Reader) Close() {
	for _, b := range r.pending {
		b.parsed.Wait()
	}
	r.pending = nil
	r.splitter.budget.Close()
}
