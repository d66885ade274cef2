package order

import (
	"sync"
	"unsafe"
)

// blockRows is the height of a full-sized chunk. One column of it is rearranged within the cache.
const blockRows = 1 << 16

// hugeBytes is the size of a huge page.
const hugeBytes = 2 << 20

// large is make for a slice that may span huge pages.
func large[T any](n int) []T {
	s := make([]T, n)
	if n*int(unsafe.Sizeof(s[0])) >= hugeBytes {
		preferHugePages(s)
	}
	return s
}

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
		block = newBlock[T]()
		for range hugeBytes*2/unsafe.Sizeof(*block) - 1 {
			p.pool.Put(newBlock[T]())
		}
	}
	return block[:n]
}

func newBlock[T any]() *[blockRows]T {
	block := new([blockRows]T)
	preferHugePages(block[:])
	return block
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
	grown := p.get(min(max(n, 4*cap(s)), limit))[:n]
	copy(grown, s)
	return grown
}
