package cluster_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orieldb/oriel/cluster/spark/sparktest"
	"github.com/orieldb/oriel/server"
)

// The generators of regress/differential check answers at large. These tests are of what runs where, and of failures.

const events = `SET TimeZone = 'Asia/Tokyo';
	COPY (SELECT i AS id, i % 50 AS usr, 'k' || i % 7 AS kind,
		CASE WHEN i % 10 > 0 THEN 'big' ELSE i::text END AS skewed,
		timestamptz '2024-03-01 00:00Z' + i * 37 % 3000 * interval '1 hour' AS at, i / 8.0 AS amount, sqrt(i) AS x
		FROM generate_series(1, 3000) i) TO 'e.parquet' (ROW_GROUP_SIZE 250);
	CREATE VIEW e AS SELECT * FROM read_parquet('e.parquet');
	CREATE TABLE users AS SELECT i AS usr, 'user ' || i AS name FROM generate_series(5, 60) i;
	SET oriel.spark_tasks = 4; SET oriel.spark = on`

// lake is a session on a server that has a folder and a stand-in for a cluster.
type lake struct {
	*testing.T
	*sparktest.Server
	dir     string
	conn    *pgconn.PgConn
	notices []string
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func newLake(t *testing.T, config server.Config, setup string) *lake {
	l := &lake{T: t, Server: sparktest.Start(t, sparktest.Options{}), dir: t.TempDir()}
	config.Files, config.Spark.URL, config.Spark.Program = []string{l.dir}, l.URL, l.Program
	s, err := server.Start(config)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	options, err := pgconn.ParseConfig(s.URL())
	must(t, err)
	options.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) {
		l.notices = append(l.notices, n.Message+": "+n.Detail)
	}
	l.conn, err = pgconn.ConnectConfig(t.Context(), options)
	must(t, err)
	t.Cleanup(func() { _ = l.conn.Close(context.Background()) })
	l.rows(setup)
	return l
}

// try returns the rows of the last statement that has any.
func (l *lake) try(sql string) (rows []string, err error) {
	results, err := l.conn.Exec(l.Context(), sql).ReadAll()
	for _, result := range results {
		if result.FieldDescriptions != nil {
			rows = nil
		}
		for _, values := range result.Rows {
			var row []string
			for _, value := range values {
				row = append(row, string(value))
			}
			rows = append(rows, strings.Join(row, "|"))
		}
	}
	return rows, err
}

func (l *lake) rows(sql string) []string {
	l.Helper()
	rows, err := l.try(sql)
	if err != nil {
		l.Fatalf("%s: %v", sql, err)
	}
	return rows
}

func (l *lake) refuses(sql, code, text string) {
	l.Helper()
	_, err := l.try(sql)
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || failure.Code != code || !strings.Contains(failure.Message+" "+failure.Detail, text) {
		l.Errorf("%s: got %+v, want %s with %q", sql, failure, code, text)
	}
}

func (l *lake) jobs() int { return len(l.Calls("ExecutePlan")) }

// agrees checks that a query runs on the cluster, and gives the server's rows: in their order, if it has one.
func (l *lake) agrees(sql string) {
	l.Helper()
	before := l.jobs()
	got := l.rows(sql)
	if l.jobs() == before {
		l.Errorf("%s: no job ran", sql)
	}
	want := l.rows("BEGIN; SET LOCAL oriel.spark = off; " + sql + "; COMMIT")
	if !regexp.MustCompile(`ORDER BY[^)]*$`).MatchString(sql) {
		slices.Sort(got)
		slices.Sort(want)
	}
	if !slices.Equal(got, want) || len(want) == 0 {
		l.Errorf("%s: got %d rows, want %d:\n%.300v\n%.300v",
			sql, len(got), len(want), strings.Join(got, " "), strings.Join(want, " "))
	}
}

var nodeName = regexp.MustCompile(`^(?:\s*->  )?(\w+)`)

