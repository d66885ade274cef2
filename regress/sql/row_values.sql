\set VERBOSITY sqlstate
CREATE TABLE pair (a int, b text);
INSERT INTO pair VALUES (1, 'x'), (2, NULL), (2, 'y');
SELECT unnest(ARRAY[(1, 2), (3, 4)]);
SELECT * FROM unnest(ARRAY[(1, 'a'::text), NULL]) u (a int, b text);
SELECT * FROM unnest((SELECT array_agg(pair ORDER BY a, b) FROM pair));
SELECT (p).b FROM (SELECT unnest(array_agg(pair ORDER BY a, b)) AS p FROM pair) s;
