package dataset_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orieldb/oriel/internal/sqltest"
	"github.com/orieldb/oriel/server"
)

var python = flag.String("python", "", "a Python with pyarrow and DuckDB, to exchange files with")

// lake is a server whose --files is a new folder.
type lake struct {
	*sqltest.DB
	t   *testing.T
	dir string
}

func newLake(t *testing.T, config server.Config, setup string) *lake {
	dir := t.TempDir()
	config.Files = append([]string{dir}, config.Files...)
	return &lake{sqltest.Start(t, config, "SET TimeZone = 'UTC';"+setup), t, dir}
}

// want runs statements, and compares the rows of the last, which are joined by spaces.
func (l *lake) want(sql, want string) {
	l.t.Helper()
	if got := strings.Join(l.Rows(l.t, sql), " "); got != want {
		l.t.Errorf("%s\n got %s\nwant %s", sql, got, want)
	}
}

func (l *lake) refuses(sql, code, words string) {
	l.t.Helper()
	err := l.Failure(l.t, sql)
	if said := err.Message + " " + err.Detail + " " + err.Where; err.Code != code || !strings.Contains(said, words) {
		l.t.Errorf("%s\n got %s %s\nwant %s with %q", sql, err.Code, said, code, words)
	}
}

// same compares the text of two relations' rows, in their order.
func (l *lake) same(a, b string) {
	l.t.Helper()
	digest := func(from string) string { return "SELECT count(*), md5(string_agg(r::text, '')) FROM " + from + " r" }
	l.want(digest(a), strings.Join(l.Rows(l.t, digest(b)), " "))
}

// describe returns a query for the names and types of a query's columns.
func describe(query string) string {
	return `DROP VIEW IF EXISTS described; CREATE VIEW described AS ` + query + `;
		SELECT attname || ':' || format_type(atttypid, atttypmod) FROM pg_attribute
		WHERE attrelid = 'described'::regclass AND attnum > 0 ORDER BY attnum`
}

func (l *lake) runPeers(command string) {
	out, err := exec.CommandContext(l.t.Context(), *python, "testdata/peers.py", command, l.dir).CombinedOutput()
	if err != nil {
		l.t.Fatalf("%v\n%s", err, out)
	}
}

const formula = `CREATE VIEW formula AS SELECT i::int8 AS id, CASE WHEN i % 7 > 0 THEN i * i - 5000 END AS n,
	(i * 37 % 150 - 75) * 120000000000000001 AS big, (i / 4.0)::real AS f, CASE WHEN i >= 40 THEN i / 8.0 END::float8 AS d,
	CASE WHEN i % 5 > 0 THEN i % 3 = 0 END AS b, CASE WHEN i % 3 > 0 THEN 'word-' || i % 11 END AS word,
	'é' || i * i AS name, ((i - 70) / 4.0)::numeric(9,2) AS price,
	CASE WHEN i % 9 > 0 THEN ARRAY(SELECT generate_series(0, i % 4 - 1)) END AS tags
	FROM generate_series(0, 149) i;`

