-- What else a dump holds.
CREATE EXTENSION IF NOT EXISTS "uuid-ossp" WITH SCHEMA public;
CREATE EXTENSION pgcrypto;
CREATE EXTENSION pgcrypto;
COMMENT ON EXTENSION "uuid-ossp" IS 'identifiers';
CREATE TABLE thing (id uuid NOT NULL DEFAULT public.uuid_generate_v4(), other uuid DEFAULT public.gen_random_uuid());
INSERT INTO thing DEFAULT VALUES RETURNING uuid_extract_version(id), id <> other;
SELECT extname, obj_description(oid, 'pg_extension') FROM pg_extension WHERE extname <> 'plpgsql' ORDER BY 1;
CREATE UNIQUE INDEX by_id ON thing (id);
CREATE UNIQUE INDEX by_other ON thing (other);
ALTER TABLE ONLY thing REPLICA IDENTITY FULL;
SELECT relreplident FROM pg_class WHERE relname = 'thing';
ALTER TABLE ONLY thing REPLICA IDENTITY USING INDEX by_id;
SELECT relreplident, indexrelid::regclass FROM pg_class c JOIN pg_index ON indrelid = c.oid WHERE indisreplident;
\set VERBOSITY sqlstate
ALTER TABLE thing REPLICA IDENTITY USING INDEX by_other;
ALTER TABLE thing REPLICA IDENTITY USING INDEX missing;
DROP FUNCTION uuid_generate_v4;
DROP EXTENSION "uuid-ossp";
DROP EXTENSION "uuid-ossp", pgcrypto CASCADE;
