-- PL/pgSQL.
\pset null (null)
CREATE TABLE account (id int PRIMARY KEY, owner text NOT NULL, balance numeric CHECK (balance >= 0));
INSERT INTO account VALUES (1, 'ann', 10), (2, 'bob', 20), (3, 'cy', 0);

-- Functions that only compute take many rows at once, each on its own path.
CREATE FUNCTION collatz(n bigint) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
DECLARE steps int := 0;
BEGIN
  WHILE n > 1 LOOP
    IF n % 2 = 0 THEN n := n / 2; ELSE n := 3 * n + 1; END IF;
    steps := steps + 1;
  END LOOP;
  RETURN steps;
END $$;
SELECT sum(collatz(g)), max(collatz(nullif(g, 7))) FROM generate_series(1, 300) g;
CREATE FUNCTION shapes(n int, OUT word text, OUT total int) LANGUAGE plpgsql AS $$
<<top>>
DECLARE step CONSTANT int NOT NULL := 2; same ALIAS FOR n;
BEGIN
  total := 0;
  <<outer_loop>>
  FOR i IN REVERSE same..1 BY step LOOP
    FOR j IN 1..i LOOP
      CONTINUE WHEN j = 2;
      CONTINUE outer_loop WHEN j > 4;
      EXIT outer_loop WHEN total > 20;
      total := total + j;
    END LOOP;
  END LOOP;
  CASE n WHEN 1, 2 THEN word := 'few'; WHEN 3 THEN RETURN; ELSE word := 'many'; END CASE;
  DECLARE step text := '!'; BEGIN word := word || step || top.step; END;
  CASE WHEN n < 50 THEN NULL; END CASE;
END $$;
SELECT g, shapes(g) FROM generate_series(0, 9) g;
SELECT shapes(g) FROM generate_series(48, 51) g;
CREATE FUNCTION inverse(n int) RETURNS numeric LANGUAGE plpgsql AS $$
BEGIN
  IF n = 3 THEN RAISE 'three is %', n USING ERRCODE = 'P0099', HINT = 'Try four.'; END IF;
  IF n <> 5 THEN RETURN 10 / n; END IF;
END $$;
SELECT inverse(g) FROM generate_series(0, 4) g;
SELECT inverse(g) FROM generate_series(1, 5) g;
SELECT inverse(g) FROM generate_series(4, 6) g;
CREATE FUNCTION fib(n int) RETURNS int LANGUAGE plpgsql AS 'BEGIN IF n < 2 THEN RETURN n; END IF; RETURN fib(n - 1) + fib(n - 2); END';
SELECT fib(15);
CREATE FUNCTION first_of(list anyarray) RETURNS anyelement LANGUAGE plpgsql AS $$
DECLARE result ALIAS FOR $0;
BEGIN
  FOREACH result IN ARRAY list LOOP EXIT WHEN result IS NOT NULL; END LOOP;
  RETURN result;
END $$;
SELECT first_of(ARRAY[NULL, 2]), first_of(ARRAY['a']);

-- Variables of every shape.
DO $$
DECLARE
  a account%ROWTYPE; r record; name account.owner%TYPE; list int[]; pair int[]; doc jsonb := '{}';
  short varchar(3); n int; d date := '2020-01-02';
BEGIN
  SELECT * INTO a FROM account WHERE id = 1;
  a.balance := a.balance + 1;
  SELECT id, owner INTO n, name FROM account ORDER BY id DESC;
  list[2] := 5; list[3] := n; doc['k'] := '1';
  RAISE NOTICE '% % % % % %%', a, name, list, doc, FOUND;
  SELECT 1 AS x, 'y' AS y INTO r;
  r.x := 7;
  RAISE NOTICE '% % %', r, r.y, to_json(r);
  r := a;
  RAISE NOTICE '%', r.owner;
  SELECT * INTO a FROM account WHERE false;
  RAISE NOTICE '% % %', a, a IS NULL, FOUND;
  FOREACH pair SLICE 1 IN ARRAY ARRAY[[1, 2], [3, 4]] LOOP RAISE NOTICE '%', pair; END LOOP;
  n := '12'::text; name := 3.5; n := n + 0.6;
  RAISE INFO '% % % %', n, name, d + 1, NULL;
  RAISE WARNING USING MESSAGE = 'mind', DETAIL = 'the gap';
  RAISE DEBUG 'unseen';
  name := 'long text'; short := name;
