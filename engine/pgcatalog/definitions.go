package pgcatalog

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/planner/deparse"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// tree is what a pg_node_tree holds, as JSON: stored expressions, or else the ID of the column
// whose default or generation expression is meant.
type tree struct {
	Expressions []*plan.StoredSQL `json:"expressions,omitempty"`
	Column      int               `json:"column,omitempty"`
	// Bound is the partition whose bound is meant.
	Bound types.OID `json:"bound,omitempty"`
	// Domain is set for the check of a domain or, with no expression, for its default.
	Domain types.OID `json:"domain,omitempty"`
}

func (t tree) String() string {
	text, _ := json.Marshal(t) // It is plain data.
	return string(text)
}

// nodeTree returns the pg_node_tree of some expressions, or nil if there are none.
func nodeTree(list ...*plan.StoredSQL) any {
	if len(list) == 0 || list[0] == nil {
		return nil
	}
	return tree{Expressions: list}.String()
}

// printer writes the parts of one relation as SQL. It keeps the first error for result.
type printer struct {
	*Snapshot
	table *catalog.Relation
	// pretty leaves out the parentheses and schemas that are not needed.
	pretty bool
	err    error
}

func (s *Snapshot) printer(table *catalog.Relation, pretty bool) *printer {
	return &printer{Snapshot: s, table: table, pretty: pretty}
}

func (p *printer) result(sql string) (string, error) { return sql, p.err }

func (p *printer) expression(sql *plan.StoredSQL) string {
	return p.keep(deparse.Expr(p.session.Planner(), sql, p.catalog.Describe(p.table), p.pretty))
}

// columnExpression prints a column's default, or what it is generated from.
func (p *printer) columnExpression(id int) (string, error) {
	return deparse.ColumnExpr(p.session.Planner(), p.catalog.Describe(p.table), p.table.Ordinal(id), p.pretty)
}

func (p *printer) keep(sql string, err error) string {
	if p.err == nil {
		p.err = err
	}
	return sql
}

// viewDefinition returns the query of a view. That of a system relation is empty.
func (s *Snapshot) viewDefinition(r *catalog.Relation, pretty bool) (string, error) {
	if r.Definition == nil {
		return "", nil
	}
	return deparse.View(s.session.Planner(), s.catalog.Describe(r), pretty)
}

func columnList(r *catalog.Relation, ids []int) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = parser.QuoteIdent(r.Column(id).Name)
	}
	return "(" + strings.Join(names, ", ") + ")"
}

// clause returns text if the condition holds.
func clause(condition bool, text string) string { return either(condition, text, "") }

func (p *printer) included(index *catalog.Index) string {
	return clause(len(index.Include) > 0, " INCLUDE "+columnList(p.table, index.Include))
}

func (p *printer) index(index *catalog.Index) (string, error) {
	table := qualify(p.schemaAlias(p.table), p.table.Name)
	if p.pretty {
		table = p.relationName(p.table, p.table.Name)
	}
	table = clause(p.table.PartitionKey != nil && !p.pretty, "ONLY ") + table
	keys := make([]string, len(index.Keys))
	for i, key := range index.Keys {
		keys[i] = p.indexKey(key) + p.collateClause(key) +
			p.classClause(index, key) + clause(key.Descending, " DESC") +
			clause(key.NullsFirst != key.Descending, either(key.NullsFirst, " NULLS FIRST", " NULLS LAST"))
	}
	sql := fmt.Sprintf("CREATE %sINDEX %s ON %s USING %s (%s)%s%s%s", clause(index.Unique, "UNIQUE "), parser.QuoteIdent(index.Name), table,
		index.Method, strings.Join(keys, ", "), p.included(index), clause(index.NullsEqual, " NULLS NOT DISTINCT"), optionList(index.Options))
	if index.Predicate != nil {
		sql += " WHERE " + p.expression(index.Predicate)
	}
	return p.result(sql)
}

func (p *printer) indexKey(key catalog.IndexKey) string {
	if key.Expr == nil {
		return parser.QuoteIdent(p.table.Column(key.Column).Name)
	}
	sql := p.expression(key.Expr)
	return either(isCall(sql), sql, "("+sql+")")
}

