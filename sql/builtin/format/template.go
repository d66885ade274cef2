package format

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// node is a pattern of a template, or one character that stands for itself.
type node struct {
	// pattern is in upper case, and empty for a character. text is as it was written.
	pattern, text string
	quoted        bool

	// fill is the prefix FM, and translated is TM.
	fill, translated bool
	// ordinal is the suffix TH or th.
	ordinal string
}

// spellings lists each pattern as it can be written, keeping longer ones before their prefixes.
func spellings(patterns string) []string {
	return strings.Fields(patterns + " " + strings.ToLower(patterns))
}

// nextNodes appends the pattern, the character or the quoted characters at the start of a template.
func nextNodes(nodes []node, template string, patterns []string) (_ []node, rest string) {
	for _, spelling := range patterns {
		if rest, ok := strings.CutPrefix(template, spelling); ok {
			return append(nodes, node{pattern: strings.ToUpper(spelling), text: spelling}), rest
		}
	}
	if template[0] != '"' {
		if strings.HasPrefix(template, `\"`) {
			template = template[1:]
		}
		character, rest := cutCharacter(template)
		return append(nodes, node{text: character}), rest
	}
	for rest = template[1:]; rest != "" && rest[0] != '"'; {
		if rest[0] == '\\' && len(rest) > 1 {
			rest = rest[1:]
		}
		var character string
		character, rest = cutCharacter(rest)
		nodes = append(nodes, node{text: character, quoted: true})
	}
	return nodes, strings.TrimPrefix(rest, `"`)
}

func cutCharacter(text string) (character, rest string) {
	_, size := utf8.DecodeRuneInString(text)
	return text[:size], text[size:]
}

// appendCased appends an ASCII word in the case of a pattern: MONTH, Month or month.
func appendCased(dst []byte, word, pattern string) []byte {
	for i := range len(word) {
		c := word[i]
		if model := pattern[min(i, 1)]; model >= 'a' && isLetter(c) {
			c |= 0x20
		} else if isLetter(c) {
			c &^= 0x20
		}
		dst = append(dst, c)
	}
	return dst
}

// appendOrdinal appends st, nd, rd or th, as suits a number, in the case of a pattern.
func appendOrdinal(dst, number []byte, pattern string) []byte {
	suffix, last := "th", number[len(number)-1]
	if last >= '1' && last <= '3' && !bytes.HasSuffix(number[:len(number)-1], []byte("1")) {
		suffix = [...]string{"st", "nd", "rd"}[last-'1']
	}
	return appendCased(dst, suffix, pattern)
}

func appendRepeated(dst []byte, c byte, count int) []byte {
	for range count {
		dst = append(dst, c)
	}
	return dst
}

const spaces = " \t\n\v\f\r"

func isDigit(c byte) bool { return c-'0' <= 9 }

func isLetter(c byte) bool { return c|0x20-'a' < 26 }

// roman spells a number from 1 to 3999.
func roman(n int64) string {
	units := [...]string{"", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"}
	tens := [...]string{"", "X", "XX", "XXX", "XL", "L", "LX", "LXX", "LXXX", "XC"}
	hundreds := [...]string{"", "C", "CC", "CCC", "CD", "D", "DC", "DCC", "DCCC", "CM"}
	return "MMM"[:n/1000] + hundreds[n/100%10] + tens[n/10%10] + units[n%10]
}
