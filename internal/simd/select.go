package simd

// SelectRange writes to rows the positions of the values that lie between low and low+span, and returns
// their number. rows is as long as values.
func SelectRange(rows []int32, values []int64, low int64, span uint64) int {
	rows = rows[:len(values)]
	done, n := selectRangeLanes(rows, values, low, span)
	for row := done; row < len(values); row++ {
		rows[n] = int32(row)
		if uint64(values[row]-low) <= span {
			n++
		}
	}
	return n
}

// SelectMembers is SelectRange for the values whose distance from low is also set in a bitmap.
// Bit span+1 of the bitmap must be there, and be 0.
func SelectMembers(rows []int32, values []int64, low int64, span uint64, bitmap []uint64) int {
	rows = rows[:len(values)]
	_ = bitmap[(span+1)/64]
	done, n := selectMembersLanes(rows, values, low, span, bitmap)
	for row := done; row < len(values); row++ {
		distance := min(uint64(values[row]-low), span+1)
		rows[n] = int32(row)
		n += int(bitmap[distance/64] >> (distance % 64) & 1)
	}
	return n
}