// classClause names the operator class of a key, unless that is the default one for its type.
func (p *printer) classClause(index *catalog.Index, key catalog.IndexKey) string {
	t := p.catalog.TypeByOID(key.TypeOID).Underlying()
	usual := t.Name
	switch {
	case t.Elem != nil:
		usual = "array"
	case t.IsEnum():
		usual = "enum"
	case t.IsRange():
		usual = "range"
	case t == types.Varchar:
		usual = "text"
	case usual == "inet" && index.Method == "gist":
		usual = ""
	}
	usual += either(index.Method == "brin", "_minmax_ops", "_ops")
	return clause(key.Class != "" && key.Class != usual, " "+parser.QuoteIdent(key.Class))
}

// collateClause names the collation of a key, if that is not the column's own.
func (p *printer) collateClause(key catalog.IndexKey) string {
	bare := key
	bare.Collation = ""
	differs := p.keyCollation(p.table, key) != p.keyCollation(p.table, bare)
	return clause(differs, " COLLATE "+parser.QuoteIdent(key.Collation))
}

// isCall reports whether an expression is written as a call, which an index needs no parentheses for.
func isCall(sql string) bool {
	value, ok := parseValue(sql)
	return ok && (value.GetFuncCall() != nil || value.GetCoalesceExpr() != nil || value.GetMinMaxExpr() != nil) && !strings.HasPrefix(sql, "(")
}

func optionList(options []string) string {
	words := make([]string, len(options))
	for i, option := range options {
		name, value, _ := strings.Cut(option, "=")
		words[i] = parser.QuoteIdent(name) + "=" + either(parser.QuoteIdent(value) == value, value, parser.QuoteLiteral(value))
	}
	return clause(len(words) > 0, " WITH ("+strings.Join(words, ", ")+")")
}

var actionKeywords = map[catalog.Action]string{
	catalog.NoAction: "NO ACTION", catalog.Restrict: "RESTRICT", catalog.Cascade: "CASCADE", catalog.SetNull: "SET NULL", catalog.SetDefault: "SET DEFAULT",
}

func (p *printer) constraint(c *catalog.Constraint) (string, error) {
	var sql string
	switch c.Kind {
	case catalog.NotNull:
		sql = "NOT NULL " + parser.QuoteIdent(p.table.Column(c.Columns[0]).Name) + clause(c.NoInherit, " NO INHERIT")
	case catalog.Check:
		sql = "CHECK (" + p.expression(c.Condition) + ")" + clause(c.NoInherit, " NO INHERIT")
	case catalog.ForeignKey:
		to, target := c.References, p.catalog.ByOID(c.References.Table)
		sql = "FOREIGN KEY " + columnList(p.table, c.Columns) + " REFERENCES " + p.relationName(target, target.Name) + columnList(target, to.Columns) +
			clause(to.MatchFull, " MATCH FULL") +
			clause(to.OnUpdate != catalog.NoAction, " ON UPDATE "+actionKeywords[to.OnUpdate]) +
			clause(to.OnDelete != catalog.NoAction, " ON DELETE "+actionKeywords[to.OnDelete]) +
			clause(len(to.DeleteSets) > 0, " "+columnList(p.table, to.DeleteSets)) +
			clause(to.Deferrable, " DEFERRABLE") + clause(to.Deferred, " INITIALLY DEFERRED")
	default:
		index := p.table.Index(c.Index)
		sql = constraintKeywords[c.Kind] + clause(index.NullsEqual, " NULLS NOT DISTINCT") + " " + columnList(p.table, c.Columns) + p.included(index)
	}
	return p.result(sql + clause(c.NotValid, " NOT VALID"))
}

