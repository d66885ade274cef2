package differential

import (
	"fmt"
	"strings"
	"testing"
)

func TestOrdered(t *testing.T) { compare(t, func(d dice) generator { return &ordered{dice: d} }) }

// ordered generates as-of joins, buckets, gap filling and the functions for series, each with an
// equivalent in plain PostgreSQL.
type ordered struct{ dice }

func (g *ordered) setup() string {
	sql := `CREATE FUNCTION smooth(s float8, x float8, alpha float8) RETURNS float8 LANGUAGE sql IMMUTABLE AS
			'SELECT CASE WHEN x IS NULL THEN s WHEN s IS NULL THEN x ELSE alpha * x + (1 - alpha) * s END';
		CREATE AGGREGATE plain_ema(float8, float8) (SFUNC = smooth, STYPE = float8);`
	for _, table := range []string{"a", "b"} {
		sql += fmt.Sprintf(`CREATE TABLE %s (id int, k int, s text, n int, x float8, m numeric, ts timestamp, tz timestamptz,
			d date, tick int);`, table)
		nulls, keys := pick(g.dice, 0, 10, 40), pick(g.dice, 1, 3, 8)
		value := func(format string, args ...any) string {
			if g.chance(nulls) {
				return "NULL"
			}
			return fmt.Sprintf(format, args...)
		}
		// The clocks of the session's zone are set forward in the first range, and back in the second.
		base := pick(g.dice, "2024-03-30 20:00", "2024-10-26 20:00")
		ties := pick(g.dice, 1, 3, 7)
		var rows []string
		for id := range pick(g.dice, 0, 1, 7, 25, 25, 60, 60) {
			rows = append(rows, "("+strings.Join([]string{
				fmt.Sprint(id), value("%d", g.IntN(keys)), value("'%c'", 'p'+g.IntN(keys)), value("%d", g.IntN(60)-20),
				value("%d / 8.0", g.IntN(800)-400), value("%d.%d", g.IntN(30), g.IntN(3)),
				value("timestamp '%s' + interval '%d minutes'", base, 5*g.IntN(200)),
				value("timestamptz '%s+00' + interval '%d minutes'", base, 5*g.IntN(200)),
				value("date '2023-11-20' + %d", g.IntN(200)), fmt.Sprint(id / ties),
			}, ", ")+")")
		}
		if rows != nil {
			sql += "INSERT INTO " + table + " VALUES " + strings.Join(rows, ", ") + ";"
		}
	}
	order := pick(g.dice, "k, n", "s, ts", "n", "k, s, m", "tick")
	for _, table := range pick(g.dice, nil, []string{"b"}, []string{"a", "b"}, []string{"a", "b"}) {
		sql += fmt.Sprintf("CREATE INDEX %[1]s_order ON %[1]s (%s); CLUSTER %[1]s USING %[1]s_order;", table, order)
	}
	return sql
}

func (g *ordered) next() query {
	q := pick(g.dice, g.asOf, g.asOf, g.asOf, g.bucket, g.gapFill, g.gapFill, g.grouped, g.overFrame, g.overFrame,
		g.reordered, g.reordered, g.fill, g.running)()
	q.reassociates, q.checksItself = true, true
	return q
}

