package parser

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/sql/pgerr"
)

// mentionsExtension only saves the scan of most statements; tokens decide what the words mean.
func mentionsExtension(text string) bool {
	text = strings.ToLower(text)
	return strings.Contains(text, "qualify") || strings.Contains(text, "ignore") || strings.Contains(text, "respect")
}

// NullTreatment is the IGNORE NULLS or RESPECT NULLS of a window call.
type NullTreatment uint8

// The treatments.
const (
	NoTreatment NullTreatment = iota
	RespectNulls
	IgnoreNulls
)

// NullTreatment returns what the user wrote for a call in this statement.
func (s *Statement) NullTreatment(call *pg.FuncCall) NullTreatment {
	if s.source == nil || call.Over == nil || len(s.source.treatments) == 0 {
		return NoTreatment
	}
	return s.source.treatments[s.source.original(int(call.Location))]
}

// Qualify returns the condition of QUALIFY, if that is what an entry of a WINDOW clause stands for.
func (s *Statement) Qualify(window *pg.WindowDef) *pg.Node {
	if s.source == nil || !s.source.qualifies[s.source.original(int(window.Location))] {
		return nil
	}
	return window.PartitionClause[0]
}

// extractNullTreatments cuts the treatment out of each f(… IGNORE NULLS) OVER and
// f(…) IGNORE NULLS OVER. Anywhere else the words stay, for the grammar to refuse.
func (s *source) extractNullTreatments() {
	var open []int
	var cuts []edit
	opener, inside := map[int]int{}, map[int]int{}
	for i, t := range s.tokens {
		switch {
		case t.kind == pg.Token_ASCII_40:
			open = append(open, i)
		case t.kind == pg.Token_ASCII_41 && len(open) > 0:
			opener[i], open = open[len(open)-1], open[:len(open)-1]
		case s.treatmentAt(i) != NoTreatment && len(open) > 0:
			if next := s.kindAt(i + 2); next == pg.Token_ASCII_41 || next == pg.Token_ASCII_44 {
				inside[open[len(open)-1]] = i
			}
		case t.kind == pg.Token_OVER:
			words, closing := i-2, i-3
			if s.treatmentAt(words) == NoTreatment {
				words, closing = -1, i-1
			}
			arguments, ok := opener[closing]
			for ok && (s.kindAt(arguments-1) == pg.Token_FILTER || s.kindAt(arguments-1) == pg.Token_GROUP_P) {
				if s.kindAt(arguments-1) == pg.Token_GROUP_P {
					arguments--
				}
				arguments, ok = opener[arguments-2]
			}
			if within, found := inside[arguments]; found && words < 0 {
				words = within
			}
			if !ok || words < 0 || !s.isFunctionName(arguments-1) {
				continue
			}
			name := arguments - 1
			for name >= 2 && s.kindAt(name-1) == pg.Token_ASCII_46 {
				name -= 2
			}
			if s.treatments == nil {
				s.treatments = map[int]NullTreatment{}
			}
			s.treatments[s.tokens[name].start] = s.treatmentAt(words)
			cuts = append(cuts, edit{s.tokens[words].start, s.tokens[words+1].end, " "})
		}
	}
	s.addEdits(cuts...)
}

func (s *source) isFunctionName(i int) bool {
	return i >= 0 && (s.kindAt(i) == pg.Token_IDENT || s.tokens[i].keyword == pg.KeywordKind_UNRESERVED_KEYWORD)
}

func (s *source) treatmentAt(i int) NullTreatment {
	switch {
	case s.kindAt(i+1) != pg.Token_NULLS_P:
		return NoTreatment
	case s.isWord(i, "ignore"):
		return IgnoreNulls
	case s.isWord(i, "respect"):
		return RespectNulls
	}
	return NoTreatment
}

// maxQualifies bounds the parses of one query string, as each QUALIFY takes one.
const maxQualifies = 500

// rewriteQualify tries to get past a syntax error by reading a "qualify" before it as the keyword.
// So whatever PostgreSQL can parse keeps its meaning, and the word stays usable as a name.
// It returns the outcome of the next parse, and whether that got further.
func (s *source) rewriteQualify(failure *pgerr.Error) (tree *pg.ParseResult, next *pgerr.Error, progressed bool) {
	if failure.Offset == 0 || len(s.qualifies) >= maxQualifies {
		return nil, nil, false
	}
	failedAt, before := s.original(failure.Offset-1), s.edits
	furthest, keyword, best := failedAt, 0, before
	// The keyword is the last such word, or the one before, as in FROM t QUALIFY qualify > 0.
	for i, tries := len(s.tokens)-1, 2; i > 0 && tries > 0 && tree == nil; i-- {
		start := s.tokens[i].start
		if start > failedAt || !s.isWord(i, "qualify") || s.qualifies[start] {
			continue
		}
		tries--
		s.edits = before
		s.addEdits(s.qualifyEdits(i)...)
		parsed, err := s.parse()
		reached := len(s.text) + 1
		if err != nil {
			reached = s.original(max(err.Offset-1, 0))
		}
		if reached > furthest {
			tree, next, furthest, keyword, best = parsed, err, reached, start, s.edits
		}
	}
	if s.edits = best; furthest == failedAt {
		return nil, nil, false
	}
	if s.qualifies == nil {
		s.qualifies = map[int]bool{}
	}
	s.qualifies[keyword] = true
	return tree, next, true
}

// qualifyEdits makes "QUALIFY condition" an entry of the WINDOW clause, which stands at the same
// place in the grammar: WINDOW qualify AS (PARTITION BY (condition)).
func (s *source) qualifyEdits(keyword int) []edit {
	end := s.scanLevel(keyword, 1, func(i int) bool {
		switch s.kindAt(i) {
		case pg.Token_ORDER, pg.Token_LIMIT, pg.Token_OFFSET, pg.Token_FETCH, pg.Token_FOR, pg.Token_UNION,
			pg.Token_INTERSECT, pg.Token_EXCEPT, pg.Token_WINDOW, pg.Token_ON, pg.Token_RETURNING, pg.Token_ASCII_59:
			return true
		}
		return s.kindAt(i) == pg.Token_WITH && s.kindAt(i+1) != pg.Token_TIME
	})
	if end == keyword+1 {
		return nil
	}
	opening := " WINDOW"
	isStart := func(i int) bool { return s.kindAt(i) == pg.Token_WINDOW || s.kindAt(i) == pg.Token_SELECT }
	if s.kindAt(s.scanLevel(keyword, -1, isStart)) == pg.Token_WINDOW {
		opening = ","
	}
	word, last := s.tokens[keyword], s.tokens[end-1]
	edits := []edit{{word.start, word.end, opening + " qualify AS (PARTITION BY ("}, {last.end, last.end, ")) "}}
	if s.kindAt(end) == pg.Token_WINDOW {
		edits = append(edits, edit{s.tokens[end].start, s.tokens[end].end, ","})
	}
	return edits
}

// scanLevel steps from a token to the first one at the same level of parentheses that stops it,
// or else to the parenthesis, or the end of the text, that closes the level.
func (s *source) scanLevel(from, step int, stops func(i int) bool) int {
	depth := 0
	for i := from + step; ; i += step {
		switch s.kindAt(i) {
		case pg.Token_NUL:
			return i
		case pg.Token_ASCII_40:
			depth += step
		case pg.Token_ASCII_41:
			depth -= step
		}
		if depth < 0 || depth == 0 && stops(i) {
			return i
		}
	}
}
