package frame

import (
	"math"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
)

var errRangeOffset = pgerr.New(pgerr.InvalidPrecedingOrFollowingSize,
	"invalid preceding or following size in window function")

// shift computes the targets of a RANGE bound: each row's key, moved by the offset. A target is
// NULL if the key is, or if it overflows and so lies beyond every key.
type shift struct {
	key Key
	// down says that the offset is subtracted, and upper that the frame has the keys up to the target.
	down, upper bool
	// constant says that all rows have the same offset.
	constant bool
}

func (s *shift) apply(keys, offsets, out *vector.Vector) {
	s.checkOffsets(keys, offsets)
	out.Kind = keys.Kind
	switch kind := keys.Kind; {
	case kind == vector.Float:
		s.floats(keys, offsets, out)
	case kind == vector.Interval:
		s.intervals(keys, offsets, out)
	case kind == vector.Numeric:
		s.numerics(keys, offsets, out)
	case offsets.Kind == vector.Int:
		s.integers(keys, out, func(row int) int64 { return offsets.Ints[row] })
	case s.key.Type == types.Time:
		s.integers(keys, out, func(row int) int64 { return offsets.Intervals[row].Micros })
	default:
		s.instants(keys, offsets, out)
	}
}

// checkOffsets refuses a negative offset, but only beside a key that is not NULL.
func (s *shift) checkOffsets(keys, offsets *vector.Vector) {
	for row := range keys.Len() {
		if keys.IsNull(row) {
			continue
		}
		var valid bool
		switch {
		case offsets.Kind == vector.Int:
			valid = offsets.Ints[row] >= 0
		case offsets.Kind == vector.Float:
			valid = offsets.Floats[row] >= 0
		case offsets.Kind == vector.Numeric:
			valid = !offsets.Numeric(row).IsNaN() && offsets.Numeric(row).Sign() >= 0
		case s.key.Type == types.Time || s.key.Type == types.TimeTZ:
			valid = offsets.Intervals[row].Micros >= 0
		default:
			valid = offsets.Intervals[row].Sign() >= 0
		}
		if !valid {
			pgerr.Abort(errRangeOffset)
		}
		if s.constant {
			return
		}
	}
}

// everything returns the sign of the infinity that admits all keys. It is the target where
// infinities cancel.
func (s *shift) everything() int { return 2*block.Bit(s.upper) - 1 }

func (s *shift) integers(keys, out *vector.Vector, offsetOf func(row int) int64) {
	out.Resize(keys.Len())
	out.SetNulls(keys.Nulls)
	out.Scale = keys.Scale
	sign, offset := int64(1-2*block.Bit(s.down)), offsetOf(0)
	for row, key := range keys.Ints {
		if !s.constant {
			offset = offsetOf(row)
		}
		target := key + sign*offset
		out.Ints[row] = target
		if overflowed := offset > 0 && (target < key) != s.down; overflowed {
			out.SetNull(row)
		}
	}
}

func (s *shift) floats(keys, offsets, out *vector.Vector) {
	out.Resize(keys.Len())
	out.SetNulls(keys.Nulls)
	sign := float64(1 - 2*block.Bit(s.down))
	for row, key := range keys.Floats {
		target := key + float64(sign*offsets.Floats[row])
		if math.IsNaN(target) && !math.IsNaN(key) {
			target = math.Inf(s.everything())
		}
		out.Floats[row] = target
	}
}

func (s *shift) numerics(keys, offsets, out *vector.Vector) {
	if s.constant && keys.Scale != vector.MixedScale {
		offset := offsets.Numeric(0)
		rescaled := offset.Rescale(keys.Scale)
		if coefficient, _, ok := rescaled.Scaled(); ok && numeric.Compare(offset, rescaled) == 0 {
			// Another block may hold a number that is beyond any coefficient, so overflow is no answer.
			s.integers(keys, out, func(int) int64 { return coefficient })
			if countNulls(out) == countNulls(keys) {
				return
			}
		}
	}
	out.Reset()
	for row := range keys.Len() {
		if keys.IsNull(row) {
			out.AppendNull()
			continue
		}
		key, offset := keys.Numeric(row), offsets.Numeric(row)
		if s.down {
			offset = offset.Neg()
		}
		target := numeric.Add(key, offset)
		if target.IsNaN() && !key.IsNaN() {
			target = numeric.Inf(s.everything())
		}
		out.AppendNumeric(target)
	}
}

