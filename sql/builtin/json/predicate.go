package json

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/types"
)

// registerPredicate adds the function that IS JSON stands for. It takes the text, the keyword
// for the wanted kind (or an empty string), and whether keys must be unique.
func registerPredicate(r *function.Registry) {
	r.Scalar("is_json", args(text, text, types.Bool), types.Bool, function.Lift3(isJSON)).Private = true
}

func isJSON(data []byte, wanted string, uniqueKeys bool) (bool, error) {
	valid := jsondoc.Validate(data) == nil
	if !valid {
		return false, nil
	}
	document := jsondoc.TrimText(data)
	kind := document.Kind()
	fits := wanted == "" || wanted == "SCALAR" && kind.IsScalar() ||
		wanted == "ARRAY" && kind == jsondoc.Array || wanted == "OBJECT" && kind == jsondoc.Object
	return fits && (!uniqueKeys || jsondoc.ValidateStrings(data) == nil && hasUniqueKeys(document)), nil
}

func hasUniqueKeys(document jsondoc.Text) bool {
	kind := document.Kind()
	if kind.IsScalar() {
		return true
	}
	seen := map[string]bool{}
	for key, value := range document.Items() {
		if kind == jsondoc.Object && seen[string(key)] || !hasUniqueKeys(value) {
			return false
		}
		seen[string(key)] = true
	}
	return true
}
