package copyformat

import (
	"bytes"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/transform"

	"github.com/orieldb/oriel/sql/pgerr"
)

// multibyte is an encoding that only the option ENCODING takes. The second byte of a character may look
// like a backslash or a delimiter, so the input becomes UTF-8 before it is cut into anything.
type multibyte struct {
	// names starts with PostgreSQL's own.
	names []string
	encoding.Encoding
}

var multibytes = []*multibyte{
	{[]string{"SJIS", "shiftjis", "mskanji", "win932", "windows932"}, japanese.ShiftJIS},
	{[]string{"EUC_JP"}, japanese.EUCJP},
	{[]string{"EUC_KR"}, korean.EUCKR},
	{[]string{"UHC", "win949", "windows949"}, korean.EUCKR},
	{[]string{"EUC_CN"}, simplifiedchinese.GBK},
	{[]string{"GBK", "win936", "windows936"}, simplifiedchinese.GBK},
	{[]string{"GB18030"}, simplifiedchinese.GB18030},
	{[]string{"BIG5", "win950", "windows950"}, traditionalchinese.Big5},
}

func lookUpMultibyte(name string) *multibyte {
	isPunctuation := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	simple := func(name string) string { return strings.Join(strings.FieldsFunc(name, isPunctuation), "") }
	for _, m := range multibytes {
		for _, own := range m.names {
			if strings.EqualFold(simple(own), simple(name)) {
				return m
			}
		}
	}
	return nil
}

func (m *multibyte) reader(src io.Reader) io.Reader {
	return transform.NewReader(src, strictDecoder{m.NewDecoder()})
}

// strictDecoder spoils the replacement character that the library gives for invalid input. The parser then
// finds bytes that are not UTF-8, and knows their line.
type strictDecoder struct{ transform.Transformer }

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = d.Transformer.Transform(dst, src, atEOF)
	if at := bytes.Index(dst[:written], []byte(string(utf8.RuneError))); at >= 0 {
		dst[at] = 0xFF
	}
	return written, read, err
}

func (m *multibyte) errInvalid() error {
	return pgerr.New(pgerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "%s"`, m.names[0])
}

// encode appends src, which is UTF-8, to dst.
func (m *multibyte) encode(dst, src []byte) ([]byte, error) {
	dst, read, err := transform.Append(m.NewEncoder(), dst, src)
	if err != nil {
		_, size := utf8.DecodeRune(src[read:])
		return dst, pgerr.New(pgerr.UntranslatableCharacter,
			`character with byte sequence % #02x in encoding "UTF8" has no equivalent in encoding "%s"`,
			src[read:read+size], m.names[0])
	}
	return dst, nil
}
