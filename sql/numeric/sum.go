package numeric

import (
	"encoding/binary"
	"math/bits"
)

// SumStored returns the sum of the stored forms that lie in data between neighbouring offsets.
//
// Those of quotients have a few scales, and coefficients of about 64 bits. Coefficients with the same header
// are added as plain integers, and only their totals are aligned.
func SumStored(data []byte, offsets []int) Value {
	// A header of one byte is below 128. Coefficients of 11 bytes leave room for 2^39 of them in a total.
	const headers, longest = 128, 11
	var totals [headers]int128
	var used [headers]bool
	var sum Value
	for i := 1; i < len(offsets); i++ {
		start, end := offsets[i-1], offsets[i]
		size := uint(end - start - 1)
		if size > longest || end < 16 || data[start]&(headers|storedSpecial) != 0 {
			sum = Add(sum, FromStored(data[start:end]))
			continue
		}
		// The 16 bytes that end with the coefficient are read whatever its size, and what lies before is masked.
		header, mask := data[start]%headers, &lowBytes[size]
		lo := binary.BigEndian.Uint64(data[end-8:]) & mask.lo
		hi := binary.BigEndian.Uint64(data[end-16:]) & mask.hi
		total := &totals[header]
		lo, carry := bits.Add64(total.lo, lo, 0)
		total.lo, total.hi = lo, total.hi+hi+carry
		used[header] = true
	}
	for header, total := range totals {
		if used[header] {
			sum = Add(sum, Value{small: total.negIf(header&storedNegative != 0), scale: int32(header >> storedFlagBits)})
		}
	}
	return sum
}

// lowBytes[n] has all bits of its n lowest bytes set.
var lowBytes = func() (table [16]int128) {
	for n := 1; n < len(table); n++ {
		before := table[n-1]
		table[n] = int128{hi: before.hi<<8 | before.lo>>56, lo: before.lo<<8 | 0xFF}
	}
	return table
}()
