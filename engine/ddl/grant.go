package ddl

import (
	"math/bits"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/privilege"
	"github.com/orieldb/oriel/sql/types"
)

// granting is a GRANT or a REVOKE of privileges.
type granting struct {
	*Command
	stmt     *pg.GrantStmt
	grantees []types.OID
	// whole is what it names for objects, and columns what it names for each of some columns.
	whole   privilege.Set
	columns map[string]privilege.Set
}

var grantWords = map[bool]string{true: "GRANT", false: "REVOKE"}

var grantClasses = map[pg.ObjectType]catalog.Class{
	pg.ObjectType_OBJECT_TABLE: catalog.Tables, pg.ObjectType_OBJECT_SEQUENCE: catalog.Sequences,
	pg.ObjectType_OBJECT_FUNCTION: catalog.Routines, pg.ObjectType_OBJECT_PROCEDURE: catalog.Routines,
	pg.ObjectType_OBJECT_ROUTINE: catalog.Routines, pg.ObjectType_OBJECT_SCHEMA: catalog.Schemas,
	pg.ObjectType_OBJECT_DATABASE: catalog.Databases,
	pg.ObjectType_OBJECT_TYPE:     catalog.Types, pg.ObjectType_OBJECT_DOMAIN: catalog.Types,
}

func newGranting(s *Command, stmt *pg.GrantStmt) (*granting, error) {
	class, known := grantClasses[stmt.Objtype]
	if !known {
		return nil, pgerr.Unsupported("%s ON %s", s.tag, objectName(stmt.Objtype))
	}
	if stmt.Grantor != nil {
		grantor, err := s.findRole(stmt.Grantor)
		if err != nil {
			return nil, err
		}
		if grantor.OID != s.role() {
			return nil, pgerr.New(pgerr.FeatureNotSupported, "grantor must be current user")
		}
	}
	g := &granting{Command: s, stmt: stmt, columns: map[string]privilege.Set{}}
	if class == catalog.Tables {
		class.All |= privilege.OfSequence
	}
	if stmt.Privileges == nil {
		g.whole = class.All
	}
	for _, node := range stmt.Privileges {
		if err := g.addPrivilege(node.GetAccessPriv(), class); err != nil {
			return nil, err
		}
	}
	for _, node := range stmt.Grantees {
		if node.GetRoleSpec().Roletype == pg.RoleSpecType_ROLESPEC_PUBLIC {
			if stmt.IsGrant && stmt.GrantOption {
				return nil, pgerr.New(pgerr.InvalidGrantOperation, "grant options can only be granted to roles")
			}
			g.grantees = append(g.grantees, privilege.Public)
			continue
		}
		role, err := s.findRole(node.GetRoleSpec())
		if err != nil {
			return nil, err
		}
		g.grantees = append(g.grantees, role.OID)
	}
	return g, nil
}

func invalidPrivilege(set privilege.Set, noun string) error {
	return pgerr.New(pgerr.InvalidGrantOperation, "invalid privilege type %s for %s", set.Words()[0], noun)
}

func (g *granting) addPrivilege(named *pg.AccessPriv, class catalog.Class) error {
	set := privilege.Named(named.PrivName)
	switch {
	case named.PrivName == "":
		set = privilege.OfColumn
	case set == 0:
		return pgerr.New(pgerr.SyntaxError, `unrecognized privilege type "%s"`, named.PrivName)
	}
	switch {
	case named.Cols != nil && class.Letter != catalog.Tables.Letter:
		return pgerr.New(pgerr.InvalidGrantOperation, "column privileges are only valid for relations")
	case named.Cols != nil && set&^privilege.OfColumn != 0:
		return invalidPrivilege(set, "column")
	case set&^class.All != 0:
		return invalidPrivilege(set, strings.ToLower(objectName(g.stmt.Objtype)))
	case named.Cols == nil:
		g.whole |= set
	}
	for _, column := range parser.Names(named.Cols) {
		g.columns[column] |= set
	}
	return nil
}

