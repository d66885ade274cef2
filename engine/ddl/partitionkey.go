package ddl

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

var strategies = map[pg.PartitionStrategy]catalog.PartitionStrategy{
	pg.PartitionStrategy_PARTITION_STRATEGY_RANGE: catalog.ByRange,
	pg.PartitionStrategy_PARTITION_STRATEGY_LIST:  catalog.ByList,
	pg.PartitionStrategy_PARTITION_STRATEGY_HASH:  catalog.ByHash,
}

func badDefinition(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.InvalidObjectDefinition, format, args...)
}

func badTable(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.InvalidTableDefinition, format, args...)
}

// definePartitionKey reads PARTITION BY, for a table that has its columns.
func definePartitionKey(s *Command, r *catalog.Relation, spec *pg.PartitionSpec) error {
	key := &catalog.PartitionKey{Strategy: strategies[spec.Strategy]}
	switch {
	case len(spec.PartParams) > mostKeys:
		return pgerr.New(pgerr.TooManyColumns, "cannot partition using more than %d columns", mostKeys)
	case key.Strategy == catalog.ByList && len(spec.PartParams) > 1:
		return badDefinition(`cannot use "list" partition strategy with more than one column`)
	case r.Unlogged:
		return pgerr.New(pgerr.FeatureNotSupported, "partitioned tables cannot be unlogged")
	case len(r.Options) > 0:
		return errPartitionedOptions
	}
	for _, node := range spec.PartParams {
		if err := addPartitionKey(s, r, key, node.GetPartitionElem()); err != nil {
			return err
		}
	}
	r.PartitionKey = key
	return nil
}

var errPartitionedOptions = pgerr.New(pgerr.WrongObjectType,
	"cannot specify storage parameters for a partitioned table").
	WithHint("Specify storage parameters for its leaf partitions instead.")

func addPartitionKey(s *Command, r *catalog.Relation, to *catalog.PartitionKey, element *pg.PartitionElem) error {
	if element.Expr == nil && r.ColumnNamed(element.Name) == nil {
		return pgerr.New(pgerr.UndefinedColumn, `column "%s" named in partition key does not exist`, element.Name).
			At(element.Location)
	}
	if len(element.Opclass) > 0 || len(element.Collation) > 0 {
		return pgerr.Unsupported("a collation or an operator class in a partition key").At(element.Location).
			WithHint("Give the column that collation.")
	}
	key, err := indexKey(s, r, &pg.IndexElem{Name: element.Name, Expr: element.Expr})
	if pgerr.Is(err, pgerr.InvalidObjectDefinition) {
		return badDefinition("functions in partition key expression must be marked IMMUTABLE")
	} else if err != nil {
		return err
	}
	to.Keys = append(to.Keys, key)
	table := s.Catalog.Describe(r)
	row := plan.RowOf(table)
	var value plan.Expr
	if key.Expr == nil {
		value = row[r.Ordinal(key.Column)]
	} else if len(key.Expr.Own) == 0 {
		return badDefinition("cannot use constant expression as partition key")
	} else {
		value, err = s.Planner.BindStored(key.Expr, table, row)
	}
	if err != nil {
		return err
	}
	order := ""
	if derived := plan.CollationOf(value).Collation; !derived.IsDefault() {
		order = derived.Name
	}
	to.Collations = append(to.Collations, order)
	for _, id := range to.KeyColumns() {
		if column := r.Column(id); column.Generated != nil {
			return badDefinition("cannot use generated column in partition key").At(element.Location).
				WithDetail(`Column "%s" is a generated column.`, column.Name)
		}
	}
	switch t := value.Type(); {
	case t.Unordered:
		method := map[bool]string{true: "hash", false: "btree"}[to.Strategy == catalog.ByHash]
		return pgerr.New(pgerr.UndefinedObject,
			`data type %s has no default operator class for access method "%s"`, t, method)
	case to.Strategy == catalog.ByHash && !catalog.CanHashPartition(t):
		return pgerr.Unsupported("partitioning by the hash of type %s", t)
	}
	return nil
}

// readBound reads FOR VALUES, and checks it against the partitions that the parent has.
func readBound(
	s *Command, parent *catalog.Relation, name string, spec *pg.PartitionBoundSpec,
) (*catalog.PartitionBound, error) {
	strategy, existing := parent.PartitionKey.Strategy, s.Catalog.PartitionMap(parent)
	bound := &catalog.PartitionBound{Parent: parent.OID, Default: spec.IsDefault}
	var err error
	switch {
	case spec.IsDefault && strategy == catalog.ByHash:
		err = badTable("a hash-partitioned table may not have a default partition")
	case spec.IsDefault && existing.Default() != nil:
		err = badDefinition(`partition "%s" conflicts with existing default partition "%s"`,
			name, existing.Default().Name).
			At(spec.Location)
	case spec.IsDefault:
		return bound, nil
	case spec.Strategy != string(strategy):
		err = badTable("invalid bound specification for a %s partition", strategy).At(spec.Location)
	case strategy == catalog.ByHash:
		bound.Modulus, bound.Remainder = int(spec.Modulus), int(spec.Remainder)
		err = checkModulus(bound, existing)
	case strategy == catalog.ByList:
		bound.List, err = readList(s, parent, spec.Listdatums)
	default:
		bound.From, err = readRangeEnd(s, parent, "FROM", spec.Lowerdatums)
		if err == nil {
			bound.To, err = readRangeEnd(s, parent, "TO", spec.Upperdatums)
		}
		if err == nil && bytes.Compare(existing.Encode(bound.From), existing.Encode(bound.To)) >= 0 {
			err = badDefinition(`empty range bound specified for partition "%s"`, name)
		}
	}
	if err != nil {
		return nil, err
	}
	if other := existing.Overlapping(bound); other != nil {
		return nil, badDefinition(`partition "%s" would overlap partition "%s"`, name, other.Name)
	}
	return bound, nil
}

