// Package collation orders text, and changes its case, by the rules of a language.
// It is a part of the server, not an API.
//
// All collations are deterministic: strings are equal only if their bytes are. So hashing, grouping
// and unique keys never depend on a collation, and nothing is stored in a collation's order.
package collation

import (
	"bytes"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"
	"golang.org/x/text/transform"
)

// Provider is pg_collation.collprovider: whose rules a collation stands for.
type Provider byte

// The providers.
const (
	DatabaseDefault Provider = 'd'
	Builtin         Provider = 'b'
	Libc            Provider = 'c'
	ICU             Provider = 'i'
)

// casing says which letters have a case.
type casing uint8

const (
	asciiCase  casing = iota
	simpleCase        // each character maps to one, as in the C library
	fullCase          // a character may map to several, and by its context, as in ICU
)

// Collation is one collation. There is one instance of each. nil is the default of a database whose
// locale is C, and all methods take it.
type Collation struct {
	OID      uint32
	Name     string
	Provider Provider
	// Locale is the provider's name for the rules.
	Locale string

	// Order and Letters are set for a database's default: they are what Default made it of.
	Order, Letters *Collation

	language language.Tag
	// linguistic is set unless text orders by its bytes.
	linguistic bool
	casing     casing
	// tools holds *toolkit, which is costly to make and serves one goroutine at a time.
	tools sync.Pool
}

type toolkit struct {
	collator            *collate.Collator
	buffer              collate.Buffer
	lower, upper, title cases.Caser
}

func (c *Collation) borrow() *toolkit {
	if kit, ok := c.tools.Get().(*toolkit); ok {
		return kit
	}
	return &toolkit{
		collator: collate.New(c.language),
		lower:    cases.Lower(c.language),
		upper:    cases.Upper(c.language),
		title:    cases.Title(c.language),
	}
}

// String returns the collation's name.
func (c *Collation) String() string {
	if c == nil {
		return "default"
	}
	return c.Name
}

// IsDefault reports whether c is the database's default, which any other collation overrides.
func (c *Collation) IsDefault() bool { return c == nil || c.Provider == DatabaseDefault }

// OrdersByBytes reports whether text sorts by its code points.
func (c *Collation) OrdersByBytes() bool { return c == nil || !c.linguistic }

// IsASCII reports whether only the letters of ASCII count as letters.
func (c *Collation) IsASCII() bool { return c == nil || c.casing == asciiCase }

// ActsAsC reports whether c treats text in every way as the collation C does.
func (c *Collation) ActsAsC() bool { return c.OrdersByBytes() && c.IsASCII() }

// Version names the tables that the order comes from. It is empty for an order by bytes.
func (c *Collation) Version() string {
	if c.OrdersByBytes() {
		return ""
	}
	return "CLDR " + collate.CLDRVersion
}

// AppendKey appends bytes that order as text does. Strings that the language ranks alike are ordered
// by their own bytes, so only equal strings have equal keys.
func (c *Collation) AppendKey(dst, text []byte) []byte {
	if c.OrdersByBytes() {
		return append(dst, text...)
	}
	kit := c.borrow()
	defer c.tools.Put(kit)
	kit.buffer.Reset()
	// The key ends with its third level, which has a byte above zero for each weight.
	dst = append(dst, kit.collator.Key(&kit.buffer, text)...)
	return append(append(dst, 0), text...)
}

// AppendLower appends text in lower case.
func (c *Collation) AppendLower(dst, text []byte) []byte {
	return c.appendMapped(dst, text, unicode.LowerCase)
}

// AppendUpper appends text in upper case.
func (c *Collation) AppendUpper(dst, text []byte) []byte {
	return c.appendMapped(dst, text, unicode.UpperCase)
}

// AppendTitle appends text with the first letter of each word in upper case, and the others in lower.
func (c *Collation) AppendTitle(dst, text []byte) []byte {
	if c != nil && c.linguistic && c.casing == fullCase {
		return c.appendMapped(dst, text, unicode.TitleCase)
	}
	inWord := false
	for _, r := range string(text) {
		if inWord {
			dst = utf8.AppendRune(dst, c.mapRune(unicode.LowerCase, r))
		} else {
			dst = utf8.AppendRune(dst, c.mapRune(unicode.UpperCase, r))
		}
		inWord = (r < utf8.RuneSelf || !c.IsASCII()) && (unicode.IsLetter(r) || unicode.IsDigit(r))
	}
	return dst
}

// AppendFolded appends text with the differences of case taken out.
func (c *Collation) AppendFolded(dst, text []byte) []byte {
	if c != nil && c.casing == fullCase {
		return append(dst, cases.Fold().Bytes(text)...)
	}
	return c.AppendLower(dst, bytes.Map(func(r rune) rune { return c.mapRune(unicode.UpperCase, r) }, text))
}

func (c *Collation) appendMapped(dst, text []byte, to int) []byte {
	if c == nil || c.casing != fullCase {
		for _, r := range string(text) {
			dst = utf8.AppendRune(dst, c.mapRune(to, r))
		}
		return dst
	}
	kit := c.borrow()
	defer c.tools.Put(kit)
	caser := [...]cases.Caser{unicode.UpperCase: kit.upper, unicode.LowerCase: kit.lower,
		unicode.TitleCase: kit.title}[to]
	// A caser fails on no input: it passes on what is not UTF-8.
	dst, _, _ = transform.Append(caser, dst, text)
	return dst
}

func (c *Collation) mapRune(to int, r rune) rune {
	switch {
	case c.IsASCII() && r >= utf8.RuneSelf:
		return r
	case c != nil && (c.Locale == "tr_TR" || c.Locale == "tr_TR.utf8"):
		if to == unicode.LowerCase {
			return unicode.TurkishCase.ToLower(r)
		}
		return unicode.TurkishCase.ToUpper(r)
	}
	return unicode.To(to, r)
}
