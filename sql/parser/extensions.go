package parser

import (
	"slices"
	"strings"

	"github.com/orieldb/oriel/sql/pgerr"
)

// Oriel's syntax beyond PostgreSQL's is not in the grammar, which is PostgreSQL's own. Each extension
// recognizes its tokens, and replaces them by a carrier: syntax that the grammar takes in the same place,
// and that holds the user's expressions as they were written. A note at the carrier's location says what
// it stands for. Users cannot forge one, and the analyzer asks for it through a method of Statement.
//
//	written                             carrier
//	f(x) IGNORE NULLS OVER w            f(x) OVER w
//	rank(ORDER BY x) OVER w             rank(NULL ORDER BY x) OVER w
//	QUALIFY c                           WINDOW qualify AS (PARTITION BY (c))
//	a ASOF JOIN b                       a JOIN asof CROSS JOIN b
//	t MATCH_RECOGNIZE (w … DEFINE c)    (t CROSS JOIN COALESCE(pattern(c) OVER (w)))
//	OVER (w … DEFINE c)                 OVER (PARTITION BY pattern(c) OVER (w))
//	FINAL f(x)                          f(x)
//	measure OVER w                      measure() OVER w
//
// A text is parsed as it is first, and rewritten only if that fails. So valid PostgreSQL keeps its
// meaning, no word is reserved, and no text is parsed more than twice. The exception is ASOF, which
// PostgreSQL can take for an alias. Every byte of the rewritten text maps back to the user's (source.go).

// extension is one addition to the grammar.
type extension struct {
	// words spare most texts the search: in one that has none of them, recognize finds nothing.
	words []string
	// recognize calls replace if the extension stands at token i. It aborts with any error in its syntax.
	recognize func(s *source, i int)
	// overrides says that the extension applies even to a text that PostgreSQL accepts.
	overrides bool
}

var extensions = []extension{
	{words: []string{"ignore", "respect", "order"}, recognize: (*source).recognizeWindowCall},
	{words: []string{"qualify"}, recognize: (*source).recognizeQualify},
	{words: []string{"match_recognize"}, recognize: (*source).recognizeMatch},
	{words: []string{"pattern"}, recognize: (*source).recognizePatternWindow},
	{words: []string{"asof"}, recognize: (*source).recognizeAsOf, overrides: true},
}

// Grammar numbers the versions of the syntax that read some text in different ways. Stored SQL keeps its own.
type Grammar uint8

// The versions.
const (
	// BeforeAsOf reads ASOF as an alias, wherever it can be one.
	BeforeAsOf Grammar = iota
	CurrentGrammar
)

// mentioned returns the extensions that a text may use, out of those that override or those that do not.
func mentioned(text string, overrides bool) (list []extension) {
	text = strings.ToLower(text)
	occurs := func(word string) bool { return strings.Contains(text, word) }
	for _, e := range extensions {
		if e.overrides == overrides && slices.ContainsFunc(e.words, occurs) {
			list = append(list, e)
		}
	}
	return list
}

// extend applies some extensions, and reports whether they have changed anything.
func (s *source) extend(list []extension) (changed bool, err error) {
	if len(list) == 0 {
		return false, nil
	}
	defer pgerr.Catch(&err)
	pgerr.Check(s.scan())
	s.annotate()
	before := s.replaced
	for i := range s.tokens {
		for _, e := range list {
			e.recognize(s, i)
		}
	}
	s.render()
	return s.replaced > before, nil
}

// noteAt returns the note of a node's location, if it has one of the given type.
func noteAt[T any](s *Statement, location int32) (note T, ok bool) {
	if s.source != nil {
		note, ok = s.source.notes[location].(T)
	}
	return note, ok
}

// SameNotes reports whether the nodes at two locations carry the same extension, or none.
func (s *Statement) SameNotes(a, b int32) bool {
	first, _ := noteAt[any](s, a)
	second, _ := noteAt[any](s, b)
	if pattern, ok := first.(*RowPattern); ok {
		other, ok := second.(*RowPattern)
		return ok && pattern.spelling == other.spelling
	}
	return first == second
}
