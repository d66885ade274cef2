package ddl

import (
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// dropMode says what to do about dependents.
type dropMode uint8

const (
	restrict dropMode = iota
	cascade
	quietly
)

func modeOf(behavior pg.DropBehavior) dropMode {
	if behavior == pg.DropBehavior_DROP_CASCADE {
		return cascade
	}
	return restrict
}

func dropNamed(s *Command, stmt *pg.DropStmt) error {
	if namesRoutine(stmt.RemoveType) {
		return dropRoutines(s, stmt)
	}
	kind, isRelation := relationKinds[stmt.RemoveType]
	if !isRelation && stmt.RemoveType != pg.ObjectType_OBJECT_SCHEMA {
		return pgerr.Unsupported("%s", s.tag)
	}
	if stmt.Concurrent {
		if err := s.outsideBlock("DROP INDEX CONCURRENTLY"); err != nil {
			return err
		}
	}
	var doomed []object
	for _, node := range stmt.Objects {
		var o *object
		var err error
		if isRelation {
			o, err = relationToDrop(s, node.GetList().Items, kind, stmt.MissingOk)
		} else {
			o, err = schemaToDrop(s, node.GetString_().Sval, stmt.MissingOk)
		}
		if err != nil {
			return err
		}
		if o != nil {
			doomed = append(doomed, *o)
		}
	}
	return dropObjects(s, doomed, modeOf(stmt.Behavior))
}

func schemaToDrop(s *Command, name string, ifExists bool) (*object, error) {
	schema, err := s.openSchema(name, lock.AccessExclusive)
	switch {
	case err != nil:
		return nil, err
	case schema == nil:
		return nil, s.orSkip(ifExists, noSchema(name))
	case schema.System() || schema.Temporary:
		return nil, pgerr.New(pgerr.DependentObjectsStillExist, "cannot drop schema %s because it is required by the database system", name)
	}
	return &object{kind: schemaKind, oid: schema.OID}, nil
}

func relationToDrop(s *Command, parts []*pg.Node, kind plan.RelationKind, ifExists bool) (*object, error) {
	name, err := nameOf(parts)
	if err != nil {
		return nil, err
	}
	defer s.settleFor(func(r *catalog.Relation) error { return s.mayDrop(r) })()
	f, err := s.lookUp(name, lock.AccessExclusive)
	switch {
	case err != nil:
		return nil, err
	case f.Relation == nil:
		missing := s.missing(name)
		if missing.Code == pgerr.UndefinedTable {
			if missing.Message = fmt.Sprintf("%s \"%s\" does not exist", catalog.KindName(kind), name.Relname); kind == plan.Index {
				missing.Code = pgerr.UndefinedObject
			}
		}
		return nil, s.orSkip(ifExists, missing)
	case f.kind() == plan.CompositeType:
		return nil, f.mustBe(kind).WithHint("Use DROP TYPE to remove a type.")
	case f.kind() != kind:
		return nil, f.mustBe(kind).WithHint("Use DROP %s to remove %s.", strings.ToUpper(catalog.KindName(f.kind())), withArticle(f.kind()))
	}
	o, owner := relationObject(f.OID), object{}
	if f.index != nil {
		o = object{indexKind, f.OID, int(f.index.OID)}
		if c := f.ConstraintOf(f.index.OID); c != nil {
			owner = object{constraintKind, f.OID, int(c.OID)}
		}
		if f.index.Parent != 0 {
			owner = object{indexKind, f.Bound.Parent, int(f.index.Parent)}
		}
	} else if q := f.Sequence; q != nil && q.Identity {
		owner = object{columnKind, q.OwnerTable, q.OwnerColumn}
	}
	if owner.oid != 0 {
		return nil, pgerr.New(pgerr.DependentObjectsStillExist, "cannot drop %s because %s requires it", describe(s, o), describe(s, owner)).
			WithHint("You can drop %s instead.", describe(s, owner))
	}
	return &o, nil
}

// doom is all that a drop takes with it, in the order in which it was found.
type doom struct {
	objects []object
	// needs says why an object must go; it has none that was named or goes automatically.
	needs map[object]object
	seen  map[object]bool
}

func condemn(s *Command, d *doom, o object) error {
	if err := s.lock(s.session().ObjectLock(o.oid), lock.AccessExclusive); err != nil {
		return err
	}
	d.seen[o], d.objects = true, append(d.objects, o)
	// Each lock can bring a newer catalog, so the dependents are read again until all are locked.
	for locked := false; !locked; {
		before := s.Catalog.Version()
		for _, next := range dependentsOf(s, o) {
			if err := s.lock(s.session().ObjectLock(next.oid), lock.AccessExclusive); err != nil {
				return err
			}
		}
		locked = s.Catalog.Version() == before
	}
	for _, next := range dependentsOf(s, o) {
		if next.automatic {
			delete(d.needs, next.object)
		} else if !d.seen[next.object] {
			d.needs[next.object] = o
		}
		if !d.seen[next.object] {
			if err := condemn(s, d, next.object); err != nil {
				return err
			}
		}
	}
	return nil
}

func dropObjects(s *Command, named []object, mode dropMode) error {
	d := &doom{needs: map[object]object{}, seen: map[object]bool{}}
	s.dropped = true
	for _, o := range named {
		if mode != quietly {
			if err := s.mayDrop(catalog.Get[catalog.Object](s.Catalog, o.oid)); err != nil {
				return err
			}
		}
		if !d.seen[o] {
			if err := condemn(s, d, o); err != nil {
				return err
			}
		}
		delete(d.needs, o)
	}
	d.objects = slices.DeleteFunc(d.objects, func(o object) bool {
		return o.kind < relationKind && (d.seen[relationObject(o.oid)] || d.seen[object{kind: standaloneKind, oid: o.oid}])
	})
	if err := reportDependents(s, d, named, mode); err != nil {
		return err
	}
	for _, o := range d.objects {
		if r := s.Catalog.ByOID(o.oid); o.kind == relationKind && r != nil {
			if err := leaveParent(s, r); err != nil {
				return err
			}
		}
	}
	altered := map[types.OID]*catalog.Relation{}
	domains := map[types.OID]*catalog.Type{}
	for _, o := range d.objects {
		switch r := s.Catalog.ByOID(o.oid); o.kind {
		case schemaKind, standaloneKind:
			if err := s.session().Remove(s.Txn, s.wait(), catalog.Get[catalog.Object](s.Catalog, o.oid)); err != nil {
				return err
			}
		case domainCheckKind:
			if domains[o.oid] == nil {
				domains[o.oid] = catalog.Get[*catalog.Type](s.Catalog, o.oid).Clone()
			}
			removeDomainConstraint(domains[o.oid], types.OID(o.part))
		case relationKind:
			if err := checkSettled(s, r, "DROP TABLE"); err != nil {
				return err
			}
			if err := s.session().Remove(s.Txn, s.wait(), r); err != nil {
				return err
			}
		default:
			if o.kind == columnKind {
				if err := checkRowsNotKeys(s, r); err != nil {
					return err
				}
			}
			if altered[r.OID] == nil {
				altered[r.OID] = r.Clone()
			}
			removePart(altered[r.OID], o)
		}
	}
	for _, domain := range domains {
		s.putType(domain)
	}
	for _, r := range altered {
		if err := storeTable(s, r); err != nil {
			return err
		}
	}
	s.refresh()
	return nil
}

func removePart(r *catalog.Relation, o object) {
	switch o.kind {
	case constraintKind:
		r.Constraints = slices.DeleteFunc(r.Constraints, func(c catalog.Constraint) bool { return int(c.OID) == o.part })
	case indexKind:
		r.Indexes = slices.DeleteFunc(r.Indexes, func(index catalog.Index) bool { return int(index.OID) == o.part })
	case columnKind:
		r.Columns = slices.DeleteFunc(r.Columns, func(c catalog.Column) bool { return c.ID == o.part })
	default:
		if column := r.Column(o.part); column != nil {
			column.Default, column.DefaultOID = nil, 0
		}
	}
}

// reportDependents refuses, or announces, the objects that were not asked for.
func reportDependents(s *Command, d *doom, named []object, mode dropMode) error {
	const mostLines = 100
	var lines []string
	for _, o := range d.objects {
		if need, unasked := d.needs[o]; unasked && mode == restrict {
			lines = append(lines, describe(s, o)+" depends on "+describe(s, need))
		} else if unasked && mode == cascade {
			lines = append(lines, "drop cascades to "+describe(s, o))
		}
	}
	count := len(lines)
	if count > mostLines {
		lines = append(lines[:mostLines], fmt.Sprintf("and %d other objects", count-mostLines))
	}
	switch detail := strings.Join(lines, "\n"); {
	case count == 0:
	case mode == restrict:
		message := "cannot drop desired object(s) because other objects depend on them"
		if len(named) == 1 {
			message = "cannot drop " + describe(s, named[0]) + " because other objects depend on it"
		}
		return pgerr.New(pgerr.DependentObjectsStillExist, "%s", message).WithDetail("%s", detail).
			WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
	case count == 1:
		s.notice(pgerr.SuccessfulCompletion, "%s", detail)
	default:
		s.Notice(pgerr.New(pgerr.SuccessfulCompletion, "drop cascades to %d other objects", count).WithDetail("%s", detail))
	}
	return nil
}

// checkSettled refuses to change a table under a cursor, or under checks that its transaction has put off.
func checkSettled(s *Command, r *catalog.Relation, command string) error {
	if s.InUse(r.OID) {
		return pgerr.New(pgerr.ObjectInUse, `cannot %s "%s" because it is being used by active queries in this session`, command, r.Name)
	}
	if s.Tables.Deferred.Involves(r.OID) {
		return pgerr.New(pgerr.ObjectInUse, "cannot %s \"%s\" because it has pending trigger events", command, r.Name)
	}
	return nil
}
