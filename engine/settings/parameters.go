package settings

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/orieldb/oriel/sql/charset"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// ServerVersion is the release of PostgreSQL whose answers Oriel gives.
const ServerVersion = "18.0"

const most = math.MaxInt32

var (
	parameters []*Parameter
	byName     = map[string]*Parameter{}
)

func init() {
	parameters = slices.Concat(formatParameters(), sessionParameters(), orielParameters(), facts(), fixedParameters(), inertParameters())
	for _, p := range parameters {
		p.key = strings.ToLower(p.Name)
		byName[p.key] = p
	}
	slices.SortFunc(parameters, func(a, b *Parameter) int { return cmp.Compare(a.key, b.key) })
}

// All returns every parameter, by name.
func All() []*Parameter { return parameters }

// formatParameters decide how values are read and written.
func formatParameters() []*Parameter {
	return []*Parameter{
		text("TimeZone", "UTC").reported().about("The zone in which times are shown and read.").
			parsedBy(func(_ *Values, text string) (string, error) { return spelling(datetime.ParseTimeZone(text)) }).
			sets(func(v *Values, value string) { v.Env.Time.Zone, _ = datetime.ParseTimeZone(value) }),
		text("DateStyle", "ISO, MDY").reported().list().about("How dates are shown, and the order of their fields.").
			parsedBy(func(v *Values, text string) (string, error) {
				return spelling(datetime.ParseDateStyle(text, v.Env.Time.DateStyle))
			}).
			sets(func(v *Values, value string) {
				v.Env.Time.DateStyle, _ = datetime.ParseDateStyle(value, v.Env.Time.DateStyle)
			}),
		enum("IntervalStyle", "postgres", "postgres", "postgres_verbose", "sql_standard", "iso_8601").reported().about("How intervals are shown.").
			sets(func(v *Values, value string) { v.Env.Time.IntervalStyle, _ = datetime.ParseIntervalStyle(value) }),
		integer("extra_float_digits", 1, -15, 3, "").about("Above zero, floats are shown exactly; otherwise this many digits are dropped.").
			sets(func(v *Values, value string) { v.Env.ExtraFloatDigits = number(value) }),
		enum("bytea_output", "hex", "escape", "hex").about("How bytea is shown.").
			sets(func(v *Values, value string) { v.Env.ByteaEscape = value == "escape" }),
		text("client_encoding", charset.UTF8.Name).reported().about("The client's character encoding.").
			parsedBy(parseEncoding).sets(func(v *Values, value string) { v.Charset = charset.Lookup(value) }),
	}
}

func sessionParameters() []*Parameter {
	isolation := enum("default_transaction_isolation", string(ReadCommitted),
		string(Serializable), string(RepeatableRead), string(ReadCommitted), string(ReadUncommitted)).about("What a transaction sees of others.")
	isolation.refused = string(Serializable)
	readOnly := boolean("default_transaction_read_only", off).reported().about("Whether a transaction is refused writes.")
	deferrable := boolean("default_transaction_deferrable", off).about(inert)
	timeout := func(name, what string, field func(*Values) *time.Duration) *Parameter {
		return integer(name, 0, 0, most, "ms").about("The longest that " + what + "; 0 is no limit.").
			sets(func(v *Values, value string) { *field(v) = milliseconds(value) })
	}
	return []*Parameter{
		isolation, isolation.perTransaction(), readOnly, readOnly.perTransaction(), deferrable, deferrable.perTransaction(),
		timeout("statement_timeout", "a statement may run", func(v *Values) *time.Duration { return &v.StatementTimeout }),
		timeout("lock_timeout", "a statement may wait for a lock", func(v *Values) *time.Duration { return &v.LockTimeout }),
		timeout("transaction_timeout", "a transaction may last", func(v *Values) *time.Duration { return &v.TransactionTimeout }),
		timeout("idle_in_transaction_session_timeout", "a session may idle in a transaction", func(v *Values) *time.Duration { return &v.IdleInTransactionTimeout }),
		timeout("idle_session_timeout", "a session may idle outside a transaction", func(v *Values) *time.Duration { return &v.IdleSessionTimeout }),
		integer("log_min_duration_statement", -1, -1, most, "ms").about("Statements that run this long are logged; -1 logs none.").
			sets(func(v *Values, value string) { v.SlowQuery = milliseconds(value) }),
		text("search_path", `"$user", public`).reported().quoted().about("The schemas in which unqualified names are found.").
			parsedBy(parseSearchPath).sets(func(v *Values, value string) { v.SearchPath, _ = types.SplitIdentifiers(value, ',') }),
		text("application_name", "").reported().about("The client's name in logs and pg_stat_activity.").
			parsedBy(parseApplicationName).sets(func(v *Values, value string) { v.ApplicationName = value }),
		enum("client_min_messages", "notice", "debug5", "debug4", "debug3", "debug2", "debug1", "log", "notice", "warning", "error").
			about("The least severe messages that the client gets.").
			sets(func(v *Values, value string) {
				v.Notices, v.Warnings = value != "warning" && value != "error", value != "error"
			}),
	}
}

