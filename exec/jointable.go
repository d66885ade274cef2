package exec

import (
	"slices"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// joinTable holds rows, and finds those of a key in the order in which they were added.
// Once finished it is only read.
type joinTable struct {
	account account
	equi    []plan.EquiKey
	numbers *hash.Table
	cursor  *hash.Cursor
	// rows holds count rows, and after them perhaps one of NULLs, for a left join to pair with.
	rows  *vector.Batch
	count int
	// keys and ids hold the key of each row and its number, until finish.
	keys *vector.Batch
	ids  []int32
	// The rows of key i are grouped[starts[i]:starts[i+1]].
	starts, grouped []int32
}

func (x *scope) newJoinTable(columns []*plan.Column, keys []plan.Expr, equi []plan.EquiKey, stats *flow.Stats) *joinTable {
	numbers := hash.NewTable(plan.TypesOf(keys))
	return &joinTable{account: x.newAccount(stats), equi: equi, numbers: numbers, cursor: numbers.Cursor(), rows: newBatch(columns), keys: new(vector.Batch)}
}

// add takes a keyed batch, and returns the memory that the table now needs.
func (t *joinTable) add(keyed *vector.Batch) int {
	keys := &vector.Batch{Columns: keyed.Columns[:len(t.equi)], Rows: keyed.Rows}
	ids, _ := t.cursor.Add(keys.Columns, keyed.Rows)
	t.keys.Append(keys, 0, keyed.Rows)
	t.ids = append(t.ids, ids...)
	t.rows.Append(&vector.Batch{Columns: keyed.Columns[len(t.equi):]}, 0, keyed.Rows)
	t.count += keyed.Rows
	return t.rows.Footprint() + t.keys.Footprint() + t.numbers.Footprint() + 12*t.count
}

// spill hands over all rows, with their keys.
func (t *joinTable) spill(to flow.Emit) error {
	keyed := &vector.Batch{Columns: slices.Concat(t.keys.Columns, t.rows.Columns), Rows: t.count}
	t.account.release()
	*t = joinTable{}
	return flow.Split(keyed, to)
}

// finish groups the rows by key, with a counting sort.
func (t *joinTable) finish(padded bool) {
	t.starts, t.grouped = make([]int32, t.numbers.Len()+2), make([]int32, t.count)
	for _, id := range t.ids {
		t.starts[id+2]++
	}
	for i := 2; i < len(t.starts); i++ {
		t.starts[i] += t.starts[i-1]
	}
	for row, id := range t.ids {
		t.grouped[t.starts[id+1]] = int32(row)
		t.starts[id+1]++
	}
	if t.ids, t.keys, t.cursor = nil, nil, nil; padded {
		padWithNulls(t.rows, t.count+1)
	}
	for i, column := range t.rows.Columns {
		t.rows.Columns[i] = withDictionary(column)
	}
}

// withDictionary returns a long column of few distinct texts as codes, so that the operators above
// do their work once for each text. It returns any other column as it is.
func withDictionary(v *vector.Vector) *vector.Vector {
	if v.Kind != vector.Bytes || v.Len() <= vector.BatchRows {
		return v
	}
	cursor, entries := hash.NewTable([]*types.Type{types.Bytea}).Cursor(), vector.New(vector.Bytes)
	var codes []int32
	for lo := 0; lo < v.Len(); lo += vector.BatchRows {
		piece := v.Slice(lo, min(lo+vector.BatchRows, v.Len()))
		ids, fresh := cursor.Add([]*vector.Vector{piece}, piece.Len())
		if entries.Len()+len(fresh) > vector.BatchRows/2 {
			return v
		}
		for _, row := range fresh {
			entries.AppendRow(piece, int(row))
		}
		codes = append(codes, ids...)
	}
	coded := new(vector.Vector)
	coded.Gather(entries, codes)
	return coded
}

// isUnique reports whether each key has one row, whose position is then the key's number.
func (t *joinTable) isUnique() bool { return t.numbers.Len() == t.count }

func (t *joinTable) rowsOf(id int32) []int32 {
	if id == hash.Missing {
		return nil
	}
	return t.grouped[t.starts[id]:t.starts[id+1]]
}

// finder is one worker's means of searching a joinTable.
type finder struct {
	equi   []plan.EquiKey
	cursor *hash.Cursor
}

func (t *joinTable) newFinder() *finder { return &finder{t.equi, t.numbers.Cursor()} }

// find returns the key of each row, for rowsOf.
func (f *finder) find(keys []*vector.Vector, rows int) []int32 {
	ids := f.cursor.Find(keys, rows)
	for i, key := range keys {
		if f.equi[i].NullsMatch {
			continue
		}
		for row, null := range key.Nulls {
			if null {
				ids[row] = hash.Missing
			}
		}
	}
	return ids
}

// invariantTable returns the table of a plan that is the same every time, building it only once.
func (x *scope) invariantTable(owner, input plan.Node, keys []plan.Expr, equi []plan.EquiKey, padded bool) (*joinTable, error) {
	return once(x.Executor, owner, func() (*joinTable, error) {
		source, err := x.openKeyed(input, keys)
		if err != nil {
			return nil, err
		}
		table := x.newJoinTable(input.Output(), keys, equi, x.stats(owner))
		err = x.consume(source, func(b *vector.Batch) error { return table.account.must(table.add(b)) })
		table.finish(padded)
		return table, err
	})
}

func (x *scope) lookupTable(n *plan.Lookup) (*joinTable, error) {
	return x.invariantTable(n, n.Input, leftKeys(n.Keys), n.Keys, false)
}

func (x *scope) lookup(n *plan.Lookup) (*flow.Source, error) {
	if len(n.Keys) == 0 {
		rows, err := once(x.Executor, n, func() (*spool, error) { return x.materialise(n.Input, x.stats(n)) })
		if err != nil {
			return nil, err
		}
		return rows.source(), nil
	}
	table, err := x.lookupTable(n)
	if err != nil || table.count == 0 {
		return flow.OfBatches(), err
	}
	keys, err := eval.Compile(x.ctx, nil, rightKeys(n.Keys)...).Eval(&vector.Batch{Rows: 1})
	if err != nil {
		return nil, err
	}
	found := table.rowsOf(table.newFinder().find(keys, 1)[0])
	source := flow.Generate(func(emit flow.Emit) error {
		var out vector.Batch
		for rows := range slices.Chunk(found, vector.BatchRows) {
			out.Gather(table.rows, rows)
			if err := emit(&out); err != nil {
				return err
			}
		}
		return nil
	})
	source.Rows = len(found)
	return source, nil
}
