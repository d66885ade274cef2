package ddl

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/sql/pgerr"
)

// An action on a partitioned table reaches its partitions in one of three ways. What it adds is passed
// down afterwards, what it drops takes the partitions' copies along as dependents, and these are
// simply done again for each partition.
var repeatedActions = []pg.AlterTableType{
	pg.AlterTableType_AT_AlterColumnType, pg.AlterTableType_AT_ColumnDefault, pg.AlterTableType_AT_DropNotNull,
	pg.AlterTableType_AT_SetExpression, pg.AlterTableType_AT_DropExpression, pg.AlterTableType_AT_SetStatistics,
	pg.AlterTableType_AT_SetStorage,
}

// alterTree does the actions of ALTER TABLE, which are in order, to a relation and to its partitions.
func alterTree(s *Command, f found, cmds []*pg.Node, only bool) error {
	if f.index != nil || f.PartitionKey == nil && f.Bound == nil {
		return alterRelation(s, f, cmds)
	}
	tree, err := lockTree(s, f.Relation, lock.AccessExclusive)
	if err != nil {
		return err
	}
	var repeated []*pg.Node
	for _, node := range cmds {
		cmd := node.GetAlterTableCmd()
		if err := checkTreeAction(s, f.Relation, tree, cmd, only && len(tree) > 1); err != nil {
			return err
		}
		if c := f.ConstraintNamed(cmd.Name); cmd.Subtype == pg.AlterTableType_AT_DropConstraint && c != nil &&
			c.Kind == catalog.NotNull {
			cmd = &pg.AlterTableCmd{Subtype: pg.AlterTableType_AT_DropNotNull, Name: f.Column(c.Columns[0]).Name}
		}
		if !only && slices.Contains(repeatedActions, cmd.Subtype) {
			repeated = append(repeated, &pg.Node{Node: &pg.Node_AlterTableCmd{AlterTableCmd: cmd}})
		}
	}
	indexes := slices.Clone(f.Indexes)
	if err := alterRelation(s, f, cmds); err != nil {
		return err
	}
	if only && len(tree) > 1 {
		markIncomplete(s, f.Relation, indexes)
	}
	for i := 1; i < len(tree) && repeated != nil; i++ {
		partition := s.Catalog.ByOID(tree[i].OID).Clone()
		// A column that this statement has added reaches the partition later, as it is by then.
		own := slices.DeleteFunc(slices.Clone(repeated), func(node *pg.Node) bool {
			return partition.ColumnNamed(node.GetAlterTableCmd().Name) == nil
		})
		if err := alterRelation(s, found{Relation: partition}, own); err != nil {
			return err
		}
	}
	if subtype := cmds[0].GetAlterTableCmd().Subtype; subtype == pg.AlterTableType_AT_AttachPartition ||
		subtype == pg.AlterTableType_AT_DetachPartition {
		return nil
	}
	return passDown(s, f.Relation)
}

// markIncomplete marks the indexes of r that are not among those that it had before, and puts it.
func markIncomplete(s *Command, r *catalog.Relation, before []catalog.Index) {
	for i := range r.Indexes {
		if !slices.ContainsFunc(before, func(index catalog.Index) bool { return index.OID == r.Indexes[i].OID }) {
			r.Indexes[i].Incomplete = true
		}
	}
	s.put(r)
}

