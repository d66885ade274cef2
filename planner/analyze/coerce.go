package analyze

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// castMethod finds how one type converts to another in a context. Domains convert as their bases do.
// entry is set for plan.CastKernel.
func (a *analyzer) castMethod(from, to *types.Type, context function.CastContext) (
	method plan.CastMethod, entry *function.Cast, ok bool,
) {
	from, to = from.Underlying(), to.Underlying()
	if from.OID == to.OID {
		return plan.CastRelabel, nil, true
	}
	if entry := a.Functions.Cast(from, to); entry != nil {
		if entry.Kernel == nil {
			return plan.CastRelabel, nil, entry.Context <= context
		}
		return plan.CastKernel, entry, entry.Context <= context
	}
	switch {
	case from.IsRow() && to == types.Record:
		return plan.CastKernel, function.ToRecord, true
	case from == types.Record && to.IsRow():
		return plan.CastKernel, function.ToComposite, true
	case from.IsRange() && to == from.Ranges.Multirange:
		return plan.CastRelabel, nil, context == function.Explicit
	case from.Elem != nil && to.Elem != nil:
		if _, _, ok := a.castMethod(from.Elem, to.Elem, context); ok {
			return plan.CastElements, nil, true
		}
	}
	return plan.CastText, nil, context >= function.Assignment && to.Category == types.CategoryString ||
		context == function.Explicit && from.Category == types.CategoryString
}

func (a *analyzer) coercesImplicitly(from, to *types.Type) bool {
	_, _, ok := a.castMethod(from, to, function.Implicit)
	return ok || from == types.Unknown
}

// coerce converts e to a type and modifier, or returns nil if the context allows no such cast.
func (a *analyzer) coerce(e plan.Expr, to *types.Type, mod types.Mod, context function.CastContext) plan.Expr {
	if to.Base != nil && e.Type() != to {
		return a.coerceToDomain(e, to, context)
	}
	if e.Type() == types.Unknown && to != types.Unknown {
		e = a.resolveUnknown(e, to, mod)
	}
	if e.Type() == to && (mod == plan.ModOf(e) || mod == types.NoMod && context != function.Explicit) {
		return e
	}
	if row, ok := e.(*plan.Row); ok && to.IsRow() && row.Result != to {
		return a.coerceRow(row, to, context, nowhere)
	}
	method, entry, ok := a.castMethod(e.Type(), to, context)
	if !ok {
		return nil
	}
	if method != plan.CastRelabel || mod != types.NoMod {
		e = withoutDomain(e)
	}
	if to == types.Bit && method == plan.CastKernel && mod != types.NoMod { // An integer gives its last bits, so it needs their number.
		e, method = a.builtin("bit", nowhere, e, plan.Int(types.Int4, int64(mod))), plan.CastRelabel
	}
	cast := &plan.Cast{Operation: plan.Op(to, e), Method: method, Mod: mod, Explicit: context == function.Explicit}
	cast.Hidden = (to == types.Record || to.Elem == types.Record) && !cast.Explicit
	switch method {
	case plan.CastKernel:
		cast.Entry = entry
	case plan.CastElements:
		cast.ElementIn = &plan.Column{Of: e.Type().Elem, Mod: types.NoMod}
		cast.Element = a.coerce(cast.ElementIn, to.Elem, mod, context)
	}
	return cast
}

// coerceToDomain converts e to the type below a domain, and then checks it.
func (a *analyzer) coerceToDomain(e plan.Expr, domain *types.Type, context function.CastContext) plan.Expr {
	value := a.coerce(e, domain.Underlying(), domain.BaseMod, context)
	if value == nil {
		return nil
	}
	if cast, ok := value.(*plan.Cast); ok && value != e && !cast.Collate {
		cast.Hidden = true
	}
	a.noteRoutinesOf(domain)
	return &plan.Cast{
		Operation: plan.Op(domain, value), Method: plan.CastKernel, Entry: function.ToDomain,
		Mod: types.NoMod, Explicit: context == function.Explicit,
	}
}

// withoutDomain returns e as a value of its underlying type.
func withoutDomain(e plan.Expr) plan.Expr {
	if e.Type().Base == nil {
		return e
	}
	return plan.Relabel(e, e.Type().Underlying())
}

func underlying(list []*types.Type) []*types.Type {
	bases := make([]*types.Type, len(list))
	for i, t := range list {
		bases[i] = t.Underlying()
	}
	return bases
}

// resolveUnknown gives a literal or a parameter its type.
func (a *analyzer) resolveUnknown(e plan.Expr, to *types.Type, mod types.Mod) plan.Expr {
	switch e := e.(type) {
	case *plan.Cast: // COLLATE
		value := a.coerce(e.Args[0], to, types.NoMod, function.Implicit)
		if !to.Collatable() {
			return value
		}
		return withCollation(value, e.Collation)
	case *plan.Param:
		if known := a.paramTypes[e.Index]; known != types.Unknown && known != to {
			panic(failure(nowhere, pgerr.AmbiguousParameter, "inconsistent types deduced for parameter $%d", e.Index+1).
				detail("%s versus %s", known, to))
		}
		a.paramTypes[e.Index] = to
		return &plan.Param{Operation: plan.Op(to), Index: e.Index}
	case *plan.Const:
		if e.Value.IsNull(0) {
			return plan.Null(to)
		}
		// Only an interval needs its modifier to be read; any other is fitted by a cast,
		// which knows whether it may truncate.
		if to != types.Interval {
			mod = types.NoMod
		}
		constant := plan.NewConst(to, a.literal(e.Value.Bytes(0), to, mod, e.Location))
		constant.Mod = mod
		return constant
	}
	return &plan.Cast{Operation: plan.Op(to, e), Method: plan.CastText, Mod: types.NoMod}
}

