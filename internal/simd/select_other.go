//go:build !amd64

package simd

func selectRangeLanes([]int32, []int64, int64, uint64) (done, selected int) { return 0, 0 }

func selectMembersLanes([]int32, []int64, int64, uint64, []uint64) (done, selected int) { return 0, 0 }

func expandBitsLanes([]bool, []byte) (done int) { return 0 }
