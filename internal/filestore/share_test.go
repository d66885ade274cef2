package filestore

import (
	"io"
	"testing"
)

func TestOnlyAdoptedFilesAreCommitted(t *testing.T) {
	b := newTestBucket(t)
	disk, err := New(Config{Roots: []string{t.TempDir()}})
	must(t, err)
	for _, store := range []*Store{b.Store, disk} {
		location := store.Roots()[0] + "/shared"
		out, err := store.Create(t.Context(), location, true)
		must(t, err)
		folder := out.(Folder)
		attempt := func(name, contents string) []Unfinished {
			joined, err := store.Join(t.Context(), folder.Share())
			must(t, err)
			defer joined.Discard()
			file, err := joined.Create(name)
			must(t, err)
			_, err = io.WriteString(file, contents)
			must(t, err, file.Close())
			return joined.HandOver()
		}
		attempt("k=1/data.parquet", "lost")
		attempt("k=3/data.parquet", "lost")
		must(t, folder.Adopt(attempt("k=1/data.parquet", "first")), folder.Adopt(attempt("k=2/data.parquet", "second")))
		if err := folder.Adopt([]Unfinished{{Name: "../other"}}); err == nil {
			t.Errorf("%s: a file outside the folder was adopted", location)
		}
		if entries, err := store.List(t.Context(), []string{location}); err == nil {
			t.Errorf("%v show before the commit", entries)
		}
		must(t, folder.Commit())
		folder.Discard()
		entries, err := store.List(t.Context(), []string{location})
		if err != nil || len(entries) != 2 || entries[0].Size != 5 || entries[1].Name != "shared/k=2/data.parquet" {
			t.Errorf("%s has %v, %v", location, entries, err)
		}
	}
}
