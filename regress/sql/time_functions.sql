-- Operators, casts and functions on dates, times and intervals.
\set VERBOSITY terse
SET DateStyle = ISO;
SET IntervalStyle = postgres;
CREATE TABLE stamps (t timestamptz);
INSERT INTO stamps VALUES ('2024-01-31 23:59:59.75'), ('2024-03-09 02:30'), ('2024-11-03 01:30-07'),
  ('2021-01-03 05:06:07'), ('0001-12-31 10:00 BC'), ('infinity'), (NULL);
CREATE TABLE spans (i interval);
INSERT INTO spans VALUES ('1 day'), ('24 hours'), ('1 mon -1 sec'), ('-14 mons -35 days +100:00:00.5'), (NULL);

SELECT t, i, t + i AS plus, t::timestamp - i AS minus, i + t::date AS day, date_add(t, i, 'UTC') FROM stamps, spans ORDER BY t, i::text;
SELECT t - '2023-03-30 12:00' AS minus, age(t, '2023-03-30 12:00'), t::date + 1 AS next, t::time, t::timetz,
  t::date < t AS later, t = t::timestamp AS same, isfinite(t) FROM stamps;
SELECT -i AS negated, i * 0.3 AS product, i / 7 AS quotient, justify_hours(i), justify_days(i), justify_interval(i),
  time '23:00' + i AS time, timetz '01:00+02' - i AS timetz FROM spans;
SELECT date '2024-03-01' - date '2024-02-01', date '2024-03-01' + time '24:00', date '2024-03-01' + timetz '01:00+02',
  time '01:00' - time '02:00', date '5874897-01-01' > timestamp '294276-01-01';
SELECT timestamp '294276-12-31' + interval '1 day';
SELECT timestamp 'infinity' - timestamp 'infinity';
SELECT date 'infinity' - date '2024-01-01';
SELECT date '5874897-12-31' + 1;
SELECT date '300000-01-01'::timestamp;
SELECT interval 'infinity' * 0;
SELECT interval '1 day' / 0;
SELECT time '10:00' + interval 'infinity';

SELECT u, array_agg(pg_catalog.extract(u, t) ORDER BY t), array_agg(date_part(u, t::timestamp) ORDER BY t)
FROM stamps, unnest('{us,ms,second,minute,hour,day,week,month,quarter,year,decade,century,millennium,dow,isodow,doy,isoyear,julian,epoch}'::text[]) u
GROUP BY u ORDER BY u;
SELECT u, array_agg(pg_catalog.extract(u, i) ORDER BY i::text), array_agg(date_trunc(u, i) ORDER BY i::text) FILTER (WHERE u NOT IN ('week', 'epoch'))
FROM spans, unnest('{second,hour,day,week,month,quarter,year,epoch}'::text[]) u GROUP BY u ORDER BY u;
SELECT extract(timezone FROM t), extract(epoch FROM t::date), extract(epoch FROM t::timetz), extract(ms FROM t::time) FROM stamps;
SELECT extract(hour FROM date '2024-01-01');
SELECT extract(fortnight FROM timestamp '2024-01-01');
SELECT u, array_agg(date_trunc(u, t) ORDER BY t)
FROM stamps, unnest('{second,hour,day,week,month,quarter,year,decade,century}'::text[]) u GROUP BY u ORDER BY u;
SELECT date_trunc('day', t, 'Asia/Kolkata'), date_bin('15 min', t, '2030-01-01 00:02'), date_bin('7 days', t::timestamp, '2001-01-01') FROM stamps;
SELECT date_bin('1 mon', timestamp '2024-01-01', '2001-01-01');
SELECT date_bin('0', timestamp '2024-01-01', '2001-01-01');

SELECT z, timestamptz '2024-07-01 12:00Z' AT TIME ZONE z, timestamp '2024-07-01 12:00' AT TIME ZONE z
FROM unnest('{UTC,est,MSK,+05,utc+3,Australia/Lord_Howe,NULL}'::text[]) z;
SELECT t AT TIME ZONE interval '-03:30', t AT LOCAL, t::timetz AT TIME ZONE 'JST' FROM stamps;
SELECT timestamp '2024-01-01' AT TIME ZONE 'Nowhere';
SELECT timestamp '2024-01-01' AT TIME ZONE interval '1 day';

SELECT a, b, (time '02:00', time '04:00') OVERLAPS (a, b), (a, interval '1 hour') OVERLAPS (b, b)
FROM unnest('{01:00,02:00,03:00,NULL}'::time[]) a, unnest('{02:00,05:00,NULL}'::time[]) b ORDER BY a, b;
SELECT make_date(-44, 3, 15), make_time(8, 15, 23.5), make_timestamp(2024, 2, 29, 24, 0, 0),
  make_timestamptz(2024, 7, 1, 12, 0, 0, '+05'), make_interval(weeks => 2, secs => 1.5), to_timestamp(1711360000.125);
SELECT make_date(2023, 2, 29);
SELECT make_timestamp(-44, 13, 1, 0, 0, 0);
SELECT make_time(10, 0, 61);
SELECT to_timestamp(1e20);
SELECT generate_series(timestamp '2024-01-31', '2024-04-30', '1 mon'), generate_series(timestamptz '2024-03-11', '2024-03-09', '-1 day');
SELECT generate_series(timestamp '2024-01-31', '2024-04-30', '0');
SELECT now() = transaction_timestamp(), now() <= statement_timestamp(), statement_timestamp() <= clock_timestamp(), pg_sleep(0.001);
