-- What format-1.zip was made with: every type and kind of object, in every stored form.
CREATE SCHEMA shop;
CREATE SEQUENCE shop.tickets AS integer START 100 INCREMENT 5 CYCLE;
CREATE TABLE kinds (
  id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  b boolean, i2 smallint, i8 bigint, f4 real, f8 double precision, n numeric, cents numeric(12,2), o oid,
  t text, vc varchar(9), c char(4), nm name, ch "char", by bytea, u uuid,
  d date, tm time, ttz timetz, ts timestamp(3), tstz timestamptz, iv interval,
  j json, jb jsonb, m money, ints int[], texts text[], numbers numeric[], spans interval[], floats float8[], flags boolean[],
  UNIQUE (n), UNIQUE (f8), UNIQUE (c, iv), UNIQUE (jb), UNIQUE (texts), UNIQUE (u, b, ttz));
INSERT INTO kinds VALUES
  (DEFAULT, true, -32768, 9223372036854775807, 1.5, 0.1, 123456789012345678901234567890.000001, -12.5, 4000000000,
   'naïve', 'nine', 'ab', 'a name', 'x', '\x00ff', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11',
   '2024-02-29', '23:59:59.999999', '01:02:03+05:30', '2024-03-10 02:30:00.123', '1999-12-31 23:00:00-01', '1 year -2 days 00:00:03.5',
   '{"b": 1,  "a": [1.50]}', '{"b": null, "a": [1.50, true, "é"]}', 12.34, '[0:1][1:2]={{1,2},{3,NULL}}', '{"a b",NULL,""}',
   '{1.0,NaN}', '{"1 mon"}', '{-0,1e300}', '{t,f}'),
  (DEFAULT, false, 0, -9223372036854775808, 'NaN', '-Infinity', 'NaN', 0, 0,
   '', '', '', '', '', '', '00000000-0000-0000-0000-000000000000',
   'infinity', '24:00', '24:00-15:59', '-infinity', '0044-03-15 12:00+00 BC', 'infinity',
   'null', '[]', -1, '{}', '{}', '{}', '{}', '{}', '{}');
INSERT INTO kinds (n) VALUES (-0.50), ('Infinity'), (NULL);
CREATE TABLE shop.customers (
  id serial PRIMARY KEY, email text NOT NULL CHECK (email LIKE '%@%'), active boolean DEFAULT true,
  since timestamptz DEFAULT '2020-01-01 00:00+02', gone int);
CREATE UNIQUE INDEX one_active_email ON shop.customers (lower(email)) WHERE active;
INSERT INTO shop.customers (email) SELECT 'user' || i || '@example.com' FROM generate_series(1, 20) i;
ALTER TABLE shop.customers DROP gone, ADD tier text DEFAULT 'basic';
CREATE TABLE shop.orders (
  id bigint PRIMARY KEY, customer int REFERENCES shop.customers ON DELETE CASCADE DEFERRABLE,
  label text, price float8, qty int, total float8 GENERATED ALWAYS AS (price * qty) STORED,
  at timestamp, UNIQUE NULLS NOT DISTINCT (label, at));
INSERT INTO shop.orders (id, customer, label, price, qty, at)
SELECT i, 1 + i % 20, 'label ' || i % 7, i % 1000 / 4.0, nullif(i % 5, 0), '2024-01-01'::timestamp + i * interval '1 minute'
FROM generate_series(1, 4500) i;
CREATE INDEX orders_by_customer ON shop.orders (customer, at DESC);
CLUSTER shop.orders USING orders_by_customer;
UPDATE shop.orders SET qty = 9 WHERE id % 100 = 0;
DELETE FROM shop.orders WHERE id % 33 = 0;
CREATE TABLE counter AS SELECT i FROM generate_series(1, 70000) i;
CREATE VIEW shop.spending AS
  SELECT c.email, sum(total) AS spent, rank() OVER (ORDER BY sum(total) DESC) FROM shop.customers c JOIN shop.orders ON customer = c.id GROUP BY c.id;
CREATE MATERIALIZED VIEW shop.best AS SELECT * FROM shop.spending WHERE rank <= 3;
CREATE MATERIALIZED VIEW unfilled AS SELECT 1 AS one WITH NO DATA;
ALTER TABLE shop.customers RENAME email TO address;
COMMENT ON TABLE shop.orders IS 'one row an order';
COMMENT ON COLUMN shop.orders.qty IS 'pieces';
SELECT setval('shop.tickets', 200);
SELECT setval('shop.customers_id_seq', 20), setval('kinds_id_seq', 5);
