package dataset

import (
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/orieldb/oriel/sql/types"
)

// Folder is one key=value in the path of a file.
type Folder struct {
	// Value is empty if it is Null.
	Key, Value string
	Null       bool
}

// The spellings of NULL: that of Hive, Spark and Arrow, and that of DuckDB before version 1.5.
const (
	hiveNull = "__HIVE_DEFAULT_PARTITION__"
	duckNull = "NULL"
)

// Folders returns those in the path of a file, the outermost first.
func Folders(name string) (folders []Folder) {
	for part := range strings.SplitSeq(path.Dir(name), "/") {
		key, value, found := strings.Cut(part, "=")
		key = unescape(key)
		if !found || key == "" || types.ValidateText([]byte(key)) != nil {
			continue
		}
		f := Folder{Key: string(types.ClipName([]byte(key))), Null: value == hiveNull || value == duckNull}
		if !f.Null {
			f.Value = unescape(value)
		}
		folders = append(folders, f)
	}
	return folders
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// appendEscaped leaves as they are only the characters that mean nothing to any store, shell or pattern.
func appendEscaped(dst, text []byte, escapeFirst bool) []byte {
	for i, c := range text {
		plain := c|0x20-'a' < 26 || c-'0' < 10 || c == '-' || c == '_' || c == '.'
		if plain && (i > 0 || !escapeFirst) {
			dst = append(dst, c)
		} else {
			dst = fmt.Appendf(dst, "%%%02X", c)
		}
	}
	return dst
}

// appendFolder is the inverse of Folders, for one folder. It ends with a slash.
func appendFolder(dst []byte, key string, value []byte, null bool) []byte {
	dst = append(appendEscaped(dst, []byte(key), strings.HasPrefix(key, ".")), '=')
	if null {
		return append(dst, hiveNull+"/"...)
	}
	return append(appendEscaped(dst, value, string(value) == hiveNull || string(value) == duckNull), '/')
}

// folder returns the innermost folder that has a key, or nil.
func (f *file) folder(key string) (found *Folder) {
	for i := range f.folders {
		if f.folders[i].Key == key {
			found = &f.folders[i]
		}
	}
	return found
}

// A month such as 03 is a number, but a longer code with a leading zero is not.
var wholeNumber = regexp.MustCompile(`^(-?[1-9][0-9]*|0[0-9]?)$`)

// folderType returns the type that Oriel noted when it wrote the files, or else one that fits every value.
func (d *Dataset) folderType(key string) *types.Type {
	var noted *types.Type
	numbers, dates := true, true
	agree, hasValue := true, false
	for _, f := range d.files {
		found := f.folder(key)
		if found == nil {
			continue
		}
		if f.footer != nil {
			own := f.footer.FolderTypes[key]
			agree = agree && own != nil && (noted == nil || noted == own)
			noted = own
		}
		if !found.Null {
			_, numberErr := strconv.ParseInt(found.Value, 10, 64)
			_, dateErr := time.Parse(time.DateOnly, found.Value)
			numbers = numbers && numberErr == nil && wholeNumber.MatchString(found.Value)
			dates, hasValue = dates && dateErr == nil, true
		}
	}
	switch {
	case agree && noted != nil:
		return noted
	case hasValue && numbers:
		return types.Int8
	case hasValue && dates:
		return types.Date
	}
	return types.Text
}
