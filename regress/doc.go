// Package regress holds golden tests in the layout of PostgreSQL's pg_regress, and runs them
// against a server in the test's own process. It is a part of the server's tests, not an API.
//
// A case is sql/NAME.sql. The script record writes expected/NAME.out from real PostgreSQL and adds
// the case to the schedule; the script run checks any server with the real pg_regress.
//
// Of psql's own commands a case may use \pset null, \set VERBOSITY and COPY ... FROM stdin.
// As under pg_regress, a session starts in America/Los_Angeles with DateStyle "Postgres, MDY" and
// IntervalStyle postgres_verbose.
package regress
