package catalog

import (
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// Whoever changes an object holds a lock on it that excludes others who would, and whoever gives out
// a name holds the lock on that name. Reading takes no lock.

// ErrStale says that another transaction changed a relation after the statement was planned.
// The statement should be rolled back, and be planned and run again with a new view.
var ErrStale = pgerr.New(pgerr.SerializationFailure, "could not serialize access due to a concurrent change of the table")

// DatabaseLock is held by each session in a database.
func DatabaseLock(database types.OID) lock.Object { return lock.Object{ID: uint64(database)} }

// DatabaseNameLock guards the name of a database.
func DatabaseNameLock(name string) lock.Object { return lock.Object{Name: name} }

// ObjectLock is the lock on a schema or a relation.
func (s *Session) ObjectLock(oid types.OID) lock.Object { return s.NameLock(oid, "") }

// NameLock guards a name in a schema, or the name of a schema if that is 0.
func (s *Session) NameLock(schema types.OID, name string) lock.Object {
	return lock.Object{ID: uint64(s.database)<<32 | uint64(schema), Name: name}
}

// NewOID returns an OID that no object has.
func (s *Session) NewOID() types.OID { return types.OID(s.cluster.lastOID.Add(1)) }

func (c *Cluster) put(txn *kv.Txn, oid types.OID, r record, temporary bool) {
	r.LastOID = types.OID(c.lastOID.Load())
	txn.SetMeta(map[string]*kv.Entry{entryName(r.In, oid): {Value: encode(r), Temporary: temporary}})
}

func remove(txn *kv.Txn, database, oid types.OID) {
	txn.SetMeta(map[string]*kv.Entry{entryName(database, oid): nil})
}

// PutRelation creates or replaces the description of a relation.
func (s *Session) PutRelation(txn *kv.Txn, r *Relation) {
	s.cluster.put(txn, r.OID, record{In: s.database, Relation: r}, r.Temporary)
}

// PutSchema creates or replaces a schema.
func (s *Session) PutSchema(txn *kv.Txn, schema *Schema) {
	s.cluster.put(txn, schema.OID, record{In: s.database, Schema: schema}, schema.Temporary)
}

// PutDatabase replaces the description of a database.
func (s *Session) PutDatabase(txn *kv.Txn, database *Database) {
	s.cluster.put(txn, database.OID, record{Database: database}, false)
}

// CreateDatabase creates a database with the schema public.
func (s *Session) CreateDatabase(txn *kv.Txn, name string) {
	s.cluster.createDatabase(txn, &Database{OID: s.NewOID(), Name: name})
}

func (c *Cluster) createDatabase(txn *kv.Txn, database *Database) {
	c.put(txn, database.OID, record{Database: database}, false)
	public := &Schema{OID: PublicSchema, Name: "public", Comment: "standard public schema"}
	c.put(txn, public.OID, record{In: database.OID, Schema: public}, false)
}

// DropRelation removes a relation with its data, whatever depends on it.
func (s *Session) DropRelation(txn *kv.Txn, wait lock.Wait, r *Relation) error {
	return dropRelation(txn, wait, s.database, r)
}

func dropRelation(txn *kv.Txn, wait lock.Wait, database types.OID, r *Relation) error {
	remove(txn, database, r.OID)
	if r.Sequence != nil {
		txn.DropCounter(&r.Sequence.Sequence)
	}
	if r.Stored() {
		return txn.DropTable(wait, r.Storage())
	}
	return nil
}

// DropSchema removes a schema that is empty.
func (s *Session) DropSchema(txn *kv.Txn, schema *Schema) { remove(txn, s.database, schema.OID) }

// DropDatabase removes a database with all that it holds.
func (c *Catalog) DropDatabase(txn *kv.Txn, wait lock.Wait, database *Database) error {
	contents := c.snapshot.contents[database.OID]
	for _, r := range contents.relations {
		if err := dropRelation(txn, wait, database.OID, r); err != nil {
			return err
		}
	}
	for _, schema := range contents.schemas {
		remove(txn, database.OID, schema.OID)
	}
	remove(txn, 0, database.OID)
	return nil
}
