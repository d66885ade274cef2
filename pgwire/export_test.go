package pgwire

// These limits take too long, or too much memory, to reach at their real sizes.
var (
	AuthenticationTimeout = &authenticationTimeout
	MaxRowBytes           = &maxRowBytes
)
