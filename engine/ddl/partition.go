package ddl

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
)

// declarePartition gives a new table the columns of the one that PARTITION OF names, and returns that.
func declarePartition(s *Command, r *catalog.Relation, stmt *pg.CreateStmt) (*catalog.Relation, error) {
	parent, err := s.open(stmt.InhRelations[0].GetRangeVar(), lock.AccessExclusive)
	switch {
	case err != nil:
		return nil, err
	case parent.kind() != plan.OrdinaryTable:
		return nil, pgerr.New(pgerr.WrongObjectType,
			`inherited relation "%s" is not a table or foreign table`, parent.name())
	case parent.PartitionKey == nil:
		return nil, badDefinition(`"%s" is not partitioned`, parent.Name)
	case r.Temporary != parent.Temporary:
		return nil, persistenceMismatch("create", r, parent.Relation)
	}
	for _, column := range parent.Columns {
		if err := inheritColumn(s, parent.Relation, r, column); err != nil {
			return nil, err
		}
	}
	return parent.Relation, nil
}

func persistenceMismatch(verb string, r, parent *catalog.Relation) error {
	kinds := map[bool]string{true: "temporary", false: "permanent"}
	return pgerr.New(pgerr.WrongObjectType, `cannot %s a %s relation as partition of %s relation "%s"`,
		verb, kinds[r.Temporary], kinds[parent.Temporary], parent.Name)
}

// partitionColumn takes the options that CREATE TABLE … PARTITION OF gives one of the parent's columns.
func partitionColumn(r *catalog.Relation, def *pg.ColumnDef) (*columnSpec, error) {
	column := r.ColumnNamed(def.Colname)
	if column == nil {
		return nil, pgerr.New(pgerr.UndefinedColumn, `column "%s" does not exist`, def.Colname)
	}
	spec := &columnSpec{id: column.ID}
	if err := spec.sortClauses(r, def); err != nil {
		return nil, err
	}
	if spec.value != nil && (spec.value.Contype != pg.ConstrType_CONSTR_DEFAULT || column.Generated != nil) {
		return nil, pgerr.Unsupported("an identity or a generation expression that differs from a partition's parent")
	}
	return spec, nil
}

func attachPartition(s *Command, f found, cmd *pg.AlterTableCmd) error {
	request := cmd.Def.GetPartitionCmd()
	if f.index != nil {
		return attachIndex(s, f, request.Name)
	}
	if f.PartitionKey == nil {
		return f.unsuitable(`ALTER action ATTACH PARTITION cannot be performed on relation "%s"`, f.Name)
	}
	child, err := s.open(request.Name, lock.AccessExclusive)
	switch {
	case err != nil:
		return err
	case child.kind() != plan.OrdinaryTable:
		return child.unsuitable(`ALTER action ATTACH PARTITION cannot be performed on relation "%s"`, child.name())
	case child.Bound != nil:
		return pgerr.New(pgerr.WrongObjectType, `"%s" is already a partition`, child.Name)
	case slices.ContainsFunc(s.Catalog.Tree(child.Relation), func(r *catalog.Relation) bool { return r.OID == f.OID }):
		return pgerr.New(pgerr.DuplicateTable, "circular inheritance not allowed").
			WithDetail(`"%s" is already a child of "%s".`, f.Name, child.Name)
	case child.Temporary != f.Temporary:
		return persistenceMismatch("attach", child.Relation, f.Relation)
	}
	if err := checkAttachable(s, f.Relation, child.Relation); err != nil {
		return err
	}
	return attach(s, f.Relation, child.Relation, request.Bound)
}

