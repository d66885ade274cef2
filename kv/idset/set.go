// Package idset is an immutable set of row ids. It is a part of the server, not an API.
//
// A changed set shares all untouched pages with the original, so every snapshot can hold its own.
package idset

import (
	"iter"
	"math/bits"
	"slices"
)

const (
	// PageWords is the size of a page. It is part of the storage format.
	PageWords = 64
	pageIDs   = 64 * PageWords
	bookPages = 256
)

// Page holds the ids from 4096 times its number on, a bit for each.
type Page [PageWords]uint64

type book [bookPages]*Page

// Set is a set of ids, none negative. The zero Set is empty.
type Set struct {
	books []*book
	size  int
}

// Len returns the number of ids.
func (s Set) Len() int { return s.size }

func (s Set) book(number int) *book {
	if number < len(s.books) {
		return s.books[number]
	}
	return nil
}

func (s Set) page(number int) *Page {
	if b := s.book(number / bookPages); b != nil {
		return b[number%bookPages]
	}
	return nil
}

// Has reports whether id is in s.
func (s Set) Has(id int64) bool {
	p := s.page(int(id / pageIDs))
	return p != nil && p[uint64(id)%pageIDs/64]>>(uint64(id)%64)&1 != 0
}

func (p *Page) count() (n int) {
	if p != nil {
		for _, word := range p {
			n += bits.OnesCount64(word)
		}
	}
	return n
}

// Count returns the number of ids from first to last.
func (s Set) Count(first, last int64) (n int) {
	for id := first; id <= last && s.size > 0; {
		p := s.page(int(id / pageIDs))
		if p == nil {
			id = (id/pageIDs + 1) * pageIDs
			continue
		}
		span := min(64-id%64, last-id+1)
		n += bits.OnesCount64(p[id%pageIDs/64] >> (id % 64) & (1<<span - 1))
		id += span
	}
	return n
}

// Of returns the set of the given ids.
func Of(ids []int64) Set {
	var b Builder
	for _, id := range ids {
		b.Add(id)
	}
	return b.Set()
}

// Builder makes a set in place. The zero Builder is empty.
type Builder struct{ set Set }

// Page returns a page for the caller to fill.
func (b *Builder) Page(number int) *Page {
	s := &b.set
	if p := s.page(number); p != nil {
		return p
	}
	for len(s.books) <= number/bookPages {
		s.books = append(s.books, nil)
	}
	if s.books[number/bookPages] == nil {
		s.books[number/bookPages] = new(book)
	}
	p := new(Page)
	s.books[number/bookPages][number%bookPages] = p
	return p
}

// Add adds an id.
func (b *Builder) Add(id int64) { b.Page(int(id / pageIDs))[id%pageIDs/64] |= 1 << (id % 64) }

// Set returns what was built. The builder must not be used again.
func (b *Builder) Set() Set {
	for _, p := range b.set.Changes(Set{}) {
		b.set.size += p.count()
	}
	return b.set
}

// Changes yields the pages in which s may differ from old: nil for one that is now empty.
func (s Set) Changes(old Set) iter.Seq2[int, *Page] {
	return func(yield func(int, *Page) bool) {
		for i := range max(len(s.books), len(old.books)) {
			if s.book(i) == old.book(i) {
				continue
			}
			for number := i * bookPages; number < (i+1)*bookPages; number++ {
				if p := s.page(number); p != old.page(number) && !yield(number, p) {
					return
				}
			}
		}
	}
}

// Union returns the ids in either set. Its cost follows the size of other.
func (s Set) Union(other Set) Set {
	if s.size == 0 {
		return other
	}
	return s.combine(other, func(a, b uint64) uint64 { return a | b })
}

// Without returns the ids of s that are not in other. Its cost follows the size of other.
func (s Set) Without(other Set) Set {
	return s.combine(other, func(a, b uint64) uint64 { return a &^ b })
}

// Intersect returns the ids in both sets.
func (s Set) Intersect(other Set) Set { return s.Without(s.Without(other)) }

func (s Set) combine(other Set, op func(a, b uint64) uint64) Set {
	if other.size == 0 {
		return s
	}
	result := Set{books: make([]*book, max(len(s.books), len(other.books))), size: s.size}
	copy(result.books, s.books)
	for number, theirs := range other.Changes(Set{}) {
		p, i := new(Page), number/bookPages
		if ours := s.page(number); ours != nil {
			*p = *ours
		}
		result.size -= p.count()
		for w := range p {
			p[w] = op(p[w], theirs[w])
		}
		result.size += p.count()
		if *p == (Page{}) {
			p = nil
		}
		if result.books[i] == s.book(i) {
			result.books[i] = new(book)
			if ours := s.book(i); ours != nil {
				*result.books[i] = *ours
			}
		}
		result.books[i][number%bookPages] = p
	}
	for i, b := range result.books {
		if b != s.book(i) && !slices.ContainsFunc(b[:], func(p *Page) bool { return p != nil }) {
			result.books[i] = nil
		}
	}
	return result
}
