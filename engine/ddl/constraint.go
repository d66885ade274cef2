package ddl

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/privilege"
	"github.com/orieldb/oriel/sql/types"
)

// constraintSpec is a constraint of a table or of a column. The syntax tree may be run again,
// so what is learnt about it is kept here.
type constraintSpec struct {
	*pg.Constraint
	name                 string
	columns              []string
	deferrable, deferred bool
	// notValid leaves the rows that exist unchecked.
	notValid bool
}

// specOf takes the name of the column that the clause follows, or "".
func specOf(clause *pg.Constraint, column string) constraintSpec {
	spec := constraintSpec{Constraint: clause, name: clause.Conname, deferrable: clause.Deferrable, deferred: clause.Initdeferred}
	if spec.columns = []string{column}; column == "" {
		spec.columns = parser.Names(slices.Concat(clause.Keys, clause.FkAttrs))
	}
	return spec
}

func constraintTaken(r *catalog.Relation, name string) error {
	return pgerr.New(pgerr.DuplicateObject, "constraint \"%s\" for relation \"%s\" already exists", name, r.Name)
}

func noConstraint(r *catalog.Relation, name string) *pgerr.Error {
	return pgerr.New(pgerr.UndefinedObject, "constraint \"%s\" of relation \"%s\" does not exist", name, r.Name)
}

// constraintOrder is the order in which PostgreSQL creates, and so names, constraints.
var constraintOrder = []pg.ConstrType{
	pg.ConstrType_CONSTR_CHECK, pg.ConstrType_CONSTR_NOTNULL, pg.ConstrType_CONSTR_PRIMARY,
	pg.ConstrType_CONSTR_UNIQUE, pg.ConstrType_CONSTR_FOREIGN,
}

// addConstraints adds constraints, checks the table's rows against them, and puts the table.
func addConstraints(s *Command, r *catalog.Relation, specs []constraintSpec) (err error) {
	slices.SortStableFunc(specs, func(a, b constraintSpec) int {
		return slices.Index(constraintOrder, a.Contype) - slices.Index(constraintOrder, b.Contype)
	})
	for _, spec := range withoutRepeatedKeys(specs) {
		if repeatsNotNull(r, spec) {
			continue
		}
		if spec.Contype != pg.ConstrType_CONSTR_PRIMARY && spec.Contype != pg.ConstrType_CONSTR_UNIQUE && r.ConstraintNamed(spec.name) != nil {
			if ifCreating(s, 0) == 0 && spec.Contype == pg.ConstrType_CONSTR_CHECK {
				return pgerr.New(pgerr.DuplicateObject, "check constraint \"%s\" already exists", spec.name)
			}
			return constraintTaken(r, spec.name)
		}
		switch spec.Contype {
		case pg.ConstrType_CONSTR_CHECK:
			err = addCheck(s, r, spec)
		case pg.ConstrType_CONSTR_NOTNULL:
			if column := r.ColumnNamed(spec.columns[0]); column == nil {
				err = noColumn(r, spec.columns[0])
			} else {
				err = addNotNull(s, r, column, spec.name)
			}
		case pg.ConstrType_CONSTR_PRIMARY, pg.ConstrType_CONSTR_UNIQUE:
			err = addKey(s, r, spec)
		case pg.ConstrType_CONSTR_FOREIGN:
			err = addForeignKey(s, r, spec)
		default:
			err = pgerr.Unsupported("an exclusion constraint").At(spec.Location)
		}
		if err != nil {
			return err
		}
	}
	s.put(r)
	return nil
}

// repeatsNotNull reports whether a clause says again, under the same name, that a column is NOT NULL.
func repeatsNotNull(r *catalog.Relation, spec constraintSpec) bool {
	existing := r.ConstraintNamed(spec.name)
	return spec.Contype == pg.ConstrType_CONSTR_NOTNULL && existing != nil && existing.Kind == catalog.NotNull &&
		r.Column(existing.Columns[0]).Name == spec.columns[0]
}

