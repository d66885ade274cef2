package pull

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orieldb/oriel/engine/replica"
)

const shop = `CREATE EXTENSION citext;
	CREATE SCHEMA "it's";
	CREATE TYPE "it's".size AS ENUM ('S', 'it''s L');
	ALTER TYPE "it's".size ADD VALUE 'M' AFTER 'S';
	CREATE FUNCTION odd(int) RETURNS bool IMMUTABLE RETURN $1 % 2 = 1;
	CREATE DOMAIN uneven AS int CONSTRAINT small CHECK (VALUE < 100) CONSTRAINT own CHECK (odd(VALUE));
	CREATE TYPE box3 AS (size "it's".size, weight uneven);
	CREATE TYPE weights AS RANGE (subtype = float8);
	COMMIT;
	CREATE TABLE "it's"."Item ""x""" (id int PRIMARY KEY, code varchar(5) COLLATE "sv-x-icu" NOT NULL UNIQUE,
		sizes "it's".size[], n uneven, box box3, w weights, mail citext, kind regtype, kinds regtype[],
		f float8, at timestamptz, wait interval, b bytea, twice int GENERATED ALWAYS AS (id * 2) STORED);
	INSERT INTO "it's"."Item ""x""" VALUES (1, E'a\t\\', '{M,S}', 3, '(M,5)', '[1,2.5)', 'A@b', 'int', '{text}',
		0.1::float8 + 0.2, '2024-01-03 10:00+02', '-1 day 2 s', '\x00ff');
	CREATE TABLE sale (day date, n int, PRIMARY KEY (day, n)) PARTITION BY RANGE (day);
	CREATE TABLE sale_old PARTITION OF sale FOR VALUES FROM (MINVALUE) TO ('2025-01-01');
	CREATE TABLE sale_new (n int NOT NULL, day date NOT NULL);
	ALTER TABLE sale ATTACH PARTITION sale_new DEFAULT;
	INSERT INTO sale SELECT date '2024-12-01' + i % 60, i FROM generate_series(1, 500) i;
	CREATE VIEW totals AS SELECT sum(n) FROM sale`

const item = `"it's"."Item ""x"""`

func TestCopiesTablesWithTheirTypes(t *testing.T) {
	f := newFixture(t, shop)
	out, err := f.pull(Command{})
	must(t, err)
	wantText(t, out, "500 rows  public.sale", "kind is text, as Oriel lacks the type regtype",
		"constraint own is left out")
	f.awaitEqual(item, "sale")
	f.wantRows(f.local, `SELECT string_agg(atttypid::regtype::text, ' ' ORDER BY attnum) FROM pg_attribute
		WHERE attrelid = $$`+item+`$$::regclass AND attnum BETWEEN 3 AND 9`,
		`"it's".size[] uneven box3 weights citext text text[]`)
	f.wantRows(f.local, `SELECT enum_range(NULL::"it's".size), code < 'B', to_regclass('sale_old') FROM `+item,
		`{S,M,"it's L"}|t|∅`)
	f.wantRefusals(map[string]string{
		"SELECT 101::uneven": "23514", "INSERT INTO sale TABLE sale": "23505",
		"INSERT INTO " + item + " (id) VALUES (2)":                        "23502",
		"INSERT INTO " + item + " (id, code) SELECT 2, code FROM " + item: "23505",
	})
}

func TestChoosesAndReplacesTables(t *testing.T) {
	f := newFixture(t, shop)
	for want, c := range map[string]Command{
		`"absent" does not exist`: {Tables: []string{"sale", "absent"}},
		"no tables in a schema":   {Schemas: []string{"absent"}},
		"is not a table":          {Tables: []string{"sale_pkey"}},
		"without --follow":        {Tables: []string{"totals"}, Follow: true},
		"is a partition of":       {Tables: []string{"sale", "sale_old"}, Follow: true},
	} {
		_, err := f.pull(c)
		wantText(t, err, want)
	}
	_, err := f.pull(Command{Schemas: []string{"it's"}})
	must(t, err)
	_, err = f.pull(Command{})
	wantText(t, err, "--replace")
	f.wantRows(f.local, "SELECT to_regclass('sale')", "∅")

	f.change(`ALTER TYPE "it's".size ADD VALUE 'XS' BEFORE 'S'`, "UPDATE "+item+" SET sizes = '{XS}'")
	_, err = f.pull(Command{Tables: []string{item, "Totals"}, Replace: true})
	must(t, err)
	f.awaitEqual(item, "totals")
}

func TestTextKeepsTheOrderOfItsDatabase(t *testing.T) {
	f := newFixture(t, "CREATE TABLE word AS SELECT unnest('{a,B}'::text[]) AS w")
	f.here("CREATE DATABASE other LOCALE 'en_US.UTF-8'")
	c := Command{Source: f.connection, URL: strings.TrimSuffix(f.server.URL(), "postgres") + "other"}
	must(t, c.Pull(t.Context(), t.Output(), t.Output()))
	f.wantRows(open(t, c.URL), "SELECT min(w) FROM word", rowsOf(t, f.source, "SELECT min(w) FROM word")...)
}

