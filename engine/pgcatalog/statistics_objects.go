package pgcatalog

import (
	"strings"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/types"
)

// This file shows the objects of CREATE STATISTICS.

func (s *Snapshot) fillStatisticsObjects(w *rowWriter) {
	for _, stats := range catalog.All[*catalog.Statistics](s.catalog) {
		var target any
		if stats.Target != nil {
			target = *stats.Target
		}
		w.add(row{
			"oid": stats.OID, "stxrelid": stats.Table, "stxname": stats.Name, "stxnamespace": stats.Schema,
			"stxowner": s.owner(stats), "stxkeys": stats.Columns, "stxstattarget": target,
			"stxkind":  strings.Split(stats.Kinds+clause(stats.Expressions != nil, "e"), ""),
			"stxexprs": nodeTree(stats.Expressions...),
		})
	}
}

func (s *Snapshot) fillStatisticsDependencies(w *rowWriter) {
	for _, stats := range catalog.All[*catalog.Statistics](s.catalog) {
		object := dependent{w, "pg_statistic_ext", stats.OID}
		object.on(normal, "pg_namespace", stats.Schema, 0)
		object.onColumns(automatic, stats.Table, stats.Columns)
		for _, sql := range stats.Expressions {
			object.onNamesIn(sql)
		}
	}
}

func (r registry) addStatisticsObjectFunctions() {
	add := func(name string, result *types.Type, describe func(*printer, *catalog.Statistics) any) {
		r.stable(name, result, func(s *Snapshot, a arguments) (any, error) {
			stats := catalog.Get[*catalog.Statistics](s.catalog, a.oid(0))
			if stats == nil {
				return nil, nil
			}
			p := s.printer(s.catalog.ByOID(stats.Table), true)
			value := describe(p, stats)
			return value, p.err
		}, types.Oid)
	}
	add("pg_get_statisticsobjdef", types.Text, func(p *printer, stats *catalog.Statistics) any {
		return p.statistics(stats)
	})
	add("pg_get_statisticsobjdef_columns", types.Text, func(p *printer, stats *catalog.Statistics) any {
		return p.statisticsKeys(stats)
	})
	add("pg_get_statisticsobjdef_expressions", types.Text.Array, func(p *printer, stats *catalog.Statistics) any {
		p.pretty = false
		var texts []string
		for _, sql := range stats.Expressions {
			texts = append(texts, p.expression(sql))
		}
		return when(texts != nil, texts)
	})
	add("pg_statistics_obj_is_visible", types.Bool, func(p *printer, stats *catalog.Statistics) any {
		return p.catalog.FindStatistics("", stats.Name) == stats
	})
}

func (p *printer) statistics(stats *catalog.Statistics) string {
	var kinds []string
	for _, kind := range catalog.StatisticsKinds {
		if strings.Contains(stats.Kinds, kind.Letter) {
			kinds = append(kinds, kind.Name)
		}
	}
	schema := p.catalog.Schema(stats.Schema)
	name := qualify(either(schema == p.catalog.SchemaNamed(catalog.TempAlias), catalog.TempAlias, schema.Name), stats.Name)
	chosen := kinds != nil && len(kinds) < len(catalog.StatisticsKinds)
	return "CREATE STATISTICS " + name + clause(chosen, " ("+strings.Join(kinds, ", ")+")") +
		" ON " + p.statisticsKeys(stats) + " FROM " + p.relationName(p.table, p.table.Name)
}

func (p *printer) statisticsKeys(stats *catalog.Statistics) string {
	var keys []string
	for _, id := range stats.Columns {
		keys = append(keys, parser.QuoteIdent(p.table.Column(id).Name))
	}
	for _, sql := range stats.Expressions {
		keys = append(keys, p.indexKey(catalog.IndexKey{Expr: sql}))
	}
	return strings.Join(keys, ", ")
}
