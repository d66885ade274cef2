// Package charset converts text between UTF-8, which the server works in, and a client's
// encoding. It is a part of the server, not an API.
package charset

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/orieldb/oriel/sql/pgerr"
)

// Charset is UTF-8 or an encoding of one byte a character.
type Charset struct {
	// Name and ID are PostgreSQL's, as pg_encoding_to_char relates them.
	Name    string
	ID      int
	aliases []string
	// table is nil where bytes pass unchanged.
	table *charmap.Charmap
}

// UTF8 is the server's encoding.
var UTF8 = &Charset{Name: "UTF8", ID: 6, aliases: []string{"unicode"}}

var all = []*Charset{
	UTF8,
	{"SQL_ASCII", 0, nil, nil},
	{"LATIN1", 8, []string{"iso88591"}, charmap.ISO8859_1},
	{"LATIN2", 9, []string{"iso88592"}, charmap.ISO8859_2},
	{"LATIN3", 10, []string{"iso88593"}, charmap.ISO8859_3},
	{"LATIN4", 11, []string{"iso88594"}, charmap.ISO8859_4},
	{"LATIN5", 12, []string{"iso88599"}, charmap.ISO8859_9},
	{"LATIN6", 13, []string{"iso885910"}, charmap.ISO8859_10},
	{"LATIN7", 14, []string{"iso885913"}, charmap.ISO8859_13},
	{"LATIN8", 15, []string{"iso885914"}, charmap.ISO8859_14},
	{"LATIN9", 16, []string{"iso885915"}, charmap.ISO8859_15},
	{"LATIN10", 17, []string{"iso885916"}, charmap.ISO8859_16},
	{"WIN1256", 18, []string{"windows1256"}, charmap.Windows1256},
	{"WIN1258", 19, []string{"windows1258"}, charmap.Windows1258},
	{"WIN866", 20, []string{"windows866", "alt"}, charmap.CodePage866},
	{"WIN874", 21, []string{"windows874"}, charmap.Windows874},
	{"KOI8R", 22, []string{"koi8"}, charmap.KOI8R},
	{"WIN1251", 23, []string{"windows1251", "win"}, charmap.Windows1251},
	{"WIN1252", 24, []string{"windows1252"}, charmap.Windows1252},
	{"ISO_8859_5", 25, nil, charmap.ISO8859_5},
	{"ISO_8859_6", 26, nil, charmap.ISO8859_6},
	{"ISO_8859_7", 27, nil, charmap.ISO8859_7},
	{"ISO_8859_8", 28, nil, charmap.ISO8859_8},
	{"WIN1250", 29, []string{"windows1250"}, charmap.Windows1250},
	{"WIN1253", 30, []string{"windows1253"}, charmap.Windows1253},
	{"WIN1254", 31, []string{"windows1254"}, charmap.Windows1254},
	{"WIN1255", 32, []string{"windows1255"}, charmap.Windows1255},
	{"WIN1257", 33, []string{"windows1257"}, charmap.Windows1257},
	{"KOI8U", 34, nil, charmap.KOI8U},
}

// Lookup returns the encoding of this name, ignoring case and punctuation, or nil.
func Lookup(name string) *Charset {
	name = simplify(name)
	for _, c := range all {
		if simplify(c.Name) == name {
			return c
		}
		for _, alias := range c.aliases {
			if alias == name {
				return c
			}
		}
	}
	return nil
}

// ByID returns the encoding with this number, or nil.
func ByID(id int) *Charset {
	for _, c := range all {
		if c.ID == id {
			return c
		}
	}
	return nil
}

func simplify(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(name))
}

// Converts reports whether the encoding's bytes differ from the server's.
func (c *Charset) Converts() bool { return c.table != nil }

// Decode appends src, which is in this encoding, to dst as UTF-8.
// Where the encoding Converts, src may be cut anywhere.
func (c *Charset) Decode(dst, src []byte) ([]byte, error) {
	if c.table == nil {
		return append(dst, src...), Validate(src)
	}
	for _, b := range src {
		r := c.table.DecodeByte(b)
		switch {
		case b == 0:
			return dst, invalidBytes(c, []byte{0})
		case r == utf8.RuneError && c.hasControl(rune(b)):
			r = rune(b)
		case r == utf8.RuneError:
			return dst, untranslatable([]byte{b}, c, UTF8)
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst, nil
}

// Encode appends src, which is UTF-8, to dst in this encoding.
func (c *Charset) Encode(dst, src []byte) ([]byte, error) {
	if c.table == nil {
		return append(dst, src...), nil
	}
	for len(src) > 0 {
		r, size := utf8.DecodeRune(src)
		b, ok := c.table.EncodeRune(r)
		if !ok {
			if !c.hasControl(r) {
				return dst, untranslatable(src[:size], UTF8, c)
			}
			b = byte(r)
		}
		dst, src = append(dst, b), src[size:]
	}
	return dst, nil
}

// hasControl reports whether r is one of the C1 controls, which the ISO encodings have and
// their tables leave out.
func (c *Charset) hasControl(r rune) bool {
	return 0x80 <= r && r < 0xa0 && (strings.HasPrefix(c.Name, "LATIN") || strings.HasPrefix(c.Name, "ISO"))
}

// Validate checks that text is UTF-8 without a zero byte.
func Validate(text []byte) error {
	if utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
		return nil
	}
	for {
		r, size := utf8.DecodeRune(text)
		if r == 0 || r == utf8.RuneError && size == 1 {
			return invalidBytes(UTF8, text[:min(claimedLength(text[0]), len(text))])
		}
		text = text[size:]
	}
}

// claimedLength returns how long a sequence that starts with first claims to be.
func claimedLength(first byte) int {
	switch {
	case first&0xe0 == 0xc0:
		return 2
	case first&0xf0 == 0xe0:
		return 3
	case first&0xf8 == 0xf0:
		return 4
	}
	return 1
}

func invalidBytes(c *Charset, sequence []byte) error {
	return pgerr.New(pgerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "%s": %s`, c.Name, spell(sequence))
}

func untranslatable(sequence []byte, from, to *Charset) error {
	return pgerr.New(pgerr.UntranslatableCharacter,
		`character with byte sequence %s in encoding "%s" has no equivalent in encoding "%s"`, spell(sequence), from.Name, to.Name)
}

func spell(sequence []byte) string { return fmt.Sprintf("% #02x", sequence) }
