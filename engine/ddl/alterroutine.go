package ddl

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// routineKinds says which routines each word of SQL can name.
var routineKinds = map[pg.ObjectType][]catalog.RoutineKind{
	pg.ObjectType_OBJECT_FUNCTION:  {catalog.Function, catalog.WindowFunction, catalog.Aggregate},
	pg.ObjectType_OBJECT_PROCEDURE: {catalog.Procedure},
	pg.ObjectType_OBJECT_AGGREGATE: {catalog.Aggregate},
	pg.ObjectType_OBJECT_ROUTINE:   {catalog.Function, catalog.WindowFunction, catalog.Aggregate, catalog.Procedure},
}

var routineNouns = map[catalog.RoutineKind]string{
	catalog.Function: "a function", catalog.Procedure: "a procedure",
	catalog.Aggregate: "an aggregate function", catalog.WindowFunction: "a window function",
}

func namesRoutine(kind pg.ObjectType) bool { return routineKinds[kind] != nil }

// findRoutine returns the routine that a statement names.
func findRoutine(s *Command, as pg.ObjectType, named *pg.ObjectWithArgs) (*catalog.Routine, error) {
	name, err := nameOf(named.Objname)
	if err == nil {
		err = s.checkDatabase(name)
	}
	if err == nil {
		err = s.Catalog.CheckSchema(name.Schemaname)
	}
	if err != nil {
		return nil, err
	}
	if name.Schemaname != "" && s.Catalog.SchemaNamed(name.Schemaname) == nil {
		return nil, noSchema(name.Schemaname)
	}
	noun := strings.ToLower(objectName(as))
	if named.ArgsUnspecified {
		return onlyRoutine(s, as, name)
	}
	var args []*types.Type
	var oids []types.OID
	var spelled []string
	for _, node := range named.Objargs {
		t, err := declaredType(s, node.GetTypeName())
		if err != nil {
			return nil, err
		}
		args, oids, spelled = append(args, t), append(oids, t.OID), append(spelled, t.String())
	}
	signature := written(name) + "(" + strings.Join(spelled, ", ") + ")"
	for _, r := range s.Catalog.RoutinesNamed(name.Schemaname, name.Relname) {
		switch {
		case !slices.Equal(r.InputTypes(), oids) && !slices.Equal(s.Catalog.DescribeRoutine(r).Args, args):
		case slices.Contains(routineKinds[as], r.Kind):
			return r, nil
		case as == pg.ObjectType_OBJECT_AGGREGATE:
			return nil, pgerr.New(pgerr.WrongObjectType, "function %s is not an aggregate", signature)
		default:
			return nil, pgerr.New(pgerr.WrongObjectType, "%s is not a %s", signature, noun)
		}
	}
	if cmp.Or(name.Schemaname, "pg_catalog") == "pg_catalog" && s.Planner.Functions.Exact(name.Relname, args...) != nil {
		return nil, pgerr.Unsupported("%s of a built-in function", s.tag)
	}
	return nil, pgerr.New(pgerr.UndefinedFunction, "%s %s does not exist", strings.Replace(noun, "routine", "function", 1), signature)
}

// onlyRoutine finds a routine by its name alone.
func onlyRoutine(s *Command, as pg.ObjectType, name *pg.RangeVar) (found *catalog.Routine, _ error) {
	noun := strings.ToLower(objectName(as))
	for _, r := range s.Catalog.RoutinesNamed(name.Schemaname, name.Relname) {
		switch {
		case !slices.Contains(routineKinds[as], r.Kind):
		case found == nil:
			found = r
		case !slices.Equal(found.InputTypes(), r.InputTypes()):
			return nil, pgerr.New(pgerr.AmbiguousFunction, `%s name "%s" is not unique`, noun, written(name)).
				WithHint("Specify the argument list to select the %s unambiguously.", noun)
		}
	}
	if found == nil {
		return nil, pgerr.New(pgerr.UndefinedFunction, `could not find a %s named "%s"`,
			strings.Replace(noun, "routine", "function", 1), written(name))
	}
	return found, nil
}

