package order

import (
	"sync"
	"unsafe"

	"github.com/orieldb/oriel/internal/alloc"
)

// blockRows is the height of a full-sized chunk. One column of it is rearranged within the cache.
const blockRows = 1 << 16

// blockPool recycles the memory of chunks. Fresh memory costs a page fault and a clearing,
// which together take longer than sorting what is then put in it.
type blockPool[T any] struct{ pool sync.Pool }

var (
	wordBlocks blockPool[int64]
	nullBlocks blockPool[bool]
	byteBlocks blockPool[byte]
)

// get returns n elements with arbitrary contents.
func (p *blockPool[T]) get(n int) []T {
	if n <= blockRows/8 || n > blockRows {
		return make([]T, n)
	}
	block, ok := p.pool.Get().(*[blockRows]T)
	if !ok {
		// Neighbours that are advised together share huge pages, and can still be freed one by one.
		block = (*[blockRows]T)(alloc.Huge[T](blockRows))
		for range 2*alloc.HugePage/unsafe.Sizeof(*block) - 1 {
			p.put(alloc.Huge[T](blockRows))
		}
	}
	return block[:n]
}

func (p *blockPool[T]) put(s []T) {
	if cap(s) == blockRows {
		p.pool.Put((*[blockRows]T)(s[:blockRows]))
	}
}

// extend returns s with length n, which is at most limit.
func (p *blockPool[T]) extend(s []T, n, limit int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	size := max(n, 4*cap(s))
	if size > blockRows/32 { // From here on, a whole block that is recycled is cheaper than fresh memory.
		size = limit
	}
	grown := p.get(min(size, limit))[:n]
	copy(grown, s)
	return grown
}