// withoutRepeatedKeys makes one index of the unique constraints that say the same.
func withoutRepeatedKeys(specs []constraintSpec) (kept []constraintSpec) {
	for _, spec := range specs {
		same := slices.IndexFunc(kept, func(earlier constraintSpec) bool {
			return spec.Contype == pg.ConstrType_CONSTR_UNIQUE && spec.Indexname == "" &&
				(earlier.Contype == spec.Contype || earlier.Contype == pg.ConstrType_CONSTR_PRIMARY) &&
				slices.Equal(earlier.columns, spec.columns) && earlier.NullsNotDistinct == spec.NullsNotDistinct &&
				slices.Equal(parser.Names(earlier.Including), parser.Names(spec.Including)) && earlier.deferrable == spec.deferrable
		})
		if same < 0 {
			kept = append(kept, spec)
		} else {
			kept[same].name = cmp.Or(kept[same].name, spec.name)
		}
	}
	return kept
}

func addValidated(s *Command, r *catalog.Relation, constraint catalog.Constraint) error {
	constraint.OID = s.session().NewOID()
	if r.Constraints = append(r.Constraints, constraint); constraint.NotValid {
		return nil
	}
	return validate(s, r, &constraint)
}

func addNotNull(s *Command, r *catalog.Relation, column *catalog.Column, name string) error {
	if r.NotNull(column.ID) != nil {
		return nil
	}
	name = cmp.Or(name, chooseConstraintName(s, r, []string{column.Name}, "not_null"))
	return addValidated(s, r, catalog.Constraint{Name: name, Kind: catalog.NotNull, Columns: []int{column.ID}})
}

func addCheck(s *Command, r *catalog.Relation, spec constraintSpec) error {
	condition, err := defineExpr(s, r, spec.RawExpr, planner.CheckExpr, nil)
	if err != nil {
		return err
	}
	if spec.IsNoInherit && r.PartitionKey != nil {
		return badTable(`cannot add NO INHERIT constraint to partitioned table "%s"`, r.Name)
	}
	check := catalog.Constraint{Kind: catalog.Check, Condition: condition, Columns: ownColumns(condition), NotValid: spec.notValid, NoInherit: spec.IsNoInherit}
	var about []string
	if len(check.Columns) == 1 {
		about = columnNames(r, check.Columns)
	}
	check.Name = cmp.Or(spec.name, chooseConstraintName(s, r, about, "check"))
	return addValidated(s, r, check)
}

func addKey(s *Command, r *catalog.Relation, spec constraintSpec) (err error) {
	kind, word := catalog.Unique, "unique"
	if spec.Contype == pg.ConstrType_CONSTR_PRIMARY {
		if kind, word = catalog.PrimaryKey, "primary key"; r.PrimaryKey() != nil {
			return manyPrimaryKeys(r).At(ifCreating(s, spec.Location))
		}
	}
	if spec.deferrable {
		return pgerr.Unsupported("a DEFERRABLE %s constraint", word).At(spec.Location)
	}
	if spec.Indexname != "" {
		return adoptIndex(s, r, spec, kind)
	}
	index := catalog.Index{Name: spec.name, Method: "btree", Unique: true, NullsEqual: spec.NullsNotDistinct}
	for i, name := range slices.Concat(spec.columns, parser.Names(spec.Including)) {
		column := r.ColumnNamed(name)
		switch {
		case column == nil && kind == catalog.PrimaryKey && ifCreating(s, 0) < 0:
			return noColumn(r, name)
		case column == nil:
			return pgerr.New(pgerr.UndefinedColumn, "column \"%s\" named in key does not exist", name).At(ifCreating(s, spec.Location))
		case i >= len(spec.columns):
			index.Include = append(index.Include, column.ID)
		case slices.Index(spec.columns, name) < i:
			return pgerr.New(pgerr.DuplicateColumn, "column \"%s\" appears twice in %s constraint", name, word).At(spec.Location)
		default:
			index.Keys = append(index.Keys, catalog.IndexKey{
				Column: column.ID, Name: name, TypeOID: column.TypeOID, StoredAs: column.StoredAs,
			})
		}
	}
	if index.Options, err = indexOptions(index.Method, spec.Options, spec.Indexspace); err != nil {
		return err
	}
	return addIndex(s, r, index, kind)
}