func (r registry) addDefinitionFunctions() {
	oid, flag, text := types.Oid, types.Bool, types.Text
	for _, args := range [][]*types.Type{{oid}, {oid, flag}, {oid, types.Int4}, {text}, {text, flag}} {
		r.stable("pg_get_viewdef", text, getViewDefinition, args...)
	}
	r.stable("pg_get_indexdef", text, getIndexDefinition, oid)
	r.stable("pg_get_indexdef", text, getIndexDefinition, oid, types.Int4, flag)
	for _, pretty := range [][]*types.Type{{}, {flag}} {
		r.stable("pg_get_expr", text, getExpression, append(function.Args(types.NodeTree, oid), pretty...)...)
		r.stable("pg_get_constraintdef", text, getConstraintDefinition, append(function.Args(oid), pretty...)...)
		r.stable("pg_get_ruledef", text, getRuleDefinition, append(function.Args(oid), pretty...)...)
		r.stable("pg_get_triggerdef", text, constant(nil), append(function.Args(oid), pretty...)...)
	}
	r.addStatisticsObjectFunctions()
}

func getViewDefinition(s *Snapshot, a arguments) (any, error) {
	oid, err := s.relationArgument(a, 0)
	r := s.catalog.ByOID(oid)
	if err != nil || r == nil || r.OID != oid || r.Definition == nil {
		return nil, err
	}
	return s.viewDefinition(r, len(a.Args) > 1 && (a.ArgTypes[1] == types.Int4 || a.flag(1)))
}

func getRuleDefinition(s *Snapshot, a arguments) (any, error) {
	for _, r := range s.catalog.Relations() {
		if r.Definition != nil && r.RuleOID == a.oid(0) {
			query, err := s.viewDefinition(r, a.flag(1))
			name := either(a.flag(1), s.relationName(r, r.Name), qualify(s.schemaAlias(r), r.Name))
			return "CREATE RULE \"_RETURN\" AS\n    ON SELECT TO " + name + " DO INSTEAD " + query, err
		}
	}
	return nil, nil
}

func getIndexDefinition(s *Snapshot, a arguments) (any, error) {
	r, index := s.relation(a.oid(0))
	if index == nil {
		return nil, nil
	}
	p := s.printer(r, a.flag(2))
	if len(a.Args) == 1 || a.int(1) == 0 {
		return p.index(index)
	}
	if keys := allKeys(r, index); a.int(1) > 0 && int(a.int(1)) <= len(keys) {
		return p.result(p.indexKey(keys[a.int(1)-1]))
	}
	return "", nil
}

func getConstraintDefinition(s *Snapshot, a arguments) (any, error) {
	for r, c := range s.constraints() {
		if c.OID == a.oid(0) {
			return s.printer(r, a.flag(1)).constraint(c)
		}
	}
	return s.domainConstraintDefinition(a.oid(0), a.flag(1))
}

func getExpression(s *Snapshot, a arguments) (any, error) {
	var t tree
	if err := json.Unmarshal(a.Args[0].Bytes(a.row), &t); err != nil {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "input is a query rather than an expression")
	}
	if partition := s.catalog.ByOID(t.Bound); partition != nil && partition.Bound != nil {
		return s.partitionBound(a.Env, partition), nil
	}
	if t.Domain != 0 {
		return s.domainExpression(t, a.flag(2))
	}
	r := s.catalog.ByOID(a.oid(1))
	if r == nil && a.oid(1) == 0 && len(t.Expressions) > 0 {
		return s.looseExpressions(t.Expressions)
	}
	if r == nil {
		return nil, nil
	}
	p, texts := s.printer(r, a.flag(2)), make([]string, len(t.Expressions))
	if c := r.Column(t.Column); c != nil && expressionOf(c) != nil {
		return p.columnExpression(c.ID)
	}
	for i, sql := range t.Expressions {
		texts[i] = p.expression(sql)
	}
	return p.result(strings.Join(texts, ", "))
}

// looseExpressions prints expressions that belong to no table.
func (s *Snapshot) looseExpressions(list []*plan.StoredSQL) (_ string, err error) {
	texts := make([]string, len(list))
	for i, sql := range list {
		texts[i], err = deparse.Expr(s.session.Planner(), sql, nil, false)
		if err != nil {
			return "", err
		}
	}
	return strings.Join(texts, ", "), nil
}
