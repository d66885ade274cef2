package substrait_test

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	specification "github.com/substrait-io/substrait"
	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"gopkg.in/yaml.v3"

	"github.com/orieldb/oriel/internal/sqltest"
	"github.com/orieldb/oriel/server"
)

// implementation is one signature of a function in an extension file.
type implementation struct {
	Args []struct {
		Value   any
		Options []string
	}
	Options     map[string]struct{ Values []string }
	Variadic    *struct{ Min int }
	Nullability string
	Return      any
	Deprecated  any
}

var shortNames = map[string]string{
	"boolean": "bool", "string": "str", "binary": "vbin", "decimal": "dec", "any1": "any", "user_defined": "u!numeric",
	"precision_time": "pt", "precision_timestamp": "pts", "precision_timestamp_tz": "ptstz",
	"interval_year": "iyear", "interval_year_to_month": "iyear", "interval_day": "iday",
	"interval_day_to_second": "iday", "interval_compound": "icompound",
}

var typeWord = regexp.MustCompile(`^[\w!]*`)

// shortName returns the name that a type has in signatures. Of a derivation, it reads the last line.
func shortName(written any) string {
	text, _ := written.(string)
	lines := strings.Split(strings.TrimSpace(text), "\n")
	name := strings.ToLower(typeWord.FindString(lines[len(lines)-1]))
	if shortNames[name] != "" {
		return shortNames[name]
	}
	return name
}

func (i implementation) signature() (names []string) {
	for _, arg := range i.Args {
		if arg.Options != nil {
			names = append(names, "req")
		} else {
			names = append(names, shortName(arg.Value))
		}
	}
	return names
}

// declarations reads the standard extensions and Oriel's, by URN and signature.
func declarations(t *testing.T) map[string]implementation {
	type function struct {
		Name  string
		Impls []implementation
	}
	all := map[string]implementation{}
	read := func(files fs.FS, pattern string) {
		paths, _ := fs.Glob(files, pattern)
		for _, path := range paths {
			var file struct {
				URN        string
				Scalars    []function `yaml:"scalar_functions"`
				Aggregates []function `yaml:"aggregate_functions"`
				Windows    []function `yaml:"window_functions"`
			}
			text, err := fs.ReadFile(files, path)
			if err == nil {
				// The library reads these files, but refuses the directive that names their version.
				err = yaml.Unmarshal([]byte(strings.Replace(string(text), "%YAML 1.2", "", 1)), &file)
			}
			if err != nil {
				t.Fatalf("%s: %v", path, err)
			}
			for _, f := range slices.Concat(file.Scalars, file.Aggregates, file.Windows) {
				for _, i := range f.Impls {
					all[file.URN+" "+f.Name+":"+strings.Join(i.signature(), "_")] = i
				}
			}
		}
	}
	read(os.DirFS("."), "extension.yaml")
	read(specification.GetSubstraitFS(), "extensions/functions_[abcds]*.yaml")
	return all
}

// valueType is a type, without its parameters.
type valueType struct {
	name     string
	nullable bool
}

func typeOf(t *pb.Type) valueType {
	wrapper := t.ProtoReflect()
	kind := wrapper.Get(wrapper.WhichOneof(wrapper.Descriptor().Oneofs().Get(0))).Message()
	nullability := pb.Type_Nullability(kind.Get(kind.Descriptor().Fields().ByName("nullability")).Enum())
	return valueType{shortName(kindOf(t)), nullability == pb.Type_NULLABILITY_NULLABLE}
}

// validator derives the types of a plan as the specification says, and checks those that are written.
type validator struct {
	*testing.T
	functions map[uint32]implementation
}

type call interface {
	proto.Message
	GetFunctionReference() uint32
	GetArguments() []*pb.FunctionArgument
	GetOptions() []*pb.FunctionOption
	GetOutputType() *pb.Type
}

func (v validator) call(in []valueType, c call) valueType {
	declared, out := v.functions[c.GetFunctionReference()], typeOf(c.GetOutputType())
	signature := declared.signature()
	if declared.Variadic == nil && len(c.GetArguments()) != len(signature) {
		v.Fatalf("%d arguments for the signature %v", len(c.GetArguments()), signature)
	}
	anyNullable, bound := false, ""
	for i, arg := range c.GetArguments() {
		wanted := signature[min(i, len(signature)-1)]
		if wanted == "req" {
			if !slices.Contains(declared.Args[i].Options, arg.GetEnum()) {
				v.Errorf("%q is not among %v", arg.GetEnum(), declared.Args[i].Options)
			}
			continue
		}
		given := v.expr(in, arg.GetValue())
		if wanted == "any" && bound == "" {
			bound = given.name
		}
		if given.name != strings.Replace(wanted, "any", bound, 1) {
			v.Errorf("argument %d of %v is a %s", i, signature, given.name)
		}
		anyNullable = anyNullable || given.nullable
	}
	want := valueType{strings.Replace(shortName(declared.Return), "any", bound, 1), anyNullable}
	if declared.Nullability == "DECLARED_OUTPUT" {
		want.nullable = strings.Contains(declared.Return.(string), "?")
	}
	if out != want {
		v.Errorf("a call of %v gives %v, and is declared to give %v", signature, out, want)
	}
	for _, option := range c.GetOptions() {
		if !slices.Contains(declared.Options[option.Name].Values, option.Preference[0]) {
			v.Errorf("%v is no option of %v", option, signature)
		}
	}
	return out
}