func TestCopiesWhatOrielLacks(t *testing.T) {
	f := newFixture(t, "")
	f.needRealSource()
	f.change(`CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
		CREATE DOMAIN spot AS point; CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child (PRIMARY KEY (id)) INHERITS (parent);
		CREATE TABLE shape (id int PRIMARY KEY, p spot, boxes box[], q tsquery, name text COLLATE loose, whole parent,
			lsn pg_lsn, next int GENERATED ALWAYS AS (id + 1) VIRTUAL, shown text GENERATED ALWAYS AS (p[0]::text) STORED);
		INSERT INTO shape VALUES (1, '(1,2)', '{(1,1),(0,0);(2,2),(1,1)}', 'a & b', 'x', '(1)', '0/1');
		INSERT INTO parent VALUES (1); INSERT INTO child VALUES (2);
		CREATE TABLE long AS SELECT i, md5(i::text) FROM generate_series(1, 150000) i; ALTER TABLE long ADD PRIMARY KEY (i)`)
	wantText(t, f.follow(), "lacks the type point", "lacks the collation loose")
	f.change("UPDATE shape SET id = 5, p = '(3,4)'")
	f.awaitEqual("shape", "child", "long")
	f.wantRows(f.local, "TABLE parent", "1")
	f.wantRows(f.local, "SELECT count(*) FROM (SELECT i - lag(i) OVER () AS step FROM long) s WHERE step <> 1", "0")
}

func TestLeavesTheSourceUnharmed(t *testing.T) {
	f := newFixture(t, `CREATE TABLE bare (n int UNIQUE); CREATE UNLOGGED TABLE brief (n int PRIMARY KEY);
		CREATE TABLE parts (n int) PARTITION BY LIST (n); CREATE TABLE part PARTITION OF parts DEFAULT;
		ALTER TABLE parts REPLICA IDENTITY FULL;
		CREATE TABLE fine (n int PRIMARY KEY); CREATE TABLE strict (n int PRIMARY KEY); INSERT INTO strict VALUES (1)`)
	_, err := f.pull(Command{Follow: true})
	wantText(t, err, `ALTER TABLE "public"."bare" REPLICA IDENTITY FULL`, `"part" has no replica identity`,
		`"brief" is unlogged`)

	f.here("CREATE TABLE strict (n int CHECK (n > 1)); INSERT INTO strict VALUES (2)")
	_, err = f.pull(Command{Follow: true, Replace: true, Tables: []string{"fine", "strict"}})
	wantText(t, err, "violates check constraint")
	f.wantRows(f.local, "SELECT n, to_regclass('fine'), (SELECT count(*) FROM pg_subscription) FROM strict", "2|∅|0")
	f.wantRows(f.source, "SELECT pubname FROM pg_publication UNION SELECT slot_name FROM pg_replication_slots "+
		"WHERE slot_name = '$name'")

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	c := Command{Source: f.connection, URL: f.server.URL()}
	wantText(t, c.Pull(ended, t.Output(), t.Output()), "canceled")
}

func TestPasswordsReachTheServerAndNoOneElse(t *testing.T) {
	f := newFixture(t, "")
	config, err := pgconn.ParseConfig(f.connection)
	must(t, err)
	const odd = `a b'c\d@e&f+g`
	keywords := fmt.Sprintf("host=127.0.0.1 port=%d sslmode=disable user=postgres password = 'a b\\'c\\\\d@e&f+g' dbname=%s",
		config.Port, config.Database)
	for _, source := range []string{
		strings.Replace(f.connection, secret, "a%20b'c%5Cd%40e&f+g", 1),
		keywords,
	} {
		p := &pull{Command: &Command{Source: source}}
		p.source, err = replica.Connect(t.Context(), source)
		must(t, err)
		given := p.connectionForServer()
		p.source.Close()
		read, err := pgconn.ParseConfig(given)
		must(t, err)
		shown, err := pgconn.ParseConfig(replica.WithoutPassword(given))
		must(t, err)
		if read.Password != odd || shown.Password != "" || shown.Port != config.Port || shown.Database != config.Database {
			t.Errorf("%s is shown as %s", given, replica.WithoutPassword(given))
		}
	}
}

// Rows go in the binary format where both sides have the same types, and else as text.
func TestCopiesValuesInEitherFormat(t *testing.T) {
	f := newFixture(t, `CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE DOMAIN price AS numeric(7,2); COMMIT;
		CREATE TABLE alike (id int PRIMARY KEY, m mood, p price, n numeric, f real, c char(3), b bytea, day date,
			at timestamptz, wait interval, doc jsonb, list int8[]);
		INSERT INTO alike VALUES (1, 'glad', -12.5, 0.00001230, 0.1, 'é', '\xffff', 'infinity', '0044-03-15 12:00+00 BC',
			'1 mon -2 s', '{"a": [1.50]}', '[0:1]={1,NULL}'), (2, 'sad', 0, 1e30, 'NaN', 'abc', '', '2024-02-29', '-infinity',
			'0', 'null', '{}');
		INSERT INTO alike (id) VALUES (-1);
		CREATE TABLE unlike (id int PRIMARY KEY, n int8); INSERT INTO unlike VALUES (1, 2);
		CREATE TABLE empty (id int PRIMARY KEY)`)
	f.here("CREATE TABLE unlike (n float8, id int)")
	_, err := f.pull(Command{Replace: true})
	must(t, err)
	f.awaitEqual("alike", "empty")
	f.wantRows(f.local, "TABLE unlike", "2|1")
}
