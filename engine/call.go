package engine

import (
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/engine/routine"
	"github.com/orieldb/oriel/engine/settings"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

const (
	// maxCallDepth bounds the routines that are running inside one another.
	maxCallDepth = 2000
	// callsPerStack is how many of those share a goroutine. Each can be as deep as a statement may be,
	// and a goroutine whose stack passes 1 GB ends the process.
	callsPerStack = 32
	// mostPrograms bounds what a session keeps compiled.
	mostPrograms = 1024
)

// program is a routine, compiled for the types of some calls.
type program struct {
	*routine.Program
	definition *plan.Routine
	// reads is what the definition, and the types of its variables, were read from.
	reads *catalog.Reads
	// inside is the settings with those of the routine laid over outside. Plans are kept for as long as
	// the settings are the same value, so it is made once.
	outside, inside *settings.Values
}

// programCache is by the routine's OID, and the types of the call.
type programCache map[string]*program

// programFor returns the compiled form of a function for a call site.
func (h *routineHost) programFor(objects *catalog.Catalog, f *function.Function, site *function.Call) (*program, error) {
	if known, ok := site.Scratch.(*program); ok {
		return known, nil
	}
	var key strings.Builder
	fmt.Fprintf(&key, "%d %p", f.OID, site.Result)
	for _, t := range site.ArgTypes {
		fmt.Fprintf(&key, " %p", t)
	}
	for _, column := range site.Columns {
		fmt.Fprintf(&key, " %q %p %d", column.Name, column.Type, column.Mod)
	}
	p := h.programs[key.String()]
	if p == nil || !objects.Agrees(p.reads) {
		p = new(program)
		// The caller may be recording reads of its own.
		own := objects.Copy()
		p.reads, _ = own.Record(func() error {
			p.definition = own.Routine(f.OID)
			return nil
		})
		if p.definition == nil {
			return nil, pgerr.New(pgerr.UndefinedFunction, "function with OID %d does not exist", f.OID)
		}
		if h.programs == nil || len(h.programs) == mostPrograms {
			h.programs = programCache{}
		}
		h.programs[key.String()] = p
	}
	site.Scratch = p
	return p, nil
}

// compile finishes a program inside its first call, under the routine's own settings.
func (h *routineHost) compile(p *program, site *function.Call) error {
	names := *h.Planner()
	own := h.current().run.data.Catalog.Copy()
	names.Catalog = own
	var compiled *routine.Program
	err := own.Extend(p.reads, func() (err error) {
		compiled, err = routine.Compile(h, &names, p.definition, site)
		return err
	})
	if err == nil {
		p.Program = compiled
	}
	return err
}

// enter runs work as a call of a routine by a statement, or by an expression of another routine.
func (r *run) enter(p *program, site *function.Call, mayFinish bool, work func(*routineHost) error) (err error) {
	h := &r.session.routines
	if h.depth == maxCallDepth {
		return pgerr.New(pgerr.StatementTooComplex, "stack depth limit exceeded").
			WithDetail("Routines may call one another %d deep.", maxCallDepth)
	}
	outer := h.call
	h.call = callState{readOnly: p.definition.Volatility != function.Volatile}
	switch {
	case !r.evaluates:
		h.call.view = r.data.View
	case outer.readOnly && outer.view != nil:
		h.call.view = outer.view
	default:
		h.call.ownsView = true
	}
	if mayFinish && !p.definition.SecurityDefiner && len(p.definition.Settings) == 0 {
		h.call.mayFinish, h.call.guarded = true, outer.guarded
	}
	if h.depth == 0 {
		h.root = r
	}
	h.depth++
	h.callers = append(h.callers, r)
	defer func() {
		h.releaseView()
		h.call = outer
		h.depth--
		h.callers = slices.Delete(h.callers, h.depth, h.depth+1)
		if h.depth == 0 {
			h.root = nil
		}
	}()
	restore, err := r.session.applySettings(p)
	if err != nil {
		return err
	}
	defer restore()
	if p.Program == nil {
		if err := h.compile(p, site); err != nil {
			return err
		}
	}
	if h.depth%callsPerStack == 0 {
		return onNewStack(func() error { return work(h) })
	}
	return work(h)
}

func onNewStack(work func() error) (err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer pgerr.Recover(&err)
		err = work()
	}()
	<-done
	return err
}

// applySettings lays a routine's settings over the session's, until the returned function is called.
func (s *Session) applySettings(p *program) (restore func(), err error) {
	outside := s.settings.Current
	if len(p.definition.Settings) == 0 && !p.definition.SecurityDefiner {
		return func() {}, nil
	}
	if p.outside != outside {
		inside := outside
		if p.definition.SecurityDefiner {
			inside = inside.As(p.definition.Owner)
		}
		for _, setting := range p.definition.Settings {
			name, value, _ := strings.Cut(setting, "=")
			inside, err = inside.With(name, value)
			if err != nil {
				return nil, err
			}
		}
		p.outside, p.inside = outside, inside
	}
	inside, before := p.inside, s.settings
	s.settings.Current = inside
	return func() {
		if s.settings.Current == inside {
			s.settings.Current = outside
			return
		}
		for _, setting := range p.definition.Settings {
			name, _, _ := strings.Cut(setting, "=")
			s.settings.Restore(before, name)
		}
		s.settings.Current = s.settings.Current.As(outside.Definer)
	}, nil
}

