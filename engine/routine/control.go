package routine

import (
	"fmt"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/plpgsql"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// jump says where control goes after a statement.
type jump uint8

const (
	onward jump = iota
	// exits and continues go to frame.leaving.
	exits
	continues
	returns
)

func (f *frame) runProcedural() error {
	f.rowCount, f.handling = 0, nil
	f.setFound(false)
	for slot := len(f.definition.Params); slot < f.tree.Found.Slot; slot++ {
		f.putNull(slot)
	}
	next, err := f.statement(f.tree.Body)
	switch {
	case err != nil:
	case next == returns:
	case f.emit != nil || len(f.outputs) > 0 || f.result.Type == types.Void:
		_, err = f.giveResult(&plpgsql.Return{})
	default:
		f.at = plpgsql.At{}
		err = pgerr.New(pgerr.FunctionExecutedNoReturnStatement, "control reached end of function without RETURN")
	}
	if err != nil {
		return withContext(err, f.place())
	}
	return nil
}

// place is the frame's line in the context of an error.
func (f *frame) place() string {
	routine := "PL/pgSQL function " + f.signature()
	switch {
	case f.at.Line == 0:
		return routine
	case f.phase != "":
		return fmt.Sprintf("%s line %d %s", routine, f.at.Line, f.phase)
	}
	return fmt.Sprintf("%s line %d at %s", routine, f.at.Line, f.at.What)
}

func (f *frame) statements(list []plpgsql.Statement) (jump, error) {
	for _, s := range list {
		next, err := f.statement(s)
		if next != onward || err != nil {
			return next, err
		}
	}
	return onward, nil
}

// statement leaves f.at as it was, unless it fails.
func (f *frame) statement(statement plpgsql.Statement) (next jump, err error) {
	outer := f.at
	f.at, f.phase = *statement.Place(), ""
	switch s := statement.(type) {
	case *plpgsql.Assign:
		err = f.assign(s)
	case *plpgsql.Branch:
		next, err = f.branch(s)
	case *plpgsql.Return:
		next, err = f.giveResult(s)
	case *plpgsql.Block:
		next, err = f.block(s)
	case *plpgsql.Loop:
		next, err = f.loop(s)
	case *plpgsql.ForRange:
		next, err = f.forRange(s)
	case *plpgsql.ForRows:
		next, err = f.forRows(s)
	case *plpgsql.ForEach:
		next, err = f.forEach(s)
	case *plpgsql.Exit:
		next, err = f.exit(s)
	default:
		err = f.command(statement)
	}
	if err == nil {
		f.at = outer
	}
	return next, err
}

func (f *frame) assign(s *plpgsql.Assign) error {
	var to valueType
	var part *plpgsql.Target
	switch {
	case s.Value.Form == plpgsql.Assignment:
		part = &s.Target
	case s.Target.Field == "":
		to = f.slots[s.Target.Variable.Slot]
	}
	value, t, err := f.evaluate(s.Value, part, to)
	if err != nil {
		return err
	}
	return f.store(s.Target, value, t)
}

// initialize gives a declared variable its first value.
func (f *frame) initialize(v *plpgsql.Variable) error {
	declared := f.slots[v.Slot]
	f.held[v.Slot] = declared
	f.putNull(v.Slot)
	switch {
	case v.Default != nil:
		return f.assign(&plpgsql.Assign{Target: plpgsql.Target{Variable: v}, Value: v.Default})
	case declared.Base != nil:
		_, err := f.convert(f.row.Columns[v.Slot], plain(declared.Underlying()), declared)
		return err
	}
	return nil
}

func (f *frame) block(b *plpgsql.Block) (next jump, err error) {
	for _, v := range b.Declared {
		f.at.Line, f.phase = v.Line, "during statement block local variable initialization"
		if err := f.initialize(v); err != nil {
			return onward, err
		}
	}
	f.at, f.phase = b.At, ""
	if b.Handlers == nil {
		next, err = f.statements(b.Body)
	} else {
		next, err = f.guarded(b)
	}
	if next == exits && f.leaving == b.Label {
		next = onward
	}
	return next, err
}

func (f *frame) guarded(b *plpgsql.Block) (next jump, err error) {
	err = f.host.Guard(func() (err error) {
		next, err = f.statements(b.Body)
		return err
	})
	if err == nil || f.context.Err() != nil { // A statement that was cancelled cannot go on.
		return next, err
	}
	for _, handler := range b.Handlers {
		if !handler.Catches(pgerr.From(err).Code) {
			continue
		}
		outer, outerAt := f.handling, f.caughtAt
		defer func() { f.handling, f.caughtAt = outer, outerAt }()
		caught := pgerr.From(withContext(err, f.place()))
		f.handling, f.caughtAt = caught, f.at
		f.at = b.At
		f.put(b.State.Slot, vector.OfStrings(string(caught.Code)), 0)
		f.put(b.Message.Slot, vector.OfStrings(caught.Message), 0)
		return f.statements(handler.Body)
	}
	return onward, err
}

func (f *frame) branch(s *plpgsql.Branch) (jump, error) {
	if s.Subject != nil {
		if err := f.assign(&plpgsql.Assign{Target: plpgsql.Target{Variable: s.Held}, Value: s.Subject}); err != nil {
			return onward, err
		}
	}
	for _, arm := range s.Arms {
		chosen, err := f.holds(arm.Condition)
		if err != nil {
			return onward, err
		}
		if chosen {
			return f.statements(arm.Body)
		}
	}
	if s.MustMatch {
		return onward, pgerr.New(pgerr.CaseNotFound, "case not found").WithHint("CASE statement is missing ELSE part.")
	}
	return f.statements(s.Else)
}

func (f *frame) exit(s *plpgsql.Exit) (jump, error) {
	if s.When != nil {
		leaves, err := f.holds(s.When)
		if !leaves {
			return onward, err
		}
	}
	f.leaving = s.Label
	if s.Continue {
		return continues, nil
	}
	return exits, nil
}

// iterate runs the body of a loop once. If the loop is over, it returns where control goes after it.
func (f *frame) iterate(loop *plpgsql.Loop) (over bool, next jump, err error) {
	if err := f.context.Err(); err != nil {
		return true, onward, err
	}
	next, err = f.statements(loop.Body)
	if (next == exits || next == continues) && f.leaving == loop.Label {
		return next == exits, onward, nil
	}
	return next != onward || err != nil, next, err
}

func (f *frame) loop(s *plpgsql.Loop) (jump, error) {
	for {
		if s.While != nil {
			goesOn, err := f.holds(s.While)
			if !goesOn {
				return onward, err
			}
		}
		over, next, err := f.iterate(s)
		if over {
			return next, err
		}
	}
}

func (f *frame) forRange(s *plpgsql.ForRange) (next jump, err error) {
	from, err := f.integer(s.From, "lower bound of FOR loop cannot be null")
	if err != nil {
		return onward, err
	}
	to, err := f.integer(s.To, "upper bound of FOR loop cannot be null")
	step := int64(1)
	if err == nil && s.Step != nil {
		step, err = f.integer(s.Step, "BY value of FOR loop cannot be null")
	}
	switch {
	case err != nil:
		return onward, err
	case step <= 0:
		return onward, pgerr.New(pgerr.InvalidParameterValue, "BY value of FOR loop must be greater than zero")
	case s.Reverse:
		step = -step
	}
	found := false
	for i, over := from, false; !over && inRange(i, to, s.Reverse); i += step {
		found = true
		f.putInt(s.Counter.Slot, i)
		over, next, err = f.iterate(&s.Loop)
	}
	f.setFound(found)
	return next, err
}

func inRange(i, end int64, reverse bool) bool { return reverse && i >= end || !reverse && i <= end }

func (f *frame) forRows(s *plpgsql.ForRows) (next jump, err error) {
	found := false
	outcome, failure := f.run(s.Source, func(fields []types.Field, rows *vector.Batch) error {
		found = true
		for row := range rows.Rows {
			err = f.storeRow(s.Targets, fields, rows, row)
			over := err != nil
			if !over {
				over, next, err = f.iterate(&s.Loop)
			}
			if over {
				return ErrEnough
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return onward, err
	case failure != nil:
		return onward, failure
	case !outcome.ReturnsRows:
		return onward, pgerr.New(pgerr.InvalidCursorDefinition, "cannot open a query that returns no rows as cursor")
	case !found:
		err = f.storeRow(s.Targets, outcome.Fields, nil, 0)
	}
	f.setFound(found)
	return next, err
}

func (f *frame) forEach(s *plpgsql.ForEach) (next jump, err error) {
	value, t, err := f.evaluate(s.Array, nil, valueType{})
	if err != nil {
		return onward, err
	}
	array, err := f.arrayToWalk(s, value, t)
	if err != nil {
		return onward, err
	}
	dims := array.Dims[len(array.Dims)-s.Slice:]
	size := 1
	for _, dim := range dims {
		size *= int(dim.Length)
	}
	piece := plain(t.Underlying().Elem)
	if s.Slice > 0 {
		piece = plain(t.Underlying())
	}
	for lo, over := 0, false; !over && lo < array.Elems.Len(); lo += size {
		value := array.Elems.Slice(lo, lo+size)
		if s.Slice > 0 {
			value = vector.OfStrings(string(types.PackArray(nil, value, dims...)))
		}
		if len(s.Targets) > 1 && piece.isRow() {
			fields, columns := unpack(piece, value, 0)
			err = f.storeRow(s.Targets, fields, &vector.Batch{Columns: columns, Rows: 1}, 0)
		} else {
			err = f.store(s.Targets[0], value, piece)
		}
		if err != nil {
			return onward, err
		}
		over, next, err = f.iterate(&s.Loop)
	}
	f.setFound(array.Elems.Len() > 0)
	return next, err
}

func (f *frame) arrayToWalk(s *plpgsql.ForEach, value *vector.Vector, t valueType) (*types.Array, error) {
	element := t.Underlying().Elem
	if value.IsNull(0) {
		return nil, pgerr.New(pgerr.NullValueNotAllowed, "FOREACH expression must not be null")
	}
	if element == nil {
		return nil, pgerr.New(pgerr.DatatypeMismatch, "FOREACH expression must yield an array, not type %s", t.Type)
	}
	array := new(types.Array)
	array.Unpack(element, value.Clone().Bytes(0))
	intoArray := f.slots[s.Targets[0].Variable.Slot].Underlying().Elem != nil
	switch {
	case s.Slice > len(array.Dims):
		return nil, pgerr.New(pgerr.ArraySubscriptError, "slice dimension (%d) is out of the valid range 0..%d", s.Slice, len(array.Dims))
	case s.Slice > 0 && !intoArray:
		return nil, pgerr.New(pgerr.DatatypeMismatch, "FOREACH ... SLICE loop variable must be of an array type")
	case s.Slice == 0 && intoArray:
		return nil, pgerr.New(pgerr.DatatypeMismatch, "FOREACH loop variable must not be of an array type")
	}
	return array, nil
}

// giveResult is RETURN and RETURN NEXT.
func (f *frame) giveResult(s *plpgsql.Return) (next jump, err error) {
	switch {
	case s.Value != nil:
		err = f.yieldExpression(s)
	case f.emit != nil && !s.Next:
	case len(f.outputs) == 0:
		f.out.AppendString("") // The one value of void.
	case len(f.outputs) == 1 && !f.definition.Procedure:
		slot := f.outputs[0]
		err = f.yieldConverted(f.row.Columns[slot], f.held[slot])
	default:
		values := &vector.Batch{Rows: 1}
		for _, slot := range f.outputs {
			values.Columns = append(values.Columns, f.row.Columns[slot])
		}
		err = f.yieldFields(f.result.fields, values)
	}
	if s.Next {
		return onward, err
	}
	return returns, err
}

func (f *frame) yieldExpression(s *plpgsql.Return) error {
	value, t, err := f.evaluate(s.Value, nil, f.result)
	if err != nil {
		return err
	}
	switch {
	case !f.result.isRow():
	case value.IsNull(0):
		value, t = vector.OfNulls(vector.Bytes, 1), plain(f.result.Underlying())
	case !t.isRow():
		return pgerr.New(pgerr.DatatypeMismatch, "cannot return non-composite value from function returning composite type")
	case f.result.fields != nil:
		fields, columns := unpack(t, value, 0)
		if err := matchFields(fields, f.result.fields, "returned record type does not match expected record type"); err != nil {
			return err
		}
		return f.yieldFields(fields, &vector.Batch{Columns: columns, Rows: 1})
	}
	return f.yieldConverted(value, t)
}
