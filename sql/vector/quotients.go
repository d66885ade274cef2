package vector

import (
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/sql/numeric"
)

// Divider divides columns of numerics. It holds one worker's buffer, and its zero value is ready.
type Divider struct{ quotients []numeric.Value }

// Divide resets out to a / b, for coefficients that have one scale on each side, with NULLs where nulls
// has them. It reports false, and leaves out alone, if the caller must divide row by row.
func (d *Divider) Divide(out *Vector, a []int64, aScale int32, b []int64, bScale int32, nulls []bool) bool {
	if len(a) == 0 {
		return false
	}
	d.quotients = alloc.Resize(d.quotients, len(a))
	if !numeric.DivideAll(d.quotients, a, aScale, b, bScale, nulls) {
		return false
	}
	if !out.setScaled(d.quotients, nulls) {
		out.setStored(d.quotients, nulls)
	}
	out.SetNulls(nulls)
	return true
}

// setScaled resets v to the values in Ints, unless they need several scales or more bits.
func (v *Vector) setScaled(values []numeric.Value, skip []bool) bool {
	v.Resize(len(values))
	common := int32(MixedScale)
	for row := range values {
		if row < len(skip) && skip[row] {
			continue
		}
		coefficient, scale, fits := values[row].Scaled()
		if !fits || scale != common && common != MixedScale {
			return false
		}
		v.Ints[row], common = coefficient, scale
	}
	v.Scale = max(common, 0)
	return true
}

func (v *Vector) setStored(values []numeric.Value, skip []bool) {
	v.Reset()
	data, offsets := v.Data, alloc.Resize(v.Offsets, len(values)+1)
	offsets[0] = 0
	for row := range values {
		if row >= len(skip) || !skip[row] {
			data = values[row].AppendStored(data)
		}
		offsets[row+1] = len(data)
	}
	v.Data, v.Offsets = data, offsets
	v.Scale, v.rows = MixedScale, len(values)
}
