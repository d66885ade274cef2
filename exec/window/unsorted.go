package window

import (
	"errors"
	"slices"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec"
)

// OpenUnsorted runs a Window with no sort and without holding its rows, by reading the input twice. For aggregates
// of whole partitions, the first reading aggregates each partition in a hash table, and the second gives each row
// its partition's results. With an ORDER BY the frames are running ones (running.go). If the partitions are too
// many, or the rows so few that people expect them in PostgreSQL's order, it leaves the second reading to Open.
func OpenUnsorted(
	ctx *eval.Context, node *plan.Window, openInput func() (*flow.Source, error), strategy string, stats *flow.Stats,
) (*flow.Source, error) {
	u := &unsorted{ctx: ctx, node: node, input: node.Input.Output(), memory: ctx.Memory.Child()}
	for _, column := range node.Keep {
		u.keep = append(u.keep, slices.Index(u.input, column))
	}
	var readings twoReadings = u
	if len(node.Order) > 0 {
		readings = u.newRunning()
	}
	err := errMustSort
	if strategies[strategy] == windowexec.Auto {
		err = surveyInput(readings, openInput)
	}
	mustSort := errors.Is(err, errMustSort)
	var in *flow.Source
	if err == nil || mustSort {
		in, err = openInput()
	}
	if err != nil || mustSort {
		u.memory.Close()
	}
	switch {
	case err != nil:
		return nil, err
	case mustSort:
		return Open(ctx, node, in, strategy, stats)
	}
	if stats != nil {
		stats.Partitions.Add(int64(u.partitions.Len()))
		stats.PeakMemory.Add(u.memory.Peak())
	}
	out := readings.results(in)
	out.Rows = in.Rows
	out.Release = func() {
		in.Close()
		u.memory.Close()
	}
	return out, nil
}

// twoReadings is a way to do without a sort. Neither reading closes its source.
type twoReadings interface {
	// survey returns errMustSort if the way does not suit the rows.
	survey(in *flow.Source) error
	results(in *flow.Source) *flow.Source
}

func surveyInput(readings twoReadings, openInput func() (*flow.Source, error)) error {
	in, err := openInput()
	if err != nil {
		return err
	}
	defer in.Close()
	return readings.survey(in)
}

var errMustSort = errors.New("the partitions must be sorted")

var (
	// maxPartitions is where a hash table's cache misses start to cost more than a sort.
	maxPartitions = tuning.Size("window.maxPartitions", 1<<16, 4)
	// minUnsortedRows is the size up to which a sort orders even its ties as PostgreSQL does.
	minUnsortedRows = tuning.Size("window.minUnsortedRows", 1<<14, 1)
)

type unsorted struct {
	ctx    *eval.Context
	node   *plan.Window
	input  []*plan.Column
	memory *memory.Budget
	// keep has the positions in the input of the columns that are passed on.
	keep []int

	// partitions numbers them, and totals has for each call a row for each.
	partitions *hash.Table
	totals     []*vector.Vector
}

func (u *unsorted) results(in *flow.Source) *flow.Source { return in.Through(u.newLookup) }

func (u *unsorted) survey(in *flow.Source) error {
	ranges := u.ctx.WorkersFor(in)
	if slices.ContainsFunc(u.node.Calls, (*plan.WindowCall).Rounds) {
		ranges = 1
	}
	partials := make([]*partial, ranges)
	err := u.ctx.Drain(in, ranges, func(index int) flow.Emit {
		p := u.newPartial()
		partials[index] = p
		stage := p.program.Paced(func(b *vector.Batch, _ flow.Emit) error { return p.add(b) })
		return func(b *vector.Batch) error { return stage(b, nil) }
	})
	if err != nil {
		return err
	}
	all := partials[0]
	for _, p := range partials[1:] {
		if err := all.merge(p); err != nil {
			return err
		}
	}
	if all.rows <= minUnsortedRows {
		return errMustSort
	}
	u.partitions = all.table
	for i, call := range u.node.Calls {
		result := vector.New(call.Output.Of.Kind)
		for slot := range all.table.Len() {
			if err := all.states[i].Result(slot, result); err != nil {
				return err
			}
		}
		u.totals = append(u.totals, result)
	}
	return nil
}

// partial is the aggregates of one range of the input.
type partial struct {
	*unsorted
	// program yields the partition keys, and then each call's arguments and its filter, if it has one.
	program *eval.Program
	table   *hash.Table
	cursor  *hash.Cursor
	// keys has a row for each partition, and states a column for each call.
	keys       vector.Batch
	states     []function.States
	rows, held int

	picked         vector.Batch
	passing, slots []int32
}

