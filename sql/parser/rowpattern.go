package parser

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/sql/rowpattern"
)

// RowPattern is the inside of MATCH_RECOGNIZE, or of a window that has a PATTERN.
type RowPattern struct {
	Location int32
	// Window has the partitions and the order, and in a window the frame and the window that it refines.
	Window   *pg.WindowDef
	Measures []Named
	Rows     rowpattern.RowsPerMatch
	Skip     rowpattern.Skip
	SkipTo   Named
	// Seek lets the match of a window start after the current row.
	Seek    bool
	Pattern *rowpattern.Pattern
	// Variables are those of Pattern, by their numbers.
	Variables   []string
	Subsets     []Subset
	Definitions []Named

	// spelling is the text of the clause.
	spelling string
}

// Named is a name in a RowPattern, with the expression that it is given to, if any.
type Named struct {
	Name string
	// Location is that of the name.
	Location int32
	Expr     *pg.Node
}

// Subset is an entry of SUBSET.
type Subset struct {
	Named
	Members []Named
}

// MatchRecognize returns the input and the clause, if a join stands for "input MATCH_RECOGNIZE (clause)".
func (s *Statement) MatchRecognize(join *pg.JoinExpr) (*pg.Node, *RowPattern) {
	functions := join.Rarg.GetRangeFunction().GetFunctions()
	if len(functions) != 1 {
		return nil, nil
	}
	return join.Larg, s.carriedPattern(functions[0].GetList().Items[0].GetCoalesceExpr().GetArgs())
}

// WindowPattern returns the whole of a window's definition, if that has a PATTERN.
func (s *Statement) WindowPattern(window *pg.WindowDef) *RowPattern {
	return s.carriedPattern(window.PartitionClause)
}

// carriedPattern fills in a note from its carrier: a call whose arguments are, in the order of the
// fields of RowPattern, a constant at the location of each name, and each expression.
func (s *Statement) carriedPattern(nodes []*pg.Node) *RowPattern {
	if len(nodes) != 1 || nodes[0].GetFuncCall() == nil {
		return nil
	}
	call := nodes[0].GetFuncCall()
	note, ok := noteAt[*RowPattern](s, call.Location)
	if !ok {
		return nil
	}
	args := call.Args
	next := func() *pg.Node {
		arg := args[0]
		args = args[1:]
		return arg
	}
	located := func(names []Named, withExpr bool) (list []Named) {
		for _, name := range names {
			name.Location = next().GetAConst().Location
			if withExpr {
				name.Expr = next()
			}
			list = append(list, name)
		}
		return list
	}
	p := *note
	p.Location, p.Window = call.Location, call.Over
	p.Measures = located(note.Measures, true)
	p.SkipTo = located([]Named{note.SkipTo}, false)[0]
	p.Subsets = nil
	for _, subset := range note.Subsets {
		p.Subsets = append(p.Subsets, Subset{located([]Named{subset.Named}, false)[0], located(subset.Members, false)})
	}
	p.Definitions = located(note.Definitions, true)
	return &p
}

// Semantics is the RUNNING or FINAL before a call in a row pattern.
type Semantics uint8

// The choices.
const (
	NoSemantics Semantics = iota
	Running
	Final
)

// Semantics returns what the user wrote before a call.
func (s *Statement) Semantics(call *pg.FuncCall) Semantics {
	semantics, _ := noteAt[Semantics](s, call.Location)
	return semantics
}

// measureNote marks a call that stands for the name of a window's measure.
type measureNote struct{}

// IsMeasure reports whether a call was written with no brackets, as "name OVER window".
func (s *Statement) IsMeasure(call *pg.FuncCall) bool {
	_, ok := noteAt[measureNote](s, call.Location)
	return ok
}

// isMatchRecognize reports whether token i is the keyword, and not an alias with a list of columns.
func (s *source) isMatchRecognize(i int) bool {
	if !s.isWord(i, "match_recognize") || !s.at(i).inFrom || !s.at(i-1).endsOperand || s.kindAt(i+1) != leftParen {
		return false
	}
	isClause := func(at int) bool { return s.isWord(at, "pattern", "(") || s.isWord(at+1, "by") }
	return isClause(s.find(i+2, isClause)) || !s.lacksAlias(i)
}

func (s *source) recognizeMatch(i int) {
	if !s.isMatchRecognize(i) {
		return
	}
	item := s.at(i).item
	// Neither the condition of a join nor the result of another pattern is a table.
	isNoTable := func(at int) bool {
		return at == i || s.kindAt(at) == pg.Token_ON || s.kindAt(at) == pg.Token_USING || s.isMatchRecognize(at)
	}
	if s.find(item, isNoTable) != i {
		s.rejectAt(i)
	}
	p := &clauseParser{source: s, next: i + 2}
	carrier := p.parse(false)
	pieces := append([]piece{inserted("(", item), kept(item, i), inserted("CROSS JOIN COALESCE(", i)}, carrier...)
	s.replace(item, p.next+1, append(pieces, inserted("))", p.next))...)
}

// isPatternWindow reports whether token i opens the definition of a window that has a PATTERN.
func (s *source) isPatternWindow(i int) bool {
	isNamed := s.kindAt(i-1) == pg.Token_AS && s.at(i).afterWindow
	if s.kindAt(i) != leftParen || s.kindAt(i-1) != pg.Token_OVER && !isNamed {
		return false
	}
	// A function called pattern can only stand where an operand is due.
	isClause := func(at int) bool { return s.isWord(at, "pattern", "(") && (at == i+1 || s.at(at-1).endsOperand) }
	return isClause(s.find(i+1, isClause))
}

func (s *source) recognizePatternWindow(i int) {
	if s.measures == nil {
		s.measures = map[string]bool{}
		for at := range s.tokens {
			s.rewritePatternWindow(at)
		}
	}
	isCall := s.kindAt(i+1) == pg.Token_OVER && (s.kindAt(i+2) == leftParen || s.isName(i+2))
	if isCall && s.isName(i) && s.measures[s.nameAt(i)] && s.kindAt(i-1) != dot && !s.lacksAlias(i+1) {
		quoted := `"` + strings.ReplaceAll(s.nameAt(i), `"`, `""`) + `"`
		s.replace(i, i+1, inserted(quoted+"()", i).noted(measureNote{}))
	}
}

// rewritePatternWindow comes first for all windows, as a measure is used before it is defined.
func (s *source) rewritePatternWindow(i int) {
	if !s.isPatternWindow(i) {
		return
	}
	p := &clauseParser{source: s, next: i + 1}
	carrier := p.parse(true)
	s.replace(i+1, p.next, append([]piece{inserted("PARTITION BY", i+1)}, carrier...)...)
	for _, measure := range p.clause.Measures {
		s.measures[measure.Name] = true
	}
}
