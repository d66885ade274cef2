package plpgsql

import (
	_ "embed" // for the conditions
	"strings"
	"sync"

	"github.com/orieldb/oriel/sql/pgerr"
)

//go:embed conditions.txt
var conditionList string

var conditions = sync.OnceValue(func() map[string][]pgerr.Code {
	byName := map[string][]pgerr.Code{}
	for line := range strings.Lines(conditionList) {
		name, code, _ := strings.Cut(strings.TrimSpace(line), " ")
		if name != "#" {
			byName[name] = append(byName[name], pgerr.Code(code))
		}
	}
	return byName
})

// CodesOf returns the SQLSTATEs that a condition's name stands for.
func CodesOf(name string) ([]pgerr.Code, error) {
	codes := conditions()[name]
	if codes == nil {
		return nil, pgerr.New(pgerr.UndefinedObject, `unrecognized exception condition "%s"`, name)
	}
	return codes, nil
}

// IsCode reports whether text has the form of a SQLSTATE.
func IsCode(text string) bool {
	return len(text) == 5 && strings.Trim(text, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}

// Catches reports whether a handler takes an error. A code that ends in 000 stands for its class.
func (h *Handler) Catches(code pgerr.Code) bool {
	for _, condition := range h.Conditions {
		switch {
		case condition == "" && code != pgerr.QueryCanceled && code != pgerr.AssertFailure,
			condition == code, condition == code[:2]+"000":
			return true
		}
	}
	return false
}
