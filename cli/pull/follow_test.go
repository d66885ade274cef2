package pull

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

// longText is stored out of line, so that an update which leaves it alone does not send it.
const longText = "(SELECT string_agg(md5(i::text), '') FROM generate_series(1, 400) i)"

func TestFollowsChanges(t *testing.T) {
	f := newFixture(t, shop+`;
		CREATE TABLE doc (id int PRIMARY KEY, slug text UNIQUE, body text);
		INSERT INTO doc SELECT i, i, i || `+longText+` FROM generate_series(1, 100) i;
		CREATE TABLE bag (n numeric, f float8, j json, body text); ALTER TABLE bag REPLICA IDENTITY FULL;
		INSERT INTO bag VALUES (1.0, 0, '{}'), (1.00, 0, '{}'), (1.00, '-0', '{}'), (2, NULL, NULL), (2, NULL, NULL);
		CREATE TABLE brief (id int PRIMARY KEY); INSERT INTO brief VALUES (1)`)
	wantText(t, f.follow(), "DROP SUBSCRIPTION "+f.name)
	f.change(
		"UPDATE doc SET slug = slug || '!'",
		"UPDATE doc SET id = -id WHERE id < 10; UPDATE doc SET slug = 'x' WHERE id = -1; DELETE FROM doc WHERE id = -2",
		"INSERT INTO doc VALUES (200, NULL, "+longText+"); UPDATE doc SET id = 1 WHERE id = 200",
		"UPDATE doc SET id = 0 WHERE id = 50; UPDATE doc SET id = 50 WHERE id = 51; UPDATE doc SET id = 51 WHERE id = 0",
		"DELETE FROM bag WHERE n::text = '1.00' AND f::text = '0'",
		"DELETE FROM bag WHERE ctid = (SELECT min(ctid) FROM bag WHERE n = 2)",
		"UPDATE bag SET body = "+longText, "UPDATE bag SET j = '[1]' WHERE n = 2",
		"INSERT INTO brief VALUES (2); TRUNCATE brief; INSERT INTO brief VALUES (1), (3)",
		"UPDATE sale SET day = day + 400 WHERE n < 50; DELETE FROM sale WHERE n > 450",
		"UPDATE "+item+" SET id = 7, f = 1 / 3::float8, at = '2024-03-01 00:00+00', sizes = NULL")
	f.awaitEqual(item, "doc", "bag", "brief", "sale")
	f.await("SELECT lag, last_error, pid IS NOT NULL FROM pg_stat_subscription", "00:00:00|∅|t")
	if copies := f.copies("doc") + f.copies("bag") + f.copies("brief"); copies != 3 {
		t.Errorf("there were %d copies", copies)
	}
	f.wantRefusals(map[string]string{
		"INSERT INTO doc VALUES (300)": "55000", "UPDATE doc SET id = id": "55000", "DELETE FROM doc": "55000",
		"TRUNCATE doc": "55000", "COPY doc FROM STDIN": "55000",
		"MERGE INTO doc USING brief ON true WHEN MATCHED THEN DELETE": "55000",
	})

	// What is added here stays, and a table that is dropped here is let go.
	f.here("ALTER TABLE doc ADD seen int DEFAULT 1", "ALTER TABLE doc ALTER seen SET DEFAULT 2",
		"CREATE INDEX ON doc (lower(slug))", "CLUSTER doc USING doc_pkey", "DROP TABLE brief")
	must(t, f.server.Close())
	f.change("INSERT INTO doc VALUES (300); UPDATE doc SET slug = 'y' WHERE id = 60; TRUNCATE brief; INSERT INTO brief VALUES (4)")
	f.start()
	f.awaitEqual("doc")
	f.wantRows(f.local, "SELECT seen FROM doc WHERE id IN (60, 300) ORDER BY id", "1", "2")
	f.here("DROP SUBSCRIPTION $name", "DELETE FROM doc")
	f.wantRows(f.source, "SELECT FROM pg_replication_slots WHERE slot_name = '$name'")
}

