package plan

import "slices"

// RowRules are a table's own expressions, bound over one row.
type RowRules struct {
	// Row has a column for each of Table.Columns.
	Row []*Column
	// Generated has, for each column, its expression over Row, or nil.
	Generated []Expr
	// Checks has a condition over Row for each of Table.Checks.
	Checks []Expr
	// Uniques has an entry for each of Table.Uniques.
	Uniques []UniqueRule
	// Computed has an entry, with one key, for each of Table.Computed.
	Computed []UniqueRule
}

// UniqueRule gives the key of a unique index, and its predicate or nil, over RowRules.Row.
type UniqueRule struct {
	Keys      []Expr
	Predicate Expr
}

// ActionKind is what a write does with a row.
type ActionKind uint8

// The actions.
const (
	Insert ActionKind = iota
	Update
	Delete
	DoNothing
)

func (k ActionKind) String() string { return [...]string{"INSERT", "UPDATE", "DELETE", "NOTHING"}[k] }

// Action is one way to write a row.
type Action struct {
	Kind ActionKind
	// When selects the rows; nil is all.
	When Expr
	// Values has, for Insert and Update, an expression for each of Table.Columns, of its type and
	// modifier, with defaults filled in. A generated column gets NULL, until RowRules computes it.
	// In an Update, a column that is not set has its column of Old.
	Values []Expr
}

// Conflict is ON CONFLICT.
type Conflict struct {
	// Arbiters are indexes into Table.Uniques.
	Arbiters []int
	// AnyIndex says that no index was named, so that those which only a partition has count too.
	AnyIndex bool
	// Action is DoNothing, or an Update over Existing and Excluded (the row that was proposed).
	Action             Action
	Existing, Excluded []*Column
}

// Modify is INSERT, UPDATE, DELETE or MERGE. Each row of Input gets the first of Actions whose When
// is true. For each row written it yields Keep, then Rules.Row (the row as it now is, or the one
// that was deleted), then Verb, then any Conflict.Existing (NULL for an inserted row); or, if
// Returning is not set, a row of no columns.
//
// A target row that Input holds twice is written once; for MERGE that is an error.
type Modify struct {
	Unary
	Table *Table
	Rules *RowRules
	// RowID and Old are columns of Input: the target row, with one of Old for each of Table.Columns.
	// They are nil for INSERT, and NULL where MERGE found no target row.
	RowID *Column
	Old   []*Column
	// Recheck, which may be nil, is the WHERE or ON condition over Input. After waiting for a row
	// that another transaction then changed, it is evaluated again with the new values in Old.
	Recheck  Expr
	Actions  []Action
	Conflict *Conflict
	Merge    bool

	Returning bool
	Keep      []*Column
	// Verb is the text of merge_action().
	Verb *Column
}

// Output implements Node.
func (m *Modify) Output() []*Column {
	if !m.Returning {
		return nil
	}
	columns := slices.Concat(m.Keep, m.Rules.Row, []*Column{m.Verb})
	if m.Conflict != nil {
		columns = append(columns, m.Conflict.Existing...)
	}
	return columns
}

// Defines implements Node.
func (m *Modify) Defines() []*Column {
	columns := append(slices.Clone(m.Rules.Row), m.Verb)
	if m.Conflict != nil {
		columns = slices.Concat(columns, m.Conflict.Existing, m.Conflict.Excluded)
	}
	return columns
}

// Exprs implements Node.
func (m *Modify) Exprs() []*Expr {
	list := []*Expr{&m.Recheck}
	actions := pointers(m.Actions)
	if m.Conflict != nil {
		actions = append(actions, &m.Conflict.Action)
	}
	for _, action := range actions {
		list = append(append(list, &action.When), pointers(action.Values)...)
	}
	return list
}

// Prune implements Node.
func (m *Modify) Prune(needed ColumnSet) Node {
	m.Input = Narrow(m.Input, withTarget(needed.With(m), m.RowID, m.Old))
	m.Keep = needed.Only(m.Input.Output())
	return m
}

func withTarget(needed ColumnSet, rowID *Column, old []*Column) ColumnSet {
	if rowID != nil {
		needed[rowID] = true
		needed.AddUses(Exprs(old)...)
	}
	return needed
}

// Clone implements Node. The columns that m defines are bound in Rules, and so keep their identity.
func (m *Modify) Clone(r *Renaming) Node {
	cloneAction := func(action Action) Action {
		action.Values = slices.Clone(action.Values)
		return action
	}
	clone := *m
	clone.RowID, clone.Old = r.Column(m.RowID), r.Columns(m.Old)
	clone.Keep, clone.Actions = r.Columns(m.Keep), nil
	for _, action := range m.Actions {
		clone.Actions = append(clone.Actions, cloneAction(action))
	}
	if m.Conflict != nil {
		clone.Conflict = new(*m.Conflict)
		clone.Conflict.Action = cloneAction(m.Conflict.Action)
	}
	return &clone
}

// LockWait says what to do about a row that another transaction has locked.
type LockWait uint8

// The policies.
const (
	Wait LockWait = iota
	SkipLocked
	NoWait
)

// LockStrength is the strength of a lock on a row.
type LockStrength uint8

// The strengths, from the weakest.
const (
	ForKeyShare LockStrength = iota
	ForShare
	ForNoKeyUpdate
	ForUpdate
)

func (s LockStrength) String() string {
	return [...]string{"FOR KEY SHARE", "FOR SHARE", "FOR NO KEY UPDATE", "FOR UPDATE"}[s]
}

// Lock is SELECT … FOR UPDATE or FOR SHARE on one table. It locks the rows of Input as they are
// asked for, and passes them on; one that changed during a wait gets its new values in Old, and
// is dropped unless Recheck still holds.
type Lock struct {
	Unary
	Table    *Table
	RowID    *Column
	Old      []*Column
	Recheck  Expr
	Strength LockStrength
	Wait     LockWait
	// Count, if not nil, is a bigint that reads no column: no more rows than that are wanted,
	// so no more may be locked.
	Count Expr
}

// Exprs implements Node.
func (l *Lock) Exprs() []*Expr { return []*Expr{&l.Recheck, &l.Count} }

// Defines implements Node.
func (l *Lock) Defines() []*Column { return nil }

// Prune implements Node.
func (l *Lock) Prune(needed ColumnSet) Node {
	l.Input = Narrow(l.Input, withTarget(needed.With(l), l.RowID, l.Old))
	return l
}

// Clone implements Node.
func (l *Lock) Clone(r *Renaming) Node {
	clone := *l
	clone.RowID, clone.Old = r.Column(l.RowID), r.Columns(l.Old)
	return &clone
}
