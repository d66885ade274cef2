package load

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	utf8Name    = "UTF-8"
	westernName = "Windows-1252"
)

// text starts a reading of the file in UTF-8.
func (in *input) text(activity, encodingName string) (*stream, error) {
	decoder, err := htmlindex.Get(encodingName)
	if page := dosPages[strings.ToLower(encodingName)]; page != nil {
		decoder, err = page, nil
	}
	if err != nil {
		return nil, fmt.Errorf("--encoding %s names no known encoding", encodingName)
	}
	s, err := in.open(activity)
	if err == nil && decoder != unicode.UTF8 {
		s.Reader = transform.NewReader(s.Reader, unicode.BOMOverride(decoder.NewDecoder()))
	}
	return s, err
}

// dosPages are those of "CSV (MS-DOS)", for which the web has no names.
var dosPages = map[string]*charmap.Charmap{
	"cp437": charmap.CodePage437, "cp850": charmap.CodePage850, "cp852": charmap.CodePage852,
}

func (in *input) detectEncoding() (string, error) {
	head, err := readHead(in.open("Checking"))
	if err != nil {
		return "", err
	}
	head = head[:min(len(head), 64)]
	wide := strings.Count(head, "\x00") > len(head)/4
	switch {
	case strings.HasPrefix(head, "\xFF\xFE"), wide && strings.IndexByte(head, 0)%2 == 1:
		return "UTF-16LE", nil
	case strings.HasPrefix(head, "\xFE\xFF"), wide:
		return "UTF-16BE", nil
	}
	valid := true
	err = in.eachBlock(func(block []byte) bool {
		valid = utf8.Valid(block)
		return valid
	})
	if valid || err != nil {
		return utf8Name, err
	}
	return westernName, in.checkWestern()
}

// eachBlock passes the file's bytes to visit, in blocks that cut no word, until that returns false.
func (in *input) eachBlock(visit func([]byte) bool) error {
	s, err := in.open("Checking")
	if err != nil {
		return err
	}
	defer closeRead(s)
	r := bufio.NewReaderSize(s, bufferSize)
	for {
		block, err := r.Peek(bufferSize)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if err == nil {
			block = block[:wordsEnd(block)]
		}
		if !visit(block) || err != nil {
			return nil
		}
		_, _ = r.Discard(len(block)) // They are in the buffer.
	}
}

func inWord(c byte) bool { return c >= utf8.RuneSelf || c|0x20-'a' < 26 }

// wordsEnd returns the end of the last whole word of a block or, if it is one long word, character.
func wordsEnd(block []byte) int {
	end := len(block)
	for end > 0 && inWord(block[end-1]) {
		end--
	}
	if end > 0 {
		return end
	}
	for end = len(block) - 1; end > len(block)-utf8.UTFMax && !utf8.RuneStart(block[end]); {
		end--
	}
	return end
}

// checkWestern refuses a file that is not UTF-8, unless its words look right in Windows-1252. Every byte
// means something in every encoding of that kind, so only spelling can tell them apart.
func (in *input) checkWestern() error {
	var accented, odd, unicodeWords, firstLine int
	var example string
	line := 1
	err := in.eachBlock(func(block []byte) bool {
		for len(block) > 0 {
			end := max(slices.IndexFunc(block, func(c byte) bool { return !inWord(c) }), 0)
			if end == 0 && inWord(block[0]) {
				end = len(block)
			}
			switch word := block[:end]; {
			case isASCII(word):
			case utf8.Valid(word):
				unicodeWords++
			default:
				accented++
				if firstLine == 0 {
					firstLine = line
				}
				// A sample is enough, and spares a large file the patterns.
				if accented > sampleWords {
					break
				}
				if read, _ := charmap.Windows1252.NewDecoder().Bytes(word); !looksWestern(string(read)) {
					odd++
					example = fmt.Sprintf(", in which line %d would have %.40q", line, read)
				}
			}
			end = min(end+1, len(block))
			line, block = line+bytes.Count(block[:end], []byte("\n")), block[end:]
		}
		return true
	})
	switch {
	case err != nil:
		return err
	case unicodeWords*10 >= accented:
		return fmt.Errorf("line %d is not UTF-8, though other text is; "+
			"mend it, or name the encoding with --encoding", firstLine)
	case odd*10 >= min(accented, sampleWords):
		return fmt.Errorf("line %d is not UTF-8, and the file does not look like %s%s; "+
			"name its encoding with --encoding",
			firstLine, westernName, example)
	}
	return nil
}

const sampleWords = 10_000

// westernAlphabets are the accented letters of French, German and Swedish, Spanish, Portuguese, Italian
// and Catalan, Danish and Norwegian, and Dutch. Icelandic is left out, as Turkish would pass for it.
var westernAlphabets = []string{
	"àâæçéèêëîïôœùûüÿ", "äöüßåé", "áéíóúüñ", "áàâãçéêíóôõúü", "àèéìíïòóùúüç", "æøåéôü", "áéèëïóöü",
}

// foreignSpelling finds what other encodings' letters give, and no Western word has.
var foreignSpelling = regexp.MustCompile(strings.Join([]string{
	`\x{FFFD}|[\x{80}-\x{9F}]`,              // No character at all.
	`[^\x00-\x7F]{4}|[À-ÿ]{3}`,              // Another script.
	`[ƒ‚]|\p{Ll}[À-ÞŠŽŸŒ]`,                  // Shift JIS, DOS and the Mac.
	`\pL[^\pL’´‘–—·…°®™×«»\x{A0}\x{AD}]\pL`, // A sign inside a word,
	`\pL[£¥¿¹¾¼±¶¯º]\pL|[£¥³¹¾¼¯±¶]\pL{2}|\pL{2}[¥¿¹¾¼±¶]|[^\PLmtnd]³`, // or at either end.
	`ì\pL|ù\pL|^È[a-z]{2}|è[aiouk]|ò[aeiou]|eò$|^ø[aií]|[ptk]ø[aií]`,   // Czech: ě, ů, č, ň, ř.
	`ñ([^aeiouáéíóú]|$)|[aiouy]æ|œ[^iul]|ê([^cdlmntsv]|$)`,             // Polish: ń, ć, ś, ę.
	`õ([^e]|$)|ã[^oeis]|û([^clmnrt]|$)`,                                // Hungarian and Romanian: ő, ă, ű.
}, "|"))

// looksWestern judges a word that was read as Windows-1252.
func looksWestern(word string) bool {
	if foreignSpelling.MatchString(word) && word != "dû" && word != "crû" {
		return false
	}
	return slices.ContainsFunc(westernAlphabets, func(alphabet string) bool {
		return !strings.ContainsFunc(strings.ToLower(word), func(r rune) bool {
			isLetter := r >= 'ß' && r <= 'ž' && r != '÷'
			return isLetter && !strings.ContainsRune(alphabet, r)
		})
	})
}
