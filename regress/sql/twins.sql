-- Calls that are written alike but draw their own values.
SELECT sum(random()) <> sum(random()) AS differ, array_agg(n ORDER BY random()) <> array_agg(n ORDER BY random()) AS shuffled,
  max((SELECT random() + n)) <> max((SELECT random() + n)) AS nested FROM generate_series(1, 60) n;
SELECT count(*) FILTER (WHERE a = b) FROM (SELECT sum(random()) OVER w a, sum(random()) OVER w b FROM generate_series(1, 9) n WINDOW w AS (ORDER BY n)) s;
SELECT array_agg(total) = array_agg(total ORDER BY total) AS sorted
  FROM (SELECT DISTINCT sum(random()) AS total FROM generate_series(1, 60) n GROUP BY n ORDER BY sum(random())) s;
SELECT count(*) FILTER (WHERE a = b) FROM (SELECT random() a, random() b FROM generate_series(1, 9) GROUP BY 1, 2) s;
SELECT count(*) FROM (SELECT (SELECT random() + n) FROM generate_series(1, 9) n GROUP BY (SELECT random() + n)) s;

-- Outputs that show one column are separate keys of grouping sets.
CREATE TABLE trip (port text, crew int, days int);
INSERT INTO trip VALUES ('Oban', 2, 3), ('Oban', 4, 9), ('Wick', 4, 5), ('Wick', 6, 1);
SELECT * FROM (SELECT port AS a, port AS b, port AS c, sum(days) FROM trip GROUP BY ROLLUP (a, b, c)) s ORDER BY s::text;
SELECT * FROM (SELECT port AS a, port AS b, count(*) FROM trip GROUP BY GROUPING SETS (2, port)) s ORDER BY s::text;
SELECT * FROM (SELECT crew + 1 AS a, crew + 1 AS b FROM trip GROUP BY CUBE (1, 2)) s ORDER BY s::text;

-- A direct argument sees a key as the grouping set does.
SELECT port, crew, rank(crew) WITHIN GROUP (ORDER BY days), percentile_disc(coalesce(crew / 10.0, 1)) WITHIN GROUP (ORDER BY days),
  dense_rank(port, crew) WITHIN GROUP (ORDER BY port, days) FROM trip GROUP BY CUBE (port, crew)
  HAVING rank(crew) WITHIN GROUP (ORDER BY days) > 0 ORDER BY 1, 2;
SELECT (SELECT mode() WITHIN GROUP (ORDER BY days) + rank(x) WITHIN GROUP (ORDER BY days) FROM (SELECT 1 x) s) FROM trip;
SELECT string_agg(DISTINCT v, ',' ORDER BY v) FROM (SELECT port::varchar v FROM trip) s;
SELECT string_agg(DISTINCT v, ',' ORDER BY v::text) FROM (SELECT port::varchar v FROM trip) s;

-- A merged column follows from the keys that it is made of.
CREATE TABLE berth (crew bigint, fee int);
INSERT INTO berth VALUES (4, 50), (8, 70);
SELECT crew, sum(fee) FROM trip LEFT JOIN berth USING (crew) GROUP BY ROLLUP (trip.crew) ORDER BY 1;
SELECT crew, (SELECT crew + 1), count(*) FROM trip FULL JOIN berth USING (crew) GROUP BY trip.crew, berth.crew ORDER BY 1;
SELECT crew FROM trip FULL JOIN berth USING (crew) GROUP BY trip.crew;

-- Sets are expanded before DISTINCT ON, unless they wait for an ORDER BY.
SELECT count(*) FROM (SELECT DISTINCT ON (port) port, generate_series(1, 3) FROM trip) s;
SELECT count(*) FROM (SELECT DISTINCT ON (port) port, generate_series(1, 3) FROM trip ORDER BY port) s;

-- Assignment to slices.
CREATE TABLE shelf (id int, one int[], two text[]);
INSERT INTO shelf (id, one[2:3], two[1:2][1:2]) VALUES (1, '{7,8}', '{a,b,c,d}');
INSERT INTO shelf (id, one[1], one[3]) SELECT 2, 5, '6';
UPDATE shelf SET one[5:6] = '{1,2,3}', one[:1] = '{0}' WHERE id = 2 RETURNING *;
UPDATE shelf SET one[-1:0] = ARRAY[1.5, 2], two[2:][:1] = '{z}', two[1:1] = '{x,y}' WHERE id = 1 RETURNING *;
UPDATE shelf SET one[1:2] = NULL RETURNING one;
UPDATE shelf SET one[1:3] = '{1}';
UPDATE shelf SET one[3:1] = '{1}';
UPDATE shelf SET one[1:1][1:1] = '{1}';
UPDATE shelf SET one[NULL:1] = '{1}';
UPDATE shelf SET two[1:3][1:1] = '{1,2,3}' WHERE id = 1;
UPDATE shelf SET two[:2] = '{1,2}' WHERE id = 2;
UPDATE shelf SET one[1] = DEFAULT;
UPDATE shelf SET one[1:2] = 1;
UPDATE shelf SET id[1] = 1;
INSERT INTO shelf (one, one[1]) VALUES ('{}', 1);

-- Dates and times in PASSING, and the results of SQL/JSON.
SELECT json_value('1', '$d.type()' PASSING timetz '01:02+03' AS d), json_value('1', '$d' PASSING date '2040-02-03' AS d),
  json_value('1', '$d' PASSING date '2040-02-03' AS d RETURNING jsonb), json_query('1', '$d' PASSING timestamp '2040-02-03 04:05' AS d WITH WRAPPER),
  json_exists('1', '$ ? ($a < $b)' PASSING date '2040-02-03' AS a, timestamp '2040-02-03 04:05' AS b),
  json_exists('1', '$ ? ($a < $b)' PASSING date '2040-02-03' AS a, time '04:05' AS b), json_value('1', '$d.string()' PASSING time '04:05' AS d);
SELECT * FROM json_table('{"k": 1}', 'strict $' COLUMNS (a json EXISTS PATH '$.k', b int EXISTS PATH 'strict $.z', c text EXISTS PATH '$.z'));
SELECT json_query('{}', '$.k' RETURNING text OMIT QUOTES DEFAULT '"none"'::jsonb ON EMPTY), json_query('{}', '$.k' RETURNING int[] EMPTY ON EMPTY);
SELECT json_query('{}', '$.k' RETURNING int[] EMPTY OBJECT ON EMPTY);
SELECT json_value('{}', '$.k' DEFAULT (SELECT 'x') ON EMPTY);
SELECT * FROM json_populate_record(ROW(1, 'a'::text), '{"f1": 4}') AS r (n int, s text);

-- Smaller matters.
SELECT ('{"a": 1}'::jsonb)[true];
SELECT (ARRAY[1])[1][2][3][4][5][6][7];
SELECT text(ROW(2));
SELECT ARRAY['1 2'::int2vector, '3'], pg_typeof(ARRAY(SELECT '1'::oidvector));
SELECT 1 ORDER BY '1'::xid;
SELECT trim_scale(var_pop(x) * 1e1000) FROM (VALUES (1e-499 - 1e-16383), (1e-500)) v (x);
CREATE TABLE ticket (n int, day date, code text GENERATED ALWAYS AS (n || '/' || true) STORED);
CREATE INDEX ON ticket ((day || 'x'));
CREATE TABLE marked (v text);
COPY marked FROM stdin;
﻿a
\.
SELECT length(v) FROM marked;
PREPARE one AS SELECT $1x;
PREPARE one AS SELECT $2147483648;
SET search_path = pg_temp;
SELECT current_schema() ~ '^pg_temp_';
