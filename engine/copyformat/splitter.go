package copyformat

import (
	"bytes"
	"errors"
	"io"

	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/sql/pgerr"
)

const (
	// blockSize gives batches of a few thousand rows, and keeps a parser's data in its cache.
	blockSize = 256 << 10

	byteOrderMark = "\xEF\xBB\xBF"
)

// maxRecord is the longest row. Only a test changes it.
var maxRecord = 1<<30 - 1

// splitter cuts the input into blocks of whole records.
type splitter struct {
	*Options
	src       io.Reader
	budget    *memory.Budget
	blockSize int

	started bool
	// lineEnd is what the first line ends with, and so all must.
	lineEnd string
	// rest was read beyond the last block.
	rest []byte
}

// fill gives b the next block. With the last one it returns io.EOF.
func (s *splitter) fill(b *block) error {
	b.first, b.last, b.charged = !s.started, false, 0
	b.data = append(b.data[:0], s.rest...)
	for size := s.blockSize; ; size = min(2*size, maxRecord) {
		err := s.read(b, size)
		if b.last = errors.Is(err, io.EOF); err != nil && !b.last {
			return err
		}
		end, splitErr := s.wholeRecords(b)
		if splitErr != nil {
			b.last = false
			return splitErr
		}
		if end > 0 || b.last {
			s.started, s.rest, b.data = true, append(s.rest[:0], b.data[end:]...), b.data[:end]
			return err
		}
		if err := s.charge(b, size); err != nil {
			return err
		}
	}
}

// charge pays for doubling a block that holds no whole record: its data, fields and values.
func (s *splitter) charge(b *block, size int) error {
	err := s.budget.Reserve(3 * size)
	if size == maxRecord {
		err = pgerr.New(pgerr.ProgramLimitExceeded, "a row of COPY data is longer than %d bytes", maxRecord)
	}
	if err != nil && s.Format == CSV {
		return pgerr.From(err).WithHint("The row may have a quoted field that never ends.")
	}
	b.charged += 3 * size
	return err
}

// read extends the block to a size. It grows by steps, so that a small COPY takes little memory.
func (s *splitter) read(b *block, size int) error {
	for len(b.data) < size {
		if len(b.data) == cap(b.data) {
			b.data = append(make([]byte, 0, min(max(4*len(b.data), 4096), size)), b.data...)
		}
		n, err := s.src.Read(b.data[len(b.data):min(cap(b.data), size)])
		if b.data = b.data[:len(b.data)+n]; err != nil {
			return err
		}
	}
	return nil
}

func (s *splitter) discardRest() error {
	if _, err := io.Copy(io.Discard, s.src); err != nil {
		return err
	}
	return io.EOF
}

// wholeRecords returns where a block can end. Unless the input has ended, it leaves some data for
// the next block, so that the last record is known to be the last.
func (s *splitter) wholeRecords(b *block) (int, error) {
	if s.Format == Binary {
		return wholeBinaryRecords(b)
	}
	data := b.data
	if b.first {
		s.lineEnd = s.firstLineEnd(data, b.last)
	}
	if b.lineEnd = s.lineEnd; b.last {
		return len(data), nil
	} else if s.lineEnd == "" {
		return 0, nil
	}
	terminator, data := s.lineEnd[len(s.lineEnd)-1], data[:len(data)-1]
	if s.Format == CSV && s.quote == s.escape { // A line ends outside quotes if an even number precede it.
		quote := []byte{s.quote}
		for quotes := bytes.Count(data, quote); ; {
			end := bytes.LastIndexByte(data, terminator)
			if quotes -= bytes.Count(data[end+1:], quote); end < 0 || quotes%2 == 0 {
				return end + 1, nil
			}
			data = data[:end]
		}
	}
	for s.Format == Text { // A line's end is escaped if an odd number of backslashes precede it.
		end := bytes.LastIndexByte(data, terminator)
		data = bytes.TrimRight(data[:max(end, 0)], `\`)
		if end < 0 || (end-len(data))%2 == 0 {
			return end + 1, nil
		}
	}
	end := 0
	for i := s.lineBreak(data, 0); i < len(data); i = s.lineBreak(data, i+1) {
		if data[i] == terminator {
			end = i + 1
		}
	}
	return end, nil
}

// firstLineEnd returns "" if it takes more data to tell.
func (s *splitter) firstLineEnd(data []byte, complete bool) string {
	switch end := data[s.lineBreak(data, 0):]; {
	case len(end) < 2 && !complete:
		return ""
	case len(end) == 0 || end[0] == '\n':
		return "\n"
	case bytes.HasPrefix(end, []byte("\r\n")):
		return "\r\n"
	default:
		return "\r"
	}
}

// lineBreak returns the first newline or carriage return, from the start of a record, that is
// neither quoted nor escaped; or else len(data).
func (o *Options) lineBreak(data []byte, i int) int {
	for ; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\n' || c == '\r':
			return i
		case o.Format == Text:
			if c == '\\' {
				i++
			}
		case c == o.quote:
			i = o.closingQuote(data, i+1)
		}
	}
	return len(data)
}

// closingQuote returns the end of the quoted text that starts at i, or else len(data).
func (o *Options) closingQuote(data []byte, i int) int {
	for ; i < len(data); i++ {
		if c := data[i]; c == o.escape && i+1 < len(data) && (data[i+1] == o.quote || data[i+1] == o.escape) {
			i++
		} else if c == o.quote {
			break
		}
	}
	return i
}
