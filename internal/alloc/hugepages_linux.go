package alloc

import (
	"syscall"
	"unsafe"
)

// preferHugePages asks for one page fault, and one TLB entry, for every 2 MB of s rather than
// every 4 KB. It is only advice, so a refusal changes nothing.
func preferHugePages[T any](s []T) {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0])))
	_ = syscall.Madvise(bytes, syscall.MADV_HUGEPAGE)
}