// asOf shows only the time of the right row, as any of several that tie may be taken, unless the right
// side has been made distinct.
func (g *ordered) asOf() query {
	shape := pick(g.dice, "k n", "k n", "s ts", "s ts", "n", "k s m", "s k m", "k x", "k s", "d", "k tz",
		"tick", "k tick")
	columns := strings.Fields(shape)
	time, keys := columns[len(columns)-1], columns[:len(columns)-1]
	right, shown := "b", "r."+time
	if g.chance(40) {
		right = fmt.Sprintf("(SELECT DISTINCT ON (%[1]s) * FROM b ORDER BY %[1]s, id)", strings.Join(columns, ", "))
		shown = "r.id, r.s, r.m"
	}
	var conditions []string
	for _, key := range keys {
		conditions = append(conditions, fmt.Sprintf(pick(g.dice, "l.%s = r.%[1]s", "r.%s = l.%[1]s", "l.%s = r.%[1]s",
			"l.%s IS NOT DISTINCT FROM r.%[1]s"), key))
	}
	leftTime := "l." + time
	otherTypes := map[string]string{"n": "l.id - 7", "ts": "l.d + 140", "d": "l.ts", "m": "l.n", "x": "l.m"}
	if other, ok := otherTypes[time]; ok && g.chance(20) {
		leftTime = other
	}
	operator := pick(g.dice, ">=", ">=", ">", "<=", "<")
	inequality := leftTime + " " + operator + " r." + time
	if g.chance(30) {
		inequality = "r." + time + " " + strings.NewReplacer("<", ">", ">", "<").Replace(operator) + " " + leftTime
	}
	conditions = append(conditions, inequality)
	if g.chance(25) {
		conditions = append(conditions, pick(g.dice, "r.id % 3 <> 0", "l.id % 4 <> 1", "r.x > 0", "l.x IS NOT NULL", "true"))
	}
	g.Shuffle(len(conditions), func(i, j int) { conditions[i], conditions[j] = conditions[j], conditions[i] })
	on := strings.Join(conditions, " AND ")
	written, merged := "ON "+on, ""
	if g.chance(20) {
		operator, on = ">=", "l."+time+" >= r."+time
		for _, key := range keys {
			on += fmt.Sprintf(" AND l.%s = r.%[1]s", key)
		}
		written, merged = "USING ("+strings.Join(columns, ", ")+")", time
	}
	direction := when(operator[0] == '>', " DESC")
	kind := pick(g.dice, "", "LEFT ")
	where := g.maybe(30, " WHERE "+pick(g.dice, "l.k = 1", "l.n > 0", "r."+time+" IS NULL", "l.s < 'r'", "l.k IN (0, 2)"))
	list, plainList := "l.id, "+shown, "l.id, "+shown
	if merged != "" {
		list, plainList = list+", "+merged, plainList+", l."+merged
	}
	wrap := pick(g.dice, "%s", "%s", "%s", "SELECT o.id, (SELECT count(*) FROM (%s) q (i) WHERE i < o.id) FROM b o")
	return query{
		sql: fmt.Sprintf(wrap, fmt.Sprintf("SELECT %s FROM a l ASOF %sJOIN %s r %s%s", list, kind, right, written, where)),
		equivalent: fmt.Sprintf(wrap, fmt.Sprintf(
			"SELECT %s FROM a l %sJOIN LATERAL (SELECT * FROM %s r WHERE %s ORDER BY r.%s%s LIMIT 1) r ON true%s",
			plainList, kind, right, on, time, direction, where)),
	}
}

// plainMonths is the bucket of so many months, counted from January 2000, of a timestamp.
func plainMonths(months int, ts string) string {
	return fmt.Sprintf("(timestamp '2000-01-01' + floor(((extract(year FROM %s) - 2000) * 12 + extract(month FROM %[1]s) - 1)"+
		" / %d)::int * interval '%[2]d months')", ts, months)
}

func (g *ordered) bucket() query {
	width := "interval '" + pick(g.dice, "7 minutes", "1 hour", "90 minutes", "1 day", "3 days", "1 week") + "'"
	offset := "interval '" + pick(g.dice, "10 minutes", "-2 hours", "1 day 1 hour") + "'"
	months, size, shift := pick(g.dice, 1, 2, 3, 5, 12), 1+g.IntN(9), g.IntN(21)-10
	days := "interval '" + pick(g.dice, "1 day", "2 days", "1 week") + "'"
	zone := pick(g.dice, "'Europe/Oslo'", "'America/New_York'", "'Asia/Kathmandu'")
	const monday, origin = "timestamp '2000-01-03'", "timestamp '2031-05-06 07:08'"
	f := fmt.Sprintf
	pair := pick(g.dice,
		[2]string{f("%s, ts", width), f("date_bin(%s, ts, %s)", width, monday)},
		[2]string{f("%s, tz", width), f("date_bin(%s, tz, timestamptz '2000-01-03 00:00+00')", width)},
		[2]string{f("%s, ts, %s", width, origin), f("date_bin(%s, ts, %s)", width, origin)},
		[2]string{f(`%s, ts, "offset" => %s`, width, offset), f("date_bin(%s, ts, %s + %s)", width, monday, offset)},
		[2]string{f("%s, d", days), f("date_bin(%s, d, %s)::date", days, monday)},
		[2]string{f("(id + 1) * interval '1 minute', ts"), f("date_bin((id + 1) * interval '1 minute', ts, %s)", monday)},
		[2]string{f("'%d months', d", months), plainMonths(months, "d") + "::date"},
		[2]string{f("'%d months', d::timestamp, %s", months, offset), plainMonths(months, "d - "+offset) + " + " + offset},
		[2]string{f("%s, tz, %s", days, zone), f("date_bin(%s, tz AT TIME ZONE %s, %s) AT TIME ZONE %[2]s", days, zone, monday)},
		[2]string{f("'%d months', tz, %s", months, zone), plainMonths(months, "tz AT TIME ZONE "+zone) + " AT TIME ZONE " + zone},
		[2]string{"'20 minutes', tz, 'Europe/Oslo'", "date_bin('20 minutes', tz, timestamptz '2000-01-03 00:00+00')"},
		[2]string{f("%d, n", size), f("(floor(n / %d.0) * %[1]d)::int", size)},
		[2]string{f("%d, n, %d", size, shift), f("(floor((n - (%d)) / %d.0) * %[2]d + (%[1]d))::int", shift, size)},
	)
	return query{sql: f("SELECT id, time_bucket(%s) FROM a", pair[0]), equivalent: f("SELECT id, %s FROM a", pair[1])}
}

