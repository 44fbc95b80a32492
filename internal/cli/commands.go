package cli

// commands lists every command and group, one a line, in any order.
func commands() []command {
	return []command{
		validateCommand(),
	}
}
