package text

import (
	"bytes"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/regex"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func (f family) registerRegexps() {
	for _, t := range args(text, types.Name, types.Bpchar) {
		f.add("~", args(t, text), types.Bool, matchOperator("", false)).Collates = true
		f.add("!~", args(t, text), types.Bool, matchOperator("", true)).Collates = true
		f.add("~*", args(t, text), types.Bool, matchOperator("i", false)).Collates = true
		f.add("!~*", args(t, text), types.Bool, matchOperator("i", true)).Collates = true
	}
	f.add("substring", args(text, text), text, function.PerRow(substringByPattern)).Collates = true
	f.add("substring", args(text, text, text), text, function.PerRow(substringByPattern)).Collates = true

	// Each function takes a string and a pattern, and then as many of its other arguments as it is given.
	add := func(name string, required int, result *types.Type, kernel function.Kernel, set function.SetKernel, others ...string) {
		names, list := append([]string{"string", "pattern"}, others...), args()
		for _, argument := range names {
			t := integer
			if argument == "string" || argument == "pattern" || argument == "replacement" || argument == "flags" {
				t = text
			}
			list = append(list, t)
		}
		if kernel != nil {
			kernel = function.PerEntry(kernel)
		}
		for count := required; count <= len(list); count++ {
			f.Add(&function.Function{
				Name: name, Args: list[:count], ArgNames: names[:count], Result: result, Scalar: kernel, Set: set,
				Collates: true,
			})
		}
	}
	add("regexp_like", 2, types.Bool, function.Lift(regexpLike), nil, "flags")
	add("regexp_count", 2, integer, function.Lift(regexpCount), nil, "start", "flags")
	add("regexp_instr", 2, integer, function.Lift(regexpInstr), nil, "start", "N", "endoption", "flags", "subexpr")
	add("regexp_substr", 2, text, function.PerRow(regexpSubstr), nil, "start", "N", "flags", "subexpr")
	add("regexp_match", 2, text.Array, function.PerRow(regexpMatch), nil, "flags")
	add("regexp_matches", 2, text.Array, nil, function.Yielding(regexpMatches), "flags")
	add("regexp_replace", 3, text, function.Appending(regexpReplace), nil, "replacement", "flags")
	add("regexp_replace", 4, text, function.Appending(regexpReplace), nil, "replacement", "start", "N", "flags")
	add("regexp_split_to_array", 2, text.Array, splitToArray(splitByPattern("regexp_split_to_array")), nil, "flags")
	add("regexp_split_to_table", 2, text, nil, splitToTable(splitByPattern("regexp_split_to_table")), "flags")
}

// search is a call site's compiled expressions, and its place in the string of one row.
type search struct {
	compiled map[[2]string]expression
	// key is the pattern and the flags of expression.
	key [2]string
	expression

	text   []byte
	offset int
	groups vector.Vector
}

type expression struct {
	*regex.Regexp
	global bool
}

func (s *search) compile(c *function.Call, pattern, flags []byte) (err error) {
	const remembered = 32
	if s.Regexp != nil && s.key[0] == string(pattern) && s.key[1] == string(flags) {
		return nil
	}
	s.key = [2]string{string(pattern), string(flags)}
	if s.expression = s.compiled[s.key]; s.Regexp != nil {
		return nil
	}
	options := regex.Options{Unicode: !c.ArgTypes[0].Collation.IsASCII(), IgnoreCase: c.ArgTypes[0].IsCitext()}
	for _, flag := range s.key[1] {
		if flag == 'g' {
			s.global = true
		} else if !options.Set(flag) {
			return pgerr.New(pgerr.InvalidParameterValue, `invalid regular expression option: "%c"`, flag)
		}
	}
	if s.Regexp, err = regex.Compile(c.Context, s.key[0], options); err != nil {
		return err
	}
	if s.compiled == nil || len(s.compiled) == remembered {
		s.compiled = map[[2]string]expression{}
	}
	s.compiled[s.key] = s.expression
	return nil
}

// begin starts a search in a row's string, at a position that counts characters from 1.
func begin(c *function.Call, row int, pattern, flags []byte, start int) (*search, error) {
	s := function.Scratch[search](c)
	if err := s.compile(c, pattern, flags); err != nil {
		return nil, err
	}
	s.text = c.Args[0].Bytes(row)
	if s.offset = characters.offset(s.text, start-1); s.offset == len(s.text) && start-1 > characters.count(s.text) {
		s.offset++
	}
	s.SetText(s.text)
	return s, nil
}

// beginSingle is begin for the functions that refuse the flag g.
func beginSingle(c *function.Call, row int, name string, flagsArg, start int) (*search, error) {
	s, err := begin(c, row, c.Args[1].Bytes(row), bytesArg(c, flagsArg, row, nil), start)
	if err != nil || !s.global {
		return s, err
	}
	refusal := pgerr.New(pgerr.InvalidParameterValue, `%s() does not support the "global" option`, name)
	if name == "regexp_match" {
		refusal = refusal.WithHint("Use the regexp_matches function instead.")
	}
	return nil, refusal
}

