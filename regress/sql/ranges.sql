SELECT '[1,5]'::int4range, '(1,2)'::int8range, '(,3.50]'::numrange, '[2024-01-01,2024-01-31]'::daterange, 'EMPTY'::tsrange,
  tsrange('2024-01-01 10:00', 'infinity', '()'), int4range(NULL, NULL), numrange(1, 1, '[]');
SELECT '[5,1]'::int4range;
SELECT '[1,5'::int4range;
SELECT '1,5]'::int4range;
SELECT '[1,5] x'::int4range;
SELECT '[1,2,3]'::int4range;
SELECT int4range(1, 2, '<>');
SELECT int4range(1, 2147483647, '[]');
CREATE TABLE span (id int, r numrange);
INSERT INTO span VALUES (1, '[1,3)'), (2, '[3,5]'), (3, '(2,4)'), (4, 'empty'), (5, '(,2]'), (6, '(7,)'), (7, NULL), (8, '[1.0,3.00)');
SELECT r, lower(r), upper(r), isempty(r), lower_inc(r), upper_inc(r), lower_inf(r), upper_inf(r), r @> 3.0, 2.0 <@ r, dense_rank() OVER (ORDER BY r) FROM span ORDER BY id;
SELECT a.r, b.r, a.r && b.r, a.r @> b.r, a.r <@ b.r, a.r << b.r, a.r >> b.r, a.r &< b.r, a.r &> b.r, a.r -|- b.r, a.r < b.r, a.r * b.r, range_merge(a.r, b.r)
FROM span a, span b WHERE a.id < 7 AND b.id < 7 ORDER BY a.id, b.id;
SELECT int4range(1, 3) + int4range(3, 5), int4range(1, 9) - int4range(5, 10), int4range(1, 9) - 'empty', int4range(1, 2) - int4range(0, 9);
SELECT int4range(1, 3) + int4range(4, 5);
SELECT int4range(1, 9) - int4range(4, 5);
SELECT range_agg(r), range_intersect_agg(r) FILTER (WHERE id IN (1, 3)), count(DISTINCT r) FROM span WHERE id < 8;
SELECT id, range_agg(r) OVER (ORDER BY id ROWS 1 PRECEDING) FROM span WHERE id < 8 ORDER BY id;
SELECT '{[1,3), [3,4], empty, (8,9]}'::int4multirange, '{}'::datemultirange, int4multirange(), int4multirange(int4range(5, 6), int4range(1, 2)),
  multirange(numrange(1, 2)), int4range(1, 2)::int4multirange;
SELECT '{[1,3)'::int4multirange;
SELECT '{[1,3),}'::int4multirange;
SELECT '[1,3)'::int4multirange;
WITH m(m) AS (VALUES ('{[1,3),[5,8)}'::int4multirange), ('{[2,6)}'), ('{}'), ('{[8,)}'))
SELECT a.m, b.m, a.m + b.m, a.m - b.m, a.m * b.m, a.m && b.m, a.m @> b.m, a.m << b.m, a.m &< b.m, a.m -|- b.m, a.m < b.m FROM m a, m b ORDER BY 1, 2;
SELECT m @> 4, m @> int4range(5, 7), int4range(0, 9) @> m, int4range(3, 5) && m, lower(m), upper(m), isempty(m), range_merge(m), unnest(m)
FROM (VALUES ('{[1,3),[5,8)}'::int4multirange)) v(m);
CREATE TABLE booking (during daterange PRIMARY KEY, free datemultirange, past int4range[]);
INSERT INTO booking VALUES ('[2024-03-01,2024-03-04]', '{[2024-01-01,2024-02-01)}', '{"[1,2]",empty}');
INSERT INTO booking VALUES ('[2024-03-01,2024-03-05)');
SELECT *, to_json(during) FROM booking WHERE during @> date '2024-03-02';
CREATE TYPE floatrange AS RANGE (subtype = float8, subtype_diff = float8mi);
CREATE TYPE words AS RANGE (subtype = text, multirange_type_name = lexicon);
CREATE TYPE shift AS RANGE (subtype = time);
SELECT floatrange(1.5, 2) @> 1.7::float8, floatmultirange(floatrange(1, 2), floatrange(2, 3)), words('a b', 'c"'), '{[a,c],[b,"d,"]}'::lexicon,
  '{[09:00,12:00)}'::shift_multirange;
CREATE TABLE rota (s shift);
INSERT INTO rota VALUES ('[13:00,14:00)'), ('[09:00,13:00)');
SELECT range_agg(s), array_agg(s ORDER BY s) FROM rota;
SELECT rngtypid::regtype::text, rngsubtype::regtype, rngmultitypid::regtype, rngsubdiff, typtype FROM pg_range JOIN pg_type t ON t.oid = rngtypid ORDER BY 1;
CREATE TYPE bad AS RANGE (subtype = json);
CREATE TYPE bad AS RANGE (subtype = record);
CREATE TYPE bad AS RANGE (colour = int);
CREATE TYPE bad AS RANGE (subtype_diff = float8mi);
DROP TYPE lexicon;
DROP TYPE words, floatrange;
SELECT to_regtype('lexicon');
-- Unions that are too long to sort at once: of ranges that touch, overlap or have no bound, and of long multiranges.
CREATE TABLE stay AS SELECT g, CASE WHEN g = 777 THEN int8range(NULL, 5000) WHEN g = 40001 THEN int8range(290000, NULL)
  ELSE int8range(g * 7919 % 60013 * 5, g * 7919 % 60013 * 5 + g % 7) END AS r FROM generate_series(1, 60000) g;
SELECT g % 2, md5(range_agg(r)::text) FROM stay GROUP BY ROLLUP (1) ORDER BY 1;
SELECT count(*), sum(upper(u) - lower(u))
FROM unnest((SELECT range_agg(m) FROM (SELECT range_agg(r) AS m FROM stay GROUP BY g % 3) AS thirds)) AS u;
