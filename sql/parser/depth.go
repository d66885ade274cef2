package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/sql/pgerr"
)

const (
	// maxDepth bounds the height of a syntax tree. The C parser overflows its stack, and so kills
	// the process, at about eight times this.
	maxDepth = 5000
	// nestingCost is the most levels that a pair of parentheses adds, as around a subquery.
	nestingCost = 4
)

// level is the state of checkDepth inside one pair of brackets, or one CASE … END.
type level struct {
	isCase bool
	// spine counts the joins and set operations, which deepen everything beside them.
	spine int
	// chain counts the operators of the current list item, and inner is its deepest bracket.
	chain, inner int
	// deepest is the depth of the deepest item so far.
	deepest int
	// betweens counts the ANDs to come that belong to a BETWEEN.
	betweens int
}

func (l *level) endItem() {
	l.deepest, l.chain, l.inner = max(l.deepest, l.chain+l.inner), 0, 0
}

func (l *level) depth() int { return l.spine + max(l.deepest, l.chain+l.inner) }

// checkDepth refuses text whose tree could be too high, judging from its tokens. It may
// overestimate, never the reverse. Lists, AND and OR are flat in the tree, so they may be any length.
func checkDepth(tokens []token) error {
	stack := []level{{}}
	leave := func() {
		depth := stack[len(stack)-1].depth() + nestingCost
		stack = stack[:len(stack)-1]
		stack[len(stack)-1].inner = max(stack[len(stack)-1].inner, depth)
	}
	for _, t := range tokens {
		top := &stack[len(stack)-1]
		switch t.kind {
		case pg.Token_IDENT, pg.Token_ICONST, pg.Token_FCONST, pg.Token_SCONST, pg.Token_PARAM, pg.Token_ASCII_46:
		case pg.Token_ASCII_40, pg.Token_ASCII_91, pg.Token_CASE:
			stack = append(stack, level{isCase: t.kind == pg.Token_CASE})
		case pg.Token_END_P:
			if top.isCase {
				leave()
			}
		case pg.Token_ASCII_41, pg.Token_ASCII_93:
			for stack[len(stack)-1].isCase {
				leave()
			}
			if len(stack) > 1 {
				leave()
			}
		case pg.Token_ASCII_59:
			if len(stack) == 1 {
				*top = level{}
			}
		case pg.Token_UNION, pg.Token_INTERSECT, pg.Token_EXCEPT, pg.Token_JOIN:
			top.spine++
			top.endItem()
		case pg.Token_BETWEEN:
			top.betweens++
		case pg.Token_AND:
			if top.betweens == 0 {
				top.endItem()
				break
			}
			top.betweens--
			top.chain++
		case pg.Token_ASCII_44, pg.Token_OR, pg.Token_WHEN:
			top.endItem()
		default:
			top.chain++
		}
		if stack[len(stack)-1].depth()+nestingCost*len(stack) > maxDepth {
			return pgerr.New(pgerr.StatementTooComplex, "stack depth limit exceeded").
				WithDetail("A statement may nest or chain about %d operators, joins or set operations.", maxDepth)
		}
	}
	return nil
}
