package server_test

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/orieldb/oriel/internal/invariants"
	"github.com/orieldb/oriel/internal/sqltest"
	"github.com/orieldb/oriel/server"
)

// peakLiveHeap returns the most that the collector found alive while work ran, over what was before.
func peakLiveHeap(work func()) (peak int64) {
	defer debug.SetGCPercent(debug.SetGCPercent(25))
	live := func() int64 {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		return int64(sample[0].Value.Uint64())
	}
	runtime.GC()
	before := live()
	done := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for {
			peak = max(peak, live()-before)
			select {
			case <-done:
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	})
	defer watcher.Wait()
	defer close(done)
	work()
	return
}

// Each query handles 200 MB or more in fewer rows than one batch may have.
func TestWideValuesStayNearTheMemoryLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("it copies gigabytes")
	}
	const limit = 32 << 20
	db := sqltest.Start(t, server.Config{MemoryLimit: limit, Threads: 2}, `
		CREATE TABLE one AS SELECT repeat('x', 100000) AS s;
		CREATE TABLE n AS SELECT generate_series(1, 2000) AS i;
		CREATE VIEW wide AS SELECT i, i || s AS s FROM one, n`)
	for query, want := range map[string]string{
		"SELECT max(length(repeat('x', 100000 + i))) FROM n":                                                    "102000",
		"SELECT max(length(CASE WHEN i % 2 = 0 THEN s ELSE '' END)) FROM one, n":                                "100000",
		"SELECT min(length(s)) FROM (SELECT s FROM wide ORDER BY i DESC LIMIT 1500) z":                          "100003",
		"SELECT min(length(x)) FROM (SELECT lag(s) OVER (ORDER BY i DESC) x FROM wide) z":                       "100001",
		"SELECT max(length(x)) FROM (SELECT string_agg(s, '') OVER (ORDER BY i) x FROM one, n WHERE i <= 70) z": "7000000",
		"CREATE TABLE kept AS TABLE wide; SELECT count(*) FROM kept":                                            "2000",
	} {
		var got []string
		peak := peakLiveHeap(func() { got = db.Rows(t, query) })
		if !slices.Equal(got, []string{want}) || peak > 4*limit {
			t.Errorf("%s: got %q, with %d MB alive", query, got, peak>>20)
		}
	}
}

// A sort keeps the first key of each batch of its runs, and has many runs, none of which may hold a buffer.
func TestWideKeysStayNearTheMemoryLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("it copies gigabytes")
	}
	const limit = 16 << 20
	db := sqltest.Start(t, server.Config{MemoryLimit: limit, Threads: 2}, `
		CREATE TABLE wide AS SELECT i, i * 7919 % 1500 || repeat('x', 40000) AS s FROM generate_series(1, 2000) i`)
	for query, want := range map[string]string{
		"SELECT sum(n) FROM (SELECT count(*) OVER (PARTITION BY s) n FROM wide) z": "3000",
		"SELECT count(*) FROM (SELECT DISTINCT s FROM wide) z":                     "1500",
	} {
		var got []string
		peak := peakLiveHeap(func() { got = db.Rows(t, query) })
		if !slices.Equal(got, []string{want}) || peak > 4*limit {
			t.Errorf("%s: got %q, with %d MB alive", query, got, peak>>20)
		}
	}
}

func processTime(t *testing.T) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		t.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Each query would take minutes for one batch or one row. The second within which it must stop is counted
// in the processor's time, which a busy machine does not stretch.
func TestATimeoutInterruptsCostlyRows(t *testing.T) {
	promised := time.Second
	if invariants.Enabled { // The race detector makes the work between two checks up to twenty times as long.
		promised *= 20
	}
	db := sqltest.Start(t, server.Config{Threads: 1}, `
		CREATE TABLE n AS SELECT generate_series(1, 4000) AS i;
		CREATE TABLE long AS SELECT array_agg(i) AS a FROM generate_series(1, 300000) i;
		SET statement_timeout = '100ms'`)
	for _, query := range []string{
		"SELECT count(*) FROM long, n, n m WHERE -n.i - m.i > ANY (a)",
		`SELECT count(*) FROM n WHERE repeat('a', 100000) || i ~ '(a|b)*(a*)\2\2c'`,
		"SELECT count(*) FROM n WHERE repeat('a', 300000) || i LIKE '%' || repeat('a_', 20000) || 'b%'",
		"SELECT btrim(repeat('é', 3000000), repeat('ü', 1000000) || 'é')",
		"SELECT count(gcd(7::numeric ^ 100000 + i, 3::numeric ^ 200000)) FROM n",
		"SELECT count(factorial(30000 + i % 100)) FROM n",
		"SELECT max(length(x)) FROM (SELECT string_agg(g::text, ',') OVER (ORDER BY g) x FROM generate_series(1, 1e6) g) z",
	} {
		start := processTime(t)
		failure := db.Failure(t, query)
		if took := processTime(t) - start; failure.Code != "57014" || took > 100*time.Millisecond+promised {
			t.Errorf("%s: got %v after %v", query, failure, took)
		}
	}
}
