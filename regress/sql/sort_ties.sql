-- In a small sort, rows that tie come out in PostgreSQL's order.
SELECT n, md5(array(SELECT i FROM generate_series(1, n) i ORDER BY i * i % 1009 % (n / 4 + 2) DESC)::text)
FROM unnest('{5,6,7,8,9,20,40,41,100,1000,10000}'::int[]) n;
SELECT i, row_number() OVER (PARTITION BY i % 2 ORDER BY i * 7 % 3) FROM generate_series(1, 14) i;
