package differential

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/orieldb/oriel/internal/sqltest"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/server"
)

// TestPatterns compares random row patterns with a matcher that only backtracks, and with -trino also with Trino.
func TestPatterns(t *testing.T) {
	s, err := server.Start(server.Config{})
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	oriel := connect(t, s.URL())
	trip := &sqltest.RoundTrip{Oriel: oriel}
	var count, matched, refused, differences int
	for seed := *firstSeed; count < *queries && differences < 10; seed++ {
		g := &patterns{dice: dice{rand.New(rand.NewPCG(seed, 0))}}
		partitions, values := g.table()
		execute(t, "DROP TABLE IF EXISTS p; CREATE TABLE p AS "+values, oriel)
		execute(t, g.maybe(30, "CREATE INDEX sorted ON p (k, t); CLUSTER p USING sorted"), oriel)
		if tuning.Shrunken() {
			execute(t, fmt.Sprint("SET oriel.workers = ", pick(g.dice, 1, 2, 5)), oriel)
		}
		var answers []patternAnswer
		for range queriesPerSeed {
			c := g.next()
			got, code := run(t, oriel, c.sql())
			want, wantCode := c.evaluate(partitions)
			// Of several partitions that fail, any may be the first.
			if wantCode != "" && !strings.Contains(wantCode, code[:min(len(code), 5)]) || (code == "") != (wantCode == "") ||
				code == "" && !slices.EqualFunc(got.rows, want, slices.Equal) {
				differences++
				t.Errorf("seed %d: %s\nOriel: %v %s\nwant:  %v %s", seed, c.sql(), got.rows, code, want, wantCode)
			}
			count++
			if code != "" {
				refused++
			} else if *views > 0 && count%*views == 0 {
				trip.Check(t, c.sql())
			}
			if slices.ContainsFunc(want, func(row []string) bool { return row[len(row)-1] != null }) {
				matched++
			}
			answers = append(answers, patternAnswer{c.sql(), got.rows, code != ""})
		}
		if *trinoURL != "" {
			compareWithTrino(t, values, answers)
		}
	}
	t.Logf("%d patterns, %d with a match that is not empty, %d refused; %s", count, matched, refused, trip)
	// How many match depends much on the table, so it takes several to judge the generator.
	if count >= 6*queriesPerSeed && matched < count/3 {
		t.Errorf("only %d of %d patterns match anything, so the generator tests little", matched, count)
	}
}

// patterns generates row patterns over a table p (k, t, v), in which t counts the rows of each k.
type patterns struct {
	dice
	c *patternCase
}

func (g *patterns) table() (partitions [][]any, values string) {
	var rows []string
	for k := range 3 {
		var partition []any
		for t := range pick(g.dice, 1, 4, 7, 9) {
			var v any
			if !g.chance(8) {
				v = g.IntN(5)
			}
			partition, rows = append(partition, v), append(rows, fmt.Sprintf("(%d, %d, CAST(%s AS integer))", k, t, shown(v)))
		}
		partitions = append(partitions, partition)
	}
	g.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return partitions, "SELECT * FROM (VALUES " + strings.Join(rows, ", ") + ") AS x (k, t, v)"
}

func (g *patterns) next() *patternCase {
	c := &patternCase{inWindow: g.chance(30), conditions: map[byte]term{}}
	g.c = c
	if c.inWindow {
		c.following, c.seeks = pick(g.dice, unbounded, unbounded, 0, 2, 4), g.chance(30)
	} else {
		c.rows = pick(g.dice, oneRow, oneRow, "ALL ROWS PER MATCH", "ALL ROWS PER MATCH SHOW EMPTY MATCHES", omitEmpty, withUnmatched)
	}
	for c.variables == "" {
		c.pattern = g.pattern(3)
	}
	c.subset = c.variables[:1+g.IntN(len(c.variables))]
	c.skip = pick(g.dice, pastLastRow, pastLastRow, toNextRow, toNextRow)
	if g.chance(12) {
		c.skip, c.skipTo = pick(g.dice, "TO FIRST ", "TO LAST ", "TO "), g.set(false)
	}
	dependent := g.chance(50)
	for i, variable := range []byte(c.variables) {
		if i == 0 || g.chance(75) {
			c.conditions[variable] = g.condition(variable, dependent && g.chance(60))
		}
	}
	c.measures = []term{g.number(true), g.number(true), g.label(true), g.classifier("", "", 0, 0)}
	return c
}

