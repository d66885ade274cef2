package analyze

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/rowpattern"
	"github.com/orieldb/oriel/sql/types"
)

// This file analyses the clauses of row patterns. Their expressions are in navigate.go.

// matchRecognize makes a subquery of "input MATCH_RECOGNIZE (written) alias".
func (a *analyzer) matchRecognize(s *scope, input *pg.Node, written *parser.RowPattern, alias *pg.Alias) *relation {
	defer s.enter(fromSubquery)()
	visible, mark := s.visible, len(a.uses)
	if !input.GetRangeSubselect().GetLateral() && input.GetRangeFunction() == nil && input.GetJsonTable() == nil {
		s.visible = nil
	}
	inside := newScope(s)
	q := inside.query
	source, relations := a.fromItem(inside, input)
	q.From, inside.visible = []plan.FromItem{source.item}, relations
	if workingTable(source.item) != nil {
		panic(failure(written.Location, pgerr.InvalidRecursion,
			"a recursive reference cannot be the input of MATCH_RECOGNIZE"))
	}
	q.Match = a.matchKeys(inside, written.Window)
	q.Match.Pattern = a.rowPattern(inside, written)
	names := a.matchOutputs(q, source, written.Location)
	a.settleAsOfs(inside)
	s.visible = visible
	a.outerUses(s, mark)
	return a.name(s, &plan.QueryRef{Query: q}, "", names, copyColumns(q.Output()), alias)
}

func (a *analyzer) matchKeys(s *scope, def *pg.WindowDef) *plan.WindowClause {
	if def.Refname != "" || def.FrameOptions&frameWritten != 0 {
		panic(failure(def.Location, pgerr.SyntaxError, "MATCH_RECOGNIZE cannot have a frame clause or a window's name"))
	}
	defer s.enter(clause{name: "MATCH_RECOGNIZE"})()
	return a.windowParts(s, def)
}

// matchOutputs sets the targets of MATCH_RECOGNIZE, and returns the names by which the text knows them:
// the partition keys and the measures or, for all rows, those with the order keys between them and the
// other columns after.
func (a *analyzer) matchOutputs(q *plan.Query, source *relation, at int32) (names []string) {
	shown := plan.ColumnSet{}
	show := func(e plan.Expr) {
		column, _ := withoutImplicitCasts(e).(*plan.Column)
		i := slices.Index(source.columns, column)
		if i < 0 || shown[column] || source.names[i] == "" {
			return
		}
		shown[column], names = true, append(names, source.names[i])
		q.Targets = append(q.Targets, plan.Item{Column: plan.NewColumn(column.Name, column), Expr: a.use(column, at)})
	}
	pattern := q.Match.Pattern
	keys := q.Match.Partition
	if pattern.Rows != rowpattern.OneRow {
		keys = slices.Concat(keys, q.Match.Order)
	}
	for _, key := range keys {
		show(key.Expr)
	}
	for _, measure := range plan.ItemColumns(pattern.Measures) {
		names = append(names, measure.Name)
		q.Targets = append(q.Targets, plan.Item{Column: plan.NewColumn(measure.Name, measure), Expr: measure})
	}
	for i := 0; pattern.Rows != rowpattern.OneRow && i < len(source.columns); i++ {
		show(source.columns[i])
	}
	return names
}

// patternWindow analyses a window that has a PATTERN.
func (a *analyzer) patternWindow(s *scope, name string, written *parser.RowPattern) *plan.WindowClause {
	w := a.windowDefinition(s, written.Window)
	w.Name = name
	switch frame := w.Frame; {
	case frame.Mode != plan.Rows || frame.Start.Kind != plan.CurrentRow:
		panic(failure(written.Location, pgerr.WindowingError,
			"the frame of a window with a PATTERN must be ROWS, and start at CURRENT ROW"))
	case frame.Exclusion != plan.ExcludeNothing || frame.End.PerRow:
		panic(failure(written.Location, pgerr.WindowingError,
			"the frame of a window with a PATTERN cannot have EXCLUDE, or an offset that varies"))
	case written.Pattern.Contains(rowpattern.PartitionStart) || written.Pattern.Contains(rowpattern.PartitionEnd):
		panic(failure(written.Location, pgerr.WindowingError, "the PATTERN of a window cannot have anchors"))
	}
	w.Pattern = a.rowPattern(s, written)
	return w
}

