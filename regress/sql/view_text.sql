-- The printed definitions of views: what a dump holds.
CREATE TABLE t (a int, j jsonb, s text, arr int[], n name);
INSERT INTO t VALUES (1, '{"a": 1, "n": [{"e": 2}], "m": {"f": ["x"]}}', '{"a": 5}', '{1,2}', 'bob');
CREATE VIEW queries AS SELECT json_value(j, '$.a') a,
  json_value(s, '$.a' PASSING a AS "X", s FORMAT JSON AS y RETURNING int DEFAULT 3 ON EMPTY ERROR ON ERROR) b,
  json_query(j, '$.n') c, json_query(s FORMAT JSON, '$.b' RETURNING text WITH CONDITIONAL WRAPPER EMPTY ON EMPTY EMPTY OBJECT ON ERROR) d,
  json_query('1', '$' RETURNING char(3) OMIT QUOTES ERROR ON EMPTY) e, json_exists(j, '$') f, json_exists(j::json, '$' UNKNOWN ON ERROR) g FROM t;
SELECT pg_get_viewdef('queries');
TABLE queries;
CREATE VIEW builders AS SELECT json_object('a': a, n: s FORMAT JSON ABSENT ON NULL) a, json_object() b, json_object('a': j RETURNING text) c,
  json_array(a, s NULL ON NULL RETURNING jsonb) d, json(s) g, json_scalar(a) h, json_serialize(s RETURNING varchar(30)) k FROM t;
SELECT pg_get_viewdef('builders');
TABLE builders;
CREATE VIEW collectors AS SELECT json_arrayagg(a ORDER BY s NULL ON NULL RETURNING jsonb) FILTER (WHERE a > 0) x,
  json_objectagg(n: a ABSENT ON NULL) y, json_arrayagg(s FORMAT JSON RETURNING text) z FROM t;
SELECT pg_get_viewdef('collectors');
CREATE VIEW tabled AS SELECT x.* FROM t, json_table(j, '$' PASSING a AS p COLUMNS (o FOR ORDINALITY, a int,
  b jsonb PATH '$.n' WITH WRAPPER, c bool EXISTS PATH '$.c' TRUE ON ERROR, d text FORMAT JSON OMIT QUOTES DEFAULT '"x"' ON EMPTY,
  NESTED '$.n[*]' AS nn COLUMNS (e int ERROR ON ERROR), NESTED '$.m' COLUMNS (f text[])) ERROR ON ERROR) x;
SELECT pg_get_viewdef('tabled');
TABLE tabled;
CREATE VIEW walked AS WITH RECURSIVE r (n, m) AS (SELECT 1, 2 UNION ALL SELECT n + 1, m FROM r WHERE n < 3)
  SEARCH DEPTH FIRST BY n, m SET o CYCLE n SET c USING p SELECT n, c FROM r;
SELECT pg_get_viewdef('walked');
WITH RECURSIVE r AS (SELECT 1 n UNION ALL SELECT * FROM r) SEARCH BREADTH FIRST BY n SET o
  CYCLE n SET c TO date '2020-01-02' DEFAULT date '2020-01-01' USING p SELECT n, c FROM r;
WITH RECURSIVE r AS (SELECT 1 n UNION ALL SELECT * FROM r) CYCLE n SET c TO 'y' DEFAULT 'n' USING p SELECT n, c FROM r;
CREATE VIEW forms AS SELECT (a, s) < (1, 'x') a, (a, s) = (SELECT 1, 'x'::text) c, j['n'][0] e, n[0] f, make_interval(days => a) g,
  s COLLATE "C" h, 1 = ANY ((SELECT arr FROM t)::int[]) k, s IS NFC NORMALIZED n, normalize(s, NFD) o,
  substring(s SIMILAR 'a' ESCAPE 'b') p, t AS r, row_to_json(t) s, (s || s) COLLATE "C" < 'x' ad,
  ROW(1, NULL, 'a', NULL, NULL)::t ae, (NULL::t).a af, t IS NULL ah, tableoid::regclass ai FROM ONLY t;
SELECT pg_get_viewdef('forms');
SELECT pg_get_viewdef('forms', true);
TABLE forms;
CREATE VIEW rolled AS SELECT a, count(*) FROM t GROUP BY DISTINCT ROLLUP (a), ROLLUP (a, s);
SELECT pg_get_viewdef('rolled');
CREATE VIEW locked AS SELECT t.a FROM t, t u FOR KEY SHARE OF u SKIP LOCKED;
SELECT pg_get_viewdef('locked');
SELECT * FROM CAST(1 + 2 AS int) AS three, coalesce(NULL, 4) AS four;

-- Joins keep their meaning when columns are renamed, added and dropped.
CREATE TABLE l (gone int, k int, x int);
CREATE TABLE r (k bigint, y int);
CREATE TABLE m (k int, z int);
INSERT INTO l VALUES (0, 1, 10), (0, 2, 20);
INSERT INTO r VALUES (1, 100), (3, 300);
INSERT INTO m VALUES (1, 7), (3, 9);
CREATE VIEW plain AS SELECT x, z FROM l JOIN m USING (k);
CREATE VIEW merged AS SELECT k, x, y, z FROM l FULL JOIN r USING (k) NATURAL LEFT JOIN m;
CREATE VIEW aliased AS SELECT j.p, j.y, u.k FROM (l JOIN r USING (k) AS w) j (p), m JOIN m m2 USING (k) AS u;
CREATE VIEW twice AS SELECT a.k AS one, b.k AS other FROM (m FULL JOIN r USING (k)) a, (m FULL JOIN r USING (k)) b;
CREATE VIEW placed AS SELECT q.b, q.c FROM l q (a, b, c);
CREATE VIEW whole AS SELECT to_jsonb(m) AS doc FROM m;
ALTER TABLE m RENAME k TO key;
ALTER TABLE m ADD k int, ADD x int;
ALTER TABLE l DROP gone, ADD y int, ADD z int;
ALTER TABLE r RENAME y TO x;
SELECT viewname, definition FROM pg_views WHERE viewname IN ('plain', 'merged', 'placed') ORDER BY 1;
SELECT * FROM twice ORDER BY 1, 2;
SELECT * FROM plain;
SELECT * FROM merged ORDER BY 1;
SELECT * FROM aliased ORDER BY 1, 3;
SELECT * FROM placed ORDER BY 1;
SELECT * FROM whole ORDER BY 1;
SELECT j, (SELECT k FROM (SELECT 5 AS other) s) FROM (l FULL JOIN r USING (k)) j ORDER BY k;
SELECT l.x AS k, (SELECT k + 1) FROM l FULL JOIN r USING (k) ORDER BY coalesce(l.k, r.k);
