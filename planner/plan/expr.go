// Package plan holds a statement as plain data, twice over: the Query that analysis makes of the
// syntax tree, and the tree of Nodes that the executor runs. Both use the same expressions.
// It is a part of the server, not an API.
package plan

import (
	"github.com/orieldb/oriel/sql/collation"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Expr is a typed expression. Expressions are immutable, and can be shared.
type Expr interface {
	Type() *types.Type
	// Operands are the sub-expressions that are evaluated in the same scope.
	Operands() []Expr
}

// Column is a value that a node produces. It is identified by its address, never by a position,
// so rewrites need no renumbering. As an expression it reads that value.
type Column struct {
	Name string
	Of   *types.Type
	Mod  types.Mod
	// Relation is the alias of the FROM item that the column belongs to, for messages and EXPLAIN.
	Relation string
	// Fields describes a record, if its shape is known.
	Fields []types.Field
	// Collation is that of text. If it is the default, the type's own applies.
	Collation Derivation
	// Table and Attribute say which stored column this is, if it is one, for RowDescription.
	Table     types.OID
	Attribute int
}

// NewColumn returns a column that can hold the value of e.
func NewColumn(name string, e Expr) *Column {
	c := &Column{Name: name, Of: e.Type(), Mod: ModOf(e), Fields: FieldsOf(e), Collation: CollationOf(e)}
	if source, ok := e.(*Column); ok {
		c.Table, c.Attribute = source.Table, source.Attribute
	}
	return c
}

// Type implements Expr.
func (c *Column) Type() *types.Type { return c.Of }

// Operands implements Expr.
func (c *Column) Operands() []Expr { return nil }

// Operation is what all expressions but columns have in common.
type Operation struct {
	Result *types.Type
	Args   []Expr
}

// Op returns an Operation.
func Op(result *types.Type, args ...Expr) Operation { return Operation{result, args} }

// Type implements Expr.
func (o *Operation) Type() *types.Type { return o.Result }

// Operands implements Expr.
func (o *Operation) Operands() []Expr { return o.Args }

// Const is a literal, or the result of folding.
type Const struct {
	Operation
	// Value has one row.
	Value *vector.Vector
	Mod   types.Mod
	// Location is where a literal of unknown type was written, for errors in its input.
	Location int32
}

// NewConst returns the constant in the only row of value.
func NewConst(t *types.Type, value *vector.Vector) *Const {
	return &Const{Operation: Op(t), Value: value, Mod: types.NoMod, Location: -1}
}

// Null returns the NULL of a type.
func Null(t *types.Type) *Const { return NewConst(t, vector.OfNulls(t.Kind, 1)) }

// Bool returns a boolean constant.
func Bool(value bool) *Const { return NewConst(types.Bool, vector.OfBools(value)) }

// Int returns a constant of an integer type.
func Int(t *types.Type, value int64) *Const { return NewConst(t, vector.OfInts(value)) }

// Param is $1, $2 and so on. Index counts from 0.
type Param struct {
	Operation
	Index int
	// Fields describes a variable that holds a record, and Name is set where one is to be printed.
	Fields []types.Field
	Name   string
}

// Call applies a function or an operator.
type Call struct {
	Operation
	Function *function.Function
	// Spread says that the last argument was marked VARIADIC.
	Spread bool
	// Fields describes a record result.
	Fields []types.Field
	// Written is the number of arguments in the user's text; the rest are defaults.
	Written int
	// Body, if set, computes a user's function from Formals, which stand for the values of Args.
	Body    Expr
	Formals []*Column
	// SQLSyntax says that the call was spelled with keywords, as EXTRACT(… FROM …) is.
	SQLSyntax bool
	// Keyword is set for CURRENT_DATE and the like.
	Keyword string
	// Named lists the arguments that were written with their names, after the Written others.
	Named []int
	// Words, which has one entry more than Args, is set for a call of Spelling.
	Words []string
}

// Spelling is the function of a Call that is only ever printed: its Args between its Words. It stands
// for syntax that analysis otherwise rewrites into something else. A zero byte in a word starts a line.
var Spelling = &function.Function{Name: "spelling", Private: true, CalledOnNull: true}

// CastMethod is how a Cast gets from one type to another.
type CastMethod uint8

// The methods.
const (
	CastRelabel  CastMethod = iota // the vector stays as it is
	CastKernel                     // by Cast.Entry
	CastText                       // by writing the text form and reading it back
	CastElements                   // by applying Cast.Element to each element of an array
)

// Cast converts its argument, and then fits it to Mod, unless that is types.NoMod.
type Cast struct {
	Operation
	Method CastMethod
	Entry  *function.Cast
	// Element converts the column ElementIn.
	Element   Expr
	ElementIn *Column
	Mod       types.Mod
	Explicit  bool
	// Hidden marks a step that the text does not show, such as that from a domain to its base.
	Hidden bool
	// Collate marks a COLLATE clause, which relabels a value with its own type.
	Collate   bool
	Collation *collation.Collation
}

// Relabel returns e as a value of another type that has the same vectors, in a step that is not printed.
func Relabel(e Expr, to *types.Type) *Cast {
	return &Cast{Operation: Op(to, e), Method: CastRelabel, Mod: types.NoMod, Hidden: true}
}

// FormKind names a construct of SQL that is not a function.
type FormKind uint8

// The constructs.
const (
	And FormKind = iota
	Or
	Not
	IsNull // of a record: all fields are NULL
	IsNotNull
	IsTrue
	IsNotTrue
	IsFalse
	IsNotFalse
	IsUnknown
	IsNotUnknown
	Coalesce
	Greatest
	Least
	MakeArray // of elements, or of arrays of one shape
	Subscript // an array, then an index for each dimension
	Slice     // an array, then a lower and an upper bound for each dimension
	// AssignElement is an array with one element replaced: the array, the value, the indexes.
	AssignElement
	// AssignSlice is an array with a slice replaced: the array, the values, and bounds as for Slice.
	AssignSlice
)

func (k FormKind) String() string {
	return [...]string{"AND", "OR", "NOT", "IS NULL", "IS NOT NULL", "IS TRUE", "IS NOT TRUE", "IS FALSE", "IS NOT FALSE",
		"IS UNKNOWN", "IS NOT UNKNOWN", "COALESCE", "GREATEST", "LEAST", "ARRAY", "subscript", "slice",
		"assignment", "assignment"}[k]
}

// Form is a construct of SQL that is not a function: it is lazy, or generic over types.
type Form struct {
	Operation
	Kind FormKind
}

// NewForm returns a Form.
func NewForm(kind FormKind, result *types.Type, args ...Expr) *Form {
	return &Form{Op(result, args...), kind}
}

// Case has as Args its subject if it has one, then pairs of condition and result, then ELSE.
type Case struct {
	Operation
	// Subject stands for the value of Args[0] in the conditions of CASE x WHEN ….
	Subject *Column
}

// ComparisonKind names a construct built on a comparison operator.
type ComparisonKind uint8

// The constructs.
const (
	IsDistinct ComparisonKind = iota
	NullIf
	AnyElement // x op ANY (array), and IN (list)
	AllElements
)

// Comparison is a construct built on a comparison operator. It has two Args.
type Comparison struct {
	Operation
	Kind     ComparisonKind
	Operator *function.Function
}

// Row builds a record, or a composite value, with one field for each of Args.
type Row struct {
	Operation
	Fields []types.Field
	// Whole is the alias of the FROM item, for a reference to its whole row.
	Whole string
	// Composite is the type that the row was cast to, if any, which it may since have been converted from.
	Composite *types.Type
}

// Field reads one field of a record.
type Field struct {
	Operation
	Index int
	Name  string
}

// SubqueryKind says what an expression makes of a subquery's rows.
type SubqueryKind uint8

// The kinds.
const (
	ScalarSubquery SubqueryKind = iota // the only row: one column as it is, several as a record
	ExistsSubquery
	AnySubquery
	ArraySubquery
)

// ErrTooManyRows is the error of a scalar subquery that finds a second row.
var ErrTooManyRows = pgerr.New(pgerr.CardinalityViolation,
	"more than one row returned by a subquery used as an expression")

// Subquery is a query inside an expression. Args are the left side of ANY, if any, followed by the
// values of Outer. ALL is written as NOT (… ANY …) with a negated Test.
type Subquery struct {
	Operation
	Kind SubqueryKind
	// Query is set by analysis, and Plan in its place once it is lowered.
	Query *Query
	Plan  Node
	// Outer are the columns of enclosing queries that Plan reads. As they get their values from
	// Args, a rewrite of the enclosing query never has to look inside.
	Outer []*Column
	// Varies is set if Plan reads a Shared result that does.
	Varies bool
	// Test compares Left, which stands for the left side of ANY, with a row of the subquery.
	Test Expr
	Left []*Column
	// Operator and All say how the user wrote Test.
	Operator string
	All      bool
}

// ModOf returns the type modifier that all values of e are known to satisfy.
func ModOf(e Expr) types.Mod {
	switch e := e.(type) {
	case *Column:
		return e.Mod
	case *Const:
		return e.Mod
	case *Cast:
		if e.Collate {
			return ModOf(e.Args[0])
		}
		return e.Mod
	case *Field:
		if fields := FieldsOf(e.Args[0]); e.Index < len(fields) {
			return fields[e.Index].Mod
		}
	case *Case:
		return CommonMod(e.Results())
	case *Comparison:
		if e.Kind == NullIf {
			return ModOf(e.Args[0])
		}
	case *Subquery:
		if e.Kind == ScalarSubquery && e.Query != nil {
			return e.Query.Output()[0].Mod
		}
	case *Form:
		switch e.Kind {
		case Coalesce, Greatest, Least, MakeArray:
			return CommonMod(e.Args)
		case Subscript, Slice:
			return ModOf(e.Args[0])
		}
	}
	return types.NoMod
}

// CommonMod returns the modifier that all of list share, or types.NoMod.
func CommonMod(list []Expr) types.Mod {
	mod := types.NoMod
	for i, e := range list {
		if own := ModOf(e); i == 0 {
			mod = own
		} else if own != mod {
			return types.NoMod
		}
	}
	return mod
}

// Results returns the expressions that c can yield.
func (c *Case) Results() []Expr {
	results := []Expr{c.Args[len(c.Args)-1]}
	for i := len(c.Args) - 2; i > 0; i -= 2 {
		results = append(results, c.Args[i])
	}
	return results
}

// FieldsOf returns the shape of a row, or of an array's rows, or nil if it is not known.
func FieldsOf(e Expr) []types.Field {
	t := e.Type().Underlying()
	if t.Elem != nil {
		t = t.Elem.Underlying()
	}
	if t != types.Record {
		return t.Fields
	}
	switch e := e.(type) {
	case *Column:
		return e.Fields
	case *Row:
		return e.Fields
	case *Param:
		return e.Fields
	case *Call:
		return e.Fields
	case *Cast:
		return FieldsOf(e.Args[0])
	case *Case:
		return firstFields(e.Results())
	case *Comparison:
		if e.Kind == NullIf {
			return FieldsOf(e.Args[0])
		}
	case *Subquery:
		if e.Query != nil && (e.Kind == ScalarSubquery || e.Kind == ArraySubquery) {
			return e.Query.Output()[0].Fields
		}
	case *Form:
		if e.Kind >= Coalesce {
			return firstFields(e.Args)
		}
	}
	return nil
}

func firstFields(list []Expr) []types.Field {
	for _, e := range list {
		if fields := FieldsOf(e); fields != nil {
			return fields
		}
	}
	return nil
}

// TypesOf returns the type of each column or expression.
func TypesOf[E Expr](list []E) []*types.Type {
	result := make([]*types.Type, len(list))
	for i, e := range list {
		result[i] = e.Type()
	}
	return result
}

// Exprs returns columns as expressions.
func Exprs(columns []*Column) []Expr {
	result := make([]Expr, len(columns))
	for i, c := range columns {
		result[i] = c
	}
	return result
}
