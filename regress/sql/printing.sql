-- How results and errors are printed: this holds the runner to psql.
SELECT E'two\nlines' AS "a
b", 1.50 AS n, E'tab\there; \'quoted\'' AS t, $x$;$$
$x$ AS dollars, '日本' AS wide /* a ; in /* a */ comment */, 7 AS last;
SELECT NULL::integer AS nothing, E'x\ny' AS last; SELECT NULL::text, NULL::integer;
SELECT;
SELECT 1 WHERE false;
\pset null '(null)'
SELECT NULL::integer AS nothing;
SELECT 'é', nope, 'a line that is long enough to be cut at its right-hand end';
SELECT 1, -- a comment

  'a line that is long enough to be cut at both of its ends', nope, 'as it goes on and on';
SELECT 'a line that is long enough to be cut at its left-hand end only', nope;
\set VERBOSITY terse
SELECT nope;
\set VERBOSITY sqlstate
SELECT 1 / 0;
