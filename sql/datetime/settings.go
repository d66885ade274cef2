package datetime

// Settings are the parts of a session that decide how times are read, computed and written.
// The zero value is UTC with PostgreSQL's default styles.
type Settings struct {
	// Now is the start of the transaction, as a timestamptz.
	Now int64
}
