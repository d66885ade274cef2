// Package rowpattern holds the regular expressions over rows that PATTERN clauses give, and the
// automata that they compile to. It is a part of the server, not an API.
package rowpattern

import (
	"fmt"
	"strings"
)

// Kind is the operator at the top of a Pattern.
type Kind uint8

// The kinds.
const (
	// Sequence matches its parts one after another. With none it matches no rows.
	Sequence Kind = iota
	// Alternation matches one of its parts, and prefers the earlier.
	Alternation
	// Permutation matches its parts in any order, and prefers the orders lexicographically.
	Permutation
	// Repetition matches its one part from Min to Max times.
	Repetition
	// Exclusion matches its one part, whose rows ALL ROWS PER MATCH leaves out.
	Exclusion
	// Variable matches one row for which the variable's condition holds.
	Variable
	PartitionStart
	PartitionEnd
)

// Unbounded is the Max of a Repetition that has no limit.
const Unbounded = -1

// Pattern is a regular expression over the variables of a PATTERN clause.
type Pattern struct {
	Kind  Kind
	Parts []*Pattern
	// Variable numbers the variables from 0, in the order in which the clause first names them.
	Variable  int
	Min, Max  int
	Reluctant bool
}

// Contains reports whether the pattern has a part of some kind.
func (p *Pattern) Contains(kind Kind) bool {
	for _, part := range p.Parts {
		if part.Contains(kind) {
			return true
		}
	}
	return p.Kind == kind
}

// Format returns the pattern as SQL, given the quoted names of its variables.
func (p *Pattern) Format(names []string) string {
	switch p.Kind {
	case Variable:
		return names[p.Variable]
	case PartitionStart:
		return "^"
	case PartitionEnd:
		return "$"
	case Exclusion:
		return "{- " + p.Parts[0].Format(names) + " -}"
	case Permutation:
		return "PERMUTE(" + p.formatParts(names, ", ") + ")"
	case Alternation:
		return p.formatParts(names, " | ")
	case Repetition:
		return p.formatParts(names, "") + p.quantifier()
	}
	if len(p.Parts) == 0 {
		return "()"
	}
	return p.formatParts(names, " ")
}

func (p *Pattern) formatParts(names []string, separator string) string {
	texts := make([]string, len(p.Parts))
	for i, part := range p.Parts {
		texts[i] = part.Format(names)
		if p.Kind != Permutation && part.precedence() <= p.precedence() {
			texts[i] = "(" + texts[i] + ")"
		}
	}
	return strings.Join(texts, separator)
}

func (p *Pattern) precedence() int {
	switch {
	case p.Kind == Alternation:
		return 0
	case p.Kind == Sequence && len(p.Parts) > 0:
		return 1
	case p.Kind == Repetition:
		return 2
	}
	return 3
}

func (p *Pattern) quantifier() (text string) {
	switch {
	case p.Min == 0 && p.Max == Unbounded:
		text = "*"
	case p.Min == 1 && p.Max == Unbounded:
		text = "+"
	case p.Min == 0 && p.Max == 1:
		text = "?"
	case p.Max == Unbounded:
		text = fmt.Sprintf("{%d,}", p.Min)
	case p.Min == p.Max:
		text = fmt.Sprintf("{%d}", p.Min)
	default:
		text = fmt.Sprintf("{%d,%d}", p.Min, p.Max)
	}
	if p.Reluctant {
		text += "?"
	}
	return text
}

// Set is a set of variables: a bit for each.
type Set uint64

// MaxVariables is the most variables that a pattern can have.
const MaxVariables = 64

// All is the set that every row of a match belongs to.
const All = ^Set(0)

// Has reports whether a variable is in the set.
func (s Set) Has(variable int) bool { return s>>variable&1 != 0 }

// RowsPerMatch says which rows a pattern yields.
type RowsPerMatch uint8

// The choices.
const (
	OneRow RowsPerMatch = iota
	// AllRows yields the rows of each match, and for an empty match the row at which it was found.
	AllRows
	OmitEmptyMatches
	WithUnmatchedRows
	// EveryRow is for a pattern in a window. It yields each row once, with the match found from that row.
	EveryRow
)

// String returns the clause that makes the choice.
func (r RowsPerMatch) String() string {
	return [...]string{
		"ONE ROW PER MATCH", "ALL ROWS PER MATCH", "ALL ROWS PER MATCH OMIT EMPTY MATCHES",
		"ALL ROWS PER MATCH WITH UNMATCHED ROWS", "",
	}[r]
}

// Skip says where the search goes on after a match.
type Skip uint8

// The choices. The last two name a variable.
const (
	PastLastRow Skip = iota
	ToNextRow
	ToFirst
	ToLast
)

// String returns the words that follow AFTER MATCH SKIP.
func (s Skip) String() string {
	return [...]string{"PAST LAST ROW", "TO NEXT ROW", "TO FIRST", "TO LAST"}[s]
}
