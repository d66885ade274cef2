package engine

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/engine/ddl"
	"github.com/orieldb/oriel/engine/routine"
	"github.com/orieldb/oriel/internal/overflow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/plpgsql"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// nestedStatement is a statement inside a routine. It implements routine.Prepared.
type nestedStatement struct {
	*prepared
	host *routineHost
	// fields describes the rows of described, the plan that ran last.
	fields    []types.Field
	described *plan.Plan
}

// newNestedRun starts a statement inside the running routine. It stops with the statement that called that.
func (h *routineHost) newNestedRun(statement *prepared, params []*vector.Vector) *run {
	r := h.session.newRunUnder(h.root.query.Context, statement, params)
	r.nested, r.start = true, time.Now()
	if h.call.readOnly {
		r.lentView = h.view()
	}
	return r
}

func (n *nestedStatement) Plan() (*plan.Plan, error) {
	if !isPlannable(n.node) && n.node.GetCallStmt() == nil {
		return nil, nil
	}
	r := n.host.newNestedRun(n.prepared, nil)
	defer r.close()
	err := r.analyze(n.prepared)
	return r.plan, r.locate(err)
}

func (n *nestedStatement) Run(params []*vector.Vector, emit routine.Emit) (routine.Outcome, error) {
	switch node := n.node; {
	case node.GetTransactionStmt() != nil:
		return routine.Outcome{}, pgerr.New(pgerr.FeatureNotSupported, "unsupported transaction command in a routine")
	case node.GetCopyStmt() != nil && node.GetCopyStmt().Filename == "":
		return routine.Outcome{}, pgerr.New(pgerr.FeatureNotSupported, "cannot COPY to/from client in a routine")
	}
	for {
		outcome, again, err := n.attempt(params, emit)
		if !again {
			return outcome, err
		}
	}
}

// attempt runs the statement once. It must be run again if DDL committed while it waited for a lock.
func (n *nestedStatement) attempt(params []*vector.Vector, emit routine.Emit) (outcome routine.Outcome, again bool, err error) {
	r := n.host.newNestedRun(n.prepared, params)
	defer r.close()
	if err := r.analyze(n.prepared); err != nil {
		return outcome, false, r.locate(err)
	}
	if err := n.host.refuseEffects(r); err != nil {
		return outcome, false, err
	}
	if ddl.Handles(n.node) && n.host.insideDefinition() {
		return outcome, false, pgerr.Unsupported("%s in a routine that ALTER TABLE, CREATE INDEX or COPY has called", commandName(n.node))
	}
	if ddl.Handles(n.node) || n.node.GetDiscardStmt() != nil {
		defer n.host.expire()
	}
	result, err := r.execute(n.prepared)
	if errors.Is(err, catalog.ErrStale) && r.query.Err() == nil {
		r.txn.store.Undo(r.savepoint)
		return outcome, true, nil
	}
	if err != nil {
		return outcome, false, r.locate(err)
	}
	outcome = routine.Outcome{ReturnsRows: result.shape.ReturnsRows, Fields: n.fieldsOf(r.plan, result.shape)}
	if isPlannable(n.node) || n.node.GetCallStmt() != nil {
		outcome.Plan = r.plan
	}
	if result.rows == nil {
		outcome.Count, _ = strconv.ParseInt(result.tag.text[strings.LastIndexByte(result.tag.text, ' ')+1:], 10, 64)
		return outcome, false, nil
	}
	defer result.rows.close()
	outcome.Count, err = readInto(r, result.rows, outcome.Fields, emit)
	return outcome, false, err
}

// readInto gives emit, which may be nil, as many rows as it wants, and counts them.
func readInto(r *run, rows rowReader, fields []types.Field, emit routine.Emit) (count int64, _ error) {
	_, err := rows.read(allRows, func(b *vector.Batch) error {
		count += int64(b.Rows)
		if err := r.query.Err(); err != nil || emit == nil {
			return err
		}
		b, err := overflow.OnHeap(b)
		if err != nil {
			return err
		}
		return emit(fields, b)
	})
	if errors.Is(err, routine.ErrEnough) {
		return count, nil
	}
	return count, err
}

