package simd

import "math/bits"

// positionsOf has, for each mask of eight lanes, the numbers of those that are set, a byte each.
var positionsOf = func() (table [256]uint64) {
	for mask := range table {
		shift := 0
		for rest := uint(mask); rest != 0; rest &= rest - 1 {
			table[mask] |= uint64(bits.TrailingZeros(rest)) << shift
			shift += 8
		}
	}
	return table
}()

// The loops take eight values at a time. Each round stores eight positions, of which it keeps the
// selected ones; that stays within rows, as no more have been selected than read.

//go:noescape
func selectRangeAVX2(rows *int32, values *int64, n int, low int64, span uint64, positions *[256]uint64) int

//go:noescape
func selectMembersAVX2(
	rows *int32, values *int64, n int, low int64, span uint64, positions *[256]uint64, bitmap *uint64,
) int

func selectRangeLanes(rows []int32, values []int64, low int64, span uint64) (done, selected int) {
	done = vectorized(len(values)) &^ 7
	if done == 0 {
		return 0, 0
	}
	return done, selectRangeAVX2(&rows[0], &values[0], done, low, span, &positionsOf)
}

func selectMembersLanes(rows []int32, values []int64, low int64, span uint64, bitmap []uint64) (done, selected int) {
	done = vectorized(len(values)) &^ 7
	if done == 0 {
		return 0, 0
	}
	return done, selectMembersAVX2(&rows[0], &values[0], done, low, span, &positionsOf, &bitmap[0])
}

//go:noescape
func expandBitsAVX2(mask *bool, bitmap *byte, n int)

func expandBitsLanes(mask []bool, bitmap []byte) (done int) {
	done = vectorized(len(mask)) &^ 31
	if done > 0 {
		expandBitsAVX2(&mask[0], &bitmap[:done/8][0], done)
	}
	return done
}
