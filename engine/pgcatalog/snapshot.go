package pgcatalog

import (
	"sync"
	"time"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/engine/dml"
	"github.com/orieldb/oriel/engine/replica"
	"github.com/orieldb/oriel/engine/settings"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/tablescan"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Session is what a statement can learn of, and do to, its session and the server.
// The statement's workers may call it at once.
type Session interface {
	Planner() *planner.Planner
	Tables() *dml.Access
	Settings() settings.State
	Set(name, value string, local bool) error
	Statements() []PreparedStatement
	Cursors() []Cursor

	// Activity describes this session, and Activities all.
	Activity() Activity
	Activities() []Activity
	SessionRole() types.OID
	// Signal cancels a session's statement, or ends the session. It reports whether there is one.
	Signal(id uint32, terminate bool) bool
	Server() Server
	Follower(subscription types.OID) replica.Status
	// Warn sends the client a warning.
	Warn(*pgerr.Error)
}

// Server describes the running server.
type Server struct {
	Version string
	Started time.Time
}

// Snapshot is the system catalog as one statement sees it. It is safe for concurrent use.
type Snapshot struct {
	session Session
	catalog *catalog.Catalog
	view    *kv.View

	// contents keeps each relation that was read, as a correlated subquery reads it again and again.
	mu       sync.Mutex
	contents map[types.OID]*rowWriter
	// locking admits one worker at a time to the transaction's locks.
	locking sync.Mutex
}

// New returns the system catalog over a view, and the catalog in it.
func New(session Session, objects *catalog.Catalog, view *kv.View) *Snapshot {
	return &Snapshot{session: session, catalog: objects, view: view}
}

// Source returns the rows of a system relation.
func (s *Snapshot) Source(table *plan.Table) tablescan.Source {
	return tablescan.Computed(func(ordinals []int) (*flow.Source, error) {
		all := s.read(system().byOID[table.OID])
		chosen := &vector.Batch{Rows: all.batch.Rows}
		for _, ordinal := range ordinals {
			chosen.Columns = append(chosen.Columns, all.batch.Columns[ordinal])
		}
		return flow.OfBatches(chosen), all.err
	})
}

func (s *Snapshot) read(r *systemRelation) *rowWriter {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.contents == nil {
		s.contents = map[types.OID]*rowWriter{}
	}
	w := s.contents[r.OID]
	if w == nil {
		w = newRowWriter(r)
		if fill := s.filler(r.Name); fill != nil {
			fill(w)
		}
		s.contents[r.OID] = w
	}
	return w
}

// filler returns what writes the rows of a relation, or nil if it has none.
func (s *Snapshot) filler(name string) func(*rowWriter) {
	if fill := s.monitoringFiller(name); fill != nil {
		return fill
	}
	return map[string]func(*rowWriter){
		"pg_aggregate": s.fillAggregates, "pg_am": s.fillAccessMethods, "pg_cast": s.fillCasts, "pg_collation": s.fillCollations,
		"pg_language": s.fillLanguages, "pg_opclass": s.fillOperatorClasses, "pg_operator": s.fillOperators,
		"pg_proc": s.fillProcedures, "pg_tablespace": s.fillTablespaces, "pg_type": s.fillTypes,

		"pg_enum": s.fillEnums, "pg_extension": s.fillExtensions, "pg_range": s.fillRanges,
		"attributes": s.standardAttributes, "character_sets": s.standardCharacterSets, "collations": s.standardCollations,
		"column_domain_usage": s.standardDomainColumns, "column_udt_usage": s.standardColumnTypes,
		"domain_constraints": s.standardDomainConstraints, "domains": s.standardDomains,
		"user_defined_types": s.standardUserTypes,

		"pg_attrdef": s.fillDefaults, "pg_attribute": s.fillAttributes, "pg_class": s.fillClasses, "pg_constraint": s.fillConstraints,
		"pg_database": s.fillDatabases, "pg_depend": s.fillDependencies, "pg_description": s.fillDescriptions,
		"pg_index": s.fillIndexes, "pg_namespace": s.fillNamespaces, "pg_rewrite": s.fillRules, "pg_sequence": s.fillSequences,
		"pg_inherits": s.fillInherits, "pg_partitioned_table": s.fillPartitionedTables,
		"pg_shdescription": s.fillDatabaseDescriptions, "pg_statistic_ext": s.fillStatisticsObjects,
		"pg_subscription": s.fillSubscriptions, "pg_subscription_rel": s.fillSubscriptionTables,

		"pg_indexes": s.listIndexes, "pg_matviews": s.listMaterializedViews, "pg_sequences": s.listSequences,
		"pg_stats":  s.listStatistics,
		"pg_tables": s.listTables, "pg_views": s.listViews,

		"pg_authid": s.fillAuthentication, "pg_auth_members": s.fillMemberships, "pg_db_role_setting": s.fillRoleSettings,
		"pg_default_acl": s.fillDefaultGrants,
		"pg_cursors":     s.fillCursors, "pg_prepared_statements": s.fillPreparedStatements, "pg_roles": s.fillRoles,
		"pg_settings": s.fillSettings, "pg_stat_activity": s.fillActivity, "pg_stat_progress_copy": s.fillCopyProgress,
		"pg_locks": s.fillLocks, "pg_timezone_names": s.fillTimeZones, "pg_user": s.fillUsers,

		"column_column_usage": s.standardGeneratedColumns, "view_column_usage": s.standardViewColumns,
		"check_constraints": s.standardChecks, "columns": s.standardColumns, "constraint_column_usage": s.standardConstraintColumns,
		"information_schema_catalog_name": s.standardCatalogName, "key_column_usage": s.standardKeyColumns,
		"referential_constraints": s.standardReferences, "schemata": s.standardSchemas, "sequences": s.standardSequences,
		"table_constraints": s.standardConstraints, "tables": s.standardTables, "view_table_usage": s.standardViewTables,
		"views": s.standardViews, "routines": s.standardRoutines, "parameters": s.standardParameters,
		"table_privileges": s.standardPrivileges, "role_table_grants": s.standardPrivileges,
	}[name]
}
