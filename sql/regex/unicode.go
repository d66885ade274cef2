package regex

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// unicodeClasses are the named classes under a collation that knows all of Unicode's letters.
var unicodeClasses = sync.OnceValue(func() map[string]runeSet {
	classes := maps.Clone(namedClasses)
	classes["alpha"] = setOf(unicode.Letter)
	classes["alnum"] = slices.Concat(classes["alpha"], namedClasses["digit"])
	classes["word"] = slices.Concat(classes["alnum"], runeSet{{'_', '_'}})
	classes["lower"] = setOf(unicode.Lower)
	classes["upper"] = setOf(unicode.Upper)
	classes["space"] = setOf(unicode.White_Space)
	classes["punct"] = setOf(unicode.Punct, unicode.Symbol)
	classes["graph"] = setOf(unicode.Letter, unicode.Mark, unicode.Number, unicode.Punct, unicode.Symbol)
	classes["print"] = slices.Concat(classes["graph"], setOf(unicode.Zs))
	return classes
})

func setOf(tables ...*unicode.RangeTable) (set runeSet) {
	add := func(lo, hi, stride rune) {
		if stride == 1 {
			set = append(set, runeRange{lo, hi})
			return
		}
		for r := lo; r <= hi; r += stride {
			set = append(set, runeRange{r, r})
		}
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return set.complement().complement() // That sorts the ranges, and joins those that touch.
}

// class returns a named class, or nil. The caller must not change it.
func (o *Options) class(name string) runeSet {
	if o.Unicode {
		return slices.Clip(unicodeClasses()[name])
	}
	return namedClasses[name]
}

// inAnyCase adds to a set the other cases of its letters, if case is ignored.
func (o *Options) inAnyCase(set runeSet) runeSet {
	switch {
	case !o.IgnoreCase:
		return set
	case !o.Unicode:
		return set.withBothCases()
	}
	both := slices.Clone(set)
	for _, within := range set {
		for _, cased := range unicode.CaseRanges {
			for r := max(within.lo, rune(cased.Lo)); r <= min(within.hi, rune(cased.Hi)); r++ {
				lower, upper := unicode.ToLower(r), unicode.ToUpper(r)
				both = append(both, runeRange{lower, lower}, runeRange{upper, upper})
			}
		}
	}
	return both.complement().complement()
}

// wordCharacters returns what the edges of words lie between. Unicode's letters split an alphabet
// into over a thousand classes, so they are left out for a pattern that cannot ask for such an edge.
func (o *Options) wordCharacters(pattern string) runeSet {
	for _, edge := range []string{`\m`, `\M`, `\y`, `\Y`, "[:<:]", "[:>:]"} {
		if strings.Contains(pattern, edge) {
			return o.class("word")
		}
	}
	return namedClasses["word"]
}

// sameInAnyCase returns the test by which a back reference ignores case, or nil if it does not.
func (p *parser) sameInAnyCase() func(a, b []byte) bool {
	switch {
	case !p.options.IgnoreCase:
		return nil
	case p.options.Unicode:
		return bytes.EqualFold
	}
	return equalInAnyCase
}
