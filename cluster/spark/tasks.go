package spark

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/orieldb/oriel/cluster"
	"github.com/orieldb/oriel/sql/pgerr"
)

// RunTasks is the program that a TRANSFORM starts. Each line of its input is a block or, in a stage that has
// no inputs, the number of a task. Each line of its output is a route, a tab and a block.
func RunTasks(ctx context.Context, job *cluster.Job, stage int, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	output := newOutput(out)
	defer usualLease.keep(ctx, output, stop, func() {
		fmt.Fprintln(os.Stderr, "oriel:", context.Cause(ctx))
		os.Exit(1)
	})()
	worker := job.NewWorker(stage, cluster.Host{Getenv: os.Getenv, TempDir: tempDir()})
	defer worker.Close()
	isLeaf := len(job.Stages[stage].Inputs) == 0
	err := eachLine(in, func(line []byte) error {
		if isLeaf {
			task, err := strconv.Atoi(string(line))
			worker.Assign(task)
			return err
		}
		block, err := decodeBlock(line)
		if err != nil {
			return err
		}
		return cmp.Or(worker.Receive(block), context.Cause(ctx))
	})
	if err != nil {
		return err
	}
	routes := routesTo(job.Stages[stage].Output.Receivers)
	var line []byte
	return worker.Run(ctx, func(receiver int, block []byte) error {
		line = base64.StdEncoding.AppendEncode(fmt.Appendf(line[:0], "%d\t", routes[receiver]), block)
		line = append(line, '\n')
		return output.write(ctx, line)
	})
}

// tempDir returns the first of the folders that Spark has for an executor's spills, or "" for the system's.
func tempDir() string {
	dirs := cmp.Or(os.Getenv("SPARK_EXECUTOR_DIRS"), os.Getenv("LOCAL_DIRS"), os.Getenv("SPARK_LOCAL_DIRS"))
	if end := strings.IndexAny(dirs, ",:"); end >= 0 {
		return dirs[:end]
	}
	return dirs
}

// eachLine visits lines of any length, each of which is valid until visit returns.
func eachLine(in io.Reader, visit func([]byte) error) error {
	reader := bufio.NewReaderSize(in, 1<<16)
	var line []byte
	for {
		part, err := reader.ReadSlice('\n')
		line = append(line, part...)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case errors.Is(err, io.EOF) && len(line) == 0:
			return nil
		case err != nil && !errors.Is(err, io.EOF):
			return err
		}
		if err := visit(bytes.TrimSuffix(line, []byte("\n"))); err != nil {
			return err
		}
		line = line[:0]
	}
}

func decodeBlock(line []byte) ([]byte, error) {
	block, err := base64.StdEncoding.AppendDecode(nil, line)
	if err != nil {
		return nil, pgerr.New(pgerr.DataCorrupted, "a block was damaged on its way through Spark")
	}
	return block, nil
}
