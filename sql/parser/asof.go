package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"
)

// AsOfAlias is the alias that PostgreSQL reads in "a ASOF JOIN b".
const AsOfAlias = "asof"

// AsOf describes a join that was written with ASOF.
type AsOf struct {
	Location int32
	// MayBeAlias says that the word stands where an alias can, and that the text has it elsewhere too.
	// If a name turns out to refer to it, it is that alias, and the join an ordinary one.
	MayBeAlias bool
}

// asOfNote marks the table that is put before the right side of the join. It is AsOf.MayBeAlias.
type asOfNote bool

// AsOf returns the right side of a join as the user wrote it, and what to know of the join if it is ASOF.
func (s *Statement) AsOf(join *pg.JoinExpr) (*pg.Node, *AsOf) {
	if s.source == nil || s.source.notes == nil {
		return join.Rarg, nil
	}
	return s.withoutMarker(join.Rarg)
}

// withoutMarker takes the marker, if there is one, from the left end of a tree of joins.
func (s *Statement) withoutMarker(node *pg.Node) (*pg.Node, *AsOf) {
	join := node.GetJoinExpr()
	if join == nil {
		return node, nil
	}
	if marker := join.Larg.GetRangeVar(); marker != nil {
		if note, ok := noteAt[asOfNote](s, marker.Location); ok {
			return join.Rarg, &AsOf{Location: marker.Location, MayBeAlias: bool(note)}
		}
	}
	left, asOf := s.withoutMarker(join.Larg)
	if asOf == nil {
		return node, nil
	}
	// Trees are shared among sessions, so this is a copy.
	return &pg.Node{Node: &pg.Node_JoinExpr{JoinExpr: &pg.JoinExpr{
		Jointype: join.Jointype, IsNatural: join.IsNatural, Larg: left, Rarg: join.Rarg,
		UsingClause: join.UsingClause, JoinUsingAlias: join.JoinUsingAlias, Quals: join.Quals, Alias: join.Alias,
	}}}, asOf
}

// asOfEnd returns the token after the JOIN that the word at token i belongs to, or 0 if there is none.
func (s *source) asOfEnd(i int) int {
	i++
	switch s.kindAt(i) {
	case pg.Token_INNER_P:
		i++
	case pg.Token_LEFT, pg.Token_RIGHT, pg.Token_FULL:
		i++
		if s.kindAt(i) == pg.Token_OUTER_P {
			i++
		}
	}
	if s.kindAt(i) != pg.Token_JOIN {
		return 0
	}
	return i + 1
}

func (s *source) isAsOf(i int) bool {
	return s.isWord(i, AsOfAlias) && s.at(i).inFrom && s.at(i-1).endsOperand && s.asOfEnd(i) > 0
}

// recognizeAsOf marks the join by a table of its own. The grammar joins that to the first table of the
// right side, as the outer join still waits for its ON.
func (s *source) recognizeAsOf(i int) {
	if !s.isAsOf(i) {
		return
	}
	end := s.asOfEnd(i)
	note := asOfNote(s.lacksAlias(i) && s.mentionsAsOfAlias())
	s.replace(i, end, kept(i+1, end), inserted(AsOfAlias+" CROSS JOIN", i).noted(note))
}

// mentionsAsOfAlias reports whether the text has the name anywhere but before a join.
func (s *source) mentionsAsOfAlias() bool {
	if s.namesAsOf == nil {
		s.namesAsOf = new(false)
		for i := range s.tokens {
			*s.namesAsOf = *s.namesAsOf || s.isName(i) && s.nameAt(i) == AsOfAlias && !s.isAsOf(i)
		}
	}
	return *s.namesAsOf
}
