-- The shapes on which Oriel gains least over DuckDB, or loses: exact numeric division, keys that are
-- wide and nearly all distinct, text as a state, aggregates of whole partitions, and many groups.

-- setup
CREATE TABLE sales AS
SELECT i AS id,
       (h % 20000)::int AS cust,
       md5((h % 200000)::text)::uuid AS uid,
       md5(i::text)::uuid AS rid,
       'user' || (h / 3 % 3000000) || '@mail' || (h % 7) || '.example' AS email,
       'R' || (h / 5 % 12) AS region,
       ((h / 29 % 10000000) * 0.01)::numeric(12,2) AS price,
       ((h / 7) * 1000003.000017 * 100000)::numeric(38,6) AS big,
       (h / 17 % 100000)::float8 / 8 AS f,
       (h / 23 % 100)::int AS qty,
       timestamp '2024-01-01' + s * interval '1 second' AS ts,
       (h / 13 % 100000) * interval '1 second' AS dur
FROM (SELECT i, i * 61803399 % 100000007 AS s,
             (i * i % 2147483647 * 48271 + i * 69621) % 2147483647 AS h
      FROM generate_series(1::bigint, :rows) g(i)) r;

-- numeric_share
SELECT sum(x) FROM (SELECT price / sum(price) OVER (PARTITION BY cust) AS x FROM sales) s;
-- wide_numeric_order
SELECT sum(x) FROM (SELECT rank() OVER (PARTITION BY region ORDER BY big) AS x FROM sales) s;
-- z_score
SELECT sum(abs(x)) FROM (SELECT (f - avg(f) OVER w) / stddev(f) OVER w AS x FROM sales WINDOW w AS (PARTITION BY cust)) s;
-- daily_totals
SELECT sum(x) FROM (SELECT sum(sum(qty)) OVER (PARTITION BY cust ORDER BY ts::date) AS x FROM sales GROUP BY cust, ts::date) s;
-- monthly_rank
SELECT sum(x) FROM (SELECT rank() OVER (PARTITION BY date_trunc('month', ts) ORDER BY sum(price) DESC) AS x FROM sales GROUP BY cust, date_trunc('month', ts)) s;
-- string_frame
SELECT sum(length(x)) FROM (SELECT string_agg(region, ',') OVER (PARTITION BY cust ORDER BY ts ROWS 3 PRECEDING) AS x FROM sales) s;
-- uuid_partition
SELECT sum(x) FROM (SELECT sum(qty) OVER (PARTITION BY uid ORDER BY ts) AS x FROM sales) s;
-- uuid_order
SELECT sum(x * qty) FROM (SELECT qty, row_number() OVER (PARTITION BY cust ORDER BY rid) AS x FROM sales) s;
-- distinct_text
SELECT sum(x) FROM (SELECT count(DISTINCT email) OVER (PARTITION BY region) AS x FROM sales) s;
-- email_order
SELECT sum(x) FROM (SELECT dense_rank() OVER (ORDER BY email) AS x FROM sales) s;
-- email_latest
SELECT count(*) FROM (SELECT row_number() OVER (PARTITION BY email ORDER BY ts DESC) AS x FROM sales) s WHERE x = 1;
-- share_of_all
SELECT sum(x) FROM (SELECT f / sum(f) OVER () AS x FROM sales) s;
-- gap_to_maximum
SELECT sum(x) FROM (SELECT qty - max(qty) OVER (PARTITION BY region) AS x FROM sales) s;
-- partition_count
SELECT sum(x) FROM (SELECT count(*) OVER (PARTITION BY cust) AS x FROM sales) s;
-- interval_order
SELECT sum(x) FROM (SELECT rank() OVER (PARTITION BY cust ORDER BY dur) AS x FROM sales) s;
-- text_min
SELECT sum(length(x)) FROM (SELECT min(email) OVER (PARTITION BY cust ORDER BY ts ROWS 10 PRECEDING) AS x FROM sales) s;
-- percent_change
SELECT sum(x) FROM (SELECT round(100 * (price - lag(price) OVER w) / nullif(lag(price) OVER w, 0), 2) AS x FROM sales WINDOW w AS (PARTITION BY cust ORDER BY ts)) s;
-- numeric_average
SELECT sum(x) FROM (SELECT avg(price) OVER (PARTITION BY cust ORDER BY ts ROWS 6 PRECEDING) AS x FROM sales) s;