// checkAttachable makes sure that a table has the parent's columns, and what they must satisfy.
func checkAttachable(s *Command, parent, child *catalog.Relation) error {
	mismatch := func(format string, args ...any) *pgerr.Error {
		return pgerr.New(pgerr.DatatypeMismatch, format, args...)
	}
	for _, own := range child.Columns {
		if own.Identity != 0 {
			return pgerr.New(pgerr.ObjectNotInPrerequisiteState,
				`table "%s" being attached contains an identity column "%s"`, child.Name, own.Name).
				WithDetail("The new partition may not contain an identity column.")
		}
		if parent.ColumnNamed(own.Name) == nil {
			return mismatch(`table "%s" contains column "%s" not found in parent "%s"`,
				child.Name, own.Name, parent.Name).
				WithDetail("The new partition may contain only the columns present in parent.")
		}
	}
	for _, column := range parent.Columns {
		switch own := child.ColumnNamed(column.Name); {
		case own == nil:
			return mismatch(`child table is missing column "%s"`, column.Name)
		case own.TypeOID != column.TypeOID || own.Mod != column.Mod:
			return mismatch(`child table "%s" has different type for column "%s"`, child.Name, own.Name)
		case own.Collation != column.Collation:
			return pgerr.New(pgerr.CollationMismatch,
				`child table "%s" has different collation for column "%s"`, child.Name, own.Name)
		case parent.NotNull(column.ID) != nil && child.NotNull(own.ID) == nil:
			return mismatch(`column "%s" in child table "%s" must be marked NOT NULL`, own.Name, child.Name)
		case column.Generated != nil && own.Generated == nil:
			return mismatch(`column "%s" in child table must be a generated column`, own.Name)
		case column.Generated == nil && own.Generated != nil:
			return mismatch(`column "%s" in child table must not be a generated column`, own.Name)
		}
	}
	for _, check := range parent.Constraints {
		switch own := child.ConstraintNamed(check.Name); {
		case check.Kind != catalog.Check:
		case own == nil:
			return mismatch(`child table is missing constraint "%s"`, check.Name)
		case !(family{s, parent, child}).sameConstraint(&check, own):
			return mismatch(`child table "%s" has different definition for check constraint "%s"`,
				child.Name, check.Name)
		}
	}
	return nil
}

// attach makes a table that has the right columns a partition, and puts both.
func attach(s *Command, parent, child *catalog.Relation, spec *pg.PartitionBoundSpec) error {
	bound, err := readBound(s, parent, child.Name, spec)
	if err != nil {
		return err
	}
	// The rows that the new partition takes may so far have gone to the default one.
	fallback := s.Catalog.PartitionMap(parent).Default()
	child.Bound = bound
	s.put(parent)
	s.put(child)
	if err := checkRowsFit(s, child, `partition constraint of relation "%s" is violated by some row`); err != nil {
		return err
	}
	if fallback != nil {
		const message = `updated partition constraint for default partition "%s" would be violated by some row`
		if err := checkRowsFit(s, fallback, message); err != nil {
			return err
		}
	}
	return family{s, parent, child}.inherit(true)
}

// checkRowsFit locks the tables of a partition whose bounds have narrowed, and checks their rows.
func checkRowsFit(s *Command, partition *catalog.Relation, message string) error {
	tree, err := lockTree(s, partition, lock.AccessExclusive)
	if err != nil {
		return err
	}
	for _, r := range tree {
		s.put(r) // Writers that know the old bounds must start again.
		if !r.Stored() {
			continue
		}
		fits, err := s.Tables.FitsBounds(s.Context, r)
		if err != nil {
			return err
		}
		if !fits {
			return pgerr.New(pgerr.CheckViolation, message, r.Name)
		}
	}
	return nil
}

// lockTree locks a table and all below it, from the top, and returns copies of them in that order.
func lockTree(s *Command, r *catalog.Relation, mode lock.Mode) ([]*catalog.Relation, error) {
	r, err := s.reopen(r.OID, mode)
	if r == nil {
		return nil, err
	}
	tree := []*catalog.Relation{r}
	for _, partition := range s.Catalog.PartitionsOf(r) {
		below, err := lockTree(s, partition, mode)
		if err != nil {
			return nil, err
		}
		tree = append(tree, below...)
	}
	return tree, nil
}

