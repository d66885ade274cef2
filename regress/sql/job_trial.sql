-- A drug trial: visits are cleaned, gaps carried forward, and the arms compared.
CREATE TABLE subject (id int PRIMARY KEY, arm char(7) NOT NULL, born date, weight real, smoker boolean);
INSERT INTO subject SELECT i, CASE i % 2 WHEN 0 THEN 'active' ELSE 'placebo' END, make_date(1950 + i * 7 % 40, i % 12 + 1, i % 28 + 1), 55 + i * 37 % 45 + 0.5, nullif(i % 3, 2)::boolean FROM generate_series(1, 24) i;
CREATE TABLE visit (subject int REFERENCES subject ON DELETE CASCADE, week smallint, raw text, UNIQUE (subject, week));
INSERT INTO visit SELECT id, w, CASE WHEN (id + w) % 7 <> 0 THEN format(' %s/%s mmHg', 150 + id % 11 - w * (2 - id % 2), 90 + id * w % 9) ELSE 'missed' END FROM subject CROSS JOIN generate_series(0, 12, 2) w;
INSERT INTO visit VALUES (99, 0, '120/80');
DELETE FROM subject WHERE age('2025-01-01', born) > '73 years' RETURNING id, born;
CREATE TABLE pressure AS SELECT subject, week, (regexp_match(raw, '(\d+)/(\d+)'))[1]::int AS sys, substring(raw FROM '/(\d+)')::int AS dia FROM visit;
CREATE VIEW carried AS SELECT subject, week, first_value(sys) OVER (PARTITION BY subject, run ORDER BY week) AS sys FROM (SELECT *, count(sys) OVER (PARTITION BY subject ORDER BY week) run FROM pressure) p;
SELECT arm, smoker, grouping(arm, smoker), count(*), round(avg(weight)::numeric, 2) mean, round(stddev(weight::numeric), 3) sd, percentile_cont(0.5) WITHIN GROUP (ORDER BY weight), every(born < '1990-01-01') FROM subject GROUP BY CUBE (arm, smoker) ORDER BY 3, 1, 2 NULLS FIRST;
SELECT arm, regr_count(sys, week), round(regr_slope(sys, week)::numeric, 5) slope, round(regr_r2(sys, week)::numeric, 5) r2, round(corr(sys, dia)::numeric, 5) r, var_samp(sys) FROM pressure p JOIN subject s ON s.id = p.subject GROUP BY arm ORDER BY arm;
WITH change AS (SELECT DISTINCT subject AS id, last_value(sys) OVER w - nth_value(sys, 2) OVER w AS d FROM carried WINDOW o AS (PARTITION BY subject), w AS (o ORDER BY week ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)),
ranked AS (SELECT arm, rank() OVER (ORDER BY d) + (count(*) OVER (PARTITION BY d) - 1) / 2.0 AS r FROM change NATURAL JOIN subject)
SELECT arm, sum(r) - count(*) * (count(*) + 1) / 2 AS u, round(erfc(abs(avg(r) - 12) / 4 / sqrt(2))::numeric, 6) AS p FROM ranked GROUP BY arm ORDER BY arm;
WITH event AS (SELECT subject, min(week) FILTER (WHERE sys < 142) AS week FROM carried GROUP BY subject), risk AS (SELECT week, count(*) n, sum(count(*)) OVER (ORDER BY week DESC) at_risk FROM event GROUP BY week)
SELECT *, round(exp(sum(ln(1 - n / at_risk)) OVER (ORDER BY week)), 4) AS survival FROM risk WHERE week IS NOT NULL ORDER BY week;
SELECT width_bucket(sys, 120, 165, 5) AS bucket, rpad(repeat('#', count(*)::int / 3), 20, '.'), round(cume_dist() OVER (ORDER BY width_bucket(sys, 120, 165, 5))::numeric, 2) FROM pressure GROUP BY 1 ORDER BY 1;
SELECT week, rank(145) WITHIN GROUP (ORDER BY sys), percent_rank(145) WITHIN GROUP (ORDER BY sys DESC) FROM pressure GROUP BY week HAVING count(sys) > ALL (SELECT 10 UNION SELECT 12) ORDER BY week;
SELECT s.id, s.arm, ARRAY(SELECT week FROM pressure WHERE subject = s.id AND sys IS NULL ORDER BY 1) AS missed, bit_or(1 << week / 2)::bit(7) AS attended FROM subject s JOIN pressure ON subject = id AND sys IS NOT NULL WHERE id < 8 GROUP BY s.id ORDER BY s.id;
(SELECT sys FROM pressure WHERE week = 0 EXCEPT ALL SELECT sys FROM pressure WHERE week = 2) INTERSECT SELECT generate_series(150, 160) ORDER BY 1;
SELECT subject, week, round(avg(sys) OVER (ORDER BY week GROUPS BETWEEN 1 PRECEDING AND CURRENT ROW EXCLUDE TIES), 2) FROM pressure WHERE subject IN (1, 2) ORDER BY 1, 2;
DROP VIEW carried;
DROP TABLE pressure, visit, subject;
