package differential

import (
	"crypto/rand"
	"flag"
	"fmt"
	"log/slog"
	random "math/rand/v2"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orieldb/oriel/cluster/spark/sparktest"
	"github.com/orieldb/oriel/server"
)

var (
	sparkProgram = flag.String("spark", "",
		"the oriel program, for TestCluster to run on the cluster that is named in the environment")
	sessions = flag.Int("sessions", 1, "how many queries TestCluster runs at once")
)

// clusterGenerators take turns.
var clusterGenerators = []func(dice) generator{
	func(d dice) generator { return &windows{dice: d} },
	func(d dice) generator { return &joins{dice: d} },
	func(d dice) generator { return &ranges{windows{dice: d}} },
	func(d dice) generator { return &relations{dice: d} },
	func(d dice) generator { return &extensions{windows{dice: d}} },
	func(d dice) generator { return &ordered{dice: d} },
	func(d dice) generator { return &ranges{windows{dice: d}} },
	func(d dice) generator { return &groupings{windows{dice: d}} },
}

// standInCost is about how many ordinary queries take as long as one whose tasks all run twice in this process.
const standInCost = 3

// TestCluster moves the generators' tables into Parquet files, and compares the answers of a cluster with the
// server's own. -queries counts only those in which tasks exchange rows, or aggregate them.
func TestCluster(t *testing.T) {
	faults := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError}))
	config := server.Config{Logger: faults, Files: []string{"s3://lake"}}
	config.Spark.URL, config.Spark.Token = os.Getenv("ORIEL_SPARK"), os.Getenv("ORIEL_SPARK_TOKEN")
	config.Spark.Program = *sparkProgram
	if *sparkProgram == "" {
		standIn := sparktest.Start(t, sparktest.Options{})
		config.Files, config.Spark = []string{t.TempDir()}, server.Spark{URL: standIn.URL, Program: standIn.Program}
	}
	s, err := server.Start(config)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	c := &clusterRun{folder: config.Files[0] + "/" + rand.Text(), seed: *firstSeed, counts: map[string]int{}}
	c.wanted = *queries
	if *sparkProgram == "" {
		c.wanted /= standInCost
	}
	var running sync.WaitGroup
	for range *sessions {
		conn := connect(t, s.URL())
		running.Go(func() {
			for !c.isDone(t) {
				c.runSeed(t, conn)
			}
		})
	}
	running.Wait()
	t.Logf("seeds %d to %d: %v", *firstSeed, c.seed-1, c.counts)
}

type clusterRun struct {
	folder string
	wanted int

	mu   sync.Mutex
	seed uint64
	// counts has the number of queries that were compared, and of those with each feature.
	counts map[string]int
}

func (c *clusterRun) isDone(t *testing.T) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	differences := c.counts["differences"]
	return c.counts["compared"] >= c.wanted || differences >= 10 || differences == 0 && t.Failed()
}

func (c *clusterRun) count(features ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, feature := range features {
		c.counts[feature]++
	}
}

// clusterFeatures finds the signs in a plan that tasks do more than scan.
var clusterFeatures = regexp.MustCompile(`Hash Exchange|Range Exchange|Broadcast|_state`)

func (c *clusterRun) runSeed(t *testing.T, conn *pgconn.PgConn) {
	c.mu.Lock()
	seed := c.seed
	c.seed++
	c.mu.Unlock()
	d := dice{random.New(random.NewPCG(seed, 0))}
	g := clusterGenerators[seed%uint64(len(clusterGenerators))](d)
	setup := g.setup()
	execute(t, fmt.Sprintf("CREATE SCHEMA tables_%d; SET search_path = tables_%[1]d; %s", seed, setup), conn)
	c.moveToFiles(t, conn, d, seed, setup)
	// A real cluster takes long to start a task.
	tasks := pick(d, 2, 3, 3, 5, 16)
	if *sparkProgram != "" {
		tasks = pick(d, 2, 2, 2, 3)
	}
	execute(t, fmt.Sprintf("SET oriel.row_offsets = on; SET oriel.spark_tasks = %d; SET oriel.spark_broadcast = %d",
		tasks, pick(d, 0, 1, 1000)), conn)
	for i := 0; i < queriesPerSeed/4 && !c.isDone(t); i++ {
		q := g.next()
		execute(t, "SET oriel.spark = on", conn)
		plan, _ := run(t, conn, "EXPLAIN VERBOSE "+q.sql)
		features := map[string]bool{}
		for _, feature := range clusterFeatures.FindAllString(fmt.Sprint(plan.rows), -1) {
			features[feature] = true
		}
		if len(features) == 0 && *sparkProgram != "" {
			continue
		}
		got, code := run(t, conn, q.sql)
		execute(t, "SET oriel.spark = off", conn)
		if problem := judge(t, conn, query{sql: q.sql, reassociates: q.reassociates}, got, code); problem != "" {
			c.count("differences")
			problem = strings.NewReplacer("Oriel", "cluster", "PostgreSQL", "server").Replace(problem)
			t.Errorf("seed %d: %s\n%s", seed, q.sql, problem)
		}
		for feature := range features {
			c.count(feature)
		}
		if len(features) > 0 {
			c.count("compared")
		}
		if len(features) > 0 && code != "" {
			c.count("errors")
		}
	}
}

var viewDefinitions = regexp.MustCompile(`CREATE VIEW [^;]*;`)

// moveToFiles hides most tables behind views of the same names over files, in a schema that comes first.
func (c *clusterRun) moveToFiles(t *testing.T, conn *pgconn.PgConn, d dice, seed uint64, setup string) {
	tables, code := run(t, conn, `SELECT relname,
			string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum)
		FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
		WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r' AND attnum > 0 GROUP BY relname`)
	if code != "" {
		t.Fatal(code)
	}
	sql := fmt.Sprintf("SET oriel.spark = off; CREATE SCHEMA files_%d; SET search_path = files_%[1]d, tables_%[1]d;",
		seed)
	for i, table := range tables.rows {
		if i == 0 || d.chance(80) {
			file := fmt.Sprintf("'%s/%d/%s.parquet'", c.folder, seed, table[0])
			sql += fmt.Sprintf(`COPY %s TO %s (ROW_GROUP_SIZE %d);
				CREATE VIEW %[1]s AS SELECT * FROM read_parquet(%[2]s) AS t (%[4]s);`,
				table[0], file, pick(d, 2, 5, 11), table[1])
		}
	}
	execute(t, sql+strings.Join(viewDefinitions.FindAllString(setup, -1), ""), conn)
}
