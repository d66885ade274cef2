package dataset_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orieldb/oriel/server"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func (l *lake) path(name string) string { return filepath.Join(l.dir, name) }

// spoil changes one byte of a file, at an offset from its start or, if negative, from its end.
func (l *lake) spoil(name string, offset int) {
	data, err := os.ReadFile(l.path(name))
	must(l.t, err)
	data[(offset+len(data))%len(data)] ^= 0xFF
	must(l.t, os.WriteFile(l.path(name), data, 0o600))
}

func TestColumnsAcrossFiles(t *testing.T) {
	l := newLake(t, server.Config{}, `
		COPY (SELECT 1 AS id, 1.5::numeric(3,1) AS price, 2 AS qty, date '2024-01-01' AS at, '{1}'::int[] AS l) TO 'a.parquet';
		COPY (SELECT 'x' AS note, 0.5::float8 AS qty, 5000000000 AS "ID", 2.25::numeric(5,2) AS price,
			timestamp '2024-01-02 10:00' AS at, '{2}'::int8[] AS l) TO 'b.parquet';
		COPY (SELECT 'one' AS id) TO 'other/c.parquet';
		COPY (SELECT 9007199254740993 AS qty, 'Oslo'::bytea AS note, now() AS at) TO 'other/d.parquet'`)
	l.want(describe("SELECT * FROM read_parquet('*.parquet')"),
		"id:bigint price:numeric qty:double precision at:timestamp without time zone l:bigint[] note:text")
	l.want("TABLE described", "1|1.5|2|2024-01-01 00:00:00|{1}| 5000000000|2.25|0.5|2024-01-02 10:00:00|{2}|x")
	l.want(`SELECT "ID" FROM read_parquet(ARRAY['b.parquet', '[a' || 'b].parquet'])`, "5000000000 1")
	l.refuses("SELECT * FROM read_parquet('**/[ac].parquet')", "42804", "c.parquet")
	l.want("SELECT * FROM read_parquet('**/[ac].parquet') AS t (id text)", "1 one")
	l.want("SELECT * FROM read_parquet('other/d.parquet') AS t (note text)", "Oslo")
	for columns, want := range map[string][2]string{
		"qty float8": {"22000", "would lose a part"}, "price numeric(5,1)": {"22000", "2.25"},
		"id int": {"22003", "b.parquet"}, "qty interval": {"42804", "unit"}, "at date": {"42804", "lose a part"},
		"nowhere int": {"42703", "nowhere"}, "a int, a int": {"42701", "more than once"},
		"a record": {"42P16", "pseudo"},
	} {
		l.refuses("SELECT * FROM read_parquet('**/[bd].parquet') AS t ("+columns+")", want[0], want[1])
	}
	l.refuses("SELECT * FROM read_parquet('b.parquet') AS t (at date)", "22000", "10:00")
	for from, code := range map[string]string{
		"read_parquet('a.parquet', true)": "42883", "read_parquet(NULL)": "22004", "read_parquet(1)": "42804",
		"read_parquet(random()::text)": "0A000", "(SELECT 'a') v(p), read_parquet(p)": "0A000",
		"read_parquet('a.parquet') WITH ORDINALITY": "0A000", "read_parquet('a.parquet') FOR UPDATE": "0A000",
		"read_parquet('none*')": "58P01", "read_parquet('[')": "22023", "read_parquet('')": "42602",
	} {
		l.refuses("SELECT * FROM "+from, code, "")
	}
}