func (g *patterns) pattern(depth int) *regex {
	parts := func(n int) (list []*regex) {
		for range n {
			list = append(list, g.pattern(depth-1))
		}
		return list
	}
	switch kind := g.IntN(100); {
	case depth == 0 || kind < 12:
	case kind < 45:
		return &regex{operator: " ", parts: parts(2 + g.IntN(2))}
	case kind < 57:
		return &regex{operator: " | ", parts: parts(2)}
	case kind < 88:
		bounds := pick(g.dice, [2]int{0, unbounded}, [2]int{1, unbounded}, [2]int{1, unbounded}, [2]int{0, 1}, [2]int{2, unbounded},
			[2]int{2, 2}, [2]int{1, 3}, [2]int{0, 2})
		return &regex{operator: "{}", parts: parts(1), least: bounds[0], most: bounds[1], reluctant: g.chance(30)}
	case kind < 92:
		depth = min(depth, 2)
		return &regex{operator: "PERMUTE", parts: parts(2 + g.IntN(2))}
	case kind < 95 && g.c.rows != withUnmatched && !g.c.inWindow:
		return &regex{operator: "{-", parts: parts(1)}
	case kind < 99 && !g.c.inWindow:
		return &regex{operator: pick(g.dice, "^", "$")}
	case kind == 99:
		return &regex{operator: " "}
	}
	variable := pick(g.dice, "a", "b", "c", "d")
	if !strings.Contains(g.c.variables, variable) {
		g.c.variables += variable
	}
	return &regex{operator: variable}
}

// set returns a variable, the subset u or, if it may be universal, nothing.
func (g *patterns) set(universal bool) string {
	if universal && g.chance(30) {
		return ""
	}
	return string(pick(g.dice, []byte(g.c.variables+"u")...))
}

func (g *patterns) condition(variable byte, dependent bool) term {
	own := pick(g.dice, "", string(variable))
	comparison := func(dependent bool) term {
		left := navigation(own, "", 0, pick(g.dice, 0, 0, 0, -1, 1), false)
		right := pick(g.dice, constant(g.IntN(5)), navigation(own, "", 0, pick(g.dice, -1, -1, -2, 1), false))
		if dependent {
			right = g.number(false)
		}
		return compared(left, pick(g.dice, "<", "<=", ">=", ">=", "<>", "<>", "="), right)
	}
	first := comparison(dependent)
	if dependent && g.chance(15) {
		first = compared(g.label(false), pick(g.dice, "=", "<>"), constant(string(pick(g.dice, []byte(g.c.variables)...))))
	}
	switch g.IntN(6) {
	case 0:
		return connected(first, "AND", comparison(false))
	case 1:
		return connected(first, "OR", comparison(false))
	case 2, 3:
		return orTrue(first)
	}
	return first
}

// number returns an integer that depends on the match. Only a measure can be FINAL.
func (g *patterns) number(inMeasure bool) term {
	final := inMeasure && g.chance(30)
	switch kind := g.IntN(10); {
	case kind < 3:
		return aggregated(pick(g.dice, "count", "count(*)", "sum", "min", "max"), g.set(true), final)
	case kind == 3 && !g.c.inWindow:
		return term{"MATCH_NUMBER()", func(m *attempt) any { return m.number }}
	case kind < 6:
		return navigation(g.set(true), "", 0, pick(g.dice, 0, 0, -1, 1), false)
	}
	logical := pick(g.dice, "FIRST", "LAST")
	return navigation(g.set(true), logical, g.offset(logical, inMeasure), pick(g.dice, 0, 0, 0, -1, 2), final)
}

// offset returns one for FIRST or LAST. Trino 434 loses matches if a condition has FIRST with an offset: it
// takes two attempts for equivalent while neither has that row, though one may be nearer to having it.
func (g *patterns) offset(logical string, inMeasure bool) int {
	if *trinoURL != "" && logical == "FIRST" && !inMeasure {
		return 0
	}
	return pick(g.dice, 0, 0, 1, 2)
}

func (g *patterns) label(inMeasure bool) term {
	steps := pick(g.dice, 0, 0, -1, -2)
	if inMeasure {
		steps = pick(g.dice, 0, -1, 1)
	}
	logical := pick(g.dice, "", "FIRST", "LAST")
	return g.classifier(g.set(true), logical, g.offset(logical, inMeasure), steps)
}

func (g *patterns) classifier(set, logical string, offset, steps int) term {
	if logical == "" {
		offset = 0
	}
	return term{
		"lower(" + navigated("CLASSIFIER("+set+")", logical, offset, steps, false) + ")",
		func(m *attempt) any {
			row, ok := m.locate(set, logical, offset, steps, false)
			if !ok || row < m.start || row >= m.start+len(m.labels) {
				return nil
			}
			return string(m.labels[row-m.start].variable)
		},
	}
}
