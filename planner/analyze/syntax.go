package analyze

import pg "github.com/pganalyze/pg_query_go/v6"

// This file builds syntax, for the constructs that are defined by rewriting them into others.

func nameNodes(names ...string) (nodes []*pg.Node) {
	for _, name := range names {
		nodes = append(nodes, pg.MakeStrNode(name))
	}
	return nodes
}

func columnNode(path ...string) *pg.Node { return pg.MakeColumnRefNode(nameNodes(path...), nowhere) }

func nullNode() *pg.Node {
	return &pg.Node{Node: &pg.Node_AConst{AConst: &pg.A_Const{Isnull: true, Location: nowhere}}}
}

func castNode(value *pg.Node, to *pg.TypeName) *pg.Node {
	return &pg.Node{Node: &pg.Node_TypeCast{TypeCast: &pg.TypeCast{Arg: value, TypeName: to, Location: nowhere}}}
}

func outputNode(name string, value *pg.Node) *pg.Node {
	return pg.MakeResTargetNodeWithNameAndVal(name, value, nowhere)
}

func aliasNode(name string, columns ...string) *pg.Alias {
	return &pg.Alias{Aliasname: name, Colnames: nameNodes(columns...)}
}

func selectNode(targets []*pg.Node, from *pg.Node) *pg.Node {
	return &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: &pg.SelectStmt{TargetList: targets, FromClause: []*pg.Node{from}, Op: pg.SetOperation_SETOP_NONE}}}
}

// unionAllNode joins two queries, of which the first may be absent.
func unionAllNode(left, right *pg.Node) *pg.Node {
	if left == nil {
		return right
	}
	union := &pg.SelectStmt{Op: pg.SetOperation_SETOP_UNION, All: true, Larg: left.GetSelectStmt(), Rarg: right.GetSelectStmt()}
	return &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: union}}
}

// subqueryNode is a LATERAL subquery in FROM.
func subqueryNode(query *pg.Node, alias *pg.Alias) *pg.Node {
	return &pg.Node{Node: &pg.Node_RangeSubselect{RangeSubselect: &pg.RangeSubselect{Lateral: true, Subquery: query, Alias: alias}}}
}
