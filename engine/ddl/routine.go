package ddl

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/engine/routine"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

const maxParams = 100

func badRoutine(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.InvalidFunctionDefinition, format, args...)
}

func newRoutine(s *Command, parts []*pg.Node, kind catalog.RoutineKind) (*catalog.Routine, error) {
	name, err := nameOf(parts)
	if err != nil {
		return nil, err
	}
	schema, err := s.schemaFor(name, false)
	if err != nil {
		return nil, err
	}
	return &catalog.Routine{
		Schema: schema.OID, Name: name.Relname, Kind: kind, Temporary: schema.Temporary, Volatility: "v", Parallel: "u",
	}, nil
}

func createRoutine(s *Command, stmt *pg.CreateFunctionStmt) error {
	r, err := newRoutine(s, stmt.Funcname, catalog.Function)
	if err != nil {
		return err
	}
	if stmt.IsProcedure {
		r.Kind = catalog.Procedure
	}
	if err := setParams(s, r, stmt.Parameters); err != nil {
		return err
	}
	if err := setResult(s, r, stmt.ReturnType); err != nil {
		return err
	}
	options, err := setRoutineOptions(s, r, stmt.Options)
	if err != nil {
		return err
	}
	if err := setBody(s, r, stmt, options); err != nil {
		return err
	}
	if err := putRoutine(s, r, stmt.Replace); err != nil {
		return err
	}
	if err := s.settleOwnership(); err != nil { // The body may call the routine itself.
		return err
	}
	if r.Body != nil || r.Builtin != nil || s.Setting("check_function_bodies") == "off" {
		return nil
	}
	return s.Source.LocateIn(checkBody(s, s.Catalog.DescribeRoutine(r), nil), r.Source)
}

var paramModes = map[pg.FunctionParameterMode]plan.ParamMode{
	pg.FunctionParameterMode_FUNC_PARAM_DEFAULT: plan.In, pg.FunctionParameterMode_FUNC_PARAM_IN: plan.In,
	pg.FunctionParameterMode_FUNC_PARAM_OUT: plan.Out, pg.FunctionParameterMode_FUNC_PARAM_INOUT: plan.InOut,
	pg.FunctionParameterMode_FUNC_PARAM_VARIADIC: plan.Variadic, pg.FunctionParameterMode_FUNC_PARAM_TABLE: plan.TableOutput,
}

// declaredType resolves a type in a signature, which has no modifier and can be column%TYPE.
func declaredType(s *Command, name *pg.TypeName) (*types.Type, error) {
	if name.PctType {
		path := parser.Names(name.Names)
		t, _, err := s.Planner.BorrowedType(path, false)
		if err == nil {
			s.notice(pgerr.SuccessfulCompletion, "type reference %s%%TYPE converted to %s", strings.Join(path, "."), t)
		}
		return t, err
	}
	t, _, err := s.Planner.ResolveType(&pg.TypeName{
		Names: name.Names, Typmods: name.Typmods, Typemod: name.Typemod, ArrayBounds: name.ArrayBounds, Location: -1,
	})
	if err != nil {
		return nil, err
	}
	return t, s.requireUsage(t)
}

func setParams(s *Command, r *catalog.Routine, list []*pg.Node) error {
	for _, node := range list {
		written := node.GetFunctionParameter()
		t, err := declaredType(s, written.ArgType)
		if err != nil {
			return err
		}
		param := catalog.Param{Name: written.Name, Mode: paramModes[written.Mode], TypeOID: t.OID}
		if err := checkParam(r, param, t, written); err != nil {
			return err
		}
		if written.Defexpr != nil {
			var column *plan.TableColumn
			if !t.IsPolymorphic() {
				column = &plan.TableColumn{Name: param.Name, Type: t, Mod: types.NoMod}
			}
			param.Default, err = s.Planner.DefineExpr(written.Defexpr, nil, planner.DefaultExpr, column)
			if err != nil {
				return err
			}
		}
		r.Params = append(r.Params, param)
	}
	if len(r.InputTypes()) > maxParams {
		return pgerr.New(pgerr.TooManyArguments, "functions cannot have more than %d arguments", maxParams)
	}
	return nil
}

