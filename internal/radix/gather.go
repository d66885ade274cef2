package radix

import "github.com/orieldb/oriel/internal/alloc"

// Gather returns the given elements of src, in the memory of dst.
func Gather[T any](dst, src []T, rows []int32) []T {
	dst = alloc.Resize(dst, len(rows))[:len(rows)]
	for i, row := range rows {
		dst[i] = src[row]
	}
	return dst
}
