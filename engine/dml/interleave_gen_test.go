package dml_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A generator makes the statements of one interleaving. Rows are few, so that sessions keep meeting.
//
// It stays within what both servers define. The order in which a statement takes rows is given by
// ORDER BY or VALUES, or is that in which they were written. And it keeps clear of the differences that
// docs/storage.md lists: a reader takes its table lock by LOCK, and no session alters a table while
// another is at REPEATABLE READ.
type generator struct {
	*rand.Rand
	sessions []*sessionState
	// altered says that the tables may no longer be as the schema made them.
	altered bool
	names   int
}

type sessionState struct {
	repeatable, mayAlter bool
	// These count what the transaction has, and has done.
	savepoints, statements int
	// planned are statements that must come next.
	planned []string
}

var keyActions = []string{
	"", "", "ON DELETE CASCADE ON UPDATE CASCADE", "ON DELETE CASCADE", "ON DELETE SET NULL ON UPDATE SET NULL",
	"ON DELETE RESTRICT ON UPDATE RESTRICT", "DEFERRABLE INITIALLY DEFERRED", "ON DELETE SET DEFAULT",
}

func schemaSQL(variant int) string {
	return `DROP TABLE IF EXISTS p, c;
		CREATE TABLE p (k int PRIMARY KEY, u int UNIQUE, v int NOT NULL);
		CREATE TABLE c (k int PRIMARY KEY, p int DEFAULT 1 REFERENCES p ` + keyActions[variant%len(keyActions)] + `, v int)`
}

const (
	rowsSQL = `DELETE FROM c; DELETE FROM p;
		INSERT INTO p VALUES (1, 1, 0), (2, 2, 0), (3, NULL, 0); INSERT INTO c VALUES (1, 1, 0), (2, 2, 0)`
	contentsSQL = `SELECT 'p', k, u, v FROM p UNION ALL SELECT 'c', k, p, v FROM c ORDER BY 1, 2`
)

func newGenerator(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	for range 2 + g.IntN(2) {
		g.sessions = append(g.sessions, &sessionState{repeatable: g.IntN(5) < 2})
	}
	if g.IntN(4) == 0 {
		g.sessions[0].mayAlter = true
		for _, other := range g.sessions[1:] {
			other.repeatable = false
			other.mayAlter = !g.sessions[0].repeatable
		}
	}
	return g
}

func (g *generator) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

// fill replaces each # by a key, and each ? by a small value.
func (g *generator) fill(template string) string {
	var sql strings.Builder
	for _, r := range template {
		switch r {
		case '#':
			fmt.Fprint(&sql, []int{1, 1, 1, 2, 2, 3, 4, 4, 5}[g.IntN(9)])
		case '?':
			fmt.Fprint(&sql, g.IntN(3))
		default:
			sql.WriteRune(r)
		}
	}
	return sql.String()
}

// next returns a statement for a session whose transaction has the given status of the protocol.
func (g *generator) next(session int, status byte) string {
	s := g.sessions[session]
	if status != 'T' {
		s.planned = nil
	}
	switch n := g.IntN(100); {
	case len(s.planned) > 0:
		sql := s.planned[0]
		s.planned = s.planned[1:]
		return sql
	case status == 'I' && (n < 70 || s.repeatable):
		s.savepoints, s.statements = 0, 0
		if s.repeatable {
			return "BEGIN ISOLATION LEVEL REPEATABLE READ"
		}
		return "BEGIN"
	case status == 'I':
		return g.write()
	case status == 'E' && s.savepoints > 0 && n < 80:
		return "ROLLBACK TO s"
	case status == 'E':
		return "ROLLBACK"
	case n < 18 && s.statements > 0:
		s.statements = 0
		return g.oneOf("COMMIT", "COMMIT", "COMMIT", "ROLLBACK")
	case n < 18:
	case n < 25:
		s.savepoints++
		return "SAVEPOINT s"
	case n < 32 && s.savepoints > 0:
		return "ROLLBACK TO s"
	case n < 34 && s.savepoints > 0:
		s.savepoints--
		return "RELEASE s"
	case n < 41:
		s.planned = []string{g.fill(g.oneOf(contentsSQL, "SELECT k, v FROM p WHERE k = #"))}
		return "LOCK p, c IN ACCESS SHARE MODE"
	case n < 54:
		return g.rowLock()
	case n < 57:
		return g.otherLock(s)
	case n < 69 && s.mayAlter:
		return g.definition()
	}
	s.statements++
	return g.write()
}

func (g *generator) rowLock() string {
	rows := g.oneOf("p WHERE k = #", "p WHERE k = #", "p WHERE v <= ? ORDER BY k", "c WHERE k = #",
		"p ORDER BY k DESC LIMIT 1", "c WHERE p = # ORDER BY k")
	strength := g.oneOf("UPDATE", "UPDATE", "NO KEY UPDATE", "SHARE", "KEY SHARE")
	policy := g.oneOf("", "", "", "", " NOWAIT", " SKIP LOCKED")
	if strength == "KEY SHARE" {
		policy = "" // PostgreSQL waits for the later versions of a row whatever the policy.
	}
	return g.fill("SELECT k, v FROM " + rows + " FOR " + strength + policy)
}

