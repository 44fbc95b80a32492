//go:build unix

package storage

import (
	"os"
	"testing"
)

const (
	gatedAction = `
action "local_command" "wait" {
  config {
    command   = "cat"
    arguments = ["gate"]
  }
}
resource "terraform_data" "first" {
  lifecycle {
    action_trigger {
      events  = [after_create]
      actions = [action.local_command.wait]
    }
  }
}`
	actionInterrupted = "An operation on action.local_command.wait was interrupted"
)

// killedInAnAction goes on from a new directory, unless the state is local.
func killedInAnAction(t *testing.T, s store) {
	tf := s.project(t, gatedAction).init("")
	apply, gate := tf.startToGate("apply -auto-approve")
	must(t, apply.cmd.Process.Kill())
	// The command would hold the killed run's output open.
	must(t, gate.Close())
	apply.fails("")
	if s.link != nil {
		must(t, os.RemoveAll(tf.dir))
		tf = s.project(t, gatedAction).init("")
		tf.write("gate", "")
		tf.takeOver(s)
	}
	tf.expectWarning("plan -lock-timeout=1m", actionInterrupted, true)
	tf.expectObjects("terraform_data.first")
	tf.expectWarning("state recover", actionInterrupted, true)
	tf.expectWarning("apply -auto-approve -invoke=action.local_command.wait", actionInterrupted, true)
	tf.expectWarning("plan", actionInterrupted, false)
}