func checkModulus(bound *catalog.PartitionBound, existing *catalog.PartitionMap) error {
	if bound.Modulus <= 0 {
		return badTable("modulus for hash partition must be an integer value greater than zero")
	}
	if bound.Remainder >= bound.Modulus {
		return badTable("remainder for hash partition must be less than modulus")
	}
	for _, other := range existing.Partitions {
		if max(bound.Modulus, other.Bound.Modulus)%min(bound.Modulus, other.Bound.Modulus) != 0 {
			return badDefinition("every hash partition modulus must be a factor of the next larger modulus")
		}
	}
	return nil
}

func readList(s *Command, parent *catalog.Relation, nodes []*pg.Node) (list []catalog.BoundValue, err error) {
	for _, node := range nodes {
		value, err := readBoundValue(s, parent, 0, node)
		if err != nil {
			return nil, err
		}
		same := func(known catalog.BoundValue) bool { return bytes.Equal(known.Packed, value.Packed) }
		if !slices.ContainsFunc(list, same) {
			list = append(list, value)
		}
	}
	return list, nil
}

var infinities = map[string]int{"minvalue": -1, "maxvalue": 1}

func readRangeEnd(s *Command, parent *catalog.Relation, word string, nodes []*pg.Node) ([]catalog.BoundValue, error) {
	if len(nodes) != len(parent.PartitionKey.Keys) {
		return nil, badTable("%s must specify exactly one value per partitioning column", word)
	}
	values := make([]catalog.BoundValue, len(nodes))
	infinity := ""
	for i, node := range nodes {
		name := strings.Join(parser.Names(node.GetColumnRef().GetFields()), ".")
		if infinity != "" && name != infinity {
			upper := strings.ToUpper(infinity)
			return nil, pgerr.New(pgerr.DatatypeMismatch, "every bound following %s must also be %s", upper, upper)
		}
		values[i].Infinite = infinities[name]
		if values[i].Infinite != 0 {
			infinity = name
			continue
		}
		var err error
		values[i], err = readBoundValue(s, parent, i, node)
		if err != nil {
			return nil, err
		}
		if values[i].IsNull() {
			return nil, badDefinition("cannot specify NULL in range bound")
		}
	}
	return values, nil
}

func readBoundValue(s *Command, parent *catalog.Relation, n int, node *pg.Node) (catalog.BoundValue, error) {
	if ref := node.GetColumnRef(); ref != nil {
		return catalog.BoundValue{}, pgerr.New(pgerr.FeatureNotSupported,
			"cannot use column reference in partition bound expression").At(ref.Location)
	}
	key := parent.PartitionKey.Keys[n]
	t, mod := s.Catalog.TypeByOID(key.TypeOID), types.NoMod
	name := key.Name
	if column := parent.Column(key.Column); column != nil {
		name, mod = column.Name, column.Mod
	}
	e, err := s.Planner.BindExpr(node, nil, nil, planner.ArgumentExpr)
	if err == nil {
		e, err = s.Planner.Assign(e, t, mod)
	}
	if pgerr.Is(err, pgerr.DatatypeMismatch) {
		err = pgerr.New(pgerr.DatatypeMismatch,
			`specified value cannot be cast to type %s for column "%s"`, t, cmp.Or(name, "expr"))
	}
	if err != nil {
		return catalog.BoundValue{}, err
	}
	value, err := eval.Scalar(s.Context, e)
	if err != nil || value.IsNull(0) {
		return catalog.BoundValue{}, err
	}
	return catalog.BoundValue{Packed: value.Pack(nil, 0)}, nil
}

// checkCoversPartitionKey refuses a unique index that could not be enforced partition by partition.
func checkCoversPartitionKey(r *catalog.Relation, index *catalog.Index, kind catalog.ConstraintKind) error {
	if r.PartitionKey == nil || !index.Unique {
		return nil
	}
	what := "UNIQUE"
	if kind == catalog.PrimaryKey {
		what = "PRIMARY KEY"
	}
	for _, part := range r.PartitionKey.Keys {
		if part.Expr != nil {
			return pgerr.New(pgerr.FeatureNotSupported,
				"unsupported %s constraint with partition key definition", what).
				WithDetail("%s constraints cannot be used when partition keys include expressions.", what)
		}
		if !slices.ContainsFunc(index.Keys, func(key catalog.IndexKey) bool { return key.Column == part.Column }) {
			return pgerr.New(pgerr.FeatureNotSupported,
				"unique constraint on partitioned table must include all partitioning columns").
				WithDetail(`%s constraint on table "%s" lacks column "%s" which is part of the partition key.`,
					what, r.Name, r.Column(part.Column).Name)
		}
	}
	return nil
}
