// Package cli is the oriel command: its flags, signals and demo.
// It is a part of the server, not an API.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/orieldb/oriel/cli/load"
	"github.com/orieldb/oriel/cli/pull"
	"github.com/orieldb/oriel/engine"
)

type commandLine struct {
	Version kong.VersionFlag `help:"Print the version." env:"-"`

	Serve serveCommand `cmd:"" default:"withargs" help:"Run the server. This is the default command."`
	Load  load.Command `cmd:"" help:"Load CSV, TSV, xlsx, JSON or Parquet files into a table."`
	Pull  pull.Command `cmd:"" help:"Copy tables from PostgreSQL, and optionally follow their changes."`
	Task  taskCommand  `cmd:"" hidden:"" help:"Run tasks of a query. Spark starts this."`
}

// exit is the panic by which --help and --version leave Run without ending the process.
type exit int

// Run carries out a command line, and returns the exit status.
func Run(args []string, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	return run(ctx, args, stdout, stderr)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (status int) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case exit:
			status = int(value)
		default:
			panic(value)
		}
	}()
	parser := kong.Must(new(commandLine),
		kong.Name("oriel"), kong.Description("A PostgreSQL-compatible server for analytics over ordered data."),
		kong.DefaultEnvars("ORIEL"), kong.Vars{"version": "oriel " + engine.Version()},
		kong.Writers(stdout, stderr), kong.Exit(func(status int) { panic(exit(status)) }),
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Help(printHelp))
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(stderr, "oriel: %v (see oriel --help)\n", err)
		return 2
	}
	if err := command.Run(); err != nil {
		fmt.Fprintf(stderr, "oriel: %v\n", err)
		return 1
	}
	return 0
}

// printHelp adds the server's flags to the list of commands, as they need no command.
func printHelp(options kong.HelpOptions, command *kong.Context) error {
	if command.Selected() == nil {
		command.Model.Flags = append(command.Model.Flags, command.Model.DefaultCmd.Flags...)
	}
	return kong.DefaultHelpPrinter(options, command)
}
