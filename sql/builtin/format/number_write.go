package format

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"strconv"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func writeNumber(c *function.Call, row int, t *numberTemplate) error {
	v, typ := c.Args[0], c.ArgTypes[0]
	if t.scientific {
		c.Out.EndBytes(t.appendScientific(c.Out.BeginBytes(), v, row, typ))
		return nil
	}
	w := numberWriter{numberTemplate: t, dst: c.Out.BeginBytes(), wholeDigits: t.whole + t.shift, decimalDigits: t.decimals}
	if v.Kind == vector.Float {
		w.spellFloat(v.Floats[row], typ == types.Float4)
	} else if err := w.spellExact(exactAt(v, row), typ); err != nil {
		return err
	}
	if err := w.write(); err != nil {
		return err
	}
	c.Out.EndBytes(w.dst)
	return nil
}

func exactAt(v *vector.Vector, row int) numeric.Value {
	if v.Kind == vector.Int {
		return numeric.FromInt(v.Ints[row])
	}
	return v.Numeric(row)
}

func powerOfTen(exponent int) numeric.Value {
	if exponent < 0 {
		return numeric.FromScaled(1, int32(-exponent))
	}
	return numeric.FromBig(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil), 0)
}

func (t *numberTemplate) appendScientific(dst []byte, v *vector.Vector, row int, typ *types.Type) []byte {
	var text string
	if v.Kind == vector.Float {
		if f := v.Floats[row]; f-f == 0 {
			text = strconv.FormatFloat(f, 'e', t.decimals, 64)
		}
	} else if value := exactAt(v, row); typ == types.Int4 {
		text = strconv.FormatFloat(value.Float64(), 'e', t.decimals, 64)
	} else if value.IsFinite() {
		exponent := 0
		if !value.IsZero() {
			exponent = len(new(big.Int).Abs(value.Coefficient()).String()) - 1 - int(value.Scale())
		}
		significand, _ := numeric.DivTo(value, powerOfTen(exponent), int32(t.decimals)) // The divisor is not zero.
		text = fmt.Sprintf("%se%+03d", significand, exponent)
	}
	if text == "" {
		return appendHashes(append(dst, ' '), t.whole, t.decimals+len("e+00"))
	} else if text[0] != '-' {
		dst = append(dst, ' ')
	}
	return append(dst, text...)
}

// appendHashes appends what stands for a number that does not fit.
func appendHashes(dst []byte, whole, decimals int) []byte {
	return appendRepeated(append(appendRepeated(dst, '#', whole), '.'), '#', decimals)
}

// numberWriter lays one number out over the positions of a template.
type numberWriter struct {
	*numberTemplate
	dst []byte

	// number is the rounded number without its sign, which is + or -.
	number                     []byte
	sign                       byte
	wholeDigits, decimalDigits int
	// padding is the count of positions before the first digit, and end that of all positions.
	padding, end int
	// lastNeeded is the last byte of number that FM keeps, or -1 if it keeps all.
	lastNeeded int

	position, next           int
	signWritten, wroteADigit bool
}

func (w *numberWriter) spellRoman(value float64) {
	if w.number = bytes.Repeat([]byte("#"), romanWidth); value >= 1 && value <= 3999 {
		w.number = []byte(roman(int64(value)))
	}
}

const romanWidth = 15

func (w *numberWriter) spellExact(value numeric.Value, typ *types.Type) error {
	if w.roman {
		w.spellRoman(value.Rescale(0).Float64())
		return nil
	}
	if w.shift > 0 {
		value = numeric.Mul(value, powerOfTen(w.shift))
		if n, ok := value.Int64(); typ != types.Numeric && (!ok || typ == types.Int4 && n != int64(int32(n))) {
			return pgerr.New(pgerr.NumericValueOutOfRange, "%s out of range", typ)
		}
	}
	w.digits = value.Rescale(int32(w.decimals)).Append(w.digits[:0])
	w.fit()
	return nil
}

// spellFloat gives no more decimals than the type can vouch for.
func (w *numberWriter) spellFloat(value float64, single bool) {
	if w.roman {
		w.spellRoman(math.RoundToEven(value))
		return
	}
	reliable, factor := 15, math.Pow10(w.shift)
	if single {
		reliable, value = 6, float64(float32(value)*float32(factor))
	} else {
		value *= factor
	}
	spell := func(value float64, decimals int) int {
		if w.digits = strconv.AppendFloat(w.digits[:0], value, 'f', decimals, 64); math.IsInf(value, 0) {
			w.digits = append(bytes.TrimPrefix(w.digits, []byte("+")), "inity"...)
		}
		return len(w.digits)
	}
	w.decimalDigits = min(w.decimals, max(reliable-spell(math.Abs(value), 0), 0))
	spell(value, w.decimalDigits)
	w.fit()
}

