package ddl

import (
	"errors"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/privilege"
)

func truncate(s *Command, stmt *pg.TruncateStmt) error {
	var tables []*catalog.Relation
	listed := func(r *catalog.Relation) bool {
		return slices.ContainsFunc(tables, func(table *catalog.Relation) bool { return table.OID == r.OID })
	}
	for _, node := range stmt.Relations {
		f, err := s.openWith(privilege.Truncate, node.GetRangeVar(), lock.AccessExclusive)
		if err != nil {
			return err
		}
		if wrong := f.mustBe(plan.OrdinaryTable); wrong != nil {
			return wrong
		}
		if f.PartitionKey != nil && !node.GetRangeVar().Inh {
			return pgerr.New(pgerr.WrongObjectType, "cannot truncate only a partitioned table").
				WithHint("Do not specify the ONLY keyword, or use TRUNCATE ONLY on the partitions directly.")
		}
		tree, err := lockTree(s, f.Relation, lock.AccessExclusive)
		if err != nil {
			return err
		}
		tables = append(tables, tree...)
	}
	for i := 0; i < len(tables) && !s.Tables.Replicating; i++ {
		for _, child := range s.Catalog.Referrers(tables[i].OID) {
			if listed(child) {
				continue
			}
			if modeOf(stmt.Behavior) == restrict {
				return pgerr.New(pgerr.FeatureNotSupported, "cannot truncate a table referenced in a foreign key constraint").
					WithDetail("Table \"%s\" references \"%s\".", child.Name, tables[i].Name).
					WithHint("Truncate table \"%s\" at the same time, or use TRUNCATE ... CASCADE.", child.Name)
			}
			if err := s.Catalog.Require(child, privilege.Truncate); err != nil {
				return err
			}
			if child, err := s.reopen(child.OID, lock.AccessExclusive); err != nil {
				return err
			} else if child != nil {
				s.notice(pgerr.SuccessfulCompletion, "truncate cascades to table \"%s\"", child.Name)
				tables = append(tables, child)
			}
		}
	}
	for _, r := range tables {
		if err := emptyTable(s, r, stmt.RestartSeqs); err != nil {
			return err
		}
	}
	return nil
}

func emptyTable(s *Command, r *catalog.Relation, restart bool) error {
	if err := checkSettled(s, r, "TRUNCATE"); err != nil {
		return err
	}
	if !s.Tables.Replicating {
		if err := s.Catalog.CheckNotFollowed(r); err != nil {
			return err
		}
	}
	if r.Stored() {
		if err := s.Txn.ResetTable(s.wait(), r.Storage(), r.StorageSchema()); err != nil {
			return err
		}
	}
	if !restart {
		return nil
	}
	owned, err := ownedSequences(s, r.OID)
	for _, sequence := range owned {
		if err := s.Catalog.RequireOwner(sequence); err != nil {
			return err
		}
		restartSequence(s, sequence.Sequence, kv.Position{Last: sequence.Sequence.Start})
		s.put(sequence)
	}
	return err
}

func lockTables(s *Command, stmt *pg.LockStmt) error {
	if !s.InBlock {
		return pgerr.New(pgerr.NoActiveSQLTransaction, "LOCK TABLE can only be used in transaction blocks")
	}
	wanted := privilege.Update | privilege.Delete | privilege.Truncate | privilege.Maintain
	if lock.Mode(stmt.Mode) <= lock.RowExclusive {
		wanted |= privilege.Insert
	}
	if lock.Mode(stmt.Mode) == lock.AccessShare {
		wanted |= privilege.Select
	}
	defer s.settleFor(func(r *catalog.Relation) error { return s.Catalog.Require(r, wanted) })()
	for _, node := range stmt.Relations {
		name := node.GetRangeVar()
		f, err := s.open(name, 0)
		if err != nil {
			return err
		}
		if f.kind() != plan.OrdinaryTable && f.kind() != plan.View {
			return f.unsuitable("cannot lock relation \"%s\"", f.name())
		}
		wait := s.wait()
		wait.Never = stmt.Nowait
		if err := lockThrough(s, wait, f.Relation, lock.Mode(stmt.Mode), wanted); errors.Is(err, lock.ErrBusy) {
			return pgerr.New(pgerr.LockNotAvailable, "could not obtain lock on relation \"%s\"", f.Name)
		} else if err != nil {
			return err
		}
		// The name may mean another table after a wait.
		s.refresh()
		if _, err := s.open(name, lock.Mode(stmt.Mode)); err != nil {
			return err
		}
	}
	return nil
}

