-- to_char, to_number, to_date and to_timestamp.
\set VERBOSITY terse
SET DateStyle = ISO;
SELECT f, array_agg(to_char(n, f) ORDER BY n) FROM unnest('{-485.8,-0.004,0,0.5,12,1234.567,NaN}'::numeric[]) n, unnest(ARRAY[
  '999', '9,999.99', '0000D00', 'FM990.90', 'FM9.99', 'S999', '999.9S', 'MI9999', '9999PL', 'SG9999', '9999PR', 'FM9999PR',
  '9999V99', '9.99EEEE', 'FMRN', '"No. "9 9 9']) f GROUP BY f ORDER BY f;
SELECT to_char(112, '999th'), to_char(22::bigint, 'FM99TH'), to_char(1234.567::real, '9999.9999'), to_char(0.1::float8, '0.99999999999999999');
SELECT to_char(1, '9.9.9');
SELECT to_char(1, 'S9MI');
SELECT s, to_number(s, f) FROM (VALUES ('12,454.8-', '99G999D9S'), ('<1.25>', '9.9PR'), ('$ 42', 'L99'), ('mcmxciv', 'RN'), ('1234', '99V99')) v(s, f);
SELECT to_number('abc', '999');

SELECT f, to_char(timestamptz '2021-01-03 17:06:07.089', f), to_char(timestamp '0044-03-15 00:00 BC', f) FROM unnest(ARRAY[
  'YYYY-MM-DD HH24:MI:SS.US', 'Day, DD Month Y,YYY', 'FMDay FMDDth mon YY a.d.', 'HH12 pm MS FF1 SSSS', 'IYYY-"W"IW-ID IDDD',
  'DDD D W WW Q CC J RM', 'TZ tz TZH:TZM OF', '"Q\""Q']) f;
SELECT to_char(interval '1 year 2 mons 3 days 100:05:06', 'YYYY MM DD HH24 HH12 MI SS'), to_char(interval '-01:02', 'HH24:MI'),
  to_char(timestamp 'infinity', 'YYYY') IS NULL;
SELECT to_char(interval '1 day', 'Day');
SELECT s, to_date(s, f), to_timestamp(s, f) FROM (VALUES
  ('05 Dec 2000', 'DD Mon YYYY'), ('20240325101112', 'YYYYMMDDHH24MISS'), ('2000    JUN', 'YYYY/MON'), ('69-1-2 12:30 am', 'YY-MM-DD HH:MI AM'),
  ('2020-53-7', 'IYYY-IW-ID'), ('2024 060', 'YYYY DDD'), ('44 BC', 'YYYY BC'), ('21 05', 'CC YY'), ('2451187', 'J'),
  ('2024 10:00:01.25 -03:30', 'YYYY HH24:MI:SS.MS TZH:TZM'), ('2024 10 CET', 'YYYY HH24 TZ'), ('2, 024 3rd', 'Y,YYY DDth')) v(s, f);
SELECT to_date('2023-02-29', 'YYYY-MM-DD');
SELECT to_date('2023-xx', 'YYYY-MM');
SELECT to_date('202', 'YYYYMM');
SELECT to_date('2023 5', 'YYYY IW');
SELECT to_timestamp('13', 'HH');
