package regress

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// psql runs a script and keeps what "psql --echo-all --quiet" would print.
type psql struct {
	conn            *pgconn.PgConn
	lines           []string
	out             strings.Builder
	null, verbosity string
	// before, if set, is told of each statement before it is sent.
	before func(statement string)
}

func (p *psql) nextLine() (line string, ok bool) {
	if len(p.lines) == 0 {
		return "", false
	}
	line, p.lines = p.lines[0], p.lines[1:]
	return line, true
}

func (p *psql) run(ctx context.Context, script string) error {
	p.lines = strings.Split(strings.TrimSuffix(script, "\n"), "\n")
	var statements splitter
	for line, ok := p.nextLine(); ok; line, ok = p.nextLine() {
		if line == "" && !statements.inQuote() {
			continue
		}
		fmt.Fprintln(&p.out, line)
		if strings.HasPrefix(line, `\`) && !statements.inQuote() {
			if err := p.command(line); err != nil {
				return err
			}
			continue
		}
		for _, statement := range statements.feed(line) {
			if err := p.query(ctx, statement); err != nil {
				return err
			}
		}
	}
	if statements.pending.Len() > 0 {
		return p.query(ctx, statements.pending.String())
	}
	return nil
}

func (p *psql) command(line string) error {
	if value, ok := strings.CutPrefix(line, `\pset null `); ok {
		p.null = strings.Trim(value, "'")
	} else if value, ok := strings.CutPrefix(line, `\set VERBOSITY `); ok {
		p.verbosity = value
	} else {
		return fmt.Errorf("the runner does not know the psql command %s", line)
	}
	return nil
}

func (p *psql) query(ctx context.Context, query string) error {
	if p.before != nil {
		p.before(query)
	}
	p.conn.Frontend().Send(&pgproto3.Query{String: query})
	var result *table
	for {
		if err := p.conn.Frontend().Flush(); err != nil {
			return err
		}
		message, err := p.conn.ReceiveMessage(ctx)
		if err != nil {
			return err
		}
		switch m := message.(type) {
		case *pgproto3.RowDescription:
			result = newTable(m.Fields)
		case *pgproto3.DataRow:
			result.rows = append(result.rows, p.cells(m.Values))
		case *pgproto3.CommandComplete:
			if result != nil {
				result.print(&p.out)
			}
		case *pgproto3.ErrorResponse:
			printMessage(&p.out, m, query, p.verbosity)
		case *pgproto3.NoticeResponse:
			printMessage(&p.out, (*pgproto3.ErrorResponse)(m), query, p.verbosity)
		case *pgproto3.CopyInResponse:
			p.copyIn()
		case *pgproto3.CopyData:
			p.out.Write(m.Data)
		case *pgproto3.ReadyForQuery:
			return nil
		}
	}
}

func (p *psql) cells(values [][]byte) []string {
	cells := make([]string, len(values))
	for i, value := range values {
		if cells[i] = string(value); value == nil {
			cells[i] = p.null
		}
	}
	return cells
}

// copyIn sends the script's next lines, up to the end marker.
func (p *psql) copyIn() {
	for line, ok := p.nextLine(); ok && line != `\.`; line, ok = p.nextLine() {
		p.conn.Frontend().Send(&pgproto3.CopyData{Data: []byte(line + "\n")})
	}
	p.conn.Frontend().Send(&pgproto3.CopyDone{})
}
