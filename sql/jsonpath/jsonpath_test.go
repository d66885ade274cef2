package jsonpath

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/pgerr"
)

// What paths mean is tested in regress, against PostgreSQL.

// FuzzPath wants any text to be refused, or else to print as a path that prints the same and runs.
func FuzzPath(f *testing.F) {
	const document = `{"a": [1, 2.5, "x", null, {"b": true}], "c": {"d": [[0]]}}`
	for _, path := range []string{
		`$.a[0 to last] ? (@ > $n && !(@.b == true) || exists (@.*))`, `strict $.**{1 to 2}.type()`,
		`-($.a[0] + 1) * 2 % 3 / $.a.size()`, `$.a[*] ? (@ like_regex "^x" flag "i" || @ starts with "\u0078")`,
		`($.c.d == 0) is unknown`, `$."a"[1].decimal(4, 1).floor().abs().double().string()`,
	} {
		f.Add(path, document)
	}
	variables, err := jsondoc.Parse(nil, []byte(`{"n": 1}`))
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text, document string) {
		if strings.ContainsRune(text, 0) || !utf8.ValidString(text) {
			t.Skip("no value of type text is like this")
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		path, err := Parse(ctx, text)
		if err != nil {
			return
		}
		printed := string(path.Append(nil))
		again, err := Parse(ctx, printed)
		if ctx.Err() == nil && (err != nil || string(again.Append(nil)) != printed) {
			t.Fatalf("%q prints as %q, which does not print as itself: %v", text, printed, err)
		}
		root, err := jsondoc.Parse(nil, []byte(document))
		if err != nil {
			return
		}
		err = path.Query(root, variables, func(jsondoc.Binary) error { return nil })
		if err != nil && !errors.Is(err, ctx.Err()) && pgerr.From(err).Code == pgerr.InternalError {
			t.Fatal(err)
		}
	})
}
