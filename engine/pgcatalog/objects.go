package pgcatalog

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/charset"
	"github.com/orieldb/oriel/sql/types"
)

// pageBytes is the unit of pg_class.relpages.
const pageBytes = 8192

// ownDescriptions describes the system relations as the catalog describes users' relations.
var ownDescriptions = sync.OnceValue(func() (list []*catalog.Relation) {
	for _, r := range system().all {
		described := &catalog.Relation{
			OID: r.OID, Name: r.Name, Kind: r.shownAs, LastColumn: len(r.Columns),
			Schema: either(r.Schema == catalogSchema, catalog.CatalogSchema, catalog.InformationSchema),
		}
		for _, c := range r.Columns {
			described.Columns = append(described.Columns, catalog.Column{ID: c.ID, Name: c.Name, TypeOID: c.Type.OID, Mod: c.Mod})
		}
		list = append(list, described)
	}
	return list
})

// relations yields the users' relations and then the system's: those of some kinds, or else all.
func (s *Snapshot) relations(kinds ...plan.RelationKind) iter.Seq[*catalog.Relation] {
	return func(yield func(*catalog.Relation) bool) {
		for _, r := range slices.Concat(s.catalog.Relations(), ownDescriptions()) {
			if (len(kinds) == 0 || slices.Contains(kinds, r.Kind)) && !yield(r) {
				return
			}
		}
	}
}

// relation returns the relation with an OID, or else the index with it and its table.
func (s *Snapshot) relation(oid types.OID) (*catalog.Relation, *catalog.Index) {
	if r := s.catalog.ByOID(oid); r != nil {
		return r, r.Index(oid)
	}
	if i := slices.IndexFunc(ownDescriptions(), func(r *catalog.Relation) bool { return r.OID == oid }); i >= 0 {
		return ownDescriptions()[i], nil
	}
	return nil, nil
}

func (s *Snapshot) indexes() iter.Seq2[*catalog.Relation, *catalog.Index] {
	return members(s, func(r *catalog.Relation) []catalog.Index { return r.Indexes })
}

func (s *Snapshot) constraints() iter.Seq2[*catalog.Relation, *catalog.Constraint] {
	return members(s, func(r *catalog.Relation) []catalog.Constraint { return r.Constraints })
}

func (s *Snapshot) columns() iter.Seq2[*catalog.Relation, *catalog.Column] {
	return members(s, func(r *catalog.Relation) []catalog.Column { return r.Columns })
}

func members[T any](s *Snapshot, of func(*catalog.Relation) []T) iter.Seq2[*catalog.Relation, *T] {
	return func(yield func(*catalog.Relation, *T) bool) {
		for r := range s.relations() {
			for i := range of(r) {
				if !yield(r, &of(r)[i]) {
					return
				}
			}
		}
	}
}

func (s *Snapshot) schemaOf(r *catalog.Relation) string { return s.catalog.Schema(r.Schema).Name }

func isSystem(r *catalog.Relation) bool { return r.OID < catalog.FirstUserOID }

func notNull(r *catalog.Relation, c *catalog.Column) bool {
	if isSystem(r) {
		return system().byOID[r.OID].Columns[c.ID-1].NotNull
	}
	return r.NotNull(c.ID) != nil || r.Kind == plan.Sequence
}

func (s *Snapshot) fillDatabases(w *rowWriter) {
	for _, d := range s.catalog.Databases() {
		w.add(databaseLocale(d), row{
			"oid": d.OID, "datname": d.Name, "datdba": s.owner(d), "datacl": s.acl(d), "encoding": charset.UTF8.ID, "datallowconn": true,
			"datconnlimit": -1, "dattablespace": defaultTablespaceOID,
		})
	}
}

func (s *Snapshot) fillNamespaces(w *rowWriter) {
	for _, schema := range s.catalog.Schemas() {
		w.add(row{"oid": schema.OID, "nspname": schema.Name, "nspowner": s.owner(schema), "nspacl": when(!schema.System(), s.acl(schema))})
	}
}

