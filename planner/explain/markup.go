package explain

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"strings"
)

// The XML and YAML formats have the members of the JSON format.

// elementsOf returns the elements of a list, and reports whether the value is one.
func elementsOf(value any) (elements []any, isList bool) {
	switch list := value.(type) {
	case []string:
		for _, element := range list {
			elements = append(elements, element)
		}
	case []object:
		for _, element := range list {
			elements = append(elements, element)
		}
	default:
		return nil, false
	}
	return elements, true
}

func renderXML(query object) string {
	var out strings.Builder
	out.WriteString(`<explain xmlns="http://www.postgresql.org/2009/explain">` + "\n")
	writeXML(&out, "  ", "Query", query)
	return out.String() + "</explain>"
}

func writeXML(out *strings.Builder, indent, name string, value any) {
	tag := strings.ReplaceAll(name, " ", "-")
	out.WriteString(indent + "<" + tag + ">")
	members, isObject := value.(object)
	elements, isList := elementsOf(value)
	if !isObject && !isList {
		_ = xml.EscapeText(out, fmt.Append(nil, value)) // A Builder takes all that it is given.
		out.WriteString("</" + tag + ">\n")
		return
	}
	elementName := "Item"
	if name == "Plans" {
		elementName = "Plan"
	}
	for _, element := range elements {
		members = append(members, Detail{Name: elementName, Value: element})
	}
	out.WriteString("\n")
	for _, member := range members {
		writeXML(out, indent+"  ", member.Name, member.Value)
	}
	out.WriteString(indent + "</" + tag + ">\n")
}

func renderYAML(query object) string { return strings.Join(yamlLines([]object{query}), "\n") }

func yamlLines(value any) (lines []string) {
	nest := func(first string, inner []string) {
		for _, line := range inner {
			lines = append(lines, first+line)
			first = "  "
		}
	}
	members, isObject := value.(object)
	elements, isList := elementsOf(value)
	if !isObject && !isList {
		scalar, _ := json.Marshal(value) // A string or a number in JSON is one in YAML.
		return []string{string(scalar)}
	}
	for _, element := range elements {
		nest("- ", yamlLines(element))
	}
	for _, member := range members {
		_, isObject := member.Value.(object)
		if _, isList := elementsOf(member.Value); isObject || isList {
			lines = append(lines, member.Name+": ")
			nest("  ", yamlLines(member.Value))
		} else {
			nest(member.Name+": ", yamlLines(member.Value))
		}
	}
	return lines
}
