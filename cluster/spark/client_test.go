package spark_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/orieldb/oriel/cluster/spark"
	"github.com/orieldb/oriel/cluster/spark/sparktest"
	"github.com/orieldb/oriel/internal/sqltest"
	"github.com/orieldb/oriel/server"
	"github.com/orieldb/oriel/sql/pgerr"
)

func TestTokenAndTLS(t *testing.T) {
	standIn := sparktest.Start(t, sparktest.Options{Token: "open sesame", TLS: true})
	for want, config := range map[string]server.Spark{
		"":              {URL: standIn.URL + "/;use_ssl=true;user_id=a", Token: "open sesame", CAFile: standIn.CAFile},
		"08004 refused": {URL: standIn.URL, Token: "open barley", CAFile: standIn.CAFile},
		"08001 x509":    {URL: standIn.URL + "/;use_ssl=true", Token: "open sesame"},
		"08001 could":   {URL: standIn.URL, Token: "open sesame"},
	} {
		config.Program = standIn.Program
		db := sqltest.Start(t, server.Config{Files: []string{t.TempDir()}, Spark: config},
			"COPY (SELECT generate_series(1, 9) AS n) TO 'a.parquet'; SET oriel.spark = on")
		const query = "SELECT sum(n) FROM read_parquet('a.parquet')"
		if want == "" {
			if got := db.Rows(t, query); got[0] != "45" {
				t.Errorf("got %v", got)
			}
			continue
		}
		failure := db.Failure(t, query)
		tellsToken := strings.Contains(failure.Message, "open")
		if failure.Code != want[:5] || !strings.Contains(failure.Message, want[6:]) || tellsToken {
			t.Errorf("got %v, want %s", failure, want)
		}
	}
	if jobs := standIn.Calls("ExecutePlan"); len(jobs) != 1 || strings.Contains(jobs[0], "sesame") {
		t.Errorf("the statements are %q", jobs)
	}
}

func TestConfigurationIsChecked(t *testing.T) {
	program := sparktest.Start(t, sparktest.Options{}).Program
	for want, config := range map[string]server.Spark{
		"the form sc://":    {URL: "spark://127.0.0.1:7077"},
		"ORIEL_SPARK_TOKEN": {URL: "sc://127.0.0.1/;token=hush"},
		"only the param":    {URL: "sc://127.0.0.1/;hush"},
		"only over TLS":     {URL: "sc://spark.invalid", Token: "hush"},
		"no PEM":            {URL: "sc://127.0.0.1", CAFile: program},
		"no such file":      {URL: "sc://127.0.0.1", CAFile: program + "s"},
		"the program":       {URL: "sc://127.0.0.1"},
		"at least 16MB":     {URL: "sc://127.0.0.1", TaskMemory: 1 << 20},
	} {
		_, err := server.Start(server.Config{Spark: config})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%v: got %v, want %q", config, err, want)
		}
	}
}

func TestAnswersThatAreNotSparks(t *testing.T) {
	program := sparktest.Start(t, sparktest.Options{}).Program
	for _, c := range []struct {
		status int
		body   string
		code   pgerr.Code
	}{
		{http.StatusBadGateway, "", "08001"},
		{http.StatusForbidden, "", "08004"},
		{http.StatusOK, "<html></html>", "58000"},
		{http.StatusOK, "\x00\x00\x00\x00\x09cut", "08001"},
		{http.StatusOK, "\x00\x00\x00\x00\x06\x12\x04\x12\x02no", "58000"},
	} {
		other := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			_, _ = w.Write([]byte(c.body))
		}))
		other.Config.Protocols = new(http.Protocols)
		other.Config.Protocols.SetUnencryptedHTTP2(true)
		other.Start()
		client, err := spark.New(spark.Config{URL: "sc://" + other.Listener.Addr().String(), Program: program})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := client.Query(t.Context(), "SELECT 'a'"); !pgerr.Is(err, c.code) {
			t.Errorf("%d %q: got %v, want %s", c.status, c.body, err, c.code)
		}
		if err := client.Close(); err != nil {
			t.Error(err)
		}
		other.Close()
	}
}
