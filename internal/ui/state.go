package ui

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhost/tfhost"
	"github.com/tfhost/tfhost/internal/style"
)

// StateNotes lists the notes of a conversion, under a heading for each kind.
func (p *Printer) StateNotes(notes []tfhost.StateNote) {
	for _, section := range [][2]string{
		{"provider", "Providers"}, {"renamed", "Renamed"}, {"repaired", "Repaired"}, {"dropped", "Dropped"},
		{"decrypted", "Decrypted"}, {"flat", "Left for the first plan"}, {"todo", "Left for you"},
	} {
		headed := false
		for _, note := range notes {
			if note.Kind != section[0] {
				continue
			}
			if !headed {
				p.Styledf(style.Bold, "  %s:\n", section[1])
				headed = true
			}
			p.Printf("    %s\n", labelled(note.Address, note.Detail))
		}
	}
}

func labelled(label, text string) string {
	if label == "" {
		return text
	}
	return label + ": " + text
}

// StateUpgrade tells the outcome for one state. Out is the file that took the result, if not the state's own.
func (p *Printer) StateUpgrade(progress string, u tfhost.StateUpgrade, out string) {
	was := fmt.Sprintf("format %d", u.Format)
	if u.TerraformVersion != "" && u.TerraformVersion != "0.0.0" {
		was += ", Terraform " + u.TerraformVersion
	}
	look, outcome := style.BoldGreen, "is current"
	switch {
	case u.Diagnostics.HasErrors():
		p.Styledf(style.Red, "%s%s failed\n", progress, u.Location)
		return
	case u.Format == 0 && u.Objects == 0:
		p.Printf("%s%s has no state\n", progress, u.Location)
		return
	case u.Due && u.Written:
		outcome = "is upgraded"
	case u.Due:
		look, outcome = style.Yellow, "needs an upgrade"
	}
	if u.Written && out != "" {
		outcome += " in " + out
	}
	p.Styledf(look, "%s%s (%s) %s: %s", progress, u.Location, was, outcome, Count(u.Objects, "object"))
	if u.Shaped+u.Flat > 0 {
		p.Printf(", %d from flatmap to JSON, %d still flat", u.Shaped, u.Flat)
	}
	p.Println("")
	p.StateNotes(u.Notes)
	if u.Backup != "" {
		p.Printf("  The original is kept in %s.\n", u.Backup)
	}
}

// StateUpgradeSummary counts the outcomes of several states.
func (p *Printer) StateUpgradeSummary(upgrades []tfhost.StateUpgrade) {
	var upgraded, due, failed int
	for _, u := range upgrades {
		switch {
		case u.Diagnostics.HasErrors():
			failed++
		case u.Due && u.Written:
			upgraded++
		case u.Due:
			due++
		}
	}
	p.Styledf(style.Bold, "\n%s: %d upgraded, %d due, %d current, %d failed.\n",
		Count(len(upgrades), "state"), upgraded, due, len(upgrades)-upgraded-due-failed, failed)
}

// StateDifferences lists differences, one a line.
func (p *Printer) StateDifferences(indent string, differences []tfhost.StateDifference) {
	for _, d := range differences {
		place := strings.TrimSpace(d.Address + " " + d.Path)
		switch {
		case d.Path == "" && d.Before == "":
			p.Styledf(style.Green, "%s+ %s\n", indent, place)
		case d.Path == "":
			p.Styledf(style.Red, "%s- %s\n", indent, place)
		case d.Before == "":
			p.Styledf(style.Green, "%s+ %s: %s\n", indent, place, d.After)
		case d.After == "":
			p.Styledf(style.Red, "%s- %s: %s\n", indent, place, d.Before)
		default:
			p.Styledf(style.Yellow, "%s~ %s: %s -> %s\n", indent, place, d.Before, d.After)
		}
	}
}

// StateRoundTrips tells the outcome for each state, and counts them.
func (p *Printer) StateRoundTrips(trips []tfhost.StateRoundTrip) {
	failed := 0
	for _, trip := range trips {
		look, verdict := style.Green, "ok  "
		if !trip.OK() {
			look, verdict = style.Red, "FAIL"
			failed++
		}
		p.Styledf(look, "%s %s", verdict, trip.File)
		if trip.Diagnostics.HasErrors() {
			p.Println("")
			continue
		}
		p.Printf(" (format %d): %s through a schema", trip.Format, Count(trip.Typed, "object"))
		if trip.Carried > 0 {
			p.Printf("; the attributes of %d were only carried, for want of a schema that fits", trip.Carried)
		}
		p.Println("")
		p.StateNotes(trip.Notes)
		p.StateDifferences("  ", trip.Differences)
	}
	p.Styledf(style.Bold, "\n%s: %d ok, %d failed.\n", Count(len(trips), "state"), len(trips)-failed, failed)
}

// StateDocument is the -json output of the commands that convert and compare states. Each fills its own part.
type StateDocument struct {
	Upgrades    []tfhost.StateUpgrade
	RoundTrips  []tfhost.StateRoundTrip
	Conversion  *tfhost.StateConversion
	Differences []tfhost.StateDifference
}

// StateDocument writes a command's result, with all its diagnostics.
func (p *Printer) StateDocument(result StateDocument, diags hcl.Diagnostics, sources Sources) error {
	type upgrade struct {
		OK bool `json:"ok"`
		tfhost.StateUpgrade
	}
	type roundTrip struct {
		OK bool `json:"ok"`
		tfhost.StateRoundTrip
	}
	document := struct {
		FormatVersion string                   `json:"format_version"`
		Upgrades      []upgrade                `json:"upgrades,omitzero"`
		RoundTrips    []roundTrip              `json:"roundtrips,omitzero"`
		Conversion    *tfhost.StateConversion  `json:"conversion,omitzero"`
		Differences   []tfhost.StateDifference `json:"differences,omitzero"`
		Diagnostics   []diagnostic             `json:"diagnostics"`
	}{FormatVersion: "1.0", Conversion: result.Conversion, Differences: result.Differences, Diagnostics: describeAll(diags, sources)}
	for _, u := range result.Upgrades {
		document.Upgrades = append(document.Upgrades, upgrade{!u.Diagnostics.HasErrors(), u})
	}
	for _, trip := range result.RoundTrips {
		document.RoundTrips = append(document.RoundTrips, roundTrip{trip.OK(), trip})
	}
	return p.Document(document)
}
