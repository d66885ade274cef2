-- Batches must not show: what a row-at-a-time engine never reaches cannot fail, and volatile calls go along the row.
\set VERBOSITY terse
CREATE TABLE t AS SELECT g AS id, CASE WHEN g = 50 THEN 'oops' ELSE g::text END AS s FROM generate_series(1, 100) g;
SELECT id FROM t WHERE s::int % 7 = 0 LIMIT 3;
SELECT id FROM t WHERE s::int % 7 = 0 LIMIT 8;
SELECT EXISTS (SELECT FROM t WHERE s::int = 49);
SELECT generate_series(1, 2) / (3 - id) FROM t LIMIT 2;
SELECT 1 / (60 - id), s::int FROM t;
SELECT s::int, 1 / (40 - id) FROM t;
SELECT sum(s::int) FILTER (WHERE id < 50), max(CASE WHEN id <> 50 THEN s::int END) FROM t;
CREATE SEQUENCE n;
SELECT nextval('n'), currval('n'), nextval('n') - currval('n') FROM t WHERE id < 4;
SELECT nextval('n'), id FROM t WHERE id < 4 ORDER BY id DESC;
SELECT nextval('n') FROM t LIMIT 2;
SELECT nextval('n');
SELECT setseed(0.5);
SELECT random(), id, random(1, 100) + random(1, 100) FROM t WHERE id < 4;
