-- Delivery vans: pings become trips, trips become a report per depot.
SET TIME ZONE 'Europe/Berlin';
CREATE SCHEMA fleet;
SET search_path = fleet, public;
CREATE TABLE van (id smallserial PRIMARY KEY, plate varchar(10) UNIQUE NOT NULL, depot text NOT NULL DEFAULT 'Nord', opens time NOT NULL, tags text[] DEFAULT '{}');
COPY van (plate, depot, opens, tags) FROM stdin WITH (FORMAT csv, HEADER, NULL 'n/a', DEFAULT '-');
plate,depot,opens,tags
B-AX 12,Nord,06:00,"{cold,lift}"
B-QT 7,-,07:30,n/a
M-ZZ 901,Süd,05:45:30,{lift}
\.
CREATE UNLOGGED TABLE ping AS
SELECT v.id AS van, timestamptz '2025-03-29 20:00' + n * interval '7 min' + (n / 25) * interval '1 hour' AS at,
       52.5 + sin(n / 9.0) * v.id / 20 AS lat, 13.4 + cos(n / 11.0) / 10 AS lon,
       abs(('x' || md5(v.plate || n))::bit(32)::int % 110) AS kmh
FROM van v, generate_series(1, 120) n;
CREATE INDEX ON ping (van, at DESC);
ANALYZE ping;
CREATE VIEW leg AS
SELECT p.*, at - lag(at) OVER w AS gap,
       12742 * asin(sqrt(sin(radians(lat - lag(lat) OVER w) / 2) ^ 2 + cos(radians(lat)) * cos(radians(lag(lat) OVER w)) * sin(radians(lon - lag(lon) OVER w) / 2) ^ 2)) AS km
FROM ping p WINDOW w AS (PARTITION BY van ORDER BY at);
CREATE MATERIALIZED VIEW trip AS
SELECT van, no, min(at) AS began, max(at) AS ended, round(sum(km)::numeric, 2) AS km, percentile_disc(ARRAY[0.5, 0.95]) WITHIN GROUP (ORDER BY kmh) AS speeds
FROM (SELECT *, count(*) FILTER (WHERE gap > '30 min' OR gap IS NULL) OVER (PARTITION BY van ORDER BY at) AS no FROM leg) s GROUP BY 1, 2;
SELECT plate, no, to_char(began, 'Dy HH24:MI TZ'), ended - began, km, speeds[2], began::time < opens AS early
FROM trip JOIN van ON id = van ORDER BY plate COLLATE "C", no;
SELECT date_bin('4 hours', at, '2025-01-01') AT TIME ZONE 'UTC' AS slot, count(DISTINCT van), round(avg(kmh), 1), mode() WITHIN GROUP (ORDER BY kmh / 10) FROM ping GROUP BY slot ORDER BY slot;
SELECT van, at, kmh, max(kmh) OVER (PARTITION BY van ORDER BY at RANGE BETWEEN '20 min' PRECEDING AND '20 min' FOLLOWING EXCLUDE CURRENT ROW) AS around
FROM ping ORDER BY kmh DESC, van, at FETCH FIRST 6 ROWS WITH TIES;
SELECT a.no, count(b.*) FROM trip a LEFT JOIN trip b ON a.van < b.van AND (a.began, a.ended) OVERLAPS (b.began, b.ended) GROUP BY a.no ORDER BY 1;
SELECT v.plate, l.* FROM van v LEFT JOIN LATERAL (SELECT at, kmh, rank() OVER (ORDER BY kmh DESC) FROM ping WHERE van = v.id AND 'lift' = ANY (v.tags) ORDER BY at DESC LIMIT 2) l ON true ORDER BY 1, 2;
WITH gone AS (DELETE FROM ping p USING (SELECT van, at, ntile(10) OVER (PARTITION BY van ORDER BY kmh, at) AS tenth FROM ping) d WHERE (p.van, p.at, 10) = (d.van, d.at, d.tenth) RETURNING p.*)
SELECT van, count(*), min(kmh) FROM gone GROUP BY van ORDER BY van;
REFRESH MATERIALIZED VIEW trip;
COPY (SELECT depot, plate, sum(km), justify_hours(sum(ended - began)), avg(ended - began) FROM trip t JOIN van v ON v.id = t.van GROUP BY ROLLUP (depot, plate) ORDER BY 1, 2) TO stdout (FORMAT csv, HEADER, DELIMITER ';');
DROP MATERIALIZED VIEW trip;
DROP VIEW leg;
DROP TABLE ping, van;
DROP SCHEMA fleet;
