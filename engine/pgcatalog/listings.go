package pgcatalog

import (
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/privilege"
)

// These are the views of pg_catalog that list objects by name.

func (s *Snapshot) listTables(w *rowWriter) {
	for r := range s.relations(plan.OrdinaryTable) {
		w.add(row{
			"schemaname": s.schemaOf(r), "tablename": r.Name, "tableowner": s.ownerName(r), "hasindexes": len(r.Indexes) > 0,
			"hasrules": false, "hastriggers": s.hasTriggers(r), "rowsecurity": false,
		})
	}
}

func (s *Snapshot) listViews(w *rowWriter) {
	for r := range s.relations(plan.View) {
		w.add(row{"schemaname": s.schemaOf(r), "viewname": r.Name, "viewowner": s.ownerName(r), "definition": w.text(s.viewDefinition(r, false))})
	}
}

func (s *Snapshot) listMaterializedViews(w *rowWriter) {
	for r := range s.relations(plan.MaterializedView) {
		w.add(row{
			"schemaname": s.schemaOf(r), "matviewname": r.Name, "matviewowner": s.ownerName(r), "hasindexes": len(r.Indexes) > 0,
			"ispopulated": !r.Unpopulated, "definition": w.text(s.viewDefinition(r, false)),
		})
	}
}

func (s *Snapshot) listIndexes(w *rowWriter) {
	for r, index := range s.indexes() {
		w.add(row{"schemaname": s.schemaOf(r), "tablename": r.Name, "indexname": index.Name, "indexdef": w.text(s.printer(r, false).index(index))})
	}
}

func (s *Snapshot) listSequences(w *rowWriter) {
	for r := range s.relations(plan.Sequence) {
		q := r.Sequence
		position := s.catalog.Session.Store().Position(&q.Sequence)
		w.add(row{
			"schemaname": s.schemaOf(r), "sequencename": r.Name, "sequenceowner": s.ownerName(r), "data_type": q.TypeOID, "start_value": q.Start,
			"min_value": q.Min, "max_value": q.Max, "increment_by": q.Increment, "cycle": q.Cycle, "cache_size": q.Cache,
			"last_value": when(position.Called && s.may(r, privilege.Select|privilege.Usage), position.Last),
		})
	}
}
