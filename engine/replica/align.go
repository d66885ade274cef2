package replica

import (
	"cmp"
	"fmt"
	"io"
	"reflect"
	"slices"
	"time"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/sql/pgerr"
)

// remedy is what a difference between two shapes of a table calls for. Each includes those before it.
type remedy int

const (
	nothing remedy = iota
	// loosen lets the local table take all that the source's may now hold. It is safe at any position.
	loosen
	// recount compares the numbers of rows at a snapshot. A partition that was attached may have brought rows.
	recount
	recopy
)

func remedyFor(old *catalog.SourceShape, t *Table) remedy {
	if old == nil || old.Unpublished || old.OID != t.OID || old.Filter != t.Filter {
		return recopy
	}
	sameColumn := func(a, b catalog.SourceColumn) bool {
		a.NotNull = b.NotNull
		return a == b
	}
	// ALTER COLUMN TYPE ... USING can change all values and keep the type. A plain table's TRUNCATE is in the stream.
	rewritten := !containsAll(t.Files, old.Files) && (t.partitioned() || old.Stamp != t.Stamp)
	switch {
	case !slices.EqualFunc(old.Columns, t.Columns, sameColumn) || !containsAll(t.Labels, old.Labels) || rewritten:
		return recopy
	case t.partitioned() && len(t.Files) > len(old.Files) || newPrimaryKey(old, t) != nil:
		return recount
	case !reflect.DeepEqual(*old, *t.Shape()):
		return loosen
	}
	return nothing
}

// Shape returns the table's shape as it will be read back from the catalog, where an empty list is nil.
func (t *Table) Shape() *catalog.SourceShape {
	shape := t.SourceShape
	shape.Columns = append([]catalog.SourceColumn(nil), t.Columns...)
	shape.Keys = append([]catalog.SourceKey(nil), t.Keys...)
	return &shape
}

func containsAll[T comparable](all, some []T) bool {
	set := make(map[T]bool, len(all))
	for _, item := range all {
		set[item] = true
	}
	return !slices.ContainsFunc(some, func(item T) bool { return !set[item] })
}

// difference is a followed table whose source is not as it was.
type difference struct {
	followed *catalog.FollowedTable
	// now is nil if the table is no longer published.
	now    *Table
	remedy remedy
}

// compare pairs the followed tables with the source's: by name, or for one that was renamed by OID.
func (a *attempt) compare(tables []*Table) (all []*difference, worst remedy) {
	byOID, byName := map[uint32]*Table{}, map[string]*Table{}
	for _, t := range tables {
		byOID[t.OID], byName[t.String()] = t, t
	}
	for _, followed := range a.sub.Tables {
		if t := byName[Qualify(followed.Schema, followed.Name)]; t != nil {
			delete(byOID, t.OID)
		}
	}
	for i := range a.sub.Tables {
		followed := &a.sub.Tables[i]
		d := &difference{followed: followed, now: byName[Qualify(followed.Schema, followed.Name)]}
		if d.now == nil && followed.Shape != nil {
			d.now = byOID[followed.Shape.OID]
		}
		switch {
		case d.now != nil && a.stale[followed.Table]:
			d.remedy = recopy
		case d.now != nil:
			d.remedy = remedyFor(followed.Shape, d.now)
		case a.stale[followed.Table]:
			// Its last changes do not fit, and there is nothing to copy. They are passed over.
			d.remedy = recount
		case followed.Shape == nil || !followed.Shape.Unpublished:
			d.remedy = loosen
		}
		all, worst = append(all, d), max(worst, d.remedy)
	}
	return all, worst
}

// revise adapts to the source's tables as they are now, if that takes no snapshot, and else returns errChanged.
func (a *attempt) revise(tables []*Table) error {
	differences, worst := a.compare(tables)
	if worst == nothing {
		return nil
	}
	if worst > loosen {
		return errChanged
	}
	if _, err := a.alterAll(differences); err != nil {
		return err
	}
	return a.record(differences)
}

