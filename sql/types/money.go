package types

import (
	"bytes"
	"math"
	"strconv"

	"github.com/orieldb/oriel/sql/vector"
)

// Money is an amount of currency, held in cents and written as the C locale has it: -$1,234.56.
var Money = define(&Type{OID: 790, Name: "money", Category: CategoryNumeric, Size: 8, Kind: vector.Int, Codec: moneyCodec{integerCodec{"money", 8}}}, 791)

// MoneyScale is the number of decimals of Money.
const MoneyScale = 2

type moneyCodec struct{ integerCodec }

// Parse allows commas anywhere among the digits, and a sign, or a parenthesis for minus, on either side.
func (c moneyCodec) Parse(_ *Env, text []byte, _ Mod, out *vector.Vector) error {
	skipSymbol := func(s []byte) []byte {
		return bytes.TrimLeft(bytes.TrimPrefix(bytes.TrimLeft(s, blanks), []byte("$")), blanks)
	}
	rest, negative := skipSymbol(text), false
	if len(rest) > 0 && (rest[0] == '-' || rest[0] == '(' || rest[0] == '+') {
		rest, negative = rest[1:], rest[0] != '+'
	}
	cents, rest, fits := cutCents(skipSymbol(rest))
	negative = negative || bytes.IndexByte(rest, '-') >= 0
	switch {
	case fits && len(bytes.TrimLeft(rest, blanks+")-+$")) > 0:
		return errInputSyntax(c.name, text)
	case !fits || !negative && cents > math.MaxInt64:
		return c.errRange(text)
	case negative:
		cents = -cents
	}
	out.AppendInt(int64(cents))
	return nil
}

// cutCents reads a magnitude of at most 2^63 cents.
func cutCents(text []byte) (cents uint64, rest []byte, fits bool) {
	const limit = 1 << 63
	decimals, pointed := 0, false
	push := func(digit byte) { cents = min(cents, limit/10+1)*10 + uint64(digit) }
	for ; len(text) > 0; text = text[1:] {
		if c := text[0]; c-'0' <= 9 && decimals < MoneyScale {
			if push(c - '0'); pointed {
				decimals++
			}
		} else if c == '.' && !pointed {
			pointed = true
		} else if c != ',' {
			break
		}
	}
	for ; decimals < MoneyScale; decimals++ {
		push(0)
	}
	if len(text) > 0 && '5' <= text[0] && text[0] <= '9' {
		cents++
	}
	return cents, bytes.TrimLeft(text, "0123456789"), cents <= limit
}

func (moneyCodec) Format(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	amount := v.Ints[row]
	if amount < 0 {
		dst = append(dst, '-')
	}
	var buffer [20]byte
	cents := uint64(max(amount, -amount))
	digits := strconv.AppendUint(buffer[:0], cents/100, 10)
	dst = append(dst, '$')
	for i, digit := range digits {
		if i > 0 && (len(digits)-i)%3 == 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, digit)
	}
	return append(dst, '.', byte('0'+cents/10%10), byte('0'+cents%10))
}
