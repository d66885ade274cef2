package substrait

import (
	"slices"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
)

// relation is a Rel, with the plan's column and the Substrait type at each position.
type relation struct {
	rel     *pb.Rel
	columns []*plan.Column
	types   []dataType
}

func (in *relation) as(rel *pb.Rel) *relation { return &relation{rel, in.columns, in.types} }

// project returns a relation of exactly the given values.
func project(in *relation, columns []*plan.Column, values []typed) *relation {
	out, node, emit := &relation{columns: columns}, &pb.ProjectRel{Input: in.rel}, new(pb.RelCommon_Emit)
	for _, value := range values {
		position := int32(len(in.columns) + len(node.Expressions))
		if field := value.expr.GetSelection(); field != nil && !slices.Contains(emit.OutputMapping, field.GetDirectReference().GetStructField().Field) {
			position = field.GetDirectReference().GetStructField().Field
		} else {
			node.Expressions = append(node.Expressions, value.expr)
		}
		emit.OutputMapping, out.types = append(emit.OutputMapping, position), append(out.types, value.dataType)
	}
	node.Common = &pb.RelCommon{EmitKind: &pb.RelCommon_Emit_{Emit: emit}}
	out.rel = &pb.Rel{RelType: &pb.Rel_Project{Project: node}}
	return out
}

// only narrows a relation to columns.
func (x *exporter) only(in *relation, columns []*plan.Column) *relation {
	if slices.Equal(in.columns, columns) {
		return in
	}
	return project(in, columns, x.exprs(in, plan.Exprs(columns)))
}

func (x *exporter) relation(node plan.Node) *relation {
	switch n := node.(type) {
	case *plan.Scan:
		return x.read(n)
	case *plan.Values:
		return x.values(n)
	case *plan.Filter:
		in := x.relation(n.Input)
		return in.as(&pb.Rel{RelType: &pb.Rel_Filter{Filter: &pb.FilterRel{Input: in.rel, Condition: x.expr(in, n.Condition).expr}}})
	case *plan.Project:
		in := x.relation(n.Input)
		return project(in, n.Output(), x.exprs(in, plan.ItemExprs(n.Items)))
	case *plan.Sort:
		in := x.relation(n.Input)
		return in.as(&pb.Rel{RelType: &pb.Rel_Sort{Sort: &pb.SortRel{Input: in.rel, Sorts: x.sortFields(in, n.Keys)}}})
	case *plan.Limit:
		return x.fetch(n)
	case *plan.Join:
		return x.join(n)
	case *plan.Aggregate:
		return x.aggregate(n)
	case *plan.Window:
		return x.window(n)
	case *plan.SetOp:
		return x.set(n)
	case *plan.With:
		if n.Always {
			break
		}
		x.shared[n.Result] = n.Definition
		return x.relation(n.Input)
	case *plan.SharedScan:
		in := x.relation(x.shared[n.Result])
		var values []typed
		for _, ordinal := range n.Ordinals {
			values = append(values, fieldRef(ordinal, in.types[ordinal]))
		}
		return project(in, n.Columns, values)
	case *plan.FunctionScan, *plan.ProjectSet:
		panic(refusal("a set-returning function"))
	case *plan.AsOfJoin:
		panic(refusal("ASOF JOIN"))
	case *plan.GapFill:
		panic(refusal("time_bucket_gapfill"))
	case *plan.Match:
		panic(refusal("a row pattern"))
	case *plan.Recursive:
		panic(refusal("WITH RECURSIVE"))
	case *plan.Distinct:
		panic(refusal("DISTINCT ON"))
	}
	panic(refusal("a statement that writes or locks rows"))
}

func (x *exporter) schema(names []string, list []dataType) *pb.NamedStruct {
	schema := &pb.NamedStruct{Names: names, Struct: &pb.Type_Struct{Nullability: pb.Type_NULLABILITY_REQUIRED}}
	for _, t := range list {
		schema.Struct.Types = append(schema.Struct.Types, x.protoType(t))
	}
	return schema
}

