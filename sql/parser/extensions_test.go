package parser

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/orieldb/oriel/sql/pgerr"
)

func TestQualifyAmongNames(t *testing.T) {
	// Each has one QUALIFY, which is in capitals.
	for _, sql := range []string{
		"SELECT a FROM t x QUALIFY (a)",
		"SELECT a FROM t QUALIFY (a) > 1",
		"SELECT a FROM t QUALIFY (a, b) IN (SELECT 1, 2)",
		"SELECT a FROM t qualify (a, b) QUALIFY (a)",
		"SELECT a FROM f() qualify (a int) QUALIFY a",
		"SELECT a FROM t JOIN u USING (a) QUALIFY (b)",
		"SELECT * FROM t * QUALIFY left(a, 1) = 'x'",
		"SELECT a FROM t qualify LEFT JOIN u ON true QUALIFY NOT a",
		"SELECT a * qualify - 1, qualify 'x' FROM t GROUP BY qualify + 1, b QUALIFY (c)",
		"SELECT DISTINCT ON (a) qualify - 1 FROM t WHERE a NOT BETWEEN qualify - 1 AND zone QUALIFY -a > 0",
		"SELECT a AT TIME ZONE qualify || 'x', a OPERATOR(pg_catalog.+) qualify + 1 FROM t WHERE a IS NULL QUALIFY a",
		"SELECT 1 AS from QUALIFY CASE WHEN a THEN b END",
		"SELECT a FROM t WHERE a::double precision > escape QUALIFY a::timestamp with time zone > now() FOR UPDATE",
		"SELECT a FROM t QUALIFY qualify",
		"SELECT a FROM t qualify ASOF JOIN u USING (a) QUALIFY a",
	} {
		stmt, query := parseSelect(t, sql)
		if len(query.WindowClause) != 1 {
			t.Errorf("%s: %d windows", sql, len(query.WindowClause))
			continue
		}
		window := query.WindowClause[0].GetWindowDef()
		offset, _ := stmt.source.original(int(window.Location))
		if stmt.Qualify(window) == nil || offset != strings.Index(sql, "QUALIFY") {
			t.Errorf("%s: found at %d", sql, offset)
		}
	}
}

func TestManyExtensionsInOneText(t *testing.T) {
	const each = "SELECT lag(a) IGNORE NULLS OVER () FROM t ASOF JOIN u USING (a) QUALIFY a"
	statements, err := Parse(strings.Repeat(each+";\n", 2000))
	if err != nil || len(statements) != 2000 || statements[1234].Text != each {
		t.Fatalf("%d statements, %v", len(statements), err)
	}
}

func TestAsOf(t *testing.T) {
	for from, want := range map[string]string{
		"a ASOF JOIN b USING (t)":                         "keyword",
		"a x asof left outer join b ON asof":              "keyword",
		"a ASOF JOIN b CROSS JOIN c JOIN d ON x ON y":     "keyword",
		"a JOIN c ON true ASOF INNER JOIN b ON asof.t":    "keyword",
		"s.a ASOF JOIN b ON asof.t":                       "either",
		`f(1) WITH ORDINALITY ASOF JOIN b ON "asof".t`:    "either",
		`a "asof" JOIN b USING (t)`:                       "name",
		"a AS asof JOIN b USING (t)":                      "name",
		"asof JOIN b USING (t)":                           "name",
		"a asof CROSS JOIN b":                             "name",
		"a JOIN c ON t = asof JOIN b USING (t)":           "name",
		"a JOIN (asof CROSS JOIN b) ON true":              "name",
		"a JOIN (b ASOF JOIN c USING (t)) AS d USING (t)": "name",
	} {
		stmt, query := parseSelect(t, "SELECT FROM "+from)
		got := "name"
		if _, asOf := stmt.AsOf(query.FromClause[0].GetJoinExpr()); asOf != nil {
			got = map[bool]string{false: "keyword", true: "either"}[asOf.MayBeAlias]
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", from, got, want)
		}
	}
}

