package explain

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/orieldb/oriel/planner/deparse"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
)

// describer turns nodes into entries. As in PostgreSQL, a projection has no line: a computed column
// is shown as its expression. A filter is a detail of the node that it is applied to.
type describer struct {
	Options
	sql         deparse.Inline
	definitions map[*plan.Column]func() string
	// filterKeys has the values that each runtime filter is made of.
	filterKeys map[*plan.RuntimeFilter]plan.Expr
	// qualify is set if the plan reads more than one relation.
	qualify bool
	// subplans names the subqueries met so far, and pending lists those not yet shown.
	subplans map[plan.Node]string
	pending  []plan.Node
}

// maxExpansion is the longest text that stands in for a named column.
const maxExpansion = 300

func newDescriber(root plan.Node, o Options) *describer {
	d := &describer{Options: o, definitions: map[*plan.Column]func() string{}, subplans: map[plan.Node]string{}}
	d.filterKeys = map[*plan.RuntimeFilter]plan.Expr{}
	d.sql = deparse.Inline{Env: o.Env, Column: d.column, Subquery: d.subquery}
	define := func(items []plan.Item) {
		for _, item := range items {
			if _, renames := item.Expr.(*plan.Column); !renames {
				d.definitions[item.Column] = func() string { return d.sql.Expr(item.Expr) }
			}
		}
	}
	relations := 0
	plan.EachNode(root, func(node plan.Node) {
		switch n := node.(type) {
		case *plan.Scan, *plan.SharedScan, *plan.FunctionScan:
			relations++
		case *plan.With:
			if o.Costs != nil {
				o.Costs.Define(n.Result, n.Definition)
			}
		case *plan.Join:
			for _, filter := range n.RuntimeFilters {
				d.filterKeys[filter] = n.Keys[filter.Key].Right
			}
		case *plan.Project:
			define(n.Items)
		case *plan.Aggregate:
			define(n.Keys)
			for _, call := range n.Calls {
				d.definitions[call.Output] = func() string { return d.sql.Call(call, false) }
			}
		case *plan.GapFill:
			d.defineFills(n)
		case *plan.Match:
			maps.Copy(d.definitions, d.sql.PatternColumns(&n.RowPattern))
		case *plan.Window:
			for _, call := range n.Calls {
				d.definitions[call.Output] = func() string { return d.sql.Call(&call.Invocation, call.IgnoreNulls) + " OVER (?)" }
			}
		}
	})
	d.qualify = relations > 1
	return d
}

func (d *describer) column(c *plan.Column) string {
	name := parser.QuoteIdent(c.Name)
	if d.qualify && c.Relation != "" {
		name = parser.QuoteIdent(c.Relation) + "." + name
	}
	definition := d.definitions[c]
	if definition == nil {
		return name
	}
	text := definition()
	if len(text) > maxExpansion && c.Name != "" {
		text = name
	}
	d.definitions[c] = func() string { return text }
	return text
}

func (d *describer) subquery(e *plan.Subquery) string {
	if d.subplans[e.Plan] == "" {
		kind := "SubPlan"
		if len(e.Outer) == 0 {
			kind = "InitPlan"
		}
		d.subplans[e.Plan], d.pending = fmt.Sprint(kind, " ", len(d.subplans)+1), append(d.pending, e.Plan)
	}
	return d.subplans[e.Plan]
}

func (d *describer) exprs(list []plan.Expr) []string {
	texts := make([]string, len(list))
	for i, e := range list {
		texts[i] = d.sql.Expr(e)
	}
	return texts
}

func (d *describer) describe(node plan.Node) *entry {
	if sort, ok := node.(*plan.Sort); ok && sort.Presorted {
		return d.describe(sort.Input)
	}
	var e *entry
	switch n := node.(type) {
	case *plan.Project:
		e = d.describe(n.Input)
	case *plan.Filter:
		e = d.describe(n.Input)
		e.add("Filter", d.sql.Expr(n.Condition))
	case *plan.With:
		definition := d.describe(n.Definition)
		for _, detail := range d.executorDetails(n) {
			if detail.Unit != "" {
				definition.details = append(definition.details, Detail{Name: "CTE " + detail.Name, Value: detail.Value, Unit: detail.Unit})
			}
		}
		definition.role, e = "CTE "+n.Result.Name, d.describe(n.Input)
		e.children = append([]*entry{definition}, e.children...)
		return e
	default:
		e = new(entry)
		for _, input := range node.Inputs() {
			e.children = append(e.children, d.describe(*input))
		}
		d.operator(e, node)
	}
	d.addFigures(e, node)
	for _, expr := range node.Exprs() {
		plan.Walk(*expr, func(expr plan.Expr) {
			if subquery, ok := expr.(*plan.Subquery); ok {
				d.subquery(subquery)
			}
		})
	}
	pending := d.pending
	d.pending = nil
	for _, subplan := range pending {
		child := d.describe(subplan)
		child.role, e.children = d.subplans[subplan], append(e.children, child)
	}
	return e
}

