package parser

import (
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/sql/pgerr"
)

func parseSelect(t *testing.T, sql string) (*Statement, *pg.SelectStmt) {
	t.Helper()
	statements, err := Parse(sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	last := statements[len(statements)-1]
	return last, last.Node.GetSelectStmt()
}

func TestNullTreatment(t *testing.T) {
	for call, want := range map[string]NullTreatment{
		"lag(v) IGNORE NULLS OVER w":                            IgnoreNulls,
		"lag(v ignore /* é */ nulls) OVER w":                    IgnoreNulls,
		"lag(f(v) IGNORE NULLS, 2) OVER w":                      IgnoreNulls,
		"pg_catalog.lag(v, 2 RESPECT NULLS) OVER w":             RespectNulls,
		"sum(v) FILTER (WHERE (v > 0)) IGNORE NULLS OVER w":     IgnoreNulls,
		"lag('IGNORE NULLS') OVER (ORDER BY ignore NULLS LAST)": NoTreatment,
	} {
		stmt, query := parseSelect(t, "SELECT lead(é) RESPECT NULLS OVER (), "+call)
		if got := stmt.NullTreatment(query.TargetList[1].GetResTarget().Val.GetFuncCall()); got != want {
			t.Errorf("%s: got %d, want %d", call, got, want)
		}
	}
}

func TestQualify(t *testing.T) {
	for sql, want := range map[string]bool{
		"SELECT a FROM t QUALIFY a > 1":                                      true,
		"SELECT a FROM t QUALIFY (a > 1) -- comment":                         true,
		"SELECT a FROM t qualify QUALIFY a ORDER BY a":                       true,
		"SELECT qualify FROM t QUALIFY qualify > 1 LIMIT 1":                  true,
		"SELECT a FROM t WINDOW w AS () QUALIFY f() OVER w = t.order":        true,
		"SELECT a FROM t QUALIFY f() OVER w = 1 WINDOW w AS (ORDER BY a)":    true,
		"SELECT 1 QUALIFY a; SELECT a FROM (SELECT 1 QUALIFY a) t QUALIFY b": true,
		"SELECT a qualify FROM t qualify WHERE qualify.qualify":              false,
		"SELECT a FROM t WINDOW qualify AS (PARTITION BY (a))":               false,
	} {
		stmt, query := parseSelect(t, sql)
		got := false
		for _, window := range query.WindowClause {
			got = got || stmt.Qualify(window.GetWindowDef()) != nil
		}
		if got != want || !strings.HasSuffix(sql, stmt.Text) {
			t.Errorf("%s: QUALIFY found: %v; text %q", sql, got, stmt.Text)
		}
	}
}

func TestErrorsPointIntoTheUsersText(t *testing.T) {
	// ^ marks the position, and is no part of the SQL.
	for marked, code := range map[string]pgerr.Code{
		"SELECT 'é', ^FROM t": pgerr.SyntaxError,
		"SELECT lag(é) IGNORE NULLS OVER () FROM t QUALIFY a ORDER ^a": pgerr.SyntaxError,
		"SELECT a FROM t QUALIFY é > ^> 1":                             pgerr.SyntaxError,
		"SELECT coalesce(a ^IGNORE NULLS)":                             pgerr.SyntaxError,
		"SELECT f() OVER (ROWS ^UNBOUNDED FOLLOWING)":                  pgerr.WindowingError,
		"SELECT 1::float(^99)":                                         pgerr.InvalidParameterValue,
	} {
		before, after, _ := strings.Cut(marked, "^")
		_, err := Parse(before + after)
		if !pgerr.Is(err, code) || pgerr.From(err).Position != len([]rune(before))+1 {
			t.Errorf("%s: got %+v", marked, err)
		}
	}
}

func TestQuoteIdent(t *testing.T) {
	for name, want := range map[string]string{"a_1": "a_1", "groups": "groups", "order": `"order"`, "int": `"int"`, "1a": `"1a"`, `A"b`: `"A""b"`, "": `""`} {
		if got := QuoteIdent(name); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("SELECT lag(v IGNORE NULLS) OVER w FROM t WINDOW w AS () QUALIFY r = 1 ORDER BY 1; SELECT ')' qualify")
	f.Add(") FILTER ( ) WITHIN GROUP ( ) respect nulls OVER qualify CASE ] END")
	f.Fuzz(checkText)
}
