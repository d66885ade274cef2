package ddl

import (
	"slices"
	"strings"
	"unicode"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
)

// alteration is one kind of action of ALTER TABLE.
type alteration struct {
	// name is how messages call it, and kinds has the relkind of each relation that it applies to.
	name, kinds string
	// The actions of a statement run pass by pass, so that they can be written in any order.
	pass int
	// Either of these changes a copy of the relation, which is then put.
	onTable  func(*Command, found, *pg.AlterTableCmd) error
	onColumn func(*Command, *catalog.Relation, *catalog.Column, *pg.AlterTableCmd) error
}

const (
	dropPass = iota
	typePass
	addPass
	attributePass
	keyPass
	lastPass
)

var alterations = map[pg.AlterTableType]alteration{
	pg.AlterTableType_AT_AddColumn:          {"ADD COLUMN", "r", addPass, addColumn, nil},
	pg.AlterTableType_AT_DropColumn:         {"DROP COLUMN", "r", dropPass, dropColumn, nil},
	pg.AlterTableType_AT_AlterColumnType:    {"ALTER COLUMN ... SET DATA TYPE", "r", typePass, nil, changeType},
	pg.AlterTableType_AT_ColumnDefault:      {"ALTER COLUMN ... SET DEFAULT", "rv", attributePass, nil, changeDefault},
	pg.AlterTableType_AT_SetNotNull:         {"ALTER COLUMN ... SET NOT NULL", "r", attributePass, nil, setNotNull},
	pg.AlterTableType_AT_DropNotNull:        {"ALTER COLUMN ... DROP NOT NULL", "r", dropPass, nil, dropNotNull},
	pg.AlterTableType_AT_SetExpression:      {"ALTER COLUMN ... SET EXPRESSION", "r", attributePass, nil, changeExpression},
	pg.AlterTableType_AT_DropExpression:     {"ALTER COLUMN ... DROP EXPRESSION", "r", dropPass, nil, changeExpression},
	pg.AlterTableType_AT_AddIdentity:        {"ALTER COLUMN ... ADD IDENTITY", "r", keyPass, nil, addIdentity},
	pg.AlterTableType_AT_SetIdentity:        {"ALTER COLUMN ... SET", "r", lastPass, nil, changeIdentity},
	pg.AlterTableType_AT_DropIdentity:       {"ALTER COLUMN ... DROP IDENTITY", "r", dropPass, nil, dropIdentity},
	pg.AlterTableType_AT_SetStatistics:      {"ALTER COLUMN ... SET STATISTICS", "rm", lastPass, nil, setStatistics},
	pg.AlterTableType_AT_SetStorage:         {"ALTER COLUMN ... SET STORAGE", "rm", lastPass, nil, alterStorage},
	pg.AlterTableType_AT_SetCompression:     {"ALTER COLUMN ... SET COMPRESSION", "rm", lastPass, nil, alterStorage},
	pg.AlterTableType_AT_AddConstraint:      {"ADD CONSTRAINT", "r", keyPass, addConstraint, nil},
	pg.AlterTableType_AT_DropConstraint:     {"DROP CONSTRAINT", "r", dropPass, dropConstraint, nil},
	pg.AlterTableType_AT_AlterConstraint:    {"ALTER CONSTRAINT", "r", lastPass, alterConstraint, nil},
	pg.AlterTableType_AT_ValidateConstraint: {"VALIDATE CONSTRAINT", "r", lastPass, validateConstraint, nil},
	pg.AlterTableType_AT_ChangeOwner:        {"OWNER TO", "rmvSi", lastPass, changeSetting, nil},
	pg.AlterTableType_AT_ReplicaIdentity:    {"REPLICA IDENTITY", "rm", lastPass, setReplicaIdentity, nil},
	pg.AlterTableType_AT_ClusterOn:          {"CLUSTER ON", "rm", lastPass, changeSetting, nil},
	pg.AlterTableType_AT_DropCluster:        {"SET WITHOUT CLUSTER", "rm", lastPass, changeSetting, nil},
	pg.AlterTableType_AT_SetLogged:          {"SET LOGGED", "rS", lastPass, changeSetting, nil},
	pg.AlterTableType_AT_SetUnLogged:        {"SET UNLOGGED", "rS", lastPass, changeSetting, nil},
	pg.AlterTableType_AT_SetTableSpace:      {"SET TABLESPACE", "rmi", lastPass, changeSetting, nil},
	pg.AlterTableType_AT_SetRelOptions:      {"SET", "rmvi", lastPass, changeSetting, nil},
	pg.AlterTableType_AT_AttachPartition:    {"ATTACH PARTITION", "ri", lastPass, attachPartition, nil},
	pg.AlterTableType_AT_DetachPartition:    {"DETACH PARTITION", "r", lastPass, detachPartition, nil},
	pg.AlterTableType_AT_ResetRelOptions:    {"RESET", "rmvi", lastPass, changeSetting, nil},
}

