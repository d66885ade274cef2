//go:build !amd64

package simd

// Without vector instructions, the functions of lanes are never called.
var available = false

func rangeLanes(*Column, int, *[3][lanes]int64)         {}
func packLanes(*Column, int, *uint64, *Field)           {}
func changeLanes(*Column, int, *bool)                   {}
func countLanes(*uint64, int)                           {}
func rampLanes(*int32, int, int32, int32, int32, int32) {}
func lowBitLanes(*int32, *uint64, int, uint64) bool     { return false }
func ascendingLanes(*uint64, int) int                   { return 0 }

// Prefetch would start to bring s into the cache.
func Prefetch[T any]([]T) {}
