package pull

import (
	"regexp"
	"testing"
)

// These tests use the statements by themselves. regress/sql/subscriptions.sql has those that need no source.

func TestSubscribesExistingTables(t *testing.T) {
	f := newFixture(t, `CREATE TABLE a (id int PRIMARY KEY, k int, body text); CREATE TABLE b (id int PRIMARY KEY);
		CREATE TABLE c (id int PRIMARY KEY); INSERT INTO a VALUES (1, 1, `+longText+`), (2, 2, 'x');
		INSERT INTO b VALUES (1); INSERT INTO c VALUES (1), (2)`)
	f.change("CREATE PUBLICATION first FOR TABLE a", "CREATE PUBLICATION second FOR TABLE c")
	const create = "CREATE SUBSCRIPTION $name CONNECTION $connection PUBLICATION first"
	f.wantRefusals(map[string]string{create: "42P01"})
	f.here("CREATE VIEW a AS SELECT 1")
	f.wantRefusals(map[string]string{create: "42809"})

	// The local table has another order, other types, partitions, no key, and a default that calls a function.
	f.here("DROP VIEW a", "CREATE ROLE keeper",
		"CREATE FUNCTION who() RETURNS text LANGUAGE sql AS 'SELECT current_user'",
		"CREATE TABLE a (body text, k numeric, id bigint, writer text DEFAULT who()) PARTITION BY LIST (k)",
		"CREATE TABLE a1 PARTITION OF a FOR VALUES IN (1)", "CREATE TABLE a2 PARTITION OF a DEFAULT",
		"ALTER TABLE a OWNER TO keeper", "INSERT INTO a VALUES ('mine')",
		"CREATE TABLE c (id int PRIMARY KEY)", "CREATE TABLE b (id int REFERENCES c)", "INSERT INTO c VALUES (2)")
	f.wantRefusals(map[string]string{create: "55000"})
	f.here("TRUNCATE a", create+", absent")
	f.awaitEqual("a")
	f.change("UPDATE a SET k = 3 - k; INSERT INTO a VALUES (3, 1, 'y')")
	f.awaitEqual("a")
	f.wantRows(f.local, "SELECT id, writer FROM a1 ORDER BY id", "2|keeper", "3|keeper")
	f.wantRefusals(map[string]string{
		"DELETE FROM a1": "55000", create: "42710",
		"CREATE SUBSCRIPTION twice CONNECTION $connection PUBLICATION first": "0A000",
		"CREATE SUBSCRIPTION bad CONNECTING $connection PUBLICATION first":   "42601",
		"ALTER SUBSCRIPTION $name CONNECTION $connection $connection":        "42601",
		"ALTER SUBSCRIPTION $name CONNECTION 'password=" + secret + " x'":    "42601",
		"ALTER SUBSCRIPTION $name OWNER TO keeper":                           "0A000",
		"ALTER SUBSCRIPTION $name SKIP (lsn = '0/1')":                        "22023",
	})
	f.wantRows(f.local, "SELECT subconninfo ~ '"+secret[:4]+"', subconninfo ~ '@' FROM pg_subscription", "f|t")

	// Foreign keys are not checked, and rows that are not here are not changed.
	f.change("ALTER PUBLICATION first ADD TABLE b", "INSERT INTO b VALUES (2)")
	f.here("ALTER SUBSCRIPTION $name REFRESH PUBLICATION",
		"ALTER SUBSCRIPTION $name ADD PUBLICATION second WITH (copy_data = false)")
	f.await("SELECT string_agg(srsubstate, '') FROM pg_subscription_rel", "rrr")
	f.change("UPDATE c SET id = id + 10; INSERT INTO b VALUES (3)")
	f.awaitEqual("b")
	f.wantRows(f.local, "TABLE c", "12")
	f.here("ALTER SUBSCRIPTION $name DROP PUBLICATION first", "DELETE FROM a")

	// DDL that is rolled back leaves it following.
	f.here("BEGIN", "ALTER SUBSCRIPTION $name DISABLE", "ROLLBACK")
	f.change("INSERT INTO c VALUES (5)")
	f.await("SELECT sum(id) FROM c", "17")
}

