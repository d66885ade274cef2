package substrait_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/orieldb/oriel/internal/sqltest"
	"github.com/orieldb/oriel/server"
)

var python = flag.String("python", "", "a Python with DataFusion, to run the exported plans")

const schema = `
	CREATE TABLE t (id bigint, p text, o int, v int, f float8, m numeric(8,2), d date, ts timestamp);
	INSERT INTO t SELECT g, 'p' || g % 3, g / 4, nullif(g * 7 % 11, 3), g * 0.25, g * 1.25, date '2024-01-30' + g / 2, timestamp '2024-01-01' + g * g * interval '1 hour'
	FROM generate_series(1, 24) g;
	CREATE TABLE u (p text, w int);
	INSERT INTO u VALUES ('p0', 1), ('p0', 2), ('p1', 3), ('p9', 4), (NULL, 5);
	SET TimeZone = 'Europe/Berlin';
	SET oriel.row_offsets = on`

func export(t *testing.T, db *sqltest.DB, query string) *pb.Plan {
	t.Helper()
	plan := new(pb.Plan)
	if err := protojson.Unmarshal([]byte(db.Rows(t, "EXPLAIN (FORMAT SUBSTRAIT) "+query)[0]), plan); err != nil {
		t.Fatal(err)
	}
	return plan
}

// describe abbreviates an expression to its outermost part.
func describe(e *pb.Expression) string {
	switch {
	case e.GetSelection() != nil:
		return fmt.Sprint("field ", e.GetSelection().GetDirectReference().GetStructField().Field)
	case e.GetCast() != nil:
		return describe(e.GetCast().Input) + " as " + kindOf(e.GetCast().Type)
	}
	return kindOf(e.GetLiteral())
}

func kindOf(m proto.Message) string {
	return string(m.ProtoReflect().WhichOneof(m.ProtoReflect().Descriptor().Oneofs().Get(0)).Name())
}

// literalOffset reads a field that is deprecated, but that older consumers need.
func literalOffset(bound protoreflect.Message) int64 {
	return bound.Get(bound.Descriptor().Fields().ByName("offset")).Int()
}

func describeBound(b *pb.Expression_WindowFunction_Bound) string {
	switch {
	case b.GetPreceding() != nil:
		return fmt.Sprintf("preceding %d (%s)", literalOffset(b.GetPreceding().ProtoReflect()), describe(b.GetPreceding().OffsetExpr))
	case b.GetFollowing() != nil:
		return fmt.Sprintf("following %d (%s)", literalOffset(b.GetFollowing().ProtoReflect()), describe(b.GetFollowing().OffsetExpr))
	}
	return kindOf(b)
}

func TestBounds(t *testing.T) {
	db := sqltest.Start(t, server.Config{}, schema)
	// Fields number the window's input, which has v and the other columns that it reads, in the table's order.
	for window, want := range map[string]string{
		"ORDER BY id": "RANGE by field 0: unbounded, current_row",
		"ORDER BY id ROWS BETWEEN 2 PRECEDING AND 0 FOLLOWING":              "ROWS by field 0: preceding 2 (i64), current_row",
		"ORDER BY id DESC ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING": "ROWS by field 0: following 1 (i64), unbounded",
		"ORDER BY id ROWS o PRECEDING":                                      "ROWS by field 0: preceding 0 (field 1 as i64), current_row",
		"ORDER BY o RANGE 3 PRECEDING":                                      "RANGE by field 0 as i64: preceding 3 (i64), current_row",
		"ORDER BY f RANGE 1 PRECEDING":                                      "RANGE by field 1: preceding 0 (fp64), current_row",
		"ORDER BY m RANGE BETWEEN 0.0 PRECEDING AND 0.125 FOLLOWING":        "RANGE by field 1 as decimal: current_row, following 0 (decimal)",
		"ORDER BY d RANGE '1 month' PRECEDING":                              "RANGE by field 1 as precision_timestamp: preceding 0 (interval_year_to_month), current_row",
		"ORDER BY ts RANGE BETWEEN '1 day' PRECEDING AND '0' FOLLOWING":     "RANGE by field 1: preceding 0 (interval_day_to_second), current_row",
		"ORDER BY o DESC, p GROUPS 2 PRECEDING":                             "RANGE by field 3: preceding 2 (i64), current_row; RANGE by field 1: unbounded, current_row",
	} {
		var calls []string
		err := protorange.Range(export(t, db, "SELECT sum(v) OVER ("+window+") FROM t").ProtoReflect(), func(values protopath.Values) error {
			if message, ok := values.Index(-1).Value.Interface().(interface{ Interface() proto.Message }); ok {
				if f, ok := message.Interface().(*pb.Expression_WindowFunction); ok {
					mode := strings.TrimPrefix(f.BoundsType.String(), "BOUNDS_TYPE_")
					calls = append(calls, fmt.Sprintf("%s by %s: %s, %s", mode, describe(f.Sorts[0].Expr), describeBound(f.LowerBound), describeBound(f.UpperBound)))
				}
			}
			return nil
		})
		slices.Sort(calls)
		slices.Reverse(calls)
		if got := strings.Join(calls, "; "); err != nil || got != want {
			t.Errorf("%s: %v\n got: %s\nwant: %s", window, err, got, want)
		}
	}
}

