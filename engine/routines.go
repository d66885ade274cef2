package engine

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/orieldb/oriel/engine/routine"
	"github.com/orieldb/oriel/engine/settings"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// routineHost is a session as the routines that run in it see it. It implements routine.Host.
//
// Routines run one at a time, each inside its caller: a statement that calls any has one worker, and
// the calling run's mutex keeps out whatever else it may do in parallel.
type routineHost struct {
	session  *Session
	programs programCache

	// root is the statement that called the outermost routine, or nil if none is running.
	root  *run
	depth int
	// callers has the statement that called each running routine.
	callers []*run
	call    callState
	// epoch changes with the catalog and with the transaction.
	epoch int
	// cursors counts those that were opened with no name.
	cursors int
}

// callState is what the innermost routine may do.
type callState struct {
	// readOnly is set for a routine that is not volatile. All its statements read through view, which is
	// its caller's, unless ownsView is set: then it is taken when it is first needed.
	readOnly, ownsView bool
	view               *kv.View
	// mayFinish allows COMMIT and ROLLBACK, unless guarded is set inside a block that has handlers.
	mayFinish, guarded bool
}

// routineState is what a statement keeps for the routines that it calls.
type routineState struct {
	pool routine.Pool
	// contexts serve expressions, one for each state of the settings that has been met in this epoch.
	contexts []expressionContext
	epoch    int
}

// expressionContext is a run that lasts for many expressions. It holds nothing but its view, so an
// expression that is still being evaluated can do without it.
type expressionContext struct {
	run *run
	ctx *eval.Context
}

const mostContexts = 4

func (state *routineState) dropContexts() {
	for _, each := range state.contexts {
		each.run.data.View.Release()
	}
	state.contexts = nil
}

// expire says that the catalog or the transaction may have changed.
func (h *routineHost) expire() { h.epoch++ }

func (h *routineHost) current() expressionContext {
	s, state := h.session, &h.root.routines
	if state.epoch != h.epoch {
		state.epoch = h.epoch
		state.dropContexts()
	}
	for _, each := range state.contexts {
		if each.run.settings == s.settings.Current {
			return each
		}
	}
	if len(state.contexts) == mostContexts {
		state.dropContexts()
	}
	r := s.newBareRun(new(prepared), nil)
	r.nested, r.evaluates = true, true
	r.query = h.root.query
	r.query.Env = &r.env
	state.contexts = append(state.contexts, expressionContext{r, r.executor().Context()})
	return state.contexts[len(state.contexts)-1]
}

// view returns the snapshot of a routine that is not volatile.
func (h *routineHost) view() *kv.View {
	if h.call.view == nil {
		h.call.view = h.session.txn.store.View()
	}
	return h.call.view
}

func (h *routineHost) releaseView() {
	if h.call.ownsView && h.call.view != nil {
		h.call.view.Release()
		h.call.view = nil
	}
}

func (h *routineHost) Context() *eval.Context { return h.current().ctx }

func (h *routineHost) Planner() *planner.Planner { return h.current().run.planner }

func (h *routineHost) Parse(text string) ([]*parser.Statement, error) { return h.session.parse(text) }

func (h *routineHost) Prepare(statement planner.BodyStatement, body *planner.Body, params []*types.Type) routine.Prepared {
	p := &prepared{syntax: statement.Syntax, node: statement.Node, body: body, params: params, simple: true}
	return &nestedStatement{prepared: p, host: h}
}

func (h *routineHost) Guard(body func() error) error {
	s, wasGuarded := h.session, h.call.guarded
	t := s.txn
	point := savepoint{store: t.store.Savepoint(), settings: s.settings, executed: math.MaxInt}
	t.savepoints = append(t.savepoints, point)
	older := maps.Clone(s.portals)
	h.call.guarded = true
	defer func(count int) { t.savepoints, h.call.guarded = t.savepoints[:count], wasGuarded }(len(t.savepoints) - 1)
	epoch := h.epoch
	err := body()
	if err != nil {
		s.closePortals(func(p *portal) bool { return older[p.name] != p })
		s.undoTo(point)
		if epoch != h.epoch {
			h.expire()
		}
	}
	return err
}

func (h *routineHost) Finish(commit, chain bool) (err error) {
	s := h.session
	switch verb := map[bool]string{true: "commit", false: "roll back"}[commit]; {
	case !h.call.mayFinish:
		return pgerr.New(pgerr.InvalidTransactionTermination, "invalid transaction termination")
	case h.call.guarded:
		return pgerr.New(pgerr.InvalidTransactionTermination, "cannot %s while a subtransaction is active", verb)
	}
	ended := s.settings.Current
	if commit {
		err = s.commit()
	} else {
		s.rollback()
	}
	next := s.ensureTransaction()
	next.start, next.executed = time.Now(), 1
	if chain {
		s.settings.KeepCharacteristics(ended)
	}
	h.expire()
	// The CALL itself goes on in the new transaction, and must not keep old rows alive for as long as it runs.
	h.root.txn = next
	h.root.data.View.Release()
	for _, p := range s.portals {
		if p.run == h.root {
			p.txn, p.opened = next, 0
		}
	}
	return err
}

var messageLevels = []string{"debug5", "debug4", "debug3", "debug2", "debug1", "log"}

func (h *routineHost) Notify(level string, notice *pgerr.Error) {
	s := h.session
	least := slices.Index(messageLevels, h.Setting("client_min_messages"))
	switch level {
	case "notice":
		s.notify(notice, Notice)
	case "warning":
		s.notify(notice, Warning)
	case "info":
		s.client.Notice("INFO", notice)
	case "log":
		s.log().Info("message from a routine", "message", clip(notice.Message))
		if least >= 0 {
			s.client.Notice("LOG", notice)
		}
	case "debug":
		if least >= 0 && messageLevels[least] != "log" {
			s.client.Notice("DEBUG", notice)
		}
	}
}

func (h *routineHost) Setting(name string) string {
	p, _ := settings.Lookup(name)
	return h.session.settings.Current.Raw(p)
}
