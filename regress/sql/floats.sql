-- real and double precision: shortest output, range errors and mathematics.
\pset null '∅'
SELECT x::float8 FROM unnest('{0,-0,0.0001,0.00001,1e14,1e15,1e23,5e-324,1.7976931348623157e308,0x1.8p1, inf,-nan}'::text[]) x;
SELECT x::float4 FROM unnest('{0.1,0.0001,100000,1000000,16777217,33554448,1e-45,3.4028235e38}'::text[]) x;
SELECT '1e309'::float8;
SELECT '1e-46'::float4;
SELECT '1_0'::float8;
SET extra_float_digits = 0;
SELECT 0.1::float8 + 0.2, 1 / 3::float4, 1e15::float8, 1234567::float4;
RESET extra_float_digits;

CREATE TABLE specials (x float8);
INSERT INTO specials VALUES ('-inf'), (-1.5), ('-0'), (2.5), ('inf'), ('nan'), (NULL);
SELECT x, x = 'nan', x < 'inf', x >= 0, x + 1, x * 0, 1 / (x + 10), round(x), ceil(x), floor(x), trunc(x), sign(x), abs(x), x::numeric
  FROM specials ORDER BY specials.x;
SELECT 1e308::float8 * 10;
SELECT 1e-308::float8 / 1e100;
SELECT 3e38::float4 + 3e38::float4;
SELECT 1::float8 / 0;
SELECT 1e39::float8::float4;
SELECT 'nan'::float8::int;
SELECT 2.5::float8::int, 3.5::float8::int, 0.1::float4::float8, 0.1::float4::numeric, (1 / 3::float8)::numeric, 0.1::float4 = 0.1::float8;

SELECT sqrt(2::float8), cbrt(27), |/ 9, ||/ 8, exp(0::float8), ln(1::float8), log(1000::float8), 2 ^ 10, power(-8, 3), 0 ^ 0, pi();
SELECT round(exp(1::float8)::numeric, 12), round(sin(1)::numeric, 12), round(atan2(1, 2)::numeric, 12), round(erf(1)::numeric, 12), gamma(5);
SELECT a, sind(a), cosd(a + 30), tand(a * 1.5), cotd(a * 1.5) FROM unnest('{30,90,-150,-270}'::float8[]) a;
SELECT asind(0.5), acosd(-0.5), atand(1), atan2d(-1, -1), degrees(pi()), radians(180);
SELECT sqrt(-1::float8);
SELECT ln(0::float8);
SELECT log(-1::float8);
SELECT exp(710::float8);
SELECT exp(-750::float8);
SELECT 0 ^ -1;
SELECT (-8)::float8 ^ 0.5;
SELECT asin(2);
SELECT sin('inf');
SELECT x, width_bucket(x, 0, 10, 4), width_bucket(x, 10, 0, 4), width_bucket(x::numeric, 0, 10, 4)
  FROM unnest('{-1,0,2.5,9.99,10,inf}'::float8[]) x;
SELECT width_bucket(1::float8, 2, 2, 4);

-- A seed gives PostgreSQL's numbers.
SELECT setseed(0.25);
SELECT random() FROM generate_series(1, 3);
SELECT random(1, 100);
SELECT random(-1e18::int8, 1e18::int8);
SELECT random(0, 1.000);
SELECT random(-1e30, 1.0000001);
SELECT round(random_normal(10, 2)::numeric, 10);
SELECT setseed(2);
SELECT random(2, 1);
