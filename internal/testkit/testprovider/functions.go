package testprovider

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"
)

func functions() map[string]*tfprotov6.Function {
	return map[string]*tfprotov6.Function{
		"echo": {
			Parameters: []*tfprotov6.FunctionParameter{{Name: "value", Type: tftypes.DynamicPseudoType, AllowNullValue: true}},
			Return:     &tfprotov6.FunctionReturn{Type: tftypes.DynamicPseudoType},
		},
		"join": {
			Parameters:        []*tfprotov6.FunctionParameter{{Name: "separator", Type: tftypes.String}},
			VariadicParameter: &tfprotov6.FunctionParameter{Name: "parts", Type: tftypes.String},
			Return:            &tfprotov6.FunctionReturn{Type: tftypes.String},
		},
	}
}

func (s *server) GetFunctions(context.Context, *tfprotov6.GetFunctionsRequest) (*tfprotov6.GetFunctionsResponse, error) {
	return &tfprotov6.GetFunctionsResponse{Functions: functions()}, nil
}

// CallFunction refuses an empty part for join.
func (s *server) CallFunction(_ context.Context, request *tfprotov6.CallFunctionRequest) (*tfprotov6.CallFunctionResponse, error) {
	if err := s.enter("function", request.Name); err != nil {
		return &tfprotov6.CallFunctionResponse{Error: &tfprotov6.FunctionError{Text: err.Error()}}, nil
	}
	if request.Name == "echo" {
		return &tfprotov6.CallFunctionResponse{Result: request.Arguments[0]}, nil
	}
	var texts []string
	for i, argument := range request.Arguments {
		texts = append(texts, decode(argument, cty.String).AsString())
		if i > 0 && texts[i] == "" {
			return &tfprotov6.CallFunctionResponse{Error: &tfprotov6.FunctionError{Text: "a part is empty", FunctionArgument: new(int64(i))}}, nil
		}
	}
	return &tfprotov6.CallFunctionResponse{Result: encode(cty.StringVal(strings.Join(texts[1:], texts[0])), cty.String)}, nil
}
