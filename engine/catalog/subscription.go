package catalog

import (
	"time"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// Subscription makes tables follow those of a PostgreSQL server, the source.
//
// Both DDL and the subscription's follower put it. They need no lock against each other, as DDL keeps the
// follower stopped until its transaction ends.
type Subscription struct {
	OID  types.OID `json:"oid"`
	Name string    `json:"name"`
	// Connection may hold a password, which must never be shown or logged.
	Connection   string   `json:"connection"`
	Publications []string `json:"publications"`
	// Slot is empty if there is none.
	Slot           string `json:"slot,omitempty"`
	Enabled        bool   `json:"enabled,omitempty"`
	DisableOnError bool   `json:"disableOnError,omitempty"`
	RunAsOwner     bool   `json:"runAsOwner,omitempty"`
	Origin         string `json:"origin"`
	// Skip is where a transaction of the source commits that is to be passed over, or 0.
	Skip uint64 `json:"skip,omitempty"`
	// These are only remembered, as pg_subscription has them. None changes which rows arrive.
	Binary            bool   `json:"binary,omitempty"`
	Streaming         string `json:"streaming"`
	SynchronousCommit string `json:"synchronousCommit"`
	PasswordRequired  bool   `json:"passwordRequired,omitempty"`
	Comment           string `json:"comment,omitempty"`

	// Tables may list some that have been dropped since.
	Tables []FollowedTable `json:"tables,omitempty"`
	// Progress is an object of its own, as each commit of the follower puts it.
	Progress types.OID `json:"progress"`
}

// FollowedTable is a local table, with the source's table that it follows.
type FollowedTable struct {
	Table  types.OID `json:"table"`
	Schema string    `json:"schema"`
	Name   string    `json:"name"`
	// Shape is nil until the first copy.
	Shape *SourceShape `json:"shape,omitempty"`
}

// SourceShape is what the source's catalog said of a table when it was last read. The stream of changes tells
// of no DDL, so that is found by comparing shapes. All OIDs in it are the source's.
type SourceShape struct {
	OID     uint32         `json:"oid"`
	Columns []SourceColumn `json:"columns"`
	Keys    []SourceKey    `json:"keys,omitempty"`
	// Labels are those of all enums that the columns use.
	Labels []SourceLabel `json:"labels,omitempty"`
	// Filter is the condition on the rows that are published, if any.
	Filter string `json:"filter,omitempty"`
	// Files has the relfilenode of the table, or of each of its partitions.
	Files []uint32 `json:"files,omitempty"`
	// Stamp changes whenever a column is altered.
	Stamp int64 `json:"stamp"`
	// Unpublished is set once the table has left the publications, or has been dropped.
	Unpublished bool `json:"unpublished,omitempty"`
}

// SourceColumn is a published column.
type SourceColumn struct {
	Number  int16  `json:"number"`
	Name    string `json:"name"`
	Type    uint32 `json:"type"`
	Mod     int32  `json:"mod"`
	NotNull bool   `json:"notNull,omitempty"`
	// Collation is a name, "default", or empty for a type that has none.
	Collation string `json:"collation,omitempty"`
}

// SourceKey is a unique index on whole columns, which it lists by number.
type SourceKey struct {
	Name    string  `json:"name"`
	Primary bool    `json:"primary,omitempty"`
	Columns []int16 `json:"columns"`
}

// SourceLabel is a label of an enum.
type SourceLabel struct {
	Type uint32 `json:"type"`
	OID  uint32 `json:"oid"`
	Text string `json:"text"`
}

// Progress says how far a subscription has come. It commits with the rows that it stands for.
type Progress struct {
	OID types.OID `json:"oid"`
	// Position is a place in the source's log. The tables hold every commit before it, and none after.
	// It is 0 until the slot has first been read.
	Position uint64 `json:"position"`
	// Time is when the source was at that place, by its own clock.
	Time time.Time `json:"time"`
}

// ID implements Object.
func (s *Subscription) ID() types.OID { return s.OID }

// Names implements Object.
func (s *Subscription) Names() []Name { return []Name{{Space: SubscriptionNames, Text: s.Name}} }

// Uses implements Object. It returns the tables, which can be dropped all the same.
func (s *Subscription) Uses() (tables []types.OID) {
	for _, t := range s.Tables {
		tables = append(tables, t.Table)
	}
	return tables
}

func (s *Subscription) storeIn(r *record) { r.Subscription = s }

// Clone returns a copy that can be changed, and then put.
func (s *Subscription) Clone() *Subscription { return deepCopy(s) }

// ID implements Object.
func (p *Progress) ID() types.OID { return p.OID }

// Names implements Object.
func (p *Progress) Names() []Name { return nil }

// Uses implements Object.
func (p *Progress) Uses() []types.OID { return nil }

func (p *Progress) storeIn(r *record) { r.Progress = p }

// SubscriptionOf returns the subscription that writes a table, or a table of which that is a partition, or nil.
func (c *Catalog) SubscriptionOf(r *Relation) *Subscription {
	for ; r != nil; r = c.ParentOf(r) {
		if found := Dependents[*Subscription](c, r.OID); found != nil {
			return found[0]
		}
	}
	return nil
}

// CheckNotFollowed refuses a local write to a table that a subscription writes.
func (c *Catalog) CheckNotFollowed(r *Relation) error {
	sub := c.SubscriptionOf(r)
	if sub == nil {
		return nil
	}
	return pgerr.New(pgerr.ObjectNotInPrerequisiteState, `cannot change table "%s"`, r.Name).
		WithDetail(`It follows subscription "%s".`, sub.Name).
		WithHint("Change it on the source, or drop the subscription.")
}

// Subscriptions returns the subscriptions of all databases as they were last committed, by database.
func (c *Cluster) Subscriptions() map[*Database][]*Subscription {
	all := map[*Database][]*Subscription{}
	c.readLatest(func(objects *Catalog) {
		for _, database := range objects.Databases() {
			all[database] = AllIn[*Subscription](objects, database.OID)
		}
	})
	return all
}
