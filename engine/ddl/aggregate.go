package ddl

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// methodOptions describe one way to compute an aggregate. With an m before them, they describe the moving one.
var methodOptions = []string{"sfunc", "stype", "sspace", "initcond", "finalfunc", "finalfunc_extra", "finalfunc_modify"}

// aggregateDefinition is a CREATE AGGREGATE that is being read.
type aggregateDefinition struct {
	*Command
	routine *catalog.Routine
	args    []*types.Type
	options map[string]*pg.DefElem
}

func createAggregate(s *Command, stmt *pg.DefineStmt) error {
	r, err := newRoutine(s, stmt.Defnames, catalog.Aggregate)
	if err != nil {
		return err
	}
	r.Language, r.Volatility, r.Source = plan.Internal, "i", "aggregate_dummy"
	r.SetDefaultEstimates()
	d := &aggregateDefinition{Command: s, routine: r}
	if err := d.readOptions(stmt.Definition); err != nil {
		return err
	}
	if err := d.readParams(stmt); err != nil {
		return err
	}
	var result *types.Type
	r.Plain, result, err = d.method("")
	if err != nil {
		return err
	}
	r.Result = result.OID
	if err := checkDeducible(s, r, r.Result, "cannot determine result data type"); err != nil {
		return err
	}
	if err := d.addMoving(result); err != nil {
		return err
	}
	return putRoutine(s, r, stmt.Replace)
}

