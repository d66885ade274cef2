package copyformat_test

import (
	"os"
	"slices"
	"testing"

	"github.com/orieldb/oriel/internal/sqltest"
	"github.com/orieldb/oriel/server"
)

func TestMultibyteEncodings(t *testing.T) {
	dir := t.TempDir()
	db := sqltest.Start(t, server.Config{Files: []string{dir}}, "CREATE TABLE t (s text)")
	// The bytes are PostgreSQL's. In Shift JIS and Big5 the second is that of a backslash.
	for encoding, c := range map[string]struct{ text, bytes string }{
		"shift_jis": {"表", "\x95\x5C"}, "EUC_JP": {"表", "\xC9\xBD"}, "BIG5": {"功", "\xA5\x5C"}, "GBK": {"表", "\xB1\xED"},
		"GB18030": {"ß", "\x81\x30\x89\x38"}, "UHC": {"한", "\xC7\xD1"},
	} {
		options := " (ENCODING '" + encoding + "');"
		rows := db.Rows(t, "TRUNCATE t; COPY (SELECT '"+c.text+"') TO 'a'"+options+"COPY t FROM 'a'"+options+"TABLE t")
		if data, _ := os.ReadFile(dir + "/a"); string(data) != c.bytes+"\n" || !slices.Equal(rows, []string{c.text}) {
			t.Errorf("%s: wrote %q, and read %q", encoding, data, rows)
		}
	}
	if err := db.Failure(t, "COPY (SELECT '한') TO 'a' (ENCODING 'SJIS')"); err.Code != "22P05" {
		t.Errorf("a character that the encoding lacks gave %v", err)
	}
	if err := os.WriteFile(dir+"/a", []byte("a\n\x95\x20\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := db.Failure(t, "COPY t FROM 'a' (ENCODING 'SJIS')"); err.Code != "22021" || err.Where != "COPY t, line 2" {
		t.Errorf("half a character gave %v at %q", err, err.Where)
	}
}