// next returns the next match, or nil.
func (s *search) next(withGroups bool) ([]regex.Span, error) {
	spans, err := s.Find(s.offset, withGroups)
	if spans == nil || err != nil {
		return nil, err
	}
	if s.offset = spans[0].End; spans[0].Start == s.offset {
		s.offset += max(characters.first(s.text[s.offset:]), 1)
	}
	return spans, nil
}

// nth returns a group of the nth match from here, with a Start of -1 if there is none.
// Group 1 of a pattern without groups is the whole match.
func (s *search) nth(n, group int) (span regex.Span, err error) {
	if group == 1 && s.Groups() == 0 {
		group = 0
	}
	for ; group <= s.Groups(); n-- {
		spans, err := s.next(n == 1 && group > 0)
		if spans == nil {
			return regex.Span{Start: -1}, err
		}
		if n == 1 {
			return spans[group], nil
		}
	}
	return regex.Span{Start: -1}, nil
}

func (s *search) appendSpan(out *vector.Vector, span regex.Span) {
	if span.Start < 0 {
		out.AppendNull()
	} else {
		out.AppendBytes(s.text[span.Start:span.End])
	}
}

// appendGroups appends the array of the groups, or of the whole match if there are none.
func (s *search) appendGroups(out *vector.Vector, spans []regex.Span) {
	s.groups.Kind = vector.Bytes
	s.groups.Reset()
	for _, span := range spans[min(s.Groups(), 1):] {
		s.appendSpan(&s.groups, span)
	}
	out.EndBytes(types.PackArray(out.BeginBytes(), &s.groups))
}

// parameters reads a row's optional integer arguments, and keeps the first fault.
type parameters struct {
	call *function.Call
	row  int
	err  error
}

// get returns an argument, which defaults to missing, and must lie in [least, most].
func (p *parameters) get(arg int, name string, missing, least, most int) int {
	value := intArg(p.call, arg, p.row, missing)
	if p.err == nil && (value < least || value > most) {
		p.err = pgerr.New(pgerr.InvalidParameterValue, `invalid value for parameter "%s": %d`, name, value)
	}
	return value
}

const unlimited = 1 << 31

func (p *parameters) atLeast(least, arg int, name string) int {
	return p.get(arg, name, least, least, unlimited)
}

// begin is beginSingle, unless a parameter was at fault.
func (p *parameters) begin(name string, flagsArg, start int) (*search, error) {
	if p.err != nil {
		return nil, p.err
	}
	return beginSingle(p.call, p.row, name, flagsArg, start)
}

func matchOperator(flags string, negated bool) function.Kernel {
	letters := []byte(flags)
	return function.Lift(func(c *function.Call, row int) (bool, error) {
		s, err := begin(c, row, c.Args[1].Bytes(row), letters, 1)
		if err != nil {
			return false, err
		}
		matches, err := s.Matches()
		return matches != negated, err
	})
}

func regexpLike(c *function.Call, row int) (bool, error) {
	s, err := beginSingle(c, row, "regexp_like", 2, 1)
	if err != nil {
		return false, err
	}
	return s.Matches()
}

// substringByPattern takes a regular expression, or the pattern of SIMILAR TO with its escape.
func substringByPattern(c *function.Call, row int) (err error) {
	pattern := c.Args[1].Bytes(row)
	if len(c.Args) == 3 {
		if pattern, err = appendSimilar(nil, pattern, c.Args[2].Bytes(row)); err != nil {
			return err
		}
	}
	s, err := begin(c, row, pattern, nil, 1)
	if err != nil {
		return err
	}
	span, err := s.nth(1, 1)
	s.appendSpan(c.Out, span)
	return err
}

func regexpCount(c *function.Call, row int) (count int64, err error) {
	p := parameters{call: c, row: row}
	s, err := p.begin("regexp_count", 3, p.atLeast(1, 2, "start"))
	for ; err == nil; count++ {
		var spans []regex.Span
		if spans, err = s.next(false); spans == nil {
			break
		}
	}
	return count, err
}

func regexpInstr(c *function.Call, row int) (int64, error) {
	p := parameters{call: c, row: row}
	start, n, wantsEnd, group := p.atLeast(1, 2, "start"), p.atLeast(1, 3, "n"), p.get(4, "endoption", 0, 0, 1), p.atLeast(0, 6, "subexpr")
	s, err := p.begin("regexp_instr", 5, start)
	if err != nil {
		return 0, err
	}
	span, err := s.nth(n, group)
	if span.Start < 0 {
		return 0, err
	}
	if wantsEnd == 1 {
		span.Start = span.End
	}
	return int64(characters.count(s.text[:span.Start])) + 1, nil
}

