package network

import (
	"bytes"
	"slices"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// makerBytes is the length of the part of a MAC address that names its maker.
const makerBytes = 3

func registerMACs(r *function.Registry) {
	// eachByte makes a kernel of a function of the bytes at one place in the first and the last argument.
	eachByte := func(f func(i int, x, y byte) byte) function.Kernel {
		return function.Appending(func(c *function.Call, row int, dst []byte) ([]byte, error) {
			other := c.Args[len(c.Args)-1].Bytes(row)
			for i, x := range c.Args[0].Bytes(row) {
				dst = append(dst, f(i, x, other[i]))
			}
			return dst, nil
		})
	}
	for _, t := range args(types.Macaddr, types.Macaddr8) {
		r.Scalar("~", args(t), t, eachByte(func(_ int, x, _ byte) byte { return ^x }))
		r.Scalar("&", args(t, t), t, eachByte(func(_ int, x, y byte) byte { return x & y }))
		r.Scalar("|", args(t, t), t, eachByte(func(_ int, x, y byte) byte { return x | y }))
		r.Scalar("trunc", args(t), t, eachByte(func(i int, x, _ byte) byte {
			if i >= makerBytes {
				return 0
			}
			return x
		}))
	}
	r.Scalar("macaddr8_set7bit", args(types.Macaddr8), types.Macaddr8, eachByte(func(i int, x, _ byte) byte {
		if i == 0 {
			return x | 0x02
		}
		return x
	}))
	widen := function.PerRow(func(c *function.Call, row int) error {
		return types.Macaddr8.Codec.Decode(c.Env, c.Args[0].Bytes(row), types.NoMod, c.Out)
	})
	r.AddCast(&function.Cast{From: types.Macaddr, To: types.Macaddr8, Kernel: widen, Total: true})
	r.AddCast(&function.Cast{From: types.Macaddr8, To: types.Macaddr, Kernel: function.Lift1(narrow)})
}

func narrow(address []byte) ([]byte, error) {
	device, padded := bytes.CutPrefix(address[makerBytes:], []byte{0xFF, 0xFE})
	if !padded {
		return nil, pgerr.New(pgerr.NumericValueOutOfRange, "macaddr8 data out of range to convert to macaddr").
			WithHint("Only addresses that have FF and FE as values in the 4th and 5th bytes from the left, " +
				"for example xx:xx:xx:ff:fe:xx:xx:xx, are eligible to be converted from macaddr8 to macaddr.")
	}
	return slices.Concat(address[:makerBytes], device), nil
}
