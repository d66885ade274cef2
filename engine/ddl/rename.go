package ddl

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
)

// renamedIn returns the kind of object that the statement says ALTER of.
func renamedIn(stmt *pg.RenameStmt) pg.ObjectType {
	switch stmt.RenameType {
	case pg.ObjectType_OBJECT_COLUMN:
		return stmt.RelationType
	case pg.ObjectType_OBJECT_TABCONSTRAINT:
		return pg.ObjectType_OBJECT_TABLE
	default:
		return stmt.RenameType
	}
}

func renameObject(s *Command, stmt *pg.RenameStmt) error {
	switch _, isRelation := relationKinds[renamedIn(stmt)]; {
	case namesRoutine(stmt.RenameType):
		return moveRoutine(s, stmt.RenameType, stmt.Object, "", stmt.Newname)
	case stmt.RenameType == pg.ObjectType_OBJECT_ROLE:
		return renameRole(s, stmt.Subname, stmt.Newname)
	case stmt.RenameType == pg.ObjectType_OBJECT_DATABASE:
		return renameDatabase(s, stmt.Subname, stmt.Newname)
	case stmt.RenameType == pg.ObjectType_OBJECT_SCHEMA:
		return alterSchema(s, stmt.Subname, lock.AccessExclusive, func(schema *catalog.Schema) error {
			schema.Name = stmt.Newname
			_, err := needSchemaName(s, stmt.Newname, false)
			return err
		})
	case !isRelation:
		return pgerr.Unsupported("%s", s.tag)
	}
	f, err := s.openAltered(stmt.Relation, stmt.RenameType, stmt.MissingOk)
	switch {
	case err != nil || f.Relation == nil:
		return err
	case stmt.RenameType == pg.ObjectType_OBJECT_COLUMN:
		err = renameColumn(f, stmt.Subname, stmt.Newname)
	case stmt.RenameType == pg.ObjectType_OBJECT_TABCONSTRAINT:
		err = renameConstraint(s, f.Relation, stmt.Subname, stmt.Newname)
	case f.index != nil:
		err = renameIndex(s, f.Relation, f.index, stmt.Newname)
	default:
		f.Name, err = stmt.Newname, s.needRelationName(f.Schema, stmt.Newname)
	}
	if err != nil {
		return err
	}
	s.put(f.Relation)
	if stmt.RenameType == pg.ObjectType_OBJECT_COLUMN || stmt.RenameType == pg.ObjectType_OBJECT_TABCONSTRAINT {
		return renameInTree(s, f.Relation, stmt)
	}
	return nil
}

func renameColumn(f found, from, to string) error {
	column := f.ColumnNamed(from)
	switch {
	case f.index != nil || f.Sequence != nil:
		return f.unsuitable("cannot rename columns of relation \"%s\"", f.name())
	case column == nil:
		return pgerr.New(pgerr.UndefinedColumn, "column \"%s\" does not exist", from)
	case f.ColumnNamed(to) != nil:
		return columnError(pgerr.DuplicateColumn, f.Relation, f.ColumnNamed(to), "already exists")
	}
	column.Name = to
	return checkColumnName(f.Relation, to)
}

func noConstraintFor(r *catalog.Relation, name string) error {
	return pgerr.New(pgerr.UndefinedObject, "constraint \"%s\" for table \"%s\" does not exist", name, r.Name)
}

func renameConstraint(s *Command, r *catalog.Relation, from, to string) error {
	c := r.ConstraintNamed(from)
	switch {
	case c == nil:
		return noConstraintFor(r, from)
	case c.Kind == catalog.PrimaryKey || c.Kind == catalog.Unique:
		return renameIndex(s, r, r.Index(c.Index), to)
	case r.ConstraintNamed(to) != nil:
		return constraintTaken(r, to)
	}
	c.Name = to
	return nil
}

// renameIndex also renames the constraint that the index enforces.
func renameIndex(s *Command, r *catalog.Relation, index *catalog.Index, to string) error {
	if err := s.needName(r.Schema, to); err != nil {
		return err
	}
	if c := r.ConstraintOf(index.OID); c != nil && r.ConstraintNamed(to) != nil {
		return constraintTaken(r, to)
	} else if c != nil {
		c.Name = to
	}
	index.Name = to
	return nil
}

