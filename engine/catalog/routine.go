package catalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/types"
)

// RoutineKind is pg_proc.prokind.
type RoutineKind string

// The kinds.
const (
	Function       RoutineKind = "f"
	Procedure      RoutineKind = "p"
	Aggregate      RoutineKind = "a"
	WindowFunction RoutineKind = "w"
)

// Routine is a function, a procedure or an aggregate.
type Routine struct {
	OID       types.OID   `json:"oid"`
	Schema    types.OID   `json:"schema"`
	Name      string      `json:"name"`
	Kind      RoutineKind `json:"kind"`
	Temporary bool        `json:"temporary,omitempty"`
	Comment   string      `json:"comment,omitempty"`

	// Extension is set for the function that is all there is of an extension. Comment is then on that.
	Extension string `json:"extension,omitempty"`

	Params     []Param   `json:"params,omitempty"`
	Result     types.OID `json:"result"`
	ReturnsSet bool      `json:"returnsSet,omitempty"`

	Language plan.Language `json:"language"`
	// Source is a body that was given as a string. Body is set instead for RETURN and BEGIN ATOMIC.
	Source string          `json:"source,omitempty"`
	Body   *plan.StoredSQL `json:"body,omitempty"`
	// Builtin is the function that a routine in the language internal stands for.
	Builtin *plan.SupportFunction `json:"builtin,omitempty"`
	// OnlyComputes says that the body plainly has no effects, and reads no table.
	OnlyComputes bool `json:"onlyComputes,omitempty"`

	// Volatility is pg_proc.provolatile.
	Volatility      string `json:"volatility"`
	Strict          bool   `json:"strict,omitempty"`
	SecurityDefiner bool   `json:"securityDefiner,omitempty"`
	// Settings hold while the routine runs. Each is name=value.
	Settings []string `json:"settings,omitempty"`
	// These are only remembered.
	Leakproof bool    `json:"leakproof,omitempty"`
	Parallel  string  `json:"parallel"`
	Cost      float64 `json:"cost"`
	Rows      float64 `json:"rows,omitempty"`

	// Plain is set for an aggregate, and Moving for one that can take rows out of a frame.
	Plain  *plan.AggregateMethod `json:"plain,omitempty"`
	Moving *plan.AggregateMethod `json:"moving,omitempty"`
}

// FunctionExtensions are those of which only a function for random UUIDs exists.
var FunctionExtensions = map[string]struct{ Function, Version, Comment string }{
	"uuid-ossp": {"uuid_generate_v4", "1.1", "generate universally unique identifiers (UUIDs)"},
	"pgcrypto":  {"gen_random_uuid", "1.4", "cryptographic functions"},
}

// Param is a parameter of a routine.
type Param struct {
	Name    string          `json:"name,omitempty"`
	Mode    plan.ParamMode  `json:"mode"`
	TypeOID types.OID       `json:"type"`
	Default *plan.StoredSQL `json:"default,omitempty"`
}

// IsInput reports whether a caller gives the parameter its value.
func (p Param) IsInput() bool { return p.Mode != plan.Out && p.Mode != plan.TableOutput }

// IsOutput reports whether the parameter is a part of the result.
func (p Param) IsOutput() bool { return p.Mode != plan.In && p.Mode != plan.Variadic }

// Outputs returns the parameters that make up the result.
func (r *Routine) Outputs() []Param {
	return slices.DeleteFunc(slices.Clone(r.Params), func(p Param) bool { return !p.IsOutput() })
}

// SetDefaultEstimates sets Cost and Rows where they were not given.
func (r *Routine) SetDefaultEstimates() {
	if r.Language == plan.Internal {
		r.Cost = cmp.Or(r.Cost, 1)
	}
	r.Cost = cmp.Or(r.Cost, 100)
	if r.ReturnsSet {
		r.Rows = cmp.Or(r.Rows, 1000)
	}
}

// IsTemporary reports whether an object ends with its session.
func (c *Catalog) IsTemporary(oid types.OID) bool {
	o := Get[Object](c, oid)
	return o != nil && slices.ContainsFunc(o.Uses(), func(used types.OID) bool {
		schema := c.Schema(used)
		return schema != nil && schema.Temporary
	})
}

// ID implements Object.
func (r *Routine) ID() types.OID { return r.OID }

// Names implements Object.
func (r *Routine) Names() []Name { return []Name{{RoutineNames, r.Schema, r.Name}} }

// Uses implements Object.
func (r *Routine) Uses() []types.OID {
	used := AppendUses([]types.OID{r.Schema, OwnerOfType(r.Result)}, r.Body)
	for _, param := range r.Params {
		used = AppendUses(append(used, OwnerOfType(param.TypeOID)), param.Default)
	}
	for _, method := range []*plan.AggregateMethod{r.Plain, r.Moving} {
		if method == nil {
			continue
		}
		used = append(used, OwnerOfType(method.StateType))
		for _, support := range method.Functions() {
			used = append(used, support.OID)
		}
	}
	return used
}

func (r *Routine) storeIn(entry *record) { entry.Routine = r }

// Clone returns a copy that can be changed, and then put.
func (r *Routine) Clone() *Routine { return deepCopy(r) }

// InputTypes returns the types that tell a routine from others of its name.
func (r *Routine) InputTypes() (list []types.OID) {
	for _, param := range r.Params {
		if param.IsInput() {
			list = append(list, param.TypeOID)
		}
	}
	return list
}

