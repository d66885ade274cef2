-- numeric: scales of results, modifiers, and values on both sides of 64 and 128 bits.
\pset null '∅'
SELECT x::numeric FROM unnest('{.5,5.,-0.00,1_000.000_1,1.50e1,15e-3,0xff,+inf,nan}'::text[]) x;
SELECT '1e131072'::numeric;
SELECT '1.2.3'::numeric;
SELECT 12.345::numeric(5,2), -0.005::numeric(3,2), 1255::numeric(3,-1), 0.00123::numeric(2,4), 'nan'::numeric(2), 7::numeric(30,25);
SELECT 999.995::numeric(5,2);
SELECT 1::numeric(2,2);
SELECT 'inf'::numeric(5);
SELECT 1::numeric(1001);

CREATE TABLE amounts (a numeric, b numeric);
INSERT INTO amounts VALUES (1, 3), (2.50, -0.4), (0, 7.000), (10000, 9999), (0.0001, 12345.678), (9223372036854775807, 1),
  (170141183460469231731687303715884105727, 2), (-1e40, 3e20), ('nan', 1), ('inf', -2), (5, 'inf'), (NULL, 0);
SELECT a, b, a + b, a - b, a * b FROM amounts ORDER BY a;
SELECT a / b, a % b, div(a, b), a < b FROM amounts ORDER BY a;
SELECT -b, round(b, 1), round(b, -2), trunc(b), ceil(b), floor(b), sign(b), scale(b), min_scale(b), trim_scale(b), b::float8 FROM amounts ORDER BY a;
SELECT 1 / b FROM amounts;

-- A column of one scale is computed as integers, until a row overflows them.
CREATE TABLE prices (p numeric(19,2));
INSERT INTO prices VALUES (1.25), (-2.35), (NULL), (92233720368547758.07);
SELECT p + 0.01, p - 0.001, p * p, p % 0.2, round(p, 1), round(p, 4), abs(p), p > 1.249, p::int8, p::float8, p::float4 FROM prices ORDER BY prices.p;
SELECT floor(p), ceil(p), trunc(p), trunc(p, 1), trunc(p, 3), trunc(p, -1) FROM prices ORDER BY p;
SELECT p::numeric(10,1) FROM prices;
SELECT 'nan'::numeric::int;
SELECT 32767.5::int2;
SELECT 1e39::float4;

SELECT x, sqrt(x), ln(x), log(x) FROM unnest('{0.00001,0.95,1,2,1000,123456789.123}'::numeric[]) x;
SELECT x, exp(x), 2 ^ x, 1.05 ^ x FROM unnest('{-20,-0.5,0,1,12,50.5}'::numeric[]) x;
SELECT count(*), sum(round(1.01 ^ i::numeric, 4)), sum(round(log(2, i), 4)) FROM generate_series(1, 100) i;
SELECT log(2, 1024), (-2.0) ^ 3, 0.0 ^ 0, 10.0 ^ -3, 'inf'::numeric ^ -1, gcd(1.5, 0.25), lcm(1.5, 0.4), factorial(25);
SELECT sqrt(-1.0);
SELECT log(1, 2);
SELECT exp(6000.0);
SELECT 10.0 ^ 200000;
SELECT (-2.0) ^ 0.5;
SELECT * FROM generate_series(1, 2, 0.25);
SELECT * FROM generate_series(1, 'nan'::numeric);
