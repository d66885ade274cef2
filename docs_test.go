package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/orieldb/oriel/engine/pgcatalog"
	"github.com/orieldb/oriel/internal/sqltest"
	"github.com/orieldb/oriel/server"
	"github.com/orieldb/oriel/sql/function"
)

var update = flag.Bool("update", false, "rewrite the list of functions in docs/sql.md")

// pages returns the text of each page of the manual.
func pages(t *testing.T) map[string]string {
	paths, err := filepath.Glob("docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	texts := map[string]string{}
	for _, path := range append(paths, "README.md", "CONTRIBUTING.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[path] = string(text)
	}
	return texts
}

var (
	sqlExample = regexp.MustCompile("(?s)```sql\n(.*?)```")
	localLink  = regexp.MustCompile(`\]\(([^):#]+)[#)]`)
)

// An example may end in comments that give its result: its rows, or its last column with commas between.
func TestExamplesRun(t *testing.T) {
	const tables = `CREATE TABLE readings (sensor int, at timestamp, reading float8, lookback int);
		INSERT INTO readings SELECT g % 3, timestamp '2024-01-01' + g * interval '7 hours', nullif(g, 4), g % 2 FROM generate_series(1, 9) g;
		CREATE TABLE trades (id int, symbol text, day date, price numeric(8, 2), quantity int);
		INSERT INTO trades SELECT g, 'ACME', date '2024-01-01' + g, 90 + g, 110 * g FROM generate_series(1, 9) g`
	demo, err := os.ReadFile("cli/demo.sql")
	if err != nil {
		t.Fatal(err)
	}
	for path, text := range pages(t) {
		t.Run(path, func(t *testing.T) {
			examples := sqlExample.FindAllStringSubmatch(text, -1)
			if examples == nil {
				return
			}
			setup := tables
			if strings.Contains(text, "tables that `oriel --demo` makes") {
				setup = string(demo)
			}
			db := sqltest.Start(t, server.Config{}, setup)
			for _, example := range examples {
				rows := db.Rows(t, example[1])
				_, shown, hasResult := strings.Cut(strings.TrimSpace(example[1]), ";\n-- ")
				var lastColumn []string
				for _, row := range rows {
					lastColumn = append(lastColumn, row[strings.LastIndex(row, "|")+1:])
				}
				if got := strings.Join(rows, "\n-- "); hasResult && shown != got && shown != strings.Join(lastColumn, ", ") {
					t.Errorf("%s\ngives\n-- %s", example[1], got)
				}
			}
		})
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for path, text := range pages(t) {
		for _, link := range localLink.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestFunctionListIsCurrent(t *testing.T) {
	const path, marker = "docs/sql.md", "-update -->\n"
	registry := pgcatalog.Functions()
	var list strings.Builder
	for _, group := range []struct {
		title string
		has   func(*function.Function) bool
	}{
		{"Window functions", (*function.Function).IsWindow},
		{"Aggregates", func(f *function.Function) bool { return f.Aggregate != nil }},
		{"Set-returning functions", func(f *function.Function) bool { return f.Set != nil }},
		{"Scalar functions", func(f *function.Function) bool {
			return f.Scalar != nil && unicode.IsLetter(rune(f.Name[0])) && f.StandsFor == ""
		}},
		{"Operators", func(f *function.Function) bool { return f.Scalar != nil && !unicode.IsLetter(rune(f.Name[0])) }},
	} {
		fmt.Fprintf(&list, "\n### %s\n", group.title)
		const width = 100
		column := width
		for _, name := range registry.Names() {
			if !slices.ContainsFunc(registry.Overloads(name), group.has) {
				continue
			}
			separator := " "
			if column += len(name) + 3; column > width {
				separator, column = "\n", len(name)+3
			}
			fmt.Fprintf(&list, "%s`%s`", separator, name)
		}
		list.WriteString("\n")
	}
	head, current, _ := strings.Cut(pages(t)[path], marker)
	if *update {
		if err := os.WriteFile(path, []byte(head+marker+list.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if current != list.String() {
		t.Errorf("%s is out of date: run go test -run FunctionList . -update", path)
	}
}
