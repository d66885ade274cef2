package function

import (
	"unsafe"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/vector"
)

// Value is a Go type in which a kernel can take or give one row. A string or []byte argument
// aliases its vector: a kernel must clone what it keeps beyond the row.
type Value interface {
	bool | int64 | float64 | numeric.Value | datetime.Interval | string | []byte
}

// accessors returns the functions that read and append rows as T.
func accessors[T Value]() (func(*vector.Vector, int) T, func(*vector.Vector, T)) {
	var get, put any
	switch any(*new(T)).(type) {
	case bool:
		get, put = func(v *vector.Vector, row int) bool { return v.Bools[row] }, (*vector.Vector).AppendBool
	case int64:
		get, put = func(v *vector.Vector, row int) int64 { return v.Ints[row] }, (*vector.Vector).AppendInt
	case float64:
		get, put = func(v *vector.Vector, row int) float64 { return v.Floats[row] }, (*vector.Vector).AppendFloat
	case numeric.Value:
		get, put = (*vector.Vector).Numeric, (*vector.Vector).AppendNumeric
	case datetime.Interval:
		get = func(v *vector.Vector, row int) datetime.Interval { return v.Intervals[row] }
		put = (*vector.Vector).AppendInterval
	case string:
		get, put = BorrowString, (*vector.Vector).AppendString
	case []byte:
		get, put = (*vector.Vector).Bytes, (*vector.Vector).AppendBytes
	}
	return get.(func(*vector.Vector, int) T), put.(func(*vector.Vector, T))
}

// BorrowString returns a row of a Bytes vector without copying it.
// The string is valid only until the vector is reused.
func BorrowString(v *vector.Vector, row int) string {
	value := v.Bytes(row)
	return unsafe.String(unsafe.SliceData(value), len(value))
}

// PerRow makes a kernel of a function that appends exactly one row, or a NULL, to c.Out.
// It is not called for the rows that c.Nulls marks. A cancel takes effect after each row.
func PerRow(f func(c *Call, row int) error) Kernel {
	return func(c *Call) error {
		for row := range c.Rows {
			if c.IsNull(row) {
				c.Out.AppendNull()
				continue
			}
			if err := f(c, row); err != nil {
				return err
			}
			if err := c.Interrupted(); err != nil {
				return err
			}
		}
		return nil
	}
}

// Lift makes a kernel of a function that reads its own arguments. Like Lift1 to Lift3 it pays a few
// indirect calls a row, so the hottest kernels loop over the vectors themselves.
func Lift[R Value](f func(c *Call, row int) (R, error)) Kernel {
	_, put := accessors[R]()
	return PerRow(func(c *Call, row int) error {
		result, err := f(c, row)
		if err == nil {
			put(c.Out, result)
		}
		return err
	})
}

// Lift1 makes a kernel of a function of one value.
func Lift1[A, R Value](f func(A) (R, error)) Kernel {
	a, _ := accessors[A]()
	return Lift(func(c *Call, row int) (R, error) { return f(a(c.Args[0], row)) })
}

// Lift2 makes a kernel of a function of two values.
func Lift2[A, B, R Value](f func(A, B) (R, error)) Kernel {
	a, _ := accessors[A]()
	b, _ := accessors[B]()
	return Lift(func(c *Call, row int) (R, error) { return f(a(c.Args[0], row), b(c.Args[1], row)) })
}

// Lift3 makes a kernel of a function of three values.
func Lift3[A, B, C, R Value](f func(A, B, C) (R, error)) Kernel {
	a, _ := accessors[A]()
	b, _ := accessors[B]()
	third, _ := accessors[C]()
	return Lift(func(c *Call, row int) (R, error) {
		return f(a(c.Args[0], row), b(c.Args[1], row), third(c.Args[2], row))
	})
}
