package regex

import (
	"context"
	"errors"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

// The groups, and what Go's syntax lacks, are compared with PostgreSQL in regress/sql/patterns.sql.

func mustCompile(ctx context.Context, t testing.TB, pattern string) *Regexp {
	re, err := Compile(ctx, pattern, Options{})
	if err != nil {
		t.Fatalf("%s: %v", pattern, err)
	}
	return re
}

func randomPattern(r *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	var pattern strings.Builder
	for range 1 + r.IntN(3) {
		atom := pick("a", "b", ".", "[^a]", "é", `\w`, "(?:^)", "(?:$)")
		if depth > 0 && r.IntN(3) == 0 {
			atom = "(" + randomPattern(r, depth-1) + pick("", "|"+randomPattern(r, depth-1)) + ")"
		}
		pattern.WriteString(atom + pick("", "", "*", "+", "?", "{2}", "{1,3}"))
	}
	return pattern.String()
}

func TestGreedyMatchesAreGosLongest(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		pattern := randomPattern(r, 2)
		re, peer := mustCompile(t.Context(), t, pattern), regexp.MustCompile(pattern)
		peer.Longest()
		for range 5 {
			var text []byte
			for range r.IntN(10) {
				text = utf8.AppendRune(text, []rune("aabbé ")[r.IntN(6)])
			}
			re.SetText(text)
			spans, err := re.Find(0, true)
			var got []int
			if spans != nil {
				got = []int{spans[0].Start, spans[0].End}
			}
			if want := peer.FindIndex(text); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%s in %q: got %v, want %v, error %v", pattern, text, got, want, err)
			}
		}
	}
}

func TestAnAutomatonThatOutgrowsItsTableStartsAfresh(t *testing.T) {
	r, text := rand.New(rand.NewPCG(5, 6)), make([]byte, 100_000)
	for i := range text {
		text[i] = "ab"[r.IntN(2)]
	}
	re := mustCompile(t.Context(), t, "a[ab]{20}$")
	for _, letter := range []byte("ab") {
		text[len(text)-21] = letter
		re.SetText(text)
		if found, err := re.Matches(); err != nil || found != (letter == 'a') || re.transitions > 2*maxTransitions {
			t.Errorf("with %c: found %v, error %v, %d transitions", letter, found, err, re.transitions)
		}
	}
}

func TestHugeExpressionsAreRefused(t *testing.T) {
	for _, pattern := range []string{"((a{255}){255}){255}", strings.Repeat("(", 100_000), strings.Repeat("(a)", 100_000)} {
		if _, err := Compile(t.Context(), pattern, Options{}); !errors.Is(err, errTooComplex) {
			t.Errorf("%.20s: error %v", pattern, err)
		}
	}
}

func TestSearchStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	re := mustCompile(ctx, t, `^(a*)(a*)(a*)(a*)b\1\2\3\4$`)
	re.SetText([]byte(strings.Repeat("a", 1000) + "b"))
	if _, err := re.Find(0, true); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v", err)
	}
}

func FuzzFind(f *testing.F) {
	f.Add(`(?i)(a|ab)*?(?<!x)[[:alpha:]-]{1,2}\1\y`, "abAB ab")
	f.Add(`(?x) ( \d + ) # digits`, "é12")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		re, err := Compile(ctx, pattern, Options{})
		if err != nil || !utf8.ValidString(text) {
			return
		}
		re.SetText([]byte(text))
		found, matchErr := re.Matches()
		spans, err := re.Find(0, true)
		if err == nil && matchErr == nil && found != (spans != nil) {
			t.Fatalf("Matches gives %v, and Find %v", found, spans)
		}
		for _, span := range spans {
			if span != unmatched && (span.Start < spans[0].Start || span.End > spans[0].End || !utf8.ValidString(text[span.Start:span.End])) {
				t.Fatalf("spans %v", spans)
			}
		}
	})
}

func BenchmarkAgainstGo(b *testing.B) {
	const pattern = `/product/(\d+)\?ref=([a-z]+)`
	text := []byte("2024-05-01T10:00:00Z GET https://shop.example/product/48213?ref=newsletter 200")
	re, peer := mustCompile(b.Context(), b, pattern), regexp.MustCompile(pattern)
	re.SetText(text)
	for _, c := range []struct {
		name string
		run  func() bool
	}{
		{"match/oriel", func() bool { found, _ := re.Matches(); return found }},
		{"match/go", func() bool { return peer.Match(text) }},
		{"groups/oriel", func() bool { spans, _ := re.Find(0, true); return spans != nil }},
		{"groups/go", func() bool { return peer.FindSubmatchIndex(text) != nil }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if !c.run() {
					b.Fatal("no match")
				}
			}
		})
	}
}
