package routine

import (
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/plpgsql"
	"github.com/orieldb/oriel/sql/types"
)

// triggerVariables let the body of a trigger function be checked, though nothing can call it.
var triggerVariables = strings.Fields(`new old tg_name tg_when tg_level tg_op tg_relid tg_relname tg_table_name
	tg_table_schema tg_nargs tg_argv tg_event tg_tag`)

func signatureOf(definition *plan.Routine) plpgsql.Signature {
	s := plpgsql.Signature{Name: definition.Name, ReturnsSet: definition.Set != nil}
	for _, param := range definition.Params {
		s.Params = append(s.Params, param.Name)
		s.Outputs = s.Outputs || param.IsOutput()
	}
	refusal := func(code pgerr.Code, where string) *pgerr.Error {
		return pgerr.New(code, "RETURN cannot have a parameter in %s", where)
	}
	switch result := definition.Result; {
	case s.ReturnsSet:
		s.NoValue = refusal(pgerr.DatatypeMismatch, "function returning set").WithHint("Use RETURN NEXT or RETURN QUERY.")
	case result == types.Void && definition.Procedure:
		s.NoValue = refusal(pgerr.SyntaxError, "a procedure")
	case result == types.Void || result == types.EventTrigger:
		s.NoValue = refusal(pgerr.DatatypeMismatch, "function returning void")
	case s.Outputs:
		s.NoValue = refusal(pgerr.DatatypeMismatch, "function with OUT parameters")
	}
	switch result := definition.Result; {
	case result == types.Trigger || result == types.EventTrigger:
		s.Implicit = triggerVariables
	case result.IsPolymorphic():
		s.Implicit = []string{"$0"}
	}
	return s
}

// compileProcedural parses the body, and finds the types of its variables.
func (p *Program) compileProcedural(names *planner.Planner) (err error) {
	signature := signatureOf(p.definition)
	p.tree, err = plpgsql.Parse(p.definition.Source, signature)
	if err != nil {
		return inQuery(err, p.definition.Source, 0, "")
	}
	for range signature.Implicit {
		p.slots = append(p.slots, p.result)
	}
	for _, v := range p.tree.Variables[len(p.slots):] {
		t, err := p.declaredType(names, v)
		if err != nil {
			failure := *pgerr.From(err)
			failure.Offset = 0
			return withContext(&failure, fmt.Sprintf(`compilation of PL/pgSQL function "%s" near line %d`, p.definition.Name, v.Line))
		}
		p.slots = append(p.slots, t)
	}
	p.variants = make([][]*variant, len(p.tree.Queries))
	return nil
}

func (p *Program) declaredType(names *planner.Planner, v *plpgsql.Variable) (t valueType, err error) {
	switch declared := v.Type; {
	case declared == nil:
		return t, nil
	case declared.Like != nil && declared.Like.Slot < len(p.slots) && p.slots[declared.Like.Slot].Type != nil:
		t = p.slots[declared.Like.Slot]
	case declared.Name != nil:
		t.Type, t.mod, err = names.ResolveType(declared.Name)
	default:
		t.Type, t.mod, err = names.BorrowedType(declared.Path, declared.Row)
	}
	if err != nil {
		return t, err
	}
	if v.Type.Array && t.Array != nil {
		t.Type = t.Array
	}
	if t.Category == types.CategoryPseudo && t.Type != types.Record && v.Type.Like == nil {
		return t, pgerr.New(pgerr.FeatureNotSupported, `variable "%s" has pseudo-type %s`, v.Name, t.Type)
	}
	t.fields = t.Underlying().Fields
	return t, nil
}

// CheckProcedural compiles a body in PL/pgSQL as far as that can be done before it is called.
func CheckProcedural(names *planner.Planner, definition *plan.Routine) error {
	p := &Program{definition: definition, result: plain(definition.Result)}
	for _, param := range definition.Params {
		p.slots = append(p.slots, plain(param.Type))
	}
	return p.compileProcedural(names)
}

// OnlyComputes reports whether a body in PL/pgSQL plainly has no effects and reads no table.
func OnlyComputes(builtins *function.Registry, definition *plan.Routine) bool {
	tree, err := plpgsql.Parse(definition.Source, signatureOf(definition))
	if err != nil || tree.HasEffects {
		return false
	}
	isVolatile := func(f *function.Function) bool { return f.Volatility == function.Volatile }
	computes := true
	for _, q := range tree.Queries {
		_ = protorange.Range(q.Syntax.Node.ProtoReflect(), func(values protopath.Values) error {
			message, _ := values.Index(-1).Value.Interface().(protoreflect.Message)
			if message == nil {
				return nil
			}
			switch node := message.Interface().(type) {
			case *pg.SelectStmt:
				computes = computes && len(node.FromClause) == 0
			case *pg.FuncCall:
				path := parser.Names(node.Funcname)
				overloads := builtins.Overloads(path[len(path)-1])
				computes = computes && len(overloads) > 0 && !slices.ContainsFunc(overloads, isVolatile)
			}
			return nil
		})
	}
	return computes
}
