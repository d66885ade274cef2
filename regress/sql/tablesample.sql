-- Which rows are drawn is open, so only what must hold of any sample is shown.
CREATE TABLE population AS SELECT g AS id FROM generate_series(1, 100000) g;
SELECT count(*) FROM population TABLESAMPLE SYSTEM (100);
SELECT count(*) FROM population p TABLESAMPLE BERNOULLI (0) REPEATABLE (1);
SELECT count(*) BETWEEN 9000 AND 11000 AS size, avg(id) BETWEEN 47000 AND 53000 AS spread FROM population TABLESAMPLE BERNOULLI (10);
SELECT count(*) BETWEEN 2000 AND 3000 AS size, avg(id % 2) BETWEEN 0.4 AND 0.6 AS spread FROM population TABLESAMPLE BERNOULLI (5 / 2.0) REPEATABLE (7);
SELECT id FROM population TABLESAMPLE SYSTEM (30) REPEATABLE (7) EXCEPT SELECT id FROM population TABLESAMPLE SYSTEM (30) REPEATABLE (7);
SELECT count(*) BETWEEN 700 AND 1300 AS independent
FROM population a TABLESAMPLE BERNOULLI (10) REPEATABLE (1) JOIN population b TABLESAMPLE BERNOULLI (10) REPEATABLE (2) USING (id);
SELECT count(*), count(p.id) FROM (VALUES (1), (2)) v (id) LEFT JOIN population p TABLESAMPLE BERNOULLI (0) USING (id);
SELECT share, (SELECT count(*) FROM population TABLESAMPLE BERNOULLI (share)) FROM (VALUES (0), (100)) v (share);
SELECT share, count(id) FROM (VALUES (0), (100)) v (share), LATERAL (SELECT * FROM population TABLESAMPLE SYSTEM (share)) s GROUP BY 1;
CREATE VIEW drawn AS SELECT id FROM population p TABLESAMPLE SYSTEM (5.5) REPEATABLE (2);
SELECT pg_get_viewdef('drawn');
SELECT * FROM drawn TABLESAMPLE SYSTEM (1);
SELECT * FROM population TABLESAMPLE SYSTEM (101);
SELECT * FROM population TABLESAMPLE SYSTEM (NULL);
SELECT * FROM population TABLESAMPLE SYSTEM (1) REPEATABLE (NULL);
SELECT * FROM population TABLESAMPLE SYSTEM (1, 2);
SELECT * FROM population TABLESAMPLE reservoir (1);
SELECT * FROM population TABLESAMPLE SYSTEM (true);
DROP VIEW drawn;
DROP TABLE population;
