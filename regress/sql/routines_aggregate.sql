-- CREATE AGGREGATE, and the functions behind operators.
\pset null (null)
CREATE TABLE reading (k int, v int);
INSERT INTO reading SELECT g % 3, nullif(g, 4) FROM generate_series(1, 9) g;
CREATE AGGREGATE product(numeric) (sfunc = numeric_mul, stype = numeric, combinefunc = numeric_mul, parallel = safe);
CREATE AGGREGATE tally(*) (sfunc = int8inc, stype = bigint, initcond = '0');
CREATE AGGREGATE old_sum (basetype = int4, sfunc1 = int4_sum, stype1 = int8);
CREATE AGGREGATE mean(float8) (sfunc = float8_accum, stype = float8[], finalfunc = float8_avg, combinefunc = float8_combine, initcond = '{0,0,0}');
CREATE AGGREGATE spread(float8) (sfunc = float8_accum, stype = float8[], finalfunc = float8_var_samp, initcond = '{0,0,0}');
CREATE AGGREGATE top(int) (sfunc = int4larger, stype = int);
CREATE AGGREGATE gather(anycompatible) (sfunc = array_append, stype = anycompatiblearray, initcond = '{}');
CREATE FUNCTION keep_first(anyelement, anyelement) RETURNS anyelement IMMUTABLE STRICT LANGUAGE sql AS 'SELECT $1';
CREATE AGGREGATE first(anyelement) (sfunc = keep_first, stype = anyelement);
SELECT k, product(v), tally(*), old_sum(v), mean(v), spread(v), top(v), gather(v ORDER BY v DESC), first(v::text ORDER BY v),
  tally(*) FILTER (WHERE v > 5), old_sum(DISTINCT v / 5)
FROM reading GROUP BY ROLLUP (k) ORDER BY k;
SELECT product(v), tally(*), mean(v), gather(v) FROM reading WHERE false;
SELECT g % 2, mean(g), tally(*), first(g) FROM generate_series(1, 20000) g GROUP BY 1 ORDER BY 1;

CREATE FUNCTION take(s text, v int) RETURNS text LANGUAGE plpgsql AS $$BEGIN RETURN s || '+' || coalesce(v, 0); END$$;
CREATE FUNCTION give(s text, v int) RETURNS text LANGUAGE plpgsql AS $$BEGIN RETURN s || '-' || v; END$$;
CREATE FUNCTION closed(s text, v int) RETURNS text RETURN s || '.';
CREATE AGGREGATE trail(int) (sfunc = take, stype = text, initcond = 'p', finalfunc = closed, finalfunc_extra,
  msfunc = take, minvfunc = give, mstype = text, minitcond = 'm', mfinalfunc_modify = read_only, sspace = 8);
SELECT v, trail(v) OVER (ORDER BY k, v ROWS 1 PRECEDING), top(v) OVER (ORDER BY k, v ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING),
  gather(v) OVER (PARTITION BY k ORDER BY v), product(v) OVER (ORDER BY k, v GROUPS 2 PRECEDING EXCLUDE CURRENT ROW)
FROM reading ORDER BY k, v;
SELECT aggfnoid, aggtransfn, aggfinalfn, aggcombinefn, aggminvtransfn, aggtranstype::regtype, agginitval
FROM pg_aggregate WHERE aggfnoid::oid > 16383 ORDER BY aggfnoid::text;
ALTER AGGREGATE tally(*) RENAME TO how_many;
DROP AGGREGATE how_many(*), top(int);
DROP FUNCTION give;

SELECT int4pl(1, 2), textcat('a', 'b'), booleq(true, false), int4um(3), date_mii('2020-01-02', 1), text_smaller('b', 'a'),
  int8dec(1), float8send(0.5), jsonb_delete('{"a": 1}', 'a'), float8_combine('{1,2,0}', '{1,4,0}');
\set VERBOSITY sqlstate
SELECT int8inc(9223372036854775807);
CREATE AGGREGATE bad(int) (sfunc = int4pl);
CREATE AGGREGATE bad(int) (stype = int);
CREATE AGGREGATE bad(int) (sfunc = nothing, stype = int);
CREATE AGGREGATE bad(int) (sfunc = int4eq, stype = int);
CREATE AGGREGATE bad(int) (sfunc = int4pl, stype = int, initcond = 'x');
CREATE AGGREGATE bad(int) (sfunc = int84pl, stype = bigint);
CREATE AGGREGATE bad(int) (sfunc = int4pl, stype = anyelement);
CREATE AGGREGATE bad(int) (sfunc = int4pl, stype = int, msfunc = int4pl);
CREATE AGGREGATE bad(int) (sfunc = int4pl, stype = int, msfunc = int4pl, mstype = int);
CREATE AGGREGATE bad(int) (sfunc = int4pl, stype = int, msfunc = take, minvfunc = give, mstype = text);
CREATE AGGREGATE bad (sfunc = int4pl, stype = int);
CREATE AGGREGATE mean(float8) (sfunc = float8pl, stype = float8);
DROP FUNCTION mean(float8);
ALTER FUNCTION mean(float8) STRICT;