// checkParam checks a parameter against those before it.
func checkParam(r *catalog.Routine, param catalog.Param, t *types.Type, written *pg.FunctionParameter) error {
	passed := param.IsInput() || r.Kind == catalog.Procedure
	switch {
	case written.ArgType.Setof:
		return badRoutine("functions cannot accept set arguments")
	case param.Mode == plan.Variadic && t.Elem == nil && t != types.AnyArray && t != types.AnyCompatibleArray:
		return badRoutine("VARIADIC parameter must be an array")
	case written.Defexpr != nil && !param.IsInput():
		return badRoutine("only input parameters can have default values")
	}
	for _, before := range r.Params {
		sameSide := before.IsInput() && param.IsInput() || before.IsOutput() && param.IsOutput()
		switch {
		case before.Mode == plan.Variadic && param.IsInput():
			return badRoutine("VARIADIC parameter must be the last input parameter")
		case before.Mode == plan.Variadic && passed:
			return badRoutine("VARIADIC parameter must be the last parameter")
		case param.Name != "" && before.Name == param.Name && sameSide:
			return badRoutine(`parameter name "%s" used more than once`, param.Name)
		case before.Default != nil && written.Defexpr == nil && param.IsInput():
			return badRoutine("input parameters after one with a default value must also have defaults")
		case before.Default != nil && !param.IsInput() && passed:
			return badRoutine("procedure OUT parameters cannot appear after one with a default value")
		}
	}
	return nil
}

func setResult(s *Command, r *catalog.Routine, declared *pg.TypeName) error {
	switch outputs := r.Outputs(); {
	case len(outputs) == 0 && r.Kind == catalog.Procedure:
		r.Result = types.Void.OID
	case len(outputs) > 1 || r.Kind == catalog.Procedure:
		r.Result = types.Record.OID
	case len(outputs) == 1:
		r.Result = outputs[0].TypeOID
	case declared == nil:
		return badRoutine("function result type must be specified")
	}
	if declared != nil {
		t, err := declaredType(s, declared)
		if err != nil {
			return err
		}
		if r.Result != 0 && r.Result != t.OID {
			return badRoutine("function result type must be %s because of OUT parameters", s.Catalog.TypeByOID(r.Result))
		}
		r.Result, r.ReturnsSet = t.OID, declared.Setof
	}
	for _, param := range r.Outputs() {
		if err := checkDeducible(s, r, param.TypeOID, "cannot determine result data type"); err != nil {
			return err
		}
	}
	return checkDeducible(s, r, r.Result, "cannot determine result data type")
}

// checkDeducible refuses a polymorphic type that no argument decides.
func checkDeducible(s *Command, r *catalog.Routine, oid types.OID, message string) error {
	t := s.Catalog.TypeByOID(oid)
	if !t.IsPolymorphic() || t == types.Any {
		return nil
	}
	family := func(t *types.Type) bool { return strings.HasPrefix(t.Name, "anycompatible") }
	isRange := func(t *types.Type) bool { return strings.HasSuffix(t.Name, "range") }
	for _, input := range r.InputTypes() {
		given := s.Catalog.TypeByOID(input)
		if given.IsPolymorphic() && given != types.Any && family(given) == family(t) && (isRange(given) || !isRange(t)) {
			return nil
		}
	}
	return badRoutine("%s", message).WithDetail("A result of type %s requires at least one input of a type of its family.", t)
}

// setRoutineOptions applies what both CREATE and ALTER take, and returns all options by name.
func setRoutineOptions(s *Command, r *catalog.Routine, list []*pg.Node) (map[string]*pg.DefElem, error) {
	options := map[string]*pg.DefElem{}
	for _, node := range list {
		option := node.GetDefElem()
		name := option.Defname
		if options[name] != nil && name != "set" {
			return nil, pgerr.New(pgerr.SyntaxError, "conflicting or redundant options").At(option.Location)
		}
		if r.Kind == catalog.Procedure && !slices.Contains([]string{"as", "language", "security", "set", "transform"}, name) {
			return nil, badRoutine("invalid attribute in procedure definition").At(option.Location)
		}
		options[name] = option
		if err := setRoutineOption(s, r, option); err != nil {
			return nil, err
		}
	}
	return options, nil
}