func TestRefusalsNameTheFeature(t *testing.T) {
	db := sqltest.Start(t, server.Config{}, schema)
	for query, feature := range map[string]string{
		"SELECT sum(v) OVER (ORDER BY o ROWS 1 PRECEDING EXCLUDE TIES) FROM t":         "EXCLUDE TIES",
		"SELECT lag(v) IGNORE NULLS OVER () FROM t":                                    "IGNORE NULLS",
		"SELECT array_agg(v) FILTER (WHERE v > 1) OVER () FROM t":                      "array_agg",
		"SELECT median(f) OVER () FROM t":                                              "percentile_cont",
		"SELECT sum(v) OVER (ORDER BY ts RANGE '1 month 1 day' PRECEDING) FROM t":      "months",
		"SELECT sum(v) OVER (ORDER BY ts::timestamptz RANGE '1 day' PRECEDING) FROM t": "timestamp with time zone",
		"SELECT m / 3 FROM t":                                    "/",
		"SELECT f::int FROM t":                                   "cast",
		"SELECT coalesce(m, 0) FROM t":                           "scale",
		"SELECT * FROM t ORDER BY o FETCH FIRST 1 ROW WITH TIES": "WITH TIES",
		"SELECT (SELECT max(w) FROM u) FROM t":                   "subquery",
		"SELECT * FROM generate_series(1, 2)":                    "set-returning",
		"DELETE FROM t":                                          "writes",
	} {
		if failure := db.Failure(t, "EXPLAIN (FORMAT SUBSTRAIT) "+query); failure.Code != "0A000" || !strings.Contains(failure.Message, feature) {
			t.Errorf("%s: got %v, want 0A000 naming %q", query, failure, feature)
		}
	}
}

// Each has a total order, so that the rows can be compared as they come.
var runnable = []string{
	"SELECT id, -v, v * 2 + o, v % 4, f / 2, m + m, m * 2, p || '!' FROM t WHERE v > 2 AND p <> 'p1' OR v IS NULL ORDER BY id DESC",
	"SELECT id, CASE WHEN v > 5 THEN 'high' ELSE p END, coalesce(v, -1), nullif(o, 2), v IN (1, 2, 7), p LIKE '%1' FROM t WHERE d < '2024-02-05' ORDER BY id",
	"SELECT v, id FROM t ORDER BY v DESC NULLS LAST, id LIMIT 5 OFFSET 2",
	"SELECT p, count(*), count(DISTINCT o), sum(v), sum(id), sum(m), min(d), max(p), avg(f), sum(v) FILTER (WHERE o > 2) FROM t GROUP BY p HAVING count(v) > 1 ORDER BY p",
	"SELECT DISTINCT o FROM t ORDER BY o",
	"SELECT id, w FROM t JOIN u ON t.p = u.p AND v > w ORDER BY 1, 2",
	"SELECT id, w FROM t FULL JOIN u ON t.p = u.p ORDER BY 1, 2",
	"SELECT id, w FROM t CROSS JOIN u WHERE id < 3 ORDER BY 1, 2",
	"SELECT o FROM t UNION ALL SELECT w FROM u ORDER BY 1",
	"SELECT o FROM t UNION SELECT w + 3 FROM u ORDER BY 1",
	"SELECT o FROM t INTERSECT SELECT w FROM u ORDER BY 1",
	"SELECT o FROM t EXCEPT SELECT w FROM u ORDER BY 1",
	"SELECT id, rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, cume_dist() OVER w, sum(v) OVER w FROM t WINDOW w AS (PARTITION BY p ORDER BY o DESC) ORDER BY id",
	"SELECT id, row_number() OVER w, ntile(3) OVER w, lag(v) OVER w, lead(v, 2, -1) OVER w FROM t WINDOW w AS (PARTITION BY p ORDER BY id) ORDER BY p, id",
	"SELECT id, first_value(v) OVER w, last_value(v) OVER w, nth_value(v, 2) OVER w, max(f) OVER w FROM t WINDOW w AS (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING) ORDER BY id",
	"SELECT id, sum(m) OVER (ORDER BY id ROWS BETWEEN 0 PRECEDING AND UNBOUNDED FOLLOWING), count(*) FILTER (WHERE v > 4) OVER (PARTITION BY p) FROM t ORDER BY id",
	"SELECT id, sum(v) OVER (ORDER BY o GROUPS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) FROM t ORDER BY id",
	"SELECT p, id FROM t QUALIFY row_number() OVER (PARTITION BY p ORDER BY v DESC, id) <= 2 ORDER BY 1, 2",
	"SELECT o, sum(sum(v)) OVER (ORDER BY o) FROM t GROUP BY o ORDER BY o",
}

func TestDataFusionGivesTheSameAnswers(t *testing.T) {
	if *python == "" {
		t.Skip("needs -python")
	}
	db := sqltest.Start(t, server.Config{}, schema)
	request := struct {
		Tables map[string][]string `json:"tables"`
		Plans  [][]byte            `json:"plans"`
	}{Tables: map[string][]string{"t": db.Rows(t, "TABLE t"), "u": db.Rows(t, "TABLE u")}}
	for _, query := range runnable {
		encoded, err := proto.Marshal(export(t, db, query))
		if err != nil {
			t.Fatal(err)
		}
		request.Plans = append(request.Plans, encoded)
	}
	input, err := json.Marshal(request)
	if err != nil {
		t.Fatal(err)
	}
	consumer := exec.CommandContext(t.Context(), *python, "testdata/consume.py")
	consumer.Stdin, consumer.Stderr = bytes.NewReader(input), t.Output()
	output, err := consumer.Output()
	var answers [][]string
	if err != nil || json.Unmarshal(output, &answers) != nil || len(answers) != len(runnable) {
		t.Fatalf("%v: %s", err, output)
	}
	for i, query := range runnable {
		if want := db.Rows(t, query); !slices.Equal(answers[i], want) {
			t.Errorf("%s\nDataFusion: %q\n     Oriel: %q", query, answers[i], want)
		}
	}
}
