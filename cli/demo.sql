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

-- The tables of docs/ordered.md. An hour of ticks and of quotes in two symbols:
CREATE TABLE ticks AS
SELECT CASE i % 2 WHEN 0 THEN 'ACME' ELSE 'BOLT' END AS symbol,
       timestamp '2024-03-01 09:00' + i * interval '5 seconds' AS at,
       (100 + 3 * sin(i / 40.0) + sin(i / 9.0))::numeric(8, 2) AS price,
       1 + i * i % 97 AS quantity
FROM generate_series(0, 719) AS i;

CREATE TABLE quotes AS
SELECT symbol, at - interval '3 seconds' AS at, price - 0.05 AS bid, price + 0.05 AS ask FROM ticks WHERE quantity % 3 = 1;

-- A reading every ten minutes, but not while a sensor is down.
CREATE TABLE temperatures AS
SELECT sensor, timestamp '2024-03-01' + i * interval '10 minutes' AS at, (12 + sensor + i * i % 7 + i / 3)::float8 AS celsius
FROM generate_series(1, 2) AS sensor, generate_series(0, 35) AS i
WHERE i / 6 NOT IN (sensor + 1, 3);

-- Each of a hundred visitors clicks eight times.
CREATE TABLE clicks AS
SELECT visitor, timestamp '2024-03-01' + (visitor + i * (1 + visitor % 20)) * interval '1 minute' AS at,
       (ARRAY['search', 'product', 'product', 'cart', 'checkout'])[1 + (visitor * i * i + visitor / 7 + i) % 11 % 5] AS page
FROM generate_series(1, 100) AS visitor, generate_series(0, 7) AS i;
