package dml

import (
	"bytes"
	"slices"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Changes is the net effect on one table of many changes that a subscription has received.
type Changes struct {
	// Columns names the cells of a row, and Key has the places among them of those that identify it.
	Columns []string
	Key     []int
	// Removed has the keys of the stored rows that were deleted or updated. Each stands for one row, so
	// where the table has duplicates, a key can be there several times.
	Removed [][]Cell
	// Inserted has the new rows, and Updated the new versions of removed ones.
	Inserted [][]Cell
	Updated  []Update
}

// Update is the new version of a row, with the place of its old key in Changes.Removed.
type Update struct {
	Old   int
	Cells []Cell
}

// Cell is a value in its text form. One that is Unchanged was not sent, and is to be taken from the old row.
type Cell struct {
	Text            []byte
	Null, Unchanged bool
}

// carriedRows is how many old rows are read at once for the sake of unchanged values, which are long ones.
const carriedRows = 64

// replication applies one Changes.
type replication struct {
	*Access
	ctx      *eval.Context
	changes  *Changes
	relation *catalog.Relation
	table    *plan.Table
	// ordinals has the table's column for each of the changes'.
	ordinals []int
	// old has the stored row for each removed key. Its leaf is nil if there is none.
	old []storedRow
}

type storedRow struct {
	leaf *catalog.Relation
	id   int64
}

// Replicate applies changes to a table. All removals come first, so the order of the changes cannot violate
// a unique key. It returns how many of the removed rows were not there; their updates are left out.
func (s *Access) Replicate(ctx *eval.Context, r *catalog.Relation, changes *Changes) (missing int, err error) {
	p := &replication{Access: s, ctx: ctx, changes: changes, relation: r, table: s.Catalog.Describe(r)}
	for _, name := range changes.Columns {
		ordinal := p.table.OrdinalOf(name)
		if ordinal < 0 || p.table.Columns[ordinal].Generated != nil {
			return 0, pgerr.New(pgerr.ObjectNotInPrerequisiteState,
				`logical replication target relation "%s.%s" is missing replicated column: "%s"`,
				p.table.Schema, r.Name, name)
		}
		p.ordinals = append(p.ordinals, ordinal)
	}
	for _, each := range s.Catalog.Tree(r) {
		if err := s.lockTable(ctx, each, lock.RowExclusive); err != nil {
			return 0, err
		}
	}
	missing, err = p.remove()
	if err == nil {
		err = p.update()
	}
	if err == nil {
		err = p.insert()
	}
	return missing, err
}

// appendCell reads a cell as a value of a column.
func (p *replication) appendCell(v *vector.Vector, ordinal int, cell Cell) (err error) {
	column := &p.table.Columns[ordinal]
	if cell.Null {
		err = column.Type.AppendNull(p.ctx.Env, v)
	} else {
		err = column.Type.Codec.Parse(p.ctx.Env, cell.Text, column.Mod, v)
	}
	if err != nil {
		return pgerr.From(err).WithContext(`column "%s" of table "%s"`, column.Name, p.table.Name)
	}
	return nil
}

func (p *replication) parse(ordinals []int, rows [][]Cell) (*vector.Batch, error) {
	b := &vector.Batch{Rows: len(rows)}
	for i, ordinal := range ordinals {
		v := vector.New(p.table.Columns[ordinal].Type.Kind)
		for _, cells := range rows {
			if err := p.appendCell(v, ordinal, cells[i]); err != nil {
				return nil, err
			}
		}
		b.Columns = append(b.Columns, v)
	}
	return b, nil
}

// columnsIn returns the IDs in a leaf of some of the table's columns.
func (p *replication) columnsIn(leaf *catalog.Relation, ordinals []int) (ids []int) {
	for _, ordinal := range ordinals {
		ids = append(ids, leaf.ColumnNamed(p.table.Columns[ordinal].Name).ID)
	}
	return ids
}

func (p *replication) remove() (missing int, err error) {
	if len(p.changes.Removed) == 0 {
		return 0, nil
	}
	var ordinals []int
	for _, at := range p.changes.Key {
		ordinals = append(ordinals, p.ordinals[at])
	}
	keys, err := p.parse(ordinals, p.changes.Removed)
	if err != nil {
		return 0, err
	}
	finder := &rowFinder{env: p.ctx.Env, keys: keys, wanted: map[string][]int{}}
	for _, ordinal := range ordinals {
		finder.types = append(finder.types, p.table.Columns[ordinal].Type)
	}
	for row := range keys.Rows {
		key := string(finder.keyOf(keys, row))
		finder.wanted[key] = append(finder.wanted[key], row)
	}
	p.old, missing = make([]storedRow, keys.Rows), keys.Rows
	for _, leaf := range p.Catalog.Leaves(p.relation) {
		var ids []int64
		err := p.candidates(leaf, p.columnsIn(leaf, ordinals), finder, func(rows *vector.Batch) error {
			finder.match(rows, func(key int, id int64) {
				p.old[key] = storedRow{leaf, id}
				ids = append(ids, id)
			})
			return p.ctx.Err()
		})
		if err == nil {
			err = p.deleteRows(leaf, ids)
		}
		if err != nil {
			return 0, err
		}
		missing -= len(ids)
	}
	return missing, nil
}

// candidates emits the key columns and then the id of some rows of a leaf, among them all that have one of
// the finder's keys.
func (p *replication) candidates(leaf *catalog.Relation, key []int, f *rowFinder, emit func(*vector.Batch) error,
) error {
	scan := kv.Scan{Table: leaf.Storage(), Columns: append(storedIDs(key), kv.RowID)}
	searchable := map[kv.ColumnID]*vector.Vector{}
	for i, values := range f.keys.Columns {
		if !f.types[i].Unordered && !slices.Contains(values.Nulls, true) {
			searchable[scan.Columns[i]] = values
			scan.Keys = append(scan.Keys, kv.Keys{Column: scan.Columns[i], Values: values})
		}
	}
	for _, index := range leaf.StorageSchema().Indexes {
		var probes []*vector.Vector
		for _, column := range index.Columns {
			probes = append(probes, searchable[column])
		}
		if !index.NonUnique && !slices.Contains(probes, nil) {
			found, err := p.View.Lookup(scan.Table, index.ID, probes, scan.Columns)
			if err != nil || len(found.Keys) == 0 {
				return err
			}
			return emit(found.Rows)
		}
	}
	rows, err := p.View.Scan(scan)
	if err != nil {
		return err
	}
	defer rows.Close()
	return rows.Each(emit)
}

func (p *replication) deleteRows(leaf *catalog.Relation, ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	writer, err := p.Txn.Writer(p.Wait(p.ctx), p.View, leaf.Storage())
	if err != nil {
		return err
	}
	slices.Sort(ids)
	// No other transaction writes these rows, but one may have locked them.
	request := kv.LockRequest{Strength: kv.ForUpdate, Newer: kv.ForUpdate, WaitForFirst: true}
	for rest := ids; len(rest) > 0; {
		locked, err := writer.LockRows(rest, request)
		if err != nil {
			return err
		}
		rest = rest[len(locked):]
	}
	writer.Delete(ids)
	return nil
}

// rowFinder pairs stored rows with keys. Their values must be the same, and not merely equal: a table with no
// unique key can hold both 1.0 and 1.00, and a type need have no equality.
type rowFinder struct {
	env   *types.Env
	types []*types.Type
	keys  *vector.Batch
	// wanted has the rows of keys that have no stored row yet, by their sort key.
	wanted       map[string][]int
	key          []byte
	ours, theirs []byte
	// taken keeps a row from being used twice, should a lookup give it for two keys.
	taken map[int64]bool
}

func (f *rowFinder) keyOf(rows *vector.Batch, row int) []byte {
	f.key = f.key[:0]
	for _, column := range rows.Columns[:len(f.types)] {
		f.key = column.AppendKey(f.key, row, vector.Direction{})
	}
	return f.key
}

func (f *rowFinder) match(rows *vector.Batch, found func(key int, id int64)) {
	f.taken = map[int64]bool{}
	for row, id := range rows.Columns[len(f.types)].Ints[:rows.Rows] {
		key := f.keyOf(rows, row)
		waiting := f.wanted[string(key)]
		at := slices.IndexFunc(waiting, func(wanted int) bool { return f.same(wanted, rows, row) })
		if at < 0 || f.taken[id] {
			continue
		}
		f.taken[id] = true
		found(waiting[at], id)
		waiting[at] = waiting[0]
		f.wanted[string(key)] = waiting[1:]
	}
}

// same takes a key and a row that have one sort key.
func (f *rowFinder) same(wanted int, rows *vector.Batch, row int) bool {
	for i, t := range f.types {
		if t.Kind == vector.Int || t.Kind == vector.Bytes || rows.Columns[i].IsNull(row) {
			continue
		}
		f.ours = t.Codec.Format(f.env, f.ours[:0], f.keys.Columns[i], wanted)
		f.theirs = t.Codec.Format(f.env, f.theirs[:0], rows.Columns[i], row)
		if !bytes.Equal(f.ours, f.theirs) {
			return false
		}
	}
	return true
}

// update writes the new versions of rows. Columns that the source lacks keep their values.
func (p *replication) update() error {
	ordinals := slices.Clone(p.ordinals)
	for ordinal, column := range p.table.Columns {
		if column.Generated == nil && !slices.Contains(p.ordinals, ordinal) {
			ordinals = append(ordinals, ordinal)
		}
	}
	byLeaf := map[*catalog.Relation][]Update{}
	for _, u := range p.changes.Updated {
		leaf := p.old[u.Old].leaf
		byLeaf[leaf] = append(byLeaf[leaf], u)
	}
	if len(byLeaf) == 0 {
		return nil
	}
	inserter, err := p.NewInserter(p.ctx, p.table, ordinals)
	if err != nil {
		return err
	}
	for _, leaf := range p.Catalog.Leaves(p.relation) {
		size := vector.BatchRows
		if slices.ContainsFunc(byLeaf[leaf], hasUnchanged) {
			size = carriedRows
		}
		for updates := range slices.Chunk(byLeaf[leaf], size) {
			rows, err := p.newVersions(leaf, ordinals, updates)
			if err == nil {
				err = inserter.Insert(rows)
			}
			if err != nil {
				return withoutRowNumber(err)
			}
		}
	}
	return withoutRowNumber(inserter.Close())
}

func hasUnchanged(u Update) bool {
	return slices.ContainsFunc(u.Cells, func(cell Cell) bool { return cell.Unchanged })
}

func (p *replication) newVersions(leaf *catalog.Relation, ordinals []int, updates []Update) (*vector.Batch, error) {
	ids := make([]int64, len(updates))
	for row, u := range updates {
		ids[row] = p.old[u.Old].id
	}
	rows := &vector.Batch{Rows: len(updates)}
	for i, ordinal := range ordinals {
		carried := func(u Update) bool { return i >= len(u.Cells) || u.Cells[i].Unchanged }
		var old *vector.Batch
		if slices.ContainsFunc(updates, carried) {
			var err error
			old, err = p.View.Fetch(leaf.Storage(), ids, storedIDs(p.columnsIn(leaf, ordinals[i:i+1])))
			if err != nil {
				return nil, err
			}
		}
		v := vector.New(p.table.Columns[ordinal].Type.Kind)
		for row, u := range updates {
			if carried(u) {
				v.AppendRow(old.Columns[0], row)
			} else if err := p.appendCell(v, ordinal, u.Cells[i]); err != nil {
				return nil, err
			}
		}
		rows.Columns = append(rows.Columns, v)
	}
	return rows, p.ctx.Err()
}

func (p *replication) insert() error {
	if len(p.changes.Inserted) == 0 {
		return nil
	}
	inserter, err := p.NewInserter(p.ctx, p.table, p.ordinals)
	if err != nil {
		return err
	}
	for cells := range slices.Chunk(p.changes.Inserted, vector.BatchRows) {
		rows, err := p.parse(p.ordinals, cells)
		if err == nil {
			err = inserter.Insert(rows)
		}
		if err != nil {
			return withoutRowNumber(err)
		}
	}
	return withoutRowNumber(inserter.Close())
}
