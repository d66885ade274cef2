-- A second workload, of the shapes that workload.sql lacks: skewed 64-bit keys, long text keys,
-- NULL and descending order keys, dates, wide rows and a million tiny partitions.
-- account puts 40% of the rows in one partition, and the rest in partitions of very unequal size.

-- setup
CREATE TABLE orders AS
SELECT i AS id,
       CASE WHEN h % 10 < 4 THEN 7 ELSE h / 31 % (1 + h % 5000) % (1 + s % 700) END * 9000000011000003 AS account,
       h / 3 % (:rows - 9 * (:rows * 0.1)::bigint) AS basket,
       'https://shop.example/catalogue/department/products/' || (h / 7 % 50000) || '/reviews' AS page,
       'session-0000-0000-' || s || '-' || (h % 97) AS token,
       CASE WHEN h / 11 % 20 = 0 THEN NULL ELSE date '2015-01-01' + (s % 3650)::int END AS shipped,
       CASE WHEN h / 13 % 7 = 0 THEN NULL ELSE (h / 17 % 100000)::float8 / 8 END AS score,
       (h / 19 % 500)::int AS store,
       (h / 23 % 100)::smallint AS units,
       ((h / 29 % 10000000) * 0.001)::numeric(14,3) AS total,
       s AS weight
FROM (SELECT i, i * 61803399 % 100000007 AS s,
             (i * i % 2147483647 * 48271 + i * 69621) % 2147483647 AS h
      FROM generate_series(1::bigint, :rows) g(i)) r;

-- skewed_running_sum
SELECT sum(x) FROM (SELECT sum(units) OVER (PARTITION BY account ORDER BY weight) AS x FROM orders) s;
-- skewed_sliding_max
SELECT sum(x) FROM (SELECT max(total) OVER (PARTITION BY account ORDER BY id DESC ROWS BETWEEN 500 PRECEDING AND 500 FOLLOWING) AS x FROM orders) s;
-- long_text_partition
SELECT sum(x) FROM (SELECT rank() OVER (PARTITION BY page ORDER BY score DESC NULLS LAST) AS x FROM orders) s;
-- long_text_order
SELECT sum(x) FROM (SELECT units * row_number() OVER (PARTITION BY store ORDER BY token) AS x FROM orders) s;
-- tiny_partitions
SELECT sum(x) FROM (SELECT sum(total) OVER (PARTITION BY basket ORDER BY weight DESC) AS x FROM orders) s;
-- tiny_share
SELECT sum(x) FROM (SELECT score / sum(score + 1) OVER (PARTITION BY basket) AS x FROM orders) s;
-- latest_row
SELECT sum(units) FROM (SELECT units, row_number() OVER (PARTITION BY basket ORDER BY id DESC) AS n FROM orders) s WHERE n = 1;
-- date_range
SELECT sum(x) FROM (SELECT sum(units) OVER (PARTITION BY store ORDER BY shipped DESC NULLS FIRST RANGE BETWEEN INTERVAL '30' DAY PRECEDING AND CURRENT ROW) AS x FROM orders) s;
-- null_keys
SELECT sum(x) FROM (SELECT cume_dist() OVER (PARTITION BY shipped ORDER BY score DESC NULLS FIRST, store) AS x FROM orders) s;
-- global_ntile
SELECT sum(x * units) FROM (SELECT units, ntile(100) OVER (ORDER BY score DESC NULLS LAST, id) AS x FROM orders) s;
-- short_average
SELECT sum(x) FROM (SELECT avg(score) OVER (PARTITION BY store ORDER BY weight ROWS 6 PRECEDING) AS x FROM orders) s;
-- integer_average
SELECT sum(x) FROM (SELECT avg(units) OVER (PARTITION BY store ORDER BY weight ROWS 99 PRECEDING) AS x FROM orders) s;
-- filtered_spread
SELECT sum(x) FROM (SELECT stddev_samp(score) FILTER (WHERE units > 20) OVER (PARTITION BY store ORDER BY weight ROWS BETWEEN 200 PRECEDING AND 200 FOLLOWING EXCLUDE CURRENT ROW) AS x FROM orders) s;
-- previous_page
SELECT count(*) FROM (SELECT page, lag(page) OVER (PARTITION BY basket ORDER BY weight) AS x FROM orders) s WHERE x < page;
-- wide_rows
SELECT sum(x + id + account % 10 + basket + store + units + weight + length(page) + length(token)) + count(shipped) + count(score) + sum(total)
FROM (SELECT *, lag(units, 1, 0::smallint) OVER (PARTITION BY store ORDER BY weight) AS x FROM orders) s;
