-- Arrays and records: their text forms, order and functions.
\pset null '∅'
SELECT '{ a b ,"",NULL,"null",c\,d,"e\"\\"}'::text[], '[0:1][2:2]={{1},{2}}'::int[], '{{},{}}'::int[], '{1.25}'::numeric(3,1)[];
SELECT '{{1},{2,3}}'::int[];
SELECT '[1:3]={1}'::int[];
SELECT '{1,}'::int[];
SELECT '{1} x'::int[];
SELECT '{abc}'::varchar(2)[], ROW(1, NULL, '', 'a "b"', ARRAY[1, 2], ROW(true, 'x y'));

CREATE TABLE lists (a int[]);
INSERT INTO lists VALUES ('{}'), ('{1}'), ('{1,NULL}'), ('{1,2}'), ('[0:1]={1,2}'), ('{3,1,3}'), (NULL);
SELECT a, cardinality(a), array_length(a, 1), array_lower(a, 1), array_upper(a, 1), array_dims(a), array_ndims(a), a = '{1,2}', a > '{1,2}'
  FROM lists ORDER BY a;
SELECT a || 9, 9 || a, a || a, array_remove(a, 1), array_replace(a, NULL, 0), array_reverse(a), array_sort(a, true) FROM lists ORDER BY a;
SELECT a @> '{1}', a <@ '{1,2}', a && '{2,3}', array_position(a, 1), array_position(a, NULL), array_positions(a, 3),
       array_to_string(a, '-'), array_to_string(a, '-', '?') FROM lists ORDER BY a;
SELECT '{{1,2}}'::int[] || '{3,4}', array_sort('{{2,1},{1,9}}'::int[]), trim_array('{1,2,3}'::int[], 1), array_fill('x'::text, '{2,1}', '{0,1}'),
       width_bucket(5, '{1,5,9}'::int[]), '{1.0}'::numeric[] = '{1.00}', cardinality(array_sample('{1,2,3}'::int[], 2));
SELECT ARRAY(SELECT generate_series(1, 100)) @> ARRAY(SELECT generate_series(20, 60)),
       ARRAY(SELECT generate_series(1, 100)) && ARRAY(SELECT generate_series(101, 160));
SELECT '{{1,2}}'::int[] || '{3}'::int[];
SELECT '{{1}}'::int[] || 2;
SELECT array_position('{{1}}'::int[], 1);
SELECT trim_array('{1}'::int[], 2);
SELECT array_fill(1, '{100000,100000}');
SELECT ARRAY['1'::json] = ARRAY['1'::json];
SELECT unnest('{{1,2},{NULL,4}}'::int[]), generate_subscripts('[5:6]={a,b}'::text[], 1, true);

SELECT r FROM (VALUES (ROW(2, 'a'::text)), (ROW(1, NULL::text)), (ROW(1, 'b'::text))) v (r) ORDER BY r;
SELECT a = b, a < b FROM (SELECT ROW(1, NULL::int) a, ROW(1, NULL::int) b) v;
SELECT a = b FROM (SELECT ROW(1) a, ROW(1::int8) b) v;