// Each transaction keeps the sum of all rows at 0, and some of them have a table copied again.
func TestReadersSeeWholeTransactions(t *testing.T) {
	f := newFixture(t, `CREATE TABLE keyed (id int PRIMARY KEY, n int); CREATE TABLE loose (id int, n int);
		ALTER TABLE loose REPLICA IDENTITY FULL; INSERT INTO keyed SELECT i, 0 FROM generate_series(1, 20) i`)
	f.follow()
	reader, stop, stopped := open(t, f.server.URL()), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			sum, err := tryRows(reader,
				"SELECT sum(n), pg_sleep(0.005) FROM (SELECT n FROM keyed UNION ALL SELECT n FROM loose) s")
			if err != nil || sum[0] != "0|" {
				t.Errorf("a reader saw the sum %s: %v", sum, err)
				return
			}
			select {
			case <-stop:
				return
			default:
			}
		}
	}()
	defer func() { <-stopped }()
	defer close(stop)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 120 {
		steps := []string{
			"UPDATE keyed SET n = n + 1 WHERE id % 5 = $k", "DELETE FROM keyed WHERE abs(id) % 23 = $k",
			"INSERT INTO keyed (id, n) VALUES (100 + $i, $k)", "UPDATE keyed SET id = -id WHERE id % 7 = $k",
			"UPDATE loose SET id = id + 1 WHERE id = $k", "DELETE FROM loose WHERE id = $k",
		}
		random.Shuffle(len(steps), func(a, b int) { steps[a], steps[b] = steps[b], steps[a] })
		if i%30 == 15 {
			steps[1] = "ALTER TABLE " + []string{"keyed", "loose"}[i/30%2] + " ADD c$i int DEFAULT $i"
		}
		sql := strings.Join(steps[:3], "; ") +
			"; INSERT INTO loose (id, n) SELECT $k, -sum(n) FROM (SELECT n FROM keyed UNION ALL SELECT n FROM loose) s"
		f.change(strings.NewReplacer("$k", fmt.Sprint(random.IntN(5)), "$i", fmt.Sprint(i)).Replace(sql))
		if i%20 == 0 {
			f.awaitEqual("keyed", "loose")
		}
	}
	f.awaitEqual("keyed", "loose")
}

func TestFollowsAlteredTables(t *testing.T) {
	f := newFixture(t, `CREATE TYPE mood AS ENUM ('low', 'high');
		CREATE TABLE t (id int PRIMARY KEY, gone int, old text NOT NULL, n int, m mood, u int UNIQUE);
		INSERT INTO t VALUES (1, 1, 'a', 1, 'low', 1);
		CREATE TABLE other (id int NOT NULL); ALTER TABLE other REPLICA IDENTITY FULL`)
	f.follow()
	f.here("CREATE VIEW v AS SELECT id, old FROM t")

	// None of these needs a copy.
	f.change("ALTER TYPE mood ADD VALUE 'mid' BEFORE 'high'", "ALTER TABLE t ALTER old DROP NOT NULL",
		"ALTER TABLE t DROP CONSTRAINT t_u_key", "INSERT INTO t VALUES (2, 2, NULL, 2, 'mid', 1)",
		"INSERT INTO other VALUES (1)", "ALTER TABLE other ADD PRIMARY KEY (id)")
	f.awaitEqual("t")
	f.await("SELECT to_regclass('other_pkey'), enum_range(NULL::mood)", "other_pkey|{low,mid,high}")
	if copies := f.copies("t") + f.copies("other"); copies != 2 {
		t.Errorf("there were %d copies", copies)
	}

	f.change("CREATE TYPE hue AS ENUM ('red'); ALTER TABLE t DROP gone; ALTER TABLE t RENAME old TO new; " +
		"ALTER TABLE t ALTER n TYPE numeric USING n / 3.0; ALTER TABLE t ADD h hue DEFAULT 'red'; " +
		"UPDATE t SET u = 5 WHERE id = 1; INSERT INTO other VALUES (2)")
	f.awaitEqual("t", "other")
	f.wantRows(f.local, "SELECT old, pg_typeof(h) FROM v JOIN t USING (id) WHERE id = 1", "a|hue")

	// No change follows these, so only the source's catalog tells of them.
	f.change("ALTER TYPE mood RENAME VALUE 'low' TO 'deep'", "DROP TABLE other")
	f.awaitEqual("t")
	f.await("SELECT last_error ~ 'no longer publishes table \"public.other\"' FROM pg_stat_subscription", "t")

	// A view here holds the change up, and readers keep the old table.
	f.change("ALTER TABLE t DROP new; UPDATE t SET u = 6")
	f.await("SELECT last_error ~ 'view public.v depends on' FROM pg_stat_subscription", "t")
	f.wantRows(f.local, "SELECT old FROM v WHERE id = 1", "a")
	f.here("DROP VIEW v")
	f.awaitEqual("t")
	if f.copies("other") != 1 {
		t.Error("a table that was not altered was copied again")
	}
}