func orielParameters() []*Parameter {
	return []*Parameter{
		enum("oriel.window_strategy", "auto", "auto", "segment_tree", "naive").about("How aggregates over a frame are evaluated.").
			sets(func(v *Values, value string) { v.WindowStrategy = value }),
		boolean("oriel.optimizer", on).about("Whether joins are ordered by cost, and subqueries become joins.").
			sets(func(v *Values, value string) { v.AsWritten = value != on }),
		boolean("oriel.row_offsets", off).about("Whether a frame's offset may be an expression of the row.").
			sets(func(v *Values, value string) { v.RowOffsets = value == on }),
		integer("oriel.workers", 0, 0, 1024, "").about("The most threads that a statement uses; 0 is the server's --threads.").
			sets(func(v *Values, value string) { v.Workers = number(value) }),
		integer("oriel.model_cores", 0, 0, 1024, "").about("Simulates statements on so many cores, and reports their critical path.").
			sets(func(v *Values, value string) { v.ModelCores = number(value) }),
		enum("oriel.spark", "auto", "auto", on, off).about("Whether queries over files run on the cluster of --spark.").
			sets(func(v *Values, value string) { v.Spark = value }),
		integer("oriel.spark_threshold", 10<<20, 0, most, "kB").
			about("The size of a query's files from which oriel.spark = auto uses the cluster.").
			sets(func(v *Values, value string) { v.SparkThreshold = int64(number(value)) << 10 }),
		integer("oriel.spark_broadcast", 64<<10, 0, 256<<10, "kB").
			about("The largest side of a join that is sent to every task.").
			sets(func(v *Values, value string) { v.SparkBroadcast = int64(number(value)) << 10 }),
		integer("oriel.spark_tasks", 0, 0, 4096, "").about("The tasks of each stage; 0 is a number that suits the files.").
			sets(func(v *Values, value string) { v.SparkTasks = number(value) }),
		integer("oriel.memory_limit", 0, 0, most, "kB").readOnly().about("The memory that all statements share."),
	}
}

// facts describe the server or the login.
func facts() []*Parameter {
	list := []*Parameter{
		text("server_version", ServerVersion).reported(),
		integer("server_version_num", 180000, 180000, 180000, ""),
		text("server_encoding", charset.UTF8.Name).reported(),
		boolean("integer_datetimes", on).reported(),
		boolean("in_hot_standby", off).reported(),
		boolean("is_superuser", on).reported(),
		text("session_authorization", "").reported(),
		integer("scram_iterations", 4096, 4096, 4096, "").reported(),
		integer("max_connections", 0, 0, most, ""),
		integer("max_identifier_length", 63, 63, 63, ""),
		integer("max_function_args", 100, 100, 100, ""),
		integer("max_index_keys", 32, 32, 32, ""),
		integer("max_prepared_transactions", 0, 0, 0, ""),
		integer("block_size", 8192, 8192, 8192, ""),
	}
	for _, p := range list {
		p.readOnly().about("A fact about the server.")
	}
	return list
}

// fixedParameters would change answers, and are accepted only at their defaults.
func fixedParameters() []*Parameter {
	locale := func(name string) *Parameter { return text(name, "C").parsedBy(parseLocale) }
	list := []*Parameter{
		boolean("standard_conforming_strings", on).reported(),
		boolean("array_nulls", on),
		boolean("transform_null_equals", off),
		boolean("quote_all_identifiers", off),
		boolean("exit_on_error", off),
		boolean("default_with_oids", off),
		enum("session_replication_role", "origin", "origin", "replica", "local"),
		text("default_table_access_method", "heap"),
		text("default_tablespace", ""),
		text("timezone_abbreviations", "Default"),
		text("role", "none"),
		locale("lc_messages"), locale("lc_monetary"), locale("lc_numeric"), locale("lc_time"),
	}
	for _, p := range list {
		p.only().about("Only the default is supported.")
	}
	return list
}

const inert = "Accepted for PostgreSQL's clients; has no effect."

