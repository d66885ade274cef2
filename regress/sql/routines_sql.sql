-- Functions and procedures in SQL.
\pset null (null)
CREATE TABLE item (id int PRIMARY KEY, name text, price numeric);
INSERT INTO item VALUES (1, 'nut', 0.5), (2, 'bolt', 1.25), (3, 'cog', NULL);
CREATE FUNCTION plus(a int, b int DEFAULT 10) RETURNS int IMMUTABLE STRICT LANGUAGE sql AS 'SELECT a + b';
CREATE FUNCTION plus(a text, b text) RETURNS text RETURN a || b;
SELECT plus(1), plus(1, 2), plus(b => 5, a => 1), plus(NULL::int), plus('a', 'b'), plus(id, id) FROM item;
CREATE FUNCTION lenient(a int) RETURNS int STRICT LANGUAGE sql AS 'SELECT coalesce(a, 7)';
SELECT lenient(nullif(id, 2)) FROM item;
CREATE FUNCTION total(VARIADIC n numeric[]) RETURNS numeric LANGUAGE sql AS 'SELECT sum(x) FROM unnest(n) x';
SELECT total(1, 2.5), total(VARIADIC ARRAY[3, 4]);
CREATE FUNCTION twice(anyelement) RETURNS anyarray LANGUAGE sql AS 'SELECT ARRAY[$1, $1]';
SELECT twice(1), twice('a'::text), twice(1.5);
CREATE FUNCTION split(n int, OUT half int, OUT rest int) LANGUAGE sql AS 'SELECT n / 2, n % 2';
SELECT split(7), (split(9)).half, s.* FROM split(5) s;
CREATE FUNCTION dearer(least_price item.price%TYPE) RETURNS SETOF item STABLE ROWS 5 LANGUAGE sql
  AS 'SELECT * FROM item WHERE price > least_price ORDER BY id';
SELECT * FROM dearer(0) WITH ORDINALITY;
SELECT i.id, d.name FROM item i LEFT JOIN LATERAL dearer(i.price) d ON true ORDER BY 1;
SELECT dearer(1);
CREATE FUNCTION listing(n int) RETURNS TABLE (id int, label text) STABLE
BEGIN ATOMIC SELECT i.id, upper(i.name) FROM item i WHERE i.id <= n ORDER BY 1; END;
SELECT * FROM listing(2);
CREATE FUNCTION label(item) RETURNS text LANGUAGE sql AS $$SELECT $1.name || '!'$$;
SELECT i.label, label(i) FROM item i;
CREATE FUNCTION anything() RETURNS record LANGUAGE sql AS $$SELECT 1, 'x'::text$$;
SELECT * FROM anything() AS t (a int, b text);
CREATE FUNCTION fact(n int) RETURNS numeric LANGUAGE sql AS 'SELECT CASE WHEN n = 0 THEN 1 ELSE n * fact(n - 1) END';
SELECT fact(20);

-- Volatility decides what a function sees, and may do.
CREATE TABLE log (n bigint);
CREATE FUNCTION seen() RETURNS bigint VOLATILE LANGUAGE sql AS 'SELECT count(*) FROM log';
CREATE FUNCTION seen_before() RETURNS bigint STABLE LANGUAGE sql AS 'SELECT count(*) FROM log';
INSERT INTO log SELECT seen() * 10 + seen_before() FROM generate_series(1, 3) RETURNING n;
CREATE FUNCTION note(v int) RETURNS bigint LANGUAGE sql AS 'INSERT INTO log VALUES (v); SELECT count(*) FROM log';
SELECT note(g), seen_before() FROM generate_series(1, 2) g;
SELECT note(g) FROM generate_series(1, 1000) g LIMIT 1;
SELECT count(*) FROM log;
CREATE FUNCTION sneak() RETURNS void STABLE LANGUAGE sql AS 'DELETE FROM log';
SELECT sneak();
BEGIN READ ONLY;
SELECT note(1);
ROLLBACK;
CREATE FUNCTION touch(k int) RETURNS int LANGUAGE sql AS 'UPDATE item SET price = 9 WHERE id = k RETURNING id';
CREATE FUNCTION add_item(k int) RETURNS int LANGUAGE sql AS 'INSERT INTO item VALUES (k) RETURNING id';
INSERT INTO item VALUES (add_item(50));
CREATE FUNCTION drop_log() RETURNS int LANGUAGE sql AS 'DROP TABLE log; SELECT 1';
\set VERBOSITY sqlstate
SELECT drop_log() FROM log;
UPDATE item SET name = name || touch(id);
SELECT * FROM anything() AS t (a int, b int);
\set VERBOSITY default

-- Settings hold inside.
CREATE FUNCTION zone() RETURNS text SET timezone = 'Asia/Tokyo' SET search_path = public, pg_temp
  RETURN current_setting('timezone');
SELECT zone(), current_setting('timezone') = zone();
ALTER FUNCTION zone RESET timezone STABLE STRICT LEAKPROOF PARALLEL SAFE COST 3 SECURITY DEFINER;
SELECT current_setting('timezone') = zone();

CREATE PROCEDURE restock(k int, INOUT amount numeric, OUT label text) LANGUAGE sql
  AS 'UPDATE item SET price = price + amount WHERE id = k RETURNING price, name';
CALL restock(1, 2, NULL);
CALL plus(1, 2);
CALL nothing(1);