func TestReadsPeers(t *testing.T) {
	l := newLake(t, server.Config{}, formula)
	if *python != "" {
		l.runPeers("write")
	} else if err := os.CopyFS(l.dir, os.DirFS("testdata/peers")); err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(l.dir + "/formula_*")
	if len(files) != 8 {
		t.Fatalf("found %v", files)
	}
	for _, file := range files {
		for _, where := range []string{
			"true", "id > 130", "id IN (3, 77, 99, 100)", "n < -4990", "d <= 5", "d > 18.5", "word = 'word-3' AND b",
			"name >= 'é99'", "price = -17.5", "price > 7.25", "f = 25", "big > 0 AND id % 50 = 1", "b < true",
		} {
			l.same("(SELECT * FROM read_parquet('"+file+"') WHERE "+where+")",
				"(SELECT * FROM formula WHERE "+where+")")
		}
	}
	l.want(describe("SELECT * FROM read_parquet('types_arrow.parquet')"),
		"i8:smallint u8:smallint u16:integer u32:bigint u64:numeric(20,0) half:real wide:numeric(50,3) bytes:bytea "+
			"fixed:bytea day:date clock:time without time zone fine:time without time zone "+
			"millis:timestamp without time zone nanos:timestamp with time zone secs:interval took:interval nothing:text "+
			"laps:interval[] grid:jsonb pairs:jsonb who:jsonb")
	l.want("TABLE described", `-128|255|65535|4294967295|18446744073709551615|-0.25|-1`+strings.Repeat("0", 40)+
		`.125|\x00ff|\x6162|0001-01-01|01:02:03|00:00:00.000001|1969-12-31 23:59:58.5|1969-12-31 23:59:59.999999+00|`+
		`01:30:00|-00:00:00.0015||{00:00:01.5,NULL}|[[1], [], null, [2, 3]]|{"1": ["a"], "2": null}|`+
		`{"x": "NaN", "at": "1969-12-31T23:59:58.5", "ok": true, "legs": [{"km": 1.5, "to": null}, null]} `+
		strings.Repeat("|", 20))
	l.want("SELECT * FROM read_parquet('types_int96.parquet')", "1969-12-31 23:59:58.5 ")
	l.want("SELECT count(*), max(i8) FROM read_parquet('types_empty.parquet')", "0|")
	l.want("SELECT * FROM read_parquet('types_duckdb.parquet')", `a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|`+
		`1 year 2 mons 3 days 00:00:01.5|-infinity|infinity|{"a": 1}|x|-1234567890123456789012.5|2024-03-25 09:00:00+00`)
	l.want("SELECT id, year + 1, city, city IS NULL FROM read_parquet('hive') ORDER BY id",
		"1|2025|a/b c|f 2|2025||t 3|2026|z|f")
}

const everyType = `CREATE TYPE mood AS ENUM ('glad'); CREATE DOMAIN tally AS int; CREATE TYPE pair AS (a int, b text);
	CREATE TABLE every (yes bool, i2 int2, i4 int4, i8 int8, f4 real, f8 float8, price numeric(6,2), wide numeric(30,3),
		free numeric, odd numeric, day date, clock time, at timestamp, zoned timestamptz, span interval, back interval,
		word text, short varchar(5), padded char(3), bytes bytea, doc json, bin jsonb, id uuid, ints int[], "none" text[],
		sums numeric[], host inet, during int4range, mood mood, count tally, pair pair);
	INSERT INTO every VALUES (true, -32768, 2147483647, -9223372036854775808, 1.5, 1e300, -12.5, 12345678901234567890.123,
		0.001, 'NaN', '2024-03-25', '01:02:03.000004', '1969-01-02 03:04:05.000006', '2024-03-25 10:00+01', '3 days 1.5 s',
		'-1 us', 'é', 'ab', 'a', '\x00ff', '{"a":  1}', '{"a":[1]}', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{1,NULL,3}',
		'{}', '{1.5}', '10.0.0.1', '[1,5)', 'glad', 7, (1, 'x'));
	INSERT INTO every DEFAULT VALUES;`

func TestPeersReadWhatIsWritten(t *testing.T) {
	l := newLake(t, server.Config{}, formula+everyType)
	l.want("COPY every TO 'types.parquet'", "")
	l.same("read_parquet('types.parquet')", "every")
	l.want("CREATE TABLE again (LIKE every); COPY again FROM 'types.parquet'", "")
	l.same("again", "every")
	l.want("SELECT pg_typeof(odd), pg_typeof(back), pg_typeof(bin), pg_typeof(host), pg_typeof(mood), pg_typeof(sums) "+
		"FROM read_parquet('types.parquet') LIMIT 1", "numeric|interval|jsonb|inet|text|numeric[]")
	for _, compression := range []string{"snappy", "zstd", "gzip", "none"} {
		l.want("COPY (TABLE formula) TO '"+compression+".parquet' (FORMAT parquet, ROW_GROUP_SIZE 64, COMPRESSION "+compression+")", "")
		l.same("read_parquet('"+compression+".parquet')", "formula")
	}
	l.want(`COPY (SELECT * FROM (VALUES (1, 'a/b c'), (2, NULL), (3, 'NULL')) t(id, city))
		TO 'places' (FORMAT parquet, PARTITION_BY (city));
		SELECT *, city IS NULL FROM read_parquet('places') ORDER BY id`, "1|a/b c|f 2||t 3|NULL|f")
	if *python != "" {
		l.runPeers("check")
	}
}
