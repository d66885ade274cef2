package ddl

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/privilege"
	"github.com/orieldb/oriel/sql/types"
)

const mostKeys = 32

var indexMethods = []string{"btree", "hash", "brin", "gin", "gist", "spgist"}

func indexOptions(method string, options []*pg.Node, tablespace string) ([]string, error) {
	if err := checkTablespace(tablespace); err != nil {
		return nil, err
	}
	return setParameters(nil, indexParameters[method], options, false)
}

func createIndex(s *Command, stmt *pg.IndexStmt) error {
	if stmt.Concurrent {
		if err := s.outsideBlock("CREATE INDEX CONCURRENTLY"); err != nil {
			return err
		}
	}
	table, err := s.open(stmt.Relation, lock.ShareRowExclusive)
	switch {
	case err != nil:
		return err
	case table.PartitionKey != nil && stmt.Concurrent:
		return pgerr.New(pgerr.FeatureNotSupported, `cannot create index on partitioned table "%s" concurrently`, table.Name)
	case table.index != nil || !table.Stored() && table.PartitionKey == nil:
		return table.unsuitable("cannot create index on relation \"%s\"", table.name())
	case !slices.Contains(indexMethods, stmt.AccessMethod):
		return noAccessMethod(stmt.AccessMethod)
	case stmt.Unique && stmt.AccessMethod != "btree":
		return pgerr.New(pgerr.FeatureNotSupported, "access method \"%s\" does not support unique indexes", stmt.AccessMethod)
	case stmt.Unique && stmt.NullsNotDistinct && stmt.WhereClause != nil:
		return pgerr.Unsupported("a partial index with NULLS NOT DISTINCT")
	}
	if schema := s.Catalog.Schema(table.Schema); !s.hasMade(table.OID) && s.Catalog.Require(schema, privilege.Create) != nil {
		return catalog.Denied(schema)
	}
	defer s.actAsOwner(table.Relation)()
	if err := checkIndexShape(stmt); err != nil {
		return err
	}
	r := table.Relation
	if err := checkSettled(s, r, "CREATE INDEX"); err != nil {
		return err
	}
	index := catalog.Index{Name: stmt.Idxname, Method: stmt.AccessMethod, Unique: stmt.Unique, NullsEqual: stmt.NullsNotDistinct}
	if stmt.WhereClause != nil {
		if index.Predicate, err = defineExpr(s, r, stmt.WhereClause, planner.IndexPredicate, nil); err != nil {
			return err
		}
	}
	for i, node := range slices.Concat(stmt.IndexParams, stmt.IndexIncludingParams) {
		key, err := indexKey(s, r, node.GetIndexElem())
		switch {
		case err != nil:
			return err
		case i < len(stmt.IndexParams):
			index.Keys = append(index.Keys, key)
		case key.Expr != nil:
			return pgerr.New(pgerr.FeatureNotSupported, "expressions are not supported in included columns")
		default:
			index.Include = append(index.Include, key.Column)
		}
	}
	if index.Options, err = indexOptions(index.Method, stmt.Options, stmt.TableSpace); err != nil {
		return err
	}
	if stmt.IfNotExists && s.Catalog.InSchema(r.Schema, index.Name) != nil {
		return s.orSkip(true, nameTaken(index.Name))
	}
	if err := addIndex(s, r, index, ""); err != nil {
		return err
	}
	return indexPartitions(s, r, !stmt.Relation.Inh)
}

func indexKey(s *Command, r *catalog.Relation, element *pg.IndexElem) (key catalog.IndexKey, err error) {
	key.Descending = element.Ordering == pg.SortByDir_SORTBY_DESC
	key.NullsFirst = element.NullsOrdering == pg.SortByNulls_SORTBY_NULLS_FIRST ||
		key.Descending && element.NullsOrdering != pg.SortByNulls_SORTBY_NULLS_LAST
	if len(element.Opclass) > 0 {
		key.Class = lastName(element.Opclass)
	}
	key.Name = cmp.Or(element.Name, expressionName(element.Expr), "expr")
	if element.Expr != nil && len(element.Expr.GetColumnRef().GetFields()) != 1 {
		if key.Expr, err = defineExpr(s, r, element.Expr, planner.IndexExpr, nil); err != nil {
			return key, err
		}
	} else if column := r.ColumnNamed(key.Name); column != nil {
		key.Column = column.ID
	} else {
		return key, pgerr.New(pgerr.UndefinedColumn, "column \"%s\" does not exist", key.Name)
	}
	if err := setKeyType(s, r, &key); err != nil || element.Collation == nil {
		return key, err
	}
	key.Collation, err = collationFor(s.Catalog.TypeByOID(key.TypeOID), &pg.CollateClause{Collname: element.Collation, Location: -1})
	return key, err
}

