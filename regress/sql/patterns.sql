-- LIKE, SIMILAR TO and regular expressions.
\pset null '∅'
SELECT p, 'abcabc' LIKE p, 'ABCABC' ILIKE p, 'é%' LIKE p
  FROM unnest(ARRAY['abc', 'abc%', '%abc', '%c_b%', 'a%b%c', '%abc%abc%c', '__', '_\%', '%', NULL]) p;
SELECT 'a_b' LIKE 'a#_b' ESCAPE '#', 'a\b' LIKE 'a\b' ESCAPE '', 'ab'::bytea NOT LIKE 'a_';
SELECT 'ab' LIKE 'a\';
SELECT 'a' LIKE 'a' ESCAPE 'xy';
SELECT 'abc' SIMILAR TO '%(b|d)_', 'a.c' SIMILAR TO 'a.c', 'abc' SIMILAR TO 'a.c', substring('foobar' SIMILAR '%#"o_b#"%' ESCAPE '#');

-- The whole match is the longest, or the shortest if the first quantifier is not greedy.
SELECT s, p, regexp_match(s, p) FROM (VALUES
  ('abcd', 'a|ab|abc'), ('abcd', '(a|ab)(c|bcd)(d*)'), ('abc01234xyz', '(.*)(\d+)(.*)'), ('abc01234xyz', '(.*?)(\d+)(.*)'),
  ('abc01234xyz', '(?:(.*?)(\d+)(.*)){1,1}'), ('XY1234Z', 'Y*?([0-9]{1,3})'), ('aaa', '(a*)+'), ('abab', '(ab|a|b)*'),
  ('b', '(a)?b'), ('x hello hello', '\m(\w+) \1\M'), ('price: 42 or $17', '(?<=\$)\d+'), ('foobar foobaz', 'foo(?!bar)...'),
  ('a.b', '***=a.b'), ('AB', '(?i)[a-b]{2}'), ('日本語', '^.(.)'), ('a-]', '[]a-]+'), ('a1 ', '[[:alpha:]][^\D]\s'), ('a{', 'a{')
) cases (s, p);
SELECT E'a\nb' ~ 'a.b', E'a\nb' ~ '(?n)a.b', E'a\nb' ~ '^b', E'a\nb' ~ '(?n)^b', 'ABC' ~* 'b', 'abc' !~ 'd', regexp_like('ab', 'a b # c', 'x');
SELECT regexp_matches('a1b22c', '([a-z])(\d*)', 'g');
SELECT regexp_replace('a1b22', '\d+', '<\&>'), regexp_replace('a1b22', '([a-z])(\d+)', '\2\1\\', 'g'), regexp_replace('abc', 'x*', '-', 'g'),
       regexp_replace('aaaa', 'a', 'b', 2, 2), regexp_replace('aaaa', 'A', 'b', 3, 0, 'i');
SELECT regexp_count('ééé', 'é', 2), regexp_instr('éabab', 'a(b)', 1, 2, 1, '', 1), regexp_substr('a1b22', '\d+', 1, 2), regexp_substr('a', 'b'),
       substring('key=value' FROM '=(.*)'), regexp_split_to_array('a, b,c', ',\s*'), regexp_split_to_array('abc', '');
SELECT regexp_split_to_table(' a  b', '\s+');
SELECT 'a' ~ '(';
SELECT 'a' ~ '[b-a]';
SELECT 'a' ~ 'a{256}';
SELECT 'a' ~ 'a**';
SELECT 'a' ~ '\1';
SELECT 'a' ~ '\q';
SELECT regexp_match('a', 'a', 'g');
SELECT regexp_like('a', 'a', 'z');
SELECT regexp_count('a', 'a', 0);

-- Few distinct strings in many rows.
CREATE TABLE tags AS SELECT (ARRAY['red', 'Green', NULL, 'blue'])[i % 4 + 1] AS tag FROM generate_series(1, 20000) i;
SELECT upper(tag), tag LIKE '%e', tag ~ '^[a-z]', tag > 'c', count(*) FROM tags GROUP BY 1, 2, 3, 4 ORDER BY 1;
