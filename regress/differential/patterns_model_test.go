package differential

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// This file is the oracle for row patterns: their SQL, and a matcher that tries every way in turn.

const (
	null      = "NULL"
	unbounded = 1000

	oneRow        = "ONE ROW PER MATCH"
	omitEmpty     = "ALL ROWS PER MATCH OMIT EMPTY MATCHES"
	withUnmatched = "ALL ROWS PER MATCH WITH UNMATCHED ROWS"
	pastLastRow   = "PAST LAST ROW"
	toNextRow     = "TO NEXT ROW"
)

func shown(value any) string {
	if value == nil {
		return null
	}
	return fmt.Sprint(value)
}

// regex is a pattern. Its operator is a variable, an anchor, or what stands around or between its parts.
type regex struct {
	operator    string
	parts       []*regex
	least, most int
	reluctant   bool
}

func (r *regex) String() string {
	var parts []string
	for _, part := range r.parts {
		parts = append(parts, part.String())
	}
	switch r.operator {
	case " ", " | ":
		return "(" + strings.Join(parts, r.operator) + ")"
	case "PERMUTE":
		return "PERMUTE(" + strings.Join(parts, ", ") + ")"
	case "{-":
		return "{- " + parts[0] + " -}"
	case "{}":
		bounds := strings.Replace(fmt.Sprintf("{%d,%d}", r.least, r.most), fmt.Sprint(unbounded), "", 1)
		short := map[string]string{"{0,}": "*", "{1,}": "+", "{0,1}": "?", "{2,2}": "{2}", "{0,2}": "{,2}"}
		if r.parts[0].operator == "{}" {
			parts[0] = "(" + parts[0] + ")"
		}
		return parts[0] + cmp.Or(short[bounds], bounds) + when(r.reluctant, "?")
	}
	return r.operator
}

// term is an expression, whose value is an int, a string, a bool or nil.
type term struct {
	sql   string
	value func(*attempt) any
}

func constant(value any) term {
	return term{strings.ReplaceAll(fmt.Sprintf("%#v", value), `"`, "'"), func(*attempt) any { return value }}
}

func compared(left term, operator string, right term) term {
	return term{left.sql + " " + operator + " " + right.sql, func(m *attempt) any {
		x, y := left.value(m), right.value(m)
		if x == nil || y == nil {
			return nil
		}
		order := cmp.Compare(fmt.Sprintf("%5v", x), fmt.Sprintf("%5v", y))
		return strings.Contains(operator, [...]string{"<", "=", ">"}[order+1])
	}}
}

// connected is only for conditions, in which NULL is as good as false.
func connected(left term, operator string, right term) term {
	return term{left.sql + " " + operator + " " + right.sql, func(m *attempt) any {
		if (left.value(m) == true) == (operator == "OR") {
			return operator == "OR"
		}
		return right.value(m)
	}}
}

func orTrue(condition term) term {
	return term{"coalesce(" + condition.sql + ", true)", func(m *attempt) any { return condition.value(m) != false }}
}

func qualified(set, column string) string { return set + when(set != "", ".") + column }

func navigated(sql, logical string, offset, steps int, final bool) string {
	if logical != "" {
		sql = fmt.Sprintf("%s%s(%s%s)", when(final, "FINAL "), logical, sql, when(offset > 0, fmt.Sprint(", ", offset)))
	}
	switch {
	case steps == -1:
		return "PREV(" + sql + ")"
	case steps < 0:
		return fmt.Sprintf("PREV(%s, %d)", sql, -steps)
	case steps > 0:
		return fmt.Sprintf("NEXT(%s, %d)", sql, steps)
	}
	return sql
}

func navigation(set, logical string, offset, steps int, final bool) term {
	return term{navigated(qualified(set, "v"), logical, offset, steps, final), func(m *attempt) any {
		if row, ok := m.locate(set, logical, offset, steps, final); ok {
			return m.values[row]
		}
		return nil
	}}
}

func aggregated(name, set string, final bool) term {
	sql := name + "(" + qualified(set, "v") + ")"
	if name == "count(*)" {
		sql = "count(" + qualified(set, "*") + ")"
	}
	return term{when(final, "FINAL ") + sql, func(m *attempt) any { return aggregate(name, m.values, m.rowsOf(set, final)) }}
}

func aggregate(name string, values []any, rows []int) any {
	var known []int
	sum := 0
	for _, row := range rows {
		if v, ok := values[row].(int); ok {
			known, sum = append(known, v), sum+v
		}
	}
	switch {
	case name == "count(*)":
		return len(rows)
	case name == "count":
		return len(known)
	case known == nil:
		return nil
	}
	return map[string]int{"sum": sum, "min": slices.Min(known), "max": slices.Max(known)}[name]
}

