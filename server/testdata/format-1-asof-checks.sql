SELECT * FROM equal_times
SELECT * FROM earlier_times ORDER BY 1, 2
DO $$ BEGIN EXECUTE 'CREATE TEMP VIEW restored AS ' || pg_get_viewdef('equal_times'); END $$
SELECT * FROM restored
