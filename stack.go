package tfhost

import (
	"github.com/tfhost/tfhost/stack"
)

// stackFile is the name under which a stack is part of the root module. It is never written.
const stackFile = "tfhost-stack.tf.json"

// declaredStack is a stack as the configuration takes it.
type declaredStack struct {
	files   map[string][]byte
	secrets []Variable
}

func declare(s *stack.Stack) (declaredStack, error) {
	if s == nil {
		return declaredStack{}, nil
	}
	file, secrets, err := s.Configuration()
	declared := declaredStack{files: map[string][]byte{stackFile: file}}
	for name, value := range secrets {
		declared.secrets = append(declared.secrets, Var(name, value))
	}
	return declared, err
}
