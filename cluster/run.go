package cluster

import (
	"errors"
	"os"
	"sync"
	"syscall"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/kv/chunk"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// scratch makes the temporary runs of tasks. Their files have no names, so a task that is killed leaves none behind.
type scratch struct {
	dir  string
	runs []*fileRun
}

func (s *scratch) newRun() (flow.Run, error) {
	file, err := os.CreateTemp(s.dir, "oriel-run-")
	if err != nil {
		return nil, scratchError(err)
	}
	run := &fileRun{file: file, offsets: []int64{0}}
	s.runs = append(s.runs, run)
	return run, scratchError(os.Remove(file.Name()))
}

func (s *scratch) close() {
	for _, run := range s.runs {
		run.Close()
	}
}

func scratchError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOSPC):
		return pgerr.New(pgerr.DiskFull, "could not write a temporary file: %v", err)
	}
	return pgerr.New(pgerr.IOError, "could not use a temporary file: %v", err)
}

// fileRun is a flow.Run for one worker.
type fileRun struct {
	file *os.File
	// Batch i lies between offsets i and i+1.
	offsets []int64
}

type runEncoder struct {
	chunk.BatchEncoder
	data []byte
}

var runEncoders = sync.Pool{New: func() any { return new(runEncoder) }}

func (r *fileRun) Append(b *vector.Batch) error {
	e := runEncoders.Get().(*runEncoder)
	defer runEncoders.Put(e)
	e.data = e.Append(e.data[:0], b)
	r.offsets = append(r.offsets, r.Size()+int64(len(e.data)))
	_, err := r.file.Write(e.data)
	return scratchError(err)
}

func (r *fileRun) Read(index int) (*vector.Batch, error) {
	data := make([]byte, r.offsets[index+1]-r.offsets[index])
	if _, err := r.file.ReadAt(data, r.offsets[index]); err != nil {
		return nil, scratchError(err)
	}
	return chunk.DecodeBatch(data)
}

// Flush has nothing to do, as the run keeps no buffer.
func (r *fileRun) Flush() error { return nil }

func (r *fileRun) Len() int { return len(r.offsets) - 1 }

func (r *fileRun) Size() int64 { return r.offsets[r.Len()] }

func (r *fileRun) Close() { _ = r.file.Close() } // Nothing in it is wanted, and it may be closed twice.
