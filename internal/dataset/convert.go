package dataset

import (
	"bytes"

	"github.com/orieldb/oriel/internal/parquet"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// conversion gives the values of a file's column the type of the table's, mostly by way of their text.
type conversion struct {
	from *types.Type
	to   Column
	env  *types.Env
	// rounds lets a number be rounded, as an assignment does.
	rounds bool

	text, again []byte
	out         vector.Vector
}

// isSame reports whether the vectors of a file's column are right for the table's as they are.
func isSame(from *parquet.Column, to Column) bool {
	if to.Mod != types.NoMod && to.Mod != from.Mod {
		return false
	}
	a, b := from.Type, to.Type
	switch a {
	case b:
		return true
	case types.Int2, types.Int4:
		return b == types.Int4 || b == types.Int8
	case types.Text:
		return b == types.Varchar || b == types.Bytea
	}
	return a == types.Float4 && b == types.Float8
}

func elementOf(t *types.Type) *types.Type {
	for t = t.Underlying(); t.IsArray(); {
		t = t.Elem.Underlying()
	}
	return t
}

// checkConversion refuses the pairs of types for which text would be taken, and mean something else.
func checkConversion(from *parquet.Column, to Column, path string) error {
	a, b := elementOf(from.Type), elementOf(to.Type)
	var reason string
	switch {
	case a.Category == types.CategoryNumeric && b == types.Interval:
		reason = "The file does not say what unit its numbers have."
	case a == types.TimestampTZ && b != a && b.Category == types.CategoryDateTime,
		a == types.Timestamp && (b == types.Time || b == types.TimeTZ):
		reason = "The column would lose a part of the file's values."
	case a == types.Bytea && b != a && from.Type != a:
		reason = "The file's values are lists of bytes."
	default:
		return nil
	}
	return pgerr.New(pgerr.DatatypeMismatch, `column "%s" is of type %s, but file "%s" has %s`,
		to.Name, to.Type, path, from.Type).WithDetail("%s", reason)
}

// apply returns a vector that is valid until the next call.
func (c *conversion) apply(in *vector.Vector) (*vector.Vector, error) {
	if c.out.Kind != c.to.Type.Kind {
		c.out = vector.Vector{Kind: c.to.Type.Kind}
	}
	c.out.Reset()
	for row := range in.Len() {
		var err error
		if in.IsNull(row) {
			err = c.to.Type.AppendNull(c.env, &c.out)
		} else {
			err = c.convert(in, row)
		}
		if err != nil {
			return nil, err
		}
	}
	return &c.out, nil
}

func (c *conversion) convert(in *vector.Vector, row int) error {
	to := c.to.Type.Underlying()
	if c.from == types.Bytea && to != types.Bytea { // Older writers do not mark their strings.
		c.text = append(c.text[:0], in.Bytes(row)...)
		if err := types.ValidateText(c.text); err != nil {
			return err
		}
	} else {
		c.text = c.from.Codec.Format(&parquet.Canonical, c.text[:0], in, row)
	}
	if c.from.Category == types.CategoryNumeric && to.Kind == vector.Int { // An integer takes 12.0.
		if value, err := numeric.Parse(c.text); err == nil && value.IsFinite() && value.IsInteger() {
			c.text = value.Rescale(0).Append(c.text[:0])
		}
	}
	if err := c.to.Type.Codec.Parse(c.env, c.text, c.to.Mod, &c.out); err != nil {
		return err
	}
	if c.loses(in, row, to) {
		return pgerr.New(pgerr.DataException, `type %s would lose a part of the value %s`,
			c.to.Type.NameWith(c.to.Mod), string(c.text))
	}
	return nil
}

func (c *conversion) loses(in *vector.Vector, row int, to *types.Type) bool {
	if c.from == types.Timestamp && to == types.Date {
		return datetime.IsFinite(in.Ints[row]) && in.Ints[row]%datetime.MicrosPerDay != 0
	}
	if c.rounds || c.from.Category != types.CategoryNumeric || to.Category != types.CategoryNumeric {
		return false
	}
	c.again = to.Codec.Format(&parquet.Canonical, c.again[:0], &c.out, row)
	if bytes.Equal(c.text, c.again) {
		return false
	}
	before, err := numeric.Parse(c.text)
	after, otherErr := numeric.Parse(c.again)
	return err == nil && otherErr == nil && numeric.Compare(before, after) != 0
}
