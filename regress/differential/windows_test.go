package differential

import (
	"fmt"
	"slices"
	"strings"
)

// column describes a column of the random table: the values that it draws from, the RANGE offsets
// that suit it, and the aggregates that take it.
type column struct {
	name, sqlType   string
	values, offsets []string
	aggregates      []string
	// spelled says that equal values can print differently, so min and max depend on the order of ties.
	spelled bool
}

func list(text string) []string { return strings.Split(text, "|") }

var (
	integerOffsets  = list("0|1|2|3|10|32767|2147483647|9223372036854775807|1::int2")
	floatOffsets    = list("0|0.5|1|2.25|100|'inf'|1e308")
	intervalOffsets = list("'0'|'1 hour'|'24 hours'|'1 day'|'3 days'|'1 month'|'1 month -1 day'|'1 year 2 hours'|'infinity'|'300000 years'")
	extremes        = list("min|max|count")
	statistics      = list("min|max|count|sum|avg|var_pop|var_samp|stddev_pop|stddev_samp")
	integerCalls    = slices.Concat(statistics, list("bit_and|bit_or|bit_xor"))
	instants        = list("2023-02-28 12:00|2023-03-25 02:30|2023-03-26 03:30|2023-03-30 23:00|2023-03-31 01:00|2023-04-30|2023-10-28 02:30|2023-10-29 02:30|2024-02-29|infinity|-infinity")
)

var columns = []column{
	{"i2", "int2", list("0|1|2|3|5|-1|32767|-32768"), integerOffsets, integerCalls, false},
	{"i4", "int4", list("0|1|2|3|4|7|12|-5|2147483647|-2147483648"), integerOffsets, integerCalls, false},
	{"i8", "int8", list("0|1|2|4|9|-3|9223372036854775807|9223372036854775806|-9223372036854775808"), integerOffsets, integerCalls, false},
	{"f4", "float4", list("0|-0|0.1|1|1.5|-2.25|300|NaN|Infinity|-Infinity"), floatOffsets, statistics, true},
	{"f8", "float8", list("0|-0|0.1|0.3|1|2.25|-7.7|999.9|NaN|Infinity|-Infinity"), floatOffsets, statistics, true},
	{"num", "numeric", list("0|1|1.0|1.001|2.50|-3|100000|12345678901234567890123.5|NaN|Infinity|-Infinity"), floatOffsets, statistics, true},
	{"cents", "numeric(18,2)", list("0|0.01|1|2.5|-4.75|19.99|9999999999999999.99"), floatOffsets, statistics, false},
	{"txt", "text", list("|a|ab|b|B|é|a long shared prefix 1|a long shared prefix 2"), nil, extremes, false},
	{"padded", "char(3)", list("a|a b|b|"), nil, extremes, false},
	{"flag", "bool", list("t|f"), nil, list("bool_and|bool_or|every|count"), false},
	{"d", "date", instants, intervalOffsets, extremes, false},
	{"ts", "timestamp", instants, intervalOffsets, extremes, false},
	{"tz", "timestamptz", instants, intervalOffsets, extremes, false},
	{"tm", "time", list("00:00|00:30|01:00|12:00|23:30|24:00"), intervalOffsets, extremes, false},
	{"tmz", "timetz", list("00:00+00|01:00+01|12:00-08|13:00+05:30|23:30+00"), intervalOffsets, extremes, false},
	{"iv", "interval", list("0|1 hour|1 day|24 hours|1 month|30 days|-2 days|1 year|infinity|-infinity"), intervalOffsets, list("min|max|count|sum|avg"), true},
	{"arr", "int[]", list("{}|{1}|{1,2}|{1,NULL}|{2}"), nil, extremes, false},
}

// windows generates one window call over a table with a column of each type.
type windows struct {
	dice
	rows int
}

func (g *windows) setup() string {
	g.rows = pick(g.dice, 0, 1, 5, 12, 30, 30, 90, 300)
	definitions, cells := []string{"id int", "reach int"}, make([][]string, g.rows)
	for row, id := range g.Perm(g.rows) {
		cells[row] = []string{fmt.Sprint(id), fmt.Sprint(g.IntN(pick(g.dice, 3, 60)))}
	}
	for _, c := range columns {
		definitions = append(definitions, c.name+" "+c.sqlType)
		// The strange values stand last, and half of the tables leave some out.
		values, nulls := c.values[:pick(g.dice, len(c.values), 1+g.IntN(len(c.values)))], pick(g.dice, 0, 10, 60)
		for row := range cells {
			value := "'" + pick(g.dice, values...) + "'"
			if g.chance(nulls) {
				value = "NULL"
			}
			cells[row] = append(cells[row], value)
		}
	}
	sql := "CREATE TABLE t (" + strings.Join(definitions, ", ") + ");"
	for _, row := range cells {
		sql += "INSERT INTO t VALUES (" + strings.Join(row, ", ") + ");"
	}
	return sql
}

