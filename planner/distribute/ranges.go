package distribute

import (
	"math"
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// A window is split into ranges of its sort keys, one for each task, so a partition may cross the borders
// of several. Each sender sorts its own rows, and gives a receiver three things, on either side:
//
//	… summarized rows │ carrier │ ghost rows ┃ own rows ┃ ghost rows │ carrier │ summarized rows …
//
// Ghost rows are those within the Reach of the border. The next row is a ghost too, and carries summaries
// of the rest of the partition: how many rows there are, and the state of each aggregate that has an
// unbounded frame. The receiver evaluates an ordinary window over all that it gets, and drops the ghosts.
//
// That is exact because a carrier has its sender's ghosts between itself and every own row. So it lies
// outside each frame that is bounded on its side, and inside each that is not, as do the rows it stands for.

// Borders tells a sender what to add to each range. After the columns of its input, and the position if
// there is one, a row gets these: whether it is a ghost; the number of rows that it summarizes; the number
// of peer groups among them, for each of Groups; and the state of each of Summaries. A state includes the
// carrier itself, and is NULL on all other rows.
type Borders struct {
	// Keys are the Partition keys and then those of the order, all columns.
	Keys      []plan.SortKey
	Partition int
	// Positioned says that there is no order, and that the last key is a column that numbers the input.
	Positioned bool
	// Splitting is how many of the keys decide a row's range. Rows that agree on them stay together.
	Splitting int

	Before, After Reach
	// Groups has the numbers of keys by which dense ranks tell peers.
	Groups    []int
	Summaries []*plan.Invocation
	// InOrder says that the summaries are right only if the senders have ranges of rows already.
	InOrder bool
	// Unsummarized is the most rows of a partition that are sent as ghosts where they could be summarized.
	Unsummarized int
}

// Reach is how far frames extend past a border: as far as the farthest of these.
type Reach struct {
	Rows int
	// Groups has a number of peer groups for each number of keys by which peers are told.
	Groups []int
	// Distances are differences of the first key of the order, each one row of its kind.
	Distances []*vector.Vector
}

// WindowSplit is a window over ranges.
type WindowSplit struct {
	Borders *Borders
	// Input stands for the rows that a task receives. Root computes from them the output of the window.
	Input *plan.Exchange
	Root  plan.Node
}

// mostGhosts bounds the offsets in rows and groups, as each sender repeats so many for each receiver.
const mostGhosts = 100_000

// exactFrameRows is the size up to which the floats of a frame are added in order, as docs/windows.md promises.
// So no such frame may have a summary in it.
const exactFrameRows = 32

// splitter rewrites the calls of one window.
type splitter struct {
	Environment
	original *plan.Window
	borders  *Borders
	// split has the calls that tasks evaluate.
	split *plan.Window
	// skipped, skippedGroups and states are the columns that carriers fill.
	skipped               *plan.Column
	skippedGroups, states []*plan.Column
}

// SplitWindow returns nil if some call of a window needs a whole partition in one place.
func SplitWindow(n *plan.Window, env Environment) *WindowSplit {
	s := &splitter{Environment: env, original: n, skipped: newColumn("skipped", types.Int8)}
	s.split = &plan.Window{Partition: n.Partition, Order: n.Order, Stable: true}
	received := slices.Clone(n.Input.Output())
	if len(n.Order) == 0 {
		position := newColumn("position", types.Int8)
		s.split.Order, received = []plan.SortKey{{Expr: position}}, append(received, position)
	}
	keys := s.split.Keys()
	s.borders = &Borders{Keys: keys, Partition: len(n.Partition), Positioned: len(n.Order) == 0, Splitting: len(keys)}
	s.borders.Before.Groups, s.borders.After.Groups = make([]int, len(keys)+1), make([]int, len(keys)+1)
	results := plan.PassOn(n.Keep)
	for _, call := range n.Calls {
		value := s.rewrite(call)
		if value == nil {
			return nil
		}
		results = append(results, plan.Item{Column: call.Output, Expr: value})
	}
	if s.borders.Splitting == len(n.Partition) {
		return nil // All rows of a partition are peers.
	}
	ghost := newColumn("ghost", types.Bool)
	received = slices.Concat(received, []*plan.Column{ghost, s.skipped}, s.skippedGroups, s.states)
	input := &plan.Exchange{Unary: over(&plan.Values{Columns: received}), Kind: plan.ByRange}
	s.split.Input, s.split.Keep = input, append(slices.Clone(n.Keep), ghost)
	own := &plan.Filter{Unary: over(s.split), Condition: plan.NewForm(plan.Not, types.Bool, ghost)}
	return &WindowSplit{Borders: s.borders, Input: input, Root: &plan.Project{Unary: over(own), Items: results}}
}

func newColumn(name string, t *types.Type) *plan.Column {
	return &plan.Column{Name: name, Of: t, Mod: types.NoMod}
}

// add has the tasks evaluate a call, and returns its column.
func (s *splitter) add(call plan.WindowCall) *plan.Column {
	call.Output = new(*call.Output)
	s.split.Calls = append(s.split.Calls, &call)
	return call.Output
}

// rewrite returns the value of a call over the columns of the split window, or nil if there is none.
func (s *splitter) rewrite(call *plan.WindowCall) plan.Expr {
	if s.original.Top != nil && canFail(call) { // Only the rows that are kept may raise errors.
		return nil
	}
	switch kind := call.Function.Window; kind {
	case function.Fill:
		return nil
	case function.Lag, function.Lead:
		return s.neighbour(call)
	case function.NoWindow, function.FirstValue, function.LastValue, function.NthValue, function.Reordered:
		return s.framed(call)
	default:
		if kind.TreatsPeersAlike() {
			s.keepPeersTogether(call)
		}
		return s.ranking(call)
	}
}

func canFail(call *plan.WindowCall) bool {
	return slices.ContainsFunc(call.Invocation.Exprs(), func(e *plan.Expr) bool { return plan.CanFail(*e) })
}

func (s *splitter) peerKeys(call *plan.WindowCall) int { return s.borders.Partition + call.OrderKeys }

func (s *splitter) keepPeersTogether(call *plan.WindowCall) {
	s.borders.Splitting = min(s.borders.Splitting, s.peerKeys(call))
}

func (s *splitter) neighbour(call *plan.WindowCall) plan.Expr {
	offset, known := int64(1), true
	if len(call.Args) > 1 {
		offset, known = s.integer(call.Args[1])
	}
	// A ghost row may take the default where the real row does not.
	defaultFails := len(call.Args) > 2 && plan.CanFail(call.Args[2])
	if !known || call.IgnoreNulls || defaultFails || max(offset, -offset) > mostGhosts {
		return nil
	}
	if call.Function.Window == function.Lag {
		offset = -offset
	}
	s.borders.Before.Rows = max(s.borders.Before.Rows, int(-offset))
	s.borders.After.Rows = max(s.borders.After.Rows, int(offset))
	return s.add(*call)
}

// framed rewrites a call that reads its frame.
func (s *splitter) framed(call *plan.WindowCall) plan.Expr {
	frame := call.Frame
	if frame.Mode == plan.Range && call.OrderKeys == 0 { // All rows are peers.
		frame.Start, frame.End = plan.Bound{Kind: plan.UnboundedPreceding}, plan.Bound{Kind: plan.UnboundedFollowing}
	}
	fromStart, toEnd := frame.Start.Kind == plan.UnboundedPreceding, frame.End.Kind == plan.UnboundedFollowing
	whole := fromStart && toEnd
	if frame.Mode != plan.Rows && !whole || frame.Exclusion >= plan.ExcludeGroup {
		s.keepPeersTogether(call)
	}
	if !s.reach(call, frame.Start) || !s.reach(call, frame.End) {
		return nil
	}
	kind, plain := call.Function.Window, !call.IgnoreNulls && frame.Exclusion == plan.ExcludeNothing
	switch {
	case kind != function.NoWindow && canFail(call): // A ghost row may pick a row that no real one does.
	case !fromStart && !toEnd, plain && kind == function.FirstValue && !fromStart,
		plain && kind == function.LastValue && !toEnd:
		return s.add(*call)
	case kind == function.NoWindow:
		return s.resumed(*call)
	case kind == function.FirstValue || kind == function.LastValue:
		return s.resumed(s.asPick(*call))
	}
	return nil
}

// reach widens the ghosts to take in one end of a frame, and reports whether they can.
func (s *splitter) reach(call *plan.WindowCall, bound plan.Bound) bool {
	if bound.Offset == nil {
		return true
	}
	reach := &s.borders.After
	if bound.Kind == plan.Preceding {
		reach = &s.borders.Before
	}
	if call.Frame.Mode == plan.Range {
		distance := s.distance(bound.Offset)
		reach.Distances = append(reach.Distances, distance)
		return distance != nil
	}
	offset, known := s.integer(bound.Offset)
	count := &reach.Rows
	if call.Frame.Mode == plan.Groups {
		count = &reach.Groups[s.peerKeys(call)]
	}
	*count = max(*count, int(offset))
	return known && offset >= 0 && offset <= mostGhosts
}

// distance returns a difference of keys that is no less than an offset of RANGE, or nil.
func (s *splitter) distance(offset plan.Expr) *vector.Vector {
	value, key := s.Constant(plan.Unwrap(offset)), s.original.Order[0].Expr.Type()
	if value == nil || value.IsNull(0) {
		return nil
	}
	usable := false
	switch key {
	case types.Int2, types.Int4, types.Int8:
		usable = value.Ints[0] >= 0
	case types.Float4, types.Float8:
		usable = value.Floats[0] >= 0 && !math.IsInf(value.Floats[0], 0)
	case types.Numeric:
		usable = value.Numeric(0).IsFinite() && value.Numeric(0).Sign() >= 0
	case types.Date, types.Timestamp, types.TimestampTZ:
		return longest(value.Intervals[0], key == types.Date)
	}
	if !usable {
		return nil
	}
	return value
}

// longest returns the most microseconds, or days, that an interval can span. It is nil if the interval
// is huge, or has a part that points the other way.
func longest(iv datetime.Interval, inDays bool) *vector.Vector {
	const mostDays, longestMonth, clockChanges = 10_000_000, 31, 2
	days := int64(iv.Months)*longestMonth + int64(iv.Days)
	if iv.Months < 0 || iv.Days < 0 || iv.Micros < 0 || days+iv.Micros/datetime.MicrosPerDay > mostDays {
		return nil
	}
	if inDays {
		return vector.OfInts(days + iv.Micros/datetime.MicrosPerDay + 1)
	}
	if days > 0 {
		days += clockChanges
	}
	return vector.OfInts(days*datetime.MicrosPerDay + iv.Micros)
}

// asPick spells first_value or last_value as the aggregate first or last, by a key on which all rows tie.
func (s *splitter) asPick(call plan.WindowCall) plan.WindowCall {
	name := "first"
	if call.Function.Window == function.LastValue {
		name = "last"
	}
	value := call.Args[0]
	call.Function, call.Args = s.Functions.Supplements(name)[0], []plan.Expr{value, plan.Int(types.Int8, 0)}
	if call.IgnoreNulls {
		call.IgnoreNulls, call.Filter = false, plan.NewForm(plan.IsNotNull, types.Bool, value)
	}
	return call
}

// resumed rewrites an aggregate whose frame is unbounded, so that it takes in the states of carriers.
func (s *splitter) resumed(call plan.WindowCall) plan.Expr {
	// A sender evaluates the arguments of every row, which is right only if each is in its own frame.
	frame := call.Frame
	hasOwnRow := frame.Start.Kind <= plan.CurrentRow && frame.End.Kind >= plan.CurrentRow &&
		(frame.Exclusion == plan.ExcludeNothing || frame.Exclusion == plan.ExcludeTies)
	hasSubquery := slices.ContainsFunc(call.Invocation.Exprs(), func(e *plan.Expr) bool { return plan.HasSubquery(*e) })
	if !canSplit(&call.Invocation) || canFail(&call) && !hasOwnRow || hasSubquery {
		return nil
	}
	s.borders.InOrder = s.borders.InOrder || !commutes(&call)
	if call.Rounds() {
		s.borders.Unsummarized = exactFrameRows
	}
	state := newColumn("state", types.Bytea)
	s.states = append(s.states, state)
	s.borders.Summaries = append(s.borders.Summaries, &plan.Invocation{
		Output: state, Function: splitOf(&call.Invocation, function.Partial).Function(),
		Args: call.Args, Filter: call.Filter,
	})
	call.Function = splitOf(&call.Invocation, function.Resumed).Function()
	if call.Filter != nil {
		// A carrier counts whatever the filter says of its own row, whose arguments must then not fail.
		args := slices.Clone(call.Args)
		carries := plan.NewForm(plan.IsNotNull, types.Bool, state)
		for i, arg := range args {
			if plan.CanFail(arg) {
				args[i] = &plan.Case{Operation: plan.Op(arg.Type(), carries, plan.Null(arg.Type()), arg)}
			}
		}
		call.Args, call.Filter = args, plan.NewForm(plan.Or, types.Bool, carries, call.Filter)
	}
	call.Args = append(slices.Clip(call.Args), state)
	return s.add(call)
}

// commutes reports whether the order of the rows changes an aggregate at most by rounding.
func commutes(call *plan.WindowCall) bool {
	a := call.Function.Aggregate
	isSum := a.Kind == function.Sum || a.Kind == function.Avg || a.Spread != nil
	return a.OrderFree || isSum && call.Output.Of.Kind == vector.Float
}
