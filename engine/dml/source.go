package dml

import (
	"slices"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/exec/order"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/tablescan"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// Source returns the rows of a table, a materialized view or a sequence.
func (s *Access) Source(table *plan.Table) (tablescan.Source, error) {
	r, err := s.relation(table.OID)
	if err != nil {
		return nil, err
	}
	if r.Sequence != nil {
		return tablescan.Computed(func(ordinals []int) (*flow.Source, error) {
			return s.scanSequence(r, ordinals), nil
		}), nil
	}
	if r.PartitionKey != nil {
		return &partitionedTable{access: s, relation: r, table: table}, nil
	}
	return &storedTable{view: s.View, relation: r, table: table}, nil
}

// storedTable is the tablescan.Source of a relation whose rows are in the store.
type storedTable struct {
	view     *kv.View
	relation *catalog.Relation
	table    *plan.Table
}

func (t *storedTable) columnID(ordinal int) kv.ColumnID {
	if ordinal == plan.RowID {
		return kv.RowID
	}
	if computed := ordinal - len(t.table.Columns); computed >= 0 {
		return kv.ColumnID(t.table.Computed[computed].StoredID)
	}
	return kv.ColumnID(t.table.Columns[ordinal].ID)
}

func (t *storedTable) columnIDs(ordinals []int) []kv.ColumnID {
	ids := make([]kv.ColumnID, len(ordinals))
	for i, ordinal := range ordinals {
		ids[i] = t.columnID(ordinal)
	}
	return ids
}

func (t *storedTable) Statistics(ordinals []int) ([]*tablescan.Statistics, error) {
	return t.view.Statistics(t.relation.Storage(), t.columnIDs(ordinals))
}

var comparisons = [...]kv.Comparison{
	function.Less:           kv.Less,
	function.LessOrEqual:    kv.Less | kv.Equal,
	function.Equal:          kv.Equal,
	function.GreaterOrEqual: kv.Greater | kv.Equal,
	function.Greater:        kv.Greater,
}

func (t *storedTable) Open(q *flow.Query, request tablescan.Request) (*flow.Source, error) {
	r := t.relation
	if r.Unpopulated {
		return nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState,
			"materialized view \"%s\" has not been populated", r.Name).
			WithHint("Use the REFRESH MATERIALIZED VIEW command.")
	}
	stored := kv.Scan{
		Table: r.Storage(), Columns: t.columnIDs(request.Ordinals),
		Filters: request.Filters, Ordered: request.Ordered,
	}
	for _, bound := range request.Bounds {
		column := t.columnID(bound.Ordinal)
		stored.Bounds = append(stored.Bounds, kv.Bound{Column: column, Is: comparisons[bound.Is], Value: bound.Value})
	}
	for _, keys := range request.Keys {
		stored.Keys = append(stored.Keys, kv.Keys{Column: t.columnID(keys.Ordinal), Values: keys.Values})
	}
	source, err := t.view.Scan(stored)
	if err != nil || !request.Ordered || r.ClusteredIndex() != nil {
		return source, err
	}
	return t.keepArrivalOrder(q, stored.Columns, source)
}

// keepArrivalOrder sorts a scan after all if rows have arrived out of order since it was planned.
func (t *storedTable) keepArrivalOrder(q *flow.Query, columns []kv.ColumnID, rows *flow.Source) (*flow.Source, error) {
	var keys []order.Key
	inOrder := true
	for _, key := range t.table.Order {
		at := slices.Index(columns, kv.ColumnID(key.ID))
		if at < 0 {
			break
		}
		keys = append(keys, order.Key{Column: at})
		inOrder = inOrder && t.view.Ascending(t.relation.Storage(), kv.ColumnID(key.ID))
	}
	if inOrder {
		return rows, nil
	}
	columnTypes := make([]*types.Type, len(columns))
	for i, id := range columns {
		columnTypes[i] = types.Int8
		if id != kv.RowID {
			columnTypes[i] = t.table.Columns[t.table.Ordinal(int(id))].Type
		}
	}
	return order.Sort(q, rows, columnTypes, keys, -1, new(flow.Stats))
}