func regexpSubstr(c *function.Call, row int) error {
	p := parameters{call: c, row: row}
	start, n, group := p.atLeast(1, 2, "start"), p.atLeast(1, 3, "n"), p.atLeast(0, 5, "subexpr")
	s, err := p.begin("regexp_substr", 4, start)
	if err != nil {
		return err
	}
	span, err := s.nth(n, group)
	s.appendSpan(c.Out, span)
	return err
}

func regexpMatch(c *function.Call, row int) error {
	s, err := beginSingle(c, row, "regexp_match", 2, 1)
	if err != nil {
		return err
	}
	spans, err := s.next(true)
	if spans == nil {
		c.Out.AppendNull()
	} else {
		s.appendGroups(c.Out, spans)
	}
	return err
}

func regexpMatches(c *function.Call, row int, w *function.SetWriter) error {
	s, err := begin(c, row, c.Args[1].Bytes(row), bytesArg(c, 2, row, nil), 1)
	for more := err == nil; more; more = err == nil && s.global {
		var spans []regex.Span
		if spans, err = s.next(true); spans == nil {
			break
		}
		s.appendGroups(w.Columns[0], spans)
		err = w.EndRow()
	}
	return err
}

// splitByPattern ignores an empty match at either end of the string, or right after another match.
func splitByPattern(name string) splitter {
	return func(c *function.Call, row int, out *vector.Vector, added func() error) error {
		s, err := beginSingle(c, row, name, 2, 1)
		for taken := 0; err == nil; {
			var spans []regex.Span
			if spans, err = s.next(false); err == nil && spans == nil {
				out.AppendBytes(s.text[taken:])
				return added()
			}
			if err == nil && spans[0].Start < len(s.text) && spans[0].End > taken {
				out.AppendBytes(s.text[taken:spans[0].Start])
				taken, err = spans[0].End, added()
			}
		}
		return err
	}
}

// beginReplace also returns which match to replace: 0 for all.
func beginReplace(c *function.Call, row int) (s *search, wanted int, err error) {
	p, start, flags := parameters{call: c, row: row}, 1, bytesArg(c, 5, row, nil)
	if len(c.Args) == 4 && c.ArgTypes[3] != integer {
		if flags = c.Args[3].Bytes(row); len(flags) > 0 && isDigit(flags[0]) {
			return nil, 0, pgerr.New(pgerr.InvalidParameterValue, `invalid regular expression option: "%c"`, flags[0]).
				WithHint("If you meant to use regexp_replace() with a start parameter, cast the fourth argument to integer explicitly.")
		}
	} else if start, wanted = p.atLeast(1, 3, "start"), p.atLeast(0, 4, "n"); p.err != nil {
		return nil, 0, p.err
	}
	if s, err = begin(c, row, c.Args[1].Bytes(row), flags, start); err == nil && len(c.Args) <= 4 && !s.global {
		wanted = 1
	}
	return s, wanted, err
}

func regexpReplace(c *function.Call, row int, dst []byte) ([]byte, error) {
	s, wanted, err := beginReplace(c, row)
	if err != nil {
		return nil, err
	}
	replacement, copied, start := c.Args[2].Bytes(row), 0, len(dst)
	withGroups := bytes.IndexByte(replacement, '\\') >= 0
	for n := 1; wanted == 0 || n <= wanted; n++ {
		spans, err := s.next(withGroups)
		if spans == nil {
			return append(dst, s.text[copied:]...), err
		}
		if n >= wanted {
			dst = s.appendReplacement(append(dst, s.text[copied:spans[0].Start]...), replacement, spans, start+types.MaxValueBytes)
			copied = spans[0].End
		}
		if err := c.Afford(len(dst) - start); err != nil {
			return nil, err
		}
	}
	return append(dst, s.text[copied:]...), nil
}

// appendReplacement expands \1 to \9, \& and \\. It stops early once dst is longer than limit.
func (s *search) appendReplacement(dst, replacement []byte, spans []regex.Span, limit int) []byte {
	for ; len(replacement) > 0 && len(dst) <= limit; replacement = replacement[1:] {
		if replacement[0] != '\\' || len(replacement) == 1 {
			dst = append(dst, replacement[0])
			continue
		}
		replacement = replacement[1:]
		switch c := replacement[0]; {
		case c == '&':
			dst = append(dst, s.text[spans[0].Start:spans[0].End]...)
		case c == '\\':
			dst = append(dst, c)
		case c < '1' || c > '9':
			dst = append(dst, '\\', c)
		case int(c-'0') < len(spans) && spans[c-'0'].Start >= 0:
			dst = append(dst, s.text[spans[c-'0'].Start:spans[c-'0'].End]...)
		}
	}
	return dst
}
