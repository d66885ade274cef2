package text

import (
	"bytes"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// A bit string is held as its digits, so the kernels of bytea take it apart.
func (f family) registerBits() {
	bit, varbit := types.Bit, types.Varbit
	f.AddCast(&function.Cast{From: bit, To: varbit, Total: true})
	f.AddCast(&function.Cast{From: varbit, To: bit, Total: true})
	for _, t := range args(integer, types.Int8) {
		f.AddCast(&function.Cast{From: t, To: bit, Context: function.Explicit, Kernel: function.Appending(integerToBits)})
		f.AddCast(&function.Cast{From: bit, To: t, Context: function.Explicit, Kernel: function.Lift(bitsToInteger)})
		f.Scalar("bit", args(t, integer), bit, function.Appending(integerToBits))
	}
	for name, operator := range map[string]types.BitOperator{"&": types.BitAnd, "|": types.BitOr, "#": types.BitXor} {
		f.add(name, args(bit, bit), bit, function.Appending(func(c *function.Call, row int, dst []byte) ([]byte, error) {
			return operator.Append(dst, c.Args[0].Bytes(row), c.Args[1].Bytes(row))
		}))
	}
	f.add("~", args(bit), bit, rewriting(invertBits))
	f.add("<<", args(bit, integer), bit, shiftingBits(1))
	f.add(">>", args(bit, integer), bit, shiftingBits(-1))
	f.add("||", args(varbit, varbit), varbit, function.Appending(join))
	f.add("length", args(bit), integer, measuring(octets.count))
	f.add("bit_length", args(bit), integer, measuring(octets.count))
	f.add("octet_length", args(bit), integer, measuring(func(s []byte) int { return (len(s) + 7) / 8 }))
	f.add("bit_count", args(bit), types.Int8, measuring(func(s []byte) int { return bytes.Count(s, []byte{'1'}) }))
	f.add("position", args(bit, bit), integer, function.Lift2(bitPosition))
	f.addOptional("substring", 2, args(bit, integer, integer), bit, function.Appending(octets.substring))
	f.addOptional("overlay", 3, args(bit, bit, integer, integer), bit, function.Appending(octets.overlay))
	f.add("get_bit", args(bit, integer), integer, function.Lift2(digitAt))
	f.add("set_bit", args(bit, integer, integer), bit, function.Appending(withDigit))
}

func integerToBits(c *function.Call, row int, dst []byte) ([]byte, error) {
	width := max(intArg(c, 1, row, 1), 1)
	if err := c.Afford(width); err != nil {
		return nil, err
	}
	return types.AppendBits(dst, c.Args[0].Ints[row], width), nil
}

func bitsToInteger(c *function.Call, row int) (int64, error) {
	digits, width := c.Args[0].Bytes(row), 8*int(c.Result.Size)
	if len(digits) > width {
		return 0, pgerr.New(pgerr.NumericValueOutOfRange, "%s out of range", c.Result)
	}
	n := int64(0)
	for _, digit := range digits {
		n = n<<1 | int64(digit&1)
	}
	return n << (64 - width) >> (64 - width), nil
}

func invertBits(dst, digits []byte) []byte {
	for _, digit := range digits {
		dst = append(dst, digit^1)
	}
	return dst
}

// shiftingBits makes the kernel of <<, or, if direction is -1, of >>.
func shiftingBits(direction int) function.Kernel {
	return function.Appending(func(c *function.Call, row int, dst []byte) ([]byte, error) {
		digits, by := c.Args[0].Bytes(row), direction*int(c.Args[1].Ints[row])
		lost := min(max(by, -by), len(digits))
		if by > 0 {
			return types.AppendBits(append(dst, digits[lost:]...), 0, lost), nil
		}
		return append(types.AppendBits(dst, 0, lost), digits[:len(digits)-lost]...), nil
	})
}

// bitPosition differs from the position of text in finding nothing in an empty string.
func bitPosition(digits, part []byte) (int64, error) {
	return int64(min(bytes.Index(digits, part)+1, len(digits))), nil
}

func digitAt(digits []byte, index int64) (int64, error) {
	if index < 0 || index >= int64(len(digits)) {
		return 0, pgerr.New(pgerr.ArraySubscriptError, "bit index %d out of valid range (0..%d)", index, len(digits)-1)
	}
	return int64(digits[index] & 1), nil
}

func withDigit(c *function.Call, row int, dst []byte) ([]byte, error) {
	digits, index, value := c.Args[0].Bytes(row), c.Args[1].Ints[row], c.Args[2].Ints[row]
	if _, err := digitAt(digits, index); err != nil {
		return nil, err
	}
	if value&^1 != 0 {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "new bit must be 0 or 1")
	}
	return append(append(append(dst, digits[:index]...), '0'+byte(value)), digits[index+1:]...), nil
}
