package httpclient

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"

	svchost "github.com/hashicorp/terraform-svchost"

	"github.com/tfhost/tfhost/internal/install/cliconfig"
)

// Offer is the services of a host, from its discovery document or from a host block of the CLI configuration.
type Offer struct {
	doc        Document
	references map[string]string
	login      json.RawMessage
}

// Discover asks each host once. One with no discovery document offers nothing.
func (c *Client) Discover(ctx context.Context, name svchost.Hostname) (Offer, error) {
	return c.host(ctx, name).services()
}

func (c *Client) discover(ctx context.Context, name svchost.Hostname) (Offer, error) {
	location := &url.URL{Scheme: "https", Host: name.String(), Path: "/.well-known/terraform.json"}
	if references, overridden := c.config.Services[name]; overridden {
		return Offer{Document{URL: location}, references, c.config.Logins[name]}, nil
	}
	doc, err := c.GetAs(ctx, name, location)
	if IsNotFound(err) {
		return Offer{}, nil
	} else if err != nil {
		return Offer{}, err
	}
	var services map[string]json.RawMessage
	if err := doc.Decode(&services); err != nil {
		return Offer{}, err
	}
	offer := Offer{doc, map[string]string{}, services[cliconfig.LoginServiceName]}
	for service, value := range services {
		var reference string
		if json.Unmarshal(value, &reference) == nil {
			offer.references[service] = reference
		}
	}
	return offer, nil
}

// First gives the base URL of the first of the services that is offered, or nil.
func (o Offer) First(services ...string) *url.URL {
	for _, service := range services {
		if reference := o.references[service]; reference != "" {
			if base, err := o.doc.Resolve(reference); err == nil {
				return base
			}
		}
	}
	return nil
}

// Login gives the host's OAuth client, or nil if it names none.
func (o Offer) Login() (*cliconfig.LoginService, error) {
	if o.login == nil {
		return nil, nil
	}
	var service cliconfig.LoginService
	if err := json.Unmarshal(o.login, &service); err != nil {
		return nil, fmt.Errorf("its %s is not valid: %w", cliconfig.LoginServiceName, err)
	}
	return &service, nil
}

// Resolve gives the URL that a reference in a service stands for.
func (o Offer) Resolve(reference string) (*url.URL, error) { return o.doc.Resolve(reference) }