// gapShape is one way to bucket a time for gap filling.
type gapShape struct {
	time, width, start, finish string
	// bucket has %s for a time, series for the first bucket and the finish, and position for a bucket.
	bucket, series, position string
}

func (g *ordered) gapShape() gapShape {
	size := 1 + g.IntN(9)
	minutes := fmt.Sprintf("interval '%d minutes'", pick(g.dice, 30, 45, 120))
	day := pick(g.dice, "2024-03-30", "2024-10-26")
	return pick(g.dice,
		gapShape{
			"n", fmt.Sprint(size), fmt.Sprint(g.IntN(40) - 25), fmt.Sprint(16 + g.IntN(30)),
			fmt.Sprintf("(floor(%%s / %d.0) * %[1]d)::int", size), fmt.Sprintf("generate_series(%%s, %%s, %d)", size), "%s",
		},
		gapShape{
			"ts", minutes, "timestamp '" + day + " 19:10'", "timestamp '" + day + " 23:00' + interval '9 hours'",
			"date_bin(" + minutes + ", %s, '2000-01-03')", "generate_series(%s, %s, " + minutes + ")", "extract(epoch FROM %s)",
		},
		gapShape{
			"d", "interval '1 month'", "date '2023-10-15'", "date '2024-05-01'",
			"date_trunc('month', %s::timestamp)::date", "generate_series(%s::timestamp, %s, '1 month')::date", "(%s - date '2000-01-01')",
		},
		gapShape{
			"tz", "interval '30 minutes'", "timestamptz '" + day + " 22:00+00'", "timestamptz '" + day + " 22:00+00' + '5 hours'",
			"date_bin('30 minutes', %s, '2000-01-03 00:00+00')", "generate_series(%s, %s, '30 minutes')", "extract(epoch FROM %s)",
		})
}

