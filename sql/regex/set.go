package regex

import (
	"cmp"
	"slices"
	"unicode/utf8"
)

// runeSet is a union of inclusive ranges.
type runeSet []runeRange

type runeRange struct{ lo, hi rune }

const lastRune = 0x7FFFFFFE

var namedClasses = map[string]runeSet{
	"alnum":  {{'0', '9'}, {'A', 'Z'}, {'a', 'z'}},
	"alpha":  {{'A', 'Z'}, {'a', 'z'}},
	"ascii":  {{0, 0x7F}},
	"blank":  {{'\t', '\t'}, {' ', ' '}},
	"cntrl":  {{0, 0x1F}, {0x7F, 0x9F}},
	"digit":  {{'0', '9'}},
	"graph":  {{'!', '~'}},
	"lower":  {{'a', 'z'}},
	"print":  {{' ', '~'}},
	"punct":  {{'!', '/'}, {':', '@'}, {'[', '`'}, {'{', '~'}},
	"space":  {{'\t', '\r'}, {' ', ' '}},
	"upper":  {{'A', 'Z'}},
	"word":   {{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}},
	"xdigit": {{'0', '9'}, {'A', 'F'}, {'a', 'f'}},
}

func (s runeSet) has(r rune) bool {
	return slices.ContainsFunc(s, func(within runeRange) bool { return within.lo <= r && r <= within.hi })
}

func (s runeSet) complement() runeSet {
	var gaps runeSet
	next := rune(0)
	for _, r := range slices.SortedFunc(slices.Values(s), func(a, b runeRange) int { return cmp.Compare(a.lo, b.lo) }) {
		if next < r.lo {
			gaps = append(gaps, runeRange{next, r.lo - 1})
		}
		next = max(next, r.hi+1)
	}
	if next <= lastRune {
		gaps = append(gaps, runeRange{next, lastRune})
	}
	return gaps
}

// withBothCases adds the other case of each letter.
func (s runeSet) withBothCases() runeSet {
	both := slices.Clone(s)
	for _, r := range s {
		for _, first := range [...]rune{'A', 'a'} {
			if lo, hi := max(r.lo, first), min(r.hi, first+'z'-'a'); lo <= hi {
				both = append(both, runeRange{lo ^ 0x20, hi ^ 0x20})
			}
		}
	}
	return both
}

// alphabet divides all characters into the classes that an expression cannot tell apart.
// One more class, the last, stands for the end of the text.
type alphabet struct {
	// firsts has the first character of each class.
	firsts []rune
	kinds  []neighbour
	ascii  [utf8.RuneSelf]uint8
}

func newAlphabet(sets []runeSet, words runeSet) alphabet {
	a := alphabet{firsts: []rune{0, '\n', '\n' + 1}}
	for _, set := range append(sets, words) {
		for _, r := range set {
			a.firsts = append(a.firsts, r.lo, r.hi+1)
		}
	}
	slices.Sort(a.firsts)
	a.firsts = slices.Compact(a.firsts)
	for _, first := range a.firsts {
		kind := other
		if first == '\n' {
			kind = newline
		} else if words.has(first) {
			kind = word
		}
		a.kinds = append(a.kinds, kind)
	}
	a.kinds = append(a.kinds, edge)
	for c := range a.ascii {
		a.ascii[c] = uint8(a.classOf(rune(c)))
	}
	return a
}

func (a *alphabet) classOf(r rune) int {
	class, found := slices.BinarySearch(a.firsts, r)
	if !found {
		class--
	}
	return class
}

// at returns the class and the size of the character at an offset.
func (a *alphabet) at(text []byte, offset int) (class, size int) {
	if offset < len(text) && text[offset] < utf8.RuneSelf {
		return int(a.ascii[text[offset]]), 1
	}
	return a.beyondASCII(text[offset:])
}

func (a *alphabet) beyondASCII(rest []byte) (class, size int) {
	if len(rest) == 0 {
		return len(a.firsts), 1
	}
	r, size := utf8.DecodeRune(rest)
	return a.classOf(r), size
}

func (a *alphabet) before(text []byte, offset int) neighbour {
	switch {
	case offset == 0:
		return edge
	case text[offset-1] >= utf8.RuneSelf:
		return other
	default:
		return a.kinds[a.ascii[text[offset-1]]]
	}
}