func TestViewsAndPreparedStatementsSeeNewFiles(t *testing.T) {
	dir, data := t.TempDir(), t.TempDir()
	config := server.Config{Files: []string{dir}, DataDir: data}
	const definition = ` SELECT read_parquet.id, t.n FROM read_parquet('DIR/*.parquet') read_parquet(id integer), ` +
		`ROWS FROM(read_parquet(ARRAY['DIR/a.parquet', 'DIR/?.parquet']) AS (id integer)) t(n) WHERE (read_parquet.id = t.n);`
	here := strings.NewReplacer("DIR", dir).Replace
	t.Run("before", func(t *testing.T) {
		l := newLake(t, config, here(`COPY (SELECT 1 AS id) TO 'DIR/a.parquet';
			CREATE VIEW v AS SELECT * FROM read_parquet('DIR/*.parquet'), read_parquet(ARRAY['DIR/a.parquet', 'DIR/?.parquet']) t(n)
				WHERE id = n;
			CREATE MATERIALIZED VIEW m AS TABLE v;
			PREPARE p AS SELECT sum(id) FROM read_parquet('DIR/*.parquet'); EXECUTE p;
			COPY (SELECT 'new' AS first, 2 AS id) TO 'DIR/b.parquet'`))
		l.want("EXECUTE p", "3")
		l.want("REFRESH MATERIALIZED VIEW m; TABLE m", "1|1 2|2")
		l.want(`SELECT regexp_replace(pg_get_viewdef('v'), '\s+', ' ', 'g')`, here(definition))
		l.want("CREATE VIEW restored AS"+here(definition)+"TABLE restored", "1|1 2|2")
		l.want(`CREATE FUNCTION grow() RETURNS text LANGUAGE plpgsql AS $$ DECLARE seen text := ''; BEGIN
				FOR i IN 1..3 LOOP
					EXECUTE format('COPY (SELECT 1 AS id) TO %L', 'grown/' || i || '.parquet');
					seen := seen || (SELECT count(*) FROM read_parquet('grown'));
				END LOOP; RETURN seen; END $$; SELECT grow()`, "123")
	})
	l := newLake(t, config, "")
	l.want("TABLE v", "1|1 2|2")
	must(t, os.Remove(dir+"/a.parquet"), os.Remove(dir+"/b.parquet"))
	l.refuses("TABLE v", "58P01", "no file matches")
	l.want("CREATE VIEW without_files AS"+here(definition)+"SELECT pg_get_viewdef('without_files') = pg_get_viewdef('v')", "t")
	l.want(`CREATE FUNCTION read_parquet(text) RETURNS int RETURN 7; SELECT * FROM read_parquet('x')`, "7")
	l.want(`SELECT pg_get_viewdef('v') LIKE '%pg_catalog.read_parquet%'`, "t")
}

func TestPathsThatAreComputed(t *testing.T) {
	l := newLake(t, server.Config{}, `COPY (SELECT 1 AS id) TO 'a.parquet'; COPY (SELECT 2 AS id) TO 'b.parquet';
		PREPARE one AS SELECT sum(id) FROM read_parquet($1 || '.parquet') AS t (id int) JOIN (VALUES (1), (2)) v (id) USING (id);
		PREPARE several (text[]) AS SELECT sum(id) FROM read_parquet($1) AS t (id int);
		SET my.file = 'a.parquet'; PREPARE chosen AS SELECT * FROM read_parquet(current_setting('my.file'));
		CREATE FUNCTION total(path text) RETURNS bigint LANGUAGE sql AS 'SELECT sum(id) FROM read_parquet(path) AS t (id int)';
		CREATE FUNCTION each_of(paths text[]) RETURNS SETOF bigint LANGUAGE plpgsql AS $$ DECLARE path text; BEGIN
			FOREACH path IN ARRAY paths LOOP
				RETURN NEXT (SELECT sum(id) FROM read_parquet(path) AS t (id int));
			END LOOP; END $$`)
	l.want("EXECUTE one('a')", "1")
	l.want("EXECUTE one('b')", "2")
	l.want("EXECUTE several('{a.parquet,b.parquet}')", "3")
	l.want("SET my.file = 'b.parquet'; EXECUTE chosen", "2")
	l.want("SELECT total(p) FROM unnest('{a.parquet,b.parquet,*.parquet}'::text[]) p", "1 2 3")
	l.want("SELECT each_of('{b.parquet,a.parquet}')", "2 1")
	l.refuses("EXECUTE one(NULL)", "22004", "needs a path")
	l.refuses("PREPARE bare AS SELECT * FROM read_parquet($1)", "0A000", "list of columns")
	l.refuses("CREATE VIEW v AS SELECT * FROM read_parquet(current_user || '*')", "0A000", "stored SQL")
	l.refuses("CREATE FUNCTION f(p text) RETURNS int RETURN (SELECT id FROM read_parquet(p) AS t (id int))", "0A000",
		"stored SQL")
}

