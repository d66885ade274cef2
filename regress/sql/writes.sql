-- Writes in their less usual forms.
\pset null ∅
CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, a int DEFAULT 7, b varchar(3), g int GENERATED ALWAYS AS (a + 1) STORED, tags text[]);
INSERT INTO t (a) SELECT x FROM unnest(ARRAY[3, 1, 2]) x ORDER BY x RETURNING id, a, g;
INSERT INTO t (id) VALUES (9);
INSERT INTO t (id, a) OVERRIDING SYSTEM VALUE VALUES (9, DEFAULT), (DEFAULT, 0) RETURNING id, a;
INSERT INTO t (id, b) OVERRIDING USER VALUE VALUES (100, 'ab   ') RETURNING id, b;
INSERT INTO t (g) VALUES (1);
INSERT INTO t (b) VALUES ('long');
UPDATE t SET id = 1;
UPDATE t SET id = DEFAULT, a = DEFAULT, g = DEFAULT WHERE id = 1 RETURNING *;
UPDATE t SET (a, b) = (SELECT max(a), 'max' FROM t) WHERE id = 2 RETURNING *;
UPDATE t SET tags = ARRAY[b], a = a + (SELECT count(*) FROM t i WHERE i.a < t.a) RETURNING id, a, g, tags;
UPDATE t SET a = r FROM (SELECT id, rank() OVER (ORDER BY a DESC) AS r FROM t) s WHERE s.id = t.id;
SELECT id, a, g FROM t ORDER BY id;
UPDATE t SET a = 1 WHERE false RETURNING *;
WITH gone AS (DELETE FROM t WHERE a IN (SELECT min(a) FROM t) RETURNING id, t) SELECT t FROM gone ORDER BY id;
WITH up AS (UPDATE t SET a = 0 WHERE id < 5 RETURNING id), ins AS (INSERT INTO t (a) SELECT id FROM up ORDER BY id RETURNING id)
SELECT (SELECT count(*) FROM ins), sum(a) FROM t;
WITH unread AS (DELETE FROM t WHERE a = 0) SELECT 1 LIMIT 0;
SELECT count(*) FROM t;
INSERT INTO t (a) SELECT 1 / (3 - i) FROM generate_series(1, 5) i;
SELECT count(*) FROM t;

-- Numerics of mixed scales, and wide values, come back as they went in.
CREATE TABLE n (v numeric, pad text);
INSERT INTO n VALUES (1.0), (NULL), (1.00), (1e30), ('NaN');
INSERT INTO n SELECT i / 8.0, repeat(chr(64 + i), 1000000) FROM generate_series(1, 20) i;
UPDATE n SET v = round(v, 1) WHERE pad IS NOT NULL;
VACUUM n;
SELECT array_agg(v), sum(length(pad)), md5(string_agg(pad, '')) FROM n;
SELECT count(*) FROM n WHERE v > 1;
SELECT count(*) FROM n WHERE v = 1;

-- Skipping by minimum and maximum loses no row.
CREATE TABLE b (f float8, t text, c char(3), i interval, d date, k bigint UNIQUE);
INSERT INTO b VALUES ('NaN', '', 'a', '1 mon', 'infinity', 1), ('-0', NULL, 'a  ', '30 days', '2024-01-01', 2), (NULL, 'z', NULL, NULL, NULL, NULL);
SELECT count(*) FROM b WHERE f > 1e300 UNION ALL SELECT count(*) FROM b WHERE f = 0 UNION ALL SELECT count(*) FROM b WHERE t <= ''
UNION ALL SELECT count(*) FROM b WHERE c = 'a ' UNION ALL SELECT count(*) FROM b WHERE i = '720 hours'
UNION ALL SELECT count(*) FROM b WHERE d < timestamp '2024-01-01 00:00:01' UNION ALL SELECT count(*) FROM b WHERE k = 1.0
UNION ALL SELECT count(*) FROM b WHERE k < 1.5 UNION ALL SELECT count(*) FROM b WHERE k = 1 AND k = 2;

-- A cursor sees the table as it was when it was declared.
CREATE TABLE c AS SELECT i FROM generate_series(1, 4) i;
BEGIN;
INSERT INTO c VALUES (5);
DECLARE old CURSOR FOR SELECT * FROM c;
FETCH 2 old;
DELETE FROM c WHERE i > 2;
INSERT INTO c VALUES (6);
FETCH ALL old;
COMMIT;
TABLE c;

-- One transaction that changes a table's shape and its rows by turns.
BEGIN;
INSERT INTO c VALUES (7);
ALTER TABLE c ADD j int DEFAULT 1, ADD PRIMARY KEY (i);
UPDATE c SET j = 2 WHERE i = 7;
SAVEPOINT s;
TRUNCATE c;
INSERT INTO c VALUES (1, 0);
ALTER TABLE c DROP j;
ROLLBACK TO s;
DELETE FROM c WHERE i = 1;
INSERT INTO c VALUES (1), (2) ON CONFLICT (i) DO UPDATE SET j = 9;
CLUSTER c USING c_pkey;
COMMIT;
TABLE c;

COPY c FROM stdin;
10	1
2	1
\.
COPY c (j) FROM stdin;
3
\.
CREATE TABLE d (day date DEFAULT '2024-03-04', n int CHECK (n > 0) DEFAULT 1 + 1, t timestamp DEFAULT localtimestamp, u varchar(2) DEFAULT 'abc');
SET DateStyle = 'ISO, DMY';
INSERT INTO d DEFAULT VALUES;
INSERT INTO d (u) VALUES ('') RETURNING day, n, t = localtimestamp;
ALTER TABLE d ALTER n TYPE numeric(4,1), ALTER day TYPE timestamp;
INSERT INTO d (u) VALUES ('') RETURNING day, n;
CREATE TABLE typed (a int DEFAULT '5', b text DEFAULT '06', c numeric DEFAULT 1.5);
ALTER TABLE typed ALTER a TYPE text, ALTER b TYPE varchar(5), ALTER c TYPE int;
INSERT INTO typed DEFAULT VALUES RETURNING *;

-- A key and a foreign key in one statement, in either order.
CREATE TABLE e (boss int, id int);
ALTER TABLE e ADD FOREIGN KEY (boss) REFERENCES e, ADD PRIMARY KEY (id);
ALTER TABLE e ADD c int REFERENCES c DEFAULT 99;
INSERT INTO e VALUES (1, 1, 2);
ALTER TABLE e ADD c2 int REFERENCES c DEFAULT 99;
CREATE TABLE amounts (v numeric PRIMARY KEY);
CREATE TABLE codes (v char(2) PRIMARY KEY);
CREATE TABLE uses (code char(3) REFERENCES codes, v numeric(5,2) REFERENCES amounts);
INSERT INTO amounts VALUES (1);
INSERT INTO codes VALUES ('a');
INSERT INTO uses VALUES ('a', 1);
DELETE FROM amounts;
DELETE FROM codes;
DROP TABLE IF EXISTS uses, uses, codes;
