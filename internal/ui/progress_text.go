package ui

import (
	"fmt"
	"strings"
	"time"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/statefile"
)

// stageStill is the stage of a heartbeat.
const stageStill tfhost.Stage = "still"

// words are how an action is told of while it goes on, and once it has ended.
func words(action tfhost.Action) (doing, noun string) {
	switch action {
	case tfhost.ActionRefresh:
		return "Refreshing state", "Refresh"
	case tfhost.ActionImport:
		return "Importing", "Import"
	case tfhost.ActionRead:
		return "Reading", "Read"
	case tfhost.ActionCreate:
		return "Creating", "Creation"
	case tfhost.ActionUpdate:
		return "Modifying", "Modifications"
	case tfhost.ActionDelete:
		return "Destroying", "Destruction"
	case tfhost.ActionForget:
		return "Forgetting", "Removal from the state"
	case tfhost.ActionOpen:
		return "Opening", "Opening"
	case tfhost.ActionRenew:
		return "Renewing", "Renewal"
	case tfhost.ActionClose:
		return "Closing", "Closing"
	}
	return "Provisioning", "Provisioning"
}

// progressLine gives the line for an event, or nothing if people need not hear of it.
func progressLine(e tfhost.ObjectEvent, applying bool) string {
	switch {
	case e.Stage == tfhost.StageFailed:
		return ""
	case e.Action == tfhost.ActionProvision && e.Stage != tfhost.StageStarted && e.Stage != tfhost.StageOutput:
		return ""
	case e.Stage == tfhost.StageCompleted && (e.Action == tfhost.ActionRefresh || e.Action == tfhost.ActionImport && !applying):
		return ""
	}
	return sentence(e)
}

func sentence(e tfhost.ObjectEvent) string {
	subject, id := e.Addr.String(), ""
	if e.Deposed != "" {
		subject += " (deposed object " + string(e.Deposed) + ")"
	}
	if e.IDKey != "" && e.IDValue != "" {
		id = " [" + e.IDKey + "=" + strings.ReplaceAll(shorten(e.IDValue), "\n", `\n`) + "]"
	}
	doing, noun := words(e.Action)
	switch e.Stage {
	case tfhost.StageStarted:
		if e.Provisioner != "" {
			doing += " with '" + e.Provisioner + "'"
		}
		return subject + ": " + doing + "..." + id
	case tfhost.StageOutput:
		return subject + " (" + e.Provisioner + "): " + strings.TrimRight(e.Output, " \r\n")
	case stageStill:
		opening := " ["
		if id != "" {
			opening = strings.TrimSuffix(id, "]") + ", "
		}
		return fmt.Sprintf("%s: Still %s...%s%02dm%02ds elapsed]",
			subject, strings.ToLower(doing), opening, e.Elapsed/time.Minute, e.Elapsed%time.Minute/time.Second)
	case tfhost.StageFailed:
		return subject + ": " + noun + " errored after " + e.Elapsed.Round(time.Second).String()
	}
	return subject + ": " + noun + " complete after " + e.Elapsed.Round(time.Second).String() + id
}

// WaitingForLock says why nothing is happening.
func (p *Printer) WaitingForLock(holder statefile.LockInfo) {
	text := "Waiting for the state's lock..."
	if holder.Who != "" {
		text = "Waiting for the state's lock, which " + holder.Who + " holds..."
	}
	if p.stream {
		p.Log(text)
	} else {
		p.Errorf("%s\n", text)
	}
}
