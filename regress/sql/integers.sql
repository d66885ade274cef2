-- The integer types and boolean: input, arithmetic at the edges, bit operators and casts.
\pset null '∅'
SELECT ' +12 '::int2, '1_000'::int4, '-0x8000'::int2, '0o17'::int8, '0b101'::int4, '-9223372036854775808'::int8;
SELECT '32768'::int2;
SELECT '1__0'::int4;
SELECT '9223372036854775808'::int8;
SELECT ''::int4;
SELECT 'tr'::bool, ' OFF '::bool, 'y'::bool, '0'::bool, 2::bool, true::int, true::text, false || '';
SELECT 'o'::bool;

CREATE TABLE pairs (a int8, b int8);
INSERT INTO pairs VALUES (7, 2), (-7, 2), (7, -2), (4294967295, 7), (4294967296, 7), (3037000499, 3037000499),
  (NULL, 0), (9223372036854775807, NULL), (-9223372036854775807, -1);
SELECT a, b, a + b, a * b, a / b, a % b, a / 7, a % 7, -a, abs(a), a & b, a | b, a # b, ~a, gcd(a, b) FROM pairs ORDER BY a, b;
SELECT a + 1 FROM pairs;
SELECT a - 2 FROM pairs;
SELECT a * a FROM pairs;
SELECT 1 / b FROM pairs;
SELECT a::int4 FROM pairs;
SELECT (a - 1) / b FROM pairs WHERE b = -1;
SELECT (a - 1) % b FROM pairs WHERE b = -1;
SELECT 32767::int2 + 1::int2;
SELECT 32767::int2 + 1, pg_typeof(1::int2 * 1::int8), 46340 * 46340;
SELECT 46341 * 46341;
SELECT abs((-32768)::int2);
SELECT (-2147483648)::int4 / -1;
SELECT 1 << 31, 1 << 33, -8 >> 1, 1::int2 << 15, 1::int8 << 63, lcm(4, -6), lcm(0, 0), mod(-7, 3);
SELECT lcm(2147483647, 2);
SELECT to_hex(-1), to_hex(255::int8), to_bin(5), to_oct(-1::int8), 258::int2::bytea, '\xffff'::bytea::int2, '\xffff'::bytea::int4;

SELECT * FROM generate_series(9223372036854775805, 9223372036854775807, 2);
SELECT * FROM generate_series(3, -3, -3);
SELECT count(*), sum(i), max(i) FROM generate_series(1, 8193) i;
SELECT count(*) FROM generate_series(1, NULL::int);
SELECT * FROM generate_series(1, 2, 0);
SELECT num_nulls(1, NULL, 'a'::text), num_nonnulls(VARIADIC ARRAY[1, NULL, 3]), num_nulls(VARIADIC NULL::int[]);
