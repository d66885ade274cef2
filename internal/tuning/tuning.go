// Package tuning lets tests shrink the sizes at which the server changes its ways: the height of a
// batch, the rows in a segment, the point from which a second worker starts. A table of a hundred
// rows then takes the paths that are otherwise reserved for millions, and can be compared with
// PostgreSQL. It is a part of the server, not an API.
//
// The environment variable ORIEL_SHRINK is read once, when the process starts. It holds a seed,
// settings by name, or both:
//
//	ORIEL_SHRINK=7
//	ORIEL_SHRINK=7,vector.BatchRows=4096
//	ORIEL_SHRINK=order.chunkRows=16
package tuning

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
)

// Variable is the name of the environment variable.
const Variable = "ORIEL_SHRINK"

var process = mustParse(os.Getenv(Variable))

// Size returns the value of a threshold, which is normal unless the process shrinks its sizes.
// It is then smallest times a power of two, and at most normal. No answer may depend on it.
// Call it once, to initialize a package-level variable:
//
//	var parallelRows = tuning.Size("flow.parallelRows", 1<<16, 1)
func Size(name string, normal, smallest int) int { return process.size(name, normal, smallest) }

// Shrunken reports whether the process has changed any size.
func Shrunken() bool { return process.seed != 0 || len(process.named) > 0 }

type settings struct {
	// seed is 0 if the sizes that are not named stay normal.
	seed  uint64
	named map[string]int
}

func mustParse(text string) settings {
	s, err := parse(text)
	if err != nil {
		panic(fmt.Sprintf("%s: %v", Variable, err))
	}
	return s
}

func parse(text string) (settings, error) {
	s := settings{named: map[string]int{}}
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		var err error
		if name, value, ok := strings.Cut(item, "="); ok {
			s.named[name], err = strconv.Atoi(value)
		} else {
			s.seed, err = strconv.ParseUint(item, 10, 64)
		}
		if err != nil {
			return settings{}, err
		}
	}
	return s, nil
}

func (s settings) size(name string, normal, smallest int) int {
	if value, ok := s.named[name]; ok {
		return value
	}
	if s.seed == 0 {
		return normal
	}
	// Each size has its own stream, so that adding one does not change what a seed means for others.
	hash := fnv.New64a()
	hash.Write([]byte(name))
	random := rand.New(rand.NewPCG(s.seed, hash.Sum64()))
	if random.IntN(8) == 0 { // Small sizes must also work next to normal ones.
		return normal
	}
	return min(smallest<<random.IntN(5), normal)
}
