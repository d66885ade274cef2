package moments

import (
	"fmt"
	"strings"

	"github.com/orieldb/oriel/sql/pgerr"
)

// CheckFraction refuses a percentile that is not between 0 and 1.
func CheckFraction(fraction float64) error {
	if fraction >= 0 && fraction <= 1 {
		return nil
	}
	text := strings.NewReplacer("+Inf", "Infinity", "Inf", "Infinity").Replace(fmt.Sprintf("%.6g", fraction))
	return pgerr.New(pgerr.NumericValueOutOfRange, "percentile value %s is not between 0 and 1", text)
}
