-- INSERT, UPDATE, DELETE and MERGE through views.
CREATE TABLE stock (id serial PRIMARY KEY, item text UNIQUE, qty int DEFAULT 5 CHECK (qty >= 0), hidden text DEFAULT 'h');
INSERT INTO stock (item, qty) VALUES ('a', 1), ('b', 20), ('c', 3), ('d', 40);
CREATE VIEW low (name, amount, twice, id) AS SELECT item, qty, qty * 2, id FROM stock WHERE qty < 10 ORDER BY hidden;
CREATE VIEW lower_still AS SELECT twice + 1 AS odd, amount AS n, name FROM low WHERE twice < 5;
ALTER TABLE stock ADD COLUMN later int DEFAULT 9;
UPDATE low SET amount = amount + twice WHERE name <> 'a' RETURNING *, old.twice, new.twice, low;
UPDATE lower_still l SET n = l.odd FROM (VALUES ('a'), ('b'), ('c')) v (name) WHERE v.name = l.name RETURNING l.*;
INSERT INTO low VALUES ('e', 50), ('f', DEFAULT) RETURNING *;
INSERT INTO low (amount, name) SELECT 7, 'g' RETURNING id, twice;
INSERT INTO lower_still (name) VALUES ('h') RETURNING *;
INSERT INTO low AS l VALUES ('b', 2), ('i', 2) ON CONFLICT (name) DO UPDATE SET amount = l.twice + excluded.twice WHERE l.amount > 1 RETURNING *;
DELETE FROM low WHERE EXISTS (SELECT FROM stock s WHERE s.qty = low.twice - 5 AND s.item = 'f') RETURNING name;
MERGE INTO low USING (VALUES ('a', 1), ('j', 2)) v (item, n) ON name = item
WHEN MATCHED THEN UPDATE SET amount = twice + n
WHEN NOT MATCHED THEN INSERT VALUES (item, n)
WHEN NOT MATCHED BY SOURCE AND amount > 5 THEN DELETE;
SELECT * FROM stock ORDER BY id;
CREATE VIEW above_next AS SELECT item, qty, (SELECT max(qty) FROM stock) AS most FROM stock s WHERE qty > (SELECT qty FROM stock WHERE id = s.id + 1);
UPDATE above_next SET qty = most + 1 RETURNING item, qty;
CREATE VIEW plenty AS SELECT item, qty FROM stock WHERE qty > 4 ORDER BY id DESC;
CREATE VIEW plenty_items AS SELECT item FROM plenty WHERE item <> 'b';
ALTER TABLE stock ADD COLUMN latest int;
SELECT * FROM plenty_items ORDER BY item LIMIT 2 FOR UPDATE SKIP LOCKED;
SELECT s.id, p.* FROM (SELECT id, item FROM stock) s JOIN plenty p USING (item) ORDER BY id FOR SHARE;
DROP VIEW plenty_items, plenty;
DELETE FROM low;
SELECT * FROM stock ORDER BY id;
CREATE VIEW totals AS SELECT sum(qty) FROM stock;
SELECT table_name, is_updatable, is_insertable_into FROM information_schema.views WHERE table_name IN ('low', 'totals') ORDER BY 1;
SELECT table_name, is_insertable_into FROM information_schema.tables WHERE table_name IN ('low', 'totals') ORDER BY 1;
SELECT column_name, is_updatable FROM information_schema.columns WHERE table_name IN ('low', 'totals') ORDER BY 1;
UPDATE low SET twice = 1;
UPDATE low SET hidden = 'x';
UPDATE low SET amount = qty;
UPDATE low l SET l.amount = 1;
INSERT INTO low VALUES ('k', 1, 2);
INSERT INTO low VALUES ('k', -1);
-- PostgreSQL goes on to suggest a trigger.
\set VERBOSITY terse
DELETE FROM totals;
CREATE VIEW ranked AS SELECT item, rank() OVER (ORDER BY qty) FROM stock;
CREATE VIEW best AS SELECT * FROM ranked WHERE rank = 1;
UPDATE best SET item = 'x';
INSERT INTO ranked VALUES ('x');
CREATE VIEW computed AS SELECT qty + 1 AS more FROM stock;
INSERT INTO computed DEFAULT VALUES;
DROP VIEW computed, best, ranked, totals, above_next, lower_still, low;
DROP TABLE stock;
