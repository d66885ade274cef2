package aggregate

import (
	"bytes"
	"math"
	"unsafe"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// picking is an aggregate that returns its first argument from the row where its second is least or greatest.
// Rows whose key is NULL never count.
type picking struct {
	greatest bool
	// laterWins decides between equal keys.
	laterWins bool
	// skipsNulls passes over the rows whose value is NULL.
	skipsNulls bool
}

func registerPicks(r *function.Registry) {
	for name, p := range map[string]picking{
		"first": {}, "last": {greatest: true, laterWins: true},
		"arg_min": {skipsNulls: true}, "arg_max": {greatest: true, skipsNulls: true},
	} {
		supplement(r, name, function.Picked, types.AnyElement, p.newStates, types.AnyElement, types.Any)
	}
}

func (p picking) newStates(call *function.AggregateCall) function.States {
	isWord := func(t *types.Type) bool { return t.Kind == vector.Int || t.Kind == vector.Float }
	if isWord(call.ArgTypes[0]) && isWord(call.ArgTypes[1]) {
		return &wordPicks{picking: p}
	}
	return p.ofAnyKind(call.ArgTypes[1]).newStates(call)
}

// packedPick is a value as Vector.Pack writes it, and its key as Vector.AppendKey does. Both are empty at first.
type packedPick struct{ value, key []byte }

func (p picking) ofAnyKind(keyType *types.Type) rules[packedPick] {
	var key, sortKey []byte
	wins := func(key []byte, s *packedPick) bool {
		order := bytes.Compare(key, s.key)
		return len(s.key) == 0 || order == 0 && p.laterWins || order != 0 && order > 0 == p.greatest
	}
	return rules[packedPick]{
		seesNulls: true,
		add: func(s *packedPick, args []*vector.Vector, row int) error {
			if args[1].IsNull(row) || p.skipsNulls && args[0].IsNull(row) {
				return nil
			}
			if keyType.SortKey == nil {
				key = args[1].AppendKey(key[:0], row, vector.Direction{})
			} else {
				sortKey = keyType.SortKey(sortKey[:0], args[1].Bytes(row))
				key = append(append(key[:0], 1), sortKey...)
			}
			if wins(key, s) {
				s.value, s.key = args[0].Pack(s.value[:0], row), append(s.key[:0], key...)
			}
			return nil
		},
		merge: func(s, from *packedPick) error {
			if len(from.key) > 0 && wins(from.key, s) {
				s.value, s.key = append(s.value[:0], from.value...), append(s.key[:0], from.key...)
			}
			return nil
		},
		result: func(s *packedPick, out *vector.Vector) error {
			if len(s.key) == 0 {
				return null(out)
			}
			out.Unpack(s.value)
			return nil
		},
		held:  func(s *packedPick) int { return cap(s.value) + cap(s.key) },
		reset: func(s *packedPick) { s.key = s.key[:0] },
	}
}

// wordPicks is the states for values and keys of 64 bits, as in the bars of prices.
type wordPicks struct {
	picking
	slots []wordPick
	keys  []int64
	// The first settled slots are known to have had a row, and to have no key below floor.
	settled int
	floor   uint64
}

// wordPick has some bits of its key flipped, so that the greatest wins, and no key loses to that of an empty state.
type wordPick struct {
	key          uint64
	value        int64
	seen, isNull bool
}

func (c *wordPicks) Grow(n int) {
	if n > len(c.slots) {
		c.slots = alloc.Grow(c.slots, n-len(c.slots))[:n]
	}
}

func (c *wordPicks) Clear(slot int) { c.slots[slot], c.settled = wordPick{}, 0 }

func (c *wordPicks) Footprint() int {
	return cap(c.slots)*int(unsafe.Sizeof(wordPick{})) + 8*cap(c.keys)
}

// words returns rows [lo, hi) of the values and of the keys, and what to flip the keys with.
func (c *wordPicks) words(args []*vector.Vector, lo, hi int) (values, keys []int64, flip uint64) {
	values = args[0].Ints
	if args[0].Kind == vector.Float {
		values = radix.FloatWords(args[0].Floats)
	}
	flip = signBit
	if !c.greatest {
		flip = ^flip
	}
	if args[1].Kind == vector.Int {
		return values[lo:hi], args[1].Ints[lo:hi], flip
	}
	c.keys = alloc.Resize(c.keys, hi-lo)
	for i, key := range args[1].Floats[lo:hi] {
		c.keys[i] = vector.FloatKey(key)
	}
	return values[lo:hi], c.keys, flip
}

func (c *wordPicks) wins(key uint64, s *wordPick) bool {
	return key > s.key || !s.seen || key == s.key && c.laterWins
}

func (c *wordPicks) offer(s *wordPick, key uint64, value int64, args []*vector.Vector, row int) {
	isNull := args[0].IsNull(row)
	if !args[1].IsNull(row) && (!isNull || !c.skipsNulls) {
		*s = wordPick{key: key, value: value, seen: true, isNull: isNull}
	}
}

func (c *wordPicks) Add(slots []int32, args []*vector.Vector) error {
	values, keys, flip := c.words(args, 0, len(slots))
	if c.allLose(keys, flip) {
		return nil
	}
	if !args[0].MayHaveNulls() && !args[1].MayHaveNulls() {
		if c.laterWins {
			scatterLast(c.slots, slots, values, keys, flip)
		} else {
			scatterFirst(c.slots, slots, values, keys, flip)
		}
		return nil
	}
	for row, slot := range slots {
		if s, key := &c.slots[slot], uint64(keys[row])^flip; c.wins(key, s) {
			c.offer(s, key, values[row], args, row)
		}
	}
	return nil
}

// allLose reports whether no key can win in any slot. For the first of rows that come in order, that is the usual case.
func (c *wordPicks) allLose(keys []int64, flip uint64) bool {
	if c.settled == 0 {
		c.floor = math.MaxUint64
	}
	for ; c.settled < len(c.slots); c.settled++ {
		if !c.slots[c.settled].seen {
			return false
		}
		c.floor = min(c.floor, c.slots[c.settled].key)
	}
	if len(keys) == 0 || uint64(keys[0])^flip >= c.floor {
		return false
	}
	low, high, _ := (&simd.Column{Words: keys}).Range()
	return max(uint64(low)^flip, uint64(high)^flip) < c.floor
}

// scatterFirst and scatterLast are Add for rows with no NULL, where of equal keys the first or the last wins.
// They are not inlined, as their loops would then run short of registers.
//
//go:noinline
func scatterFirst(states []wordPick, slots []int32, values, keys []int64, flip uint64) {
	values, keys = values[:len(slots)], keys[:len(slots)]
	for row, slot := range slots {
		if s, key := &states[slot], uint64(keys[row])^flip; key >= s.key && (key > s.key || !s.seen) {
			s.take(key, values[row])
		}
	}
}

//go:noinline
func scatterLast(states []wordPick, slots []int32, values, keys []int64, flip uint64) {
	values, keys = values[:len(slots)], keys[:len(slots)]
	for row, slot := range slots {
		if s, key := &states[slot], uint64(keys[row])^flip; key >= s.key {
			s.take(key, values[row])
		}
	}
}

func (s *wordPick) take(key uint64, value int64) {
	s.key, s.value = key, value
	s.seen, s.isNull = true, false
}

func (c *wordPicks) AddRange(slot int, args []*vector.Vector, lo, hi int) error {
	values, keys, flip := c.words(args, lo, hi)
	s := &c.slots[slot]
	for i, key := range keys {
		if key := uint64(key) ^ flip; c.wins(key, s) {
			c.offer(s, key, values[i], args, lo+i)
		}
	}
	return nil
}

func (c *wordPicks) Merge(slot int, from function.States, fromSlot int) error {
	if other := from.(*wordPicks).slots[fromSlot]; other.seen && c.wins(other.key, &c.slots[slot]) {
		c.slots[slot] = other
	}
	return nil
}

func (c *wordPicks) Result(slot int, out *vector.Vector) error {
	s := c.slots[slot]
	if out.Kind == vector.Float {
		return floatOrNull(out, math.Float64frombits(uint64(s.value)), s.seen && !s.isNull)
	}
	return intOrNull(out, s.value, s.seen && !s.isNull)
}
