// Package workload reads workload files, and times statements.
package workload

import (
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Workload is a file in which a line "-- name" starts each statement. The one called setup makes
// the data; every other is a query whose result is one number.
type Workload struct {
	Setup   string
	Queries []Query
}

// Query is one named statement.
type Query struct{ Name, Text string }

var heading = regexp.MustCompile(`(?m)^-- (\w+)$`)

// Read returns the workload for a table of so many rows, with the queries whose names match only.
func Read(path string, rows int, only string) (w Workload, err error) {
	filter, err := regexp.Compile(only)
	if err != nil {
		return w, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return w, err
	}
	text := strings.ReplaceAll(string(data), ":rows", strconv.Itoa(rows))
	bodies := heading.Split(text, -1)[1:]
	for i, match := range heading.FindAllStringSubmatch(text, -1) {
		statement, _, _ := strings.Cut(bodies[i], ";")
		if match[1] == "setup" {
			w.Setup = statement
		} else if filter.MatchString(match[1]) {
			w.Queries = append(w.Queries, Query{match[1], statement})
		}
	}
	if w.Setup == "" || len(w.Queries) == 0 {
		return w, fmt.Errorf("%s has no setup, or no query that matches %q", path, only)
	}
	return w, nil
}

// Time runs work once, and then so many times more. It returns the seconds of the first run,
// and the median of the others.
func Time(runs int, work func() error) (cold, warm float64, err error) {
	seconds := make([]float64, 1+max(runs, 0))
	for i := range seconds {
		start := time.Now()
		if err := work(); err != nil {
			return math.NaN(), math.NaN(), err
		}
		seconds[i] = time.Since(start).Seconds()
	}
	return seconds[0], Median(seconds[min(1, len(seconds)-1):]), nil
}

// Median ignores NaNs.
func Median(values []float64) float64 {
	values = slices.DeleteFunc(slices.Sorted(slices.Values(values)), math.IsNaN)
	if len(values) == 0 {
		return math.NaN()
	}
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

var outermost = regexp.MustCompile(`(?s)^\s*(SELECT .*?)\sFROM (\(.*)$`)

// Unfold splits "SELECT sum(x) FROM (...) s WHERE ..." into "SELECT sum(x)" and a query for the rows.
func Unfold(query string) (fold, rows string, err error) {
	parts := outermost.FindStringSubmatch(query)
	if parts == nil {
		return "", "", errors.New("the query does not fold the rows of a subquery")
	}
	return parts[1], "SELECT * FROM " + parts[2], nil
}
