package temporal

import (
	"math"
	"strings"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// field says how to get one field from the values of one type.
type field[T fixed] struct {
	// scaled gives the field times 10^scale.
	scaled func(T) int64
	scale  int32
	// exact and approximate, where set, serve extract and date_part in its place.
	exact       func(T) numeric.Value
	approximate func(T) float64
	// grows says that the field of an infinite value is infinite too, and not NULL.
	grows bool
}

// extractor finds the fields of a type. A field without functions is one that the type lacks.
type extractor[T fixed] struct {
	find func(c *function.Call, unit datetime.Unit) field[T]
	// infinity and minusInfinity are values that the type cannot hold, if it has none.
	infinity, minusInfinity T
}

func registerExtract(r *function.Registry) {
	add := func(t *types.Type, volatility function.Volatility, kernel function.Kernel) {
		r.Scalar("extract", args(types.Text, t), types.Numeric, kernel).Volatility = volatility
		if t == types.Date {
			kernel = datePart
		}
		r.Scalar("date_part", args(types.Text, t), types.Float8, kernel).Volatility = volatility
	}
	for _, t := range stampTypes {
		add(t.Type, t.volatility(), t.extractor())
	}
	add(types.Date, function.Immutable, extractor[int64]{dateField, datetime.DateInfinity, datetime.DateMinusInfinity}.kernel(types.Date))
	add(types.Time, function.Immutable, extractor[int64]{timeField, datetime.Infinity, datetime.MinusInfinity}.kernel(types.Time))
	add(types.TimeTZ, function.Immutable, extractor[int64]{timeTZField, datetime.Infinity, datetime.MinusInfinity}.kernel(types.TimeTZ))
	add(types.Interval, function.Immutable,
		extractor[interval]{intervalField, datetime.IntervalInfinity, datetime.IntervalMinusInfinity}.kernel(types.Interval))
}

func (t stampType) extractor() function.Kernel {
	return extractor[int64]{t.field, datetime.Infinity, datetime.MinusInfinity}.kernel(t.Type)
}

// datePart treats dates as timestamps, so that unlike extract it knows their hours.
func datePart(c *function.Call) error {
	cast := *c
	cast.Out = vector.New(vector.Int)
	if err := mapLast(&cast, datetime.UTC.Midnight); err != nil {
		return err
	}
	cast.Args, cast.Out = []*vector.Vector{c.Args[0], cast.Out}, c.Out
	return local.extractor()(&cast)
}

func unknownUnit(name string, t *types.Type) error {
	return pgerr.New(pgerr.InvalidParameterValue, `unit "%s" not recognized for type %s`, name, t)
}

func unsupportedUnit(name string, t *types.Type) *pgerr.Error {
	return pgerr.New(pgerr.FeatureNotSupported, `unit "%s" not supported for type %s`, name, t)
}

func (e extractor[T]) kernel(t *types.Type) function.Kernel {
	hasDate := t == types.Date || t == types.Timestamp || t == types.TimestampTZ
	return byText(0, func(c *function.Call, name string) error {
		name = strings.ToLower(name)
		unit := datetime.LookupField(name)
		switch f := e.find(c, unit); {
		case unit == datetime.NoUnit, unit == datetime.Reserved && !hasDate:
			return unknownUnit(name, t)
		case f.scaled == nil && f.exact == nil:
			return unsupportedUnit(name, t)
		case c.Out.Kind == vector.Float:
			e.fillFloats(c, f)
		default:
			e.fillNumerics(c, f)
		}
		return nil
	})
}

func (e extractor[T]) sign(value T) int {
	switch value {
	case e.infinity:
		return 1
	case e.minusInfinity:
		return -1
	default:
		return 0
	}
}

func (e extractor[T]) fillFloats(c *function.Call, f field[T]) {
	out := output[float64](c)
	for row, value := range column[T](c.Args[0])[:len(out)] {
		switch sign := e.sign(value); {
		case sign != 0:
			if out[row] = math.Inf(sign); !f.grows {
				c.Out.SetNull(row)
			}
		case f.approximate != nil:
			out[row] = f.approximate(value)
		default:
			out[row] = float64(f.scaled(value))
		}
	}
}

func (e extractor[T]) fillNumerics(c *function.Call, f field[T]) {
	values := column[T](c.Args[0])[:c.Rows]
	if f.scaled != nil && e.fillScaled(c, f, values) {
		return
	}
	c.Out.Reset()
	for row, value := range values {
		switch sign := e.sign(value); {
		case c.IsNull(row) || sign != 0 && !f.grows:
			c.Out.AppendNull()
		case sign != 0:
			c.Out.AppendNumeric(numeric.Inf(sign))
		case f.exact != nil:
			c.Out.AppendNumeric(f.exact(value))
		default:
			c.Out.AppendNumeric(numeric.FromScaled(f.scaled(value), f.scale))
		}
	}
}

// tooLarge is what scaled gives for a value that only exact can serve.
const tooLarge = math.MinInt64

// fillScaled gives up at the first value whose field is not a plain scaled integer.
func (e extractor[T]) fillScaled(c *function.Call, f field[T], values []T) bool {
	out := output[int64](c)[:len(values)]
	c.Out.Scale = f.scale
	for row, value := range values {
		if out[row] = f.scaled(value); e.sign(value) != 0 || out[row] == tooLarge {
			return false
		}
	}
	return true
}
