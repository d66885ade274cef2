package spark

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

// Spark does not end the program of a task that it has given up, and does not even look whether a task was
// cancelled while that waits for its program. So the program writes a line now and then on which the statement
// looks, and watches its output: if that then lies unread, it exits. Should Spark merely have stalled, that is
// a failed attempt, and it makes another.

// The routes of the lines that the statement drops. On a probe it fails if the task was cancelled.
const (
	fillerRoute = 0
	probeRoute  = -1
)

// lease has the times, which tests shorten.
type lease struct {
	// every is the time between probes. Only a pause of its collector keeps Spark from answering one within
	// probePatience. After a block it may be writing a shuffle file, for up to blockPatience.
	every, probePatience, blockPatience time.Duration
}

var usualLease = lease{every: time.Second, probePatience: 5 * time.Second, blockPatience: time.Minute}

var errAbandoned = errors.New("the task's output is no longer being read")

// output is the program's standard output.
type output struct {
	out io.Writer
	// turn is held for each block, and for all lines of a probe.
	turn chan struct{}
	// hasNewBlocks says that some were written since the last probe.
	hasNewBlocks bool
}

func newOutput(out io.Writer) *output { return &output{out: out, turn: make(chan struct{}, 1)} }

func (o *output) write(ctx context.Context, line []byte) error {
	select {
	case o.turn <- struct{}{}:
		defer func() { <-o.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	o.hasNewBlocks = true
	_, err := o.out.Write(line)
	return err
}

// keep probes until the returned function is called. If the lease ends it calls stop, and a second later exit,
// unless the tasks have ended by then: they may be stuck in a write.
func (l lease) keep(ctx context.Context, o *output, stop context.CancelCauseFunc, exit func()) (end func()) {
	pipe, ok := o.out.(*os.File)
	if !ok {
		return func() {}
	}
	ended := make(chan struct{})
	probing, stopProbing := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for sleep(probing, l.every) && l.probe(probing, o, pipe) {
		}
		stop(errAbandoned)
		select {
		case <-ended:
		case <-time.After(time.Second):
			exit()
		}
	})
	return func() {
		close(ended)
		stopProbing()
		watching.Wait()
	}
}

// probe reports whether Spark is still reading. That reads ahead, so it is done with a line only once it has
// taken one that was written a moment after it took that.
func (l lease) probe(ctx context.Context, o *output, pipe *os.File) bool {
	select {
	case o.turn <- struct{}{}:
		defer func() { <-o.turn }()
	case <-time.After(l.blockPatience):
		return false
	case <-ctx.Done():
		return false
	}
	isTaken := func(route int, patience time.Duration) bool {
		time.Sleep(time.Millisecond)
		_, err := fmt.Fprintf(pipe, "%d\t\n", route)
		return err == nil && isDrained(ctx, pipe, patience)
	}
	if o.hasNewBlocks && (!isDrained(ctx, pipe, l.blockPatience) || !isTaken(fillerRoute, l.blockPatience)) {
		return false
	}
	o.hasNewBlocks = false
	return isTaken(probeRoute, l.probePatience) && isTaken(fillerRoute, l.probePatience) &&
		isTaken(fillerRoute, l.probePatience)
}

// isDrained waits for a pipe to be empty. It counts its own pauses, so time does not pass while the process is stopped.
func isDrained(ctx context.Context, pipe *os.File, patience time.Duration) bool {
	const shortest, longest = 100 * time.Microsecond, 50 * time.Millisecond
	for pause := shortest; unreadBytes(pipe) > 0; pause = min(2*pause, longest) {
		patience -= pause
		if patience < 0 || !sleep(ctx, pause) {
			return false
		}
	}
	return true
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
