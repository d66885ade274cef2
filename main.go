// Oriel is a PostgreSQL-compatible server for analytics over ordered data.
package main

import (
	"os"

	"github.com/orieldb/oriel/cli"
)

func main() { os.Exit(cli.Run(os.Args[1:], os.Stdout, os.Stderr)) }