func TestFollowsWhatTheStreamDoesNotTell(t *testing.T) {
	f := newFixture(t, shop+"; CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1)")
	f.needRealSource()
	f.follow()
	for _, sql := range []string{
		"TRUNCATE sale_old; ALTER TABLE t ALTER n TYPE int USING n + 1",
		"CREATE TABLE sale_far AS SELECT date '2030-01-01' AS day, 1 AS n; ALTER TABLE sale_far ADD PRIMARY KEY (day, n); " +
			"ALTER TABLE sale ATTACH PARTITION sale_far FOR VALUES FROM ('2030-01-01') TO (MAXVALUE)",
		"ALTER TABLE sale DETACH PARTITION sale_new; ALTER TABLE t DROP n, ADD n int",
	} {
		f.change(sql)
		f.awaitEqual("sale", "t")
	}
	// An empty partition, a rewrite that changes no value, and a new name need no copy.
	before := f.copies("sale") + f.copies("t")
	f.change("CREATE TABLE sale_rest PARTITION OF sale DEFAULT", "INSERT INTO sale VALUES ('2026-01-01', 1)",
		"VACUUM FULL t", "ALTER TABLE t RENAME TO u", "INSERT INTO u VALUES (2, 2)",
		`ALTER TYPE "it's".size ADD VALUE 'XL'`)
	f.await(`SELECT enum_last(NULL::"it's".size), (SELECT count(*) FROM t)`, "XL|2")
	f.awaitEqual("sale")
	if after := f.copies("sale") + f.copies("t") + f.copies("u"); after != before {
		t.Errorf("there were %d more copies", after-before)
	}
}

func TestFollowsTransactionsLargerThanMemory(t *testing.T) {
	f := newFixture(t, "CREATE TABLE t (id uuid PRIMARY KEY, n int, body text)")
	rows, width := 300_000, 200 // Its text is twice the server's memory limit.
	if f.mock != nil {
		rows, width = 1000, 4000 // It is several batches.
	}
	f.follow()
	f.change(fmt.Sprintf("INSERT INTO t SELECT md5(i::text)::uuid, i, rpad(i::text, %d, md5(i::text)) "+
		"FROM generate_series(1, %d) i; UPDATE t SET n = -n WHERE n %% 2 = 0; DELETE FROM t WHERE n %% 3 = 0", width, rows))
	const digest = "SELECT count(*), sum(n), sum(length(body)), max(body) FROM t"
	f.await(digest, rowsOf(t, f.source, digest)[0])
	f.wantRows(f.local, "SELECT last_error FROM pg_stat_subscription", "∅")
}

func TestReportsASlotThatHasMoved(t *testing.T) {
	f := newFixture(t, "CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE unfollowed (id int)")
	_, err := f.pull(Command{Follow: true, Tables: []string{"t"}})
	must(t, err)

	// The source can let go of its log while nothing that we follow changes, and that is no move.
	const confirmed = "SELECT confirmed_flush_lsn FROM pg_replication_slots WHERE slot_name = '$name'"
	before := rowsOf(t, f.source, f.expand(confirmed))[0]
	f.change("INSERT INTO unfollowed VALUES (1)")
	f.eventually("the slot should go on", func() (bool, any) {
		return rowsOf(t, f.source, f.expand(confirmed))[0] != before, before
	})
	f.here("ALTER SUBSCRIPTION $name DISABLE", "ALTER SUBSCRIPTION $name ENABLE")
	f.change("INSERT INTO t VALUES (1)")
	f.awaitEqual("t")

	f.here("ALTER SUBSCRIPTION $name DISABLE")
	f.change("INSERT INTO t VALUES (2)")
	advance := "SELECT pg_replication_slot_advance('$name', pg_current_wal_lsn())"
	if f.mock != nil {
		advance = "UPDATE pg_replication_slots SET confirmed_flush_lsn = '0/FFFFFF'"
	}
	f.eventually("the slot should be free", func() (bool, any) {
		_, err := tryRows(f.source, f.expand(advance))
		return err == nil, err
	})
	f.change("INSERT INTO t VALUES (3)")
	f.here("ALTER SUBSCRIPTION $name ENABLE")
	f.await("SELECT last_error ~ 'has been moved on', lag > '0' FROM pg_stat_subscription", "t|t")
	rowsOf(t, f.source, f.expand("SELECT pg_drop_replication_slot('$name')"))
	f.await("SELECT last_error ~ 'does not exist' FROM pg_stat_subscription", "t")
	f.wantRows(f.local, "TABLE t", "1")
	wantText(t, f.metrics(), f.expand(`oriel_subscription_lag_seconds{database="postgres",subscription="$name"}`),
		f.expand(`oriel_subscription_last_error_time_seconds{database="postgres",sqlstate="55000",subscription="$name"}`))

	f.here("DROP SUBSCRIPTION $name",
		"CREATE SUBSCRIPTION $name CONNECTION $connection PUBLICATION $name WITH (copy_data = replace)")
	f.awaitEqual("t")
}

func (f *fixture) metrics() string {
	address := regexp.MustCompile(`"serving metrics" address=(\S+)`).FindStringSubmatch(f.log.String())[1]
	response, err := http.Get("http://" + address + "/metrics")
	must(f.t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	must(f.t, err)
	return string(body)
}