END $$;

-- Handlers undo their block, and keep the variables.
CREATE FUNCTION withdraw(who int, amount numeric) RETURNS text LANGUAGE plpgsql AS $$
DECLARE left_over numeric; state text; message text; name text; count bigint;
BEGIN
  UPDATE account SET owner = upper(owner) WHERE id = who;
  GET DIAGNOSTICS count = ROW_COUNT;
  UPDATE account SET balance = balance - amount WHERE id = who RETURNING balance INTO STRICT left_over;
  ASSERT left_over <> 13, 'unlucky';
  RETURN left_over;
EXCEPTION
  WHEN no_data_found OR too_many_rows THEN RETURN SQLSTATE || ' ' || SQLERRM;
  WHEN integrity_constraint_violation THEN
    GET STACKED DIAGNOSTICS state = RETURNED_SQLSTATE, message = MESSAGE_TEXT, name = CONSTRAINT_NAME;
    RETURN concat_ws(' ', count, state, name);
  WHEN OTHERS THEN RAISE;
END $$;
SELECT withdraw(1, 4), withdraw(3, 1), withdraw(9, 1);
SELECT withdraw(2, 7);
SELECT * FROM account ORDER BY id;
DO $$
BEGIN
  FOR i IN 1..4 LOOP
    BEGIN
      INSERT INTO account VALUES (i + 1, 'new', 0);
      CREATE TEMP TABLE scratch (n int);
      SET LOCAL application_name = 'inside';
      RAISE division_by_zero;
    EXCEPTION WHEN unique_violation THEN RAISE NOTICE 'taken %', i;
      WHEN SQLSTATE '22012' THEN RAISE NOTICE '% %', to_regclass('scratch'), current_setting('application_name') = 'inside';
    END;
  END LOOP;
END $$;

-- Sets, dynamic statements and cursors.
CREATE FUNCTION owners(least_id int) RETURNS TABLE (id int, owner text) LANGUAGE plpgsql AS $$
DECLARE r record;
BEGIN
  RETURN QUERY SELECT a.id, a.owner FROM account a WHERE a.id >= least_id ORDER BY 1;
  FOR r IN EXECUTE format('SELECT * FROM %I WHERE id < $1 ORDER BY id', 'account') USING least_id LOOP
    id := -r.id; owner := r.owner;
    RETURN NEXT;
  END LOOP;
  RETURN QUERY EXECUTE 'SELECT $1, $2' USING 0, 'none'::text;
  FOR id, owner IN SELECT 8, 'eight' LOOP RETURN NEXT; END LOOP;
END $$;
SELECT * FROM owners(2);
CREATE FUNCTION squares(n int) RETURNS SETOF bigint LANGUAGE plpgsql AS 'BEGIN FOR i IN 1..n LOOP RETURN NEXT i * i; END LOOP; END';
SELECT count(*), sum(s) FROM squares(3000) s;
CREATE FUNCTION richest() RETURNS account STABLE LANGUAGE plpgsql AS $$
DECLARE c CURSOR (least_balance int) FOR SELECT * FROM account WHERE balance >= least_balance ORDER BY balance DESC; a account;
BEGIN
  FOR r IN c(least_balance := 1) LOOP RAISE NOTICE '%', r.owner; END LOOP;
  OPEN c(0); FETCH c INTO a; CLOSE c;
  RETURN a;
END $$;
SELECT * FROM richest();
CREATE FUNCTION browse(c refcursor) RETURNS refcursor LANGUAGE plpgsql AS $$
DECLARE n int; other refcursor;
BEGIN
  OPEN other FOR EXECUTE 'SELECT $1 + 1' USING 4;
  FETCH other INTO n;
  OPEN c SCROLL FOR SELECT g FROM generate_series(1, n) g;
  FETCH LAST FROM c INTO n; MOVE BACKWARD 3 FROM c; FETCH RELATIVE -1 FROM c INTO n;
  EXECUTE 'SELECT $1 * 2' INTO STRICT n USING n;
  PERFORM 1 WHERE n = 2;
  RAISE NOTICE '% %', n, FOUND;
  RETURN c;
