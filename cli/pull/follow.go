package pull

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/engine/replica"
	"github.com/orieldb/oriel/sql/parser"
)

const (
	// oldestSource is the first version whose publications tell their columns and their filters.
	oldestSource = 15
	// sendsGenerated is the first that can publish stored generated columns.
	sendsGenerated = 18
	// mostFailures is how often the server may fail at the first copy before all is undone.
	mostFailures = 4
	pollInterval = 50 * time.Millisecond
)

// follow creates empty tables, a publication and a subscription, and waits for the server to copy the rows.
func (p *pull) follow() error {
	if p.Name == "" {
		p.Name = "oriel_" + strings.ToLower(rand.Text()[:8])
	}
	if err := p.chooseTables(); err != nil {
		return err
	}
	if err := p.checkSource(); err != nil {
		return err
	}
	options := "publish_via_partition_root = true"
	if p.source.Version() >= sendsGenerated {
		options += ", publish_generated_columns = stored"
	}
	for _, t := range p.tables {
		t.KeepColumns(func(c catalog.SourceColumn) bool {
			return !slices.ContainsFunc(t.Generated, func(g replica.Generated) bool {
				return g.Number == c.Number && (g.Virtual || p.source.Version() < sendsGenerated)
			})
		})
	}
	if err := p.define(); err != nil {
		return err
	}
	name := replica.Quote(p.Name)
	sql := fmt.Sprintf("CREATE PUBLICATION %s FOR TABLE %s WITH (%s)", name, joinNames(p.tables, "ONLY "), options)
	if err := p.source.Exec(p.ctx, sql); err != nil {
		return err
	}
	subscribed, err := p.subscribe()
	if err == nil {
		err = p.await()
	}
	for i := 0; i < len(p.created) && err == nil; i++ {
		err = p.addKeys(p.created[i])
	}
	if err != nil {
		return errors.Join(explained(err), p.undo(subscribed))
	}
	return nil
}

// addKeys locks one table at a time, so that it cannot deadlock with the follower.
func (p *pull) addKeys(t *replica.Table) error {
	if err := p.local.Exec("BEGIN; SET LOCAL lock_timeout = 0"); err != nil {
		return err
	}
	if err := p.definer.AddKeys(t); err != nil {
		return err
	}
	return p.local.Exec("COMMIT")
}

func (p *pull) subscribe() (done bool, err error) {
	if err := p.local.Exec("COMMIT"); err != nil {
		p.created = nil
		return false, err
	}
	err = p.local.Exec(fmt.Sprintf(
		"CREATE SUBSCRIPTION %[1]s CONNECTION %[2]s PUBLICATION %[1]s WITH (copy_data = replace)",
		replica.Quote(p.Name), parser.QuoteLiteral(p.connectionForServer())))
	// After an interruption, it is not known whether the statement got through.
	return err == nil || p.ctx.Err() != nil, err
}

// undo leaves the source as it was, and drops the tables that were made here. It works after an interruption too.
func (p *pull) undo(subscribed bool) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(p.ctx), time.Minute)
	defer cancel()
	name := replica.Quote(p.Name)
	p.local.close() // It may hold a lock on one of them.
	local, err := connect(ctx, p.URL)
	if err == nil {
		defer local.close()
		if subscribed {
			err = local.Exec("DROP SUBSCRIPTION IF EXISTS " + name)
		}
	}
	if err == nil && p.created != nil {
		err = local.Exec("DROP TABLE " + joinNames(p.created, ""))
	}
	if err != nil && subscribed {
		return fmt.Errorf("the subscription %s may still exist, and then goes on by itself: %w", name, err)
	}
	source, failure := replica.Connect(ctx, p.Source)
	if failure == nil {
		defer source.Close()
		failure = source.Exec(ctx, "DROP PUBLICATION "+name)
	}
	if failure != nil {
		return fmt.Errorf("the publication %s is left on the source: %w", name, failure)
	}
	return err
}

// connectionForServer adds to the source's connection string what this process has from its environment.
func (p *pull) connectionForServer() string {
	config := p.source.Config()
	settings := [][2]string{{"user", config.User}}
	for _, s := range []struct{ variable, name, value string }{
		{"PGHOST", "host", config.Host}, {"PGPORT", "port", strconv.Itoa(int(config.Port))},
		{"PGDATABASE", "dbname", config.Database},
	} {
		if os.Getenv(s.variable) != "" {
			settings = append(settings, [2]string{s.name, s.value})
		}
	}
	if mode := os.Getenv("PGSSLMODE"); mode != "" && !strings.Contains(p.Source, "sslmode") {
		settings = append(settings, [2]string{"sslmode", mode})
	}
	if config.Password != "" {
		settings = append(settings, [2]string{"password", config.Password})
	}
	connection := p.Source
	for _, s := range settings {
		switch {
		case !replica.IsURL(connection):
			connection += fmt.Sprintf(" %s='%s'", s[0], strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(s[1]))
		case strings.Contains(connection, "?"):
			connection += "&" + s[0] + "=" + strings.ReplaceAll(url.QueryEscape(s[1]), "+", "%20")
		default:
			connection += "?" + s[0] + "=" + strings.ReplaceAll(url.QueryEscape(s[1]), "+", "%20")
		}
	}
	return connection
}