func countNulls(v *vector.Vector) int {
	count := 0
	for _, null := range v.Nulls {
		count += block.Bit(null)
	}
	return count
}

func (s *shift) intervals(keys, offsets, out *vector.Vector) {
	out.Resize(keys.Len())
	out.SetNulls(keys.Nulls)
	for row, key := range keys.Intervals {
		var err error
		switch offset := offsets.Intervals[row]; {
		case keys.IsNull(row):
		case !offset.IsFinite() && !key.IsFinite() && key.Sign() > 0 == s.down:
			out.Intervals[row] = offset
			if !s.upper {
				out.Intervals[row], err = offset.Negate()
			}
		case s.down:
			out.Intervals[row], err = key.Sub(offset)
		default:
			out.Intervals[row], err = key.Add(offset)
		}
		pgerr.Check(err)
	}
}

// fixedLength reports whether an offset moves all keys by the same number of microseconds.
func (s *shift) fixedLength(offset datetime.Interval) bool {
	return offset.Months == 0 && (offset.Days == 0 || s.key.Zone == datetime.UTC)
}

// instants moves dates, timestamps and times with a zone.
func (s *shift) instants(keys, offsets, out *vector.Vector) {
	out.Resize(keys.Len())
	out.SetNulls(keys.Nulls)
	// Keys and offsets of less than a thousand years cannot leave the range of timestamps.
	const safe = 365_000 * datetime.MicrosPerDay
	first, step := offsets.Intervals[0], int64(0)
	simple := s.constant && (s.key.Type == types.Timestamp || s.key.Type == types.TimestampTZ) &&
		s.fixedLength(first) && uint32(first.Days) < 365_000 && uint64(first.Micros) < safe
	if simple {
		step = (int64(first.Days)*datetime.MicrosPerDay + first.Micros) * int64(1-2*block.Bit(s.down))
	}
	targets := out.Ints[:len(keys.Ints)]
	for row, key := range keys.Ints {
		switch {
		case simple && uint64(key+safe) < 2*safe:
			targets[row] = key + step
		case keys.IsNull(row):
		case s.constant && row > 0 && key == keys.Ints[row-1] && !keys.IsNull(row-1):
			targets[row] = targets[row-1]
		case s.key.Type == types.TimeTZ:
			targets[row] = datetime.ShiftTimeTZ(key, offsets.Intervals[row].Micros*int64(1-2*block.Bit(s.down)))
		case s.key.Type == types.Date:
			targets[row] = s.date(key, offsets.Intervals[row])
		default:
			targets[row] = s.timestamp(key, offsets.Intervals[row])
		}
	}
}

func (s *shift) timestamp(key int64, offset datetime.Interval) int64 {
	if !offset.IsFinite() && !datetime.IsFinite(key) && key > 0 == s.down {
		if s.upper {
			return datetime.Infinity
		}
		return datetime.MinusInfinity
	}
	move := s.key.Zone.AddInterval
	if s.down {
		move = s.key.Zone.SubInterval
	}
	target, err := move(key, offset)
	pgerr.Check(err)
	return target
}

// date returns the outermost date whose midnight is within the moved timestamp.
func (s *shift) date(key int64, offset datetime.Interval) int64 {
	midnight, err := datetime.UTC.Midnight(key)
	pgerr.Check(err)
	target := s.timestamp(midnight, offset)
	if !s.upper && datetime.IsFinite(target) {
		target += datetime.MicrosPerDay - 1
	}
	return datetime.UTC.Date(target)
}