END $$;
BEGIN;
SELECT browse('rest');
FETCH ALL FROM rest;
COMMIT;

-- A procedure ends transactions.
CREATE TABLE batch (n int);
CREATE PROCEDURE fill(INOUT done int) LANGUAGE plpgsql AS $$
DECLARE r record;
BEGIN
  FOR r IN SELECT g FROM generate_series(1, 4) g LOOP
    INSERT INTO batch VALUES (r.g);
    IF r.g % 2 = 0 THEN COMMIT; done := done + 1; ELSE ROLLBACK AND CHAIN; END IF;
  END LOOP;
END $$;
CALL fill(0);
DO $$ DECLARE n int := 10; BEGIN CALL fill(n); RAISE NOTICE '%', n; INSERT INTO batch VALUES (99); RAISE 'stop'; END $$;
SELECT * FROM batch ORDER BY n;
BEGIN;
CALL fill(0);
ROLLBACK;

-- A statement follows the tables that it names.
CREATE FUNCTION through_temp(v anyelement) RETURNS text LANGUAGE plpgsql AS $$
DECLARE result text;
BEGIN
  CREATE TEMP TABLE passing AS SELECT v AS kept;
  SELECT kept INTO result FROM passing;
  DROP TABLE passing;
  RETURN result;
END $$;
SELECT through_temp(g), through_temp(g * 0.5) FROM generate_series(1, 2) g;
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.at := now(); RETURN NEW; END';

\set VERBOSITY sqlstate
SELECT stamp();
DO $$ DECLARE id int := 1; BEGIN PERFORM id FROM account; END $$;
DO $$ #variable_conflict use_variable
DECLARE id int := 0; BEGIN PERFORM 1 / id FROM account; END $$;
DO $$ DECLARE n int NOT NULL := 1; BEGIN n := NULL; END $$;
DO $$ DECLARE n CONSTANT int := 1; BEGIN n := 2; END $$;
DO $$ DECLARE n no_such_type; BEGIN END $$;
DO $$ DECLARE r record; BEGIN RAISE NOTICE '%', r.x; END $$;
DO $$ DECLARE r record; BEGIN SELECT 1 AS a INTO r; r.b := 1; END $$;
DO $$ DECLARE n int; BEGIN SELECT id INTO STRICT n FROM account; END $$;
DO $$ DECLARE n int; BEGIN n := id FROM account; END $$;
DO $$ DECLARE n int; BEGIN UPDATE account SET id = id RETURNING id INTO n; END $$;
DO $$ BEGIN SELECT 1; END $$;
DO $$ BEGIN RAISE; END $$;
DO $$ BEGIN RAISE '% %', 1; END $$;
DO $$ BEGIN EXECUTE NULL; END $$;
DO $$ BEGIN EXECUTE 'COMMIT'; END $$;
DO $$ BEGIN COPY account TO STDOUT; END $$;
DO $$ BEGIN VACUUM account; END $$;
DO $$ BEGIN FOR i IN 1..NULL LOOP END LOOP; END $$;
DO $$ BEGIN FOR i IN 1..2 BY 0 LOOP END LOOP; END $$;
DO $$ DECLARE n int; BEGIN FOREACH n IN ARRAY NULL::int[] LOOP END LOOP; END $$;
DO $$ DECLARE c refcursor; BEGIN CLOSE c; END $$;
DO $$ BEGIN COMMIT; EXCEPTION WHEN division_by_zero THEN NULL; END $$;
DO $$ BEGIN CALL fill(1); END $$;
DO $$ BEGIN EXIT; END $$;
DO LANGUAGE sql 'SELECT 1';
DO LANGUAGE cobol '';
SET statement_timeout = 50;
DO $$ BEGIN LOOP BEGIN NULL; EXCEPTION WHEN OTHERS THEN NULL; END; END LOOP; END $$;
SELECT collatz(g) FROM generate_series(1, 100000000) g ORDER BY 1 LIMIT 1;