// lockThrough locks a table, or a view and what it reads.
func lockThrough(s *Command, wait lock.Wait, r *catalog.Relation, mode lock.Mode, wanted privilege.Set) error {
	fresh, err := s.Txn.Lock(wait, s.session().ObjectLock(r.OID), mode)
	if err != nil || !fresh {
		return err
	}
	for _, partition := range s.Catalog.PartitionsOf(r) {
		if err := lockThrough(s, wait, partition, mode, wanted); err != nil {
			return err
		}
	}
	if r.Kind != plan.View {
		return nil
	}
	for _, bound := range r.Definition.Relations {
		if used := s.Catalog.ByOID(bound.OID); used != nil && used.Sequence == nil {
			need := &plan.Need{Table: s.Catalog.Describe(used), Privilege: wanted, Whole: true}
			if !s.Catalog.Describe(r).SecurityInvoker {
				need.Through = r.OID
			}
			if err := s.Catalog.Check(need); err != nil {
				return err
			}
			if err := lockThrough(s, wait, used, mode, wanted); err != nil {
				return err
			}
		}
	}
	return nil
}

var vacuumSwitches = []string{
	"analyze", "verbose", "skip_locked", "full", "freeze", "disable_page_skipping",
	"process_main", "process_toast", "truncate", "skip_database_stats", "only_database_stats",
}

// vacuum also serves ANALYZE.
func vacuum(s *Command, stmt *pg.VacuumStmt) error {
	err := checkCommandOptions(s.tag, stmt.Options, vacuumSwitches, "buffer_usage_limit", "index_cleanup", "parallel")
	if err != nil {
		return err
	}
	if stmt.IsVacuumcmd {
		if err := s.outsideBlock("VACUUM"); err != nil {
			return err
		}
	}
	defer s.settleFor(func(*catalog.Relation) error { return nil })()
	named := map[kv.TableID]bool{}
	for _, node := range stmt.Rels {
		target := node.GetVacuumRelation()
		if _, system := s.Catalog.Find(target.Relation.Schemaname, target.Relation.Relname); system != nil {
			continue
		}
		f, err := s.open(target.Relation, 0)
		if err != nil {
			return err
		}
		if !s.looksAfter(f.Relation) {
			s.notice(pgerr.Warning, `permission denied to %s "%s", skipping it`, strings.ToLower(s.tag), f.name())
			continue
		}
		for _, name := range parser.Names(target.VaCols) {
			if f.ColumnNamed(name) == nil {
				return noColumn(f.Relation, name)
			}
		}
		if f.index == nil && (f.Stored() || f.PartitionKey != nil) {
			for _, leaf := range s.Catalog.Leaves(f.Relation) {
				named[leaf.Storage()] = true
			}
		} else {
			s.notice(pgerr.Warning, "skipping \"%s\" --- cannot %s non-tables or special system tables", f.name(), strings.ToLower(s.tag))
		}
	}
	wanted := func(r *catalog.Relation) bool { return len(stmt.Rels) == 0 || named[r.Storage()] }
	if stmt.IsVacuumcmd {
		if err := vacuumAll(s, wanted); err != nil {
			return err
		}
	}
	isAnalyze := func(option *pg.Node) bool { return option.GetDefElem().Defname == "analyze" }
	if stmt.IsVacuumcmd && !slices.ContainsFunc(stmt.Options, isAnalyze) {
		return nil
	}
	return analyzeAll(s, wanted)
}

func analyzeAll(s *Command, wanted func(*catalog.Relation) bool) error {
	for _, r := range s.Catalog.Relations() {
		if !r.Stored() || !wanted(r) {
			continue
		}
		if err := s.Context.Err(); err != nil {
			return err
		}
		if err := s.Tables.View.Analyze(r.Storage(), r.StoredColumns()); err != nil {
			return err
		}
	}
	return nil
}

func vacuumAll(s *Command, wanted func(*catalog.Relation) bool) error {
	for _, r := range s.Catalog.Relations() {
		if r.Stored() && wanted(r) && s.looksAfter(r) {
			if err := s.Txn.Vacuum(s.Context.Context, r.Storage()); err != nil {
				return err
			}
		}
	}
	return nil
}

// looksAfter reports whether the role may vacuum a relation, as the owner of a database may all of its own.
func (s *Command) looksAfter(r *catalog.Relation) bool {
	return s.maintains(r) == nil || s.Catalog.Owns(s.Catalog.CurrentDatabase())
}
