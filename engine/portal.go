package engine

import (
	"errors"
	"strconv"
	"time"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// portal is a statement with its arguments, on its way to giving rows. A cursor is one too.
type portal struct {
	session   *Session
	name      string
	statement *prepared
	args      []*vector.Vector
	shape     Shape

	// txn is the transaction that opened the portal, as its statement number opened.
	txn     *transaction
	opened  int
	created time.Time

	holdable, scrollable bool

	// run is nil until there is something to hold.
	run     *run
	started bool
	// failed is set while the portal works, and so stays set after an error.
	failed bool
	tag    commandTag
	// rows is nil for a command.
	rows rowReader
}

// commandTag says what a statement did.
type commandTag struct {
	text string
	// counted tags end in the number of rows that the statement yields.
	counted bool
}

func (t commandTag) with(rows int64) string {
	if t.counted {
		return t.text + " " + strconv.FormatInt(rows, 10)
	}
	return t.text
}

func (s *Session) newPortal(name string, statement *prepared, args []*vector.Vector) *portal {
	t := s.ensureTransaction()
	return &portal{session: s, name: name, statement: statement, args: args, txn: t, opened: t.executed, created: time.Now()}
}

// register makes a portal known by its name.
func (s *Session) register(p *portal) error {
	if s.portals[p.name] != nil {
		return pgerr.New(pgerr.DuplicateCursor, `cursor "%s" already exists`, p.name)
	}
	s.portals[p.name] = p
	return nil
}

// portal finds a portal, which an error calls by the given noun.
func (s *Session) portal(noun, name string) (*portal, error) {
	if p := s.portals[name]; p != nil {
		return p, nil
	}
	return nil, pgerr.New(pgerr.InvalidCursorName, `%s "%s" does not exist`, noun, name)
}

func (s *Session) closePortals(doomed func(*portal) bool) {
	for name, p := range s.portals {
		// A procedure that ends its transaction goes on, and so does the portal that called it.
		if doomed(p) && (p.run == nil || p.run != s.routines.root) {
			s.ClosePortal(name)
		}
	}
}

// close gives back what the portal holds. It may be called again.
func (p *portal) close() {
	if p.rows != nil {
		p.rows.close()
		p.rows = nil
	}
	p.dropRun()
}

func (p *portal) dropRun() {
	if p.run != nil {
		p.run.close()
		p.run = nil
	}
}

// bind reads the portal's arguments, and settles the shape of its rows.
func (p *portal) bind(arguments Arguments, results Formats) error {
	p.run = p.session.newRun(p.statement, p.args)
	if err := p.run.analyze(p.statement); err != nil {
		return p.run.locate(err)
	}
	for i, t := range p.statement.params {
		p.args[i] = vector.New(t.Kind)
		var err error
		switch value := arguments.Values[i]; {
		case value == nil:
			err = t.AppendNull(&p.run.env, p.args[i])
		case arguments.Formats.Binary(i):
			err = t.Codec.Decode(&p.run.env, value, types.NoMod, p.args[i])
		default:
			err = t.Codec.Parse(&p.run.env, value, types.NoMod, p.args[i])
		}
		if err != nil && p.name == "" {
			return pgerr.From(err).WithContext("unnamed portal parameter $%d", i+1)
		} else if err != nil {
			return pgerr.From(err).WithContext(`portal "%s" parameter $%d`, p.name, i+1)
		}
	}
	p.shape = p.statement.shape
	if p.shape.ReturnsRows && len(results) > 1 && len(results) != len(p.shape.Columns) {
		return pgerr.New(pgerr.ProtocolViolation, "bind message has %d result formats but query has %d columns", len(results), len(p.shape.Columns))
	}
	p.shape.Formats = results
	// A query sees the database as it was when it was bound; anything else, as it is when it runs.
	if plan := p.run.plan; plan == nil || plan.Writes || !isPlannable(p.statement.node) {
		p.dropRun()
	}
	return nil
}

const maxNesting = 100

// start carries out the statement as far as its first row, unless that was done before.
func (p *portal) start() error {
	s := p.session
	if err := s.admit(p.statement); err != nil {
		return err
	}
	if p.started {
		return p.resume()
	}
	if s.nesting == maxNesting {
		return pgerr.New(pgerr.StatementTooComplex, "portals fetch from one another more than %d deep", maxNesting)
	}
	s.nesting++
	defer func() { s.nesting-- }()
	p.started, p.failed = true, true
	s.txn.executed++
	for {
		if p.run == nil {
			p.run = s.newRun(p.statement, p.args)
		} else {
			p.run.watch()
		}
		r := p.run
		result, err := r.execute(p.statement)
		if errors.Is(err, catalog.ErrStale) { // Something committed before the statement had its locks.
			if err := r.query.Err(); err != nil {
				return err
			}
			r.txn.store.Undo(r.savepoint)
			p.dropRun()
			continue
		}
		if err != nil {
			return r.locate(err)
		}
		return p.adopt(result)
	}
}

func (p *portal) adopt(result result) error {
	p.tag, p.rows = result.tag, result.rows
	if p.statement.simple {
		p.shape = result.shape
	} else if !sameTypes(p.shape, result.shape) {
		return errResultChanged
	}
	p.failed = false
	return nil
}

// resume readies a portal that has started for more work.
func (p *portal) resume() error {
	if p.failed || !p.shape.ReturnsRows && p.statement.node != nil {
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, `portal "%s" cannot be run`, p.name)
	}
	if p.run != nil {
		p.run.watch()
	}
	return nil
}

// send gives the client up to limit rows. more is set if it was the limit that stopped it.
func (p *portal) send(limit int64) (tag string, more bool, err error) {
	if p.rows == nil {
		return p.tag.with(0), false, nil
	}
	s := p.session
	if p.run == nil { // The rows are stored, but writing them takes settings and names.
		p.run = s.newRun(p.statement, nil)
		defer p.dropRun()
	}
	r := p.run
	p.failed = true
	count, err := r.sendRows(p.rows, p.shape, limit)
	if err != nil {
		return "", false, r.locate(err)
	}
	p.failed = false
	if _, streamed := p.rows.(*stream); streamed && count < limit {
		p.dropRun() // The portal may stay open for long, with nothing more to read.
	}
	return p.tag.with(count), count == limit, nil
}
