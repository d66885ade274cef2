package parser

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// Names returns the strings of a list of names.
func Names(nodes []*pg.Node) []string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.GetString_().GetSval()
	}
	return names
}

// ValueText returns the text of a value in a SET or in a list of options, or "" if there is none.
func ValueText(node *pg.Node) string {
	whole, fraction, text := node.GetInteger(), node.GetFloat(), node.GetString_()
	if constant := node.GetAConst(); constant != nil {
		whole, fraction, text = constant.GetIval(), constant.GetFval(), constant.GetSval()
	}
	switch {
	case whole != nil:
		return strconv.Itoa(int(whole.Ival))
	case fraction != nil:
		return fraction.Fval
	case node.GetBoolean() != nil:
		return strconv.FormatBool(node.GetBoolean().Boolval)
	case node.GetAStar() != nil:
		return "*"
	case node.GetList() != nil:
		return strings.Join(Names(node.GetList().Items), ".")
	case node.GetTypeName() != nil: // The grammar reads a bare word in some lists as the name of a type.
		return strings.Join(Names(node.GetTypeName().Names), ".")
	}
	return text.GetSval()
}
