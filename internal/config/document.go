package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/allot-scheduler/allot/internal/yamlsize"
)

// density leaves room for MaxQueues queues with 32 values each, or as many limits.
var density = yamlsize.Density{
	Base: 300_000, PerEntry: 32, Most: MaxValues,
	// Rules, pools, windows and comments have names too.
	Entries: map[string]int{"name": MaxQueues + 10_000, "users": 150_000, "groups": 150_000},
}

// plainText returns the text without a byte order mark, Windows line ends or
// trailing blanks, and with every line where it was.
func (r reader) plainText(text []byte) ([]byte, bool) {
	if len(text) > MaxSize {
		r.errorf(0, "the text is larger than the limit of %d MiB", MaxSize>>20)
		return nil, false
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		r.errorf(0, "the text cannot be decoded: %v", err)
		return nil, false
	}
	plain := make([]byte, 0, len(text)+1)
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) {
			r.errorf(number, "the text is not UTF-8; save it in that encoding")
			return nil, false
		}
		plain = append(append(plain, bytes.TrimRight(line, " \t\r\n")...), '\n')
	}
	return plain, true
}

// document parses the first YAML document of a text. It returns nil unless
// the nodes are safe to walk with aliases followed.
func (r reader) document(text []byte, linesBefore int) *yaml.Node {
	if !r.withinDensity(text, linesBefore) {
		return nil
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var first, second yaml.Node
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		return &yaml.Node{Kind: yaml.MappingNode} // nothing but comments
	} else if err != nil {
		r.malformed(err, text, linesBefore)
		return nil
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || !isNull(second.Content[0])) {
		r.warnf(0, "only the first YAML document is read; what follows its end is ignored")
	}
	top := first.Content[0]
	moveDown(top, linesBefore)
	if !r.withinExpansion(&yamlsize.Expansion{Most: MaxValues}, top) {
		return nil
	}
	return top
}

var (
	syntaxError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
	// For these errors the library counts lines from 0, and gives the line at
	// which the enclosing list or map starts.
	structureError = regexp.MustCompile(`^did not find expected (key|node content|'[,-]'|<document start>)`)
	// A text from a web page may have no-break spaces in its indentation, or after a key.
	pastedBlank = regexp.MustCompile(`(?m)^ *(- *)?([\w./-]+:)?\x{A0}`)
)

// malformed reports a syntax error, with the cure for the commonest.
func (r reader) malformed(err error, text []byte, linesBefore int) {
	parts := syntaxError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1]) // 0 when the parser gives none
	message := parts[2]
	if line > 0 {
		line += linesBefore
	}
	switch {
	case bytes.HasPrefix(bytes.TrimSpace(text), []byte("```")):
		message += "; remove the ``` lines of Markdown"
	case pastedBlank.Match(text):
		blank := pastedBlank.FindIndex(text)[0]
		message += fmt.Sprintf("; line %d has a no-break space where a plain one is needed", linesBefore+1+bytes.Count(text[:blank], []byte("\n")))
	case line > 0 && structureError.MatchString(message):
		line++
		message += "; check the brackets and the indentation from this line on"
	case strings.Contains(message, "expected alphabetic or numeric"):
		message += "; a * must be quoted: '*'"
	case strings.Contains(message, "cannot start any token") && bytes.ContainsRune(text, '\t'):
		message += "; indent with spaces, not tabs"
	}
	r.errorf(line, "malformed YAML: %s", message)
}

// withinDensity reports whether a text is cheap enough to parse.
func (r reader) withinDensity(text []byte, linesBefore int) bool {
	limit := density.Limit(text)
	line := yamlsize.LineOver(text, limit)
	if line > 0 {
		r.errorf(line+linesBefore, "the text has more than the limit of %d values, which is %d and %d for each queue or limit",
			limit, density.Base, density.PerEntry)
	}
	return line == 0
}

// withinExpansion reports whether a node is safe to walk with aliases followed.
func (r reader) withinExpansion(sizes *yamlsize.Expansion, top *yaml.Node) bool {
	fault := sizes.Measure(top)
	if fault != nil {
		r.errorf(fault.Line, "%s", fault.Message)
	}
	return fault == nil
}

// moveDown adds to the lines of a node and all below it.
func moveDown(n *yaml.Node, lines int) {
	n.Line += lines
	for _, child := range n.Content {
		moveDown(child, lines)
	}
}
