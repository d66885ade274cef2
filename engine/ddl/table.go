package ddl

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/privilege"
)

func createTable(s *Command, stmt *pg.CreateStmt) error {
	switch {
	case len(stmt.InhRelations) > 0 && stmt.Partbound == nil:
		return pgerr.Unsupported("table inheritance")
	case stmt.OfTypename != nil:
		return pgerr.Unsupported("CREATE TABLE OF a type")
	}
	r, err := s.newRelation(stmt.Relation, plan.OrdinaryTable, stmt.IfNotExists)
	if r == nil {
		return err
	}
	err = setTableOptions(s, r, &pg.IntoClause{
		AccessMethod: stmt.AccessMethod, TableSpaceName: stmt.Tablespacename, OnCommit: stmt.Oncommit, Options: stmt.Options,
	})
	if err != nil {
		return err
	}
	var parent *catalog.Relation
	declare := func(def *pg.ColumnDef) (*columnSpec, error) { return declareColumn(s, r, def) }
	if stmt.Partbound != nil {
		parent, err = declarePartition(s, r, stmt)
		if err != nil {
			return err
		}
		declare = func(def *pg.ColumnDef) (*columnSpec, error) { return partitionColumn(r, def) }
	}
	var columns []*columnSpec
	var constraints []constraintSpec
	var likes []*likeSpec
	for _, element := range stmt.TableElts {
		switch n := element.Node.(type) {
		case *pg.Node_ColumnDef:
			column, err := declare(n.ColumnDef)
			if err != nil {
				return err
			}
			columns, constraints = append(columns, column), append(constraints, column.constraints...)
		case *pg.Node_Constraint:
			constraints = append(constraints, specOf(n.Constraint, ""))
		case *pg.Node_TableLikeClause:
			like, err := declareLike(s, r, n.TableLikeClause)
			if err != nil {
				return err
			}
			likes = append(likes, like)
		}
	}
	if stmt.Partspec != nil {
		// It has no storage from the start, and gets its key once it is known which columns are generated.
		r.PartitionKey = new(catalog.PartitionKey)
	} else if err := s.Txn.ResetTable(s.wait(), r.Storage(), r.StorageSchema()); err != nil {
		return err
	}
	s.put(r)
	for _, column := range columns {
		if err := defineValue(s, r, column); err != nil {
			return err
		}
	}
	if err := checkGenerated(r); err != nil {
		return err
	}
	if stmt.Partspec != nil {
		if err := definePartitionKey(s, r, stmt.Partspec); err != nil {
			return err
		}
	}
	if parent != nil {
		if err := attach(s, parent, r, stmt.Partbound); err != nil {
			return err
		}
	}
	for _, like := range likes {
		if err := copyLike(s, r, like); err != nil {
			return err
		}
	}
	return addConstraints(s, r, constraints)
}

// checkGenerated refuses a generated column that reads another.
func checkGenerated(r *catalog.Relation) error {
	for _, column := range r.Columns {
		for _, id := range ownColumns(column.Generated) {
			if read := r.Column(id); read.Generated != nil {
				return pgerr.New(pgerr.InvalidObjectDefinition, "cannot use generated column \"%s\" in column generation expression", read.Name).
					WithDetail("A generated column cannot reference another generated column.")
			}
		}
	}
	return nil
}

// ownColumns returns the columns that an expression, which may be nil, reads of its table.
func ownColumns(sql *plan.StoredSQL) (ids []int) {
	if sql != nil {
		for _, column := range sql.Own {
			ids = append(ids, column.ID)
		}
	}
	return ids
}

// The bits of TableLikeClause.Options that matter here.
const (
	likeComments    = 1 << 0
	likeCompression = 1 << 1
	likeConstraints = 1 << 2
	likeDefaults    = 1 << 3
	likeGenerated   = 1 << 4
	likeIdentity    = 1 << 5
	likeIndexes     = 1 << 6
	likeStatistics  = 1 << 7
	likeStorage     = 1 << 8
)

// likeSpec is a LIKE clause whose columns have been declared.
type likeSpec struct {
	source  *catalog.Relation
	options uint32
	// ids leads from the source's columns to the new ones.
	ids map[int]int
}