// exclusively keeps the other workers of a statement from the session while it runs a routine.
func (r *run) exclusively() (unlock func()) {
	if r.evaluates {
		return func() {} // It belongs to a routine, whose caller has seen to that.
	}
	r.mu.Lock()
	return r.mu.Unlock
}

func (c caller) CallRoutine(f *function.Function, site *function.Call) error {
	return c.callRoutine(f, site, false)
}

func (r *run) callRoutine(f *function.Function, site *function.Call, mayFinish bool) error {
	defer r.exclusively()()
	p, err := r.session.routines.programFor(r.snapshot().Catalog, f, site)
	if err != nil {
		return err
	}
	return r.callProgram(p, site, mayFinish)
}

func (r *run) callProgram(p *program, site *function.Call, mayFinish bool) error {
	return r.enter(p, site, mayFinish, func(h *routineHost) error { return h.root.routines.pool.Call(h, p.Program, site) })
}

// CallRoutineSet lets the routine finish before its rows go on, as what takes them may call another.
func (c caller) CallRoutineSet(f *function.Function, site *function.Call, row int, emit func(*vector.Batch) error) error {
	rows := c.session.engine.newStoredRows()
	defer rows.close()
	err := func() error {
		defer c.exclusively()()
		p, err := c.session.routines.programFor(c.snapshot().Catalog, f, site)
		if err != nil {
			return err
		}
		return c.enter(p, site, false, func(h *routineHost) error {
			return h.root.routines.pool.CallSet(h, p.Program, site, row, rows.add)
		})
	}()
	if err == nil {
		_, err = rows.read(allRows, emit)
	}
	return err
}

// mayFinish reports whether a CALL or a DO can end its transaction.
func (r *run) mayFinish() bool {
	if r.nested {
		return r.session.routines.call.mayFinish
	}
	return !r.txn.inBlock()
}

// callProcedure runs CALL. Its plan is that of a query of the arguments.
func (r *run) callProcedure(shape Shape) (result, error) {
	call, executor := r.plan.Procedure, r.executor()
	source, err := executor.Open(r.plan.Root)
	if err != nil {
		return result{}, err
	}
	var args vector.Batch
	err = source.Each(func(b *vector.Batch) error {
		args.Append(b, 0, b.Rows)
		return nil
	})
	source.Close()
	if err != nil {
		return result{}, err
	}
	site := eval.NewCall(executor.Context(), call)
	site.Args, site.Rows = args.Columns, 1
	if err := r.callRoutine(call.Function, site, r.mayFinish()); err != nil || !shape.ReturnsRows {
		return completed("CALL", err)
	}
	if site.Out.IsNull(0) {
		return result{}, pgerr.New(pgerr.DataException, "procedure returned null record")
	}
	var outputs types.Row
	outputs.Unpack(types.Record, site.Out.Bytes(0))
	row := &vector.Batch{Rows: 1}
	for i := range outputs.Values {
		row.Columns = append(row.Columns, &outputs.Values[i])
	}
	return result{commandTag{text: "CALL"}, shape, &stream{source: flow.OfBatches(row)}}, nil
}

// do runs DO.
func (r *run) do(stmt *pg.DoStmt) error {
	f := &function.Function{Name: "inline_code_block", Result: types.Void, Volatility: function.Volatile}
	block := &plan.Routine{Function: f, Language: plan.PLpgSQL}
	options := map[string]string{}
	for _, node := range stmt.Args {
		option := node.GetDefElem()
		if _, repeated := options[option.Defname]; repeated {
			return pgerr.New(pgerr.SyntaxError, "conflicting or redundant options").At(option.Location)
		}
		options[option.Defname] = parser.ValueText(option.Arg)
	}
	source, hasSource := options["as"]
	switch language, named := options["language"]; {
	case !hasSource:
		return pgerr.New(pgerr.SyntaxError, "no inline code specified")
	case language == "sql" || language == "internal" || language == "c":
		return pgerr.New(pgerr.FeatureNotSupported, `language "%s" does not support inline code execution`, language)
	case named && language != string(plan.PLpgSQL):
		return pgerr.New(pgerr.UndefinedObject, `language "%s" does not exist`, language)
	}
	block.Source = source
	site := eval.NewCall(r.executor().Context(), &plan.Call{Operation: plan.Op(types.Void), Function: f})
	site.Rows = 1
	defer r.exclusively()()
	err := r.callProgram(&program{definition: block, reads: new(catalog.Reads)}, site, r.mayFinish())
	return r.statement.syntax.LocateIn(err, source)
}
