-- Writes, and the constraints that they must keep.
\pset null ∅
CREATE TABLE t (id int PRIMARY KEY, "Code" text UNIQUE, n numeric NOT NULL DEFAULT 0 CHECK (n >= 0), twice numeric GENERATED ALWAYS AS (n * 2) STORED);
INSERT INTO t VALUES (1, 'a', 1), (2, NULL, 2), (3, NULL, 3);
INSERT INTO t VALUES (4, 'b', 1), (1, 'c', 1), (5, 'd', -1);
INSERT INTO t VALUES (4, 'b', -1), (1, 'c', 1);
INSERT INTO t VALUES (4, 'b', 1), (5, 'b', 1), (4, 'c', 1);
INSERT INTO t VALUES (4, repeat('é', 40), NULL);
UPDATE t SET id = id + 1;
UPDATE t SET id = id - 1 RETURNING *;
UPDATE t SET n = n - 2;
UPDATE t SET n = n + 0.5 WHERE id = 0;
TABLE t;
UPDATE t SET n = s.n FROM (VALUES (1, 7), (1, 7)) s(id, n) WHERE s.id = t.id RETURNING t.*;
DELETE FROM t USING (VALUES (2), (2)) s(id) WHERE s.id = t.id RETURNING t.id;
INSERT INTO t (id) SELECT id + 10 FROM t RETURNING id;
WITH gone AS (DELETE FROM t WHERE id > 9 RETURNING id) SELECT count(*), (SELECT count(*) FROM t) FROM gone;
BEGIN;
INSERT INTO t VALUES (5);
SAVEPOINT s;
DELETE FROM t WHERE id = 5;
INSERT INTO t VALUES (5, 'again');
ROLLBACK TO s;
INSERT INTO t VALUES (5);
ROLLBACK TO s;
COMMIT;
TABLE t;

-- Keys are equal as their values are.
CREATE TABLE keys (n numeric UNIQUE, f float8 UNIQUE, c char(3) UNIQUE, i interval UNIQUE, j jsonb UNIQUE, a int[] UNIQUE, x int, y int, UNIQUE NULLS NOT DISTINCT (x, y));
INSERT INTO keys VALUES (1.0, 0, 'a', '1 day', '{"a": 1}', '{1,NULL}', 1, NULL);
INSERT INTO keys (n) VALUES (1.00);
INSERT INTO keys (f) VALUES ('-0');
INSERT INTO keys (c) VALUES ('a  ');
INSERT INTO keys (i) VALUES ('24 hours');
INSERT INTO keys (j) VALUES ('{"a": 1.0}');
INSERT INTO keys (a) VALUES ('{1,NULL}');
INSERT INTO keys (x) VALUES (1);
SELECT x FROM keys WHERE n = 1 UNION ALL SELECT x FROM keys WHERE c = 'a' UNION ALL SELECT x FROM keys WHERE j = '{"a": 1.00}';

-- ON CONFLICT.
CREATE TABLE u (k int PRIMARY KEY, name text, hits int NOT NULL DEFAULT 1, active boolean DEFAULT true);
CREATE UNIQUE INDEX ON u (lower(name)) WHERE active;
INSERT INTO u VALUES (1, 'a'), (1, 'b'), (2, 'A'), (3, 'b') ON CONFLICT DO NOTHING RETURNING *;
INSERT INTO u VALUES (4, 'c'), (1, 'z'), (3, 'y') ON CONFLICT (k) DO UPDATE SET hits = u.hits + excluded.hits WHERE u.k < 3 RETURNING *;
INSERT INTO u VALUES (1), (1) ON CONFLICT (k) DO UPDATE SET hits = 0;
INSERT INTO u VALUES (8), (8) ON CONFLICT (k) DO UPDATE SET hits = 0;
INSERT INTO u VALUES (1), (1) ON CONFLICT (k) DO UPDATE SET hits = 0 WHERE false;
INSERT INTO u VALUES (9, 'B') ON CONFLICT (k) DO NOTHING;
INSERT INTO u VALUES (9, 'B') ON CONFLICT (lower(name)) WHERE active DO UPDATE SET active = false RETURNING *;
INSERT INTO u VALUES (9, 'B') ON CONFLICT ON CONSTRAINT u_pkey DO NOTHING RETURNING *;
INSERT INTO u VALUES (9) ON CONFLICT (k) DO UPDATE SET k = 1;
INSERT INTO u VALUES (9) ON CONFLICT (k) DO UPDATE SET hits = NULL;
INSERT INTO u (k) SELECT i % 5000 FROM generate_series(1, 12000) i ON CONFLICT DO NOTHING;
INSERT INTO u (k) SELECT i FROM generate_series(1, 9000) i ON CONFLICT (k) DO UPDATE SET hits = u.hits + 1;
INSERT INTO u (k) SELECT i % 8000 FROM generate_series(1, 9000) i ON CONFLICT (k) DO UPDATE SET hits = 0;
SELECT count(*), sum(hits) FROM u;

-- MERGE.
CREATE TABLE stock (item int PRIMARY KEY, qty int CHECK (qty > 0));
INSERT INTO stock VALUES (1, 5), (2, 5), (3, 5), (7, 1);
WITH done AS (
  MERGE INTO stock USING (VALUES (1, -5), (2, 1), (3, 0), (4, 2), (5, -1)) d(item, delta) ON stock.item = d.item
  WHEN MATCHED AND delta = 0 THEN DO NOTHING
  WHEN MATCHED AND qty + delta = 0 THEN DELETE
  WHEN MATCHED THEN UPDATE SET qty = qty + delta
  WHEN NOT MATCHED AND delta > 0 THEN INSERT VALUES (d.item, delta)
  WHEN NOT MATCHED BY SOURCE THEN DELETE
  RETURNING merge_action(), stock.*, delta)