func (g *ordered) gapFill() query {
	f, shape := fmt.Sprintf, g.gapShape()
	below := pick(g.dice, "<", "<=")
	where := f("%s >= %s AND %[1]s %[3]s %[4]s", shape.time, shape.start, below, shape.finish)
	arguments := shape.width + ", " + shape.time
	if shape.time == "tz" {
		arguments += ", 'Europe/Oslo'"
	}
	if g.chance(40) { // The rows outside the range are then kept.
		arguments += ", " + shape.start + ", " + shape.finish
		below, where = "<", shape.time+" IS NOT NULL"
	}
	key := pick(g.dice, "k", "s", "0")
	aggregate, cast := pick(g.dice, "avg(x)", "max(x)", "sum(id)", "min(n)"), "float8"
	if integer, ok := map[string]string{"sum(id)": "int8", "min(n)": "int4"}[aggregate]; ok {
		cast = integer
	}
	skipsNulls := g.chance(40)
	groupBy, series := "1, 2", "(SELECT DISTINCT key FROM g) keys"
	if key == "0" {
		groupBy, series = "2", "(VALUES (0)) keys (key)"
	}
	neighbour := func(column, test, order, more string) string {
		return f("(SELECT %s FROM g WHERE g.key IS NOT DISTINCT FROM z.key AND g.t %s z.t%s ORDER BY g.t %s LIMIT 1)",
			column, test, more, order)
	}
	at := func(t string) string { return f(shape.position, t) }
	x0, y0 := neighbour(at("g.t"), "<=", "DESC", ""), neighbour("v", "<=", "DESC", "")
	x1, y1 := neighbour(at("g.t"), ">=", "", ""), neighbour("v", ">=", "", "")
	line := f("CASE WHEN %s = %s THEN %s ELSE %[3]s + (%s - %[3]s) * (%[5]s - %[1]s)::numeric / (%[2]s - %[1]s) END::%[6]s",
		x0, x1, y0, y1, at("z.t"), cast)
	seen := when(skipsNulls, " AND v IS NOT NULL")
	carried := neighbour("v", "<=", "DESC", seen)
	previous := ""
	if g.chance(30) {
		previous = ", prev => 99"
		carried = f("CASE WHEN %s THEN %s ELSE 99 END", neighbour("true", "<=", "DESC", seen), carried)
	}
	return query{
		sql: f(`SELECT %s, time_bucket_gapfill(%s), count(*), locf(%s%s, treat_null_as_missing => %t), interpolate(%[3]s)
			FROM a WHERE %[6]s GROUP BY %s`, key, arguments, aggregate, previous, skipsNulls, where, groupBy),
		equivalent: f(`WITH g AS (SELECT %s AS key, %s AS t, count(*) AS c, %s AS v FROM a WHERE %s GROUP BY %s),
			z AS (SELECT key, t FROM %s, (SELECT %s AS t) times WHERE t %s %s UNION SELECT key, t FROM g)
			SELECT key, t, %s, %s, %s FROM z`,
			key, f(shape.bucket, shape.time), aggregate, where, groupBy,
			series, f(shape.series, f(shape.bucket, "("+shape.start+")"), shape.finish), below, shape.finish,
			neighbour("c", "=", "", ""), carried, line),
	}
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// seriesAggregate returns a call, with %s for an ORDER BY, and a query that computes it from the rows of f.
func (g *ordered) seriesAggregate() (call, plain string) {
	f := fmt.Sprintf
	value, key := pick(g.dice, "x", "n", "s", "m", "ts"), pick(g.dice, "n", "x", "s", "m", "tz", "d")
	picked := func(name, more, order string) [2]string {
		return [2]string{
			f("%s(%s, %s%%s)", name, value, key), f("SELECT %s FROM f WHERE %s IS NOT NULL%s ORDER BY %[2]s %[4]s LIMIT 1", value, key, more, order),
		}
	}
	decayed := func(time, halfLife, distance string) [2]string {
		return [2]string{f("ema(x, %s, %s%%s)", time, halfLife), f(`SELECT sum(x * w) / sum(w) FROM (SELECT x,
			power(0.5::float8, %s) AS w FROM f WHERE x IS NOT NULL AND %s IS NOT NULL) weighted`, distance, time)}
	}
	alpha := pick(g.dice, "0.1", "0.5", "1", "1.0 / (id + 1)")
	const median = "percentile_cont(0.5) WITHIN GROUP (ORDER BY "
	deviated := pick(g.dice, "x", "n", "k")
	pair := pick(g.dice,
		picked("first", "", ", id"), picked("last", "", "DESC, id DESC"),
		picked("arg_min", " AND "+value+" IS NOT NULL", ", id"), picked("arg_max", " AND "+value+" IS NOT NULL", "DESC, id"),
		[2]string{f("ema(x, %s%%s)", alpha), f("SELECT plain_ema(x, %s ORDER BY id) FROM f", alpha)},
		[2]string{f("ema(n, %s%%s)", alpha), f("SELECT plain_ema(n, %s ORDER BY id) FROM f", alpha)},
		decayed("ts", "interval '2 hours'", "extract(epoch FROM max(ts) OVER () - ts) / 7200"),
		decayed("d", "interval '30 days'", "(max(d) OVER () - d) / 30.0"),
		decayed("n", "7.5", "(max(n) OVER () - n) / 7.5"),
		decayed("n::int8", "3", "(max(n::int8) OVER () - n) / 3.0"),
		[2]string{f("mad(%s%%s)", deviated), f("SELECT %sabs(%s - (SELECT %[1]s%[2]s) FROM f))) FROM f", median, deviated)},
	)
	return pair[0], pair[1]
}

func (g *ordered) grouped() query {
	call, plain := g.seriesAggregate()
	key := pick(g.dice, "k", "s", "id % 2")
	return query{
		sql: fmt.Sprintf("SELECT %s, %s FROM a GROUP BY 1", key, fmt.Sprintf(call, " ORDER BY id")),
		equivalent: fmt.Sprintf(`SELECT key, (WITH f AS (SELECT * FROM a WHERE %s IS NOT DISTINCT FROM key) %s)
			FROM (SELECT DISTINCT %[1]s AS key FROM a) keys`, key, plain),
	}
}

// framed returns a window, and a subquery o that has the ids in the frame of each row of a.
func (g *ordered) framed() (window, frames string) {
	start := pick(g.dice, "UNBOUNDED PRECEDING", "0 PRECEDING", "3 PRECEDING", "40 PRECEDING", "id % 5 PRECEDING")
	end := pick(g.dice, "CURRENT ROW", "CURRENT ROW", "2 FOLLOWING", "UNBOUNDED FOLLOWING", "1 PRECEDING")
	exclusion := g.maybe(15, " EXCLUDE CURRENT ROW")
	partition := g.maybe(60, "PARTITION BY k ")
	window = fmt.Sprintf("(%sORDER BY id ROWS BETWEEN %s AND %s%s)", partition, start, end, exclusion)
	offset := func(bound string) string {
		return strings.NewReplacer("UNBOUNDED PRECEDING", "-1000", "UNBOUNDED FOLLOWING", "1000", "CURRENT ROW", "0",
			" PRECEDING", " * -1", " FOLLOWING", "", "id", "o.id").Replace(bound)
	}
	return window, fmt.Sprintf(`(WITH numbered AS (SELECT *, row_number() OVER (%sORDER BY id) AS r FROM a)
		SELECT *, ARRAY(SELECT id FROM numbered WHERE r - o.r BETWEEN %s AND %s%s%s) AS ids FROM numbered o) o`,
		partition, offset(start), offset(end),
		when(partition != "", " AND k IS NOT DISTINCT FROM o.k"), when(exclusion != "", " AND r <> o.r"))
}

// running orders by columns that ascend as the rows are stored. Where rows tie, they have one value and one alpha,
// so that their order does not matter.
func (g *ordered) running() query {
	order := pick(g.dice, "id", "tick, id", "tick", "tick")
	var calls []string
	for range 1 + g.IntN(3) {
		arguments := pick(g.dice, "nullif(tick % 5, 0), 0.3", "tick * tick, 1.0 / (tick + 1)")
		frame := pick(g.dice, "", " GROUPS UNBOUNDED PRECEDING")
		if order != "tick" {
			arguments = pick(g.dice, arguments, "x, 0.1", "id, 0.5", "n, 1")
			frame = pick(g.dice, frame, " ROWS UNBOUNDED PRECEDING")
		}
		calls = append(calls, fmt.Sprintf("ema(%s) OVER (w%s)", arguments, frame))
	}
	sql := fmt.Sprintf("SELECT id, s, %s FROM a%s WINDOW w AS (PARTITION BY %s ORDER BY %s)", strings.Join(calls, ", "),
		g.maybe(30, " WHERE id % 7 < 4"), pick(g.dice, "k", "s", "id % 2", "k, s"), order)
	return query{sql: sql, equivalent: strings.ReplaceAll(sql, "ema(", "plain_ema(")}
}

func (g *ordered) overFrame() query {
	call, plain := g.seriesAggregate()
	window, frames := g.framed()
	filter := pick(g.dice, "", "", "id % 3 > 0")
	return query{
		sql: fmt.Sprintf("SELECT id, %s%s OVER %s FROM a",
			fmt.Sprintf(call, ""), when(filter != "", " FILTER (WHERE "+filter+")"), window),
		equivalent: fmt.Sprintf("SELECT id, (WITH f AS (SELECT * FROM a WHERE id = ANY (ids)%s) %s) FROM %s",
			when(filter != "", " AND "+filter), plain, frames),
	}
}

func (g *ordered) reordered() query {
	f := fmt.Sprintf
	window, frames := g.framed()
	order := pick(g.dice, "n", "x DESC", "s NULLS FIRST, n DESC", "m", "k DESC NULLS LAST")
	value, count := pick(g.dice, "id", "s", "x"), 1+g.IntN(3)
	treatment, kept := "", "true"
	if g.chance(30) {
		treatment, kept = " IGNORE NULLS", value+" IS NOT NULL"
	}
	// r has the frame, and the row itself, each with its place and that of its peers.
	before := func(place, test string) string {
		return f("(SELECT count(*) FROM r WHERE framed AND %s %s (SELECT %[1]s FROM r WHERE id = o.id))", place, test)
	}
	const size = "(SELECT count(*) FROM r WHERE framed)"
	nth := func(index string) string {
		return f("(SELECT array_agg(%s ORDER BY place) FROM r WHERE framed AND %s)[%s]", value, kept, index)
	}
	own := f("(SELECT count(*) + 1 FROM r WHERE framed AND %s AND place < (SELECT place FROM r WHERE id = o.id))", kept)
	isCounted := f("(SELECT (%s)::int FROM r WHERE id = o.id)", kept)
	valued := func(call, plain string) [2]string { return [2]string{call + " ORDER BY %s)" + treatment, plain} }
	pair := pick(g.dice,
		[2]string{"row_number(ORDER BY %s)", before("place", "<") + " + 1"},
		[2]string{"rank(ORDER BY %s)", before("peers", "<") + " + 1"},
		[2]string{"dense_rank(ORDER BY %s)", strings.Replace(before("peers", "<"), "*", "DISTINCT peers", 1) + " + 1"},
		[2]string{"percent_rank(ORDER BY %s)", f("CASE WHEN %s > 1 THEN %s / (%[1]s - 1.0::float8) ELSE 0 END", size, before("peers", "<"))},
		[2]string{"cume_dist(ORDER BY %s)", f("%s::float8 / greatest(%s, 1)", before("peers", "<="), size)},
		[2]string{f("ntile(%d ORDER BY %%s)", count), f(`(SELECT array_agg(tile ORDER BY tile) FROM (SELECT ntile(%d) OVER () AS tile
			FROM r WHERE framed) tiles)[least(%s + 1, %s)]`, count, before("place", "<"), size)},
		valued("first_value("+value, nth("1")),
		valued("last_value("+value, nth(f("(SELECT count(*) FROM r WHERE framed AND %s)", kept))),
		valued(f("nth_value(%s, %d", value, count), nth(fmt.Sprint(count))),
		valued(f("lead(%s, %d", value, count), nth(f("%s + %d - 1 + %s", own, count, isCounted))),
		valued("lag("+value, nth(own+" - 1")),
	)
	return query{
		sql: f("SELECT id, %s OVER %s FROM a", f(pair[0], order), window),
		equivalent: f(`SELECT id, (WITH r AS (SELECT *, id = ANY (ids) AS framed, row_number() OVER (ORDER BY %s, id) AS place,
			rank() OVER (ORDER BY %[1]s) AS peers FROM a WHERE id = ANY (ids) OR id = o.id) SELECT %s) FROM %s`, order, pair[1], frames),
	}
}

func (g *ordered) fill() query {
	f := fmt.Sprintf
	value := pick(g.dice, "x", "n", "m")
	key := pick(g.dice, "id * id", "id / 4.0", "nullif(id, 3)::float8")
	direction, partition := pick(g.dice, "", " DESC"), pick(g.dice, "k", "id / 1000")
	step := "(y1 - y0) * (t - t0)::numeric / (t1 - t0)::numeric"
	result := map[string]string{"x": "y0 + %s", "n": "y0 + trunc(%s)::int", "m": "round(y0 + %s, 8)"}[value]
	call := f("fill(%s) OVER (PARTITION BY %s ORDER BY %s%s)", value, partition, key, direction)
	if value == "m" {
		call = "round(" + call + ", 8)"
	}
	// Of the points on each side, those that come first are the nearest, and then the next nearest.
	return query{
		sql: f("SELECT id, %s FROM a", call),
		equivalent: f(`WITH z AS (SELECT id, %s AS part, %s AS t, %s AS y FROM a)
			SELECT id, %s FROM (SELECT id, t, coalesce(y, ys[1]) AS y0, coalesce(y, ys[2], ys[1]) AS y1, ts[1] AS t0, ts[2] AS t1
			FROM z, LATERAL (SELECT array_agg(y ORDER BY t%s) AS ys, array_agg(t ORDER BY t%[5]s) AS ts FROM (
				SELECT p.y, p.t FROM z p WHERE p.part IS NOT DISTINCT FROM z.part AND p.y IS NOT NULL AND p.t <> z.t
				ORDER BY row_number() OVER (PARTITION BY p.t < z.t ORDER BY abs(p.t - z.t)) LIMIT 2) near) points) lines`,
			partition, key, value, f(result, "coalesce("+step+", 0)"), direction),
	}
}
