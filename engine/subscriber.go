package engine

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/engine/dml"
	"github.com/orieldb/oriel/engine/replica"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// subscriber is the session of a subscription's follower. It is its own Client.
type subscriber struct {
	*Session
	subscription types.OID
	unwatch      func() bool

	// rows feeds the running COPY, and value is the result of the running query.
	rows  io.Reader
	value string
}

// subscriberSettings undo what may have been set for the database or the role.
var subscriberSettings = []Setting{
	{"search_path", ""}, {"DateStyle", "ISO"}, {"IntervalStyle", "postgres"}, {"TimeZone", "UTC"},
	{"client_encoding", "UTF8"}, {"default_transaction_isolation", "read committed"},
	{"default_transaction_read_only", "off"}, {"statement_timeout", "0"}, {"lock_timeout", "0"},
	{"transaction_timeout", "0"}, {"idle_in_transaction_session_timeout", "0"}, {"idle_session_timeout", "0"},
}

// openSubscriber starts a session that is terminated when ctx ends.
func (e *Engine) openSubscriber(ctx context.Context, database string, subscription types.OID) (*subscriber, error) {
	b := &subscriber{subscription: subscription}
	s, err := e.Connect(Login{User: Superuser, Database: database, Settings: subscriberSettings}, b)
	if err != nil {
		return nil, err
	}
	b.Session, s.replicating = s, true
	b.unwatch = context.AfterFunc(ctx, func() { s.Terminate(errTerminated) })
	return b, nil
}

func (b *subscriber) Close() {
	b.unwatch()
	b.Session.Close()
}

// finish ends a step as the protocol's loop would.
func (b *subscriber) finish(err error) error {
	defer b.Ready()
	if err != nil {
		return b.Fail(err)
	}
	return nil
}

func (b *subscriber) Exec(sql string) error { return b.finish(b.Query(sql)) }

func (b *subscriber) Value(sql string) (string, error) {
	b.value = ""
	err := b.Exec(sql)
	return b.value, err
}

func (b *subscriber) CopyFrom(sql string, rows io.Reader) error {
	b.rows = rows
	defer func() { b.rows = nil }()
	return b.Exec(sql)
}

// step runs work as a statement of the open transaction.
func (b *subscriber) step(work func(*run) error) error {
	try := func() error {
		r := b.newRun(new(prepared), nil)
		defer r.close()
		r.snapshot()
		err := work(r)
		if errors.Is(err, catalog.ErrStale) {
			r.txn.store.Undo(r.savepoint)
			return cmp.Or(r.query.Err(), err)
		}
		return err
	}
	return b.finish(b.work("", func() error {
		err := try()
		for errors.Is(err, catalog.ErrStale) {
			err = try()
		}
		return err
	}))
}

func (b *subscriber) Subscription() (sub *catalog.Subscription, progress *catalog.Progress, err error) {
	err = b.latestCatalog(func(objects *catalog.Catalog) error {
		found := catalog.Get[*catalog.Subscription](objects, b.subscription)
		if found == nil {
			return nil
		}
		if found.Enabled && !objects.IsSuperuser(objects.RightsOf(found).Owner) {
			return pgerr.New(pgerr.InsufficientPrivilege, `the owner of subscription "%s" is no superuser`, found.Name)
		}
		sub, progress = found, catalog.Get[*catalog.Progress](objects, found.Progress)
		return nil
	})
	return sub, progress, err
}

func (b *subscriber) Table(oid types.OID) (table *catalog.Relation, name string, err error) {
	err = b.latestCatalog(func(objects *catalog.Catalog) error {
		table = objects.ByOID(oid)
		if table != nil {
			name = replica.Qualify(objects.Schema(table.Schema).Name, table.Name)
		}
		return nil
	})
	return table, name, err
}

func (b *subscriber) AsOwner(table types.OID, work func() error) error {
	return b.latestCatalog(func(objects *catalog.Catalog) error {
		var owned catalog.Object = catalog.Get[*catalog.Subscription](objects, b.subscription)
		if r := objects.ByOID(table); r != nil && !owned.(*catalog.Subscription).RunAsOwner {
			owned = r
		}
		defer b.actAs(objects.RightsOf(owned).Owner)()
		return work()
	})
}

func (b *subscriber) Apply(table types.OID, changes *dml.Changes) (missing int, err error) {
	err = b.AsOwner(table, func() error {
		return b.step(func(r *run) (err error) {
			if relation := r.data.Catalog.ByOID(table); relation != nil {
				missing, err = r.data.Replicate(r.executor().Context(), relation, changes)
			}
			return err
		})
	})
	return missing, err
}

func (b *subscriber) Put(o catalog.Object) error {
	return b.step(func(r *run) error {
		b.database.Put(r.txn.store, o, false)
		b.database.Journal = catalog.Journal{}
		return nil
	})
}

// The rest implements Client.

func (*subscriber) DescribeRows(Shape) error      { return nil }
func (*subscriber) Complete(string)               {}
func (*subscriber) Hangup()                       {}
func (*subscriber) Notice(Severity, *pgerr.Error) {}

func (*subscriber) NewRowEncoder(shape Shape, env *types.Env) func([]byte, *vector.Batch) ([]byte, error) {
	return func(dst []byte, rows *vector.Batch) ([]byte, error) {
		if rows.Rows == 0 || rows.Columns[0].IsNull(0) {
			return dst, nil
		}
		return shape.Columns[0].Type.Codec.Format(env, dst, rows.Columns[0], 0), nil
	}
}

func (b *subscriber) SendRows(_ context.Context, encoded []byte) error {
	b.value += string(encoded)
	return nil
}

func (b *subscriber) CopyIn(context.Context, bool, int) (io.Reader, error) { return b.rows, nil }

func (*subscriber) CopyOut(context.Context, bool, int) io.WriteCloser {
	panic("a subscriber runs no COPY TO")
}
