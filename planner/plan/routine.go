package plan

import (
	"slices"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// Language is what a routine is written in.
type Language string

// The languages. A routine in Internal is another name for a built-in function, or an aggregate.
const (
	SQL      Language = "sql"
	PLpgSQL  Language = "plpgsql"
	Internal Language = "internal"
)

// Routine describes a user's function, procedure or aggregate.
type Routine struct {
	// Function is what calls resolve to. Its Defaults are only counted: their values are in Params.
	*function.Function
	Params   []RoutineParam
	Language Language
	// Source is a body that was given as a string. Body is set instead for RETURN and BEGIN ATOMIC.
	Source string
	Body   *StoredSQL

	Owner           types.OID
	SecurityDefiner bool
	// Settings hold while the routine runs. Each is name=value.
	Settings []string
	// Plain is set for an aggregate, and Moving for one that can take rows out of a frame.
	Plain, Moving *AggregateMethod
}

// ParamMode is an element of pg_proc.proargmodes.
type ParamMode string

// The modes. A column of RETURNS TABLE is a parameter too.
const (
	In          ParamMode = "i"
	Out         ParamMode = "o"
	InOut       ParamMode = "b"
	Variadic    ParamMode = "v"
	TableOutput ParamMode = "t"
)

// RoutineParam is a parameter of a routine.
type RoutineParam struct {
	Name    string
	Mode    ParamMode
	Type    *types.Type
	Default *StoredSQL
}

// IsOutput reports whether the parameter is a part of the result.
func (p RoutineParam) IsOutput() bool { return p.Mode != In && p.Mode != Variadic }

// Passes reports whether a call has an argument for a parameter, as that of a procedure has for all.
func (r *Routine) Passes(p RoutineParam) bool {
	return r.Procedure || p.Mode != Out && p.Mode != TableOutput
}

// Inputs returns the parameters for which a call has arguments.
func (r *Routine) Inputs() []RoutineParam {
	return slices.DeleteFunc(slices.Clone(r.Params), func(p RoutineParam) bool { return !r.Passes(p) })
}

// Arguments returns what stands for the inputs in the body.
func (r *Routine) Arguments() (list []Expr) {
	for i, param := range r.Inputs() {
		list = append(list, &Param{Operation: Op(param.Type), Index: i, Name: param.Name})
	}
	return list
}

// AggregateMethod is one way to compute a user's aggregate. The catalog stores it as JSON.
type AggregateMethod struct {
	StateType types.OID `json:"stateType"`
	// Initial is the text of the first state, or nil for NULL.
	Initial *string `json:"initial,omitempty"`
	// All but Transition may be nil.
	Transition *SupportFunction `json:"transition"`
	Inverse    *SupportFunction `json:"inverse,omitempty"`
	Combine    *SupportFunction `json:"combine,omitempty"`
	Final      *SupportFunction `json:"final,omitempty"`
	// FinalExtra passes Final a NULL for each argument, which tells it their types.
	FinalExtra bool `json:"finalExtra,omitempty"`
	// FinalModify and Space are only remembered: no function can change a state in place.
	FinalModify string `json:"finalModify,omitempty"`
	Space       int    `json:"space,omitempty"`
}

// Functions returns those that a method, which may be nil, has.
func (m *AggregateMethod) Functions() []*SupportFunction {
	if m == nil {
		return nil
	}
	all := []*SupportFunction{m.Transition, m.Inverse, m.Combine, m.Final}
	return slices.DeleteFunc(all, func(f *SupportFunction) bool { return f == nil })
}

// SupportFunction is a user's function by its OID, or a built-in one by its signature, as the OIDs of
// those differ between releases.
type SupportFunction struct {
	OID  types.OID   `json:"oid,omitempty"`
	Name string      `json:"name,omitempty"`
	Args []types.OID `json:"args,omitempty"`
}

// SupportOf returns the way to refer to a function.
func SupportOf(f *function.Function) *SupportFunction {
	if !f.IsBuiltin() {
		return &SupportFunction{OID: f.OID}
	}
	s := &SupportFunction{Name: f.Name}
	for _, t := range f.Args {
		s.Args = append(s.Args, t.OID)
	}
	return s
}

// Resolve returns the function, or nil.
func (s *SupportFunction) Resolve(c Catalog, builtins *function.Registry) *function.Function {
	if s.OID != 0 {
		return c.FunctionByOID(s.OID)
	}
	args := make([]*types.Type, len(s.Args))
	for i, oid := range s.Args {
		args[i] = types.ByOID(oid)
	}
	return builtins.Exact(s.Name, args...)
}

// AggregateSteps is an AggregateMethod, bound to the types of one call.
type AggregateSteps struct {
	// The steps read State, and either Args or, to combine, Other.
	State, Other *Column
	Args         []*Column
	Initial      *Const
	// All but Transition may be nil.
	Transition, Inverse, Combine, Final *Call
}

// Inline returns the body of a call with the arguments in the place of the parameters, or nil if that
// could change the result or repeat work.
func Inline(call *Call) Expr {
	if call.Body == nil || !call.Function.CalledOnNull && !passesNulls(call.Body) {
		return nil
	}
	uses := map[Expr]int{}
	Walk(call.Body, func(e Expr) { uses[e]++ })
	values := map[*Column]Expr{}
	for i, arg := range call.Args {
		count := uses[call.Formals[i]]
		isAtom := len(arg.Operands()) == 0 && !HasSubquery(arg)
		if IsVolatile(arg) || count > 1 && !isAtom || count == 0 && !call.Function.CalledOnNull {
			return nil
		}
		values[call.Formals[i]] = arg
	}
	return Substitute(call.Body, values)
}

// passesNulls reports whether e is NULL as soon as any column in it is.
func passesNulls(e Expr) bool {
	return !Contains(e, func(e Expr) bool {
		switch e := e.(type) {
		case *Call:
			return e.Function.CalledOnNull
		case *Column, *Const, *Cast:
			return false
		}
		return true
	})
}

// RunsStatements reports whether e, which may be nil, calls a routine that may write, or read what
// the statement has written. It must be evaluated a row at a time, in step with all else that the row causes.
func RunsStatements(e Expr) bool {
	return Contains(e, func(e Expr) bool {
		call, ok := e.(*Call)
		if ok && call.Body != nil {
			return RunsStatements(call.Body)
		}
		return ok && call.Function.RunsStatements && call.Function.Volatility == function.Volatile
	})
}

// NodeRunsStatements is RunsStatements for all expressions of a plan.
func NodeRunsStatements(n Node) (found bool) {
	EachNode(n, func(n Node) {
		found = found || slices.ContainsFunc(n.Exprs(), func(e *Expr) bool { return RunsStatements(*e) })
	})
	return found
}

// Expression returns the one value that a plan computes, if that takes no table and no subquery.
func (p *Plan) Expression() Expr {
	project, ok := p.Root.(*Project)
	if !ok || len(project.Items) != 1 || HasSubquery(project.Items[0].Expr) {
		return nil
	}
	values, ok := project.Input.(*Values)
	if !ok || len(values.Rows) != 1 || len(values.Columns) > 0 {
		return nil
	}
	return project.Items[0].Expr
}