func grant(s *Command, stmt *pg.GrantStmt) error {
	g, err := newGranting(s, stmt)
	if err != nil {
		return err
	}
	for _, node := range stmt.Objects {
		objects, err := g.objectsOf(node)
		if err != nil {
			return err
		}
		for _, o := range objects {
			if err := s.changeRights(o, func(rights *catalog.Rights) error { return g.apply(o, rights) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *granting) objectsOf(node *pg.Node) (list []catalog.Object, _ error) {
	kind := g.stmt.Objtype
	if g.stmt.Targtype == pg.GrantTargetType_ACL_TARGET_ALL_IN_SCHEMA {
		schema, err := g.findOwned(pg.ObjectType_OBJECT_SCHEMA, node)
		if err != nil {
			return nil, err
		}
		for _, o := range catalog.Dependents[catalog.Object](g.Catalog, schema.ID()) {
			class, _, _ := catalog.ClassOf(o)
			r, isRoutine := o.(*catalog.Routine)
			if class == grantClasses[kind] && (!isRoutine || slices.Contains(routineKinds[kind], r.Kind)) {
				list = append(list, o)
			}
		}
		return list, g.Catalog.Require(schema, privilege.Usage)
	}
	if node.GetRangeVar() == nil {
		o, err := g.findOwned(kind, node)
		return []catalog.Object{o}, err
	}
	name := node.GetRangeVar()
	if _, system := g.Catalog.Find(name.Schemaname, name.Relname); system != nil {
		return nil, pgerr.Unsupported("%s on a system catalog", g.tag)
	}
	defer g.settleFor(func(*catalog.Relation) error { return nil })()
	f, err := g.open(name, 0)
	switch {
	case err != nil:
		return nil, err
	case f.index != nil || f.Kind == plan.CompositeType:
		return nil, pgerr.New(pgerr.WrongObjectType, `"%s" is %s`, f.name(), withArticle(f.kind()))
	case kind == pg.ObjectType_OBJECT_SEQUENCE && f.Kind != plan.Sequence:
		return nil, f.mustBe(plan.Sequence)
	}
	return []catalog.Object{f.Relation}, nil
}

func (g *granting) apply(o catalog.Object, rights *catalog.Rights) (err error) {
	class, noun, name := catalog.ClassOf(o)
	if unsuitable := g.whole &^ class.All; unsuitable != 0 && g.stmt.Privileges != nil && class != catalog.Sequences {
		return invalidPrivilege(unsuitable, noun)
	}
	whole, before := g.whole&class.All, g.Catalog.GrantsOn(o)
	if whole != 0 {
		rights.Grants, err = g.change(o, rights, before, nil, whole, `"`+name+`"`)
		if err != nil {
			return err
		}
	}
	r, isRelation := o.(*catalog.Relation)
	if !isRelation || class == catalog.Types {
		return nil
	}
	for column := range g.columns {
		if r.ColumnNamed(column) == nil {
			return noColumn(r, column)
		}
	}
	if rights.Columns == nil {
		rights.Columns = map[int]privilege.List{}
	}
	for _, column := range r.Columns {
		set := g.columns[column.Name]
		if !g.stmt.IsGrant && rights.Columns[column.ID] != nil {
			set |= whole & privilege.OfColumn
		}
		if set == 0 {
			continue
		}
		subject := `column "` + column.Name + `" of relation "` + name + `"`
		rights.Columns[column.ID], err = g.change(o, rights, rights.Columns[column.ID], before, set, subject)
		if err != nil {
			return err
		}
	}
	return nil
}

// change applies the statement to one list. above is the table's, if that is a column's.
func (g *granting) change(
	o catalog.Object, rights *catalog.Rights, grants, above privilege.List, wanted privilege.Set, subject string,
) (privilege.List, error) {
	all := slices.Concat(grants, above)
	grantor, allowed := g.grantor(rights.Owner, all, wanted)
	held, _ := all.HeldBy(g.Catalog.Reach(g.role(), catalog.Inheriting))
	switch verb := map[bool]string{true: "were granted", false: "could be revoked"}[g.stmt.IsGrant]; {
	case allowed == 0 && held == 0 && !g.Catalog.Holds(g.role(), o, ^privilege.Set(0)):
		return nil, catalog.Denied(o)
	case allowed == 0:
		g.notice(pgerr.Warning, "no privileges %s for %s", verb, subject)
	case allowed != wanted && g.stmt.Privileges != nil:
		g.notice(pgerr.Warning, "not all privileges %s for %s", verb, subject)
	}
	grants = g.changed(grants, grantor, allowed)
	if g.stmt.IsGrant {
		return grants, nil
	}
	rooted := g.rooted(rights, grants, above)
	if !slices.Equal(rooted, grants) && g.stmt.Behavior != pg.DropBehavior_DROP_CASCADE {
		return nil, pgerr.New(pgerr.DependentObjectsStillExist, "dependent privileges exist").WithHint("Use CASCADE to revoke them too.")
	}
	return rooted, nil
}

func (g *granting) changed(grants privilege.List, grantor types.OID, set privilege.Set) privilege.List {
	for _, grantee := range g.grantees {
		each := privilege.Grant{Grantee: grantee, Grantor: grantor}
		if g.stmt.GrantOption {
			each.Options = set
		}
		if g.stmt.IsGrant || !g.stmt.GrantOption {
			each.Privileges = set
		}
		if g.stmt.IsGrant {
			grants = grants.With(each)
		} else {
			grants = grants.Without(each)
		}
	}
	return grants
}

// rooted leaves out the grants whose grantors have lost the right to make them.
func (s *Command) rooted(rights *catalog.Rights, grants, above privilege.List) privilege.List {
	return grants.Rooted(rights.Owner, func(role types.OID) privilege.Set {
		_, options := above.HeldBy([]types.OID{role})
		return options
	})
}

// grantor chooses, among the roles that the current one inherits from, that which may pass on the most.
func (g *granting) grantor(owner types.OID, grants privilege.List, wanted privilege.Set) (best types.OID, allowed privilege.Set) {
	if g.Catalog.Reaches(g.role(), owner, catalog.Inheriting) {
		return owner, wanted
	}
	best = g.role()
	for _, role := range g.Catalog.Reach(g.role(), catalog.Inheriting) {
		_, options := grants.HeldBy([]types.OID{role})
		if bits.OnesCount16(uint16(options&wanted)) > bits.OnesCount16(uint16(allowed)) {
			best, allowed = role, options&wanted
		}
	}
	return best, allowed
}

func alterDefaultPrivileges(s *Command, stmt *pg.AlterDefaultPrivilegesStmt) error {
	options, err := optionsByName(stmt.Options)
	if err != nil {
		return err
	}
	g, err := newGranting(s, stmt.Action)
	switch {
	case err != nil:
		return err
	case len(g.columns) > 0:
		return pgerr.New(pgerr.InvalidGrantOperation, "default privileges cannot be set for columns")
	case options["schemas"] != nil && stmt.Action.Objtype == pg.ObjectType_OBJECT_SCHEMA:
		return pgerr.New(pgerr.InvalidGrantOperation, "cannot use IN SCHEMA clause when using GRANT/REVOKE ON SCHEMAS")
	}
	creators, holders := []types.OID{s.role()}, []catalog.Object{s.Catalog.CurrentDatabase()}
	for i, node := range options["roles"].GetArg().GetList().GetItems() {
		role, err := s.findRole(node.GetRoleSpec())
		if err != nil {
			return err
		}
		if !s.Catalog.Reaches(s.role(), role.OID, catalog.Inheriting) {
			return denied("permission denied to change default privileges")
		}
		creators = append(creators[:i], role.OID)
	}
	for i, node := range options["schemas"].GetArg().GetList().GetItems() {
		schema, err := s.findOwned(pg.ObjectType_OBJECT_SCHEMA, node)
		if err != nil {
			return err
		}
		holders = append(holders[:i], schema)
	}
	for _, holder := range holders {
		err := s.changeRights(holder, func(rights *catalog.Rights) error {
			for _, creator := range creators {
				g.changeDefaults(holder, rights, creator)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *granting) changeDefaults(holder catalog.Object, rights *catalog.Rights, creator types.OID) {
	class := grantClasses[g.stmt.Objtype]
	d := catalog.DefaultGrants{OID: g.session().NewOID(), Creator: creator, Class: class.Letter}
	if rights.Shared {
		d.Grants = class.Usual(creator)
	}
	rights.Defaults = slices.DeleteFunc(rights.Defaults, func(old catalog.DefaultGrants) bool {
		same := old.Creator == creator && old.Class == d.Class
		if same {
			d = old
		}
		return same
	})
	d.Grants = byGrantee(g.changed(d.Grants, creator, g.whole&class.All))
	if !isNeedless(d, holder) {
		rights.Defaults = append(rights.Defaults, d)
	}
}

// isNeedless reports whether default grants change nothing.
func isNeedless(d catalog.DefaultGrants, holder catalog.Object) bool {
	if _, ofSchema := holder.(*catalog.Schema); ofSchema {
		return len(d.Grants) == 0
	}
	for _, class := range grantClasses {
		if usual := class.Usual(d.Creator); class.Letter == d.Class && len(usual) == len(d.Grants) {
			return !slices.ContainsFunc(usual, func(g privilege.Grant) bool { return !slices.Contains(d.Grants, g) })
		}
	}
	return false
}