// fieldsOf describes a result. Unlike its shape, it does not reduce domains to their base types.
func (n *nestedStatement) fieldsOf(planned *plan.Plan, shape Shape) []types.Field {
	if planned != nil && planned == n.described {
		return n.fields
	}
	n.fields, n.described = make([]types.Field, len(shape.Columns)), planned
	for i, column := range shape.Columns {
		n.fields[i] = types.Field{Name: column.Name, Type: column.Type, Mod: column.Mod}
		if isPlannable(n.node) {
			n.fields[i].Type, n.fields[i].Mod = planned.Columns[i].Of, planned.Columns[i].Mod
		}
	}
	return n.fields
}

// insideDefinition reports whether a statement is running that holds the description of a table, and no plan of it.
func (h *routineHost) insideDefinition() bool {
	return slices.ContainsFunc(h.callers, func(r *run) bool {
		node := r.statement.node
		return node.GetAlterTableStmt() != nil || node.GetIndexStmt() != nil || node.GetCopyStmt().GetRelation() != nil
	})
}

// refuseEffects lets a routine that is not volatile only read.
func (h *routineHost) refuseEffects(r *run) error {
	var command string
	switch node := r.statement.node; {
	case !h.call.readOnly:
		return nil
	case !isPlannable(node):
		command = commandName(node)
	case !r.plan.Writes:
		return nil
	case r.plan.Command == "SELECT":
		command = "SELECT FOR UPDATE"
	default:
		command = r.plan.Command
	}
	return pgerr.New(pgerr.FeatureNotSupported, "%s is not allowed in a non-volatile function", command)
}

func (n *nestedStatement) Open(name string, scroll plpgsql.Scroll, params []*vector.Vector) (string, error) {
	s := n.host.session
	if !isPlannable(n.node) {
		return "", pgerr.New(pgerr.InvalidCursorDefinition, "cannot open %s query as cursor", commandName(n.node))
	}
	if s.portals[name] != nil && name != "" {
		return "", pgerr.New(pgerr.DuplicateCursor, `cursor "%s" already in use`, name)
	}
	for taken := name == ""; taken; taken = s.portals[name] != nil {
		n.host.cursors++
		name = fmt.Sprintf("<unnamed portal %d>", n.host.cursors)
	}
	p := s.newPortal(name, n.prepared, params)
	p.run = s.newRun(n.prepared, params)
	if n.host.call.readOnly {
		p.run.lentView = n.host.view()
	}
	err := p.run.analyze(n.prepared)
	if err == nil {
		err = n.host.refuseEffects(p.run)
	}
	if err != nil {
		p.close()
		return "", n.syntax.Locate(err)
	}
	options := map[plpgsql.Scroll]int32{plpgsql.Scrolls: cursorScroll, plpgsql.NoScroll: cursorNoScroll}[scroll]
	return name, s.openCursor(p, options)
}

// Fetch implements routine.Host.
func (h *routineHost) Fetch(cursor string, direction pg.FetchDirection, count int64, emit routine.Emit) (routine.Outcome, error) {
	r := h.newNestedRun(new(prepared), nil)
	defer r.close()
	result, err := r.fetch(&pg.FetchStmt{Portalname: cursor, Direction: direction, HowMany: count})
	if err != nil {
		return routine.Outcome{}, err
	}
	defer result.rows.close()
	outcome := routine.Outcome{ReturnsRows: true}
	for _, column := range result.shape.Columns {
		outcome.Fields = append(outcome.Fields, types.Field{Name: column.Name, Type: column.Type, Mod: column.Mod})
	}
	outcome.Count, err = readInto(r, result.rows, outcome.Fields, emit)
	return outcome, err
}

// CloseCursor implements routine.Host.
func (h *routineHost) CloseCursor(name string) error {
	p, err := h.session.portal("cursor", name)
	if err == nil && p.failed {
		return pgerr.New(pgerr.InvalidCursorState, `cannot drop active portal "%s"`, name)
	}
	h.session.ClosePortal(name)
	return err
}
