package dml

import (
	"slices"
	"sort"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/tablescan"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// The id of a row of a partitioned table is the place of its leaf in catalog.Leaves, above its id there.
const leafShift = 44

func leafOfRow(id int64) int { return int(id >> leafShift) }

func idInLeaf(id int64) int64 { return id % (1 << leafShift) }

// partitionedTable is the tablescan.Source of a partitioned table. It prunes when it is opened, so
// parameters and the keys of a join serve as well as constants.
type partitionedTable struct {
	access   *Access
	relation *catalog.Relation
	table    *plan.Table
}

// leavesFor returns the leaves below a table that may have rows for a request, in order of their bounds.
func (t *partitionedTable) leavesFor(r *catalog.Relation, request tablescan.Request) (leaves []*catalog.Relation) {
	if r.PartitionKey == nil {
		return []*catalog.Relation{r}
	}
	m := t.access.Catalog.PartitionMap(r)
	wanted := slices.Repeat([]bool{true}, len(m.Partitions))
	if first := r.PartitionKey.Keys[0]; first.Expr == nil {
		ordinal := t.table.OrdinalOf(r.Column(first.Column).Name)
		for _, bound := range request.Bounds {
			if bound.Ordinal == ordinal {
				m.KeepCompared(wanted, bound.Is, bound.Value)
			}
		}
		for _, keys := range request.Keys {
			if keys.Ordinal == ordinal {
				m.KeepEqual(wanted, keys.Values)
			}
		}
	}
	for i, partition := range m.Partitions {
		if wanted[i] {
			leaves = append(leaves, t.leavesFor(partition, request)...)
		}
	}
	return leaves
}

// leaf returns the source of a leaf that takes the ordinals of the partitioned table.
func (t *partitionedTable) leaf(r *catalog.Relation) *storedTable {
	columns := slices.Clone(t.table.Columns)
	for i := range columns {
		columns[i].ID = r.ColumnNamed(columns[i].Name).ID
	}
	return &storedTable{view: t.access.View, relation: r, table: &plan.Table{Columns: columns}}
}

func (t *partitionedTable) Open(q *flow.Query, request tablescan.Request) (*flow.Source, error) {
	if t.table.Only {
		return flow.OfBatches(), nil
	}
	idAt := slices.Index(request.Ordinals, plan.RowID)
	var all []*catalog.Relation
	var afterwards tablescan.Filters
	if idAt >= 0 {
		all = t.access.Catalog.Leaves(t.relation)
		// A filter may read the id, which only this level knows.
		afterwards, request.Filters = request.Filters, nil
		request.Bounds = slices.DeleteFunc(slices.Clone(request.Bounds), func(b tablescan.Bound) bool {
			return b.Ordinal == plan.RowID
		})
	}
	var sources []*flow.Source
	for _, leaf := range t.leavesFor(t.relation, request) {
		// The scans of stored tables that are not ordered hold nothing that needs closing.
		source, err := t.leaf(leaf).Open(q, request)
		if err != nil {
			return nil, err
		}
		if idAt >= 0 {
			source = withLeafInIDs(source, idAt, slices.Index(all, leaf))
		}
		sources = append(sources, source)
	}
	return afterwards.Apply(concatenate(sources)), nil
}

func withLeafInIDs(source *flow.Source, idAt, leaf int) *flow.Source {
	return source.Through(func() flow.Stage {
		return func(b *vector.Batch, emit flow.Emit) error { return emit(withLeaf(b, idAt, leaf)) }
	})
}

// withLeaf returns rows of a leaf with the ids that they have in the partitioned table.
func withLeaf(b *vector.Batch, idAt, leaf int) *vector.Batch {
	ids := slices.Clone(b.Columns[idAt].Ints)
	for row := range ids {
		ids[row] += int64(leaf) << leafShift
	}
	return withColumn(b, idAt, vector.OfInts(ids...))
}

func withColumn(b *vector.Batch, at int, column *vector.Vector) *vector.Batch {
	changed := &vector.Batch{Columns: slices.Clone(b.Columns), Rows: b.Rows}
	changed.Columns[at] = column
	return changed
}

// concatenate returns a source with the parts of all that are given.
func concatenate(sources []*flow.Source) *flow.Source {
	whole := new(flow.Source)
	ends := make([]int, len(sources))
	for i, source := range sources {
		whole.Parts += source.Parts
		ends[i] = whole.Parts
		if source.Rows == flow.UnknownRows || whole.Rows == flow.UnknownRows {
			whole.Rows = flow.UnknownRows
		} else {
			whole.Rows += source.Rows
		}
	}
	whole.NewReader = func() flow.Reader {
		var read flow.Reader
		current := -1
		return func(part int, emit flow.Emit) error {
			if i := sort.SearchInts(ends, part+1); i != current {
				current, read = i, sources[i].NewReader()
			}
			return read(part-ends[current]+sources[current].Parts, emit)
		}
	}
	return whole
}

// sampledLeaves bounds the work on the statistics of a table with many partitions.
const sampledLeaves = 16

// Statistics combines those of leaves that are spread evenly over the table's rows.
func (t *partitionedTable) Statistics(ordinals []int) ([]*tablescan.Statistics, error) {
	view, leaves := t.access.View, t.leavesFor(t.relation, tablescan.Request{})
	total := 0
	for _, leaf := range leaves {
		total += view.Rows(leaf.Storage())
	}
	if total == 0 {
		return nil, nil
	}
	combined := make([]*tablescan.Statistics, len(ordinals))
	// A leaf has one share for each of sampledLeaves evenly spaced rows that it holds.
	before, sampledRows := 0, 0
	for _, leaf := range leaves {
		rows := view.Rows(leaf.Storage())
		shares := (before+rows)*sampledLeaves/total - before*sampledLeaves/total
		before += rows
		if shares == 0 {
			continue
		}
		list, err := t.leaf(leaf).Statistics(ordinals)
		if err != nil {
			return nil, err
		}
		sampledRows += rows
		for i, own := range list {
			// The values of a key or of the partition key are taken to differ from leaf to leaf.
			disjoint := slices.Contains(t.table.PartitionColumns, ordinals[i]) || 2*own.Distinct > float64(rows)
			combined[i] = addStatistics(combined[i], own, shares, disjoint)
		}
	}
	for i, statistics := range combined {
		if slices.Contains(t.table.PartitionColumns, ordinals[i]) || 2*statistics.Distinct > float64(sampledRows) {
			statistics.Distinct *= float64(total) / float64(sampledRows)
		}
	}
	return combined, nil
}

// addStatistics leaves HasRange unset: the leaves that were not sampled may lie outside any range.
func addStatistics(sum, own *tablescan.Statistics, shares int, disjoint bool) *tablescan.Statistics {
	const rowsPerShare = 256
	if sum == nil {
		sum = &tablescan.Statistics{Sample: vector.New(own.Sample.Kind)}
	}
	weight := float64(shares) / sampledLeaves
	sum.NullShare += weight * own.NullShare
	sum.Width += weight * own.Width
	if disjoint {
		sum.Distinct += own.Distinct
	} else {
		sum.Distinct = max(sum.Distinct, own.Distinct)
	}
	drawn := min(shares*rowsPerShare, own.Sample.Len())
	for i := range drawn {
		sum.Sample.AppendRow(own.Sample, i*own.Sample.Len()/drawn)
	}
	return sum
}
