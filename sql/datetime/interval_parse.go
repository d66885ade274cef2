package datetime

import "github.com/orieldb/oriel/sql/pgerr"

// ParseInterval reads an interval.
func (s *Settings) ParseInterval(string, IntervalFields) (Interval, error) {
	return Interval{}, pgerr.Unsupported("interval input")
}
