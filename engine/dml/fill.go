package dml

import (
	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/sql/vector"
)

// Fill replaces the rows of a table with those of a source that has its columns, and counts them.
// It computes generated columns and checks nothing. The table is left without its indexes and its
// order, which are quicker to bring about afterwards. The caller's lock keeps writers away.
func (s *Access) Fill(ctx *eval.Context, r *catalog.Relation, rows *flow.Source) (int, error) {
	rules, err := s.Planner.Rules(s.Catalog.Describe(r))
	if err != nil {
		return 0, err
	}
	schema := r.StorageSchema()
	schema.Indexes, schema.Order = nil, nil
	if err := s.Txn.ResetTable(s.Wait(ctx), r.Storage(), schema); err != nil {
		return 0, err
	}
	emptied := s.Txn.Latest()
	defer emptied.Release()
	t := &target{Access: s, ctx: ctx, relation: r, rules: compileRules(ctx, r, rules)}
	defer func() { ctx.Memory.Release(t.reserved) }()
	t.writer, err = s.Txn.Writer(s.Wait(ctx), emptied, r.Storage())
	if err != nil {
		return 0, err
	}
	err = ctx.EachAhead(rows, func(b *vector.Batch) error {
		b, err := t.rules.generate(b)
		if err == nil {
			b, err = t.rules.addHidden(b)
		}
		if err == nil {
			err = t.addInSegments(b, nil, t.store)
		}
		if err != nil {
			return err
		}
		return ctx.Err()
	})
	if err == nil {
		err = t.store()
	}
	return t.flushed, err
}
