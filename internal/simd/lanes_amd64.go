package simd

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var available = cpu.X86.HasAVX2

// In all of these, n is a positive multiple of the lanes.

//go:noescape
func rangeLanes(c *Column, n int, found *[3][lanes]int64)

//go:noescape
func packLanes(c *Column, n int, words *uint64, f *Field)

//go:noescape
func extractLanes(dst *int64, words *uint64, n int, mask uint64, f *Field)

//go:noescape
func extractBitLanes(mask *bool, words *uint64, n int, toSign uint64)

//go:noescape
func changeLanes(c *Column, n int, changes *bool)

//go:noescape
func progressionLanes(dst unsafe.Pointer, n int, start unsafe.Pointer, stride uint64)

//go:noescape
func orShiftedLanes(words *int64, numbers *int32, n int, shift uint64)

//go:noescape
func lookUpLanes(dst *int32, keys *int64, n int, table *int32, base int64, last uint64) bool

//go:noescape
func rampLanes(dst *int32, n int, first, step, low, high int32)

//go:noescape
func lowBitLanes(dst, words unsafe.Pointer, n int, mask uint64) bool

//go:noescape
func ascendingLanes(words unsafe.Pointer, n int, flip uint64) int

//go:noescape
func consecutiveLanes(numbers *int32, n int) bool

//go:noescape
func pairLanes(c *Column, n int, dst *int64, weight, null int64)

//go:noescape
func unpairLanes(words *int64, nulls *bool, pairs *int64, n int) bool

//go:noescape
func unpackLanes(dst unsafe.Pointer, n int, p *Packed, narrow bool)

//go:noescape
func pickLanes(dst *int64, rows *int32, n int, data *byte, bit int, width uint, base int64, mask uint64)

//go:noescape
func pickBitLanes(mask *bool, rows *int32, n int, bitmap *byte, first int)

//go:noescape
func divideLanes(dst *float64, words *int64, n int, divisor float64)

//go:noescape
func prefetch(start unsafe.Pointer, bytes int)

//go:noescape
func prefetchEach(start unsafe.Pointer, size uintptr, places *int32, n int)

// PrefetchEach starts to bring s[place] into the cache for each of places, which need not be in range.
func PrefetchEach[T any](s []T, places []int32) {
	if len(s) > 0 && len(places) > 0 {
		prefetchEach(unsafe.Pointer(&s[0]), unsafe.Sizeof(s[0]), &places[0], len(places))
	}
}

// Prefetch starts to bring s into the cache, and does not wait for it.
func Prefetch[T any](s []T) {
	if len(s) > 0 {
		prefetch(unsafe.Pointer(&s[0]), len(s)*int(unsafe.Sizeof(s[0])))
	}
}
