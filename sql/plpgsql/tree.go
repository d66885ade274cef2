// Package plpgsql parses PL/pgSQL. It settles the structure of a routine and which variable each
// target means, and hands every expression and query to sql/parser. It knows no types.
// It is a part of the server, not an API.
//
// The C library has a PL/pgSQL parser too, but its tree loses scopes, aliases and options, and it
// refuses valid code, as it has no catalog. So this one works on the library's tokens.
package plpgsql

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
)

// Routine is a parsed body.
type Routine struct {
	// Variables are all that any block declares, by slot. The parameters come first.
	Variables []*Variable
	Found     *Variable
	Body      *Block
	// Queries are all expressions and statements of SQL, by ID.
	Queries []*Query
	// HasEffects is set if some statement runs SQL, or sends a message.
	HasEffects bool
	// Conflict is the value of #variable_conflict, or empty.
	Conflict string
}

// Variable is a parameter, or a declared or implicit variable.
type Variable struct {
	Slot int
	Name string
	// Type is nil for a parameter, and for a variable that takes the type of each value that it is given.
	Type              *Type
	Constant, NotNull bool
	Default           *Query
	// Cursor is set for a cursor that is declared with its query.
	Cursor *BoundCursor
	Line   int
}

// Type is how a declaration spells a type. One of Name, Like and Path is set.
type Type struct {
	Name *pg.TypeName
	// Like is the variable before %TYPE.
	Like *Variable
	// Path is the column before %TYPE, or if Row is set the table before %ROWTYPE.
	Path []string
	Row  bool
	// Array is set if brackets follow %TYPE or %ROWTYPE.
	Array bool
}

// BoundCursor is the query of a cursor variable.
type BoundCursor struct {
	Params []*Variable
	Query  *Query
	Scroll Scroll
}

// Scroll is what a cursor says about moving back.
type Scroll uint8

// The choices.
const (
	ScrollUnsaid Scroll = iota
	Scrolls
	NoScroll
)

// Query is an expression, or a statement of SQL.
type Query struct {
	// ID numbers the queries of a routine from 0.
	ID int
	// Text is what messages show. Syntax is the statement made of it, which starts with Prefix more bytes.
	Text   string
	Prefix int
	Syntax *parser.Statement
	Form   Form
	// Scope holds the variables that the query can see.
	Scope *Scope
}

// Form tells how a Query was written.
type Form uint8

// The forms.
const (
	// Command is a whole statement.
	Command Form = iota
	// Expression is parsed as a SELECT.
	Expression
	// Assignment is parsed as an UPDATE with one entry in its SET.
	Assignment
)

// Scope is a variable's name, and behind it those that were visible before.
type Scope struct {
	Outer       *Scope
	Label, Name string
	Variable    *Variable
}

// Lookup returns the variable that a dotted name starts with, and how many parts it takes up. More parts
// can follow only a variable for which isRow holds. It returns nil if there is none.
func (s *Scope) Lookup(path []string, isRow func(*Variable) bool) (*Variable, int) {
	for ; s != nil; s = s.Outer {
		if s.Name == path[0] && (len(path) == 1 || isRow(s.Variable)) {
			return s.Variable, 1
		}
		if len(path) > 1 && s.Label == path[0] && s.Name == path[1] && (len(path) == 2 || isRow(s.Variable)) {
			return s.Variable, 2
		}
	}
	return nil, 0
}

// Statement is a statement of PL/pgSQL.
type Statement interface{ Place() *At }

// At says where a statement is, for the context of errors.
type At struct {
	Line int
	What string
}

// Place implements Statement.
func (a *At) Place() *At { return a }

// Label identifies a block or a loop to the statements that leave it. Name may be empty.
type Label struct {
	Name   string
	IsLoop bool
}

// Target is a variable, or one field of it, that a statement stores into.
type Target struct {
	Variable *Variable
	Field    string
}

// Into is the INTO of a query.
type Into struct {
	Targets []Target
	Strict  bool
}

