//go:build invariants || race

package invariants

// Enabled says whether costly assertions are compiled in.
const Enabled = true
