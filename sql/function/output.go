package function

import (
	"github.com/orieldb/oriel/internal/overflow"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// InPlace sizes c.Out for a kernel that writes straight into its slice, and gives it c.Nulls.
func (c *Call) InPlace() *vector.Vector {
	c.Out.Resize(c.Rows)
	c.Out.SetNulls(c.Nulls)
	return c.Out
}

// ErrTooLarge refuses a value of more than types.MaxValueBytes.
var ErrTooLarge = pgerr.New(pgerr.ProgramLimitExceeded, "requested length too large")

// Appending makes a kernel of a function that appends the bytes of one row to dst.
func Appending(f func(c *Call, row int, dst []byte) ([]byte, error)) Kernel {
	return PerRow(func(c *Call, row int) error {
		extended, err := f(c, row, c.Out.BeginBytes())
		if err != nil {
			return err
		}
		return c.EndValue(extended)
	})
}

// EndValue is c.Out.EndBytes for a value that may have grown too large.
func (c *Call) EndValue(extended []byte) error {
	if err := c.Afford(len(extended) - len(c.Out.Data)); err != nil {
		return err
	}
	c.Out.EndBytes(extended)
	return nil
}

// Afford refuses a value of the given size if it is too large for its type, or would take the
// batch past the memory that is free. A kernel that can multiply its input asks before it allocates.
func (c *Call) Afford(size int) error {
	switch {
	case size > types.MaxValueBytes:
		return ErrTooLarge
	case c.Memory == nil, overflow.HasRoom(c.Out.Data, size):
		return nil
	}
	return c.Memory.Afford(len(c.Out.Data) + size)
}

// NullIfAnyNull appends a NULL to c.Out, and says so, if one of the given arguments is NULL.
// It serves functions that are CalledOnNull for the sake of their other arguments.
func (c *Call) NullIfAnyNull(row int, args ...int) bool {
	for _, arg := range args {
		if arg < len(c.Args) && c.Args[arg].IsNull(row) {
			c.Out.AppendNull()
			return true
		}
	}
	return false
}

// Operand is one argument of one row.
type Operand struct {
	Type   *types.Type
	Vector *vector.Vector
	Row    int
}

// IsNull reports whether the argument is NULL.
func (o Operand) IsNull() bool { return o.Vector.IsNull(o.Row) }

// AppendText appends the text form of the argument, which is nothing for NULL.
func (o Operand) AppendText(env *types.Env, dst []byte) []byte {
	if o.IsNull() {
		return dst
	}
	return o.Type.Codec.Format(env, dst, o.Vector, o.Row)
}

// Variadic lists the variadic arguments of a row, whether they came one by one or as an array.
// It belongs in a kernel's scratch space.
type Variadic struct {
	operands []Operand
	array    types.Array
}

// Operands returns the arguments from first on, which are valid until the next call.
// It fails if they are to come from an array that is NULL.
func (v *Variadic) Operands(c *Call, first, row int) (operands []Operand, ok bool) {
	v.operands = v.operands[:0]
	if !c.Spread {
		for i := first; i < len(c.Args); i++ {
			v.operands = append(v.operands, Operand{c.ArgTypes[i], c.Args[i], row})
		}
		return v.operands, true
	}
	if c.Args[first].IsNull(row) {
		return nil, false
	}
	elem := c.ArgTypes[first].Elem
	v.array.Unpack(elem, c.Args[first].Bytes(row))
	for i := range v.array.Elems.Len() {
		v.operands = append(v.operands, Operand{elem, &v.array.Elems, i})
	}
	return v.operands, true
}

// SetWriter gathers the rows of a set into batches.
type SetWriter struct {
	// Columns take the next row, which EndRow completes.
	Columns []*vector.Vector
	call    *Call
	batch   vector.Batch
	emit    func(*vector.Batch) error
}

// Yielding makes a kernel of a function that writes a set row by row.
func Yielding(f func(c *Call, row int, w *SetWriter) error) SetKernel {
	type scratch struct {
		writer SetWriter
		call   Call
	}
	return func(c *Call, row int, emit func(*vector.Batch) error) error {
		s := Scratch[scratch](c)
		w, own := &s.writer, s.call.Scratch
		s.call = *c
		s.call.Scratch = own
		if w.call == nil {
			for _, column := range c.Columns {
				w.Columns = append(w.Columns, vector.New(column.Type.Kind))
			}
			if len(c.Columns) == 0 {
				w.Columns = append(w.Columns, vector.New(c.Result.Kind))
			}
			w.call, w.batch.Columns = &s.call, w.Columns
		}
		w.emit = emit
		w.batch.Reset()
		if err := f(&s.call, row, w); err != nil || w.batch.Rows == 0 {
			return err
		}
		return emit(&w.batch)
	}
}

// EndRow completes the row that was appended to each of Columns.
func (w *SetWriter) EndRow() error {
	w.batch.Rows++
	if w.batch.Rows < vector.BatchRows && w.batch.VariableBytes(0, w.batch.Rows) < vector.BatchBytes {
		return nil
	}
	defer w.batch.Reset()
	if err := w.call.Context.Err(); err != nil {
		return err
	}
	return w.emit(&w.batch)
}