// hasTriggers is true where PostgreSQL has triggers of its own. Only then does psql look for
// foreign keys.
func (s *Snapshot) hasTriggers(r *catalog.Relation) bool {
	return len(s.catalog.Referrers(r.OID)) > 0 || slices.ContainsFunc(r.Constraints, func(c catalog.Constraint) bool { return c.References != nil })
}

func (s *Snapshot) fillClasses(w *rowWriter) {
	for r := range s.relations() {
		shared := row{"relnamespace": r.Schema, "relowner": s.owner(r), "relpersistence": either(r.Temporary, "t", either(r.Unlogged, "u", "p"))}
		stats, checks := s.view.Stats(r.Storage()), 0
		for _, c := range r.Constraints {
			checks += either(c.Kind == catalog.Check, 1, 0)
		}
		w.add(shared, s.partitionClass(r), row{
			"oid": r.OID, "relname": r.Name, "relkind": relationKind(r), "relam": when(r.Stored(), heapOID), "relfilenode": when(r.Kind != plan.View, r.OID),
			"relpages": (stats.Bytes + pageBytes - 1) / pageBytes, "reltuples": either(r.Stored() && !isSystem(r), float64(float32(stats.Rows)), -1),
			"relhasindex": len(r.Indexes) > 0, "relnatts": r.LastColumn, "relchecks": checks, "relhasrules": r.Definition != nil,
			"relhastriggers": s.hasTriggers(r), "relispopulated": !r.Unpopulated, "relreplident": either((r.Stored() || r.PartitionKey != nil) && !isSystem(r), cmp.Or(r.ReplicaIdentity, "d"), "n"),
			"reloptions": when(len(r.Options) > 0, r.Options), "relacl": s.acl(r), "reltype": rowTypeOID(r),
		})
		for _, index := range r.Indexes {
			w.add(shared, row{
				"oid": index.OID, "relname": index.Name, "relkind": indexKind(r), "relam": accessMethods[index.Method], "relfilenode": index.OID,
				"reltuples": float64(float32(stats.Rows)), "relnatts": len(index.Keys) + len(index.Include), "relispopulated": true,
				"relispartition": index.Parent != 0, "relhassubclass": len(s.catalog.PartitionsOf(r)) > 0,
				"relreplident": "n", "reloptions": when(len(index.Options) > 0, index.Options),
			})
		}
	}
}

func attribute(relation types.OID, number int, name string, t *types.Type, mod types.Mod) row {
	byValue, align, storage := layout(t)
	return row{
		"attrelid": relation, "attnum": number, "attname": name, "atttypid": t, "atttypmod": int(mod), "attlen": int(t.Size),
		"attndims": either(t.Elem != nil, 1, 0), "attbyval": byValue, "attalign": align, "attstorage": storage, "attislocal": true,
	}
}

func (s *Snapshot) fillAttributes(w *rowWriter) {
	for r := range s.relations() {
		for id := 1; id <= r.LastColumn; id++ {
			c := r.Column(id)
			if c == nil {
				w.add(row{
					"attrelid": r.OID, "attnum": id, "attname": fmt.Sprintf("........pg.dropped.%d........", id), "atttypmod": -1,
					"attalign": "i", "attstorage": "p", "attisdropped": true, "attislocal": true,
				})
				continue
			}
			values := attribute(r.OID, id, c.Name, s.catalog.ColumnType(c), c.Mod)
			values["attacl"] = s.aclItems(s.catalog.RightsOf(r).Columns[id])
			if r.Bound != nil {
				values["attislocal"], values["attinhcount"] = false, 1
			}
			if c.Storage != "" {
				values["attstorage"] = c.Storage
			}
			if c.StatisticsTarget != nil {
				values["attstattarget"] = *c.StatisticsTarget
			}
			w.add(values, row{
				"attcompression": c.Compression,
				"attnotnull":     notNull(r, c), "atthasdef": c.Default != nil || c.Generated != nil, "attidentity": letter(c.Identity),
				"attgenerated": when(c.Generated != nil, "s"), "attcollation": collationOf(s.catalog.ColumnType(c), c.Collation),
			})
		}
	}
	for r, index := range s.indexes() {
		for i, key := range allKeys(r, index) {
			t, mod := s.catalog.TypeByOID(key.TypeOID), types.NoMod
			if c := r.Column(key.Column); c != nil {
				mod = c.Mod
			}
			w.add(attribute(index.OID, i+1, key.Name, t, mod), row{"attcollation": s.keyCollation(r, key)})
		}
	}
}

