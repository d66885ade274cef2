package filestore

import (
	"path"
	"strings"
)

// glob is a pattern for each part of a name, as path.Match takes them, or anyDepth.
type glob []string

// anyDepth stands for any number of folders.
const anyDepth = "**"

const special = `*?[\`

func parseGlob(name string) (glob, error) {
	if name == "" {
		return nil, nil
	}
	var g glob
	for part := range strings.SplitSeq(name, "/") {
		if _, err := path.Match(part, ""); err != nil {
			return nil, err
		}
		if part != anyDepth || len(g) == 0 || g[len(g)-1] != anyDepth {
			g = append(g, part)
		}
	}
	if g[len(g)-1] == anyDepth {
		g = append(g, "*")
	}
	return g, nil
}

var escaper = strings.NewReplacer(`*`, `\*`, `?`, `\?`, `[`, `\[`, `\`, `\\`)

func literalGlob(name string) glob {
	if name == "" {
		return nil
	}
	return strings.Split(escaper.Replace(name), "/")
}

// fixed returns the leading parts that have no wildcards, as a name, and the rest.
func (g glob) fixed() (name string, rest glob) {
	for len(g) > 0 {
		var plain []byte
		for i := 0; i < len(g[0]); i++ {
			if g[0][i] == '\\' {
				i++
			} else if strings.IndexByte(special, g[0][i]) >= 0 {
				return name, g
			}
			plain = append(plain, g[0][i])
		}
		name, g = path.Join(name, string(plain)), g[1:]
	}
	return name, nil
}

// matchPart matches as a shell does: a leading dot must be spelled out.
func matchPart(pattern, name string) bool {
	if strings.HasPrefix(name, ".") && !strings.HasPrefix(pattern, ".") {
		return false
	}
	matches, _ := path.Match(pattern, name) // parseGlob has checked it.
	return matches
}

// IsAuxiliary reports whether a name is of the kind that writers give to what is not a part of the
// data, such as _temporary, _SUCCESS and .crc files. anyDepth does not enter such folders.
func IsAuxiliary(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

func (g glob) matches(parts []string) bool {
	switch {
	case len(g) == 0 || len(parts) == 0:
		return len(g) == len(parts)
	case g[0] == anyDepth:
		return g[1:].matches(parts) || !IsAuxiliary(parts[0]) && g.matches(parts[1:])
	}
	return matchPart(g[0], parts[0]) && g[1:].matches(parts[1:])
}
