-- An argument raises its error only if a call uses the row.
CREATE TABLE reading (n int, divisor int);
INSERT INTO reading VALUES (1, 1), (2, 2), (3, 5), (4, 0);
SELECT n, sum(10 / divisor) OVER (ORDER BY n ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING) FROM reading;
SELECT n, sum(10 / divisor) OVER (ORDER BY n ROWS BETWEEN 2 PRECEDING AND CURRENT ROW) FROM reading;
SELECT n, max(10 / divisor) FILTER (WHERE divisor <> 0) OVER () FROM reading;
SELECT n, count(*) FILTER (WHERE 10 / divisor > 2) OVER () FROM reading;
SELECT n, lag(10 / divisor) OVER (ORDER BY n), first_value(10 / divisor) OVER (ORDER BY n) FROM reading;
SELECT n, lead(10 / divisor) OVER (ORDER BY n) FROM reading;
SELECT n, lag(n, 1, 10 / divisor) OVER (ORDER BY n) FROM reading;
SELECT n, lead(n, 1, 10 / divisor) OVER (ORDER BY n) FROM reading;
SELECT n, ntile(2 / divisor) OVER (ORDER BY n) FROM reading;
SELECT * FROM (SELECT row_number() OVER w AS place, sum(10 / divisor) OVER w FROM reading WINDOW w AS (ORDER BY n)) s WHERE place <= 2;

-- Counts are read on the current row, but ntile's only until it is not NULL.
SELECT n, ntile(nullif(n, 1)) OVER w, nth_value(n, nullif(divisor, 0)) OVER w, lead(n, 2 - divisor, -n) OVER w
FROM reading WINDOW w AS (ORDER BY n);
SELECT ntile(0) OVER () FROM reading;
SELECT nth_value(n, divisor) OVER () FROM reading;

-- Floats add in row order, and leave no trace once they are out of the frame.
SELECT x, sum(x) OVER w, avg(x) OVER w, min(x) OVER w, var_pop(x) OVER w
FROM unnest('{1e20,1,1,nan,-0,-0,0,inf,2,3}'::float8[]) WITH ORDINALITY t(x, n) WINDOW w AS (ORDER BY n ROWS 1 PRECEDING);
SELECT sum(x) OVER () FROM unnest('{1e308,1e308}'::float8[]) x;
SELECT x, sum(x) OVER w, avg(x) OVER w, max(x) OVER w
FROM unnest('{1.001,2,2.0,3,9223372036854775807,9223372036854775807}'::numeric[]) WITH ORDINALITY t(x, n) WINDOW w AS (ORDER BY n ROWS 1 PRECEDING);