// allKeys returns the keys of an index, and then its included columns.
func allKeys(r *catalog.Relation, index *catalog.Index) []catalog.IndexKey {
	keys := slices.Clone(index.Keys)
	for _, id := range index.Include {
		keys = append(keys, catalog.IndexKey{Column: id, Name: r.Column(id).Name, TypeOID: r.Column(id).TypeOID})
	}
	return keys
}

// expressionOf returns a column's default, or what it is generated from, or nil.
func expressionOf(c *catalog.Column) *plan.StoredSQL {
	return either(c.Default != nil, c.Default, c.Generated)
}

func (s *Snapshot) fillDefaults(w *rowWriter) {
	for r, c := range s.columns() {
		if expressionOf(c) != nil {
			w.add(row{"oid": c.DefaultOID, "adrelid": r.OID, "adnum": c.ID, "adbin": tree{Column: c.ID}.String()})
		}
	}
}

func (s *Snapshot) fillIndexes(w *rowWriter) {
	const descending, nullsFirst = 1, 2
	for r, index := range s.indexes() {
		var columns, options []int
		var classes, keyCollations []types.OID
		var expressions []*plan.StoredSQL
		for _, key := range index.Keys {
			t := s.catalog.TypeByOID(key.TypeOID)
			columns, classes = append(columns, key.Column), append(classes, opclassOf(t))
			options = append(options, either(key.Descending, descending, 0)|either(key.NullsFirst, nullsFirst, 0))
			keyCollations = append(keyCollations, s.keyCollation(r, key))
			if key.Expr != nil {
				expressions = append(expressions, key.Expr)
			}
		}
		constraint := r.ConstraintOf(index.OID)
		w.add(row{
			"indisreplident": r.ReplicaIndex == index.OID,
			"indexrelid":     index.OID, "indrelid": r.OID, "indnatts": len(index.Keys) + len(index.Include), "indnkeyatts": len(index.Keys),
			"indisunique": index.Unique, "indnullsnotdistinct": index.NullsEqual, "indisprimary": constraint != nil && constraint.Kind == catalog.PrimaryKey,
			"indimmediate": true, "indisclustered": index.Clustered, "indisvalid": !index.Incomplete, "indisready": true, "indislive": true,
			"indkey": append(columns, index.Include...), "indcollation": keyCollations, "indclass": classes, "indoption": options,
			"indexprs": nodeTree(expressions...), "indpred": nodeTree(index.Predicate),
		})
	}
}

func (s *Snapshot) fillConstraints(w *rowWriter) {
	s.fillDomainConstraints(w)
	for r, c := range s.constraints() {
		reference := row{"confupdtype": " ", "confdeltype": " ", "confmatchtype": " "}
		if to := c.References; to != nil {
			reference = row{
				"confrelid": to.Table, "confkey": to.Columns, "confupdtype": string(to.OnUpdate), "confdeltype": string(to.OnDelete),
				"confmatchtype": either(to.MatchFull, "f", "s"), "confdelsetcols": when(len(to.DeleteSets) > 0, to.DeleteSets),
				"condeferrable": to.Deferrable, "condeferred": to.Deferred,
			}
		}
		w.add(reference, row{
			"oid": c.OID, "conname": c.Name, "connamespace": r.Schema, "contype": string(c.Kind), "conenforced": true, "convalidated": !c.NotValid,
			"conrelid": r.OID, "conindid": c.Index, "connoinherit": c.NoInherit || c.Index != 0 && r.PartitionKey == nil && c.Parent == 0,
			"conislocal": c.Parent == 0, "coninhcount": either(c.Parent != 0, 1, 0), "conparentid": when(c.Index != 0, c.Parent),
			"conkey": when(len(c.Columns) > 0, c.Columns), "conbin": nodeTree(c.Condition),
		})
	}
}

