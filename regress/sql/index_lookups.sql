-- Enough rows for several files and for pages, with some in the tail and some deleted.
CREATE TABLE orders (id int PRIMARY KEY, customer int, line int, code char(8) UNIQUE, email text, price numeric, gone bool,
  span interval, rate float8, kind text, UNIQUE (customer, line, id));
CREATE INDEX ON orders (customer, kind);
CREATE INDEX ON orders (lower(email));
CREATE INDEX ON orders USING hash (price);
CREATE UNIQUE INDEX ON orders (email) WHERE NOT gone;
INSERT INTO orders SELECT g, g * 7 % 5000, nullif(g % 4, 0), g, 'User' || g % 40000 || '@x', nullif(g * 13 % 9000, 5) / 4.0, g >= 40000,
  make_interval(g % 13, days => g % 17, secs => g), g / 7.0::float8, CASE WHEN g % 3 > 0 THEN 'kind' || g % 7 END FROM generate_series(1, 70000) g;
INSERT INTO orders (id, customer, line, email, gone) VALUES (70001, 7, NULL, 'late', false), (70002, NULL, 1, NULL, NULL);
DELETE FROM orders WHERE id = 5001;
UPDATE orders SET customer = 7 WHERE id = 12;

SELECT * FROM orders WHERE id IN (3, 65540, 3, NULL, 5001, 70002) ORDER BY id;
SELECT id FROM orders WHERE id = 4 OR id = 69999 ORDER BY id;
SELECT id FROM orders WHERE id = ANY ('{}'::int[]);
SELECT id FROM orders WHERE id = (SELECT max(g) FROM generate_series(1, 9) g);
SELECT id FROM orders WHERE id = (SELECT NULL::int);
SELECT id FROM orders WHERE code = '77  ';
SELECT id FROM orders WHERE code IN ('8', '9') ORDER BY id;
SELECT count(*), sum(id), count(kind), count(line) FROM orders WHERE customer = 7;
SELECT id FROM orders WHERE customer = 7 AND kind = 'kind1' ORDER BY id;
SELECT id FROM orders WHERE customer IN (7, 14) AND line IN (1, 3) AND id < 20000 ORDER BY id;
SELECT id FROM orders WHERE customer = 7 AND line = 1 AND id = 10001;
SELECT id FROM orders WHERE lower(email) = 'user17@x' ORDER BY id;
SELECT id FROM orders WHERE email = 'User17@x' ORDER BY id;
SELECT id FROM orders WHERE email = 'User17@x' AND NOT gone;
SELECT count(*) FROM orders WHERE price = 2.50000;
PREPARE some_orders (int[], int) AS SELECT id FROM orders WHERE id = ANY ($1) AND customer IN ($2, $2 + 7) ORDER BY id;
EXECUTE some_orders('{1,2,3}', 7);
EXECUTE some_orders(NULL, 7);

-- A few rows find their partners by key.
SELECT i, (SELECT email FROM orders WHERE id = i) FROM (VALUES (1), (5001), (NULL)) x (i) ORDER BY i;
SELECT i FROM (VALUES (1), (5001), (NULL)) x (i) WHERE NOT EXISTS (SELECT FROM orders WHERE id = i) ORDER BY i;
SELECT i, count(id) FROM (VALUES (7), (-1)) x (i) LEFT JOIN orders ON customer = i GROUP BY i ORDER BY i;
SELECT i, id FROM (VALUES (7), (8)) x (i), LATERAL (SELECT id FROM orders WHERE customer = i ORDER BY -id LIMIT 2 OFFSET 1) y ORDER BY 1, 2;
MERGE INTO orders USING (VALUES (1), (0)) x (i) ON id = i WHEN MATCHED THEN UPDATE SET line = 9 WHEN NOT MATCHED THEN INSERT (id) VALUES (i);
SELECT id, line FROM orders WHERE id IN (0, 1) ORDER BY id;

-- Children are found through their index, and an index keeps the order of a clustered table.
CREATE TABLE customers (id int PRIMARY KEY);
INSERT INTO customers SELECT generate_series(0, 4999);
ALTER TABLE orders ADD FOREIGN KEY (customer) REFERENCES customers ON DELETE CASCADE;
DELETE FROM customers WHERE id IN (7, 4999);
SELECT count(*) FROM orders;
CREATE INDEX by_rate ON orders (rate DESC);
CLUSTER orders USING by_rate;
INSERT INTO orders (id, customer, rate) VALUES (-1, 14, 5000);
SELECT id, row_number() OVER (ORDER BY rate DESC) FROM orders WHERE customer = 14 ORDER BY rate DESC LIMIT 9;
INSERT INTO orders (id, customer, line) VALUES (2, 14, 2);
CREATE INDEX ON orders ((1 / line), (1 / (id - 3)));
