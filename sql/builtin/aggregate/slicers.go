package aggregate

import (
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// stringSlicer is the Slicer of string_agg.
type stringSlicer struct {
	// data has each value behind its delimiter.
	data []byte
	// starts[row] is where the first value from that row on begins, if there is one.
	// ends[row] is where the values before that row end.
	starts, ends []int
	// counts[row] is the number of values before that row: an empty one leaves no trace in data.
	counts []int32
}

func newStringSlicer() function.Slicer { return new(stringSlicer) }

func (s *stringSlicer) Load(args []*vector.Vector) {
	values, delimiters := args[0], args[1]
	rows := values.Len()
	s.starts, s.ends = alloc.Resize(s.starts, rows+1), alloc.Resize(s.ends, rows+1)
	s.counts = alloc.Resize(s.counts, rows+1)
	data, count := s.data[:0], int32(0)
	waiting := 0 // the first row whose start is not known yet
	for row := range rows {
		s.ends[row], s.counts[row] = len(data), count
		if values.IsNull(row) {
			continue
		}
		if !delimiters.IsNull(row) {
			data = append(data, delimiters.Bytes(row)...)
		}
		for ; waiting <= row; waiting++ {
			s.starts[waiting] = len(data)
		}
		data = append(data, values.Bytes(row)...)
		count++
	}
	s.ends[rows], s.counts[rows] = len(data), count
	s.data = data
}

func (s *stringSlicer) AppendResult(lo, hi int, out *vector.Vector) {
	if s.counts[lo] == s.counts[hi] {
		out.AppendNull()
		return
	}
	out.AppendBytes(s.data[s.starts[lo]:s.ends[hi]])
}

// elementSlicer is the Slicer of array_agg, for elements that are not arrays.
type elementSlicer struct {
	packed []byte
	// offsets has the start of each row in packed, and then the end.
	offsets []int
}

func newElementSlicer() function.Slicer { return new(elementSlicer) }

func (s *elementSlicer) Load(args []*vector.Vector) {
	s.packed, s.offsets = s.packed[:0], append(s.offsets[:0], 0)
	for row := range args[0].Len() {
		s.packed = args[0].Pack(s.packed, row)
		s.offsets = append(s.offsets, len(s.packed))
	}
}

func (s *elementSlicer) AppendResult(lo, hi int, out *vector.Vector) {
	header := types.PackDims(out.BeginBytes(), types.Dim{Length: int32(hi - lo), Lower: 1})
	out.EndBytes(append(header, s.packed[s.offsets[lo]:s.offsets[hi]]...))
}
