package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/orieldb/oriel/cluster"
	"github.com/orieldb/oriel/cluster/spark"
	"github.com/orieldb/oriel/server"
	"github.com/orieldb/oriel/sql/pgerr"
)

// tokenVariable has no flag, as other users can see a command line.
const tokenVariable = "ORIEL_SPARK_TOKEN"

type sparkFlags struct {
	Spark           string   `placeholder:"URL" help:"Run large queries over files on Spark, at sc://HOST:PORT."`
	SparkCA         string   `name:"spark-ca" placeholder:"FILE" help:"Trust only these PEM certificates for Spark."`
	SparkProgram    string   `placeholder:"FILE" help:"The build of oriel that tasks run (default: this one)."`
	SparkTaskMemory byteSize `placeholder:"SIZE" help:"Memory for each task on Spark (default: 1GB)."`
}

func (f sparkFlags) config() (config server.Spark, err error) {
	config = server.Spark{
		URL: f.Spark, Token: os.Getenv(tokenVariable), CAFile: f.SparkCA,
		Program: f.SparkProgram, TaskMemory: int64(f.SparkTaskMemory),
	}
	if config.URL != "" && config.Program == "" {
		config.Program, err = os.Executable()
	}
	return config, err
}

type taskCommand struct {
	Job   string `arg:"" help:"The file that describes the job."`
	Stage int    `arg:"" help:"The number of the stage."`
}

// Run reads blocks from the standard input, and writes blocks to the standard output.
func (c *taskCommand) Run(ctx context.Context, command *kong.Context) error {
	encoded, err := os.ReadFile(c.Job)
	if err != nil {
		return err
	}
	job, err := cluster.DecodeJob(encoded)
	if err != nil {
		return err
	}
	if c.Stage < 0 || c.Stage >= len(job.Stages) {
		return fmt.Errorf("the job has no stage %d", c.Stage)
	}
	// Spark has counted one core for the task, and the collector would otherwise use all that the machine has.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	defer tuneCollector(job.Memory)()
	err = spark.RunTasks(ctx, job, c.Stage, os.Stdin, command.Stdout)
	if failure, ok := errors.AsType[*pgerr.Error](err); ok {
		return errors.New(strings.TrimSpace(failure.Message + ". " + failure.Detail))
	}
	return err
}
