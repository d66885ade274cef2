package dml

import (
	"cmp"
	"errors"
	"slices"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// router finds the partitions of rows. The rows have the columns of one table of a partition tree.
type router struct {
	access *Access
	ctx    *eval.Context
	layout *catalog.Relation
	// levels has the partitioned tables that rows have reached so far.
	levels map[types.OID]*partitionLevel
}

type partitionLevel struct {
	*catalog.PartitionMap
	keys *eval.Program
}

func (s *Access) newRouter(ctx *eval.Context, layout *catalog.Relation) *router {
	return &router{access: s, ctx: ctx, layout: layout, levels: map[types.OID]*partitionLevel{}}
}

// ordinalsIn returns, for each column of r, its ordinal in another table of the same tree.
func ordinalsIn(other, r *catalog.Relation) []int {
	ordinals := make([]int, len(r.Columns))
	for i, column := range r.Columns {
		ordinals[i] = other.Ordinal(other.ColumnNamed(column.Name).ID)
	}
	return ordinals
}

// permuted returns the elements of a list at some places, or nil if the list is.
func permuted[T any](list []T, places []int) []T {
	if list == nil {
		return nil
	}
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = list[place]
	}
	return picked
}

func (r *router) level(table *catalog.Relation) (*partitionLevel, error) {
	if level := r.levels[table.OID]; level != nil {
		return level, nil
	}
	objects := r.access.Catalog
	input := make([]*plan.Column, len(r.layout.Columns))
	for i, column := range r.layout.Columns {
		input[i] = &plan.Column{Name: column.Name, Of: objects.ColumnType(&column), Mod: column.Mod}
	}
	row := permuted(input, ordinalsIn(r.layout, table))
	var keys []plan.Expr
	for _, key := range table.PartitionKey.Keys {
		if key.Expr == nil {
			keys = append(keys, row[table.Ordinal(key.Column)])
			continue
		}
		bound, err := r.access.Planner.BindStored(key.Expr, objects.Describe(table), row)
		if err != nil {
			return nil, err
		}
		keys = append(keys, bound)
	}
	level := &partitionLevel{objects.PartitionMap(table), eval.Compile(r.ctx, input, keys...)}
	r.levels[table.OID] = level
	return level, nil
}

// leaves returns the leaf below a partitioned table for each row, or fails at the first that has none.
func (r *router) leaves(table *catalog.Relation, rows *vector.Batch) ([]*catalog.Relation, error) {
	level, err := r.level(table)
	if err != nil {
		return nil, err
	}
	keys, err := level.keys.Eval(rows)
	if err != nil {
		return nil, err
	}
	leaves := make([]*catalog.Relation, rows.Rows)
	for row, place := range level.Route(keys) {
		if place == catalog.NoPartition {
			return nil, r.noPartition(table, keys, row)
		}
		leaves[row] = level.Partitions[place]
	}
	if !slices.ContainsFunc(leaves, func(leaf *catalog.Relation) bool { return leaf.PartitionKey != nil }) {
		return leaves, nil
	}
	for _, group := range groupRows(leaves) {
		if group.key.PartitionKey == nil {
			continue
		}
		below, err := r.leaves(group.key, only(rows, group.rows))
		if err != nil {
			return nil, err
		}
		for i, row := range group.rows {
			leaves[row] = below[i]
		}
	}
	return leaves, nil
}

func (r *router) noPartition(table *catalog.Relation, keys []*vector.Vector, row int) error {
	s := r.access
	names, values := s.keyParts(r.ctx.Env, table, table.PartitionKey.Keys, keys, row)
	err := pgerr.New(pgerr.CheckViolation, "no partition of relation \"%s\" found for row", table.Name)
	err.Schema, err.Table = s.Catalog.Schema(table.Schema).Name, table.Name
	return err.WithDetail("Partition key of the failing row contains %s = %s.", names, values)
}

// strays returns which rows do not belong in a partition, or nil if all do. It looks at the bounds of
// the partition and of all above it.
func (r *router) strays(partition *catalog.Relation, rows *vector.Batch) (stray []bool, err error) {
	for partition.Bound != nil && rows.Rows > 0 {
		parent := r.access.Catalog.ParentOf(partition)
		level, err := r.level(parent)
		if err != nil {
			return nil, err
		}
		keys, err := level.keys.Eval(rows)
		if err != nil {
			return nil, err
		}
		for row, place := range level.Route(keys) {
			if place == catalog.NoPartition || level.Partitions[place].OID != partition.OID {
				if stray == nil {
					stray = make([]bool, rows.Rows)
				}
				stray[row] = true
			}
		}
		partition = parent
	}
	return stray, nil
}

// rowGroup is the rows that have one key.
type rowGroup[K comparable] struct {
	key  K
	rows []int32
}

// groupRows returns a group for each key, in the order in which they first appear.
func groupRows[K comparable](keys []K) (groups []rowGroup[K]) {
	places := map[K]int{}
	at := 0
	for row, key := range keys {
		if row == 0 || key != keys[row-1] {
			place, known := places[key]
			if !known {
				place = len(groups)
				places[key] = place
				groups = append(groups, rowGroup[K]{key: key})
			}
			at = place
		}
		groups[at].rows = append(groups[at].rows, int32(row))
	}
	return groups
}

// FitsBounds reports whether all rows of a leaf belong in it, by the bounds that the catalog has now.
// The caller's locks keep writers away.
func (s *Access) FitsBounds(ctx *eval.Context, leaf *catalog.Relation) (bool, error) {
	rows, err := s.View.Scan(kv.Scan{Table: leaf.Storage(), Columns: leaf.StoredColumns()})
	if err != nil {
		return false, err
	}
	defer rows.Close()
	r := s.newRouter(ctx, leaf)
	err = rows.Each(func(b *vector.Batch) error {
		stray, err := r.strays(leaf, b)
		if stray != nil {
			return errEnough
		}
		return cmp.Or(err, ctx.Err())
	})
	if errors.Is(err, errEnough) {
		return false, nil
	}
	return true, err
}

// partitionOf computes tableoid for a partitioned table. Its arguments are the table, and then the
// values of its plan.Table.PartitionColumns, which decide where a row is.
func partitionOf(s *Access, c *function.Call) error {
	c.Out.Resize(c.Rows)
	if c.Rows == 0 {
		return nil
	}
	table, err := s.relation(types.OID(c.Args[0].Ints[0]))
	if err != nil {
		return err
	}
	rows := &vector.Batch{Rows: c.Rows}
	for _, column := range table.Columns {
		rows.Columns = append(rows.Columns, vector.OfNulls(s.Catalog.ColumnType(&column).Kind, c.Rows))
	}
	for i, ordinal := range s.Catalog.Describe(table).PartitionColumns {
		rows.Columns[ordinal] = c.Args[1+i]
	}
	// Workers call this at once, so each call has a router of its own.
	leaves, err := s.newRouter(s.NewContext(), table).leaves(table, rows)
	for row, leaf := range leaves {
		c.Out.Ints[row] = int64(leaf.OID)
	}
	return err
}