func (a *analyzer) parseValue(text []byte, t *types.Type, mod types.Mod, at int32) *vector.Vector {
	if t.Codec == nil {
		panic(failure(at, pgerr.FeatureNotSupported, "cannot accept a value of type %s", t))
	}
	value := vector.New(t.Kind)
	check(at, t.Codec.Parse(a.Env, text, mod, value))
	return value
}

// implicit converts e to a type that resolution has already found reachable.
func (a *analyzer) implicit(e plan.Expr, to *types.Type) plan.Expr {
	coerced := a.coerce(e, to, types.NoMod, function.Implicit)
	if coerced == nil {
		panic(failure(nowhere, pgerr.CannotCoerce, "could not convert type %s to %s", e.Type(), to))
	}
	return coerced
}

// known makes text of a literal or parameter that nothing has given a type.
func (a *analyzer) known(e plan.Expr) plan.Expr {
	if e.Type() != types.Unknown {
		return e
	}
	if param, ok := e.(*plan.Param); ok && a.paramTypes[param.Index] != types.Unknown {
		return a.implicit(e, a.paramTypes[param.Index])
	}
	return a.implicit(e, types.Text)
}

// require converts the argument of a construct, such as WHERE, that takes one type.
func (a *analyzer) require(e plan.Expr, to *types.Type, construct string, at int32) plan.Expr {
	coerced := a.coerce(e, to, types.NoMod, function.Assignment)
	if coerced == nil {
		panic(failure(at, pgerr.DatatypeMismatch, "argument of %s must be type %s, not type %s", construct, to, e.Type()))
	}
	if plan.Contains(coerced, plan.ReturnsSet) {
		panic(failure(at, pgerr.DatatypeMismatch, "argument of %s must not return a set", construct))
	}
	return coerced
}

// assign converts e for storing in a column.
func (a *analyzer) assign(e plan.Expr, column *plan.TableColumn, what string, at int32) plan.Expr {
	coerced := a.coerce(e, column.Type, column.Mod, function.Assignment)
	if coerced == nil {
		panic(failure(at, pgerr.DatatypeMismatch, `column "%s" is of type %s but %s is of type %s`, column.Name, column.Type, what, e.Type()).
			hint("You will need to rewrite or cast the expression."))
	}
	return coerced
}

// commonType picks the type for values that must share one, as select_common_type does.
// If they are of different categories it returns the two that clash.
func (a *analyzer) commonType(list []*types.Type) (common, clash *types.Type) {
	common = types.Unknown
	// A domain stays only if all have it.
	if len(list) > 0 && list[0].Base != nil && len(slices.Compact(slices.Clone(list))) == 1 {
		return list[0], nil
	}
	for _, t := range underlying(list) {
		switch {
		case t == types.Unknown || t == common:
		case common == types.Unknown:
			common = t
		case t.Category != common.Category:
			return common, t
		case !common.Preferred && a.coercesImplicitly(common, t) && !a.coercesImplicitly(t, common):
			common = t
		}
	}
	if common == types.Unknown {
		return types.Text, nil
	}
	return common, nil
}

// reachableCommonType is commonType for callers that have another way: it is nil unless all convert.
func (a *analyzer) reachableCommonType(list []*types.Type) *types.Type {
	common, clash := a.commonType(list)
	if clash != nil {
		return nil
	}
	for _, t := range list {
		if !a.coercesImplicitly(t, common) {
			return nil
		}
	}
	return common
}

// unify converts list, in place, to its common type. nodes, if given, say where its entries were written.
func (a *analyzer) unify(list []plan.Expr, construct string, nodes []*pg.Node) *types.Type {
	common, clash := a.commonType(plan.TypesOf(list))
	if clash != nil {
		panic(failure(startOf(nodes, slices.Index(underlying(plan.TypesOf(list)), clash)), pgerr.DatatypeMismatch,
			"%s types %s and %s cannot be matched", construct, common, clash))
	}
	for i, e := range list {
		if list[i] = a.coerce(e, common, types.NoMod, function.Implicit); list[i] == nil {
			panic(failure(startOf(nodes, i), pgerr.CannotCoerce, "%s could not convert type %s to %s", construct, e.Type(), common))
		}
	}
	a.checkCollations(list)
	return common
}

func arrayOf(elem *types.Type, at int32) *types.Type {
	if elem.Array == nil {
		panic(failure(at, pgerr.UndefinedObject, "could not find array type for data type %s", elem))
	}
	return elem.Array
}

// requireOrder refuses a type that cannot be sorted or grouped.
func requireOrder(t *types.Type, operator string, at int32) {
	if !t.Unordered && (!t.OnlyEquality || operator == "equality") {
		return
	}
	refusal := failure(at, pgerr.UndefinedFunction, "could not identify an %s operator for type %s", operator, t)
	if operator == "ordering" {
		refusal = refusal.hint("Use an explicit ordering operator or modify the query.")
	}
	panic(refusal)
}

// Assign converts e as storing it in a column of this type would.
func (env *Environment) Assign(e plan.Expr, to *types.Type, mod types.Mod) (result plan.Expr, err error) {
	defer catch(&err)
	if result = env.newAnalyzer(nil).coerce(e, to, mod, function.Assignment); result == nil {
		return nil, pgerr.New(pgerr.DatatypeMismatch, "type %s cannot be cast automatically to type %s", e.Type(), to)
	}
	return result, nil
}
