-- Roles, and what is granted to them.
\pset null (null)
CREATE ROLE roles_ann LOGIN CREATEROLE CONNECTION LIMIT 3 PASSWORD 'secret' VALID UNTIL '2100-01-01 00:00+00';
CREATE USER roles_bob NOINHERIT;
CREATE GROUP roles_staff ROLE roles_bob ADMIN roles_ann;
ALTER ROLE roles_bob SET search_path = a, b;
ALTER ROLE roles_bob SET timezone = 'UTC';
ALTER ROLE roles_bob RESET search_path;
COMMENT ON ROLE roles_staff IS 'everyone';
SELECT rolname, rolinherit, rolcreaterole, rolcanlogin, rolconnlimit, rolvaliduntil, rolconfig, shobj_description(oid, 'pg_authid')
FROM pg_roles WHERE rolname LIKE 'roles\_%' ORDER BY 1;
SELECT left(rolpassword, 19) FROM pg_authid WHERE rolname = 'roles_ann';
SELECT pg_has_role('roles_bob', 'roles_staff', 'member'), pg_has_role('roles_bob', 'roles_staff', 'usage'),
  pg_has_role('roles_ann', 'roles_staff', 'member with admin option');

SET SESSION AUTHORIZATION roles_ann;
CREATE ROLE roles_cy;
GRANT roles_staff TO roles_cy WITH SET FALSE;
SET ROLE roles_staff;
RESET ALL;
SELECT session_user, current_user, current_setting('is_superuser');
BEGIN;
SET ROLE NONE;
SELECT current_user;
ROLLBACK;
SELECT current_user;
RESET SESSION AUTHORIZATION;
SELECT roleid::regrole::text, member::regrole::text, grantor::regrole, admin_option, inherit_option, set_option
FROM pg_auth_members WHERE roleid::regrole::text LIKE 'roles\_%' ORDER BY 1, 2;
REVOKE ADMIN OPTION FOR roles_staff FROM roles_ann;
REVOKE ADMIN OPTION FOR roles_staff FROM roles_ann CASCADE;
SELECT pg_has_role('roles_cy', 'roles_staff', 'member');
GRANT roles_bob TO roles_staff;
ALTER GROUP roles_staff DROP USER roles_bob;
ALTER ROLE roles_cy RENAME TO roles_di;

-- Grants lead back to the owner.
CREATE TABLE pay (id serial PRIMARY KEY, amount int CHECK (amount > 0), note text);
INSERT INTO pay (amount, note) VALUES (5, '7'), (900, 'private');
ANALYZE pay;
GRANT SELECT, UPDATE (amount) ON pay TO roles_ann WITH GRANT OPTION;
SET ROLE roles_ann;
GRANT SELECT, DELETE ON pay TO roles_di;
GRANT SELECT (id), UPDATE (amount) ON pay TO roles_bob;
SET ROLE roles_bob;
UPDATE pay SET amount = 0 WHERE id = 0;
SELECT attname FROM pg_stats WHERE tablename = 'pay';
SELECT last_value FROM pg_sequences;
VACUUM pay;
DO $$ DECLARE detail text; BEGIN UPDATE pay SET amount = 0; EXCEPTION WHEN check_violation THEN
  GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL; RAISE NOTICE '%', detail LIKE '%7%'; END $$;
COPY pay (id) TO STDOUT;
COPY pay TO STDOUT;
RESET ROLE;
SELECT relacl, (SELECT attacl FROM pg_attribute WHERE attrelid = c.oid AND attname = 'amount') FROM pg_class c WHERE relname = 'pay';
SELECT grantor, grantee, privilege_type, is_grantable FROM information_schema.table_privileges
WHERE table_name = 'pay' AND grantee LIKE 'roles%' ORDER BY 2;
REVOKE GRANT OPTION FOR SELECT ON pay FROM roles_ann;
REVOKE ALL ON pay FROM roles_ann CASCADE;
ALTER TABLE pay OWNER TO roles_ann;
SELECT relname, relowner::regrole, relacl FROM pg_class WHERE relname LIKE 'pay%' ORDER BY 1;

ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON FUNCTIONS TO roles_di;
CREATE FUNCTION who() RETURNS text SECURITY DEFINER LANGUAGE plpgsql AS $$BEGIN RESET ALL; RETURN current_user; END$$;
CREATE FUNCTION rise() RETURNS void SECURITY DEFINER LANGUAGE plpgsql AS $$BEGIN RESET ROLE; END$$;
ALTER FUNCTION who OWNER TO roles_bob;
SELECT defaclobjtype, defaclacl FROM pg_default_acl ORDER BY defaclnamespace;
SELECT proacl FROM pg_proc WHERE proname = 'who';
CREATE VIEW modest WITH (security_barrier) AS SELECT * FROM pay WHERE amount::text::int < 100;
GRANT ALL ON modest TO roles_di;
SET ROLE roles_di;
SELECT who(), current_user;
SELECT * FROM modest WHERE note::int > 0;
UPDATE modest SET amount = 6 WHERE note::int > 0 RETURNING *;
\set VERBOSITY sqlstate
SELECT rise();
RESET ROLE;
SET ROLE roles_nobody;
CREATE ROLE roles_ann;
CREATE ROLE pg_mine;
DROP ROLE roles_ann;
DROP ROLE CURRENT_USER;
GRANT USAGE ON pay TO roles_di;
GRANT DELETE (id) ON pay TO roles_di;
GRANT SELECT (missing) ON pay TO roles_di;
GRANT SELECT ON pay TO PUBLIC WITH GRANT OPTION;
GRANT SELECT ON SCHEMA public TO roles_di;
REASSIGN OWNED BY roles_ann TO roles_di;
DROP ROLE roles_ann;
SELECT tableowner FROM pg_tables WHERE tablename = 'pay';
SET client_min_messages = warning;
DROP OWNED BY roles_di, roles_bob CASCADE;
DROP ROLE IF EXISTS roles_bob, roles_di, roles_staff, roles_nobody;
