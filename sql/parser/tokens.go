package parser

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// This file is what the extensions know of the grammar around a token.

// The scanner names punctuation by its codes.
const (
	leftParen    = pg.Token_ASCII_40
	rightParen   = pg.Token_ASCII_41
	star         = pg.Token_ASCII_42
	comma        = pg.Token_ASCII_44
	dot          = pg.Token_ASCII_46
	semicolon    = pg.Token_ASCII_59
	leftBracket  = pg.Token_ASCII_91
	rightBracket = pg.Token_ASCII_93
	noToken      = pg.Token_NUL
)

type token struct {
	kind       pg.Token
	keyword    pg.KeywordKind
	start, end int

	// The rest is set by annotate.
	context
	// partner is, for a bracket, the other one of its pair. For all else it is the token itself.
	partner int
	// endsOperand says that an expression, or an item of FROM, can end with the token.
	endsOperand bool
}

// context says what a token stands in, at its own level of brackets.
type context struct {
	inSelect, inFrom, afterWindow bool
	// item is the first token of the latest item of FROM.
	item int
}

// setTokens drops comments, and makes plain names of the keywords that stand as labels.
func (s *source) setTokens(scanned []*pg.ScanToken) {
	s.tokens = make([]token, 0, len(scanned))
	for _, t := range scanned {
		if t.Token == pg.Token_SQL_COMMENT || t.Token == pg.Token_C_COMMENT {
			continue
		}
		next := token{kind: t.Token, keyword: t.KeywordKind, start: int(t.Start), end: int(t.End)}
		previous := s.kindAt(len(s.tokens) - 1)
		isLabel := previous == dot ||
			previous == pg.Token_AS && (next.kind == pg.Token_CASE || next.kind == pg.Token_END_P)
		if isLabel && next.keyword != pg.KeywordKind_NO_KEYWORD {
			next.kind, next.keyword = pg.Token_IDENT, pg.KeywordKind_NO_KEYWORD
		}
		s.tokens = append(s.tokens, next)
	}
}

// at returns token i, or beyond either end one of no kind.
func (s *source) at(i int) token {
	if i < 0 || i >= len(s.tokens) {
		return token{partner: i}
	}
	return s.tokens[i]
}

func (s *source) kindAt(i int) pg.Token { return s.at(i).kind }

func (s *source) textOf(i int) string { return s.text[s.at(i).start:max(s.at(i).start, s.at(i).end)] }

// isWord reports whether the tokens from i on are the given words, unquoted.
func (s *source) isWord(i int, words ...string) bool {
	for n, word := range words {
		// EqualFold alone would take the Kelvin sign for a k.
		if text := s.textOf(i + n); len(text) != len(word) || !strings.EqualFold(text, word) {
			return false
		}
	}
	return true
}

// isName reports whether token i can name a table or a column.
func (s *source) isName(i int) bool {
	t := s.at(i)
	return t.kind == pg.Token_IDENT || t.kind == pg.Token_UIDENT ||
		t.keyword == pg.KeywordKind_UNRESERVED_KEYWORD || t.keyword == pg.KeywordKind_COL_NAME_KEYWORD
}

// nameAt returns the name that token i stands for.
func (s *source) nameAt(i int) string {
	text := s.textOf(i)
	if len(text) > 2 && text[0] == '"' {
		return TruncateName(strings.ReplaceAll(text[1:len(text)-1], `""`, `"`))
	}
	folded := []byte(text)
	for n, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[n] += 'a' - 'A'
		}
	}
	return TruncateName(string(folded))
}

// annotate pairs the brackets, and follows the clauses inside each pair.
func (s *source) annotate() {
	var open []int
	var current context
	for i := range s.tokens {
		t := &s.tokens[i]
		t.partner = i
		if (t.kind == rightParen || t.kind == rightBracket) && len(open) > 0 {
			t.partner, open = open[len(open)-1], open[:len(open)-1]
			s.tokens[t.partner].partner = i
			current = s.tokens[t.partner].context
		}
		t.context = current
		t.endsOperand = s.endsOperand(i)
		switch {
		case t.kind == leftParen || t.kind == leftBracket:
			open = append(open, i)
			holdsJoin := current.inFrom && current.item == i
			current = context{inSelect: holdsJoin && current.inSelect, inFrom: holdsJoin, item: i + 1}
		case s.kindAt(i-1) != pg.Token_AS || t.kind == pg.Token_SELECT:
			current = s.contextAfter(i, current)
		}
	}
}

