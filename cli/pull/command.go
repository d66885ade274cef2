// Package pull is the command that copies tables from PostgreSQL, and can have the server follow them. It is an
// ordinary client of both servers. It is a part of the command line, not an API.
package pull

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/orieldb/oriel/engine/replica"
	"github.com/orieldb/oriel/sql/parser"
)

// Command holds the arguments of oriel pull.
type Command struct {
	Source  string   `arg:"" help:"The PostgreSQL database, such as postgres://app@db/shop. PGPASSWORD or ~/.pgpass can hold its password."`
	Tables  []string `placeholder:"NAME" xor:"choice" help:"Copy only these tables, named as in SQL."`
	Schemas []string `placeholder:"NAME" xor:"choice" help:"Copy only the tables of these schemas."`
	Follow  bool     `help:"Also have the server follow all later changes."`
	Replace bool     `help:"Where a table exists here, replace its rows."`
	Name    string   `placeholder:"NAME" help:"With --follow, the name of the publication, the slot and the subscription."`
	URL     string   `name:"url" placeholder:"URL" help:"Server to copy into, as for load."`
}

// pull is one run of the command.
type pull struct {
	*Command
	ctx    context.Context
	source *replica.Source
	local  *target
	// report gets the result, and status the progress and the notes.
	report, status io.Writer

	tables []*replica.Table
	// created has those of them that did not exist here.
	created []*replica.Table
	definer *replica.Definer
}

// Run copies the tables, until ctx ends.
func (c *Command) Run(ctx context.Context, command *kong.Context) error {
	return c.Pull(ctx, command.Stdout, command.Stderr)
}

// Pull copies the tables, all or none, and writes a report.
func (c *Command) Pull(ctx context.Context, report, status io.Writer) (err error) {
	p, start := &pull{Command: c, ctx: ctx, report: report, status: status}, time.Now()
	defer func() { err = explained(err) }()
	p.local, err = connect(ctx, c.URL)
	if err != nil {
		return err
	}
	defer p.local.close()
	p.source, err = replica.Connect(ctx, c.Source)
	if err != nil {
		return err
	}
	defer p.source.Close()
	if c.Follow {
		err = p.follow()
	} else {
		err = p.copyOnce()
	}
	if err != nil {
		return err
	}
	return p.summarize(time.Since(start))
}

func (p *pull) note(text string) { fmt.Fprintf(p.status, "note: %s\n", text) }

func (p *pull) copyOnce() error {
	if err := p.source.Freeze(p.ctx); err != nil {
		return err
	}
	if err := p.chooseTables(); err != nil {
		return err
	}
	if err := p.define(); err != nil {
		return err
	}
	meter := newMeter(p.status)
	defer meter.clear()
	var copies []*replica.Copy
	for _, t := range p.tables {
		progress := func(rows int64) { meter.show(t.Name, rows) }
		copies = append(copies, &replica.Copy{Table: t, Into: t.String(), Progress: progress})
	}
	err := p.source.CopyTables(p.ctx, p.local, copies, func(_ *replica.Copy, sql string, rows io.Reader) error {
		return p.local.CopyFrom(sql, rows)
	})
	for i := 0; i < len(p.created) && err == nil; i++ {
		err = p.definer.AddKeys(p.created[i])
	}
	if err != nil {
		return err
	}
	return p.local.Exec("COMMIT")
}

// define starts a local transaction, and makes a table ready in it for each of the source's.
func (p *pull) define() (err error) {
	if err := p.local.Exec("BEGIN; SET LOCAL search_path = ''"); err != nil {
		return err
	}
	p.definer, err = replica.NewDefiner(p.ctx, p.source, p.local, p.note)
	if err != nil {
		return err
	}
	var existing []*replica.Table
	for _, t := range p.tables {
		found, err := p.local.Value("SELECT to_regclass(" + parser.QuoteLiteral(t.String()) + ")")
		switch {
		case err != nil:
		case found == "":
			p.created = append(p.created, t)
			err = p.definer.CreateTable(t)
		case p.Replace:
			existing = append(existing, t)
			err = p.definer.AddLabels(t, nil)
		default:
			err = fmt.Errorf("the table %s exists here already: use --replace to copy it again", found)
		}
		if err != nil {
			return err
		}
	}
	if existing == nil || p.Follow { // A subscription replaces the rows itself, as its first copy commits.
		return nil
	}
	return p.local.Exec("TRUNCATE " + joinNames(existing, ""))
}

// joinNames lists tables for SQL, each after a prefix.
func joinNames(tables []*replica.Table, prefix string) string {
	var names []string
	for _, t := range tables {
		names = append(names, prefix+t.String())
	}
	return strings.Join(names, ", ")
}

// chooseTables describes the tables that the flags ask for.
func (p *pull) chooseTables() (err error) {
	oids, err := p.namedTables()
	if len(p.Tables) == 0 && err == nil {
		oids, err = p.tablesOfSchemas()
	}
	if err != nil {
		return err
	}
	if len(oids) == 0 {
		return errors.New("the source has no tables to copy")
	}
	p.tables, err = p.source.Describe(p.ctx, oids)
	for _, t := range p.tables {
		if !strings.Contains("rpvmf", t.Kind) {
			return fmt.Errorf("%s is not a table", t)
		}
	}
	return err
}

// namedTables looks the names up as the source's own sessions would.
func (p *pull) namedTables() (oids []uint32, _ error) {
	if err := p.source.Exec(p.ctx, "RESET search_path"); err != nil {
		return nil, err
	}
	for _, name := range p.Tables {
		var oid uint32
		if err := p.source.Each(p.ctx, "SELECT $1::text::regclass::oid", []any{name}, []any{&oid}, nil); err != nil {
			return nil, err
		}
		oids = append(oids, oid)
	}
	return oids, p.source.Exec(p.ctx, "SET search_path = ''")
}

// tablesOfSchemas leaves out partitions, which come with their roots, and the tables of extensions.
func (p *pull) tablesOfSchemas() (oids []uint32, _ error) {
	var oid uint32
	var schema string
	var found []string
	err := p.source.Each(p.ctx, `SELECT c.oid, nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'p') AND NOT relispartition AND nspname !~ '^pg_' AND nspname <> 'information_schema'
			AND NOT EXISTS (SELECT FROM pg_depend
				WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')`,
		nil, []any{&oid, &schema}, func() {
			if len(p.Schemas) == 0 || slices.Contains(p.Schemas, schema) {
				oids, found = append(oids, oid), append(found, schema)
			}
		})
	for _, schema := range p.Schemas {
		if err == nil && !slices.Contains(found, schema) {
			err = fmt.Errorf("the source has no tables in a schema %s", replica.Quote(schema))
		}
	}
	return oids, err
}

func (p *pull) summarize(took time.Duration) error {
	for _, t := range p.tables {
		rows, err := p.local.Value("SELECT count(*) FROM " + t.String())
		if err != nil {
			return err
		}
		fmt.Fprintf(p.report, "%12s rows  %s.%s\n", rows, parser.QuoteIdent(t.Schema), parser.QuoteIdent(t.Name))
	}
	fmt.Fprintf(p.report, "Copied in %.1f s.\n", took.Seconds())
	if p.Follow {
		fmt.Fprintf(p.report, "The server now follows the source. To end that, run DROP SUBSCRIPTION %[1]s here,\n"+
			"and then DROP PUBLICATION %[1]s there. Until then the source keeps its log for this server.\n",
			parser.QuoteIdent(p.Name))
	}
	return nil
}
