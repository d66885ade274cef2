CREATE VIEW mine AS SELECT classid, objid, objsubid, mode, granted FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid();
SELECT pg_advisory_lock(4294967298), pg_advisory_lock(4294967298), pg_advisory_lock_shared(1, -2), pg_try_advisory_lock(-1);
SELECT * FROM mine ORDER BY 1, 2;
SELECT pg_advisory_unlock(4294967298), pg_advisory_unlock(1, 2), pg_advisory_unlock(1, -2), pg_advisory_unlock_shared(1, -2);
BEGIN;
SELECT pg_try_advisory_xact_lock(5), pg_advisory_lock(6);
SAVEPOINT s;
SELECT pg_advisory_xact_lock_shared(7);
ROLLBACK TO s;
SELECT * FROM mine ORDER BY 1, 2;
ROLLBACK;
SELECT * FROM mine ORDER BY 1, 2;
SELECT pg_advisory_unlock_all();
SELECT count(*), pg_blocking_pids(pg_backend_pid()) FROM mine;

CREATE TABLE held (k int PRIMARY KEY, level int);
BEGIN;
LOCK held IN SHARE MODE;
SELECT locktype, mode FROM pg_locks WHERE relation = 'held'::regclass AND pid = pg_backend_pid();
COMMIT;

-- Only a fresh REPEATABLE READ transaction imports a snapshot.
BEGIN;
SET TRANSACTION SNAPSHOT '00000001-00000001-1';
ROLLBACK;
BEGIN ISOLATION LEVEL REPEATABLE READ;
SET TRANSACTION SNAPSHOT 'nonsense';
ROLLBACK AND CHAIN;
SET TRANSACTION SNAPSHOT '0FFFFFFF-0FFFFFFF-1';
ROLLBACK AND CHAIN;
SELECT count(*) FROM held;
SET TRANSACTION SNAPSHOT '00000001-00000001-1';
ROLLBACK;

-- The modes of a transaction last through its chain, and no longer.
BEGIN READ ONLY;
COMMIT AND CHAIN;
INSERT INTO held VALUES (1);
COMMIT AND CHAIN;
SHOW transaction_read_only;
ROLLBACK;
SHOW transaction_read_only;
BEGIN;
SAVEPOINT s;
SET TRANSACTION READ ONLY;
RELEASE s;
INSERT INTO held VALUES (1, 1);
COMMIT;

-- An upsert may not change a row that a WITH query has.
WITH w AS (UPDATE held SET level = 2 RETURNING k) INSERT INTO held SELECT k, 0 FROM w ON CONFLICT (k) DO UPDATE SET level = 3;
WITH w AS (UPDATE held SET level = 2 RETURNING level)
  INSERT INTO held VALUES (1, 0) ON CONFLICT (k) DO UPDATE SET level = (SELECT level + 1 FROM w) RETURNING level;
TABLE held;

-- A partial index is an arbiter if its predicate follows from the clause's.
CREATE TABLE tag (name text, level int, state text);
CREATE UNIQUE INDEX ON tag (name) WHERE (level >= 10 OR state <> 'old') AND level IS NOT NULL;
INSERT INTO tag VALUES ('a') ON CONFLICT (name) WHERE level > 10 DO NOTHING;
INSERT INTO tag VALUES ('a') ON CONFLICT (name) WHERE 12 = level OR level = 10 DO NOTHING;
INSERT INTO tag VALUES ('a') ON CONFLICT (name) WHERE state = 'new' AND level < 0 DO NOTHING;
INSERT INTO tag VALUES ('a') ON CONFLICT (name) WHERE level > 8 DO NOTHING;
INSERT INTO tag VALUES ('a') ON CONFLICT (name) WHERE level <= 11 DO NOTHING;
INSERT INTO tag VALUES ('a') ON CONFLICT (name) WHERE state = 'new' DO NOTHING;
INSERT INTO tag VALUES ('a') ON CONFLICT (name) WHERE state = 'old' AND level < 0 DO NOTHING;
SELECT count(*) FILTER (WHERE ctid::text LIKE '%,0)') FROM tag;
