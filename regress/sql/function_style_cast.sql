\set VERBOSITY sqlstate
SELECT date('2024-03-10'::text), date('2024-03-10 11:00'::varchar), date(timestamp '2024-03-10 11:00'), int4('7'::text), text(1.50);
SELECT date(1);
