-- The roles that the applications share, and a database for each. The verifier is of the password "secret".
CREATE ROLE app_readers;
CREATE ROLE app_dashboard LOGIN CONNECTION LIMIT 5 VALID UNTIL '2100-01-01 00:00+00' IN ROLE app_readers
  PASSWORD 'SCRAM-SHA-256$4096:zNN9S3nzNJG8uL/lwdhfAw==$/ykc8PYz/87nLsvs5ew3pBWnQRz12xw/2IPJYIrNvkU=:P2OU/tbUqmqDAHDk4l9f2mxuhc9tRHD4yXmOsPNXfA4=';
CREATE ROLE app_rails LOGIN CREATEDB;
CREATE ROLE app_django LOGIN;
CREATE ROLE "app-prisma" LOGIN NOINHERIT;
CREATE ROLE app_worker LOGIN;
GRANT app_rails TO "app-prisma" WITH ADMIN OPTION, SET FALSE;
GRANT pg_read_all_stats TO app_dashboard;
COMMENT ON ROLE app_readers IS 'reads reports';
ALTER ROLE app_dashboard SET default_transaction_read_only = on;
ALTER ROLE app_dashboard SET statement_timeout = '30s';
ALTER ROLE app_django SET client_encoding TO 'utf8';
ALTER ROLE app_django SET default_transaction_isolation TO 'read committed';
ALTER ROLE app_django SET timezone TO 'UTC';

CREATE DATABASE app_rails OWNER app_rails;
CREATE DATABASE app_django OWNER app_django TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en-US';
CREATE DATABASE app_prisma OWNER "app-prisma";
COMMENT ON DATABASE app_rails IS 'the shop';
REVOKE ALL ON DATABASE app_rails FROM PUBLIC;
GRANT CONNECT ON DATABASE app_rails TO app_readers, app_worker;
ALTER DATABASE app_prisma SET search_path = "$user", public, billing;
ALTER ROLE app_worker IN DATABASE app_rails SET work_mem = '64MB';

\connect app_rails
\ir rails.sql
\connect app_django
\ir django.sql
\connect app_prisma
\ir prisma.sql
