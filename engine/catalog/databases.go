package catalog

import "github.com/orieldb/oriel/sql/types"

// RelationsIn is Relations for any database.
func (c *Catalog) RelationsIn(database types.OID) []*Relation {
	if contents := c.snapshot.contents[database]; contents != nil {
		return contents.relations
	}
	return nil
}
