package radix

// Packing lays keys side by side in a digit, first key highest. Digits order as their rows do,
// but the keys may not all fit, and then rows with equal digits can still differ.
type Packing struct {
	fields []field
	// Bits is the width of a digit.
	Bits int
	// Whole is the number of leading keys that a digit holds in full.
	Whole int
}

// field is the part of a digit that holds a key's value, or the bit that says it is NULL.
type field struct {
	key     int
	nullBit bool
	Range
	dropped, position uint
}

// Plan sets p to pack keys with the given ranges into at most width bits.
func (p *Packing) Plan(ranges []Range, width int) {
	p.fields, p.Bits, p.Whole = p.fields[:0], 0, 0
	add := func(f field, size int) bool {
		kept := min(size, width-p.Bits)
		if kept > 0 {
			p.Bits += kept
			f.dropped, f.position = uint(size-kept), uint(p.Bits)
			p.fields = append(p.fields, f)
		}
		return kept == size
	}
	for key, r := range ranges {
		if !add(field{key: key, nullBit: true}, r.Bits()-r.valueBits()) || !add(field{key: key, Range: r}, r.valueBits()) {
			break
		}
		p.Whole++
	}
	for i := range p.fields {
		p.fields[i].position = uint(p.Bits) - p.fields[i].position
	}
}

// Pack sets digits to those of the keys' rows.
func (p *Packing) Pack(digits []uint64, keys []Key) {
	clear(digits)
	p.packAbove(digits, keys, 0)
}

// packAbove adds the digits to words, above their low bits.
func (p *Packing) packAbove(words []uint64, keys []Key, low uint) {
	for _, f := range p.fields {
		if key := &keys[f.key]; f.nullBit {
			packNullBits(words, key, f.position+low)
		} else {
			f.packValues(words, key, f.position+low)
		}
	}
}

func packNullBits(words []uint64, key *Key, position uint) {
	bit, first := uint64(1)<<position, mask(key.NullsFirst)
	for row := range words {
		words[row] |= bit & uint64(mask(key.IsNull(row))^first)
	}
}

func (f *field) packValues(words []uint64, key *Key, position uint) {
	flip, base := mask(key.Descending), f.low
	if key.Descending {
		base = ^f.high
	}
	values, dropped := key.Words[:len(words)], f.dropped&63
	position &= 63
	switch {
	case len(key.Nulls) > 0:
		nulls := key.Nulls[:len(words)]
		for row, value := range values {
			if key.Float {
				value = floatOrder(value)
			}
			words[row] |= uint64((value^flip-base)&^mask(nulls[row])) >> dropped << position
		}
	case key.Float:
		for row, value := range values {
			words[row] |= uint64(floatOrder(value)^flip-base) >> dropped << position
		}
	default:
		for row, value := range values {
			words[row] |= uint64(value^flip-base) >> dropped << position
		}
	}
}