func TestSkipsATransactionThatFails(t *testing.T) {
	f := newFixture(t, "CREATE TABLE t (id int PRIMARY KEY)")
	f.follow()
	f.here("ALTER TABLE t ADD CHECK (id <> 3)", "ALTER SUBSCRIPTION $name DISABLE")
	f.change("INSERT INTO t VALUES (1)", "INSERT INTO t VALUES (2), (3)", "INSERT INTO t VALUES (4)")
	f.here("ALTER SUBSCRIPTION $name SET (disable_on_error)", "ALTER SUBSCRIPTION $name ENABLE")
	f.await("SELECT subenabled FROM pg_subscription", "f")
	f.wantRows(f.local, "TABLE t", "1")

	failure := f.here("SELECT last_error FROM pg_stat_subscription")[0]
	wantText(t, failure, "violates check constraint")
	f.here("CREATE ROLE guest", "SET ROLE guest")
	f.wantRows(f.local, "SELECT last_error, subconninfo FROM pg_stat_subscription, pg_subscription",
		"<insufficient privilege>|")
	position := regexp.MustCompile(`finished at (\S+)`).FindStringSubmatch(failure)[1]
	f.here("RESET ROLE", "ALTER SUBSCRIPTION $name SKIP (lsn = '"+position+"')", "ALTER SUBSCRIPTION $name ENABLE")
	f.await("SELECT array_agg(id ORDER BY id), min(subskiplsn) FROM t, pg_subscription", "{1,4}|0/0")
}

func TestFollowsFiltersAndColumnLists(t *testing.T) {
	f := newFixture(t, "CREATE TABLE t (id int PRIMARY KEY, n int, hidden text)")
	f.needRealSource()
	f.change("INSERT INTO t SELECT i, i, 'x' FROM generate_series(1, 6) i",
		`CREATE PUBLICATION "it's\" FOR TABLE t (id, n) WHERE (id < 3); CREATE PUBLICATION high FOR TABLE t (id, n) WHERE (id > 5)`,
		"SELECT pg_create_logical_replication_slot('$name', 'pgoutput')")
	// This is how a dump restores one.
	f.here("CREATE TABLE t (id int PRIMARY KEY, n int)",
		`CREATE SUBSCRIPTION s CONNECTION $connection PUBLICATION "it's\", high WITH (connect = false, slot_name = $name, origin = none)`,
		"ALTER SUBSCRIPTION s ENABLE", "ALTER SUBSCRIPTION s REFRESH PUBLICATION")
	const ids = "SELECT array_agg(id ORDER BY id) FROM t"
	f.await(ids, "{1,2,6}")
	f.change("UPDATE t SET id = 0 WHERE id = 4; UPDATE t SET id = 4 WHERE id = 6")
	f.await(ids, "{0,1,2}")
	f.change("ALTER PUBLICATION high SET TABLE t (id, n) WHERE (id > 4)")
	f.await(ids, "{0,1,2,5}")
}

func TestDatabaseWithASubscriptionStays(t *testing.T) {
	f := newFixture(t, "")
	f.here("CREATE DATABASE other", "CREATE ROLE boss SUPERUSER")
	other := open(t, f.server.URL()[:len(f.server.URL())-len("postgres")]+"other")
	rowsOf(t, other, f.expand("SET ROLE boss; CREATE SUBSCRIPTION s CONNECTION $connection PUBLICATION p WITH (connect = false)"))
	f.wantRefusals(map[string]string{"DROP DATABASE other WITH (FORCE)": "55006"})
	f.wantRows(f.local, "SELECT subowner::regrole FROM pg_subscription", "boss")
	_, err := tryRows(other, "DROP OWNED BY boss")
	wantText(t, err, "0A000")
}