// Source is where rows come from. One of Query, Dynamic and Cursor is set.
type Source struct {
	Query *Query
	// Dynamic gives the text of a query, and Using its parameters.
	Dynamic *Query
	Using   []*Query
	// Cursor is a bound cursor, and Arguments has a value for each of its parameters.
	Cursor    *Variable
	Arguments []*Query
}

// Block is DECLARE … BEGIN … EXCEPTION … END.
type Block struct {
	At
	Label    *Label
	Declared []*Variable
	Body     []Statement
	Handlers []Handler
	// State and Message are SQLSTATE and SQLERRM, if there are handlers.
	State, Message *Variable
}

// Handler is one WHEN of EXCEPTION. An empty code stands for OTHERS.
type Handler struct {
	Conditions []pgerr.Code
	Body       []Statement
}

// Assign is target := value. Value has the Form Assignment if only a part of the target is set.
type Assign struct {
	At
	Target Target
	Value  *Query
}

// Branch is IF or CASE.
type Branch struct {
	At
	// Subject, if set, is first stored in Held, which the conditions read.
	Subject *Query
	Held    *Variable
	Arms    []Arm
	Else    []Statement
	// MustMatch is set for a CASE with no ELSE.
	MustMatch bool
}

// Arm is a condition, with the statements that it guards.
type Arm struct {
	Condition *Query
	Body      []Statement
}

// Loop is LOOP, or WHILE if it has a condition. Other loops embed it.
type Loop struct {
	At
	Label *Label
	While *Query
	Body  []Statement
}

// ForRange counts through integers. Step may be nil.
type ForRange struct {
	Loop
	Counter        *Variable
	From, To, Step *Query
	Reverse        bool
}

// ForRows goes through the rows of a query.
type ForRows struct {
	Loop
	Targets []Target
	Source  Source
}

// ForEach goes through the elements of an array, or through its slices of some dimensions.
type ForEach struct {
	Loop
	Targets []Target
	Slice   int
	Array   *Query
}

// Exit is EXIT or CONTINUE. When may be nil.
type Exit struct {
	At
	Label    *Label
	Continue bool
	When     *Query
}

// Return is RETURN, or RETURN NEXT. Value may be nil.
type Return struct {
	At
	Value *Query
	Next  bool
}

// ReturnQuery is RETURN QUERY.
type ReturnQuery struct {
	At
	Source Source
}

// Raise is RAISE. With no field set but At, it raises again the error that is being handled.
type Raise struct {
	At
	Level string
	// Condition is the name or the SQLSTATE as written, and Code what it stands for.
	Condition string
	Code      pgerr.Code
	// Format is the message, cut at the place of each of Values. It is nil if there is none.
	Format  []string
	Values  []*Query
	Options []RaiseOption
}

// RaiseOption is an entry of RAISE … USING. Name is in lower case.
type RaiseOption struct {
	Name  string
	Value *Query
}

// Assert is ASSERT. Message may be nil.
type Assert struct {
	At
	Condition, Message *Query
}

// Execute runs SQL: a plain statement, EXECUTE, PERFORM or CALL. Into may be nil.
type Execute struct {
	At
	Source Source
	Into   *Into
	// Discards is set where rows need no destination.
	Discards bool
}

// Diagnostics is GET DIAGNOSTICS.
type Diagnostics struct {
	At
	Stacked bool
	Items   []DiagnosticsItem
}

// DiagnosticsItem is one assignment of GET DIAGNOSTICS. Name is in lower case.
type DiagnosticsItem struct {
	Target Target
	Name   string
}

// Open opens a cursor.
type Open struct {
	At
	Cursor *Variable
	Source Source
	Scroll Scroll
}

// Fetch is FETCH, or MOVE if it has no targets.
type Fetch struct {
	At
	Cursor    *Variable
	Direction pg.FetchDirection
	// Amount, if set, is computed in place of Count.
	Count   int64
	Amount  *Query
	Targets []Target
}

// Close closes a cursor.
type Close struct {
	At
	Cursor *Variable
}

// Finish is COMMIT or ROLLBACK.
type Finish struct {
	At
	Commit, Chain bool
}
