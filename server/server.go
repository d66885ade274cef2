// Package server runs Oriel inside a Go program, as the oriel command does.
//
// The zero Config gives a private server on a free port with a throwaway directory, which is what
// a program's own tests need.
package server

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/orieldb/oriel/engine"
	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/pgwire"
)

const (
	defaultMaxConnections = 100
	minMemoryLimit        = 16 << 20
)

// Config describes a server. Every field may be left zero.
type Config struct {
	// DataDir is created if it does not exist. If it is empty, the data lasts until Close.
	DataDir string
	// Listen is a host and a port; by default, a free port on 127.0.0.1.
	// An address that other hosts can reach needs a Password.
	Listen string
	// Password, if set, is required of every client, whose user name must then be postgres.
	Password string
	// TLSCertFile and TLSKeyFile name PEM files. With them, clients on other hosts must use TLS.
	TLSCertFile, TLSKeyFile string
	// Files are the folders, and addresses such as s3://bucket/prefix, under which SQL may read and write
	// files; by default, none. The endpoint and the keys for S3 come from the environment.
	Files []string
	// Spark is a cluster that can run queries over those files; by default, none.
	Spark Spark

	// MemoryLimit is the bytes that statements and caches share; by default, half of the
	// machine's or the container's memory.
	MemoryLimit int64
	// Threads is the most that one statement keeps busy; by default, GOMAXPROCS.
	Threads int
	// MaxConnections is the most sessions at once; by default, 100.
	MaxConnections int

	// Logger gets the server's log; by default, nothing is logged.
	Logger *slog.Logger
	// SlowQuery, if set, logs each statement that takes at least this long.
	SlowQuery time.Duration
	// Metrics, if set, is a host and a port on which to serve /metrics and /debug/pprof/.
	Metrics string
}

// Server is a running server.
type Server struct {
	address net.Addr
	// stops undoes the steps of Start, which it lists in order.
	stops []func() error
	once  sync.Once
	err   error
}

// Start opens the data directory, and returns a server that accepts connections.
func Start(config Config) (*Server, error) {
	s := new(Server)
	if err := s.start(config); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) start(config Config) error {
	if config.MemoryLimit != 0 && config.MemoryLimit < minMemoryLimit {
		return fmt.Errorf("the memory limit must be at least %dMB", minMemoryLimit>>20)
	}
	if config.Threads < 0 || config.MaxConnections < 0 {
		return errors.New("the numbers of threads and connections cannot be negative")
	}
	access := pgwire.Config{Password: config.Password, Logger: cmp.Or(config.Logger, slog.New(slog.DiscardHandler))}
	if config.TLSCertFile != "" || config.TLSKeyFile != "" {
		certificate, err := tls.LoadX509KeyPair(config.TLSCertFile, config.TLSKeyFile)
		if err != nil {
			return fmt.Errorf("cannot load the TLS certificate and key: %w", err)
		}
		access.Certificate = &certificate
		warnIfExposed(access.Logger, config.TLSKeyFile)
	}
	listener, err := s.listen(cmp.Or(config.Listen, "127.0.0.1:0"), config.Password != "")
	if err != nil {
		return err
	}
	s.address = listener.Addr()
	database, err := s.openEngine(config, access.Logger)
	if err != nil {
		return err
	}
	if config.Metrics != "" {
		if err := s.serveMetrics(config.Metrics, database, access.Logger); err != nil {
			return err
		}
	}
	wire, err := pgwire.NewServer(database, access)
	if err != nil {
		return err
	}
	wire.Start(listener)
	s.stops = append(s.stops, func() error { wire.Close(); return nil })
	return nil
}

// warnIfExposed logs a key that others can get at. A group may read it, as systems arrange for services.
func warnIfExposed(logger *slog.Logger, keyFile string) {
	const exposing = 0o037
	info, err := os.Stat(keyFile)
	if err == nil && info.Mode().Perm()&exposing != 0 {
		logger.Warn("other users can read or change the TLS key: restrict it with chmod 600",
			"file", keyFile, "mode", info.Mode().Perm().String())
	}
}

// listen binds an address, which must be a loopback one unless public is set.
func (s *Server) listen(address string, public bool) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s: %w", address, err)
	}
	if !public && !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("other hosts can reach %s, and there is no password: set ORIEL_PASSWORD or --password-file, or listen on 127.0.0.1", address)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s: %w", address, errors.Unwrap(err))
	}
	s.stops = append(s.stops, func() error {
		_ = listener.Close() // Whoever serves it has closed it, unless Start failed first.
		return nil
	})
	return listener, nil
}

func (s *Server) openEngine(config Config, logger *slog.Logger) (*engine.Engine, error) {
	if config.DataDir == "" {
		dir, err := os.MkdirTemp("", "oriel-")
		if err != nil {
			return nil, err
		}
		config.DataDir = dir
		s.stops = append(s.stops, func() error { return os.RemoveAll(dir) })
	}
	scheduler, err := s.connectSpark(config.Spark)
	if err != nil {
		return nil, err
	}
	database, err := engine.Open(engine.Config{
		DataDir:        config.DataDir,
		MemoryLimit:    cmp.Or(config.MemoryLimit, memory.DefaultLimit()),
		Threads:        cmp.Or(config.Threads, runtime.GOMAXPROCS(0)),
		MaxConnections: cmp.Or(config.MaxConnections, defaultMaxConnections),
		SlowQuery:      config.SlowQuery,
		Logger:         logger,
		Files:          config.Files,
		Cluster:        scheduler,
		TaskMemory:     cmp.Or(config.Spark.TaskMemory, defaultTaskMemory),
	})
	if err != nil {
		return nil, fmt.Errorf("cannot open the data directory %s: %w", config.DataDir, err)
	}
	s.stops = append(s.stops, database.Close)
	return database, nil
}

// Addr returns the address on which the server listens.
func (s *Server) Addr() net.Addr { return s.address }

// URL returns a connection string for the database postgres. It holds no password.
func (s *Server) URL() string {
	address := url.URL{Scheme: "postgres", User: url.User(engine.Superuser), Host: s.address.String(), Path: "/postgres"}
	return address.String()
}

// Close ends every session, rolling back its transaction, and closes the data directory.
// It may be called more than once.
func (s *Server) Close() error {
	s.once.Do(func() {
		for _, stop := range slices.Backward(s.stops) {
			s.err = errors.Join(s.err, stop())
		}
	})
	return s.err
}