func setRoutineOption(s *Command, r *catalog.Routine, option *pg.DefElem) (err error) {
	on := option.Arg.GetBoolean().GetBoolval()
	switch option.Defname {
	case "as", "language":
	case "volatility":
		r.Volatility = optionText(option)[:1]
	case "strict":
		r.Strict = on
	case "security":
		r.SecurityDefiner = on
	case "leakproof":
		if on && !s.isSuperuser() {
			return denied("only superuser can define a leakproof function")
		}
		r.Leakproof = on
	case "window":
		r.Kind = catalog.WindowFunction
	case "parallel":
		r.Parallel, err = parallelSafety(option)
	case "cost":
		r.Cost, err = positive(option)
	case "rows":
		if !r.ReturnsSet {
			return pgerr.New(pgerr.InvalidParameterValue, "ROWS is not applicable when function does not return a set")
		}
		r.Rows, err = positive(option)
	case "set":
		r.Settings, err = changeSettings(s, r.Settings, option.Arg.GetVariableSetStmt())
	default:
		return pgerr.Unsupported("%s for a routine", strings.ToUpper(option.Defname))
	}
	return err
}

func parallelSafety(option *pg.DefElem) (string, error) {
	word := optionText(option)
	if !slices.Contains([]string{"safe", "restricted", "unsafe"}, word) {
		return "", pgerr.New(pgerr.SyntaxError, `parameter "parallel" must be SAFE, RESTRICTED, or UNSAFE`)
	}
	return word[:1], nil
}

func positive(option *pg.DefElem) (float64, error) {
	n, err := strconv.ParseFloat(optionText(option), 32)
	if err != nil || n <= 0 {
		return 0, pgerr.New(pgerr.InvalidParameterValue, "%s must be positive", strings.ToUpper(option.Defname))
	}
	return n, nil
}

// changeSettings applies a SET or a RESET to a list of name=value.
func changeSettings(s *Command, list []string, stmt *pg.VariableSetStmt) ([]string, error) {
	if stmt.Kind == pg.VariableSetKind_VAR_RESET_ALL {
		return nil, nil
	}
	name, value, err := s.Settle(stmt)
	if err != nil {
		return nil, err
	}
	list = slices.DeleteFunc(list, func(old string) bool { return strings.HasPrefix(old, name+"=") })
	if stmt.Kind == pg.VariableSetKind_VAR_SET_VALUE || stmt.Kind == pg.VariableSetKind_VAR_SET_CURRENT {
		list = append(list, name+"="+value)
	}
	return list, nil
}

func setBody(s *Command, r *catalog.Routine, stmt *pg.CreateFunctionStmt, options map[string]*pg.DefElem) error {
	source := options["as"].GetArg().GetList().GetItems()
	r.Language = plan.SQL
	if options["language"] != nil {
		r.Language = plan.Language(optionText(options["language"]))
	}
	switch {
	case options["language"] == nil && stmt.SqlBody == nil:
		return badRoutine("no language specified")
	case (r.Language == "c" || r.Language == plan.Internal) && !s.isSuperuser():
		return denied("permission denied for language %s", r.Language)
	case r.Language == "c":
		return pgerr.Unsupported("LANGUAGE c")
	case r.Language != plan.SQL && r.Language != plan.PLpgSQL && r.Language != plan.Internal:
		return pgerr.New(pgerr.UndefinedObject, `language "%s" does not exist`, r.Language)
	case source == nil && stmt.SqlBody == nil:
		return badRoutine("no function body specified")
	case source != nil && stmt.SqlBody != nil:
		return badRoutine("duplicate function body specified")
	case stmt.SqlBody != nil && r.Language != plan.SQL:
		return badRoutine("inline SQL function body only valid for language SQL")
	case len(source) > 1:
		return badRoutine(`only one AS item needed for language "%s"`, r.Language)
	case source != nil:
		r.Source = source[0].GetString_().Sval
	}
	r.SetDefaultEstimates()
	if r.Language == plan.Internal {
		return setBuiltin(s, r)
	}
	definition := s.Catalog.DescribeRoutine(r)
	if err := checkSignature(r, definition); err != nil {
		return err
	}
	if stmt.SqlBody == nil {
		r.OnlyComputes = r.Language == plan.PLpgSQL && routine.OnlyComputes(s.Planner.Functions, definition)
		return nil
	}
	if slices.ContainsFunc(definition.Args, (*types.Type).IsPolymorphic) {
		return badRoutine("SQL function with unquoted function body cannot have polymorphic arguments")
	}
	r.Body = &plan.StoredSQL{Text: s.Source.Text, Grammar: parser.CurrentGrammar}
	definition.Body = r.Body
	return checkBody(s, definition, r.Body)
}