func (s *source) contextAfter(i int, c context) context {
	startsItem := false
	switch s.kindAt(i) {
	case semicolon:
		return context{}
	case pg.Token_SELECT:
		return context{inSelect: true}
	case pg.Token_FROM:
		comparesRows := s.isWord(i-2, "is", "distinct") || s.isWord(i-2, "not", "distinct")
		startsItem = !comparesRows && (!c.inFrom || s.kindAt(i-1) != pg.Token_ROWS)
	case pg.Token_USING: // that of DELETE or MERGE, and not that of a join
		startsItem = !c.inSelect && (!c.inFrom || s.kindAt(c.item-1) != pg.Token_JOIN)
	case pg.Token_JOIN:
		startsItem = true
	case comma:
		startsItem = c.inFrom
	case pg.Token_WINDOW:
		c.inFrom, c.afterWindow = false, true
	case pg.Token_WHERE, pg.Token_GROUP_P, pg.Token_HAVING, pg.Token_ORDER, pg.Token_LIMIT, pg.Token_OFFSET,
		pg.Token_FETCH, pg.Token_RETURNING, pg.Token_UNION, pg.Token_INTERSECT, pg.Token_EXCEPT:
		c.inFrom = false
	}
	if startsItem {
		c.inFrom, c.item = true, i+1
	}
	return c
}

// endsOperand works out the field of that name for token i, from the tokens before it.
func (s *source) endsOperand(i int) bool {
	previous := s.at(i - 1)
	switch s.kindAt(i) {
	case pg.Token_ICONST, pg.Token_FCONST, pg.Token_SCONST, pg.Token_USCONST, pg.Token_BCONST, pg.Token_XCONST,
		pg.Token_PARAM, rightBracket, pg.Token_NULL_P, pg.Token_TRUE_P, pg.Token_FALSE_P, pg.Token_END_P,
		pg.Token_ISNULL, pg.Token_NOTNULL, pg.Token_USER, pg.Token_SESSION_USER, pg.Token_SYSTEM_USER,
		pg.Token_CURRENT_USER, pg.Token_CURRENT_ROLE, pg.Token_CURRENT_CATALOG, pg.Token_CURRENT_SCHEMA,
		pg.Token_CURRENT_DATE, pg.Token_CURRENT_TIME, pg.Token_CURRENT_TIMESTAMP, pg.Token_LOCALTIME,
		pg.Token_LOCALTIMESTAMP, pg.Token_ARRAY:
		return true
	case rightParen:
		opening := s.at(i).partner
		return s.kindAt(opening-1) != pg.Token_OPERATOR && !s.isWord(opening-2, "distinct", "on")
	case star: // It multiplies only after an operand, and not after the name of a table.
		return !previous.endsOperand || s.at(i).inFrom && s.lacksAlias(i)
	case pg.Token_BY:
		return previous.kind != pg.Token_GROUP_P && previous.kind != pg.Token_ORDER &&
			previous.kind != pg.Token_PARTITION
	case pg.Token_ZONE:
		return !s.isWord(i-2, "at", "time")
	case pg.Token_BETWEEN, pg.Token_ESCAPE, pg.Token_OVER: // Where an operand is due, they are names.
		return !previous.endsOperand && (previous.kind != pg.Token_NOT || !s.at(i-2).endsOperand)
	}
	return s.isName(i) || previous.kind == pg.Token_AS && s.at(i).keyword != pg.KeywordKind_NO_KEYWORD &&
		s.kindAt(i) != pg.Token_SELECT
}

// lacksAlias reports whether the tokens before i are an item of FROM that has no alias.
func (s *source) lacksAlias(i int) bool {
	if !s.at(i).inFrom {
		return false
	}
	at := s.at(i).item
	if kind := s.kindAt(at); kind == pg.Token_LATERAL_P || kind == pg.Token_ONLY {
		at++
	}
	switch {
	case s.isWord(at, "rows", "from"):
		at += 2
	case s.kindAt(at) != leftParen:
		for at++; s.kindAt(at) == dot; {
			at += 2
		}
	}
	if at < i && (s.kindAt(at) == leftParen || s.kindAt(at) == star) {
		at = s.after(at)
	}
	if s.isWord(at, "with", "ordinality") {
		at += 2
	}
	return at == i
}

// after returns the token after i or, if that opens a bracket, after the whole bracket.
func (s *source) after(i int) int { return max(s.at(i).partner, i) + 1 }

// find returns the first token from i on, at the same level of brackets, that stops the search.
// Failing that, it returns the token that ends the level.
func (s *source) find(i int, stops func(i int) bool) int {
	for ; ; i = s.after(i) {
		kind := s.kindAt(i)
		if kind == noToken || kind == semicolon || kind == rightParen || kind == rightBracket || stops(i) {
			return i
		}
	}
}
