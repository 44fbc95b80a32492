package funcs

import (
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

func timeFunctions() table {
	return table{
		"timecmp": define("Gives -1, 0 or 1 as the first time is before, at or after the second.",
			parameters{text("timestamp_a"), text("timestamp_b")}, cty.Number, timeCompare),
	}
}

func timeCompare(args []cty.Value) (cty.Value, error) {
	var times [2]time.Time
	for i := range times {
		var err error
		times[i], err = time.Parse(time.RFC3339, args[i].AsString())
		if err != nil {
			return cty.NilVal, function.NewArgErrorf(i, "%q is not an RFC 3339 time, such as 2030-01-31T12:00:00Z", args[i].AsString())
		}
	}
	return cty.NumberIntVal(int64(times[0].Compare(times[1]))), nil
}

func timeValue(t time.Time) cty.Value { return cty.StringVal(t.UTC().Format(time.RFC3339)) }