SELECT * FROM done ORDER BY item;
MERGE INTO stock USING (VALUES (2), (2)) d(item) ON stock.item = d.item WHEN MATCHED THEN UPDATE SET qty = 1;
MERGE INTO stock USING (VALUES (8), (8)) d(item) ON stock.item = d.item WHEN NOT MATCHED THEN INSERT VALUES (d.item, 1);
SELECT * FROM stock ORDER BY item FOR UPDATE;

-- Foreign keys.
CREATE TABLE parent (a int, b text, PRIMARY KEY (a, b), other int);
CREATE TABLE bad (a int REFERENCES parent);
CREATE TABLE bad (a int REFERENCES parent (other));
CREATE TABLE bad (a int REFERENCES keys);
CREATE TABLE bad (a text REFERENCES stock);
CREATE TABLE bad (a int REFERENCES stock (nosuch));
CREATE TEMP TABLE bad (a int REFERENCES stock);
CREATE TABLE plain (a bigint, b varchar(5), FOREIGN KEY (b, a) REFERENCES parent (b, a));
CREATE TABLE strict (a int, b text, FOREIGN KEY (a, b) REFERENCES parent MATCH FULL ON DELETE RESTRICT ON UPDATE RESTRICT);
CREATE TABLE follows (id int PRIMARY KEY, a int, b text, FOREIGN KEY (a, b) REFERENCES parent ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE below (id int REFERENCES follows ON DELETE SET NULL, note text);
CREATE TABLE resets (a int DEFAULT 0, b text DEFAULT 'zero', FOREIGN KEY (a, b) REFERENCES parent ON DELETE SET DEFAULT ON UPDATE SET NULL);
INSERT INTO parent VALUES (0, 'zero'), (1, 'x'), (2, 'y'), (3, 'z'), (4, 'w');
INSERT INTO plain VALUES (1, 'x'), (9, NULL);
INSERT INTO plain VALUES (1, 'x'), (1, 'y');
UPDATE plain SET b = 'q';
INSERT INTO strict VALUES (2, 'y'), (NULL, NULL);
INSERT INTO strict VALUES (2, NULL);
INSERT INTO follows VALUES (1, 3, 'z'), (2, 4, 'w'), (3, 3, 'z');
INSERT INTO below VALUES (1, 'first'), (2, 'second');
INSERT INTO resets VALUES (3, 'z'), (4, 'w');
DELETE FROM parent WHERE a = 1;
UPDATE parent SET b = 'moved' WHERE a = 1;
DELETE FROM parent WHERE a = 2;
UPDATE parent SET other = 1, a = a;
UPDATE parent SET a = 40 WHERE a = 4;
DELETE FROM parent WHERE a = 3;
DELETE FROM parent WHERE a = 0;
TABLE follows;
TABLE below;
TABLE resets;
WITH again AS (DELETE FROM parent WHERE a = 1 RETURNING a, b) INSERT INTO parent SELECT * FROM again;
WITH c AS (INSERT INTO plain VALUES (7, 'late') RETURNING *) INSERT INTO parent SELECT * FROM c;
ALTER TABLE below ADD FOREIGN KEY (id) REFERENCES u;
ALTER TABLE plain ADD CONSTRAINT in_stock FOREIGN KEY (a) REFERENCES stock;
ALTER TABLE plain ADD CONSTRAINT in_stock FOREIGN KEY (a) REFERENCES stock NOT VALID;
INSERT INTO plain VALUES (1, 'x');
ALTER TABLE plain VALIDATE CONSTRAINT in_stock;
ALTER TABLE follows ALTER id TYPE int USING id + 100;

CREATE TABLE tree (id int PRIMARY KEY, up int REFERENCES tree ON DELETE CASCADE ON UPDATE CASCADE);
INSERT INTO tree VALUES (4, 3), (3, 2), (2, 1), (1, 1), (5, NULL);
UPDATE tree SET id = id * 10;
SELECT * FROM tree ORDER BY id;
DELETE FROM tree WHERE id = 20;
SELECT * FROM tree ORDER BY id;

CREATE TABLE later (item int REFERENCES stock DEFERRABLE INITIALLY DEFERRED);
INSERT INTO later VALUES (50);
BEGIN;
INSERT INTO later VALUES (50), (51);
INSERT INTO stock VALUES (50, 1);
DELETE FROM later WHERE item = 51;
COMMIT;
BEGIN;
DELETE FROM stock WHERE item = 50;
COMMIT;
BEGIN;
INSERT INTO later VALUES (52);
SET CONSTRAINTS later_item_fkey IMMEDIATE;
ROLLBACK;
BEGIN;
INSERT INTO later VALUES (53);
SAVEPOINT s;
INSERT INTO stock VALUES (53, 1);
SET CONSTRAINTS ALL IMMEDIATE;
ALTER TABLE later ADD note text;
ROLLBACK TO s;
COMMIT;
BEGIN;
INSERT INTO later VALUES (53);
TRUNCATE later;
ROLLBACK;
SELECT count(*) FROM later JOIN stock USING (item);

-- Tables of several segments.
CREATE TABLE big (id int PRIMARY KEY, code text UNIQUE, up int REFERENCES big);
CREATE INDEX ON big (up);
INSERT INTO big SELECT i, md5(i::text), 150001 - i FROM generate_series(1, 150000) i;
INSERT INTO big VALUES (0, md5('77777'));
UPDATE big SET up = NULL WHERE id % 3 = 0 OR up % 3 = 0;
DELETE FROM big WHERE id % 3 = 0;
DELETE FROM big WHERE id = 149999;
VACUUM big;
SELECT count(*), count(up), sum(id) FROM big;
SELECT id, up FROM big WHERE code = md5('100001');
