package dataset

import (
	"slices"
	"strings"

	"github.com/orieldb/oriel/internal/parquet"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// Column is a column of the table.
type Column struct {
	Name string
	Type *types.Type
	Mod  types.Mod
	// Nanoseconds says that some file is more precise than Type.
	Nanoseconds bool
}

// find returns the position of a name among some others or, failing that, of the only one that differs
// from it just by case and is not itself among rivals. It returns -1 if there is neither.
func find(name string, names, rivals []string) int {
	found := slices.Index(names, name)
	if found >= 0 {
		return found
	}
	for i, other := range names {
		if strings.EqualFold(other, name) && !slices.Contains(rivals, other) {
			if found >= 0 {
				return -1
			}
			found = i
		}
	}
	return found
}

func (f *file) columnNames() (names []string) {
	if f.footer != nil {
		for _, c := range f.footer.Columns {
			names = append(names, c.Name)
		}
	}
	return names
}

// Names returns the names of the columns: those of the files as they first appear, and then those of folders.
func (d *Dataset) Names() (names []string) {
	var previous []string
	for _, f := range d.files {
		own := f.columnNames()
		for _, name := range own {
			if !slices.Equal(own, previous) && find(name, names, own) < 0 {
				names = append(names, name)
			}
		}
		previous = own
	}
	for _, f := range d.files {
		for _, each := range f.folders {
			if find(each.Key, names, nil) < 0 {
				names = append(names, each.Key)
			}
		}
	}
	return names
}

// origin is where a file has a column: among its own, which come first, or in a folder, or nowhere.
type origin struct {
	position int
	folder   *Folder
}

// origins finds some columns in each file.
func (d *Dataset) origins(names []string) [][]origin {
	all := make([][]origin, len(d.files))
	var previous []string
	var positions []int
	for i, f := range d.files {
		if own := f.columnNames(); positions == nil || !slices.Equal(own, previous) {
			previous, positions = own, make([]int, len(names))
			for j, name := range names {
				positions[j] = find(name, own, names)
			}
		}
		var keys []string
		for _, each := range f.folders {
			keys = append(keys, each.Key)
		}
		for j, name := range names {
			o := origin{position: positions[j]}
			if at := find(name, keys, names); o.position < 0 && at >= 0 {
				o.folder = f.folder(keys[at])
			}
			all[i] = append(all[i], o)
		}
	}
	return all
}

// Columns returns the columns of Names, each with a type that holds its values in every file.
func (d *Dataset) Columns() ([]Column, error) {
	names := d.Names()
	origins := d.origins(names)
	columns := make([]Column, len(names))
	for j, name := range names {
		var merged parquet.Column
		var first *file
		key := name
		for i, f := range d.files {
			o := origins[i][j]
			if o.folder != nil {
				key = o.folder.Key
			}
			if o.position < 0 {
				continue
			}
			switch own := f.footer.Columns[o.position]; {
			case first == nil || merged.Untyped:
				merged, first = own, f
			case !own.Untyped && !widen(&merged, own):
				return nil, pgerr.New(pgerr.DatatypeMismatch,
					`column "%s" has type %s in file "%s", and %s in file "%s"`,
					name, merged.Type, first.Path, own.Type, f.Path).
					WithHint("Give the columns and their types, as in read_parquet(...) AS t (a text, b integer).")
			}
		}
		columns[j] = Column{Name: name, Type: merged.Type, Mod: merged.Mod, Nanoseconds: merged.Nanoseconds}
		if first == nil {
			columns[j].Type, columns[j].Mod = d.folderType(key), types.NoMod
		}
	}
	return columns, nil
}

// ladders lists types of which each takes the values of those before it. Where it takes only most
// of them, as a float does of integers, a scan fails at one that would change.
var ladders = [][]*types.Type{
	{types.Int2, types.Int4, types.Int8, types.Numeric},
	{types.Float4, types.Float8},
	{types.Date, types.Timestamp},
	{types.Bytea, types.Text},
	{types.JSON, types.JSONB},
}

// widen makes c take the values of other too, if there is a type for that.
func widen(c *parquet.Column, other parquet.Column) bool {
	common := commonType(c.Type, other.Type)
	if common == nil {
		return false
	}
	if c.Type != other.Type || c.Mod != other.Mod {
		c.Type, c.Mod = common, types.NoMod
	}
	c.Nanoseconds = c.Nanoseconds || other.Nanoseconds
	return true
}

func commonType(a, b *types.Type) *types.Type {
	if a == b {
		return a
	}
	if a.IsArray() && b.IsArray() {
		if common := commonType(a.Elem, b.Elem); common != nil {
			return common.Array
		}
	}
	for _, ladder := range ladders {
		if i, j := slices.Index(ladder, a), slices.Index(ladder, b); i >= 0 && j >= 0 {
			return ladder[max(i, j)]
		}
	}
	if a.Category == types.CategoryNumeric && b.Category == types.CategoryNumeric {
		return types.Float8
	}
	return nil
}
