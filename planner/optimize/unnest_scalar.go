package optimize

import (
	"maps"
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// scalar gives a scalar subquery its value by a left join with one row for each outer row.
// The select list is computed above the join, where the subquery stood, and so under the same guards.
func (u *unnesting) scalar(original *plan.Subquery, at position) plan.Expr {
	if len(original.Plan.Output()) != 1 {
		return nil
	}
	e, c := open(original)
	result := e.Plan.Output()[0]
	node := c.dissolve(e.Plan)
	if limit, ok := node.(*plan.Limit); ok {
		if constantLimit(limit) != 1 || at.guarded {
			return nil
		}
		return first(u.joinFirst(c, limit, plan.LeftJoin, []*plan.Column{result}))
	}
	if aggregate, having := asScalarAggregate(node); aggregate != nil {
		if !u.joinAggregate(c, aggregate, at) {
			return nil
		}
		return onlyIf(c.resolve(having), c.resolve(result))
	}
	return u.onlyRow(c, node, result, at)
}

func first(list []plan.Expr) plan.Expr {
	if len(list) == 0 {
		return nil
	}
	return list[0]
}

// onlyIf returns an expression that is NULL unless a condition, which may be nil, holds.
func onlyIf(condition, value plan.Expr) plan.Expr {
	if condition == nil {
		return value
	}
	return &plan.Case{Operation: plan.Op(value.Type(), condition, value, plan.Null(value.Type()))}
}

// asScalarAggregate reads a plan as an aggregate with no GROUP BY, under a HAVING that may be nil.
func asScalarAggregate(node plan.Node) (aggregate *plan.Aggregate, having plan.Expr) {
	if filter, ok := node.(*plan.Filter); ok {
		node, having = filter.Input, filter.Condition
	}
	aggregate, ok := node.(*plan.Aggregate)
	if !ok || len(aggregate.Keys) > 0 || aggregate.Sets != nil {
		return nil, nil
	}
	return aggregate, having
}

// onlyRow serves a subquery that must not find a second row. It counts the rows, and keeps one.
func (u *unnesting) onlyRow(c *correlation, node plan.Node, result *plan.Column, at position) plan.Expr {
	rows := c.rows(node)
	value := c.resolve(result)
	count := u.countCall()
	aggregate := &plan.Aggregate{Unary: over(rows), Calls: []*plan.Invocation{count}}
	kept := map[*plan.Column]plan.Expr{}
	for _, column := range usesOf(value).Only(rows.Output()) {
		call := &plan.Invocation{Function: u.Functions.Exact("any_value", types.AnyElement), Args: []plan.Expr{column}}
		call.Output = plan.NewColumn(column.Name, column)
		aggregate.Calls = append(aggregate.Calls, call)
		kept[column] = call.Output
	}
	safe := !canFail(rows)
	if c.failed || !u.joinGroups(c, aggregate, at, safe) {
		return nil
	}
	found := &plan.Call{Operation: plan.Op(types.Bool, count.Output), Function: isOneRow, Written: 1}
	return onlyIf(found, plan.Substitute(value, kept))
}

// isOneRow takes the number of rows that a scalar subquery has found, which is NULL for none.
var isOneRow = &function.Function{
	Schema: function.CatalogSchema, Name: "is_one_row", Private: true,
	Args: function.Args(types.Int8), Result: types.Bool,
	Scalar: function.Lift1(func(rows int64) (bool, error) {
		if rows > 1 {
			return false, plan.ErrTooManyRows
		}
		return true, nil
	}),
}

func (o *optimizer) countCall() *plan.Invocation {
	output := &plan.Column{Name: "count", Of: types.Int8, Mod: types.NoMod}
	return &plan.Invocation{Output: output, Function: o.Functions.Exact("count")}
}

// joinAggregate joins a correlated aggregate, and gives c a definition for each of its calls.
func (u *unnesting) joinAggregate(c *correlation, n *plan.Aggregate, at position) bool {
	aggregate := &plan.Aggregate{Unary: over(c.rows(n.Input))}
	count := u.countCall()
	absent := plan.NewForm(plan.IsNull, types.Bool, count.Output)
	definitions := map[*plan.Column]plan.Expr{}
	for _, call := range n.Calls {
		// An outer row with no rows gets no group, where the aggregate has a value even so: 0 for count.
		empty := u.valueOfNoRows(call)
		if empty == nil {
			return false
		}
		for _, e := range call.Exprs() {
			*e = c.resolve(*e)
		}
		output := call.Output
		call.Output = new(*output)
		definitions[output] = call.Output
		if !isNull(empty) {
			definitions[output] = &plan.Case{Operation: plan.Op(output.Of, absent, empty, call.Output)}
		}
		aggregate.Calls = append(aggregate.Calls, call)
	}
	aggregate.Calls = append(aggregate.Calls, count)
	if c.failed || !u.joinGroups(c, aggregate, at, !canFail(aggregate)) {
		return false
	}
	maps.Copy(c.definitions, definitions)
	return true
}

// valueOfNoRows returns what an aggregate makes of no rows, or nil if that cannot be known now.
func (o *optimizer) valueOfNoRows(call *plan.Invocation) plan.Expr {
	if !call.Function.IsBuiltin() || call.Function.Aggregate.Hypothetical {
		return nil
	}
	states := call.Function.Aggregate.NewStates(call.AggregateCall(o.Env))
	states.Grow(1)
	value := vector.New(call.Output.Of.Kind)
	if states.Result(0, value) != nil {
		return nil
	}
	return plan.NewConst(call.Output.Of, value)
}

// joinGroups gives an aggregate of correlated rows a group for each outer row, and joins it.
// safe says that it cannot fail, whichever of the rows it is given.
func (u *unnesting) joinGroups(c *correlation, aggregate *plan.Aggregate, at position, safe bool) bool {
	if len(c.conditions) == 0 {
		return false
	}
	safe = safe && !slices.ContainsFunc(c.matches(), plan.CanFail)
	if at.guarded && !safe {
		return false
	}
	if safe && u.groupByKeys(c, aggregate) {
		return true
	}
	return u.groupByDomain(c, aggregate)
}

// groupByKeys serves rows that are correlated by equalities alone: it groups them all by their side of those.
// A runtime filter spares it the groups that no outer row asks for.
func (u *unnesting) groupByKeys(c *correlation, aggregate *plan.Aggregate) bool {
	if slices.ContainsFunc(aggregate.Exprs(), func(e *plan.Expr) bool { return c.outer.ReadBy(*e) }) {
		return false
	}
	own := plan.SetOf(aggregate.Input.Output())
	var keys []plan.Item
	var conditions []plan.Expr
	for _, condition := range c.conditions {
		key, ok := equiKey(condition, c.outer, own)
		if !ok {
			return false
		}
		column := plan.NewColumn("", key.Right)
		keys = append(keys, plan.Item{Column: column, Expr: key.Right})
		conditions = append(conditions, plan.Replace(condition, func(e plan.Expr) plan.Expr {
			if e == key.Right {
				return column
			}
			return nil
		}))
	}
	aggregate.Keys = keys
	u.root = newJoin(plan.LeftJoin, u.outer(), u.unnestRows(aggregate), conditions)
	return true
}

// groupByDomain serves any correlation. It joins the rows with the domain, which is the distinct
// values that the outer rows have in the correlated columns, and groups them by that. So the aggregate
// sees exactly the rows that it would if it ran for each outer row. Those are read twice, and so shared.
func (u *unnesting) groupByDomain(c *correlation, aggregate *plan.Aggregate) bool {
	correlated := c.matches()
	for _, e := range aggregate.Exprs() {
		correlated = append(correlated, *e)
	}
	columns := usesOf(correlated...).Only(u.root.Output())
	distinguishes := func(column *plan.Column) bool { return tellsEqualValuesApart(correlated, column) }
	if len(columns) == 0 || slices.ContainsFunc(columns, distinguishes) || plan.CallsVolatile(u.root) {
		return false
	}
	// Only a join on a key keeps the order of the rows, which such an aggregate shows.
	collects := func(call *plan.Invocation) bool { return call.Function.Aggregate.Collects }
	byKeyAlone := len(c.conditions) == 1 && c.hasKey(aggregate.Input, c.conditions)
	if !byKeyAlone && slices.ContainsFunc(aggregate.Calls, collects) {
		return false
	}

	outer := u.outer()
	result := &plan.Shared{Name: "outer rows", Varies: len(plan.FreeColumns(outer)) > 0 || plan.ReadsVarying(outer)}
	all := &plan.SharedScan{Result: result, Columns: outer.Output()}
	definition := &plan.Project{Unary: over(outer)}
	for ordinal, column := range all.Columns {
		definition.Items = append(definition.Items, plan.Item{Column: new(*column), Expr: column})
		all.Ordinals = append(all.Ordinals, ordinal)
	}
	some := &plan.SharedScan{Result: result}
	domain := &plan.Aggregate{Unary: over(some)}
	inDomain := map[*plan.Column]plan.Expr{}
	var keys []plan.EquiKey
	for _, column := range columns {
		// The value is read from the shared rows, is a key of the domain, and then one of the aggregate.
		read, value := new(*column), new(*column)
		key := new(*column)
		some.Columns = append(some.Columns, read)
		some.Ordinals = append(some.Ordinals, slices.Index(all.Columns, column))
		domain.Keys = append(domain.Keys, plan.Item{Column: value, Expr: read})
		inDomain[column] = value
		keys = append(keys, plan.EquiKey{Left: column, Right: key, NullsMatch: true})
	}
	for _, e := range aggregate.Exprs() {
		*e = plan.Substitute(*e, inDomain)
	}
	for i, column := range columns {
		aggregate.Keys = append(aggregate.Keys, plan.Item{Column: keys[i].Right.(*plan.Column), Expr: inDomain[column]})
	}
	aggregate.Input = newJoin(plan.InnerJoin, aggregate.Input, domain, substituted(c.conditions, inDomain))
	if len(c.guarded) > 0 {
		aggregate.Input = &plan.Filter{Unary: aggregate.Unary, Condition: cheapestFirst(c.guarded), Pinned: true}
	}
	join := newJoin(plan.LeftJoin, all, u.unnestRows(aggregate), nil)
	join.Keys = keys
	u.root = &plan.With{Unary: over(join), Result: result, Definition: definition}
	return true
}

// tellsEqualValuesApart reports whether expressions may differ for two values of a column that group
// together, as 1.0 and 1.00 do. A comparison never does.
func tellsEqualValuesApart(list []plan.Expr, column *plan.Column) bool {
	t := column.Of
	if t.Unordered || t.Category == types.CategoryPseudo {
		return true
	}
	if t.Kind == vector.Int || t.Kind == vector.Bool || t.Kind == vector.Bytes && t.SortKey == nil {
		return false
	}
	var inspects func(e plan.Expr) bool
	inspects = func(e plan.Expr) bool {
		if e == nil || e == plan.Expr(column) {
			return e != nil
		}
		_, test, _ := plan.AsComparison(e)
		return slices.ContainsFunc(e.Operands(), func(operand plan.Expr) bool {
			compared := test != function.NoComparison && operand == plan.Expr(column)
			return !compared && inspects(operand)
		})
	}
	return slices.ContainsFunc(list, inspects)
}
