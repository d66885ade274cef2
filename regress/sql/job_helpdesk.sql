-- A help desk: tickets are parsed, timed in local hours and summarised by words and agents.
SET timezone TO 'America/New_York';
CREATE TABLE inbox (line text);
INSERT INTO inbox SELECT concat_ws('|', 'T-' || lpad(n::text, 4, '0'), to_char(timestamp '2024-10-30 08:00' + make_interval(hours => n * 5, mins => n * 13), 'DD Mon YYYY HH12:MI am'),
  (ARRAY['Asia/Kolkata', 'America/New_York', 'Europe/London'])[n % 3 + 1], (ARRAY['ann.lee', 'BO.ray', 'cy.oneil', 'di.fox'])[n % 4 + 1] || '@example.com', to_char(n * n * 17 % 3000, 'FM9,999'),
  (ARRAY['Login  fails #auth', 'Refund, please! #billing #urgent', 'slow login #auth #perf', 'Invoice 4411 is wrong', ''])[n % 5 + 1]) FROM generate_series(1, 45) n;
CREATE TABLE ticket AS SELECT substr(f[1], 3)::int AS id, to_timestamp(f[2], 'DD Mon YYYY HH12:MI am')::timestamp AT TIME ZONE f[3] AS opened, f[3] AS zone,
  initcap(translate(split_part(f[4], '@', 1), '.', ' ')) AS agent, to_number(f[5], '9,999') * interval '1 min' AS took, nullif(f[6], '') AS subject FROM inbox, string_to_array(line, '|') f;
ALTER TABLE ticket ADD PRIMARY KEY (id), ADD COLUMN tags text[] NOT NULL DEFAULT '{}';
UPDATE ticket SET tags = ARRAY(SELECT m[1] FROM regexp_matches(subject, '#(\w+)', 'g') m), subject = btrim(regexp_replace(subject, '\s*#\w+', '', 'g')) WHERE subject LIKE '%#%';
SELECT * FROM ticket ORDER BY id LIMIT 6;
SELECT word, count(*), dense_rank() OVER (ORDER BY count(*) DESC) FROM ticket, regexp_split_to_table(lower(subject), '\W+') word WHERE word !~ '^\d*$' GROUP BY word ORDER BY 3, 1;
SELECT unnest(tags) AS tag, count(*), string_agg(DISTINCT agent, ', ' ORDER BY agent) FROM ticket GROUP BY 1 ORDER BY 1;
SELECT agent, percentile_cont(ARRAY[0.5, 0.9]) WITHIN GROUP (ORDER BY took), to_char(max(took), 'HH24"h"MI'), avg((took < '8 hours')::int)::numeric(3,2) FROM ticket GROUP BY agent ORDER BY agent;
SELECT zone, date_trunc('week', opened, zone), count(*) FILTER (WHERE timezone(zone, opened)::time NOT BETWEEN '09:00' AND '17:00') FROM ticket GROUP BY 1, 2 ORDER BY 1, 2;
SELECT at, sum(sum(step)) OVER (ORDER BY at) AS backlog FROM ticket, LATERAL (VALUES (opened, 1), (opened + took, -1)) e (at, step) GROUP BY at ORDER BY backlog DESC, at LIMIT 4;
SELECT id, count(*) OVER (ORDER BY opened RANGE '1 day' PRECEDING), array_agg(id) FILTER (WHERE tags && '{auth}') OVER (ORDER BY id ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING) FROM ticket ORDER BY id OFFSET 16 LIMIT 8;
START TRANSACTION;
SAVEPOINT tidy;
-- Which of the duplicates the detail names depends on the order of comparisons.
\set VERBOSITY terse
ALTER TABLE ticket ADD UNIQUE (agent, zone);
ROLLBACK TO tidy;
UPDATE ticket t SET agent = r.next FROM (SELECT id, lead(agent, 1, 'Nobody') OVER (ORDER BY took, id) AS next FROM ticket) r WHERE r.id = t.id AND t.tags @> ARRAY['urgent'];
COMMIT;
SELECT agent, zone, count(*), rank() OVER (PARTITION BY grouping(agent, zone) ORDER BY count(*) DESC) FROM ticket GROUP BY GROUPING SETS (agent, zone, ()) ORDER BY 1, 2;
COPY (SELECT id, subject, tags, extract(epoch FROM took) FROM ticket WHERE id <= 5 ORDER BY id) TO stdout WITH (NULL '?');
RESET timezone;
DROP TABLE inbox, ticket;
