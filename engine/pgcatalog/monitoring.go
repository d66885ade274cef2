package pgcatalog

import (
	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
)

// These are the pg_stat and pg_statio views. They have a row for each object, with NULL for the counts
// that Oriel does not keep. The system relations are not stored, so the "sys" views are empty.

// monitoringFiller is filler for these views.
func (s *Snapshot) monitoringFiller(name string) func(*rowWriter) {
	switch name {
	case "pg_stat_all_tables", "pg_stat_user_tables":
		return s.listTableCounts
	case "pg_stat_all_indexes", "pg_stat_user_indexes":
		return s.listIndexCounts
	case "pg_statio_all_tables", "pg_statio_user_tables":
		return s.listNames(plan.OrdinaryTable, plan.MaterializedView)
	case "pg_statio_all_sequences", "pg_statio_user_sequences":
		return s.listNames(plan.Sequence)
	case "pg_statio_all_indexes", "pg_statio_user_indexes":
		return s.listIndexNames
	case "pg_stat_subscription":
		return s.listFollowers
	case "pg_stat_database":
		return s.listDatabaseCounts
	}
	return nil
}

func (r registry) addMonitoringFunctions() {
	r.stable("pg_stat_get_numscans", types.Int8, func(s *Snapshot, a arguments) (any, error) {
		if table, index := s.relation(a.oid(0)); table != nil && index == nil {
			return nil, nil
		}
		return s.view.IndexScans(kv.IndexID(a.oid(0))), nil
	}, types.Oid)
	for name, count := range map[string]func(kv.Stats) int{
		"pg_stat_get_live_tuples": func(stats kv.Stats) int { return stats.Rows },
		"pg_stat_get_dead_tuples": func(stats kv.Stats) int { return stats.DeletedRows },
	} {
		r.stable(name, types.Int8, func(s *Snapshot, a arguments) (any, error) {
			if table, index := s.relation(a.oid(0)); table != nil && index == nil {
				return count(s.view.Stats(table.Storage())), nil
			}
			return 0, nil
		}, types.Oid)
	}
	// No count is ever served from a snapshot of the counts.
	r.volatile("pg_stat_clear_snapshot", types.Void, constant(""))
}

func (s *Snapshot) monitored(r *catalog.Relation) row {
	return row{"relid": r.OID, "schemaname": s.schemaOf(r), "relname": r.Name}
}

func (s *Snapshot) listNames(kinds ...plan.RelationKind) func(*rowWriter) {
	return func(w *rowWriter) {
		for r := range s.relations(kinds...) {
			if system().byOID[r.OID] == nil {
				w.add(s.monitored(r))
			}
		}
	}
}

func (s *Snapshot) listTableCounts(w *rowWriter) {
	for _, r := range s.catalog.Relations() {
		if !r.Stored() {
			continue
		}
		var scans int64
		for _, index := range r.Indexes {
			scans += s.view.IndexScans(kv.IndexID(index.OID))
		}
		stats := s.view.Stats(r.Storage())
		w.add(s.monitored(r), row{
			"n_live_tup": stats.Rows, "n_dead_tup": stats.DeletedRows, "idx_scan": when(len(r.Indexes) > 0, scans),
		})
	}
}

func (s *Snapshot) listIndexNames(w *rowWriter) {
	for r, index := range s.indexes() {
		w.add(s.monitored(r), row{"indexrelid": index.OID, "indexrelname": index.Name})
	}
}

func (s *Snapshot) listIndexCounts(w *rowWriter) {
	for r, index := range s.indexes() {
		scans := s.view.IndexScans(kv.IndexID(index.OID))
		w.add(s.monitored(r), row{"indexrelid": index.OID, "indexrelname": index.Name, "idx_scan": scans})
	}
}

func (s *Snapshot) listDatabaseCounts(w *rowWriter) {
	sessions := map[string]int{}
	for _, a := range s.session.Activities() {
		sessions[a.Database]++
	}
	for _, d := range s.catalog.Databases() {
		w.add(row{"datid": d.OID, "datname": d.Name, "numbackends": sessions[d.Name]})
	}
}