func (w *numberWriter) fit() {
	if w.sign, w.number = '+', w.digits; w.digits[0] == '-' {
		w.sign, w.number = '-', w.digits[1:]
	}
	whole, _, _ := bytes.Cut(w.number, []byte("."))
	if w.padding = w.wholeDigits - len(whole); w.padding < 0 {
		w.padding, w.number = 0, appendHashes(nil, w.wholeDigits, w.decimalDigits)
	}
}

func (w *numberWriter) prepare() {
	w.signWritten = w.minus || !w.plus && w.sign == '+' && w.fill && !w.anchored
	if w.end = w.wholeDigits + w.decimalDigits - 1; w.padding > 0 || !w.signWritten {
		w.end++
	}
	if w.point {
		w.end++
	}
	if w.lastNeeded = -1; w.fill && w.point && bytes.IndexByte(w.number, '.') >= 0 {
		w.lastNeeded = max(len(bytes.TrimRight(w.number, "0"))-1, min(len(w.number)-1, w.zerosTo-w.padding))
	}
}

func (w *numberWriter) write() error {
	w.prepare()
	start := len(w.dst)
	for i := range w.nodes {
		switch n := &w.nodes[i]; n.pattern {
		case "":
			w.dst = append(w.dst, n.text...)
		case "9", "0", ".", "D":
			if !w.roman {
				w.writePosition(n.pattern == "0")
			}
		case ",", "G":
			w.writeOrBlank(',', w.wroteADigit)
		case "L":
			w.dst = append(w.dst, ' ')
		case "MI":
			w.writeOrBlank('-', w.sign == '-')
		case "PL":
			w.writeOrBlank('+', w.sign == '+')
		case "SG":
			w.dst = append(w.dst, w.sign)
		case "RN":
			if !w.fill {
				w.dst = appendRepeated(w.dst, ' ', romanWidth-len(w.number))
			}
			w.dst = appendCased(w.dst, string(w.number), n.text)
		case "TH":
			if w.roman || w.number[0] == '#' || w.sign == '-' || w.point {
				continue
			} else if !isDigit(w.number[len(w.number)-1]) {
				return pgerr.New(pgerr.InvalidTextRepresentation, `"%s" is not a number`, w.number)
			}
			w.dst = appendOrdinal(w.dst, w.number, n.text)
		}
	}
	if cut := bytes.IndexByte(w.dst[start:], 0); cut >= 0 {
		w.dst = w.dst[:start+cut]
	}
	return nil
}

func (w *numberWriter) writeOrBlank(c byte, wanted bool) {
	if wanted {
		w.dst = append(w.dst, c)
	} else if !w.fill {
		w.dst = append(w.dst, ' ')
	}
}

func (w *numberWriter) signLeads() bool {
	return w.signAt >= 0 && w.signAt != w.wholeDigits
}

// writePosition writes the next digit or the point, and the sign if it belongs before or after it.
func (w *numberWriter) writePosition(forcesZero bool) {
	// The zero of 0.5 is left out, unless FM would leave nothing but the point.
	loneZero := !w.zeros && w.next == 0 && w.number[0] == '0' && w.decimalDigits != 0
	endsAtPoint := w.lastNeeded >= 0 && w.number[w.lastNeeded] == '.'
	started := w.position >= w.padding || w.zeros && w.position >= w.zerosFrom
	if !w.signWritten && started && (!loneZero || endsAtPoint) {
		w.writeLeadingSign()
	}
	if w.wroteADigit = false; w.position < w.padding {
		w.writeOrBlank('0', started)
		w.wroteADigit = started
	} else {
		var c byte // Where a float's digits run out, a zero byte ends the text.
		if w.next < len(w.number) {
			c = w.number[w.next]
		}
		switch {
		case c == '.':
			w.dst = append(w.dst, c)
		case w.lastNeeded >= 0 && w.next > w.lastNeeded && !forcesZero:
		case loneZero:
			w.writeOrBlank('0', endsAtPoint)
		default:
			w.dst, w.wroteADigit = append(w.dst, c), true
		}
		w.next = min(w.next+1, len(w.number))
	}
	if w.position++; w.position != w.end || w.lastNeeded == w.next {
		return
	}
	if w.brackets && w.signWritten {
		w.writeOrBlank('>', w.sign == '-')
	} else if w.anchored && !w.signLeads() {
		w.dst = append(w.dst, w.sign)
	}
}

func (w *numberWriter) writeLeadingSign() {
	switch w.signWritten = true; {
	case w.anchored && w.signLeads():
		w.dst = append(w.dst, w.sign)
	case w.anchored:
	case w.brackets:
		w.writeOrBlank('<', w.sign == '-')
	default:
		w.writeOrBlank('-', w.sign == '-')
	}
}
