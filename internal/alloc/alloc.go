// Package alloc makes and grows the large slices that hold columns.
// It is a part of the server, not an API.
package alloc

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

// Resize returns a buffer of length n, in the memory of s if that is large enough.
// The contents are arbitrary.
func Resize[T any](s []T, n int) []T {
	if cap(s) >= n {
		return s[:n]
	}
	if cap(s) == 0 {
		return Make[T](n)
	}
	// A buffer that has grown once is likely to again.
	return Make[T](n + n/4)[:n]
}

// Grow returns s, with its contents and with room to append n more elements. It doubles the
// capacity, where append adds a quarter to a large slice and so copies it five times over.
func Grow[T any](s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	return append(Make[T](max(2*cap(s), len(s)+n))[:0], s...)
}
