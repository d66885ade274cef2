package fold

import (
	"bytes"

	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/call"
)

// bestText is the state of min or max of text. It refers to a row of the input, and copies nothing.
type bestText struct {
	// word is the text's first bytes, mapped so that the least is the best. Most comparisons end with it.
	word int64
	// text is nil if there is no row.
	text []byte
}

func leastText(a, b bestText) bestText {
	if a.word < b.word || a.word == b.word && wins(a.text, b.text, -1) {
		return a
	}
	return b
}

func greatestText(a, b bestText) bestText {
	if a.word < b.word || a.word == b.word && wins(a.text, b.text, 1) {
		return a
	}
	return b
}

// wins reports whether a compares with b as the sign says, or is the only one that is there.
func wins(a, b []byte, sign int) bool { return b == nil || a != nil && bytes.Compare(a, b) == sign }

func textKernels(best func(a, b bestText) bestText) *kernels[bestText] {
	return &kernels[bestText]{
		empty:    bestText{word: none},
		fold:     func(s bestText, rows []bestText) bestText { return foldWith(s, rows, best) },
		scan:     func(dst, rows []bestText, s bestText) { scanWith(dst, rows, s, best) },
		scanBack: func(dst, rows []bestText, s bestText) { scanBackWith(dst, rows, s, best) },
		zip:      func(dst, src []bestText) { zipWith(dst, src, best) },
		merge:    func(dst, src []bestText, slots, from []int32) { mergeWith(dst, src, slots, from, best) },
		detach:   func(s bestText) bestText { return bestText{s.word, bytes.Clone(s.text)} },
	}
}

var leastTextKernels, greatestTextKernels = textKernels(leastText), textKernels(greatestText)

// textExtremes is min and max of values that compare as their bytes.
func textExtremes(isMax bool) *family[bestText] {
	f := &family[bestText]{kernels: leastTextKernels, takesStrings: true}
	flip := int64(0)
	if isMax {
		f.kernels, flip = greatestTextKernels, -1
	}
	f.lift = func(dst []bestText, args []*vector.Vector, rejected []bool) bool {
		for row := range dst {
			switch text := args[0].Bytes(row); {
			case row < len(rejected) && rejected[row]:
				dst[row] = f.empty
			case len(text) == 0:
				dst[row] = bestText{radix.PrefixWord(nil) ^ flip, []byte{}}
			default:
				dst[row] = bestText{radix.PrefixWord(text) ^ flip, text}
			}
		}
		return true
	}
	var results call.SharedResults
	f.finish = func(states []bestText, _ int32, out *vector.Vector) {
		results.Reset(vector.Bytes)
		var last []byte
		for _, s := range states {
			switch {
			case s.text == nil:
				results.Values.AppendNull()
			case len(last) == 0 || len(s.text) != len(last) || &s.text[0] != &last[0]:
				results.Values.AppendBytes(s.text)
			}
			last = s.text
			results.Add()
		}
		out.View(results.Vector(), 0, len(states))
	}
	return f
}
