package engine

import (
	"regexp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/ddl"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
)

// definer returns r as DDL needs it.
func (r *run) definer() *ddl.Command {
	s, executor := r.session, r.executor()
	r.planner.FixedParams = true
	return &ddl.Command{
		Tables: r.data, Source: r.statement.syntax, Params: r.statement.params, Planner: r.planner, Context: executor.Context(),
		SessionRole: s.sessionRole(r.settings), ActAs: s.actAs, InBlock: r.inBlock(), InUse: r.readElsewhere,
		Setting: s.routines.Setting, Settle: s.settle, HoldFollower: s.holdFollower,
		Open: func(query *plan.Plan) (*flow.Source, error) { return r.executor().Open(query.Root) },
		Notice: func(notice *pgerr.Error) {
			if notice.Code == pgerr.Warning || notice.Code == pgerr.NoActiveSQLTransaction {
				s.notify(notice, Warning)
			} else {
				s.notify(notice, Notice)
			}
		},
	}
}

// define runs DDL, and returns the command tag.
func (r *run) define(node *pg.Node) (string, error) {
	if create := node.GetCreateTableAsStmt(); create.GetQuery().GetExecuteStmt() != nil {
		return r.createFromPrepared(create)
	}
	if !ddl.Handles(node) {
		return "", pgerr.Unsupported("%s", commandName(node))
	}
	command := r.definer()
	tag, err := ddl.Run(command)
	r.txn.commitsAtOnce = r.txn.commitsAtOnce || command.CommitsAtOnce
	return tag, err
}

// createFromPrepared runs CREATE TABLE AS EXECUTE, as if the prepared query stood in its place.
func (r *run) createFromPrepared(create *pg.CreateTableAsStmt) (string, error) {
	target, err := r.follow(create.Query.GetExecuteStmt())
	if err != nil {
		return "", err
	}
	if target.node.GetSelectStmt() == nil {
		return "", pgerr.New(pgerr.WrongObjectType, "prepared statement is not a SELECT")
	}
	source := *target.syntax
	source.Node = &pg.Node{Node: &pg.Node_CreateTableAsStmt{CreateTableAsStmt: &pg.CreateTableAsStmt{
		Query: target.node, Into: create.Into, Objtype: create.Objtype, IfNotExists: create.IfNotExists,
	}}}
	statement := r.definer()
	statement.Source = &source
	tag, err := ddl.Run(statement)
	if create.Into.SkipData { // PostgreSQL runs the prepared query all the same, for no rows.
		tag = "SELECT 0"
	}
	return tag, err
}

// commitStore does the work that was put off until the commit, and makes the writes durable.
func (s *Session) commitStore() error {
	if ddl.HasCommitWork(s.database, &s.txn.deferred) {
		r := s.newRun(new(prepared), nil)
		err := r.conceal(ddl.BeforeCommit(r.definer()))
		r.close()
		if err != nil {
			return err
		}
	}
	return s.txn.store.Commit()
}

// commandNames holds the statements that their node's name does not spell.
var commandNames = map[string]string{
	"CreateTrig": "CREATE TRIGGER", "Rule": "CREATE RULE", "CreateFdw": "CREATE FOREIGN DATA WRAPPER",
	"CreateEnum": "CREATE TYPE", "CreateRange": "CREATE TYPE", "CompositeType": "CREATE TYPE", "AlterEnum": "ALTER TYPE",
	"CreateTableSpace": "CREATE TABLESPACE",
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// commandName returns the keywords by which to refuse a statement.
func commandName(node *pg.Node) string {
	if define := node.GetDefineStmt(); define != nil {
		return "CREATE " + strings.TrimPrefix(define.Kind.String(), "OBJECT_")
	}
	message := node.ProtoReflect()
	name := strings.TrimSuffix(string(message.WhichOneof(message.Descriptor().Oneofs().Get(0)).Message().Name()), "Stmt")
	if spelled, ok := commandNames[name]; ok {
		return spelled
	}
	return strings.ToUpper(wordStart.ReplaceAllString(name, "$1 $2"))
}
