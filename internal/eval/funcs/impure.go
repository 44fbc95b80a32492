package funcs

import (
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/gocty"
	"golang.org/x/crypto/bcrypt"
)

func (o Options) impureFunctions() table {
	all := table{
		"timestamp": define("Gives the time of the call.", nil, cty.String, func([]cty.Value) (cty.Value, error) {
			return timeValue(time.Now()), nil
		}),
		"uuid": define("Gives a random UUID.", nil, cty.String, func([]cty.Value) (cty.Value, error) {
			return cty.StringVal(uuid.NewString()), nil
		}),
		"bcrypt": defineVariadic("Hashes a string with bcrypt and a random salt.",
			parameters{text("str")}, new(number("cost")), cty.String, bcryptHash),
	}
	if o.ImpureUnknown {
		for name, fn := range all {
			all[name] = function.Unpredictable(fn)
		}
	}
	all["plantimestamp"] = function.New(&function.Spec{
		Description: "Gives the time at which the plan was made.",
		Type:        function.StaticReturnType(cty.String),
		Impl: func([]cty.Value, cty.Type) (cty.Value, error) {
			if o.PlanTime.IsZero() {
				return cty.UnknownVal(cty.String), nil
			}
			return timeValue(o.PlanTime), nil
		},
	})
	return all
}

func bcryptHash(args []cty.Value) (cty.Value, error) {
	cost := bcrypt.DefaultCost
	if len(args) > 2 {
		return cty.NilVal, errors.New("there can be only one cost")
	}
	if len(args) == 2 {
		if err := gocty.FromCtyValue(args[1], &cost); err != nil {
			return cty.NilVal, function.NewArgError(1, err)
		}
	}
	hashed, err := bcrypt.GenerateFromPassword([]byte(args[0].AsString()), cost)
	return cty.StringVal(string(hashed)), err
}
