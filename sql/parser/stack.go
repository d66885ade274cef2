package parser

// #include "stack.h"
import "C"

import (
	"runtime"
	"runtime/cgo"
	"sync"

	"github.com/orieldb/oriel/sql/pgerr"
)

// The C library recurses once for each level of a tree, on the stack of the calling thread, and an
// overflow kills the process. That stack has 8 MB with glibc's defaults, but 128 kB with musl, and
// whatever "ulimit -s" says. So work that may not fit is handed to a thread of our own.

const (
	// stackReserve is for the frames that do not depend on the tree's height.
	stackReserve = 96 << 10
	// workerStack is address space: only the pages that are touched take memory.
	workerStack = 128 << 20
)

// idleWorkers are kept for ever, as the library uses up a pthread key for each thread that calls it.
var idleWorkers struct {
	sync.Mutex
	list []*C.oriel_worker
}

// withStack calls work on a thread that has some bytes of stack to spare. work must not panic.
func withStack(bytes int, work func()) *pgerr.Error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if int(C.oriel_stack_size()) >= stackReserve+bytes {
		work()
		return nil
	}
	worker := takeWorker()
	if worker == nil {
		return pgerr.New(pgerr.OutOfMemory, "out of memory").WithDetail("Cannot start a thread for the parser.")
	}
	// The C side orders the two threads. The race detector cannot see that, but sees this mutex.
	var handover sync.Mutex
	job := cgo.NewHandle(func() {
		handover.Lock()
		defer handover.Unlock()
		work()
	})
	C.oriel_worker_run(worker, C.uintptr_t(job))
	handover.Lock()
	defer handover.Unlock()
	job.Delete()

	idleWorkers.Lock()
	defer idleWorkers.Unlock()
	idleWorkers.list = append(idleWorkers.list, worker)
	return nil
}

func takeWorker() *C.oriel_worker {
	idleWorkers.Lock()
	defer idleWorkers.Unlock()
	last := len(idleWorkers.list) - 1
	if last < 0 {
		return C.oriel_worker_start(workerStack)
	}
	worker := idleWorkers.list[last]
	idleWorkers.list = idleWorkers.list[:last]
	return worker
}

//export orielRunJob
func orielRunJob(job C.uintptr_t) { cgo.Handle(job).Value().(func())() }
