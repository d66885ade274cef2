-- The values, scales and errors of each family of aggregates.
\set VERBOSITY terse
SET IntervalStyle = postgres;
CREATE TABLE v (g int, i int, b bigint, n numeric, r real, f float8, s interval, t text);
INSERT INTO v VALUES
  (1, 1, 9223372036854775807, 1.0, 0.1, 1, '1 mon', 'b'), (1, 2147483647, 9223372036854775807, 1.00, 0.2, 1e20, '30 days', ''),
  (1, -6, -5, 1e30, 0.3, -1e20, '-1 hour', 'a'), (1, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (2, 4, 4, 2.500, '-0', '-0', 'infinity', 'z'), (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (4, 7, 1, 'Infinity', 'NaN', 'Infinity', '1 day', 'x'), (4, 7, 2, 3, 1, 2, '1 sec', 'x');
SELECT g, count(*), count(i), sum(i), sum(b), sum(n), sum(r), sum(f), sum(s) FROM v GROUP BY g ORDER BY g;
SELECT g, avg(i), avg(b), avg(n), avg(r), avg(f), avg(s) FROM v GROUP BY g ORDER BY g;
SELECT g, min(i), min(n), max(r), min(f), max(s), min(t), max(ARRAY[n]), min(ROW(t, i)) FROM v GROUP BY g ORDER BY g;
SELECT g, var_samp(i), stddev_pop(b), stddev(n), var_pop(r), stddev_samp(f) FROM v GROUP BY g ORDER BY g;
SELECT g, bool_and(i > 0), bool_or(i > 5), every(i < 9), bit_and(i), bit_or(i), bit_xor(b), any_value(t) FROM v GROUP BY g ORDER BY g;
SELECT g, string_agg(t, i::text), string_agg(t::bytea, NULL), array_agg(n), array_agg(ARRAY[g, i]) FROM v GROUP BY g ORDER BY g;
SELECT g, regr_count(r, i), corr(r, i), covar_pop(r, i), covar_samp(r, i), regr_slope(r, i), regr_intercept(r, i) FROM v GROUP BY g ORDER BY g;
SELECT g, regr_r2(r, i), regr_avgx(r, i), regr_avgy(r, i), regr_sxx(r, i), regr_syy(r, i), regr_sxy(r, i) FROM v GROUP BY g ORDER BY g;
SELECT count(*), sum(n), avg(f), min(t), array_agg(i), string_agg(t, ','), var_pop(i), regr_count(f, f) FROM v WHERE false;
SELECT sum(x) FROM unnest('{1e308,1e308}'::float8[]) x;
SELECT sum(x) FROM unnest('{3e38,3e38}'::real[]) x;
SELECT avg(x) FROM unnest('{1e200,-1e200}'::float8[]) x;
SELECT sum(x) FROM unnest('{infinity,-infinity}'::interval[]) x;
SELECT array_agg(x) FROM (VALUES ('{1}'::int[]), ('{1,2}')) a(x);
SELECT array_agg(x) FROM (VALUES ('{1}'::int[]), (NULL)) a(x);

SELECT g, percentile_cont(0.3) WITHIN GROUP (ORDER BY i), percentile_cont(ARRAY[0.25, NULL, 1]) WITHIN GROUP (ORDER BY s DESC),
  percentile_disc(0.5) WITHIN GROUP (ORDER BY t), percentile_disc('{{0},{0.7}}'::float8[]) WITHIN GROUP (ORDER BY b),
  mode() WITHIN GROUP (ORDER BY i DESC) FROM v GROUP BY g ORDER BY g;
SELECT percentile_cont(1.5) WITHIN GROUP (ORDER BY i) FROM v;
SELECT rank(7) WITHIN GROUP (ORDER BY i DESC), dense_rank(8, 'x') WITHIN GROUP (ORDER BY i, t),
  percent_rank(NULL) WITHIN GROUP (ORDER BY n), cume_dist(7) WITHIN GROUP (ORDER BY i NULLS FIRST) FROM v;
SELECT rank(1) WITHIN GROUP (ORDER BY i), percent_rank(1) WITHIN GROUP (ORDER BY i), cume_dist(1) WITHIN GROUP (ORDER BY i),
  mode() WITHIN GROUP (ORDER BY i) FROM v WHERE false;
