-- json and jsonb.
\pset null '∅'
SET DateStyle = ISO;
SELECT j::json, j::jsonb FROM (VALUES (' {"b":1, "aa":[1.50,1e2], "b":"\u00e9\n\ud83d\ude00"} ')) v (j);
SELECT '{"a":1,}'::json;
SELECT '[1 2]'::jsonb;
SELECT '01'::json;
SELECT '"\u0000"'::jsonb;
SELECT '"\ud83d"'::jsonb;
SELECT '{"a":'::jsonb;
SELECT j FROM unnest('{"{\"a\":1}","{}","[2]","[1,1]","[]",true,false,1.0,-5,"\"a\"","null"}'::jsonb[]) j ORDER BY j;

CREATE TABLE docs (id int, b jsonb, j json);
INSERT INTO docs SELECT id, t::jsonb, t::json FROM (VALUES
  (1, '{"a": {"b": [1, "x", null]},  "c": null}'), (2, '[1,  "a", {"a": 2}]'), (3, '"a"'), (4, NULL)) v (id, t);
SELECT b -> 'a', b ->> 'c', b -> -1, b ->> 0, b #> '{a,b,1}', b #>> '{a,b,-2}', b #>> '{}', jsonb_typeof(b), jsonb_extract_path_text(b, '2', 'a')
  FROM docs ORDER BY id;
SELECT j -> 'a', j -> 'c', j -> -1, j ->> 1, j #> '{a,b}', json_typeof(j), json_strip_nulls(j) FROM docs ORDER BY id;
SELECT b ? 'a', b ?| '{c,z}', b ?& '{a,c}', b @> '{"a":{"b":[1]}}', b @> '"a"', b <@ '["a"]', b || '{"c":1}', jsonb_strip_nulls(b, true)
  FROM docs ORDER BY id;
SELECT b - 'a', b - '{a,c}'::text[], b #- '{2,a}', jsonb_set(b, '{0}', '9'), jsonb_set(b, '{7}', '9', false), jsonb_insert(b, '{-1}', '9', true)
  FROM docs WHERE id < 3 ORDER BY id;
SELECT jsonb_agg(i) @> jsonb_agg(101.0 - i), jsonb_agg(i) @> jsonb_agg(i + 1) FROM generate_series(1, 100) i;
SELECT jsonb_pretty(b || '{"e":[]}') FROM docs WHERE id = 1;
SELECT jsonb_set_lax('{"a":1}', '{a}', NULL), jsonb_set_lax('{"a":1}', '{a}', NULL, null_value_treatment => 'delete_key'), '[1,2]'::jsonb - -1;
SELECT '1'::jsonb - 'a';
SELECT jsonb_set('[1]', '{a}', '1');
SELECT jsonb_insert('{"a":1}', '{a}', '1');
SELECT jsonb_array_length('{}');
SELECT '2.5'::jsonb::int, '2.50'::jsonb::numeric, '1e3'::jsonb::float8, 'true'::jsonb::bool, 'null'::jsonb::int, '1.0'::jsonb = '1';
SELECT '"1"'::jsonb::int;

SELECT * FROM jsonb_each('{"b":"x","a":null}');
SELECT * FROM json_each_text('{"b":"x","a":null,"b":[1, 2]}');
SELECT * FROM jsonb_array_elements('[1,"a",null]') WITH ORDINALITY;
SELECT e, value FROM jsonb_array_elements_text('[1,"a",null]') e;
SELECT json_object_keys('{"b":1,"a":2}'), jsonb_each('{"k":[1]}');
SELECT * FROM jsonb_array_elements('{}');
SELECT * FROM json_each('[]');
SELECT * FROM jsonb_to_record('{"a":"7","b":[[1],[2]],"c":{"x":"y"},"d":1.255}') AS r (a int, b int[], c json, d numeric(4,2), e text);
SELECT * FROM json_to_recordset('[{"a":1,"d":"2024-02-29"},{"b":"x"}]') AS r (a int, b jsonb, d date);
SELECT * FROM jsonb_to_record('{"a":1}') AS r (a int[]);
SELECT * FROM jsonb_to_recordset('[1]') AS r (a int);

SELECT to_json('a"'::text), to_jsonb(1e20::float8), to_json('nan'::numeric), to_json('{{1,2},{3,NULL}}'::int[]), to_jsonb(date '2024-01-02'),
       to_json(timestamptz '2024-01-02 03:04:05.5+00'), to_json(ROW(1, 'a'));
SELECT json_build_object('a', 1, 2, ARRAY[true], 'n', NULL), jsonb_build_object('b', 1.50, 'a', '{"x": 1}'::json), json_build_array(1, 'a', NULL),
       jsonb_build_array(), json_object('{a,1,b,NULL}'), jsonb_object('{a}', '{1}');
SELECT row_to_json(d), to_jsonb(d) FROM (SELECT id, b FROM docs WHERE id > 2) d ORDER BY id;
SELECT array_to_json('{1,2}'::int[], true);
SELECT jsonb_build_object('a');
SELECT jsonb_build_object(NULL, 1);
SELECT json_build_object(ARRAY[1], 1);

SELECT json_agg(id ORDER BY id), jsonb_agg(b -> 0 ORDER BY id), jsonb_agg_strict(b -> 1 ORDER BY id), json_object_agg(id % 2, id ORDER BY id),
       jsonb_object_agg(id % 2, id ORDER BY id), jsonb_agg(id) FILTER (WHERE false) FROM docs;
SELECT json_agg(d ORDER BY id) FROM (SELECT id FROM docs) d;
SELECT jsonb_agg(id) OVER w, json_object_agg(id, id) OVER w FROM docs WINDOW w AS (ORDER BY id ROWS 1 PRECEDING) ORDER BY id;
SELECT jsonb_object_agg(NULL::text, id) FROM docs;