// checkSource refuses a source that cannot be followed, or that would suffer from it.
func (p *pull) checkSource() error {
	if version := p.source.Version(); version < oldestSource {
		return fmt.Errorf("--follow needs PostgreSQL %d or later, and the source is version %d", oldestSource, version)
	}
	var level string
	if err := p.source.Each(p.ctx, "SELECT current_setting('wal_level')", nil, []any{&level}, nil); err != nil {
		return err
	}
	if level != "logical" {
		return fmt.Errorf("the source has wal_level = %s: "+
			"run ALTER SYSTEM SET wal_level = logical there, and restart it", level)
	}
	var faults []string
	listed := map[uint32]bool{}
	for _, t := range p.tables {
		if t.Kind != "r" && t.Kind != "p" {
			faults = append(faults, fmt.Sprintf("%s is not a table, and can only be copied without --follow", t))
			continue
		}
		for _, leaf := range t.Leaves {
			fault, err := p.faultOf(leaf)
			if err != nil {
				return err
			}
			if listed[leaf.OID] {
				fault = replica.Qualify(leaf.Schema, leaf.Name) + " is a partition of another of the tables"
			}
			listed[leaf.OID] = true
			if fault != "" {
				faults = append(faults, fault)
			}
		}
		if t.Kind == "p" && (len(t.Keys) == 0 || !t.Keys[0].Primary) {
			p.note(fmt.Sprintf("%s has no primary key: give each new partition a replica identity, "+
				"or the source will refuse to update it", t))
		}
	}
	if faults != nil {
		return fmt.Errorf("nothing was copied or published, as some tables cannot be followed:\n  %s\n"+
			"Change them on the source, or choose others with --tables", strings.Join(faults, "\n  "))
	}
	return nil
}

// faultOf says why a table must not be published, if there is a reason.
func (p *pull) faultOf(leaf replica.Leaf) (string, error) {
	var identity string
	var logged, hasKey, hasUnpublished bool
	err := p.source.Each(p.ctx, `SELECT relreplident::text, relpersistence = 'p' AND relkind = 'r',
			EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisvalid AND indimmediate
				AND CASE relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END),
			EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND NOT attisdropped AND attgenerated = 'v')
		FROM pg_class c WHERE oid = $1`, []any{leaf.OID}, []any{&identity, &logged, &hasKey, &hasUnpublished}, nil)
	const harm = "so publishing it would make the source's own UPDATE and DELETE fail"
	switch name := replica.Qualify(leaf.Schema, leaf.Name); {
	case err != nil:
		return "", err
	case !logged:
		return name + " is unlogged or foreign, so the source's log does not have its changes", nil
	case identity == "f" && hasUnpublished:
		return fmt.Sprintf("%s has REPLICA IDENTITY FULL and a virtual column, %s: use a primary key instead", name,
			harm), nil
	case identity != "f" && !hasKey:
		return fmt.Sprintf("%[1]s has no replica identity, %[2]s: add a primary key, or run "+
			"ALTER TABLE %[1]s REPLICA IDENTITY FULL", name, harm), nil
	}
	return "", nil
}

// await waits for the first copy. The server tries again after a failure, but not all failures pass.
func (p *pull) await() error {
	meter := newMeter(p.status)
	defer meter.clear()
	query := fmt.Sprintf(`SELECT (SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel WHERE srsubid = subid),
			(SELECT relname FROM pg_class WHERE oid = s.relid), c.tuples_processed, last_error_time, last_error
		FROM pg_stat_subscription s LEFT JOIN pg_stat_progress_copy c USING (pid) WHERE subid =
			(SELECT s.oid FROM pg_subscription s JOIN pg_database d ON d.oid = subdbid
			WHERE subname = %s AND datname = current_database())`, parser.QuoteLiteral(p.Name))
	failures, failedAt := 0, ""
	for wait := pollInterval; ; wait = min(wait+wait/64, 10*pollInterval) {
		state, err := p.local.row(query)
		switch {
		case err != nil:
			return err
		case state == nil || state[0] == "":
			return errors.New("the subscription has no tables any more")
		case state[0] == "t":
			return nil
		case state[1] != "":
			rows, _ := strconv.ParseInt(state[2], 10, 64) // It is empty between two tables.
			meter.show(state[1], rows)
		}
		if state[3] != failedAt {
			failures, failedAt = failures+1, state[3]
		}
		if failures == mostFailures {
			return errors.New(state[4])
		}
		time.Sleep(wait)
	}
}
