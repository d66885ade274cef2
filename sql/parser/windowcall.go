package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"
)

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
	treatment, _ := noteAt[NullTreatment](s, call.Location)
	return treatment
}

// noArgument marks the NULL that the grammar needs before the ORDER BY of a call with no arguments.
type noArgument struct{}

// Arguments returns those that the user wrote for a call.
func (s *Statement) Arguments(call *pg.FuncCall) []*pg.Node {
	if len(call.Args) == 1 && call.Args[0].GetAConst() != nil {
		if _, ok := noteAt[noArgument](s, call.Args[0].GetAConst().Location); ok {
			return nil
		}
	}
	return call.Args
}

// recognizeWindowCall looks at the call before an OVER. It cuts the treatment out of f(… IGNORE NULLS)
// and f(…) IGNORE NULLS, and completes f(ORDER BY …). Anywhere else the words stay, for the grammar to refuse.
func (s *source) recognizeWindowCall(over int) {
	if s.kindAt(over) != pg.Token_OVER {
		return
	}
	words, closing := over-2, over-3
	if s.treatmentAt(words) == NoTreatment {
		words, closing = -1, over-1
	}
	opening := s.at(closing).partner
	if s.kindAt(opening-1) == pg.Token_FILTER && s.kindAt(opening-2) == rightParen {
		opening = s.at(opening - 2).partner
	}
	if s.isWord(opening-2, "within", "group") {
		opening = s.at(opening - 3).partner
	}
	name := opening - 1
	if s.kindAt(opening) != leftParen || !s.isName(name) {
		return
	}
	if s.kindAt(opening+1) == pg.Token_ORDER {
		s.replace(opening, opening+1, kept(opening, opening+1), inserted("NULL", opening+1).noted(noArgument{}))
	}
	if words < 0 {
		words = s.find(opening+1, func(i int) bool {
			next := s.kindAt(i + 2)
			return s.treatmentAt(i) != NoTreatment && (next == rightParen || next == comma || next == pg.Token_ORDER)
		})
	}
	if treatment := s.treatmentAt(words); treatment != NoTreatment {
		for s.kindAt(name-1) == dot && name >= 2 {
			name -= 2
		}
		s.replace(name, name+1, kept(name, name+1).noted(treatment))
		s.replace(words, words+2)
	}
}

func (s *source) treatmentAt(i int) NullTreatment {
	switch {
	case s.isWord(i, "ignore", "nulls"):
		return IgnoreNulls
	case s.isWord(i, "respect", "nulls"):
		return RespectNulls
	}
	return NoTreatment
}
