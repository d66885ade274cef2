package engine

import (
	"context"
	"io"
	"log/slog"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Run runs statements for a task of the server's own, in a session that has no client and lasts for
// this call. Rows are dropped, and notices are logged. When ctx ends, the session is terminated.
func (e *Engine) Run(ctx context.Context, login Login, text string) error {
	s, err := e.Connect(login, noClient{e.config.Logger})
	if err != nil {
		return err
	}
	defer s.Close()
	stop := context.AfterFunc(ctx, func() { s.Terminate(errTerminated) })
	defer stop()
	if err := s.Query(text); err != nil {
		return s.Fail(err)
	}
	return nil
}

// noClient is the Client of a session that has none.
type noClient struct{ log *slog.Logger }

var errNoClient = pgerr.Unsupported("COPY in a session with no client")

func (noClient) DescribeRows(Shape) error               { return nil }
func (noClient) SendRows(context.Context, []byte) error { return nil }
func (noClient) Complete(string)                        {}
func (noClient) Hangup()                                {}

func (noClient) NewRowEncoder(Shape, *types.Env) func([]byte, *vector.Batch) ([]byte, error) {
	return func(dst []byte, _ *vector.Batch) ([]byte, error) { return dst, nil }
}

func (c noClient) Notice(severity Severity, notice *pgerr.Error) {
	c.log.Info("notice of a background task", "severity", severity, "message", notice.Message)
}

func (noClient) CopyIn(context.Context, bool, int) (io.Reader, error) { return nil, errNoClient }

func (noClient) CopyOut(context.Context, bool, int) io.WriteCloser {
	reader, writer := io.Pipe()
	reader.CloseWithError(errNoClient)
	return writer
}
