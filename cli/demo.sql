CREATE TABLE shipments (batch integer, amount integer);
INSERT INTO shipments VALUES (1, 10), (1, 15), (2, 20), (3, 25), (3, 30), (9, 40);

-- A million trades in five symbols. Nothing trades at weekends, so the days have gaps.
CREATE TABLE trades AS
SELECT id,
       CASE id % 5 WHEN 0 THEN 'ACME' WHEN 1 THEN 'BOLT' WHEN 2 THEN 'CORE' WHEN 3 THEN 'DYNE' ELSE 'ECHO' END AS symbol,
       date '2024-01-01' + (id / 4000 + id / 20000 * 2) AS day,
       ((9000 + id::bigint * 7919 % 2003) * 0.01)::numeric(8, 2) AS price,
       (1 + id::bigint * id % 997)::integer AS quantity
FROM generate_series(0, 999999) AS id;
