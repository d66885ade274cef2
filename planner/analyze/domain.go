package analyze

import (
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
)

// DomainRules are the constraints of a domain and of those under it, bound to one column.
type DomainRules struct {
	Value   *plan.Column
	NotNull bool
	// Names and Conditions are those of the checks, the innermost domain's first.
	Names      []string
	Conditions []plan.Expr
}

// DomainRules returns what a value must satisfy to be of a domain.
func (env *Environment) DomainRules(t *types.Type) (rules *DomainRules, err error) {
	defer catch(&err)
	rules = &DomainRules{Value: &plan.Column{Name: "value", Of: t.Underlying(), Mod: types.NoMod}}
	env.newAnalyzer(nil).addDomainRules(rules, t)
	return rules, nil
}

func (a *analyzer) addDomainRules(rules *DomainRules, t *types.Type) {
	if t.Base == nil {
		return
	}
	a.addDomainRules(rules, t.Base)
	table := a.Catalog.Domain(t)
	row := plan.RowOf(table)
	rules.NotNull = rules.NotNull || table.Columns[0].NotNull
	for _, constraint := range table.Checks {
		condition := a.storedCondition(constraint.Condition, table, row)
		rules.Names = append(rules.Names, constraint.Name)
		rules.Conditions = append(rules.Conditions,
			plan.Substitute(condition, map[*plan.Column]plan.Expr{row[0]: plan.Relabel(rules.Value, t.Base)}))
	}
}
