package replica

import (
	"fmt"
	"slices"

	"github.com/orieldb/oriel/engine/catalog"
)

// Local tables are altered in place, so that they keep their grants, their indexes and the views on them. Only what
// has changed on the source is changed here: a column that the user has added or given another type stays so.

// alterAll starts the local transaction, and alters each table as its source was altered.
func (a *attempt) alterAll(differences []*difference) (*Definer, error) {
	if err := a.begin(); err != nil {
		return nil, err
	}
	note := func(text string) { a.Log.Warn("a table differs from its source", "how", text) }
	definer, err := NewDefiner(a.ctx, a.source, a.local, note)
	if err != nil {
		return nil, err
	}
	for _, d := range differences {
		if d.remedy == nothing || d.now == nil {
			continue
		}
		r, name, err := a.local.Table(d.followed.Table)
		if err == nil && r != nil {
			err = (&alteration{Definer: definer, relation: r, name: name, old: d.followed.Shape,
				now: d.now}).run(d.remedy)
		}
		if err != nil {
			return nil, err
		}
	}
	return definer, nil
}

// alteration is the work on one local table.
type alteration struct {
	*Definer
	// relation is the table as it was before any of it.
	relation *catalog.Relation
	name     string
	// old is nil before the first copy.
	old *catalog.SourceShape
	now *Table
	// actions are for one ALTER TABLE each.
	actions []string
}

func (t *alteration) add(format string, args ...any) {
	t.actions = append(t.actions, fmt.Sprintf(format, args...))
}

func (t *alteration) run(remedy remedy) error {
	if err := t.AddLabels(t.now, t.old); err != nil || t.old == nil {
		return err
	}
	t.dropLostKeys()
	if remedy == recopy {
		if err := t.local.Exec("TRUNCATE " + t.name); err != nil {
			return err
		}
	}
	if err := t.alterColumns(); err != nil {
		return err
	}
	for _, action := range t.actions {
		if err := t.local.Exec("ALTER TABLE " + t.name + " " + action); err != nil {
			return err
		}
	}
	return nil
}

// successor returns what a column of the old shape has become, or nil if it was dropped. A name counts before
// a number, as views here mean a column by its name.
func (t *alteration) successor(old catalog.SourceColumn) *catalog.SourceColumn {
	if same := columnNamed(t.now.Columns, old.Name); same != nil {
		return same
	}
	for i, c := range t.now.Columns {
		if t.old.OID == t.now.OID && c.Number == old.Number && columnNamed(t.old.Columns, c.Name) == nil {
			return &t.now.Columns[i]
		}
	}
	return nil
}

// keeps reports whether the source still has a key of the old shape.
func (t *alteration) keeps(key catalog.SourceKey) bool {
	var names []string
	for _, name := range keyNames(t.old, key) {
		c := t.successor(*columnNamed(t.old.Columns, name))
		if c == nil {
			return false
		}
		names = append(names, c.Name)
	}
	return slices.ContainsFunc(t.now.Keys, func(now catalog.SourceKey) bool {
		return now.Primary == key.Primary && slices.Equal(keyNames(&t.now.SourceShape, now), names)
	})
}

func (t *alteration) dropLostKeys() {
	for _, key := range t.old.Keys {
		if t.keeps(key) {
			continue
		}
		for _, c := range t.relation.Constraints {
			isKey := c.Kind == catalog.PrimaryKey && key.Primary || c.Kind == catalog.Unique && !key.Primary
			if isKey && slices.EqualFunc(c.Columns, keyNames(t.old, key), func(id int, name string) bool {
				return t.relation.Column(id).Name == name
			}) {
				t.add("DROP CONSTRAINT IF EXISTS %s", Quote(c.Name))
			}
		}
	}
}

// alterColumns allows for a user who has made the same change here already.
func (t *alteration) alterColumns() error {
	has := func(name string) bool { return t.relation.ColumnNamed(name) != nil }
	kept := map[string]bool{}
	for _, old := range t.old.Columns {
		now := t.successor(old)
		switch {
		case !has(old.Name):
			continue
		case now == nil || now.Name != old.Name && has(now.Name):
			t.add("DROP COLUMN %s", Quote(old.Name))
			continue
		case now.Name != old.Name:
			t.add("RENAME COLUMN %s TO %s", Quote(old.Name), Quote(now.Name))
		}
		kept[now.Name] = true
		if old.NotNull && !now.NotNull {
			t.add("ALTER COLUMN %s DROP NOT NULL", Quote(now.Name))
		}
		if now.Type != old.Type || now.Mod != old.Mod || now.Collation != old.Collation {
			sql, err := t.columnType(t.now, *now)
			if err != nil {
				return err
			}
			t.add("ALTER COLUMN %s TYPE %s USING NULL", Quote(now.Name), sql)
		}
	}
	for _, c := range t.now.Columns {
		if !kept[c.Name] && !has(c.Name) {
			sql, err := t.columnType(t.now, c)
			if err != nil {
				return err
			}
			t.add("ADD COLUMN %s %s", Quote(c.Name), sql)
		}
	}
	return nil
}

// newPrimaryKey returns the source's primary key if the old shape lacks it.
func newPrimaryKey(old *catalog.SourceShape, t *Table) *catalog.SourceKey {
	if old == nil || len(t.Keys) == 0 || !t.Keys[0].Primary {
		return nil
	}
	if len(old.Keys) > 0 && old.Keys[0].Primary && slices.Equal(old.Keys[0].Columns, t.Keys[0].Columns) {
		return nil
	}
	return &t.Keys[0]
}

// addPrimaryKey gives a table the key by which its changes will come, so that they need no scan. It must be at
// the snapshot, as earlier rows need not be unique.
func (a *attempt) addPrimaryKey(definer *Definer, d *difference) error {
	if d.now == nil {
		return nil
	}
	key := newPrimaryKey(d.followed.Shape, d.now)
	r, name, err := a.local.Table(d.followed.Table)
	if key == nil || r == nil || r.PrimaryKey() != nil {
		return err
	}
	return definer.addKey(name, d.now, *key)
}
