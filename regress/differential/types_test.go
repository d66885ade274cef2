package differential

import (
	"fmt"
	"strings"
	"testing"
)

func TestTypes(t *testing.T) { compare(t, func(d dice) generator { return &typed{dice: d} }) }

// typed generates queries that compare, group, join and order values of users' types and collated text.
type typed struct{ dice }

// typedColumns have a name, a type, and how a value is made from a small number n.
var typedColumns = [][3]string{
	{"e", "tier", "(enum_range(NULL::tier))[1 + n % 5]"},
	{"es", "tier[]", "(enum_range(NULL::tier))[1 + n % 4 : n % 6]"},
	{"d", "small", "n"},
	{"c", "pair", "ROW((enum_range(NULL::tier))[n % 4], chr(65 + n % 2 * 32 + n % 3))::pair"},
	{"r", "int4range", "int4range(nullif(n % 4, 0), n % 4 + n % 3)"},
	{"m", "int4multirange", "int4multirange(int4range(n % 3, 3), int4range(n % 7, 7))"},
	{"ip", "inet", "set_masklen(inet '10.0.0.0' + n * 77, 24 + n % 3)"},
	{"en", `text COLLATE "en-x-icu"`, word},
	{"sv", `varchar(9) COLLATE "sv-x-icu"`, word},
	{"named", "name_text", word},
}

const word = "('{a,B,ä,Z,é,b}'::text[])[1 + n % 6] || ('{\"\",A,z,ö,1}'::text[])[1 + n % 5]"

func (g *typed) setup() string {
	var definitions, values []string
	for _, column := range typedColumns {
		definitions = append(definitions, column[0]+" "+column[1])
		values = append(values, fmt.Sprintf("(SELECT %s FROM (SELECT id * %d %% %d) v(n) WHERE n <> 3)",
			column[2], 1+g.IntN(50), pick(g.dice, 5, 13, 31)))
	}
	return fmt.Sprintf(`CREATE TYPE tier AS ENUM ('z', 'b', 'y');
		CREATE DOMAIN small AS int CHECK (VALUE < 100);
		CREATE DOMAIN name_text AS text COLLATE "de-x-icu";
		CREATE TYPE pair AS (e tier, word text COLLATE "en-x-icu");
		ALTER TYPE tier ADD VALUE 'a' BEFORE 'b';
		ALTER TYPE tier ADD VALUE 'x' BEFORE 'z';
		COMMIT;
		CREATE TABLE t (id int, %s);
		INSERT INTO t SELECT id, %s FROM generate_series(1, %d) id`,
		strings.Join(definitions, ", "), strings.Join(values, ", "), pick(g.dice, 5, 60, 300))
}

func (g *typed) next() query {
	a, b := pick(g.dice, typedColumns...)[0], pick(g.dice, typedColumns...)[0]
	order := b + g.maybe(40, " DESC") + g.maybe(20, " NULLS FIRST")
	extreme := pick(g.dice, "min(", "max(") + pick(g.dice, "e", "es", "d", "ip", "en", "sv", "named") + ")"
	comparison := pick(g.dice, "=", "=", "<", ">=", "<>", "IS NOT DISTINCT FROM")
	// Results are text, as the two servers number users' types differently.
	return query{sql: strings.NewReplacer("$a", a, "$b", b, "$order", order, "$extreme", extreme, "$op",
		comparison).Replace(
		pick(g.dice,
			"SELECT id, $a::text FROM t ORDER BY t.$order, id LIMIT 7",
			"SELECT id, rank() OVER w, (lag($b) OVER w)::text FROM t WINDOW w AS (PARTITION BY $a ORDER BY $order, id)",
			"SELECT id, dense_rank() OVER (ORDER BY $order), ($extreme OVER (ORDER BY id ROWS 4 PRECEDING))::text FROM t",
			"SELECT * FROM (SELECT id, rank() OVER (PARTITION BY $a ORDER BY $order) AS n FROM t) s WHERE n <= 2",
			"SELECT t.$a::text, $extreme::text, count(DISTINCT $b), array_agg(id ORDER BY $order, id) FROM t GROUP BY t.$a",
			"SELECT x.id, count(y.id) FROM t x LEFT JOIN t y ON x.$a $op y.$a AND y.id < 20 GROUP BY 1",
			"SELECT id FROM t WHERE $a $op "+pick(g.dice, "ANY", "ALL")+" (SELECT $a FROM t WHERE id IN (2, 4))",
			"SELECT id FROM t WHERE $a $op (SELECT $a FROM t WHERE id = 2)",
			"SELECT DISTINCT ON ($a) id FROM t ORDER BY $a, $order, id",
			"SELECT k::text FROM (SELECT $a FROM t EXCEPT ALL SELECT $a FROM t WHERE id % 3 = 0) s(k)",
		))}
}
