package parser

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// TestDeepestTrees takes each shape as deep as is allowed. A fault kills the process.
func TestDeepestTrees(t *testing.T) {
	nested := func(before, after string, n int) string {
		return "SELECT " + strings.Repeat(before, n) + "1" + strings.Repeat(after, n)
	}
	for _, sql := range []string{
		nested("", "||1", 400), nested("", "+1", 620), nested("", "+1", 4900), nested("", "::int", 2400),
		nested("", " UNION SELECT 1", 4900), nested("f(", ")", 1200), nested("(SELECT ", ")", 950),
		nested("CASE WHEN a THEN ", " END", 950), nested("~ ", "", 4900),
	} {
		statements, err := Parse(sql)
		if err != nil {
			t.Fatalf("%.40s: %v", sql, err)
		}
		text, err := Deparse(&pg.ParseResult{Version: 170007, Stmts: []*pg.RawStmt{{Stmt: statements[0].Node}}})
		if err != nil || len(text) < len(sql)/2 {
			t.Fatalf("%.40s: printed as %.40s: %v", sql, text, err)
		}
	}
}

func TestSmallStacks(t *testing.T) {
	for _, kilobytes := range []string{"128", "1024"} {
		const script = `ulimit -s "$1" && exec "$2" -test.run '^TestDeepestTrees$'`
		output, err := exec.CommandContext(t.Context(), "sh", "-c", script, "sh", kilobytes, os.Args[0]).CombinedOutput()
		if err != nil {
			t.Errorf("with stacks of %s kB: %v\n%.500s", kilobytes, err, output)
		}
	}
}
