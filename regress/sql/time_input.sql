-- Reading and writing dates, times and intervals.
\set VERBOSITY terse
SET DateStyle = ISO;
SET IntervalStyle = postgres;
SELECT s, s::date, s::timestamp, s::timestamptz FROM unnest(ARRAY[
  '2024-03-25', '2024-03-25T10:11:12.5Z', '2024-03-25 10:11:12.1234565+05:30', '1/8/99 4:05 pm', 'January 8, 99 BC',
  '08-Jan-1999 040506-08', '19990108 t040506.5', '1999.008', 'J2451187.5', 'Mon Mar 25 24:00:00 2024 EST',
  '2024-03-10 02:30', '2024-11-03 01:30', '2012-06-01 12:00 MSK', '2020-06-01 12:00 MSK', '1800-01-01 LMT',
  '2024-07-01 12:00 europe/paris', '2024-07-01 12:00 utc+3', '2024-07-01 23:59:60 MET DST', '2700-07-01 12:00',
  'epoch', '-infinity', '4714-11-25 BC', '294276-12-30 23:59:59.999999']) s;
SELECT s, s::time, s::timetz, s::timetz(0) FROM unnest(ARRAY[
  '24:00+00', '12:00 am pst', 'T040506.5-0330', 'allballs', '2024-07-01 04:05 America/New_York', '23:59:59.9+15:59:59']) s;
SELECT '2024-02-30'::date;
SELECT '25/3/2024'::date;
SELECT '5874898-01-01'::date;
SELECT '294277-01-01'::timestamp;
SELECT '2024-01-01 13:00 pm'::timestamp;
SELECT '2024-01-01 10:00+16'::timestamptz;
SELECT '2024-01-01 10:00 Mars/Olympus'::timestamptz;
SELECT '10:00 America/New_York'::timetz;
SELECT '24:00:01'::time;
SELECT '1999-12-31 23:59:59.5'::timestamp(0), '2000-01-01 00:00:00.5'::timestamp(0), '23:59:59.96'::time(1);

CREATE TABLE moments (t timestamptz);
INSERT INTO moments VALUES ('2024-07-04 05:06:07.89+00'), ('0044-03-15 12:00+00 BC'), ('12345-01-02 00:00+00');
SET DateStyle = 'SQL, DMY';
SET TimeZone = 'asia/kathmandu';
SELECT t, t::timestamp, t::date, '01/02/03'::date FROM moments;
SET DateStyle = 'Postgres, YMD';
SET TimeZone = -3.5;
SELECT t, t::timestamp, t::date, '01/02/03'::date FROM moments;
SHOW TimeZone;
SET DateStyle = German;
SET TimeZone = 'aest-10aedt,M10.1.0,M4.1.0/3';
SELECT t, t::timestamp, t::date, '01/02/03'::date FROM moments;
SHOW DateStyle;
SET TIME ZONE INTERVAL '+05:30' HOUR TO MINUTE;
SHOW TimeZone;
SET DateStyle = 'ISO, SQL';
SET TimeZone = 'Nowhere';

CREATE VIEW spans AS SELECT s, s::interval AS span FROM unnest(ARRAY[
  '0', '1 year 2 mons 3 days 04:05:06.7', '-1 mon +3 days -00:00:01', '1.55 years 1.7 weeks', '@ 1 min 1 sec ago',
  '1-2', '-3 4:05', '2:03.4', '1d2h', '1 millennium 2 ms 3 us', 'P1Y2M3DT4H5M6.5S', 'P0001-02-03T04:05:06',
  'PT-1.5H', '2562047788:00:54.775807', '-infinity']) s;
SELECT * FROM spans;
SET IntervalStyle = postgres_verbose;
SELECT * FROM spans;
SET IntervalStyle = sql_standard;
SELECT * FROM spans;
SET IntervalStyle = iso_8601;
SELECT * FROM spans;
SET IntervalStyle = postgres;
SELECT interval '17' month, interval '17 months' year, interval '1 2' day to hour, interval '1:02' minute to second,
  interval '1 2:03:04.567' day to minute, interval '-1.55' second(1), '1 2:03:04'::text::interval::interval hour;
SELECT interval '1 day 2 days';
SELECT interval '1-12';
SELECT interval '2147483648 days';
SELECT interval '178956971 years';