// ifCreating returns a location for the errors that have one only in CREATE TABLE.
func ifCreating(s *Command, location int32) int32 {
	if s.Source.Node.GetAlterTableStmt() != nil {
		return -1
	}
	return location
}

func manyPrimaryKeys(r *catalog.Relation) *pgerr.Error {
	return pgerr.New(pgerr.InvalidTableDefinition, "multiple primary keys for table \"%s\" are not allowed", r.Name)
}

// constrain makes a unique index of r a constraint.
func constrain(s *Command, r *catalog.Relation, index *catalog.Index, kind catalog.ConstraintKind) error {
	if r.ConstraintNamed(index.Name) != nil {
		return constraintTaken(r, index.Name)
	}
	if kind == catalog.PrimaryKey && r.PrimaryKey() != nil {
		return manyPrimaryKeys(r)
	}
	constraint := catalog.Constraint{Name: index.Name, Kind: kind, Index: index.OID}
	for _, key := range index.Keys {
		if constraint.Columns = append(constraint.Columns, key.Column); kind == catalog.PrimaryKey {
			if err := addNotNull(s, r, r.Column(key.Column), ""); err != nil {
				return err
			}
		}
	}
	constraint.OID = s.session().NewOID()
	r.Constraints = append(r.Constraints, constraint)
	return nil
}

// adoptIndex is ADD CONSTRAINT … USING INDEX.
func adoptIndex(s *Command, r *catalog.Relation, spec constraintSpec, kind catalog.ConstraintKind) error {
	index := r.IndexNamed(spec.Indexname)
	refuse := func(format string) error {
		return pgerr.New(pgerr.WrongObjectType, format, spec.Indexname).At(spec.Location).
			WithDetail("Cannot create a primary key or unique constraint using such an index.")
	}
	switch {
	case index == nil:
		return pgerr.New(pgerr.UndefinedObject, "index \"%s\" does not exist", spec.Indexname).At(spec.Location)
	case r.ConstraintOf(index.OID) != nil:
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "index \"%s\" is already associated with a constraint", index.Name).At(spec.Location)
	case !index.Unique:
		return refuse("\"%s\" is not a unique index")
	case index.Predicate != nil:
		return refuse("\"%s\" is a partial index")
	case index.Hidden != 0:
		return refuse("index \"%s\" contains expressions")
	}
	if spec.name != "" && spec.name != index.Name {
		s.notice(pgerr.SuccessfulCompletion, "ALTER TABLE / ADD CONSTRAINT USING INDEX will rename index \"%s\" to \"%s\"", index.Name, spec.name)
		if err := s.needName(r.Schema, spec.name); err != nil {
			return err
		}
		index.Name = spec.name
	}
	return constrain(s, r, index, kind)
}

func foreignKeyColumns(r *catalog.Relation, names []string) (ids []int, err error) {
	for _, name := range names {
		column := r.ColumnNamed(name)
		if column == nil {
			return nil, pgerr.New(pgerr.UndefinedColumn, "column \"%s\" referenced in foreign key constraint does not exist", name)
		}
		ids = append(ids, column.ID)
	}
	return ids, nil
}

