package ddl

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/engine/replica"
	"github.com/orieldb/oriel/sql/pgerr"
)

// subscriptionSettings are the options that a subscription keeps.
var subscriptionSettings = []string{
	"slot_name", "synchronous_commit", "binary", "streaming", "two_phase", "disable_on_error", "password_required",
	"run_as_owner", "origin", "failover",
}

// subscriptionOptions has the Boolean options that a statement gives for its own work.
type subscriptionOptions map[string]bool

// replaceRows is among them after copy_data = replace, which PostgreSQL lacks.
const replaceRows = "replace"

// on returns true for an option that was not given.
func (o subscriptionOptions) on(name string) bool {
	value, given := o[name]
	return value || !given
}

// readSubscriptionOptions sets those that a subscription keeps, and returns the others.
func readSubscriptionOptions(sub *catalog.Subscription, list []*pg.Node, allowed []string) (subscriptionOptions, error) {
	if _, err := optionsByName(list); err != nil {
		return nil, err
	}
	options := subscriptionOptions{}
	kept := map[string]*bool{
		"binary": &sub.Binary, "disable_on_error": &sub.DisableOnError, "password_required": &sub.PasswordRequired,
		"run_as_owner": &sub.RunAsOwner,
	}
	for _, node := range list {
		name, text := node.GetDefElem().Defname, optionText(node.GetDefElem())
		if !slices.Contains(allowed, name) {
			return nil, pgerr.New(pgerr.SyntaxError, `unrecognized subscription parameter: "%s"`, name)
		}
		isText, err := setSubscriptionText(sub, name, text)
		value, isBoolean := booleanWords[strings.ToLower(text)]
		switch {
		case err != nil:
			return nil, err
		case isText:
		case name == "copy_data" && text == replaceRows:
			options[name], options[replaceRows] = true, true
		case !isBoolean:
			return nil, pgerr.New(pgerr.SyntaxError, "%s requires a Boolean value", name)
		case value && (name == "two_phase" || name == "failover"):
			return nil, pgerr.Unsupported("a subscription with %s", name)
		case kept[name] != nil:
			*kept[name] = value
		default:
			options[name] = value
		}
	}
	return options, nil
}

var booleanWords = map[string]bool{"true": true, "on": true, "1": true, "false": false, "off": false, "0": false}

// setSubscriptionText sets an option, if it is one that takes more than a Boolean value.
func setSubscriptionText(sub *catalog.Subscription, name, text string) (isText bool, err error) {
	word := strings.ToLower(text)
	switch name {
	case "slot_name":
		sub.Slot = ""
		if text != "none" {
			sub.Slot, err = text, checkSlotName(text)
		}
	case "origin":
		sub.Origin = word
		if word != "any" && word != "none" {
			err = invalid(`unrecognized origin value: "%s"`, text)
		}
	case "streaming":
		value, isBoolean := booleanWords[word]
		switch {
		case isBoolean:
			sub.Streaming = map[bool]string{true: "t", false: "f"}[value]
		case word == "parallel":
			sub.Streaming = "p"
		default:
			err = pgerr.New(pgerr.SyntaxError, `streaming requires a Boolean value or "parallel"`)
		}
	case "synchronous_commit":
		sub.SynchronousCommit = text
		_, isBoolean := booleanWords[word]
		if !isBoolean && !slices.Contains([]string{"local", "remote_write", "remote_apply"}, word) {
			err = pgerr.New(pgerr.InvalidParameterValue, `invalid value for parameter "synchronous_commit": "%s"`, text).
				WithHint("Available values: local, remote_write, remote_apply, on, off.")
		}
	case "lsn":
		var position replica.LSN
		if text != "none" && (position.Scan(text) != nil || position == 0) {
			err = invalid("invalid WAL location (LSN): %s", text)
		}
		sub.Skip = uint64(position)
	default:
		return false, nil
	}
	return true, err
}

func checkSlotName(name string) error {
	switch {
	case name == "":
		return pgerr.New(pgerr.InvalidName, `replication slot name "" is too short`)
	case len(name) > longestName:
		return pgerr.New(pgerr.NameTooLong, `replication slot name "%s" is too long`, name)
	case strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "":
		return pgerr.New(pgerr.InvalidName, `replication slot name "%s" contains invalid character`, name).
			WithHint("Replication slot names may only contain lower case letters, numbers, and the underscore character.")
	}
	return nil
}

// settle works out what the options of CREATE SUBSCRIPTION imply for one another.
func (o subscriptionOptions) settle(sub *catalog.Subscription) error {
	const exclusive = "%s and %s = true are mutually exclusive options"
	if !o.on("connect") {
		for _, name := range []string{"enabled", "create_slot", "copy_data"} {
			if o[name] {
				return pgerr.New(pgerr.SyntaxError, exclusive, "connect = false", name)
			}
			o[name] = false
		}
	}
	for _, name := range []string{"enabled", "create_slot"} {
		switch {
		case sub.Slot == "" && o[name]:
			return pgerr.New(pgerr.SyntaxError, exclusive, "slot_name = NONE", name)
		case sub.Slot == "" && o.on(name):
			return pgerr.New(pgerr.SyntaxError, "subscription with slot_name = NONE must also set %s = false", name)
		}
	}
	sub.Enabled = o.on("enabled")
	if o.on("create_slot") {
		return checkSlotName(sub.Slot)
	}
	return nil
}