// patternCase is one query. Its columns are k, t, two numbers, a variable, and that of the last row.
type patternCase struct {
	pattern           *regex
	variables, subset string
	conditions        map[byte]term
	measures          []term
	rows              string
	skip, skipTo      string

	inWindow, seeks bool
	following       int
}

func (c *patternCase) sql() string {
	var measures, definitions []string
	for i, measure := range c.measures {
		measures = append(measures, fmt.Sprintf("%s AS m%d", measure.sql, i))
	}
	for _, variable := range []byte(c.variables) {
		if condition, ok := c.conditions[variable]; ok {
			definitions = append(definitions, fmt.Sprintf("%c AS %s", variable, condition.sql))
		}
	}
	first := "PARTITION BY k ORDER BY t MEASURES " + strings.Join(measures, ", ")
	rest := fmt.Sprintf("AFTER MATCH SKIP %s%s %sPATTERN (%s) SUBSET u = (%s) DEFINE %s", c.skip, c.skipTo, when(c.seeks, "SEEK "),
		c.pattern, strings.Join(strings.Split(c.subset, ""), ", "), strings.Join(definitions, ", "))
	if c.inWindow {
		end := strings.Replace(fmt.Sprint(c.following), fmt.Sprint(unbounded), "UNBOUNDED", 1)
		return fmt.Sprintf(`SELECT k, t, m0 OVER w AS m0, sum(v) OVER w AS m1, m2 OVER w AS m2, m3 OVER w AS m3 FROM p
			WINDOW w AS (%s ROWS BETWEEN CURRENT ROW AND %s FOLLOWING %s)`, first, end, rest)
	}
	return fmt.Sprintf("SELECT k, t%s, m0, m1, m2, m3 FROM p MATCH_RECOGNIZE (%s%s %s %s) AS m",
		when(c.rows == oneRow, "0 AS t"), first, when(c.rows == oneRow, ", FIRST(t) AS t0"), c.rows, rest)
}

type label struct {
	variable byte
	excluded bool
}

// attempt is a match, or its beginning, in one partition.
type attempt struct {
	*patternCase
	values []any
	// Rows [lo, hi) can be seen. The match has a label for each row from start on, and seen of them count so far.
	lo, hi, start, seen int
	labels              []label
	number              int
	// passed has the places that the way being tried has been through, each with the row at which it was.
	passed []passage
}

// passage names a place by the way to it from the top of the pattern, in which each round of a quantifier
// is a part of its own, but for those of an endless loop.
type passage struct {
	place string
	row   int
}

func (m *attempt) rowsOf(set string, final bool) (rows []int) {
	for i, label := range m.labels {
		variable := string(label.variable)
		if (final || i < m.seen) && (set == "" || set == variable || set == "u" && strings.Contains(m.subset, variable)) {
			rows = append(rows, m.start+i)
		}
	}
	return rows
}

func (m *attempt) locate(set, logical string, offset, steps int, final bool) (row int, ok bool) {
	rows := m.rowsOf(set, final || logical == "FIRST")
	if logical != "FIRST" {
		slices.Reverse(rows)
	}
	if offset >= len(rows) {
		return 0, false
	}
	row = rows[offset] + steps
	return row, m.lo <= row && row < m.hi
}

// match tries each way to match r, by preference, until rest accepts one. As in Trino, a way that
// comes back to a place without having matched a row leads nowhere.
func (m *attempt) match(r *regex, place string, excluded bool, rest func() bool) bool {
	here := passage{place, m.start + len(m.labels)}
	for i := len(m.passed) - 1; i >= 0 && m.passed[i].row == here.row; i-- {
		if m.passed[i] == here {
			return false
		}
	}
	m.passed = append(m.passed, here)
	defer func() { m.passed = m.passed[:len(m.passed)-1] }()
	position := here.row
	switch r.operator {
	case "^":
		return position == m.lo && rest()
	case "$":
		return position == m.hi && rest()
	case "{-":
		return m.match(r.parts[0], within(place, 0), true, rest)
	case " | ":
		for i, part := range r.parts {
			if m.match(part, within(place, i), excluded, rest) {
				return true
			}
		}
		return false
	case "{}":
		return m.repeat(r, place, 0, excluded, rest)
	case "PERMUTE":
		return m.permute(nil, r.parts, within(place, 0), excluded, rest)
	case " ":
		if len(r.parts) == 0 {
			return rest()
		}
		others := &regex{operator: " ", parts: r.parts[1:]}
		return m.match(r.parts[0], within(place, 0), excluded, func() bool {
			return m.match(others, within(place, 1), excluded, rest)
		})
	}
	if position == m.hi {
		return false
	}
	m.labels = append(m.labels, label{r.operator[0], excluded})
	m.seen = len(m.labels)
	if condition, ok := m.conditions[r.operator[0]]; (!ok || condition.value(m) == true) && rest() {
		return true
	}
	m.labels = m.labels[:position-m.start]
	return false
}

