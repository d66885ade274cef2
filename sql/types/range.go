package types

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/orieldb/oriel/internal/overflow"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// RangeFamily is a range type, its multirange type, and the type of their bounds.
type RangeFamily struct {
	Subtype, Range, Multirange *Type
	// successor is set for a discrete subtype, whose ranges all take the form [a,b). It fails for the
	// last value, and returns the value itself if that is infinite.
	successor func(value int64) (int64, error)
}

// The built-in range types, each with its multirange type.
var (
	Int4Range = defineRanges("int4", Int4, [4]OID{3904, 3905, 4451, 6150}, nextInteger(math.MaxInt32, "integer"))
	Int8Range = defineRanges("int8", Int8, [4]OID{3926, 3927, 4536, 6157}, nextInteger(math.MaxInt64, "bigint"))
	NumRange  = defineRanges("num", Numeric, [4]OID{3906, 3907, 4532, 6151}, nil)
	TsRange   = defineRanges("ts", Timestamp, [4]OID{3908, 3909, 4533, 6152}, nil)
	TstzRange = defineRanges("tstz", TimestampTZ, [4]OID{3910, 3911, 4534, 6153}, nil)
	DateRange = defineRanges("date", Date, [4]OID{3912, 3913, 4535, 6155}, nextDate)

	// storedRange is the Storage of users' range and multirange types.
	storedRange = defineUnlisted(&Type{
		OID: 16378, Name: "stored range", Category: CategoryInternal, Size: -1, Kind: vector.Bytes,
		Codec: valuelessCodec{name: "anyrange"},
	}, 16379)
)

func init() { storedRange.SortKey = appendRangeKey }

func nextInteger(last int64, name string) func(int64) (int64, error) {
	return func(value int64) (int64, error) {
		if value == last {
			return 0, pgerr.New(pgerr.NumericValueOutOfRange, "%s out of range", name)
		}
		return value + 1, nil
	}
}

func nextDate(day int64) (int64, error) {
	if !datetime.IsFiniteDate(day) {
		return day, nil
	}
	if !datetime.ValidDate(day + 1) {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "date out of range")
	}
	return day + 1, nil
}

func newRangeFamily(subtype *Type) *RangeFamily {
	family := &RangeFamily{Subtype: subtype}
	member := func(codec Codec) *Type {
		return &Type{
			Category: CategoryRange, Size: -1, Kind: vector.Bytes, Ranges: family, Codec: codec,
			SortKey: appendRangeKey,
		}
	}
	family.Range = member(rangeCodec{family})
	family.Multirange = member(multirangeCodec{family})
	return family
}

// defineRanges takes the OIDs of the range, its array, the multirange and its array.
func defineRanges(prefix string, subtype *Type, oids [4]OID, successor func(int64) (int64, error)) *Type {
	family := newRangeFamily(subtype)
	family.successor = successor
	family.Multirange.OID, family.Multirange.Name = oids[2], prefix+"multirange"
	define(family.Multirange, oids[3])
	family.Range.OID, family.Range.Name = oids[0], prefix+"range"
	return define(family.Range, oids[1])
}

// NewRange returns a user's range type, which is continuous.
func NewRange(id, multirange Identity, subtype *Type) *Type {
	family := newRangeFamily(subtype)
	multirange.named(family.Multirange)
	return id.named(family.Range)
}

// IsRange reports whether t is a range type.
func (t *Type) IsRange() bool { return t.Ranges != nil && t.Ranges.Range == t }

// IsMultirange reports whether t is a multirange type.
func (t *Type) IsMultirange() bool { return t.Ranges != nil && t.Ranges.Multirange == t }

// Side says where a Cut lies. The numbers are stored.
type Side byte

// The sides.
const (
	BelowAll Side = iota
	Below
	Above
	AboveAll
)

// Cut is a place between the values of a subtype: just below or just above one, or beyond them all.
// A range is what lies between two cuts, so whether a bound is inclusive needs no case of its own.
// A range or a multirange is a list of ascending cuts, two for each range that is not empty.
//
// The stored form is the uvarint OID of the subtype's Storage, and then, for each cut, a byte for its
// side and, unless that is beyond all values, the packed value.
type Cut struct {
	Side Side
	// Value is packed.
	Value []byte
	// key orders the cuts.
	key []byte
}

// Bounded reports whether the cut has a value.
func (c Cut) Bounded() bool { return c.Side == Below || c.Side == Above }

// Compare orders two cuts of one subtype.
func (c Cut) Compare(other Cut) int { return bytes.Compare(c.key, other.key) }

// Cutter makes cuts, and keeps their memory until it is reset. The zero value is ready.
type Cutter struct {
	bytes          []byte
	cuts           []Cut
	value, scratch vector.Vector
}

// Reset frees all cuts that c has made.
func (c *Cutter) Reset() { c.bytes, c.cuts = c.bytes[:0], c.cuts[:0] }

// Beyond returns the cut below, or above, all values.
func Beyond(side Side) Cut { return Cut{Side: side, key: []byte{byte(side)}} }