// read describes the whole table, less the unused columns whose type Substrait lacks.
func (x *exporter) read(n *plan.Scan) *relation {
	var names []string
	all := new(relation)
	for ordinal, column := range n.Table.Columns {
		used := slices.Index(n.Ordinals, ordinal)
		if t, ok := typeOf(column.Type, column.Mod); used < 0 && (!ok || t == unboundedExact) {
			continue
		}
		names, all.types = append(names, column.Name), append(all.types, mustTypeOf(column.Type, column.Mod))
		if all.columns = append(all.columns, nil); used >= 0 {
			all.columns[len(all.columns)-1] = n.Columns[used]
		}
	}
	if n.Table.Kind == plan.External {
		panic(refusal(plan.ReadParquet))
	}
	path := []string{n.Table.Name}
	if n.Table.Schema != "public" && !n.Table.Temporary {
		path = []string{n.Table.Schema, n.Table.Name}
	}
	all.rel = &pb.Rel{RelType: &pb.Rel_Read{Read: &pb.ReadRel{
		BaseSchema: x.schema(names, all.types), ReadType: &pb.ReadRel_NamedTable_{NamedTable: &pb.ReadRel_NamedTable{Names: path}},
	}}}
	if slices.Contains(n.Ordinals, plan.RowID) {
		panic(refusal("a statement that writes or locks rows"))
	}
	return x.only(all, n.Columns)
}

func (x *exporter) values(n *plan.Values) *relation {
	out, table := &relation{columns: n.Columns}, new(pb.ReadRel_VirtualTable)
	for range n.Rows {
		table.Expressions = append(table.Expressions, new(pb.Expression_Nested_Struct))
	}
	var names []string
	for i, column := range n.Columns {
		cells := make([]typed, len(n.Rows))
		for row := range cells {
			cells[row] = x.expr(out, n.Rows[row][i])
		}
		t := mustTypeOf(column.Of, column.Mod)
		if len(cells) > 0 {
			t = x.alike(cells)[0].dataType
		}
		for row, cell := range cells {
			table.Expressions[row].Fields = append(table.Expressions[row].Fields, cell.expr)
		}
		names, out.types = append(names, column.Name), append(out.types, t)
	}
	out.rel = &pb.Rel{RelType: &pb.Rel_Read{Read: &pb.ReadRel{BaseSchema: x.schema(names, out.types), ReadType: &pb.ReadRel_VirtualTable_{VirtualTable: table}}}}
	return out
}

func sortField(e typed, key plan.SortKey) *pb.SortField {
	direction := pb.SortField_SORT_DIRECTION_ASC_NULLS_LAST
	switch {
	case key.Descending && key.NullsFirst:
		direction = pb.SortField_SORT_DIRECTION_DESC_NULLS_FIRST
	case key.Descending:
		direction = pb.SortField_SORT_DIRECTION_DESC_NULLS_LAST
	case key.NullsFirst:
		direction = pb.SortField_SORT_DIRECTION_ASC_NULLS_FIRST
	}
	return &pb.SortField{Expr: e.expr, SortKind: &pb.SortField_Direction{Direction: direction}}
}

func (x *exporter) sortFields(in *relation, keys []plan.SortKey) (fields []*pb.SortField) {
	for _, key := range keys {
		fields = append(fields, sortField(x.expr(in, key.Expr), key))
	}
	return fields
}

