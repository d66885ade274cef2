package aggregate

import (
	"bytes"
	"math"
	"unsafe"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/radix"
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
}

// wordPick has its key flipped, if need be, so that the greatest wins.
type wordPick struct {
	key, value   int64
	seen, isNull bool
}

func (c *wordPicks) Grow(n int) {
	if n > len(c.slots) {
		c.slots = alloc.Grow(c.slots, n-len(c.slots))
		clear(c.slots[len(c.slots):n])
		c.slots = c.slots[:n]
	}
}

func (c *wordPicks) Clear(slot int) { c.slots[slot] = wordPick{} }

func (c *wordPicks) Footprint() int {
	return cap(c.slots)*int(unsafe.Sizeof(wordPick{})) + 8*cap(c.keys)
}

// words returns rows [lo, hi) of the values and of the keys, and what to flip the keys with.
func (c *wordPicks) words(args []*vector.Vector, lo, hi int) (values, keys []int64, flip int64) {
	values = args[0].Ints
	if args[0].Kind == vector.Float {
		values = radix.FloatWords(args[0].Floats)
	}
	if !c.greatest {
		flip = -1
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

func (c *wordPicks) wins(key int64, s *wordPick) bool {
	return key > s.key || !s.seen || key == s.key && c.laterWins
}

func (c *wordPicks) offer(s *wordPick, key, value int64, args []*vector.Vector, row int) {
	isNull := args[0].IsNull(row)
	if !args[1].IsNull(row) && (!isNull || !c.skipsNulls) {
		*s = wordPick{key: key, value: value, seen: true, isNull: isNull}
	}
}

func (c *wordPicks) Add(slots []int32, args []*vector.Vector) error {
	values, keys, flip := c.words(args, 0, len(slots))
	if !args[0].MayHaveNulls() && !args[1].MayHaveNulls() {
		scatterPicks(c.slots, slots, values, keys, flip, c.laterWins)
		return nil
	}
	for row, slot := range slots {
		if s, key := &c.slots[slot], keys[row]^flip; c.wins(key, s) {
			c.offer(s, key, values[row], args, row)
		}
	}
	return nil
}

// scatterPicks is Add for rows with no NULL. It is not inlined, as its loop would then run short of registers.
//
//go:noinline
func scatterPicks(states []wordPick, slots []int32, values, keys []int64, flip int64, laterWins bool) {
	values, keys = values[:len(slots)], keys[:len(slots)]
	for row, slot := range slots {
		s, key := &states[slot], keys[row]^flip
		if key > s.key || !s.seen || key == s.key && laterWins {
			s.key, s.value = key, values[row]
			s.seen, s.isNull = true, false
		}
	}
}

func (c *wordPicks) AddRange(slot int, args []*vector.Vector, lo, hi int) error {
	values, keys, flip := c.words(args, lo, hi)
	s := &c.slots[slot]
	for i, key := range keys {
		if c.wins(key^flip, s) {
			c.offer(s, key^flip, values[i], args, lo+i)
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