func (g *generator) otherLock(s *sessionState) string {
	mode := g.oneOf("ROW SHARE", "ROW EXCLUSIVE", "SHARE ROW EXCLUSIVE", "EXCLUSIVE", "ACCESS EXCLUSIVE")
	if !g.sessions[0].mayAlter && !s.mayAlter {
		mode = g.oneOf(mode, mode, "SHARE") // CREATE INDEX takes a stronger lock than this in Oriel.
	}
	table := "LOCK " + g.oneOf("p", "c") + " IN " + mode + " MODE" + g.oneOf("", "", "", " NOWAIT")
	return g.fill(g.oneOf(table, table, table, "SELECT pg_advisory_xact_lock(?)",
		"SELECT pg_advisory_xact_lock_shared(?)", "SET CONSTRAINTS ALL IMMEDIATE"))
}

func (g *generator) definition() string {
	g.altered = true
	g.names++
	table := g.oneOf("p", "c")
	statements := []string{
		fmt.Sprintf("ALTER TABLE %s ADD x%d int DEFAULT 7", table, g.names),
		fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT x%d CHECK (v < 3)", table, g.names),
		fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT x%d UNIQUE (k, v)", table, g.names),
		"TRUNCATE c", "TRUNCATE p, c", "ALTER TABLE " + table + " ALTER v TYPE bigint",
	}
	if !g.sessions[1].mayAlter { // Two of these wait for one another in Oriel.
		statements = append(statements, fmt.Sprintf("CREATE INDEX x%d ON %s (v)", g.names, table),
			fmt.Sprintf("CREATE INDEX x%d ON c (p)", g.names))
	}
	return g.oneOf(statements...)
}

func (g *generator) write() string {
	proposed := "INSERT INTO p (k, u, v) VALUES " + g.oneOf("(#, NULL, ?)", "(#, #, ?)", "(#, NULL, ?), (#, #, ?)",
		"(#, NULL, ?), (#, NULL, ?), (#, NULL, ?)")
	merge := "MERGE INTO p USING (VALUES (#)) s (k) ON p.k = s.k "
	return g.fill(g.oneOf(
		proposed,
		proposed+" ON CONFLICT DO NOTHING RETURNING k",
		proposed+" ON CONFLICT (k) DO NOTHING",
		proposed+" ON CONFLICT (k) DO UPDATE SET v = p.v + 1 RETURNING k, v",
		proposed+" ON CONFLICT (k) DO UPDATE SET v = excluded.v WHERE p.v < ?",
		"INSERT INTO p (k, u, v) VALUES (#, #, ?) ON CONFLICT (k) DO UPDATE SET u = excluded.u",
		"INSERT INTO p (k, v) SELECT coalesce(max(k), 0) + 1, 0 FROM p RETURNING k",
		"UPDATE p SET v = v + 1 WHERE k = # RETURNING v",
		"UPDATE p SET v = v + 1 WHERE v <= ? RETURNING k, v",
		"UPDATE p SET v = nullif(?, v) WHERE k >= #",
		"UPDATE p SET k = # WHERE k = #",
		"UPDATE p SET u = # WHERE k = #",
		"UPDATE p SET u = u + 2 WHERE k <= #",
		"DELETE FROM p WHERE k = #",
		"DELETE FROM p WHERE v = ? AND k >= # RETURNING k",
		merge+"WHEN MATCHED THEN UPDATE SET v = v + 1 WHEN NOT MATCHED THEN INSERT (k, v) VALUES (s.k, 0)",
		merge+"WHEN MATCHED AND v > 0 THEN DELETE WHEN MATCHED THEN UPDATE SET v = 2 RETURNING merge_action()",
		merge+"AND v = 0 WHEN MATCHED THEN UPDATE SET v = 1 WHEN NOT MATCHED THEN INSERT (k, v) VALUES (s.k + 1, 0)",
		"MERGE INTO p USING (VALUES (1)) s (k) ON p.k = s.k AND v = 0 WHEN MATCHED THEN UPDATE SET v = 2 "+
			"WHEN NOT MATCHED BY SOURCE AND p.k = 1 THEN UPDATE SET v = v + 5 RETURNING p.k, v",
		"INSERT INTO c (k, p, v) VALUES (#, #, 0)",
		"INSERT INTO c (k, p, v) VALUES (# + 2, #, 0)",
		"INSERT INTO c (k, p, v) VALUES (# + 2, #, 0), (# + 7, #, 0)",
		"INSERT INTO c (k, p, v) VALUES (#, #, 0) ON CONFLICT (k) DO UPDATE SET p = excluded.p",
		"UPDATE c SET p = # WHERE k = #",
		"UPDATE c SET v = v + 1 WHERE p = # RETURNING k",
		"UPDATE c SET k = k + 20 WHERE k = #",
		"DELETE FROM c WHERE p = #",
	))
}