func declareLike(s *Command, r *catalog.Relation, clause *pg.TableLikeClause) (*likeSpec, error) {
	source, err := s.openWith(privilege.Select|privilege.Usage, clause.Relation, lock.AccessShare)
	if err != nil {
		return nil, pgerr.From(err).At(clause.Relation.Location)
	}
	if source.index != nil || source.Sequence != nil {
		return nil, pgerr.From(source.unsuitable("relation \"%s\" is invalid in LIKE clause", source.name())).At(clause.Relation.Location)
	}
	like := &likeSpec{source.Relation, clause.Options, map[int]int{0: 0}}
	for _, column := range source.Columns {
		copied := catalog.Column{
			Name: column.Name, TypeOID: column.TypeOID, StoredAs: column.StoredAs, Mod: column.Mod,
			Collation: column.Collation,
		}
		if like.options&likeStorage != 0 {
			copied.Storage = column.Storage
		}
		if like.options&likeCompression != 0 {
			copied.Compression = column.Compression
		}
		copied.Comment = like.comment(column.Comment)
		if err := appendColumn(s, r, copied); err != nil {
			return nil, err
		}
		like.ids[column.ID] = r.LastColumn
	}
	return like, nil
}

func (l *likeSpec) comment(text string) string {
	if l.options&likeComments == 0 {
		return ""
	}
	return text
}

func (l *likeSpec) columns(ids []int) []int {
	mapped := slices.Clone(ids)
	for i, id := range ids {
		mapped[i] = l.ids[id]
	}
	return mapped
}

// moved points an expression of the source, which is a copy, at the new columns.
func (l *likeSpec) moved(sql *plan.StoredSQL) *plan.StoredSQL {
	for i, id := range ownColumns(sql) {
		sql.Own[i].ID = l.ids[id]
	}
	return sql
}

func copyLike(s *Command, r *catalog.Relation, like *likeSpec) error {
	for _, from := range like.source.Columns {
		switch column := r.Column(like.ids[from.ID]); {
		case from.Default != nil && like.options&likeDefaults != 0:
			column.Default, column.DefaultOID = from.Default, s.session().NewOID()
		case from.Generated != nil && like.options&likeGenerated != 0:
			column.Generated, column.DefaultOID = like.moved(from.Generated), s.session().NewOID()
		case from.Identity != 0 && like.options&likeIdentity != 0:
			sequence, err := newColumnSequence(s, r, column, nil, s.Catalog.ByOID(from.Sequence).Sequence, true)
			if err != nil {
				return err
			}
			column.Identity, column.Sequence = from.Identity, sequence.OID
		}
	}
	for _, c := range like.source.Constraints {
		if c.Kind == catalog.NotNull || c.Kind == catalog.Check && like.options&likeConstraints != 0 {
			if r.ConstraintNamed(c.Name) != nil {
				return constraintTaken(r, c.Name)
			}
			c.OID, c.Columns, c.Condition = s.session().NewOID(), like.columns(c.Columns), like.moved(c.Condition)
			c.Parent = 0
			c.NotValid, c.Comment = false, like.comment(c.Comment)
			r.Constraints = append(r.Constraints, c)
		}
	}
	for i := 0; i < len(like.source.Indexes) && like.options&likeIndexes != 0; i++ {
		index, kind := like.source.Indexes[i], catalog.ConstraintKind("")
		if constraint := like.source.ConstraintOf(index.OID); constraint != nil {
			kind = constraint.Kind
		}
		index.Name, index.Clustered, index.Comment = "", false, like.comment(index.Comment)
		index.Include, index.Predicate = like.columns(index.Include), like.moved(index.Predicate)
		for k, key := range index.Keys {
			index.Keys[k].Column, index.Keys[k].Expr = like.ids[key.Column], like.moved(key.Expr)
		}
		if err := addIndex(s, r, index, kind); err != nil {
			return err
		}
	}
	if like.options&likeStatistics != 0 {
		return copyStatistics(s, r, like)
	}
	return nil
}