// within checks the expressions that are somewhere inside a message.
func (v validator) within(in []valueType, m protoreflect.Message) {
	visit := func(child protoreflect.Message) {
		switch child := child.Interface().(type) {
		case *pb.Expression:
			v.expr(in, child)
		case *pb.Rel:
		default:
			v.within(in, child.ProtoReflect())
		}
	}
	m.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() == nil:
		case field.IsList():
			for i := range value.List().Len() {
				visit(value.List().Get(i).Message())
			}
		default:
			visit(value.Message())
		}
		return true
	})
}

func (v validator) expr(in []valueType, expr *pb.Expression) valueType {
	v.within(in, expr.ProtoReflect())
	switch e := expr.RexType.(type) {
	case *pb.Expression_Literal_:
		if e.Literal.GetNull() != nil {
			return typeOf(e.Literal.GetNull())
		}
		return valueType{shortName(kindOf(e.Literal)), e.Literal.Nullable}
	case *pb.Expression_Selection:
		return in[e.Selection.GetDirectReference().GetStructField().Field]
	case *pb.Expression_Cast_:
		out := typeOf(e.Cast.Type)
		if v.expr(in, e.Cast.Input).nullable && !out.nullable {
			v.Errorf("a cast to %s loses NULL", out.name)
		}
		return out
	case *pb.Expression_SingularOrList_:
		values := append([]*pb.Expression{e.SingularOrList.Value}, e.SingularOrList.Options...)
		return valueType{"bool", v.alike(in, values).nullable}
	case *pb.Expression_IfThen_:
		results := []*pb.Expression{e.IfThen.Else}
		for _, clause := range e.IfThen.Ifs {
			results = append(results, clause.Then)
		}
		return v.alike(in, results)
	case *pb.Expression_ScalarFunction_:
		return v.call(in, e.ScalarFunction)
	}
	return v.call(in, expr.GetWindowFunction())
}

func (v validator) alike(in []valueType, exprs []*pb.Expression) valueType {
	common := v.expr(in, exprs[0])
	for _, e := range exprs[1:] {
		other := v.expr(in, e)
		if other.name != common.name {
			v.Errorf("a mix of %s and %s", common.name, other.name)
		}
		common.nullable = common.nullable || other.nullable
	}
	return common
}

func padded(side []valueType, outer bool) (out []valueType) {
	for _, t := range side {
		out = append(out, valueType{t.name, t.nullable || outer})
	}
	return out
}

func (v validator) relation(rel *pb.Rel) (out []valueType) {
	switch r := rel.RelType.(type) {
	case *pb.Rel_Read:
		return v.read(r.Read)
	case *pb.Rel_Filter:
		out = v.relation(r.Filter.Input)
	case *pb.Rel_Sort:
		out = v.relation(r.Sort.Input)
	case *pb.Rel_Fetch:
		out = v.relation(r.Fetch.Input)
	case *pb.Rel_Cross:
		out = slices.Concat(v.relation(r.Cross.Left), v.relation(r.Cross.Right))
	case *pb.Rel_Join:
		left, right, kind := v.relation(r.Join.Left), v.relation(r.Join.Right), r.Join.Type
		v.expr(slices.Concat(left, right), r.Join.Expression)
		full := kind == pb.JoinRel_JOIN_TYPE_OUTER
		return slices.Concat(
			padded(left, full || kind == pb.JoinRel_JOIN_TYPE_RIGHT), padded(right, full || kind == pb.JoinRel_JOIN_TYPE_LEFT))
	case *pb.Rel_Project:
		in := v.relation(r.Project.Input)
		all := slices.Clone(in)
		for _, e := range r.Project.Expressions {
			all = append(all, v.expr(in, e))
		}
		for _, position := range r.Project.Common.GetEmit().OutputMapping {
			out = append(out, all[position])
		}
		return out
	case *pb.Rel_Aggregate:
		return v.aggregate(r.Aggregate)
	case *pb.Rel_Set:
		return v.set(r.Set)
	}
	v.within(out, rel.ProtoReflect())
	return out
}