// outline returns the first word of each node of a plan, from the top.
func (l *lake) outline(sql string) string {
	var names []string
	for _, line := range l.rows("EXPLAIN (COSTS off) " + sql) {
		if match := nodeName.FindStringSubmatch(line); match != nil && match[1] != "Sort" {
			names = append(names, strings.Replace(match[1], "HashAggregate", "Aggregate", 1))
		}
	}
	return strings.Join(names, " ")
}

// placement is a query, and the outline of its plan.
type placement struct{ sql, want string }

func (l *lake) places(cases []placement) {
	for _, c := range cases {
		if got := l.outline(c.sql); got != c.want {
			l.Errorf("%s: the plan is %q, want %q", c.sql, got, c.want)
		}
		l.agrees(c.sql)
	}
}

func TestWhatRunsWhere(t *testing.T) {
	l := newLake(t, server.Config{}, events+`;
		CREATE TYPE mood AS ENUM ('k6', 'k5', 'k4', 'k3', 'k2', 'k1', 'k0');
		CREATE DOMAIN small AS int CHECK (VALUE < 99);
		CREATE FUNCTION twice(n int) RETURNS int IMMUTABLE STRICT RETURN n + n;
		CREATE FUNCTION thrice(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 3 * n; END';
		CREATE FUNCTION plus(a int, b int) RETURNS int IMMUTABLE STRICT RETURN a + b;
		CREATE AGGREGATE total(int) (sfunc = plus, stype = int)`)
	l.places([]placement{
		{"SELECT id FROM e WHERE usr = 3", "Gather Parquet"},
		{"SELECT id FROM e OFFSET 700 LIMIT 9", "Limit Gather Limit Parquet"},
		{"SELECT id FROM e ORDER BY at DESC LIMIT 5", "Limit Gather Limit Parquet"},
		{"SELECT DISTINCT ON (usr) id FROM e ORDER BY usr, at", "Gather Unique Hash Parquet"},
		{"SELECT count(*), avg(amount), max(kind) FROM e", "Aggregate Gather Aggregate Parquet"},
		{"SELECT count(DISTINCT usr), sum(id) FROM e", "Aggregate Gather Aggregate Hash Parquet"},
		{"SELECT sum(x) FROM e", "Aggregate Gather Parquet"},
		{"SELECT kind, stddev(amount), last(id, at) FROM e GROUP BY 1", "Gather Aggregate Hash Aggregate Parquet"},
		{"SELECT kind, array_agg(id), total(id), sum(x) FROM e GROUP BY 1", "Gather Aggregate Hash Parquet"},
		{"SELECT usr FROM e INTERSECT SELECT id FROM e",
			"Gather HashSetOp Hash Aggregate Hash Aggregate Parquet Hash Parquet"},
		{"SELECT id, sum(x) OVER (PARTITION BY usr ORDER BY at) FROM e", "Gather Window Hash Parquet"},
		{"SELECT id, sum(id) OVER (PARTITION BY skewed ORDER BY at) FROM e", "Gather Window Range Parquet"},
		{"SELECT id, row_number() OVER (), sum(id) OVER () FROM e", "Gather Window Range Parquet"},
		{"SELECT id, lag(id, 2) OVER (ORDER BY at) FROM e ORDER BY at", "Gather Window Range Parquet"},
		{"SELECT id, median(x) OVER (ORDER BY at) FROM e", "Window Gather Parquet"},
		{"SELECT id FROM e QUALIFY rank() OVER (ORDER BY at) < 4", "Window Gather Window Parquet"},
		{"SELECT id, name FROM e LEFT JOIN users USING (usr)", "Gather Hash Parquet Broadcast Seq"},
		{"SELECT id, name FROM e FULL JOIN users USING (usr)", "Gather Hash Hash Parquet Hash Broadcast Seq"},
		{"SELECT id FROM e WHERE id > (SELECT avg(id) FROM e)",
			"Gather Parquet Broadcast Limit Aggregate Gather Aggregate Parquet"},
		{"SELECT max(twice(id % 9)), min(kind::mood), max(kind COLLATE \"de-x-icu\") FROM e",
			"Aggregate Gather Aggregate Parquet"},
		{"SELECT max(thrice(id)) FROM e", "Aggregate Gather Parquet"},
		{"SELECT max(usr::small) FROM e", "Aggregate Gather Parquet"},
		{"SELECT count(*) FROM e WHERE random() < 2", "Aggregate Gather Parquet"},
		{"SELECT count(*) FROM e WHERE usr < 9 AND thrice(id) > 99", "Aggregate Gather Parquet"},
		{"SELECT count(DISTINCT (usr, kind)) FROM e", "Aggregate Gather Parquet"},
		{`SELECT * FROM e MATCH_RECOGNIZE (PARTITION BY usr ORDER BY at MEASURES count(*) AS n
			PATTERN (a b+) DEFINE b AS id > prev(id))`, "Gather Match Hash Parquet"},
	})
	l.rows("SET oriel.spark_broadcast = 0")
	l.places([]placement{
		{"SELECT id, name FROM e JOIN users USING (usr)", "Hash Gather Parquet Seq"},
		{"SELECT a.id, b.id FROM e a ASOF JOIN e b ON a.usr = b.usr AND a.at > b.at",
			"Gather Sorted Hash Parquet Hash Parquet"},
		{"SELECT a.id, count(*) FROM e a JOIN e b USING (id) GROUP BY 1",
			"Gather Aggregate Hash Hash Parquet Hash Parquet"},
	})
}