// addFigures adds the estimates and measurements of a node, in place of those of any that it wraps.
func (d *describer) addFigures(e *entry, node plan.Node) {
	var figures []Detail
	if d.Costs != nil {
		figures = d.estimates(node)
	}
	if d.Verbose && len(node.Output()) > 0 {
		figures = append(figures, Detail{Name: "Output", Value: d.exprs(plan.Exprs(node.Output()))})
	}
	for _, detail := range d.executorDetails(node) {
		if detail.Name != Strategies {
			figures = append(figures, detail)
		}
	}
	e.details = slices.DeleteFunc(e.details, func(old Detail) bool {
		return slices.ContainsFunc(figures, func(figure Detail) bool { return figure.Name == old.Name })
	})
	e.details = append(e.details, figures...)
}

// estimates gives costs on PostgreSQL's scale, on which passing on a row costs 0.01.
func (d *describer) estimates(node plan.Node) []Detail {
	e := d.Costs.Estimate(node)
	return []Detail{
		{Name: startupCost, Value: math.Round(e.Startup) / 100},
		{Name: totalCost, Value: math.Round(e.Total) / 100},
		{Name: planRows, Value: int64(math.Round(min(e.Rows, math.MaxInt64/2)))},
		{Name: planWidth, Value: d.Costs.Width(node)},
	}
}

func (d *describer) executorDetails(node plan.Node) []Detail {
	if d.Details == nil {
		return nil
	}
	return d.Details(node)
}

func (d *describer) operator(e *entry, node plan.Node) {
	switch n := node.(type) {
	case *plan.Scan:
		d.scan(e, n)
	case *plan.Values:
		e.kind = "Values Scan"
		if len(n.Rows) <= 1 {
			e.kind = "Result"
		}
	case *plan.FunctionScan:
		e.kind, e.subject = "Function Scan", parser.QuoteIdent(n.Output()[0].Relation)
		if call, ok := n.Calls[0].Expr.(*plan.Call); ok {
			e.subject = call.Function.Name
		}
	case *plan.SharedScan:
		e.kind, e.subject = "CTE Scan", parser.QuoteIdent(n.Result.Name)
		if n.Working {
			e.kind = "WorkTable Scan"
		}
		d.runtimeFilters(e, n.RuntimeFilters)
	case *plan.Lookup:
		e.kind = "Materialize"
		if len(n.Keys) > 0 {
			e.kind = "Hash Lookup"
			e.add("Hash Cond", d.equalities(n.Keys))
		}
	case *plan.Join:
		d.join(e, n)
	case *plan.AsOfJoin:
		d.asOfJoin(e, n)
	case *plan.GapFill:
		d.gapFill(e, n)
	case *plan.Match:
		d.match(e, n)
	case *plan.Aggregate:
		d.aggregate(e, n)
	case *plan.Window:
		d.window(e, n)
	case *plan.Sort:
		e.kind = "Sort"
		e.add("Sort Key", d.sql.Keys(n.Keys))
	case *plan.SetOp:
		e.kind = [...]string{"Append", "HashSetOp Intersect", "HashSetOp Except"}[n.Operator]
		if n.All && n.Operator != plan.Union {
			e.kind += " All"
		}
	case *plan.Modify:
		verb := n.Actions[0].Kind.String()
		e.kind, e.subject = verb[:1]+strings.ToLower(verb[1:]), parser.QuoteIdent(n.Table.Name)
		if n.Merge {
			e.kind = "Merge"
		}
	case *plan.Exchange:
		d.exchange(e, n)
	case *plan.ProjectSet:
		e.kind = "ProjectSet"
	case *plan.Limit:
		e.kind = "Limit"
	case *plan.Distinct:
		e.kind = "Unique"
	case *plan.Recursive:
		e.kind = "Recursive Union"
	case *plan.Lock:
		e.kind = "LockRows"
	default:
		panic(fmt.Sprintf("cannot explain %T", node))
	}
}

