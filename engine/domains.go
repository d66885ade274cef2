package engine

import (
	"slices"
	"sync"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// domainChecker runs the constraints of domains for one statement. Its workers may use it at once.
type domainChecker struct {
	run *run
	// known has a *domain for each *types.Type that has been checked.
	known sync.Map
}

// domain is the constraints of a domain, with the compiled forms that no worker is using just now.
type domain struct {
	*planner.DomainRules
	idle sync.Pool
}

func (c *domainChecker) domain(t *types.Type) (*domain, error) {
	if known, ok := c.known.Load(t); ok {
		return known.(*domain), nil
	}
	late := *c.run.planner
	late.OnRoutine = nil // The workers have started.
	rules, err := late.DomainRules(t)
	if err != nil {
		return nil, err
	}
	known, _ := c.known.LoadOrStore(t, &domain{DomainRules: rules})
	return known.(*domain), nil
}

// CheckDomain implements types.DomainChecker.
func (c *domainChecker) CheckDomain(t *types.Type, values *vector.Vector) error {
	d, err := c.domain(t)
	switch {
	case err != nil:
		return err
	case d.NotNull && slices.Contains(values.Nulls, true):
		return pgerr.New(pgerr.NotNullViolation, "domain %s does not allow null values", t)
	case len(d.Conditions) == 0 || values.Len() == 0:
		return nil
	}
	programs, _ := d.idle.Get().(*[]*eval.Program)
	if programs == nil {
		programs = new([]*eval.Program)
		for _, condition := range d.Conditions {
			*programs = append(*programs, eval.Compile(c.run.executor().Context(), []*plan.Column{d.Value}, condition))
		}
	}
	defer d.idle.Put(programs)
	// Each check sees only values that have passed those before it.
	for i, program := range *programs {
		results, err := program.Eval(&vector.Batch{Columns: []*vector.Vector{values}, Rows: values.Len()})
		if err != nil {
			return err
		}
		for row, holds := range results[0].Bools {
			if !holds && !results[0].IsNull(row) {
				return pgerr.New(pgerr.CheckViolation, `value for domain %s violates check constraint "%s"`, t,
					d.Names[i])
			}
		}
	}
	return nil
}
