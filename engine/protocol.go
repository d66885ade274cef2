package engine

import (
	"math"
	"time"

	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// The methods in this file serve the protocol's messages. The caller passes any error to Fail.

// allRows is a row limit that is never reached.
const allRows = math.MaxInt64

// parseCost is how many bytes parsing takes at its peak, for each byte of a long text.
const parseCost = 120

func (s *Session) parse(text string) ([]*parser.Statement, error) {
	budget := s.engine.memory.Child()
	defer budget.Close()
	if len(text) > 16<<10 { // A short statement must get through to a server that is full.
		if err := budget.Reserve(parseCost * len(text)); err != nil {
			return nil, err
		}
	}
	return parser.Parse(text)
}

// Query runs the statements of a simple query, in one transaction unless they say otherwise.
func (s *Session) Query(text string) error {
	return s.work(text, func() error {
		delete(s.statements, "")
		s.ClosePortal("")
		statements, err := s.parse(text)
		if err != nil {
			return err
		}
		if len(statements) == 0 {
			s.client.Complete("")
			return s.commitImplicit()
		}
		for i, syntax := range statements {
			if i > 0 {
				s.restartStatementTimer()
			}
			if err := s.monitor.nextStatement(); err != nil {
				return err
			}
			s.ensureTransaction().shared = len(statements) > 1
			if err := s.runSimple(newPrepared(syntax, syntax.Node), i == len(statements)-1); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Session) runSimple(statement *prepared, last bool) error {
	defer s.account(statement, time.Now())
	statement.simple = true
	p := s.newPortal("", statement, nil)
	defer p.close()
	if err := p.start(); err != nil {
		return err
	}
	if p.shape.ReturnsRows {
		if err := s.client.DescribeRows(p.shape); err != nil {
			return err
		}
	}
	tag, _, err := p.send(allRows)
	p.close()
	if err == nil && last { // A client takes the last tag as the promise that all is stored.
		err = s.commitImplicit()
	}
	if err == nil {
		s.client.Complete(tag)
	}
	return err
}

// Parse prepares a statement. A zero among the declared types of its parameters is inferred.
func (s *Session) Parse(name, text string, declared []types.OID) error {
	return s.work(text, func() error {
		if name == "" {
			delete(s.statements, name)
		}
		list, err := s.parse(text)
		if err != nil {
			return err
		}
		statement := new(prepared)
		switch {
		case len(list) > 1:
			return pgerr.New(pgerr.SyntaxError, "cannot insert multiple commands into a prepared statement")
		case len(list) == 1:
			statement = newPrepared(list[0], list[0].Node)
		}
		statement.source = text
		if err := s.admit(statement); err != nil {
			return err
		}
		r := s.newRun(statement, nil)
		defer r.close()
		for _, oid := range declared {
			t := types.ByOID(oid)
			if t == nil && oid != 0 {
				t = r.snapshot().Catalog.TypeByOID(oid)
			}
			if t == nil && oid != 0 {
				return pgerr.Unsupported("a parameter of the type with OID %d", oid)
			}
			if t == types.Unknown {
				t = nil
			}
			statement.params = append(statement.params, t)
		}
		return r.locate(r.prepare(name, statement))
	})
}

// Arguments are the values for a statement's parameters. A nil value is NULL.
type Arguments struct {
	Values  [][]byte
	Formats Formats
}

// ParameterTypes returns the types of a prepared statement's parameters, if it exists.
func (s *Session) ParameterTypes(name string) []*types.Type {
	if statement := s.statements[name]; statement != nil {
		return statement.params
	}
	return nil
}

// Bind makes a portal of a prepared statement. It does not keep the arguments' memory.
func (s *Session) Bind(portalName, statementName string, arguments Arguments, results Formats) error {
	statement, err := s.statement(statementName)
	if err != nil {
		return err
	}
	return s.work(statement.text(), func() error {
		if len(arguments.Values) != len(statement.params) {
			return pgerr.New(pgerr.ProtocolViolation, `bind message supplies %d parameters, but prepared statement "%s" requires %d`,
				len(arguments.Values), statementName, len(statement.params))
		}
		if err := s.admit(statement); err != nil {
			return err
		}
		if portalName == "" {
			s.ClosePortal(portalName)
		}
		p := s.newPortal(portalName, statement, make([]*vector.Vector, len(statement.params)))
		if err := s.register(p); err != nil {
			return err
		}
		return p.bind(arguments, results)
	})
}

// DescribeStatement returns the types of a prepared statement's parameters, and of its result.
func (s *Session) DescribeStatement(name string) (params []*types.Type, shape Shape, err error) {
	statement, err := s.statement(name)
	if err != nil || !statement.shape.ReturnsRows {
		return s.ParameterTypes(name), shape, err
	}
	err = s.work(statement.text(), func() error {
		if err := s.admit(statement); err != nil {
			return err
		}
		r := s.newRun(statement, nil)
		defer r.close()
		return r.locate(r.analyze(statement))
	})
	return statement.params, statement.shape, err
}

// DescribePortal returns the shape of a portal's, or a cursor's, rows.
func (s *Session) DescribePortal(name string) (Shape, error) {
	p, err := s.portal("portal", name)
	if err != nil {
		return Shape{}, err
	}
	if p.shape.ReturnsRows && s.txn != nil && s.txn.failed {
		return Shape{}, errAborted
	}
	return p.shape, nil
}

// Execute sends at most limit rows of a portal, or all if that is zero, and reports whether the
// limit stopped it.
func (s *Session) Execute(name string, limit int) (suspended bool, err error) {
	p, err := s.portal("portal", name)
	if err != nil {
		return false, err
	}
	rows := int64(limit)
	if limit == 0 || !p.shape.ReturnsRows {
		rows = allRows
	}
	err = s.work(p.statement.text(), func() error {
		defer s.account(p.statement, time.Now())
		if err := p.start(); err != nil {
			return err
		}
		var tag string
		tag, suspended, err = p.send(rows)
		if err == nil && s.txn != nil && s.txn.commitsAtOnce {
			err = s.commitImplicit()
		}
		if err == nil && !suspended {
			s.client.Complete(tag)
		}
		return err
	})
	return suspended, err
}

// CloseStatement forgets a prepared statement, if it exists.
func (s *Session) CloseStatement(name string) { delete(s.statements, name) }

// ClosePortal closes a portal, if it exists.
func (s *Session) ClosePortal(name string) {
	if p := s.portals[name]; p != nil {
		delete(s.portals, name)
		p.close()
	}
}

// Sync ends a series of messages, and commits their transaction unless BEGIN opened it.
func (s *Session) Sync() error {
	if s.txn == nil || s.txn.explicit {
		return nil
	}
	return s.work("", s.commitImplicit)
}
