package vector

import "github.com/orieldb/oriel/internal/alloc"

// Gather resets v to the given rows of src. Text is not copied: v refers to the entries of src,
// and is valid only as long as they are.
func (v *Vector) Gather(src *Vector, rows []int32) {
	v.Kind = src.Kind
	v.Reset()
	if len(rows) == 0 {
		return
	}
	v.Constant, v.Scale, v.rows = src.Constant, src.Scale, len(rows)
	if src.MayHaveNulls() {
		v.Nulls = gather(v.Nulls, src.Nulls, rows)
	}
	switch src.Layout() {
	case Bool:
		v.Bools = gather(v.Bools, src.Bools, rows)
	case Float:
		v.Floats = gather(v.Floats, src.Floats, rows)
	case Interval:
		v.Intervals = gather(v.Intervals, src.Intervals, rows)
	case Bytes:
		v.Data, v.Offsets = src.Data, src.Offsets
		v.Origin = src.Origin
		v.frozen = src.frozen
		if len(src.Codes) > 0 {
			v.Codes = gather(v.Codes, src.Codes, rows)
			break
		}
		v.Codes = alloc.Resize(v.Codes, len(rows))
		for i, row := range rows {
			v.Codes[i] = uint32(row)
		}
	default:
		v.Ints = gather(v.Ints, src.Ints, rows)
	}
}

// Repeat resets v to n copies of one row of src, sharing text as Gather does.
func (v *Vector) Repeat(src *Vector, row, n int) {
	v.Gather(src, []int32{int32(row)})
	if !src.IsNull(row) {
		v.Nulls = v.Nulls[:0]
	}
	v.Nulls, v.Bools, v.Ints = spread(v.Nulls, n), spread(v.Bools, n), spread(v.Ints, n)
	v.Floats, v.Intervals, v.Codes = spread(v.Floats, n), spread(v.Intervals, n), spread(v.Codes, n)
	v.Constant, v.rows = true, n
	if n == 0 {
		v.Data, v.Offsets = nil, nil
	}
}

func gather[T any](dst, src []T, rows []int32) []T {
	dst = alloc.Resize(dst, len(rows))
	for i, row := range rows {
		dst[i] = src[row]
	}
	return dst
}

// spread repeats the first element, if there is one, n times.
func spread[T any](s []T, n int) []T {
	if len(s) == 0 {
		return s
	}
	value := s[0]
	s = alloc.Resize(s, n)
	for i := range s {
		s[i] = value
	}
	return s
}
