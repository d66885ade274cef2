package eval

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// Aggregate returns the aggregate of a call. That of a user is bound to the context in which it runs.
func Aggregate(ctx *Context, call *plan.Invocation) *function.Aggregate {
	if call.Steps == nil {
		return call.Function.Aggregate
	}
	bound := *call.Function.Aggregate
	bound.NewStates = func(*function.AggregateCall) function.States { return newUserStates(ctx, call.Steps) }
	// Taking a row out again would evaluate its arguments twice in PostgreSQL, which therefore does not.
	volatile := slices.ContainsFunc(call.Exprs(), func(e *plan.Expr) bool {
		return plan.IsVolatile(*e) || plan.HasSubquery(*e)
	})
	if call.MovingSteps != nil && !volatile {
		bound.NewMovingStates = func() function.MovingStates { return newUserStates(ctx, call.MovingSteps) }
	}
	return &bound
}

// userStates runs the steps of a user's aggregate.
type userStates struct {
	ctx   *Context
	steps *plan.AggregateSteps
	// Each program but transition may be nil.
	transition, inverse, combine, final *Program

	slots []userState
	bytes int
	// in has the states, and then the other operands, of the step being taken.
	in           vector.Batch
	state, spare *vector.Vector
	operands     []vector.Vector
	// rounds has, for each n, the rows of a batch that are the n-th of their slots.
	rounds [][]int32
}

type userState struct {
	// packed is the value, unless no row has been added.
	packed []byte
	// rows counts the rows in the state, less those that a strict transition passes over.
	rows int64
	// due counts the slot's rows in the batch that is being added.
	due int32
}

// slotBytes is the size of a userState.
const slotBytes = 40

func newUserStates(ctx *Context, steps *plan.AggregateSteps) *userStates {
	compile := func(step *plan.Call, others ...*plan.Column) *Program {
		if step == nil {
			return nil
		}
		return Compile(ctx, append([]*plan.Column{steps.State}, others...), step)
	}
	kind := steps.State.Of.Kind
	return &userStates{
		ctx: ctx, steps: steps, state: vector.New(kind), spare: vector.New(kind),
		transition: compile(steps.Transition, steps.Args...), inverse: compile(steps.Inverse, steps.Args...),
		combine: compile(steps.Combine, steps.Other), final: compile(steps.Final),
		operands: make([]vector.Vector, len(steps.Args)),
	}
}

func (s *userStates) Grow(n int) {
	s.slots = append(s.slots, make([]userState, max(n-len(s.slots), 0))...)
}

func (s *userStates) Clear(slot int) { s.slots[slot].rows = 0 }

func (s *userStates) Footprint() int { return s.bytes + slotBytes*cap(s.slots) }

// load appends the value of a state to a vector.
func (s *userStates) load(to *vector.Vector, slot int) {
	if s.slots[slot].rows == 0 {
		to.AppendRow(s.steps.Initial.Value, 0)
	} else {
		to.Unpack(s.slots[slot].packed)
	}
}

// save sets the value of a state, which has gained some rows.
func (s *userStates) save(slot int, value *vector.Vector, row int, gained int64) {
	state := &s.slots[slot]
	s.bytes -= cap(state.packed)
	state.packed = value.Pack(state.packed[:0], row)
	s.bytes += cap(state.packed)
	state.rows += gained
}

func isStrict(step *plan.Call) bool { return !step.Function.CalledOnNull }

// skips reports whether a step passes over a row.
func skips(step *plan.Call, args []*vector.Vector, row int) bool {
	return isStrict(step) && slices.ContainsFunc(args, func(arg *vector.Vector) bool { return arg.IsNull(row) })
}

// startsWithInput reports whether a row becomes the state, as the first does where a strict transition
// has no initial value.
func (s *userStates) startsWithInput(slot int) bool {
	return s.slots[slot].rows == 0 && isStrict(s.steps.Transition) && s.steps.Initial.Value.IsNull(0)
}

// take runs a step on s.state and the first so many of s.operands.
func (s *userStates) take(step *Program, operands int) (*vector.Vector, error) {
	s.in.Rows, s.in.Columns = s.state.Len(), append(s.in.Columns[:0], s.state)
	for i := range operands {
		s.in.Columns = append(s.in.Columns, &s.operands[i])
	}
	results, err := step.Eval(&s.in)
	return results[0], err
}

