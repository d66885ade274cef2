-- CREATE STATISTICS: what is kept, and what it depends on.
CREATE SCHEMA other;
CREATE TABLE t (a int, gone int, b text, c numeric, j json);
ALTER TABLE t DROP gone;
CREATE FUNCTION twice(int) RETURNS int IMMUTABLE RETURN $1 * 2;
CREATE STATISTICS s1 ON b, a FROM t;
CREATE STATISTICS s2 (mcv, ndistinct) ON (c / 2), a, lower(b), (b) FROM t;
CREATE STATISTICS other.s3 ON twice(a) FROM t;
CREATE STATISTICS ON c, (a + 1) FROM t;
CREATE STATISTICS (dependencies) ON c, (a + 1) FROM t;
CREATE STATISTICS IF NOT EXISTS s1 ON a, c FROM t;
ALTER STATISTICS s1 SET STATISTICS 20000;
COMMENT ON STATISTICS s2 IS 'two';
CREATE VIEW listed AS SELECT stxname, stxkeys::text, stxkind, stxstattarget, pg_get_statisticsobjdef(oid),
  pg_get_statisticsobjdef_expressions(oid), obj_description(oid, 'pg_statistic_ext'), pg_statistics_obj_is_visible(oid)
  FROM pg_statistic_ext ORDER BY 1;
TABLE listed;
SELECT stxname, pg_get_statisticsobjdef_columns(oid), stxstattarget FROM pg_statistic_ext
WHERE stxrelid = 't'::regclass ORDER BY 1;
-- Refusals.
CREATE STATISTICS s1 ON a, c FROM t;
CREATE STATISTICS bad ON a FROM t;
CREATE STATISTICS bad ON a, a FROM t;
CREATE STATISTICS bad ON (a + 1), (a+1) FROM t;
CREATE STATISTICS bad ON a, z FROM t;
CREATE STATISTICS bad ON a, ctid FROM t;
CREATE STATISTICS bad ON a, j FROM t;
CREATE STATISTICS bad ON a, (j -> 'k') FROM t;
CREATE STATISTICS bad ON a, (sum(a)) FROM t;
CREATE STATISTICS bad ON a, ((SELECT 1)) FROM t;
CREATE STATISTICS bad (mcv) ON (a + 1) FROM t;
CREATE STATISTICS bad (all_of_it) ON a, b FROM t;
CREATE STATISTICS bad ON a, a, a, a, a, a, a, a, a FROM t;
CREATE STATISTICS bad ON a, b FROM t, t;
CREATE STATISTICS bad ON a, b FROM t JOIN t u USING (a, b);
CREATE STATISTICS bad ON stxname, stxkeys FROM listed;
CREATE STATISTICS nowhere.bad ON a, b FROM t;
ALTER STATISTICS s1 SET STATISTICS -2;
ALTER STATISTICS s1 RENAME TO s2;
ALTER STATISTICS bad RENAME TO worse;
ALTER STATISTICS IF EXISTS bad SET STATISTICS 1;
DROP STATISTICS bad;
DROP STATISTICS IF EXISTS bad, nowhere.bad;
DROP FUNCTION twice;
DROP SCHEMA other;
-- They follow their table.
ALTER STATISTICS s1 SET STATISTICS DEFAULT;
ALTER STATISTICS s1 RENAME TO first;
ALTER STATISTICS first SET SCHEMA other;
ALTER TABLE t RENAME a TO x;
ALTER TABLE t ALTER c TYPE int;
CREATE TABLE u (z int, LIKE t INCLUDING ALL);
TABLE listed;
BEGIN;
DROP STATISTICS s2, other.first;
ROLLBACK;
DROP TABLE u;
ALTER TABLE t DROP c;
DROP FUNCTION twice CASCADE;
SELECT stxname FROM listed;
-- They have owners of their own.
CREATE ROLE statistician;
GRANT USAGE ON SCHEMA other TO statistician;
SET ROLE statistician;
CREATE STATISTICS bad ON x, b FROM t;
ALTER STATISTICS other.first SET STATISTICS 1;
DROP STATISTICS other.first;
RESET ROLE;
ALTER STATISTICS other.first OWNER TO statistician;
SET ROLE statistician;
COMMENT ON STATISTICS other.first IS 'mine';
RESET ROLE;
DROP OWNED BY statistician;
DROP ROLE statistician;
CREATE TEMP TABLE brief (a int, b int);
CREATE STATISTICS on_brief ON a, b FROM brief;
DISCARD TEMP;
SELECT stxname FROM listed;
