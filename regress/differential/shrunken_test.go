package differential

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/orieldb/oriel/internal/tuning"
)

var rounds = flag.Int("rounds", 4, "among how many processes, each with other sizes, TestShrunken divides -queries")

// shrunkenTests are the generators whose queries reach the operators' thresholds.
var shrunkenTests = []string{
	"TestWindows", "TestExtensions", "TestRelations", "TestJoins", "TestSorts", "TestOrdered", "TestPatterns",
}

// TestShrunken runs the generators in processes whose batches, buckets and segments hold a few rows,
// so that small tables take the paths of large ones. -queries is the total of all rounds.
func TestShrunken(t *testing.T) {
	if tuning.Shrunken() {
		t.Skip("this process is one of the rounds")
	}
	// A generator runs all the queries of each table that it starts.
	each := queriesPerSeed * max(*queries / *rounds / len(shrunkenTests) / queriesPerSeed, 1)
	for round := range uint64(*rounds) {
		seed := *firstSeed + round
		sizes := fmt.Sprint(seed)
		if seed%2 == 0 {
			sizes += fmt.Sprint(",memory.SpillAt=", pick(dice{rand.New(rand.NewPCG(seed, 1))}, 0, 500, 2000, 8000))
		}
		args := []string{
			"-test.run=^(" + strings.Join(shrunkenTests, "|") + ")$", "-test.v", "-test.timeout=30m",
			"-oracle=" + *oracleURL, fmt.Sprint("-queries=", each), fmt.Sprint("-seed=", seed*10_000),
		}
		process := exec.CommandContext(t.Context(), os.Args[0], args...)
		process.Env = append(os.Environ(), tuning.Variable+"="+sizes)
		output, err := process.CombinedOutput()
		if err != nil {
			t.Errorf("with %s=%s: %v\n%s", tuning.Variable, sizes, err, output)
		} else if passed := strings.Count(string(output), "--- PASS"); passed < len(shrunkenTests) {
			t.Errorf("with %s=%s, only %d tests ran", tuning.Variable, sizes, passed)
		}
	}
	t.Logf("%d queries in %d rounds", each*len(shrunkenTests)**rounds, *rounds)
}

// clusterings are orders for the generators' tables in which some of their windows need no sort.
var clusterings = map[string]string{"t": "flag, id", "r": "a, b"}

// physicalChoices returns statements that must change no answer: a number of workers, and at times
// an order for a table.
func physicalChoices(d dice, setup string) string {
	sql := fmt.Sprint("SET oriel.workers = ", pick(d, 1, 2, 2, 3, 5, 16))
	table := "t"
	if strings.Contains(setup, "CREATE TABLE r ") {
		table = "r"
	} else if !strings.Contains(setup, "flag bool") {
		return sql
	}
	cluster := fmt.Sprintf("; CREATE INDEX clustering ON %[1]s (%s); CLUSTER %[1]s USING clustering", table, clusterings[table])
	return sql + d.maybe(25, cluster)
}