-- Tables and views use functions, and depend on them.
CREATE TABLE made (a int DEFAULT plus(1) CHECK (plus(a) < 100), b int GENERATED ALWAYS AS (plus(a, a)) STORED);
CREATE UNIQUE INDEX made_plus ON made (plus(a, 1));
CREATE VIEW sums AS SELECT plus(a), l.label FROM made, listing(1) l;
INSERT INTO made DEFAULT VALUES RETURNING *;
INSERT INTO made VALUES (95);
CREATE SCHEMA away;
ALTER FUNCTION plus(int, int) RENAME TO added;
ALTER ROUTINE added SET SCHEMA away;
COMMENT ON FUNCTION away.added IS 'adds';
SELECT pg_get_viewdef('sums'), obj_description('away.added'::regproc), 'away.added(int,int)'::regprocedure;
CREATE OR REPLACE FUNCTION away.added(a int, b int DEFAULT 20) RETURNS int IMMUTABLE RETURN a + b;
SELECT * FROM sums;
\set VERBOSITY terse
DROP FUNCTION away.added;
DROP TABLE item;
DROP FUNCTION away.added CASCADE;
\set VERBOSITY default

SELECT pg_get_functiondef(oid) FROM pg_proc WHERE proname IN ('zone', 'restock', 'listing', 'dearer', 'total', 'plus') ORDER BY proname;
SELECT proname, prokind, provolatile, pronargs, proargmodes, proargnames, provariadic, pg_function_is_visible(oid),
  pg_get_function_identity_arguments(oid), pg_get_function_result(oid)
FROM pg_proc WHERE pronamespace = 'public'::regnamespace ORDER BY 1;
SELECT routine_type, p.parameter_mode, p.parameter_name, p.data_type
FROM information_schema.routines r JOIN information_schema.parameters p USING (specific_name)
WHERE routine_name = 'restock' ORDER BY ordinal_position;

CREATE FUNCTION pg_temp.passing() RETURNS int RETURN 1;
SELECT pg_temp.passing();
DISCARD TEMP;
\set VERBOSITY sqlstate
SELECT pg_temp.passing();
CREATE FUNCTION plus(a text, b text) RETURNS text RETURN a;
CREATE OR REPLACE FUNCTION plus(a text, b text) RETURNS int RETURN 1;
CREATE OR REPLACE FUNCTION plus(x text, b text) RETURNS text RETURN b;
CREATE OR REPLACE FUNCTION split(n int, OUT half int, OUT other int) LANGUAGE sql AS 'SELECT 1, 2';
CREATE OR REPLACE PROCEDURE plus(a text, b text) LANGUAGE sql AS '';
CREATE FUNCTION bad() RETURNS int LANGUAGE sql AS 'SELECT now()';
CREATE FUNCTION bad() RETURNS int LANGUAGE sql AS 'SELECT 1, 2';
CREATE FUNCTION bad() RETURNS int LANGUAGE sql AS 'DELETE FROM log';
CREATE FUNCTION bad() RETURNS item LANGUAGE sql AS 'SELECT 1, 2';
CREATE FUNCTION bad() RETURNS int LANGUAGE sql AS 'SELECT missing';
CREATE FUNCTION bad(int) RETURNS int LANGUAGE sql AS 'SELECT $2';
CREATE FUNCTION bad() RETURNS int LANGUAGE cobol AS '';
CREATE FUNCTION bad() RETURNS int AS '';
CREATE FUNCTION bad() RETURNS int LANGUAGE sql;
CREATE FUNCTION bad() RETURNS int LANGUAGE plpgsql RETURN 1;
CREATE FUNCTION bad() RETURN 1;
CREATE FUNCTION bad() RETURNS anyelement LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION bad(anyelement) RETURNS int RETURN 1;
CREATE FUNCTION bad() RETURNS trigger LANGUAGE sql AS '';
CREATE FUNCTION bad(a int, a int) RETURNS int RETURN 1;
CREATE FUNCTION bad(a int = 1, b int) RETURNS int RETURN 1;
CREATE FUNCTION bad(OUT a int = 1) RETURN 1;
CREATE FUNCTION bad(OUT a int) RETURNS text RETURN 1;
CREATE FUNCTION bad(VARIADIC a int) RETURNS int RETURN 1;
CREATE FUNCTION bad(VARIADIC a int[], b int) RETURNS int RETURN 1;
CREATE FUNCTION bad() RETURNS int STABLE VOLATILE RETURN 1;
CREATE FUNCTION bad() RETURNS int ROWS 5 RETURN 1;
CREATE FUNCTION bad() RETURNS int COST 0 RETURN 1;
CREATE FUNCTION bad() RETURNS int SET no_such = 1 RETURN 1;
CREATE PROCEDURE bad() STRICT LANGUAGE sql AS '';
CREATE FUNCTION total(int) RETURNS int RETURN 1;
DROP FUNCTION total;
DROP FUNCTION total(text);
DROP PROCEDURE total(int);
DROP AGGREGATE total(int);
ALTER FUNCTION lenient RENAME TO total;
CREATE FUNCTION endless(n int) RETURNS int LANGUAGE sql AS 'SELECT endless(n + 1) + 1';
SELECT endless(1);
SET check_function_bodies = off;
CREATE FUNCTION later() RETURNS int LANGUAGE sql AS 'SELECT n FROM not_yet';
SELECT later();
\set VERBOSITY default
DROP FUNCTION IF EXISTS total(text), total(int), nothing;
