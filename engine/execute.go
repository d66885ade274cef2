package engine

import (
	"fmt"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/ddl"
	"github.com/orieldb/oriel/exec"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// result is what a statement has to say. All that it writes has been written.
type result struct {
	tag   commandTag
	shape Shape
	// rows is nil for a command.
	rows rowReader
}

func completed(tag string, err error) (result, error) { return result{tag: commandTag{text: tag}}, err }

// execute carries out a statement.
func (r *run) execute(statement *prepared) (_ result, err error) {
	defer func() { err = r.conceal(err) }()
	start := time.Now()
	if r.plan == nil {
		if err := r.analyze(statement); err != nil {
			return result{}, err
		}
	}
	if isPlannable(statement.node) {
		return r.executePlan(statement.shape)
	}
	s := r.session
	switch n := statement.node.GetNode().(type) {
	case nil:
		return result{}, nil
	case *pg.Node_TransactionStmt:
		return completed(s.controlTransaction(n.TransactionStmt))
	case *pg.Node_VariableSetStmt:
		return completed(s.set(n.VariableSetStmt))
	case *pg.Node_VariableShowStmt:
		shape, rows, err := s.show(n.VariableShowStmt.Name)
		return result{commandTag{text: "SHOW"}, shape, rows}, err
	case *pg.Node_PrepareStmt:
		return completed("PREPARE", r.prepareSQL(n.PrepareStmt))
	case *pg.Node_ExecuteStmt:
		target, err := r.follow(n.ExecuteStmt)
		if err != nil {
			return result{}, err
		}
		return r.execute(target)
	case *pg.Node_DeallocateStmt:
		return completed(s.deallocate(n.DeallocateStmt.Name))
	case *pg.Node_DeclareCursorStmt:
		return completed("DECLARE CURSOR", r.declare(n.DeclareCursorStmt))
	case *pg.Node_FetchStmt:
		return r.fetch(n.FetchStmt)
	case *pg.Node_ClosePortalStmt:
		return completed(r.closeCursor(n.ClosePortalStmt.Portalname))
	case *pg.Node_DiscardStmt:
		return completed(r.discard(n.DiscardStmt.Target))
	case *pg.Node_ExplainStmt:
		return r.explain(n.ExplainStmt, time.Since(start))
	case *pg.Node_CopyStmt:
		count, err := r.copy(n.CopyStmt)
		return completed(fmt.Sprint("COPY ", count), err)
	case *pg.Node_CallStmt:
		return r.callProcedure(statement.shape)
	case *pg.Node_DoStmt:
		return completed("DO", r.do(n.DoStmt))
	case *pg.Node_UnlistenStmt: // There is no LISTEN for it to undo. Pools send it.
		return completed("UNLISTEN", nil)
	case *pg.Node_CheckPointStmt: // Each commit is on disk already.
		return completed("CHECKPOINT", nil)
	}
	return completed(r.define(statement.node))
}

func (r *run) executePlan(shape Shape) (result, error) {
	tag := commandTag{r.plan.Command, true}
	if tag.text == "INSERT" {
		tag.text = "INSERT 0" // The 0 was once an OID.
	}
	if !r.plan.Writes {
		rows, err := r.executor().OpenToPass(r.plan.Root)
		if err != nil {
			return result{}, err
		}
		return result{tag, shape, &stream{source: rows}}, nil
	}
	if !shape.ReturnsRows {
		count, err := r.exhaust(r.executor(), discard)
		return completed(tag.with(count), err)
	}
	// Rows are shown only once the write is known to be good, and it is whole however few are fetched.
	stored := r.session.engine.newStoredRows()
	if _, err := r.exhaust(r.executor(), stored.add); err != nil {
		stored.close()
		return result{}, err
	}
	return result{tag, shape, stored}, nil
}

// exhaust runs the plan to its end, and returns the number of its rows.
func (r *run) exhaust(executor *exec.Executor, emit flow.Emit) (count int64, err error) {
	if err := r.refuseWrites(); err != nil {
		return 0, err
	}
	if err := r.data.LockTables(executor.Context(), r.plan.Root); err != nil {
		return 0, err
	}
	rows, err := executor.Open(r.plan.Root)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	err = rows.Each(func(b *vector.Batch) error {
		if err := r.query.Err(); err != nil {
			return err
		}
		count += int64(b.Rows)
		return emit(b)
	})
	if err != nil {
		return 0, err
	}
	return count, r.data.Finish(executor.Context())
}

func errReadOnly(command string) error {
	return pgerr.New(pgerr.ReadOnlySQLTransaction, "cannot execute %s in a read-only transaction", command)
}

// refuseWrites lets a read-only transaction write to temporary tables only.
func (r *run) refuseWrites() (err error) {
	if r.settings.ReadOnly() {
		plan.EachNode(r.plan.Root, func(node plan.Node) {
			if modify, ok := node.(*plan.Modify); ok && !modify.Table.Temporary {
				err = errReadOnly(r.plan.Command)
			} else if lock, ok := node.(*plan.Lock); ok && !lock.Table.Temporary {
				err = errReadOnly("SELECT " + lock.Strength.String())
			}
		})
	}
	return err
}

// discard runs DISCARD, and returns the command tag.
func (r *run) discard(mode pg.DiscardMode) (string, error) {
	s, all := r.session, mode == pg.DiscardMode_DISCARD_ALL
	if all {
		if r.inBlock() {
			return "", errInsideBlock("DISCARD ALL")
		}
		_, _ = r.closeCursor("")
		_, _ = s.deallocate("")
		s.settings.SetIdentity(s.settings.Initial, false)
		s.settings.ResetAll()
		s.locks.UnholdAll()
		s.txn.commitsAtOnce = true
	}
	if all || mode == pg.DiscardMode_DISCARD_SEQUENCES {
		s.database.Sequences.Reset()
	}
	tag := strings.ReplaceAll(mode.String(), "_", " ")
	if all || mode == pg.DiscardMode_DISCARD_TEMP {
		return tag, ddl.DiscardTemp(r.definer())
	}
	return tag, nil
}
