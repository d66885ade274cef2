package pgcatalog

import (
	"fmt"
	"runtime"
	"strconv"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/engine/settings"
	"github.com/orieldb/oriel/sql/charset"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

func (r registry) addSessionFunctions() {
	for _, name := range []string{"current_user", "getpgusername"} {
		r.stable(name, types.Name, func(s *Snapshot, _ arguments) (any, error) { return s.catalog.RoleName(s.catalog.CurrentRole()), nil })
	}
	r.stable("session_user", types.Name, func(s *Snapshot, _ arguments) (any, error) { return s.catalog.RoleName(s.session.SessionRole()), nil })
	r.stable("current_database", types.Name, func(s *Snapshot, _ arguments) (any, error) { return s.catalog.Database(), nil })
	r.stable("current_schema", types.Name, func(s *Snapshot, _ arguments) (any, error) {
		if path := s.searchPath(false); len(path) > 0 {
			return path[0], nil
		}
		return nil, nil
	})
	r.stable("current_schemas", types.Name.Array, func(s *Snapshot, a arguments) (any, error) { return s.searchPath(a.flag(0)), nil }, types.Bool)
	r.stable("current_query", types.Text, func(s *Snapshot, _ arguments) (any, error) { return s.session.Activity().Query, nil })
	r.stable("pg_backend_pid", types.Int4, func(s *Snapshot, _ arguments) (any, error) { return int(s.session.Activity().ID), nil })
	r.stable("pg_postmaster_start_time", types.TimestampTZ, func(s *Snapshot, _ arguments) (any, error) { return s.session.Server().Started, nil })
	r.stable("version", types.Text, func(s *Snapshot, _ arguments) (any, error) {
		return fmt.Sprintf("PostgreSQL %s (Oriel %s) on %s-%s, compiled by %s, %d-bit",
			settings.ServerVersion, s.session.Server().Version, runtime.GOARCH, runtime.GOOS, runtime.Version(), strconv.IntSize), nil
	})
	r.stable("pg_is_in_recovery", types.Bool, constant(false))

	r.stable("current_setting", types.Text, currentSetting, types.Text)
	r.stable("current_setting", types.Text, currentSetting, types.Text, types.Bool)
	r.volatile("set_config", types.Text, setConfig, types.Text, types.Text, types.Bool).CalledOnNull = true

	r.stable("getdatabaseencoding", types.Name, constant(charset.UTF8.Name))
	r.stable("pg_client_encoding", types.Name, func(s *Snapshot, _ arguments) (any, error) { return s.session.Settings().Current.Charset.Name, nil })
	r.stable("pg_encoding_to_char", types.Name, func(_ *Snapshot, a arguments) (any, error) {
		if encoding := charset.ByID(int(a.int(0))); encoding != nil {
			return encoding.Name, nil
		}
		return "", nil
	}, types.Int4)
	r.stable("pg_char_to_encoding", types.Int4, func(_ *Snapshot, a arguments) (any, error) {
		if encoding := charset.Lookup(a.text(0)); encoding != nil {
			return encoding.ID, nil
		}
		return -1, nil
	}, types.Name)

	r.volatile("pg_cancel_backend", types.Bool, signal(false), types.Int4)
	r.volatile("pg_terminate_backend", types.Bool, signal(true), types.Int4)
}

func currentSetting(s *Snapshot, a arguments) (any, error) {
	_, value, err := s.session.Settings().Current.Show(a.text(0))
	if err != nil && a.flag(1) {
		return nil, nil
	}
	return value, err
}

func setConfig(s *Snapshot, a arguments) (any, error) {
	if a.null(0) {
		return nil, pgerr.New(pgerr.NullValueNotAllowed, "SET requires parameter name")
	}
	p, err := settings.Lookup(a.text(0))
	if err != nil {
		return nil, err
	}
	value := either(a.null(1), s.session.Settings().Initial.Raw(p), a.text(1))
	if err := s.session.Set(p.Name, value, a.flag(2)); err != nil {
		return nil, err
	}
	return s.session.Settings().Current.Display(p), nil
}

func (s *Snapshot) searchPath(implicit bool) []string {
	var names []string
	// The temporary schema is made when it is first needed. If it leads the path, it counts before that.
	if s.catalog.CreationSchema() == catalog.TempAlias && s.catalog.SchemaNamed(catalog.TempAlias) == nil {
		names = append(names, s.catalog.Session.TempSchemaName())
	}
	for _, schema := range s.catalog.SearchPath(implicit) {
		names = append(names, schema.Name)
	}
	return names
}