func TestPatternSyntax(t *testing.T) {
	for written, want := range map[string]string{
		"a+?|b*?c??":                 "a+? | b*? c??",
		`(A "B"){2,}{-x{,3}?-}$`:     "(a B){2,} {- x{0,3}? -} $",
		"^a{ 2 }{-b+-}(()|first)":    "^ a{2} {- b+ -} (() | first)",
		"PERMUTE(a|b, c permute){,}": "PERMUTE(a | b, c permute)*",
		"((a+)+ /* é */ (b c))":      "(a+)+ (b c)",
	} {
		stmt, query := parseSelect(t, "SELECT FROM t MATCH_RECOGNIZE (PATTERN ("+written+") DEFINE a AS true)")
		_, clause := stmt.MatchRecognize(query.FromClause[0].GetJoinExpr())
		if got := clause.Pattern.Format(clause.Variables); got != want {
			t.Errorf("%s: got %s, want %s", written, got, want)
		}
	}
}

func TestErrorsInExtensions(t *testing.T) {
	const match = "SELECT 'é' FROM t MATCH_RECOGNIZE ("
	// § marks the token that the message must quote, and is no part of the SQL.
	for _, marked := range []string{
		match + "ORDER BY a MEASURES x §PATTERN (a) DEFINE a AS true)",
		match + "§w PATTERN (a) DEFINE a AS true)",
		match + "PARTITION BY a + §) PATTERN (a) DEFINE a AS true)",
		match + "MEASURES 1 + §AS x PATTERN (a) DEFINE a AS true)",
		match + "MEASURES 1 AS §2 PATTERN (a) DEFINE a AS true)",
		match + "ALL ROWS PER MATCH OMIT §ROWS PATTERN (a) DEFINE a AS true)",
		match + "AFTER MATCH SKIP §OVER PATTERN (a) DEFINE a AS true)",
		match + "PATTERN (§) DEFINE a AS true)",
		match + "PATTERN (a | §* b) DEFINE a AS true)",
		match + "PATTERN (a{§1.5}) DEFINE a AS true)",
		match + "PATTERN (a §select) DEFINE a AS true)",
		match + "PATTERN (a) SUBSET u = §a DEFINE a AS true)",
		match + "PATTERN (a)§)",
		match + "PATTERN (a) DEFINE a AS x >§, b AS true)",
		match + "PATTERN (a) DEFINE a AS x §y)",
		match + "PATTERN (a) DEFINE a AS true) m §n",
		match + "PATTERN (a) DEFINE a AS true) §MATCH_RECOGNIZE (PATTERN (a) DEFINE a AS true)",
		"SELECT f() OVER (ROWS BETWEEN CURRENT ROW AND 2 §PATTERN (a) DEFINE a AS true)",
		"SELECT f() OVER (ROWS CURRENT ROW PATTERN (a) DEFINE a AS §)",
		"SELECT FROM a x ASOF JOIN b §WHERE true",
		"SELECT FROM a x ASOF JOIN §ON true",
		"SELECT FROM t QUALIFY a§, b",
		"SELECT FROM t QUALIFY a §QUALIFY b",
		"SELECT FROM t QUALIFY a > §LIMIT 1",
		"SELECT rank(ORDER BY §) OVER ()",
	} {
		before, after, _ := strings.Cut(marked, "§")
		_, err := Parse(before + after)
		tokens, _ := Scan(after)
		want := fmt.Sprintf(`syntax error at or near "%s"`, after[:tokens[0].End])
		if err == nil || pgerr.From(err).Message != want || pgerr.From(err).Position != utf8.RuneCountInString(before)+1 {
			t.Errorf("%s: got %+v", marked, err)
		}
	}
}

