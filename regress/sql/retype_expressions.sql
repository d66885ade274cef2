-- Checks and indexes keep their casts when a column changes its type.
CREATE TABLE halves (n numeric CHECK (n / 2 > 1), "Odd name" text CHECK ("Odd name" IN ('a', 'it''s')), at date, k int);
CREATE UNIQUE INDEX halves_once ON halves ((n / 2)) WHERE at > '2020-01-01';
ALTER TABLE halves ADD CHECK (k / 2 < 5 AND k BETWEEN 0 AND 100);
INSERT INTO halves VALUES (4, 'a', '2021-01-01', 1), (5, 'it''s', '2021-01-01', 8);
ALTER TABLE halves RENAME n TO m;
ALTER TABLE halves ALTER m TYPE int, ALTER "Odd name" TYPE varchar(9), ALTER at TYPE timestamp;
INSERT INTO halves VALUES (3, 'a', '2021-01-01', 9);
INSERT INTO halves VALUES (2, 'a', '2021-01-01', 0);
INSERT INTO halves VALUES (5, 'a', '2020-01-01 00:00:01', 0);
INSERT INTO halves VALUES (5, 'b', NULL, 0);
ALTER TABLE halves ALTER k TYPE numeric;
ALTER TABLE halves ALTER k TYPE text;
SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'halves'::regclass ORDER BY 1;
SELECT pg_get_indexdef('halves_once'::regclass);
SELECT * FROM halves ORDER BY m;
DROP TABLE halves;
