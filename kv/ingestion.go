package kv

import (
	"context"
	"errors"
	"sync"
)

// ingestion adds several staged files to the disk together. A file by itself waits for four syncs in a
// row. Here those of the files overlap with one another and with encoding, and the others are made once.
type ingestion struct {
	disk   *disk
	closed sync.WaitGroup

	mu    sync.Mutex
	paths []string
	err   error
}

// concurrentSyncs bounds the files that all ingestions together leave open.
const concurrentSyncs = 16

// add takes over a file that has all its keys.
func (in *ingestion) add(file *stagedFile) {
	in.disk.syncing <- struct{}{}
	in.closed.Go(func() {
		err := file.Close()
		<-in.disk.syncing
		in.mu.Lock()
		defer in.mu.Unlock()
		in.paths = append(in.paths, file.path)
		in.err = errors.Join(in.err, err)
	})
}

// finish makes the keys of all files readable, unless the caller has failed with an error, which it returns.
func (in *ingestion) finish(failure error) error {
	in.closed.Wait()
	if failure == nil && in.err == nil {
		in.err = in.disk.Ingest(context.Background(), in.paths)
	}
	if failure == nil {
		failure = diskError(in.err)
	}
	for i := 0; failure != nil && i < len(in.paths); i++ {
		_ = in.disk.options.FS.Remove(in.paths[i]) // The next start removes it otherwise.
	}
	return failure
}
