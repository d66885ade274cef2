package types

import "strings"

// SplitIdentifiers reads a list of names that was written inside a string, such as a search path
// or the input of regclass. A name keeps its case only in double quotes.
func SplitIdentifiers(text string, separator byte) (names []string, ok bool) {
	const space = " \t\n\r\f\v"
	if text = strings.TrimLeft(text, space); text == "" {
		return nil, true
	}
	for {
		var name string
		if strings.HasPrefix(text, `"`) {
			if name, text, ok = cutQuoted(text); !ok {
				return nil, false
			}
		} else {
			end := strings.IndexAny(text, space+string(separator))
			if end < 0 {
				end = len(text)
			}
			if end == 0 {
				return nil, false
			}
			name, text = strings.Map(lowerASCII, text[:end]), text[end:]
		}
		names = append(names, string(ClipName([]byte(name))))
		if text = strings.TrimLeft(text, space); text == "" {
			return names, true
		}
		if text[0] != separator {
			return nil, false
		}
		text = strings.TrimLeft(text[1:], space)
	}
}

// cutQuoted takes a name in double quotes off the front of text.
func cutQuoted(text string) (name, rest string, ok bool) {
	for end := 1; end < len(text); end++ {
		if text[end] != '"' {
			continue
		}
		if end++; end == len(text) || text[end] != '"' {
			return strings.ReplaceAll(text[1:end-1], `""`, `"`), text[end:], true
		}
	}
	return "", "", false
}

func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}
