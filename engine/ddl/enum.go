package ddl

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
)

// labelSpacing is the distance between the codes of the labels that an enum starts with. A code never
// changes, as rows hold it, so a label that is added later must find room between its neighbours.
const labelSpacing = 1 << 40

func checkLabel(name string) error {
	if len(name) > longestName {
		return pgerr.New(pgerr.InvalidName, `invalid enum label "%s"`, name).
			WithDetail("Labels must be %d bytes or less.", longestName)
	}
	return nil
}

func labelIndex(t *catalog.Type, name string) int {
	return slices.IndexFunc(t.Labels, func(label catalog.Label) bool { return label.Name == name })
}

func labelTaken(name string) *pgerr.Error {
	return pgerr.New(pgerr.DuplicateObject, `enum label "%s" already exists`, name)
}

func noLabel(name string) error {
	return pgerr.New(pgerr.InvalidParameterValue, `"%s" is not an existing enum label`, name)
}

func createEnum(s *Command, stmt *pg.CreateEnumStmt) error {
	t, err := s.newType(stmt.TypeName, catalog.Enum)
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, name := range parser.Names(stmt.Vals) {
		if seen[name] {
			return pgerr.New(pgerr.UniqueViolation, `enum label "%s" used more than once`, name)
		}
		seen[name] = true
		if err := insertLabel(s, t, len(t.Labels), name); err != nil {
			return err
		}
	}
	s.putType(t)
	return nil
}

func alterEnum(s *Command, stmt *pg.AlterEnumStmt) error {
	found, err := s.lockType(typeNamed(stmt.TypeName), pg.ObjectType_OBJECT_TYPE, lock.ShareUpdateExclusive)
	if err != nil {
		return err
	}
	if !found.IsEnum() || found.Base != nil {
		return pgerr.New(pgerr.WrongObjectType, "%s is not an enum", found)
	}
	t := catalog.Get[*catalog.Type](s.Catalog, found.OID).Clone()
	if stmt.OldVal != "" {
		err = renameLabel(t, stmt.OldVal, stmt.NewVal)
	} else {
		err = addLabel(s, t, stmt)
	}
	if err == nil {
		s.putType(t)
	}
	return err
}

func renameLabel(t *catalog.Type, from, to string) error {
	at := labelIndex(t, from)
	switch {
	case at < 0:
		return noLabel(from)
	case labelIndex(t, to) >= 0:
		return labelTaken(to)
	}
	t.Labels[at].Name = to
	return checkLabel(to)
}

func addLabel(s *Command, t *catalog.Type, stmt *pg.AlterEnumStmt) error {
	if labelIndex(t, stmt.NewVal) >= 0 {
		return s.orSkip(stmt.SkipIfNewValExists, labelTaken(stmt.NewVal))
	}
	if stmt.NewValNeighbor == "" {
		return insertLabel(s, t, len(t.Labels), stmt.NewVal)
	}
	at := labelIndex(t, stmt.NewValNeighbor)
	if at < 0 {
		return noLabel(stmt.NewValNeighbor)
	}
	if stmt.NewValIsAfter {
		at++
	}
	return insertLabel(s, t, at, stmt.NewVal)
}

func insertLabel(s *Command, t *catalog.Type, at int, name string) error {
	label := catalog.Label{OID: s.session().NewOID(), Name: name, Position: 1}
	crowded := false
	switch {
	case len(t.Labels) == 0:
	case at == 0:
		label.Code, label.Position = t.Labels[0].Code-labelSpacing, t.Labels[0].Position-1
	case at == len(t.Labels):
		label.Code, label.Position = t.Labels[at-1].Code+labelSpacing, t.Labels[at-1].Position+1
	default:
		before, after := t.Labels[at-1], t.Labels[at]
		if after.Code-before.Code < 2 {
			return pgerr.New(pgerr.ProgramLimitExceeded, `no room for another enum label between "%s" and "%s"`,
				before.Name, after.Name).
				WithHint("Create a new type with all the labels, and change the columns to it.")
		}
		label.Code, label.Position = codeBetween(before, after), (before.Position+after.Position)/2
		crowded = label.Position == before.Position || label.Position == after.Position
	}
	t.Labels = slices.Insert(t.Labels, at, label)
	for i := 0; crowded && i < len(t.Labels); i++ {
		t.Labels[i].Position = float32(i + 1)
	}
	return checkLabel(name)
}

// codeBetween leaves most of a gap on the side of the older neighbour, as labels tend to be added in
// runs, each next to the one before it.
func codeBetween(before, after catalog.Label) int64 {
	gap := after.Code - before.Code
	step := max(gap/8, 1)
	switch {
	case gap == labelSpacing:
		return before.Code + gap/2
	case before.OID > after.OID:
		return before.Code + step
	}
	return after.Code - step
}
