package plpgsql

import (
	"strings"
	"testing"

	"github.com/orieldb/oriel/sql/pgerr"
)

// What routines do is tested in regress, against PostgreSQL.

var signature = Signature{Name: "f", Params: []string{"n", ""}, ReturnsSet: true, NoValue: pgerr.New(pgerr.DatatypeMismatch, "no")}

const everything = `#variable_conflict use_column
<<outer>> DECLARE
	a CONSTANT int NOT NULL := 1; b n%TYPE[]; r t%ROWTYPE; c ALIAS FOR $2; "Q" text DEFAULT 'x';
	k NO SCROLL CURSOR (p int, q text) FOR SELECT p, q; u refcursor;
BEGIN
	b[1] := CASE WHEN a > 0 THEN 1 END; r.x = 2; outer.r.y[2].z := 3;
	IF a = 1 THEN NULL; ELSIF CASE WHEN a = 2 THEN true END THEN RETURN NEXT a; ELSE RETURN; END IF;
	CASE a WHEN 1, 2 THEN RAISE NOTICE '% %%', a USING HINT = 'h'; ELSE RAISE SQLSTATE '22012'; END CASE;
	<<l>> FOR i IN REVERSE 10..1 BY 2 LOOP CONTINUE l WHEN i = 2; EXIT outer; END LOOP l;
	FOR r IN SELECT 1 LOOP END LOOP; FOR r.x, n IN EXECUTE 'a' USING 1, 2 LOOP END LOOP; FOR z IN k(1, q => 'a') LOOP END LOOP;
	FOREACH b SLICE 1 IN ARRAY b LOOP END LOOP; WHILE false LOOP END LOOP;
	SELECT 1 INTO STRICT n FROM t; INSERT INTO t VALUES (1) RETURNING * INTO r; PERFORM 1; EXECUTE 'b' USING 1 INTO n;
	OPEN u SCROLL FOR SELECT 1; FETCH ABSOLUTE n FROM u INTO n; MOVE BACKWARD ALL IN u; CLOSE u; RETURN QUERY TABLE t;
	GET DIAGNOSTICS n = ROW_COUNT; ASSERT true, 'm'; CALL p(n); COMMIT AND CHAIN;
EXCEPTION WHEN division_by_zero OR SQLSTATE '23000' THEN GET STACKED DIAGNOSTICS c := MESSAGE_TEXT; WHEN OTHERS THEN RAISE;
END outer;`

func TestErrorsPointAtTheirCause(t *testing.T) {
	if _, err := Parse(everything, signature); err != nil {
		t.Fatalf("%+v", err)
	}
	// ^ marks the position, and is no part of the body.
	for marked, want := range map[string]string{
		"BEGIN ^x := 1; END":                                  "not a known variable",
		"BEGIN n := 1 + ^* 2; END":                            "syntax error",
		"BEGIN n := (1^; END":                                 "mismatched parentheses",
		"BEGIN IF true^; END":                                 `missing "THEN"`,
		"BEGIN IF ^THEN END IF; END":                          "missing expression",
		"BEGIN NULL;^":                                        "at end of input",
		"BEGIN SELECT 1^":                                     "unexpected end",
		"BEGIN SELECT 1 INTO n ^INTO n; END":                  "more than once",
		"BEGIN ^EXIT; END":                                    "outside a loop",
		"BEGIN ^CONTINUE; END":                                "outside a loop",
		"<<b>> BEGIN LOOP CONTINUE ^b; END LOOP; END":         "block label",
		"BEGIN LOOP EXIT ^b; END LOOP; END":                   "no label",
		"<<a>> BEGIN END ^b":                                  "differs",
		"BEGIN END ^b":                                        "unlabeled",
		"DECLARE a int; ^a int; BEGIN END":                    "duplicate",
		"DECLARE a int ^NOT NULL; BEGIN END":                  "must have a default",
		"DECLARE a CONSTANT int = 1; BEGIN ^a = 2; END":       "CONSTANT",
		"DECLARE a ALIAS FOR ^b; BEGIN END":                   "does not exist",
		"DECLARE a ^; BEGIN END":                              "missing data type",
		"DECLARE c CURSOR FOR TABLE t; BEGIN OPEN c^(1);":     "has no arguments",
		"DECLARE c CURSOR (a int) IS TABLE t; BEGIN OPEN c^;": "has arguments",
		"BEGIN FOR ^r IN TABLE t LOOP END LOOP; END":          "loop variable",
		"BEGIN ^FETCH 2 FROM n INTO n; END":                   "multiple rows",
		"BEGIN RAISE SQLSTATE ^'1'; END":                      "invalid SQLSTATE",
		"BEGIN RAISE USING ^colour = 1; END":                  "unrecognized RAISE",
		"BEGIN ^GET DIAGNOSTICS n = MESSAGE_TEXT; END":        "not allowed",
		"BEGIN RETURN ^1; END":                                "no",
		strings.Repeat("BEGIN ", maxNesting+1) + "^NULL;":     "stack depth",
	} {
		before, after, _ := strings.Cut(marked, "^")
		_, err := Parse(before+after, signature)
		if err == nil || !strings.Contains(err.Error(), want) || pgerr.From(err).Position != len(before)+1 {
			t.Errorf("%.80s: got %+v", marked, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(everything)
	f.Fuzz(func(t *testing.T, source string) {
		_, err := Parse(source, signature)
		if pgerr.Is(err, pgerr.InternalError) {
			t.Fatal(err)
		}
	})
}
