package ddl

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/sql/collation"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/privilege"
)

// leavingTime is how long sessions get to leave a database that is to be dropped or renamed.
const leavingTime = 5 * time.Second

// databaseSettings lists, for each option of CREATE DATABASE, the values that describe Oriel.
var databaseSettings = map[string][]string{
	"template": {"template0", "template1"}, "encoding": {"utf8", "utf-8", "unicode", "6"},
	"locale_provider": {"libc", "builtin", "icu"}, "strategy": {"wal_log", "file_copy"}, "tablespace": {"pg_default"},
	"allow_connections": {"true", "on"}, "connection_limit": {"-1"}, "is_template": {"false", "off"},
}

var unsupportedDatabaseOptions = []string{"icu_rules", "collation_version", "oid", "location"}

var localeOptions = []string{"locale", "lc_collate", "lc_ctype", "builtin_locale", "icu_locale"}

// setLocale gives a new database the collations that its options ask for.
func setLocale(database *catalog.Database, options map[string]*pg.DefElem) error {
	text := func(name string) string {
		if options[name].GetArg() == nil {
			return ""
		}
		return optionText(options[name])
	}
	provider := collation.Libc
	order, letters := cmp.Or(text("lc_collate"), text("locale"), "C"), cmp.Or(text("lc_ctype"), text("locale"), "C")
	chosen := strings.ToLower(text("locale_provider"))
	for _, other := range []struct {
		name, word string
		provider   collation.Provider
	}{{"builtin", "builtin", collation.Builtin}, {"icu", "ICU", collation.ICU}} {
		own := text(other.name + "_locale")
		if chosen == other.name {
			provider, order = other.provider, cmp.Or(own, text("locale"), "C")
			letters = order
		} else if own != "" {
			return pgerr.New(pgerr.InvalidObjectDefinition, "%s locale cannot be specified unless locale provider is %s",
				other.word, other.word)
		}
	}
	for field, locale := range map[*string]string{&database.Collation: order, &database.Ctype: letters} {
		if strings.EqualFold(locale, "C") || strings.EqualFold(locale, "POSIX") {
			continue
		}
		found := collation.OfLocale(provider, locale)
		if found == nil {
			return pgerr.Unsupported(`the locale "%s"`, locale).WithHint("pg_collation lists the locales that there are.")
		}
		*field = found.Name
	}
	return nil
}

func noDatabase(name string) *pgerr.Error {
	return pgerr.New(pgerr.InvalidCatalogName, "database \"%s\" does not exist", name)
}

// openDatabase locks the name of a database, and returns a copy of it, or nil if there is none.
func openDatabase(s *Command, name string) (*catalog.Database, error) {
	if err := s.lock(catalog.DatabaseNameLock(name), lock.AccessExclusive); err != nil || s.Catalog.DatabaseNamed(name) == nil {
		return nil, err
	}
	return new(*s.Catalog.DatabaseNamed(name)), nil
}

func needDatabaseName(s *Command, name string) error {
	existing, err := openDatabase(s, name)
	if existing != nil || name == "template0" || name == "template1" {
		return pgerr.New(pgerr.DuplicateDatabase, "database \"%s\" already exists", name)
	}
	return err
}

func createDatabase(s *Command, stmt *pg.CreatedbStmt) error {
	if err := s.outsideBlock("CREATE DATABASE"); err != nil {
		return err
	}
	if !s.isSuperuser() && !s.ownRole().CreateDB {
		return denied("permission denied to create database")
	}
	options, err := optionsByName(stmt.Options)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		switch option := options[name]; {
		case slices.Contains(localeOptions, name):
		case name != "owner" && databaseSettings[name] == nil && !slices.Contains(unsupportedDatabaseOptions, name):
			err = pgerr.New(pgerr.SyntaxError, `option "%s" not recognized`, name).At(option.Location)
		case option.Arg == nil:
		case name == "owner":
			_, err = s.makeFor(roleSpec(optionText(option)))
		case !slices.Contains(databaseSettings[name], strings.ToLower(optionText(option))):
			err = pgerr.Unsupported("CREATE DATABASE with %s \"%s\"", strings.ToUpper(name), optionText(option)).At(option.Location)
		}
		if err != nil {
			return err
		}
	}
	if err := needDatabaseName(s, stmt.Dbname); err != nil {
		return err
	}
	database := &catalog.Database{OID: s.session().NewOID(), Name: stmt.Dbname}
	if err := setLocale(database, options); err != nil {
		return err
	}
	s.session().CreateDatabase(s.Txn, database)
	return nil
}

