// Package spark has Apache Spark schedule the tasks of package cluster. It is a part of the server, not an API.
//
// The server talks to Spark Connect (connect.go). It uploads the program once and each job as a file, and runs
// one SQL statement, whose TRANSFORM clauses start the program (statement.go, tasks.go). Spark sees only lines
// of a number and a block in base64, and nothing that a user wrote is in the statement.
package spark

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/orieldb/oriel/cluster"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/sql/pgerr"
)

// Config describes a cluster.
type Config struct {
	// URL is sc://HOST:PORT, perhaps with /;use_ssl=true;user_id=NAME.
	URL, Token, CAFile string
	// Program is the file that tasks run.
	Program string
}

// Client is a cluster.Scheduler. It is safe for concurrent use.
type Client struct {
	*connection
	// program stays open, so that it is the same file even if an upgrade replaces it.
	program     *os.File
	programName func() (string, error)

	// turn is held while a session is chosen, which may take an upload. mu guards the sessions' counts.
	turn    chan struct{}
	mu      sync.Mutex
	current *session
}

// session is a Spark session that has the program. Spark keeps a session's files for as long as that lasts,
// and gives all of them to each new executor, so a session is retired once it has many.
type session struct {
	id string
	// instance is Spark's own name for it, which changes if Spark has restarted and so lost the files.
	instance string
	// jobs and bytes count the uploads, and users the jobs that are running.
	jobs, bytes, users int
}

var sessionJobs = tuning.Size("spark.sessionJobs", 1000, 2)

const sessionBytes = 2 << 30

// New checks a configuration. It makes no request.
func New(config Config) (*Client, error) {
	connection, err := newConnection(config)
	if err != nil {
		return nil, err
	}
	c := &Client{connection: connection, turn: make(chan struct{}, 1)}
	c.program, err = os.Open(config.Program)
	if err != nil {
		return nil, fmt.Errorf("the program for its tasks: %w", err)
	}
	c.programName = sync.OnceValues(func() (string, error) {
		hash := sha256.New()
		contents, err := c.programContents()
		if err == nil {
			_, err = io.Copy(hash, contents)
		}
		return "oriel-" + hex.EncodeToString(hash.Sum(nil)[:16]), err
	})
	return c, nil
}

func (c *Client) programContents() (*io.SectionReader, error) {
	info, err := c.program.Stat()
	if err != nil {
		return nil, err
	}
	return io.NewSectionReader(c.program, 0, info.Size()), nil
}

// Close releases the session. No job may be running.
func (c *Client) Close() error {
	if c.current != nil {
		c.releaseSession(c.current.id)
	}
	c.http.CloseIdleConnections()
	return c.program.Close()
}

// Run implements cluster.Scheduler.
func (c *Client) Run(ctx context.Context, job []byte, graph []cluster.Vertex, receive func([]byte) error) error {
	program, err := c.programName()
	if err != nil {
		return pgerr.New(pgerr.IOError, "could not read the program for the tasks: %v", err)
	}
	name := "job-" + rand.Text()
	s, err := c.submit(ctx, name, job)
	if errors.Is(err, errSessionLost) {
		s, err = c.submit(ctx, name, job)
	}
	if err != nil {
		return c.explain(ctx, err)
	}
	defer c.leave(s, false)
	operation := newUUID()
	err = c.execute(ctx, s.id, operation, statementOf(graph, program, name), func(line []byte) error {
		block, err := decodeBlock(line)
		if err != nil {
			return err
		}
		return receive(block)
	})
	if err != nil {
		c.interrupt(s.id, operation)
	}
	return c.explain(ctx, err)
}

// Query runs a query of Spark's own SQL, in a session with Spark's own settings, and returns its one column of
// strings. It serves comparisons.
func (c *Client) Query(ctx context.Context, query string) (values []string, err error) {
	session, operation := newUUID(), newUUID()
	defer c.releaseSession(session)
	err = c.execute(ctx, session, operation, query, func(value []byte) error {
		values = append(values, string(value))
		return nil
	})
	if err != nil {
		c.interrupt(session, operation)
	}
	return values, c.explain(ctx, err)
}

var errSessionLost = errors.New("the session has ended")

// submit uploads a job to a session that has the program, which the caller must leave.
func (c *Client) submit(ctx context.Context, name string, job []byte) (*session, error) {
	s, err := c.enter(ctx, len(job))
	if err != nil {
		return nil, err
	}
	instance, err := c.upload(ctx, s.id, name, io.NewSectionReader(bytes.NewReader(job), 0, int64(len(job))))
	if err == nil && instance == s.instance {
		return s, nil
	}
	// Spark ends a session that has been idle for an hour, and then refuses it.
	lost := ctx.Err() == nil && !isUnreachable(err)
	c.leave(s, lost)
	if lost {
		return nil, errors.Join(errSessionLost, err)
	}
	return nil, err
}

// enter counts a job in the current session. If there is none with room, it starts one.
func (c *Client) enter(ctx context.Context, bytes int) (*session, error) {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	c.mu.Lock()
	s := c.current
	if s != nil {
		c.count(s, bytes)
	}
	c.mu.Unlock()
	if s != nil {
		return s, nil
	}
	s = &session{id: newUUID()}
	name, _ := c.programName() // Run has seen it succeed.
	contents, err := c.programContents()
	if err == nil {
		err = c.configure(ctx, s.id)
	}
	if err == nil {
		s.instance, err = c.upload(ctx, s.id, name, contents)
	}
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current = s
	c.count(s, bytes)
	return s, nil
}

// count adds a job to the current session, and retires that if it is then full. mu is held.
func (c *Client) count(s *session, bytes int) {
	s.users++
	s.jobs++
	s.bytes += bytes
	if s.jobs >= sessionJobs || s.bytes >= sessionBytes {
		c.current = nil
	}
}

// leave ends a job's use of a session. The last to leave one that is retired releases it.
func (c *Client) leave(s *session, retire bool) {
	c.mu.Lock()
	s.users--
	if retire && c.current == s {
		c.current = nil
	}
	unused := s.users == 0 && c.current != s
	c.mu.Unlock()
	if unused {
		c.releaseSession(s.id)
	}
}

// briefly returns a context for a request that tidies up, and whose failure changes no result.
func briefly() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), 5*time.Second)
}

func newUUID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // It never fails.
	id[6], id[8] = id[6]&0x0F|0x40, id[8]&0x3F|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}
