package server

import (
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

func TestMetrics(t *testing.T) {
	var logged strings.Builder
	s, err := Start(Config{Metrics: "127.0.0.1:0", Logger: slog.New(slog.NewTextHandler(&logged, nil))})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	address := regexp.MustCompile(`"serving metrics" address=(\S+)`).FindStringSubmatch(logged.String())[1]
	conn, err := pgconn.Connect(t.Context(), s.URL())
	if err != nil {
		t.Fatal(err)
	}
	if err := conn.Exec(t.Context(), "VALUES (1), (2), (3)").Close(); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{"/metrics": "\noriel_rows_sent_total 3\n", "/debug/pprof/goroutine?debug=1": "pgwire"} {
		response, err := http.Get("http://" + address + path)
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if err != nil || !strings.Contains(string(body), want) {
			t.Errorf("%s lacks %q: %v\n%s", path, want, err, body)
		}
	}
}
