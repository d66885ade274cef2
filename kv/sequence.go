package kv

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2"
)

// Sequence says how a counter moves. Counters are outside transactions: a rollback returns no value.
type Sequence struct {
	// Counter names the counter, which is at Initial until it is first used.
	Counter   uint64   `json:"counter"`
	Initial   Position `json:"initial"`
	Increment int64    `json:"increment"`
	Min       int64    `json:"min"`
	Max       int64    `json:"max"`
	Cycle     bool     `json:"cycle,omitempty"`
	Temporary bool     `json:"temporary,omitempty"`
}

// Position is where a counter stands.
type Position struct {
	Last int64 `json:"last"`
	// Called says that Last was handed out; otherwise it is the next value.
	Called bool `json:"called,omitempty"`
}

// ErrExhausted says that a sequence has reached its limit.
var ErrExhausted = errors.New("the sequence has reached its limit")

// logAhead is how many values are logged before they are needed. A crash skips at most these.
const logAhead = 32

type sequences struct {
	mu   sync.Mutex
	byID map[uint64]*counter
}

type counter struct {
	Position
	// logged is how many further values the log already counts as handed out.
	logged int
	// rules are those by which they were counted.
	rules Sequence
}

func (q *Sequence) after(p Position) (Position, bool) {
	next := p.Last + q.Increment
	switch wrapped := next < p.Last != (q.Increment < 0); {
	case !p.Called:
		next = p.Last
	case !wrapped && next >= q.Min && next <= q.Max:
	case !q.Cycle:
		return p, false
	case q.Increment > 0:
		next = q.Min
	default:
		next = q.Max
	}
	return Position{next, true}, true
}

func (s *sequences) of(q *Sequence) *counter {
	if s.byID[q.Counter] == nil {
		s.byID[q.Counter] = &counter{Position: q.Initial}
	}
	return s.byID[q.Counter]
}

// logPosition does not sync: any commit that uses the values comes later in the same log.
func (s *Store) logPosition(id uint64, p Position) error {
	if err := s.disk.checkSpace(sequenceReserve); err != nil {
		return err
	}
	value := append(binary.AppendVarint(nil, p.Last), boolByte(p.Called))
	return diskError(s.disk.Set(numberedKey(sequencePrefix, id), value, pebble.NoSync))
}

// Position returns where a sequence stands.
func (s *Store) Position(q *Sequence) Position {
	s.sequences.mu.Lock()
	defer s.sequences.mu.Unlock()
	return s.sequences.of(q).Position
}

// NextValues fills values from a sequence. Workers of one statement may call it at once.
func (t *Txn) NextValues(q *Sequence, values []int64) error {
	s := t.store
	s.sequences.mu.Lock()
	defer s.sequences.mu.Unlock()
	c := s.sequences.of(q)
	moved, ok := *c, true
	if moved.rules != *q {
		moved.rules, moved.logged = *q, 0
	}
	for i := 0; i < len(values) && ok; i++ {
		moved.Position, ok = q.after(moved.Position)
		values[i] = moved.Last
		moved.logged--
	}
	if q.Temporary {
		moved.logged = 0
	} else if moved.logged < 0 {
		ahead := moved.Position
		for range logAhead {
			ahead, _ = q.after(ahead)
		}
		if err := s.logPosition(q.Counter, ahead); err != nil {
			return err
		}
		moved.logged = logAhead
		t.mustSync = true
	}
	*c = moved
	if !ok {
		return ErrExhausted
	}
	return nil
}

// SetPosition moves a sequence.
func (t *Txn) SetPosition(q *Sequence, p Position) error {
	s := t.store
	s.sequences.mu.Lock()
	defer s.sequences.mu.Unlock()
	if !q.Temporary {
		if err := s.logPosition(q.Counter, p); err != nil {
			return err
		}
		t.mustSync = true
	}
	*s.sequences.of(q) = counter{Position: p}
	return nil
}

// DropCounter removes a counter from the disk if the transaction commits. It stays in memory,
// for the snapshots that still know its sequence.
func (t *Txn) DropCounter(q *Sequence) {
	t.changes.sequences = append(slices.Clip(t.changes.sequences), q.Counter)
}

// KeepCounters forgets all other counters: those that transactions used and did not commit.
// It is for the start, before any transaction.
func (s *Store) KeepCounters(keep map[uint64]bool) error {
	for id := range s.sequences.byID {
		if !keep[id] {
			delete(s.sequences.byID, id)
			if err := s.disk.Delete(numberedKey(sequencePrefix, id), pebble.NoSync); err != nil {
				return err
			}
		}
	}
	return nil
}

// saveSequences takes back what was logged ahead, so that a clean restart skips no value.
func (s *Store) saveSequences() error {
	for id, c := range s.sequences.byID {
		if c.logged > 0 {
			if err := s.logPosition(id, c.Position); err != nil {
				return err
			}
		}
	}
	return nil
}
