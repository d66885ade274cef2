package differential

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestRoutines(t *testing.T) {
	compare(t, func(d dice) generator { return &routines{windows: windows{dice: d}} })
}

// routines generates functions with random bodies, and aggregates that are made of them, and calls those from
// expressions, joins, groups and frames. All take and give a bigint that stays small, so that only the failures
// which a body asks for occur.
type routines struct {
	windows
	// functions names those defined so far, which all take (a, b). A later body may call an earlier one.
	functions []string
	// calls counts those in the body that is being written. With more than a few, the cost would be exponential.
	calls int
}

// userAggregates has one aggregate for each way in which a frame can be computed.
const userAggregates = `
	CREATE FUNCTION plus(a bigint, b bigint) RETURNS bigint IMMUTABLE STRICT RETURN a + b;
	CREATE FUNCTION minus(a bigint, b bigint) RETURNS bigint IMMUTABLE STRICT RETURN a - b;
	CREATE FUNCTION minus_unless(a bigint, b bigint) RETURNS bigint STRICT LANGUAGE plpgsql
		AS 'BEGIN IF b = 2 THEN RETURN NULL; END IF; RETURN a - b; END';
	CREATE FUNCTION append(a text, b bigint) RETURNS text LANGUAGE plpgsql
		AS $$BEGIN RETURN concat(a, coalesce(b::text, '-'), ','); END$$;
	CREATE FUNCTION joined(a text, b text) RETURNS text LANGUAGE sql AS 'SELECT concat(a, b)';
	CREATE AGGREGATE inverted(bigint) (sfunc = plus, stype = bigint, msfunc = plus, mstype = bigint, minvfunc = minus);
	CREATE AGGREGATE restarting(bigint) (sfunc = plus, stype = bigint, initcond = '0',
		msfunc = plus, mstype = bigint, minvfunc = minus_unless, minitcond = '0');
	CREATE AGGREGATE combined(bigint) (sfunc = int8larger, stype = bigint, combinefunc = int8larger);
	CREATE AGGREGATE listed(bigint) (sfunc = append, stype = text, initcond = '', combinefunc = joined, finalfunc = md5);
	CREATE AGGREGATE folded(bigint) (sfunc = f0, stype = bigint, initcond = '1');`

func (g *routines) setup() string {
	sql := g.windows.setup()
	for i := range 8 {
		name := fmt.Sprint("f", i)
		sql += fmt.Sprintf("CREATE FUNCTION %s(a bigint, b bigint DEFAULT 2) RETURNS bigint %s %s %s;",
			name, pick(g.dice, "IMMUTABLE", "STABLE", "VOLATILE"), g.maybe(30, "STRICT"), g.body())
		g.functions, g.calls = append(g.functions, name), 0
	}
	return sql + userAggregates + fmt.Sprintf(`CREATE FUNCTION steps(a bigint, b bigint) RETURNS SETOF bigint
		LANGUAGE plpgsql AS $$DECLARE v bigint; BEGIN FOR i IN 1 .. coalesce(a %% 4, 0) LOOP
		%s RETURN NEXT v; END LOOP; END$$;`, "v := "+g.value(2, "a", "b", "i", "v")+";")
}

func (g *routines) body() string {
	switch g.IntN(6) {
	case 0:
		return "RETURN " + g.value(3, "a", "b")
	case 1:
		return "LANGUAGE sql AS $$SELECT " + g.value(3, "a", "$2") + "$$"
	case 2:
		return "LANGUAGE sql AS $$SELECT " + g.value(1, "a", "reach") + " FROM t WHERE id > b ORDER BY id LIMIT 1$$"
	}
	names := []string{"a", "b", "v", "w"}
	return fmt.Sprintf("LANGUAGE plpgsql AS $$DECLARE v bigint := %s; w int; BEGIN %s RETURN %s; END$$",
		g.value(1, "a", "b"), g.statements(2, names, false), g.value(2, names...))
}

// value returns an expression that cannot fail, and lies between -97 and 97 unless it is a name.
func (g *routines) value(depth int, names ...string) string {
	if depth == 0 {
		return pick(g.dice, pick(g.dice, names...), pick(g.dice, names...), pick(g.dice, "0", "1", "3", "NULL::int"))
	}
	x, y := g.value(depth-1, names...), g.value(g.IntN(depth), names...)
	switch kind := g.IntN(8); {
	case kind == 0:
		return fmt.Sprintf("coalesce(%s, %s)", x, y)
	case kind == 1:
		return fmt.Sprintf("(CASE WHEN %s THEN %s ELSE %s END)", g.condition(names), x, y)
	case kind == 2:
		return fmt.Sprintf("(%s / nullif(%s, 0))", x, y)
	case kind == 3 && g.functions != nil && g.calls < 2:
		g.calls++
		return fmt.Sprintf("%s(%s%s)", pick(g.dice, g.functions...), x, pick(g.dice, "", ", "+y, ", b => "+y))
	}
	return fmt.Sprintf("((%s %s %s) %% 97)", x, pick(g.dice, "+", "-", "*"), y)
}

