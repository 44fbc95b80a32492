package ui

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/hashicorp/hcl/v2"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/style"
)

// MigrationDocument is the outcome of config upgrade, of migrate, or of its undoing.
type MigrationDocument struct {
	*tfhost.Migration
	Restored []string
	ShowDiff bool
}

// Migration tells what changed, what is left for a person, and what the plan would do.
func (p *Printer) Migration(m MigrationDocument, failed bool) {
	if m.Restored != nil {
		p.Styledf(style.BoldGreen, "The migration is undone. These are as they were:\n")
		p.Printf("  %s\n", strings.Join(m.Restored, "\n  "))
	}
	if m.Migration == nil {
		return
	}
	for _, file := range m.Files {
		if m.ShowDiff {
			p.Source([]byte(migrationDiff(file)))
		}
	}
	p.migratedFiles(m.Migration)
	for _, state := range m.States {
		p.Println("")
		p.StateUpgrade("", state, "")
	}
	if m.Originals != "" {
		p.Printf("\nThe originals are in %s. \"tfhost migrate -undo\" puts them back.\n", m.Originals)
	}
	if len(m.Todos) > 0 {
		p.Styledf(style.BoldYellow, "\nLeft for you (each has a TODO(tfhost) comment):\n")
	}
	for _, todo := range m.Todos {
		p.Printf("  %s:%d: %s\n", todo.Path, todo.Line, todo.Message)
	}
	if m.Plan != nil {
		p.proof("A plan", m.Plan)
	}
	for _, root := range m.Below {
		p.proof("In "+root.Dir+", a plan", root.Plan)
	}
	switch {
	case failed && m.Plan == nil && m.Below == nil:
		p.Styledf(style.BoldRed, "\nThere is no plan yet. Correct the errors above, and run \"tfhost migrate\" again.\n")
	case failed:
		p.Styledf(style.BoldRed, "\nOther roots have no plan yet. Correct the errors above, and run \"tfhost migrate -recursive\" again.\n")
	}
}

// migrationDiff does not show a variables file, which may hold secrets.
func migrationDiff(file tfhost.UpgradedFile) string {
	if strings.HasSuffix(strings.TrimSuffix(file.Path, ".json"), ".tfvars") || path.Base(file.Path) == "terragrunt.hcl" {
		return "Files old/" + file.Path + " and new/" + file.Path + " differ (values are not shown)\n"
	}
	return udiff.Unified("old/"+file.Path, "new/"+file.Path, string(file.Before), string(file.After))
}

func (p *Printer) migratedFiles(m *tfhost.Migration) {
	switch {
	case len(m.Files) == 0:
		p.Styledf(style.BoldGreen, "The configuration is current.\n")
	case m.Originals == "":
		p.Styledf(style.Yellow, "The configuration needs an upgrade, in %s:\n", Count(len(m.Files), "file"))
	default:
		p.Styledf(style.BoldGreen, "The configuration is upgraded, in %s:\n", Count(len(m.Files), "file"))
	}
	for _, file := range m.Files {
		p.Styledf(style.Bold, "  %s", file.Path)
		if file.Before == nil {
			p.Printf(" (new)")
		}
		p.Printf("\n    %s\n", strings.Join(file.Changes, "\n    "))
	}
}

// provenChanges puts first what destroys an object.
func provenChanges(plan *tfhost.Plan) []tfhost.Change {
	changes := slices.DeleteFunc(plan.Changes(), func(c tfhost.Change) bool { return c.Actions.NoOp() })
	rank := func(c tfhost.Change) int {
		if destroys(c) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(changes, func(a, b tfhost.Change) int { return cmp.Compare(rank(a), rank(b)) })
	return changes
}

func destroys(c tfhost.Change) bool { return slices.Contains(c.Actions, tfjson.ActionDelete) }

func (p *Printer) proof(which string, plan *tfhost.Plan) {
	changes := provenChanges(plan)
	if len(changes) == 0 {
		p.Styledf(style.BoldGreen, "\n%s without refresh changes no object.\n", which)
		return
	}
	p.Styledf(style.Bold, "\n%s without refresh has these changes. Nothing was applied; \"tfhost plan\" shows why.\n", which)
	for _, c := range changes {
		look, verb, address := style.Plain, string(c.Actions[0]), c.Addr.String()
		if c.Actions.Replace() {
			verb = "replace"
		} else if c.Actions.Delete() {
			verb = "destroy"
		}
		if destroys(c) {
			look = style.Red
		}
		if c.Deposed != "" {
			address += " (deposed object " + string(c.Deposed) + ")"
		} else if c.Reason == tfjson.ActionReasonReplaceBecauseTainted {
			address += " (tainted)"
		} else if c.ForcedBy != "" {
			address += " (because of " + c.ForcedBy + ")"
		}
		p.Styledf(look, "  %-7s %s\n", verb, address)
	}
	totals := plan.Totals()
	p.Styledf(style.Bold, "Plan: %d to add, %d to change, %d to destroy.\n", totals.Add, totals.Change, totals.Destroy)
}

type proofJSON struct {
	Add     int               `json:"add"`
	Change  int               `json:"change"`
	Destroy int               `json:"destroy"`
	Changes []proofChangeJSON `json:"changes"`
}

type proofChangeJSON struct {
	Address  string         `json:"address"`
	Deposed  string         `json:"deposed,omitempty"`
	Actions  tfjson.Actions `json:"actions"`
	ForcedBy string         `json:"forced_by,omitempty"`
}

// MigrationDocument writes the outcome as JSON, with all the diagnostics.
func (p *Printer) MigrationDocument(m MigrationDocument, diags hcl.Diagnostics, sources Sources) error {
	document := struct {
		FormatVersion string `json:"format_version"`
		Due           bool   `json:"due"`
		*tfhost.Migration
		Diff        string                `json:"diff,omitempty"`
		Plan        *proofJSON            `json:"plan,omitempty"`
		Below       map[string]*proofJSON `json:"plans_below,omitempty"`
		Restored    []string              `json:"restored,omitempty"`
		Diagnostics []diagnostic          `json:"diagnostics"`
	}{FormatVersion: "1.0", Migration: m.Migration, Restored: m.Restored, Diagnostics: describeAll(diags, sources)}
	if m.Migration == nil {
		return p.Document(document)
	}
	document.Due = m.Due()
	for _, file := range m.Files {
		if m.ShowDiff {
			document.Diff += migrationDiff(file)
		}
	}
	if m.Plan != nil {
		document.Plan = newProofJSON(m.Plan)
	}
	document.Below = map[string]*proofJSON{}
	for _, root := range m.Below {
		document.Below[root.Dir] = newProofJSON(root.Plan)
	}
	return p.Document(document)
}

func newProofJSON(plan *tfhost.Plan) *proofJSON {
	totals := plan.Totals()
	proof := &proofJSON{totals.Add, totals.Change, totals.Destroy, []proofChangeJSON{}}
	for _, c := range provenChanges(plan) {
		proof.Changes = append(proof.Changes, proofChangeJSON{c.Addr.String(), string(c.Deposed), c.Actions, c.ForcedBy})
	}
	return proof
}
