package analyze

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// sampled is a table with TABLESAMPLE. There are no pages to draw, so SYSTEM draws rows, as BERNOULLI does.
func (a *analyzer) sampled(s *scope, node *pg.RangeTableSample) *relation {
	r := a.named(s, node.Relation.GetRangeVar())
	ref, ok := r.item.(*plan.TableRef)
	if !ok || ref.Table.Kind == plan.Sequence {
		panic(failure(start(node.Relation), pgerr.FeatureNotSupported, "TABLESAMPLE clause can only be applied to tables and materialized views"))
	}
	at, path := node.Location, parser.Names(node.Method)
	method, builtin := builtinName(path)
	switch {
	case !builtin || method != "bernoulli" && method != "system":
		panic(failure(at, pgerr.UndefinedObject, "tablesample method %s does not exist", strings.Join(path, ".")))
	case len(node.Args) != 1:
		panic(failure(at, pgerr.InvalidTablesampleArgument, "tablesample method %s requires 1 argument, not %d", method, len(node.Args)))
	case ref.Table.System:
		panic(unsupported(at, "TABLESAMPLE on a system catalog"))
	}
	visible := s.visible
	s.visible = nil
	argument := func(node *pg.Node, t *types.Type, construct string) plan.Expr {
		e := a.require(a.exprIn(s, fromFunction, node), t, construct, start(node))
		if plan.IsVolatile(e) {
			panic(unsupported(start(node), "a volatile argument of %s", construct))
		}
		return e
	}
	ref.Sample = &plan.Sample{Method: method, Percent: argument(node.Args[0], types.Float4, "TABLESAMPLE")}
	args := []plan.Expr{ref.Sample.Percent}
	if node.Repeatable != nil {
		ref.Sample.Seed = argument(node.Repeatable, types.Float8, "REPEATABLE")
		args = append(args, ref.Sample.Seed, rowID(ref))
	}
	s.visible = visible
	ref.Sample.Test = a.builtin("is_sampled", at, args...)
	return r
}
