package enginetest

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// arguments are the words after a command. Each setting may be read once.
type arguments struct {
	t        testing.TB
	names    []string          // the words without an equals sign, flags too
	settings map[string]string // those with one
}

func parseArguments(t testing.TB, words []string) *arguments {
	a := &arguments{t: t, settings: map[string]string{}}
	for _, word := range words {
		if key, value, found := strings.Cut(word, "="); found {
			a.settings[key] = value
		} else {
			a.names = append(a.names, word)
		}
	}
	return a
}

func (a *arguments) checkAllRead() {
	if len(a.names)+len(a.settings) > 0 {
		a.t.Fatalf("the command has no use for %v %v", a.names, a.settings)
	}
}

func (a *arguments) name() string {
	if len(a.names) == 0 {
		a.t.Fatal("the command needs a name")
	}
	name := a.names[0]
	a.names = a.names[1:]
	return name
}

// numbered returns a name, or with the setting count that many made from it.
func (a *arguments) numbered(name string) []string {
	count := a.number("count", 0)
	if count == 0 {
		return []string{name}
	}
	names := make([]string, count)
	for i := range names {
		names[i] = name + "-" + strconv.Itoa(i)
	}
	return names
}

// matching returns those of some names that the remaining words match. There must be one.
func (a *arguments) matching(names []string) []string {
	patterns := a.names
	a.names = nil
	matched := slices.DeleteFunc(names, func(name string) bool {
		return !slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, name)
			return matches
		})
	})
	if len(matched) == 0 {
		a.t.Fatalf("nothing matches %v", patterns)
	}
	return matched
}

func (a *arguments) flag(name string) bool {
	given := slices.Contains(a.names, name)
	a.names = slices.DeleteFunc(a.names, func(word string) bool { return word == name })
	return given
}

func (a *arguments) text(key, otherwise string) string {
	value := a.settings[key]
	delete(a.settings, key)
	return cmp.Or(value, otherwise)
}

func (a *arguments) list(key string) []string {
	return strings.FieldsFunc(a.text(key, ""), func(r rune) bool { return r == ',' })
}

func (a *arguments) number(key string, otherwise int) int {
	return a.toNumber(a.text(key, strconv.Itoa(otherwise)))
}

func (a *arguments) duration(key string) time.Duration { return a.toDuration(a.text(key, "0")) }

func (a *arguments) toNumber(text string) int {
	value, err := strconv.Atoi(text)
	if err != nil {
		a.t.Fatal(err)
	}
	return value
}

func (a *arguments) toDuration(text string) time.Duration {
	value, err := time.ParseDuration(text)
	if err != nil {
		a.t.Fatal(err)
	}
	return value
}