// phrases are what FuzzExtensions makes its texts of, so that most reach the recognizers.
var phrases = strings.Split(`SELECT|SELECT a FROM t|FROM|WHERE|GROUP BY|ORDER BY|PARTITION BY|WINDOW w AS|LIMIT 1|UNION|AS|ON|`+
	`USING (a)|JOIN|LEFT|CROSS JOIN|LATERAL|(|)|(a)|f(a)|[|]|,|.|;|*|+|-|?|{|}|^|$|=|a|é|"q""q"|1|'s'|NOT|AND|NULL|CASE|END|`+
	`/* c */|-- c|OVER|OVER w|OVER (|FILTER (WHERE a)|WITHIN GROUP|IGNORE NULLS|RESPECT NULLS|rank(ORDER BY a)|QUALIFY|ASOF|`+
	`ASOF JOIN u USING (a)|MATCH_RECOGNIZE (|MEASURES|MEASURES f(a) AS a|FINAL|RUNNING|ALL ROWS PER MATCH|ONE ROW PER MATCH|`+
	`ROWS CURRENT ROW|AFTER MATCH SKIP TO|SEEK|PATTERN (|PATTERN (a+)|PERMUTE(|SUBSET u = (a)|DEFINE a AS|DEFINE a AS a)`, "|")

// FuzzExtensions checks that what PostgreSQL parses keeps its tree, but for ASOF, and that any other text
// gives a tree whose notes can be read, or an error at one of its own tokens.
func FuzzExtensions(f *testing.F) {
	for _, seed := range []string{
		"SELECT a FROM t|MATCH_RECOGNIZE (|ORDER BY|a|MEASURES|FINAL|f(a)|AS|a|PATTERN (a+)|DEFINE a AS a)|ASOF JOIN u USING (a)",
		"SELECT|a|OVER w|,|f(a)|IGNORE NULLS|OVER w|WINDOW w AS|(|MEASURES f(a) AS a|ROWS CURRENT ROW|PATTERN (a+)|DEFINE a AS a)",
		"SELECT a FROM t|QUALIFY|rank(ORDER BY a)|OVER (|)|=|1|;|SELECT a FROM t|QUALIFY|(a)",
	} {
		var choices []byte
		for phrase := range strings.SplitSeq(seed, "|") {
			choices = append(choices, byte(slices.Index(phrases, phrase)))
		}
		f.Add(choices)
	}
	f.Fuzz(func(t *testing.T, choices []byte) {
		sql := ""
		for _, choice := range choices {
			sql += phrases[int(choice)%len(phrases)] + [...]string{" ", "\n", ""}[int(choice)/len(phrases)%3]
		}
		checkText(t, sql)
	})
}

func checkText(t *testing.T, sql string) {
	if plain, err := pg.Parse(sql); err == nil {
		statements, err := BeforeAsOf.Parse(sql)
		if err != nil && !mayHaveBadParameter(sql) && !pgerr.Is(err, pgerr.StatementTooComplex) && isText(sql) {
			t.Fatalf("%s: %v", sql, err)
		}
		for i, stmt := range statements {
			if !proto.Equal(stmt.Node, plain.Stmts[i].Stmt) {
				t.Fatalf("%s has another tree than in PostgreSQL", sql)
			}
		}
	}
	statements, err := Parse(sql)
	if err != nil {
		failure, characters := pgerr.From(err), []rune(sql)
		if failure.Code == pgerr.InternalError || failure.Position > len(characters)+1 {
			t.Fatalf("%s: %+v", sql, failure)
		}
		quoted, isNear := strings.CutPrefix(failure.Message, `syntax error at or near "`)
		if isNear && !strings.HasPrefix(string(characters[failure.Position-1:]), strings.TrimSuffix(quoted, `"`)) {
			t.Fatalf("%s: %+v", sql, failure)
		}
	}
	for _, stmt := range statements {
		if !strings.Contains(sql, stmt.Text) {
			t.Fatalf("%q is not in the text", stmt.Text)
		}
		if _, err := Parse(stmt.Text); err != nil && !strings.Contains(sql, "MEASURES") {
			t.Fatalf("%s, a statement of %s: %v", stmt.Text, sql, err)
		}
		readNotes(stmt)
	}
}

func readNotes(stmt *Statement) {
	_ = protorange.Range(stmt.Node.ProtoReflect(), func(values protopath.Values) error {
		if message, ok := values.Index(-1).Value.Interface().(protoreflect.Message); ok {
			switch node := message.Interface().(type) {
			case *pg.JoinExpr:
				stmt.AsOf(node)
				stmt.MatchRecognize(node)
			case *pg.WindowDef:
				stmt.Qualify(node)
				stmt.WindowPattern(node)
			}
		}
		return nil
	})
}
