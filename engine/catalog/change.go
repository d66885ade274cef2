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
func (s *Session) NewOID() types.OID {
	oid := types.OID(s.cluster.lastOID.Add(1))
	s.Journal.Made = append(s.Journal.Made, oid)
	return oid
}

// Journal has the OIDs that NewOID has given out, and those of the objects that were put, since it was emptied.
type Journal struct{ Made, Put []types.OID }

func (c *Cluster) put(txn *kv.Txn, database types.OID, o Object, temporary bool) {
	r := record{In: database, LastOID: types.OID(c.lastOID.Load())}
	o.storeIn(&r)
	txn.SetMeta(map[string]*kv.Entry{entryName(r.In, o): {Value: encode(r), Temporary: temporary}})
}

func remove(txn *kv.Txn, database types.OID, o Object) {
	r := record{In: database}
	o.storeIn(&r)
	txn.SetMeta(map[string]*kv.Entry{entryName(r.In, o): nil, entryName(r.In, &Rights{Object: o.ID()}): nil})
}

// Put creates or replaces an object. One that is temporary does not survive a restart.
func (s *Session) Put(txn *kv.Txn, o Object, temporary bool) {
	s.Journal.Put = append(s.Journal.Put, o.ID())
	s.cluster.put(txn, s.database, o, temporary)
}

// Remove removes an object with its data, whatever depends on it.
func (s *Session) Remove(txn *kv.Txn, wait lock.Wait, o Object) error {
	return drop(txn, wait, s.database, o)
}

// PutRelation creates or replaces the description of a relation.
func (s *Session) PutRelation(txn *kv.Txn, r *Relation) { s.Put(txn, r, r.Temporary) }

// PutSchema creates or replaces a schema.
func (s *Session) PutSchema(txn *kv.Txn, schema *Schema) { s.Put(txn, schema, schema.Temporary) }

// CreateDatabase creates a database with the schema public.
func (s *Session) CreateDatabase(txn *kv.Txn, database *Database) {
	s.Journal.Put = append(s.Journal.Put, database.OID)
	s.cluster.createDatabase(txn, database)
}

func (c *Cluster) createDatabase(txn *kv.Txn, database *Database) {
	c.put(txn, 0, database, false)
	c.put(txn, database.OID, &Schema{OID: PublicSchema, Name: "public", Comment: "standard public schema"}, false)
}

func drop(txn *kv.Txn, wait lock.Wait, database types.OID, o Object) error {
	remove(txn, database, o)
	r, isRelation := o.(*Relation)
	switch {
	case isRelation && r.Sequence != nil:
		txn.DropCounter(&r.Sequence.Sequence)
	case isRelation && r.Stored():
		return txn.DropTable(wait, r.Storage())
	}
	return nil
}

// DropDatabase removes a database with all that it holds.
func (c *Catalog) DropDatabase(txn *kv.Txn, wait lock.Wait, database *Database) error {
	for _, o := range AllIn[Object](c, database.OID) {
		if err := drop(txn, wait, database.OID, o); err != nil {
			return err
		}
	}
	remove(txn, 0, database)
	return nil
}
