package lockstep

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// recordEdits gives what the peer's step did to the files, with fixed values for those that it drew or read from the clock.
func (r *runner) recordEdits(s step, peer result, began time.Time) ([]edit, error) {
	before, err := takeSnapshot(r.before, r.paths.hide)
	if err != nil {
		return nil, err
	}
	after, err := takeSnapshot(r.work, r.paths.hide)
	if err != nil {
		return nil, err
	}
	drawn := drawnValues(after, s.line+peer.planText+encodeJSON(before), r.followed+1)
	after, err = takeSnapshot(r.work, func(text string) string {
		if isEncrypted(text) {
			// Its lineage must stay the one inside it.
			return text
		}
		return fixTimes(drawn.Replace(r.paths.hide(text)), began, r.followed+1)
	})
	if err != nil {
		return nil, err
	}
	// The comments of generated configuration are the peer's sentences.
	comment := regexp.MustCompile(`(?m)^#.*\n`)
	for path, file := range after {
		if text, err := strconv.Unquote(file[partText]); err == nil && before[path] == nil && strings.HasSuffix(path, ".tf") {
			file[partText] = strconv.Quote(comment.ReplaceAllString(text, ""))
		}
	}
	return before.editsTo(after), nil
}

// drawnValues replaces each new lineage, deposed key and random id or UUID with one of the same form that counts steps and objects.
func drawnValues(files snapshot, known string, step int) *strings.Replacer {
	forms := map[string]*regexp.Regexp{
		"00000000-0000-0000-%04d-%012d": regexp.MustCompile(`"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"`),
		"1%06d%012d":                    regexp.MustCompile(`"id":"(\d{15,19})"`),
		"%04d%04d":                      regexp.MustCompile(`"deposed":"([0-9a-f]{8})"`),
	}
	var pairs []string
	for _, path := range slices.Sorted(maps.Keys(files)) {
		for _, part := range slices.Sorted(maps.Keys(files[path])) {
			for _, format := range slices.Sorted(maps.Keys(forms)) {
				for _, match := range forms[format].FindAllStringSubmatch(files[path][part], -1) {
					if !strings.Contains(known, match[1]) && !slices.Contains(pairs, match[1]) {
						pairs = append(pairs, match[1], fmt.Sprintf(format, step, len(pairs)/2+1))
					}
				}
			}
		}
	}
	return strings.NewReplacer(pairs...)
}

// fixTimes replaces the times that lie within a step with one that counts steps.
func fixTimes(text string, began time.Time, step int) string {
	return regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`).ReplaceAllStringFunc(text, func(found string) string {
		at, err := time.Parse(time.RFC3339, found)
		if err != nil || at.Before(began.Truncate(time.Second)) || at.After(time.Now()) {
			return found
		}
		return time.Date(2020, time.January, 1, 0, step, 0, 0, time.UTC).Format(time.RFC3339)
	})
}

// peerLockEdit is the lock file that "peer tofu" leaves, less its comments and the hashes of this machine's providers.
func peerLockEdit(lock string) []edit {
	if lock == "" {
		return nil
	}
	lock = regexp.MustCompile(`(?m)^#.*\n|^ *hashes = \[[^\]]*\]\n`).ReplaceAllString(lock, "")
	return []edit{{path: lockFile, part: partText, value: strconv.Quote(lock)}}
}
