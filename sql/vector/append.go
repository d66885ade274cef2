package vector

import (
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/numeric"
)

// grew records one more row, which is not NULL.
func (v *Vector) grew() {
	v.rows++
	if len(v.Nulls) > 0 {
		v.Nulls = append(v.Nulls, false)
	}
}

// AppendBool adds a row to a Bool vector.
func (v *Vector) AppendBool(value bool) {
	v.Bools = append(v.Bools, value)
	v.grew()
}

// AppendInt adds a row to an Int vector.
func (v *Vector) AppendInt(value int64) {
	v.Ints = append(v.Ints, value)
	v.grew()
}

// AppendFloat adds a row to a Float vector.
func (v *Vector) AppendFloat(value float64) {
	v.Floats = append(v.Floats, value)
	v.grew()
}

// AppendInterval adds a row to an Interval vector.
func (v *Vector) AppendInterval(value datetime.Interval) {
	v.Intervals = append(v.Intervals, value)
	v.grew()
}

// AppendBytes adds a copy of value to a Bytes vector.
func (v *Vector) AppendBytes(value []byte) { v.EndBytes(append(v.BeginBytes(), value...)) }

// AppendString adds a copy of value to a Bytes vector.
func (v *Vector) AppendString(value string) { v.EndBytes(append(v.BeginBytes(), value...)) }

// BeginBytes returns the buffer to which the next row can be appended in place.
// The row exists once the extended buffer is passed to EndBytes.
func (v *Vector) BeginBytes() []byte {
	if len(v.Codes) > 0 || v.borrowed {
		v.flatten()
	}
	if len(v.Offsets) == 0 {
		v.Data, v.Offsets = v.Data[:0], append(v.Offsets, 0)
	}
	return v.Data
}

// EndBytes completes the row that BeginBytes started.
func (v *Vector) EndBytes(data []byte) {
	v.Data = data
	v.Offsets = append(v.Offsets, len(data))
	v.grew()
}

// flatten gives each row an entry of its own, in memory that v owns.
func (v *Vector) flatten() {
	flat := Vector{Kind: v.Kind, Scale: v.Scale, rows: v.rows, Offsets: make([]int, 1, v.rows+2)}
	for row := range v.rows {
		flat.Data = append(flat.Data, v.Bytes(row)...)
		flat.Offsets = append(flat.Offsets, len(flat.Data))
	}
	flat.SetNulls(v.Nulls)
	*v = flat
}

// AppendNumeric adds a row to a Numeric vector, which stays in Ints for as long as it can.
func (v *Vector) AppendNumeric(value numeric.Value) {
	if coefficient, scale, ok := value.Scaled(); ok && v.adoptScale(scale) {
		v.AppendInt(coefficient)
		return
	}
	v.mixScales()
	v.EndBytes(value.AppendStored(v.BeginBytes()))
}

// adoptScale reports whether integers of the given scale can join Ints.
// A vector that holds only NULLs has no scale to defend.
func (v *Vector) adoptScale(scale int32) bool {
	if v.Scale == MixedScale || scale == MixedScale {
		return false
	}
	if v.Scale != scale {
		for row := range v.rows {
			if !v.IsNull(row) {
				return false
			}
		}
		v.Scale = scale
	}
	return true
}

// mixScales moves a Numeric vector from Ints to stored forms.
func (v *Vector) mixScales() {
	if v.Scale == MixedScale {
		return
	}
	v.Data, v.Offsets = v.Data[:0], append(v.Offsets[:0], 0)
	for _, coefficient := range v.Ints {
		v.Data = numeric.FromScaled(coefficient, v.Scale).AppendStored(v.Data)
		v.Offsets = append(v.Offsets, len(v.Data))
	}
	v.Ints, v.Scale = v.Ints[:0], MixedScale
}

// AppendNull adds a NULL row.
func (v *Vector) AppendNull() {
	switch v.Layout() {
	case Bool:
		v.AppendBool(false)
	case Float:
		v.AppendFloat(0)
	case Interval:
		v.AppendInterval(datetime.Interval{})
	case Bytes:
		v.AppendBytes(nil)
	default:
		v.AppendInt(0)
	}
	v.SetNull(v.rows - 1)
}

// AppendRow adds a copy of one row of src, which has the same kind.
func (v *Vector) AppendRow(src *Vector, row int) {
	if src.IsNull(row) {
		v.AppendNull()
		return
	}
	switch v.Kind {
	case Bool:
		v.AppendBool(src.Bools[row])
	case Int:
		v.AppendInt(src.Ints[row])
	case Float:
		v.AppendFloat(src.Floats[row])
	case Numeric:
		v.AppendNumeric(src.Numeric(row))
	case Interval:
		v.AppendInterval(src.Intervals[row])
	case Bytes:
		v.AppendBytes(src.Bytes(row))
	}
}

// Append adds a copy of rows [lo, hi) of src, which has the same kind.
func (v *Vector) Append(src *Vector, lo, hi int) {
	if lo == hi {
		return
	}
	if v.Kind == Numeric && !v.adoptScale(src.Scale) {
		// Once both vectors have stored forms, those are copied as they are.
		for ; lo < hi && (v.Scale != MixedScale || src.Scale != MixedScale); lo++ {
			v.AppendRow(src, lo)
		}
		if lo == hi {
			return
		}
	}
	switch v.Layout() {
	case Bool:
		v.Bools = append(v.Bools, src.Bools[lo:hi]...)
	case Float:
		v.Floats = appendAll(v.Floats, src.Floats[lo:hi])
	case Interval:
		v.Intervals = append(v.Intervals, src.Intervals[lo:hi]...)
	case Bytes:
		v.appendEntries(src, lo, hi)
	default:
		v.Ints = appendAll(v.Ints, src.Ints[lo:hi])
	}
	if src.MayHaveNulls() {
		v.Nulls = append(v.NullMask(), src.Nulls[lo:hi]...)
	} else if v.MayHaveNulls() {
		v.Nulls = append(v.Nulls, make([]bool, hi-lo)...)
	}
	v.rows += hi - lo
}

func appendAll[T any](column, values []T) []T {
	return append(alloc.Grow(column, len(values)), values...)
}

// appendEntries adds an entry for each of rows [lo, hi) of src. That of a NULL is empty.
func (v *Vector) appendEntries(src *Vector, lo, hi int) {
	data := v.BeginBytes()
	offsets := alloc.Grow(v.Offsets, hi-lo)
	if len(src.Codes) == 0 && !src.MayHaveNulls() {
		shift := len(data) - src.Offsets[lo]
		data = appendAll(data, src.Data[src.Offsets[lo]:src.Offsets[hi]])
		for _, end := range src.Offsets[lo+1 : hi+1] {
			offsets = append(offsets, end+shift)
		}
	} else {
		for row := lo; row < hi; row++ {
			if !src.IsNull(row) {
				data = appendAll(data, src.Bytes(row))
			}
			offsets = append(offsets, len(data))
		}
	}
	v.Data, v.Offsets = data, offsets
}
