// Package differential runs seeded random queries on Oriel and on a live PostgreSQL 18, and compares
// their answers:
//
//	go test ./regress/differential -oracle postgres://postgres@127.0.0.1:5432/postgres -queries 20000
//
// With no oracle it still runs them on Oriel, where an internal error is a failure.
// A fault that it finds belongs in regress/sql, as a case of its own.
package differential
