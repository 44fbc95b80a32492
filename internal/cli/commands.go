package cli

// commands lists every command and group, one a line, in any order.
func commands() []command {
	return []command{
		initCommand(),
		getCommand(),
		modulesCommand(),
		providersCommand(),
		providersLockCommand(),
		providersMirrorCommand(),
		validateCommand(),
		showCommand(),
		compareCommand(),
		providersSchemaCommand(),
		forceUnlockCommand(),
		stateRecoverCommand(),
		workspaceCommand(),
		workspaceDeleteCommand(),
		workspaceListCommand(),
		workspaceNewCommand(),
		workspaceSelectCommand(),
		workspaceShowCommand(),
		planCommand(),
		applyCommand(),
		destroyCommand(),
		refreshCommand(),
		outputCommand(),
		fmtCommand(),
		versionCommand(),
		completionCommand(),
		unsupportedCommand("login", useToken),
		unsupportedCommand("logout", useToken),
		unsupportedCommand("query", useTerraform),
		unsupportedCommand("stacks", useTerraform),
		unsupportedCommand("test", useTerraform),
	}
}
