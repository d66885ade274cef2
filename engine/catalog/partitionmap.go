package catalog

import (
	"bytes"
	"cmp"
	"slices"
	"sort"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// NoPartition is where a row goes that no partition takes.
const NoPartition = -1

// PartitionMap leads from values of a table's key to its partitions. It is immutable.
//
// Ranges and lists compare keys as strings of bytes: for each column a tag, and then its sort key.
type PartitionMap struct {
	// Partitions are in order of their bounds, with the default last.
	Partitions []*Relation
	Types      []*types.Type

	strategy PartitionStrategy
	// fallback is the default partition, or NoPartition.
	fallback int
	// from and to have the bounds of each range partition.
	from, to [][]byte
	listed   map[string]int
	// byRemainder has a table for each modulus that is in use.
	byRemainder map[uint64]map[uint64]int
}

// The tags.
const (
	minValueTag = iota
	valueTag
	maxValueTag
)

// PartitionMap returns the map of a partitioned table.
func (c *Catalog) PartitionMap(r *Relation) *PartitionMap {
	m := &PartitionMap{Types: c.KeyTypes(r.PartitionKey), strategy: r.PartitionKey.Strategy, fallback: NoPartition}
	type entry struct {
		*Relation
		least []byte
	}
	var entries []entry
	var fallback *Relation
	for _, partition := range c.PartitionsOf(r) {
		if partition.Bound.Default {
			fallback = partition
		} else {
			entries = append(entries, entry{partition, m.least(partition.Bound)})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(bytes.Compare(a.least, b.least), a.Bound.Modulus-b.Bound.Modulus,
			a.Bound.Remainder-b.Bound.Remainder)
	})
	m.listed, m.byRemainder = map[string]int{}, map[uint64]map[uint64]int{}
	for i, e := range entries {
		m.Partitions = append(m.Partitions, e.Relation)
		switch bound := e.Bound; m.strategy {
		case ByRange:
			m.from, m.to = append(m.from, e.least), append(m.to, m.Encode(bound.To))
		case ByList:
			for _, value := range bound.List {
				m.listed[string(m.Encode([]BoundValue{value}))] = i
			}
		case ByHash:
			modulus := uint64(bound.Modulus)
			if m.byRemainder[modulus] == nil {
				m.byRemainder[modulus] = map[uint64]int{}
			}
			m.byRemainder[modulus][uint64(bound.Remainder)] = i
		}
	}
	if fallback != nil {
		m.fallback = len(m.Partitions)
		m.Partitions = append(m.Partitions, fallback)
	}
	return m
}

func (m *PartitionMap) least(bound *PartitionBound) []byte {
	least := m.Encode(bound.From)
	for _, value := range bound.List {
		if key := m.Encode([]BoundValue{value}); least == nil || bytes.Compare(key, least) < 0 {
			least = key
		}
	}
	return least
}

// Vector returns a finite value of type t.
func (v BoundValue) Vector(t *types.Type) *vector.Vector {
	value := vector.New(t.Kind)
	if v.IsNull() {
		value.AppendNull()
	} else {
		value.Unpack(v.Packed)
	}
	return value
}

// Encode returns the bytes by which a bound compares.
func (m *PartitionMap) Encode(values []BoundValue) (key []byte) {
	for i, value := range values {
		if value.Infinite != 0 {
			return append(key, byte(valueTag+value.Infinite)) // What follows makes no difference.
		}
		key = appendValue(key, m.Types[i].Comparable(value.Vector(m.Types[i]), new(vector.Vector)), 0)
	}
	return key
}

func appendValue(key []byte, comparable *vector.Vector, row int) []byte {
	return comparable.AppendKey(append(key, valueTag), row, vector.Direction{})
}

// Default returns the default partition, or nil.
func (m *PartitionMap) Default() *Relation {
	if m.fallback == NoPartition {
		return nil
	}
	return m.Partitions[m.fallback]
}

// Route returns, for each row of the key's columns, its place in Partitions or NoPartition.
func (m *PartitionMap) Route(keys []*vector.Vector) []int {
	columns := make([]*vector.Vector, len(keys))
	for i, t := range m.Types {
		columns[i] = t.Comparable(keys[i], new(vector.Vector))
	}
	places := make([]int, keys[0].Len())
	var key []byte
	last := NoPartition
	for row := range places {
		if m.strategy == ByHash {
			places[row] = m.routeHash(partitionHash(m.Types, keys, row))
			continue
		}
		key = key[:0]
		hasNull := false
		for _, column := range columns {
			key = appendValue(key, column, row)
			hasNull = hasNull || column.IsNull(row)
		}
		place, found := m.listed[string(key)]
		if m.strategy == ByRange && !hasNull {
			last = m.routeRange(key, last)
			place, found = last, last != NoPartition
		}
		if !found {
			place = m.fallback
		}
		places[row] = place
	}
	return places
}

// routeRange tries a guess first, as rows tend to come in order.
func (m *PartitionMap) routeRange(key []byte, guess int) int {
	holds := func(i int) bool {
		return i >= 0 && i < len(m.from) && bytes.Compare(m.from[i], key) <= 0 && bytes.Compare(key, m.to[i]) < 0
	}
	if holds(guess) {
		return guess
	}
	if i := sort.Search(len(m.to), func(i int) bool { return bytes.Compare(key, m.to[i]) < 0 }); holds(i) {
		return i
	}
	return NoPartition
}

func (m *PartitionMap) routeHash(hash uint64) int {
	for modulus, places := range m.byRemainder {
		if place, found := places[hash%modulus]; found {
			return place
		}
	}
	return NoPartition
}

// Overlapping returns a partition that takes some row which a new bound would take too, or nil.
func (m *PartitionMap) Overlapping(bound *PartitionBound) *Relation {
	for _, value := range bound.List {
		if i, taken := m.listed[string(m.Encode([]BoundValue{value}))]; taken {
			return m.Partitions[i]
		}
	}
	from, to := m.Encode(bound.From), m.Encode(bound.To)
	for i, other := range m.Partitions {
		switch {
		case other.Bound.Default:
		case m.strategy == ByRange && bytes.Compare(from, m.to[i]) < 0 && bytes.Compare(m.from[i], to) < 0:
			return other
		case m.strategy == ByHash:
			// Each modulus divides all larger ones.
			smaller := min(bound.Modulus, other.Bound.Modulus)
			if bound.Remainder%smaller == other.Bound.Remainder%smaller {
				return other
			}
		}
	}
	return nil
}

// KeepEqual clears the partitions in wanted that take no row whose first key is among some values.
func (m *PartitionMap) KeepEqual(wanted []bool, values *vector.Vector) {
	if len(m.Types) > 1 {
		if values.Len() == 1 && !values.IsNull(0) {
			m.keepCompared(wanted, function.Equal, m.Types[0].Comparable(values, new(vector.Vector)))
		}
		return
	}
	reached := make([]bool, len(wanted))
	for row, place := range m.Route([]*vector.Vector{values}) {
		if place != NoPartition && !values.IsNull(row) {
			reached[place] = true
		}
	}
	for i := range wanted {
		wanted[i] = wanted[i] && reached[i]
	}
}

// KeepCompared clears the partitions in wanted that take no row whose first key compares with a value
// in some way, by the order of the value's kind.
func (m *PartitionMap) KeepCompared(wanted []bool, operator function.Comparison, value *vector.Vector) {
	if operator == function.Equal {
		m.KeepEqual(wanted, value)
	} else if m.Types[0].SortKey == nil {
		m.keepCompared(wanted, operator, value)
	}
}

func (m *PartitionMap) keepCompared(wanted []bool, operator function.Comparison, value *vector.Vector) {
	if m.strategy == ByHash {
		return
	}
	// The keys that start with the value are those from it up to but without past.
	first := appendValue(nil, value, 0)
	past := append(slices.Clone(first), maxValueTag+1)
	// The keys that qualify are those from lo up to but without hi.
	lo, hi := []byte{}, []byte{maxValueTag + 1}
	switch operator {
	case function.Less:
		hi = first
	case function.LessOrEqual:
		hi = past
	case function.Equal:
		lo, hi = first, past
	case function.GreaterOrEqual:
		lo = first
	case function.Greater:
		lo = past
	}
	reached := make([]bool, len(wanted))
	for i := range m.from {
		reached[i] = bytes.Compare(m.from[i], hi) < 0 && bytes.Compare(lo, m.to[i]) < 0
	}
	for key, i := range m.listed {
		reached[i] = reached[i] || key >= string(lo) && key < string(hi)
	}
	for i := range wanted {
		wanted[i] = wanted[i] && (reached[i] || i == m.fallback)
	}
}