// checkSignature refuses the pseudo-types that a language has no use for.
func checkSignature(r *catalog.Routine, definition *plan.Routine) error {
	if r.Kind == catalog.WindowFunction {
		return pgerr.Unsupported("a window function in language %s", r.Language)
	}
	refuse := func(format string, t *types.Type) error {
		if r.Language == plan.SQL {
			return badRoutine("SQL functions cannot "+format, t)
		}
		return pgerr.New(pgerr.FeatureNotSupported, "PL/pgSQL functions cannot "+format, t)
	}
	usable := func(t *types.Type) bool {
		return t.Category != types.CategoryPseudo && t != types.Unknown || t.IsPolymorphic() && t != types.Any
	}
	result, procedural := definition.Result, r.Language == plan.PLpgSQL
	isTrigger := procedural && (result == types.Trigger || result == types.EventTrigger)
	if !usable(result) && result != types.Record && result != types.Void && !isTrigger {
		return refuse("return type %s", result)
	}
	for _, param := range definition.Inputs() {
		if isTrigger {
			return badRoutine("trigger functions cannot have declared arguments")
		}
		if !usable(param.Type) && (!procedural || param.Type != types.Record) {
			return refuse("have arguments of type %s", param.Type)
		}
	}
	return nil
}

// setBuiltin makes a routine another name for the built-in function that has its signature.
func setBuiltin(s *Command, r *catalog.Routine) error {
	definition := s.Catalog.DescribeRoutine(r)
	name, isWindow := strings.CutPrefix(r.Source, "window_")
	if len(s.Planner.Functions.Overloads(name)) == 0 {
		return pgerr.New(pgerr.UndefinedFunction, `there is no built-in function named "%s"`, r.Source)
	}
	f := s.Planner.Functions.Exact(name, definition.Args...)
	if f == nil || f.Result != definition.Result || f.Aggregate != nil || f.Columns != nil || f.Variadic ||
		r.ReturnsSet != (f.Set != nil) || isWindow != f.IsWindow() || isWindow != (r.Kind == catalog.WindowFunction) ||
		!isWindow && f.Scalar == nil && f.Set == nil {
		return pgerr.Unsupported("LANGUAGE internal with another signature than that of %s", r.Source)
	}
	r.Builtin = plan.SupportOf(f)
	return nil
}

// checkBody finds the mistakes that can be found before a call. recording is the body, if that is not a string.
func checkBody(s *Command, definition *plan.Routine, recording *plan.StoredSQL) error {
	if definition.Language == plan.PLpgSQL {
		return routine.CheckProcedural(s.Planner, definition)
	}
	statements, body, err := planner.ParseBody(definition, definition.Arguments())
	if err != nil || slices.ContainsFunc(definition.Args, (*types.Type).IsPolymorphic) {
		return err
	}
	body.Frozen, body.Recording = nil, recording
	var columns []*plan.Column
	for _, statement := range statements {
		columns = nil
		switch node := statement.Node; {
		case recording != nil && node.GetSelectStmt() == nil:
			return pgerr.Unsupported("a statement other than a query in BEGIN ATOMIC")
		case node.GetInsertStmt() == nil && node.GetUpdateStmt() == nil && node.GetDeleteStmt() == nil &&
			node.GetMergeStmt() == nil && (node.GetSelectStmt() == nil || Handles(node)):
			continue
		}
		query, err := s.Planner.BodyQuery(statement, body)
		if err != nil && recording == nil {
			return statement.Syntax.Locate(err)
		}
		if err != nil {
			return err
		}
		if len(query.Output()) > 0 {
			columns = query.Output()
		}
	}
	if definition.Result == types.Void {
		return nil
	}
	fields := definition.Columns
	if definition.Result != types.Record {
		fields = definition.Result.Underlying().Fields
	}
	_, err = routine.CheckResult(s.Planner, columns, definition.Result, fields)
	if err != nil {
		pgerr.From(err).Where = `SQL function "` + definition.Name + `"`
	}
	return err
}

