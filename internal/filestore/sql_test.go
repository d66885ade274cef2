package filestore_test

import (
	"strings"
	"testing"

	"github.com/orieldb/oriel/internal/filestore"
	"github.com/orieldb/oriel/internal/sqltest"
	"github.com/orieldb/oriel/server"
)

// The local roots and their guards are tested through SQL in internal/dataset.

func TestSQLOverS3(t *testing.T) {
	filestore.StartStore(t)
	db := sqltest.Start(t, server.Config{Files: []string{"s3://lake/in"}}, `
		CREATE TABLE t AS SELECT i, 'k ' || i % 3 AS k, md5(i::text) AS s FROM generate_series(1, 3000) i;
		COPY t TO 's3://lake/in/set' (FORMAT parquet, PARTITION_BY (k), ROW_GROUP_SIZE 400);
		COPY t TO 's3://lake/in/t.csv' (FORMAT csv);
		CREATE TABLE again (LIKE t);
		COPY again FROM 's3://lake/in/t.csv' (FORMAT csv)`)
	answer := func(from string) string {
		return strings.Join(db.Rows(t,
			"SELECT sum(r * i), max(s) FROM (SELECT *, rank() OVER (PARTITION BY k ORDER BY s) AS r FROM "+
				from+" WHERE k <> 'k 1' AND i > 1500) ranked"), "")
	}
	for _, from := range []string{"read_parquet('s3://lake/in/set/**/*.parquet')", "again"} {
		if got, want := answer(from), answer("t"); got != want {
			t.Errorf("%s: got %s, want %s", from, got, want)
		}
	}
}
