package planfile

import (
	"github.com/tfhost/tfhost/addrs"
	"github.com/tfhost/tfhost/internal/glob"
	"github.com/tfhost/tfhost/internal/plan"
)

// selectiveRecord has what format 4 adds.
type selectiveRecord struct {
	TargetPatterns, ExcludePatterns []string
	Matchless, Unverified           []string
	Deferred                        []deferralRecord
	// Ignored is by the changes' addresses.
	Ignored map[string][]string
}

type deferralRecord struct {
	// Address is a module's if there is no Provider.
	Address, Provider string
	Reason            plan.DeferralReason
	WaitsFor          []string
	OnlyDeletes       bool
	Replace           []string
}

func (r selectiveRecord) isEmpty() bool {
	return len(r.TargetPatterns)+len(r.ExcludePatterns)+len(r.Deferred)+len(r.Ignored) == 0
}

func encodeSelective(p *plan.Plan) selectiveRecord {
	record := selectiveRecord{
		TargetPatterns: mapped(p.TargetPatterns, glob.Address.String), ExcludePatterns: mapped(p.ExcludePatterns, glob.Address.String),
		Matchless: mapped(p.Matchless, addrs.ConfigResource.String), Unverified: p.Unverified, Ignored: map[string][]string{},
	}
	for _, d := range p.Deferred {
		deferral := deferralRecord{d.String(), "", d.Reason, d.WaitsFor, d.OnlyDeletes, mapped(d.Replace, addrs.AbsResourceInstance.String)}
		if !d.IsModule() {
			deferral.Provider = d.Provider.String()
		}
		record.Deferred = append(record.Deferred, deferral)
	}
	for _, c := range p.Changes {
		if len(c.Ignored) > 0 {
			record.Ignored[c.Addr.String()] = c.Ignored
		}
	}
	return record
}

func (d *decoder) selective(r selectiveRecord, p *plan.Plan) {
	pattern := parser(d, glob.Parse)
	p.TargetPatterns, p.ExcludePatterns = mapped(r.TargetPatterns, pattern), mapped(r.ExcludePatterns, pattern)
	p.Matchless, p.Deferred = mapped(r.Matchless, parser(d, addrs.ParseConfigResource)), mapped(r.Deferred, d.deferral)
	p.Unverified = r.Unverified
	for _, c := range p.Changes {
		if len(r.Ignored) > 0 && c.Deposed == "" {
			c.Ignored = r.Ignored[c.Addr.String()]
		}
	}
}

func (d *decoder) deferral(r deferralRecord) plan.Deferral {
	deferral := plan.Deferral{
		Reason: r.Reason, WaitsFor: r.WaitsFor, OnlyDeletes: r.OnlyDeletes, Replace: mapped(r.Replace, parser(d, addrs.ParseAbsResourceInstance)),
	}
	if r.Provider == "" {
		deferral.Block.Module = parser(d, addrs.ParseModuleInstance)(r.Address).Module()
	} else {
		deferral.Block, deferral.Provider = parser(d, addrs.ParseConfigResource)(r.Address), parser(d, addrs.ParseProvider)(r.Provider)
	}
	return deferral
}
