SET TIME ZONE 'UTC'
TABLE kinds
SELECT * FROM shop.customers WHERE id < 3
SELECT count(*), md5(string_agg(o::text, ';' ORDER BY id)) FROM shop.orders o
SELECT id, row_number() OVER (PARTITION BY customer ORDER BY at DESC) FROM shop.orders WHERE customer = 1 ORDER BY 2 LIMIT 7
SELECT * FROM shop.orders WHERE id = 4400
SELECT count(*), sum(i) FROM counter WHERE i > 60000
SELECT * FROM shop.spending ORDER BY rank, email LIMIT 4
SELECT * FROM shop.best ORDER BY rank, email
TABLE unfilled
SELECT nextval('shop.tickets')
SELECT description FROM pg_description WHERE objoid = 'shop.orders'::regclass ORDER BY objsubid
SELECT pg_get_indexdef(indexrelid), indisclustered FROM pg_index WHERE indrelid IN ('shop.orders'::regclass, 'shop.customers'::regclass) ORDER BY 1
SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'shop'::regnamespace ORDER BY 1
INSERT INTO shop.customers (address) VALUES ('new@example.com') RETURNING *
INSERT INTO kinds DEFAULT VALUES RETURNING id
INSERT INTO kinds (n) VALUES (-0.5)
INSERT INTO kinds (jb) VALUES ('{"a": [1.5, true, "é"], "b": null}')
INSERT INTO shop.customers (address) VALUES ('USER1@example.com')
INSERT INTO shop.customers (address) VALUES ('nobody')
INSERT INTO shop.orders (id) VALUES (17)
INSERT INTO shop.orders (id, label, at) VALUES (0, 'label 1', '2024-01-01 00:01')
INSERT INTO shop.orders (id, customer) VALUES (33, 99)
INSERT INTO shop.orders (id, price, qty) VALUES (33, 2, 3) RETURNING total
DELETE FROM shop.customers WHERE id = 2
VACUUM
SELECT count(*), md5(string_agg(o::text, ';' ORDER BY id)) FROM shop.orders o
DROP TABLE shop.customers
SELECT * FROM parcels ORDER BY size
SELECT id FROM parcels ORDER BY note
SELECT enum_range(NULL::shop.size)
SELECT id FROM parcels WHERE mail = 'a@B' AND host = '::1/64'
INSERT INTO parcels (id, mail) VALUES (3, 'C@d')
INSERT INTO parcels (id, price) VALUES (3, 0)
CALL reprice(2)
SELECT product(price), array(SELECT countdown()) FROM parcels
SELECT id, right(body, 9) FROM lines WHERE doc = 1000 ORDER BY id
SELECT doc, n FROM lines WHERE id IN (7, 4200) ORDER BY id
SELECT id FROM lines WHERE doubled(id) = 84
SELECT md5(string_agg(body, '' ORDER BY id)) FROM lines
INSERT INTO lines VALUES (0, 5, 1, '')
INSERT INTO sales VALUES (21, '2025-01-01', 'w'), (22, '2020-01-01', 'w')
INSERT INTO sales VALUES (5, '2024-01-03', 's')
SELECT tableoid::regclass::text, array_agg(id ORDER BY id) FROM sales GROUP BY 1 ORDER BY 1
SELECT relname, pg_get_expr(relpartbound, oid) FROM pg_class WHERE relispartition AND relkind IN ('r', 'p') ORDER BY 1
SELECT pg_get_statisticsobjdef(oid) FROM pg_statistic_ext
SELECT rolname, rolcanlogin, rolcreatedb, rolconnlimit, rolvaliduntil, rolpassword FROM pg_authid WHERE rolname LIKE 'kept%' ORDER BY 1
SELECT setconfig FROM pg_db_role_setting WHERE setrole = 'kept_owner'::regrole
SET ROLE kept_owner
SELECT count(*), max(doc) FROM lines
SELECT max(body) FROM lines
SELECT countdown()
CREATE TABLE refused (w weights)
CREATE TABLE granted (id int)
SELECT relname, relowner::regrole, relacl FROM pg_class WHERE relname IN ('granted', 'sales') ORDER BY 1
