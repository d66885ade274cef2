-- Views print as PostgreSQL prints them, and keep their meaning through renames.
\set VERBOSITY terse
\pset null ~
CREATE TABLE a (id int PRIMARY KEY, k int, s text, n numeric);
INSERT INTO a VALUES (1, 1, 'x', 1.0), (2, 1, 'y', 1.00), (3, 2, NULL, 2.5), (4, NULL, 'x', NULL), (5, 4, 'z', 4);
CREATE TABLE b (id bigint, k smallint, s varchar(5), f float8);
INSERT INTO b VALUES (10, 1, 'x', 0.5), (11, 2, 'y', '-0'), (12, 2, 'y', 0), (13, NULL, NULL, 'NaN'), (14, 3, 'w', NULL);
CREATE TABLE nothing (k int);
CREATE VIEW v1 AS SELECT id, k + 1 AS next, -n, s || 'x' AS sx, 1.5 * k, 'lit' AS lit, NULL::int AS none, -3 AS neg, k::text, 5000000000 AS big FROM a WHERE k > 1 AND (s = 'x' OR s IS NULL) AND NOT n BETWEEN 1 AND 2 ORDER BY k DESC, s NULLS FIRST, id + 1 LIMIT 3 OFFSET 1;
CREATE VIEW v3 AS SELECT k, count(*), sum(DISTINCT n) FILTER (WHERE id > 1) AS total, string_agg(s, ',' ORDER BY id DESC), percentile_cont(0.5) WITHIN GROUP (ORDER BY id), grouping(k) FROM a GROUP BY ROLLUP (k, s), id % 2 HAVING count(*) > 0;
CREATE VIEW v4 AS SELECT rank() OVER w, sum(n) OVER (w ROWS 2 PRECEDING), lag(s, 1, 'none') OVER (PARTITION BY k % 2, lower(s) ORDER BY n RANGE BETWEEN 1 PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE TIES), count(*) OVER () FROM a WINDOW w AS (PARTITION BY k ORDER BY id DESC);
CREATE VIEW v5 AS WITH t (key) AS (SELECT k FROM a), u AS MATERIALIZED (SELECT DISTINCT k FROM b) SELECT key, (SELECT max(id) FROM a WHERE a.k = t.key) AS m FROM t WHERE key IN (SELECT k FROM u) AND EXISTS (SELECT 1 FROM b WHERE b.k = t.key) AND key > ALL (SELECT k FROM nothing);
CREATE VIEW v6 (x, y) AS SELECT id, s FROM a UNION ALL SELECT k, 'b' FROM b UNION (SELECT 1, 'c' INTERSECT SELECT 2, 'd') ORDER BY 1;
CREATE VIEW v7 AS SELECT DISTINCT ON (t.k) t.k, v.name, extract(year FROM now()) AS y, current_date AS today, t.k IN (1, 2) AS listed, (ARRAY[t.k, 2])[1] AS first, now() AT TIME ZONE 'UTC' AS utc, trim(v.name), nullif(t.k, 0), v.name LIKE 'a%' AS liked, t.k::numeric(5,1) AS cast FROM (SELECT k FROM a) t CROSS JOIN (VALUES (1, 'a'), (2, 'b')) v (n, name) ORDER BY t.k;
CREATE VIEW v8 AS WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT r.n, (r.n + 1) * (r.n - 2 * r.n) / 2 AS calc, l.id FROM r LEFT JOIN LATERAL (SELECT id FROM a WHERE id > r.n ORDER BY id LIMIT 1) l ON true;
CREATE VIEW v9 AS SELECT a.id, b.s, CASE WHEN a.k = 1 THEN 'one' WHEN b.f > 2 THEN 'two' END AS c, CASE a.k WHEN 1 THEN 0.5 ELSE 2 END AS d, coalesce(b.s, 'none') AS e FROM a JOIN b ON a.k = b.k LEFT JOIN a z USING (n), generate_series(1, 2) g;
SELECT pg_get_viewdef('v1');
SELECT pg_get_viewdef('v1', true);
SELECT pg_get_viewdef('v3');
SELECT pg_get_viewdef('v4');
SELECT pg_get_viewdef('v4', true);
SELECT pg_get_viewdef('v5');
SELECT pg_get_viewdef('v5', true);
SELECT pg_get_viewdef('v6');
SELECT pg_get_viewdef('v7');
SELECT pg_get_viewdef('v7', true);
SELECT pg_get_viewdef('v8');
SELECT pg_get_viewdef('v8', true);
SELECT pg_get_viewdef('v9');
SELECT pg_get_viewdef('v9', true);
CREATE VIEW everything AS SELECT * FROM a WHERE k = 1;
ALTER TABLE a ADD COLUMN extra int;
ALTER TABLE a RENAME COLUMN k TO key;
ALTER TABLE a RENAME TO renamed;
CREATE TABLE a (other int);
SELECT * FROM everything ORDER BY id;
SELECT pg_get_viewdef('everything');