// align makes the local tables fit the source's, before the stream is followed.
func (a *attempt) align() error {
	tables, err := a.source.Published(a.ctx, a.sub.Publications)
	if err != nil {
		return err
	}
	if _, worst := a.compare(tables); worst > loosen {
		return a.jump()
	}
	if err := a.revise(tables); err != nil || !a.open {
		return err
	}
	return a.commit(a.progress)
}

// jump brings all tables to a new snapshot of the source, in one local transaction.
func (a *attempt) jump() error {
	position, err := a.source.freezeAtPosition(a.ctx)
	if err != nil {
		return err
	}
	reached := catalog.Progress{OID: a.progress.OID, Position: uint64(position), Time: time.Now()}
	tables, err := a.source.Published(a.ctx, a.sub.Publications)
	if err != nil {
		return err
	}
	differences, _ := a.compare(tables)
	for _, d := range differences {
		if d.remedy == recopy {
			a.stale[d.followed.Table] = true
		}
	}
	definer, err := a.alterAll(differences)
	if err != nil {
		return err
	}
	if len(a.stale) < len(differences) {
		if err := a.newApplier().catchUp(position); err != nil {
			return err
		}
	}
	if err := a.copyStale(differences); err != nil {
		return err
	}
	for _, d := range differences {
		if err := a.addPrimaryKey(definer, d); err != nil {
			return err
		}
	}
	if err := cmp.Or(a.record(differences), a.source.thaw(a.ctx)); err != nil {
		return err
	}
	if err := a.commit(reached); err != nil {
		return err
	}
	clear(a.stale)
	return nil
}

func (a *attempt) copyStale(differences []*difference) error {
	var copies []*Copy
	followed := map[*Copy]*catalog.FollowedTable{}
	for _, d := range differences {
		r, name, err := a.local.Table(d.followed.Table)
		if err != nil {
			return err
		}
		if r == nil || d.now == nil {
			continue
		}
		needed := a.stale[r.OID]
		if !needed && d.remedy == recount {
			needed, err = a.countsDiffer(d.now, name)
		}
		if needed && err == nil {
			err = a.empty(r.OID)
			c := &Copy{Table: d.now, Into: name}
			copies, followed[c] = append(copies, c), d.followed
		}
		if err != nil {
			return err
		}
	}
	defer a.update(func(s *Status) { s.Copying = 0 })
	return a.source.CopyTables(a.ctx, a.local, copies, func(c *Copy, sql string, rows io.Reader) error {
		table := followed[c].Table
		a.Log.Info("copying a table", "table", c.Table.Schema+"."+c.Table.Name)
		a.update(func(s *Status) { s.Copying = table })
		return a.local.AsOwner(table, func() error { return a.local.CopyFrom(sql, rows) })
	})
}

func (a *attempt) countsDiffer(t *Table, local string) (bool, error) {
	from := t.String()
	if !t.partitioned() {
		from = "ONLY " + from
	}
	var theirs string
	query := fmt.Sprintf("SELECT count(*)::text FROM %s WHERE %s", from, cmp.Or(t.Filter, "true"))
	if err := a.source.Each(a.ctx, query, nil, []any{&theirs}, nil); err != nil {
		return false, err
	}
	ours, err := a.local.Value("SELECT count(*) FROM " + local)
	return ours != theirs, err
}

// record puts the subscription with the new shapes.
func (a *attempt) record(differences []*difference) error {
	for _, d := range differences {
		switch {
		case d.now != nil:
			d.followed.Shape = d.now.Shape()
		case d.remedy != nothing:
			d.followed.Shape = cmp.Or(d.followed.Shape, new(catalog.SourceShape))
			d.followed.Shape.Unpublished = true
			a.report(pgerr.New(pgerr.UndefinedTable, `the source no longer publishes table "%s.%s"`,
				d.followed.Schema, d.followed.Name).
				WithHint("It keeps its last rows. REFRESH PUBLICATION takes it out of the subscription."))
		}
	}
	return a.local.Put(a.sub)
}