// lockRoutine returns catalog.ErrStale if the routine has changed before it could be locked.
func lockRoutine(s *Command, r *catalog.Routine, mode lock.Mode) error {
	if err := s.lock(s.session().ObjectLock(r.OID), mode); err != nil {
		return err
	}
	if catalog.Get[*catalog.Routine](s.Catalog, r.OID) != r {
		return catalog.ErrStale
	}
	return nil
}

func alterRoutine(s *Command, as pg.ObjectType, named *pg.ObjectWithArgs, change func(*catalog.Routine) error) error {
	r, err := findRoutine(s, as, named)
	if err != nil {
		return err
	}
	if err := lockRoutine(s, r, lock.ShareUpdateExclusive); err != nil {
		return err
	}
	r = r.Clone()
	if err := change(r); err != nil {
		return err
	}
	s.session().Put(s.Txn, r, r.Temporary)
	s.refresh()
	return nil
}

func isAnAggregate(r *catalog.Routine) *pgerr.Error {
	return pgerr.New(pgerr.WrongObjectType, `"%s" is an aggregate function`, r.Name)
}

func alterRoutineOptions(s *Command, stmt *pg.AlterFunctionStmt) error {
	return alterRoutine(s, stmt.Objtype, stmt.Func, func(r *catalog.Routine) error {
		if r.Kind == catalog.Aggregate {
			return isAnAggregate(r)
		}
		_, err := setRoutineOptions(s, r, stmt.Actions)
		return err
	})
}

// moveRoutine gives a routine another schema or name. What is empty stays.
func moveRoutine(s *Command, as pg.ObjectType, named *pg.Node, schemaName, name string) error {
	return alterRoutine(s, as, named.GetObjectWithArgs(), func(r *catalog.Routine) error {
		r.Name = cmp.Or(name, r.Name)
		if schemaName != "" {
			schema, err := s.schemaFor(&pg.RangeVar{Schemaname: schemaName, Relname: r.Name, Location: -1}, false)
			switch {
			case err != nil || schema.OID == r.Schema:
				return err
			case schema.Temporary || r.Temporary:
				return pgerr.New(pgerr.FeatureNotSupported, "cannot move objects into or out of temporary schemas")
			}
			r.Schema = schema.OID
		}
		other, err := namesake(s, r)
		if other != nil {
			return pgerr.New(pgerr.DuplicateFunction, `function %s already exists in schema "%s"`,
				s.Catalog.Signature(other), s.Catalog.Schema(r.Schema).Name)
		}
		return err
	})
}

func dropRoutines(s *Command, stmt *pg.DropStmt) error {
	var doomed []object
	for _, node := range stmt.Objects {
		r, err := findRoutine(s, stmt.RemoveType, node.GetObjectWithArgs())
		missing := pgerr.Is(err, pgerr.UndefinedFunction) || pgerr.Is(err, pgerr.UndefinedObject) ||
			pgerr.Is(err, pgerr.InvalidSchemaName)
		switch {
		case missing && stmt.MissingOk:
			message := pgerr.From(err).Message
			if before, name, bare := strings.Cut(message, ` named "`); bare {
				message = before[strings.LastIndexByte(before, ' ')+1:] + " " + strings.TrimSuffix(name, `"`) + "() does not exist"
			}
			s.notice(pgerr.SuccessfulCompletion, "%s, skipping", message)
			continue
		case err != nil:
			return err
		case r.Extension != "":
			return pgerr.New(pgerr.DependentObjectsStillExist, "cannot drop %s because extension %s requires it", r.Describe(s.Catalog), r.Extension)
		case r.Kind == catalog.Aggregate && stmt.RemoveType == pg.ObjectType_OBJECT_FUNCTION:
			return isAnAggregate(r).WithHint("Use DROP AGGREGATE to drop aggregate functions.")
		}
		if err := lockRoutine(s, r, lock.AccessExclusive); err != nil {
			return err
		}
		doomed = append(doomed, object{kind: standaloneKind, oid: r.OID})
	}
	return dropObjects(s, doomed, modeOf(stmt.Behavior))
}
