package analyze

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/types"
)

// spelling collects how a construct is written: its operands, and the words around them.
type spelling struct {
	words []string
	args  []plan.Expr
}

// spell starts a spelling with some parts: see add.
func spell(parts ...any) *spelling { return (&spelling{words: []string{""}}).add(parts...) }

// add appends parts, each of which is a string, an operand, or another spelling.
func (sp *spelling) add(parts ...any) *spelling {
	for _, part := range parts {
		switch part := part.(type) {
		case string:
			sp.words[len(sp.words)-1] += part
		case *spelling:
			sp.add(part.words[0])
			sp.words, sp.args = append(sp.words, part.words[1:]...), append(sp.args, part.args...)
		default:
			sp.words, sp.args = append(sp.words, ""), append(sp.args, part.(plan.Expr))
		}
	}
	return sp
}

// addIf is add under a condition.
func (sp *spelling) addIf(condition bool, parts ...any) *spelling {
	if condition {
		sp.add(parts...)
	}
	return sp
}

// commas spells a list.
func commas[T any](items []T) *spelling {
	sp := spell()
	for i, item := range items {
		sp.addIf(i > 0, ", ").add(item)
	}
	return sp
}

func quotedNames(nodes []*pg.Node) *spelling {
	names := parser.Names(nodes)
	for i, name := range names {
		names[i] = parser.QuoteIdent(name)
	}
	return commas(names)
}

func (sp *spelling) call(result *types.Type) *plan.Call {
	return &plan.Call{Operation: plan.Op(result, sp.args...), Function: plan.Spelling, Words: sp.words}
}

// written returns the meaning of a construct, or its spelling if the query is only to be printed.
// The spelling must need no parentheses around it.
func (a *analyzer) written(meaning plan.Expr, sp *spelling) plan.Expr {
	if !a.Printing {
		return meaning
	}
	return sp.call(meaning.Type())
}
