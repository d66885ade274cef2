package differential

import (
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/orieldb/oriel/server"
)

var token = regexp.MustCompile(`'[^']*'|[\w.]+|::|[<>=|!]+|\S`)

// corpus returns the tables that the planner's regress cases share, and the tokens of their queries.
func corpus(t *testing.T) (setup string, queries [][]string) {
	for _, name := range []string{"joins", "subqueries", "grouping", "expressions"} {
		text, err := os.ReadFile("../sql/" + name + ".sql")
		must(t, err)
		for line := range strings.Lines(string(text)) {
			switch word, _, _ := strings.Cut(line, " "); {
			case word == "SELECT" || word == "WITH":
				queries = append(queries, token.FindAllString(strings.TrimSuffix(line, ";\n"), -1))
			case name == "joins" && (word == "CREATE" || word == "INSERT"):
				setup += line
			}
		}
	}
	return setup, queries
}

// phrase picks a token, with the parentheses that it opens or that follow it.
func phrase(d dice, tokens []string) (lo, hi int) {
	lo = d.IntN(len(tokens))
	for hi = lo + 1; tokens[lo] == "(" || hi < len(tokens) && tokens[hi] == "(" || hi > lo+1; hi++ {
		if inside := strings.Join(tokens[lo:hi], " "); hi == len(tokens) || hi > lo+1 && strings.Count(inside, "(") <= strings.Count(inside, ")") {
			break
		}
	}
	return lo, hi
}

// Queries spliced together at random are mostly nonsense, which must be refused as such.
func TestMutatedQueriesBreakNothing(t *testing.T) {
	s, err := server.Start(server.Config{MemoryLimit: 256 << 20})
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	setup, originals := corpus(t)
	oriel := connect(t, s.URL())
	execute(t, setup+"SET statement_timeout = 100", oriel)
	d, answered := dice{rand.New(rand.NewPCG(*firstSeed, 0))}, 0
	for range 4 * *queries {
		tokens := pick(d, originals...)
		for range 1 + d.IntN(2) {
			donor := pick(d, tokens, pick(d, originals...))
			lo, hi := phrase(d, tokens)
			from, to := phrase(d, donor)
			graft := donor[from:to]
			if d.chance(25) {
				graft = token.FindAllString(pick(d, "NULL", "'1'", "count(*) OVER (ORDER BY k)", "sum(id)", "(SELECT k)", "generate_series(1, 2)", "ROW(k, s)", "random()"), -1)
			}
			tokens = slices.Concat(tokens[:lo], graft, tokens[hi:])
		}
		sql := strings.Join(tokens, " ")
		switch _, code := run(t, oriel, sql); {
		case code == "":
			answered++
		case strings.HasPrefix(code, "XX"):
			t.Errorf("%s\n%s", sql, code)
		}
	}
	if answered < *queries/10 {
		t.Errorf("only %d mutations were valid", answered)
	}
}
