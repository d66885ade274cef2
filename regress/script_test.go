package regress

import (
	"regexp"
	"strings"
)

// splitter finds the ends of statements in a script, a line at a time, as psql does.
type splitter struct {
	pending strings.Builder
	// closer ends the quotation that is open, and escapes says whether a backslash counts in it.
	closer           string
	escapes          bool
	comments, parens int
}

var dollarQuote = regexp.MustCompile(`^\$([A-Za-z_][A-Za-z_0-9]*)?\$`)

func (s *splitter) inQuote() bool { return s.closer != "" || s.comments > 0 }

// feed returns the statements that end on this line.
func (s *splitter) feed(line string) (statements []string) {
	if s.pending.Len() > 0 {
		s.pending.WriteByte('\n')
	}
	for at := 0; at < len(line); {
		bare := !s.inQuote()
		token := line[at : at+s.advance(line, at)]
		at += len(token)
		if s.pending.Len() > 0 || strings.TrimSpace(token) != "" && !strings.HasPrefix(token, "--") {
			s.pending.WriteString(token)
		}
		if bare && token == ";" && s.parens == 0 && !inAtomicBody(s.pending.String()) {
			statements = append(statements, s.pending.String())
			s.pending.Reset()
		}
	}
	return statements
}

func inAtomicBody(text string) bool {
	return strings.Contains(text, "BEGIN ATOMIC") && !strings.HasSuffix(text, "END;")
}

// advance takes in the token at line[at], and returns its length.
func (s *splitter) advance(line string, at int) int {
	rest := line[at:]
	switch {
	case s.closer != "":
		if len(rest) > 1 && (s.escapes && rest[0] == '\\' || s.closer == "'" && rest[:2] == "''") {
			return 2
		}
		if closer := s.closer; strings.HasPrefix(rest, closer) {
			s.closer, s.escapes = "", false
			return len(closer)
		}
	case strings.HasPrefix(rest, "/*"):
		s.comments++
		return 2
	case s.comments > 0:
		if strings.HasPrefix(rest, "*/") {
			s.comments--
			return 2
		}
	case strings.HasPrefix(rest, "--"):
		return len(rest)
	case rest[0] == '\'' || rest[0] == '"':
		s.closer = rest[:1]
		s.escapes = rest[0] == '\'' && at > 0 && line[at-1]|0x20 == 'e' && (at == 1 || !isWordByte(line[at-2]))
	case rest[0] == '$' && (at == 0 || !isWordByte(line[at-1])):
		s.closer = dollarQuote.FindString(rest)
		return max(len(s.closer), 1)
	case rest[0] == '(':
		s.parens++
	case rest[0] == ')':
		s.parens = max(s.parens-1, 0)
	}
	return 1
}

func isWordByte(b byte) bool {
	return b == '_' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}