func within(place string, part int) string { return place + string(rune('0'+part)) }

// permute matches some parts, followed by the others in each order.
func (m *attempt) permute(first, others []*regex, place string, excluded bool, rest func() bool) bool {
	for i := range others {
		left := slices.Concat(others[:i], others[i+1:])
		if m.permute(slices.Concat(first, others[i:i+1]), left, within(place, i), excluded, rest) {
			return true
		}
	}
	return len(others) == 0 && m.match(&regex{operator: " ", parts: first}, place, excluded, rest)
}

// repeat matches a quantifier that has matched some times. In a loop, only the first time round can match
// no rows, and is then the last.
func (m *attempt) repeat(r *regex, place string, times int, excluded bool, rest func() bool) bool {
	before, loopsFrom := len(m.labels), max(r.least, 1)
	round := times
	if r.most == unbounded {
		round = min(times, loopsFrom-1)
	}
	again := func() bool {
		return times < r.most && m.match(r.parts[0], within(place, round), excluded, func() bool {
			if r.most == unbounded && times+1 >= loopsFrom && len(m.labels) == before {
				return times+1 == loopsFrom && rest()
			}
			return m.repeat(r, place, times+1, excluded, rest)
		})
	}
	switch {
	case times < r.least:
		return again()
	case r.reluctant:
		return rest() || again()
	}
	return again() || rest()
}

func (m *attempt) matchFrom(start int) bool {
	m.start, m.labels = start, nil
	found := m.match(m.pattern, "", false, func() bool { return true })
	m.seen = len(m.labels)
	return found
}

// resume returns where the search goes on, or the SQLSTATE of why it cannot.
func (m *attempt) resume(row int) (int, string) {
	switch {
	case len(m.labels) == 0 || m.skip == toNextRow:
		return row + 1, ""
	case m.skip == pastLastRow:
		return m.start + len(m.labels), ""
	}
	target, ok := m.locate(m.skipTo, when(m.skip == "TO FIRST ", "FIRST"), 0, 0, true)
	switch {
	case !ok:
		return 0, "2202K"
	case target == m.start:
		return 0, "2202L"
	}
	return target, ""
}

// evaluate returns the rows, sorted, or the SQLSTATEs with which partitions fail.
func (c *patternCase) evaluate(partitions [][]any) (rows [][]string, codes string) {
	for k, values := range partitions {
		m := &attempt{patternCase: c, values: values, hi: len(values)}
		codes += m.evaluate(func(t any, isMatched bool) {
			row := []string{shown(k), shown(t), null, null, null, null}
			for i := 0; isMatched && i < len(c.measures); i++ {
				row[2+i] = shown(c.measures[i].value(m))
			}
			if isMatched && c.inWindow {
				row[3] = shown(aggregate("sum", values, m.rowsOf("", true)))
			}
			rows = append(rows, row)
		})
	}
	slices.SortFunc(rows, slices.Compare)
	return rows, codes
}

func (m *attempt) evaluate(emit func(t any, isMatched bool)) (code string) {
	resume, covered := 0, 0
	for row := 0; row < len(m.values) && code == ""; row++ {
		if m.inWindow {
			m.lo, m.hi = row, min(row+m.following+1, len(m.values))
		}
		m.number++
		found := row >= resume && m.matchFrom(row)
		for start := row + 1; m.seeks && row >= resume && !found && start < m.hi; start++ {
			found = m.matchFrom(start)
		}
		if !found {
			m.number--
			if m.inWindow || m.rows == withUnmatched && row >= covered {
				emit(row, false)
			}
			continue
		}
		m.emitMatch(row, emit)
		covered = max(covered, m.start+len(m.labels))
		resume, code = m.resume(row)
	}
	return code
}

func (m *attempt) emitMatch(row int, emit func(t any, isMatched bool)) {
	switch {
	case m.rows == oneRow && len(m.labels) == 0:
		emit(nil, true)
	case m.rows == oneRow || m.inWindow || len(m.labels) == 0 && m.rows != omitEmpty:
		emit(row, true)
	default:
		for i, label := range m.labels {
			m.seen = i + 1
			if !label.excluded {
				emit(row+i, true)
			}
		}
	}
}
