package main

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
)

// workload is a file in which a line "-- name" starts each statement. The one called setup makes
// the data; every other is a query whose result is one number.
type workload struct {
	setup   string
	queries []query
}

type query struct{ name, text string }

var heading = regexp.MustCompile(`(?m)^-- (\w+)$`)

func readWorkload(path string, rows int, only *regexp.Regexp) (workload, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return workload{}, err
	}
	text := strings.ReplaceAll(string(data), ":rows", strconv.Itoa(rows))
	var w workload
	bodies := heading.Split(text, -1)[1:]
	for i, match := range heading.FindAllStringSubmatch(text, -1) {
		statement, _, _ := strings.Cut(bodies[i], ";")
		if match[1] == "setup" {
			w.setup = statement
		} else if only.MatchString(match[1]) {
			w.queries = append(w.queries, query{match[1], statement})
		}
	}
	if w.setup == "" || len(w.queries) == 0 {
		return w, fmt.Errorf("%s has no setup, or no query that matches %q", path, only)
	}
	return w, nil
}
