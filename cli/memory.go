package cli

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
)

// byteSize is an amount of memory. As in PostgreSQL, each unit is 1024 times the one before.
type byteSize int64

// UnmarshalText reads a size such as 256MB or 1.5GiB.
func (b *byteSize) UnmarshalText(text []byte) error {
	spelled := strings.ToUpper(string(text))
	digits := strings.TrimRight(spelled, "KMGTIB ")
	unit := strings.TrimRight(strings.TrimSpace(spelled[len(digits):]), "IB")
	shift, known := map[string]int{"": 0, "K": 10, "M": 20, "G": 30, "T": 40}[unit]
	amount, err := strconv.ParseFloat(digits, 64)
	amount *= float64(int64(1) << shift)
	if inRange := amount >= 1 && amount < 1<<60; err != nil || !known || !inRange {
		return fmt.Errorf("%q is not a size such as 256MB or 4GB", text)
	}
	*b = byteSize(amount)
	return nil
}

func (b byteSize) String() string { return fmt.Sprintf("%dMB", b>>20) }

// garbageAllowance is how much garbage may gather between collections, however small the heap.
// With Go's default, a server that holds little would collect after every few statements.
const garbageAllowance = 64 << 20

// tuneCollector fits Go's collector to the memory limit, until the returned function is called.
// The variables GOGC and GOMEMLIMIT have the last word.
func tuneCollector(limit int64) (undo func()) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	// The collector paces itself by the live heap. This is never touched, so it is never resident.
	ballast := make([]byte, min(garbageAllowance, limit/4))
	// Statements count what they hold; the quarter on top is for what they have let go.
	previous := debug.SetMemoryLimit(limit + limit/4 + 32<<20 + int64(len(ballast)))
	return func() {
		runtime.KeepAlive(ballast)
		debug.SetMemoryLimit(previous)
	}
}