func addForeignKey(s *Command, r *catalog.Relation, spec constraintSpec) error {
	s.put(r) // It may refer to itself.
	references := func(parent *catalog.Relation, columns []int) error {
		if s.hasMade(parent.OID) || s.Catalog.HoldsOnColumns(s.role(), parent, privilege.References, columns) {
			return nil
		}
		return catalog.Denied(parent)
	}
	restore := s.settleFor(func(parent *catalog.Relation) error { return references(parent, nil) })
	parent, err := s.open(spec.Pktable, lock.ShareRowExclusive)
	restore()
	if err != nil {
		return err
	}
	if err := checkReferable(r, parent); err != nil {
		return err
	}
	to := &catalog.Reference{
		Table: parent.OID, MatchFull: spec.FkMatchtype == "f", OnUpdate: catalog.Action(spec.FkUpdAction),
		OnDelete: catalog.Action(spec.FkDelAction), Deferrable: spec.deferrable, Deferred: spec.deferred,
	}
	key := catalog.Constraint{Kind: catalog.ForeignKey, References: to, NotValid: spec.notValid}
	key.Name = cmp.Or(spec.name, chooseConstraintName(s, r, spec.columns, "fkey"))
	if key.Columns, err = foreignKeyColumns(r, spec.columns); err != nil {
		return err
	}
	cleared, err := foreignKeyColumns(r, parser.Names(spec.FkDelSetCols))
	if err != nil {
		return err
	}
	for _, id := range cleared {
		if !slices.Contains(to.DeleteSets, id) {
			to.DeleteSets = append(to.DeleteSets, id)
		}
	}
	if to.Columns, err = foreignKeyColumns(parent.Relation, parser.Names(spec.PkAttrs)); err != nil {
		return err
	}
	if err := chooseReferencedIndex(parent.Relation, &key); err != nil {
		return err
	}
	if err := references(parent.Relation, to.Columns); err != nil {
		return err
	}
	if err := checkForeignKey(s, r, parent.Relation, &key); err != nil {
		return err
	}
	if parent.OID != r.OID {
		s.put(parent.Relation) // Writers that know the parent without this key must start again.
	}
	return addValidated(s, r, key)
}

func checkReferable(r *catalog.Relation, parent found) error {
	var own, allowed string
	switch {
	case parent.index == nil && parent.PartitionKey != nil:
		return pgerr.Unsupported("a foreign key that refers to a partitioned table")
	case parent.index != nil || !parent.Stored() || parent.Definition != nil:
		return pgerr.New(pgerr.WrongObjectType, "referenced relation \"%s\" is not a table", parent.name())
	case r.Temporary && !parent.Temporary:
		own, allowed = "temporary", "temporary"
	case r.Unlogged && parent.Temporary:
		own, allowed = "unlogged", "permanent or unlogged"
	case !r.Temporary && !r.Unlogged && (parent.Temporary || parent.Unlogged):
		own, allowed = "permanent", "permanent"
	default:
		return nil
	}
	return pgerr.New(pgerr.InvalidTableDefinition, "constraints on %s tables may reference only %s tables", own, allowed)
}

func chooseReferencedIndex(parent *catalog.Relation, key *catalog.Constraint) error {
	to := key.References
	if primary := parent.PrimaryKey(); len(to.Columns) == 0 && primary != nil {
		key.Index, to.Columns = primary.Index, primary.Columns
		return nil
	} else if len(to.Columns) == 0 {
		return pgerr.New(pgerr.UndefinedObject, "there is no primary key for referenced table \"%s\"", parent.Name)
	}
	wanted := slices.Compact(slices.Sorted(slices.Values(to.Columns)))
	if len(wanted) < len(to.Columns) {
		return pgerr.New(pgerr.InvalidForeignKey, "foreign key referenced-columns list must not contain duplicates")
	}
	for _, index := range parent.Indexes {
		var columns []int
		for _, k := range index.Keys {
			columns = append(columns, k.Column)
		}
		if slices.Sort(columns); index.Unique && index.Hidden == 0 && slices.Equal(columns, wanted) {
			key.Index = index.OID
			return nil
		}
	}
	return pgerr.New(pgerr.InvalidForeignKey, "there is no unique constraint matching given keys for referenced table \"%s\"", parent.Name)
}

