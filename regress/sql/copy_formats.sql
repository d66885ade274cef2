-- The formats and options of COPY.
\pset null <null>
CREATE TABLE t (id int, a text, b varchar(3));
COPY t FROM stdin;
1	\N	
2	a\tb\\\x41\101\q	\\N
\.
COPY t FROM stdin (FORMAT csv, HEADER match);
id,a,b
3,,""
4,"x,""y""
z",a"b"c
\.
COPY t FROM stdin (FORMAT csv, DELIMITER ';', QUOTE '''', ESCAPE '\', NULL '-');
5;'it\'s';-
6;'-';
\.
COPY t FROM stdin (FORMAT csv, FORCE_NOT_NULL (a), FORCE_NULL (b));
7,,""
\.
COPY t FROM stdin (FORMAT csv, ON_ERROR ignore);
x,a,b
8,a,long
9,a,b
\.
COPY t FROM stdin (ON_ERROR ignore, LOG_VERBOSITY silent);
x	a	b
\.
SELECT * FROM t ORDER BY id;
COPY (SELECT * FROM t ORDER BY id) TO stdout (FORMAT text);
COPY (SELECT * FROM t ORDER BY id) TO stdout (DELIMITER ',', NULL '', HEADER);
COPY (SELECT * FROM t ORDER BY id) TO stdout (FORMAT csv, HEADER);
COPY (SELECT * FROM t ORDER BY id) TO stdout (FORMAT csv, FORCE_QUOTE (id), ESCAPE '\', NULL 'a');

-- Each of these loads nothing.
COPY t FROM stdin;
1	a	b
x	a	b
\.
COPY t FROM stdin;
1	a
\.
COPY t FROM stdin (FORMAT csv);
1,"a
b",c
2,a,b,c
\.
COPY t FROM stdin (FORMAT csv);
1,a,long
\.
COPY t FROM stdin;
1	\xff	b
\.
COPY t FROM stdin;
1	a\.	b
\.
COPY t FROM stdin (FORMAT csv, HEADER match);
id,b,a
\.
COPY t FROM stdin (FORMAT csv, HEADER match);
id,a
\.
COPY t FROM stdin (ON_ERROR ignore, REJECT_LIMIT 1);
x	a	b
y	a	b
\.
SELECT count(*) FROM t;

COPY t TO stdout (FORMAT json);
COPY t TO stdout (FORMAT csv, FORMAT csv);
COPY t TO stdout (colour 'red');
COPY t TO stdout (HEADER match);
COPY t TO stdout (HEADER 2);
COPY t TO stdout (DELIMITER '||');
COPY t TO stdout (DELIMITER 'a');
COPY t TO stdout (QUOTE '"');
COPY t TO stdout (FORMAT binary, NULL '');
COPY t TO stdout (FORMAT csv, DELIMITER '"');
COPY t TO stdout (FORMAT csv, NULL ',');
COPY t TO stdout (FORMAT csv, FORCE_NULL (a));
COPY t TO stdout (FORMAT csv, FORCE_QUOTE (c));
COPY t TO stdout (ON_ERROR ignore);
COPY t TO stdout (ENCODING 'none');
COPY t (id) TO stdout (FORMAT csv, FORCE_QUOTE (a));
