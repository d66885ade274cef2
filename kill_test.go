package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

var kills = flag.Int("kills", 3, "how many times to kill the server")

const serveVariable = "ORIEL_TEST_SERVE"

// TestMain lets the test binary stand in for the program.
func TestMain(m *testing.M) {
	if os.Getenv(serveVariable) != "" {
		main()
	}
	os.Exit(m.Run())
}

func startProgram(t *testing.T, dir string) (program *exec.Cmd, url string) {
	program = exec.CommandContext(t.Context(), os.Args[0], "--data", dir, "--listen", "127.0.0.1:0")
	program.Env = append(os.Environ(), serveVariable+"=1")
	log, err := program.StderrPipe()
	if program.Stdout = program.Stderr; err == nil {
		err = program.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	var printed string
	for lines := bufio.NewScanner(log); lines.Scan(); printed += lines.Text() + "\n" {
		if address := regexp.MustCompile(`127\.0\.0\.1:[1-9]\d*`).FindString(lines.Text()); address != "" {
			return program, "postgres://postgres@" + address + "/postgres"
		}
	}
	t.Fatalf("the server did not start:\n%s", printed)
	return nil, ""
}

// Commit n of a writer adds size(n) rows to its log, deletes those of commit n-50, and sets its counter.
const (
	writers   = 3
	sizeOf    = "CASE WHEN %[1]s %% 20 = 0 THEN 9000 ELSE 1 + %[1]s %% 3 END"
	commitSQL = `INSERT INTO log SELECT %[1]d, %[2]d, i FROM generate_series(1, %[3]s) i;
		DELETE FROM log WHERE writer = %[1]d AND n = %[2]d - 50;
		UPDATE counter SET n = %[2]d WHERE writer = %[1]d`
	schemaSQL = `CREATE TABLE IF NOT EXISTS log (writer int, n int, i int, PRIMARY KEY (writer, n, i));
		CREATE TABLE IF NOT EXISTS counter (writer int PRIMARY KEY, n int);
		INSERT INTO counter SELECT generate_series(0, 9), 0 ON CONFLICT DO NOTHING`
	// mismatchSQL counts the commits whose rows are not exactly what the counter implies.
	mismatchSQL = `SELECT count(*) FROM generate_series(greatest($2::int - 49, 1), $2) g(n)
		FULL JOIN (SELECT n, count(*) AS size FROM log WHERE writer = $1 GROUP BY n) l ON l.n = g.n
		WHERE g.n IS NULL OR size IS DISTINCT FROM `
)

func TestKillLosesNoCommitAndShowsNoPart(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	var acknowledged [writers]int
	var commits atomic.Int64
	for kill := 0; ; kill++ {
		program, url := startProgram(t, dir)
		var work sync.WaitGroup
		var conns [writers]*pgx.Conn
		for writer := range conns {
			conns[writer] = verifyWriter(ctx, t, url, writer, &acknowledged[writer])
		}
		before := commits.Load()
		for writer, conn := range conns {
			work.Go(func() {
				for n := acknowledged[writer] + 1; ; n++ {
					_, err := conn.Exec(ctx, fmt.Sprintf(commitSQL, writer, n, fmt.Sprintf(sizeOf, fmt.Sprint(n))))
					if _, refused := errors.AsType[*pgconn.PgError](err); refused {
						t.Error(err)
					}
					if err != nil {
						return
					}
					acknowledged[writer] = n
					commits.Add(1)
				}
			})
		}
		for commits.Load() < before+10 && !t.Failed() {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(rand.N(400 * time.Millisecond))
		if err := program.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		_ = program.Wait() // It reports the kill.
		if work.Wait(); kill == *kills || t.Failed() {
			t.Logf("%d commits were acknowledged", commits.Load())
			return
		}
	}
}

func verifyWriter(ctx context.Context, t *testing.T, url string, writer int, acknowledged *int) *pgx.Conn {
	conn, err := pgx.Connect(ctx, url)
	if err == nil {
		_, err = conn.Exec(ctx, schemaSQL)
	}
	var found, mismatches int
	if err == nil {
		err = conn.QueryRow(ctx, "SELECT n FROM counter WHERE writer = $1", writer).Scan(&found)
	}
	if err == nil {
		err = conn.QueryRow(ctx, mismatchSQL+fmt.Sprintf(sizeOf, "g.n"), writer, found).Scan(&mismatches)
	}
	if err != nil || found < *acknowledged || found > *acknowledged+1 || mismatches > 0 {
		t.Fatalf("writer %d is at commit %d after %d were acknowledged, and %d are not whole; %v", writer, found, *acknowledged, mismatches, err)
	}
	*acknowledged = found
	return conn
}
