\set VERBOSITY sqlstate
SELECT j, j IS JSON AS any, j IS JSON SCALAR AS scalar, j IS JSON ARRAY AS array, j IS NOT JSON OBJECT AS not_object, j IS JSON WITH UNIQUE KEYS AS unique
FROM unnest(ARRAY['1', ' "a" ', '', 'nul', '[1, 1]', '[1,', '{"a": 1, "b": {"a": 2}}', '[{"a": 1, "\u0061": 2}]', '{} {}', NULL]) j;
SELECT '{"a": 1, "a": 2}'::jsonb IS JSON WITH UNIQUE, '{"a": 1, "a": 2}'::json IS JSON WITH UNIQUE, '[]'::bytea IS JSON ARRAY, NULL IS JSON;
SELECT 1 IS JSON;
CREATE TABLE document (body text CHECK (body IS JSON OBJECT WITH UNIQUE KEYS));
INSERT INTO document VALUES ('[]');
SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'document'::regclass;
