package types

import (
	"bytes"
	"encoding/binary"
	"strings"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// The flags of a range's binary form.
const (
	rangeEmpty = 1 << iota
	rangeLowerInclusive
	rangeUpperInclusive
	rangeLowerInfinite
	rangeUpperInfinite
)

// bound is one end of a range, as input gives it. Its form is nil if it is infinite.
type bound struct {
	form      []byte
	inclusive bool
}

// read returns the cuts of the range between two bounds.
func (f *RangeFamily) read(env *Env, c *Cutter, bounds [2]bound, read reader) ([]Cut, error) {
	cuts := [2]Cut{Beyond(BelowAll), Beyond(AboveAll)}
	for i, b := range bounds {
		if b.form == nil {
			continue
		}
		value := vector.New(f.Subtype.Kind)
		if err := read(env, b.form, NoMod, value); err != nil {
			return nil, err
		}
		cuts[i] = c.At(SideOf(i == 0, b.inclusive), f.Subtype, value, 0)
	}
	return f.Between(c, cuts[0], cuts[1])
}

// SideOf returns on which side of its value a bound cuts.
func SideOf(lower, inclusive bool) Side {
	if lower == inclusive {
		return Below
	}
	return Above
}

func (f *RangeFamily) valueOf(cut Cut) *vector.Vector {
	value := vector.New(f.Subtype.Kind)
	value.Unpack(cut.Value)
	return value
}

type rangeCodec struct{ *RangeFamily }

// cutRange takes the text of a range off the front of text. It returns no bounds for the empty range,
// and what is wrong if the text is none.
func cutRange(text []byte) (bounds *[2]bound, rest []byte, fault string) {
	const empty = "empty"
	text = bytes.TrimLeft(text, blanks)
	if len(text) >= len(empty) && bytes.EqualFold(text[:len(empty)], []byte(empty)) {
		return nil, text[len(empty):], ""
	}
	if len(text) == 0 || text[0] != '[' && text[0] != '(' {
		return nil, nil, "Missing left parenthesis or bracket."
	}
	lower, rest, ended := cutItem(text[1:], ",)]")
	if !ended {
		return nil, nil, "Unexpected end of input."
	}
	if rest[0] != ',' {
		return nil, nil, "Missing comma after lower bound."
	}
	upper, rest, ended := cutItem(rest[1:], ",)]")
	if !ended {
		return nil, nil, "Unexpected end of input."
	}
	if rest[0] == ',' {
		return nil, nil, "Too many commas."
	}
	return &[2]bound{{lower, text[0] == '['}, {upper, rest[0] == ']'}}, rest[1:], ""
}

func (c rangeCodec) Parse(env *Env, text []byte, _ Mod, out *vector.Vector) error {
	if err := ValidateText(text); err != nil {
		return err
	}
	bounds, rest, fault := cutRange(text)
	switch {
	case len(trimBlanks(rest)) == 0:
	case bounds == nil:
		fault = `Junk after "empty" key word.`
	default:
		fault = "Junk after right parenthesis or bracket."
	}
	if fault != "" {
		return pgerr.New(pgerr.InvalidTextRepresentation, `malformed range literal: "%s"`, text).WithDetail("%s", fault)
	}
	return c.store(env, bounds, c.Subtype.Codec.Parse, out)
}

func (c rangeCodec) store(env *Env, bounds *[2]bound, read reader, out *vector.Vector) (err error) {
	cutter := borrowCutter()
	defer cutterPool.Put(cutter)
	var cuts []Cut
	if bounds != nil {
		cuts, err = c.read(env, cutter, *bounds, read)
	}
	if err == nil {
		out.EndBytes(c.Pack(out.BeginBytes(), cuts...))
	}
	return err
}

func (c rangeCodec) Format(env *Env, dst []byte, v *vector.Vector, row int) []byte {
	cutter := borrowCutter()
	defer cutterPool.Put(cutter)
	return c.format(env, dst, cutter.Unpack(v.Bytes(row)))
}

func (f *RangeFamily) format(env *Env, dst []byte, cuts []Cut) []byte {
	if len(cuts) == 0 {
		return append(dst, "empty"...)
	}
	for i, mark := range [2]byte{"([(("[cuts[0].Side], ','} {
		dst = append(dst, mark)
		if !cuts[i].Bounded() {
			continue
		}
		start := len(dst)
		dst = f.Subtype.Codec.Format(env, dst, f.valueOf(cuts[i]), 0)
		if len(dst) == start || bytes.ContainsAny(dst[start:], `"\()[],`+blanks) {
			dst = quoteTail(dst, start, '"')
		}
	}
	return append(dst, "))])"[cuts[1].Side])
}

// decodeBounds returns no bounds for the empty range.
func decodeBounds(data []byte) (*[2]bound, error) {
	if len(data) == 0 {
		return nil, errBinaryShort
	}
	flags, data := data[0], data[1:]
	bounds := new([2]bound)
	for i := range bounds {
		if flags&(rangeEmpty|rangeLowerInfinite<<i) != 0 {
			continue
		}
		form, rest, err := cutNested(data)
		if err != nil || form == nil {
			return nil, errBinaryShort
		}
		bounds[i], data = bound{form, flags&(rangeLowerInclusive<<i) != 0}, rest
	}
	switch {
	case len(data) > 0:
		return nil, errBinaryLong
	case flags&rangeEmpty != 0:
		return nil, nil
	}
	return bounds, nil
}

func (c rangeCodec) Decode(env *Env, data []byte, _ Mod, out *vector.Vector) error {
	bounds, err := decodeBounds(data)
	if err != nil {
		return err
	}
	return c.store(env, bounds, c.Subtype.Codec.Decode, out)
}

func (c rangeCodec) Encode(env *Env, dst []byte, v *vector.Vector, row int) []byte {
	cutter := borrowCutter()
	defer cutterPool.Put(cutter)
	return c.encode(env, dst, cutter.Unpack(v.Bytes(row)))
}

func (f *RangeFamily) encode(env *Env, dst []byte, cuts []Cut) []byte {
	if len(cuts) == 0 {
		return append(dst, rangeEmpty)
	}
	flags := len(dst)
	dst = append(dst, 0)
	for i, cut := range cuts {
		if !cut.Bounded() {
			dst[flags] |= rangeLowerInfinite << i
			continue
		}
		if cut.Side == SideOf(i == 0, true) {
			dst[flags] |= rangeLowerInclusive << i
		}
		dst = encodeNested(env, dst, f.Subtype, f.valueOf(cut), 0)
	}
	return dst
}

type multirangeCodec struct{ *RangeFamily }

// splitMultirange returns the bounds of the ranges that are not written as empty, or else what is wrong.
func splitMultirange(text []byte) (ranges []*[2]bound, fault string) {
	const cutShort = "Unexpected end of input."
	rest, opened := bytes.CutPrefix(trimBlanks(text), []byte("{"))
	if !opened {
		return nil, "Missing left brace."
	}
	rest, closed := bytes.CutPrefix(trimBlanks(rest), []byte("}"))
	for !closed {
		if len(rest) == 0 {
			return nil, cutShort
		}
		bounds, after, fault := cutRange(rest)
		after = trimBlanks(after)
		switch {
		case strings.HasPrefix(fault, "Missing left"):
			return nil, "Expected range start."
		case fault != "":
			return nil, fault
		case len(after) == 0:
			return nil, cutShort
		case after[0] != ',' && after[0] != '}':
			return nil, "Expected comma or end of multirange."
		}
		ranges = append(ranges, bounds)
		rest, closed = after[1:], after[0] == '}'
	}
	if len(rest) > 0 {
		return nil, "Junk after closing right brace."
	}
	return ranges, ""
}

func (c multirangeCodec) Parse(env *Env, text []byte, _ Mod, out *vector.Vector) error {
	if err := ValidateText(text); err != nil {
		return err
	}
	ranges, fault := splitMultirange(text)
	if fault != "" {
		return pgerr.New(pgerr.InvalidTextRepresentation, `malformed multirange literal: "%s"`, text).
			WithDetail("%s", fault)
	}
	return c.store(env, ranges, c.Subtype.Codec.Parse, out)
}

func (c multirangeCodec) store(env *Env, ranges []*[2]bound, read reader, out *vector.Vector) error {
	cutter := borrowCutter()
	defer cutterPool.Put(cutter)
	var all []Cut
	for _, bounds := range ranges {
		if bounds == nil {
			continue
		}
		cuts, err := c.read(env, cutter, *bounds, read)
		if err != nil {
			return err
		}
		all = append(all, cuts...)
	}
	out.EndBytes(c.Pack(out.BeginBytes(), MergeRanges(all)...))
	return nil
}

func (c multirangeCodec) Format(env *Env, dst []byte, v *vector.Vector, row int) []byte {
	cutter := borrowCutter()
	defer cutterPool.Put(cutter)
	dst = append(dst, '{')
	start := len(dst)
	for pair := range cutter.Ranges(v.Bytes(row)) {
		if len(dst) > start {
			dst = append(dst, ',')
		}
		dst = c.format(env, dst, pair)
	}
	return append(dst, '}')
}

func (c multirangeCodec) Decode(env *Env, data []byte, _ Mod, out *vector.Vector) error {
	if len(data) < 4 {
		return errBinaryShort
	}
	var ranges []*[2]bound
	count, data := binary.BigEndian.Uint32(data), data[4:]
	for range count {
		form, rest, err := cutNested(data)
		if err != nil {
			return err
		}
		bounds, err := decodeBounds(form)
		if err != nil {
			return err
		}
		ranges, data = append(ranges, bounds), rest
	}
	if len(data) > 0 {
		return errBinaryLong
	}
	return c.store(env, ranges, c.Subtype.Codec.Decode, out)
}

func (c multirangeCodec) Encode(env *Env, dst []byte, v *vector.Vector, row int) []byte {
	cutter := borrowCutter()
	defer cutterPool.Put(cutter)
	header, count := len(dst), uint32(0)
	dst = append(dst, 0, 0, 0, 0)
	for pair := range cutter.Ranges(v.Bytes(row)) {
		count++
		start := len(dst) + 4
		dst = c.encode(env, append(dst, 0, 0, 0, 0), pair)
		binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	binary.BigEndian.PutUint32(dst[header:], count)
	return dst
}