// checkTreeAction refuses an action that would leave a partition unlike its parent. only says that
// the statement spares partitions which r has.
func checkTreeAction(s *Command, r *catalog.Relation, tree []*catalog.Relation, cmd *pg.AlterTableCmd, only bool) error {
	isPartition := r.Bound != nil
	switch column := r.ColumnNamed(cmd.Name); cmd.Subtype {
	case pg.AlterTableType_AT_AddColumn:
		if isPartition {
			return pgerr.New(pgerr.WrongObjectType, "cannot add column to a partition")
		}
		if only {
			return badTable("column must be added to child tables too")
		}
	case pg.AlterTableType_AT_DropColumn, pg.AlterTableType_AT_AlterColumnType:
		if column != nil {
			return checkColumnAction(tree, column, cmd.Subtype == pg.AlterTableType_AT_DropColumn, only)
		}
	case pg.AlterTableType_AT_AddIdentity, pg.AlterTableType_AT_SetIdentity, pg.AlterTableType_AT_DropIdentity,
		pg.AlterTableType_AT_DropExpression:
		if isPartition || only {
			return badTable("this change of a column must be made to the whole partitioned table")
		}
	case pg.AlterTableType_AT_DropNotNull:
		if column != nil && r.NotNull(column.ID) != nil && r.NotNull(column.ID).Parent != 0 {
			return badTable(`column "%s" is marked NOT NULL in parent table`, column.Name)
		}
		if only {
			return pgerr.Unsupported("removing a constraint from only a partitioned table")
		}
	case pg.AlterTableType_AT_DropConstraint:
		if c := r.ConstraintNamed(cmd.Name); c != nil && c.Parent != 0 {
			return badTable(`cannot drop inherited constraint "%s" of relation "%s"`, c.Name, r.Name)
		}
		if only {
			return pgerr.Unsupported("removing a constraint from only a partitioned table")
		}
	case pg.AlterTableType_AT_AddConstraint, pg.AlterTableType_AT_SetNotNull:
		kind := cmd.Def.GetConstraint().GetContype()
		if only && kind != pg.ConstrType_CONSTR_PRIMARY && kind != pg.ConstrType_CONSTR_UNIQUE {
			return badTable("constraint must be added to child tables too")
		}
	case pg.AlterTableType_AT_SetRelOptions:
		if r.PartitionKey != nil {
			return errPartitionedOptions
		}
	case pg.AlterTableType_AT_ClusterOn, pg.AlterTableType_AT_SetLogged, pg.AlterTableType_AT_SetUnLogged:
		if r.PartitionKey != nil {
			return pgerr.Unsupported("%s ... %s on a partitioned table", s.tag, alterations[cmd.Subtype].name)
		}
	}
	return nil
}

func checkColumnAction(tree []*catalog.Relation, column *catalog.Column, drops, only bool) error {
	verb := "alter"
	if drops {
		verb = "drop"
	}
	if tree[0].Bound != nil {
		return badTable(`cannot %s inherited column "%s"`, verb, column.Name)
	}
	for _, r := range tree {
		if r.PartitionKey != nil && slices.Contains(r.PartitionKey.KeyColumns(), r.ColumnNamed(column.Name).ID) {
			return badTable(`cannot %s column "%s" because it is part of the partition key of relation "%s"`,
				verb, column.Name, r.Name)
		}
	}
	if only {
		return badTable("cannot %s column from only the partitioned table when partitions exist", verb)
	}
	return nil
}

// renameInTree does a rename of a column or a constraint of r, which has been done to r, to its partitions.
func renameInTree(s *Command, r *catalog.Relation, stmt *pg.RenameStmt) error {
	isColumn := stmt.RenameType == pg.ObjectType_OBJECT_COLUMN
	if isColumn && r.Bound != nil {
		return badTable(`cannot rename inherited column "%s"`, stmt.Subname)
	}
	if !isColumn {
		// Only a check, or NOT NULL, has the same name throughout.
		c := r.ConstraintNamed(stmt.Newname)
		if c.Kind != catalog.Check && c.Kind != catalog.NotNull {
			return nil
		}
		if c.Parent != 0 {
			return badTable(`cannot rename inherited constraint "%s"`, stmt.Subname)
		}
	}
	if r.PartitionKey == nil {
		return nil
	}
	tree, err := lockTree(s, r, lock.AccessExclusive)
	if err != nil {
		return err
	}
	if len(tree) > 1 && !stmt.Relation.Inh {
		return badTable(`inherited "%s" must be renamed in child tables too`, stmt.Subname)
	}
	for _, partition := range tree[1:] {
		if isColumn {
			err = renameColumn(found{Relation: partition}, stmt.Subname, stmt.Newname)
		} else if c := partition.ConstraintNamed(stmt.Subname); c != nil && c.Parent != 0 {
			err = renameConstraint(s, partition, stmt.Subname, stmt.Newname)
		}
		if err != nil {
			return err
		}
		s.put(partition)
	}
	return nil
}

// indexPartitions finishes CREATE INDEX on a table that may be partitioned.
func indexPartitions(s *Command, r *catalog.Relation, only bool) error {
	if only && len(s.Catalog.PartitionsOf(r)) > 0 {
		markIncomplete(s, r, r.Indexes[:len(r.Indexes)-1])
	}
	return passDown(s, r)
}
