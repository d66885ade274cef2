package builtin

import (
	"math"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// registerEnums adds the functions that list an enum's labels. They need only the type of an argument,
// which is usually NULL.
func registerEnums(r *function.Registry) {
	add := func(name string, result *types.Type, kernel func(*function.Call, int) error, args ...*types.Type) {
		f := r.Scalar(name, args, result, function.PerRow(kernel))
		f.Volatility, f.CalledOnNull = function.Stable, true
	}
	add("enum_first", types.AnyEnum, enumEnd(false), types.AnyEnum)
	add("enum_last", types.AnyEnum, enumEnd(true), types.AnyEnum)
	add("enum_range", types.AnyArray, enumRange, types.AnyEnum)
	add("enum_range", types.AnyArray, enumRange, types.AnyEnum, types.AnyEnum)
}

func enumEnd(last bool) func(*function.Call, int) error {
	return func(c *function.Call, _ int) error {
		switch labels := c.Result.Labels; {
		case len(labels) == 0:
			return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "enum %s contains no values", c.Result)
		case last:
			c.Out.AppendInt(labels[len(labels)-1].Code)
		default:
			c.Out.AppendInt(labels[0].Code)
		}
		return nil
	}
}

func enumRange(c *function.Call, row int) error {
	bounds := [2]int64{math.MinInt64, math.MaxInt64}
	for i, arg := range c.Args {
		if len(c.Args) == 2 && !arg.IsNull(row) {
			bounds[i] = arg.Ints[row]
		}
	}
	codes := vector.New(vector.Int)
	for _, label := range c.Result.Elem.Labels {
		if bounds[0] <= label.Code && label.Code <= bounds[1] {
			codes.AppendInt(label.Code)
		}
	}
	c.Out.EndBytes(types.PackArray(c.Out.BeginBytes(), codes))
	return nil
}