func (d *aggregateDefinition) readOptions(list []*pg.Node) (err error) {
	d.options = map[string]*pg.DefElem{}
	for _, node := range list {
		option := node.GetDefElem()
		name := strings.TrimSuffix(option.Defname, "1")
		d.options[name] = option
		switch {
		case name == "parallel":
			d.routine.Parallel, err = parallelSafety(option)
		case slices.Contains([]string{"sortop", "serialfunc", "deserialfunc", "hypothetical"}, name):
			err = pgerr.Unsupported("%s for an aggregate", strings.ToUpper(name))
		case !slices.Contains(methodOptions, strings.TrimPrefix(name, "m")) &&
			name != "combinefunc" && name != "minvfunc" && name != "basetype":
			d.notice(pgerr.Warning, `aggregate attribute "%s" not recognized`, option.Defname)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *aggregateDefinition) readParams(stmt *pg.DefineStmt) error {
	switch base := d.options["basetype"]; {
	case !stmt.Oldstyle && base != nil:
		return badRoutine("basetype is redundant with aggregate input type specification")
	case !stmt.Oldstyle && stmt.Args[1].GetInteger().Ival >= 0:
		return pgerr.Unsupported("an ordered-set aggregate of your own")
	case !stmt.Oldstyle:
		if err := setParams(d.Command, d.routine, stmt.Args[0].GetList().GetItems()); err != nil {
			return err
		}
	case base == nil:
		return badRoutine("aggregate input type must be specified")
	case !strings.EqualFold(strings.Join(pathOf(base), "."), "any"):
		t, err := d.typeOf(base)
		if err != nil {
			return err
		}
		d.routine.Params = []catalog.Param{{Mode: plan.In, TypeOID: t.OID}}
	}
	for _, oid := range d.routine.InputTypes() {
		d.args = append(d.args, d.Catalog.TypeByOID(oid))
	}
	return nil
}

// pathOf returns the name that is the value of an option.
func pathOf(option *pg.DefElem) []string {
	if name := option.Arg.GetTypeName(); name != nil {
		return parser.Names(name.Names)
	}
	return []string{optionText(option)}
}

func (d *aggregateDefinition) typeOf(option *pg.DefElem) (*types.Type, error) {
	name := option.Arg.GetTypeName()
	if name == nil {
		name = &pg.TypeName{Names: []*pg.Node{pg.MakeStrNode(optionText(option))}, Typemod: -1}
	}
	return declaredType(d.Command, name)
}

// method reads the options that start with prefix, and returns the type of their result too.
func (d *aggregateDefinition) method(prefix string) (m *plan.AggregateMethod, result *types.Type, err error) {
	for _, needed := range []string{"stype", "sfunc"} {
		if d.options[prefix+needed] == nil {
			return nil, nil, badRoutine("aggregate %s must be specified", prefix+needed)
		}
	}
	state, err := d.typeOf(d.options[prefix+"stype"])
	switch {
	case err != nil:
		return nil, nil, err
	case state == types.Internal:
		return nil, nil, pgerr.Unsupported("an aggregate with a state of type internal")
	case state.Category == types.CategoryPseudo && !state.IsPolymorphic() || state == types.Any:
		return nil, nil, badRoutine("aggregate transition data type cannot be %s", state)
	}
	if err := checkDeducible(d.Command, d.routine, state.OID, "cannot determine transition data type"); err != nil {
		return nil, nil, err
	}
	m = &plan.AggregateMethod{StateType: state.OID}
	if err := d.readDetails(m, prefix, state); err != nil {
		return nil, nil, err
	}
	transition, err := d.step(prefix+"sfunc", "transition", state, d.args)
	if err != nil {
		return nil, nil, err
	}
	if !transition.CalledOnNull && m.Initial == nil && (len(d.args) == 0 || !holdsAs(d.args[0], state)) {
		return nil, nil, badRoutine(
			"must not omit initial value when transition function is strict and transition type is not compatible with input type")
	}
	m.Transition = plan.SupportOf(transition)
	if err := d.addPartner(m, prefix, state, transition); err != nil {
		return nil, nil, err
	}
	result, err = d.addFinal(m, d.options[prefix+"finalfunc"], state)
	return m, result, err
}

// holdsAs reports whether a value of one type is a value of another as it is.
func holdsAs(t, other *types.Type) bool {
	return t == other || t.Underlying() == other || t == types.Varchar && other == types.Text
}

func (d *aggregateDefinition) readDetails(m *plan.AggregateMethod, prefix string, state *types.Type) (err error) {
	if option := d.options[prefix+"finalfunc_extra"]; option != nil {
		m.FinalExtra = !optionIsOff(option)
	}
	if option := d.options[prefix+"finalfunc_modify"]; option != nil {
		m.FinalModify = map[string]string{"read_only": "r", "shareable": "s", "read_write": "w"}[pathOf(option)[0]]
		if m.FinalModify == "" {
			return pgerr.New(pgerr.SyntaxError, `parameter "%s" must be READ_ONLY, SHAREABLE, or READ_WRITE`, option.Defname)
		}
	}
	if option := d.options[prefix+"sspace"]; option != nil {
		m.Space, err = strconv.Atoi(optionText(option))
		if err != nil {
			return pgerr.New(pgerr.SyntaxError, "%s requires an integer value", option.Defname)
		}
	}
	option := d.options[prefix+"initcond"]
	if option == nil {
		return nil
	}
	m.Initial = new(optionText(option))
	if state.IsPolymorphic() {
		return nil
	}
	literal, err := d.Planner.BindExpr(pg.MakeAConstStrNode(*m.Initial, -1), nil, nil, 0)
	if err == nil {
		_, err = d.Planner.Assign(literal, state, types.NoMod)
	}
	return err
}

// step finds a function that makes a state of a state and some more values.
func (d *aggregateDefinition) step(option, noun string, state *types.Type, more []*types.Type) (*function.Function, error) {
	path := pathOf(d.options[option])
	f, result, err := d.Planner.SupportFunction(path, append([]*types.Type{state}, more...))
	if err == nil && result != state {
		err = pgerr.New(pgerr.DatatypeMismatch, "return type of %s function %s is not %s", noun, strings.Join(path, "."), state)
	}
	return f, err
}

// addPartner adds the function that combines two states or, to the moving method, the one that undoes a transition.
func (d *aggregateDefinition) addPartner(
	m *plan.AggregateMethod, prefix string, state *types.Type, transition *function.Function,
) error {
	switch {
	case prefix == "" && d.options["combinefunc"] != nil:
		combine, err := d.step("combinefunc", "combine", state, []*types.Type{state})
		if err != nil {
			return err
		}
		m.Combine = plan.SupportOf(combine)
	case prefix != "" && d.options["minvfunc"] == nil:
		return badRoutine("aggregate minvfunc must be specified when mstype is specified")
	case prefix != "":
		inverse, err := d.step("minvfunc", "inverse transition", state, d.args)
		if err != nil {
			return err
		}
		if inverse.CalledOnNull != transition.CalledOnNull {
			return badRoutine("strictness of aggregate's forward and inverse transition functions must match")
		}
		m.Inverse = plan.SupportOf(inverse)
	}
	return nil
}

func (d *aggregateDefinition) addFinal(m *plan.AggregateMethod, option *pg.DefElem, state *types.Type) (*types.Type, error) {
	if option == nil {
		return state, nil
	}
	args := []*types.Type{state}
	if m.FinalExtra {
		args = append(args, d.args...)
	}
	final, result, err := d.Planner.SupportFunction(pathOf(option), args)
	if err != nil {
		return nil, err
	}
	if m.FinalExtra && !final.CalledOnNull {
		return nil, badRoutine("final function with extra arguments must not be declared STRICT")
	}
	m.Final = plan.SupportOf(final)
	return result, nil
}

func (d *aggregateDefinition) addMoving(plain *types.Type) (err error) {
	if d.options["mstype"] == nil {
		for _, name := range []string{"msfunc", "minvfunc", "mfinalfunc", "msspace", "minitcond"} {
			if d.options[name] != nil {
				return badRoutine("aggregate %s must not be specified without mstype", name)
			}
		}
		return nil
	}
	var result *types.Type
	d.routine.Moving, result, err = d.method("m")
	if err == nil && result != plain {
		return badRoutine("moving-aggregate implementation returns type %s, but plain implementation returns type %s",
			result, plain)
	}
	return err
}
