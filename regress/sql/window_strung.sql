-- Frames of string_agg and array_agg are cut out of one string. NULLs and empty values leave no trace in that.
CREATE TABLE word (id int, part int, w text, gap text, n numeric);
INSERT INTO word VALUES
    (1, 1, NULL, '-', NULL), (2, 1, '', '+', 1.0), (3, 1, 'a', NULL, 2.50), (4, 1, NULL, '*', NULL), (5, 1, NULL, '/', 3),
    (6, 1, 'bc', '', NULL), (7, 1, '', '::', 'NaN'), (8, 2, 'é', ',', -1), (9, 2, 'f', ';', 0), (10, 2, NULL, '!', 7);
\pset null (null)
SELECT id, string_agg(w, gap) OVER s, string_agg(w::bytea, '\x00') OVER s, array_agg(w) OVER s, array_agg(n) OVER s
FROM word WINDOW s AS (PARTITION BY part ORDER BY id ROWS 1 PRECEDING) ORDER BY id;
SELECT id, string_agg(w, gap) OVER s, array_agg(n) OVER s, array_agg(id) FILTER (WHERE w > '') OVER s
FROM word WINDOW s AS (ORDER BY id ROWS BETWEEN 1 FOLLOWING AND 3 FOLLOWING) ORDER BY id;
SELECT id, string_agg(w, gap) OVER s, array_agg(n) OVER s
FROM word WINDOW s AS (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 2 FOLLOWING EXCLUDE CURRENT ROW) ORDER BY id;
SELECT md5(string_agg(concat(a, b), '|' ORDER BY g)) FROM (
    SELECT g, string_agg(nullif(g % 5, 0)::text, repeat('.', g % 3)) OVER s AS a, array_agg(g % 11) OVER s AS b
    FROM generate_series(1, 70000) g WINDOW s AS (PARTITION BY g % 3 ORDER BY g ROWS BETWEEN 4 PRECEDING AND 2 FOLLOWING)) x;

-- Intervals compare by their lengths, also where those outgrow 64 bits of microseconds.
CREATE TABLE span (i interval);
INSERT INTO span VALUES ('1 mon'), ('30 days'), ('720 hours'), ('-1 day +1 us'), ('170000000 years'), ('-170000000 years'),
    ('2000000000 hours'), ('83333333 days 8 hours'), ('infinity'), ('-infinity'), (NULL);
SELECT a.i, count(*) FILTER (WHERE a.i < b.i) AS below, count(*) FILTER (WHERE a.i = b.i) AS equal,
    count(*) FILTER (WHERE a.i >= b.i) AS not_below
FROM span a, span b GROUP BY a.i::text, a.i ORDER BY a.i::text;
SELECT a - b FROM (VALUES (timestamp '294276-12-31', timestamp '2000-01-01 00:00:01'), ('1999-12-30 23:00', '2000-01-01'),
    ('infinity', '2000-01-01'), ('4713-01-01 BC', '140000-01-01'), (NULL, 'infinity')) t (a, b);

-- Quotients have several scales, and are added and rounded as such.
SELECT sum(q), sum(round(q, 2)), sum(round(q, 17)), sum(round(q, -1)) FROM (
    SELECT (g * 7919 % 100003 - 50000) * 0.01 / nullif(g % 977, 0) AS q FROM generate_series(1, 20000) g) x;