// window is a window clause. total says that it leaves no ties among the rows.
type window struct {
	partition, order, frame string
	total                   bool
}

func (w window) String() string { return "(" + w.partition + " " + w.order + " " + w.frame + ")" }

func (g *windows) window(total bool) window {
	var w window
	if g.chance(60) {
		w.partition = "PARTITION BY " + pick(g.dice, "flag", "id % 2", "id % 3", pick(g.dice, columns...).name) + g.maybe(20, ", "+pick(g.dice, columns...).name)
	}
	direction := func() string { return g.maybe(40, " DESC") + g.maybe(40, pick(g.dice, " NULLS FIRST", " NULLS LAST")) }
	mode, key := pick(g.dice, "ROWS", "RANGE", "GROUPS"), pick(g.dice, columns...)
	keys, offsets := []string{key.name + direction()}, list("0|1|1|2|3|7|40|9223372036854775807")
	switch w.total = total || mode == "ROWS"; {
	case mode == "RANGE" && total:
		keys, offsets = []string{"id" + direction()}, integerOffsets
	case mode == "RANGE" && key.offsets != nil && g.chance(85):
		offsets = key.offsets
	default:
		if g.chance(25) {
			keys = append(keys, pick(g.dice, columns...).name+direction())
		}
		if w.total {
			keys = append(keys, "id")
		}
		if mode == "RANGE" {
			offsets = nil
		}
	}
	if w.order = "ORDER BY " + strings.Join(keys, ", "); g.chance(90) {
		w.frame = g.frame(mode, offsets)
	} else if !total && g.chance(40) {
		w.order, w.total = "", false
	}
	return w
}

func (g *windows) frame(mode string, offsets []string) string {
	bounds := list("UNBOUNDED PRECEDING|%s PRECEDING|CURRENT ROW|%s FOLLOWING|UNBOUNDED FOLLOWING")
	if offsets == nil {
		bounds = list("UNBOUNDED PRECEDING|CURRENT ROW|UNBOUNDED FOLLOWING")
	}
	bound := func(i int) string {
		switch {
		case !strings.Contains(bounds[i], "%s"):
			return bounds[i]
		case g.chance(1):
			return fmt.Sprintf(bounds[i], pick(g.dice, "NULL", "'-1'"))
		}
		return fmt.Sprintf(bounds[i], pick(g.dice, offsets...))
	}
	start := g.IntN(len(bounds) - 1)
	end := max(start, 1) + g.IntN(len(bounds)-max(start, 1))
	return fmt.Sprintf("%s BETWEEN %s AND %s%s", mode, bound(start), bound(end), g.maybe(45, " EXCLUDE "+pick(g.dice, "CURRENT ROW", "GROUP", "TIES", "NO OTHERS")))
}

func (g *windows) filter() string {
	return g.maybe(25, " FILTER (WHERE "+pick(g.dice, "flag", "id % 3 > 0", "i4 > 1", "false")+")")
}

func (g *windows) next() query {
	c := pick(g.dice, columns...)
	var call string
	total, floats := true, false
	switch kind := g.IntN(100); {
	case kind < 10:
		call, total = pick(g.dice, "rank()", "dense_rank()", "percent_rank()", "cume_dist()", "count(*)"+g.filter()), false
	case kind < 15:
		call = pick(g.dice, "row_number()", "ntile(3)", "ntile(reach + 1)", "ntile(1000)")
	case kind < 23:
		offset := pick(g.dice, "0", "1", "2", "-1", "reach", "NULL", "2147483647", "i2")
		call = pick(g.dice, "lead(", "lag(") + c.name + pick(g.dice, "", ", "+offset, ", "+offset+", "+c.name) + ")"
	case kind < 35:
		call = pick(g.dice, "first_value(%s)", "last_value(%s)", "nth_value(%s, 2)", "nth_value(%s, reach + 1)")
		call = fmt.Sprintf(call, c.name)
	case kind < 42:
		call = pick(g.dice, "array_agg(id)", "array_agg(num)", "string_agg(txt, ',')", "jsonb_agg(cents)", "json_object_agg(id, flag)") + g.filter()
	case kind < 47:
		call = pick(g.dice, "covar_pop", "covar_samp", "regr_count", "regr_avgx", "regr_avgy", "regr_sxx", "regr_syy", "regr_sxy", "corr", "regr_slope", "regr_intercept", "regr_r2")
		call, floats = call+"(reach, id)"+g.filter(), true
	default:
		name := pick(g.dice, c.aggregates...)
		call, total = name+"("+c.name+")"+g.filter(), c.spelled && (name == "min" || name == "max")
		floats = strings.HasPrefix(c.sqlType, "float") && !slices.Contains(extremes, name)
	}
	w := g.window(total)
	// Up to 32 rows are added in order, so they must agree to the bit.
	return query{sql: fmt.Sprintf("SELECT id, %s OVER %s FROM t", call, w), reassociates: floats && (!w.total || g.rows > 32)}
}

