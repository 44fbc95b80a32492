package statedown

import (
	"errors"

	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/jsonscan"
	"github.com/tfhost/tfhost/statefile"
)

// bare writes format 4 as Terraform 0.12 has it. That release drops, without a word, a resource
// whose provider is spelled as today.
func (c *conversion) bare() ([]byte, error) {
	c.checkOld()
	current, err := statefile.Encode(c.state)
	if err != nil {
		return nil, err
	}
	s, w := jsonscan.New(current), jsonscan.NewWriter(2, len(current))
	w.Open('{')
	for key := range s.Members() {
		switch key {
		case "check_results":
			s.Raw()
		case "resources":
			w.Key(key).Open('[')
			for range s.Elements() {
				c.bareResource(s, w)
			}
			w.Close(']')
		default:
			w.Key(key).Raw(s.Raw())
		}
	}
	w.Close('}')
	data, err := w.Finish()
	return data, errors.Join(err, s.Finish())
}

func (c *conversion) bareResource(s *jsonscan.Scanner, w *jsonscan.Writer) {
	var provider addrs.AbsProviderConfig
	w.Open('{')
	for key := range s.Members() {
		switch key {
		case "provider":
			var err error
			provider, err = addrs.ParseAbsProviderConfig(s.Text())
			s.Fail(err)
		case "instances":
			instances := jsonscan.Array(s.Raw())
			if each := eachMode(instances); each != "" {
				w.Key("each").Text(each)
			}
			w.Key("provider").Text(provider.LegacyString())
			w.Key(key).Open('[')
			for _, instance := range instances {
				bareInstance(jsonscan.New(instance), w)
			}
			w.Close(']')
		default:
			w.Key(key).Raw(s.Raw())
		}
	}
	w.Close('}')
}

// eachMode says how a resource is repeated. Instances are sorted, so those with keys come last.
func eachMode(instances [][]byte) string {
	if len(instances) == 0 {
		return ""
	}
	switch key := jsonscan.Member(instances[len(instances)-1], "index_key"); {
	case key == nil:
		return ""
	case key[0] == '"':
		return "map"
	default:
		return "list"
	}
}

func bareInstance(s *jsonscan.Scanner, w *jsonscan.Writer) {
	w.Open('{')
	for key := range s.Members() {
		if value := s.Raw(); key != "sensitive_attributes" && key != "identity" && key != "identity_schema_version" {
			w.Key(key).Raw(value)
		}
	}
	w.Close('}')
}
