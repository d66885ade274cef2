package text

import (
	"bytes"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func (f family) registerFormatting() {
	f.add("||", args(text, text), text, function.Appending(join))
	f.add("||", args(bytea, bytea), bytea, function.Appending(join))
	for _, operands := range [][]*types.Type{{text, types.AnyNonArray}, {types.AnyNonArray, text}} {
		joining := f.Scalar("||", operands, text, function.Appending(joinAsText))
		joining.Volatility, joining.WritesText = function.Stable, true
	}

	add := func(name string, args []*types.Type, write func(*function.Call, int, []function.Operand, []byte) ([]byte, error)) {
		f.Add(&function.Function{
			Name: name, Args: args, Result: text, Variadic: args[len(args)-1] == types.Any,
			CalledOnNull: true, Volatility: function.Stable, Scalar: variadicKernel(name, write),
		})
	}
	add("concat", args(types.Any), concat)
	add("concat_ws", args(text, types.Any), concatWithSeparator)
	add("format", args(text), format)
	add("format", args(text, types.Any), format)
}

func join(c *function.Call, row int, dst []byte) ([]byte, error) {
	a, b := c.Args[0].Bytes(row), c.Args[1].Bytes(row)
	if err := c.Afford(len(a) + len(b)); err != nil {
		return nil, err
	}
	return append(append(dst, a...), b...), nil
}

func joinAsText(c *function.Call, row int, dst []byte) ([]byte, error) {
	for i, arg := range c.Args {
		dst = appendAsText(c.Env, dst, c.ArgTypes[i], arg, row)
	}
	return dst, nil
}

// variadicKernel gives write the variadic arguments. The result is NULL if an argument before them
// is; or if they are a NULL array, which only format takes for an empty one.
func variadicKernel(name string, write func(*function.Call, int, []function.Operand, []byte) ([]byte, error)) function.Kernel {
	first := 1
	if name == "concat" {
		first = 0
	}
	return function.PerRow(func(c *function.Call, row int) error {
		operands, ok := function.Scratch[function.Variadic](c).Operands(c, first, row)
		if !ok && name != "format" || first == 1 && c.Args[0].IsNull(row) {
			c.Out.AppendNull()
			return nil
		}
		extended, err := write(c, row, operands, c.Out.BeginBytes())
		if err != nil {
			return err
		}
		return c.EndValue(extended)
	})
}

func concat(c *function.Call, _ int, operands []function.Operand, dst []byte) ([]byte, error) {
	for _, operand := range operands {
		dst = operand.AppendText(c.Env, dst)
	}
	return dst, nil
}

func concatWithSeparator(c *function.Call, row int, operands []function.Operand, dst []byte) ([]byte, error) {
	var separator []byte
	for _, operand := range operands {
		if !operand.IsNull() {
			dst, separator = operand.AppendText(c.Env, append(dst, separator...)), c.Args[0].Bytes(row)
		}
	}
	return dst, nil
}

const percentHint = `For a single "%%" use "%%%%".`

var (
	errUnterminated   = pgerr.New(pgerr.InvalidParameterValue, "unterminated format() type specifier").WithHint(percentHint)
	errArgumentZero   = pgerr.New(pgerr.InvalidParameterValue, "format specifies argument 0, but arguments are numbered from 1")
	errSpecifierRange = pgerr.New(pgerr.NumericValueOutOfRange, "number is out of range")
)

// formatter reads a format string, whose specifiers are %[position$][-][width|*[position$]]type.
type formatter struct {
	call     *function.Call
	rest     []byte
	operands []function.Operand
	next     int
	// err is the first fault in the specifier being read.
	err error
}

func format(c *function.Call, row int, operands []function.Operand, dst []byte) ([]byte, error) {
	f := formatter{call: c, rest: c.Args[0].Bytes(row), operands: operands}
	for start := len(dst); f.err == nil; {
		plain, rest, found := bytes.Cut(f.rest, []byte("%"))
		if dst, f.rest = append(dst, plain...), rest; !found {
			break
		}
		if f.accept('%') {
			dst = append(dst, '%')
		} else {
			dst = f.convert(dst, len(dst)-start)
		}
	}
	return dst, f.err
}

func (f *formatter) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

func (f *formatter) accept(c byte) bool {
	if len(f.rest) == 0 || f.rest[0] != c {
		return false
	}
	f.rest = f.rest[1:]
	return true
}

// number returns -1 if there are no digits.
func (f *formatter) number() int {
	n := -1
	for ; len(f.rest) > 0 && isDigit(f.rest[0]); f.rest = f.rest[1:] {
		if n = max(n, 0)*10 + int(f.rest[0]-'0'); n > math.MaxInt32 {
			f.fail(errSpecifierRange)
		}
	}
	if len(f.rest) == 0 {
		f.fail(errUnterminated)
	}
	return n
}

// position reads n$, and returns 0 for none.
func (f *formatter) position() int {
	start := f.rest
	n := f.number()
	if n < 0 || !f.accept('$') {
		f.rest = start
		return 0
	}
	if n == 0 {
		f.fail(errArgumentZero)
	}
	return n
}

func (f *formatter) operand(position int) (function.Operand, bool) {
	if f.next++; position > 0 {
		f.next = position
	}
	if f.next > len(f.operands) {
		f.fail(pgerr.New(pgerr.InvalidParameterValue, "too few arguments for format()"))
	}
	if f.err != nil {
		return function.Operand{}, false
	}
	return f.operands[f.next-1], true
}

func (f *formatter) widthOperand(position int) int {
	operand, ok := f.operand(position)
	if !ok || operand.IsNull() {
		return 0
	}
	width := vector.New(vector.Int)
	if f.fail(integer.Codec.Parse(f.call.Env, operand.AppendText(f.call.Env, nil), types.NoMod, width)); f.err != nil {
		return 0
	}
	if width.Ints[0] == math.MinInt32 {
		f.fail(errSpecifierRange)
	}
	return int(width.Ints[0])
}

// convert appends the value for the specifier after a percent sign.
func (f *formatter) convert(dst []byte, written int) []byte {
	position, leftAligned := f.position(), false
	for f.accept('-') {
		leftAligned = true
	}
	indirect, widthPosition := f.accept('*'), 0
	if indirect {
		widthPosition = f.position()
	}
	width := f.number()
	if indirect && width >= 0 {
		f.fail(pgerr.New(pgerr.InvalidParameterValue, `width argument position must be ended by "$"`))
	}
	conversion, size := utf8.DecodeRune(f.rest)
	if f.rest = f.rest[size:]; conversion != 's' && conversion != 'I' && conversion != 'L' {
		f.fail(pgerr.New(pgerr.InvalidParameterValue, `unrecognized format() type specifier "%c"`, conversion).WithHint(percentHint))
	}
	if indirect {
		width = f.widthOperand(widthPosition)
		width, leftAligned = max(width, -width), leftAligned || width < 0
	}
	f.fail(f.call.Afford(written + width))
	operand, ok := f.operand(position)
	if !ok {
		return dst
	}
	start := len(dst)
	dst = f.appendValue(dst, conversion, operand)
	blanks := bytes.Repeat(space, max(width-characters.count(dst[start:]), 0))
	if leftAligned {
		return append(dst, blanks...)
	}
	return slices.Insert(dst, start, blanks...)
}

func (f *formatter) appendValue(dst []byte, conversion rune, operand function.Operand) []byte {
	switch {
	case conversion == 's':
		return operand.AppendText(f.call.Env, dst)
	case conversion == 'L' && operand.IsNull():
		return append(dst, "NULL"...)
	case conversion == 'L':
		return appendLiteral(dst, operand.AppendText(f.call.Env, nil))
	case operand.IsNull():
		f.fail(pgerr.New(pgerr.NullValueNotAllowed, "null values cannot be formatted as an SQL identifier"))
		return dst
	default:
		return appendIdentifier(dst, operand.AppendText(f.call.Env, nil))
	}
}
