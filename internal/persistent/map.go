// Package persistent has an ordered map that is never changed in place. A change returns a new
// map, which shares all but O(log n) of its nodes with the old one, so old versions cost nothing to
// keep, and two versions are compared in time that depends on how much they differ.
//
// The map is a treap whose priorities are hashes of the keys. Its shape therefore depends on its
// keys alone, and not on the order in which they came. Diff relies on that.
package persistent

import (
	"cmp"
	"hash/maphash"
	"iter"
)

// Map is an ordered map. The zero value is empty. Two Maps are == only if they have the same
// entries, which makes == a cheap test for "nothing has changed".
type Map[K cmp.Ordered, V comparable] struct{ root *node[K, V] }

type node[K cmp.Ordered, V comparable] struct {
	key         K
	value       V
	priority    uint64
	left, right *node[K, V]
}

// seed is random, so that no choice of keys makes a tree deep.
var seed = maphash.MakeSeed()

// outranks reports whether n belongs above other. Keys settle the rare tie of hashes.
func (n *node[K, V]) outranks(other *node[K, V]) bool {
	if n.priority != other.priority {
		return n.priority > other.priority
	}
	return n.key < other.key
}

func (n *node[K, V]) withChildren(left, right *node[K, V]) *node[K, V] {
	if left == n.left && right == n.right {
		return n
	}
	return &node[K, V]{key: n.key, value: n.value, priority: n.priority, left: left, right: right}
}

// Empty reports whether the map has no entries.
func (m Map[K, V]) Empty() bool { return m.root == nil }

// Lookup returns the value of a key, and whether there is one.
func (m Map[K, V]) Lookup(key K) (value V, found bool) {
	for n := m.root; n != nil; {
		switch {
		case key < n.key:
			n = n.left
		case key > n.key:
			n = n.right
		default:
			return n.value, true
		}
	}
	return value, false
}

// Get returns the value of a key, or the zero value.
func (m Map[K, V]) Get(key K) V {
	value, _ := m.Lookup(key)
	return value
}

// With returns the map with a key set to a value.
func (m Map[K, V]) With(key K, value V) Map[K, V] {
	leaf := &node[K, V]{key: key, value: value, priority: maphash.Comparable(seed, key)}
	return Map[K, V]{insert(m.root, leaf)}
}

func insert[K cmp.Ordered, V comparable](n, leaf *node[K, V]) *node[K, V] {
	switch {
	case n == nil:
		return leaf
	case leaf.key == n.key && leaf.value == n.value:
		return n
	case leaf.key == n.key:
		leaf.left, leaf.right = n.left, n.right
		return leaf
	case leaf.outranks(n):
		leaf.left, leaf.right = split(n, leaf.key)
		return leaf
	case leaf.key < n.key:
		return n.withChildren(insert(n.left, leaf), n.right)
	default:
		return n.withChildren(n.left, insert(n.right, leaf))
	}
}

// split divides a tree at a key that is not in it.
func split[K cmp.Ordered, V comparable](n *node[K, V], key K) (below, above *node[K, V]) {
	switch {
	case n == nil:
		return nil, nil
	case key < n.key:
		below, above = split(n.left, key)
		return below, n.withChildren(above, n.right)
	default:
		below, above = split(n.right, key)
		return n.withChildren(n.left, below), above
	}
}

// Without returns the map with no entry for a key.
func (m Map[K, V]) Without(key K) Map[K, V] { return Map[K, V]{remove(m.root, key)} }

func remove[K cmp.Ordered, V comparable](n *node[K, V], key K) *node[K, V] {
	switch {
	case n == nil:
		return nil
	case key < n.key:
		return n.withChildren(remove(n.left, key), n.right)
	case key > n.key:
		return n.withChildren(n.left, remove(n.right, key))
	default:
		return join(n.left, n.right)
	}
}

// join unites two trees, the keys of the first all below those of the second.
func join[K cmp.Ordered, V comparable](below, above *node[K, V]) *node[K, V] {
	switch {
	case below == nil:
		return above
	case above == nil:
		return below
	case below.outranks(above):
		return below.withChildren(below.left, join(below.right, above))
	default:
		return above.withChildren(join(below, above.left), above.right)
	}
}

// All yields the entries in order of key.
func (m Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.root.walk(yield) }
}

func (n *node[K, V]) walk(yield func(K, V) bool) bool {
	return n == nil || n.left.walk(yield) && yield(n.key, n.value) && n.right.walk(yield)
}

// From yields the entries in order, starting with the first key that is not below start.
func (m Map[K, V]) From(start K) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.root.walkFrom(start, yield) }
}

func (n *node[K, V]) walkFrom(start K, yield func(K, V) bool) bool {
	switch {
	case n == nil:
		return true
	case n.key < start:
		return n.right.walkFrom(start, yield)
	default:
		return n.left.walkFrom(start, yield) && yield(n.key, n.value) && n.right.walk(yield)
	}
}

// Diff yields, in order, the keys that only one of two maps has, or that they give different values.
// It skips the subtrees that the maps share.
func (m Map[K, V]) Diff(other Map[K, V]) iter.Seq[K] {
	return func(yield func(K) bool) { diff(m.root, other.root, yield) }
}

func diff[K cmp.Ordered, V comparable](a, b *node[K, V], yield func(K) bool) bool {
	if a == b {
		return true
	}
	if a == nil || b != nil && b.outranks(a) {
		a, b = b, a
	}
	if b != nil && a.key == b.key {
		return diff(a.left, b.left, yield) && (a.value == b.value || yield(a.key)) && diff(a.right, b.right, yield)
	}
	// The key of a outranks all those of b, and so is not among them.
	below, above := split(b, a.key)
	return diff(a.left, below, yield) && yield(a.key) && diff(a.right, above, yield)
}
