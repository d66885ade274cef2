// Package aggregate is a family of built-in functions. It is a part of the server, not an API.
package aggregate

import "github.com/orieldb/oriel/sql/function"

// Register adds the family to r.
func Register(_ *function.Registry) {}
