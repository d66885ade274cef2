package radix

import "github.com/orieldb/oriel/internal/simd"

// Packing lays keys side by side in a digit, first key highest. Digits order as their rows do,
// but the keys may not all fit, and then rows with equal digits can still differ.
type Packing struct {
	fields []field
	// Bits is the width of a digit.
	Bits int
	// Whole is the number of leading keys that a digit holds in full.
	Whole int
}

// field is the part of a digit that holds one key: a bit that tells NULLs from values, if there
// are both, and then the value without its dropped low bits.
type field struct {
	key int
	Range
	// end is the number of bits from the top of the digit through this field.
	dropped, end int
}

// Plan sets p to pack keys with the given ranges into at most width bits.
func (p *Packing) Plan(ranges []Range, width int) {
	*p = Packing{fields: p.fields[:0]}
	for key, r := range ranges {
		kept := min(r.Bits(), width-p.Bits)
		if r.Bits()-kept > 63 { // Only a NULL bit would fit, and a shift cannot drop a whole word.
			return
		}
		if kept > 0 {
			p.Bits += kept
			p.fields = append(p.fields, field{key, r, r.Bits() - kept, p.Bits})
		}
		if kept < r.Bits() {
			return
		}
		p.Whole++
	}
}

// Pack sets digits to those of the keys' rows.
func (p *Packing) Pack(digits []uint64, keys []Key) {
	clear(digits)
	p.packAbove(digits, keys, 0)
}

// packAbove adds the digits to words, above their low bits.
func (p *Packing) packAbove(words []uint64, keys []Key, low int) {
	for _, f := range p.fields {
		key, position := &keys[f.key], low+p.Bits-f.end
		layout := simd.Field{Base: f.low, Right: uint64(f.dropped), Left: uint64(position)}
		if key.Descending {
			layout.Flip, layout.Base = -1, ^f.high
		}
		if nullBit := uint64(1) << (position + f.valueBits() - f.dropped); f.hasNulls && key.NullsFirst {
			layout.Value = nullBit
		} else if f.hasNulls {
			layout.Null = nullBit
		}
		column := key.column()
		column.Pack(words, &layout)
	}
}

// Unpack is the inverse of Pack for one key of integers, which has the range r and the default direction, and is
// held whole. A NULL gets the lowest value. nulls is empty if the key has none.
func (p *Packing) Unpack(dst []int64, nulls []bool, digits []uint64, key int, r Range) {
	p.unpackAbove(dst, digits, key, r, false, 0)
	if r.hasNulls {
		simd.ExtractBit(nulls, digits, uint(p.positionOf(key)+r.valueBits()))
	}
}

// unpackAbove is the inverse of packAbove for the values of one key.
func (p *Packing) unpackAbove(dst []int64, words []uint64, key int, r Range, descending bool, low int) {
	layout := simd.Field{Base: r.low, Left: uint64(low + p.positionOf(key))}
	if descending {
		layout.Flip, layout.Base = -1, ^r.high
	}
	simd.Extract(dst, words, 1<<r.valueBits()-1, &layout)
}

// positionOf returns the lowest bit of a key's field. One with a single value has no bits, and so any position.
func (p *Packing) positionOf(key int) int {
	for _, f := range p.fields {
		if f.key == key {
			return p.Bits - f.end
		}
	}
	return 0
}
