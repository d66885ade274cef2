package engine

import (
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// The bits of DeclareCursorStmt.Options.
const (
	cursorBinary   = 0x01
	cursorScroll   = 0x02
	cursorNoScroll = 0x04
	cursorHold     = 0x20
)

// declare opens a cursor.
func (r *run) declare(stmt *pg.DeclareCursorStmt) error {
	s := r.session
	switch {
	case stmt.Options&cursorScroll != 0 && stmt.Options&cursorNoScroll != 0:
		return pgerr.New(pgerr.InvalidCursorDefinition, "cannot specify both SCROLL and NO SCROLL")
	case stmt.Options&cursorHold == 0 && !r.inBlock():
		return errOutsideBlock("DECLARE CURSOR")
	case stmt.Query.GetSelectStmt().GetIntoClause() != nil:
		return pgerr.New(pgerr.SyntaxError, "DECLARE CURSOR cannot specify INTO")
	}
	query := r.statement.inner(stmt.Query)
	p := s.newPortal(stmt.Portalname, query, r.params)
	p.opened-- // It belongs to this statement, which has been counted.
	return s.openCursor(p, stmt.Options)
}

// openCursor starts a portal as a cursor, with the options of DECLARE.
func (s *Session) openCursor(p *portal, options int32) error {
	p.holdable, p.scrollable = options&cursorHold != 0, options&cursorScroll != 0
	if err := s.register(p); err != nil {
		return err
	}
	if err := p.start(); err != nil {
		return err
	}
	p.shape.Formats = Formats{options&cursorBinary != 0}
	mustStore := p.holdable || p.scrollable
	if options&cursorNoScroll == 0 && !p.run.plan.Writes && scrollsUnasked(p.run.plan.Root) {
		p.scrollable = true
	}
	if mustStore {
		return p.store()
	}
	return nil
}

// scrollsUnasked reports whether PostgreSQL could run such a plan backward, and so needs no SCROLL.
func scrollsUnasked(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Project:
		return scrollsUnasked(n.Input)
	case *plan.Filter:
		return scrollsUnasked(n.Input)
	case *plan.Limit:
		return scrollsUnasked(n.Input)
	case *plan.With:
		return scrollsUnasked(n.Input)
	case *plan.SetOp:
		return n.Operator == plan.Union && !slices.ContainsFunc(n.Branches, func(b plan.Node) bool { return !scrollsUnasked(b) })
	case *plan.Values:
		return len(n.Rows) > 1
	case *plan.Scan, *plan.FunctionScan, *plan.SharedScan, *plan.Sort:
		return true
	}
	return false
}

// rewind makes a cursor that has streamed so far able to move back. It computes the rows again, from
// the same snapshot, so that the many cursors which only go forward need keep none.
func (p *portal) rewind() error {
	streamed, isStream := p.rows.(*stream)
	if !isStream {
		return nil
	}
	position := streamed.tell()
	streamed.close()
	rows, err := p.run.executor().Open(p.run.plan.Root)
	if err != nil {
		return err
	}
	p.rows = &stream{source: rows}
	if err := p.store(); err != nil {
		return err
	}
	return p.rows.seek(position)
}

// readElsewhere reports whether an open portal other than r's, or a statement that r is inside, is using a table.
func (r *run) readElsewhere(table types.OID) (found bool) {
	others := slices.Clone(r.session.routines.callers)
	for _, p := range r.session.portals {
		others = append(others, p.run)
	}
	for _, other := range others {
		if other == nil || other == r {
			continue
		}
		if other.plan == nil {
			continue
		}
		plan.EachNode(other.plan.Root, func(node plan.Node) {
			switch node := node.(type) {
			case *plan.Scan:
				found = found || node.Table.OID == table
			case *plan.Modify:
				found = found || node.Table.OID == table
			}
		})
	}
	return found
}

// store computes the rest of a portal's rows, and lets go of its snapshot.
func (p *portal) store() error {
	r, computed := p.run, p.rows
	stored := p.session.engine.newStoredRows()
	p.rows = stored
	defer p.dropRun()
	defer computed.close()
	_, err := computed.read(allRows, func(b *vector.Batch) error {
		if err := r.query.Err(); err != nil {
			return err
		}
		return stored.add(b)
	})
	return err
}

// fetchShape returns the shape of the rows of a FETCH or a MOVE.
func (s *Session) fetchShape(stmt *pg.FetchStmt) Shape {
	if p := s.portals[stmt.Portalname]; p != nil && !stmt.Ismove {
		return p.shape
	}
	return Shape{}
}

// fetch runs FETCH and MOVE.
func (r *run) fetch(stmt *pg.FetchStmt) (result, error) {
	s := r.session
	p, err := s.portal("cursor", stmt.Portalname)
	if err == nil {
		err = p.start()
	}
	if err != nil {
		return result{}, err
	}
	tag := commandTag{"FETCH", true}
	if stmt.Ismove {
		tag.text = "MOVE"
	}
	return result{tag, s.fetchShape(stmt), &stream{source: flow.Generate(func(emit flow.Emit) error {
		if p.rows == nil {
			return nil
		}
		p.failed = true
		err := p.move(stmt.Direction, stmt.HowMany, emit)
		p.failed = err != nil
		return err
	})}}, nil
}

// move emits the rows that a FETCH asks for.
func (p *portal) move(direction pg.FetchDirection, count int64, emit flow.Emit) error {
	position := p.rows.tell()
	if direction == pg.FetchDirection_FETCH_BACKWARD {
		direction, count = pg.FetchDirection_FETCH_FORWARD, -count
	}
	if direction == pg.FetchDirection_FETCH_FORWARD && count > 0 {
		_, err := p.rows.read(count, emit)
		return err
	}
	target := position + min(count, math.MaxInt64-position)
	if direction == pg.FetchDirection_FETCH_ABSOLUTE {
		target = count
	}
	if target <= position && (position > 0 || target < 0) {
		if !p.scrollable {
			return errForwardOnly
		}
		if err := p.rewind(); err != nil {
			return err
		}
	}
	switch {
	case direction == pg.FetchDirection_FETCH_FORWARD && count < 0:
		return p.rows.(*storedRows).readBackward(-count, emit)
	case direction == pg.FetchDirection_FETCH_ABSOLUTE && count < 0:
		target = p.rows.(*storedRows).len() + 1 + count
	}
	if target <= 0 {
		return p.rows.seek(0)
	}
	if err := p.rows.seek(target - 1); err != nil {
		return err
	}
	_, err := p.rows.read(1, emit)
	return err
}

// closeCursor runs CLOSE, and returns the command tag.
func (r *run) closeCursor(name string) (string, error) {
	s := r.session
	if name == "" {
		s.closePortals(func(p *portal) bool { return p.run != r })
		return "CLOSE CURSOR ALL", nil
	}
	_, err := s.portal("cursor", name)
	s.ClosePortal(name)
	return "CLOSE CURSOR", err
}