func setSchema(s *Command, stmt *pg.AlterObjectSchemaStmt) error {
	if namesRoutine(stmt.ObjectType) {
		return moveRoutine(s, stmt.ObjectType, stmt.Object, stmt.Newschema, "")
	}
	if _, isRelation := relationKinds[stmt.ObjectType]; !isRelation {
		return pgerr.Unsupported("%s", s.tag)
	}
	f, err := s.openAltered(stmt.Relation, stmt.ObjectType, stmt.MissingOk)
	if err != nil || f.Relation == nil {
		return err
	}
	schema, err := s.schemaFor(&pg.RangeVar{Schemaname: stmt.Newschema, Relname: f.Name, Location: -1}, false)
	switch {
	case err != nil:
		return err
	case f.kind() == plan.Index:
		return pgerr.New(pgerr.WrongObjectType, "cannot change schema of index \"%s\"", f.name()).WithHint("Change the schema of the table instead.")
	case f.Sequence != nil && f.Sequence.OwnerTable != 0:
		return pgerr.New(pgerr.FeatureNotSupported, "cannot move an owned sequence into another schema").
			WithDetail("Sequence \"%s\" is linked to table \"%s\".", f.Name, s.Catalog.ByOID(f.Sequence.OwnerTable).Name)
	case schema.Temporary || f.Temporary:
		return pgerr.New(pgerr.FeatureNotSupported, "cannot move objects into or out of temporary schemas")
	case schema.OID == f.Schema:
		return nil
	}
	owned, err := ownedSequences(s, f.OID)
	if err != nil {
		return err
	}
	for _, r := range append([]*catalog.Relation{f.Relation}, owned...) {
		names := []string{r.Name}
		for _, index := range r.Indexes {
			names = append(names, index.Name)
		}
		for _, name := range names {
			if free, err := s.claimName(schema.OID, name); err != nil {
				return err
			} else if !free {
				return pgerr.New(pgerr.DuplicateTable, "relation \"%s\" already exists in schema \"%s\"", name, schema.Name)
			}
		}
		if s.hasUserType(schema.OID, r.Name) {
			return pgerr.New(pgerr.DuplicateObject, `type "%s" already exists in schema "%s"`, r.Name, schema.Name)
		}
		r.Schema = schema.OID
		s.put(r)
	}
	return nil
}

func setComment(s *Command, stmt *pg.CommentStmt) error {
	if namesRoutine(stmt.Objtype) {
		return alterRoutine(s, stmt.Objtype, stmt.Object.GetObjectWithArgs(), func(r *catalog.Routine) error {
			r.Comment = stmt.Comment
			return nil
		})
	}
	switch name := stmt.Object.GetString_().GetSval(); stmt.Objtype {
	case pg.ObjectType_OBJECT_SCHEMA:
		return alterSchema(s, name, lock.ShareUpdateExclusive, func(schema *catalog.Schema) error {
			schema.Comment = stmt.Comment
			return nil
		})
	case pg.ObjectType_OBJECT_ROLE:
		return commentOnRole(s, name, stmt.Comment)
	case pg.ObjectType_OBJECT_DATABASE:
		database, err := openDatabase(s, name)
		if database != nil {
			database.Comment = stmt.Comment
			s.session().Put(s.Txn, database, false)
		} else if err == nil {
			s.notice(pgerr.Warning, "%s", noDatabase(name).Message)
		}
		return err
	default:
		return commentInRelation(s, stmt)
	}
}

func commentInRelation(s *Command, stmt *pg.CommentStmt) error {
	parts, part := stmt.Object.GetList().GetItems(), ""
	kind, isRelation := relationKinds[stmt.Objtype]
	if stmt.Objtype == pg.ObjectType_OBJECT_COLUMN || stmt.Objtype == pg.ObjectType_OBJECT_TABCONSTRAINT {
		if parts, part = parts[:len(parts)-1], lastName(parts); len(parts) == 0 {
			return pgerr.New(pgerr.SyntaxError, "column name must be qualified")
		}
	} else if !isRelation {
		return pgerr.Unsupported("COMMENT ON %s", objectName(stmt.Objtype))
	}
	name, err := nameOf(parts)
	if err != nil {
		return err
	}
	f, err := s.open(name, lock.ShareUpdateExclusive)
	switch {
	case err != nil:
		return err
	case isRelation && f.kind() != kind:
		return f.mustBe(kind)
	case isRelation && f.index != nil:
		f.index.Comment = stmt.Comment
	case isRelation:
		f.Comment = stmt.Comment
	case f.index != nil || f.Sequence != nil:
		return f.unsuitable("cannot set comment on relation \"%s\"", f.name())
	case stmt.Objtype == pg.ObjectType_OBJECT_COLUMN && f.ColumnNamed(part) == nil:
		return noColumn(f.Relation, part)
	case stmt.Objtype == pg.ObjectType_OBJECT_COLUMN:
		f.ColumnNamed(part).Comment = stmt.Comment
	case f.ConstraintNamed(part) == nil:
		return noConstraintFor(f.Relation, part)
	default:
		f.ConstraintNamed(part).Comment = stmt.Comment
	}
	s.put(f.Relation)
	return nil
}
