// Package parser turns text into PostgreSQL's own syntax trees, adds Oriel's extensions to its grammar
// (extensions.go), and keeps it from overflowing its stack. It is a part of the server, not an API.
package parser

import (
	"errors"
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"
	cparser "github.com/pganalyze/pg_query_go/v6/parser"
	"google.golang.org/protobuf/proto"

	"github.com/orieldb/oriel/sql/pgerr"
)

// Statement is one statement of a query string.
type Statement struct {
	Node *pg.Node
	// Text is the statement as the user wrote it.
	Text string

	source *source
}

var errEncoding = pgerr.New(pgerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8"`)

func isText(text string) bool { return utf8.ValidString(text) && strings.IndexByte(text, 0) < 0 }

// Scan returns the tokens of a text. Its errors have their Position set.
func Scan(text string) ([]*pg.ScanToken, error) {
	if !isText(text) {
		return nil, errEncoding
	}
	scanned, err := pg.Scan(text)
	if err != nil {
		return nil, (&source{text: text}).locate(syntaxError(text, err))
	}
	return scanned.Tokens, nil
}

// Parse splits and parses a query string. Its errors have their Position set.
func Parse(text string) ([]*Statement, error) { return CurrentGrammar.Parse(text) }

// Parse is the function of that name for a text that was written for this version of the grammar.
func (g Grammar) Parse(text string) ([]*Statement, error) {
	if !isText(text) {
		return nil, errEncoding
	}
	src := &source{text: text, rendered: text, depth: len(text)}
	// Scanning costs as much as parsing, and a short text cannot be too deep.
	if len(text) > maxDepth/nestingCost || mayHaveBadParameter(text) {
		if err := src.scan(); err != nil {
			return nil, err
		}
	}
	tree, err := src.parseExtended(g)
	if err != nil {
		return nil, err
	}
	statements := make([]*Statement, len(tree.Stmts))
	for i, raw := range tree.Stmts {
		// A statement lies between semicolons, which no extension moves.
		start, end := 0, len(text)
		if raw.StmtLocation > 0 {
			start, _ = src.original(int(raw.StmtLocation) - 1)
			start++
		}
		if raw.StmtLen > 0 {
			end, _ = src.original(int(raw.StmtLocation + raw.StmtLen))
		}
		statements[i] = &Statement{Node: raw.Stmt, Text: strings.TrimSpace(text[start:end]), source: src}
	}
	return statements, nil
}

// scan finds the tokens, unless that is done, and checks what the library would not.
func (s *source) scan() error {
	if s.tokens != nil {
		return nil
	}
	scanned, err := Scan(s.text)
	if err != nil {
		return err
	}
	if failure := checkParameters(s.text, scanned); failure != nil {
		return s.locate(failure)
	}
	s.setTokens(scanned)
	s.depth, err = measureDepth(s.tokens)
	return err
}

func (s *source) parseExtended(g Grammar) (*pg.ParseResult, error) {
	if g > BeforeAsOf {
		if _, err := s.extend(mentioned(s.text, true)); err != nil {
			return nil, err
		}
	}
	tree, failure := s.parse()
	if failure == nil {
		return tree, nil
	}
	first := s.locate(failure)
	changed, err := s.extend(mentioned(s.text, false))
	switch {
	case err != nil:
		return nil, err
	case !changed:
		return nil, first
	}
	tree, failure = s.parse()
	if failure != nil {
		return nil, s.locate(failure)
	}
	return tree, nil
}

// Locate gives an error that points into the syntax tree its position in the user's text.
func (s *Statement) Locate(err error) error {
	if known, ok := errors.AsType[*pgerr.Error](err); ok && known.Offset > 0 && s.source != nil {
		return s.source.locate(known)
	}
	return err
}

// LocateIn makes an error that points into a routine's body, which is a string in this statement,
// point into the user's text. That cannot be done if the string has escapes.
func (s *Statement) LocateIn(err error, body string) error {
	known, ok := errors.AsType[*pgerr.Error](err)
	if !ok || known.InternalQuery != body || known.Where != "" || s.source == nil || strings.Count(s.source.text, body) != 1 {
		return err
	}
	located := *known
	located.Position = utf8.RuneCountInString(s.source.text[:strings.Index(s.source.text, body)]) + known.InternalPosition
	located.InternalQuery, located.InternalPosition = "", 0
	return &located
}

// parseFrame is the stack that the library may need for a level of the tree. On amd64 it takes
// a third of this or less.
const parseFrame = 1 << 10

// Deparse returns SQL for a tree that is made of parts that Parse has returned.
func Deparse(tree *pg.ParseResult) (text string, err error) {
	// Decoding takes several times the stack of encoding, and this is rare, so it asks for plenty.
	failure := withStack(workerStack/2, func() { text, err = pg.Deparse(tree) })
	if failure != nil {
		return "", failure
	}
	return text, err
}

func (s *source) parse() (*pg.ParseResult, *pgerr.Error) {
	text := s.rendered
	var encoded []byte
	var err error
	failure := withStack(parseFrame*s.depth, func() { encoded, err = cparser.ParseToProtobuf(text) })
	if failure != nil {
		return nil, failure
	}
	if err != nil {
		return nil, syntaxError(text, err)
	}
	tree := new(pg.ParseResult)
	// A level of the tree is at most a few messages, and measureDepth has bounded the levels.
	if err := (proto.UnmarshalOptions{RecursionLimit: 8 * maxDepth}).Unmarshal(encoded, tree); err != nil {
		return nil, pgerr.Internal("cannot decode the syntax tree: %v", err)
	}
	return tree, nil
}

// grammarCodes gives the SQLSTATE, which the library drops, by how the grammar's message starts.
var grammarCodes = []struct {
	prefix string
	code   pgerr.Code
}{
	{"syntax error", pgerr.SyntaxError},
	{"frame ", pgerr.WindowingError},
	{"precision for type float", pgerr.InvalidParameterValue},
	{"invalid byte sequence", pgerr.CharacterNotInRepertoire},
	{"invalid Unicode escape value", pgerr.SyntaxError},
	{"invalid Unicode escape at", pgerr.InvalidEscapeSequence},
	{"role name ", pgerr.ReservedName},
	{"UNIQUE predicate", pgerr.FeatureNotSupported},
	{"MATCH PARTIAL", pgerr.FeatureNotSupported},
	{"a column list with", pgerr.FeatureNotSupported},
	{"WITH CHECK OPTION not supported", pgerr.FeatureNotSupported},
	{"CHECK constraints cannot", pgerr.FeatureNotSupported},
}

func syntaxError(text string, err error) *pgerr.Error {
	failure := pgerr.New(pgerr.SyntaxError, "%s", err.Error())
	for _, known := range grammarCodes {
		if strings.HasPrefix(failure.Message, known.prefix) {
			failure.Code = known.code
			break
		}
	}
	if parsed, ok := errors.AsType[*cparser.Error](err); ok && parsed.Cursorpos > 0 {
		failure.Offset = len(text) + 1
		characters := 0
		for offset := range text {
			if characters++; characters == parsed.Cursorpos {
				failure.Offset = offset + 1
				break
			}
		}
	}
	return failure
}
