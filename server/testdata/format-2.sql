-- What format-2.zip was made with: all of format 1, and what format 2 adds to it.
\ir format-1.sql
CREATE EXTENSION citext;
CREATE TYPE shop.size AS ENUM ('S', 'L');
ALTER TYPE shop.size ADD VALUE 'M' BEFORE 'L';
CREATE DOMAIN positive AS numeric(8,2) DEFAULT 1 CHECK (VALUE > 0);
CREATE TYPE box3 AS (gone int, size shop.size, weight positive);
CREATE TYPE weights AS RANGE (subtype = float8);
CREATE TABLE parcels (
  id int PRIMARY KEY, size shop.size, sizes shop.size[], price positive, box box3, w weights, days daterange,
  slots int4multirange, host inet UNIQUE, net cidr, mail citext UNIQUE, words tsvector, label xml, note text COLLATE "sv-x-icu");
INSERT INTO parcels VALUES
  (1, 'M', '{S,L}', 2.5, (0, 'L', 3), '[1,2.5)', '[2024-01-01,)', '{[1,3),[5,9)}', '::1/64', '10.0.0.0/8', 'A@b', 'a:1 b', '<a/>', 'ä'),
  (2, 'S', '{}', DEFAULT, NULL, 'empty', '(,)', '{}', '10.1.2.3', '::/0', 'c@D', '', 'text', 'z');
ALTER TYPE box3 DROP ATTRIBUTE gone;
CREATE FUNCTION doubled(n bigint) RETURNS bigint IMMUTABLE RETURN n * 2;
CREATE FUNCTION countdown(n int DEFAULT 2) RETURNS SETOF int LANGUAGE plpgsql AS
  'BEGIN FOR i IN REVERSE n..1 LOOP RETURN NEXT i; END LOOP; END';
CREATE PROCEDURE reprice(factor numeric) LANGUAGE sql AS 'UPDATE parcels SET price = price * factor';
CREATE FUNCTION times(numeric, numeric) RETURNS numeric LANGUAGE sql STRICT AS 'SELECT $1 * $2';
CREATE AGGREGATE product(numeric) (sfunc = times, stype = numeric, initcond = '1');
-- Its text is stored in pages.
CREATE TABLE lines AS SELECT i AS id, i / 3 AS doc, i % 3 AS n, repeat('word ', 20) || i AS body FROM generate_series(1, 4200) i;
CREATE UNIQUE INDEX lines_by_place ON lines (doc, n);
CREATE INDEX lines_by_id ON lines (id);
CREATE INDEX lines_by_double ON lines (doubled(id));
CREATE TABLE sales (id int, day date, region text, PRIMARY KEY (id, day, region)) PARTITION BY RANGE (day);
CREATE TABLE sales_old PARTITION OF sales FOR VALUES FROM (MINVALUE) TO ('2024-01-01');
CREATE TABLE sales_new PARTITION OF sales DEFAULT PARTITION BY LIST (region);
CREATE TABLE sales_north PARTITION OF sales_new FOR VALUES IN ('n', NULL);
CREATE TABLE sales_rest PARTITION OF sales_new DEFAULT PARTITION BY HASH (id);
CREATE TABLE sales_even PARTITION OF sales_rest FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE sales_odd PARTITION OF sales_rest FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO sales SELECT i, date '2023-12-29' + i, (ARRAY['n', 's'])[i % 2 + 1] FROM generate_series(1, 20) i;
CREATE STATISTICS line_places (ndistinct) ON doc, n, (id + 1) FROM lines;
CREATE ROLE kept_readers;
CREATE ROLE kept_owner LOGIN CREATEDB CONNECTION LIMIT 3 VALID UNTIL '2100-01-01 00:00+00' IN ROLE kept_readers
  PASSWORD 'SCRAM-SHA-256$4096:zNN9S3nzNJG8uL/lwdhfAw==$/ykc8PYz/87nLsvs5ew3pBWnQRz12xw/2IPJYIrNvkU=:P2OU/tbUqmqDAHDk4l9f2mxuhc9tRHD4yXmOsPNXfA4=';
ALTER ROLE kept_owner IN DATABASE kept SET statement_timeout = '1min';
ALTER TABLE sales OWNER TO kept_owner;
GRANT SELECT (id, doc) ON lines TO kept_readers;
GRANT CREATE ON SCHEMA public TO kept_owner WITH GRANT OPTION;
REVOKE ALL ON TYPE weights FROM PUBLIC;
REVOKE ALL ON FUNCTION countdown FROM PUBLIC;
ALTER DEFAULT PRIVILEGES FOR ROLE kept_owner GRANT SELECT ON TABLES TO kept_readers;
