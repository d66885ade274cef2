package differential

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orieldb/oriel/internal/sqltest"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/server"
)

var (
	oracleURL = flag.String("oracle", "", "the URL of a PostgreSQL 18 server")
	queries   = flag.Int("queries", 600, "how many queries each test runs")
	views     = flag.Int("views", 20, "one query in this many is also made a view, printed and restored; 0 for none")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first table; each later table takes the next")
)

// queriesPerSeed is how many queries run on one set of tables.
const queriesPerSeed = 100

// query is one generated case. Its rows may come in any order.
type query struct {
	sql string
	// equivalent is what PostgreSQL runs, where it lacks the syntax of sql.
	equivalent string
	// reassociates allows floats to differ by rounding.
	reassociates bool
	// checksItself has Oriel run the equivalent if there is no PostgreSQL.
	checksItself bool
}

// generator makes the tables and then the queries of one seed.
type generator interface {
	setup() string
	next() query
}

type dice struct{ *rand.Rand }

func pick[T any](d dice, options ...T) T { return options[d.IntN(len(options))] }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

func (d dice) maybe(percent int, text string) string {
	if d.chance(percent) {
		return text
	}
	return ""
}

func TestWindows(t *testing.T) { compare(t, func(d dice) generator { return &windows{dice: d} }) }
func TestExtensions(t *testing.T) {
	compare(t, func(d dice) generator { return &extensions{windows{dice: d}} })
}
func TestRelations(t *testing.T) { compare(t, func(d dice) generator { return &relations{dice: d} }) }

func compare(t *testing.T, newGenerator func(dice) generator) {
	// An internal error is logged with its stack.
	faults := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError}))
	s, err := server.Start(server.Config{Logger: faults})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { must(t, s.Close()) })
	oriel, oracle := connect(t, s.URL()), connect(t, *oracleURL)
	answered, refused, differences := 0, 0, 0
	trip := &sqltest.RoundTrip{Oriel: oriel, Postgres: oracle}
	for seed := *firstSeed; answered+refused < *queries && differences < 10; seed++ {
		d := dice{rand.New(rand.NewPCG(seed, 0))}
		g := newGenerator(d)
		schema := fmt.Sprintf("differential_%d", os.Getpid())
		setup := fmt.Sprintf("CREATE SCHEMA %s; SET search_path = %[1]s; %s", schema, g.setup())
		execute(t, setup, oriel, oracle)
		execute(t, "SET oriel.row_offsets = on; SET oriel.window_strategy = "+pick(d, "auto", "auto", "auto", "segment_tree", "naive"), oriel)
		if tuning.Shrunken() {
			execute(t, physicalChoices(d, setup), oriel)
		}
		for range queriesPerSeed {
			q := g.next()
			got, code := run(t, oriel, q.sql)
			if code == "" {
				answered++
			} else {
				refused++
			}
			if code == "" && *views > 0 && answered%*views == 0 {
				trip.Check(t, q.sql)
			}
			judged := oracle
			if oracle == nil && q.checksItself {
				judged = oriel
			}
			if problem := judge(t, judged, q, got, code); problem != "" {
				differences++
				t.Errorf("seed %d: %s\n%s", seed, q.sql, problem)
			}
		}
		execute(t, "DROP SCHEMA "+schema+" CASCADE", oriel, oracle)
	}
	t.Logf("%d queries answered, %d refused, %d differences; %s", answered, refused, differences, trip)
	if refused > answered/3 {
		t.Errorf("%d of %d queries fail, so the generator tests little", refused, answered+refused)
	}
}

func judge(t *testing.T, oracle *pgconn.PgConn, q query, got table, code string) string {
	if strings.HasPrefix(code, "XX") {
		return code
	}
	if oracle == nil {
		return ""
	}
	sql := q.sql
	if q.equivalent != "" {
		sql = q.equivalent
	}
	want, wantCode := run(t, oracle, sql)
	switch {
	case strings.Contains(wantCode, "FULL JOIN is only supported"):
		return ""
	case code != "" || wantCode != "":
		if len(code) < 5 || !strings.HasPrefix(wantCode, code[:5]) {
			return fmt.Sprintf("Oriel: %q, PostgreSQL: %q", code, wantCode)
		}
		return ""
	case !slices.Equal(got.types, want.types) || len(got.rows) != len(want.rows):
		return fmt.Sprintf("Oriel: %d rows of %v, PostgreSQL: %d rows of %v", len(got.rows), got.types, len(want.rows), want.types)
	}
	for i, row := range got.rows {
		for column, value := range row {
			if other := want.rows[i][column]; value != other && (!q.reassociates || !nearlyEqual(value, other, got.types[column])) {
				return fmt.Sprintf("Oriel: %q, PostgreSQL: %q", row, want.rows[i])
			}
		}
	}
	return ""
}

// nearlyEqual allows the error of adding up to a few hundred of the tables' floats, none above 1,000,
// in another order. A spread's is larger, as its square root magnifies an error near zero.
func nearlyEqual(a, b string, oid uint32) bool {
	const float4, float8 = 700, 701
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	tolerance := map[uint32]float64{float4: 1e-4, float8: 1e-9}[oid]
	return errX == nil && errY == nil && tolerance > 0 && math.Abs(x-y) <= tolerance*max(math.Abs(y), 1000)
}

type table struct {
	types []uint32
	rows  [][]string
}

// run returns a query's rows, sorted, or else its SQLSTATE and message.
func run(t *testing.T, conn *pgconn.PgConn, sql string) (table, string) {
	var out table
	reader := conn.ExecParams(t.Context(), sql, nil, nil, nil, nil)
	for _, field := range reader.FieldDescriptions() {
		out.types = append(out.types, field.DataTypeOID)
	}
	result := reader.Read()
	if failure, ok := errors.AsType[*pgconn.PgError](result.Err); ok {
		return out, failure.Code + " " + failure.Message
	}
	must(t, result.Err)
	for _, values := range result.Rows {
		row := make([]string, len(values))
		for i, value := range values {
			if row[i] = string(value); value == nil {
				row[i] = "NULL"
			}
		}
		out.rows = append(out.rows, row)
	}
	slices.SortFunc(out.rows, slices.Compare)
	return out, ""
}

func connect(t *testing.T, url string) *pgconn.PgConn {
	if url == "" {
		return nil
	}
	conn, err := pgconn.Connect(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { must(t, conn.Close(context.Background())) })
	execute(t, "SET TimeZone = 'Europe/Berlin'; SET DateStyle = ISO; SET jit = off", conn)
	return conn
}

func execute(t *testing.T, sql string, conns ...*pgconn.PgConn) {
	for _, conn := range conns {
		if conn != nil {
			must(t, conn.Exec(t.Context(), sql).Close())
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