func (v validator) read(read *pb.ReadRel) (out []valueType) {
	for _, t := range read.BaseSchema.Struct.Types {
		out = append(out, typeOf(t))
	}
	for _, row := range read.GetVirtualTable().GetExpressions() {
		for i, cell := range row.Fields {
			if got := v.expr(nil, cell); got != out[i] {
				v.Errorf("a column of %v holds a %v", out[i], got)
			}
		}
	}
	return out
}

func (v validator) aggregate(aggregate *pb.AggregateRel) (out []valueType) {
	in := v.relation(aggregate.Input)
	v.within(in, aggregate.ProtoReflect())
	for i, e := range aggregate.GroupingExpressions {
		key := v.expr(in, e)
		for _, set := range aggregate.Groupings {
			key.nullable = key.nullable || !slices.Contains(set.ExpressionReferences, uint32(i))
		}
		out = append(out, key)
	}
	for _, measure := range aggregate.Measures {
		out = append(out, v.call(in, measure.Measure))
	}
	if len(aggregate.Groupings) > 1 {
		out = append(out, valueType{"i32", false})
	}
	return out
}

func (v validator) set(set *pb.SetRel) []valueType {
	out := v.relation(set.Inputs[0])
	for _, input := range set.Inputs[1:] {
		for i, t := range v.relation(input) {
			switch {
			case t.name != out[i].name:
				v.Errorf("column %d of a set operation is both %s and %s", i, out[i].name, t.name)
			case strings.Contains(set.Op.String(), "UNION"):
				out[i].nullable = out[i].nullable || t.nullable
			case strings.Contains(set.Op.String(), "INTERSECTION"):
				out[i].nullable = out[i].nullable && t.nullable
			}
		}
	}
	return out
}

// beyondDataFusion are exported too, but DataFusion cannot run them.
var beyondDataFusion = []string{
	"SELECT stddev(f), var_pop(f), avg(v), avg(m), min(m), max(f), bool_and(v > 1), every(v IS NULL), sum(f) FROM t",
	"SELECT stddev_pop(f) OVER (ORDER BY id ROWS o PRECEDING), count(*) OVER () + 1, sum(v) FILTER (WHERE o > 1) OVER () FROM t",
	"SELECT p, v IS NULL, count(*) * 2 FROM t GROUP BY ROLLUP (p, v IS NULL)",
	"SELECT n + 1, w FROM (SELECT p, count(*) AS n FROM t GROUP BY p) c RIGHT JOIN u ON c.p = u.p",
	"SELECT n + 1, w FROM u LEFT JOIN (SELECT count(*) AS n FROM t) c ON true",
	"SELECT n + 1 FROM (SELECT count(*) AS n FROM t UNION ALL SELECT id FROM t) c",
	"SELECT n + 1 FROM (SELECT id AS n FROM t INTERSECT ALL SELECT count(*) FROM t) c",
	"SELECT m FROM t EXCEPT ALL SELECT m * 2 FROM t",
	"WITH c AS MATERIALIZED (SELECT o, o AS again FROM t) SELECT * FROM c a, c b WHERE a.o IS NOT DISTINCT FROM b.o",
	"SELECT (v > 1) IS TRUE, NOT (v > 1) IS NOT FALSE, v IS DISTINCT FROM o, v NOT IN (1, 2), p NOT LIKE 'a%', abs(v), +v FROM t",
	"SELECT ts + interval '1 day', d - interval '1 year', d < ts, v::float4, m::float8, v::numeric - m, CASE o WHEN 1 THEN 2 END FROM t",
	`SELECT * FROM (VALUES (1::int2, 1.5::float4, true, '\x00'::bytea, time '10:00', interval '1 month 1 day', -1.25,
		timestamptz '2024-01-01', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid),
		(NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)) v`,
}

func TestPlansFollowTheSpecification(t *testing.T) {
	db := sqltest.Start(t, server.Config{}, schema)
	declared := declarations(t)
	for _, query := range slices.Concat(runnable, beyondDataFusion) {
		t.Run(query, func(t *testing.T) {
			plan := export(t, db, query)
			if plan.ExecutionBehavior.GetVariableEvalMode() == 0 {
				t.Error("the plan has no execution behaviour")
			}
			urns := map[uint32]string{}
			for _, urn := range plan.ExtensionUrns {
				urns[urn.ExtensionUrnAnchor] = urn.Urn
			}
			v := validator{t, map[uint32]implementation{}}
			for _, extension := range plan.Extensions {
				if f := extension.GetExtensionFunction(); f != nil {
					found, known := declared[urns[f.ExtensionUrnReference]+" "+f.Name]
					if !known || found.Deprecated != nil {
						t.Fatalf("%s is deprecated, or is not in %s", f.Name, urns[f.ExtensionUrnReference])
					}
					v.functions[f.FunctionAnchor] = found
				}
			}
			root := plan.Relations[0].GetRoot()
			if columns := v.relation(root.Input); len(columns) != len(root.Names) {
				t.Errorf("%d names for %d columns", len(root.Names), len(columns))
			}
		})
	}
}
