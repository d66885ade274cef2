package routine

import (
	"slices"
	"strings"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/plpgsql"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// frame is the state of one call.
type frame struct {
	*Program
	host Host
	pool *Pool

	// row has a column for each variable. A new value is built in the spare vector, which then changes
	// places with the old one, since it may be made of that.
	row   vector.Batch
	spare []*vector.Vector
	// held is the type of each variable's value.
	held []valueType

	// out takes the result of a function that returns no set. The rows of a set gather in pending.
	out     *vector.Vector
	pending vector.Batch
	emit    flow.Emit

	// context is the one for which evaluators and converters were compiled.
	context    *eval.Context
	evaluators []*evaluator
	converters map[conversion]*eval.Program

	// at is the running statement, and phase, if set, says what is being done instead.
	at    plpgsql.At
	phase string
	// leaving is the label that an EXIT or a CONTINUE is on its way to.
	leaving  *plpgsql.Label
	rowCount int64
	// handling is the error that the innermost handler has caught, and caughtAt where it arose.
	handling *pgerr.Error
	caughtAt plpgsql.At
	lanes    laneMachine
}

func newFrame(host Host, pool *Pool, p *Program) *frame {
	f := &frame{Program: p, host: host, pool: pool, held: slices.Clone(p.slots)}
	f.row.Rows = 1
	for _, t := range p.slots {
		kind := vector.Bytes
		if t.Type != nil {
			kind = t.Kind
		}
		f.row.Columns = append(f.row.Columns, vector.OfNulls(kind, 1))
		f.spare = append(f.spare, vector.New(kind))
	}
	f.evaluators = make([]*evaluator, len(p.variants))
	return f
}

// call runs the routine on one row of arguments.
func (f *frame) call(args []*vector.Vector, row int) error {
	f.refresh()
	if err := f.context.Err(); err != nil {
		return err
	}
	for i, slot := range f.inputs {
		f.put(slot, args[i], row)
		if f.slots[slot].Type == types.Record {
			f.held[slot] = shapeOf(f.slots[slot], args[i], row)
		}
	}
	for _, slot := range f.outputs {
		if mode := f.definition.Params[slot].Mode; mode != plan.InOut {
			f.putNull(slot)
		}
	}
	if f.tree == nil {
		return f.runSQL()
	}
	return f.runProcedural()
}

// refresh drops what was compiled for a context that no longer holds.
func (f *frame) refresh() {
	current := f.host.Context()
	if current != f.context {
		f.context = current
		clear(f.evaluators)
		clear(f.converters)
	}
}

// put copies a value, which has the variable's type, into its slot.
func (f *frame) put(slot int, value *vector.Vector, row int) {
	next := f.spare[slot]
	next.Reset()
	next.Kind = value.Kind
	next.AppendRow(value, row)
	f.spare[slot], f.row.Columns[slot] = f.row.Columns[slot], next
}

func (f *frame) putNull(slot int) {
	own := f.row.Columns[slot]
	own.Reset()
	own.AppendNull()
}

func (f *frame) putInt(slot int, value int64) {
	own := f.row.Columns[slot]
	own.Reset()
	own.AppendInt(value)
}

func (f *frame) setFound(found bool) {
	own := f.row.Columns[f.tree.Found.Slot]
	own.Reset()
	own.AppendBool(found)
}

// shapeOf completes the type of a record with the fields that its value has.
func shapeOf(t valueType, value *vector.Vector, row int) valueType {
	if t.Type != types.Record || value.IsNull(row) {
		return t
	}
	var record types.Row
	record.Unpack(types.Record, value.Bytes(row))
	t.fields = record.Fields
	for i := range t.fields {
		t.fields[i].Mod = types.NoMod
	}
	return t
}

// withContext adds a line to the context of an error.
func withContext(err error, line string) error {
	failure := *pgerr.From(err)
	if failure.Code == pgerr.QueryCanceled && failure.Where == "" && !pgerr.Is(err, pgerr.QueryCanceled) {
		return err // The session knows why it was stopped.
	}
	failure.Where = strings.TrimPrefix(failure.Where+"\n"+line, "\n")
	return &failure
}

// inQuery says in which text an error arose: by its position if it has one, and otherwise as context.
// The statement was parsed with a prefix of some bytes before the text.
func inQuery(err error, text string, prefix int, context string) error {
	failure := *pgerr.From(err)
	switch {
	case failure.Position > 0:
		failure.InternalQuery, failure.InternalPosition = text, max(failure.Position-prefix, 1)
		failure.Position = 0
		return &failure
	case context == "":
		return err
	}
	return withContext(err, context+` "`+text+`"`)
}
