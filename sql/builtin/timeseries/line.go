package timeseries

import (
	"math"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Value is one row of a vector of numbers, dates, times or intervals.
type Value struct {
	*vector.Vector
	Row int
}

// IsKnown reports whether a value of a type is neither NULL, infinite nor NaN.
func (v Value) IsKnown(t *types.Type) bool {
	switch {
	case v.IsNull(v.Row):
		return false
	case v.Kind == vector.Float:
		return math.Abs(v.Floats[v.Row]) <= math.MaxFloat64
	case v.Kind == vector.Numeric:
		return v.Numeric(v.Row).IsFinite()
	case v.Kind == vector.Interval:
		return v.Intervals[v.Row].IsFinite()
	}
	return fits(v.Ints[v.Row], t)
}

func (v Value) exact() numeric.Value {
	switch v.Kind {
	case vector.Float:
		return numeric.FromFloat(v.Floats[v.Row], 64)
	case vector.Numeric:
		return v.Numeric(v.Row)
	case vector.Interval:
		days, micros := v.Intervals[v.Row].Span()
		return numeric.Add(numeric.Mul(numeric.FromInt(days), numeric.FromInt(datetime.MicrosPerDay)),
			numeric.FromInt(micros))
	}
	return numeric.FromInt(v.Ints[v.Row])
}

// since returns v minus another value of its kind.
func (v Value) since(other Value) float64 {
	switch {
	case v.Kind == vector.Float:
		return v.Floats[v.Row] - other.Floats[other.Row]
	case v.Kind == vector.Int && v.Ints[v.Row]^other.Ints[other.Row] >= 0: // With one sign they cannot overflow.
		return float64(v.Ints[v.Row] - other.Ints[other.Row])
	}
	return numeric.Sub(v.exact(), other.exact()).Float64()
}

// Line is the straight line through two points, whose coordinates are not NULL and whose Xs are finite.
// If those are equal, it is level with the first point.
type Line struct {
	X0, Y0, X1, Y1 Value
	// Of is the type of the Ys.
	Of *types.Type
	// Truncates says that an integer is rounded towards Y0, and not to the nearest.
	Truncates bool
}

// AppendAt appends the Y of the line at x, or NULL if the type has no such value.
func (l *Line) AppendAt(out *vector.Vector, x Value) {
	switch {
	case vector.Compare(l.X0.Vector, l.X0.Row, l.X1.Vector, l.X1.Row) == 0:
		out.AppendRow(l.Y0.Vector, l.Y0.Row)
	case out.Kind == vector.Float:
		y := l.Y0.Floats[l.Y0.Row] + float64(l.Y1.since(l.Y0)*(x.since(l.X0)/l.X1.since(l.X0)))
		if l.Of == types.Float4 {
			y = float64(float32(y))
		}
		out.AppendFloat(y)
	case out.Kind == vector.Int && (!l.Y0.IsKnown(l.Of) || !l.Y1.IsKnown(l.Of)):
		out.AppendNull()
	default:
		l.appendExact(out, x)
	}
}

func (l *Line) appendExact(out *vector.Vector, x Value) {
	x0, y0 := l.X0.exact(), l.Y0.exact()
	// The result is y0 + rise/run.
	run := numeric.Sub(l.X1.exact(), x0)
	rise := numeric.MulExact(numeric.Sub(l.Y1.exact(), y0), numeric.Sub(x.exact(), x0))
	var y numeric.Value
	var err error
	switch {
	case out.Kind == vector.Numeric:
		y, err = numeric.Div(rise, run)
		y = numeric.Add(y0, y)
	case l.Truncates:
		y, err = numeric.DivTrunc(rise, run)
		y = numeric.Add(y0, y)
	default:
		y, err = numeric.DivTo(numeric.Add(numeric.MulExact(y0, run), rise), run, 0)
	}
	if err == nil {
		y, err = y.Checked()
	}
	if err == nil && out.Kind == vector.Numeric {
		out.AppendNumeric(y)
		return
	}
	n, ok := y.Int64()
	if err != nil || !ok || !fits(n, l.Of) {
		out.AppendNull()
		return
	}
	out.AppendInt(n)
}