// measureCall analyses "name OVER window".
func (a *analyzer) measureCall(s *scope, node *pg.FuncCall) plan.Expr {
	name := lastName(node.Funcname)
	if !s.clause.windows {
		panic(failure(node.Location, pgerr.WindowingError, "window functions are not allowed in %s", s.clause.name))
	}
	w := a.over(s, node.Over)
	var output *plan.Column
	for i := 0; w.Pattern != nil && i < len(w.Pattern.Measures); i++ {
		if measure := w.Pattern.Measures[i].Column; measure.Name == name {
			output = measure
		}
	}
	if output == nil {
		panic(failure(node.Location, pgerr.UndefinedColumn, `the window has no measure "%s"`, name))
	}
	if _, known := a.definitions[output]; !known {
		call := plan.Invocation{Output: output, Function: plan.Measure, Words: []string{parser.QuoteIdent(name)}}
		s.query.WindowCalls = append(s.query.WindowCalls, &plan.OverCall{Invocation: call, Window: w})
		a.definitions[output] = definition{scope: s, role: windowResult}
	}
	return a.use(output, node.Location)
}

func (a *analyzer) rowPattern(s *scope, written *parser.RowPattern) *plan.RowPattern {
	automaton, err := rowpattern.Compile(written.Pattern)
	check(written.Location, err)
	if written.Rows == rowpattern.WithUnmatchedRows && written.Pattern.Contains(rowpattern.Exclusion) {
		panic(failure(written.Location, pgerr.SyntaxError, "a pattern cannot exclude rows WITH UNMATCHED ROWS"))
	}
	p := &patternScope{nesting: map[*plan.Column]nesting{}, RowPattern: &plan.RowPattern{
		Pattern: written.Pattern, Automaton: automaton, Variables: written.Variables,
		Definitions: make([]plan.Expr, len(written.Variables)),
		Classifier:  &plan.Column{Name: "classifier", Of: types.Text, Mod: types.NoMod},
		Number:      &plan.Column{Name: "match_number", Of: types.Int8, Mod: types.NoMod},
		Rows:        written.Rows, Skip: written.Skip, Seek: written.Seek,
	}}
	for _, subset := range written.Subsets {
		p.addSubset(subset)
	}
	if written.Skip >= rowpattern.ToFirst {
		p.SkipTo = p.mustFindSet(written.SkipTo.Name, written.SkipTo.Location)
	}
	s.pattern = p
	defer func() { s.pattern = nil }()
	for _, measure := range written.Measures {
		if slices.Contains(namesOf(plan.ItemColumns(p.Measures)), measure.Name) {
			panic(failure(measure.Location, pgerr.DuplicateColumn, `measure "%s" specified more than once`,
				measure.Name))
		}
		e := a.known(a.patternExpr(s, measuresClause, measure.Expr))
		p.Measures = append(p.Measures, plan.Item{Column: plan.NewColumn(measure.Name, e), Expr: e})
	}
	for _, defined := range written.Definitions {
		variable := p.variable(defined)
		if p.Definitions[variable] != nil {
			panic(failure(defined.Location, pgerr.DuplicateObject, `pattern variable "%s" is defined twice`,
				defined.Name))
		}
		condition := a.patternExpr(s, defineClause, defined.Expr)
		p.Definitions[variable] = a.require(condition, types.Bool, "DEFINE", start(defined.Expr))
	}
	p.DropUnused()
	return p.RowPattern
}

// variable returns the number of a variable that PATTERN must have.
func (p *patternScope) variable(name parser.Named) int {
	i := slices.Index(p.Variables, name.Name)
	if i < 0 {
		panic(failure(name.Location, pgerr.UndefinedObject, `"%s" is not a variable of the PATTERN`, name.Name))
	}
	return i
}

func (p *patternScope) addSubset(written parser.Subset) {
	if _, taken := p.findSet(written.Name); taken {
		panic(failure(written.Location, pgerr.DuplicateObject, `pattern variable "%s" is defined twice`, written.Name))
	}
	subset := plan.VariableSet{Name: written.Name}
	for _, member := range written.Members {
		subset.Set |= 1 << p.variable(member)
	}
	p.Subsets = append(p.Subsets, subset)
}

// findSet looks up a variable or a subset.
func (p *patternScope) findSet(name string) (plan.VariableSet, bool) {
	if i := slices.Index(p.Variables, name); i >= 0 {
		return plan.VariableSet{Name: name, Set: 1 << i}, true
	}
	for _, subset := range p.Subsets {
		if subset.Name == name {
			return subset, true
		}
	}
	return wholeMatch, false
}

func (p *patternScope) mustFindSet(name string, at int32) plan.VariableSet {
	set, ok := p.findSet(name)
	if !ok {
		panic(failure(at, pgerr.UndefinedObject, `"%s" is not a variable of the PATTERN`, name))
	}
	return set
}