// detachPartition takes no longer than its locks, so CONCURRENTLY needs nothing of its own.
func detachPartition(s *Command, f found, cmd *pg.AlterTableCmd) error {
	request := cmd.Def.GetPartitionCmd()
	if f.PartitionKey == nil {
		return f.unsuitable(`ALTER action DETACH PARTITION cannot be performed on relation "%s"`, f.Name)
	}
	if request.Concurrent {
		if err := s.outsideBlock("ALTER TABLE ... DETACH CONCURRENTLY"); err != nil {
			return err
		}
	}
	child, err := s.open(request.Name, lock.AccessExclusive)
	if err != nil {
		return err
	}
	if child.index != nil || child.Bound == nil || child.Bound.Parent != f.OID {
		return pgerr.New(pgerr.UndefinedTable,
			`relation "%s" is not a partition of relation "%s"`, child.name(), f.Name)
	}
	tree, err := lockTree(s, child.Relation, lock.AccessExclusive)
	if err != nil {
		return err
	}
	top := tree[0]
	top.Bound = nil
	for i := range top.Indexes {
		top.Indexes[i].Parent = 0
	}
	for i := range top.Constraints {
		top.Constraints[i].Parent = 0
	}
	for _, r := range tree {
		for i := range r.Columns {
			r.Columns[i].Identity, r.Columns[i].Sequence = 0, 0 // The sequence stays with the parent.
		}
		s.put(r)
	}
	return nil
}

// leaveParent comes before a partition is dropped.
func leaveParent(s *Command, r *catalog.Relation) error {
	if r.Bound == nil {
		return nil
	}
	parent, err := s.reopen(r.Bound.Parent, lock.AccessExclusive)
	if parent != nil {
		s.put(parent)
	}
	return err
}

// attachIndex is ALTER INDEX … ATTACH PARTITION.
func attachIndex(s *Command, parent found, name *pg.RangeVar) error {
	if parent.PartitionKey == nil {
		return parent.unsuitable(`ALTER action ATTACH PARTITION cannot be performed on relation "%s"`, parent.name())
	}
	child, err := s.open(name, lock.AccessExclusive)
	if err != nil {
		return err
	}
	if wrong := child.mustBe(plan.Index); wrong != nil {
		return wrong
	}
	const refusal = `cannot attach index "%s" as a partition of index "%s"`
	unready := pgerr.New(pgerr.ObjectNotInPrerequisiteState, refusal, child.name(), parent.name())
	relatives := family{s, parent.Relation, child.Relation}
	switch {
	case child.index.Parent == parent.index.OID:
		return nil
	case child.index.Parent != 0:
		return unready.WithDetail(`Index "%s" is already attached to another index.`, child.name())
	case child.Bound == nil || child.Bound.Parent != parent.OID:
		return unready.WithDetail(`Index "%s" is not an index on any partition of table "%s".`,
			child.name(), parent.Name)
	case child.InheritedIndex(parent.index.OID) != nil:
		return unready.WithDetail(`Another index is already attached for partition "%s".`, child.Name)
	case !relatives.sameIndex(parent.index, child.index):
		return badDefinition(refusal, child.name(), parent.name()).WithDetail("The index definitions do not match.")
	}
	relatives.linkIndex(parent.index, child.index)
	s.put(child.Relation)
	return completeIndex(s, parent.Relation, parent.index)
}

// completeIndex notes whether all partitions have an index now, and passes that on upwards. It puts r.
func completeIndex(s *Command, r *catalog.Relation, index *catalog.Index) error {
	index.Incomplete = slices.ContainsFunc(s.Catalog.PartitionsOf(r), func(partition *catalog.Relation) bool {
		own := partition.InheritedIndex(index.OID)
		return own == nil || own.Incomplete
	})
	s.put(r)
	if index.Incomplete || index.Parent == 0 {
		return nil
	}
	parent, err := s.reopen(r.Bound.Parent, lock.AccessExclusive)
	if err != nil {
		return err
	}
	return completeIndex(s, parent, parent.Index(index.Parent))
}
