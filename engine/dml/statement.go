// Package dml reads and writes tables for the executor, and enforces their constraints.
// It is a part of the server, not an API.
package dml

import (
	"time"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Access is one statement's way to the tables. Scans may run concurrently; writes may not.
// If it fails, its transaction must be rolled back to before it.
type Access struct {
	Txn *kv.Txn
	// View and Catalog are what the statement reads.
	View    *kv.View
	Catalog *catalog.Catalog
	// Planner binds a table's own expressions, for the writes that no plan describes.
	Planner *planner.Planner
	// NewContext returns a context in which one worker can evaluate those.
	NewContext  func() *eval.Context
	LockTimeout time.Duration
	// ReadOnly makes nextval and setval fail. Other writes are for the caller to refuse.
	ReadOnly bool
	// Replicating is set for a subscription's follower, which may write its tables and checks no foreign keys.
	Replicating bool
	// Deferred belongs to the transaction.
	Deferred *Deferred

	// pending is the work on foreign keys that waits for Finish.
	pending []*keyWork
	// firstWritten has the id of the first row that the statement wrote to each table.
	firstWritten map[kv.TableID]int64
}

// Wait returns how the statement waits for locks.
func (s *Access) Wait(ctx *eval.Context) lock.Wait {
	return lock.Wait{Context: ctx.Context, Timeout: s.LockTimeout}
}

// stale is the error for a statement whose tables were altered under it.
func (s *Access) stale() error {
	if s.Txn.RepeatableRead() {
		return pgerr.New(pgerr.SerializationFailure, "%s", catalog.ErrStale.Message)
	}
	return catalog.ErrStale
}

func (s *Access) relation(oid types.OID) (*catalog.Relation, error) {
	r := s.Catalog.ByOID(oid)
	if r == nil || r.OID != oid {
		return nil, pgerr.New(pgerr.UndefinedTable, "could not open relation with OID %d", oid)
	}
	return r, s.Catalog.CheckAccess(r)
}

func storedIDs(columns []int) []kv.ColumnID {
	ids := make([]kv.ColumnID, len(columns))
	for i, id := range columns {
		ids[i] = kv.ColumnID(id)
	}
	return ids
}

// pick returns the columns with some IDs, of rows that start with all columns of r.
func pick(r *catalog.Relation, rows *vector.Batch, ids []int) *vector.Batch {
	picked := &vector.Batch{Rows: rows.Rows}
	for _, id := range ids {
		picked.Columns = append(picked.Columns, rows.Columns[r.Ordinal(id)])
	}
	return picked
}

// only returns some rows of b, which ascend.
func only(b *vector.Batch, rows []int32) *vector.Batch {
	if len(rows) == b.Rows {
		return b
	}
	selected := new(vector.Batch)
	selected.Gather(b, rows)
	return selected
}

func allRows(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// keyReader turns rows of key columns into strings that are equal when the keys are.
type keyReader struct {
	columns []*vector.Vector
	key     []byte
}

func newKeyReader(keyTypes []*types.Type, columns []*vector.Vector) *keyReader {
	k := new(keyReader)
	for i, t := range keyTypes {
		k.columns = append(k.columns, t.Comparable(columns[i], new(vector.Vector)))
	}
	return k
}

// at returns the key of a row, valid until the next call, and how many of its columns are NULL.
func (k *keyReader) at(row int) (key []byte, nulls int) {
	k.key = k.key[:0]
	for _, column := range k.columns {
		k.key = column.AppendKey(k.key, row, vector.Direction{})
		if column.IsNull(row) {
			nulls++
		}
	}
	return k.key, nulls
}
