package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// mayImport says which other top-level folders each may import, besides sql and internal, as
// docs/architecture.md lays them out. A longer path is a package with an entry of its own.
var mayImport = map[string][]string{
	"":           {"cli"},
	"cli":        {"server", "engine", "cluster"},
	"server":     {"pgwire", "engine", "cluster"},
	"pgwire":     {"engine"},
	"engine":     {"cluster", "planner", "exec", "kv"},
	"cluster":    {"planner", "exec", "kv"},
	"planner":    {},
	"exec":       {"planner", "windowexec"},
	"windowexec": {},
	"kv":         {"internal/flow"},
	"sql":        {},
	"regress":    {},
	"internal":   {},

	"internal/sqltest": {"server"},
}

func TestImportsPointDown(t *testing.T) {
	const module = "github.com/orieldb/oriel"
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	split := func(path string) (relative, folder string) {
		relative = strings.TrimPrefix(strings.TrimPrefix(path, module), "/")
		folder, _, _ = strings.Cut(relative, "/")
		return relative, folder
	}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		pkg, own := split(paths[0])
		allowed, known := mayImport[pkg]
		if !known {
			allowed, known = mayImport[own]
		}
		if !known {
			t.Errorf("%s has no place in the layout", paths[0])
		}
		for _, path := range paths[1:] {
			_, folder := split(path)
			switch {
			case strings.Contains(path, "cockroachdb/pebble") && own != "kv":
				t.Errorf("%s imports Pebble", paths[0])
			case !strings.HasPrefix(path, module) || folder == own || folder == "sql" || folder == "internal":
			case !slices.Contains(allowed, folder):
				t.Errorf("%s imports %s", paths[0], path)
			}
		}
	}
}