// What a scan leaves out shows in that damage there goes unnoticed.
func TestPruningAndDamage(t *testing.T) {
	l := newLake(t, server.Config{}, `
		COPY (SELECT i AS id, -i AS other, i % 3 AS part FROM generate_series(1, 3000) i)
			TO 'set' (FORMAT parquet, PARTITION_BY part, ROW_GROUP_SIZE 100);
		COPY (SELECT unnest('{1,NaN}'::float8[]) AS x) TO 'nan.parquet'`)
	l.want("SELECT x FROM read_parquet('nan.parquet') WHERE x > 5", "NaN")
	l.want("SELECT count(*), pg_typeof(min(part)) FROM read_parquet('set') a JOIN (VALUES (1), (7)) b(p) ON part = p",
		"1000|integer")
	if plan := l.Rows(t, "EXPLAIN SELECT id FROM read_parquet('set')"); !strings.Contains(plan[0], "rows=3000") ||
		!strings.HasPrefix(plan[0], "Parquet Scan") {
		t.Errorf("the plan is %q", plan)
	}
	l.spoil("set/part=0/data.parquet", 40) // In the first page of id.
	l.spoil("set/part=1/data.parquet", -1)
	l.want("SELECT count(id) FROM read_parquet('set/**') WHERE part = 2", "1000")
	l.want("SELECT count(id) FROM read_parquet('set') WHERE part IN (0, 2) AND id > 300", "1800")
	l.want("SELECT count(other) FROM read_parquet('set') WHERE part <> 1", "2000")
	l.refuses("SELECT count(id) FROM read_parquet('set') WHERE part = 0", "XX001", "part=0/data.parquet")
	l.refuses("SELECT count(*) FROM read_parquet('set')", "XX001", "part=1/data.parquet")
	l.refuses("SELECT * FROM read_parquet('set/part=1')", "XX001", "part=1/data.parquet")

	l.want("BEGIN; DECLARE c NO SCROLL CURSOR FOR SELECT id FROM read_parquet('set/part=2'); FETCH c", "2")
	l.spoil("set/part=2/data.parquet", 0)
	l.refuses("FETCH ALL c", "58030", "part=2/data.parquet\" changed")
}

func TestFolderTypes(t *testing.T) {
	l := newLake(t, server.Config{}, `COPY (SELECT 1 AS id) TO 'm=03/zip=01067/day=2024-03-25/id=9/a.parquet';
		COPY (SELECT 2 AS id) TO 'm=11/zip=10115/day=NULL/b.parquet'; COPY (SELECT 3 AS id) TO '_temporary/c.parquet'`)
	l.want(describe("SELECT * FROM read_parquet('**/*.parquet')"), "id:integer m:bigint zip:text day:date")
	l.want("TABLE described", "1|3|01067|2024-03-25 2|11|10115|")
	l.refuses("SELECT * FROM read_parquet('**') AS t (day int)", "22P02", "a.parquet")
}

// Past the sizes of a page, a dictionary and a part, with less memory than the rows take.
func TestLargeFiles(t *testing.T) {
	rows := "600000"
	if testing.Short() {
		rows = "70000"
	}
	l := newLake(t, server.Config{MemoryLimit: 32 << 20, Threads: 3}, `CREATE TABLE t AS
		SELECT i, nullif(i % 5, 0) AS k, CASE WHEN i % 11 > 0 THEN 'text ' || i END AS s, i / 100.0::numeric(5,1) AS x
		FROM generate_series(1, `+rows+`) i;
		COPY (SELECT i, k, s FROM t) TO 'one.parquet' (ROW_GROUP_SIZE 1000000);
		COPY t TO 'set' (FORMAT parquet, PARTITION_BY (k))`)
	const digest = "(SELECT count(s), sum(i), sum(i * k::int8), sum(length(s) * (i % 7)), max(s) FROM "
	for _, where := range []string{")", " WHERE i % 70001 = 1)"} {
		l.same(digest+"read_parquet('one.parquet')"+where, digest+"t"+where)
		l.same(digest+"read_parquet('set')"+where, digest+"t"+where)
	}
	l.want("SELECT bool_and(x * 100 = i), bool_and(i > before) FROM (SELECT *, lag(i) OVER () AS before "+
		"FROM read_parquet('set/k=3')) s", "t|t")
}

