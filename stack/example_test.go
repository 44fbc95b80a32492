package stack_test

import (
	"fmt"

	"github.com/tfhost/tfhost/stack"
)

func Example() {
	var s stack.Stack
	name := s.Resource("random_pet", "name", nil)
	s.Resource("local_file", "greeting", stack.Args{
		"filename": stack.String("greeting.txt"),
		"content":  name.Attr("id"),
	})

	// tfhost.Options{Stack: &s} runs it. As text it can also go to Terraform.
	file, _, err := s.Configuration()
	if err != nil {
		panic(err)
	}
	fmt.Println(string(file))
	// Output:
	// {
	//   "terraform": {
	//     "required_providers": {}
	//   },
	//   "resource": {
	//     "local_file": {
	//       "greeting": {
	//         "content": "${random_pet.name.id}",
	//         "filename": "greeting.txt"
	//       }
	//     },
	//     "random_pet": {
	//       "name": {}
	//     }
	//   }
	// }
}
