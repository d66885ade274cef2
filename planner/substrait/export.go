// Package substrait writes a plan in Substrait's terms. What Substrait cannot say exactly is
// refused by name. It is a part of the server, not an API.
//
// As in package analyze, a refusal unwinds the walk as a panic, which Export turns into an error.
package substrait

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"
	"github.com/substrait-io/substrait-protobuf/go/substraitpb/extensions"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// The files that declare functions. own is extension.yaml in this folder.
const (
	standard   = "extension:io.substrait:functions_"
	generic    = standard + "aggregate_generic"
	arithmetic = standard + "arithmetic"
	decimals   = standard + "arithmetic_decimal"
	boolean    = standard + "boolean"
	comparison = standard + "comparison"
	datetimes  = standard + "datetime"
	text       = standard + "string"
	own        = "extension:com.github.orieldb:postgresql"
)

// Export returns a query's plan as protobuf JSON.
func Export(stmt *plan.Plan, env *types.Env) (encoded string, err error) {
	defer pgerr.Catch(&err)
	x := &exporter{env: env, shared: map[*plan.Shared]plan.Node{}}
	x.plan = &pb.Plan{
		Version:           &pb.Version{MinorNumber: 109, Producer: "oriel"},
		ExecutionBehavior: &pb.ExecutionBehavior{VariableEvalMode: pb.ExecutionBehavior_VARIABLE_EVALUATION_MODE_PER_PLAN},
	}
	root := &pb.RelRoot{Input: x.relation(stmt.Root).rel}
	x.deriveRelation(root.Input)
	for _, column := range stmt.Columns {
		// SQL lets names repeat, and consumers do not.
		name := column.Name
		for n := 1; slices.Contains(root.Names, name); n++ {
			name = fmt.Sprint(column.Name, "_", n)
		}
		root.Names = append(root.Names, name)
	}
	x.plan.Relations = []*pb.PlanRel{{RelType: &pb.PlanRel_Root{Root: root}}}
	raw, err := protojson.Marshal(x.plan)
	if err != nil {
		return "", err
	}
	// protojson varies its spacing on purpose.
	var compact bytes.Buffer
	err = json.Compact(&compact, raw)
	return compact.String(), err
}

type exporter struct {
	env  *types.Env
	plan *pb.Plan
	// declared lists the URN and signature behind each anchor.
	declared []string
	// shared holds the definitions of WITH queries, which are written out at each use.
	shared map[*plan.Shared]plan.Node
}

func refusal(feature string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.FeatureNotSupported, "%s cannot be expressed in Substrait", fmt.Sprintf(feature, args...))
}

// declare returns the anchor of a name in an extension, adding a declaration the first time.
func (x *exporter) declare(urn, name string, declaration func(urn, anchor uint32) *extensions.SimpleExtensionDeclaration) uint32 {
	if i := slices.Index(x.declared, urn+" "+name); i >= 0 {
		return uint32(i + 1)
	}
	file := slices.IndexFunc(x.plan.ExtensionUrns, func(known *extensions.SimpleExtensionURN) bool { return known.Urn == urn })
	if file < 0 {
		file = len(x.plan.ExtensionUrns)
		x.plan.ExtensionUrns = append(x.plan.ExtensionUrns, &extensions.SimpleExtensionURN{ExtensionUrnAnchor: uint32(file + 1), Urn: urn})
	}
	x.declared = append(x.declared, urn+" "+name)
	x.plan.Extensions = append(x.plan.Extensions, declaration(uint32(file+1), uint32(len(x.declared))))
	return uint32(len(x.declared))
}

// function returns the anchor of an implementation, given the short names of its argument types.
func (x *exporter) function(urn, name string, signature ...string) uint32 {
	name += ":" + strings.Join(signature, "_")
	return x.declare(urn, name, func(urn, anchor uint32) *extensions.SimpleExtensionDeclaration {
		return &extensions.SimpleExtensionDeclaration{MappingType: &extensions.SimpleExtensionDeclaration_ExtensionFunction_{
			ExtensionFunction: &extensions.SimpleExtensionDeclaration_ExtensionFunction{ExtensionUrnReference: urn, FunctionAnchor: anchor, Name: name},
		}}
	})
}

func (x *exporter) numericType() uint32 {
	return x.declare(own, "numeric", func(urn, anchor uint32) *extensions.SimpleExtensionDeclaration {
		return &extensions.SimpleExtensionDeclaration{MappingType: &extensions.SimpleExtensionDeclaration_ExtensionType_{
			ExtensionType: &extensions.SimpleExtensionDeclaration_ExtensionType{ExtensionUrnReference: urn, TypeAnchor: anchor, Name: "numeric"},
		}}
	})
}