func (s *Snapshot) fillSequences(w *rowWriter) {
	for r := range s.relations(plan.Sequence) {
		q := r.Sequence
		w.add(row{
			"seqrelid": r.OID, "seqtypid": q.TypeOID, "seqstart": q.Start, "seqincrement": q.Increment,
			"seqmax": q.Max, "seqmin": q.Min, "seqcache": q.Cache, "seqcycle": q.Cycle,
		})
	}
}

func (s *Snapshot) fillRules(w *rowWriter) {
	for r := range s.relations() {
		if r.Definition != nil {
			w.add(row{"oid": r.RuleOID, "rulename": "_RETURN", "ev_class": r.OID, "ev_type": "1", "ev_enabled": "O", "is_instead": true, "ev_qual": "<>", "ev_action": "<>"})
		}
	}
}

// description is a comment on an object of some catalog relation, or on one of its columns.
type description struct {
	class  string
	oid    types.OID
	column int
}

func (s *Snapshot) eachDescription(visit func(on description, text string)) {
	offer := func(class string, oid types.OID, column int, text string) {
		if text != "" {
			visit(description{class, oid, column}, text)
		}
	}
	for _, schema := range s.catalog.Schemas() {
		offer("pg_namespace", schema.OID, 0, schema.Comment)
	}
	for _, r := range catalog.All[*catalog.Routine](s.catalog) {
		offer(either(r.Extension == "", "pg_proc", "pg_extension"), r.OID, 0, r.Comment)
	}
	for _, sub := range catalog.All[*catalog.Subscription](s.catalog) {
		offer("pg_subscription", sub.OID, 0, sub.Comment)
	}
	for _, stats := range catalog.All[*catalog.Statistics](s.catalog) {
		offer("pg_statistic_ext", stats.OID, 0, stats.Comment)
	}
	for _, t := range s.userTypes() {
		if t.Kind == catalog.Installed {
			offer("pg_extension", extensionOID(t), 0, t.Comment)
		} else {
			offer("pg_type", t.OID, 0, t.Comment)
		}
		for _, c := range t.Constraints {
			offer("pg_constraint", c.OID, 0, c.Comment)
		}
	}
	for _, r := range s.catalog.Relations() {
		if r.Kind == plan.CompositeType {
			offer("pg_type", rowTypeOID(r), 0, r.Comment)
		} else {
			offer("pg_class", r.OID, 0, r.Comment)
		}
		for _, c := range r.Columns {
			offer("pg_class", r.OID, c.ID, c.Comment)
		}
		for _, index := range r.Indexes {
			offer("pg_class", index.OID, 0, index.Comment)
		}
		for _, c := range r.Constraints {
			offer("pg_constraint", c.OID, 0, c.Comment)
		}
	}
}

func (s *Snapshot) fillDescriptions(w *rowWriter) {
	s.eachDescription(func(on description, text string) {
		w.add(row{"objoid": on.oid, "classoid": classOID(on.class), "objsubid": on.column, "description": text})
	})
}

func (s *Snapshot) fillDatabaseDescriptions(w *rowWriter) {
	for _, r := range s.catalog.Roles() {
		if r.Comment != "" {
			w.add(row{"objoid": r.OID, "classoid": classOID("pg_authid"), "description": r.Comment})
		}
	}
	for _, d := range s.catalog.Databases() {
		if d.Comment != "" {
			w.add(row{"objoid": d.OID, "classoid": classOID("pg_database"), "description": d.Comment})
		}
	}
}
