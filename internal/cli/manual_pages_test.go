package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const repository = "../.."

// page is a Markdown file of the manual.
type page struct {
	path   string // from the repository's root
	prose  string // all but the blocks
	blocks []block
}

// block is a fenced block. A second word after the fence, as in "yaml queues.yaml", names the file that it shows.
type block struct {
	line                 int
	language, file, text string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readInRepository(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(repository, path))
	must(t, err)
	return string(text)
}

func readManual(t *testing.T) []page {
	paths, err := fs.Glob(os.DirFS(repository), "docs/*.md")
	must(t, err)
	var pages []page
	for _, path := range append(paths, "README.md", "CHANGELOG.md") {
		pages = append(pages, readPage(t, path))
	}
	return pages
}

func readPage(t *testing.T, path string) page {
	p := page{path: path}
	var (
		open   *block
		indent string
	)
	for i, line := range slices.Collect(strings.Lines(readInRepository(t, path))) {
		before, info, isFence := strings.Cut(line, "```")
		isFence = isFence && strings.TrimSpace(before) == ""
		switch {
		case isFence && open == nil:
			language, file, _ := strings.Cut(strings.TrimSpace(info), " ")
			open = &block{line: i + 1, language: language, file: file}
			indent = before
		case isFence:
			p.blocks = append(p.blocks, *open)
			open = nil
		case open != nil:
			open.text += strings.TrimPrefix(line, indent)
		default:
			p.prose += line
		}
	}
	if open != nil {
		t.Fatalf("%s:%d: the block has no end", path, open.line)
	}
	return p
}

var (
	heading       = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnAnchor = regexp.MustCompile(`[^\pL\d _-]`)
	markdownLink  = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	// mention is how code names a page, or a section of one.
	mention = regexp.MustCompile(`(?:"([^"]+)" in )?\b(docs/[\w.-]+\.(?:md|json))(?:#([\w-]+))?`)
)

// anchorOf is what GitHub makes of a heading.
func anchorOf(title string) string {
	return strings.ReplaceAll(notInAnAnchor.ReplaceAllString(strings.ToLower(title), ""), " ", "-")
}

func wantTarget(t *testing.T, from, path, anchor string) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(repository, path)); err != nil {
		t.Errorf("%s leads to %s, which does not exist", from, path)
		return
	}
	if anchor == "" {
		return
	}
	titles := heading.FindAllStringSubmatch(readPage(t, path).prose, -1)
	if !slices.ContainsFunc(titles, func(title []string) bool { return anchorOf(title[1]) == anchor }) {
		t.Errorf("%s leads to %s, which has no section #%s", from, path, anchor)
	}
}

func TestManualLinks(t *testing.T) {
	index := readPage(t, "docs/README.md")
	for _, p := range readManual(t) {
		if filepath.Dir(p.path) == "docs" && p.path != index.path && !strings.Contains(index.prose, "]("+filepath.Base(p.path)+")") {
			t.Errorf("%s does not list %s", index.path, p.path)
		}
		for _, match := range markdownLink.FindAllStringSubmatch(p.prose, -1) {
			target, anchor, _ := strings.Cut(match[1], "#")
			switch {
			case target == "":
				wantTarget(t, p.path, p.path, anchor)
			case !strings.Contains(target, "://"):
				wantTarget(t, p.path, filepath.Join(filepath.Dir(p.path), target), anchor)
			}
		}
	}
}

func TestManualHasWhatCodeAndChartMention(t *testing.T) {
	for _, dir := range []string{"bench", "deploy", "examples", "internal", "scenarios"} {
		must(t, fs.WalkDir(os.DirFS(repository), dir, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.Name() == "node_modules", entry.Name() == "testdata":
				return fs.SkipDir
			case !entry.Type().IsRegular():
				return nil
			}
			for line := range strings.Lines(readInRepository(t, path)) {
				if !strings.Contains(line, "docs/") || strings.Contains(line, "://") {
					continue
				}
				for _, match := range mention.FindAllStringSubmatch(line, -1) {
					wantTarget(t, path, match[2], anchorOf(match[1])+match[3])
				}
			}
			return nil
		}))
	}
}
