package text

import (
	"bytes"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func (f family) registerSplitting() {
	f.add("split_part", args(text, text, integer), text, function.Lift3(splitPart))
	for _, list := range [][]*types.Type{{text, text}, {text, text, text}} {
		f.add("string_to_array", list, text.Array, splitToArray(splitString)).CalledOnNull = true
		f.Add(&function.Function{Name: "string_to_table", Args: list, Result: text, CalledOnNull: true, Set: splitToTable(splitString)})
	}
}

func splitPart(s, delimiter []byte, n int64) ([]byte, error) {
	if n == 0 {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "field position must not be zero")
	}
	if len(delimiter) == 0 {
		if n == 1 || n == -1 {
			return s, nil
		}
		return nil, nil
	}
	if n < 0 {
		n += int64(bytes.Count(s, delimiter)) + 2
	}
	for found := true; found && n > 0; n-- {
		var field []byte
		if field, s, found = bytes.Cut(s, delimiter); n == 1 {
			return field, nil
		}
	}
	return nil, nil
}

// splitter appends the pieces of a row's first argument to out, and calls added after each.
type splitter func(c *function.Call, row int, out *vector.Vector, added func() error) error

func splitToTable(split splitter) function.SetKernel {
	return function.Yielding(func(c *function.Call, row int, w *function.SetWriter) error {
		if c.Args[0].IsNull(row) {
			return nil
		}
		return split(c, row, w.Columns[0], w.EndRow)
	})
}

func splitToArray(split splitter) function.Kernel {
	return func(c *function.Call) error {
		pieces := vector.New(vector.Bytes)
		added := func() error {
			if pieces.Len() > types.MaxElements {
				return types.ErrArraySize
			}
			return nil
		}
		return function.PerRow(func(c *function.Call, row int) error {
			if c.NullIfAnyNull(row, 0) {
				return nil
			}
			pieces.Reset()
			if err := split(c, row, pieces, added); err != nil {
				return err
			}
			return c.EndValue(types.PackArray(c.Out.BeginBytes(), pieces))
		})(c)
	}
}

// splitString cuts at a delimiter, or between all characters if that is NULL.
func splitString(c *function.Call, row int, out *vector.Vector, added func() error) error {
	s, delimiter := c.Args[0].Bytes(row), c.Args[1].Bytes(row)
	hasNullSpelling := len(c.Args) == 3 && !c.Args[2].IsNull(row)
	for more := len(s) > 0; more; {
		piece := s
		switch {
		case c.Args[1].IsNull(row):
			piece = s[:characters.first(s)]
			s = s[len(piece):]
			more = len(s) > 0
		case len(delimiter) == 0:
			more = false
		default:
			piece, s, more = bytes.Cut(s, delimiter)
		}
		if hasNullSpelling && bytes.Equal(piece, c.Args[2].Bytes(row)) {
			out.AppendNull()
		} else {
			out.AppendBytes(piece)
		}
		if err := added(); err != nil {
			return err
		}
	}
	return nil
}
