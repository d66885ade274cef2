package ddl

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// An extension is kept as the type that it installs, which has its name.

// openExtension locks the name of an extension, and returns its type, or nil if it is not installed.
func openExtension(s *Command, name string) (*catalog.Type, error) {
	if err := s.lock(s.session().NameLock(catalog.CatalogSchema, name), lock.AccessExclusive); err != nil {
		return nil, err
	}
	for _, t := range catalog.All[*catalog.Type](s.Catalog) {
		if t.Kind == catalog.Installed && t.Name == name {
			return t.Clone(), nil
		}
	}
	return nil, nil
}

func noExtension(name string) *pgerr.Error {
	return pgerr.New(pgerr.UndefinedObject, `extension "%s" does not exist`, name)
}

func createExtension(s *Command, stmt *pg.CreateExtensionStmt) error {
	name := stmt.Extname
	existing, err := openExtension(s, name)
	switch {
	case err != nil:
		return err
	case existing != nil || name == "plpgsql":
		return s.orSkip(stmt.IfNotExists, pgerr.New(pgerr.DuplicateObject, `extension "%s" already exists`, name))
	case name != "citext":
		return pgerr.New(pgerr.FeatureNotSupported, `extension "%s" is not available`, name)
	}
	options, err := optionsByName(stmt.Options)
	if err != nil {
		return err
	}
	if version := options["new_version"]; version != nil && optionText(version) != catalog.CitextVersion {
		return pgerr.Unsupported(`version "%s" of extension "%s"`, optionText(version), name)
	}
	parts := []*pg.Node{pg.MakeStrNode(name)}
	if schema := options["schema"]; schema != nil {
		parts = slices.Insert(parts, 0, pg.MakeStrNode(optionText(schema)))
	}
	t, err := s.newType(parts, catalog.Installed)
	if err != nil {
		return err
	}
	if s.Catalog.Schema(t.Schema).Temporary {
		return pgerr.Unsupported("an extension in a temporary schema")
	}
	// Which letters citext takes for equal depends on the database's locale, which never changes.
	t.OID, t.Comment = types.UnicodeCitext.OID, catalog.CitextComment
	if s.Catalog.Collation().IsASCII() {
		t.OID = types.Citext.OID
	}
	s.putType(t)
	return nil
}

func dropExtensions(s *Command, stmt *pg.DropStmt) error {
	var doomed []object
	for _, name := range parser.Names(stmt.Objects) {
		t, err := openExtension(s, name)
		if t != nil {
			doomed = append(doomed, object{kind: standaloneKind, oid: t.OID})
		} else if err == nil {
			err = s.orSkip(stmt.MissingOk, noExtension(name))
		}
		if err != nil {
			return err
		}
	}
	return dropObjects(s, doomed, modeOf(stmt.Behavior))
}

func commentOnExtension(s *Command, stmt *pg.CommentStmt) error {
	name := stmt.Object.GetString_().Sval
	t, err := openExtension(s, name)
	switch {
	case err != nil:
		return err
	case t == nil:
		return noExtension(name)
	}
	t.Comment = stmt.Comment
	s.putType(t)
	return nil
}
