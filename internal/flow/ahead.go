package flow

import (
	"cmp"
	"sync"

	"github.com/orieldb/oriel/internal/sched"
	"github.com/orieldb/oriel/sql/vector"
)

// Encoder makes one worker's item of a batch, in the memory of an item that was consumed before,
// and returns its size. If it fails, an item of any size above 0 is consumed before the error.
type Encoder[T any] func(b *vector.Batch, item *T) (bytes int, err error)

// aheadBytes is how far each worker may run ahead of the consumer: a few buckets' results.
const aheadBytes = 8 << 20

// ReadAhead reads all of s for a consumer that needs the rows in order, on the calling goroutine.
// Workers compute and encode the next parts meanwhile, as far as memory allows.
func ReadAhead[T any](q *Query, s *Source, newEncoder func() Encoder[T], consume func(item *T) error) error {
	workers := q.WorkersFor(s)
	maxBytes := min(workers*aheadBytes, int(q.Memory.Limit()/16))
	if workers > 1 && q.Memory.TryReserve(maxBytes) {
		defer q.Memory.Release(maxBytes)
	} else {
		maxBytes = 0 // Each worker still holds the item that it has made.
	}
	type worker struct {
		read   Reader
		encode Encoder[T]
	}
	states := make([]worker, workers)
	var spare freeList[T]
	return sched.Pipeline[*T]{
		Tasks: s.Parts, Workers: workers, MaxBytes: maxBytes,
		Produce: func(n, part int, yield func(*T, int) error) error {
			w := &states[n]
			if w.read == nil {
				w.read, w.encode = s.NewReader(), newEncoder()
			}
			return w.read(part, func(b *vector.Batch) error {
				item := spare.get()
				bytes, err := w.encode(b, item)
				if err != nil && bytes == 0 {
					return err
				}
				return cmp.Or(q.Err(), yield(item, bytes), err)
			})
		},
		Consume: func(item *T) error {
			defer spare.put(item)
			return cmp.Or(consume(item), q.Err())
		},
	}.Run(q.Context)
}

// EachAhead is Source.Each, with workers computing the next parts meanwhile.
func (q *Query) EachAhead(s *Source, emit Emit) error {
	if q.WorkersFor(s) == 1 {
		return s.Each(emit)
	}
	clone := func(b, item *vector.Batch) (int, error) {
		item.Reset()
		item.Append(b, 0, b.Rows)
		return item.Footprint(), nil
	}
	return ReadAhead(q, s, func() Encoder[vector.Batch] { return clone }, emit)
}

type freeList[T any] struct {
	mu    sync.Mutex
	items []*T
}

func (l *freeList[T]) get() *T {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.items) == 0 {
		return new(T)
	}
	item := l.items[len(l.items)-1]
	l.items = l.items[:len(l.items)-1]
	return item
}

func (l *freeList[T]) put(item *T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, item)
}
