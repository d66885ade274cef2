package exec

import (
	"slices"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/tablescan"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// maxJoinKeys bounds the keys of a join's table that a scan is offered for its indexes and partitions.
const maxJoinKeys = 1 << 16

// scanKeys returns the values that a scan's filter, and the joins above it, want of its columns.
// none says that one of them wants no value at all.
func (x *scope) scanKeys(n *plan.Scan) (keys []tablescan.Keys, none bool) {
	for _, key := range n.Keys {
		if values := x.keyValues(key); values != nil {
			keys = append(keys, tablescan.Keys{Ordinal: key.Ordinal, Values: values})
		}
	}
	for _, filtered := range n.RuntimeFilters {
		for f := x.filters; f != nil; f = f.parent {
			if f.name == filtered.Filter && f.keys.Len() <= maxJoinKeys {
				ordinal := n.Ordinals[slices.Index(n.Columns, filtered.Column)]
				keys = append(keys, tablescan.Keys{Ordinal: ordinal, Values: f.keys})
				break
			}
		}
	}
	return keys, slices.ContainsFunc(keys, func(k tablescan.Keys) bool { return k.Values.Len() == 0 })
}

// keyValues returns nil if a value fails. That is for the filter to report, if a row gets so far.
func (x *scope) keyValues(key plan.ScanKey) *vector.Vector {
	t := key.Values[0].Type().Underlying()
	if key.Array {
		t = t.Elem
	}
	values := vector.New(t.Kind)
	for _, e := range key.Values {
		value, err := eval.Scalar(x.ctx, e)
		switch {
		case err != nil:
			return nil
		case value.IsNull(0):
		case key.Array:
			var array types.Array
			array.Unpack(t, value.Bytes(0))
			values.Append(&array.Elems, 0, array.Elems.Len())
		default:
			values.AppendRow(value, 0)
		}
	}
	return values
}