func (g *routines) condition(names []string) string {
	test := pick(g.dice, " IS NULL", " % 2 = 0", " > 3", " < "+pick(g.dice, names...), " IN (1, 2, NULL)")
	return pick(g.dice, names...) + test
}

func (g *routines) statements(depth int, names []string, inLoop bool) string {
	var list []string
	for range 1 + g.IntN(3) {
		list = append(list, g.statement(depth, names, inLoop))
	}
	return strings.Join(list, " ")
}

func (g *routines) statement(depth int, names []string, inLoop bool) string {
	value, condition := g.value(1, names...), g.condition(names)
	inner := func(more ...string) string {
		return g.statements(depth-1, slices.Concat(names, more), inLoop || more != nil)
	}
	kind := g.IntN(13)
	if depth == 0 {
		kind = g.IntN(5)
	}
	switch {
	case kind == 0 && inLoop:
		return pick(g.dice, "EXIT", "CONTINUE") + " WHEN " + condition + ";"
	case kind == 1:
		return fmt.Sprintf("IF %s THEN RETURN %s; END IF;", condition, value)
	case kind == 5 || kind == 6:
		return fmt.Sprintf("IF %s THEN %s ELSIF %s THEN %s ELSE %s END IF;",
			condition, inner(), g.condition(names), inner(), inner())
	case kind == 7:
		bounds := pick(g.dice, "1 .. coalesce(%s %% 4, 0)", "REVERSE 4 .. coalesce(abs(%s) %% 5, 9) BY 2")
		return fmt.Sprintf("FOR i IN "+bounds+" LOOP %s END LOOP;", value, inner("i"))
	case kind == 8:
		return fmt.Sprintf("DECLARE n int := 0; BEGIN WHILE n < %s %% 3 LOOP n := n + 1; %s END LOOP; END;",
			value, inner("n"))
	case kind == 9:
		return fmt.Sprintf("CASE %s WHEN 0, 1 THEN %s ELSE %s END CASE;", value, inner(), inner())
	case kind == 10:
		failure := pick(g.dice, "v := 7 / (%s %% 2);", "IF %s > 1 THEN RAISE 'no'; END IF;")
		return fmt.Sprintf("BEGIN %s "+failure+" EXCEPTION WHEN division_by_zero OR raise_exception THEN %s END;",
			inner(), value, inner())
	case kind == 11:
		return fmt.Sprintf("DECLARE v bigint := %s; BEGIN %s END;", g.value(1, "a", "b", "w"), inner())
	case kind == 12:
		return fmt.Sprintf("SELECT reach INTO v FROM t WHERE id = %s; IF NOT found THEN %s END IF;", value, inner())
	}
	return pick(g.dice, "v", "w", "a") + " := " + value + ";"
}

func (g *routines) next() query {
	call := fmt.Sprintf("%s(%s, %s)", pick(g.dice, g.functions...),
		pick(g.dice, "id", "reach", "i2 % 9", "4"), pick(g.dice, "reach", "i4 % 9", "1", "NULL"))
	aggregate := pick(g.dice, "inverted", "restarting", "combined", "listed", "folded")
	argument := pick(g.dice, "reach % 5", "i2 % 9", "i4 % 9")
	switch g.IntN(8) {
	case 0, 1:
		return query{sql: "SELECT id, " + call + " FROM t" + g.maybe(30, " WHERE "+call+" > 0")}
	case 2:
		return query{sql: "SELECT " + call + ", count(*), sum(" + g.value(2, "id", "reach") + ") FROM t GROUP BY 1"}
	case 3:
		return query{sql: "SELECT id, s.* FROM t LEFT JOIN steps(id, " + call + ") WITH ORDINALITY s ON true"}
	case 4:
		return query{sql: fmt.Sprintf("SELECT flag, %s(%s ORDER BY id)%s FROM t GROUP BY flag",
			aggregate, argument, g.filter())}
	}
	// Some of the aggregates are recomputed for each frame, so the rows are kept few.
	return query{sql: fmt.Sprintf("SELECT id, %s(%s)%s OVER %s FROM t WHERE id < 40",
		aggregate, argument, g.filter(), g.window(true))}
}