// Add advances all states that have a first row in one step, then those that have a second, and so on.
func (s *userStates) Add(slots []int32, args []*vector.Vector) error {
	used := 0
	for row, slot := range slots {
		if skips(s.steps.Transition, args, row) {
			continue
		}
		if s.startsWithInput(int(slot)) {
			s.save(int(slot), args[0], row, 1)
			continue
		}
		round := int(s.slots[slot].due)
		s.slots[slot].due++
		if round == len(s.rounds) {
			s.rounds = append(s.rounds, nil)
		}
		if round == used {
			s.rounds[round] = s.rounds[round][:0]
			used++
		}
		s.rounds[round] = append(s.rounds[round], int32(row))
	}
	for _, slot := range slots {
		s.slots[slot].due = 0
	}
	for _, rows := range s.rounds[:used] {
		s.state.Reset()
		for _, row := range rows {
			s.load(s.state, int(slots[row]))
		}
		for i, arg := range args {
			s.operands[i].Gather(arg, rows)
		}
		next, err := s.take(s.transition, len(args))
		if err != nil {
			return err
		}
		for i, row := range rows {
			s.save(int(slots[row]), next, i, 1)
		}
	}
	return s.ctx.Err()
}

func (s *userStates) AddRange(slot int, args []*vector.Vector, lo, hi int) error {
	for ; lo < hi && s.startsWithInput(slot); lo++ {
		if !skips(s.steps.Transition, args, lo) {
			s.save(slot, args[0], lo, 1)
		}
	}
	s.state.Reset()
	s.load(s.state, slot)
	var added int64
	for row := lo; row < hi; row++ {
		if skips(s.steps.Transition, args, row) {
			continue
		}
		if err := s.advance(s.transition, args, row); err != nil {
			return err
		}
		if s.inverse != nil && s.state.IsNull(0) {
			return pgerr.New(pgerr.NullValueNotAllowed, "moving-aggregate transition function must not return null")
		}
		added++
	}
	if added > 0 {
		s.save(slot, s.state, 0, added)
	}
	return s.ctx.Err()
}

// advance replaces s.state, which has one row, by the result of a step.
func (s *userStates) advance(step *Program, args []*vector.Vector, row int) error {
	for i, arg := range args {
		s.operands[i].View(arg, row, row+1)
	}
	next, err := s.take(step, len(args))
	if err != nil {
		return err
	}
	s.spare.Reset()
	s.spare.AppendRow(next, 0)
	s.state, s.spare = s.spare, s.state
	return nil
}

func (s *userStates) Remove(slot int, args []*vector.Vector, row int) (ok bool, _ error) {
	switch {
	case skips(s.steps.Inverse, args, row):
		return true, nil
	case s.slots[slot].rows <= 1:
		s.Clear(slot)
		return true, nil
	}
	s.state.Reset()
	s.load(s.state, slot)
	err := s.advance(s.inverse, args, row)
	if err != nil || s.state.IsNull(0) {
		return false, err
	}
	s.save(slot, s.state, 0, -1)
	return true, nil
}

func (s *userStates) Merge(slot int, from function.States, fromSlot int) error {
	other := from.(*userStates)
	gained := other.slots[fromSlot].rows
	if gained == 0 {
		return nil
	}
	s.spare.Reset()
	other.load(s.spare, fromSlot)
	if s.slots[slot].rows == 0 {
		s.save(slot, s.spare, 0, gained)
		return nil
	}
	if s.combine == nil {
		return pgerr.Internal("an aggregate with no combining function was merged")
	}
	s.state.Reset()
	s.load(s.state, slot)
	s.in.Rows, s.in.Columns = 1, append(s.in.Columns[:0], s.state, s.spare)
	results, err := s.combine.Eval(&s.in)
	if err == nil {
		s.save(slot, results[0], 0, gained)
	}
	return err
}

func (s *userStates) Result(slot int, out *vector.Vector) error {
	if s.final == nil {
		s.load(out, slot)
		return nil
	}
	s.state.Reset()
	s.load(s.state, slot)
	value, err := s.take(s.final, 0)
	if err == nil {
		out.AppendRow(value, 0)
	}
	return err
}
