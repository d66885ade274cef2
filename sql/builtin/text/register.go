// Package text holds the operators, casts and functions of the string types, bytea, bit strings and uuid.
// It is a part of the server, not an API.
package text

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// The types of most signatures here.
var (
	text    = types.Text
	bytea   = types.Bytea
	integer = types.Int4
	args    = function.Args
)

// betweenChecks is how many steps a loop that can be quadratic takes between looks for cancellation.
const betweenChecks = 1024

// Register adds the family to r.
func Register(r *function.Registry) {
	f := family{r}
	f.registerCasts()
	f.registerSlicing()
	f.registerEditing()
	f.registerSplitting()
	f.registerFormatting()
	f.registerQuoting()
	f.registerUnicode()
	f.registerEncodings()
	f.registerHashes()
	f.registerLike()
	f.registerRegexps()
	f.registerUUIDs()
	f.registerBits()
	f.registerCitext(types.Citext)
	f.registerCitext(types.UnicodeCitext)
}

type family struct{ *function.Registry }

// add registers an immutable, strict function that does its work once for each entry of a dictionary.
func (f family) add(name string, args []*types.Type, result *types.Type, kernel function.Kernel) *function.Function {
	return f.Scalar(name, args, result, function.PerEntry(kernel))
}

// addOptional is add for each prefix of args that has at least the required ones.
func (f family) addOptional(name string, required int, args []*types.Type, result *types.Type, kernel function.Kernel) (all []*function.Function) {
	for count := required; count <= len(args); count++ {
		all = append(all, f.add(name, args[:count], result, kernel))
	}
	return all
}

// rewriting makes a kernel of a function that appends what it makes of one string.
func rewriting(f func(dst, s []byte) []byte) function.Kernel {
	return function.Appending(func(c *function.Call, row int, dst []byte) ([]byte, error) {
		return f(dst, c.Args[0].Bytes(row)), nil
	})
}

// parsing is rewriting for a function that can fail.
func parsing(f func(dst, s []byte) ([]byte, error)) function.Kernel {
	return function.Appending(func(c *function.Call, row int, dst []byte) ([]byte, error) {
		return f(dst, c.Args[0].Bytes(row))
	})
}

// measuring makes a kernel of a function that gives a number for one string.
func measuring(f func(s []byte) int) function.Kernel {
	return func(c *function.Call) error {
		out := c.InPlace().Ints
		for row := range out {
			if !c.IsNull(row) {
				out[row] = int64(f(c.Args[0].Bytes(row)))
			}
		}
		return nil
	}
}

// intArg and bytesArg return an argument, or what it defaults to in a shorter overload.
func intArg(c *function.Call, arg, row, missing int) int {
	if arg >= len(c.Args) {
		return missing
	}
	return int(c.Args[arg].Ints[row])
}

func bytesArg(c *function.Call, arg, row int, missing []byte) []byte {
	if arg >= len(c.Args) {
		return missing
	}
	return c.Args[arg].Bytes(row)
}
