-- Every statement below is tried with every grant, and undone. Each shows the grants with which it got through.
CREATE ROLE matrix_owner;
CREATE ROLE matrix_group;
CREATE ROLE matrix_user IN ROLE matrix_group;
CREATE SCHEMA s AUTHORIZATION matrix_owner;
CREATE SCHEMA mine AUTHORIZATION matrix_user;
CREATE SCHEMA shut AUTHORIZATION matrix_owner;
GRANT USAGE ON SCHEMA s TO matrix_user;
SET ROLE matrix_owner;
CREATE TABLE s.t (a int PRIMARY KEY, b int);
INSERT INTO s.t VALUES (1, 1);
CREATE TABLE s.numbered (id int GENERATED ALWAYS AS IDENTITY, n serial, x int);
CREATE TABLE s.parts (k int) PARTITION BY LIST (k);
CREATE TABLE s.part PARTITION OF s.parts DEFAULT;
CREATE TABLE shut.t (a int);
GRANT ALL ON shut.t TO PUBLIC;
CREATE VIEW s.v AS SELECT * FROM s.t;
CREATE VIEW s.invoked WITH (security_invoker) AS SELECT * FROM s.t;
GRANT ALL ON s.invoked TO PUBLIC;
CREATE MATERIALIZED VIEW s.m AS SELECT * FROM s.t;
CREATE SEQUENCE s.q;
CREATE TYPE s.mood AS ENUM ('low');
CREATE TYPE s.pair AS (x int);
CREATE DOMAIN s.small AS int;
CREATE DOMAIN s.private AS int;
REVOKE ALL ON TYPE s.private FROM PUBLIC;
CREATE STATISTICS s.related ON a, b FROM s.t;
CREATE FUNCTION s.closed() RETURNS int IMMUTABLE RETURN 1;
REVOKE ALL ON FUNCTION s.closed FROM PUBLIC;
CREATE FUNCTION s.peek() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT max(b) FROM s.t); END';
CREATE FUNCTION s.peek_as_owner() RETURNS int SECURITY DEFINER LANGUAGE plpgsql AS 'BEGIN RETURN s.peek(); END';
RESET ROLE;
CREATE TABLE given (label text, statement text);
INSERT INTO given SELECT lower(p), format('GRANT %s ON s.t TO matrix_group', p)
  FROM unnest('{SELECT,INSERT,UPDATE,DELETE,TRUNCATE,REFERENCES,MAINTAIN,ALL,SELECT(a),SELECT(b),INSERT(a),UPDATE(b),REFERENCES(b)}'::text[]) p;
INSERT INTO given SELECT 'view-' || lower(p), format('GRANT %s ON s.v, s.m, s.parts, s.numbered TO matrix_user', p)
  FROM unnest('{SELECT,INSERT,ALL}'::text[]) p;
INSERT INTO given SELECT 'seq-' || lower(p), format('GRANT %s ON SEQUENCE s.q TO matrix_user', p) FROM unnest('{SELECT,USAGE,UPDATE}'::text[]) p;
INSERT INTO given VALUES ('none', 'SELECT'), ('a-to-b', 'GRANT SELECT (a), UPDATE (b) ON s.t TO PUBLIC'),
  ('execute', 'GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA s TO matrix_group'), ('schema', 'GRANT ALL ON SCHEMA s, shut TO matrix_user'),
  ('type', 'GRANT USAGE ON DOMAIN s.private TO matrix_group'),
  ('reader', 'GRANT pg_read_all_data TO matrix_user'), ('writer', 'GRANT pg_write_all_data TO matrix_user'),
  ('owner', 'GRANT matrix_owner TO matrix_user'), ('aloof', 'GRANT matrix_owner TO matrix_user WITH INHERIT FALSE');