func (x *exporter) fetch(n *plan.Limit) *relation {
	if n.Ties != nil {
		panic(refusal("WITH TIES"))
	}
	in := x.relation(n.Input)
	amount := func(e plan.Expr, code pgerr.Code, clause string) *pb.Expression {
		if constant, ok := e.(*plan.Const); e == nil || ok && constant.Value.IsNull(0) {
			return nil
		} else if ok && constant.Value.Ints[0] < 0 {
			pgerr.Abort(pgerr.New(code, "%s must not be negative", clause))
		}
		return x.expr(in, e).expr
	}
	return in.as(&pb.Rel{RelType: &pb.Rel_Fetch{Fetch: &pb.FetchRel{
		Input:      in.rel,
		OffsetExpr: amount(n.Offset, pgerr.InvalidRowCountInResultOffsetClause, "OFFSET"),
		CountExpr:  amount(n.Count, pgerr.InvalidRowCountInLimitClause, "LIMIT"),
	}}})
}

var joinTypes = [...]pb.JoinRel_JoinType{
	plan.InnerJoin: pb.JoinRel_JOIN_TYPE_INNER, plan.LeftJoin: pb.JoinRel_JOIN_TYPE_LEFT,
	plan.RightJoin: pb.JoinRel_JOIN_TYPE_RIGHT, plan.FullJoin: pb.JoinRel_JOIN_TYPE_OUTER,
}

func (x *exporter) join(n *plan.Join) *relation {
	if n.Lateral {
		panic(refusal("LATERAL"))
	}
	left, right := x.relation(n.Left), x.relation(n.Right)
	both := &relation{columns: slices.Concat(left.columns, right.columns), types: slices.Concat(left.types, right.types)}
	var conditions []typed
	for _, key := range n.Keys {
		name := map[bool]string{false: "equal", true: "is_not_distinct_from"}[key.NullsMatch]
		conditions = append(conditions, x.compare(name, x.expr(both, key.Left), x.expr(both, key.Right)))
	}
	conditions = append(conditions, x.exprs(both, plan.Conjuncts(n.Condition))...)
	node := &pb.JoinRel{Left: left.rel, Right: right.rel, Type: joinTypes[n.Kind]}
	both.rel = &pb.Rel{RelType: &pb.Rel_Join{Join: node}}
	switch {
	case len(conditions) > 1:
		node.Expression = x.apply(x.function(boolean, "and", "bool"), boolType, conditions...).expr
	case len(conditions) == 1:
		node.Expression = conditions[0].expr
	case n.Kind == plan.InnerJoin:
		both.rel = &pb.Rel{RelType: &pb.Rel_Cross{Cross: &pb.CrossRel{Left: left.rel, Right: right.rel}}}
	default:
		node.Expression = x.constant(plan.Bool(true)).expr
	}
	return x.only(both, n.Columns)
}

func (x *exporter) set(n *plan.SetOp) *relation {
	node := &pb.SetRel{Op: pb.SetRel_SET_OP_UNION_ALL}
	switch {
	case n.Operator == plan.Intersect && n.All:
		node.Op = pb.SetRel_SET_OP_INTERSECTION_MULTISET_ALL
	case n.Operator == plan.Intersect:
		node.Op = pb.SetRel_SET_OP_INTERSECTION_MULTISET
	case n.Operator == plan.Except && n.All:
		node.Op = pb.SetRel_SET_OP_MINUS_PRIMARY_ALL
	case n.Operator == plan.Except:
		node.Op = pb.SetRel_SET_OP_MINUS_PRIMARY
	}
	branches, values := make([]*relation, len(n.Branches)), make([][]typed, len(n.Branches))
	for i, branch := range n.Branches {
		branches[i] = x.relation(branch)
	}
	out := &relation{rel: &pb.Rel{RelType: &pb.Rel_Set{Set: node}}, columns: n.Columns}
	for position := range n.Columns {
		cells := make([]typed, len(branches))
		for i, branch := range branches {
			cells[i] = fieldRef(position, branch.types[position])
		}
		for i, cell := range x.alike(cells) {
			values[i] = append(values[i], cell)
		}
		out.types = append(out.types, cells[0].dataType)
	}
	for i, branch := range branches {
		if !slices.Equal(branch.types, out.types) {
			branch = project(branch, n.Columns, values[i])
		}
		node.Inputs = append(node.Inputs, branch.rel)
	}
	return out
}
