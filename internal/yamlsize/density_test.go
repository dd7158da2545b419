package yamlsize

import (
	"math/rand/v2"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func nodesBelow(n *yaml.Node) int {
	count := len(n.Content)
	for _, child := range n.Content {
		count += nodesBelow(child)
	}
	return count
}

func TestPunctuationNeverCountsTooFew(t *testing.T) {
	pieces := []string{"a", "b", " ", "  ", "\n", "\r", "\u0085", "- ", "-", ": ", ":", "? ", "?", ",", ",", "[", "]", "{", "}", "'", `"`, "#", "&x ", "*x ", "|", "!t "}
	random := rand.New(rand.NewPCG(1, 2))
	parsed := 0
	for range 30_000 {
		var text strings.Builder
		for range 1 + random.IntN(9) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		for _, brackets := range [][2]string{{"", ""}, {"[", "]"}, {"{", "}"}} {
			whole := []byte(brackets[0] + text.String() + brackets[1])
			var document yaml.Node
			if yaml.Unmarshal(whole, &document) != nil || nodesBelow(&document) < 2 {
				continue
			}
			parsed++
			if values := nodesBelow(&document); LineOver(whole, values-1) == 0 {
				t.Fatalf("%q has %d values, and passes a limit of %d", whole, values, values-1)
			}
		}
	}
	if parsed < 5000 {
		t.Errorf("only %d texts were YAML", parsed)
	}
}

func TestPlainYAMLIsCountedExactly(t *testing.T) {
	text := []byte("queues:\n- name: team-a\n  max:\n    vcore: 4\n")
	if got := LineOver(text, 10); got != 0 {
		t.Errorf("10 values pass a limit of 10 on line %d", got)
	}
	if got := LineOver(text, 9); got != 4 {
		t.Errorf("10 values pass a limit of 9 on line %d, want 4", got)
	}
}

func TestEntriesRaiseTheLimit(t *testing.T) {
	density := Density{Base: 100, PerEntry: 10, Most: 125, Entries: map[string]int{"name": 3}}
	for text, want := range map[string]int{
		"":                             100,
		"namespace: a\nusername: b":    100,
		`name: a, "name":"b"`:          120,
		strings.Repeat("name: a\n", 3): 125,
		strings.Repeat("name: a\n", 4): 100,
	} {
		if got := density.Limit([]byte(text)); got != want {
			t.Errorf("%q may have %d values, want %d", text, got, want)
		}
	}
}