func TestSettingsAndParametersTravel(t *testing.T) {
	l := newLake(t, server.Config{}, events+`; SET DateStyle = German; SET IntervalStyle = iso_8601;
		SET extra_float_digits = -3;
		PREPARE p AS SELECT id, sum(id) OVER (ORDER BY id ROWS $1 PRECEDING) FROM e WHERE kind = $2 ORDER BY id
			LIMIT $3`)
	for _, zone := range []string{"'America/New_York'", "5.5", "'XYZ3ABC'"} {
		l.rows("SET TimeZone = " + zone)
		l.agrees("SELECT at::date, max(at::text || (at - '2024-01-01') || x) FROM e GROUP BY 1")
	}
	l.agrees("EXECUTE p(3, 'k2', 200)")
	got := l.rows("SELECT max(now() + id * interval '0') = now() FROM e")
	if got[0] != "t" {
		t.Error("tasks have another now()")
	}
	l.agrees(`SELECT count(*) FROM e WHERE kind <> '''; $(echo) " top secret'`)
	for _, statement := range l.Calls("ExecutePlan") {
		if strings.Contains(statement, "secret") || strings.Contains(statement, "kind") {
			t.Errorf("a user's text is in %s", statement)
		}
	}
}

func TestOtherStatements(t *testing.T) {
	l := newLake(t, server.Config{}, events)
	const query = "SELECT usr, rank() OVER (PARTITION BY usr ORDER BY at) AS n FROM e"
	for _, sql := range []string{
		"CREATE TABLE a AS " + query, "INSERT INTO a " + query, "EXPLAIN ANALYZE " + query,
		"BEGIN; DECLARE c CURSOR FOR " + query + "; FETCH 3 c; COMMIT",
		"UPDATE users SET name = n FROM (SELECT usr, count(*) AS n FROM e GROUP BY 1) g WHERE g.usr = users.usr",
		"WITH g AS MATERIALIZED (" + query + ") SELECT count(*) FROM g JOIN e ON id = n",
	} {
		before := l.jobs()
		l.rows(sql)
		if l.jobs() == before {
			t.Errorf("%s: no job ran", sql)
		}
	}
	got := l.rows("SELECT sum(n), (SELECT count(*) FROM users WHERE name = '60') FROM a")
	if want := "183000|45"; got[0] != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAutoGoesByWhatMustBeRead(t *testing.T) {
	l := newLake(t, server.Config{}, events+"; RESET oriel.spark")
	for _, c := range []struct{ threshold, sql, want string }{
		{"DEFAULT", "SELECT count(*) FROM e", "Aggregate Parquet"},
		{"'20kB'", "SELECT count(*) FROM e", "Aggregate Gather Aggregate Parquet"},
		{"'20kB'", "SELECT count(*) FROM e WHERE id < 200", "Aggregate Parquet"},
		{"0", "SELECT id FROM e", "Parquet"},
		{"0", "SELECT id FROM e LIMIT 1", "Limit Parquet"},
		{"0", "SELECT count(*) FROM users", "Aggregate Seq"},
	} {
		l.rows("SET oriel.spark_threshold = " + c.threshold)
		if got := l.outline(c.sql); got != c.want {
			t.Errorf("at %s, %s: the plan is %q, want %q", c.threshold, c.sql, got, c.want)
		}
	}
}

func TestErrorsAreData(t *testing.T) {
	l := newLake(t, server.Config{}, events)
	for sql, code := range map[string]string{
		"SELECT sum(1 / (id - 2900)) FROM e":                                    "22012",
		"SELECT rank() OVER (PARTITION BY usr ORDER BY kind::int) FROM e":       "22P02",
		"SELECT sum(1 / (id - 900)) OVER (ORDER BY at) FROM e":                  "22012",
		"SELECT rank() OVER (ORDER BY 1 / (id - 900)) FROM e":                   "22012",
		"SELECT id FROM e WHERE usr = (SELECT usr FROM users)":                  "21000",
		"SELECT count(*) FROM e JOIN users u ON e.id = 1000 / (u.usr - 50)":     "22012",
		"SELECT lag(id) OVER (ORDER BY id), ntile(0) OVER (ORDER BY id) FROM e": "22014",
	} {
		l.refuses(sql, code, "")
	}
	// One process would never get to these errors.
	l.agrees("SELECT 1 / (id - 2251) FROM e LIMIT 5")
	l.agrees("SELECT count(*) FROM e WHERE CASE WHEN id < 0 THEN usr = (SELECT usr FROM users) ELSE true END")
}

func TestPrivilegesAreCheckedFirst(t *testing.T) {
	l := newLake(t, server.Config{}, events+"; CREATE ROLE guest; GRANT SELECT ON e TO guest")
	l.refuses("SELECT count(*) FROM read_parquet('../*.parquet')", "42501", "")
	l.refuses("COPY (SELECT * FROM e) TO '../out' (FORMAT parquet, PARTITION_BY kind)", "42501", "")
	l.rows("SET ROLE guest")
	l.refuses("SELECT count(*) FROM read_parquet('e.parquet')", "42501", "")
	l.refuses("SELECT count(*) FROM e JOIN users USING (usr)", "42501", "")
	if sent := l.Calls("AddArtifacts"); len(sent) > 0 {
		t.Errorf("%v were sent", sent)
	}
	l.agrees("SELECT count(*) FROM e")
}

func TestLostBlocksAreNoticed(t *testing.T) {
	l := newLake(t, server.Config{}, events)
	const query = "SELECT id, rank() OVER (PARTITION BY usr ORDER BY at) FROM e WHERE id > "
	var other [2][]string
	l.SetTamper(func(stage int, _ bool, lines []string) []string {
		other[stage] = slices.Clone(lines)
		return lines
	})
	l.rows(query + "40")
	for name, change := range map[string]func(stage int, lines []string) []string{
		"lost block":    func(_ int, lines []string) []string { return lines[1:] },
		"lost end":      func(_ int, lines []string) []string { return lines[:len(lines)-1] },
		"lost stage":    func(int, []string) []string { return nil },
		"doubled block": func(_ int, lines []string) []string { return append(lines, lines[0]) },
		"doubled end":   func(_ int, lines []string) []string { return append(lines, lines[len(lines)-1]) },
		"cut block":     func(_ int, lines []string) []string { return append(lines[1:], lines[0][:len(lines[0])-8]) },
		"not base64":    func(_ int, lines []string) []string { return append(lines[1:], lines[0]+"!") },
		"other attempt": func(stage int, lines []string) []string { return append(lines[1:], other[stage][0]) },
	} {
		for victim := range 2 {
			l.SetTamper(func(stage int, _ bool, lines []string) []string {
				if stage == victim {
					return change(stage, lines)
				}
				return lines
			})
			_, err := l.try(query + "0")
			if err == nil || !strings.Contains(err.Error(), "damaged") {
				t.Errorf("%s in stage %d: got %v", name, victim, err)
			}
		}
	}
}

func TestClusterThatIsDown(t *testing.T) {
	l := newLake(t, server.Config{}, events+"; SET oriel.spark_threshold = 0")
	const query = `SELECT sum(n) FROM (SELECT rank() OVER (ORDER BY at) AS n FROM e JOIN users USING (usr)
		WHERE id > (SELECT min(id) FROM e)) s`
	want := l.rows(query)
	l.Restart()
	l.agrees(query)
	if programs := strings.Count(strings.Join(l.Calls("AddArtifacts"), " "), "oriel-"); programs != 2 {
		t.Errorf("the program was uploaded %d times, and the cluster restarted once", programs)
	}
	l.Stop()
	l.refuses(query, "08001", "could not reach the Spark cluster")
	l.rows("RESET oriel.spark")
	got := l.rows(query)
	if !slices.Equal(got, want) || len(l.notices) != 1 || !strings.Contains(l.notices[0], "could not reach") {
		t.Errorf("got %v, want %v; the notices are %q", got, want, l.notices)
	}
	l.rows("COPY (SELECT * FROM e) TO 'out' (FORMAT parquet, PARTITION_BY kind)")
	if got := l.rows("SET oriel.spark = off; SELECT count(*) FROM read_parquet('out')"); got[0] != "3000" {
		t.Errorf("the folder has %s rows", got)
	}
}

func TestTimeoutInterruptsTheJob(t *testing.T) {
	l := newLake(t, server.Config{}, events)
	l.SetTamper(func(_ int, _ bool, lines []string) []string {
		for start := time.Now(); len(l.Calls("Interrupt")) == 0 && time.Since(start) < time.Minute; {
			time.Sleep(time.Millisecond)
		}
		return lines
	})
	// The timeout may come before the job has started.
	for try := 0; len(l.Calls("Interrupt")) == 0; try++ {
		if try == 50 {
			t.Fatal("the job was not interrupted")
		}
		l.refuses("SET statement_timeout = 200; SELECT count(*) FROM e", "57014", "timeout")
	}
}

func TestCopyIsWrittenByTasks(t *testing.T) {
	l := newLake(t, server.Config{}, events)
	// One task has a scale, and another an interval, that decides the type for all.
	const rows = `(SELECT id, kind, usr % 2 AS odd, CASE id WHEN 7 THEN 0.12345 ELSE rank() OVER (ORDER BY at) END AS n,
		(id - 2) * interval '1 day' AS span FROM e)`
	l.rows("COPY " + rows + " TO 'tasks' (FORMAT parquet, PARTITION_BY (kind, odd))")
	if l.jobs() == 0 || len(l.notices) != 1 || !strings.Contains(l.notices[0], `"span" is written as text`) {
		t.Errorf("%d jobs ran, and the notices are %q", l.jobs(), l.notices)
	}
	l.refuses("COPY (SELECT kind, 1 / (id - 2222) FROM e) TO 'failed' (FORMAT parquet, PARTITION_BY kind)", "22012", "")
	l.refuses("COPY "+rows+" TO 'tasks' (FORMAT parquet, PARTITION_BY kind)", "58P02", "")
	l.rows("SET oriel.spark = off; COPY " + rows + " TO 'server' (FORMAT parquet, PARTITION_BY (kind, odd))")
	var contents, names [2][]string
	for i, folder := range []string{"tasks", "server"} {
		contents[i] = l.rows("SELECT *, pg_typeof(span) FROM read_parquet('" + folder + "') ORDER BY id")
		must(t, filepath.WalkDir(filepath.Join(l.dir, folder), func(_ string, entry os.DirEntry, err error) error {
			names[i] = append(names[i], entry.Name())
			return err
		}))
	}
	if !slices.Equal(contents[0], contents[1]) || !slices.Equal(names[0][1:], names[1][1:]) {
		t.Errorf("the folders differ: %v %v, %v %v", contents[0][0], names[0], contents[1][0], names[1])
	}
	if entries, err := os.ReadDir(l.dir); err != nil || len(entries) != 3 {
		t.Errorf("something was left behind: %v, %v", entries, err)
	}
}

func TestFilesThatChange(t *testing.T) {
	l := newLake(t, server.Config{}, events)
	l.SetTamper(func(_ int, _ bool, lines []string) []string {
		_ = os.Truncate(filepath.Join(l.dir, "e.parquet"), 100) // The query must fail, and so shows if this has.
		return lines
	})
	l.refuses("SELECT rank() OVER (ORDER BY at) FROM e", "58000", "changed while it was being read")
}

func TestTasksSpill(t *testing.T) {
	if testing.Short() {
		t.Skip("it sorts a hundred megabytes")
	}
	l := newLake(t, server.Config{MemoryLimit: 64 << 20, Spark: server.Spark{TaskMemory: 16 << 20}}, `
		COPY (SELECT i AS id, i * 7919::bigint % 300007 AS k, md5(i::text) AS name, i::float8 AS x
			FROM generate_series(1, 400000) i) TO 'big.parquet' (ROW_GROUP_SIZE 50000);
		CREATE VIEW big AS SELECT * FROM read_parquet('big.parquet');
		SET oriel.spark = on; SET oriel.spark_broadcast = 0`)
	for _, sql := range []string{
		"SELECT sum(n * id) FROM (SELECT id, rank() OVER (PARTITION BY k % 1000 ORDER BY name) AS n FROM big) s",
		`SELECT sum(n * id), max(m), sum(y) FROM (SELECT id, dense_rank() OVER w AS n, lag(name) OVER w AS m,
			sum(x) OVER w AS y FROM big WINDOW w AS (ORDER BY k, id)) s WHERE id % 1000 = 0`,
		`SELECT sum(n * y), min(m)
			FROM (SELECT count(*) AS n, avg(x) AS y, max(name) AS m FROM big GROUP BY k::text) s`,
		"SELECT max(a.name || b.name), count(*) FROM big a JOIN big b ON a.id = b.k",
		// Ties keep the order of the files, as they do in a large sort on the server.
		"SELECT sum(n * id) FROM (SELECT id, row_number() OVER (PARTITION BY k % 9999) AS n FROM big) s",
	} {
		l.agrees(sql)
	}
	// The planner expects few rows, and the server has no room to send them all.
	l.rows("SET oriel.spark_broadcast = '64MB'")
	got := l.rows(`SELECT count(pad) FROM big
		LEFT JOIN (SELECT i, repeat(md5(i::text), 400) AS pad
			FROM generate_series(1, 3000) i OFFSET 0) s ON i = id`)
	if got[0] != "3000" || len(l.notices) != 1 || !strings.Contains(l.notices[0], "too large") {
		t.Errorf("got %v, and the notices %q", got, l.notices)
	}
}
