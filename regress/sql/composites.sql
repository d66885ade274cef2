CREATE TYPE spot AS (x int, y numeric(4, 1), label text);
CREATE TYPE leg AS (origin spot, stops spot[]);
CREATE TABLE trip (id int, at spot UNIQUE, l leg);
INSERT INTO trip VALUES (1, (1, 2.25, 'a b'), ((0, 0, ''), ARRAY[(1, 1, 'q"')::spot])), (2, '(1,,)', NULL), (3, '(0,9,z)', '(,{})'), (4, NULL, NULL);
INSERT INTO trip (id, at.x, at.label) VALUES (5, 7, 'part');
INSERT INTO trip VALUES (6, '(0,9.0,z)');
\set VERBOSITY sqlstate
INSERT INTO trip VALUES (6, (1, 2));
\set VERBOSITY default
INSERT INTO trip VALUES (6, '(1,2)');
INSERT INTO trip VALUES (6, '(1,2,3,4)');
UPDATE trip SET at.y = 5, l.origin.x = 8 WHERE id = 5;
SELECT * FROM trip ORDER BY at;
SELECT (at).*, (l).stops[1].label, at IS NULL, at IS NOT NULL, to_jsonb(l) FROM trip ORDER BY id;
SELECT id, rank() OVER (ORDER BY at DESC), lag(at) OVER (ORDER BY id), count(*) OVER (PARTITION BY l) FROM trip ORDER BY id;
SELECT id FROM trip WHERE at = '(0,9,z)'::spot OR at > (6, 0, '')::spot ORDER BY 1;
SELECT * FROM unnest(ARRAY[(1, 1, 'u'), NULL]::spot[]);
SELECT * FROM json_populate_record(NULL::spot, '{"x": 3, "label": "j"}');
SELECT (at).z FROM trip;
SELECT * FROM spot;
INSERT INTO spot VALUES (1);
CREATE VIEW labels AS SELECT id, (at).label, (at).y FROM trip;
ALTER TYPE spot ADD ATTRIBUTE z int;
INSERT INTO trip VALUES (6, '(0,9.0,z,)');
ALTER TYPE spot ADD ATTRIBUTE z int;
ALTER TYPE spot ADD ATTRIBUTE again leg;
\set VERBOSITY sqlstate
ALTER TYPE spot ALTER ATTRIBUTE x TYPE bigint;
\set VERBOSITY default
ALTER TYPE spot ALTER ATTRIBUTE w TYPE bigint;
ALTER TYPE spot RENAME ATTRIBUTE label TO name;
SELECT * FROM labels ORDER BY id;
ALTER TABLE trip DROP CONSTRAINT trip_at_key;
ALTER TYPE spot DROP ATTRIBUTE y;
DROP VIEW labels;
ALTER TYPE spot DROP ATTRIBUTE x, DROP ATTRIBUTE IF EXISTS w, ADD ATTRIBUTE x text;
SELECT * FROM trip ORDER BY id;
CREATE TYPE loose AS (a int);
ALTER TYPE loose ALTER ATTRIBUTE a TYPE text;
ALTER TYPE loose RENAME TO tight;
CREATE SCHEMA shelf;
ALTER TYPE tight SET SCHEMA shelf;
SELECT ROW('t')::shelf.tight;
COMMENT ON TYPE spot IS 'a place';
COMMENT ON COLUMN spot.y IS 'north';
SELECT typname, typtype, relkind, relnatts, obj_description(t.oid, 'pg_type'), col_description(c.oid, 2)
FROM pg_type t JOIN pg_class c ON c.oid = typrelid AND reltype = t.oid WHERE typnamespace = 'public'::regnamespace ORDER BY 1;
SELECT udt_name, attribute_name, ordinal_position, data_type, attribute_udt_name FROM information_schema.attributes ORDER BY 1, 3;
SELECT user_defined_type_name FROM information_schema.user_defined_types ORDER BY 1;
SELECT refobjid::regtype, objsubid FROM pg_depend WHERE objid = 'trip'::regclass AND refclassid = 'pg_type'::regclass ORDER BY 2;
CREATE TYPE spot AS (a int);
CREATE TYPE twice AS (a int, a int);
CREATE TYPE vague AS (a record);
ALTER TYPE trip ADD ATTRIBUTE a int;
ALTER TABLE spot ADD a int;
DROP TABLE spot;
TRUNCATE spot;
\set VERBOSITY sqlstate
CREATE INDEX ON spot (y);
\set VERBOSITY default
-- A table's row type.
CREATE TABLE item (id int, name text);
CREATE TABLE history (old item);
INSERT INTO item VALUES (1, 'one');
INSERT INTO history SELECT item FROM item;
ALTER TABLE item ADD more int;
ALTER TABLE item ADD filled int DEFAULT 1;
ALTER TABLE item ALTER id TYPE text;
ALTER TABLE item ADD self item[];
SELECT (old).*, old FROM history;
\set VERBOSITY sqlstate
DROP TABLE item;
\set VERBOSITY default
DROP TYPE leg;
DROP TYPE leg CASCADE;
DROP SCHEMA shelf CASCADE;
-- A vector is an element, not a dimension.
SELECT ARRAY(SELECT v::int2vector FROM unnest('{1 2,3}'::text[]) v);
