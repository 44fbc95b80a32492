package cli

import "context"

func stateDecryptCommand() command {
	return command{
		name: "state decrypt", args: "FILE", minArgs: 1, maxArgs: 1, data: true,
		summary: "Print an encrypted state, backup or journal in the clear",
		about:   "It reads the file, or standard input with \"-\", with the methods of the encryption block's state block.",
		setup: func(f *flags) action {
			f.variables()
			return func(ctx context.Context, in *invocation, args []string) int {
				data, err := in.readInput(ctx, args[0])
				if err != nil {
					return in.fail("Cannot read the file", err)
				}
				plain, diags := in.workspace.DecryptState(ctx, data)
				if in.failed(diags) {
					return exitError
				}
				_, err = in.out.Write(plain)
				return in.fail("Cannot print the file", err)
			}
		},
	}
}
