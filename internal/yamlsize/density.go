// Package yamlsize bounds what a YAML text may cost.
//
// The parser builds a whole document before it returns any of it, at about 200
// bytes and a microsecond for each value, and a value may take two bytes of
// text. So a limit on bytes is not enough. Density judges a text before it is
// parsed, and Expansion judges the parsed nodes before aliases are followed.
package yamlsize

import "bytes"

// Density is how many values a text may have. A large file of any real use is
// many entries, such as queues, so each entry raises the limit.
type Density struct {
	Base, PerEntry, Most int
	// Entries has, for each kind of entry, a key that every one has, and more of
	// them than any file has. A text with more than that gets only Base.
	Entries map[string]int
}

// Limit returns the most values that a text may have.
func (d Density) Limit(text []byte) int {
	limit := d.Base
	for key, most := range d.Entries {
		entries := countWord(text, key)
		if entries > most {
			return d.Base
		}
		limit += entries * d.PerEntry
	}
	return min(limit, d.Most)
}

func countWord(text []byte, word string) int {
	count := 0
	for end := 0; ; {
		at := bytes.Index(text[end:], []byte(word))
		if at < 0 {
			return count
		}
		start := end + at
		end = start + len(word)
		if !isAlphanumericAt(text, start-1) && !isAlphanumericAt(text, end) {
			count++
		}
	}
}

func isAlphanumericAt(text []byte, at int) bool {
	if at < 0 || at >= len(text) {
		return false
	}
	c := text[at]
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

// tagDirective is what a %TAG counts as, since the parser compares each with all before it.
const tagDirective = 10_000

// LineOver returns the line at which a text may pass a number of values, or 0 if it cannot.
//
// It goes by the punctuation that every key and value but the first needs, and
// does not ask whether that is in a string or a comment. So it may count too
// many, as it does for each scalar of a list in brackets, but never too few.
func LineOver(text []byte, limit int) int {
	values := 1
	line := 1
	// An entry in braces makes a key and a value though it may have no colon. So a
	// comma or a brace counts two, and one is given back when a colon does follow.
	rebate := 0
	for at, c := range text {
		switch c {
		case '\n':
			line++
			rebate = 0
		case ',', '{':
			values += 2
			rebate = 1
		case ':':
			values += 2 - rebate
			rebate = 0
		case '?':
			values += 2
		case '[':
			values++
			rebate = 0
		case '%':
			if bytes.HasPrefix(text[at:], []byte("%TAG")) {
				values += tagDirective
			}
		case ']', '}':
			rebate = 0
		case '-':
			if !isAlphanumericAt(text, at+1) && !bytes.HasPrefix(text[at+1:], []byte("-")) {
				values++
			}
		}
		if values > limit {
			return line
		}
	}
	return 0
}
