// Package peer starts the engines that the benchmarks compare.
package peer

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
)

// oriel is a server in a process of its own, so that its memory can be told from the benchmark's.
type oriel struct {
	url     string
	dir     string
	process *exec.Cmd
}

// startOriel builds the server from this checkout and starts it on a temporary directory.
// memoryLimit may be empty.
func startOriel(ctx context.Context, threads int, memoryLimit string) (o *oriel, err error) {
	dir, err := os.MkdirTemp("", "oriel-bench-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}()
	binary := filepath.Join(dir, "oriel")
	build := exec.CommandContext(ctx, "go", "build", "-o", binary, ".")
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/orieldb/oriel").Output()
	if err != nil {
		return nil, fmt.Errorf("finding the server's source (run this from bench/): %w", err)
	}
	build.Dir = string(root[:len(root)-1])
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building the server: %w\n%s", err, output)
	}
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	process := exec.Command(binary, "--data", filepath.Join(dir, "data"), "--listen", address)
	if memoryLimit != "" {
		process.Args = append(process.Args, "--memory-limit", memoryLimit)
	}
	process.Env, process.Stderr = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(threads)), os.Stderr
	if err := process.Start(); err != nil {
		return nil, err
	}
	return &oriel{url: "postgres://postgres@" + address + "/postgres?sslmode=disable", dir: dir, process: process}, nil
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// WithOriel starts a server, and runs each session on a connection to it, with a restart between
// any two. It returns the last server's peak resident memory in bytes.
func WithOriel(ctx context.Context, threads int, memoryLimit string, sessions ...func(*pgx.Conn) error) (peak int64, err error) {
	o, err := startOriel(ctx, threads, memoryLimit)
	if err != nil {
		return 0, err
	}
	for i := 0; i < len(sessions) && err == nil; i++ {
		if i > 0 {
			err = o.restart()
		}
		if err == nil {
			err = o.run(ctx, sessions[i])
		}
	}
	peak, stopErr := o.stop()
	return peak, errors.Join(err, stopErr)
}

func (o *oriel) run(ctx context.Context, session func(*pgx.Conn) error) (err error) {
	var conn *pgx.Conn
	for range 200 {
		if conn, err = pgx.Connect(ctx, o.url); err == nil {
			return errors.Join(session(conn), conn.Close(ctx))
		}
		time.Sleep(50 * time.Millisecond)
	}
	return err
}

func (o *oriel) restart() error {
	old := o.process
	if err := errors.Join(old.Process.Signal(syscall.SIGTERM), old.Wait()); err != nil {
		return err
	}
	process := exec.Command(old.Path, old.Args[1:]...)
	process.Env, process.Stderr = old.Env, old.Stderr
	if err := process.Start(); err != nil {
		return err
	}
	o.process = process
	return nil
}

// stop ends the server, removes its data, and returns its peak resident memory in bytes.
func (o *oriel) stop() (peak int64, err error) {
	err = errors.Join(o.process.Process.Signal(syscall.SIGTERM), o.process.Wait(), os.RemoveAll(o.dir))
	if usage, ok := o.process.ProcessState.SysUsage().(*syscall.Rusage); ok {
		if peak = usage.Maxrss; runtime.GOOS != "darwin" {
			peak *= 1024
		}
	}
	return peak, err
}

// ConnectPostgres connects to a PostgreSQL server, and works in a schema of the benchmark's own,
// which drop removes.
func ConnectPostgres(ctx context.Context, url string, threads int) (conn *pgx.Conn, drop func() error, err error) {
	if conn, err = pgx.Connect(ctx, url); err != nil {
		return nil, nil, err
	}
	schema := fmt.Sprintf("oriel_bench_%d", os.Getpid())
	_, err = conn.Exec(ctx, fmt.Sprintf("CREATE SCHEMA %[1]s; SET search_path = %[1]s; SET work_mem = '1GB'; "+
		"SET max_parallel_workers_per_gather = %d", schema, threads-1))
	return conn, func() error {
		_, err := conn.Exec(context.WithoutCancel(ctx), "DROP SCHEMA "+schema+" CASCADE")
		return err
	}, err
}