func TestWritingIsWholeOrNothing(t *testing.T) {
	l := newLake(t, server.Config{},
		"COPY (SELECT 1 AS id) TO 'a.parquet'; COPY (SELECT 1, 'a,b') TO 'a.csv' (FORMAT csv)")
	const failing = "(SELECT i % 3 AS k, 1 / (9000 - i) AS id FROM generate_series(1, 9999) i)"
	for sql, code := range map[string]string{
		failing + " TO 'a.parquet' (ROW_GROUP_SIZE 10)": "22012", failing + " TO 'a.csv'": "22012",
		failing + " TO 'set' (FORMAT parquet, PARTITION_BY k)":         "22012",
		"(SELECT 'NaN'::numeric(3,1)) TO 'a.parquet'":                  "22003",
		"(SELECT '{{1}}'::int[]) TO 'a.parquet'":                       "0A000",
		"(SELECT timestamp '294276-01-01') TO 'a.parquet'":             "22008",
		"(SELECT 1 AS a, 2 AS a) TO 'a.parquet'":                       "42701",
		"(SELECT 1 AS a) TO 'a.parquet' (HEADER)":                      "42601",
		"(SELECT 1 AS a) TO 'a.parquet' (COMPRESSION lzo)":             "22023",
		"(SELECT 1 AS a) TO 'a.parquet' (ROW_GROUP_SIZE 0)":            "22023",
		"(SELECT 1 AS a) TO 'a.parquet' (PARTITION_BY (a, a))":         "22023",
		"(SELECT 1 AS a) TO 'b.parquet' (PARTITION_BY a)":              "42P10",
		"(SELECT 1 AS a) TO 'b.parquet' (PARTITION_BY b)":              "42703",
		"(SELECT 1 a, 2 b) TO 'a.parquet' (PARTITION_BY a)":            "58P02",
		"(SELECT 1 a, 2 b) TO STDOUT (FORMAT parquet, PARTITION_BY a)": "0A000",
		"(SELECT 1) TO PROGRAM 'true'":                                 "0A000", "(SELECT 1) TO '.'": "42809",
	} {
		l.refuses("COPY "+sql, code, "")
	}
	if left, _ := os.ReadDir(l.dir); len(left) != 2 {
		t.Errorf("the folder has %v", left)
	}
	l.want("SELECT * FROM read_parquet('a.parquet')", "1")
	l.want("CREATE TABLE t (a int, b text); COPY t FROM 'a.csv' (FORMAT csv); TABLE t", "1|a,b")
	l.refuses("COPY t FROM 'a*.csv'", "58P01", "No such file")
	l.want("COPY (DELETE FROM t RETURNING *) TO 'a.parquet'; SELECT * FROM read_parquet('a.parquet')", "1|a,b")
	l.want("COPY t TO 'a.parquet'; COPY t TO 'none' (FORMAT parquet, PARTITION_BY a); SELECT * FROM read_parquet('a.parquet')", "")
}

func TestCopyThroughTheClient(t *testing.T) {
	s, err := server.Start(server.Config{})
	must(t, err)
	defer func() { must(t, s.Close()) }()
	conn, err := pgconn.Connect(t.Context(), s.URL())
	must(t, err)
	defer func() { must(t, conn.Close(t.Context())) }()
	var file bytes.Buffer
	_, err = conn.CopyTo(t.Context(), &file,
		"COPY (SELECT i AS id, md5(i::text) AS name, i / 8.0 AS x FROM generate_series(1, 9000) i) TO STDOUT (FORMAT parquet)")
	must(t, err)
	for _, c := range []struct{ columns, copy, want string }{
		{"x numeric(9,1), id int8, name text", "t FROM STDIN (FORMAT parquet) WHERE id = 3",
			"(0.4,3,eccbc87e4b5ce2fe28308fd9f2a7baf3)"},
		{"a int, b char(32), c real", "t FROM STDIN (FORMAT parquet) WHERE a = 1",
			"(1,c4ca4238a0b923820dcc509a6f75849b,0.125)"},
		{"id int, z int DEFAULT 7", "t (id) FROM STDIN (FORMAT parquet) WHERE id = 9000", "(9000,7)"},
		{"id int", "t FROM STDIN (FORMAT parquet)", "more columns"},
		{"id int, b text, c real", "t FROM STDIN (FORMAT parquet)", `missing data for column "b"`},
		{"id int CHECK (id < 8000), name text, x real", "t FROM STDIN (FORMAT parquet)", "violates check"},
		{"id int", "t FROM STDIN (FORMAT parquet, COMPRESSION zstd)", "cannot be used with COPY FROM"},
		{"id int", "t FROM '/a.parquet'", "no --files"},
	} {
		must(t, conn.Exec(t.Context(), "DROP TABLE IF EXISTS t; CREATE TABLE t ("+c.columns+")").Close())
		var got bytes.Buffer
		if _, err := conn.CopyFrom(t.Context(), bytes.NewReader(file.Bytes()), "COPY "+c.copy); err != nil {
			got.WriteString(err.Error())
		}
		_, err = conn.CopyTo(t.Context(), &got, "COPY (SELECT t FROM t) TO STDOUT")
		if err != nil || !strings.Contains(got.String(), c.want) || strings.Count(got.String(), "\n") > 1 {
			t.Errorf("%s: got %.200q, %v", c.columns, got.String(), err)
		}
	}
}

