-- Tables past the size at which joins are reordered and subqueries become joins.
CREATE TABLE shop AS SELECT n AS id, 'region ' || n % 7 AS region, n % 5 AS floors FROM generate_series(1, 300) n;
CREATE TABLE sale AS
  SELECT n AS id, nullif(n * 7 % 320, 13) AS shop, n % 97 AS day, (n % 41)::numeric(6, 2) AS amount, n % 11 AS units,
         CASE WHEN n * 7 % 320 = 310 THEN 'lost' ELSE (n % 50)::text END AS note
  FROM generate_series(1, 12000) n;
CREATE TABLE price AS SELECT s AS shop, d AS day, s * 100 + d AS cents FROM generate_series(1, 150) s, generate_series(0, 96, 5) d;
ANALYZE shop, sale, price;

-- A guard outside a view protects its columns, also across a join, a sort and a window.
CREATE VIEW rated AS SELECT id, shop, units, amount / units AS each FROM sale;
SELECT round(sum(CASE WHEN units > 0 THEN each END), 2), round(sum(each) FILTER (WHERE units <> 0), 2) FROM rated;
SELECT id, units = 0 OR each > 1 AS dear, rank() OVER (ORDER BY units) FROM rated WHERE id < 13 ORDER BY id;
SELECT round(sum(each), 2) FROM rated JOIN (VALUES (1), (2)) v (units) USING (units);
SELECT count(CASE WHEN r.units > 0 THEN each END) FROM shop LEFT JOIN rated r ON r.id = shop.id * 50;
SELECT sum(each) FROM rated;
-- So does any other condition of the same WHERE.
SELECT count(*) FROM sale WHERE note::int > 25 AND note <> 'lost';
SELECT count(*) FROM sale WHERE note::int > 25;

-- A subquery sees only the rows that an outer row asks for.
SELECT sum((SELECT sum(note::int) FROM sale WHERE sale.shop = shop.id)) FROM shop;
SELECT sum((SELECT count(*) FROM sale WHERE sale.shop = shop.id AND note::int > 25)) FROM shop;
SELECT sum((SELECT sum(note::int) FROM sale WHERE sale.shop = shop.id + 10)) FROM shop;
SELECT sum(CASE WHEN id < 300 THEN (SELECT sum(note::int) FROM sale WHERE sale.shop = shop.id + 10) END) FROM shop;
SELECT sum((SELECT 1000 / count(*) FROM sale WHERE sale.shop = shop.id)) FROM shop WHERE id <> 13;
SELECT sum((SELECT 1000 / count(*) FROM sale WHERE sale.shop = shop.id)) FROM shop;

-- A second row is an error only for a row that reaches the subquery.
SELECT sum((SELECT units FROM sale WHERE sale.id = shop.id * 41)) FROM shop;
SELECT sum((SELECT units FROM sale WHERE sale.shop = shop.id)) FROM shop;
SELECT id, CASE WHEN id = 13 THEN (SELECT units FROM sale WHERE sale.shop = shop.id) ELSE -1 END FROM shop WHERE id BETWEEN 12 AND 14 ORDER BY id;

-- No rows: count is 0, HAVING may still pass, and a constant is NULL.
SELECT id, (SELECT count(*) + 1 FROM sale WHERE sale.shop = shop.id), (SELECT max(units) FROM sale WHERE sale.shop = shop.id),
       (SELECT 'none' FROM sale WHERE sale.shop = shop.id HAVING count(*) = 0), (SELECT 1 FROM price WHERE price.shop = shop.id * 12 AND day = 5)
FROM shop WHERE id BETWEEN 12 AND 14 ORDER BY id DESC;

-- NULLs in NOT IN.
SELECT count(*) FROM shop WHERE id NOT IN (SELECT shop FROM sale);
SELECT count(*) FROM shop WHERE id NOT IN (SELECT shop FROM sale WHERE shop IS NOT NULL);
SELECT shop IN (SELECT id FROM shop) AS known, count(*) FROM sale GROUP BY 1 ORDER BY 1;
SELECT count(*) FROM sale WHERE shop NOT IN (SELECT id FROM shop WHERE id < 0);
SELECT count(*) FROM shop WHERE id NOT IN (SELECT shop FROM sale WHERE sale.day = shop.floors);

-- Columns that are constants.
SELECT count(*) FROM (SELECT id, true AS f, true AS g FROM sale) s WHERE f OR (g AND EXISTS (SELECT FROM shop WHERE shop.id = s.id));
SELECT c IN (SELECT shop FROM sale) AS found, count(*) FROM (SELECT 1 AS c FROM shop JOIN price ON price.shop = shop.id) s GROUP BY 1;

-- As-of, band and OR joins.
SELECT count(*), count(p.cents), sum(p.cents) FROM sale s
  LEFT JOIN LATERAL (SELECT cents FROM price p WHERE p.shop = s.shop AND p.day <= s.day - 1 ORDER BY p.day DESC LIMIT 1) p ON true;
SELECT sum((SELECT cents FROM price p WHERE p.shop = s.shop AND p.day > s.day ORDER BY p.day LIMIT 1)) FROM sale s WHERE id % 10 = 0;
SELECT count(*), sum(b.id) FROM shop a JOIN sale b ON b.id BETWEEN a.id * 3 - 2 AND a.id * 3 + 2;
SELECT count(*), sum(shop.id) FROM sale JOIN shop ON shop.id = sale.shop OR shop.id = sale.day;
-- A bound that fails for a row with no candidate is no error.
SELECT count(*) FROM sale a JOIN sale b ON a.units = b.units + 1 AND b.id < 100 / a.units WHERE a.id < 200;

-- Grouping sets that share one pass, and many keys.
SELECT region, floors, grouping(region, floors), count(*), sum(amount), round(avg(units), 3)
FROM sale JOIN shop ON shop.id = sale.shop WHERE floors < 2 AND region < 'region 2' GROUP BY ROLLUP (region, floors) ORDER BY 1, 2;
SELECT count(*), sum(n) FROM (SELECT count(*) AS n FROM sale GROUP BY shop, day % 2, amount > 20, units % 2, note < '3', amount - amount) g;

-- A constant that fails does so only when its statement runs.
PREPARE never AS SELECT 1 / 0;
EXECUTE never;

SELECT attname, null_frac, n_distinct, most_common_vals::text, (histogram_bounds::text::text[])[1] AS least, round(correlation::numeric, 1)
FROM pg_stats WHERE tablename = 'shop' AND attname <> 'region' ORDER BY 1;
DROP VIEW rated;
DROP TABLE shop, sale, price;
