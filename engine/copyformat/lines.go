package copyformat

import (
	"slices"

	"github.com/orieldb/oriel/sql/pgerr"
)

// Lines remembers where rows were in the input, for violations that come to light only after the
// reader has moved on. The zero value is ready.
type Lines struct {
	// runs has an entry wherever a row is not on the line after the one before it.
	runs []lineRun
	rows int
}

type lineRun struct {
	row  int
	line int64
}

// maxRuns is far more rows than are held back before they are checked.
const maxRuns = 1 << 18

// Add notes that a row of r's last batch is the next one to be written.
func (l *Lines) Add(r *Reader, row int) {
	line := r.line + int64(r.current.places[row].line)
	if n := len(l.runs); n == 0 || l.runs[n-1].line+int64(l.rows-l.runs[n-1].row) != line {
		if n == maxRuns {
			l.runs = slices.Delete(l.runs, 0, n/2)
		}
		l.runs = append(l.runs, lineRun{l.rows, line})
	}
	l.rows++
}

// Locate adds to err the place in the input of a row, which counts among all that were added.
func (l *Lines) Locate(r *Reader, err error, written int) error {
	for _, run := range slices.Backward(l.runs) {
		if run.row > written {
			continue
		}
		line := run.line + int64(written-run.row)
		if r.current != nil {
			for row, at := range r.current.places {
				if r.line+int64(at.line) == line {
					return r.Locate(err, row)
				}
			}
		}
		return pgerr.From(err).WithContext("%s", r.context(line))
	}
	return err
}
