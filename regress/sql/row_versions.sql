\set VERBOSITY sqlstate
-- ctid tells equal rows apart.
CREATE TABLE twin (k int, v text);
INSERT INTO twin SELECT i % 4, 'v' FROM generate_series(1, 20) i;
SELECT count(DISTINCT ctid), pg_typeof(min(ctid)), '(3,7)'::tid FROM twin;
SELECT k, ctid FROM twin GROUP BY k;
SELECT ctid FROM twin a, twin b;
SELECT count(b.ctid) FROM twin a LEFT JOIN twin b ON a.ctid = b.ctid AND b.k = 1;
DELETE FROM twin WHERE ctid IN (SELECT ctid FROM (SELECT ctid, row_number() OVER (PARTITION BY k) AS n FROM twin) s WHERE n > 3);
UPDATE twin t SET v = v || n FROM (SELECT ctid AS id, row_number() OVER (PARTITION BY k) AS n FROM twin) s WHERE t.ctid = s.id;
SELECT k, string_agg(v, ',' ORDER BY v) FROM twin GROUP BY k ORDER BY k;
DELETE FROM twin a USING twin b WHERE a.k = b.k AND a.ctid > b.ctid AND a.k < 2;
DELETE FROM twin WHERE ctid NOT IN (SELECT min(ctid) FROM twin GROUP BY k);
SELECT k FROM twin ORDER BY k;
-- old and new are NULL where there is no such row.
CREATE TABLE account (id int PRIMARY KEY, total int);
INSERT INTO account VALUES (1, 10), (2, 20), (3, 30) RETURNING old.*, new.total, old IS NULL;
INSERT INTO account VALUES (3, 1), (4, 2) ON CONFLICT (id) DO UPDATE SET total = account.total + excluded.total RETURNING old.total, new.total, old, new;
DELETE FROM account WHERE id = 4 RETURNING old.total, new.total, new;
WITH merged AS (MERGE INTO account USING (VALUES (1), (2), (5)) s (k) ON id = k
  WHEN MATCHED AND k = 1 THEN DELETE WHEN MATCHED THEN UPDATE SET total = 0 WHEN NOT MATCHED THEN INSERT VALUES (k, 50) RETURNING k, old AS was, new.*)
SELECT * FROM merged ORDER BY k;
CREATE VIEW ranked AS SELECT id, rank() OVER (ORDER BY total) FROM account;
DELETE FROM ranked;
SELECT count(*) FILTER (WHERE sum(total) > 1) OVER () FROM account;
