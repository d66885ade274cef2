package engine

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/engine/pgcatalog"
	"github.com/orieldb/oriel/engine/settings"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/privilege"
	"github.com/orieldb/oriel/sql/types"
)

// This file says who a session is. The names are settings, and so follow transactions; identity ties each
// to the role that it meant when it was set.
type identity struct {
	// authenticated is the role that logged in.
	authenticated types.OID
	named         map[string]types.OID
}

const (
	roleSetting        = "role"
	sessionRoleSetting = "session_authorization"
	noRole             = "none"
)

func (s *Session) sessionRole(values *settings.Values) types.OID {
	return s.identity.named[values.SessionRole]
}

// currentRole returns the role whose privileges count under some settings.
func (s *Session) currentRole(values *settings.Values) types.OID {
	switch {
	case values.Definer != 0:
		return values.Definer
	case values.Role != noRole:
		return s.identity.named[values.Role]
	}
	return s.sessionRole(values)
}

// Verifier returns what checks the password of a role, or "" if no password can log it in.
func (e *Engine) Verifier(user string) string {
	r := e.cluster.RoleNamed(user)
	if r == nil || r.ValidUntil != nil && *r.ValidUntil < datetime.FromTime(time.Now()) {
		return ""
	}
	return r.Verifier
}

// latestCatalog lends look the catalog with all commits so far, and with what the transaction has done.
func (s *Session) latestCatalog(look func(*catalog.Catalog) error) error {
	txn := s.engine.store.Begin()
	defer txn.Rollback()
	if s.txn != nil {
		txn = s.txn.store
	}
	view := txn.Latest()
	defer view.Release()
	return look(s.database.Catalog(view, nil))
}

// logIn decides what role a new session has, and what settings.
func (s *Session) logIn(objects *catalog.Catalog) error {
	user, database := s.login.User, objects.CurrentDatabase()
	role := objects.RoleNamed(user)
	switch {
	case role == nil && s.login.ByPassword:
		return pgerr.New(pgerr.InvalidAuthorizationSpecification, `role "%s" does not exist`, user)
	case role == nil: // Whoever needs no password could as well have said postgres.
		role, s.database.Alias = objects.Role(catalog.Bootstrap), user
	case !role.Login:
		return pgerr.New(pgerr.InvalidAuthorizationSpecification, `role "%s" is not permitted to log in`, user)
	case !objects.Holds(role.OID, database, privilege.Connect):
		return pgerr.New(pgerr.InsufficientPrivilege, `permission denied for database "%s"`, database.Name).
			WithDetail("User does not have CONNECT privilege.")
	}
	s.identity = identity{role.OID, map[string]types.OID{user: role.OID}}
	s.monitor.update(func(a *pgcatalog.Activity) { a.Role = role.OID })
	if !role.Superuser && role.ConnectionLimit >= 0 && s.engine.countSessions(role.OID) > role.ConnectionLimit {
		return pgerr.New(pgerr.TooManyConnections, `too many connections for role "%s"`, user)
	}
	values := s.engine.defaults.WithIdentity(sessionRoleSetting, user, role.Superuser)
	for _, stored := range slices.Concat(database.Settings, role.Settings[0], role.Settings[database.OID]) {
		name, value, _ := strings.Cut(stored, "=")
		if next, err := s.withSetting(objects, values, name, value); err == nil { // One that no longer holds must not lock anyone out.
			values = next
		}
	}
	for _, setting := range s.login.Settings {
		var err error
		values, err = s.withSetting(objects, values, setting.Name, setting.Value)
		if err != nil {
			return err
		}
	}
	s.settings = settings.NewState(values)
	return nil
}

func (e *Engine) countSessions(role types.OID) (count int) {
	for _, other := range e.allSessions() {
		if other.monitor.snapshot().Role == role {
			count++
		}
	}
	return count
}

func isIdentity(name string) bool {
	return strings.EqualFold(name, roleSetting) || strings.EqualFold(name, sessionRoleSetting)
}

// withSetting is Values.With, but also for the settings that name a role.
func (s *Session) withSetting(objects *catalog.Catalog, values *settings.Values, name, text string) (*settings.Values, error) {
	if !isIdentity(name) {
		return values.With(name, text)
	}
	name = strings.ToLower(name)
	if values.Definer != 0 {
		return nil, pgerr.New(pgerr.InsufficientPrivilege, `cannot set parameter "%s" within security-definer function`, name)
	}
	if name == roleSetting && text == noRole {
		return values.WithIdentity(name, text, objects.IsSuperuser(s.sessionRole(values))), nil
	}
	role := objects.RoleNamed(text)
	if name == sessionRoleSetting && text == s.login.User {
		role = objects.Role(s.identity.authenticated)
	}
	switch {
	case role == nil:
		return nil, pgerr.New(pgerr.InvalidParameterValue, `role "%s" does not exist`, text)
	case name == roleSetting && !objects.Reaches(s.sessionRole(values), role.OID, catalog.MaySet):
		return nil, pgerr.New(pgerr.InsufficientPrivilege, `permission denied to set role "%s"`, text)
	case name != roleSetting && role.OID != s.identity.authenticated && !objects.IsSuperuser(s.identity.authenticated):
		return nil, pgerr.New(pgerr.InsufficientPrivilege, `permission denied to set session authorization "%s"`, text)
	case name != roleSetting:
		values = values.WithIdentity(roleSetting, noRole, false)
	}
	s.identity.named[text] = role.OID
	return values.WithIdentity(name, text, role.Superuser), nil
}

// assignIdentity runs SET ROLE and SET SESSION AUTHORIZATION.
func (s *Session) assignIdentity(name, text string, local bool) error {
	return s.latestCatalog(func(objects *catalog.Catalog) error {
		next, err := s.withSetting(objects, s.settings.Current, name, text)
		if err == nil {
			s.settings.SetIdentity(next, local)
		}
		return err
	})
}

// actAs makes the routines that a statement calls run as a role, until the returned function is called.
func (s *Session) actAs(role types.OID) (restore func()) {
	before := s.settings
	s.settings.Current = before.Current.As(role)
	return func() { s.settings = before }
}

// conceal takes the values out of the violation of a constraint, unless the role may read them.
func (r *run) conceal(err error) error {
	if err == nil || r.data == nil {
		return err
	}
	failure, objects := pgerr.From(err), r.data.Catalog
	if failure.Code[:2] != "23" || failure.Table == "" || objects.IsSuperuser(objects.CurrentRole()) {
		return err
	}
	table, _ := objects.Find(failure.Schema, failure.Table)
	if table == nil || objects.Require(table, privilege.Select) != nil {
		failure.Detail = ""
	}
	return err
}

// passwordClause matches up to a role's password, or up to the first string of a statement on a subscription.
var passwordClause = regexp.MustCompile(
	`(?is)\b(create|alter)\b.*?\b((role|user|group)\b.*?\bpassword\b|subscription\b[^'$]*['$])`)

// redacted ends a statement that has been cut.
const redacted = " ..."

// redact cuts the text of a statement, for logs and for other sessions, before any password or connection string.
func redact(text string) string {
	lower := strings.ToLower(text)
	if !strings.Contains(lower, "password") && !strings.Contains(lower, "subscription") {
		return text
	}
	if end := passwordClause.FindStringIndex(text); end != nil {
		return text[:end[1]] + redacted
	}
	return text
}
