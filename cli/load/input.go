package load

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
	"unicode/utf8"

	"golang.org/x/term"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// input is a file that can be read several times, and that shows how far each reading is.
type input struct {
	ctx  context.Context
	file *os.File
	size int64

	// terminal is nil if there is none.
	terminal  io.Writer
	activity  string
	lastShown time.Time
}

func openInput(ctx context.Context, path string, status io.Writer) (*input, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file, and the types are inferred before the rows are read again")
	}
	in := &input{ctx: ctx, size: info.Size(), lastShown: time.Now()}
	if file, ok := status.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		in.terminal = status
	}
	in.file, err = os.Open(path)
	return in, err
}

func (in *input) close() {
	in.clearProgress()
	_ = in.file.Close() // It was only read.
}

func (in *input) startsWith(magic string) bool {
	head := make([]byte, len(magic))
	n, _ := in.file.ReadAt(head, 0) // A real reading reports any error.
	return string(head[:n]) == magic
}

// ReadAt stops when the command is interrupted.
func (in *input) ReadAt(p []byte, offset int64) (int, error) {
	if err := in.ctx.Err(); err != nil {
		return 0, err
	}
	in.showProgress(offset, in.size)
	return in.file.ReadAt(p, offset)
}

func (in *input) showProgress(done, total int64) {
	if in.terminal != nil && time.Since(in.lastShown) > 200*time.Millisecond {
		in.lastShown = time.Now()
		fmt.Fprintf(in.terminal, "\r\x1b[K%s %d%%", in.activity, 100*done/max(total, 1))
	}
}

func (in *input) clearProgress() {
	if in.terminal != nil {
		fmt.Fprint(in.terminal, "\r\x1b[K")
	}
}

const bufferSize = 256 << 10

// bytes starts a reading of the file, without its compression.
func (in *input) bytes(activity string) (io.Reader, error) {
	in.activity = activity
	raw := io.NewSectionReader(in, 0, in.size)
	if in.startsWith("\x1F\x8B") {
		return gzip.NewReader(bufio.NewReaderSize(raw, bufferSize))
	}
	return raw, nil
}

// text starts a reading of the file in UTF-8.
func (in *input) text(activity, encodingName string) (io.Reader, error) {
	raw, err := in.bytes(activity)
	if err != nil || encodingName == utf8Name {
		return raw, err
	}
	var decoder encoding.Encoding
	if decoder, err = htmlindex.Get(encodingName); err != nil {
		return nil, fmt.Errorf("--encoding %s names no known encoding", encodingName)
	}
	return transform.NewReader(raw, unicode.BOMOverride(decoder.NewDecoder())), nil
}

const utf8Name = "UTF-8"

var otherFormats = map[string]string{
	"PK\x03\x04": "a zip archive or a spreadsheet", "\xD0\xCF\x11\xE0": "a spreadsheet", "%PDF-": "a PDF",
	"\x28\xB5\x2F\xFD": "compressed with zstd", "BZh91AY": "compressed with bzip2", "\xFD7zXZ": "compressed with xz",
	"\xFF\xFE\x00\x00": "UTF-32", "\x00\x00\xFE\xFF": "UTF-32", "PAR1": "gzipped Parquet",
	`{"`: "JSON", "[{": "JSON", "{\n": "JSON", "[\n": "JSON", "<?xml": "XML",
}

func (in *input) detectEncoding() (string, error) {
	raw, err := in.bytes("Checking")
	if err != nil {
		return "", err
	}
	r := bufio.NewReaderSize(raw, bufferSize)
	head, err := r.Peek(64)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	for magic, format := range otherFormats {
		if bytes.HasPrefix(head, []byte(magic)) {
			return "", fmt.Errorf("it is %s; save it as CSV, TSV or Parquet", format)
		}
	}
	wide := bytes.Count(head, []byte{0}) > len(head)/4
	switch {
	case bytes.HasPrefix(head, []byte("\xFF\xFE")), wide && bytes.IndexByte(head, 0)%2 == 1:
		return "UTF-16LE", nil
	case bytes.HasPrefix(head, []byte("\xFE\xFF")), wide:
		return "UTF-16BE", nil
	default:
		return guessEncoding(r)
	}
}

// guessEncoding tells UTF-8 from Windows-1252. Western text has its accents among ASCII letters,
// whereas other legacy encodings, which cannot be told apart, give runs of high bytes.
func guessEncoding(r *bufio.Reader) (string, error) {
	var valid, invalid, inRuns, run, firstBadLine int
	for line := 1; ; {
		chunk, err := r.Peek(bufferSize)
		if err != nil && !errors.Is(err, io.EOF) {
			return "", err
		}
		end := len(chunk)
		if err == nil {
			end -= utf8.UTFMax
		}
		i := 0
		for ; i < end; i++ {
			if chunk[i] < utf8.RuneSelf {
				if run = 0; chunk[i] == '\n' {
					line++
				}
				continue
			}
			_, size := utf8.DecodeRune(chunk[i:])
			if run += size; run > 2 || size == 1 && chunk[i] >= 0x81 && chunk[i] <= 0x83 { // Shift JIS starts kana so.
				inRuns++
			}
			if i += size - 1; size > 1 {
				valid++
			} else if invalid++; firstBadLine == 0 {
				firstBadLine = line
			}
		}
		if _, discardErr := r.Discard(i); err != nil || discardErr != nil {
			break
		}
	}
	switch {
	case invalid == 0:
		return utf8Name, nil
	case valid*10 < invalid && inRuns*10 < invalid:
		return "Windows-1252", nil
	default:
		return "", fmt.Errorf("line %d is not UTF-8, and the file does not look like Windows-1252; name its encoding with --encoding", firstBadLine)
	}
}
