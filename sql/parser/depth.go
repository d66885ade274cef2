package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/sql/pgerr"
)

const (
	// maxDepth bounds the height of a syntax tree, and so the stack that the C parser needs.
	maxDepth = 5000
	// nestingCost is the most levels that a pair of parentheses adds, as around a subquery.
	nestingCost = 4
)

// level is the state of a depthGauge inside one pair of brackets, or one CASE … END.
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

// depthGauge follows the brackets of a text. CASE and END can also be the labels of columns, so a
// level that isCase may be none: nothing may rely on it to keep two counts apart.
type depthGauge struct {
	stack   []level
	deepest int
}

func (g *depthGauge) top() *level { return &g.stack[len(g.stack)-1] }

// bracket returns the innermost level that is no CASE. Joins and set operations can only be in one.
func (g *depthGauge) bracket() *level {
	i := len(g.stack) - 1
	for g.stack[i].isCase {
		i--
	}
	return &g.stack[i]
}

func (g *depthGauge) leave() {
	depth := g.top().depth() + nestingCost
	g.stack = g.stack[:len(g.stack)-1]
	g.top().inner = max(g.top().inner, depth)
}

func (g *depthGauge) leaveCases() {
	for g.top().isCase {
		g.leave()
	}
}

func (g *depthGauge) note() { g.deepest = max(g.deepest, g.top().depth()+nestingCost*len(g.stack)) }

func (g *depthGauge) add(kind pg.Token) {
	top := g.top()
	switch kind {
	case pg.Token_IDENT, pg.Token_ICONST, pg.Token_FCONST, pg.Token_SCONST, pg.Token_PARAM, pg.Token_ASCII_46:
	case pg.Token_ASCII_40, pg.Token_ASCII_91, pg.Token_CASE:
		g.stack = append(g.stack, level{isCase: kind == pg.Token_CASE})
	case pg.Token_END_P:
		if top.isCase {
			g.leave()
		}
	case pg.Token_ASCII_41, pg.Token_ASCII_93:
		g.leaveCases()
		if len(g.stack) > 1 {
			g.leave()
		}
	case pg.Token_ASCII_59:
		g.leaveCases()
		g.note()
		if len(g.stack) == 1 {
			g.stack[0] = level{}
		}
	case pg.Token_UNION, pg.Token_INTERSECT, pg.Token_EXCEPT, pg.Token_JOIN:
		g.bracket().spine++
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
	g.note()
}

// measureDepth bounds the height of a text's tree from its tokens, and refuses one that could be too
// high. It may overestimate, never the reverse. Lists, AND and OR are flat, so they may be any length.
func measureDepth(tokens []token) (int, error) {
	g := depthGauge{stack: []level{{}}}
	// A function's body goes on past semicolons, and can define another function.
	bodies, deepestBodies := 0, 0
	for i := 0; i < len(tokens) && g.deepest <= maxDepth; i++ {
		switch kind := tokens[i].kind; {
		case kind == pg.Token_ATOMIC:
			bodies++
			deepestBodies = max(deepestBodies, bodies)
		case kind == pg.Token_END_P && bodies > 0 && tokens[i-1].kind == pg.Token_ASCII_59:
			bodies--
		}
		g.add(tokens[i].kind)
	}
	for len(g.stack) > 1 {
		g.leave()
		g.note()
	}
	depth := g.deepest + 2*nestingCost*deepestBodies
	if depth > maxDepth {
		return 0, pgerr.New(pgerr.StatementTooComplex, "stack depth limit exceeded").
			WithDetail("A statement may nest or chain about %d operators, joins or set operations.", maxDepth)
	}
	return depth, nil
}
