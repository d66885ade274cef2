// Package explain prints a plan, in the shape of PostgreSQL's EXPLAIN. It is a part of the server, not an API.
package explain

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/orieldb/oriel/planner/cost"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/planner/substrait"
	"github.com/orieldb/oriel/sql/types"
)

// Options says what to print.
type Options struct {
	// Format is text, json, xml, yaml or substrait.
	Format string
	// Verbose adds each node's output.
	Verbose bool
	// Costs, if set, adds each node's estimates.
	Costs *cost.Model
	Env   *types.Env
	// Details adds what the executor knows of a node.
	Details func(plan.Node) []Detail
	// Summary follows the plan.
	Summary []Detail
}

// Detail is one "Name: value" of a node.
type Detail struct {
	Name string
	// Value is a string, a number or a list of strings.
	Value any
	Unit  string
}

// Details with a place of their own in the text format.
const (
	// Strategies has an entry for each call of a Window.
	Strategies  = "Strategies"
	ActualTime  = "Actual Total Time"
	ActualRows  = "Actual Rows"
	ActualLoops = "Actual Loops"
	startupCost = "Startup Cost"
	totalCost   = "Total Cost"
	planRows    = "Plan Rows"
	planWidth   = "Plan Width"
)

// Render returns the rows of EXPLAIN's result.
func Render(stmt *plan.Plan, o Options) ([]string, error) {
	if failure, ok := stmt.Root.(*plan.Failure); ok {
		return nil, failure.Err
	}
	if o.Format == "substrait" {
		text, err := substrait.Export(stmt, o.Env)
		return []string{text}, err
	}
	root := newDescriber(stmt.Root, o).describe(stmt.Root)
	whole := func() object { return append(object{{Name: "Plan", Value: root.object()}}, o.Summary...) }
	switch o.Format {
	case "xml":
		return []string{renderXML(whole())}, nil
	case "yaml":
		return []string{renderYAML(whole())}, nil
	case "json":
		var out bytes.Buffer
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		err := encoder.Encode([]object{whole()})
		return []string{strings.TrimSpace(out.String())}, err
	}
	lines := root.lines(nil, "", "")
	for _, detail := range o.Summary {
		lines = append(lines, detail.String())
	}
	return lines, nil
}

// entry is one node as it is shown.
type entry struct {
	// kind is the node's name, subject what it works on, and role how it hangs from its parent.
	kind, subject, role string
	// index is the one that a scan is expected to use.
	index    string
	details  []Detail
	children []*entry
}

func (e *entry) add(name string, value any) {
	e.details = append(e.details, Detail{Name: name, Value: value})
}

func (d Detail) String() string {
	value := d.Value
	if items, ok := value.([]string); ok {
		value = strings.Join(items, ", ")
	}
	return strings.TrimSpace(fmt.Sprintf("%s: %v %s", d.Name, value, d.Unit))
}

// lines appends the text format. head goes before the node's name, and indent before all below it.
func (e *entry) lines(lines []string, head, indent string) []string {
	title, at := head+e.kind, len(lines)
	if e.index != "" {
		title += " using " + e.index
	}
	if e.subject != "" {
		title += " on " + e.subject
	}
	lines = append(lines, "")
	for _, detail := range e.details {
		switch detail.Name {
		case startupCost:
			title += fmt.Sprintf("  (cost=%.2f", detail.Value)
		case totalCost:
			title += fmt.Sprintf("..%.2f", detail.Value)
		case planRows:
			title += fmt.Sprintf(" rows=%v", detail.Value)
		case planWidth:
			title += fmt.Sprintf(" width=%v)", detail.Value)
		case ActualTime:
			title += fmt.Sprintf(" (actual time=%.3f", detail.Value)
		case ActualRows:
			title += fmt.Sprintf(" rows=%v", detail.Value)
		case ActualLoops:
			title += fmt.Sprintf(" loops=%v)", detail.Value)
		default:
			if calls, ok := detail.Value.([]object); ok {
				for _, call := range calls {
					lines = append(lines, indent+"  "+call[0].String())
					for _, part := range call[1:] {
						lines = append(lines, indent+"    "+part.String())
					}
				}
			} else {
				lines = append(lines, indent+"  "+detail.String())
			}
		}
	}
	lines[at] = title
	for _, child := range e.children {
		own := indent + "  "
		if child.role != "" {
			lines, own = append(lines, own+child.role), own+"  "
		}
		lines = child.lines(lines, own+"->  ", own+"    ")
	}
	return lines
}

// object is a JSON object that keeps the order of its members.
type object []Detail

// MarshalJSON implements json.Marshaler.
func (o object) MarshalJSON() ([]byte, error) {
	out := bytes.NewBufferString("{")
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for i, member := range o {
		if i > 0 {
			out.WriteByte(',')
		}
		fmt.Fprintf(out, "%q:", member.Name)
		if err := encoder.Encode(member.Value); err != nil {
			return nil, err
		}
	}
	out.WriteByte('}')
	return out.Bytes(), nil
}

func (e *entry) object() object {
	o := object{{Name: "Node Type", Value: e.kind}}
	if e.role != "" {
		o = append(o, Detail{Name: "Subplan Name", Value: e.role})
	}
	if e.index != "" {
		o = append(o, Detail{Name: "Index Name", Value: e.index})
	}
	if e.subject != "" {
		o = append(o, Detail{Name: "Relation Name", Value: e.subject})
	}
	o = append(o, e.details...)
	if len(e.children) > 0 {
		children := make([]object, len(e.children))
		for i, child := range e.children {
			children[i] = child.object()
		}
		o = append(o, Detail{Name: "Plans", Value: children})
	}
	return o
}
