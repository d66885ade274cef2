-- money, in the C locale.
\pset null '∅'
SELECT x::money FROM unnest(ARRAY['1234567.895', '$1,000', '(0.5)', ' - $3 ', '', '-92233720368547758.08']) x;
SELECT '92233720368547758.08'::money;
SELECT '1x'::money;
CREATE TABLE payments (id int, m money);
INSERT INTO payments VALUES (1, 10), (2, -0.055), (3, NULL), (4, '1,000.01');
SELECT m + '1', m - m, m * 3, 1.5 * m, m / 4, m / 4.0, m / '2'::money, m::numeric, m > '0' FROM payments ORDER BY id;
SELECT sum(m) OVER w, min(m) OVER w, max(m) OVER w FROM payments WINDOW w AS (ORDER BY id ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING) ORDER BY id;
SELECT m / 0 FROM payments;
SELECT m * 1e18 FROM payments;
SELECT sum('92233720368547758'::money) FROM payments;
