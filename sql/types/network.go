package types

import (
	"encoding/hex"
	"math/bits"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// The types of addresses. A value of inet or cidr is held in a form that orders by its bytes:
// 4 or 6 for the family, the network's address, the length of the mask, and the whole address.
// A MAC address is held as its bytes.
var (
	Inet = define(&Type{
		OID: 869, Name: "inet", Category: CategoryNetwork, Preferred: true, Size: -1, Kind: vector.Bytes,
		Codec: networkCodec{name: "inet"},
	}, 1041)
	Cidr = define(&Type{
		OID: 650, Name: "cidr", Category: CategoryNetwork, Size: -1, Kind: vector.Bytes,
		Codec: networkCodec{name: "cidr", onlyNetworks: true},
	}, 651)
	Macaddr = define(&Type{
		OID: 829, Name: "macaddr", Category: CategoryUser, Size: 6, Kind: vector.Bytes,
		Codec: macCodec{name: "macaddr", size: 6},
	}, 1040)
	Macaddr8 = define(&Type{
		OID: 774, Name: "macaddr8", Category: CategoryUser, Size: 8, Kind: vector.Bytes,
		Codec: macCodec{name: "macaddr8", size: 8},
	}, 775)
)

// PackNetwork appends a value of inet or cidr. The address may have bits beyond the mask.
func PackNetwork(dst []byte, p netip.Prefix) []byte {
	family := byte(6)
	if p.Addr().Is4() {
		family = 4
	}
	dst = append(append(dst, family), p.Masked().Addr().AsSlice()...)
	return append(append(dst, byte(p.Bits())), p.Addr().AsSlice()...)
}

// UnpackNetwork is the inverse of PackNetwork.
func UnpackNetwork(data []byte) netip.Prefix {
	middle := len(data) / 2
	address, _ := netip.AddrFromSlice(data[middle+1:])
	return netip.PrefixFrom(address, int(data[middle]))
}

// AppendAddress appends an address as PostgreSQL writes it, which is as Go does except that the
// last 32 bits of an IPv6 address are dotted if only they are set.
func AppendAddress(dst []byte, address netip.Addr) []byte {
	octets := address.As16()
	if address.Is6() && [12]byte(octets[:12]) == [12]byte{} && octets[12]|octets[13] != 0 {
		return netip.AddrFrom4([4]byte(octets[12:])).AppendTo(append(dst, "::"...))
	}
	return address.AppendTo(dst)
}

type networkCodec struct {
	name string
	// onlyNetworks refuses bits beyond the mask.
	onlyNetworks bool
}

func (c networkCodec) Parse(_ *Env, text []byte, _ Mod, out *vector.Vector) error {
	written, mask, masked := strings.Cut(string(text), "/")
	address, bits := c.parseAddress(written)
	if masked {
		length, err := strconv.ParseUint(mask, 10, 8)
		// An inet may leave octets out only where its mask ends before them.
		if err != nil || !c.onlyNetworks && int(length)/8 > bits/8 {
			return errInputSyntax(c.name, text)
		}
		bits = int(length)
	}
	p := netip.PrefixFrom(address, bits)
	switch {
	case !p.IsValid() || address.Zone() != "" || !c.onlyNetworks && !masked && bits < address.BitLen():
		return errInputSyntax(c.name, text)
	case c.onlyNetworks && p != p.Masked():
		return pgerr.New(pgerr.InvalidTextRepresentation, `invalid cidr value: "%s"`, text).
			WithDetail("Value has bits set to right of mask.")
	}
	out.EndBytes(PackNetwork(out.BeginBytes(), p))
	return nil
}

// parseAddress returns an address, which is not valid if the text is none, and the length of mask that
// the text implies. Trailing octets of IPv4 may be left out.
func (c networkCodec) parseAddress(text string) (address netip.Addr, bits int) {
	if strings.Contains(text, ":") {
		address, _ = netip.ParseAddr(text)
		return address, address.BitLen()
	}
	var octets [4]byte
	parts := strings.Split(text, ".")
	if len(parts) > len(octets) {
		return address, 0
	}
	for i, part := range parts {
		octet, err := strconv.ParseUint(part, 10, 8)
		if err != nil {
			return address, 0
		}
		octets[i] = byte(octet)
	}
	bits = 8 * len(parts)
	if c.onlyNetworks {
		bits = max(bits, classfulBits(octets[0]))
		if bits == 8 && octets[0] == 224 {
			bits = 4
		}
	}
	return netip.AddrFrom4(octets), bits
}

// classfulBits is the length of mask of the class (RFC 791) that an address starts with.
func classfulBits(first byte) int {
	return [...]int{8, 16, 24, 8, 32}[min(bits.LeadingZeros8(^first), 4)]
}

func (c networkCodec) Format(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	p := UnpackNetwork(v.Bytes(row))
	dst = AppendAddress(dst, p.Addr())
	if c.onlyNetworks || !p.IsSingleIP() {
		dst = strconv.AppendInt(append(dst, '/'), int64(p.Bits()), 10)
	}
	return dst
}

// The families of the binary form.
const (
	wireIPv4 = 2
	wireIPv6 = 3
)

func (c networkCodec) Decode(_ *Env, data []byte, _ Mod, out *vector.Vector) error {
	const header = 4
	if len(data) < header {
		return errBinaryShort
	}
	invalid := func(part string) error {
		return pgerr.New(pgerr.InvalidBinaryRepresentation, `invalid %s in external "%s" value`, part, c.name)
	}
	size := map[byte]int{wireIPv4: 4, wireIPv6: 16}[data[0]]
	switch {
	case size == 0:
		return invalid("address family")
	case int(data[1]) > 8*size:
		return invalid("bits")
	case int(data[3]) != size:
		return invalid("length")
	}
	if err := checkBinaryLength(data, header+size); err != nil {
		return err
	}
	address, _ := netip.AddrFromSlice(data[header:])
	p := netip.PrefixFrom(address, int(data[1]))
	if c.onlyNetworks && p != p.Masked() {
		return pgerr.New(pgerr.InvalidBinaryRepresentation, `invalid external "cidr" value`).
			WithDetail("Value has bits set to right of mask.")
	}
	out.EndBytes(PackNetwork(out.BeginBytes(), p))
	return nil
}

func (c networkCodec) Encode(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	p := UnpackNetwork(v.Bytes(row))
	header := [4]byte{wireIPv6, byte(p.Bits()), 0, byte(p.Addr().BitLen() / 8)}
	if p.Addr().Is4() {
		header[0] = wireIPv4
	}
	if c.onlyNetworks {
		header[2] = 1
	}
	return append(append(dst, header[:]...), p.Addr().AsSlice()...)
}

type macCodec struct {
	textCodec
	name string
	size int
}

// macForms are the spellings of a macaddr, with x for a digit.
var macForms = []string{
	"xx:xx:xx:xx:xx:xx", "xx-xx-xx-xx-xx-xx", "xxxxxx:xxxxxx", "xxxxxx-xxxxxx", "xxxx.xxxx.xxxx", "xxxx-xxxx-xxxx",
	"xxxxxxxxxxxx",
}

func (c macCodec) Parse(env *Env, text []byte, mod Mod, out *vector.Vector) error {
	written := string(trimBlanks(text))
	var groups []string
	separator := ""
	if i := strings.IndexAny(written, ":-."); i >= 0 {
		separator = written[i : i+1]
		groups = strings.Split(written, separator)
	} else {
		groups = []string{written}
	}
	shape := make([]string, len(groups))
	for i, group := range groups {
		if len(group) == 1 && c.size == 6 {
			groups[i] = "0" + group
		}
		shape[i] = strings.Repeat("x", len(groups[i]))
	}
	fits := slices.Contains(macForms, strings.Join(shape, separator))
	if c.size == 8 {
		fits = !slices.ContainsFunc(groups, func(group string) bool { return group == "" || len(group)%2 != 0 })
	}
	octets, err := hex.DecodeString(strings.Join(groups, ""))
	if !fits || err != nil || c.Decode(env, octets, mod, out) != nil {
		return errInputSyntax(c.name, text)
	}
	return nil
}

func (macCodec) Format(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	return append(dst, net.HardwareAddr(v.Bytes(row)).String()...)
}

// Decode widens six bytes to a macaddr8, with FF FE in the middle.
func (c macCodec) Decode(_ *Env, data []byte, _ Mod, out *vector.Vector) error {
	if c.size == 8 && len(data) == 6 {
		data = slices.Concat(data[:3], []byte{0xFF, 0xFE}, data[3:])
	}
	if err := checkBinaryLength(data, c.size); err != nil {
		return err
	}
	out.AppendBytes(data)
	return nil
}
