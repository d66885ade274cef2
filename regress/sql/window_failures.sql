-- An aggregate fails only for rows that some frame holds together.
CREATE TABLE huge (t int, span interval, cash money, size float8);
INSERT INTO huge VALUES (1, 'infinity', 9e16, 1e308), (1, '-infinity', 9e16, 1e308);
SELECT sum(span) OVER w, sum(cash) OVER w, sum(size) OVER w
FROM huge WINDOW w AS (ORDER BY t GROUPS BETWEEN CURRENT ROW AND CURRENT ROW EXCLUDE GROUP);
SELECT sum(span) OVER w, sum(cash) OVER w, sum(size) OVER w
FROM huge WINDOW w AS (ORDER BY t RANGE UNBOUNDED PRECEDING EXCLUDE GROUP);
SELECT sum(cash) OVER (ORDER BY t) FROM huge;
SELECT sum(span) OVER (ORDER BY t) FROM huge;
-- In a long partition, the whole overflows and no frame does.
CREATE TABLE spaced AS
SELECT t, (CASE WHEN t % 100 = 0 THEN 9e16 ELSE 0 END)::money AS cash,
       CASE WHEN t % 100 = 0 THEN 1e308 ELSE 0 END::float8 AS size,
       CASE WHEN t % 100 = 0 THEN interval '2000000000 days' ELSE '0' END AS span
FROM generate_series(1, 150000) t;
SELECT max(cash), max(size), max(span), count(*) FILTER (WHERE size > 0) FROM (
  SELECT sum(cash) OVER w AS cash, sum(size) OVER w AS size, sum(span) OVER w AS span
  FROM spaced WINDOW w AS (ORDER BY t ROWS BETWEEN 20 PRECEDING AND 20 FOLLOWING)) s;
SELECT max(cash) FROM (SELECT sum(cash) OVER (ORDER BY t ROWS 100 PRECEDING) AS cash FROM spaced) s;
DROP TABLE huge, spaced;