func setKeyType(s *Command, r *catalog.Relation, key *catalog.IndexKey) error {
	if key.Expr == nil {
		key.SetType(s.Catalog.ColumnType(r.Column(key.Column)))
		return nil
	}
	table := s.Catalog.Describe(r)
	e, err := s.Planner.BindStored(key.Expr, table, plan.RowOf(table))
	if err == nil {
		key.SetType(e.Type())
	}
	return err
}

func checkKeyTypes(s *Command, index *catalog.Index) error {
	for _, key := range index.Keys {
		t := s.Catalog.TypeByOID(key.TypeOID)
		if !t.CanIndex() {
			return pgerr.Unsupported("an index on type %s", t)
		}
		// An index for text search is only remembered, as all are that are no B-trees.
		if t.Unordered && (t.Underlying() != types.TSVector || index.Method == "btree") {
			return pgerr.New(pgerr.UndefinedObject, "data type %s has no default operator class for access method \"%s\"", t, index.Method).
				WithHint("You must specify an operator class for the index or define a default operator class for the data type.")
		}
	}
	return nil
}

var indexLabels = map[catalog.ConstraintKind]string{"": "idx", catalog.Unique: "key", catalog.PrimaryKey: "pkey"}

// addIndex names and builds an index, with a constraint if kind is one, and puts the table.
func addIndex(s *Command, r *catalog.Relation, index catalog.Index, kind catalog.ConstraintKind) (err error) {
	if len(index.Keys)+len(index.Include) > mostKeys {
		return pgerr.New(pgerr.TooManyColumns, "cannot use more than %d columns in an index", mostKeys)
	}
	if err := checkKeyTypes(s, &index); err != nil {
		return err
	}
	if err := checkCoversPartitionKey(r, &index, kind); err != nil {
		return err
	}
	var names []string
	for i := range index.Keys {
		index.Keys[i].Name = distinctName(index.Keys[i].Name, names)
		names = append(names, index.Keys[i].Name)
	}
	for _, name := range columnNames(r, index.Include) {
		names = append(names, distinctName(name, names))
	}
	if kind == catalog.PrimaryKey {
		names = nil
	}
	if index.Name == "" {
		index.Name, err = chooseRelationName(s, r, names, indexLabels[kind], kind != "")
	} else {
		err = s.needName(r.Schema, index.Name)
	}
	if err != nil {
		return err
	}
	index.OID, index.Hidden = s.session().NewOID(), 0
	index.Parent, index.Incomplete = 0, false
	r.Indexes = append(r.Indexes, index)
	if index.NeedsHidden() && r.Stored() {
		return addHiddenColumns(s, r)
	}
	if err := storeTable(s, r); err != nil || kind == "" {
		return err
	}
	return constrain(s, r, &index, kind)
}

func clusterTable(s *Command, stmt *pg.ClusterStmt) error {
	if err := checkCommandOptions("CLUSTER", stmt.Params, []string{"verbose"}); err != nil {
		return err
	}
	if stmt.Relation == nil {
		if err := s.outsideBlock("CLUSTER"); err != nil {
			return err
		}
		// Clustered tables are kept in order; what remains to do is to merge their runs.
		return vacuumAll(s, func(r *catalog.Relation) bool { return r.ClusteredIndex() != nil })
	}
	defer s.settleFor(s.maintains)()
	table, err := s.open(stmt.Relation, lock.AccessExclusive)
	if err != nil {
		return err
	}
	defer s.actAsOwner(table.Relation)()
	if table.index == nil && table.PartitionKey != nil {
		return pgerr.Unsupported("CLUSTER of a partitioned table").WithHint("Cluster its partitions.")
	}
	if table.index != nil || !table.Stored() {
		return pgerr.New(pgerr.WrongObjectType, "\"%s\" is not a table or materialized view", table.name())
	}
	name := stmt.Indexname
	if index := table.ClusteredIndex(); name == "" && index != nil {
		name = index.Name
	} else if name == "" {
		return pgerr.New(pgerr.UndefinedObject, "there is no previously clustered index for table \"%s\"", table.Name)
	}
	return clusterOn(s, table.Relation, name)
}

