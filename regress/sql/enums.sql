CREATE TYPE stage AS ENUM ('seed', 'sprout', 'bloom');
CREATE TYPE nothing AS ENUM ();
CREATE TABLE plant (id int PRIMARY KEY, s stage DEFAULT 'seed', past stage[]);
INSERT INTO plant VALUES (1, 'bloom', '{seed,sprout}'), (2, DEFAULT, '{}'), (3, 'sprout', '{seed}'), (4, NULL, NULL), (5, 'bloom', '{sprout}');
INSERT INTO plant VALUES (9, 'wilt');
INSERT INTO plant VALUES (9, 'seed'::text);
SELECT * FROM plant ORDER BY s DESC, past;
SELECT min(s), max(s), count(DISTINCT s), array_agg(s ORDER BY s), mode() WITHIN GROUP (ORDER BY s) FROM plant;
SELECT id, rank() OVER w, lag(s, 1, 'seed') OVER w, max(s) OVER (ORDER BY id ROWS 1 PRECEDING), count(*) OVER (PARTITION BY s)
FROM plant WINDOW w AS (ORDER BY s, id) ORDER BY id;
SELECT id FROM plant WHERE s > 'seed' AND s IN ('sprout', 'bloom') AND 'seed' = ANY (past) ORDER BY 1;
SELECT s::text, 'sprout'::text::stage, to_json(s), s || '!', greatest(s, 'sprout'), pg_typeof(past) FROM plant WHERE id = 2;
SELECT enum_first(NULL::stage), enum_last(NULL::stage), enum_range(NULL::stage), enum_range('sprout'::stage, NULL), enum_range(NULL, 'sprout'::stage);
SELECT enum_first(NULL::nothing);
SELECT enum_range(NULL::nothing);
SELECT s = 1 FROM plant;
SELECT s + 1 FROM plant;
SELECT s::int FROM plant;
SELECT 'seed'::stage = NULL::nothing;
-- Labels come and are renamed under stored rows and stored SQL.
CREATE VIEW grown AS SELECT id FROM plant WHERE s >= 'sprout';
CREATE UNIQUE INDEX ON plant (s, id);
ALTER TYPE stage ADD VALUE 'bud' BEFORE 'bloom';
ALTER TYPE stage ADD VALUE 'leaf' AFTER 'sprout';
ALTER TYPE stage ADD VALUE 'stem' AFTER 'leaf';
ALTER TYPE stage ADD VALUE 'soil' BEFORE 'seed';
ALTER TYPE stage ADD VALUE 'fruit';
ALTER TYPE stage ADD VALUE IF NOT EXISTS 'fruit';
ALTER TYPE stage ADD VALUE 'fruit';
ALTER TYPE stage ADD VALUE 'x' AFTER 'y';
ALTER TYPE stage ADD VALUE 'a label that is very much longer than any label of an enum may be';
ALTER TYPE stage RENAME VALUE 'sprout' TO 'shoot';
ALTER TYPE stage RENAME VALUE 'sprout' TO 'x';
ALTER TYPE stage RENAME VALUE 'seed' TO 'bud';
ALTER TYPE plant ADD VALUE 'x';
INSERT INTO plant VALUES (6, 'leaf'), (7, 'soil'), (8, 'fruit');
SELECT * FROM plant ORDER BY s, id;
SELECT * FROM grown ORDER BY id;
SELECT pg_get_viewdef('grown');
SELECT enumlabel, enumsortorder FROM pg_enum WHERE enumtypid = 'stage'::regtype ORDER BY 2;
BEGIN;
ALTER TYPE stage ADD VALUE 'gone';
ROLLBACK;
SELECT 'gone'::stage;
-- Names.
CREATE TYPE stage AS ENUM ('a');
CREATE TYPE plant AS ENUM ('a');
CREATE TABLE stage ();
ALTER TABLE plant RENAME TO stage;
CREATE SCHEMA garden;
ALTER TYPE stage RENAME TO phase;
ALTER TYPE phase SET SCHEMA garden;
ALTER TYPE garden.phase SET SCHEMA garden;
ALTER TYPE garden.phase OWNER TO CURRENT_USER;
ALTER TYPE garden._phase RENAME TO x;
ALTER TYPE plant RENAME TO x;
ALTER DOMAIN garden.phase RENAME TO x;
COMMENT ON TYPE garden.phase IS 'how far along';
CREATE TYPE phase AS ENUM ('other');
ALTER TYPE phase SET SCHEMA garden;
SELECT pg_get_viewdef('grown'), pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = 'plant'::regclass;
SELECT format_type(oid, NULL), typtype, typcategory, typlen, typinput, typsend, pg_type_is_visible(oid), obj_description(oid, 'pg_type')
FROM pg_type WHERE typname IN ('phase', '_phase') ORDER BY 1;
SELECT column_name, data_type, udt_schema, udt_name FROM information_schema.columns WHERE table_name = 'plant' ORDER BY ordinal_position;
-- To and from text.
CREATE TABLE raw (s text);
COPY raw FROM stdin;
bud
seed
\.
ALTER TABLE raw ALTER s TYPE garden.phase;
ALTER TABLE raw ALTER s TYPE garden.phase USING s::garden.phase;
COPY (SELECT s FROM raw JOIN raw other USING (s) ORDER BY 1) TO stdout;
PREPARE later(garden.phase) AS SELECT count(*) FROM raw WHERE s > $1;
EXECUTE later('seed');
DROP TYPE garden._phase;
DROP TYPE plant;
DROP TYPE int4;
DROP DOMAIN phase;
DROP TYPE IF EXISTS missing, nowhere.missing, phase, nothing;
DROP TYPE missing;
DROP VIEW grown;
\set VERBOSITY sqlstate
DROP TYPE garden.phase;
DROP TYPE garden.phase CASCADE;
\set VERBOSITY default
SELECT * FROM plant ORDER BY id LIMIT 1;
CREATE TYPE pg_temp.brief AS ENUM ('a');
CREATE TEMP TABLE briefly (b brief);
DISCARD TEMP;
SELECT to_regtype('brief');
-- A run of labels, each after the one before it.
CREATE TYPE run AS ENUM ('a', 'z');
DO $$ BEGIN
  FOR i IN 1..100 LOOP
    EXECUTE format('ALTER TYPE run ADD VALUE %L BEFORE %L', i, 'z');
  END LOOP;
END $$;
SELECT enum_range(NULL::run);
