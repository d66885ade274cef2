// Package format is the family of functions that write and read numbers and times by a template:
// to_char, to_number, to_date and to_timestamp, in the C locale. It is a part of the server, not an API.
package format

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// Register adds the family to r.
func Register(r *function.Registry) {
	add := func(name string, from, to *types.Type, kernel function.Kernel) *function.Function {
		return r.Scalar(name, function.Args(from, types.Text), to, kernel)
	}
	for _, t := range []*types.Type{types.Int4, types.Int8, types.Float4, types.Float8, types.Numeric} {
		add("to_char", t, types.Text, templated(compileNumber, writeNumber))
	}
	add("to_number", types.Text, types.Numeric, templated(compileNumber, readNumber))
	add("to_char", types.Timestamp, types.Text, templated(compileTime, writeTime))
	add("to_char", types.Interval, types.Text, templated(compileTime, writeTime))
	add("to_char", types.TimestampTZ, types.Text, templated(compileTime, writeTime)).Volatility = function.Stable
	add("to_date", types.Text, types.Date, templated(compileTime, readDate)).Volatility = function.Stable
	add("to_timestamp", types.Text, types.TimestampTZ, templated(compileTime, readTimestamp)).Volatility = function.Stable
}

// templated makes a kernel that compiles its second argument only when that changes.
func templated[T any](compile func(string) (*T, error), apply func(c *function.Call, row int, template *T) error) function.Kernel {
	type cache struct {
		text     string
		template *T
	}
	return function.PerRow(func(c *function.Call, row int) (err error) {
		last := function.Scratch[cache](c)
		if last.template == nil || string(c.Args[1].Bytes(row)) != last.text {
			last.text = c.Args[1].Text(row)
			if last.template, err = compile(last.text); err != nil {
				return err
			}
		}
		return apply(c, row, last.template)
	})
}
