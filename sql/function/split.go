package function

import (
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// PortableStates can leave the process, as bytes that any build of the same source reads.
type PortableStates interface {
	States
	// IsPortable reports whether the other two methods may be called.
	IsPortable() bool
	// AppendState appends the packed form of a state, and SetState replaces a state by one that was packed.
	AppendState(dst []byte, slot int) []byte
	SetState(slot int, packed []byte)
}

// Phase is a part of the work of an aggregate.
type Phase uint8

// The phases.
const (
	// Partial takes the aggregate's arguments, and yields its packed state as a bytea.
	Partial Phase = iota
	// Final takes packed states, in the order of their rows, and yields the aggregate's result.
	Final
	// Resumed takes the aggregate's arguments and then a packed state, which stands in for the row
	// unless it is NULL. It yields the aggregate's result.
	Resumed
)

// Split is one phase of a call of a built-in aggregate, whose rows are spread over several processes.
type Split struct {
	Whole *Function
	Phase Phase
	// Args and Result are the types of the whole call.
	Args   []*types.Type
	Result *types.Type
}

// IsPossible reports whether the call's states can be packed and merged, and stay small.
func (s Split) IsPossible() bool {
	a := s.Whole.Aggregate
	if a == nil || a.NewStates == nil || a.Collects || a.Stepwise || a.Unmergeable || a.WithinGroup {
		return false
	}
	states, ok := s.wholeStates(new(types.Env)).(PortableStates)
	return ok && states.IsPortable()
}

func (s Split) wholeStates(env *types.Env) States {
	return s.Whole.Aggregate.NewStates(&AggregateCall{Env: env, ArgTypes: s.Args, Result: s.Result})
}

// Function returns the aggregate that carries out the phase, which must be possible.
func (s Split) Function() *Function {
	f := &Function{
		Schema: CatalogSchema, Name: s.Whole.Name + [...]string{"_state", "_merge", "_resume"}[s.Phase],
		Private: true, Result: s.Result, Split: &s,
	}
	switch s.Phase {
	case Partial:
		f.Args, f.Result = s.Args, types.Bytea
	case Final:
		f.Args = Args(types.Bytea)
	case Resumed:
		f.Args = append(append(f.Args, s.Args...), types.Bytea)
	}
	f.Aggregate = &Aggregate{OrderFree: s.Whole.Aggregate.OrderFree, NewStates: func(call *AggregateCall) States {
		whole := s.wholeStates(call.Env).(PortableStates)
		if s.Phase == Partial {
			return &partialStates{whole}
		}
		unpacked := s.wholeStates(call.Env).(PortableStates)
		unpacked.Grow(1)
		return &resumedStates{whole, unpacked}
	}}
	return f
}

type partialStates struct{ States }

func (p *partialStates) Merge(slot int, from States, fromSlot int) error {
	return p.States.Merge(slot, from.(*partialStates).States, fromSlot)
}

func (p *partialStates) Result(slot int, out *vector.Vector) error {
	out.EndBytes(p.States.(PortableStates).AppendState(out.BeginBytes(), slot))
	return nil
}

// resumedStates serves Resumed, and Final, in which every row is a packed state.
type resumedStates struct {
	States
	// unpacked has one slot, through which a packed state is merged.
	unpacked PortableStates
}

func (r *resumedStates) Add(slots []int32, args []*vector.Vector) error {
	for row, slot := range slots {
		if err := r.AddRange(int(slot), args, row, row+1); err != nil {
			return err
		}
	}
	return nil
}

func (r *resumedStates) AddRange(slot int, args []*vector.Vector, lo, hi int) error {
	plain, packed := args[:len(args)-1], args[len(args)-1]
	for lo < hi {
		end := lo
		for end < hi && packed.IsNull(end) {
			end++
		}
		var err error
		if end > lo {
			err = r.States.AddRange(slot, plain, lo, end)
		} else {
			r.unpacked.SetState(0, packed.Bytes(lo))
			err = r.States.Merge(slot, r.unpacked, 0)
			end++
		}
		if err != nil {
			return err
		}
		lo = end
	}
	return nil
}

func (r *resumedStates) Merge(slot int, from States, fromSlot int) error {
	return r.States.Merge(slot, from.(*resumedStates).States, fromSlot)
}
