\set VERBOSITY sqlstate
CREATE TABLE parcel (id serial, weight numeric(4,1) DEFAULT 1.25, label text DEFAULT 'none', note text);
COPY parcel FROM stdin (DEFAULT '\D');
\D	\D	\D	a
7	2	\\D	\N
\D	\N	b	c
\.
COPY parcel (id, label) FROM stdin (FORMAT csv, DEFAULT '?') WHERE id <> 3;
?,?
?,"?"
?,?
\.
COPY parcel (note) FROM stdin (DEFAULT '?');
?
\.
SELECT * FROM parcel ORDER BY id;
COPY parcel TO stdout (DEFAULT '?');
