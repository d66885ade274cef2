package server_test

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/orieldb/oriel/internal/sqltest"
	"github.com/orieldb/oriel/server"
)

func TestTypesSurviveARestart(t *testing.T) {
	config := server.Config{DataDir: filepath.Join(t.TempDir(), "data")}
	const insert = `INSERT INTO t VALUES ('mid', 1, '(low,{b})', '[low,high)', '10.0.0.1', 'Ab')`
	t.Run("before", func(t *testing.T) {
		db := sqltest.Start(t, config, `CREATE EXTENSION citext;
			CREATE TYPE level AS ENUM ('low', 'high');
			CREATE DOMAIN positive AS int CHECK (VALUE > 0);
			CREATE TYPE pair AS (l level, words text[]);
			CREATE TYPE levels AS RANGE (subtype = level);
			CREATE TABLE t (l level, n positive, p pair UNIQUE, r levels, a inet, c citext UNIQUE);
			CREATE TYPE pg_temp.brief AS ENUM ('a');
			INSERT INTO t (l) VALUES ('high');
			ALTER TYPE level ADD VALUE 'mid' AFTER 'low'`)
		db.Rows(t, insert)
	})
	db := sqltest.Start(t, config, "ALTER TYPE pair ADD ATTRIBUTE more int")
	want := []string{"mid|1|(low,{b},)|[low,high)|10.0.0.1|Ab", "high|||||"}
	if got := db.Rows(t, "SELECT * FROM t ORDER BY l"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for sql, code := range map[string]string{
		"INSERT INTO t (c) VALUES ('aB')":         "23505",
		"INSERT INTO t (p) VALUES ('(low,{b},)')": "23505",
		"INSERT INTO t (n) VALUES (0)":            "23514",
	} {
		if err := db.Failure(t, sql); err.Code != code {
			t.Errorf("%s: %v, want %s", sql, err, code)
		}
	}
}

func TestADatabaseKeepsItsLocale(t *testing.T) {
	config := server.Config{DataDir: filepath.Join(t.TempDir(), "data")}
	t.Run("create", func(t *testing.T) {
		db := sqltest.Start(t, config, "CREATE DATABASE libc LOCALE 'en_US.UTF-8'")
		db.Rows(t, "CREATE DATABASE icu LOCALE_PROVIDER icu ICU_LOCALE 'sv'")
		db.Rows(t, "CREATE DATABASE letters LC_CTYPE 'C.UTF-8'")
		for options, code := range map[string]string{"LOCALE 'xx_YY'": "0A000", "ICU_LOCALE 'sv'": "42P17"} {
			if err := db.Failure(t, "CREATE DATABASE bad "+options); err.Code != code {
				t.Errorf("%s: %v, want %s", options, err, code)
			}
		}
	})
	s, err := server.Start(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	for database, want := range map[string]string{
		"postgres": "B a z ä|ä|c", "letters": "B a z ä|Ä|c", "libc": "a ä B z|Ä|c", "icu": "a B z ä|Ä|i",
	} {
		target, err := pgx.ParseConfig(s.URL())
		if err != nil {
			t.Fatal(err)
		}
		target.Database = database
		conn, err := pgx.ConnectConfig(t.Context(), target)
		if err != nil {
			t.Fatal(err)
		}
		var got string
		err = conn.QueryRow(t.Context(), `SELECT concat_ws('|', string_agg(w, ' ' ORDER BY w), upper('ä'),
			(SELECT datlocprovider FROM pg_database WHERE datname = current_database()))
			FROM unnest('{z,ä,B,a}'::text[]) w`).Scan(&got)
		if err = errors.Join(err, conn.Close(t.Context())); err != nil || got != want {
			t.Errorf("%s: got %q, %v, want %q", database, got, err, want)
		}
	}
}