// extensions generates the calls that PostgreSQL lacks. It is asked for the frame's values as an
// array, and then for the plain aggregate over that.
type extensions struct{ windows }

func (g *extensions) next() query {
	c := pick(g.dice, columns[:len(columns)-1]...)
	for c.spelled {
		c = pick(g.dice, columns[:len(columns)-1]...)
	}
	argument, total, filter := c.name, false, g.filter()
	var call, plain string
	switch g.IntN(6) {
	case 0, 1:
		name := pick(g.dice, c.aggregates...)
		call, plain = name+"(DISTINCT %s)", name+"(DISTINCT v)"
	case 2:
		plain = pick(g.dice, "mode()", "percentile_disc(0)", "percentile_disc(0.4)", "percentile_disc(1)", "percentile_disc(id % 5 / 4.0)") + " WITHIN GROUP (ORDER BY v" + g.maybe(40, " DESC") + ")"
		call = strings.Replace(strings.ReplaceAll(plain, "%", "%%"), "BY v", "BY %s", 1)
	case 3:
		argument = pick(g.dice, "reach", "i4", "cents")
		call, plain = "median(%s)", "percentile_cont(0.5) WITHIN GROUP (ORDER BY v)"
		if g.chance(50) {
			call, plain = "percentile_cont(0.9) WITHIN GROUP (ORDER BY %s DESC)", "percentile_cont(0.9) WITHIN GROUP (ORDER BY v DESC)"
		}
	case 4:
		call, plain = "array_agg(%[1]s ORDER BY %[1]s DESC)", "array_agg(v ORDER BY v DESC)"
		if g.chance(50) {
			return g.rowOffsets(c)
		}
		if g.chance(30) {
			return g.qualify(c)
		}
	default:
		total, filter = true, ""
		which := g.IntN(3)
		call = []string{"first_value(%s) IGNORE NULLS", "last_value(%s IGNORE NULLS)", "nth_value(%s, 3) IGNORE NULLS"}[which]
		plain = []string{"(array_agg(v ORDER BY n)%s)[1]", "(array_agg(v ORDER BY n DESC)%s)[1]", "(array_agg(v ORDER BY n)%s)[3]"}[which]
		plain = fmt.Sprintf(plain, " FILTER (WHERE v IS NOT NULL)")
	}
	w := g.window(total)
	return query{
		sql: fmt.Sprintf("SELECT id, %s%s OVER %s FROM t", fmt.Sprintf(call, argument), filter, w),
		equivalent: fmt.Sprintf("SELECT id, (SELECT %s FROM unnest(frame) WITH ORDINALITY u (v, n)) FROM (SELECT id, array_agg(%s)%s OVER %s AS frame FROM t OFFSET 0) s",
			plain, argument, filter, w),
	}
}

// rowOffsets compares a frame whose offsets read the row with a join on the rows' positions.
func (g *extensions) rowOffsets(c column) query {
	call := pick(g.dice, c.aggregates...) + "(" + g.maybe(20, "DISTINCT ") + c.name + ")"
	mode := g.IntN(3)
	order, position := []string{"id", "id / 4", "id / 4"}[mode], []string{"row_number() OVER w", "dense_rank() OVER w", "id / 4"}[mode]
	clause := "PARTITION BY id % 2 ORDER BY " + order
	return query{
		sql: fmt.Sprintf("SELECT id, %s OVER (%s %s BETWEEN reach PRECEDING AND id %% 5 FOLLOWING) FROM t", call, clause, list("ROWS|GROUPS|RANGE")[mode]),
		equivalent: fmt.Sprintf(`WITH p AS (SELECT *, %s AS at FROM t WINDOW w AS (%s))
			SELECT id, (SELECT %s FROM p WHERE id %% 2 = o.id %% 2 AND at BETWEEN o.at - o.reach AND o.at + o.id %% 5) FROM p o`, position, clause, call),
	}
}

// qualify compares a QUALIFY whose window uses the names of outputs with a filter above a subquery.
func (g *extensions) qualify(c column) query {
	groups := fmt.Sprintf("SELECT id / 3 AS id, id / 3 %% 2 AS half, count(%s) AS n FROM t GROUP BY 1", c.name)
	call := pick(g.dice, "rank()", "dense_rank()", "sum(n)") + " OVER (PARTITION BY half ORDER BY n" + g.maybe(50, " DESC") + ")"
	return query{
		sql:        fmt.Sprintf("%s QUALIFY %s <= 3", groups, call),
		equivalent: fmt.Sprintf("SELECT id, half, n FROM (SELECT *, %s AS r FROM (%s) g) s WHERE r <= 3", call, groups),
	}
}