// vacate waits for the sessions in a database to end, and keeps new ones out.
func vacate(s *Command, database *catalog.Database, force bool) error {
	s.session().CountOthers(database.OID, force)
	_, err := s.Txn.Lock(lock.Wait{Context: s.Context.Context, Timeout: leavingTime}, catalog.DatabaseLock(database.OID), lock.AccessExclusive)
	if s.refresh(); !pgerr.Is(err, pgerr.LockNotAvailable) {
		return err
	}
	inUse := pgerr.New(pgerr.ObjectInUse, "database \"%s\" is being accessed by other users", database.Name)
	if others := s.session().CountOthers(database.OID, false); others != 1 {
		return inUse.WithDetail("There are %d other sessions using the database.", others)
	}
	return inUse.WithDetail("There is 1 other session using the database.")
}

func dropDatabase(s *Command, stmt *pg.DropdbStmt) error {
	if err := s.outsideBlock("DROP DATABASE"); err != nil {
		return err
	}
	database, err := openDatabase(s, stmt.Dbname)
	switch {
	case err != nil:
		return err
	case database == nil:
		return s.orSkip(stmt.MissingOk, noDatabase(stmt.Dbname))
	case !s.Catalog.Owns(database):
		return s.Catalog.RequireOwner(database)
	case database.OID == s.Catalog.CurrentDatabase().OID:
		return pgerr.New(pgerr.ObjectInUse, "cannot drop the currently open database")
	}
	if err := checkNoSubscriptions(s, database); err != nil {
		return err
	}
	if err := vacate(s, database, len(stmt.Options) > 0); err != nil {
		return err
	}
	if err := checkNoSubscriptions(s, database); err != nil { // A session that has just left may have made one.
		return err
	}
	return s.Catalog.DropDatabase(s.Txn, s.wait(), database)
}

func renameDatabase(s *Command, from, to string) error {
	database, err := openDatabase(s, from)
	switch {
	case err != nil:
		return err
	case database == nil:
		return noDatabase(from)
	case !s.Catalog.Owns(database):
		return s.Catalog.RequireOwner(database)
	case database.OID == s.Catalog.CurrentDatabase().OID:
		return pgerr.New(pgerr.FeatureNotSupported, "current database cannot be renamed")
	}
	if err = needDatabaseName(s, to); err == nil {
		err = vacate(s, database, false)
	}
	if err == nil {
		database.Name = to
		s.session().Put(s.Txn, database, false)
	}
	return err
}

func needSchemaName(s *Command, name string, skip bool) (free bool, err error) {
	if strings.HasPrefix(name, "pg_") {
		return false, pgerr.New(pgerr.ReservedName, "unacceptable schema name \"%s\"", name).
			WithDetail("The prefix \"pg_\" is reserved for system schemas.")
	}
	if s.Catalog.SchemaNamed(name) == nil {
		if err := s.lock(s.session().NameLock(0, name), lock.AccessExclusive); err != nil {
			return false, err
		}
	}
	if s.Catalog.SchemaNamed(name) != nil {
		return false, s.orSkip(skip, pgerr.New(pgerr.DuplicateSchema, "schema \"%s\" already exists", name))
	}
	return true, nil
}

func createSchema(s *Command, stmt *pg.CreateSchemaStmt) error {
	if len(stmt.SchemaElts) > 0 {
		return pgerr.Unsupported("CREATE SCHEMA with objects inside it").WithHint("Create them with statements of their own.")
	}
	owner, err := s.makeFor(cmp.Or(stmt.Authrole, new(pg.RoleSpec)))
	if err == nil {
		err = s.Catalog.Require(s.Catalog.CurrentDatabase(), privilege.Create)
	}
	if err != nil {
		return err
	}
	name := cmp.Or(stmt.Schemaname, s.Catalog.RoleName(owner.OID))
	free, err := needSchemaName(s, name, stmt.IfNotExists)
	if free {
		s.session().PutSchema(s.Txn, &catalog.Schema{OID: s.session().NewOID(), Name: name})
	}
	return err
}

// alterSchema locks a schema of the user's, and puts it with a change.
func alterSchema(s *Command, name string, mode lock.Mode, change func(*catalog.Schema) error) error {
	schema, err := s.openSchema(name, mode)
	switch {
	case err != nil:
		return err
	case schema == nil:
		return noSchema(name)
	case schema.System() || schema.Temporary:
		return pgerr.New(pgerr.InsufficientPrivilege, "permission denied for schema %s", parser.QuoteIdent(name))
	}
	changed := *schema
	if err = change(&changed); err == nil {
		s.session().PutSchema(s.Txn, &changed)
	}
	return err
}
