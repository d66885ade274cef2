package analyze

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// subquery analyses the query of a SubLink, and finds the outer columns that it reads.
func (a *analyzer) subquery(s *scope, link *pg.SubLink, kind plan.SubqueryKind) *plan.Subquery {
	if s.clause.stored != "" {
		panic(failure(link.Location, pgerr.FeatureNotSupported, "cannot use subquery in %s", s.clause.stored))
	}
	mark, inside := len(a.uses), newScope(s)
	inside.inExpression = true
	e := &plan.Subquery{Kind: kind, Query: a.resolved(a.query(link.Subselect.GetSelectStmt(), inside))}
	e.Outer = a.outerUses(s, mark)
	e.Args = plan.Exprs(e.Outer)
	return e
}

// outerUses returns the columns of s and above that were read since mark, and forgets the others.
func (a *analyzer) outerUses(s *scope, mark int) (columns []*plan.Column) {
	kept := slices.DeleteFunc(a.uses[mark:], func(u use) bool {
		owner := a.definitions[u.column].scope
		return owner == nil || owner.depth > s.depth
	})
	a.uses = a.uses[:mark+len(kept)]
	for _, u := range kept {
		if !slices.Contains(columns, u.column) {
			columns = append(columns, u.column)
		}
	}
	return columns
}

// writtenSubquery is a subquery of an output, or of a key that may have to match one.
type writtenSubquery struct {
	syntax *pg.SubLink
	expr   plan.Expr
}

// subLink returns one expression for a subquery however often it is written, so that GROUP BY and
// DISTINCT recognise it. Volatile subqueries stay apart, as each must run.
func (a *analyzer) subLink(s *scope, link *pg.SubLink) plan.Expr {
	volatiles := a.volatiles
	e := a.newSubLink(s, link)
	if a.volatiles > volatiles || !slices.Contains([]clause{selectList, groupByClause, havingClause, windowClause, qualifyClause}, s.clause) {
		return e
	}
	for _, earlier := range s.subqueries {
		if a.sameSyntax(earlier.syntax.ProtoReflect(), link.ProtoReflect()) {
			return earlier.expr
		}
	}
	if len(s.subqueries) < maxRemembered {
		s.subqueries = append(s.subqueries, writtenSubquery{link, e})
	}
	return e
}

// maxRemembered keeps the comparing of subqueries from growing with the square of their number.
const maxRemembered = 100

// sameSyntax reports whether two trees differ only in their locations.
func (a *analyzer) sameSyntax(x, y protoreflect.Message) bool {
	same := true
	y.Range(func(field protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
		same = x.Has(field) || field.Name() == "location"
		return same
	})
	x.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch other := y.Get(field); {
		case !same:
		case field.Name() == "location":
			same = a.stmt.SameNotes(int32(value.Int()), int32(other.Int()))
		case field.Message() == nil:
			same = value.Equal(other)
		case !field.IsList():
			same = y.Has(field) && a.sameSyntax(value.Message(), other.Message())
		default:
			same = value.List().Len() == other.List().Len()
			for i := 0; same && i < value.List().Len(); i++ {
				same = a.sameSyntax(value.List().Get(i).Message(), other.List().Get(i).Message())
			}
		}
		return same
	})
	return same
}

func (a *analyzer) newSubLink(s *scope, link *pg.SubLink) plan.Expr {
	switch link.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		e := a.subquery(s, link, plan.ExistsSubquery)
		e.Result = types.Bool
		return e
	case pg.SubLinkType_ANY_SUBLINK, pg.SubLinkType_ALL_SUBLINK:
		return a.quantifiedSubquery(s, link)
	}
	e := a.subquery(s, link, plan.ScalarSubquery)
	output := e.Query.Output()
	if len(output) != 1 {
		panic(failure(link.Location, pgerr.SyntaxError, "subquery must return only one column"))
	}
	e.Result = output[0].Of
	if link.SubLinkType == pg.SubLinkType_ARRAY_SUBLINK {
		if e.Kind = plan.ArraySubquery; !e.Result.IsArray() {
			e.Result = arrayOf(e.Result, link.Location)
		}
	}
	return e
}

// rowSubquery is a subquery that stands for a ROW of its columns.
func (a *analyzer) rowSubquery(s *scope, link *pg.SubLink) (*plan.Row, *plan.Subquery) {
	e := a.subquery(s, link, plan.ScalarSubquery)
	output := e.Query.Output()
	if len(output) == 1 {
		e.Result = output[0].Of
		return a.rowOf([]plan.Expr{e}), e
	}
	e.Result = types.Record
	fields := make([]plan.Expr, len(output))
	for i, column := range output {
		fields[i] = &plan.Field{Operation: plan.Op(column.Of, e), Index: i, Name: column.Name}
	}
	return a.rowOf(fields), e
}

func (a *analyzer) quantifiedSubquery(s *scope, link *pg.SubLink) plan.Expr {
	at, e := link.Location, a.subquery(s, link, plan.AnySubquery)
	e.Result, e.Operator, e.All = types.Bool, "=", link.SubLinkType == pg.SubLinkType_ALL_SUBLINK
	if link.OperName != nil {
		e.Operator = a.operatorName(link.OperName, at)
	}
	left := []plan.Expr{a.expr(s, link.Testexpr)}
	if row := constructor(left[0]); row != nil {
		left = row.Args
	}
	output := e.Query.Output()
	if len(left) < len(output) {
		panic(failure(at, pgerr.SyntaxError, "subquery has too many columns"))
	}
	if len(left) > len(output) {
		panic(failure(at, pgerr.SyntaxError, "subquery has too few columns"))
	}
	for i, value := range left {
		if value.Type() == types.Unknown {
			left[i] = a.operator(e.Operator, at, value, output[i]).Args[0]
		}
		e.Left = append(e.Left, plan.NewColumn("", left[i]))
	}
	e.Args = slices.Concat(left, e.Args)
	e.Test = a.compareRows(e.Operator, plan.Exprs(e.Left), plan.Exprs(output), at)
	if e.All {
		e.Test = not(e.Test)
		return not(e)
	}
	return e
}
