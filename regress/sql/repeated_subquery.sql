\set VERBOSITY sqlstate
-- A subquery that is written twice is one expression.
CREATE TABLE visit (id int, page int);
INSERT INTO visit SELECT i, i % 3 FROM generate_series(1, 7) i;
SELECT (SELECT v.page * 2), count(*) FROM visit v GROUP BY (SELECT v.page * 2) HAVING (SELECT v.page * 2) > 0 ORDER BY (SELECT v.page * 2);
SELECT DISTINCT EXISTS (SELECT FROM visit w WHERE w.page = v.id) FROM visit v ORDER BY EXISTS (SELECT FROM visit w WHERE w.page = v.id) DESC;
SELECT id IN (SELECT page FROM visit), grouping(id IN (SELECT page FROM visit)), rank() OVER (ORDER BY id IN (SELECT page FROM visit))
FROM visit GROUP BY ROLLUP (id IN (SELECT page FROM visit)) ORDER BY 1;
SELECT (SELECT v.page * 2) FROM visit v GROUP BY (SELECT v.page * 3);
SELECT (SELECT sum(v.page)) FROM visit v GROUP BY (SELECT sum(v.page));
CREATE SEQUENCE ticket;
SELECT (SELECT nextval('ticket')) + (SELECT nextval('ticket'));
