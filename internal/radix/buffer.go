package radix

import "unsafe"

// HugePage is the size of a huge page.
const HugePage = 2 << 20

// Make is make for a slice that may be large enough for huge pages.
func Make[T any](n int) []T {
	if n*int(unsafe.Sizeof(*new(T))) >= HugePage {
		return Huge[T](n)
	}
	return make([]T, n)
}

// Huge is make for a slice that should lie in huge pages, where the system has them.
func Huge[T any](n int) []T {
	s := make([]T, n)
	preferHugePages(s)
	return s
}

// Resized returns s with length n, in new memory if it has too little. The contents are arbitrary.
func Resized[T any](s []T, n int) []T {
	if cap(s) >= n {
		return s[:n]
	}
	if cap(s) == 0 {
		return Make[T](n)
	}
	// A buffer that has grown once is likely to again.
	return Make[T](n + n/4)[:n]
}

// Gather returns the given elements of src, in the memory of dst.
func Gather[T any](dst, src []T, rows []int32) []T {
	dst = Resized(dst, len(rows))[:len(rows)]
	for i, row := range rows {
		dst[i] = src[row]
	}
	return dst
}
