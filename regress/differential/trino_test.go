package differential

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
)

var trinoURL = flag.String("trino", "", "the URL of a Trino server, with which TestPatterns compares too")

// patternAnswer is what Oriel has made of a query.
type patternAnswer struct {
	sql    string
	rows   [][]string
	failed bool
}

// patternsPerQuery are sent to Trino at once, as each of its queries is costly.
const patternsPerQuery = 25

// compareWithTrino runs queries over the table p, which has the given rows.
func compareWithTrino(t *testing.T, values string, answers []patternAnswer) {
	with := "WITH p AS (" + values + ") "
	for _, answer := range answers {
		if !answer.failed {
			continue
		}
		if _, failure := askTrino(t, with+answer.sql); !strings.Contains(failure, "AFTER MATCH SKIP failed") {
			t.Errorf("%s%s\nfails, but Trino says %q", with, answer.sql, failure)
		}
	}
	answered := slices.DeleteFunc(slices.Clone(answers), func(answer patternAnswer) bool { return answer.failed })
	for batch := range slices.Chunk(answered, patternsPerQuery) {
		compareBatch(t, with, batch)
	}
}

func compareBatch(t *testing.T, with string, batch []patternAnswer) {
	var branches []string
	for i, answer := range batch {
		branches = append(branches, fmt.Sprintf("SELECT %d, * FROM (%s) AS q", i, answer.sql))
	}
	rows, failure := askTrino(t, with+strings.Join(branches, " UNION ALL "))
	if failure != "" && len(batch) > 1 {
		compareBatch(t, with, batch[:len(batch)/2])
		compareBatch(t, with, batch[len(batch)/2:])
		return
	}
	for i, answer := range batch {
		var want [][]string
		for _, row := range rows {
			if row[0] == fmt.Sprint(i) {
				want = append(want, row[1:])
			}
		}
		slices.SortFunc(want, slices.Compare)
		if failure != "" || !slices.EqualFunc(answer.rows, want, slices.Equal) {
			t.Errorf("%s%s\nOriel: %v\nTrino: %v %s", with, answer.sql, answer.rows, want, failure)
		}
	}
}

// askTrino returns the rows of a query, or its error.
func askTrino(t *testing.T, sql string) (rows [][]string, failure string) {
	method, url := http.MethodPost, *trinoURL+"/v1/statement"
	for ; url != ""; method, sql = http.MethodGet, "" {
		request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(sql))
		must(t, err)
		request.Header.Set("X-Trino-User", "oriel")
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		var page struct {
			NextURI string
			Data    [][]any
			Error   struct{ Message string }
		}
		must(t, json.NewDecoder(response.Body).Decode(&page))
		must(t, response.Body.Close())
		for _, values := range page.Data {
			var row []string
			for _, value := range values {
				row = append(row, shown(value))
			}
			rows = append(rows, row)
		}
		url, failure = page.NextURI, page.Error.Message
	}
	return rows, failure
}
