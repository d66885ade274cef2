package ranges

import (
	"slices"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// Constructors returns the functions that make a value of a range or multirange type, and have its name.
func Constructors(t *types.Type) (list []*function.Function) {
	add := func(kernel func(*function.Call, int) error, args ...*types.Type) *function.Function {
		f := &function.Function{
			Schema: t.Schema, Name: t.Name, Args: args, Result: t, Scalar: function.PerRow(kernel),
			CalledOnNull: t.IsRange(),
		}
		list = append(list, f)
		return f
	}
	if subtype := t.Ranges.Subtype; t.IsRange() {
		add(rangeOf, subtype, subtype)
		add(rangeOf, subtype, subtype, types.Text)
		return list
	}
	add(multirangeOf)
	add(multirangeOf, t.Ranges.Range).Variadic = true
	return list
}

func rangeOf(c *function.Call, row int) error {
	flags := "[)"
	if len(c.Args) == 3 {
		if c.Args[2].IsNull(row) {
			return pgerr.New(pgerr.DataException, "range constructor flags argument must not be null")
		}
		flags = function.BorrowString(c.Args[2], row)
	}
	if !slices.Contains([]string{"[)", "[]", "(]", "()"}, flags) {
		return pgerr.New(pgerr.SyntaxError, "invalid range bound flags").
			WithHint(`Valid values are "[]", "[)", "(]", and "()".`)
	}
	s, family := begin(c), c.Result.Ranges
	bounds := [2]types.Cut{types.Beyond(types.BelowAll), types.Beyond(types.AboveAll)}
	for i := range bounds {
		if !c.Args[i].IsNull(row) {
			bounds[i] = s.At(types.SideOf(i == 0, flags[i] == "[]"[i]), family.Subtype, c.Args[i], row)
		}
	}
	cuts, err := family.Between(&s.Cutter, bounds[0], bounds[1])
	if err != nil {
		return err
	}
	return put(c, cuts...)
}

func multirangeOf(c *function.Call, row int) error {
	s := begin(c)
	members, _ := s.variadic.Operands(c, 0, row) // The function is strict.
	var all []types.Cut
	for _, member := range members {
		if member.IsNull() {
			return errNullMember
		}
		all = append(all, s.Unpack(member.Vector.Bytes(member.Row))...)
	}
	return put(c, types.MergeRanges(all)...)
}

var errNullMember = pgerr.New(pgerr.NullValueNotAllowed, "multirange values cannot contain null members")
