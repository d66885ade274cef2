package load

import (
	"bufio"
	"compress/bzip2"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// format is known by a file's contents, and never by its name.
type format uint8

const (
	// textFormat is delimited text or JSON, which can be told apart only once the encoding is known.
	textFormat format = iota
	parquetFormat
	zipFormat
	workbookFormat
)

type decompressor func(io.Reader) (io.ReadCloser, error)

func decompressorFor(head string) decompressor {
	switch {
	case strings.HasPrefix(head, "\x1F\x8B"):
		return func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(bufio.NewReaderSize(r, bufferSize)) }
	case strings.HasPrefix(head, "\x28\xB5\x2F\xFD"), strings.HasPrefix(head, "\x50\x2A\x4D\x18"):
		return func(r io.Reader) (io.ReadCloser, error) {
			decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
			if err != nil {
				return nil, err
			}
			return decoder.IOReadCloser(), nil
		}
	case strings.HasPrefix(head, "BZh") && strings.Index(head, "1AY&SY") == 4:
		return func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(r)), nil }
	}
	return nil
}

// otherFormats are refused by name, if the file also has bytes that no text has.
var otherFormats = []struct {
	offset      int
	magic, name string
}{
	{0, "\xD0\xCF\x11\xE0", "a spreadsheet in the old xls format, or one with a password"},
	{0, "\xFD7zXZ", "compressed with xz"}, {0, "\x04\x22\x4D\x18", "compressed with LZ4"},
	{0, "7z\xBC\xAF", "a 7z archive"}, {0, "Rar!", "a RAR archive"}, {257, "ustar", "a tar archive"},
	{0, "\x1F\x8B", "compressed twice"}, {0, "\xFF\xFE\x00\x00", "UTF-32"}, {0, "\x00\x00\xFE\xFF", "UTF-32"},
	{0, "ARROW1", "an Arrow (Feather) file"}, {0, "FEA1", "an Arrow (Feather) file"},
	{0, "\xFF\xFF\xFF\xFF", "an Arrow stream"}, {0, "Obj\x01", "an Avro file"}, {0, "ORC", "an ORC file"},
	{0, "PARE", "an encrypted Parquet file"}, {0, "SQLite format 3", "an SQLite database"},
	{8, "DUCK", "a DuckDB database"}, {0, "PGDMP", "a dump for pg_restore"}, {0, "PGCOPY\n", "binary data for COPY"},
	{0, "\x89HDF", "an HDF5 file"}, {0, "\x93NUMPY", "a NumPy array"}, {0, "\x80\x04\x95", "a Python pickle"},
	{0, "\x80\x05\x95", "a Python pickle"}, {0, "X\n\x00\x00", "an R object"}, {0, "$FL2", "an SPSS file"},
	{0, "<stata_dta>", "a Stata file"}, {0, "\x89PNG", "a picture"}, {0, "\xFF\xD8\xFF", "a picture"},
}

// otherArchives are the documents that are zip archives, by a member that gives each away.
var otherArchives = map[string]string{
	"META-INF/manifest.xml": "an OpenDocument file", "xl/workbook.bin": "a binary workbook (xlsb)",
	"word/document.xml": "a Word document", "Index/Document.iwa": "a Numbers or Pages document",
}

func unsupported(kind string) error {
	return fmt.Errorf("it is %s; save it as CSV, xlsx, JSON Lines or Parquet", kind)
}

const headBytes = 1024

func readHead(s *stream, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer closeRead(s)
	head, err := io.ReadAll(io.LimitReader(s, headBytes))
	return string(head), err
}

func isControl(r rune) bool { return r < '\t' || r > '\r' && r < 0x1A }

// identify sets the file's compression and format.
func (in *input) identify() error {
	head, err := readHead(in.open("Checking"))
	in.decompress = decompressorFor(head)
	if in.decompress != nil {
		head, err = readHead(in.open("Checking"))
	}
	if err != nil {
		return err
	}
	in.format = textFormat
	switch {
	case !strings.ContainsFunc(head, isControl): // Text may start with any letters.
	case strings.HasPrefix(head, "PAR1"):
		in.format = parquetFormat
	case strings.HasPrefix(head, "PK\x03\x04"), strings.HasPrefix(head, "PK\x05\x06"):
		in.format = zipFormat
	default:
		for _, other := range otherFormats {
			if strings.HasPrefix(head[min(other.offset, len(head)):], other.magic) {
				return unsupported(other.name)
			}
		}
	}
	if strings.HasPrefix(head, "%PDF-") {
		return unsupported("a PDF")
	}
	return nil
}

var (
	jsonStart = regexp.MustCompile(`^\x1E?(\{\s*["}]|\[\s*[]{["]|\[\s*\n|\[[-\d.,\s]+(]\s*)?$)`)
	jsonLine  = regexp.MustCompile(`\n[\s[]*\{\s*"[^"\n]+"\s*:`)
	otherText = []struct {
		start *regexp.Regexp
		name  string
	}{
		{regexp.MustCompile(`(?i)^<(!doctype html|html|head|body|table|meta|style|div|script)[\s>]`), "HTML"},
		{regexp.MustCompile(`(?i)^MIME-Version:`), "HTML in a web archive"},
		{regexp.MustCompile(`(?s)^<(\?xml|!--|!DOCTYPE|[\w:]+(\s[^>]*)?>\s*<)`), "XML or HTML"},
		{regexp.MustCompile(`^\{\\rtf`), "rich text (RTF)"},
		{regexp.MustCompile(`^\{'`), "Python's notation, which is not JSON"},
		{regexp.MustCompile(`^---\r?\n[-\w]`), "YAML"},
		{regexp.MustCompile(`^version https://git-lfs`), "a Git LFS pointer, and not the file itself"},
		{regexp.MustCompile(`(?i)^((--.*|/\*.*)?\r?\n)*` +
			`(CREATE TABLE \S+ ?\(|INSERT INTO |DROP TABLE |SET \w+ = .*;)`), "SQL"},
	}
)

// isJSON looks at the start of a text, and refuses one that is neither JSON nor a table.
func isJSON(head string) (bool, error) {
	head = strings.TrimLeft(head, "\uFEFF \t\r\n")
	for _, other := range otherText {
		if other.start.MatchString(head) {
			return false, unsupported(other.name)
		}
	}
	line, _, _ := strings.Cut(head, "\n")
	if jsonStart.MatchString(head) || strings.HasPrefix(line, "[") && json.Valid([]byte(line)) {
		return true, nil
	}
	if jsonLine.MatchString(head) {
		return false, errors.New("it seems to be JSON below lines that are not; remove those, or give a --delimiter")
	}
	return false, nil
}
