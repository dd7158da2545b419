package yarn

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/allot-scheduler/allot/internal/text"
)

const heading = "Converted from YARN's Capacity Scheduler by allot config convert. Line numbers are those of its input."

// document writes the queues.yaml, with each note as a comment above the
// queue that it is about, or else at the top.
func (c *converter) document(preemption, rules, root *yaml.Node) ([]byte, error) {
	partition := mapping()
	top := mapping()
	put(partition, "name", plain("default"))
	put(partition, "nodepools", c.nodePools())
	put(partition, "preemption", preemption)
	put(partition, "placementrules", rules)
	put(partition, "queues", sequence(root))
	put(top, "partitions", sequence(partition))

	comments := map[*yaml.Node][]string{top: {"# " + heading, "#"}}
	for _, note := range byLine(c.notes) {
		at := top
		if q := c.owner(note.Where); q != nil {
			at = q.node
		}
		comments[at] = append(comments[at], comment(note.String())...)
	}
	for node, lines := range comments {
		node.HeadComment = strings.Join(lines, "\n")
	}

	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(top), encoder.Close())
	return out.Bytes(), err
}

// comment folds printable text into the lines of a comment.
func comment(note string) []string {
	const width = 100
	var lines []string
	line := "#"
	for i, word := range strings.Split(note, " ") {
		if i > 0 && len(line)+len(word) >= width {
			lines = append(lines, line)
			line = "#  "
		}
		line += " " + word
	}
	return append(lines, line)
}

func mapping() *yaml.Node { return &yaml.Node{Kind: yaml.MappingNode} }

func sequence(items ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: items}
}

func flow(n *yaml.Node) *yaml.Node {
	n.Style = yaml.FlowStyle
	return n
}

// put adds a key to a map, unless its value is an empty map or list.
func put(m *yaml.Node, key string, value *yaml.Node) {
	if value.Kind == yaml.ScalarNode || len(value.Content) > 0 {
		m.Content = append(m.Content, scalar(key), value)
	}
}

// plain is a scalar of the converter's own making.
func plain(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }

func integer(value int64) *yaml.Node { return plain(strconv.FormatInt(value, 10)) }

// scalar is a value from the input, which stays a string on one line whatever it looks like.
func scalar(value string) *yaml.Node {
	n := &yaml.Node{}
	n.SetString(value)
	// Older YAML readers take these words for booleans.
	if !text.IsSafe(value) || slices.Contains([]string{"y", "n", "yes", "no", "on", "off"}, strings.ToLower(value)) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}
