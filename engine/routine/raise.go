package routine

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/plpgsql"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func (f *frame) raise(s *plpgsql.Raise) error {
	if s.Level == "" {
		return f.raiseAgain()
	}
	options, err := f.raiseOptions(s)
	if err != nil {
		return err
	}
	message, hasMessage := options["message"]
	code := pgerr.Code(options["errcode"])
	if code != "" && !plpgsql.IsCode(string(code)) {
		codes, err := plpgsql.CodesOf(string(code))
		if err != nil {
			return err
		}
		code = codes[0]
	}
	fallback := map[string]pgerr.Code{"exception": pgerr.RaiseException, "warning": pgerr.Warning}[s.Level]
	code = cmp.Or(code, fallback, pgerr.SuccessfulCompletion)
	if !hasMessage {
		message = cmp.Or(options["errcode"], string(code))
	}
	failure := &pgerr.Error{
		Code: code, Message: message, Detail: options["detail"], Hint: options["hint"],
		Schema: options["schema"], Table: options["table"], Column: options["column"],
		DataType: options["datatype"], Constraint: options["constraint"],
	}
	if s.Level == "exception" {
		return failure
	}
	failure.Where = f.stack()
	f.host.Notify(s.Level, failure)
	return nil
}

// raiseAgain returns the error that is being handled, less the line that this frame is about to add.
func (f *frame) raiseAgain() error {
	if f.handling == nil {
		return pgerr.New(pgerr.StackedDiagnosticsAccessedWithoutActiveHandler,
			"RAISE without parameters cannot be used outside an exception handler")
	}
	failure := *f.handling
	failure.Where = failure.Where[:max(strings.LastIndexByte(failure.Where, '\n'), 0)]
	f.at, f.phase = f.caughtAt, ""
	return &failure
}

// raiseOptions returns all that a RAISE says, as if it had said it with USING.
func (f *frame) raiseOptions(s *plpgsql.Raise) (map[string]string, error) {
	options := map[string]string{}
	if s.Condition != "" {
		options["errcode"] = s.Condition
	}
	if s.Format != nil {
		var message strings.Builder
		for i, q := range s.Values {
			text, err := f.text(q)
			if err != nil {
				return nil, err
			}
			message.WriteString(s.Format[i] + *cmp.Or(text, new("<NULL>")))
		}
		options["message"] = message.String() + s.Format[len(s.Values)]
	}
	for _, option := range s.Options {
		text, err := f.text(option.Value)
		_, repeated := options[option.Name]
		switch {
		case err != nil:
			return nil, err
		case text == nil:
			return nil, pgerr.New(pgerr.NullValueNotAllowed, "RAISE statement option cannot be null")
		case repeated:
			return nil, pgerr.New(pgerr.SyntaxError, "RAISE option already specified: %s", strings.ToUpper(option.Name))
		}
		options[option.Name] = *text
	}
	return options, nil
}

func (f *frame) assert(s *plpgsql.Assert) error {
	if f.host.Setting("plpgsql.check_asserts") == "off" {
		return nil
	}
	holds, err := f.holds(s.Condition)
	if holds || err != nil {
		return err
	}
	var message *string
	if s.Message != nil {
		message, err = f.text(s.Message)
		if err != nil {
			return err
		}
	}
	return pgerr.New(pgerr.AssertFailure, "%s", *cmp.Or(message, new("assertion failed")))
}

func (f *frame) diagnostics(s *plpgsql.Diagnostics) error {
	items := map[string]string{}
	switch e := f.handling; {
	case !s.Stacked:
	case e == nil:
		return pgerr.New(pgerr.StackedDiagnosticsAccessedWithoutActiveHandler,
			"GET STACKED DIAGNOSTICS cannot be used outside an exception handler")
	default:
		items = map[string]string{
			"returned_sqlstate": string(e.Code), "message_text": e.Message, "pg_exception_detail": e.Detail,
			"pg_exception_hint": e.Hint, "pg_exception_context": e.Where, "column_name": e.Column,
			"constraint_name": e.Constraint, "pg_datatype_name": e.DataType, "table_name": e.Table, "schema_name": e.Schema,
		}
	}
	for _, item := range s.Items {
		value, t := vector.OfStrings(items[item.Name]), types.Text
		switch item.Name {
		case "row_count":
			value, t = vector.OfInts(f.rowCount), types.Int8
		case "pg_routine_oid":
			value = vector.OfStrings(strconv.FormatUint(uint64(f.definition.OID), 10))
		case "pg_context":
			value = vector.OfStrings(f.stack())
		}
		if err := f.store(item.Target, value, plain(t)); err != nil {
			return err
		}
	}
	return nil
}
