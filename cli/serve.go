package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/orieldb/oriel/engine"
	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/server"
)

// passwordVariable has no flag, as other users can see a command line.
const passwordVariable = "ORIEL_PASSWORD"

type serveCommand struct {
	Data   string   `default:"oriel-data" placeholder:"DIR" help:"Keep the data in this directory (default: ${default})."`
	Listen string   `default:"127.0.0.1:5454" placeholder:"ADDR" help:"Accept clients here (default: ${default}). Other than on loopback, a password must be set."`
	Demo   bool     `help:"Serve sample tables from a throwaway directory, and show a first query."`
	Files  []string `sep:"none" placeholder:"DIR" help:"Let SQL read and write files under this directory or s3://bucket/prefix. Can be repeated."`

	PasswordFile string `placeholder:"FILE" help:"Require the password in this file. ORIEL_PASSWORD can hold it instead."`
	TLSCert      string `name:"tls-cert" placeholder:"FILE" and:"tls" help:"Offer TLS with this PEM certificate chain, and require it of other hosts."`
	TLSKey       string `name:"tls-key" placeholder:"FILE" and:"tls" help:"The certificate's private key."`

	MemoryLimit    byteSize `placeholder:"SIZE" help:"Memory for all statements and caches, such as 256MB (default: half of the machine's or the container's)."`
	Threads        int      `placeholder:"N" help:"The most threads that one statement uses (default: one a processor)."`
	MaxConnections int      `default:"100" placeholder:"N" help:"The most sessions at once (default: ${default})."`

	Spark sparkFlags `embed:""`

	LogLevel  slog.Level    `default:"info" placeholder:"LEVEL" help:"debug, info, warn or error (default: ${default})."`
	LogFormat string        `default:"text" enum:"text,json" placeholder:"FORMAT" help:"text or json (default: ${default})."`
	SlowQuery time.Duration `placeholder:"DURATION" help:"Log each statement that takes at least this long, such as 500ms."`
	Metrics   string        `placeholder:"ADDR" help:"Serve Prometheus metrics and pprof profiles here, with no password."`
}

// Run serves until ctx ends.
func (c *serveCommand) Run(ctx context.Context, command *kong.Context) (err error) {
	config := server.Config{
		DataDir: c.Data, Listen: c.Listen, TLSCertFile: c.TLSCert, TLSKeyFile: c.TLSKey,
		MemoryLimit: cmp.Or(int64(c.MemoryLimit), memory.DefaultLimit()), Threads: c.Threads, MaxConnections: c.MaxConnections,
		SlowQuery: c.SlowQuery, Metrics: c.Metrics, Files: c.Files,
	}
	if config.Password, err = c.password(); err != nil {
		return err
	}
	config.Spark, err = c.Spark.config()
	if err != nil {
		return err
	}
	options := &slog.HandlerOptions{Level: c.LogLevel}
	switch {
	case c.Demo:
		config.DataDir, options.Level = "", max(c.LogLevel, slog.LevelWarn)
	case c.Data == "":
		return errors.New("--data needs the name of a directory")
	}
	config.Logger = slog.New(slog.NewTextHandler(command.Stderr, options))
	if c.LogFormat == "json" {
		config.Logger = slog.New(slog.NewJSONHandler(command.Stderr, options))
	}

	running, err := server.Start(config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, running.Close()) }()
	defer tuneCollector(config.MemoryLimit)()
	config.Logger.Info("ready", "version", engine.Version(), "address", running.Addr().String(), "data", config.DataDir, "memory_limit", byteSize(config.MemoryLimit).String())
	if c.Demo {
		if err := demonstrate(ctx, running.URL(), config.Password, command.Stdout); err != nil && ctx.Err() == nil {
			return err
		}
	}
	<-ctx.Done()
	config.Logger.Info("stopping")
	return nil
}

func (c *serveCommand) password() (string, error) {
	password := os.Getenv(passwordVariable)
	if c.PasswordFile == "" {
		return password, nil
	}
	if password != "" {
		return "", fmt.Errorf("both %s and --password-file are set: use one", passwordVariable)
	}
	contents, err := os.ReadFile(c.PasswordFile)
	if err != nil {
		return "", fmt.Errorf("cannot read the password: %w", err)
	}
	if password = strings.TrimRight(string(contents), "\r\n"); password == "" {
		return "", fmt.Errorf("the password file %s is empty", c.PasswordFile)
	}
	return password, nil
}
