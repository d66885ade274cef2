package exec

import (
	"cmp"
	"slices"
	"sort"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/exec/order"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/rowhash"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// lookupTable finds rows by their key, for a subquery that runs for each outer row. It lasts as long as
// the statement, and is only read. Its batches have the keys, then the columns.
type lookupTable struct {
	keys  []hash.KeyColumn
	types []*types.Type
	count int

	rows  *vector.Batch
	index *hash.Index

	// Rows that do not fit into memory are in a run instead, sorted by the hash of their key, which is a
	// last column. lastHashes has the greatest hash in each batch.
	run        flow.Run
	lastHashes []int64
}

// newLookupTable reads a source that has the given columns, and closes it. keys has them on its Right.
func (x *scope) newLookupTable(
	in *flow.Source, input, columns []*plan.Column, keys []plan.EquiKey, stats *flow.Stats,
) (*lookupTable, error) {
	exprs := append(plan.RightKeys(keys), plan.Exprs(columns)...)
	t := &lookupTable{keys: keyColumns(keys), types: plan.TypesOf(exprs)}
	all, err := x.collect(x.project(in, input, exprs), t.types, 1, spillKey{}, 0, stats)
	if err != nil {
		return nil, err
	}
	if all.spilled != nil {
		return t, t.writeRun(x, all.spilled.take(0), stats)
	}
	t.rows, t.count = all.rows, all.rows.Rows
	t.index, err = hash.NewIndex(x.Query, t.keys, t.rows.Columns[:len(keys)], t.count)
	return t, err
}

func (t *lookupTable) newHasher() *rowhash.Hasher { return rowhash.New(t.types[:len(t.keys)]) }

func (t *lookupTable) writeRun(x *scope, rows *flow.Source, stats *flow.Stats) error {
	// A lookup reads a whole batch, so they are small.
	const batchRows = 256
	t.count = rows.Rows
	hashed := rows.Through(func() flow.Stage {
		hasher, hashes := t.newHasher(), vector.New(vector.Int)
		return func(b *vector.Batch, emit flow.Emit) error {
			hashes.Resize(b.Rows)
			for row, value := range hasher.Hash(b.Columns[:len(t.keys)], b.Rows) {
				hashes.Ints[row] = int64(value)
			}
			return emit(&vector.Batch{Columns: append(slices.Clip(b.Columns), hashes), Rows: b.Rows})
		}
	})
	byHash := []order.Key{{Column: len(t.types)}}
	sorted, err := order.Sort(x.Query, hashed, append(slices.Clip(t.types), types.Int8), byHash, -1, stats)
	if err != nil {
		return err
	}
	t.run, err = x.Query.NewRun()
	if err != nil {
		sorted.Close()
		return err
	}
	defer func() { stats.SpilledBytes.Add(t.run.Size()) }()
	return x.consume(sorted, func(b *vector.Batch) error {
		for lo := 0; lo < b.Rows; lo += batchRows {
			hi := min(lo+batchRows, b.Rows)
			t.lastHashes = append(t.lastHashes, b.Columns[len(t.types)].Ints[hi-1])
			if err := t.run.Append(b.Slice(lo, hi)); err != nil {
				return err
			}
		}
		return nil
	})
}

// each emits the columns of the rows whose key is that of one row of keys.
func (t *lookupTable) each(keys []*vector.Vector, row int, emit flow.Emit) error {
	key := (&vector.Batch{Columns: keys}).Slice(row, row+1).Columns
	if t.index == nil {
		return t.eachInRun(key, emit)
	}
	return t.eachInMemory(key, emit)
}

func (t *lookupTable) eachInMemory(key []*vector.Vector, emit flow.Emit) error {
	chain := newChainMatcher(t.index, nil)
	chain.current = chain.finder.First(key, 1)
	columns := &vector.Batch{Columns: t.rows.Columns[len(t.keys):], Rows: t.count}
	var out vector.Batch
	var found []int32
	for more := chain.current[0] != hash.Missing; more; {
		found, more = chain.propose(0, found[:0], vector.BatchRows)
		out.Gather(columns, found)
		if err := flow.Split(&out, emit); err != nil {
			return err
		}
	}
	return nil
}

func (t *lookupTable) eachInRun(key []*vector.Vector, emit flow.Emit) error {
	wanted := int64(t.newHasher().Hash(key, 1)[0])
	first := sort.Search(len(t.lastHashes), func(i int) bool { return t.lastHashes[i] >= wanted })
	for i := first; i < len(t.lastHashes) && (i == first || t.lastHashes[i-1] == wanted); i++ {
		b, err := t.run.Read(i)
		if err != nil {
			return err
		}
		var found []int32
		for row, value := range b.Columns[len(t.types)].Ints {
			if value == wanted && t.hasKey(b, row, key) {
				found = append(found, int32(row))
			}
		}
		columns := &vector.Batch{Columns: b.Columns[len(t.keys):len(t.types)], Rows: b.Rows}
		if err := emitRows(columns, found, new(vector.Batch), emit); err != nil {
			return err
		}
	}
	return nil
}

func (t *lookupTable) hasKey(b *vector.Batch, row int, key []*vector.Vector) bool {
	for i, column := range t.keys {
		own := column.Type.Comparable(b.Columns[i].Slice(row, row+1), new(vector.Vector))
		other := column.Type.Comparable(key[i], new(vector.Vector))
		if own.IsNull(0) && !column.NullsMatch || (vector.Direction{}).Compare(own, 0, other, 0) != 0 {
			return false
		}
	}
	return true
}

// newMembership returns one worker's means of setting found to whether the table has each row's key.
func (t *lookupTable) newMembership(q *flow.Query) func(keys []*vector.Vector, found []bool) error {
	if t.index != nil {
		finder := t.index.NewFinder()
		return func(keys []*vector.Vector, found []bool) error {
			for row, first := range finder.First(keys, len(found)) {
				found[row] = first != hash.Missing
			}
			return nil
		}
	}
	stop := newStop()
	return func(keys []*vector.Vector, found []bool) error {
		for row := range found {
			err := t.each(keys, row, func(*vector.Batch) error { return stop })
			found[row] = err != nil
			if err := cmp.Or(unlessStopped(err, stop), q.Err()); err != nil {
				return err
			}
		}
		return nil
	}
}

// lookupTable returns the statement's one table for n, and builds it if this is the first use.
func (x *scope) lookupTable(n *plan.Lookup) (*lookupTable, error) {
	return once(x.Executor, n, func() (*lookupTable, error) {
		in, err := x.open(n.Input)
		if err != nil {
			return nil, err
		}
		// A Lookup has its own rows on the Left of its keys, and a table wants them on the Right.
		keys := make([]plan.EquiKey, len(n.Keys))
		for i, key := range n.Keys {
			keys[i] = plan.EquiKey{Left: key.Right, Right: key.Left, NullsMatch: key.NullsMatch}
		}
		return x.newLookupTable(in, n.Output(), n.Output(), keys, x.stats(n))
	})
}

func (x *scope) lookup(n *plan.Lookup) (*flow.Source, error) {
	if len(n.Keys) == 0 {
		rows, err := once(x.Executor, n, func() (spools, error) { return x.materialize(n.Input, x.stats(n)) })
		if err != nil {
			return nil, err
		}
		return rows.source(), nil
	}
	table, err := x.lookupTable(n)
	if err != nil || table.count == 0 {
		return flow.OfBatches(), err
	}
	keys, err := eval.Compile(x.ctx, nil, plan.RightKeys(n.Keys)...).Eval(&vector.Batch{Rows: 1})
	if err != nil {
		return nil, err
	}
	return flow.Generate(func(emit flow.Emit) error { return table.each(keys, 0, emit) }), nil
}
