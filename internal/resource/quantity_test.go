package resource

import (
	"encoding/json"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"

	kube "k8s.io/apimachinery/pkg/api/resource"
)

func TestParse(t *testing.T) {
	for _, c := range []struct {
		name, text string
		want       int64
		err        string
	}{
		{"vcore", "2", 2000, ""},
		{"vcore", "500m", 500, ""},
		{"vcore", "1k", 1_000_000, ""},
		{"vcore", "9223372036854775807m", math.MaxInt64, ""},
		{"memory", " 36 Gi ", 36 << 30, ""},
		{"memory", "7Ei", 7 << 60, ""},
		{"pods", "010", 10, ""},
		{"vcore", "9223372036854776", 0, "64 bits"},
		{"memory", "8Ei", 0, "64 bits"},
		{"memory", "1.5Gi", 0, "whole number"},
		{"memory", "-1", 0, "whole number"},
		{"memory", "1e3", 0, "whole number"},
		{"memory", "", 0, "whole number"},
		{"memory", "1m", 0, "only vcore"},
		{"memory", "1K", 0, "unknown suffix"},
		{"vcore", "1mi", 0, "unknown suffix"},
	} {
		got, err := Parse(c.name, c.text)
		if got != c.want || (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
			t.Errorf("%s %q: %d, %v; want %d, %q", c.name, c.text, got, err, c.want, c.err)
		}
	}
}

func TestFormatAndRound(t *testing.T) {
	for _, c := range []struct {
		name         string
		value        int64
		exact, round string
	}{
		{"vcore", 2000, "2", "2"},
		{"vcore", 1500, "1500m", "1.5"},
		{"memory", 0, "0", "0"},
		{"memory", 3 << 30, "3Gi", "3Gi"},
		{"memory", 48e9, "48G", "48G"},
		{"memory", 3<<29 + 1, "1610612737", "1.5Gi"},
		{"pods", 2000, "2000", "2000"},
	} {
		if exact, round := Format(c.name, c.value), Round(c.name, c.value); exact != c.exact || round != c.round {
			t.Errorf("%s %d: %s and %s, want %s and %s", c.name, c.value, exact, round, c.exact, c.round)
		}
	}
}

// The UI's test reads the same file.
func TestRoundWritesMemoryAsTheUIDoes(t *testing.T) {
	file, err := os.ReadFile("testdata/bytes.json")
	if err != nil {
		t.Fatal(err)
	}
	var written map[string]int64
	if err := json.Unmarshal(file, &written); err != nil {
		t.Fatal(err)
	}
	for want, bytes := range written {
		if got := Round(MemoryName, bytes); got != want {
			t.Errorf("%d bytes are %s, want %s", bytes, got, want)
		}
	}
}

// FuzzParse holds what Parse accepts to the grammar, to Kubernetes' reading
// of the same text, and to Format.
func FuzzParse(f *testing.F) {
	for _, text := range []string{"0", "500m", "36 Gi", "7Ei", "8Ei", "1.5", "9223372036854775807"} {
		f.Add(true, text)
		f.Add(false, text)
	}
	grammar := regexp.MustCompile(`^[0-9]+(m|k|Ki|[MGTPE]i?)?$`)
	f.Fuzz(func(t *testing.T, vcore bool, text string) {
		name, scale := MemoryName, kube.Scale(0)
		if vcore {
			name, scale = VCoreName, kube.Milli
		}
		value, err := Parse(name, text)
		if err != nil {
			return
		}
		compact := strings.Join(strings.Fields(text), "")
		if !grammar.MatchString(compact) {
			t.Fatalf("%q was accepted", text)
		}
		if kube.NewScaledQuantity(value, scale).Cmp(kube.MustParse(compact)) != 0 {
			t.Errorf("%s %q is %d, unlike in Kubernetes", name, text, value)
		}
		if again, err := Parse(name, Format(name, value)); again != value || err != nil {
			t.Errorf("%s %d reads back as %d, %v", name, value, again, err)
		}
	})
}
