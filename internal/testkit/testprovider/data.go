package testprovider

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/rules"
)

func (s *server) ValidateDataResourceConfig(
	_ context.Context, request *tfprotov6.ValidateDataResourceConfigRequest,
) (*tfprotov6.ValidateDataResourceConfigResponse, error) {
	err := s.enter("validate", text(decode(request.Config, s.echo.Type), "name"))
	return &tfprotov6.ValidateDataResourceConfigResponse{Diagnostics: failure(err)}, nil
}

func (s *server) ReadDataSource(_ context.Context, request *tfprotov6.ReadDataSourceRequest) (*tfprotov6.ReadDataSourceResponse, error) {
	config := decode(request.Config, s.echo.Type)
	if _, err := s.enterAbout("data", config); err != nil {
		return &tfprotov6.ReadDataSourceResponse{Diagnostics: failure(err)}, nil
	}
	result := s.complete(rules.UnknownComputed(s.echo.Block, config), config, s.module(request.ProviderMeta))
	switch text(config, "breaks") {
	case "null":
		result = cty.NullVal(s.echo.Type)
	case "unknown":
		result = with(result, "output", cty.UnknownVal(cty.String))
	}
	return &tfprotov6.ReadDataSourceResponse{State: encode(result, s.echo.Type)}, nil
}

// lease is the private data of an open test_token.
type lease struct {
	Name       string
	RenewAfter time.Duration
}

func (l lease) renewAt() time.Time {
	if l.RenewAfter == 0 {
		return time.Time{}
	}
	return time.Now().Add(l.RenewAfter)
}

func (s *server) ValidateEphemeralResourceConfig(
	_ context.Context, request *tfprotov6.ValidateEphemeralResourceConfigRequest,
) (*tfprotov6.ValidateEphemeralResourceConfigResponse, error) {
	err := s.enter("validate", text(decode(request.Config, s.token.Type), "name"))
	return &tfprotov6.ValidateEphemeralResourceConfigResponse{Diagnostics: failure(err)}, nil
}

// OpenEphemeralResource gives the value "token-of-NAME".
func (s *server) OpenEphemeralResource(
	_ context.Context, request *tfprotov6.OpenEphemeralResourceRequest,
) (*tfprotov6.OpenEphemeralResourceResponse, error) {
	config := decode(request.Config, s.token.Type)
	_, fault := s.enterAbout("open", config)
	after, err := time.ParseDuration(cmp.Or(text(config, "renew_after"), "0"))
	held := lease{text(config, "name"), after}
	return &tfprotov6.OpenEphemeralResourceResponse{
		Result:  encode(with(config, "value", cty.StringVal("token-of-"+held.Name)), s.token.Type),
		Private: must(json.Marshal(held)), RenewAt: held.renewAt(), Diagnostics: failure(cmp.Or(fault, err)),
	}, nil
}

func (s *server) RenewEphemeralResource(
	_ context.Context, request *tfprotov6.RenewEphemeralResourceRequest,
) (*tfprotov6.RenewEphemeralResourceResponse, error) {
	var held lease
	err := json.Unmarshal(request.Private, &held)
	return &tfprotov6.RenewEphemeralResourceResponse{
		Private: request.Private, RenewAt: held.renewAt(), Diagnostics: failure(cmp.Or(err, s.enter("renew", held.Name))),
	}, nil
}

func (s *server) CloseEphemeralResource(
	_ context.Context, request *tfprotov6.CloseEphemeralResourceRequest,
) (*tfprotov6.CloseEphemeralResourceResponse, error) {
	var held lease
	err := json.Unmarshal(request.Private, &held)
	return &tfprotov6.CloseEphemeralResourceResponse{Diagnostics: failure(cmp.Or(err, s.enter("close", held.Name)))}, nil
}
