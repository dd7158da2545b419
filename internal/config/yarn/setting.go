package yarn

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/text"
)

const keyPrefix = "yarn.scheduler.capacity."

// setting is one property of the input.
type setting struct {
	key, value string
	line       int
	final      bool // a later value does not replace it
	nested     bool // JSON has a list or an object in place of the value
	used       bool // something has asked for it
}

// name is the key as messages give it.
func (s *setting) name() string { return text.Clip(strings.TrimPrefix(s.key, keyPrefix), 300) }

// settings are the input, each key once.
type settings struct {
	list  []*setting // in the order of the text
	byKey map[string]*setting
	count int
}

// scope is the beginnings of the keys that may have a queue's settings. The
// first that has a setting wins.
type scope []string

var global = scope{keyPrefix}

// or returns a scope that falls back on another.
func (s scope) or(other scope) scope { return slices.Concat(s, other) }

func (c *converter) refuseTooMany(line int) {
	c.refuseLine(line, "there are more settings than the limit of %d", MaxSettings)
}

func (c *converter) set(s *setting) {
	c.count++
	if c.count > MaxSettings {
		c.refuseTooMany(s.line)
		return
	}
	s.key = strings.TrimSpace(s.key)
	if strings.ContainsRune(s.key+s.value, utf8.RuneError) {
		c.note(s, "has characters that are not UTF-8, and names with them match nothing; save the file in that encoding")
	}
	switch earlier := c.byKey[s.key]; {
	case s.key == "":
		c.noteLine(s.line, "dropped: the setting has no name")
	case earlier == nil:
		if c.byKey == nil {
			c.byKey = map[string]*setting{}
		}
		c.list = append(c.list, s)
		c.byKey[s.key] = s
	case earlier.final:
		c.note(s, "dropped: the value on line %d is final", earlier.line)
	default:
		c.note(earlier, "dropped: the key is given again on line %d, and the later value wins", s.line)
		*earlier = *s
	}
}

var reference = regexp.MustCompile(`\$\{[^${}\s]+\}`)

// expandReferences replaces ${key} with the value of another key of the file.
// Hadoop also reads its environment and system properties, which are not at hand.
func (c *converter) expandReferences() {
	const rounds = 20 // as in Hadoop; it also ends a cycle
	room := config.MaxSize
	for _, s := range c.list {
		for round := 0; round < rounds && strings.Contains(s.value, "${"); round++ {
			before := s.value
			s.value = reference.ReplaceAllStringFunc(before, func(match string) string {
				other := c.byKey[match[len("${"):len(match)-len("}")]]
				if other == nil || other == s {
					return match
				}
				room -= len(other.value)
				if room < 0 {
					return match
				}
				return other.value
			})
			if room < 0 {
				c.refuse(s, "with references expanded, the text is larger than the limit of %d MiB", config.MaxSize>>20)
				return
			}
			if s.value == before {
				break
			}
		}
	}
}

// raw returns a setting as it is written, blanks and all, or nil.
func (c *converter) raw(in scope, key string) *setting {
	for _, prefix := range in {
		if s := c.byKey[prefix+key]; s != nil {
			s.used = true
			return s
		}
	}
	return nil
}

// get returns a setting with its value trimmed, or nil if it has none to use.
func (c *converter) get(in scope, key string) *setting {
	s := c.raw(in, key)
	if s == nil {
		return nil
	}
	s.value = strings.TrimSpace(s.value)
	switch {
	case s.value == "":
		c.note(s, "dropped: the value is empty")
	case strings.Contains(s.value, "${"):
		c.note(s, "dropped: %s refers to something that the file does not define", text.Quote(s.value))
	default:
		return s
	}
	return nil
}

// flag returns a boolean and its setting, which is nil if it is not set.
func (c *converter) flag(in scope, key string) (bool, *setting) {
	s := c.get(in, key)
	if s == nil {
		return false, nil
	}
	on := strings.EqualFold(s.value, "true")
	if !on && !strings.EqualFold(s.value, "false") {
		c.note(s, "dropped, as in YARN: %s is neither true nor false", text.Quote(s.value))
		return false, nil
	}
	return on, s
}

// number returns a number within a range and its setting, which is nil if it is
// not set or is refused.
func (c *converter) number(in scope, key string, least, most float64) (float64, *setting) {
	s := c.get(in, key)
	if s == nil {
		return 0, nil
	}
	value, err := strconv.ParseFloat(s.value, 64)
	switch {
	case err != nil || math.IsNaN(value) || math.IsInf(value, 0):
		c.refuse(s, "%s is not a number such as 12 or 0.5", text.Quote(s.value))
	case value < least:
		c.refuse(s, "%s is below %s", text.Quote(s.value), decimal(least))
	case value > most:
		c.refuse(s, "%s is above %s", text.Quote(s.value), decimal(most))
	default:
		return value, s
	}
	return 0, nil
}

// whole is like number, for a whole one. It is cut down to a Java int, the
// largest of which means no limit.
func (c *converter) whole(in scope, key string, least int64) (int64, *setting) {
	value, s := c.number(in, key, float64(least), math.Inf(1))
	if value != math.Trunc(value) {
		c.refuse(s, "%s is not a whole number", text.Quote(s.value))
		return 0, nil
	}
	return int64(min(value, math.MaxInt32)), s
}

// decimal writes a number without an exponent, and without the noise of
// arithmetic in binary.
func decimal(value float64) string {
	digits := strings.TrimRight(strconv.FormatFloat(value, 'f', 9, 64), "0")
	return strings.TrimSuffix(digits, ".")
}

// items splits a list at its commas, and leaves out blank items.
func items(list string) []string {
	var out []string
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			out = append(out, item)
		}
	}
	return out
}
