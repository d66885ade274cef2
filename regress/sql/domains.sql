CREATE DOMAIN score AS int DEFAULT 50 NOT NULL CHECK (VALUE >= 0) CONSTRAINT at_most CHECK (VALUE <= 100);
CREATE DOMAIN pass AS score CHECK (VALUE >= 40);
CREATE DOMAIN code AS varchar(4) COLLATE "C" CHECK (VALUE ~ '^[A-Z]+$');
CREATE DOMAIN pair AS int[] CHECK (cardinality(VALUE) = 2);
CREATE DOMAIN price AS numeric(6, 2);
CREATE DOMAIN moment AS timestamp;
CREATE TABLE exam (id int, s score, p pass, c code, two pair, cost price, at moment);
INSERT INTO exam (id) VALUES (1);
INSERT INTO exam VALUES (2, 7, 41, 'AB', '{1,2}', 1.005, '2024-01-01'), (3, 100, 100, 'ABCD  ', ARRAY[3, 4], 2, '2024-01-02');
INSERT INTO exam (s) VALUES (-1);
INSERT INTO exam (s) VALUES (NULL);
INSERT INTO exam (p) VALUES (101);
INSERT INTO exam (p) VALUES (39);
INSERT INTO exam (c) VALUES ('ABCDE');
INSERT INTO exam (c) VALUES ('ab');
UPDATE exam SET s = s + 1;
UPDATE exam SET two[3] = 1 WHERE id = 2;
UPDATE exam SET two[2] = 9 WHERE id = 2;
COPY exam (id, s) FROM stdin;
4	101
\.
\set VERBOSITY sqlstate
COPY exam (id, s) FROM stdin;
4	\N
\.
\set VERBOSITY default
COPY exam (id, s) FROM stdin;
4	60
\.
SELECT * FROM exam ORDER BY s;
SELECT pg_typeof(s), pg_typeof(s + 1), pg_typeof(coalesce(s, s)), pg_typeof(coalesce(s, p)), pg_typeof(ARRAY[s]), two[1], lower(c) FROM exam WHERE id = 2;
SELECT id, sum(s) OVER (ORDER BY s RANGE 10 PRECEDING), avg(cost) OVER (ORDER BY at RANGE '1 day' PRECEDING), lag(s) OVER (ORDER BY id) FROM exam ORDER BY id;
SELECT max(s), sum(p), string_agg(c, ',' ORDER BY c), json_agg(cost ORDER BY id) FROM exam;
SELECT a.id, b.s FROM exam a LEFT JOIN exam b ON b.s = a.id + 5 ORDER BY 1;
SELECT '{1,200}'::score[];
SELECT ARRAY[1, NULL]::score[];
SELECT 'ABCDE'::code, '{1,2}'::score[], pg_input_is_valid('200', 'score');
SELECT CASE WHEN id > 9 THEN (-id)::score END FROM exam WHERE id = 1;
-- Changes check what is stored.
ALTER DOMAIN score ADD CHECK (VALUE > 10);
ALTER DOMAIN score ADD CONSTRAINT big CHECK (VALUE > 10) NOT VALID;
ALTER DOMAIN score ADD CONSTRAINT big CHECK (VALUE > 11);
SELECT 5::score;
ALTER DOMAIN score VALIDATE CONSTRAINT big;
ALTER DOMAIN score VALIDATE CONSTRAINT score_not_null;
ALTER DOMAIN score RENAME CONSTRAINT big TO at_most;
ALTER DOMAIN score RENAME CONSTRAINT small TO x;
ALTER DOMAIN score RENAME CONSTRAINT big TO large;
COMMENT ON CONSTRAINT large ON DOMAIN score IS 'not yet';
SELECT conname, contype, convalidated, pg_get_constraintdef(oid), pg_get_expr(conbin, 0), obj_description(oid, 'pg_constraint')
FROM pg_constraint WHERE contypid IN ('score'::regtype, 'code'::regtype) ORDER BY 1;
DELETE FROM exam WHERE s < 10;
ALTER DOMAIN score VALIDATE CONSTRAINT large;
ALTER DOMAIN score DROP CONSTRAINT large;
ALTER DOMAIN score DROP CONSTRAINT large;
ALTER DOMAIN score DROP CONSTRAINT IF EXISTS large;
ALTER DOMAIN code SET NOT NULL;
ALTER DOMAIN score SET NOT NULL;
ALTER DOMAIN score DROP NOT NULL;
ALTER DOMAIN score SET DEFAULT 60 + 1;
ALTER DOMAIN price SET DEFAULT 9.999;
ALTER DOMAIN moment DROP DEFAULT;
ALTER TABLE exam ADD later score, ADD unset score DEFAULT NULL;
INSERT INTO exam (id) VALUES (5) RETURNING s, p, cost, later, unset;
SELECT id, later, unset FROM exam ORDER BY 1;
CREATE DOMAIN needed AS text NOT NULL;
ALTER TABLE exam ADD n needed;
ALTER TABLE exam ALTER id TYPE pass;
CREATE TABLE blank ();
ALTER TABLE blank ADD n needed, ADD many price[];
INSERT INTO blank DEFAULT VALUES;
ALTER DOMAIN price ADD CHECK (VALUE > 0);
SELECT typname, typtype, typbasetype::regtype, typtypmod, typnotnull, typdefault, pg_get_expr(typdefaultbin, 0), typcollation, typndims, typcategory, typinput, typoutput
FROM pg_type WHERE typnamespace = 'public'::regnamespace AND typtype = 'd' ORDER BY 1;
SELECT domain_name, data_type, character_maximum_length, collation_name, numeric_scale, domain_default, udt_name
FROM information_schema.domains WHERE domain_schema = 'public' ORDER BY 1;
SELECT column_name, is_nullable, data_type, domain_name, udt_name, numeric_precision FROM information_schema.columns
WHERE table_name IN ('exam', 'blank') ORDER BY 1;
SELECT domain_name, constraint_name, check_clause FROM information_schema.domain_constraints JOIN information_schema.check_constraints USING (constraint_name)
WHERE domain_schema = 'public' ORDER BY 2;
SELECT column_name, domain_name, udt_name FROM information_schema.column_domain_usage
JOIN information_schema.column_udt_usage USING (table_name, column_name) WHERE table_name = 'exam' ORDER BY 1;
SELECT 'YES'::information_schema.yes_or_no, 1::information_schema.cardinal_number;
SELECT (-1)::information_schema.cardinal_number;
CREATE DOMAIN bad AS record;
CREATE DOMAIN bad AS int UNIQUE;
CREATE DOMAIN bad AS int NULL NOT NULL;
CREATE DOMAIN bad AS int DEFAULT 1 DEFAULT 2;
CREATE DOMAIN bad AS int CHECK (VALUE > 0) NO INHERIT;
CREATE DOMAIN bad AS int CHECK (VALUE > 0) DEFERRABLE;
CREATE DOMAIN bad AS int CHECK (other > 0);
CREATE DOMAIN bad AS int CHECK (VALUE IN (SELECT 1));
CREATE DOMAIN bad AS int DEFAULT now();
\set VERBOSITY sqlstate
CREATE DOMAIN bad AS int COLLATE "C";
\set VERBOSITY default
ALTER DOMAIN exam SET NOT NULL;
-- A constraint goes alone with what it needs.
CREATE TYPE tone AS ENUM ('A', 'B');
ALTER DOMAIN needed ADD CONSTRAINT toned CHECK (VALUE::tone IS NOT NULL);
DROP TYPE tone;
DROP TYPE tone CASCADE;
SELECT 'Z'::needed;
DROP DOMAIN code;
\set VERBOSITY sqlstate
DROP DOMAIN code, pass CASCADE;
\set VERBOSITY default
