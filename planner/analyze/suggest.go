package analyze

// maxTypos is the greatest edit distance at which a column is still suggested.
const maxTypos = 3

// suggestColumn adds to the error for a missing column the one or two that the user may have meant.
// qualifier is the relation's name as written, if any.
func (s *scope) suggestColumn(missing bailout, qualifier, name string) bailout {
	var closest []string
	least := maxTypos
	for level := s; level != nil; level = level.parent {
		for _, r := range level.all {
			if r.isJoin() {
				continue
			}
			penalty := 0
			if qualifier != "" {
				penalty = editDistance(qualifier, r.name)
			}
			for _, candidate := range r.names {
				distance := editDistance(name, candidate)
				switch total := distance + penalty; {
				case total == 0:
					return missing.detail(`There is a column named "%s" in table "%s", but it cannot be referenced from this part of the query.`, name, r.name)
				case distance > len(name)/2 || total > least:
				case total < least:
					least, closest = total, []string{r.name + "." + candidate}
				default:
					closest = append(closest, r.name+"."+candidate)
				}
			}
		}
	}
	switch len(closest) {
	case 1:
		return missing.hint(`Perhaps you meant to reference the column "%s".`, closest[0])
	case 2:
		return missing.hint(`Perhaps you meant to reference the column "%s" or the column "%s".`, closest[0], closest[1])
	}
	return missing
}

// editDistance is Levenshtein's, in characters.
func editDistance(from, to string) int {
	target := []rune(to)
	costs := make([]int, len(target)+1)
	for j := range costs {
		costs[j] = j
	}
	for _, c := range from {
		diagonal := costs[0]
		costs[0]++
		for j, other := range target {
			if c != other {
				diagonal++
			}
			diagonal, costs[j+1] = costs[j+1], min(diagonal, costs[j]+1, costs[j+1]+1)
		}
	}
	return costs[len(target)]
}
