package config

import (
	"math"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/allot-scheduler/allot/internal/text"
)

// field is a key with its value. An absent key has a nil node, and reads as
// the zero value of any type, as does null.
type field struct {
	key  string
	line int
	node *yaml.Node // never an alias
}

func (f field) given() bool { return !isNull(f.node) }

type fields []field

func (fs fields) get(key string) field {
	for _, f := range fs {
		if f.key == key {
			return f
		}
	}
	return field{key: key}
}

func isNull(n *yaml.Node) bool {
	return n == nil || n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null"
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func (r reader) wrongType(f field, want string) {
	got := "a list"
	switch {
	case f.node.Kind == yaml.MappingNode:
		got = "a map"
	case f.node.Kind == yaml.ScalarNode && f.node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		got = "the quoted text " + text.Quote(f.node.Value)
	case f.node.Kind == yaml.ScalarNode:
		got = text.Quote(f.node.Value)
	}
	r.errorf(f.line, "%s must be %s, not %s", f.key, want, got)
}

// is reports whether a field has a value of a kind, and refuses any other kind.
func (r reader) is(f field, kind yaml.Kind, want string) bool {
	if f.given() && f.node.Kind != kind {
		r.wrongType(f, want)
	}
	return f.given() && f.node.Kind == kind
}

// entries returns the keys of a map: its own, then those that merge keys add.
func (r reader) entries(f field) fields {
	if !r.is(f, yaml.MappingNode, "a map") {
		return nil
	}
	entries := make(fields, 0, len(f.node.Content)/2)
	// Nearly every map is small and plain, and needs no index of its keys.
	const small = 12
	for pair := range slices.Chunk(f.node.Content, 2) {
		key := pair[0]
		if len(entries) == small || key.Kind != yaml.ScalarNode || key.Value == "<<" || entries.get(key.Value).node != nil {
			return r.merge(entries[:0], f.node, map[string]bool{})
		}
		entries = append(entries, field{key.Value, key.Line, resolve(pair[1])})
	}
	return entries
}

func (r reader) merge(into fields, mapping *yaml.Node, taken map[string]bool) fields {
	lines := map[string]int{}
	var merged field
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := resolve(pair[0])
		f := field{key.Value, pair[0].Line, resolve(pair[1])}
		first, repeated := lines[f.key]
		switch {
		case key.Kind != yaml.ScalarNode:
			r.wrongType(field{"a key", f.line, key}, "text")
			continue
		case repeated:
			r.errorf(f.line, "the key %s is given twice, first on line %d", text.Quote(f.key), first)
			continue
		case key.Value == "<<" && key.ShortTag() == "!!merge":
			merged = f
		case !taken[f.key]:
			taken[f.key] = true
			into = append(into, f)
		}
		lines[f.key] = f.line
	}
	sources := []field{merged}
	if merged.given() && merged.node.Kind == yaml.SequenceNode {
		sources = r.list(merged)
	}
	for _, source := range sources {
		if r.is(source, yaml.MappingNode, "a map") {
			into = r.merge(into, source.node, taken)
		}
	}
	return into
}

// object returns the entries of a map that may have only the known keys.
func (r reader) object(f field, known []string) fields {
	entries := r.entries(f)
	for _, entry := range entries {
		if !slices.Contains(known, entry.key) {
			r.errorf(entry.line, "unknown key %s%s", text.Quote(entry.key), suggestOrList(entry.key, known))
		}
	}
	return entries
}

// list returns the items of a list, without the null ones.
func (r reader) list(f field) []field {
	if !r.is(f, yaml.SequenceNode, "a list") {
		return nil
	}
	key := "an entry of " + f.key
	items := make([]field, 0, len(f.node.Content))
	for _, n := range f.node.Content {
		if item := (field{key, n.Line, resolve(n)}); item.given() {
			items = append(items, item)
		}
	}
	return items
}

// listOf is like list, and keeps only the items of one kind.
func (r reader) listOf(f field, kind yaml.Kind, want string) []field {
	return slices.DeleteFunc(r.list(f), func(item field) bool { return !r.is(item, kind, want) })
}

func (r reader) objects(f field) []field { return r.listOf(f, yaml.MappingNode, "a map") }
func (r reader) texts(f field) []field   { return r.listOf(f, yaml.ScalarNode, "text") }

// text returns any scalar as it is written, so a name may be a number.
func (r reader) text(f field) string {
	if !r.is(f, yaml.ScalarNode, "text") {
		return ""
	}
	return f.node.Value
}

func (r reader) boolean(f field, otherwise bool) bool {
	value := otherwise
	if f.given() && (f.node.Kind != yaml.ScalarNode || f.node.Decode(&value) != nil) {
		r.wrongType(f, "true or false")
	}
	return value
}

// number returns a finite number of 0 or more.
func (r reader) number(f field, want string) (float64, bool) {
	var value float64
	if f.given() && (f.node.Kind != yaml.ScalarNode || f.node.Decode(&value) != nil ||
		value < 0 || math.IsNaN(value) || math.IsInf(value, 0)) {
		r.wrongType(f, want)
		return 0, false
	}
	return value, true
}

// count returns a whole number of 0 or more. One too large to be exact is cut
// down, since nothing counted comes near it.
func (r reader) count(f field) (int64, bool) {
	const want = "a whole number, 0 or more"
	value, ok := r.number(f, want)
	if value != math.Trunc(value) {
		r.wrongType(f, want)
		return 0, false
	}
	return int64(min(value, 1<<53)), ok
}
