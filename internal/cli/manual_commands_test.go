package cli

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// The pages show times in UTC.
func init() { time.Local = time.UTC }

var (
	// needsMore matches a block that takes a real cluster or another tool, or that serves until it is interrupted.
	// Such a block is not run here. The e2e tests run those that install and operate allot.
	needsMore = regexp.MustCompile(`(?m)(^|[\s(])(kubectl|helm|docker|go|npm|allot (run|demo|doctor)) `)
	// invocation matches allot's arguments in a block, and quoted those in a sentence.
	invocation = regexp.MustCompile(`(?m)(?:^|^\$ |\| |\./|/cmd/)allot ([^|>#\n]*)`)
	quoted     = regexp.MustCompile("`allot ([^`]*)`")
	word       = regexp.MustCompile(`'[^']*'|\S+`)
	demoURL    = regexp.MustCompile(`localhost:9080/[^\s')]*`)
	// generated matches the part of an application's ID that comes from a UID.
	generated = regexp.MustCompile(`-[0-9a-f]{8}\b`)
)

func TestManualNamesOnlyVerbsAndFlagsThatExist(t *testing.T) {
	for _, p := range readManual(t) {
		calls := quoted.FindAllStringSubmatch(p.prose, -1)
		for _, b := range p.blocks {
			if b.language == "sh" || b.language == "console" {
				calls = append(calls, invocation.FindAllStringSubmatch(strings.ReplaceAll(b.text, "\\\n", ""), -1)...)
			}
		}
		for _, call := range calls {
			if err := parseCall(words(call[1])); err != nil {
				t.Errorf("%s: allot %s: %v", p.path, call[1], err)
			}
		}
	}
}

func parseCall(args []string) error {
	root := newRoot()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	verb, rest, err := root.Find(args)
	if err != nil {
		return err
	}
	if verb.HasSubCommands() && len(rest) > 0 {
		return fmt.Errorf("there is no verb %q", rest[0])
	}
	return verb.ParseFlags(append(rest, "1")) // A sentence may end with a flag, and leave out its value.
}

func words(command string) []string {
	all := word.FindAllString(command, -1)
	for i := range all {
		all[i] = strings.Trim(all[i], "'")
	}
	return all
}

// TestManualCommands follows each page from top to bottom, in a folder that has the examples and the files that the
// page shows. A block of sh must succeed. A block of console must print what it shows.
func TestManualCommands(t *testing.T) {
	for _, p := range readManual(t) {
		t.Run(p.path, func(t *testing.T) {
			dir := t.TempDir()
			must(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(repository, "examples"))))
			for _, b := range p.blocks {
				if b.file != "" {
					must(t, os.WriteFile(filepath.Join(dir, b.file), []byte(b.text), 0o600))
				}
			}
			onClusterOf(t, p, func(t *testing.T) {
				t.Chdir(dir)
				for _, b := range p.blocks {
					followBlock(t, fmt.Sprint(p.path, ":", b.line), b)
				}
			})
		})
	}
}

func followBlock(t *testing.T, where string, b block) {
	text := strings.ReplaceAll(b.text, "\\\n", "")
	switch {
	case b.language == "console":
		if !strings.HasPrefix(text, "$ ") {
			t.Errorf("%s: the block begins with no command", where)
		}
		for _, exchange := range strings.Split("\n"+text, "\n$ ")[1:] {
			command, shown, _ := strings.Cut(exchange, "\n")
			printed, err := runCommand(t, command)
			if !shows(shown, printed) || (err != nil) != strings.Contains(shown, "Error: ") {
				t.Errorf("%s: the page does not show what this prints (error: %v)\n$ %s\n%s", where, err, command, printed)
			}
		}
	case b.language == "sh" && needsMore.MatchString(text):
		if output, err := exec.CommandContext(t.Context(), "bash", "-n", "-c", text).CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", where, err, output)
		}
	case b.language == "sh":
		for command := range strings.Lines(text) {
			if printed, err := runCommand(t, command); err != nil {
				t.Errorf("%s: %s%v\n%s", where, command, err, printed)
			}
		}
	}
}

// runCommand stands in for a shell, so that allot runs in this process and in virtual time. Of a pipe it runs the head.
func runCommand(t *testing.T, command string) (string, error) {
	command, _, _ = strings.Cut(command, " #")
	command, _, _ = strings.Cut(command, " | ")
	command, file, redirected := strings.Cut(command, " > ")
	args := words(command)
	switch {
	case args[0] == "export":
		name, value, _ := strings.Cut(args[1], "=")
		t.Setenv(name, value)
		return "", nil
	case strings.Contains(command, "curl "):
		return "", curl("http://" + demoURL.FindString(command))
	case strings.HasPrefix(command, "kubectl apply -f "):
		return applyFile(t, args[3])
	case args[0] != "allot":
		return "", fmt.Errorf("this test cannot run %s", args[0])
	}
	var screen, saved strings.Builder
	root := newRoot()
	root.SetArgs(args[1:])
	root.SetOut(&screen)
	root.SetErr(&screen)
	if redirected {
		root.SetOut(&saved)
	}
	err := root.ExecuteContext(t.Context())
	if redirected && err == nil {
		err = os.WriteFile(strings.TrimSpace(file), []byte(saved.String()), 0o600)
	}
	return screen.String(), err
}

func curl(url string) error {
	answer, err := http.Get(url)
	if err != nil {
		return err
	}
	defer func() { _ = answer.Body.Close() }()
	if answer.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", url, answer.Status)
	}
	return nil
}

// shows compares a page's output with the true one, word by word. "..." stands for any text, so a page may
// leave some out, and it may break long lines.
func shows(shown, printed string) bool {
	plain := func(text string) string {
		return strings.Join(strings.Fields(generated.ReplaceAllString(text, "-UID")), " ")
	}
	parts := strings.Split(shown, "...")
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(plain(part))
	}
	return regexp.MustCompile("^" + strings.Join(parts, ".*") + "$").MatchString(plain(printed))
}

func TestManualOutputIsComparedStrictly(t *testing.T) {
	const printed = "A  B\njob-x-0000001f  12\nlast\n"
	for shown, want := range map[string]bool{
		"A B\njob-x-9f2c41d7 12\nlast": true,
		"A B\n...\nlast":               true,
		"A B\njob-x-9f2c41d7 13\n...":  false,
		"A B":                          false,
		"...\nlast\n...\nA B":          false,
	} {
		if shows(shown, printed) != want {
			t.Errorf("shows(%q) is not %v", shown, want)
		}
	}
}