func (u *unsorted) newPartial() *partial {
	exprs := plan.KeyExprs(u.node.Partition)
	p := &partial{unsorted: u, table: hash.NewTable(plan.TypesOf(exprs))}
	p.cursor = p.table.Cursor()
	for _, call := range u.node.Calls {
		exprs = append(exprs, call.Args...)
		if call.Filter != nil {
			exprs = append(exprs, call.Filter)
		}
		site := &function.AggregateCall{Env: u.ctx.Env, ArgTypes: plan.TypesOf(call.Args), Result: call.Output.Of}
		p.states = append(p.states, call.Function.Aggregate.NewStates(site))
	}
	p.program = eval.Compile(u.ctx, u.input, exprs...)
	return p
}

func (p *partial) add(b *vector.Batch) error {
	values, err := p.program.Eval(b)
	if err != nil {
		return err
	}
	p.rows += b.Rows
	keys := len(p.node.Partition)
	slots := p.slotsOf(&vector.Batch{Columns: values[:keys], Rows: b.Rows})
	values = values[keys:]
	for i, call := range p.node.Calls {
		args, own := values[:len(call.Args)], slots
		values = values[len(args):]
		if call.Filter != nil {
			args, own = p.filter(args, slots, values[0])
			values = values[1:]
		}
		switch {
		case len(own) == 0:
		case keys == 0:
			err = p.states[i].AddRange(0, args, 0, len(own))
		default:
			err = p.states[i].Add(own, args)
		}
		if err != nil {
			return err
		}
	}
	return p.reserve()
}

// slotsOf returns the partition of each row, and gives the new ones their states.
func (p *partial) slotsOf(keys *vector.Batch) []int32 {
	slots, fresh := p.cursor.Add(keys.Columns, keys.Rows)
	if len(fresh) > 0 {
		var added vector.Batch
		added.Gather(keys, fresh)
		p.keys.Append(&added, 0, added.Rows)
		for _, states := range p.states {
			states.Grow(p.table.Len())
		}
	}
	return slots
}

func (p *partial) filter(args []*vector.Vector, slots []int32, passes *vector.Vector) ([]*vector.Vector, []int32) {
	p.passing = p.passing[:0]
	for row, value := range passes.Bools {
		if value && !passes.IsNull(row) {
			p.passing = append(p.passing, int32(row))
		}
	}
	p.picked = vector.Batch{}
	p.picked.Gather(&vector.Batch{Columns: args}, p.passing)
	p.slots = radix.Gather(p.slots, slots, p.passing)
	return p.picked.Columns, p.slots
}

// reserve pays for the table and the states, and for the results that those will give.
func (p *partial) reserve() error {
	size := p.table.Footprint() + p.keys.Footprint()
	for _, states := range p.states {
		size += 2 * states.Footprint()
	}
	if p.table.Len() > maxPartitions || size > p.held && !p.memory.TryReserve(size-p.held) {
		return errMustSort
	}
	p.held = max(p.held, size)
	return nil
}

// merge adds the range that follows.
func (p *partial) merge(other *partial) error {
	if other.rows == 0 {
		return nil
	}
	p.rows += other.rows
	for from, slot := range p.slotsOf(&other.keys) {
		for i, states := range p.states {
			if err := states.Merge(int(slot), other.states[i], from); err != nil {
				return err
			}
		}
	}
	return p.reserve()
}

// newLookup returns the stage that adds the results to the rows.
func (u *unsorted) newLookup() flow.Stage {
	keys := eval.Compile(u.ctx, u.input, plan.KeyExprs(u.node.Partition)...)
	cursor := u.partitions.Cursor()
	keep, results := u.keep, make([]vector.Vector, len(u.totals))
	out := vector.Batch{Columns: make([]*vector.Vector, len(keep)+len(results))}
	return func(b *vector.Batch, emit flow.Emit) error {
		values, err := keys.Eval(b)
		if err != nil {
			return err
		}
		for i, position := range keep {
			out.Columns[i] = b.Columns[position]
		}
		var slots []int32
		if len(values) > 0 {
			slots = cursor.Find(values, b.Rows)
		}
		for i, all := range u.totals {
			if len(values) > 0 {
				results[i].Gather(all, slots)
			} else {
				results[i].Repeat(all, 0, b.Rows)
			}
			out.Columns[len(keep)+i] = &results[i]
		}
		out.Rows = b.Rows
		return flow.Split(&out, emit)
	}
}
