package format

import (
	"bytes"
	"strings"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
)

// A number is written in three steps. It is rounded to text (number_spell.go). That text is aligned
// on its point in a row of cells, one for each 9, 0 and point of the template, and the signs that
// cling to the digits are attached to cells. Last, each pattern is replaced by its cell or its text.

// cell is what one 9, 0 or point of a template becomes.
type cell struct {
	// sign comes before the glyph, and closing after it. Each is a character, blank or nothing.
	sign, glyph, closing byte
	// isDigit says that a group separator after the cell has something to separate.
	isDigit bool
}

const (
	// nothing takes no room, and blank is a space unless the template has FM.
	nothing = 0
	blank   = ' '
	// exhausted is the glyph past a float's last reliable digit. The whole result ends there.
	exhausted = 0xFF
)

func writeNumber(c *function.Call, row int, t *numberTemplate) error {
	v, typ := c.Args[0], c.ArgTypes[0]
	dst := c.Out.BeginBytes()
	switch {
	case t.scientific:
		dst = t.appendScientific(dst, spellScientific(v, row, typ, t.decimals))
	case t.roman:
		dst = t.appendRoman(dst, spellRoman(v, row))
	default:
		number, err := t.spell(v, row, typ)
		if err != nil {
			return err
		}
		dst, err = t.appendDecimal(dst, t.align(number))
		if err != nil {
			return err
		}
	}
	c.Out.EndBytes(dst)
	return nil
}

func (t *numberTemplate) appendScientific(dst []byte, text string) []byte {
	if !strings.HasPrefix(text, "-") {
		dst = append(dst, ' ')
	}
	if text == "" {
		return appendHashes(dst, t.whole, t.decimals+len("e+00"))
	}
	return append(dst, text...)
}

func (t *numberTemplate) appendRoman(dst []byte, numeral string) []byte {
	for _, n := range t.nodes {
		switch n.pattern {
		case "":
			dst = append(dst, n.text...)
		case ",", "G":
			dst = t.appendGlyphs(dst, blank)
		case "L":
			dst = append(dst, ' ')
		case "RN":
			if !t.fill {
				dst = appendRepeated(dst, ' ', romanWidth-len(numeral))
			}
			dst = appendCased(dst, numeral, n.text)
		}
	}
	return dst
}

// aligned is a number's place in the cells of a template.
type aligned struct {
	spelled
	// indent is the cell of the text's first character.
	indent int
	// needed is the length of the text without the zeros that FM drops from its end.
	needed int
	// trims says that FM applies to the text's decimals.
	trims bool
}

func (t *numberTemplate) align(number spelled) aligned {
	whole, _, _ := bytes.Cut(number.text, []byte("."))
	a := aligned{spelled: number, indent: t.whole + t.shift - len(whole)}
	if a.indent < 0 {
		a.indent, a.text = 0, appendHashes(nil, t.whole+t.shift, number.decimals)
	}
	a.needed = len(a.text)
	a.trims = t.fill && t.point && bytes.IndexByte(a.text, '.') >= 0
	if a.trims {
		a.needed = max(len(bytes.TrimRight(a.text, "0")), min(len(a.text), t.zerosTo-a.indent+1))
	}
	return a
}

// hidesZero reports whether the 0 before the point is left out, as in .5. It stays if the template
// asks for zeros, or if FM would otherwise leave nothing but the point.
func (t *numberTemplate) hidesZero(a aligned) bool {
	return t.isBareFraction(a) && (!a.trims || a.text[a.needed-1] != '.')
}

func (t *numberTemplate) isBareFraction(a aligned) bool {
	return !t.zeros && a.text[0] == '0' && a.decimals != 0
}

