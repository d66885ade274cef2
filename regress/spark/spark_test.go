package spark

import (
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orieldb/oriel/server"
)

var (
	clusterDir = flag.String("cluster", "", "the folder of a cluster that is running, whose env has been read")
	program    = flag.String("program", "", "the oriel program, built from this source")
	rows       = flag.Int("rows", 300_000, "the size of the workload's table")
	only       = flag.String("only", "", "a pattern for the names of the workload's queries")
	taskMemory = flag.Int64("task-memory", 0, "the bytes that a task may use")
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// session is on a server of its own, with the workload's table as files in the cluster's store.
type session struct {
	*pgconn.PgConn
	folder  string
	queries [][]string
}

func connect(t *testing.T, token string) *session {
	if *clusterDir == "" {
		t.Skip("it needs -cluster")
	}
	config := server.Spark{URL: os.Getenv("ORIEL_SPARK"), Token: token, Program: *program, TaskMemory: *taskMemory}
	running, err := server.Start(server.Config{Files: []string{"s3://lake"}, Spark: config})
	must(t, err)
	t.Cleanup(func() { must(t, running.Close()) })
	s := &session{folder: rand.Text()}
	t.Cleanup(func() { must(t, os.RemoveAll(filepath.Join(*clusterDir, "store", "lake", s.folder))) })
	s.PgConn, err = pgconn.Connect(t.Context(), running.URL())
	must(t, err)
	workload, err := os.ReadFile("../../bench/workload.sql")
	must(t, err)
	s.queries = regexp.MustCompile(`(?m)^-- (\w+)\n([^;]*);`).FindAllStringSubmatch(string(workload), -1)
	setup := strings.NewReplacer("CREATE TABLE events AS", "", ":rows", strconv.Itoa(*rows)).Replace(s.queries[0][2])
	_, err = s.value(t, fmt.Sprintf(`COPY (%s) TO '%s/events.parquet' (ROW_GROUP_SIZE %d);
		CREATE VIEW events AS SELECT * FROM read_parquet('%[2]s/events.parquet'); SELECT 1`,
		setup, s.folder, min(*rows/8, 1<<17)))
	must(t, err)
	return s
}

// value returns the first value of the last statement.
func (s *session) value(t *testing.T, sql string) (string, error) {
	results, err := s.Exec(t.Context(), sql).ReadAll()
	if err != nil {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

func codeOf(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return fmt.Sprint(err)
}

func TestWorkload(t *testing.T) {
	s := connect(t, os.Getenv("ORIEL_SPARK_TOKEN"))
	for _, query := range s.queries[1:] {
		name, sql := query[1], query[2]
		if !regexp.MustCompile(*only).MatchString(name) {
			continue
		}
		want, err := s.value(t, "SET oriel.spark = off; "+sql)
		must(t, err)
		plan, err := s.value(t, "SET oriel.spark = on; EXPLAIN (FORMAT json) "+sql)
		must(t, err)
		_, inTasks, _ := strings.Cut(plan, "Gather from Spark")
		if strings.Count(inTasks, `"Window"`) != strings.Count(plan, `"Window"`) {
			t.Errorf("%s: a window runs on the server", name)
		}
		start := time.Now()
		got, err := s.value(t, sql)
		must(t, err)
		// Floats may be added in another order. They are the only results with so many decimals.
		x, _ := strconv.ParseFloat(got, 64)
		y, _ := strconv.ParseFloat(want, 64)
		if got != want && (!strings.Contains(sql, "price") || !(math.Abs(x-y) <= 1e-10*math.Abs(y))) {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
		t.Logf("%s: %s in %.1f s", name, got, time.Since(start).Seconds())
	}
}

// process is one that the cluster's workers have started, or their children.
type process struct {
	id, parent int
	args       string
}

// tasks returns the running programs of tasks. Each worker leads a process group.
func tasks(t *testing.T) (found []process) {
	var groups []string
	for _, worker := range []string{"worker1.pid", "worker2.pid"} {
		id, err := os.ReadFile(filepath.Join(*clusterDir, worker))
		must(t, err)
		groups = append(groups, strings.TrimSpace(string(id)))
	}
	folders, err := filepath.Glob("/proc/[0-9]*")
	must(t, err)
	for _, folder := range folders {
		// A process may have ended meanwhile, and then matches nothing.
		stat, _ := os.ReadFile(folder + "/stat")
		args, _ := os.ReadFile(folder + "/cmdline")
		_, after, _ := strings.Cut(string(stat), ") ")
		fields := strings.Fields(after)
		if len(fields) > 2 && slices.Contains(groups, fields[2]) && strings.Contains(string(args), "\x00task\x00") {
			p := process{args: string(args)}
			p.id, _ = strconv.Atoi(filepath.Base(folder))
			p.parent, _ = strconv.Atoi(fields[1])
			found = append(found, p)
		}
	}
	return found
}

// await polls until a condition holds.
func await(t *testing.T, what string, limit time.Duration, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > limit {
			t.Fatalf("%s has not happened after %v", what, limit)
		}
	}
}

// during runs a query, and calls act once a task of a stage is running.
func (s *session) during(t *testing.T, sql string, stage int, act func(process)) (value string, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		value, err = s.value(t, sql)
	}()
	await(t, "the start of a task", 3*time.Minute, func() bool {
		select {
		case <-done:
			t.Logf("no task of stage %d was caught running", stage)
			return true
		default:
		}
		running := tasks(t)
		i := slices.IndexFunc(running, func(p process) bool {
			return strings.HasSuffix(p.args, fmt.Sprintf("\x00%d\x00", stage))
		})
		if i >= 0 {
			act(running[i])
		}
		return i >= 0
	})
	<-done
	return value, err
}

func TestFailures(t *testing.T) {
	s := connect(t, os.Getenv("ORIEL_SPARK_TOKEN"))
	// Both stages take a while.
	const query = `SELECT sum(n * ascii(md5(repeat(sku, 100) || n))) FROM
		(SELECT sku, rank() OVER (PARTITION BY usr ORDER BY md5(repeat(sku, 100) || id)) AS n FROM events) s`
	want, err := s.value(t, "SET oriel.spark = off; "+query)
	must(t, err)
	_, err = s.value(t, "SET oriel.spark = on; SET oriel.spark_tasks = 3; SELECT 1")
	must(t, err)

	_, err = s.value(t, "SELECT sum(1 / (id - 1000)) FROM events")
	if codeOf(err) != "22012" {
		t.Errorf("an SQL error came back as %v", err)
	}

	got, err := s.during(t, query, 0, func(p process) { must(t, syscall.Kill(p.id, syscall.SIGKILL)) })
	if got != want {
		t.Errorf("with a program killed: got %s, %v; want %s", got, err, want)
	}
	got, err = s.during(t, query, 1, func(p process) { must(t, syscall.Kill(p.parent, syscall.SIGKILL)) })
	if got != want {
		t.Errorf("with an executor killed: got %s, %v; want %s", got, err, want)
	}
	got, err = s.during(t, query, 0, func(process) {
		must(t, exec.CommandContext(t.Context(), "./cluster", "restart-store", *clusterDir).Run())
	})
	t.Logf("with the store restarted: %s, %v", got, err)
	if got != want && codeOf(err) != "58000" {
		t.Errorf("with the store restarted: got %s, %v; want %s", got, err, want)
	}

	const endless = "SELECT count(*) FROM events WHERE md5(repeat(sku || id, 100000)) < '1'"
	_, err = s.during(t, endless, 0, func(process) { must(t, s.CancelRequest(t.Context())) })
	if codeOf(err) != "57014" {
		t.Errorf("a cancel gave %v", err)
	}
	start := time.Now()
	await(t, "the end of the cancelled tasks", 50*time.Second, func() bool { return len(tasks(t)) == 0 })
	t.Logf("the programs ended %.1f s after the cancel", time.Since(start).Seconds())

	const copied = "SELECT region, usr, sum(amount) OVER (PARTITION BY usr ORDER BY ts) AS n FROM events"
	_, err = s.during(t, fmt.Sprintf("COPY (%s) TO '%s/out' (FORMAT parquet, PARTITION_BY region); SELECT 1",
		copied, s.folder),
		2, func(p process) { _ = syscall.Kill(p.id, syscall.SIGKILL) }) // It may have ended.
	must(t, err)
	got, err = s.value(t, fmt.Sprintf(`SET oriel.spark = off; SELECT count(*) || ' ' || (SELECT count(*) FROM
		(SELECT region, usr, n FROM read_parquet('%s/out') EXCEPT ALL %s) s)
		FROM read_parquet('%[1]s/out')`, s.folder, copied))
	if got != fmt.Sprint(*rows, " 0") {
		t.Errorf("the folder's rows, and those of them that are wrong: %s, %v", got, err)
	}
}

func TestWrongToken(t *testing.T) {
	_, err := connect(t, "wrong").value(t, "SET oriel.spark = on; SELECT count(*) FROM events")
	if codeOf(err) != "08004" {
		t.Errorf("got %v", err)
	}
}
