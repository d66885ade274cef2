//go:build !amd64

package simd

import "unsafe"

// Without vector instructions, the functions of lanes are never called.
var available = false

func rangeLanes(*Column, int, *[3][lanes]int64)                      {}
func packLanes(*Column, int, *uint64, *Field)                        {}
func extractLanes(*int64, *uint64, int, uint64, *Field)              {}
func extractBitLanes(*bool, *uint64, int, uint64)                    {}
func changeLanes(*Column, int, *bool)                                {}
func progressionLanes(unsafe.Pointer, int, unsafe.Pointer, uint64)   {}
func orShiftedLanes(*int64, *int32, int, uint64)                     {}
func lookUpLanes(*int32, *int64, int, *int32, int64, uint64) bool    { return false }
func rampLanes(*int32, int, int32, int32, int32, int32)              {}
func lowBitLanes(unsafe.Pointer, unsafe.Pointer, int, uint64) bool   { return false }
func ascendingLanes(unsafe.Pointer, int, uint64) int                 { return 0 }
func consecutiveLanes(*int32, int) bool                              { return false }
func unpairLanes(*int64, *bool, *int64, int) bool                    { return false }
func unpackLanes(unsafe.Pointer, int, *Packed, bool)                 {}
func pickLanes(*int64, *int32, int, *byte, int, uint, int64, uint64) {}
func pickBitLanes(*bool, *int32, int, *byte, int)                    {}
func divideLanes(*float64, *int64, int, float64)                     {}
func pairLanes(*Column, int, *int64, int64, int64)                   {}

// Prefetch would start to bring s into the cache.
func Prefetch[T any]([]T) {}

// PrefetchEach would start to bring some elements of s into the cache.
func PrefetchEach[T any]([]T, []int32) {}