func TestGuards(t *testing.T) {
	outside, root := t.TempDir(), t.TempDir()
	l := newLake(t, server.Config{Files: []string{root}, DataDir: root + "/data"},
		"COPY (SELECT 1 AS id) TO 'a.parquet'")
	data, err := os.ReadFile(l.path("a.parquet"))
	must(t, err, os.WriteFile(outside+"/secret.parquet", data, 0o600),
		os.WriteFile(root+"/data/x.parquet", data, 0o600),
		os.Mkdir(l.dir+"2", 0o700), os.WriteFile(l.dir+"2/x.parquet", data, 0o600),
		os.Symlink(outside, l.path("out")), os.Symlink(outside+"/secret.parquet", l.path("link")),
		os.Symlink(root+"/data", l.path("into")), os.Symlink(l.path("a.parquet"), root+"/fine.parquet"),
		os.Symlink(outside+"/new", l.path("dangling")))
	for _, path := range []string{
		outside + "/secret.parquet", outside + "/absent", "../" + filepath.Base(outside) + "/secret.parquet",
		l.dir + "/../" + filepath.Base(outside) + "/secret.parquet", l.dir + "2/x.parquet", "out/secret.parquet",
		"out/absent/x", "link", root + "/data/x.parquet", root + "/data", "into/x.parquet", "s3://bucket/a.parquet",
	} {
		l.refuses("SELECT * FROM read_parquet('"+path+"')", "42501", "permission denied for file")
		l.refuses("COPY (SELECT 1) TO '"+path+"'", "42501", "permission denied for file")
	}
	l.refuses("SELECT * FROM read_parquet('*/secret.parquet')", "42501", "permission denied for file")
	l.refuses("COPY (SELECT 1) TO 'dangling'", "42809", "not a regular file")
	l.refuses("SELECT * FROM read_parquet('dangling')", "58P01", "is a link")
	l.want("SELECT count(*) FROM read_parquet('"+root+"/**')", "1")
	l.want("SELECT count(*) FROM read_parquet('**/*.parquet')", "1")

	l.want(`CREATE ROLE ann; CREATE VIEW shared AS SELECT * FROM read_parquet('a.parquet'); GRANT SELECT ON shared TO ann;
		GRANT CREATE ON SCHEMA public TO ann; SET ROLE ann; CREATE TABLE t (id int);
		CREATE VIEW own AS SELECT * FROM read_parquet('a.parquet') AS t (id int); TABLE shared`, "1")
	for _, sql := range []string{"TABLE own", "SELECT * FROM read_parquet('absent')", "COPY t FROM 'a.parquet'"} {
		l.refuses(sql, "42501", "pg_read_server_files")
	}
	l.want("RESET ROLE; GRANT pg_read_server_files TO ann; SET ROLE ann; COPY t FROM 'a.parquet'; TABLE own", "1")
	l.refuses("COPY t TO 'b.parquet'", "42501", "pg_write_server_files")
	l.want("RESET ROLE; GRANT pg_write_server_files TO ann; SET ROLE ann; COPY t TO 'b.parquet'", "")

	for _, bad := range []string{root + "/absent", l.path("a.parquet"), outside + "/data", "gs://bucket"} {
		if s, err := server.Start(server.Config{Files: []string{bad}, DataDir: outside + "/data"}); err == nil {
			t.Errorf("--files %s was taken (%v)", bad, s.Close())
		}
	}
}
