// Package client connects the commands that are clients to the server.
package client

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// Connect connects to the server at a URL or, if that is empty, to the local one.
func Connect(ctx context.Context, url string) (*pgconn.PgConn, error) {
	config, err := pgconn.ParseConfig(cmp.Or(url, localServer()))
	if err != nil {
		return nil, err
	}
	config.Password = cmp.Or(config.Password, os.Getenv("ORIEL_PASSWORD"))
	config.RuntimeParams["client_encoding"] = "UTF8"
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("%w\nStart the server, or say where it is with --url", err)
	}
	return conn, nil
}

// localServer gives Oriel's defaults for what the environment leaves open.
func localServer() string {
	var settings []string
	for variable, setting := range map[string]string{
		"PGHOST": "host=127.0.0.1", "PGPORT": "port=5454", "PGUSER": "user=postgres", "PGDATABASE": "dbname=postgres",
	} {
		if os.Getenv(variable) == "" && os.Getenv("PGSERVICE") == "" {
			settings = append(settings, setting)
		}
	}
	return strings.Join(settings, " ")
}
