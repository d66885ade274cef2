\set VERBOSITY sqlstate
SELECT B'101', X'1f', B'', '101'::bit(5), '101'::bit(2), '101'::bit, '101'::varbit(2), bit '0110', pg_typeof(B'1' || B'0');
SELECT 5::bit(8), (-2)::bit(40), 300::bit(4), 5::bigint::bit(64), 3::"bit", ARRAY[1, 2]::bit(3)[];
SELECT ('x' || md5('k'))::bit(32)::int, ('x' || md5('k'))::bit(64)::bigint, ('x' || left(md5('j'), 7))::bit(28)::int, X'ffffffff'::int, X'ffffffff'::bigint;
SELECT B'1100' & B'1010', B'1100' | B'1010', B'1100' # B'1010', ~B'1100', B'1101' << 1, B'1101' >> 2, B'1101' << -1, B'1101' >> 9;
SELECT length(B'10101'), octet_length(X'1ff'), bit_count(X'f1'), position(B'01' IN B'1101'), position(B'' IN B''), substring(B'110010' FROM 2 FOR 3),
       overlay(B'0000' PLACING B'11' FROM 2), get_bit(B'010', 1), set_bit(B'010', 2, 1), B'1' < B'10', B'01' = '01'::varbit, to_jsonb(B'10');
CREATE TABLE flags (id int, f bit(3), v varbit(4) UNIQUE);
INSERT INTO flags VALUES (1, '110', '1'), (2, B'011', ''), (3, NULL, '0111'), (4, '010', '10');
SELECT id, bit_and(f) OVER w, bit_or(f) OVER w, bit_xor(f) OVER w, rank() OVER (ORDER BY v) FROM flags WINDOW w AS (ORDER BY id ROWS 1 PRECEDING) ORDER BY id;
CREATE VIEW masks AS SELECT id::bit(3) & f AS a, f::int AS b, f = B'010' AS c FROM flags;
SELECT pg_get_viewdef('masks');
INSERT INTO flags (f) VALUES ('10');
INSERT INTO flags (v) VALUES ('10101');
INSERT INTO flags (f) VALUES (1);
SELECT bit_or(v) FROM flags;
SELECT B'12';
SELECT B'1' & B'10';
SELECT X'100000000'::int;
SELECT get_bit(B'1', 1);
SELECT '1'::bit(0);
