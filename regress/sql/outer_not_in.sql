-- The left side of NOT IN belongs to a query two levels up, over tables that are large enough to be optimized.
CREATE TABLE wanted AS SELECT nullif(n % 5, 4) AS a FROM generate_series(1, 5) n;
CREATE TABLE many AS SELECT n AS id, n % 3 AS a FROM generate_series(1, 1500) n;
SELECT w.a, (SELECT count(*) FROM (SELECT m.id FROM many m WHERE m.id < 4) x RIGHT JOIN many y
                 ON x.id = y.id AND w.a NOT IN (SELECT a FROM (SELECT z.a, w.a AS b, x.id FROM many z) q)
             WHERE x.id IS NOT NULL OR y.id < 0)
FROM wanted w ORDER BY 1;
SELECT w.a, (SELECT count(r) FROM (SELECT rank() OVER (ORDER BY m.id + w.a) AS r FROM many m
                                   WHERE m.id < 4 AND (w.a NOT IN (SELECT z.a FROM many z)) IS NOT FALSE) x)
FROM wanted w ORDER BY 1;
DROP TABLE wanted, many;
