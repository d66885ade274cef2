-- Run in a database called kept. When this was stored, asof was only an alias.
CREATE TABLE trade (k int, t int, qty int);
CREATE TABLE quote (k int, t int, bid int);
INSERT INTO trade VALUES (1, 10, 5), (1, 11, 6), (2, 7, 8);
INSERT INTO quote VALUES (1, 10, 100), (1, 2, 90), (2, 3, 200);
CREATE VIEW equal_times AS SELECT * FROM trade ASOF JOIN quote USING (k, t);
CREATE VIEW earlier_times AS SELECT qty, bid FROM trade ASOF LEFT JOIN quote q ON qty > q.t;
