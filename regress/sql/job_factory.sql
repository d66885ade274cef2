-- A bicycle factory: the bill of materials is exploded, costed and checked against stock.
CREATE TABLE part (code text PRIMARY KEY, parent text REFERENCES part (code) ON DELETE SET NULL, qty int NOT NULL DEFAULT 1, cost numeric(8,3), lead_time interval day to hour);
COPY part FROM stdin;
bike	\N	1	40	2 days
wheel	bike	2	6.5	1 day 04:30
frame	bike	1	80.125	P10D
spoke	wheel	32	0.11	36 hours
hub	wheel	1	9	5 days
bearing	hub	2	1.75	3 weeks
\.
WITH RECURSIVE tree AS (SELECT code, qty, 0 AS depth, lead_time::interval AS wait FROM part WHERE parent IS NULL
  UNION ALL SELECT p.code, p.qty * t.qty, depth + 1, wait + lead_time FROM part p JOIN tree t ON p.parent = t.code) SEARCH DEPTH FIRST BY code SET place
SELECT repeat('. ', depth) || initcap(code) AS item, qty, wait, place, row_number() OVER (ORDER BY place) FROM tree ORDER BY place;
WITH RECURSIVE tree (code, path, qty) AS (SELECT code, ARRAY[code], 1 FROM part UNION ALL SELECT p.code, path || p.code, t.qty * p.qty FROM tree t, part p WHERE p.parent = t.code)
SELECT path[1] AS assembly, sum(tree.qty * cost), max(cardinality(path)), max(array_to_string(path[2:], '/')) FROM tree JOIN part USING (code) GROUP BY 1 ORDER BY 2 DESC;
BEGIN;
UPDATE part SET parent = 'bearing' WHERE code = 'bike';
WITH RECURSIVE up AS (SELECT code, parent FROM part WHERE code = 'hub' UNION ALL SELECT p.code, p.parent FROM up JOIN part p ON p.code = up.parent) CYCLE code SET looped USING trail
SELECT * FROM up ORDER BY cardinality(trail);
ROLLBACK;
CREATE TABLE movement (id serial, code text, day date, delta int);
INSERT INTO movement (code, day, delta) SELECT code, d, CASE WHEN extract(isodow FROM d) = 1 THEN 20 * qty ELSE -(n * ascii(code) % 7) * qty END
FROM part, generate_series(date '2024-12-23', date '2025-01-19', interval '1 day') WITH ORDINALITY g (d, n) WHERE date_part('dow', d) NOT IN (0, 6) ORDER BY d, code;
ALTER TABLE movement RENAME delta TO units;
CREATE VIEW stock AS SELECT *, total - least(0, min(total) OVER (PARTITION BY code ORDER BY id)) AS on_hand FROM (SELECT *, sum(units) OVER (PARTITION BY code ORDER BY id) AS total FROM movement) m;
SELECT pg_get_viewdef('stock');
SELECT code, to_char(day, 'IYYY-"W"IW') AS week, (array_agg(on_hand ORDER BY day DESC))[1] AS closing FROM stock WHERE code ~ '^(hub|sp)' GROUP BY code, week ORDER BY code, week;
SELECT code, min(day), max(day), count(*) FROM (SELECT code, day, row_number() OVER (PARTITION BY code ORDER BY day) - row_number() OVER (PARTITION BY code, on_hand > 20 ORDER BY day) AS island, on_hand > 20 AS high FROM stock) s WHERE high GROUP BY code, island HAVING count(*) > 3 ORDER BY 1, 2;
SELECT code, spend, CASE WHEN sum(spend) OVER (ORDER BY spend DESC) <= 0.8 * sum(spend) OVER () THEN 'A' ELSE 'B' END AS class, to_char(rank() OVER (ORDER BY spend DESC), 'FM9th') FROM (SELECT code, (SELECT -sum(units) * p.cost FROM movement m WHERE m.code = p.code AND units < 0) spend FROM part p) s ORDER BY spend DESC;
SELECT code FROM part p WHERE NOT EXISTS (SELECT FROM part c WHERE c.parent = p.code) ORDER BY lead_time DESC OFFSET 1;
UPDATE part SET (cost, qty) = (SELECT part.cost * 1.035, count(*) FROM movement WHERE code = part.code) WHERE code = 'hub' RETURNING part, new.cost - old.cost;
DROP VIEW stock;
TRUNCATE movement RESTART IDENTITY;
DROP TABLE movement, part;
