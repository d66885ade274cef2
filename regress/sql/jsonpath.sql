-- The path language, and the functions and operators that take it.
CREATE TABLE cart (id int, doc jsonb, wanted jsonpath);
INSERT INTO cart VALUES
  (1, '{"user": {"name": "Ann", "vip": true}, "items": [{"sku": "a1", "n": 2, "price": 1.50}, {"sku": "B2", "n": 10, "price": "3.25"}]}', '$.user.name'),
  (2, '{"user": {"name": "Bo", "vip": null}, "items": {"sku": "c3", "n": -1.5}}', 'strict $.items.n'),
  (3, '[[1, 2], [3], "x"]', '$[0][last]'), (4, NULL, '$');
SELECT id, wanted, jsonb_path_query_first(doc, wanted) FROM cart ORDER BY id;
SELECT id, jsonb_path_query(doc, '$.items[*] ? (@.n > $least).sku', '{"least": 0}') FROM cart ORDER BY 1, 2;
SELECT id, doc @? '$.items.price', doc @? 'strict $.items[*].price', doc @@ '$.user.vip == true', doc @@ '$.user.name' FROM cart ORDER BY id;
SELECT p, jsonb_path_query_array(doc, p, silent => true) FROM cart, unnest(ARRAY[
  '$.items.sku', 'strict $.items.sku', '$.items[0 to last].n', '$.items[1, 0, 7].n', '$.user.*', '$.**.n', 'strict $.**.n', '$.**{last}', '$.**{1 to 1}.type()',
  '$.items.size()', '$.items.price.double()', '$.items.price.decimal(3, 1)', '$.items.price.integer()', '$.items.n.string()', '$.items.n.boolean()',
  '-$.items.n', '$.items[0].n * $.items[0].price + 7 % 4 - 1 / 8', '(-$.items[0].price).floor().abs()', '$.items[0].price.ceiling()',
  '$.items ? (@.sku like_regex "^b" flag "i").n', '$.items ? (@.sku starts with "a" || !(@.n <= 5)).n', '$.items ? ((@.price > 2) is unknown).sku',
  '$ ? (exists (@.user.vip) && @.user.name != null).user.name', '$.items.n > 5', 'strict $.items[*].price > 1', '$.items.n == "2"'
]::jsonpath[]) WITH ORDINALITY u (p, i) WHERE id = 1 ORDER BY i;
SELECT jsonb_path_query_array(doc, '$[*][*]'), jsonb_path_query_array(doc, 'strict $[*][*]', '{}', true), jsonb_path_exists(doc, '$[5]'),
       jsonb_path_match(doc, '$[*] == 3') FROM cart WHERE id = 3;
SELECT p::jsonpath FROM unnest(ARRAY[
  'LAX $.a."b c".size', '$."\u00e9\n\ud83d\ude00"', '1.e3 + .5 + 0x1F + 1_000', '- -1', '1 - (2 - 3) * -$x', '$ /* note */ ? (@ <> 1)', '$.**{2 to last}'
]) p;
SELECT jsonb_path_query('{}', 'strict $.a');
SELECT jsonb_path_query('[]', 'strict $[0]');
SELECT jsonb_path_query('1', 'strict $.*');
SELECT jsonb_path_query('[1, 2]', '$ + 1');
SELECT jsonb_path_query('1', '$ / 0');
SELECT jsonb_path_query('"x"', '$.number()');
SELECT jsonb_path_query('1', '$ ? (@ > $missing)', silent => true);
SELECT jsonb_path_query('1', '$', '[]');
SELECT jsonb_path_match('1', '$');
SELECT ''::jsonpath;
SELECT '$.'::jsonpath;
SELECT '@.a'::jsonpath;
SELECT '$ ? (1)'::jsonpath;
SELECT '$ like_regex "a" flag "z"'::jsonpath;
DROP TABLE cart;
