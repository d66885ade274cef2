package vector

import "github.com/orieldb/oriel/internal/tuning"

// BatchBytes is the usual limit on the text, and other values of varying length, in a batch.
// It counts a value once for each row that has it, as whoever copies the rows must.
// Like BatchRows it is a target: one row may be larger.
var BatchBytes = tuning.Size("vector.BatchBytes", 1<<20, 16)

// VariableBytes returns the total length of rows [lo, hi), if v is laid out as Bytes, and otherwise 0.
func (v *Vector) VariableBytes(lo, hi int) int {
	switch {
	case v == nil || lo == hi || v.Layout() != Bytes:
		return 0
	case len(v.Codes) == 0:
		return v.Offsets[hi] - v.Offsets[lo]
	case v.Constant:
		return len(v.Bytes(lo)) * (hi - lo)
	}
	total, offsets := 0, v.Offsets
	for _, code := range v.Codes[lo:hi] {
		total += offsets[code+1] - offsets[code]
	}
	return total
}

// VariableBytesAtMost bounds VariableBytes, in less time if the dictionary is small.
func (v *Vector) VariableBytesAtMost(lo, hi int) int {
	if v == nil || len(v.Codes) == 0 || len(v.Offsets) > hi-lo {
		return v.VariableBytes(lo, hi)
	}
	longest := 0
	for i := 1; i < len(v.Offsets); i++ {
		longest = max(longest, v.Offsets[i]-v.Offsets[i-1])
	}
	return longest * (hi - lo)
}

// VariableBytes returns the sum of Vector.VariableBytes over the columns.
func (b *Batch) VariableBytes(lo, hi int) int {
	total := 0
	for _, v := range b.Columns {
		total += v.VariableBytes(lo, hi)
	}
	return total
}

// Fit returns the end of the longest run of rows from lo, up to hi, whose VariableBytes are within
// a limit. It takes at least one row.
func (b *Batch) Fit(lo, hi, limit int) int {
	if hi-lo <= 1 {
		return hi
	}
	bound := 0
	for _, v := range b.Columns {
		bound += v.VariableBytesAtMost(lo, hi)
	}
	if bound <= limit {
		return hi
	}
	// The step doubles while the rows fit, and halves when they do not.
	end, total := lo+1, b.VariableBytes(lo, lo+1)
	for step := 1; step > 0 && end < hi; {
		next := min(end+step, hi)
		more := b.VariableBytes(end, next)
		if total+more > limit {
			step /= 2
			continue
		}
		end, total = next, total+more
		step *= 2
	}
	return end
}