// At returns the cut on one side of a value of a subtype.
func (c *Cutter) At(side Side, subtype *Type, v *vector.Vector, row int) Cut {
	start := len(c.bytes)
	c.bytes = v.Pack(c.bytes, row)
	middle := len(c.bytes)
	if storage := subtype.Storage(); storage.SortKey != nil {
		v, row = storage.Comparable(v.Slice(row, row+1), &c.scratch), 0
	}
	// The key of a value starts with 1, and so lies between those of BelowAll and AboveAll.
	c.bytes = append(v.AppendKey(c.bytes, row, vector.Direction{}), byte(side))
	return Cut{Side: side, Value: c.bytes[start:middle], key: c.bytes[middle:]}
}

// Unpack returns the cuts of a range or a multirange.
func (c *Cutter) Unpack(data []byte) []Cut {
	pgerr.Check(overflow.AffordCopyOf(data))
	storage, rest := splitHeader(data)
	return c.UnpackCuts(storage, rest)
}

// UnpackCuts is Unpack for the cuts alone, whose values are of a type that is its own Storage.
func (c *Cutter) UnpackCuts(storage *Type, data []byte) []Cut {
	first := len(c.cuts)
	for len(data) > 0 {
		var cut Cut
		cut, data = c.next(storage, data)
		c.cuts = append(c.cuts, cut)
	}
	return slices.Clip(c.cuts[first:])
}

// Pack appends the range or multirange that has these cuts.
func (f *RangeFamily) Pack(dst []byte, cuts ...Cut) []byte {
	return PackCuts(binary.AppendUvarint(dst, uint64(f.Subtype.Storage().OID)), cuts)
}

// PackCuts appends further cuts to a packed multirange.
func PackCuts(dst []byte, cuts []Cut) []byte {
	for _, cut := range cuts {
		dst = cut.appendTo(dst)
	}
	return dst
}

func (c Cut) appendTo(dst []byte) []byte { return append(append(dst, byte(c.Side)), c.Value...) }

// Between returns the cuts of the range from lower to upper, in canonical form: none if it is empty.
func (f *RangeFamily) Between(c *Cutter, lower, upper Cut) ([]Cut, error) {
	if lower.Compare(upper) >= 0 {
		if !bytes.Equal(lower.key[:len(lower.key)-1], upper.key[:len(upper.key)-1]) {
			return nil, pgerr.New(pgerr.DataException,
				"range lower bound must be less than or equal to range upper bound")
		}
		return nil, nil
	}
	cuts := []Cut{lower, upper}
	for i, cut := range cuts {
		if f.successor == nil || cut.Side != Above {
			continue
		}
		value := vector.New(vector.Int)
		value.Unpack(cut.Value)
		next, err := f.successor(value.Ints[0])
		if err != nil {
			return nil, err
		}
		if next != value.Ints[0] {
			cuts[i] = c.At(Below, f.Subtype, vector.OfInts(next), 0)
		}
	}
	if cuts[0].Compare(cuts[1]) == 0 {
		return nil, nil
	}
	return cuts, nil
}

// MergeRanges returns the union of ranges, which are pairs of cuts in any order, as a multirange.
func MergeRanges(pairs []Cut) (merged []Cut) {
	ranges := slices.Collect(slices.Chunk(pairs, 2))
	slices.SortStableFunc(ranges, func(a, b []Cut) int { return a[0].Compare(b[0]) })
	for _, next := range ranges {
		last := len(merged) - 1
		switch {
		case last < 0 || merged[last].Compare(next[0]) < 0:
			merged = append(merged, next...)
		case merged[last].Compare(next[1]) < 0:
			merged[last] = next[1]
		}
	}
	return merged
}

// SetOperation says whether a value is in a result, given whether it is in each of two operands.
type SetOperation func(inA, inB bool) bool

// The operations.
var (
	Union        SetOperation = func(inA, inB bool) bool { return inA || inB }
	Intersection SetOperation = func(inA, inB bool) bool { return inA && inB }
	Difference   SetOperation = func(inA, inB bool) bool { return inA && !inB }
)

// Append appends the cuts of the result. Each cut of an operand leads into it or out of it, so one
// pass over both finds the places where the result changes.
func (includes SetOperation) Append(dst, a, b []Cut) []Cut {
	inResult := false
	for len(a)+len(b) > 0 {
		var cut Cut
		order := cmp.Compare(len(b), len(a))
		if len(a) > 0 && len(b) > 0 {
			order = a[0].Compare(b[0])
		}
		if order >= 0 {
			cut, b = b[0], b[1:]
		}
		if order <= 0 {
			cut, a = a[0], a[1:]
		}
		if includes(len(a)%2 == 1, len(b)%2 == 1) != inResult {
			dst, inResult = append(dst, cut), !inResult
		}
	}
	return dst
}

var cutterPool = sync.Pool{New: func() any { return new(Cutter) }}

func borrowCutter() *Cutter {
	c := cutterPool.Get().(*Cutter)
	c.Reset()
	return c
}

// appendRangeKey orders by each cut in turn, so the empty range comes first.
func appendRangeKey(dst, value []byte) []byte {
	c := borrowCutter()
	defer cutterPool.Put(c)
	for _, cut := range c.Unpack(value) {
		dst = append(dst, cut.key...)
	}
	return dst
}