// namesake locks the name of a routine, and returns the one that already has its signature, or nil.
func namesake(s *Command, r *catalog.Routine) (*catalog.Routine, error) {
	if err := s.lock(s.session().NameLock(r.Schema, r.Name+"()"), lock.AccessExclusive); err != nil {
		return nil, err
	}
	for _, other := range catalog.Named[*catalog.Routine](s.Catalog, r.Names()[0]) {
		if slices.Equal(other.InputTypes(), r.InputTypes()) {
			return other, nil
		}
	}
	return nil, nil
}

func putRoutine(s *Command, r *catalog.Routine, replace bool) error {
	if err := s.protectObjects(r.Uses()); err != nil {
		return err
	}
	old, err := namesake(s, r)
	switch {
	case err != nil:
		return err
	case old == nil:
		r.OID = s.session().NewOID()
	case !replace:
		return pgerr.New(pgerr.DuplicateFunction, `function "%s" already exists with same argument types`, r.Name)
	case !s.Catalog.Owns(old):
		return s.Catalog.RequireOwner(old)
	default:
		if err := lockRoutine(s, old, lock.ShareUpdateExclusive); err != nil {
			return err
		}
		if err := checkReplacement(s, old, r); err != nil {
			return err
		}
		r.OID, r.Comment = old.OID, old.Comment
	}
	for _, oid := range r.Uses() {
		if !r.Temporary && s.Catalog.IsTemporary(oid) {
			return pgerr.Unsupported("a permanent routine that depends on a temporary object")
		}
	}
	s.session().Put(s.Txn, r, r.Temporary)
	s.refresh()
	return nil
}

// checkReplacement refuses the changes that calls which are already stored would notice.
func checkReplacement(s *Command, old, r *catalog.Routine) error {
	if old.Kind != r.Kind {
		return pgerr.New(pgerr.WrongObjectType, "cannot change routine kind").
			WithDetail(`"%s" is %s.`, old.Name, routineNouns[old.Kind])
	}
	refuse := func(format string, args ...any) *pgerr.Error {
		command := map[catalog.RoutineKind]string{catalog.Procedure: "PROCEDURE", catalog.Aggregate: "AGGREGATE"}[old.Kind]
		if command == "" {
			command = "FUNCTION"
		}
		return badRoutine(format, args...).WithHint("Use DROP %s %s first.", command, s.Catalog.Signature(old))
	}
	before, after := s.Catalog.DescribeRoutine(old), s.Catalog.DescribeRoutine(r)
	switch {
	case old.Result != r.Result && old.Kind == catalog.Procedure:
		return refuse("cannot change whether a procedure has output parameters")
	case old.Result != r.Result || old.ReturnsSet != r.ReturnsSet:
		return refuse("cannot change return type of existing function")
	case before.Result == types.Record && !slices.Equal(before.Columns, after.Columns):
		return refuse("cannot change return type of existing function").
			WithDetail("Row type defined by OUT parameters is different.")
	case len(after.Defaults) < len(before.Defaults):
		return refuse("cannot remove parameter defaults from existing function")
	case before.Variadic != after.Variadic:
		return refuse("cannot change whether an existing function is variadic")
	}
	for i, name := range before.ArgNames {
		if name != "" && name != after.ArgNames[i] {
			return refuse(`cannot change name of input parameter "%s"`, name)
		}
	}
	return nil
}
