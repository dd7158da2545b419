package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/allot-scheduler/allot/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m, 1000) }

type modelQueue struct {
	Name   string        `json:"name"`
	Limits []modelLimit  `json:"limits"`
	Queues []*modelQueue `json:"queues"`
}

type modelLimit struct {
	Users        []string       `json:"users,omitempty"`
	Groups       []string       `json:"groups,omitempty"`
	Resources    map[string]int `json:"maxresources"`
	Applications int            `json:"maxapplications"`
}

func (l modelLimit) principal() (kind, name string) {
	if len(l.Users) > 0 {
		return "user", l.Users[0]
	}
	return "group", l.Groups[0]
}

// drawQueue draws limits that are each valid within their own queue, and that
// tend to shrink with depth, so that trees of both verdicts are common.
func drawQueue(t *rapid.T, name string, depth int) *modelQueue {
	q := &modelQueue{Name: name}
	amount := rapid.IntRange(12-2*depth, 15-2*depth)
	for _, kind := range []string{"user", "group"} {
		named := false
		for _, who := range []string{"ann", "bob", "*"} {
			if rapid.IntRange(0, 2).Draw(t, "limited") < 2 || kind == "group" && who == "*" && !named {
				continue
			}
			named = true
			l := modelLimit{Users: []string{who}, Resources: rapid.MapOf(rapid.SampledFrom([]string{"pods", "gpu"}), amount).Draw(t, "resources")}
			if kind == "group" {
				l.Users, l.Groups = nil, l.Users
			}
			if len(l.Resources) == 0 || rapid.IntRange(0, 5).Draw(t, "counted") < 5 {
				l.Applications = rapid.OneOf(amount, rapid.IntRange(1, 15)).Draw(t, "applications")
			}
			q.Limits = append(q.Limits, l)
		}
	}
	for i := range rapid.IntRange(0, min(2, 5-depth)).Draw(t, "children") {
		q.Queues = append(q.Queues, drawQueue(t, fmt.Sprint("q", i), depth+1))
	}
	return q
}

// naiveConflicts compares every limit with that of every ancestor.
func naiveConflicts(q *modelQueue, path string, ancestors []*modelQueue, found map[string]bool) {
	for _, l := range q.Limits {
		kind, name := l.principal()
		for _, ancestor := range ancestors {
			// The wildcard comes last, so the first match is the entry that governs.
			i := slices.IndexFunc(ancestor.Limits, func(above modelLimit) bool {
				k, n := above.principal()
				return k == kind && (n == name || n == "*")
			})
			if i < 0 {
				continue
			}
			above := ancestor.Limits[i]
			if above.Applications > 0 && l.Applications == 0 {
				found[fmt.Sprintf("%s: maxapplications for %s %s", path, kind, name)] = true
			} else if above.Applications > 0 && l.Applications > above.Applications {
				found[fmt.Sprintf("%s: maxapplications %d for %s %s", path, l.Applications, kind, name)] = true
			}
			for resource, amount := range l.Resources {
				if most, ok := above.Resources[resource]; ok && amount > most {
					found[fmt.Sprintf("%s: maxresources %s %d for %s %s", path, resource, amount, kind, name)] = true
				}
			}
		}
	}
	for _, child := range q.Queues {
		naiveConflicts(child, path+"."+child.Name, append(slices.Clip(ancestors), q), found)
	}
}

func TestTheWalkFindsWhatAllPairsFind(t *testing.T) {
	refused, accepted := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		root := drawQueue(t, "root", 1)
		text, err := json.Marshal(map[string]any{"partitions": []any{map[string]any{"queues": []any{root}}}})
		if err != nil {
			t.Fatal(err)
		}
		conflicts := map[string]bool{}
		naiveConflicts(root, "root", nil, conflicts)

		var got []string
		if _, err := Load(text); err != nil {
			refused++
			for line := range strings.Lines(err.Error()) {
				line, _, _ = strings.Cut(strings.TrimPrefix(line, "line 1: "), " is above")
				line, _, _ = strings.Cut(line, " must be set")
				got = append(got, line)
			}
		} else {
			accepted++
		}
		slices.Sort(got)
		if want := slices.Sorted(maps.Keys(conflicts)); !slices.Equal(got, want) {
			t.Fatalf("got %q\nwant %q\nin %s", got, want, text)
		}
	})
	if min(refused, accepted) < (refused+accepted)/10 {
		t.Errorf("%d trees were refused and %d accepted: too few of one kind", refused, accepted)
	}
}