CREATE FUNCTION outcome(given text, statement text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE given;
  SET LOCAL SESSION AUTHORIZATION matrix_user;
  EXECUTE statement;
  RAISE SQLSTATE 'P0100';
EXCEPTION WHEN OTHERS THEN RETURN SQLSTATE;
END $$;
SET client_min_messages = error;
SELECT tried, CASE WHEN bool_and(state = 'P0100') THEN 'all' ELSE
  string_agg(label || coalesce(':' || nullif(state, 'P0100'), ''), ' ' ORDER BY label COLLATE "C") FILTER (WHERE state <> '42501') END AS allowed
FROM unnest(ARRAY[
  'SELECT * FROM s.t', 'SELECT a FROM s.t', 'SELECT count(*) FROM s.t', 'SELECT t FROM s.t', 'SELECT a FROM s.t WHERE b = 1',
  'SELECT 1 FROM s.t NATURAL JOIN (SELECT 1 AS b) o', 'SELECT j FROM (s.t CROSS JOIN (SELECT 1 AS z) o) j',
  'SELECT rank() OVER (ORDER BY b) FROM s.t', 'SELECT EXISTS (SELECT * FROM s.t)', 'SELECT 1 FROM s.t WHERE false',
  'SELECT a FROM s.t FOR SHARE', 'EXPLAIN SELECT b FROM s.t', 'CREATE TABLE mine.c AS SELECT b FROM s.t',
  'DECLARE c CURSOR FOR SELECT b FROM s.t', 'CREATE VIEW mine.w AS TABLE s.t', 'CREATE VIEW mine.w AS TABLE s.t; TABLE mine.w',
  'CREATE VIEW mine.w AS TABLE s.t; DELETE FROM mine.w WHERE a = b', 'CREATE MATERIALIZED VIEW mine.w AS TABLE s.t',
  'INSERT INTO s.t VALUES (2)', 'INSERT INTO s.t VALUES (2, 2)', 'INSERT INTO s.t (a) VALUES (2) RETURNING b',
  'INSERT INTO s.t VALUES (1) ON CONFLICT DO NOTHING', 'INSERT INTO s.t VALUES (1) ON CONFLICT (a) DO UPDATE SET b = 0',
  'UPDATE s.t SET b = 2', 'UPDATE s.t SET a = 2', 'UPDATE s.t SET b = a', 'UPDATE s.t SET b = 2 RETURNING old.b',
  'DELETE FROM s.t', 'DELETE FROM s.t WHERE a = 1', 'WITH d AS (DELETE FROM s.t) SELECT 1',
  'MERGE INTO s.t USING (SELECT 1 AS k) o ON a = k WHEN MATCHED THEN UPDATE SET b = k',
  'MERGE INTO s.t USING (SELECT 1) o ON true WHEN MATCHED THEN DELETE', 'TRUNCATE s.t',
  'LOCK s.t IN ACCESS SHARE MODE', 'LOCK s.t IN ROW EXCLUSIVE MODE', 'LOCK s.t', 'REINDEX TABLE s.t', 'CLUSTER s.t USING t_pkey',
  'CREATE TABLE mine.c (a int REFERENCES s.t)', 'CREATE TABLE mine.c (LIKE s.t)', 'CREATE TABLE mine.c (a serial PRIMARY KEY, b int REFERENCES mine.c)',
  'CREATE INDEX ON s.t (b)', 'ALTER TABLE s.t ADD c int', 'ALTER TABLE s.t RENAME TO u', 'ALTER TABLE s.t SET SCHEMA mine',
  'ALTER TABLE s.t OWNER TO matrix_user', 'COMMENT ON TABLE s.t IS ''x''', 'DROP TABLE s.t CASCADE', 'GRANT SELECT ON s.t TO PUBLIC',
  'TABLE s.v', 'INSERT INTO s.v VALUES (2)', 'DELETE FROM s.v', 'TABLE s.invoked', 'DELETE FROM s.invoked WHERE a = b', 'TABLE s.m',
  'REFRESH MATERIALIZED VIEW s.m', 'CREATE OR REPLACE VIEW s.v AS TABLE s.t', 'TABLE s.parts', 'TABLE s.part', 'INSERT INTO s.parts VALUES (1)',
  'CREATE TABLE mine.p PARTITION OF s.parts FOR VALUES IN (1)', 'INSERT INTO s.numbered (n) VALUES (1)', 'INSERT INTO s.numbered (x) VALUES (1)',
  'SELECT nextval(''s.q'')', 'SELECT setval(''s.q'', 1)', 'TABLE s.q', 'ALTER SEQUENCE s.q RESTART',
  'SELECT s.closed()', 'SELECT s.peek()', 'SELECT s.peek_as_owner()', 'DROP FUNCTION s.peek', 'ALTER FUNCTION s.peek STRICT',
  'CREATE OR REPLACE FUNCTION s.closed() RETURNS int RETURN 2', 'CREATE FUNCTION mine.f(int) RETURNS int LANGUAGE internal AS ''int4um''',
  'ALTER TYPE s.mood ADD VALUE ''high''', 'ALTER TYPE s.pair ADD ATTRIBUTE y int', 'ALTER DOMAIN s.small SET NOT NULL', 'DROP TYPE s.mood',
  'CREATE TYPE s.e AS ENUM ()', 'CREATE TYPE mine.e AS ENUM (); ALTER TYPE mine.e ADD VALUE ''a''; DROP TYPE mine.e',
  'CREATE TABLE mine.c (a s.private)', 'CREATE TABLE mine.c (a s.private[])', 'CREATE TABLE mine.c AS SELECT 1::s.private',
  'CREATE VIEW mine.w AS SELECT 1::s.private', 'CREATE DOMAIN mine.d AS s.private', 'CREATE TYPE mine.c AS (a s.private)',
  'CREATE FUNCTION mine.f(s.private) RETURNS int RETURN 1', 'CREATE FUNCTION mine.f() RETURNS s.private RETURN 1',
  'SELECT 1::s.private', 'CREATE TABLE mine.c (a s.pair, b s.t)', 'GRANT USAGE ON TYPE s.private TO PUBLIC',
  'SELECT 1 / has_type_privilege(''s.private[]'', ''usage'')::int', 'GRANT USAGE ON DOMAIN s.mood TO PUBLIC',
  'CREATE STATISTICS mine.x ON a, b FROM s.t', 'CREATE STATISTICS ON a, b FROM s.t', 'DROP STATISTICS s.related',
  'ALTER STATISTICS s.related SET SCHEMA mine', 'ALTER STATISTICS s.related OWNER TO matrix_user',
  'CREATE TABLE mine.p (k int); ALTER TABLE s.parts ATTACH PARTITION mine.p FOR VALUES IN (1)',
  'CREATE TABLE mine.p (a int, b int) PARTITION BY LIST (a); ALTER TABLE mine.p ATTACH PARTITION s.t DEFAULT',
  'ALTER TABLE s.parts DETACH PARTITION s.part',
  'TABLE shut.t', 'SET LOCAL search_path = shut; TABLE t', 'CREATE TABLE s.c ()', 'CREATE TABLE public.c ()', 'CREATE TEMP TABLE c (); TABLE c',
  'CREATE SCHEMA other', 'DROP SCHEMA shut CASCADE', 'COMMENT ON SCHEMA s IS ''x''', 'TABLE pg_authid',
  'CREATE ROLE matrix_new', 'ALTER ROLE matrix_user CREATEDB', 'ALTER ROLE matrix_user PASSWORD ''x''', 'ALTER ROLE matrix_owner PASSWORD ''x''',
  'GRANT matrix_owner TO matrix_user', 'DROP ROLE matrix_group', 'SET ROLE matrix_owner', 'SELECT set_config(''role'', ''postgres'', true)',
  'DROP OWNED BY matrix_owner CASCADE', 'REASSIGN OWNED BY matrix_owner TO matrix_user',
  'ALTER DEFAULT PRIVILEGES FOR ROLE matrix_owner GRANT SELECT ON TABLES TO PUBLIC',
  'SELECT 1 / has_table_privilege(''s.t'', ''update, delete'')::int WHERE has_any_column_privilege(''s.t'', ''update'')'
]) WITH ORDINALITY AS list (tried, n), given, outcome(given.statement, tried) AS state
GROUP BY n, tried ORDER BY n;
DROP OWNED BY matrix_owner, matrix_user, matrix_group CASCADE;
DROP ROLE matrix_owner, matrix_user, matrix_group;
