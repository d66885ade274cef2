package exec

import (
	"slices"
	"sync"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// subqueryFunc maps the values of a subquery's Args to its own.
type subqueryFunc = func(args *vector.Batch) (*vector.Vector, error)

// subquery picks the way to evaluate a subquery, for one worker.
func (x *scope) subquery(e *plan.Subquery) subqueryFunc {
	if lookup := existsLookup(e); lookup != nil {
		return x.probeExists(e, lookup)
	}
	switch {
	case len(e.Outer) > 0:
		inner, binding := x.binding(slices.Concat(e.Left, e.Outer))
		return memoized(e, binding, func(out *vector.Vector) error {
			return inner.reduce(e, func(emit flow.Emit) error { return inner.each(e.Plan, emit) }, out)
		})
	case e.Kind == plan.AnySubquery:
		return x.uncorrelatedAny(e)
	}
	value := uncorrelated(x, e, func() (*vector.Vector, error) {
		if x.passes && e.Kind == plan.ScalarSubquery && len(e.Plan.Output()) == 1 {
			return x.onlyValue(e)
		}
		out := vector.New(e.Result.Kind)
		return out, x.reduce(e, func(emit flow.Emit) error { return x.each(e.Plan, emit) }, out)
	})
	var out vector.Vector
	return func(args *vector.Batch) (*vector.Vector, error) {
		v, err := value()
		if err == nil {
			out.Repeat(v, 0, args.Rows)
		}
		return &out, err
	}
}

// uncorrelated wraps compute to run when first needed, and, if the subquery allows, once for all workers.
func uncorrelated[T any](x *scope, e *plan.Subquery, compute func() (T, error)) func() (T, error) {
	if e.Varies {
		return sync.OnceValues(compute)
	}
	// The plan's root may have a result of its own, so it cannot be the key.
	// A subquery that is broadcast has no Query, and an Exchange as its root, which has none.
	key := any(e.Query)
	if e.Query == nil {
		key = e.Plan
	}
	return sync.OnceValues(func() (T, error) { return once(x.Executor, key, compute) })
}

// maxMemoized bounds the results that one subquery remembers.
var maxMemoized = tuning.Size("exec.maxMemoized", 1<<16, 1)

// memoized calls compute for each row with binding set to it, but only once for equal arguments.
func memoized(e *plan.Subquery, binding *eval.Binding, compute func(out *vector.Vector) error) subqueryFunc {
	volatile := len(e.Outer) > 0 && plan.CallsVolatile(e.Plan)
	known := map[string]int32{}
	results := vector.New(e.Result.Kind)
	// A batch that fails is evaluated again in pieces, so the last failure is remembered too.
	var failure error
	var failedKey string
	var key []byte
	var rows []int32
	var out vector.Vector
	return func(args *vector.Batch) (*vector.Vector, error) {
		if results.Len() > maxMemoized || results.Footprint() > 64*maxMemoized {
			clear(known)
			results.Reset()
		}
		binding.Values, rows = args.Columns, rows[:0]
		for binding.Row = 0; binding.Row < args.Rows; binding.Row++ {
			key = key[:0]
			for _, arg := range args.Columns {
				key = arg.Pack(key, binding.Row)
			}
			position, ok := known[string(key)]
			if failure != nil && string(key) == failedKey {
				return nil, failure
			}
			if !ok || volatile {
				position = int32(results.Len())
				if err := compute(results); err != nil {
					failure, failedKey = err, string(key)
					return nil, err
				}
				known[string(key)] = position
			}
			rows = append(rows, position)
		}
		out.Gather(results, rows)
		return &out, nil
	}
}

// reduce appends to out what a subquery makes of the rows that run yields.
func (x *scope) reduce(e *plan.Subquery, run func(flow.Emit) error, out *vector.Vector) error {
	switch e.Kind {
	case plan.ExistsSubquery:
		stop, found := newStop(), false
		err := unlessStopped(run(func(*vector.Batch) error { found = true; return stop }), stop)
		out.AppendBool(found)
		return err
	case plan.AnySubquery:
		return x.reduceAny(e, run, out)
	case plan.ArraySubquery:
		return x.reduceArray(e, run, out)
	}
	var only *vector.Batch
	err := run(func(b *vector.Batch) error {
		if only != nil || b.Rows > 1 {
			return plan.ErrTooManyRows
		}
		only = b.Clone()
		return nil
	})
	switch {
	case err != nil || only == nil:
		out.AppendNull()
	case len(only.Columns) == 1:
		out.AppendRow(only.Columns[0], 0)
	default:
		var fields []types.Field
		for _, column := range e.Plan.Output() {
			fields = append(fields, types.Field{Name: column.Name, Type: column.Of, Mod: column.Mod})
		}
		eval.AppendRow(out, types.Record, fields, only.Columns, 0)
	}
	return err
}

func (x *scope) reduceAny(e *plan.Subquery, run func(flow.Emit) error, out *vector.Vector) error {
	test := eval.Compile(x.ctx, e.Plan.Output(), e.Test)
	stop := newStop()
	var found, unknown bool
	err := run(func(b *vector.Batch) error {
		results, err := test.Eval(b)
		for row := 0; err == nil && row < b.Rows; row++ {
			if results[0].IsNull(row) {
				unknown = true
			} else if results[0].Bools[row] {
				found = true
				return stop
			}
		}
		return err
	})
	if unknown && !found {
		out.AppendNull()
	} else {
		out.AppendBool(found)
	}
	return unlessStopped(err, stop)
}

func (x *scope) reduceArray(e *plan.Subquery, run func(flow.Emit) error, out *vector.Vector) error {
	held := x.newAccount(new(flow.Stats))
	defer held.release()
	elem := e.Plan.Output()[0].Of
	elems := vector.New(elem.Kind)
	err := run(func(b *vector.Batch) error {
		elems.Append(b.Columns[0], 0, b.Rows)
		return held.must(elems.Footprint())
	})
	if !elem.IsArray() {
		out.EndBytes(types.PackArray(out.BeginBytes(), elems))
		return err
	}
	stack := eval.Stack{Elem: elem.Elem}
	stack.Reset()
	for row := 0; err == nil && row < elems.Len(); row++ {
		err = stack.Add(elems, row)
	}
	stack.AppendTo(out)
	return err
}

// existsLookup returns the Lookup that is all there is to an EXISTS, or nil.
func existsLookup(e *plan.Subquery) *plan.Lookup {
	node := e.Plan
	if project, ok := node.(*plan.Project); ok && len(project.Items) == 0 {
		node = project.Input
	}
	if lookup, ok := node.(*plan.Lookup); ok && e.Kind == plan.ExistsSubquery && len(lookup.Keys) > 0 {
		return lookup
	}
	return nil
}

// probeExists probes the table with a whole batch of outer rows.
func (x *scope) probeExists(e *plan.Subquery, lookup *plan.Lookup) subqueryFunc {
	keys := eval.Compile(x.ctx, e.Outer, plan.RightKeys(lookup.Keys)...)
	out := vector.New(vector.Bool)
	var contains func(keys []*vector.Vector, found []bool) error
	return func(args *vector.Batch) (*vector.Vector, error) {
		if contains == nil {
			table, err := x.lookupTable(lookup)
			if err != nil {
				return nil, err
			}
			contains = table.newMembership(x.Query)
		}
		values, err := keys.Eval(args)
		if err != nil {
			return nil, err
		}
		out.Resize(args.Rows)
		return out, contains(values, out.Bools)
	}
}
