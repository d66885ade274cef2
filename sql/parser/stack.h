#include <stddef.h>
#include <stdint.h>

// A worker is a thread with a large stack, which runs one Go function at a time. It never ends.
typedef struct oriel_worker oriel_worker;

// oriel_stack_size returns the size of the calling thread's stack, or 0 if that is not known.
size_t oriel_stack_size(void);
// oriel_worker_start returns NULL if there can be no more threads.
oriel_worker *oriel_worker_start(size_t stack_size);
// oriel_worker_run returns once the worker has called the function behind a cgo.Handle.
void oriel_worker_run(oriel_worker *worker, uintptr_t job);
