package engine

import (
	"strings"
	"sync"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/dataset"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// footerShare is the part of the memory limit that the footers of Parquet files may take between statements.
const footerShare = 32

// listings holds the files that a run has found. Each pattern is listed once, so that the planner and every
// scan see the same versions of the same files.
type listings struct {
	// consulted says that the plan names files, and so holds for this run alone.
	consulted bool

	mu       sync.Mutex
	datasets map[string]*dataset.Dataset
	tables   map[*plan.Table]*dataset.Table
}

// runFiles implements plan.Files.
type runFiles struct{ *run }

func (f runFiles) dataset(patterns []string) (*dataset.Dataset, error) {
	l, e := &f.listings, f.session.engine
	l.mu.Lock()
	defer l.mu.Unlock()
	key := strings.Join(patterns, "\x00")
	if d := l.datasets[key]; d != nil {
		return d, nil
	}
	entries, err := e.files.List(f.query.Context, patterns)
	if err != nil {
		return nil, err
	}
	d, err := dataset.Inspect(f.query.Context, e.files.Open, entries, e.footers, f.query.Memory)
	if err != nil {
		return nil, err
	}
	if l.datasets == nil {
		l.datasets, l.tables = map[string]*dataset.Dataset{}, map[*plan.Table]*dataset.Table{}
	}
	l.datasets[key] = d
	return d, nil
}

func (f runFiles) Patterns(argument plan.Expr) (*vector.Vector, error) {
	f.listings.consulted = true
	isUnbound := func(e plan.Expr) bool {
		param, ok := e.(*plan.Param)
		return ok && (param.Index >= len(f.params) || f.params[param.Index] == nil)
	}
	if plan.Contains(argument, isUnbound) {
		return nil, nil
	}
	return eval.Scalar(f.executor().Context(), argument)
}

func (f runFiles) Columns(patterns []string) (columns []plan.TableColumn, err error) {
	d, err := f.dataset(patterns)
	if err != nil {
		return nil, err
	}
	found, err := d.Columns()
	for _, c := range found {
		columns = append(columns, plan.TableColumn{Name: c.Name, Type: c.Type, Mod: c.Mod})
	}
	return columns, err
}

func (f runFiles) Rows(patterns []string) (int64, error) {
	d, err := f.dataset(patterns)
	if err != nil {
		return 0, err
	}
	return d.Rows(), nil
}

func (f runFiles) source(table *plan.Table) (*dataset.Table, error) {
	d, err := f.dataset(table.Files)
	if err != nil {
		return nil, err
	}
	l := &f.listings
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tables[table] == nil {
		l.tables[table] = d.Table(datasetColumns(table.Columns))
	}
	return l.tables[table], nil
}

func datasetColumns(columns []plan.TableColumn) (list []dataset.Column) {
	for _, c := range columns {
		list = append(list, dataset.Column{Name: c.Name, Type: c.Type, Mod: c.Mod})
	}
	return list
}
