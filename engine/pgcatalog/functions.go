package pgcatalog

import (
	"math"
	"slices"
	"sync"

	"github.com/orieldb/oriel/engine/dml"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/sql/builtin"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// functions is no sync.OnceValue, as the kernels that it holds refer back to it.
var functions struct {
	once   sync.Once
	byName *function.Registry
	list   []*function.Function
	// Both are indexed by function.SystemKernel.
	kernels    []func(*Snapshot, *function.Call) error
	setKernels []func(*Snapshot) function.SetKernel
}

// Functions returns all functions: the built-in ones, and those that need a session.
func Functions() *function.Registry {
	functions.once.Do(func() {
		r := registry{builtin.Registry().Extend()}
		r.addCasts()
		r.addSessionFunctions()
		r.addObjectFunctions()
		r.addDefinitionFunctions()
		r.addRoutineFunctions()
		r.addPrivilegeFunctions()
		r.addSizeFunctions()
		r.addLockFunctions()
		r.addMonitoringFunctions()
		r.addPartitionFunctions()
		r.addInputFunctions()
		dml.RegisterFunctions(r.Registry, func(kernel dml.Kernel) function.Kernel {
			return systemKernel(func(s *Snapshot, c *function.Call) error { return kernel(s.session.Tables(), c) })
		})
		functions.byName = r.Registry
		for _, name := range r.Names() {
			functions.list = append(functions.list, r.Public(name)...)
		}
	})
	return functions.byName
}

type registry struct{ *function.Registry }

// arguments is one row of a call.
type arguments struct {
	*function.Call
	row int
}

func (a arguments) int(i int) int64     { return a.Args[i].Ints[a.row] }
func (a arguments) oid(i int) types.OID { return types.OID(a.int(i)) }
func (a arguments) text(i int) string   { return a.Args[i].Text(a.row) }
func (a arguments) null(i int) bool     { return a.Args[i].IsNull(a.row) }

// flag returns a Boolean argument, which is false if the overload lacks it.
func (a arguments) flag(i int) bool { return i < len(a.Args) && !a.null(i) && a.Args[i].Bools[a.row] }

// body computes a function for one row. It returns nil for NULL, or a value that a row can hold.
type body func(s *Snapshot, a arguments) (any, error)

// stable registers a strict function of the catalog or the session.
func (r registry) stable(name string, result *types.Type, compute body, args ...*types.Type) *function.Function {
	f := r.Scalar(name, args, result, kernelOf(compute))
	f.Volatility = function.Stable
	return f
}

func (r registry) volatile(name string, result *types.Type, compute body, args ...*types.Type) *function.Function {
	f := r.stable(name, result, compute, args...)
	f.Volatility = function.Volatile
	return f
}

// systemKernel makes a kernel of one that needs the statement's Snapshot. Only Functions may call it.
func systemKernel(kernel func(*Snapshot, *function.Call) error) function.Kernel {
	functions.kernels = append(functions.kernels, kernel)
	return function.SystemKernel(len(functions.kernels) - 1).Call
}

// CallSystem serves function.Session.
func (s *Snapshot) CallSystem(kernel function.SystemKernel, c *function.Call) error {
	return functions.kernels[kernel](s, c)
}

// systemSetKernel is systemKernel for a function that returns a set.
func systemSetKernel(kernel func(*Snapshot) function.SetKernel) function.SetKernel {
	functions.setKernels = append(functions.setKernels, kernel)
	return function.SystemKernel(len(functions.setKernels) - 1).CallSet
}

// CallSystemSet serves function.Session.
func (s *Snapshot) CallSystemSet(kernel function.SystemKernel, c *function.Call, row int, emit flow.Emit) error {
	return functions.setKernels[kernel](s)(c, row, emit)
}

func kernelOf(compute body) function.Kernel {
	return systemKernel(func(s *Snapshot, c *function.Call) error {
		return function.PerRow(func(c *function.Call, row int) error {
			value, err := compute(s, arguments{c, row})
			switch {
			case err != nil:
			case value == nil:
				c.Out.AppendNull()
			default:
				appendValue(c.Out, c.Result, value)
			}
			return err
		})(c)
	})
}

func constant(value any) body { return func(*Snapshot, arguments) (any, error) { return value, nil } }

var regTypes = []*types.Type{
	types.Regclass, types.Regtype, types.Regproc, types.Regprocedure, types.Regoper, types.Regoperator,
	types.Regnamespace, types.Regrole, types.Regcollation,
}

func (r registry) addCasts() {
	cast := func(from, to *types.Type, context function.CastContext, kernel function.Kernel) {
		r.AddCast(&function.Cast{From: from, To: to, Context: context, Kernel: kernel, Total: kernel == nil})
	}
	unsigned := function.Lift1(func(n int64) (int64, error) { return int64(uint32(n)), nil })
	signed := function.Lift1(func(n int64) (int64, error) { return int64(int32(n)), nil })
	narrowed := function.Lift1(func(n int64) (int64, error) {
		if n < 0 || n > math.MaxUint32 {
			return 0, pgerr.New(pgerr.NumericValueOutOfRange, "OID out of range")
		}
		return n, nil
	})
	for _, t := range append(slices.Clone(regTypes), types.Oid) {
		cast(types.Int2, t, function.Implicit, unsigned)
		cast(types.Int4, t, function.Implicit, unsigned)
		cast(types.Int8, t, function.Implicit, narrowed)
		cast(t, types.Int4, function.Assignment, signed)
		cast(t, types.Int8, function.Assignment, nil)
		if t != types.Oid {
			cast(types.Oid, t, function.Implicit, nil)
			cast(t, types.Oid, function.Implicit, nil)
		}
	}
	for _, pair := range [][2]*types.Type{{types.Regproc, types.Regprocedure}, {types.Regoper, types.Regoperator}} {
		cast(pair[0], pair[1], function.Implicit, nil)
		cast(pair[1], pair[0], function.Implicit, nil)
	}
	cast(types.NodeTree, types.Text, function.Implicit, nil)
	byName := kernelOf(func(s *Snapshot, a arguments) (any, error) { return s.ObjectOID(types.Regclass, a.text(0)) })
	for _, t := range function.Args(types.Text, types.Varchar) {
		r.AddCast(&function.Cast{From: t, To: types.Regclass, Context: function.Implicit, Volatility: function.Stable, Kernel: byName})
	}
}
