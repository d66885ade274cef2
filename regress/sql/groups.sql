-- GROUPS frames: offsets count peer groups, and CURRENT ROW is the whole group.
SET datestyle = ISO;
CREATE TABLE parcel (id integer, route integer, depot integer, weight integer, sent date);
INSERT INTO parcel VALUES
  (1, 1, 1, 12, '2024-03-01'), (2, 1, 2, 7, '2024-03-04'), (3, 1, 1, 30, '2024-03-04'),
  (4, 2, 2, 5, '2024-03-09'), (5, 4, 1, 18, '2024-03-10'), (6, 4, 2, 41, '2024-03-15'),
  (7, 7, 1, 9, '2024-03-15'), (8, 7, 1, 23, '2024-03-15'), (9, 7, 2, 2, '2024-04-02'),
  (10, 8, 3, 64, '2024-04-20'), (11, NULL, 1, 3, NULL), (12, NULL, 2, NULL, NULL);

SELECT batch, amount, sum(amount) OVER (ORDER BY batch GROUPS BETWEEN 1 PRECEDING AND CURRENT ROW)
FROM (VALUES (1, 10), (1, 15), (2, 20), (3, 25), (3, 30), (9, 40)) v (batch, amount) ORDER BY amount;

-- Unbounded ends.
SELECT id, depot, route, weight,
  sum(weight) OVER (ORDER BY route GROUPS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS running,
  sum(weight) OVER (ORDER BY route GROUPS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS whole,
  sum(weight) OVER (ORDER BY route GROUPS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS shrinking,
  sum(weight) OVER (ORDER BY route GROUPS BETWEEN 1 PRECEDING AND UNBOUNDED FOLLOWING) AS from_before,
  sum(weight) OVER (ORDER BY route GROUPS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING) AS from_after,
  sum(weight) OVER (ORDER BY route GROUPS BETWEEN UNBOUNDED PRECEDING AND 2 FOLLOWING) AS to_after
FROM parcel ORDER BY id;

-- Offsets at both ends.
SELECT id, depot, route, weight,
  sum(weight) OVER (ORDER BY route GROUPS BETWEEN 2 PRECEDING AND 1 PRECEDING) AS behind,
  sum(weight) OVER (ORDER BY route GROUPS BETWEEN 2 PRECEDING AND 1 FOLLOWING) AS around,
  sum(weight) OVER (ORDER BY route GROUPS BETWEEN 0 PRECEDING AND 0 FOLLOWING) AS peers,
  sum(weight) OVER (ORDER BY route GROUPS BETWEEN 1 FOLLOWING AND 2 FOLLOWING) AS ahead,
  sum(weight) OVER (ORDER BY route GROUPS BETWEEN 1 PRECEDING AND 2 PRECEDING) AS empty
FROM parcel ORDER BY id;

-- Exclusions.
SELECT id, depot, route, weight,
  sum(weight) OVER (ORDER BY route GROUPS BETWEEN 2 PRECEDING AND 1 FOLLOWING EXCLUDE NO OTHERS) AS no_others,
  sum(weight) OVER (ORDER BY route GROUPS BETWEEN 2 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW) AS no_row,
  sum(weight) OVER (ORDER BY route GROUPS BETWEEN 2 PRECEDING AND 1 FOLLOWING EXCLUDE GROUP) AS no_group,
  sum(weight) OVER (ORDER BY route GROUPS BETWEEN 2 PRECEDING AND 1 FOLLOWING EXCLUDE TIES) AS no_ties
FROM parcel ORDER BY id;

-- Exclusions from a frame of one group, in partitions.
SELECT id, depot, route, weight,
  sum(weight) OVER (PARTITION BY depot ORDER BY route GROUPS BETWEEN 0 PRECEDING AND 0 FOLLOWING EXCLUDE NO OTHERS) AS no_others,
  sum(weight) OVER (PARTITION BY depot ORDER BY route GROUPS BETWEEN 0 PRECEDING AND 0 FOLLOWING EXCLUDE CURRENT ROW) AS no_row,
  sum(weight) OVER (PARTITION BY depot ORDER BY route GROUPS BETWEEN 0 PRECEDING AND 0 FOLLOWING EXCLUDE GROUP) AS no_group,
  sum(weight) OVER (PARTITION BY depot ORDER BY route GROUPS BETWEEN 0 PRECEDING AND 0 FOLLOWING EXCLUDE TIES) AS no_ties
FROM parcel ORDER BY id;

-- Several keys, descending, and NULLs at either end.
SELECT id, depot, route, weight,
  sum(weight) OVER (ORDER BY depot DESC, route DESC NULLS LAST GROUPS BETWEEN 1 PRECEDING AND CURRENT ROW) AS behind,
  sum(weight) OVER (ORDER BY depot DESC, route DESC NULLS LAST GROUPS BETWEEN CURRENT ROW AND 1 FOLLOWING) AS ahead
FROM parcel ORDER BY id;

-- Value functions see the frame; lead and lag do not. Peers agree on the argument, so their order is free.
SELECT sent, first_value(sent) OVER w, last_value(sent) OVER w, nth_value(sent, 1) OVER w AS first,
  nth_value(sent, 3) OVER w AS third, lead(sent) OVER w, lag(sent) OVER w
FROM parcel WINDOW w AS (ORDER BY sent GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING) ORDER BY 1, 6, 7;

SELECT sent,
  first_value(sent) OVER (w GROUPS BETWEEN 1 FOLLOWING AND 3 FOLLOWING EXCLUDE CURRENT ROW),
  nth_value(sent, 1) OVER (w GROUPS BETWEEN 1 FOLLOWING AND 3 FOLLOWING EXCLUDE TIES),
  last_value(sent) OVER (w GROUPS BETWEEN 1 FOLLOWING AND 3 FOLLOWING EXCLUDE GROUP),
  lead(sent) OVER (w GROUPS BETWEEN 1 FOLLOWING AND 3 FOLLOWING EXCLUDE TIES)
FROM parcel WINDOW w AS (ORDER BY sent) ORDER BY 1, 5;

SELECT sent, lag(sent) OVER (ORDER BY sent GROUPS BETWEEN 1 FOLLOWING AND 3 FOLLOWING EXCLUDE GROUP)
FROM parcel ORDER BY 1, 2;

-- The three modes read the same offsets differently, without ties and with them.
WITH mark (at) AS (SELECT * FROM generate_series(2, 20, 3))
SELECT at, sum(at) OVER (w ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) AS by_rows,
  sum(at) OVER (w RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING) AS by_range,
  sum(at) OVER (w GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING) AS by_groups
FROM mark WINDOW w AS (ORDER BY at) ORDER BY 1, 2;

WITH mark (at) AS (SELECT 4 UNION ALL SELECT 4 UNION ALL SELECT 5 UNION ALL SELECT * FROM generate_series(4, 16, 4))
SELECT at, sum(at) OVER (w ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) AS by_rows,
  sum(at) OVER (w RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING) AS by_range,
  sum(at) OVER (w GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING) AS by_groups
FROM mark WINDOW w AS (ORDER BY at) ORDER BY 1, 2;

-- An ORDER BY key that WHERE or PARTITION BY makes constant still defines the groups.
SELECT id,
  sum(weight) OVER (PARTITION BY depot ORDER BY route GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING) AS around,
  sum(weight) OVER (PARTITION BY depot, depot ORDER BY route GROUPS BETWEEN 2 PRECEDING AND 1 PRECEDING) AS behind,
  sum(weight) OVER (PARTITION BY depot, route ORDER BY route GROUPS BETWEEN 1 FOLLOWING AND 2 FOLLOWING) AS ahead
FROM parcel WHERE depot = route ORDER BY id;

-- A view keeps its frame.
CREATE TEMP VIEW nearby AS
  SELECT n, sum(n) OVER (ORDER BY n / 2 GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING) AS total FROM generate_series(1, 8) n;
SELECT * FROM nearby ORDER BY n;
SELECT pg_get_viewdef('nearby');

-- An offset may be a parameter.
PREPARE behind AS SELECT id, count(*) OVER (ORDER BY route GROUPS $1 PRECEDING) FROM parcel ORDER BY id LIMIT 6;
EXECUTE behind(1);
EXECUTE behind(NULL);
EXECUTE behind(-1);

SELECT sum(weight) OVER (PARTITION BY depot GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING) FROM parcel;
SELECT sum(weight) OVER (ORDER BY route GROUPS BETWEEN CURRENT ROW AND -1 FOLLOWING) FROM parcel;
SELECT sum(weight) OVER (ORDER BY route GROUPS depot PRECEDING) FROM parcel;
SELECT sum(weight) OVER (ORDER BY route GROUPS BETWEEN 1 FOLLOWING AND CURRENT ROW) FROM parcel;

-- "groups" is not reserved.
SELECT groups, count(*) OVER (ORDER BY groups GROUPS CURRENT ROW) FROM (VALUES (1), (1), (2)) groups (groups) ORDER BY 1;
