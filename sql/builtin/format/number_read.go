package format

import (
	"bytes"
	"strings"
	"sync"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// numberReader gathers a number from a text, one position of the template at a time.
type numberReader struct {
	*numberTemplate
	rest string
	// number starts with the sign, which is a blank until one is read.
	number                                []byte
	digitsRead, decimalsRead, romanDigits int
	pointRead                             bool
}

func readNumber(c *function.Call, row int, t *numberTemplate) error {
	if len(c.Args[1].Bytes(row)) == 0 {
		c.Out.AppendNull()
		return nil
	} else if t.scientific {
		return pgerr.New(pgerr.FeatureNotSupported, `"EEEE" not supported for input`)
	}
	r := numberReader{numberTemplate: t, rest: function.BorrowString(c.Args[0], row), number: append(t.digits[:0], ' ')}
	for i := 0; i < len(t.nodes) && r.rest != ""; i++ {
		if err := r.read(t.nodes[i].pattern); err != nil {
			return err
		}
	}
	t.digits = bytes.TrimSuffix(r.number, []byte("."))
	// This is numeric(precision, scale), but without the limits of a declared one.
	mod := types.Mod(max(r.whole+r.shift+r.decimalsRead, r.romanDigits)<<16|r.decimalsRead) + 4
	if !t.shifted {
		return types.Numeric.Codec.Parse(c.Env, t.digits, mod, c.Out)
	}
	unshifted := vector.New(vector.Numeric)
	if err := types.Numeric.Codec.Parse(c.Env, t.digits, mod, unshifted); err != nil {
		return err
	}
	factor, err := numeric.Power(numeric.FromInt(10), numeric.FromInt(int64(-t.shift)))
	if err == nil {
		c.Out.AppendNumeric(numeric.Mul(unshifted.Numeric(0), factor))
	}
	return err
}

func (r *numberReader) read(pattern string) error {
	switch pattern {
	case "":
		_, r.rest = cutCharacter(r.rest)
	case "9", "0", ".", "D":
		r.readPosition(isDigit(pattern[0]))
		r.rest = r.rest[min(len(r.rest), 1):]
	case ",", "G":
		if !r.fill {
			r.rest = strings.TrimPrefix(r.rest, ",")
		}
	case "L":
		r.skipOther()
	case "TH":
		if !r.roman && !r.point {
			r.skipOther()
			r.skipOther()
		}
	case "MI", "PL", "SG":
		if taken := pattern != "PL" && r.takeSign("-") || pattern != "MI" && r.takeSign("+"); !taken {
			r.skipOther()
		}
	case "RN":
		return r.readRoman()
	}
	return nil
}

// skipOther skips a character that can be no part of a number.
func (r *numberReader) skipOther() {
	if character, rest := cutCharacter(r.rest); !strings.ContainsAny(character, "0123456789.,+-") {
		r.rest = rest
	}
}

func (r *numberReader) takeSign(signs string) bool {
	if r.rest == "" || !strings.Contains(signs, r.rest[:1]) {
		return false
	}
	if r.number[0] = '-'; r.rest[0] == '+' {
		r.number[0] = '+'
	}
	r.rest = r.rest[1:]
	return true
}

// readPosition leaves rest at the last byte that it used.
func (r *numberReader) readPosition(forDigit bool) {
	if r.rest = strings.TrimPrefix(r.rest, " "); r.number[0] == ' ' && forDigit && r.digitsRead == 0 {
		if r.brackets {
			r.takeSign("+-<")
		} else {
			r.takeSign("+-")
		}
	}
	if r.rest == "" {
		return
	}
	c, used := r.rest[0], true
	switch {
	case isDigit(c) && r.pointRead && r.decimalsRead == r.decimals:
		return
	case isDigit(c):
		if r.number, r.digitsRead = append(r.number, c), r.digitsRead+1; r.pointRead {
			r.decimalsRead++
		}
	case c == '.' && r.point && !r.pointRead:
		r.number, r.pointRead = append(r.number, c), true
	default:
		used = false
	}
	if r.number[0] != ' ' || r.digitsRead == 0 {
		return
	}
	if r.anchored && used && len(r.rest) > 1 && (r.rest[1] == '-' || r.rest[1] == '+') {
		r.number[0], r.rest = r.rest[1], r.rest[1:]
	} else if !used && (r.plus || r.minus) && (c == '-' || c == '+') {
		r.number[0] = c
	}
}

var romanValues = sync.OnceValue(func() map[string]int64 {
	values := map[string]int64{}
	for n := int64(1); n <= 3999; n++ {
		values[roman(n)] = n
	}
	return values
})

func (r *numberReader) readRoman() error {
	text := strings.TrimLeft(r.rest, spaces)
	length := min(len(text)-len(strings.TrimLeft(text, "IVXLCDMivxlcdm")), romanWidth)
	value, ok := romanValues()[strings.ToUpper(text[:length])]
	if !ok {
		return pgerr.New(pgerr.InvalidTextRepresentation, "invalid Roman numeral")
	}
	before := len(r.number)
	r.number, r.rest = appendInt(r.number, value, 0), text[length:]
	r.romanDigits = len(r.number) - before
	return nil
}