// inertParameters tune parts of PostgreSQL that Oriel does not have, and change no answer.
func inertParameters() []*Parameter {
	cost := func(name, initial string) *Parameter { return float(name, initial, 0, math.MaxFloat64) }
	jitCost := func(name, initial string) *Parameter { return float(name, initial, -1, math.MaxFloat64) }
	list := []*Parameter{
		integer("work_mem", 4096, 64, most, "kB"), integer("maintenance_work_mem", 65536, 64, most, "kB"),
		integer("temp_buffers", 1024, 100, most/2, "8kB"), integer("effective_cache_size", 524288, 1, most, "8kB"),
		float("hash_mem_multiplier", "2", 1, 1000), integer("effective_io_concurrency", 16, 0, 1000, ""),
		integer("max_parallel_workers", 8, 0, 1024, ""), integer("max_parallel_workers_per_gather", 2, 0, 1024, ""),
		integer("max_parallel_maintenance_workers", 2, 0, 1024, ""),
		integer("min_parallel_table_scan_size", 1024, 0, most/3, "8kB"), integer("min_parallel_index_scan_size", 64, 0, most/3, "8kB"),
		integer("from_collapse_limit", 8, 1, most, ""), integer("join_collapse_limit", 8, 1, most, ""),
		integer("geqo_threshold", 12, 2, most, ""), integer("default_statistics_target", 100, 1, 10000, ""),
		integer("deadlock_timeout", 1000, 1, most, "ms"), integer("client_connection_check_interval", 0, 0, most, "ms"),
		integer("tcp_keepalives_idle", 0, 0, most, "s"), integer("tcp_keepalives_interval", 0, 0, most, "s"),
		integer("tcp_keepalives_count", 0, 0, most, ""), integer("tcp_user_timeout", 0, 0, most, "ms"),
		cost("seq_page_cost", "1"), cost("random_page_cost", "4"), cost("cpu_tuple_cost", "0.01"),
		cost("cpu_index_tuple_cost", "0.005"), cost("cpu_operator_cost", "0.0025"),
		cost("parallel_setup_cost", "1000"), cost("parallel_tuple_cost", "0.1"), float("cursor_tuple_fraction", "0.1", 0, 1),
		jitCost("jit_above_cost", "100000"), jitCost("jit_inline_above_cost", "500000"), jitCost("jit_optimize_above_cost", "500000"),
		boolean("jit", off), boolean("enable_partitionwise_join", off), boolean("enable_partitionwise_aggregate", off),
		boolean("escape_string_warning", on), boolean("track_io_timing", off),
		enum("plan_cache_mode", "auto", "auto", "force_generic_plan", "force_custom_plan"),
		enum("constraint_exclusion", "partition", "partition", on, off),
		enum("debug_parallel_query", off, off, on, "regress"),
		enum("synchronous_commit", on, "local", "remote_write", "remote_apply", on, off),
		enum("backslash_quote", "safe_encoding", "safe_encoding", on, off),
		enum("password_encryption", "scram-sha-256", "md5", "scram-sha-256"),
		enum("default_toast_compression", "pglz", "pglz", "lz4"),
		enum("xmloption", "content", "content", "document"), enum("xmlbinary", "base64", "base64", "hex"),
		text("default_text_search_config", "pg_catalog.simple"), text("temp_tablespaces", "").quoted(),
		text("restrict_nonsystem_relation_kind", "").list(),
	}
	for name := range strings.FieldsSeq(`check_function_bodies geqo parallel_leader_participation row_security synchronize_seqscans
		enable_async_append enable_bitmapscan enable_distinct_reordering enable_gathermerge enable_group_by_reordering
		enable_hashagg enable_hashjoin enable_incremental_sort enable_indexonlyscan enable_indexscan enable_material
		enable_memoize enable_mergejoin enable_nestloop enable_parallel_append enable_parallel_hash enable_partition_pruning
		enable_presorted_aggregate enable_self_join_elimination enable_seqscan enable_sort enable_tidscan`) {
		list = append(list, boolean(name, on))
	}
	for _, p := range list {
		p.about(inert)
	}
	return list
}

func spelling[T interface{ String() string }](value T, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return value.String(), nil
}

// number reads a value that parseNumber spelled.
func number(value string) int {
	n, _ := strconv.Atoi(value)
	return n
}

func milliseconds(value string) time.Duration { return time.Duration(number(value)) * time.Millisecond }

func parseEncoding(_ *Values, text string) (string, error) {
	if encoding := charset.Lookup(text); encoding != nil {
		return encoding.Name, nil
	}
	return "", errInvalid("client_encoding", text)
}

func parseSearchPath(_ *Values, text string) (string, error) {
	if _, ok := types.SplitIdentifiers(text, ','); !ok {
		return "", errInvalid("search_path", text).WithDetail("List syntax is invalid.")
	}
	return text, nil
}

// parseApplicationName keeps the name short and printable, as it goes into logs.
func parseApplicationName(_ *Values, text string) (string, error) {
	const hex, longest = "0123456789abcdef", 63
	var name []byte
	for _, b := range []byte(text[:min(len(text), longest)]) {
		if b < ' ' || b > '~' {
			name = append(name, '\\', 'x', hex[b>>4], hex[b&15])
		} else {
			name = append(name, b)
		}
	}
	return string(name), nil
}

func parseLocale(_ *Values, text string) (string, error) {
	if slices.Contains([]string{"", "C", "POSIX", "C.UTF-8", "C.utf8"}, text) {
		return "C", nil
	}
	return "", pgerr.Unsupported(`locale "%s"`, text)
}
