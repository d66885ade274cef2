package temporal

import (
	"bytes"
	"slices"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/vector"
)

// fixed is a type that a vector holds in a plain slice.
type fixed interface {
	bool | int64 | float64 | interval
}

func column[T fixed](v *vector.Vector) []T {
	for _, slice := range []any{&v.Ints, &v.Intervals, &v.Floats, &v.Bools} {
		if values, ok := slice.(*[]T); ok {
			return *values
		}
	}
	return nil
}

// output sizes the result, marks its NULLs, and returns its values for the kernel to fill.
func output[T fixed](c *function.Call) []T {
	c.Out.Resize(c.Rows)
	c.Out.SetNulls(c.Nulls)
	return column[T](c.Out)
}

// mapLast fills the result from the last argument.
func mapLast[A, R fixed](c *function.Call, f func(A) (R, error)) (err error) {
	out := output[R](c)
	for row, a := range column[A](c.Args[len(c.Args)-1])[:len(out)] {
		if out[row], err = f(a); err != nil && !c.IsNull(row) {
			return err
		}
	}
	return nil
}

func unary[A, R fixed](f func(A) (R, error)) function.Kernel {
	return func(c *function.Call) error { return mapLast(c, f) }
}

func total[A, R fixed](f func(A) R) function.Kernel {
	return unary(func(a A) (R, error) { return f(a), nil })
}

func binary[A, B, R fixed](f func(A, B) (R, error)) function.Kernel {
	return func(c *function.Call) error { return mapPairs(c, f) }
}

func mapPairs[A, B, R fixed](c *function.Call, f func(A, B) (R, error)) (err error) {
	out := output[R](c)
	left, right := column[A](c.Args[0])[:len(out)], column[B](c.Args[1])[:len(out)]
	for row := range out {
		if out[row], err = f(left[row], right[row]); err != nil && !c.IsNull(row) {
			return err
		}
	}
	return nil
}

// inZone makes a kernel of a function of one value on the clocks of a type.
func inZone(t stampType, f func(*datetime.Zone, int64) (int64, error)) function.Kernel {
	return func(c *function.Call) error {
		zone := t.zone(c)
		return mapLast(c, func(value int64) (int64, error) { return f(zone, value) })
	}
}

// swapped makes the kernel for the operands in the other order.
func swapped(kernel function.Kernel) function.Kernel {
	return func(c *function.Call) error {
		reversed := *c
		reversed.Args = []*vector.Vector{c.Args[1], c.Args[0]}
		return kernel(&reversed)
	}
}

// byText runs a kernel on each stretch of rows over which a text argument, such as a unit or a
// zone, stays the same. That is nearly always the whole batch, so the text is looked up once.
// The kernel does not get the argument itself.
func byText(position int, kernel func(c *function.Call, text string) error) function.Kernel {
	return func(c *function.Call) error {
		texts := c.Args[position]
		part := *c
		part.Args = slices.Delete(slices.Clone(c.Args), position, position+1)
		if texts.Constant && c.Rows > 0 && (len(c.Nulls) == 0 || slices.Contains(c.Nulls, false)) {
			return kernel(&part, texts.Text(0))
		}
		others, views := part.Args, make([]*vector.Vector, len(part.Args))
		part.Args, part.Nulls, part.Out = views, nil, vector.New(c.Out.Kind)
		for lo, hi := 0, 1; lo < c.Rows; lo, hi = hi, hi+1 {
			if c.IsNull(lo) {
				c.Out.AppendNull()
				continue
			}
			for hi < c.Rows && !c.IsNull(hi) && bytes.Equal(texts.Bytes(hi), texts.Bytes(lo)) {
				hi++
			}
			for i, arg := range others {
				views[i] = arg.Slice(lo, hi)
			}
			part.Rows = hi - lo
			part.Out.Reset()
			if err := kernel(&part, texts.Text(lo)); err != nil {
				return err
			}
			c.Out.Append(part.Out, 0, part.Rows)
		}
		return nil
	}
}

// byZone is byText for the name of a zone.
func byZone(position int, kernel func(c *function.Call, zone datetime.NamedZone) error) function.Kernel {
	return byText(position, func(c *function.Call, name string) error {
		zone, err := c.Env.Time.ZoneNamed(name)
		if err != nil {
			return err
		}
		return kernel(c, zone)
	})
}