// layOut returns the cells of a number, valid until the next call.
func (t *numberTemplate) layOut(a aligned) []cell {
	firstShown := a.indent
	if t.zeros {
		firstShown = min(a.indent, t.zerosFrom)
	} else if t.hidesZero(a) {
		firstShown++
	}
	cells := t.cells[:0]
	for _, n := range t.nodes {
		if !n.isCell() {
			continue
		}
		at := len(cells) - a.indent
		var c cell
		switch {
		case len(cells) < firstShown:
			c.glyph = blank
		case at < 0:
			c = cell{glyph: '0', isDigit: true}
		case at < len(a.text) && a.text[at] == '.', at == 0 && t.isBareFraction(a):
			c.glyph = a.text[at]
		case a.trims && at >= a.needed && n.pattern != "0":
		case at >= len(a.text):
			c.glyph = exhausted
		default:
			c = cell{glyph: a.text[at], isDigit: true}
		}
		cells = append(cells, c)
	}
	t.cells = cells
	t.attachSigns(cells, a, firstShown)
	return cells
}

func (n *node) isCell() bool {
	return n.pattern == "9" || n.pattern == "0" || n.pattern == "." || n.pattern == "D"
}

// attachSigns adds the default sign, S or the brackets of PR. MI, PL and SG stand where they are written.
func (t *numberTemplate) attachSigns(cells []cell, a aligned, firstShown int) {
	trailingS := t.anchored && (t.signAt < 0 || t.signAt == t.whole+t.shift)
	// MI takes the sign's place, and FM drops that of a positive number unless something asks for a plus.
	noOpening := t.minus || t.fill && !a.negative && !t.plus && !t.anchored
	var opening, closing byte
	switch {
	case trailingS:
		closing = a.sign()
	case t.anchored:
		opening = a.sign()
	case t.brackets:
		opening, closing = a.ifNegative('<'), a.ifNegative('>')
	default:
		opening = a.ifNegative('-')
	}
	if !noOpening && firstShown < len(cells) {
		cells[firstShown].sign = opening
	}

	// The closing sign follows the last digit's cell, or the one before if the digits start in the first
	// cell and no room is kept for an opening sign.
	last := t.whole + t.shift + a.decimals - 2
	if a.indent > 0 || !noOpening {
		last++
	}
	if t.point {
		last++
	}
	// PostgreSQL loses it where exactly one needed character follows, and a bracket that never opened.
	lost := a.trims && a.needed-1 == min(max(last+1-a.indent, 0), len(a.text)) ||
		t.brackets && !noOpening && firstShown > last
	if last >= 0 && last < len(cells) && !lost {
		cells[last].closing = closing
	}
}

func (s spelled) sign() byte {
	if s.negative {
		return '-'
	}
	return '+'
}

func (s spelled) ifNegative(glyph byte) byte { return glyphIf(s.negative, glyph) }

func glyphIf(condition bool, glyph byte) byte {
	if condition {
		return glyph
	}
	return blank
}

func (t *numberTemplate) appendGlyphs(dst []byte, glyphs ...byte) []byte {
	for _, glyph := range glyphs {
		if glyph != nothing && (glyph != blank || !t.fill) {
			dst = append(dst, glyph)
		}
	}
	return dst
}

func (t *numberTemplate) appendDecimal(dst []byte, a aligned) ([]byte, error) {
	cells := t.layOut(a)
	var previous cell
	for _, n := range t.nodes {
		switch n.pattern {
		case "":
			dst = append(dst, n.text...)
		case "9", "0", ".", "D":
			previous, cells = cells[0], cells[1:]
			if previous.glyph == exhausted {
				return t.appendGlyphs(dst, previous.sign), nil
			}
			dst = t.appendGlyphs(dst, previous.sign, previous.glyph, previous.closing)
		case ",", "G":
			dst = t.appendGlyphs(dst, glyphIf(previous.isDigit, ','))
		case "L": // The C locale has no currency symbol.
			dst = append(dst, ' ')
		case "MI":
			dst = t.appendGlyphs(dst, a.ifNegative('-'))
		case "PL":
			dst = t.appendGlyphs(dst, glyphIf(!a.negative, '+'))
		case "SG":
			dst = append(dst, a.sign())
		case "TH":
			if a.text[0] == '#' || a.negative || t.point {
				break
			}
			if !isDigit(a.text[len(a.text)-1]) {
				return nil, pgerr.New(pgerr.InvalidTextRepresentation, `"%s" is not a number`, a.text)
			}
			dst = appendOrdinal(dst, a.text, n.text)
		}
	}
	return dst, nil
}
