package config

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const examples = "../../examples/*.yaml"

var update = flag.Bool("update", false, "rewrite testdata/messages.txt")

func glob(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files match %s: %v", pattern, err)
	}
	return paths
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	patterns := cmp.Comparer(func(a, b *regexp.Regexp) bool { return a == b || a != nil && b != nil && a.String() == b.String() })
	if diff := cmp.Diff(want, got, patterns); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// outcome is everything that Load returns.
type outcome struct {
	Loaded  *Loaded
	Refusal *Error
}

func load(t testing.TB, text []byte) outcome {
	t.Helper()
	loaded, err := Load(text)
	refusal, _ := errors.AsType[*Error](err)
	if (loaded == nil) == (refusal == nil) {
		t.Fatalf("Load returned %v and %v", loaded, err)
	}
	if loaded != nil {
		if !bytes.Equal(loaded.Text, text) {
			t.Errorf("Load kept the text %q, not %q", loaded.Text, text)
		}
		loaded.Text = nil // texts that mean the same have one outcome
	}
	return outcome{loaded, refusal}
}

// TestCorpus gives each file the verdict of its first line, at the place that
// the line names, and holds the wording to testdata/messages.txt.
func TestCorpus(t *testing.T) {
	var messages strings.Builder
	for _, path := range glob(t, "testdata/*/*.yaml") {
		text := readFile(t, path)
		head, _, _ := strings.Cut(string(text), "\n")
		got := load(t, text)
		if refuse := strings.HasPrefix(head, "# reject:") || strings.Contains(head, "wanted: reject"); refuse != (got.Refusal != nil) {
			t.Errorf("%s: %s\ngot %v", path, head, got.Refusal)
		}
		if got.Refusal == nil {
			continue
		}
		if _, where, ok := strings.Cut(head, "; at: "); ok && where != "document" {
			same(t, path, got.Refusal.Problems[0].Where, where)
		}
		fmt.Fprintf(&messages, "%s\n%v\n\n", filepath.Base(path), got.Refusal)
	}
	if *update {
		if err := os.WriteFile("testdata/messages.txt", []byte(messages.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	same(t, "messages", messages.String(), string(readFile(t, "testdata/messages.txt")))
}

func TestExamplesHaveNoWarnings(t *testing.T) {
	for _, path := range glob(t, examples) {
		_, warnings := accept(t, string(readFile(t, path)))
		same(t, path, warnings, "")
	}
}

func TestTheWayAFileIsSavedChangesNothing(t *testing.T) {
	for _, path := range glob(t, "testdata/*/*.yaml") {
		text := readFile(t, path)
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
		if err != nil {
			t.Fatal(err)
		}
		want := load(t, text)
		for name, saved := range map[string][]byte{
			"CRLF":            bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")),
			"BOM":             append([]byte("\uFEFF"), text...),
			"trailing blanks": append(bytes.ReplaceAll(text, []byte("\n"), []byte(" \t\n")), "\t\n"...),
			"no last newline": bytes.TrimSpace(text),
			"UTF-16":          wide,
		} {
			same(t, path+" with "+name, load(t, saved), want)
		}
	}
}
