package catalog

import (
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/types"
)

// Statistics is what CREATE STATISTICS makes. It is only remembered: the planner does not read it.
type Statistics struct {
	OID    types.OID `json:"oid"`
	Schema types.OID `json:"schema"`
	Name   string    `json:"name"`
	Table  types.OID `json:"table"`
	// Columns are IDs, in ascending order.
	Columns     []int             `json:"columns,omitempty"`
	Expressions []*plan.StoredSQL `json:"expressions,omitempty"`
	// Kinds holds letters of StatisticsKinds, in their order.
	Kinds string `json:"kinds,omitempty"`
	// Target is nil for the default.
	Target  *int   `json:"target,omitempty"`
	Comment string `json:"comment,omitempty"`
}

// StatisticsKinds lists the kinds by their letters in pg_statistic_ext.stxkind, and their names.
var StatisticsKinds = []struct{ Letter, Name string }{{"d", "ndistinct"}, {"f", "dependencies"}, {"m", "mcv"}}

// ID implements Object.
func (s *Statistics) ID() types.OID { return s.OID }

// Names implements Object.
func (s *Statistics) Names() []Name { return []Name{{StatisticsNames, s.Schema, s.Name}} }

// Uses implements Object.
func (s *Statistics) Uses() []types.OID {
	return AppendUses([]types.OID{s.Schema, s.Table}, s.Expressions...)
}

// Describe implements Standalone.
func (s *Statistics) Describe(c *Catalog) string {
	name := parser.QuoteIdent(s.Name)
	if c.FindStatistics("", s.Name) != s {
		name = parser.QuoteIdent(c.Schema(s.Schema).Name) + "." + name
	}
	return "statistics object " + name
}

func (s *Statistics) storeIn(r *record) { r.Statistics = s }

// Clone returns a copy that can be changed, and then put.
func (s *Statistics) Clone() *Statistics { return deepCopy(s) }

// FindStatistics resolves a name, through the search path if schema is empty. It returns nil if there is none.
func (c *Catalog) FindStatistics(schema, name string) *Statistics {
	for _, s := range c.schemasToSearch(schema) {
		if found := FirstNamed[*Statistics](c, Name{StatisticsNames, s.OID, name}); found != nil {
			return found
		}
	}
	return nil
}
