package cluster

import (
	"slices"

	"github.com/orieldb/oriel/exec/order"
	"github.com/orieldb/oriel/internal/dataset"
	"github.com/orieldb/oriel/internal/filestore"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/parquet"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Export has tasks write a folder of Parquet files. Each has the rows of some of its subfolders, and sends
// one row: their number, and the files, which do not show yet. The server adopts the files of the attempts
// that it hears of, and commits them together.
type Export struct {
	Share       filestore.Share
	Columns     []dataset.Column
	Partition   []int
	Compression parquet.Compression
	GroupRows   int
	// Surveys is set for a job that writes nothing, and sends the rows that decide the columns' types in
	// the files. Witnesses is then what all tasks sent, so that they agree on those.
	Surveys   bool
	Witnesses []*vector.Vector
}

// Export has tasks write the rows of a plan to a folder, and does not commit that. It reports false, having
// done nothing, if the rows are to be written by the server.
func (s *Statement) Export(root plan.Node, export *dataset.Export, out filestore.Folder) (int64, bool, error) {
	gather, ok := s.distribute(root, true).(*plan.Exchange)
	if !ok {
		return 0, false, nil
	}
	count, err := s.export(gather, export, out)
	if s.fallsBack(err) {
		return 0, false, nil
	}
	return count, true, err
}

func (s *Statement) export(gather *plan.Exchange, export *dataset.Export, out filestore.Folder) (count int64, _ error) {
	job := Export{
		Share: out.Share(), Columns: export.Columns, Partition: export.Partition,
		Compression: export.Compression, GroupRows: export.GroupRows,
	}
	run := func(root plan.Node, job Export, emit flow.Emit) error {
		rows, err := s.runJob(s.Executor.OpenHere, root, Output{Receivers: 1, Export: &job}, gather.Tasks)
		if err != nil {
			return err
		}
		defer rows.Close()
		return rows.Each(emit)
	}
	if export.NeedsSurvey() {
		witnesses := vector.NewBatch(types.Kinds(plan.TypesOf(gather.Output()))...)
		survey := job
		survey.Surveys = true
		err := run(gather.Input, survey, func(b *vector.Batch) error {
			witnesses.Append(b, 0, b.Rows)
			return nil
		})
		if err != nil {
			return 0, err
		}
		export.Settle(witnesses)
		job.Witnesses = witnesses.Columns
	}
	byFolder := &plan.Exchange{Unary: gather.Unary, Kind: plan.ByHash}
	for _, position := range export.Partition {
		byFolder.Keys = append(byFolder.Keys, plan.SortKey{Expr: gather.Output()[position]})
	}
	err := run(byFolder, job, func(b *vector.Batch) error {
		for row := range b.Rows {
			var files []filestore.Unfinished
			decodeValue(b.Columns[1].Bytes(row), &files)
			if err := out.Adopt(files); err != nil {
				return err
			}
			count += b.Columns[0].Ints[row]
		}
		return nil
	})
	return count, err
}

// export takes over rows.
func (t *task) export(rows *flow.Source, job *Export) error {
	export := &dataset.Export{
		Query: t.ctx.Query, Columns: slices.Clone(job.Columns), Partition: job.Partition,
		Compression: job.Compression, GroupRows: job.GroupRows,
		Sort: func(rows *flow.Source, columns []*types.Type) (*flow.Source, error) {
			return order.Sort(t.ctx.Query, rows, columns, []order.Key{{Column: 0}, {Column: 1}}, -1, nil)
		},
	}
	if job.Surveys {
		witnesses, err := export.Witnesses(rows)
		if err != nil {
			return err
		}
		return t.out.add(0, witnesses)
	}
	if job.Witnesses != nil {
		export.Settle(&vector.Batch{Columns: job.Witnesses, Rows: job.Witnesses[0].Len()})
	}
	store, err := t.store(isAddress(job.Share.Location))
	if err != nil {
		return err
	}
	out, err := store.Join(t.ctx.Context, job.Share)
	if err != nil {
		return err
	}
	defer out.Discard()
	count, err := export.Write(rows, out)
	if err != nil {
		return err
	}
	files := vector.OfStrings(string(encodeValue(out.HandOver())))
	return t.out.add(0, &vector.Batch{Columns: []*vector.Vector{vector.OfInts(count), files}, Rows: 1})
}
