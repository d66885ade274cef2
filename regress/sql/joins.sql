-- Joins of every kind: hashed, nested, lateral, and the conditions that may move across them.
\set VERBOSITY terse
\pset null ~
CREATE TABLE a (id int PRIMARY KEY, k int, s text, n numeric);
INSERT INTO a VALUES (1, 1, 'x', 1.0), (2, 1, 'y', 1.00), (3, 2, NULL, 2.5), (4, NULL, 'x', NULL), (5, 4, 'z', 4);
CREATE TABLE b (id bigint, k smallint, s varchar(5), f float8);
INSERT INTO b VALUES (10, 1, 'x', 0.5), (11, 2, 'y', '-0'), (12, 2, 'y', 0), (13, NULL, NULL, 'NaN'), (14, 3, 'w', NULL);
CREATE TABLE nothing (k int);
SELECT a.id, b.id FROM a JOIN b ON a.k = b.k ORDER BY 1, 2;
SELECT a.id, b.id FROM a LEFT JOIN b ON a.k = b.k AND b.id > 11 ORDER BY 1, 2;
SELECT a.id, b.id FROM a LEFT JOIN b ON a.k = b.k AND a.id > 1 ORDER BY 1, 2;
SELECT a.id, b.id FROM a RIGHT JOIN b ON a.k = b.k AND a.id + b.id > 11 ORDER BY 1, 2;
SELECT a.id, b.id FROM a FULL JOIN b ON a.k = b.k AND a.s = b.s ORDER BY 1, 2;
SELECT a.id, b.id FROM a FULL JOIN b ON a.k = b.k WHERE a.id > 2 ORDER BY 1, 2;
SELECT a.id, b.id FROM a FULL JOIN b ON a.k = b.k WHERE a.id IS NULL OR b.id IS NULL ORDER BY 1, 2;
SELECT a.id, b.id FROM a FULL JOIN b ON false ORDER BY 1, 2;
SELECT a.id, b.id FROM a LEFT JOIN b ON a.k < b.k WHERE coalesce(b.id, 0) < 12 ORDER BY 1, 2;
SELECT a.id, b.id FROM a JOIN b ON a.k IS NOT DISTINCT FROM b.k ORDER BY 1, 2;
SELECT a.id, b.id FROM a, b WHERE a.n = b.k ORDER BY 1, 2;
SELECT x.id, y.id FROM b x JOIN b y ON x.f = y.f ORDER BY 1, 2;
SELECT x.id, y.id FROM a x JOIN a y ON x.n = y.n ORDER BY 1, 2;
SELECT * FROM a JOIN b USING (k) ORDER BY 2, 5;
SELECT k, s, pg_typeof(k), pg_typeof(s) FROM a FULL JOIN b USING (k, s) ORDER BY 1, 2;
SELECT k, j.k, a.k, b.k FROM a RIGHT JOIN b USING (k) AS j ORDER BY 1, 3;
SELECT * FROM a NATURAL JOIN (SELECT 1 AS k, 'y' AS s, true AS hit) v;
SELECT j.* FROM (a JOIN b USING (k)) AS j (key, left_id) ORDER BY 2, 5;
SELECT count(*) FROM a LEFT JOIN nothing USING (k);
SELECT count(*) FROM nothing FULL JOIN a USING (k);
SELECT a.id, v.one, v.twice FROM a LEFT JOIN (SELECT k, 1 AS one, coalesce(k, 0) * 2 AS twice FROM b) v ON a.k = v.k ORDER BY 1;
SELECT a.id, b, b IS NULL, count(b) OVER () FROM a LEFT JOIN b ON a.k = b.k ORDER BY 1, b.id;
SELECT a.id, b.id, c.id FROM a, a c, b WHERE a.k = b.k AND c.k = b.k + 2 ORDER BY 1, 2, 3;
SELECT a.id, b.id, c.id FROM a LEFT JOIN (b JOIN a c ON c.k = b.k) ON a.s = b.s ORDER BY 1, 2, 3;
SELECT a.id, t.id FROM a, LATERAL (SELECT id FROM b WHERE b.k = a.k ORDER BY id DESC LIMIT 1) t ORDER BY 1;
SELECT a.id, t.* FROM a LEFT JOIN LATERAL (SELECT a.s, b.id FROM b WHERE b.k > a.k) t ON t.id % 2 = 0 ORDER BY 1, 3;
SELECT a.id, t.* FROM a, LATERAL (SELECT count(*), sum(id) FROM b WHERE b.k = a.k) t ORDER BY 1;
SELECT a.id, g, h FROM a, generate_series(1, a.k) g LEFT JOIN LATERAL generate_series(g, a.id - 3) h ON true WHERE a.id > 2 ORDER BY 1, 2, 3;
SELECT a.id, u.* FROM a, unnest(ARRAY[a.s, 'q']) WITH ORDINALITY u (v, i) WHERE a.id < 4 ORDER BY 1, 3;
SELECT a.id, v.* FROM a CROSS JOIN LATERAL (VALUES ('k', a.k::numeric), ('n', a.n)) v (name, value) WHERE value > 1 ORDER BY 1, 2;
SELECT a.id, w.* FROM a, LATERAL (SELECT b.id, sum(b.id) OVER (ORDER BY b.id ROWS a.id / 3 PRECEDING) FROM b WHERE b.k = 2) w WHERE a.id IN (1, 3) ORDER BY 1, 2;
-- Larger than a batch, with the larger side on the right.
SELECT count(*), count(g), count(a.id), sum(g) FROM a LEFT JOIN generate_series(1, 9000) g ON g % 3 = a.k AND g > a.id;
SELECT count(*), count(x), count(y) FROM generate_series(1, 9000) x FULL JOIN generate_series(5000, 15000) y ON x = y AND x % 2 = 0;
SELECT count(*), count(y) FROM generate_series(1, 3) x LEFT JOIN generate_series(1, 9000) y ON y > x * 4000;
-- Mistakes.
SELECT id FROM a, b;
SELECT * FROM a, a;
SELECT a.id FROM a x;
SELECT * FROM a, (SELECT a.id) t;
SELECT * FROM a RIGHT JOIN LATERAL (SELECT a.id) t ON true;
SELECT * FROM a, b JOIN nothing ON a.k = nothing.k;
SELECT * FROM a JOIN b USING (n);
SELECT * FROM a JOIN b ON a.k;
SELECT * FROM a JOIN (SELECT 'x'::text AS k) t USING (k);
SELECT * FROM a t (p, q, r, s, u);
