package spark

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"
)

func TestLeaseEndsWhenSparkStopsReading(t *testing.T) {
	for name, c := range map[string]struct {
		lease
		// Spark reads so many probes, and then the program writes a block of so many bytes.
		probes, block int
	}{
		"at a probe":   {lease{time.Millisecond, 500 * time.Millisecond, time.Hour}, 3, 0},
		"amid a block": {lease{time.Millisecond, 500 * time.Millisecond, 500 * time.Millisecond}, 0, 1 << 20},
	} {
		reader, writer, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		ctx, stop := context.WithCancelCause(t.Context())
		out, exited := newOutput(writer), make(chan struct{})
		if c.block > 0 {
			go func() { _ = out.write(ctx, make([]byte, c.block)) }()
		}
		end := c.keep(ctx, out, stop, func() { close(exited) })
		for lines := bufio.NewScanner(reader); c.probes > 0 && lines.Scan(); {
			if lines.Text() == fmt.Sprint(probeRoute, "\t") {
				c.probes--
			}
		}
		select {
		case <-exited:
		case <-time.After(time.Minute):
			t.Fatalf("%s: the program goes on", name)
		}
		end()
		err = errors.Join(reader.Close(), writer.Close())
		if err != nil || !errors.Is(context.Cause(ctx), errAbandoned) {
			t.Errorf("%s: %v, %v", name, err, context.Cause(ctx))
		}
	}
}
