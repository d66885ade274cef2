-- RANGE offsets for every key type, at the edges of the type.
-- Each row has a decimal digit of its own, so a sum shows the rows of a frame, whatever their order.
SET timezone = 'Europe/Berlin';
SET datestyle = ISO;
CREATE TABLE edge (n int, big bigint, f float8, d numeric, day date, at timestamptz, clock time, span interval);
INSERT INTO edge VALUES
  (1, -9223372036854775808, '-inf', '-inf', '-infinity', '-infinity', '00:00', '-infinity'),
  (2, -9223372036854775807, -1.5, -1.50, '2023-02-28', '2023-02-28 12:00', '00:30', '-1 day'),
  (3, 0, '-0', 0, '2023-03-01', '2023-03-25 12:00', '11:59', '24 hours'),
  (4, 1, 0, 0.001, '2023-03-30', '2023-03-26 12:00', '12:00', '1 day'),
  (5, 9223372036854775806, 1.5, 1e30, '2023-03-31', '2023-03-30 23:00', '23:30', '1 month'),
  (6, 9223372036854775807, 'inf', 'inf', '2023-04-01', '2023-03-31 01:00', '24:00', '30 days'),
  (7, NULL, 'nan', 'nan', 'infinity', 'infinity', NULL, 'infinity'),
  (8, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
CREATE VIEW edges AS SELECT *, (n * 10 ^ (8 - n))::int AS digit FROM edge;

SELECT n, sum(digit) OVER (ORDER BY big RANGE BETWEEN 2 PRECEDING AND 2 FOLLOWING) AS near,
       sum(digit) OVER (ORDER BY big DESC RANGE BETWEEN 1 FOLLOWING AND 9223372036854775807 FOLLOWING) AS below,
       count(*) OVER (ORDER BY big NULLS FIRST RANGE BETWEEN UNBOUNDED PRECEDING AND 2 PRECEDING) AS before
FROM edges ORDER BY n;
SELECT n, sum(digit) OVER (ORDER BY f RANGE BETWEEN 1.5 PRECEDING AND 1.5 FOLLOWING) AS near,
       count(*) OVER (ORDER BY f RANGE BETWEEN 'inf' PRECEDING AND 'inf' PRECEDING) AS far_before,
       count(*) OVER (ORDER BY f DESC RANGE BETWEEN 'inf' FOLLOWING AND 'inf' FOLLOWING) AS far_after
FROM edges ORDER BY n;
SELECT n, sum(digit) OVER (ORDER BY d RANGE BETWEEN 0.0005 PRECEDING AND 1.5 FOLLOWING) AS near,
       count(*) OVER (ORDER BY d RANGE BETWEEN 'inf' PRECEDING AND 'inf' PRECEDING) AS far_before
FROM edges ORDER BY n;
SELECT n, sum(digit) OVER (ORDER BY day RANGE BETWEEN '1 month' PRECEDING AND '12 hours' PRECEDING) AS month,
       sum(digit) OVER (ORDER BY day DESC RANGE BETWEEN '36 hours' PRECEDING AND '36 hours' FOLLOWING) AS near,
       count(*) OVER (ORDER BY day RANGE BETWEEN 'infinity' FOLLOWING AND 'infinity' FOLLOWING) AS far_after
FROM edges ORDER BY n;
-- The ends of months move a bound backwards, and a clock change shortens a day.
SELECT n, sum(digit) OVER (ORDER BY at RANGE '1 month' PRECEDING) AS month,
       sum(digit) OVER (ORDER BY at RANGE BETWEEN '1 day' PRECEDING AND '1 day' PRECEDING) AS day,
       sum(digit) OVER (ORDER BY at RANGE BETWEEN '24 hours' PRECEDING AND '24 hours' PRECEDING) AS hours
FROM edges ORDER BY n;
SELECT n, sum(digit) OVER (ORDER BY clock RANGE BETWEEN '-1 day 30 min' PRECEDING AND '1 hour' FOLLOWING) AS clock,
       sum(digit) OVER (ORDER BY span RANGE BETWEEN '2 days' PRECEDING AND CURRENT ROW) AS span,
       count(*) OVER (ORDER BY span RANGE BETWEEN 'infinity' PRECEDING AND 'infinity' PRECEDING) AS far_before
FROM edges ORDER BY n;

-- A bad offset is noticed only beside a key that is not NULL.
SELECT count(*) OVER (ORDER BY big RANGE -1 PRECEDING) FROM edge WHERE big IS NULL;
SELECT count(*) OVER (ORDER BY big RANGE -1 PRECEDING) FROM edge;
SELECT count(*) OVER (ORDER BY f RANGE 'nan' PRECEDING) FROM edge;
SELECT count(*) OVER (ORDER BY at RANGE '300000 years' PRECEDING) FROM edge;
SELECT count(*) OVER (ORDER BY big ROWS -1 PRECEDING) FROM edge WHERE false;
SELECT count(*) OVER (ORDER BY big RANGE BETWEEN CURRENT ROW AND NULL FOLLOWING) FROM edge;
SELECT lag(n) OVER (ORDER BY big RANGE BETWEEN 1 FOLLOWING AND -1 FOLLOWING) FROM edge;
