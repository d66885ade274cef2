package ddl

import (
	"cmp"
	"slices"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner/deparse"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
)

// family is a partitioned table and one of its partitions, which can be changed.
type family struct {
	*Command
	parent, child *catalog.Relation
}

// passDown gives the partitions of a table, which has been put, the columns, constraints and indexes
// that they lack. What is removed from a table leaves its partitions as a dependent does.
func passDown(s *Command, r *catalog.Relation) error {
	for _, partition := range s.Catalog.PartitionsOf(r) {
		child, err := s.reopen(partition.OID, lock.AccessExclusive)
		if err == nil {
			err = family{s, r.Clone(), child}.inherit(false)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// inherit is passDown for one partition, which it puts. An index that was made ON ONLY the parent
// reaches only a partition that is new.
func (f family) inherit(isNew bool) error {
	// The child gets parts of the description, and changes them.
	f.parent = f.parent.Clone()
	for _, column := range f.parent.Columns {
		if own := f.child.ColumnNamed(column.Name); own != nil {
			own.Identity, own.Sequence = column.Identity, column.Sequence
			continue
		}
		old := f.child.Clone()
		if err := inheritColumn(f.Command, f.parent, f.child, column); err != nil {
			return err
		}
		if err := fillColumn(f.Command, old, f.child, f.child.ColumnNamed(column.Name)); err != nil {
			return err
		}
	}
	for _, c := range f.parent.Constraints {
		if c.Kind != catalog.PrimaryKey && c.Kind != catalog.Unique {
			if err := f.inheritConstraint(c); err != nil {
				return err
			}
		}
	}
	for _, index := range f.parent.Indexes {
		if f.child.InheritedIndex(index.OID) == nil && (isNew || !index.Incomplete) {
			if err := f.inheritIndex(index); err != nil {
				return err
			}
		}
	}
	f.put(f.child)
	return passDown(f.Command, f.child)
}

func inheritColumn(s *Command, parent, child *catalog.Relation, column catalog.Column) error {
	column.Missing, column.Comment = nil, ""
	if column.DefaultOID != 0 {
		column.DefaultOID = s.session().NewOID()
	}
	if err := appendColumn(s, child, column); err != nil {
		return err
	}
	if column.Generated != nil {
		// It may read columns that come after it, and a new table has the parent's in their order.
		moved := *column.Generated
		moved.Own = slices.Clone(moved.Own)
		for i, bound := range moved.Own {
			moved.Own[i].ID = parent.Ordinal(bound.ID) + 1
			if own := child.ColumnNamed(parent.Column(bound.ID).Name); own != nil {
				moved.Own[i].ID = own.ID
			}
		}
		child.ColumnNamed(column.Name).Generated = &moved
	}
	return nil
}

// mapping leads from the parent's columns to the child's, as if the child were LIKE it.
func (f family) mapping() *likeSpec {
	ids := map[int]int{0: 0}
	for _, column := range f.parent.Columns {
		ids[column.ID] = f.child.ColumnNamed(column.Name).ID
	}
	return &likeSpec{source: f.parent, ids: ids}
}

// sameExpr compares an expression of the parent with one of the child. Either may be nil.
func (f family) sameExpr(theirs, ours *plan.StoredSQL) bool {
	if theirs == nil || ours == nil {
		return theirs == ours
	}
	a, errA := deparse.Expr(f.Planner, theirs, f.Catalog.Describe(f.parent), false)
	b, errB := deparse.Expr(f.Planner, ours, f.Catalog.Describe(f.child), false)
	return cmp.Or(errA, errB) == nil && a == b
}

func (f family) sameConstraint(theirs, ours *catalog.Constraint) bool {
	switch a, b := theirs.References, ours.References; {
	case theirs.Kind != ours.Kind:
		return false
	case theirs.Kind == catalog.Check:
		return theirs.Name == ours.Name && f.sameExpr(theirs.Condition, ours.Condition)
	case !slices.Equal(f.mapping().columns(theirs.Columns), ours.Columns):
		return false
	default:
		return a == nil || a.Table == b.Table && slices.Equal(a.Columns, b.Columns) && a.MatchFull == b.MatchFull &&
			a.OnUpdate == b.OnUpdate && a.OnDelete == b.OnDelete && a.Deferrable == b.Deferrable && a.Deferred == b.Deferred
	}
}

// inheritConstraint is for the constraints that have no index.
func (f family) inheritConstraint(c catalog.Constraint) error {
	own := f.child.InheritedConstraint(c.OID)
	for i := 0; own == nil && i < len(f.child.Constraints); i++ {
		if candidate := &f.child.Constraints[i]; candidate.Parent == 0 && f.sameConstraint(&c, candidate) {
			own = candidate
		}
	}
	if c.References != nil && (own == nil || own.NotValid && !c.NotValid) {
		referenced, err := f.reopen(c.References.Table, lock.ShareRowExclusive)
		if err != nil {
			return err
		}
		if referenced.OID == f.child.OID {
			return pgerr.Unsupported("a foreign key from a partitioned table to one of its partitions")
		}
		f.put(referenced) // Writers that know it without this key must start again.
	}
	if own != nil {
		own.Parent = c.OID
		if own.References != nil {
			own.References.Deferrable, own.References.Deferred = c.References.Deferrable, c.References.Deferred
		}
		if !own.NotValid || c.NotValid {
			return nil
		}
		own.NotValid = false
		return validate(f.Command, f.child, own)
	}
	if f.child.ConstraintNamed(c.Name) != nil {
		if c.Kind == catalog.Check {
			return constraintTaken(f.child, c.Name)
		}
		label := map[catalog.ConstraintKind]string{catalog.NotNull: "not_null", catalog.ForeignKey: "fkey"}[c.Kind]
		c.Name = chooseConstraintName(f.Command, f.child, columnNames(f.parent, c.Columns), label)
	}
	mapping := f.mapping()
	c.Parent, c.Comment = c.OID, ""
	c.Columns, c.Condition = mapping.columns(c.Columns), mapping.moved(c.Condition)
	if c.References != nil {
		c.References.DeleteSets = mapping.columns(c.References.DeleteSets)
	}
	return addValidated(f.Command, f.child, c)
}

func constraintKindOf(r *catalog.Relation, index *catalog.Index) catalog.ConstraintKind {
	if c := r.ConstraintOf(index.OID); c != nil {
		return c.Kind
	}
	return ""
}

func (f family) sameIndex(theirs, ours *catalog.Index) bool {
	mapping := f.mapping()
	sameKey := func(a, b catalog.IndexKey) bool {
		return mapping.ids[a.Column] == b.Column && a.Class == b.Class && f.sameExpr(a.Expr, b.Expr)
	}
	// The index of a constraint needs a constraint in each partition.
	if constraintKindOf(f.parent, theirs) != "" && constraintKindOf(f.child, ours) == "" {
		return false
	}
	return theirs.Method == ours.Method && theirs.Unique == ours.Unique && theirs.NullsEqual == ours.NullsEqual &&
		slices.EqualFunc(theirs.Keys, ours.Keys, sameKey) && f.sameExpr(theirs.Predicate, ours.Predicate) &&
		slices.Equal(mapping.columns(theirs.Include), ours.Include)
}

func (f family) linkIndex(theirs, ours *catalog.Index) {
	ours.Parent = theirs.OID
	if c := f.parent.ConstraintOf(theirs.OID); c != nil {
		f.child.ConstraintOf(ours.OID).Parent = c.OID
	}
}

func (f family) inheritIndex(original catalog.Index) error {
	for i := range f.child.Indexes {
		if own := &f.child.Indexes[i]; own.Parent == 0 && !own.Incomplete && f.sameIndex(&original, own) {
			f.linkIndex(&original, own)
			return nil
		}
	}
	index, mapping := original, f.mapping()
	index.Name, index.Comment = "", ""
	index.Clustered, index.Incomplete = false, false
	index.Include, index.Predicate = mapping.columns(index.Include), mapping.moved(index.Predicate)
	for k, key := range index.Keys {
		index.Keys[k].Column, index.Keys[k].Expr = mapping.ids[key.Column], mapping.moved(key.Expr)
	}
	if err := addIndex(f.Command, f.child, index, constraintKindOf(f.parent, &original)); err != nil {
		return err
	}
	f.linkIndex(&original, &f.child.Indexes[len(f.child.Indexes)-1])
	return nil
}

// inheritedParts returns what a partition has of its parent's target, and loses together with that.
func inheritedParts(s *Command, r *catalog.Relation, t target) (list []dependent) {
	if r.Bound == nil || r.Bound.Parent != t.oid {
		return nil
	}
	add := func(kind objectKind, part int) { list = append(list, dependent{object{kind, r.OID, part}, true}) }
	switch t.kind {
	case relationKind:
		add(relationKind, 0)
	case columnKind:
		add(columnKind, r.ColumnNamed(s.Catalog.ByOID(t.oid).Column(t.part).Name).ID)
	case constraintKind:
		for _, c := range r.Constraints {
			if int(c.Parent) == t.part {
				add(constraintKind, int(c.OID))
			}
		}
	case indexKind:
		for _, index := range r.Indexes {
			if c := r.ConstraintOf(index.OID); int(index.Parent) == t.part && c != nil {
				add(constraintKind, int(c.OID))
			} else if int(index.Parent) == t.part {
				add(indexKind, int(index.OID))
			}
		}
	}
	return list
}

// keyNeeds reports whether a table's partition key needs the target, so that the table must go with it.
func keyNeeds(r *catalog.Relation, t target) bool {
	if r.PartitionKey == nil {
		return false
	}
	if t.kind == columnKind {
		return t.oid == r.OID && slices.Contains(r.PartitionKey.KeyColumns(), t.part)
	}
	return slices.ContainsFunc(r.PartitionKey.Keys, func(key catalog.IndexKey) bool { return t.neededBy(key.Expr) })
}
