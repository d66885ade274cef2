package regress

import (
	"flag"
	"regexp"
	"testing"

	"github.com/orieldb/oriel/internal/sqltest"
	"github.com/orieldb/oriel/server"
)

var oracleURL = flag.String("oracle", "", "the URL of a PostgreSQL 18 server, on which printed views must work too")

var startsQuery = regexp.MustCompile(`(?i)^\s*(select|with|values|table|\()`)

// TestViewsRoundTrip makes a view of every query of the cases, prints it, and restores it.
func TestViewsRoundTrip(t *testing.T) {
	s, err := server.Start(server.Config{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	var trip sqltest.RoundTrip
	for _, name := range schedule(t) {
		t.Run(name, func(t *testing.T) {
			trip.Oriel = connectToNewDatabase(t, s.URL(), "round_trip")
			client := psql{conn: trip.Oriel}
			if *oracleURL != "" {
				trip.Postgres = connectToNewDatabase(t, *oracleURL, "round_trip")
			}
			client.before = func(statement string) {
				if startsQuery.MatchString(statement) {
					trip.Check(t, statement)
				}
				if trip.Postgres != nil {
					follower := psql{conn: trip.Postgres, lines: client.lines}
					if err := follower.query(t.Context(), statement); err != nil {
						t.Fatal(err)
					}
				}
			}
			if err := client.run(t.Context(), read(t, "sql", name+".sql")); err != nil {
				t.Error(err)
			}
		})
	}
	t.Log(&trip)
	if trip.Checked == 0 {
		t.Error("no query could be made a view")
	}
}
