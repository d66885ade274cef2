package pgwire

import (
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/orieldb/oriel/engine"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// converse handles messages until the client says goodbye or the connection must end.
func (c *conn) converse() error {
	for {
		kind, err := c.in.next()
		if err != nil || kind == 'X' {
			return err
		}
		handle, err := handlerFor(kind)
		if err != nil {
			return err
		}
		if handle == nil || c.skipping && kind != 'S' {
			continue
		}
		body, err := c.in.body(maxMessageBytes)
		if err != nil {
			return err
		}
		c.turn.Add(1)
		err = handle(c, body)
		c.turn.Add(1)
		if err := c.conclude(kind, err); err != nil {
			return err
		}
	}
}

// handlerFor returns nil for the messages that a failed COPY leaves behind, which are dropped.
func handlerFor(kind byte) (func(c *conn, body []byte) error, error) {
	switch kind {
	case 'Q':
		return (*conn).query, nil
	case 'P':
		return (*conn).parse, nil
	case 'B':
		return (*conn).bind, nil
	case 'D':
		return (*conn).describe, nil
	case 'E':
		return (*conn).execute, nil
	case 'C':
		return (*conn).close, nil
	case 'S':
		return func(c *conn, _ []byte) error { return c.session.Sync() }, nil
	case 'H':
		return func(c *conn, _ []byte) error { return c.flush() }, nil
	case 'F':
		return func(*conn, []byte) error { return pgerr.Unsupported("the fast-path function call") }, nil
	case 'd', 'c', 'f':
		return nil, nil
	}
	return nil, violation("invalid frontend message type %d", kind)
}

// conclude reports how a message went. It returns an error only if the connection must end.
func (c *conn) conclude(kind byte, failure error) error {
	if err := c.session.Terminated(); err != nil {
		return err
	}
	if c.broken != nil {
		return c.broken
	}
	endsCycle := kind == 'Q' || kind == 'S' || kind == 'F'
	c.skipping = failure != nil && !endsCycle
	if failure != nil {
		c.send(c.response("ERROR", c.session.Fail(failure)))
	}
	switch {
	case endsCycle:
		return c.ready()
	case failure != nil:
		return c.flush()
	}
	return c.flushIfFull()
}

// decodeMessage fills message from body. It converts the given fields of it, which name statements
// and portals, to UTF-8, and cuts them as SQL cuts names.
func (c *conn) decodeMessage(message pgproto3.FrontendMessage, body []byte, names ...*string) error {
	if err := message.Decode(body); err != nil {
		return violation("invalid message format")
	}
	for _, name := range names {
		if err := c.decode(name); err != nil {
			return err
		}
		*name = parser.TruncateName(*name)
	}
	return nil
}

func (c *conn) query(body []byte) error {
	var message pgproto3.Query
	if err := c.decodeMessage(&message, body); err != nil {
		return err
	}
	if err := c.decode(&message.String); err != nil {
		return err
	}
	return c.session.Query(message.String)
}

func (c *conn) parse(body []byte) error {
	var message pgproto3.Parse
	if err := c.decodeMessage(&message, body, &message.Name); err != nil {
		return err
	}
	if err := c.decode(&message.Query); err != nil {
		return err
	}
	declared := make([]types.OID, len(message.ParameterOIDs))
	for i, oid := range message.ParameterOIDs {
		declared[i] = types.OID(oid)
	}
	return c.acknowledge(c.session.Parse(message.Name, message.Query, declared), &pgproto3.ParseComplete{})
}

func (c *conn) bind(body []byte) error {
	var message pgproto3.Bind
	if err := c.decodeMessage(&message, body, &message.DestinationPortal, &message.PreparedStatement); err != nil {
		return err
	}
	arguments := engine.Arguments{Values: message.Parameters}
	var err error
	if arguments.Formats, err = formats(message.ParameterFormatCodes); err != nil {
		return err
	}
	if n := len(arguments.Formats); n > 1 && n != len(arguments.Values) {
		return violation("bind message has %d parameter formats but %d parameters", n, len(arguments.Values))
	}
	results, err := formats(message.ResultFormatCodes)
	if err != nil {
		return err
	}
	if err := c.decodeArguments(message.PreparedStatement, arguments); err != nil {
		return err
	}
	err = c.session.Bind(message.DestinationPortal, message.PreparedStatement, arguments, results)
	return c.acknowledge(err, &pgproto3.BindComplete{})
}

func formats(codes []int16) (engine.Formats, error) {
	binary := make(engine.Formats, len(codes))
	for i, code := range codes {
		if code != pgproto3.TextFormat && code != pgproto3.BinaryFormat {
			return nil, pgerr.New(pgerr.InvalidParameterValue, "unsupported format code: %d", code)
		}
		binary[i] = code == pgproto3.BinaryFormat
	}
	return binary, nil
}

func (c *conn) describe(body []byte) error {
	var message pgproto3.Describe
	if err := c.decodeMessage(&message, body, &message.Name); err != nil {
		return err
	}
	switch message.ObjectType {
	case 'S':
		parameters, shape, err := c.session.DescribeStatement(message.Name)
		if err != nil {
			return err
		}
		oids := make([]uint32, len(parameters))
		for i, t := range parameters {
			oids[i] = uint32(t.OID)
		}
		c.send(&pgproto3.ParameterDescription{ParameterOIDs: oids})
		return c.DescribeRows(shape)
	case 'P':
		shape, err := c.session.DescribePortal(message.Name)
		if err != nil {
			return err
		}
		return c.DescribeRows(shape)
	}
	return violation("invalid DESCRIBE message subtype %d", message.ObjectType)
}

func (c *conn) execute(body []byte) error {
	var message pgproto3.Execute
	if err := c.decodeMessage(&message, body, &message.Portal); err != nil {
		return err
	}
	suspended, err := c.session.Execute(message.Portal, max(int(int32(message.MaxRows)), 0))
	if suspended {
		return c.acknowledge(err, &pgproto3.PortalSuspended{})
	}
	return err
}

func (c *conn) close(body []byte) error {
	var message pgproto3.Close
	if err := c.decodeMessage(&message, body, &message.Name); err != nil {
		return err
	}
	switch message.ObjectType {
	case 'S':
		c.session.CloseStatement(message.Name)
	case 'P':
		c.session.ClosePortal(message.Name)
	default:
		return violation("invalid CLOSE message subtype %d", message.ObjectType)
	}
	c.send(&pgproto3.CloseComplete{})
	return nil
}

// acknowledge sends message unless err is set.
func (c *conn) acknowledge(err error, message pgproto3.BackendMessage) error {
	if err == nil {
		c.send(message)
	}
	return err
}
