package planner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/orieldb/oriel/internal/sqltest"
	"github.com/orieldb/oriel/server"
)

// series joins a pattern, in which # stands for each of 1 to n.
func series(pattern, separator string, n int) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.ReplaceAll(pattern, "#", fmt.Sprint(i+1))
	}
	return strings.Join(parts, separator)
}

func nested(before, core, after string, n int) string {
	return strings.Repeat(before, n) + core + strings.Repeat(after, n)
}

const oneRow = "CREATE TABLE one AS SELECT 1 AS g"

func TestLargeStatementsWork(t *testing.T) {
	if testing.Short() {
		t.Skip("long statements")
	}
	db := sqltest.Start(t, server.Config{}, oneRow)
	for name, c := range map[string][2]string{
		"terms":   {"SELECT " + series("g", " + ", 1000) + " FROM one", "1000"},
		"in":      {"SELECT count(*) FROM generate_series(90001, 110000) g WHERE g IN (" + series("#", ", ", 100_000) + ")", "10000"},
		"values":  {"SELECT count(*), sum(n) FROM (VALUES " + series("(#, 'v#')", ", ", 50_000) + ") v (n)", "50000|1250025000"},
		"columns": {"CREATE TABLE wide (" + series("c# int DEFAULT #", ", ", 1000) + "); INSERT INTO wide DEFAULT VALUES; SELECT c1000 FROM (SELECT DISTINCT * FROM wide) w", "1000"},
		"or":      {"SELECT count(*) FROM one WHERE " + series("g = -#", " OR ", 10_000), "0"},
		"unions":  {"SELECT count(*) FROM (" + series("SELECT #", " UNION ", 1000) + ") u", "1000"},
		"joins":   {"SELECT count(*) FROM one " + series("JOIN one t# USING (g)", " ", 200), "1"},
		"selects": {"SELECT * FROM " + nested("(SELECT g + g - 1 AS g FROM ", "one", ") s", 300) + " WHERE g > 0", "1"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := db.Rows(t, c[0]); !slices.Equal(got, c[1:]) {
				t.Errorf("got %q, want %q", got, c[1])
			}
		})
	}
}

func TestTooComplexStatementsAreRefused(t *testing.T) {
	db := sqltest.Start(t, server.Config{}, oneRow)
	for name, sql := range map[string]string{
		"terms":       "SELECT " + series("1", "+", 50_000),
		"casts":       "SELECT 1" + strings.Repeat("::int", 50_000),
		"unions":      series("SELECT 1, 2", " UNION ", 20_000),
		"joins":       "SELECT FROM one" + strings.Repeat(" JOIN one ON a AND b", 20_000),
		"parentheses": "SELECT " + nested("(", "1", ")", 20_000),
		"cases":       "SELECT " + nested("CASE WHEN true THEN ", "1", " END", 5000),
		"negations":   "SELECT " + strings.Repeat("NOT ", 20_000) + "true",
		"betweens":    "SELECT true" + strings.Repeat(" BETWEEN a AND b IS NULL", 20_000),
		"labels":      "SELECT 1" + strings.Repeat(" + t.and", 50_000),
		"case labels": series("SELECT 1 AS case"+strings.Repeat(" UNION SELECT 1", 2000)+" AS end", " UNION ", 10),
		"bare labels": series("SELECT 1 case"+strings.Repeat(" UNION SELECT 1", 2000)+" end", " UNION ", 10),
		"open label":  "SELECT 1 case" + strings.Repeat(" UNION SELECT 1", 20_000),
		"bodies":      nested("CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT 1; ", "", "END; ", 900),
		"doubling":    "SELECT " + nested("(", "(g > 0)", " BETWEEN true AND true)", 60) + " FROM one",
	} {
		t.Run(name, func(t *testing.T) {
			if failure := db.Failure(t, sql); failure.Code != "54001" {
				t.Errorf("got %v, want 54001", failure)
			}
		})
	}
}
