// Package network holds the operators, casts and functions of inet, cidr and the MAC addresses.
// It is a part of the server, not an API.
package network

import (
	"fmt"
	"math/big"
	"net/netip"
	"strings"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// The types of most signatures here.
var (
	inet = types.Inet
	cidr = types.Cidr
	args = function.Args
)

// Register adds the family to r.
func Register(r *function.Registry) {
	registerCasts(r)
	registerParts(r)
	registerContainment(r)
	registerArithmetic(r)
	registerMACs(r)
}

func argument(c *function.Call, arg, row int) netip.Prefix {
	return types.UnpackNetwork(c.Args[arg].Bytes(row))
}

// yielding makes a kernel of a function that gives an inet or a cidr.
func yielding(f func(c *function.Call, row int) (netip.Prefix, error)) function.Kernel {
	return function.Appending(func(c *function.Call, row int, dst []byte) ([]byte, error) {
		p, err := f(c, row)
		if err != nil {
			return nil, err
		}
		return types.PackNetwork(dst, p), nil
	})
}

func mapping(f func(netip.Prefix) netip.Prefix) function.Kernel {
	return yielding(func(c *function.Call, row int) (netip.Prefix, error) { return f(argument(c, 0, row)), nil })
}

func printing(f func(dst []byte, p netip.Prefix) []byte) function.Kernel {
	return function.Appending(func(c *function.Call, row int, dst []byte) ([]byte, error) {
		return f(dst, argument(c, 0, row)), nil
	})
}

// AppendWithMask appends what a cast to text gives, which always has the length of the mask.
func AppendWithMask(dst []byte, p netip.Prefix) []byte {
	return fmt.Appendf(types.AppendAddress(dst, p.Addr()), "/%d", p.Bits())
}

func registerCasts(r *function.Registry) {
	cast := func(from, to *types.Type, context function.CastContext, kernel function.Kernel) {
		r.AddCast(&function.Cast{From: from, To: to, Context: context, Kernel: kernel, Total: true})
	}
	cast(cidr, inet, function.Implicit, nil)
	cast(inet, cidr, function.Assignment, mapping(netip.Prefix.Masked))
	for _, t := range args(types.Text, types.Varchar, types.Bpchar, types.Citext, types.UnicodeCitext) {
		cast(inet, t, function.Assignment, printing(AppendWithMask))
		cast(cidr, t, function.Assignment, printing(AppendWithMask))
	}
}

// bytewise applies an operation to each byte of two addresses of one family.
func bytewise(a, b netip.Addr, operation func(x, y byte) byte) netip.Addr {
	octets, other := a.AsSlice(), b.AsSlice()
	for i := range octets {
		octets[i] = operation(octets[i], other[i])
	}
	result, _ := netip.AddrFromSlice(octets)
	return result
}

func and(x, y byte) byte { return x & y }
func or(x, y byte) byte  { return x | y }
func not(x, _ byte) byte { return ^x }

func netmask(p netip.Prefix) netip.Addr {
	ones := bytewise(p.Addr(), p.Addr(), func(_, _ byte) byte { return 0xFF })
	return netip.PrefixFrom(ones, p.Bits()).Masked().Addr()
}

func hostmask(p netip.Prefix) netip.Addr { return bytewise(netmask(p), p.Addr(), not) }

func host(address netip.Addr) netip.Prefix { return netip.PrefixFrom(address, address.BitLen()) }

func registerParts(r *function.Registry) {
	add := func(name string, result *types.Type, kernel function.Kernel) {
		r.Scalar(name, args(inet), result, kernel).Total = true
	}
	add("network", cidr, mapping(netip.Prefix.Masked))
	add("netmask", inet, mapping(func(p netip.Prefix) netip.Prefix { return host(netmask(p)) }))
	add("hostmask", inet, mapping(func(p netip.Prefix) netip.Prefix { return host(hostmask(p)) }))
	add("broadcast", inet, mapping(func(p netip.Prefix) netip.Prefix {
		return netip.PrefixFrom(bytewise(p.Addr(), hostmask(p), or), p.Bits())
	}))
	add("host", types.Text, printing(func(dst []byte, p netip.Prefix) []byte {
		return types.AppendAddress(dst, p.Addr())
	}))
	add("masklen", types.Int4, function.Lift1(func(value []byte) (int64, error) {
		return int64(types.UnpackNetwork(value).Bits()), nil
	}))
	add("family", types.Int4, function.Lift1(func(value []byte) (int64, error) { return int64(value[0]), nil }))
	add("abbrev", types.Text, function.Appending(func(c *function.Call, row int, dst []byte) ([]byte, error) {
		return inet.Codec.Format(c.Env, dst, c.Args[0], row), nil
	}))
	r.Scalar("abbrev", args(cidr), types.Text, printing(appendAbbreviated))
	for _, t := range args(inet, cidr) {
		r.Scalar("set_masklen", args(t, types.Int4), t, yielding(setMaskLength))
	}
}

// appendAbbreviated leaves out the octets, or the groups, that lie wholly beyond the mask.
func appendAbbreviated(dst []byte, p netip.Prefix) []byte {
	if p.Addr().Is4() {
		octets := strings.Split(p.Addr().String(), ".")[:max((p.Bits()+7)/8, 1)]
		return fmt.Appendf(dst, "%s/%d", strings.Join(octets, "."), p.Bits())
	}
	text := p.Addr().String()
	// Where all groups inside the mask are written out, the zeros after them need no "::".
	if head, cut := strings.CutSuffix(text, "::"); cut && head != "" &&
		strings.Count(head, ":")+1 >= max((p.Bits()+15)/16, 2) {
		text = head
	}
	return fmt.Appendf(dst, "%s/%d", text, p.Bits())
}

func setMaskLength(c *function.Call, row int) (netip.Prefix, error) {
	address, length := argument(c, 0, row).Addr(), int(c.Args[1].Ints[row])
	if length == -1 {
		length = address.BitLen()
	}
	p := netip.PrefixFrom(address, length)
	switch {
	case !p.IsValid():
		return p, pgerr.New(pgerr.InvalidParameterValue, "invalid mask length: %d", length)
	case c.Result == cidr:
		return p.Masked(), nil
	}
	return p, nil
}

func registerContainment(r *function.Registry) {
	for name, test := range map[string]func(a, b netip.Prefix) bool{
		"<<":               func(a, b netip.Prefix) bool { return a.Bits() > b.Bits() && a.Overlaps(b) },
		"<<=":              func(a, b netip.Prefix) bool { return a.Bits() >= b.Bits() && a.Overlaps(b) },
		">>":               func(a, b netip.Prefix) bool { return a.Bits() < b.Bits() && a.Overlaps(b) },
		">>=":              func(a, b netip.Prefix) bool { return a.Bits() <= b.Bits() && a.Overlaps(b) },
		"&&":               netip.Prefix.Overlaps,
		"inet_same_family": sameFamily,
	} {
		kernel := function.Lift(func(c *function.Call, row int) (bool, error) {
			return test(argument(c, 0, row), argument(c, 1, row)), nil
		})
		r.Scalar(name, args(inet, inet), types.Bool, function.PerEntry(kernel)).Total = true
	}
	r.Scalar("inet_merge", args(inet, inet), cidr, yielding(func(c *function.Call, row int) (netip.Prefix, error) {
		a, b := argument(c, 0, row), argument(c, 1, row)
		if !sameFamily(a, b) {
			return a, pgerr.New(pgerr.InvalidParameterValue, "cannot merge addresses from different families")
		}
		for a.Bits() > b.Bits() || !a.Overlaps(b) {
			a = netip.PrefixFrom(a.Addr(), a.Bits()-1)
		}
		return a.Masked(), nil
	}))
}

func sameFamily(a, b netip.Prefix) bool { return a.Addr().Is4() == b.Addr().Is4() }

var errOutOfRange = pgerr.New(pgerr.NumericValueOutOfRange, "result is out of range")

func errSizes(verb string) error {
	return pgerr.New(pgerr.InvalidParameterValue, "cannot %s inet values of different sizes", verb)
}

func number(p netip.Prefix) *big.Int { return new(big.Int).SetBytes(p.Addr().AsSlice()) }

func registerArithmetic(r *function.Registry) {
	r.Scalar("~", args(inet), inet, mapping(func(p netip.Prefix) netip.Prefix {
		return netip.PrefixFrom(bytewise(p.Addr(), p.Addr(), not), p.Bits())
	}))
	bitwise := func(verb string, operation func(x, y byte) byte) function.Kernel {
		return yielding(func(c *function.Call, row int) (netip.Prefix, error) {
			a, b := argument(c, 0, row), argument(c, 1, row)
			if !sameFamily(a, b) {
				return a, errSizes(verb)
			}
			return netip.PrefixFrom(bytewise(a.Addr(), b.Addr(), operation), max(a.Bits(), b.Bits())), nil
		})
	}
	r.Scalar("&", args(inet, inet), inet, bitwise("AND", and))
	r.Scalar("|", args(inet, inet), inet, bitwise("OR", or))
	r.Scalar("+", args(inet, types.Int8), inet, shifting(0, (*big.Int).Add))
	r.Scalar("+", args(types.Int8, inet), inet, shifting(1, (*big.Int).Add))
	r.Scalar("-", args(inet, types.Int8), inet, shifting(0, (*big.Int).Sub))
	r.Scalar("-", args(inet, inet), types.Int8, function.Lift(func(c *function.Call, row int) (int64, error) {
		a, b := argument(c, 0, row), argument(c, 1, row)
		distance := new(big.Int).Sub(number(a), number(b))
		switch {
		case !sameFamily(a, b):
			return 0, errSizes("subtract")
		case !distance.IsInt64():
			return 0, errOutOfRange
		}
		return distance.Int64(), nil
	}))
}

// shifting moves the address in one argument by the number in the other.
func shifting(arg int, move func(result, x, y *big.Int) *big.Int) function.Kernel {
	return yielding(func(c *function.Call, row int) (netip.Prefix, error) {
		p := argument(c, arg, row)
		moved := move(new(big.Int), number(p), big.NewInt(c.Args[1-arg].Ints[row]))
		if moved.Sign() < 0 || moved.BitLen() > p.Addr().BitLen() {
			return p, errOutOfRange
		}
		address, _ := netip.AddrFromSlice(moved.FillBytes(p.Addr().AsSlice()))
		return netip.PrefixFrom(address, p.Bits()), nil
	})
}