// Describe implements Standalone.
func (r *Routine) Describe(c *Catalog) string { return "function " + c.Signature(r) }

// Signature spells a routine as regprocedure does.
func (c *Catalog) Signature(r *Routine) string {
	var args []string
	for _, oid := range r.InputTypes() {
		args = append(args, plan.TypeName(c, c.TypeByOID(oid), types.NoMod))
	}
	return c.RoutineName(r) + "(" + strings.Join(args, ",") + ")"
}

// RoutineName spells the name of a routine, with its schema if it needs that.
func (c *Catalog) RoutineName(r *Routine) string {
	if c.RoutineVisible(r) {
		return parser.QuoteIdent(r.Name)
	}
	return parser.QuoteIdent(c.Schema(r.Schema).Name) + "." + parser.QuoteIdent(r.Name)
}

// RoutineVisible reports whether a routine's name and input types find it with no schema.
func (c *Catalog) RoutineVisible(r *Routine) bool {
	var args []*types.Type
	for _, oid := range r.InputTypes() {
		args = append(args, c.TypeByOID(oid))
	}
	if c.Session.cluster.Builtins.Exact(r.Name, args...) != nil && !c.PrecedesBuiltins(c.Schema(r.Schema).Name) {
		return false
	}
	for _, other := range c.RoutinesNamed("", r.Name) {
		if slices.Equal(other.InputTypes(), r.InputTypes()) {
			return other.OID == r.OID
		}
	}
	return false
}

// RoutinesNamed returns the routines of a name in a schema or, if that is empty, along the search path.
// That never leads to temporary ones.
func (c *Catalog) RoutinesNamed(schema, name string) (list []*Routine) {
	path := c.searchPath
	if schema != "" {
		path = []string{schema}
	}
	for _, each := range path {
		s := c.SchemaNamed(each)
		if s != nil && (schema != "" || !s.Temporary) {
			list = append(list, Named[*Routine](c, Name{RoutineNames, s.OID, name})...)
		}
	}
	return list
}

// Functions implements plan.Catalog.
func (c *Catalog) Functions(schema, name string) (list []*function.Function) {
	for _, r := range c.RoutinesNamed(schema, name) {
		list = append(list, c.DescribeRoutine(r).Function)
	}
	return list
}

// FunctionByOID implements plan.Catalog.
func (c *Catalog) FunctionByOID(oid types.OID) *function.Function {
	r := c.Routine(oid)
	if r == nil {
		return nil
	}
	return r.Function
}

// Routine implements plan.Catalog.
func (c *Catalog) Routine(oid types.OID) *plan.Routine {
	r := Get[*Routine](c, oid)
	if r == nil {
		return nil
	}
	return c.DescribeRoutine(r)
}

// DescribeRoutine returns a routine as the planner sees it.
func (c *Catalog) DescribeRoutine(r *Routine) *plan.Routine {
	f := &function.Function{
		OID: r.OID, Schema: c.Schema(r.Schema).Name, Name: r.Name, Result: c.TypeByOID(r.Result),
		Volatility:   function.Volatility(strings.Index("isv", r.Volatility)),
		CalledOnNull: !r.Strict, Procedure: r.Kind == Procedure,
		RunsStatements: r.Language != plan.Internal && !r.OnlyComputes,
	}
	described := &plan.Routine{
		Function: f, Language: r.Language, Source: r.Source, Body: r.Body,
		Owner: c.RightsOf(r).Owner, SecurityDefiner: r.SecurityDefiner, Settings: r.Settings, Plain: r.Plain, Moving: r.Moving,
	}
	for _, stored := range r.Params {
		param := plan.RoutineParam{Name: stored.Name, Mode: stored.Mode, Type: c.TypeByOID(stored.TypeOID), Default: stored.Default}
		described.Params = append(described.Params, param)
		addParam(described, param)
	}
	switch {
	case r.Kind == Aggregate:
		f.CalledOnNull = true
		f.Aggregate = &function.Aggregate{Stepwise: true, Unmergeable: r.Plain.Combine == nil}
	case r.Builtin != nil:
		builtin := r.Builtin.Resolve(c, c.Session.cluster.Builtins)
		f.Scalar, f.Set, f.Window = builtin.Scalar, builtin.Set, builtin.Window
		f.StandsFor = builtin.Name
		f.CalledOnNull = f.CalledOnNull && builtin.CalledOnNull
	case r.ReturnsSet:
		f.Set = f.CallRoutineSet
	default:
		f.Scalar = f.CallRoutine
	}
	return described
}

var variadicElements = map[*types.Type]*types.Type{types.AnyArray: types.AnyElement, types.AnyCompatibleArray: types.AnyCompatible}

func addParam(r *plan.Routine, param plan.RoutineParam) {
	f := r.Function
	if param.IsOutput() {
		name := param.Name
		if name == "" && r.Result == types.Record {
			name = "column" + strconv.Itoa(len(f.Columns)+1)
		}
		f.Columns = append(f.Columns, types.Field{Name: cmp.Or(name, r.Name), Type: param.Type, Mod: types.NoMod})
	}
	if !r.Passes(param) {
		return
	}
	t := param.Type
	if param.Mode == plan.Variadic {
		f.Variadic, t = true, cmp.Or(variadicElements[t], t.Elem, t)
	}
	f.Args, f.ArgNames = append(f.Args, t), append(f.ArgNames, param.Name)
	if param.Default != nil {
		f.Defaults = append(f.Defaults, param.Default.Text)
	}
}