func uncluster(s *Command, r *catalog.Relation) error {
	if index := r.ClusteredIndex(); index != nil {
		index.Clustered = false
		return storeTable(s, r)
	}
	return nil
}

func clusterOn(s *Command, r *catalog.Relation, name string) error {
	index := r.IndexNamed(name)
	switch {
	case index == nil && s.Catalog.InSchema(r.Schema, name) != nil:
		return pgerr.New(pgerr.WrongObjectType, "\"%s\" is not an index for table \"%s\"", name, r.Name)
	case index == nil:
		return pgerr.New(pgerr.UndefinedObject, "index \"%s\" for table \"%s\" does not exist", name, r.Name)
	case index.Method != "btree":
		return pgerr.New(pgerr.FeatureNotSupported, "cannot cluster on index \"%s\" because access method does not support clustering", name)
	case index.Predicate != nil:
		return pgerr.New(pgerr.FeatureNotSupported, "cannot cluster on partial index \"%s\"", name)
	case slices.ContainsFunc(index.Keys, func(k catalog.IndexKey) bool { return k.Expr != nil }):
		return pgerr.Unsupported("clustering on an expression").WithHint("Cluster on a generated column.")
	}
	if err := uncluster(s, r); err != nil {
		return err
	}
	index.Clustered = true
	return storeTable(s, r)
}

func reindex(s *Command, stmt *pg.ReindexStmt) error {
	err := checkCommandOptions("REINDEX", stmt.Params, []string{"verbose", "concurrently"}, "tablespace")
	for _, node := range stmt.Params {
		switch option := node.GetDefElem(); {
		case err != nil:
		case option.Defname == "tablespace":
			err = checkTablespace(optionText(option))
		case option.Defname == "concurrently" && !optionIsOff(option):
			s.CommitsAtOnce = !s.InBlock
		}
	}
	if err != nil {
		return err
	}
	if stmt.Relation == nil {
		return pgerr.Unsupported("REINDEX of a schema or a database")
	}
	defer s.settleFor(s.maintains)()
	f, err := s.open(stmt.Relation, lock.ShareRowExclusive)
	switch {
	case err != nil:
		return err
	case stmt.Kind == pg.ReindexObjectType_REINDEX_OBJECT_INDEX && f.index == nil:
		return f.mustBe(plan.Index)
	case stmt.Kind != pg.ReindexObjectType_REINDEX_OBJECT_INDEX && (f.index != nil || !f.Stored() && f.PartitionKey == nil):
		return pgerr.New(pgerr.WrongObjectType, "\"%s\" is not a table or materialized view", f.name())
	}
	defer s.actAsOwner(f.Relation)()
	tree, err := lockTree(s, f.Relation, lock.ShareRowExclusive)
	for i := 0; i < len(tree) && err == nil; i++ {
		if tree[i].Stored() {
			err = rebuildIndexes(s, tree[i])
		}
	}
	return err
}

func rebuildIndexes(s *Command, r *catalog.Relation) error {
	if slices.ContainsFunc(r.Indexes, lacksHidden) {
		return addHiddenColumns(s, r)
	}
	bare := r.StorageSchema()
	bare.Indexes = nil
	if err := s.Txn.AlterTable(s.wait(), r.Storage(), bare); err != nil {
		return err
	}
	return storeTable(s, r)
}

// addHiddenColumns rewrites a table with the keys of its indexes that need to be stored, and puts it.
func addHiddenColumns(s *Command, r *catalog.Relation) error {
	// The rows get new ids, so no other transaction may have locked one, and the snapshot must see all.
	if err := s.lock(s.session().ObjectLock(r.OID), lock.Exclusive); err != nil {
		return err
	}
	drifted, err := s.Txn.Drifted(r.Storage())
	if err != nil {
		return err
	}
	if drifted {
		return kv.ErrConcurrentUpdate
	}
	for i := range r.Indexes {
		if index := &r.Indexes[i]; lacksHidden(*index) {
			index.Hidden = r.LastHidden + 1
			r.LastHidden += len(index.Keys)
		}
	}
	return rewrite(s, r, r, plan.RowOf(s.Catalog.Describe(r)), nil)
}

func lacksHidden(index catalog.Index) bool { return index.NeedsHidden() && index.Hidden == 0 }