func passOf(cmd *pg.AlterTableCmd) int {
	switch {
	case cmd.Subtype == pg.AlterTableType_AT_ColumnDefault && cmd.Def == nil:
		return dropPass
	case cmd.Def.GetConstraint().GetContype() == pg.ConstrType_CONSTR_FOREIGN && cmd.Subtype == pg.AlterTableType_AT_AddConstraint:
		return lastPass
	default:
		return alterations[cmd.Subtype].pass
	}
}

func inPasses(cmds []*pg.Node) []*pg.Node {
	return slices.SortedStableFunc(slices.Values(cmds), func(a, b *pg.Node) int {
		return passOf(a.GetAlterTableCmd()) - passOf(b.GetAlterTableCmd())
	})
}

// spelled turns AT_EnableRowSecurity into ENABLE ROW SECURITY.
func spelled(kind pg.AlterTableType) string {
	var words strings.Builder
	for _, letter := range strings.TrimPrefix(kind.String(), "AT_") {
		if unicode.IsUpper(letter) && words.Len() > 0 {
			words.WriteByte(' ')
		}
		words.WriteRune(unicode.ToUpper(letter))
	}
	return strings.Replace(words.String(), "TRIG", "TRIGGER", 1)
}

func alterTable(s *Command, stmt *pg.AlterTableStmt) error {
	if _, known := relationKinds[stmt.Objtype]; !known {
		return pgerr.Unsupported("%s", s.tag)
	}
	f, err := s.openAltered(stmt.Relation, stmt.Objtype, stmt.MissingOk)
	if err != nil || f.Relation == nil {
		return err
	}
	if err := checkSettled(s, f.Relation, "ALTER TABLE"); err != nil {
		return err
	}
	defer s.actAsOwner(f.Relation)()
	return alterTree(s, f, inPasses(stmt.Cmds), !stmt.Relation.Inh)
}

// alterRelation does actions, which are in order, to one relation.
func alterRelation(s *Command, f found, cmds []*pg.Node) (err error) {
	for i, node := range cmds {
		cmd := node.GetAlterTableCmd()
		a, known := alterations[cmd.Subtype]
		switch column := f.ColumnNamed(cmd.Name); {
		case !known:
			err = pgerr.Unsupported("%s ... %s", s.tag, spelled(cmd.Subtype))
		case !strings.ContainsRune(a.kinds, rune(f.kind())):
			err = f.unsuitable("ALTER action %s cannot be performed on relation \"%s\"", a.name, f.name())
		case a.onTable != nil:
			err = a.onTable(s, f, cmd)
		case column == nil:
			err = noColumn(f.Relation, cmd.Name)
		default:
			err = a.onColumn(s, f.Relation, column, cmd)
		}
		if err == nil && s.retyping != nil && (i+1 == len(cmds) || passOf(cmds[i+1].GetAlterTableCmd()) != typePass) {
			err = finishRetyping(s, f.Relation)
		}
		if err != nil {
			return err
		}
		s.put(f.Relation)
	}
	return nil
}

// dropPart drops an object with its dependents, and brings r, whose part it is, up to date.
func dropPart(s *Command, r *catalog.Relation, o object, mode dropMode) error {
	err := dropObjects(s, []object{o}, mode)
	*r = *s.Catalog.ByOID(r.OID).Clone()
	return err
}

func addConstraint(s *Command, f found, cmd *pg.AlterTableCmd) error {
	spec := specOf(cmd.Def.GetConstraint(), "")
	spec.notValid = spec.SkipValidation
	return addConstraints(s, f.Relation, []constraintSpec{spec})
}

func dropConstraint(s *Command, f found, cmd *pg.AlterTableCmd) error {
	c := f.ConstraintNamed(cmd.Name)
	if c == nil {
		return s.orSkip(cmd.MissingOk, noConstraint(f.Relation, cmd.Name))
	}
	if c.Kind == catalog.NotNull {
		return dropNotNull(s, f.Relation, f.Column(c.Columns[0]), cmd)
	}
	return dropPart(s, f.Relation, object{constraintKind, f.OID, int(c.OID)}, modeOf(cmd.Behavior))
}

