package jsonpath

import (
	"strconv"

	"github.com/orieldb/oriel/sql/jsondoc"
)

// Append appends the path's canonical text, which Parse reads as the same path.
func (p *Path) Append(dst []byte) []byte {
	w := printer{dst}
	if p.strict {
		w.text("strict ")
	}
	w.node(p.root, true)
	return w.dst
}

type printer struct{ dst []byte }

func (w *printer) text(parts ...string) {
	for _, part := range parts {
		w.dst = append(w.dst, part...)
	}
}

func (w *printer) quoted(prefix, chars string) {
	w.dst = jsondoc.AppendQuoted(append(w.dst, prefix...), []byte(chars))
}

func (w *printer) between(before string, n *node, after string) {
	w.text(before)
	w.node(n, false)
	w.text(after)
}

func (n *node) level() int {
	switch n.kind {
	case sign:
		return signLevel
	case startsWith:
		return comparisonLevel
	case arithmetic, comparison, and, or:
		return infixes[n.text].level
	}
	return operandLevel
}

// node prints n; if it is an operator, then in parentheses where enclosed says so.
func (w *printer) node(n *node, enclosed bool) {
	enclosed = enclosed && n.kind >= sign && n.kind <= or ||
		n.steps != nil && (n.kind >= sign || n.kind == literal && n.value.Kind() == jsondoc.Number)
	if enclosed {
		w.text("(")
	}
	w.head(n)
	if enclosed {
		w.text(")")
	}
	for i := range n.steps {
		w.step(&n.steps[i])
	}
}

func (w *printer) head(n *node) {
	operand := func(operand *node) { w.node(operand, operand.level() <= n.level()) }
	switch n.kind {
	case literal:
		w.dst = n.value.AppendText(w.dst)
	case document:
		w.text("$")
	case current:
		w.text("@")
	case last:
		w.text("last")
	case variable:
		w.quoted("$", n.text)
	case sign:
		w.text(n.text)
		operand(n.left)
	case likeRegex:
		operand(n.left)
		if w.quoted(" like_regex ", n.text); n.flags != "" {
			w.quoted(" flag ", n.flags)
		}
	case not:
		w.between("!(", n.left, ")")
	case exists:
		w.between("exists (", n.left, ")")
	case isUnknown:
		w.between("(", n.left, ") is unknown")
	default:
		operand(n.left)
		w.text(" ", n.text, " ")
		operand(n.right)
	}
}

func (w *printer) step(s *step) {
	switch s.kind {
	case member:
		w.quoted(".", s.name)
	case members:
		w.text(".*")
	case elements:
		w.text("[*]")
	case subscripts:
		before := "["
		for _, r := range s.ranges {
			if w.between(before, r.from, ""); r.to != nil {
				w.between(" to ", r.to, "")
			}
			before = ","
		}
		w.text("]")
	case descendants:
		switch w.text(".**"); {
		case s.shallowest == s.deepest:
			w.text("{", levelText(s.deepest), "}")
		case s.shallowest > 0 || s.deepest < lastLevel:
			w.text("{", levelText(s.shallowest), " to ", levelText(s.deepest), "}")
		}
	case filter:
		w.between("?(", s.condition, ")")
	case method:
		w.text(".", s.name, "(")
		for i, argument := range s.arguments {
			w.text(","[:i], strconv.Itoa(int(argument)))
		}
		w.text(")")
	}
}

func levelText(level int) string {
	if level == lastLevel {
		return "last"
	}
	return strconv.Itoa(level)
}