// keyFamilies are the types whose equal values are stored alike.
var keyFamilies = [][]*types.Type{{types.Int2, types.Int4, types.Int8}, {types.Float4, types.Float8}, {types.Text, types.Varchar, types.Name}}

func checkForeignKey(s *Command, child, parent *catalog.Relation, key *catalog.Constraint) error {
	to := key.References
	if len(key.Columns) != len(to.Columns) {
		return pgerr.New(pgerr.InvalidForeignKey, "number of referencing and referenced columns for foreign key disagree")
	}
	for _, id := range to.DeleteSets {
		if !slices.Contains(key.Columns, id) {
			return pgerr.New(pgerr.InvalidColumnReference, "column \"%s\" referenced in ON DELETE SET action must be part of foreign key", child.Column(id).Name)
		}
	}
	for i, id := range key.Columns {
		ours, theirs := child.Column(id), parent.Column(to.Columns[i])
		if ours.Generated != nil && to.OnUpdate != catalog.NoAction && to.OnUpdate != catalog.Restrict {
			return pgerr.New(pgerr.SyntaxError, "invalid ON UPDATE action for foreign key constraint containing generated column")
		}
		if ours.Generated != nil && (to.OnDelete == catalog.SetNull || to.OnDelete == catalog.SetDefault) {
			return pgerr.New(pgerr.SyntaxError, "invalid ON DELETE action for foreign key constraint containing generated column")
		}
		a, b := s.Catalog.ColumnType(ours).Underlying(), s.Catalog.ColumnType(theirs).Underlying()
		alike := slices.ContainsFunc(keyFamilies, func(family []*types.Type) bool { return slices.Contains(family, a) && slices.Contains(family, b) })
		switch {
		case a == b || alike:
		case a.Category == b.Category && a.Category != types.CategoryUser && a.Elem == nil && !a.IsEnum() &&
			!slices.Contains(keyFamilies[0], b):
			return pgerr.Unsupported("a foreign key from type %s to type %s", a, b).WithHint("Give both columns the same type.")
		default:
			return pgerr.New(pgerr.DatatypeMismatch, "foreign key constraint \"%s\" cannot be implemented", key.Name).
				WithDetail("Key columns \"%s\" of the referencing table and \"%s\" of the referenced table are of incompatible types: %s and %s.",
					ours.Name, theirs.Name, a, b)
		}
	}
	return nil
}

func setConstraints(s *Command, stmt *pg.ConstraintsSetStmt) error {
	if !s.InBlock {
		s.notice(pgerr.NoActiveSQLTransaction, "SET CONSTRAINTS can only be used in transaction blocks")
	}
	var oids []types.OID
	for _, node := range stmt.Constraints {
		name := node.GetRangeVar()
		path := s.Catalog.SearchPath(true)
		if name.Schemaname != "" {
			if path = []*catalog.Schema{s.Catalog.SchemaNamed(name.Schemaname)}; path[0] == nil {
				return noSchema(name.Schemaname)
			}
		}
		known := len(oids)
		for i := 0; i < len(path) && len(oids) == known; i++ {
			for _, r := range catalog.Dependents[*catalog.Relation](s.Catalog, path[i].OID) {
				if c := r.ConstraintNamed(name.Relname); c != nil && stmt.Deferred && (c.References == nil || !c.References.Deferrable) {
					return pgerr.New(pgerr.WrongObjectType, "constraint \"%s\" is not deferrable", c.Name)
				} else if c != nil {
					oids = append(oids, c.OID)
				}
			}
		}
		if len(oids) == known {
			return pgerr.New(pgerr.UndefinedObject, "constraint \"%s\" does not exist", name.Relname)
		}
	}
	return s.Tables.SetConstraints(s.Context, oids, stmt.Deferred)
}
