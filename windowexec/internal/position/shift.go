package position

import (
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/sql/vector"
)

// shift is lead with a constant step, for values that are words. It copies the rows as one stretch, and then
// mends those that reached out of their partition. It returns nil for any other call.
func (l *lead) shift(step int64) *vector.Vector {
	c, fallback := l.cursor, l.fallback.Constant
	if l.value.Faults != nil || l.fallback.Present() && fallback == nil {
		return nil
	}
	if kind := l.value.Type.Kind; kind != vector.Int && kind != vector.Float && kind != vector.Numeric {
		return nil
	}
	lo := min(max(int64(c.Lo)+step, 0), int64(c.End()))
	hi := min(max(int64(c.Hi)+step, 0), int64(c.End()))
	if lo == hi {
		return nil
	}
	stretch, out := &l.stretch, &l.shifted
	c.Read(l.value, int32(lo), int32(hi), stretch)
	hasDefault := fallback != nil && !fallback.IsNull(0)
	if stretch.Scale == vector.MixedScale || hasDefault && fallback.Scale != stretch.Scale {
		return nil
	}
	out.Kind = stretch.Kind
	out.Resize(c.Len())
	out.Scale = stretch.Scale
	first, words := lo-step-int64(c.Lo), wordsOf(out)
	copy(words[first:], wordsOf(stretch))
	var nulls []bool
	if stretch.MayHaveNulls() || !hasDefault {
		nulls = out.NullMask()
		copy(nulls[first:], stretch.Nulls)
	}
	var filler int64
	if hasDefault {
		filler = wordsOf(fallback)[0]
	}
	for _, part := range c.Parts {
		from, to := max(int64(part.End)-step, int64(part.Lo)), int64(part.Hi)
		if step < 0 {
			from, to = int64(part.Lo), min(int64(part.Start)-step, int64(part.Hi))
		}
		for row := from - int64(c.Lo); row < to-int64(c.Lo); row++ {
			words[row] = filler
			if nulls != nil {
				nulls[row] = !hasDefault
			}
		}
	}
	return out
}

func wordsOf(v *vector.Vector) []int64 {
	if v.Kind == vector.Float {
		return radix.FloatWords(v.Floats)
	}
	return v.Ints
}
