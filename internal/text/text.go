// Package text makes users' text fit to show: safe for a terminal, cut to a
// length, or laid out as a table. It also words the times of forecasts.
package text

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const ellipsis = "..."

// Safe replaces with U+FFFD whatever a terminal would obey rather than show,
// and bytes that are not UTF-8. Tabs and line breaks go too, so the result is one line.
func Safe(s string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// IsSafe reports whether Safe would change nothing.
func IsSafe(s string) bool { return Safe(s) == s }

// Clip cuts a text to at most so many bytes, between two characters. A text that
// was cut ends in three dots, which count towards the limit. The limit must be 3 or more.
func Clip(s string, most int) string {
	if len(s) <= most {
		return s
	}
	end := most - len(ellipsis)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + ellipsis
}

// Quote quotes a value for a message, as %q does, and clips a long one. The result is safe.
func Quote(s string) string {
	const most = 80
	return strconv.Quote(Clip(s, most))
}