func alterConstraint(_ *Command, f found, cmd *pg.AlterTableCmd) error {
	wanted := cmd.Def.GetConstraint()
	c := f.ConstraintNamed(wanted.Conname)
	if c == nil {
		return noConstraint(f.Relation, wanted.Conname)
	}
	if c.References == nil {
		return pgerr.New(pgerr.WrongObjectType, "constraint \"%s\" of relation \"%s\" is not a foreign key constraint", c.Name, f.Name)
	}
	c.References.Deferrable, c.References.Deferred = wanted.Deferrable, wanted.Initdeferred
	return nil
}

func validateConstraint(s *Command, f found, cmd *pg.AlterTableCmd) error {
	c := f.ConstraintNamed(cmd.Name)
	switch {
	case c == nil:
		return noConstraint(f.Relation, cmd.Name)
	case c.Kind == catalog.PrimaryKey || c.Kind == catalog.Unique:
		return pgerr.New(pgerr.WrongObjectType, "cannot validate constraint \"%s\" of relation \"%s\"", c.Name, f.Name).
			WithDetail("This operation is not supported for this type of constraint.")
	case !c.NotValid:
		return nil
	case c.References != nil:
		if err := s.lock(s.session().ObjectLock(c.References.Table), lock.Share); err != nil {
			return err
		}
	}
	c.NotValid = false
	return validate(s, f.Relation, c)
}

func changeSetting(s *Command, f found, cmd *pg.AlterTableCmd) (err error) {
	switch cmd.Subtype {
	case pg.AlterTableType_AT_ChangeOwner:
		if f.index != nil {
			s.notice(pgerr.Warning, `cannot change owner of index "%s"`, f.name())
			return nil
		}
		return s.giveTo(f.Relation, cmd.Newowner)
	case pg.AlterTableType_AT_ClusterOn:
		return clusterOn(s, f.Relation, cmd.Name)
	case pg.AlterTableType_AT_DropCluster:
		return uncluster(s, f.Relation)
	case pg.AlterTableType_AT_SetTableSpace:
		return checkTablespace(cmd.Name)
	case pg.AlterTableType_AT_SetLogged, pg.AlterTableType_AT_SetUnLogged:
		return setLogged(s, f.Relation, cmd.Subtype == pg.AlterTableType_AT_SetLogged)
	default:
		options := &f.Options
		if f.index != nil {
			options = &f.index.Options
		}
		*options, err = setParameters(*options, f.parameters(), cmd.Def.GetList().Items, cmd.Subtype == pg.AlterTableType_AT_ResetRelOptions)
	}
	return err
}

// setLogged keeps PostgreSQL's rule that a logged table refers to no unlogged one, as a dump must restore.
func setLogged(s *Command, r *catalog.Relation, logged bool) error {
	if r.Temporary && r.Kind == plan.OrdinaryTable {
		return pgerr.New(pgerr.InvalidTableDefinition, `cannot change logged status of table "%s" because it is temporary`, r.Name)
	}
	r.Unlogged = !logged
	const refusal = `could not change table "%s" to %s because it references %s table "%s"`
	for _, child := range s.Catalog.Referrers(r.OID) {
		if !logged && child.OID != r.OID && !child.Unlogged {
			return pgerr.New(pgerr.InvalidTableDefinition, refusal, r.Name, "unlogged", "logged", child.Name)
		}
	}
	for _, key := range r.Constraints {
		if !logged || key.References == nil || key.References.Table == r.OID {
			continue
		}
		parent := s.Catalog.ByOID(key.References.Table)
		if parent.Unlogged {
			return pgerr.New(pgerr.InvalidTableDefinition, refusal, r.Name, "logged", "unlogged", parent.Name)
		}
	}
	return nil
}

func setReplicaIdentity(_ *Command, f found, cmd *pg.AlterTableCmd) error {
	identity := cmd.Def.GetReplicaIdentityStmt()
	f.ReplicaIdentity, f.ReplicaIndex = identity.IdentityType, 0
	if identity.Name == "" {
		return nil
	}
	index := f.IndexNamed(identity.Name)
	if index == nil {
		return pgerr.New(pgerr.UndefinedObject, `index "%s" for table "%s" does not exist`, identity.Name, f.Name)
	}
	nullable := func(key catalog.IndexKey) bool { return key.Expr != nil || f.NotNull(key.Column) == nil }
	if !index.Unique || index.Predicate != nil || slices.ContainsFunc(index.Keys, nullable) {
		return pgerr.New(pgerr.WrongObjectType, `index "%s" cannot be used as replica identity`, index.Name)
	}
	f.ReplicaIndex = index.OID
	return nil
}
