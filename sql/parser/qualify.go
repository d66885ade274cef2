package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"
)

// qualifyNote marks the entry of a WINDOW clause that carries QUALIFY.
type qualifyNote struct{}

// Qualify returns the condition of QUALIFY, if that is what an entry of a WINDOW clause stands for.
func (s *Statement) Qualify(window *pg.WindowDef) *pg.Node {
	if _, ok := noteAt[qualifyNote](s, window.Location); !ok {
		return nil
	}
	return window.PartitionClause[0]
}

// recognizeQualify makes "QUALIFY condition" an entry of the WINDOW clause, which stands at the same
// place in the grammar. The two may come in either order.
func (s *source) recognizeQualify(i int) {
	if !s.isQualify(i) {
		return
	}
	end := s.find(i+1, func(at int) bool { return s.endsQualify(at) || s.kindAt(at) == comma || s.isQualify(at) })
	if s.kindAt(end) == comma || s.isQualify(end) {
		s.rejectAt(end)
	}
	opening := "WINDOW qualify AS"
	if s.at(i).afterWindow {
		opening = ", qualify AS"
	}
	s.replace(i, end,
		inserted(opening, i), inserted("(PARTITION BY (", i).noted(qualifyNote{}), kept(i+1, end), inserted("))", end))
	if s.kindAt(end) == pg.Token_WINDOW {
		s.replace(end, end+1, inserted(",", end))
	}
}

// isQualify reports whether token i is the keyword: the word, between two operands of a SELECT.
func (s *source) isQualify(i int) bool {
	if !s.isWord(i, "qualify") || !s.at(i).inSelect || !s.at(i-1).endsOperand || !s.startsOperand(i+1) {
		return false
	}
	// In FROM t qualify QUALIFY a, the second word is the keyword.
	if s.isWord(i+1, "qualify") && s.startsOperand(i+2) && s.kindAt(i+2) != pg.Token_NOT && !s.isOperator(i+2) {
		return false
	}
	if s.lacksAlias(i) && (s.isWord(i+1, "asof") && s.asOfEnd(i+1) > 0 || s.isMatchRecognize(i+1)) {
		return false
	}
	return !s.lacksAlias(i) || !s.isColumnAliases(i+1)
}

func (s *source) isOperator(i int) bool {
	kind := s.kindAt(i)
	return kind == pg.Token_ASCII_43 || kind == pg.Token_ASCII_45 || kind == pg.Token_Op
}

// startsOperand reports whether an expression can start with token i.
func (s *source) startsOperand(i int) bool {
	switch s.kindAt(i) {
	case leftParen, pg.Token_NOT, pg.Token_CASE, pg.Token_CAST:
		return true
	case rightParen, rightBracket, star, pg.Token_END_P, pg.Token_ISNULL, pg.Token_NOTNULL:
		return false
	case pg.Token_LEFT, pg.Token_RIGHT:
		return s.kindAt(i+1) == leftParen
	case pg.Token_COLLATION:
		return s.kindAt(i+1) == pg.Token_FOR
	}
	return s.isOperator(i) || s.isName(i) || s.at(i).endsOperand
}

// isColumnAliases reports whether the bracket at token i lists names, and ends an item of FROM.
func (s *source) isColumnAliases(i int) bool {
	if s.kindAt(i) != leftParen || !s.isName(i+1) {
		return false
	}
	end := s.at(i).partner
	if s.kindAt(i+2) == comma {
		return s.endsItem(end + 1)
	}
	isTyped := s.isName(i+2) && s.kindAt(i+2) != pg.Token_BETWEEN && s.kindAt(i+2) != pg.Token_AT
	return (i+2 == end || isTyped && s.kindAt(i-2) == rightParen) && s.endsItem(end+1)
}

// endsItem reports whether token i can follow an item of FROM, but cannot go on with an expression.
func (s *source) endsItem(i int) bool {
	switch s.kindAt(i) {
	case noToken, semicolon, rightParen, comma, pg.Token_JOIN, pg.Token_INNER_P, pg.Token_LEFT, pg.Token_RIGHT,
		pg.Token_FULL, pg.Token_CROSS, pg.Token_NATURAL, pg.Token_USING, pg.Token_TABLESAMPLE, pg.Token_WHERE,
		pg.Token_GROUP_P, pg.Token_HAVING, pg.Token_IDENT:
		return true
	}
	return s.endsQualify(i)
}

// endsQualify reports whether token i starts a clause that can follow QUALIFY.
func (s *source) endsQualify(i int) bool {
	switch s.kindAt(i) {
	case pg.Token_ORDER, pg.Token_LIMIT, pg.Token_OFFSET, pg.Token_FETCH, pg.Token_UNION, pg.Token_INTERSECT,
		pg.Token_EXCEPT, pg.Token_WINDOW, pg.Token_ON, pg.Token_RETURNING:
		return true
	case pg.Token_FOR:
		return s.kindAt(i-1) != pg.Token_COLLATION
	case pg.Token_WITH:
		return s.kindAt(i+1) != pg.Token_TIME && s.kindAt(i+1) != pg.Token_UNIQUE
	}
	return false
}
