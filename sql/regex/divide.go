package regex

import "bytes"

// divide finds the groups within a stretch of text that the automaton of n matches.
// It can fail only where there are back references, which an automaton takes too loosely.
func (re *Regexp) divide(n *node, start, end int) bool {
	if n.flags&(hasGroup|hasBackReference) == 0 {
		return true
	}
	switch n.op {
	case opGroup:
		if !re.divide(n.children[0], start, end) {
			return false
		}
		re.spans[n.group] = Span{start, end}
		return true
	case opSequence:
		return re.divideSequence(n.children[0], n.children[1], start, end)
	case opChoice:
		for _, child := range n.children {
			if re.automaton(child).matchesExactly(start, end) && re.divide(child, start, end) {
				return true
			}
		}
		return false
	case opRepeat:
		return re.divideRepeat(n, start, end)
	default:
		return re.repeatsGroup(n, re.text[start:end])
	}
}

func (re *Regexp) divideSequence(first, rest *node, start, end int) bool {
	for middle := range re.automaton(first).candidates(start, end, first.flags&prefersShorter != 0) {
		if re.automaton(rest).matchesExactly(middle, end) && re.divide(first, start, middle) {
			if re.divide(rest, middle, end) {
				return true
			}
			re.forget(first)
		}
	}
	return false
}

// forget unsets the groups within n.
func (re *Regexp) forget(n *node) {
	if n.flags&hasGroup == 0 {
		return
	}
	if n.op == opGroup {
		re.spans[n.group] = unmatched
	}
	for _, child := range n.children {
		re.forget(child)
	}
}

// divideRepeat gives each repetition in turn what the repeated node prefers, and backs up where
// that leads nowhere. A repetition is empty only to make up the least number.
func (re *Regexp) divideRepeat(n *node, start, end int) bool {
	body := n.children[0]
	machine, shortest := re.automaton(body), body.flags&prefersShorter != 0
	if start == end && n.min == 0 && shortest {
		return true
	}
	fewest, most := max(n.min, 1), end-start
	if n.max != unbounded {
		most = min(most, n.max)
	}
	most = max(most, fewest)
	// Repetition i lies between borders i and i+1. The next must end in [lo, hi].
	borders, lo, hi := append(make([]int, 0, 16), start), start, end
	for re.err == nil {
		count, from := len(borders), borders[len(borders)-1]
		if from < end && (count >= fewest || fewest-count < end-from) {
			lo = max(lo, from+1)
		}
		if count == most {
			lo = max(lo, end)
		}
		border := machine.best(from, lo, hi, shortest)
		switch {
		case border < 0 && count == 1:
			return start == end && n.min == 0
		case border < 0:
			borders = borders[:count-1]
			border = from
		case border < end || count < fewest:
			borders, lo, hi = append(borders, border), border, end
			continue
		default:
			borders = append(borders, end)
			failed := re.divideEach(body, borders)
			if failed < 0 {
				return true
			}
			borders, border = borders[:failed+1], borders[failed+1]
		}
		if lo, hi = borders[len(borders)-1], border-1; shortest {
			lo, hi = border+1, end
		}
	}
	return false
}

// divideEach divides each repetition, and returns the first that fails, or -1.
func (re *Regexp) divideEach(body *node, borders []int) int {
	for i := range len(borders) - 1 {
		if re.forget(body); !re.divide(body, borders[i], borders[i+1]) {
			return i
		}
	}
	return -1
}

func (re *Regexp) repeatsGroup(n *node, text []byte) bool {
	span := re.spans[n.group]
	if span == unmatched {
		return false
	}
	captured, count := re.text[span.Start:span.End], 0
	if len(captured) == 0 {
		return len(text) == 0
	}
	for ; len(text) >= len(captured); text = text[len(captured):] {
		if piece := text[:len(captured)]; !bytes.Equal(piece, captured) &&
			(n.anyCase == nil || !n.anyCase(piece, captured)) {
			return false
		}
		count++
	}
	return len(text) == 0 && n.min <= count && (n.max == unbounded || count <= n.max)
}

func equalInAnyCase(a, b []byte) bool {
	for i, c := range a {
		if c != b[i] && (c^0x20 != b[i] || (c|0x20)-'a' >= 26) {
			return false
		}
	}
	return true
}
