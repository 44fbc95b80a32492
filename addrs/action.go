package addrs

import "errors"

// ParseAction reads `module.a[0].action.TYPE.NAME["key"]`, as -invoke takes it. The address has the mode Action.
func ParseAction(text string) (AbsResourceInstance, error) {
	return parseWhole(text, "action address", func(s *scanner) (action AbsResourceInstance, err error) {
		action.Module, err = s.module()
		if err != nil {
			return action, err
		}
		if word, _ := s.nextName(""); word != "action" {
			return action, errors.New("an action is written action.TYPE.NAME, after any modules")
		}
		action.Resource.Mode = Action
		action.Resource.Type, err = s.nextName("an action type")
		if err != nil {
			return action, err
		}
		action.Resource.Name, err = s.nextName("an action name")
		if err != nil {
			return action, err
		}
		action.Key, err = s.key()
		return action, err
	})
}