func (d *describer) scan(e *entry, n *plan.Scan) {
	e.kind, e.subject = "Seq Scan", parser.QuoteIdent(n.Table.Name)
	if n.Ordered {
		e.kind = "Ordered Scan"
	}
	if n.Alias != n.Table.Name {
		e.subject += " " + parser.QuoteIdent(n.Alias)
	}
	if n.Table.Kind == plan.External {
		e.kind = "Parquet Scan"
		e.add("Files", n.Table.Files)
	}
	d.index(e, n)
	var bounds []string
	for _, bound := range n.Bounds {
		bounds = append(bounds, fmt.Sprintf("%s %s %s", parser.QuoteIdent(n.Table.Columns[bound.Ordinal].Name), bound.Operator, d.sql.Expr(bound.Value)))
	}
	if bounds != nil {
		e.add("Bounds", bounds)
	}
	d.runtimeFilters(e, n.RuntimeFilters)
}

func (d *describer) exchange(e *entry, n *plan.Exchange) {
	e.kind = [...]string{"Gather from Spark", "Broadcast from Server", "Hash Exchange", "Range Exchange"}[n.Kind]
	switch {
	case n.Kind == plan.Gather:
		e.add("Tasks", n.Tasks)
	case n.Kind == plan.ByHash:
		e.add("Hash Key", d.exprs(plan.KeyExprs(n.Keys)))
	case len(n.Keys) > 0:
		e.add("Range Key", d.sql.Keys(n.Keys))
	}
}

func (d *describer) aggregate(e *entry, n *plan.Aggregate) {
	keys := d.exprs(plan.ItemExprs(n.Keys))
	e.kind = "HashAggregate"
	if len(keys) == 0 {
		e.kind = "Aggregate"
	} else {
		e.add("Group Key", keys)
	}
	if n.MaySort {
		e.add("Strategy", "sort, unless keys repeat")
	}
	var sets []string
	for _, set := range n.Sets {
		var own []string
		for _, key := range set {
			own = append(own, keys[key])
		}
		sets = append(sets, "("+strings.Join(own, ", ")+")")
	}
	if sets != nil {
		e.add("Grouping Sets", sets)
	}
}

// window shows the sorting that a Window does for itself as a node below it.
func (d *describer) window(e *entry, n *plan.Window) {
	e.kind = "Window"
	d.windowKeys(e, n.Partition, n.Order)
	var strategies []string
	for _, detail := range d.executorDetails(n) {
		if detail.Name == Strategies {
			strategies, _ = detail.Value.([]string)
		}
	}
	calls := make([]object, len(n.Calls))
	for i, call := range n.Calls {
		calls[i] = object{{Name: "Call", Value: d.sql.Call(&call.Invocation, call.IgnoreNulls)}, {Name: "Frame", Value: d.sql.Frame(call.Frame)}}
		if call.OrderKeys < len(n.Order) {
			calls[i] = append(calls[i], Detail{Name: "Order Keys Used", Value: call.OrderKeys})
		}
		if strategies != nil {
			calls[i] = append(calls[i], Detail{Name: "Strategy", Value: strategies[i]})
		}
	}
	e.add("Calls", calls)
	if n.Top != nil && !n.Top.LooksBeyond {
		e.add("Top-K", n.Top.Call.Function.Name+"() <= "+d.sql.Expr(n.Top.K))
	} else if !n.Unsorted {
		d.ownSort(e, n.Keys(), n.Sorted)
	}
}

func (d *describer) windowKeys(e *entry, partition, order []plan.SortKey) {
	if len(partition) > 0 {
		e.add("Partition Key", d.exprs(plan.KeyExprs(partition)))
	}
	if len(order) > 0 {
		e.add("Order Key", d.sql.Keys(order))
	}
}

// ownSort adds a Sort below an entry, unless the input is sorted by all keys already.
func (d *describer) ownSort(e *entry, keys []plan.SortKey, sorted int) {
	if sorted == len(keys) {
		return
	}
	sort := &entry{kind: "Sort", children: e.children}
	sort.add("Sort Key", d.sql.Keys(keys))
	if sorted > 0 {
		sort.add("Presorted Key", d.sql.Keys(keys[:sorted]))
	}
	e.children = []*entry{sort}
}
