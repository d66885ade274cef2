package types

import (
	"container/heap"
	"encoding/binary"
	"iter"
)

// A multirange can be larger than memory, if range_agg made it. What is here reads one a range at a time.

// splitHeader returns the Storage of a packed multirange's subtype, and its packed cuts.
func splitHeader(data []byte) (storage *Type, cuts []byte) {
	oid, n := binary.Uvarint(data)
	return ByOID(OID(oid)), data[n:]
}

// next returns the first of some packed cuts, and the others.
func (c *Cutter) next(storage *Type, data []byte) (cut Cut, rest []byte) {
	side := Side(data[0])
	if side == BelowAll || side == AboveAll {
		return Beyond(side), data[1:]
	}
	c.value.Kind = storage.Kind
	c.value.Reset()
	rest = c.value.Unpack(data[1:])
	return c.At(side, storage, &c.value, 0), rest
}

// Ranges yields the two cuts of each range of a multirange. It resets c for each.
func (c *Cutter) Ranges(data []byte) iter.Seq[[]Cut] {
	return func(yield func([]Cut) bool) {
		for storage, rest := splitHeader(data); len(rest) > 0; {
			c.Reset()
			var lower, upper Cut
			lower, rest = c.next(storage, rest)
			upper, rest = c.next(storage, rest)
			if c.cuts = append(c.cuts, lower, upper); !yield(c.cuts) {
				return
			}
		}
	}
}

// copyOver returns a copy of c in the memory of another cut, which is itself such a copy, or zero.
func (c Cut) copyOver(old Cut) Cut {
	return Cut{Side: c.Side, Value: append(old.Value[:0], c.Value...), key: append(old.key[:0], c.key...)}
}

// rangeRun is a place in the packed cuts of a multirange: its next lower bound, and what follows that.
type rangeRun struct {
	lower  Cut
	rest   []byte
	number int
}

// rangeRuns is a heap that has the lowest bound first and, of equal ones, that of the earliest run.
type rangeRuns []*rangeRun

func (h rangeRuns) Len() int      { return len(h) }
func (h rangeRuns) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *rangeRuns) Push(run any) { *h = append(*h, run.(*rangeRun)) }

func (h rangeRuns) Less(i, j int) bool {
	order := h[i].lower.Compare(h[j].lower)
	return order < 0 || order == 0 && h[i].number < h[j].number
}

func (h *rangeRuns) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// AppendUnion appends the packed cuts of the union of multiranges, each given by its packed cuts and not empty.
// They are no longer than those together.
func (f *RangeFamily) AppendUnion(dst []byte, multiranges [][]byte) []byte {
	var cutter Cutter
	storage := f.Subtype.Storage()
	advance := func(run *rangeRun) {
		var lower Cut
		lower, run.rest = cutter.next(storage, run.rest)
		run.lower = lower.copyOver(run.lower)
	}
	var runs rangeRuns
	for number, cuts := range multiranges {
		run := &rangeRun{rest: cuts, number: number}
		cutter.Reset()
		advance(run)
		heap.Push(&runs, run)
	}
	// end is the upper bound of the range whose lower bound was appended last.
	var end Cut
	for isFirst := true; len(runs) > 0; isFirst = false {
		cutter.Reset()
		run := runs[0]
		var upper Cut
		upper, run.rest = cutter.next(storage, run.rest)
		switch {
		case isFirst:
			dst = run.lower.appendTo(dst)
			end = upper.copyOver(end)
		case end.Compare(run.lower) < 0:
			dst = run.lower.appendTo(end.appendTo(dst))
			end = upper.copyOver(end)
		case end.Compare(upper) < 0:
			end = upper.copyOver(end)
		}
		if len(run.rest) > 0 {
			advance(run)
			heap.Fix(&runs, 0)
		} else if heap.Pop(&runs); len(runs) == 0 {
			dst = end.appendTo(dst)
		}
	}
	return dst
}
