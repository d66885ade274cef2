package ddl

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// An extension is kept as the type that it installs, which has its name, or as its one function.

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
	known, isFunction := catalog.FunctionExtensions[name]
	switch {
	case err != nil:
		return err
	case existing != nil || name == "plpgsql" || installedFunction(s, name) != nil:
		return s.orSkip(stmt.IfNotExists, pgerr.New(pgerr.DuplicateObject, `extension "%s" already exists`, name))
	case name != "citext" && !isFunction:
		return pgerr.New(pgerr.FeatureNotSupported, `extension "%s" is not available`, name)
	}
	options, err := optionsByName(stmt.Options)
	if err != nil {
		return err
	}
	if version := options["new_version"]; version != nil && optionText(version) != cmp.Or(known.Version, catalog.CitextVersion) {
		return pgerr.Unsupported(`version "%s" of extension "%s"`, optionText(version), name)
	}
	parts := []*pg.Node{pg.MakeStrNode(name)}
	if schema := options["schema"]; schema != nil {
		parts = slices.Insert(parts, 0, pg.MakeStrNode(optionText(schema)))
	}
	if isFunction {
		return installFunction(s, name, parts)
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
		} else if r := installedFunction(s, name); r != nil {
			doomed = append(doomed, object{kind: standaloneKind, oid: r.OID})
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
	case installedFunction(s, name) != nil:
		r := installedFunction(s, name).Clone()
		r.Comment = stmt.Comment
		s.session().Put(s.Txn, r, r.Temporary)
		return nil
	case t == nil:
		return noExtension(name)
	}
	t.Comment = stmt.Comment
	s.putType(t)
	return nil
}

// installFunction creates an extension that is one function.
func installFunction(s *Command, extension string, parts []*pg.Node) error {
	if !s.isSuperuser() {
		return denied(`permission denied to create extension "%s"`, extension)
	}
	parts[len(parts)-1] = pg.MakeStrNode(catalog.FunctionExtensions[extension].Function)
	r, err := newRoutine(s, parts, catalog.Function)
	if err != nil {
		return err
	}
	r.Extension, r.Comment = extension, catalog.FunctionExtensions[extension].Comment
	r.Language, r.Source, r.Result = plan.Internal, "gen_random_uuid", types.UUID.OID
	r.SetDefaultEstimates()
	if err := setBuiltin(s, r); err != nil {
		return err
	}
	return putRoutine(s, r, false)
}

// installedFunction returns the function that an extension is, or nil.
func installedFunction(s *Command, extension string) *catalog.Routine {
	for _, r := range catalog.All[*catalog.Routine](s.Catalog) {
		if r.Extension == extension {
			return r
		}
	}
	return nil
}
