// Package timeseries is the family of scalar functions for series of times that PostgreSQL lacks:
// buckets, and what fills the gaps between them. It is a part of the server, not an API.
package timeseries

import (
	"slices"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// The names of arguments, which are TimescaleDB's.
const (
	widthName  = "bucket_width"
	timeName   = "ts"
	zoneName   = "timezone"
	originName = "origin"
	offsetName = "offset"
	startName  = "start"
	finishName = "finish"
)

// parameter is an argument of a bucketing function after the width and the time.
type parameter struct {
	name     string
	of       *types.Type
	optional bool
}

// Register adds the family to r.
func Register(r *function.Registry) {
	for _, t := range []*types.Type{types.Int2, types.Int4, types.Int8} {
		addBucketing(r, "time_bucket", t, t)
		addBucketing(r, "time_bucket", t, t, parameter{name: offsetName, of: t})
		addGapFilling(r, t, t)
	}
	for _, t := range []*types.Type{types.Date, types.Timestamp, types.TimestampTZ} {
		addBucketing(r, "time_bucket", types.Interval, t)
		addBucketing(r, "time_bucket", types.Interval, t, parameter{name: originName, of: t})
		addBucketing(r, "time_bucket", types.Interval, t, parameter{name: offsetName, of: types.Interval})
		addGapFilling(r, types.Interval, t)
	}
	zone := parameter{name: zoneName, of: types.Text}
	addBucketing(r, "time_bucket", types.Interval, types.TimestampTZ, zone,
		parameter{originName, types.TimestampTZ, true}, parameter{offsetName, types.Interval, true})
	addGapFilling(r, types.Interval, types.TimestampTZ, zone)

	r.Add(&function.Function{
		Name: "locf", Args: function.Args(types.AnyCompatible, types.AnyCompatible, types.Bool),
		Result: types.AnyCompatible, ArgNames: []string{"value", "prev", "treat_null_as_missing"},
		Defaults: []string{function.NullDefault, "false"},
		GapFill:  function.CarryForward, Supplemental: true, CalledOnNull: true, Scalar: outsideGapFill,
	})
	for _, t := range []*types.Type{types.Int2, types.Int4, types.Int8, types.Float4, types.Float8, types.Numeric} {
		r.Add(&function.Function{
			Name: "interpolate", Args: function.Args(t, types.Record, types.Record), Result: t,
			ArgNames: []string{"value", "prev", "next"}, Defaults: []string{function.NullDefault, function.NullDefault},
			GapFill: function.Interpolate, Supplemental: true, CalledOnNull: true, Scalar: outsideGapFill,
		})
	}
}

// outsideGapFill is the kernel of the functions that the planner turns into columns of a GapFill.
func outsideGapFill(*function.Call) error {
	return pgerr.New(pgerr.FeatureNotSupported, "locf and interpolate need a query that groups by time_bucket_gapfill")
}

func addGapFilling(r *function.Registry, width, t *types.Type, more ...parameter) {
	more = append(more, parameter{startName, t, true}, parameter{finishName, t, true})
	addBucketing(r, "time_bucket_gapfill", width, t, more...).GapFill = function.GapBucket
}

func addBucketing(r *function.Registry, name string, width, t *types.Type, more ...parameter) *function.Function {
	f := &function.Function{
		Name: name, Args: function.Args(width, t), ArgNames: []string{widthName, timeName}, Result: t,
		Supplemental: true,
	}
	for _, p := range more {
		f.Args, f.ArgNames = append(f.Args, p.of), append(f.ArgNames, p.name)
		if p.optional {
			f.Defaults, f.CalledOnNull = append(f.Defaults, function.NullDefault), true
		}
	}
	f.Scalar = func(c *function.Call) error { return bucketRows(c, f) }
	r.Add(f)
	return f
}

// TimeArgument is the position of the time among the arguments of a bucketing function.
const TimeArgument = 1

func bucketRows(c *function.Call, f *function.Function) error {
	c.Out.Resize(c.Rows)
	c.Out.SetNulls(c.Args[TimeArgument].Nulls)
	varies := func(v *vector.Vector) bool { return !v.Constant }
	// Nearly always one set of buckets serves the batch.
	step := c.Rows
	if varies(c.Args[0]) || slices.ContainsFunc(c.Args[TimeArgument+1:], varies) {
		step = 1
	}
	for lo := 0; lo < c.Rows; lo += step {
		var nulls []bool
		if times := c.Args[TimeArgument]; times.MayHaveNulls() {
			nulls = times.Nulls[lo : lo+step]
			if !slices.Contains(nulls, false) {
				continue
			}
		}
		buckets, err := NewBuckets(c.Env, f, c.Args, lo)
		if buckets != nil {
			err = buckets.floorAll(c.Out.Ints[lo:lo+step], c.Args[TimeArgument].Ints[lo:lo+step], nulls)
		}
		if err != nil {
			return err
		}
		for row := lo; buckets == nil && row < lo+step; row++ {
			c.Out.SetNull(row)
		}
	}
	return nil
}
