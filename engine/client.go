package engine

import (
	"context"
	"io"
	"net"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Client is the other end of a session. Its methods are called by one goroutine at a time,
// except NewRowEncoder and Hangup. One that waits for the client fails with the cause of ctx when that ends.
type Client interface {
	// DescribeRows announces the rows of a simple query.
	DescribeRows(shape Shape) error
	// NewRowEncoder returns one worker's function to append a batch to dst, in the form that SendRows
	// takes. If that fails, it returns the rows before the one at fault.
	NewRowEncoder(shape Shape, env *types.Env) func(dst []byte, rows *vector.Batch) ([]byte, error)
	// SendRows sends encoded rows, and does not keep them.
	SendRows(ctx context.Context, encoded []byte) error
	// Complete ends a statement with its command tag, which is empty if there was no statement.
	Complete(tag string)
	// Notice sends a message that is not an error.
	Notice(severity Severity, notice *pgerr.Error)
	// CopyIn asks for COPY data.
	CopyIn(ctx context.Context, binary bool, columns int) (io.Reader, error)
	// CopyOut starts sending COPY data: each write is one row. Closing says that all were sent.
	CopyOut(ctx context.Context, binary bool, columns int) io.WriteCloser
	// Hangup makes reads and writes that wait on the client give up. Any goroutine may call it.
	Hangup()
}

// Severity is the level of a notice, as the protocol spells it.
type Severity string

// The severities below an error.
const (
	Notice  Severity = "NOTICE"
	Warning Severity = "WARNING"
)

// Column describes a column of a result.
type Column struct {
	Name string
	Type *types.Type
	Mod  types.Mod
	// Table and Number identify the stored column that this one repeats, or are zero.
	Table  types.OID
	Number int16
}

// Formats says which of a list of values travel in binary: none, all alike, or one by one.
type Formats []bool

// Binary reports whether value i travels in binary.
func (f Formats) Binary(i int) bool {
	if len(f) <= 1 {
		return len(f) == 1 && f[0]
	}
	return f[i]
}

// Shape describes the rows that a statement returns.
type Shape struct {
	// ReturnsRows tells a query without columns from a command.
	ReturnsRows bool
	Columns     []Column
	Formats     Formats
}

// Login is what a client presented when it connected.
type Login struct {
	User, Database string
	// Settings are the client's initial values, in the order to apply them.
	Settings []Setting
	Address  net.Addr
	// ByPassword says that the client has proved who it is. Any other is trusted.
	ByPassword bool
}

// Setting is a run-time parameter with a value.
type Setting struct{ Name, Value string }
