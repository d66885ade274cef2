// Package settings holds a session's run-time parameters: what SET changes and SHOW prints.
// It is a part of the server, not an API.
package settings

import (
	"maps"
	"strings"
	"time"

	"github.com/orieldb/oriel/sql/charset"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// Isolation is a transaction's isolation level, as SHOW spells it.
type Isolation string

// The isolation levels.
const (
	ReadUncommitted Isolation = "read uncommitted"
	ReadCommitted   Isolation = "read committed"
	RepeatableRead  Isolation = "repeatable read"
	Serializable    Isolation = "serializable"
)

// Values is the value of every parameter at one moment. It never changes, so a savepoint keeps
// one by its pointer, and any goroutine may read it.
type Values struct {
	// Env lacks the clock and the catalog, which belong to a statement.
	Env        types.Env
	Charset    *charset.Charset
	SearchPath []string
	// Notices and Warnings say what client_min_messages lets through.
	Notices, Warnings bool
	ApplicationName   string

	// SessionRole and Role are session_authorization and role. Definer, if not 0, is the role that overrides
	// them while a routine runs with the privileges of its owner.
	SessionRole, Role string
	Definer           types.OID

	// A zero timeout is none. A negative SlowQuery logs nothing.
	StatementTimeout, LockTimeout, TransactionTimeout time.Duration
	IdleInTransactionTimeout, IdleSessionTimeout      time.Duration
	SlowQuery                                         time.Duration

	WindowStrategy string
	RowOffsets     bool
	AsWritten      bool
	// Workers is zero for as many as the server has.
	Workers int
	// ModelCores, if not zero, is the number of cores on which statements are simulated.
	ModelCores int

	// Spark is auto, on or off. SparkThreshold and SparkBroadcast are in bytes, and SparkTasks is zero
	// for a number that suits the size of the files.
	Spark                          string
	SparkThreshold, SparkBroadcast int64
	SparkTasks                     int

	// changed holds what differs from its definition, and custom parameters, by lower-case name.
	changed map[string]string
}

// Defaults returns the values that hold until something sets others.
func Defaults() *Values {
	v := new(Values)
	for _, p := range parameters {
		if p.apply != nil {
			p.apply(v, p.Default)
		}
	}
	return v
}

// With returns v with a parameter set as a client may set it.
func (v *Values) With(name, text string) (*Values, error) {
	p, err := Lookup(name)
	if err != nil {
		return nil, err
	}
	if p.ReadOnly {
		return nil, pgerr.New(pgerr.CantChangeRuntimeParam, `parameter "%s" cannot be changed`, p.Name)
	}
	value, err := p.parse(p, v, text)
	if err != nil {
		return nil, err
	}
	if p.fixed && value != p.Default || p.refused != "" && value == p.refused {
		return nil, pgerr.Unsupported("%s = %s", p.Name, value)
	}
	return v.with(p, value), nil
}

// WithFact returns v with a value for a parameter that describes the server or the login.
func (v *Values) WithFact(name, value string) *Values { return v.with(byName[name], value) }

// WithIdentity returns v with role or session_authorization set to a role that the session may have.
func (v *Values) WithIdentity(name, role string, superuser bool) *Values {
	return v.WithFact(name, role).WithFact("is_superuser", map[bool]string{true: on, false: off}[superuser])
}

// As returns v with a Definer.
func (v *Values) As(definer types.OID) *Values {
	next := *v
	next.Definer = definer
	return &next
}

// withIdentityOf returns v with the roles of other.
func (v *Values) withIdentityOf(other *Values) *Values {
	for _, name := range []string{"role", "session_authorization", "is_superuser"} {
		if p := byName[name]; v.Raw(p) != other.Raw(p) {
			v = v.WithValueOf(other, p)
		}
	}
	return v
}

// WithValueOf returns v with one parameter as it is in other.
func (v *Values) WithValueOf(other *Values, p *Parameter) *Values { return v.with(p, other.Raw(p)) }

func (v *Values) with(p *Parameter, value string) *Values {
	next := *v
	next.changed = make(map[string]string, len(v.changed)+1)
	maps.Copy(next.changed, v.changed)
	next.changed[p.key] = value
	if p.apply != nil {
		p.apply(&next, value)
	}
	next.SessionRole, next.Role = next.Raw(byName["session_authorization"]), next.Raw(byName["role"])
	return &next
}

// Raw returns a parameter's value, a number in its base unit.
func (v *Values) Raw(p *Parameter) string {
	if value, ok := v.changed[p.key]; ok {
		return value
	}
	if p.follows != "" {
		return v.Raw(byName[p.follows])
	}
	return p.Default
}

// Display returns a parameter's value as SHOW prints it.
func (v *Values) Display(p *Parameter) string { return withUnit(v.Raw(p), p.Unit) }

// Show returns the proper name and the value of a parameter.
func (v *Values) Show(name string) (properName, value string, err error) {
	p, err := Lookup(name)
	if err != nil {
		return "", "", err
	}
	if _, set := v.changed[p.key]; !set && byName[p.key] == nil {
		return "", "", errUnrecognized(name)
	}
	return p.Name, v.Display(p), nil
}

// Lookup returns the parameter of this name. Any dotted name outside Oriel's prefix is a custom
// parameter, which holds text for its user.
func Lookup(name string) (*Parameter, error) {
	key := strings.ToLower(name)
	if p := byName[key]; p != nil {
		return p, nil
	}
	prefix, rest, dotted := strings.Cut(key, ".")
	if !dotted || prefix == "" || rest == "" || prefix == "oriel" {
		return nil, errUnrecognized(name)
	}
	custom := text(name, "")
	custom.key = key
	return custom, nil
}

func errUnrecognized(name string) error {
	return pgerr.New(pgerr.UndefinedObject, `unrecognized configuration parameter "%s"`, name)
}

// Isolation returns the level of the running transaction.
func (v *Values) Isolation() Isolation { return Isolation(v.Raw(byName["transaction_isolation"])) }

// ReadOnly reports whether the running transaction may not write.
func (v *Values) ReadOnly() bool { return v.Raw(byName["transaction_read_only"]) == on }
